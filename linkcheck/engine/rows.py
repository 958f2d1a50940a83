"""From a target's one answer to a row for each place that names it."""

from collections.abc import Iterator

import orjson

from linkcheck.items import Result, Terms
from linkcheck.reasons import Caveat, Finding, Reason, Verdict
from linkcheck.store.database import Store
from linkcheck.store.frontier import Target, forms_in, occurrences_of
from linkcheck.store.links import terms_from
from linkcheck.store.targets import Answer
from linkcheck.urls import rough_host
from linkcheck.verdicts.caveats import lacks_anchor
from linkcheck.verdicts.inputs import fragment_of
from linkcheck.verdicts.targets import drops_parameters, judge_target


def rows_of(store: Store, run_id: int, target: Target, answer: Answer) -> Iterator[Result]:
    for given in occurrences_of(store, run_id, target):
        row = answer.result.copy() if target.occurrences > 1 else answer.result
        if "#" in given.spelling and (fragment := fragment_of(forms_in(given.spelling)[0].address)) is not None:
            _add_fragment(row, fragment)
        judge_anchor(row, answer.anchors)
        if terms := terms_from(given.terms):
            _apply_terms(row, terms)
        if row.redirects and drops_parameters(row, terms.tracking if terms else ()):
            row.warnings.append(Caveat.DROPS_PARAMETERS)
        row.run, row.id, row.source, row.line, row.input = run_id, *given[:4]
        row.extra = {**(orjson.loads(given.extra) if given.extra else {}), **row.extra}
        yield row


def judge_anchor(row: Result, anchors: frozenset[str] | None) -> None:
    if anchors is not None and lacks_anchor(
        (row.final_url or "").partition("#")[2], anchors, rough_host(row.final_url or "")
    ):
        row.warnings.append(Caveat.MISSING_ANCHOR)


def _apply_terms(row: Result, terms: Terms) -> None:
    if terms.expected:
        judge_target(row, terms.expected)
    fails = row.verdict in (Verdict.BROKEN, Verdict.INVALID)
    if terms.unfilled and (fails or row.reason is Reason.NO_LINK):
        message = f"The row gives no value for {terms.unfilled}, so the address that visitors get is not known."
        row.overrule(Finding(Reason.UNFILLED_MACRO, message, terms.unfilled))
    elif terms.doubt and fails and not (terms.host_is_sure and row.status is None):
        row.overrule(Finding(Reason.UNCERTAIN_LINK, f"{row.message} {terms.doubt}"))


def _add_fragment(row: Result, fragment: str) -> None:
    """As in a browser, it stays on through redirects until one brings a fragment of its own."""

    def with_it(address: str) -> str:
        return address if "#" in address else f"{address}#{fragment}"

    row.url, row.final_url, row.suggestion = (url and with_it(url) for url in (row.url, row.final_url, row.suggestion))
    row.redirects = [{**hop, "url": with_it(hop["url"])} for hop in row.redirects]
