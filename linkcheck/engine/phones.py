"""Fetching a link as a phone would."""

from linkcheck.items import Result
from linkcheck.options import Options
from linkcheck.reasons import WORST_FIRST, Verdict
from linkcheck.store.frontier import Form
from linkcheck.store.targets import Answer
from linkcheck.urls import Url
from linkcheck.verdicts.targets import drops_parameters

# Sites look for "Android" and "Mobile". As with the search engines' phone crawlers, our own name follows.
_PHONE = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36"
)


def user_agent_for(form: Form, options: Options, link: Url | None = None) -> str | None:
    """None for the usual one."""
    if not form.on_phone and not options.mobile:
        return None
    return f"{_PHONE} {options.for_link(link).user_agent.removeprefix('Mozilla/5.0 ')}"


def worse_of(answer: Answer, other: Result, form: Form) -> Answer:
    """A link with several forms has the result of its worst. `other` is that of the further `form`."""
    if _rank(answer.result) <= _rank(other):
        return answer
    if form.on_phone and other.verdict is not Verdict.OK:
        other.message += " It was fetched as a phone."
    return Answer(other, None, answer.links)


def _rank(result: Result) -> tuple[int, bool, int]:
    return WORST_FIRST.index(result.verdict), not drops_parameters(result), -len(result.warnings)
