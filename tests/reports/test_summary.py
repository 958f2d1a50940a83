import pytest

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
