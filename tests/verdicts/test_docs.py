import re

from linkcheck.reasons import Caveat, Reason, Verdict
from linkcheck.verdicts.phrases import load
from tests.support.doors import ROOT

TEXT = (ROOT / "docs/verdicts.md").read_text()


def listed_under(heading):
    section = TEXT.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return set(re.findall(r"^\| `(\w+)` \|.+\|.+\|$", section, re.MULTILINE))


def test_every_reason_and_warning_is_explained_under_its_verdict():
    def reasons(*verdicts):
        return {reason for reason in Reason if reason.verdict in verdicts}

    assert listed_under("Broken") == reasons(Verdict.BROKEN)
    assert listed_under("Unsure") == reasons(Verdict.UNSURE)
    assert listed_under("Invalid and skipped") == reasons(Verdict.INVALID, Verdict.SKIPPED)
    assert listed_under("Warnings") == set(Caveat)


def test_the_number_of_languages_is_right():
    assert f"any of {len(load('missing')['phrases'])} languages" in TEXT
