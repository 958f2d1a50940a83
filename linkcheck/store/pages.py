"""The links of a site's pages. They come by the million and few get a row, so each is no more than a tuple."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from linkcheck.items import Found, Link
from linkcheck.store.database import Store
from linkcheck.store.growth import Added, Growth, pack, unpack
from linkcheck.store.links import Keyed, insert_rows
from linkcheck.store.notes import set_note
from linkcheck.urls import mask_password, rough_host

PAGES_PER_READ = 200
MAX_NOTES = 10
EXAMPLES_PER_NOTE = 3
# Sitemaps wait until no link is left to follow. A page that is new by then is one that no link leads to.
LAST_STAGE = 2**62

Place = tuple[str, int, int, str, str]  # The target's address, line, column, input and spelling.


class PageLinks(NamedTuple):
    source: str
    depth: int  # Of their targets.
    places: Sequence[Place]
    stage: int | None = None  # If set, they wait until all targets, and the links of lower stages, are answered.


class Visit(NamedTuple):
    """What a site's crawl made of a target."""

    page: str | None = None  # Set if its links were taken. It is the same for all addresses of one page.
    links: Sequence[PageLinks] = ()
    remark: str | None = None  # The start of a note, which goes on to count and name the targets that have it.
    is_past_last_page: bool = False  # The crawl may read no more, so its sitemaps are of no use.


def add_visits(store: Store, run_id: int, visits: Sequence[Visit], added: Added) -> None:
    pages = [page for visit in visits for page in visit.links]
    held = [
        (run_id, page.stage, page.source, page.depth, pack(page.places)) for page in pages if page.stage is not None
    ]
    store.execute_values("INSERT INTO held_links (run, stage, source, depth, places) VALUES {values}", held)
    if any(visit.is_past_last_page for visit in visits):
        store.execute("DELETE FROM held_links WHERE run = ? AND stage = ?", (run_id, LAST_STAGE))
    if due := [page for page in pages if page.stage is None and page.places]:
        _add(store, run_id, due, added)


def release_held(store: Store, run_id: int, added: Added) -> None:
    """Stage after stage, until one brings a new target."""
    while not added.targets_by_host:
        [(stage,)] = store.execute("SELECT min(stage) FROM held_links WHERE run = ?", (run_id,))
        if stage is None:
            return
        some = "SELECT id FROM held_links WHERE run = ? AND stage = ? ORDER BY id LIMIT ?"
        take = f"DELETE FROM held_links WHERE id IN ({some}) RETURNING source, depth, places"
        # A sitemap may have 50,000 entries, so they are unpacked one page at a time.
        while pages := store.execute(take, (run_id, stage, PAGES_PER_READ)):
            for source, depth, places in pages:
                _add(store, run_id, [PageLinks(source, depth, unpack(places))], added)


def visits_so_far(store: Store, run_id: int) -> Iterator[tuple[str, bool, str | None, str | None]]:
    """For a resumed crawl: of each target with a page or a remark, its final address, if it is HTML, and those two."""
    after = 0
    while rows := store.execute(
        "SELECT id, json_extract(answer, '$.final_url'), json_extract(answer, '$.content_type') LIKE '%html%',"
        " page, remark"
        " FROM targets NOT INDEXED WHERE id > ? AND run = ? AND coalesce(page, remark) IS NOT NULL"
        " ORDER BY id LIMIT 5000",
        (after, run_id),
    ):
        yield from (row[1:] for row in rows)
        after = rows[-1][0]


def note_remarks(store: Store, run_id: int) -> None:
    remarks = store.execute(
        "SELECT remark, count(*), json_group_array(address) FILTER (WHERE place <= ?) FROM ("
        " SELECT remark, address, row_number() OVER (PARTITION BY remark ORDER BY id) AS place"
        " FROM targets WHERE run = ? AND remark IS NOT NULL) GROUP BY remark ORDER BY 2 DESC, 1",
        (EXAMPLES_PER_NOTE, run_id),
    )
    for number, (remark, count, first) in enumerate(remarks[:MAX_NOTES]):
        named = [mask_password(address)[:200] for address in orjson.loads(first)]
        more = f" and {count - len(named):,} more" * (count > len(named))
        set_note(store, run_id, f"site {number}", f"{remark}: {', '.join(named)}{more}")
    if left := sum(count for _, count, _ in remarks[MAX_NOTES:]):
        set_note(store, run_id, "site", f"The crawl was cut, or had a remark, at {left:,} further addresses.")


def _add(store: Store, run_id: int, pages: Sequence[PageLinks], added: Added) -> None:
    """The first place of a target gets a row, and the rest wait."""
    growth, rows = Growth(store, run_id, [place[0] for page in pages for place in page.places], added), []
    ids, faultless = growth.ids, growth.faultless
    for source, depth, places, _ in pages:
        repeats = growth.repeats[source]
        for address, line, column, given, spelling in places:
            if not spelling and address in faultless:
                continue  # With no anchor to miss, it will never get a row.
            if id_ := ids.get(address):
                repeats.append((id_, line, column, given, spelling))
            else:
                growth.add_target(host := rough_host(address), address, trusted=False, depth=depth)
                rows.append(Keyed(Link(source, line, given, found=Found(column)), host, address, spelling))
    growth.save()
    insert_rows(store, run_id, rows, added)
