"""A watch's life, on a clock that the test moves."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import orjson
import pytest

from linkcheck.items import Result
from linkcheck.net.guard import AddressRules
from linkcheck.reasons import Finding, Reason
from linkcheck.store import watches
from linkcheck.store.database import Store
from linkcheck.watch.applications import read_application
from linkcheck.watch.conditions.outside import Apis
from linkcheck.watch.examine import HISTORY_LENGTH, Examiner

START = 1_800_000_000  # On the hour.


@pytest.fixture
def live(tmp_path):
    """Checks a watch each time that it is due, with these findings. Gives each check's time and alerts, and the row."""

    def live(file, *reasons):
        (tmp_path / "app.yml").write_text(f"timezone: UTC\n{file}")
        app = read_application(tmp_path / "app.yml")
        with Store(tmp_path / "linkcheck.db") as store:
            watches.add(store, "app", ["http://a.invalid/"], START, app.schedule.next_check(START, START), "")
            watch = watches.get(store, "app", 1)
        examiner, checks = Examiner(Apis(AddressRules()), clock=lambda: watch.due), []
        with ThreadPoolExecutor(1) as thread:  # This thread has pytest-twisted's event loop.
            for reason in reasons:
                result = Result.of(Finding(reason, reason))
                check = examiner.examine(watch, app, lambda _, result=result: asyncio.sleep(0, result))
                outcome = thread.submit(asyncio.run, check).result()
                checks.append((watch.due - START, *(alert.condition for alert in outcome.alerts)))
                watch = outcome.watch
        return checks, watch

    return live


def test_a_watch_moves_through_the_tiers_and_then_rests(live):
    file = "schedule: [{to: 600, interval: '*/5 * * * *'}, {to: 2h, interval: '@hourly'}]"
    checks, watch = live(file, *[Reason.OK] * 4)
    assert (checks, watch.due) == ([(300,), (600,), (3600,), (7200,)], None)


def test_a_second_look_between_ticks_counts_for_no_other_condition(live):
    file = "schedule: [{interval: '@hourly'}]\nconditions: [{condition: check404}, {condition: broken}]"
    checks, _ = live(file, *[Reason.NO_SUCH_HOST] * 3)
    assert checks == [(3600,), (3665, "check404"), (7200, "check404", "broken")]


def test_a_name_that_is_missing_once_at_a_time_is_never_gone(live):
    file = "schedule: [{interval: '@hourly'}]\nconditions: [{condition: check404}]"
    checks, _ = live(file, Reason.NO_SUCH_HOST, Reason.OK, Reason.NO_SUCH_HOST, Reason.RESOLVER_FAILURE, Reason.OK)
    assert checks == [(3600,), (3665,), (7200,), (7265,), (10800,)]


def test_no_inconclusive_result_changes_a_state_or_fires(live):
    file = "conditions: [{condition: check404}, {condition: broken, failures: 1}]"
    checks, watch = live(file, Reason.OK, *(reason for reason in Reason if reason.inconclusive))
    assert {len(check) for check in checks} == {1}
    assert (watch.state, len(orjson.loads(watch.history))) == ("ok", 1)


def test_the_history_keeps_the_latest_events(live):
    _, watch = live("conditions: []", *[Reason.OK, Reason.FORBIDDEN] * HISTORY_LENGTH, Reason.NOT_FOUND)
    history = orjson.loads(watch.history)
    assert (len(history), history[-1]["event"]) == (HISTORY_LENGTH, "broken")
