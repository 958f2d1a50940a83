"""Loading a list: in this process or with a child, every link is there, or none is."""

import random
from collections import Counter

import pytest

from linkcheck.errors import InputError, StoreError
from linkcheck.items import Link, Terms
from linkcheck.options import Options
from linkcheck.processes.spawn import spawn
from linkcheck.store import inserter, loading
from linkcheck.store.database import Store
from linkcheck.store.frontier import hosts_in_order
from linkcheck.store.links import stored_links
from linkcheck.store.runs import claim_same_run, create_run
from linkcheck.verdicts.inputs import hosts_if_as_sent, read_input, target_of

ROWS = (
    "SELECT source, line, input, submitted, target, spelling, host, extra, terms FROM links WHERE run = ? ORDER BY id"
)


@pytest.fixture
def store(tmp_path, monkeypatch):
    """In which a few hundred links are a long list."""
    monkeypatch.setattr(loading, "LINKS_PER_BATCH", 50)
    monkeypatch.setattr(loading, "LINKS_PER_RANKING", 70)
    monkeypatch.setattr(inserter, "BYTES_PER_TRANSACTION", 5000)
    monkeypatch.setattr(inserter.os, "cpu_count", lambda: 2)
    with Store(tmp_path / "linkcheck.db") as store:
        yield store


def plain(count):
    return [Link("list", n, f"https://host{n * n % 37}.example/{n % 500}") for n in range(1, count + 1)]


def mixed():
    chance, links = random.Random(1), plain(1000)
    changes = [
        {"input": "https://ann:secret@a.example/"},
        {"input": " HTTP://A.example/x#y"},
        {"input": "a.example"},
        {"input": "https://a.example/\nhttps://b.example/"},
        {"input": "", "targets": ()},
        {"targets": ("https://a.example/", "https://b.example/")},
        {"extra": {"note": "ftp://bob:secret@c.example/", "n": 0}},
        {"terms": Terms(first_on_phone=0)},
        {"source": "https://cy:secret@d.example/list"},
    ]
    for at in chance.sample(range(300, 800), 60):
        links[at] = links[at]._replace(**chance.choice(changes))
    return links


@pytest.fixture
def writers(monkeypatch):
    """The children that were started to write rows, and still live."""
    children = []
    monkeypatch.setattr(inserter, "spawn", lambda module: children.append(spawn(module)) or children[-1])
    return lambda: [child for child in children if child.process.poll() is None]


def test_a_long_list_gets_the_rows_that_its_links_would_get_alone(store, writers, monkeypatch):
    links = mixed()
    run = create_run(store, Options(), links)
    monkeypatch.setattr(loading, "LINKS_PER_BATCH", 1)
    monkeypatch.setattr("linkcheck.store.links.hosts_if_as_sent", lambda _: None)
    with store.transaction():  # Here no child can write.
        alone = create_run(store, Options(), links)
    rows = store.execute(ROWS, (run.id,))
    assert rows == store.execute(ROWS, (alone.id,))
    assert (run.total, [link.input for link in stored_links(store, run.id)]) == (1000, [link.input for link in links])
    assert not [row for row in rows if "secret" in f"{row[0]} {row[2]} {row[7]}"]
    hosts = Counter(row[6] for row in rows)
    assert list(hosts_in_order(store, run.id)) == sorted(hosts.items(), key=lambda item: (-item[1], item[0]))
    assert not writers()


def test_a_long_list_is_known_again(store):
    run = create_run(store, Options(), mixed())
    run.release()
    assert claim_same_run(store, Options(), mixed()[:-1]) is None
    assert claim_same_run(store, Options(), mixed()).id == run.id


def test_a_fault_at_the_end_of_a_long_list_leaves_nothing(store, writers):
    def links():
        yield from plain(1000)
        assert writers()
        raise InputError("the last line is bad")

    with pytest.raises(InputError, match="last line"):
        create_run(store, Options(), links())
    assert store.execute("SELECT (SELECT count(*) FROM links), (SELECT count(*) FROM runs)") == [(0, 0)]
    assert not writers()


@pytest.mark.parametrize("fault", ["killed", "refused"])
def test_a_run_whose_rows_were_not_all_written_is_not_loaded(store, writers, fault):
    store.execute(
        "CREATE TRIGGER full BEFORE INSERT ON links WHEN new.line = 999 BEGIN SELECT raise(FAIL, 'full'); END"
    )

    def links():
        yield from plain(500)
        if fault == "killed":
            writers()[0].kill()
        yield from plain(1000)[500:]

    with pytest.raises(StoreError, match="ended early" if fault == "killed" else "full"):
        create_run(store, Options(), links())
    assert store.execute("SELECT loaded_at FROM runs") == [(None,)]


def test_the_quick_ways_to_a_target_agree_with_the_parser():
    chance = random.Random(2)
    starts, ends = ["http://", "https://", ""], ["", "", "/", "/a", "/a/../b", ":80/", ":81/", "#x", "/%7e?q"]
    labels = ["a", "www", "b-c", "-", "1", "org", "org", "xn--bcher-kva", "A"]
    for _ in range(3000):
        host = ".".join([*chance.choices(labels, k=chance.randint(1, 4)), "org"])
        text = chance.choice(starts) + host + chance.choice(ends)
        first, *others = read_input(text)
        expected = first.host, text.partition("#")[0] if others else first.wire
        assert target_of(text) == expected
        assert hosts_if_as_sent([text, text]) in (None, [first.host] * 2 if expected[1] == text else None)
