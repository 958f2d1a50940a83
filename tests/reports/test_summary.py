import pytest

from linkcheck.options import Options
from linkcheck.reports.summary import Summary
from linkcheck.store.database import Store
from tests.support.stored import stored_run


@pytest.mark.parametrize(
    ("other", "code"), [(("excluded", {}), 3), (("ok", {"status": 200}), 0), (("not_found", {"status": 404}), 1)]
)
def test_a_run_that_reached_no_host_is_incomplete_however_short(tmp_path, capsys, other, code):
    with Store(tmp_path / "linkcheck.db") as store:
        summary = Summary(
            store, stored_run(store, [("http://a.invalid/", "our_network"), ("http://b.invalid/", *other)])
        )
    summary.show(err=False)
    assert (summary.exit_code, "No host could be reached" in capsys.readouterr().out) == (code, code == 3)


def summary_of(tmp_path, rows, **options):
    with Store(tmp_path / "linkcheck.db") as store:
        links = [(f"http://a.invalid/{number}", *row) for number, row in enumerate(rows)]
        return Summary(store, stored_run(store, links, options=Options(**options)))


@pytest.mark.parametrize(
    ("reasons", "code"),
    [
        (["rate_limited"], 3),
        (["bot_challenge", "not_a_link", "no_link"], 3),
        (["rate_limited", "ok"], 0),
        (["forbidden"], 0),
        (["unfilled_macro", "no_link"], 0),
    ],
)
def test_a_run_that_learned_nothing_is_incomplete_however_short(tmp_path, reasons, code):
    assert summary_of(tmp_path, [[reason] for reason in reasons]).exit_code == code


@pytest.mark.parametrize(
    ("fail_on", "code"),
    [("unsure", 0), ("timeout", 0), ("recovered", 0), ("not_found", 1), ("missing_anchor", 1), ("newly_broken", 1)],
)
def test_fail_on_chooses_what_fails_and_warnings_are_counted(tmp_path, capsys, fail_on, code):
    summary = summary_of(tmp_path, [["not_found"], ["ok", {"warnings": ["missing_anchor"]}]], fail_on=(fail_on,))
    summary.show(err=False)
    assert (summary.exit_code, "Warnings: 1 missing anchor.\n" in capsys.readouterr().out) == (code, True)
