import time

import pytest

from linkcheck.items import timestamp
from linkcheck.net.guard import AddressRules
from linkcheck.store import outbox
from linkcheck.store.database import Store


@pytest.fixture
def store(tmp_path):
    """With alerts about one watch that have waited for 8 days, 3 days and no time."""
    with Store(tmp_path / "linkcheck.db") as store:
        for days in (8, 3, 0):
            alert = {"app": "shop", "kind": outbox.Kind.WEBHOOK, "watch": 1, "about": str(days)}
            outbox.enqueue(store, "http://hook.invalid/", AddressRules(), {}, b"{}", **alert)
            made = timestamp(time.time() - days * 86400)
            store.execute("UPDATE outbox SET created_at = ? WHERE about = ?", (made, str(days)))
        yield store


def waiting(store):
    return [each.about for each in outbox.waiting_for_app(store, "shop", 0, 10)]


def test_an_alert_past_its_life_is_dropped_and_the_next_takes_its_turn(store, caplog):
    outbox.expire_at(store, outbox.Kind.WEBHOOK, "http://hook.invalid/")
    assert [(each.about, each.due) for each in outbox.waiting_for_app(store, "shop", 0, 10)] == [
        ("3", 0),
        ("0", outbox.HELD),
    ]
    assert "is dropped undelivered" in caplog.text


@pytest.mark.parametrize(
    ("flags", "left"),
    [("", ["3", "0"]), ("--force --older-than 1d", ["0"]), ("--force --keep 0 --dry-run", ["8", "3", "0"])],
)
def test_pruning_drops_alerts(store, cli, flags, left):
    done = cli("prune", *flags.split())
    assert (waiting(store), "undelivered alert" in done.stdout) == (left, True)
