"""Adding links to a run, before it starts or while it runs."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from linkcheck.items import FOUND_COLUMN, Link, Terms
from linkcheck.options import Options
from linkcheck.store.database import Store
from linkcheck.store.frontier import ON_PHONE, forms_in
from linkcheck.store.lists import keep_list, lists_of
from linkcheck.urls import mask_password
from linkcheck.verdicts.inputs import target_of

LINKS_PER_READ = 5000

# 0 stands for NULL, and for a target that is the input itself: Python binds None many times more slowly.
_INSERT = (
    "INSERT INTO links (run, host, target, spelling, source, line, input, submitted, extra, terms)"
    " SELECT %d, column1, iif(column2 IS 0, column6, column2), column3, column4, column5, column6, nullif(column7, 0),"
    " nullif(column8, 0), nullif(column9, 0) FROM (VALUES {values})"
)


class Keyed(NamedTuple):
    """A link with the target that it names."""

    link: Link
    host: str
    address: str
    spelling: str


@dataclass
class Added:
    rows_by_host: Counter[str] = field(default_factory=Counter)
    targets_by_host: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # If the run finds links.
    rows_after: int | None = None  # Set if those targets have had rows before: the new rows' ids are above this.


def add_links(store: Store, run_id: int, options: Options, links: Iterable[Link], *, trusted: bool) -> Added:
    """The one way for links to enter a run. Call it in a transaction; `trusted` is for those that were listed.

    A listed link always gets a row. A found one does if it is the first to name its target; the others are packed away
    until the run's end shows which are worth a row.
    """
    keeps_fragments = options.may_render  # A page's scripts may draw another view for each.
    has_phones = not options.to  # An archive has one object for an address.
    keyed, added = [], Added()
    for link in links:
        keyed.append(_keyed(link, keeps_fragments, has_phones))
        if link.ends:
            keep_list(store, run_id, link.ends)
    if options.finds_links:
        keyed = _merge_with_targets(store, run_id, keyed, trusted, added)
    insert_rows(store, run_id, keyed, added)
    return added


def insert_rows(store: Store, run_id: int, keyed: list[Keyed], added: Added) -> None:
    store.execute_values(_INSERT % run_id, list(map(_row, keyed)))
    store.execute("UPDATE runs SET total = total + ? WHERE id = ?", (len(keyed), run_id))
    added.rows_by_host.update(each.host for each in keyed)


def stored_link(source: str, line: int, given: str, extra: str | None, written: str, terms: str | None) -> Link:
    """From a row's columns, to be added to another run."""
    targets = tuple(form.address for form in forms_in(written))
    return Link(source, line, given, orjson.loads(extra) if extra else None, targets, terms=terms_from(terms))


def stored_links(store: Store, run_id: int) -> Iterator[Link]:
    """A run's inputs as they were given, with the tables that they came from."""
    after, lists = 0, lists_of(store, run_id)
    while page := store.execute(
        "SELECT id, source, line, coalesce(submitted, input), extra, written, terms FROM links"
        " WHERE run = ? AND id > ? ORDER BY id LIMIT ?",
        (run_id, after, LINKS_PER_READ),
    ):
        for _, *columns in page:
            link = stored_link(*columns)
            yield link._replace(ends=lists.pop(0)) if lists else link
        after = page[-1][0]


def terms_from(stored: str | None = None) -> Terms | None:
    return Terms(*orjson.loads(stored)) if stored else None


def _stored_terms(terms: Terms) -> str:
    return orjson.dumps(tuple(terms)).decode()


def _keyed(link: Link, keeps_fragments: bool, has_phones: bool) -> Keyed:
    # Browsers drop line breaks from a link.
    if link.targets is None:
        written = link.input.replace("\n", "").strip()
    else:
        written = "\n".join(target.replace("\n", "").strip() for target in link.targets)
    host, address = target_of(written, keeps_fragments)
    if link.terms and (first := link.terms.first_on_phone) is not None and has_phones and written:
        written, address = _on_phone(written, first), _on_phone(address, first)
    return Keyed(link, host, address, "" if address == written else written)


def _on_phone(forms: str, first: int) -> str:
    return "\n".join(ON_PHONE * (at >= first) + form for at, form in enumerate(forms.split("\n")))


def _merge_with_targets(store: Store, run_id: int, keyed: list[Keyed], trusted: bool, added: Added) -> list[Keyed]:
    """Returns the links that get a row now."""
    addresses = orjson.dumps(list({each.address for each in keyed})).decode()
    [(known,)] = store.execute(  # As one value, since each fetched row makes this thread wait for Python's lock.
        "SELECT json_group_array(json_array(address, id)) FROM targets"
        " WHERE run = ? AND address IN (SELECT value FROM json_each(?))",
        (run_id, addresses),
    )
    ids: dict[str, int] = dict(orjson.loads(known))
    [(last_id,)] = store.execute("SELECT coalesce(max(id), 0) FROM targets")
    with_rows, targets, repeats = [], [], defaultdict(list)
    for each in keyed:
        link, host, address, spelling = each
        if link.found and address in ids:
            place = (ids[address], link.line, link.found.column, link.input, spelling)
            repeats[link.source].append((*place, _stored_terms(link.terms)) if link.terms else place)
            continue
        with_rows.append(each)
        if address not in ids:
            ids[address] = last_id = last_id + 1
            is_trusted, depth = (link.found.trusted, link.found.depth) if link.found else (trusted, 0)
            targets.append((last_id, run_id, host, address, is_trusted, depth))
            added.targets_by_host[host].append(last_id)
    store.execute_values("INSERT INTO targets (id, run, host, address, trusted, depth) VALUES {values}", targets)
    packed = [(run_id, source, zlib.compress(orjson.dumps(places), 1)) for source, places in repeats.items()]
    store.execute_values("INSERT INTO repeats (run, source, places) VALUES {values}", packed)
    return with_rows


def _row(keyed: Keyed) -> tuple[Any, ...]:
    (source, line, given, extra, _, found, terms, _), host, address, spelling = keyed
    if found:
        extra = {FOUND_COLUMN: found.column, **(extra or {})}
    stored_extra = orjson.dumps(extra, default=str).decode() if extra else ""
    if "@" in stored_extra:
        stored_extra = orjson.dumps(_mask_links(extra), default=str).decode()
    shown = mask_password(given)
    submitted, target = 0 if shown == given else given, 0 if address == shown else address
    stored_terms = _stored_terms(terms) if terms else 0
    return host, target, spelling, mask_password(source), line, shown, submitted, stored_extra or 0, stored_terms


def _mask_links(cell: Any) -> Any:
    if isinstance(cell, str):
        return mask_password(cell) if "://" in cell else cell
    if isinstance(cell, dict):
        return {name: _mask_links(inner) for name, inner in cell.items()}
    return list(map(_mask_links, cell)) if isinstance(cell, list | tuple) else cell
