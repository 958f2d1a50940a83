"""What a run that finds links remembers of each target, so that a link which turns up later needs no second fetch."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson

from linkcheck.items import Found, Link, Result
from linkcheck.reasons import Reason, Verdict
from linkcheck.store.database import Store
from linkcheck.store.frontier import last_row
from linkcheck.store.links import Added, Keyed, add_links, insert_rows
from linkcheck.store.results import ANSWER
from linkcheck.store.runs import Run
from linkcheck.verdicts.caveats import lacks_anchor
from linkcheck.verdicts.inputs import fragment_of

PAGES_PER_READ = 200


class Answer(NamedTuple):
    """What the fetch of a target gave. Its result is not yet that of any one occurrence."""

    result: Result
    anchors: frozenset[str] | None = None
    links: Sequence[Link] = ()  # Found on its page.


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
        "UPDATE targets SET notable = new.column2, answer = new.column3, anchors = new.column4"
        f" FROM (VALUES {{values}}) AS new WHERE run = {run.id} AND address = new.column1",
        [_columns(address, answer) for address, answer in answers.items()],
    )
    links = [link for answer in answers.values() for link in answer.links]
    growth = [add_links(store, run.id, run.options, links, trusted=False)]
    if not store.execute("SELECT 1 FROM targets WHERE run = ? AND notable IS NULL LIMIT 1", (run.id,)):
        growth.append(_report_repeats(store, run))
    # A resumed run finds its hosts here. One that was listed too then stands twice.
    hosts = [(run.id, 0, host) for added in growth for host in added.rows_by_host]
    store.execute_values("INSERT OR IGNORE INTO run_hosts VALUES {values}", hosts)
    return growth


def _columns(address: str, answer: Answer) -> tuple[str, bool, str, str | None]:
    result, anchors, _ = answer
    facts = orjson.dumps({name: getattr(result, name) for name in ANSWER}).decode()
    notable = result.verdict is not Verdict.OK or bool(result.warnings)
    return address, notable, facts, None if anchors is None else orjson.dumps(list(anchors)).decode()


def _anchors(stored: str | None) -> frozenset[str] | None:
    return None if stored is None else frozenset(orjson.loads(stored))


def _report_repeats(store: Store, run: Run) -> Added:
    """Gives a row to each further place whose target is not ok, has a warning, or lacks the place's anchor."""

    @lru_cache(maxsize=1000)
    def target(target_id: int) -> tuple[str, str, frozenset[str] | None]:
        [(host, address, anchors)] = store.execute(
            "SELECT host, address, anchors FROM targets WHERE id = ?", (target_id,)
        )
        return host, address, _anchors(anchors)

    notable = {id_ for (id_,) in store.execute("SELECT id FROM targets WHERE run = ? AND notable = 1", (run.id,))}
    added, reported = Added(rows_after=last_row(store)), set()
    while pages := store.execute(
        "DELETE FROM repeats WHERE id IN (SELECT id FROM repeats WHERE run = ? ORDER BY id LIMIT ?)"
        " RETURNING source, places",
        (run.id, PAGES_PER_READ),
    ):
        rows = []
        for source, places in pages:
            for target_id, line, column, given, spelling in orjson.loads(zlib.decompress(places)):
                if target_id in notable or (
                    "#" in spelling and lacks_anchor(fragment_of(spelling), target(target_id)[2])
                ):
                    host, address, _ = target(target_id)
                    rows.append(Keyed(Link(source, line, given, found=Found(column)), host, address, spelling))
                    if target_id not in reported:
                        reported.add(target_id)
                        added.targets_by_host[host].append(target_id)
        insert_rows(store, run.id, rows, added)
    return added
