"""A watch's life, on a clock that the test moves."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from linkcheck.items import Result
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.store import watch_events, watches
from linkcheck.store.database import Store
from linkcheck.store.uptime import Uptime
from linkcheck.store.watch_events import HISTORY_LENGTH
from linkcheck.watch.applications import read_application
from linkcheck.watch.conditions.outside import Apis
from linkcheck.watch.examine import Examiner
from linkcheck.watch.receivers import Guards
from linkcheck.watch.saving import save_outcomes

START = 1_800_000_000  # On the hour.


LIMITED = Finding(Reason.RATE_LIMITED, "It asks us to wait.")
OWN_503, HOSTS_503 = (LIMITED, 503), (LIMITED._replace(detail="503"), None)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "linkcheck.db") as store:
        yield store


@pytest.fixture
def live(tmp_path, store):
    """Checks a watch each time that it is due, with these findings. Gives each check's time and alerts, and the row."""

    def live(file, *answers):
        (tmp_path / "app.yml").write_text(f"timezone: UTC\n{file}")
        app = read_application(tmp_path / "app.yml")
        watches.add(store, "app", ["http://a.invalid/"], START, app.schedule.next_check(START, START), "")
        watch = watches.get(store, "app", 1)
        examiner, checks = Examiner(Apis(AddressRules()), clock=lambda: watch.due), []
        with ThreadPoolExecutor(1) as thread:  # This thread has pytest-twisted's event loop.
            for answer in answers:
                finding, status = (Finding(answer, answer), None) if isinstance(answer, Reason) else answer
                result = Result.of(finding, status=status)
                check = examiner.examine(watch, app, lambda _, result=result: asyncio.sleep(0, result))
                outcome = thread.submit(asyncio.run, check).result()
                checks.append((watch.due - START, *(alert.condition for alert in outcome.alerts)))
                with store.transaction():
                    save_outcomes(store, [outcome], {"app": app}, Guards.of(Options()))
                watch = watches.get(store, "app", 1)
        return checks, watch

    return live


def history(store):
    return [event.event for event in reversed(watch_events.of_watch(store, 1))]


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


def test_no_inconclusive_result_changes_a_state_fires_a_condition_or_starts_an_outage(live, store):
    file = "conditions: [{condition: check404}, {condition: broken, failures: 1, removeIfApplies: true}]"
    _, watch = live(file, Reason.OK, *(reason for reason in Reason if reason.inconclusive))
    assert (watch.state, watch.listed_as, Uptime.from_json(watch.uptime).outages) == ("ok", "unsure", [])
    assert history(store) == ["ok", "alert: unreachable"]


def test_a_link_that_stays_out_of_our_reach_is_told_of_once_for_each_spell(live):
    file = "schedule: [{interval: '@hourly'}]\nconditions: [{condition: broken, failures: 3}, {condition: recovered}]"
    spell = [Reason.OUR_NETWORK, Reason.RESOLVER_FAILURE, Reason.HOST_STOPPED, Reason.OUR_NETWORK]
    checks, _ = live(file, *spell[:2], Reason.OK, *spell, Reason.OK, *spell)
    assert [(number, *check[1:]) for number, check in enumerate(checks) if check[1:]] == [
        (5, "unreachable"),
        (10, "unreachable"),
    ]


@pytest.mark.parametrize(("condition", "kinds"), [("check404", ["notice"]), ("broken", ["webhook", "notice"])])
def test_a_webhook_that_knows_only_watchbots_conditions_is_not_told_of_that(live, store, condition, kinds):
    file = f"conditions: [{{condition: {condition}}}]\nwebhook: {{callback_url: 'http://b.invalid/'}}\n"
    live(file + "notify: json://c.invalid", Reason.OUR_NETWORK, Reason.OUR_NETWORK)
    assert [kind for (kind,) in store.execute("SELECT kind FROM outbox ORDER BY id")] == kinds


def test_a_503_that_lasts_is_an_outage_from_its_beginning(live):
    file = "schedule: [{interval: '* * * * *'}]"
    checks, watch = live(file, Reason.OK, OWN_503, Reason.OK, OWN_503, HOSTS_503, HOSTS_503, Reason.OK)
    assert [check for check in checks if check[1:]] == [(360, "broken"), (420, "recovered")]
    assert [outage[:2] for outage in Uptime.from_json(watch.uptime).outages] == [[START + 240, START + 420]]


@pytest.mark.parametrize(("answer", "alerts"), [(HOSTS_503, [(1500, "broken")]), ((LIMITED, 429), [])])
def test_another_links_503_counts_only_after_a_quarter_of_an_hour_and_a_429_never(live, answer, alerts):
    checks, _ = live("schedule: [{interval: '*/5 * * * *'}]", *[answer] * 8)
    assert [check for check in checks if check[1:]] == alerts


def test_the_history_keeps_the_latest_events(live, store):
    live("conditions: []", *[Reason.OK, Reason.FORBIDDEN] * HISTORY_LENGTH, Reason.NOT_FOUND)
    assert (store.execute("SELECT count(*) FROM watch_events"), history(store)[-1]) == ([(HISTORY_LENGTH,)], "broken")


def test_a_removal_by_a_condition_leaves_a_trace_until_it_is_old(live, store):
    _, watch = live("conditions: [{condition: check404, removeIfApplies: true}]", Reason.OK, Reason.NOT_FOUND)
    assert (watch, history(store)) == (None, ["alert: check404", "removed"])
    [trace] = watch_events.newest(store, "app", "news", 2**62, 10)
    assert (trace.about, trace.detail) == ("http://a.invalid/", "The condition check404 has removeIfApplies. not_found")
    watch_events.forget_orphans(store, trace.at + 1)
    assert history(store) == []
