"""Checking a link that is in no run."""

from linkcheck.engine.judge import Judge
from linkcheck.engine.link_check import Check, Follow, Plan
from linkcheck.engine.priority import Priority
from linkcheck.engine.rows import judge_anchor
from linkcheck.items import Result
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.reasons import Finding
from linkcheck.urls import Url
from linkcheck.verdicts.inputs import EXCLUDED_BY_PATTERN, read_input
from linkcheck.verdicts.status import excluded

_PLAIN = Plan()


def forms_of(link: str, options: Options) -> list[Url] | Finding:
    """The forms worth fetching, the likeliest first, or why there are none."""
    forms = read_input(link)
    if options.rules and not isinstance(forms, Finding) and options.for_link(forms[0]).excluded:
        return excluded(forms[0])
    if options.exclude and not isinstance(forms, Finding) and options.excludes(link, forms[0].wire):
        return EXCLUDED_BY_PATTERN
    return forms


async def check_single(
    follow: Follow,
    judge: Judge,
    link: str,
    options: Options,
    rules: AddressRules,
    priority: Priority,
    plan: Plan = _PLAIN,
) -> Result:
    """Nothing is stored. `result.reply` has the last reply of a link that is `ok`."""
    forms = forms_of(link, options)
    if isinstance(forms, Finding):
        return Result.of(forms)
    check = Check(forms[0], options, rules, priority, plan._replace(other_forms=tuple(forms[1:])))
    outcome = await follow(check)
    result, anchors, *_ = await judge.judge(check.best_form or check, outcome)
    judge_anchor(result, anchors)
    return result
