"""What a run that finds links remembers of each target, so that a link which turns up later needs no second fetch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from linkcheck.items import Found, Link, Result
from linkcheck.reasons import Reason, Verdict
from linkcheck.store.database import Store
from linkcheck.store.frontier import last_row
from linkcheck.store.growth import Added, unpack
from linkcheck.store.links import Keyed, add_links, insert_rows, terms_from
from linkcheck.store.pages import PAGES_PER_READ, Visit, add_visits, note_remarks, release_held
from linkcheck.store.results import ANSWER
from linkcheck.store.runs import Run
from linkcheck.verdicts.caveats import lacks_anchor
from linkcheck.verdicts.inputs import fragment_of

TARGETS_PER_READ = 500


class Answer(NamedTuple):
    """What the fetch of a target gave. Its result is not yet that of any one occurrence."""

    result: Result
    anchors: frozenset[str] | None = None
    links: Sequence[Link] = ()  # Found on its page.
    visit: Visit | None = None  # In a site's crawl.

    @property
    def found(self) -> int:
        """How many links it adds."""
        return len(self.links) + sum(len(page.places) for page in self.visit.links) if self.visit else len(self.links)


class Known(NamedTuple):
    trusted: bool
    depth: int
    answer: Answer | None


def known_target(store: Store, run_id: int, address: str) -> Known:
    [(trusted, depth, stored, anchors)] = store.execute(
        "SELECT trusted, depth, answer, anchors FROM targets WHERE run = ? AND address = ?", (run_id, address)
    )
    if stored is None:
        return Known(bool(trusted), depth, None)
    facts = orjson.loads(stored)
    result = Result(**facts | {"verdict": Verdict(facts["verdict"]), "reason": Reason(facts["reason"])})
    return Known(bool(trusted), depth, Answer(result, _anchors(anchors)))


def save_answers(store: Store, run: Run, answers: dict[str, Answer]) -> list[Added]:
    """Call it in the transaction that stores their rows, or in an earlier one. `answers` are by address."""
    if not store.execute("SELECT 1 FROM runs WHERE id = ? AND loaded_at IS NOT NULL", (run.id,)):
        return []  # It is being deleted.
    store.execute_values(
        "UPDATE targets SET (notable, answer, anchors, page, remark) = (column2, column3, column4, column5, column6)"
        f" FROM (VALUES {{values}}) AS new WHERE run = {run.id} AND address = new.column1",
        [_columns(address, answer) for address, answer in answers.items()],
    )
    links = [link for answer in answers.values() for link in answer.links]
    growth = [add_links(store, run.id, run.options, links, trusted=False) if links else Added()]
    add_visits(store, run.id, [answer.visit for answer in answers.values() if answer.visit], growth[0])
    if not store.execute("SELECT 1 FROM targets WHERE run = ? AND notable IS NULL LIMIT 1", (run.id,)):
        release_held(store, run.id, growth[0])
        if not growth[0].targets_by_host:
            note_remarks(store, run.id)
            growth.append(_report_repeats(store, run))
    # A resumed run finds its hosts here. One that was listed too then stands twice.
    hosts = [(run.id, 0, host) for added in growth for host in added.rows_by_host]
    store.execute_values("INSERT OR IGNORE INTO run_hosts VALUES {values}", hosts)
    return growth


def _columns(address: str, answer: Answer) -> tuple[str, bool, str, str | None, str | None, str | None]:
    result, (page, _, remark, _) = answer.result, answer.visit or Visit()
    facts = orjson.dumps({name: getattr(result, name) for name in ANSWER}).decode()
    notable = result.verdict is not Verdict.OK or bool(result.warnings)
    anchors = None if answer.anchors is None else orjson.dumps(list(answer.anchors)).decode()
    return address, notable, facts, anchors, page, remark


def _anchors(stored: str | None) -> frozenset[str] | None:
    return None if stored is None else frozenset(orjson.loads(stored))


def _report_repeats(store: Store, run: Run) -> Added:
    """Gives a row to each further place whose target is not ok, has a warning, or lacks the place's anchor."""
    notable = {id_ for (id_,) in store.execute("SELECT id FROM targets WHERE run = ? AND notable = 1", (run.id,))}
    added, reported = Added(rows_after=last_row(store)), set()
    while pages := store.execute(
        "DELETE FROM repeats WHERE id IN (SELECT id FROM repeats WHERE run = ? ORDER BY id LIMIT ?)"
        " RETURNING source, places",
        (run.id, PAGES_PER_READ),
    ):
        suspects = [
            (source, place)
            for source, places in pages
            for place in unpack(places)
            if place[0] in notable or "#" in place[4]
        ]
        lacking = _lacking_anchors(store, {(place[0], place[4]) for _, place in suspects if place[0] not in notable})
        suspects = [(source, it) for source, it in suspects if it[0] in notable or (it[0], it[4]) in lacking]
        targets = {row[0]: row[1:] for row in _read(store, "host, address", {place[0] for _, place in suspects})}
        rows = []
        for source, (target_id, line, column, given, spelling, *terms) in suspects:
            host, address = targets[target_id]
            link = Link(source, line, given, found=Found(column), terms=terms_from(*terms))
            rows.append(Keyed(link, host, address, spelling))
            if target_id not in reported:
                reported.add(target_id)
                added.targets_by_host[host].append(target_id)
        insert_rows(store, run.id, rows, added)
    return added


def _lacking_anchors(store: Store, asked: set[tuple[int, str]]) -> set[tuple[int, str]]:
    """Of these pairs of a target's id and a spelling."""
    spellings, lacking = defaultdict(list), set()
    for target_id, spelling in asked:
        spellings[target_id].append(spelling)
    for target_id, host, stored in _read(store, "host, anchors", spellings):
        if (anchors := _anchors(stored)) is not None:
            for spelling in spellings[target_id]:
                if spelling.partition("#")[2] not in anchors and lacks_anchor(fragment_of(spelling), anchors, host):
                    lacking.add((target_id, spelling))
    return lacking


def _read(store: Store, columns: str, ids: Iterable[int]) -> Iterator[Sequence[Any]]:
    """The id and those columns of each target."""
    ordered = sorted(ids)
    for start in range(0, len(ordered), TARGETS_PER_READ):
        yield from store.execute(
            f"SELECT id, {columns} FROM targets WHERE id IN (SELECT value FROM json_each(?))",
            (orjson.dumps(ordered[start : start + TARGETS_PER_READ]).decode(),),
        )
