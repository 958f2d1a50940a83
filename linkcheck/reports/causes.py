"""Summing up a count of results by reason."""

from collections import Counter
from collections.abc import Mapping

from linkcheck.reasons import WORST_FIRST, Reason, Verdict

FAILING = (Verdict.BROKEN, Verdict.INVALID, Verdict.UNSURE)


def by_verdict(reasons: Mapping[Reason, int]) -> Counter[Verdict]:
    """Every verdict, the worst first."""
    return Counter({v: sum(count for reason, count in reasons.items() if reason.verdict is v) for v in WORST_FIRST})


def failing_causes(reasons: Mapping[Reason, int]) -> list[Reason]:
    """The worst verdict first, and within it the commonest."""
    failing = (reason for reason in reasons if reason.verdict in FAILING)
    return sorted(failing, key=lambda reason: (WORST_FIRST.index(reason.verdict), -reasons[reason], reason))
