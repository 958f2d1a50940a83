"""`linkcheck archive --inbox`."""

import gzip
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from linkcheck.archive.inbox import Worker
from linkcheck.archive.lease import Lease
from linkcheck.archive.storage import open_storage
from linkcheck.options import Options
from tests.support.doors import json_lines, wait_until
from tests.support.warcs import name_of, read_warc
from tests.support.web import page, reply


def worker(inbox, to, *flags):
    return ("archive", "--inbox", inbox.address, "--to", getattr(to, "address", to), "--poll", "0.2", *flags)


def manifests(storage):
    """The rows of each, by the name of its list."""
    found = {name: data for name, data in storage.contents().items() if name.endswith(".manifest.jsonl")}
    return {name.rsplit(".", 3)[0]: json_lines(data.decode()) for name, data in found.items()}


def objects(storage):
    return {name: read_warc(data)[0] for name, data in storage.contents().items() if name.endswith(".warc.gz")}


def test_lists_are_archived_under_their_folders_and_then_removed(web, cli, new_place):
    inbox, pages, site = new_place(), new_place(), web.site({"/a": page(), "/b": page()})
    a, b, missing = site.url("/a"), site.url("/b"), site.url("/c")
    inbox.put("top.txt", f"# Monday\r\n{a}\r\n\r\nnonsense\r\n{missing}".encode())
    inbox.put("x/y [1]/deep.txt.gz", gzip.compress(b.encode()))
    inbox.put("empty.txt", b"")
    inbox.put("notes.pdf", b"not a list")
    done = cli(*worker(inbox, pages, "--once", "--allow-private"))
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "", 3)
    assert inbox.contents() == {"notes.pdf": b"not a list"}
    assert {name: record.status for name, record in objects(pages).items()} == {
        name_of(a): 200,
        name_of(missing): 404,
        f"x/y [1]/{name_of(b)}": 200,
    }
    assert {
        name: [(row["line"], row["input"], row["verdict"], row["warc_object"]) for row in rows]
        for name, rows in manifests(pages).items()
    } == {
        "top.txt": [
            (2, a, "ok", name_of(a)),
            (4, "nonsense", "invalid", None),
            (5, missing, "broken", name_of(missing)),
        ],
        "x/y [1]/deep.txt.gz": [(1, b, "ok", name_of(b))],
        "empty.txt": [],
    }


def test_a_strangers_list_reaches_no_private_address_and_no_local_file(web, cli, folder, tmp_path):
    inbox, pages, site = folder(), folder(), web.site()
    inbox.put("list.txt", site.url().encode())
    inbox.put("binary.txt", bytes(range(256)))
    (tmp_path / "private.txt").write_text("a secret")
    (inbox.path / "link.txt").symlink_to(tmp_path / "private.txt")
    (inbox.path / "outside").symlink_to(tmp_path)
    done = cli(*worker(inbox, pages, "--once"))
    assert (done.returncode, "binary.txt stays in the inbox" in done.stderr) == (2, True)
    assert (site.requests, sorted(os.listdir(inbox.path))) == ([], ["binary.txt", "link.txt", "outside"])
    assert [record.status_line for record in objects(pages).values()] == ["HTTP/1.0 599 Request Error"]
    assert list(manifests(pages)) == ["list.txt"]


def test_a_key_cannot_lead_out_of_the_destination(cli, s3, tmp_path):
    inbox = s3()
    inbox.put("../list.txt", b"http://gone.invalid/")
    done = cli(*worker(inbox, "out/pages", "--once"))
    assert (done.returncode, "not a plain path" in done.stderr) == (2, True)
    assert list((tmp_path / "out").rglob("*")) == [tmp_path / "out/pages"]


def test_an_inbox_that_does_not_exist_is_not_taken_for_an_empty_one(cli, new_place):
    done = cli("archive", "--inbox", new_place().address + "x", "--to", "pages", "--once")
    assert (done.returncode in (2, 3), done.stderr.count("\n")) == (True, 1)


def test_a_failed_upload_leaves_the_list_in_the_inbox(web, cli, folder, s3):
    inbox, site = folder(), web.site()
    inbox.put("list.txt", site.url().encode())
    done = cli(*worker(inbox, "s3://no-such-bucket", "--allow-private"))
    assert (done.returncode, inbox.contents()) == (3, {"list.txt": site.url().encode()})
    assert done.stderr.startswith(f"linkcheck: list.txt stays in the inbox: cannot store {name_of(site.url())}")


def test_workers_share_an_inbox_and_take_a_list_again_when_it_comes_again(web, cli, folder):
    inbox, pages, site = folder(), folder(), web.site(lambda _: reply(200, "x", content_type="text/plain"))
    for _ in range(2):
        cli.start(*worker(inbox, pages, "--allow-private"))
    for rounds in (1, 2):
        for n in range(6):
            inbox.put("draft", site.url(f"/{n}").encode())
            (inbox.path / "draft").rename(inbox.path / f"{n}.txt")
        wait_until(lambda: not os.listdir(inbox.path))
        assert sorted(site.targets) == sorted([f"/{n}" for n in range(6)] * rounds)
    assert len(pages.contents()) == 6 + 12


def test_a_list_is_taken_only_when_it_has_stopped_growing(folder, monkeypatch, tmp_path):
    inbox, pages = folder(), folder()
    inbox.put("list.txt", b"http://a.invalid/\nhttp://b.inv")
    options = Options.build({"to": pages.address, "db": tmp_path / "store.db"})
    taker = Worker(open_storage(inbox.address), options, 0.01, 60, print, print)
    with monkeypatch.context() as patch:
        patch.setattr(
            "linkcheck.archive.inbox.sleep", lambda _: inbox.put("list.txt", b"http://a.invalid/\nhttp://b.invalid/\n")
        )
        taker.work(once=True)
    assert pages.contents() == {}
    taker.work(once=True)
    assert [row["input"] for row in manifests(pages)["list.txt"]] == ["http://a.invalid/", "http://b.invalid/"]


def test_a_list_that_grows_while_it_is_archived_is_not_removed(web, cli, folder):
    inbox, pages, go_on = folder(), folder(), threading.Event()
    site = web.site({"/": lambda _: [go_on, page()]})
    inbox.put("list.txt", site.url().encode())
    process = cli.start(*worker(inbox, pages, "--once", "--allow-private"))
    wait_until(lambda: site.requests)
    inbox.put("list.txt", longer := f"{site.url()}\n{site.url('/more')}".encode())
    go_on.set()
    assert (process.wait(120), inbox.contents()) == (0, {"list.txt": longer})


def test_the_list_of_a_worker_that_hangs_is_taken_over_when_its_lease_ends(web, cli, folder):
    inbox, pages, go_on = folder(), folder(), threading.Event()
    site = web.site({"/": lambda _: [go_on, page()]})
    inbox.put("list.txt", site.url().encode())
    first = cli.start(*worker(inbox, pages, "--once", "--allow-private", "--lease", "1"))
    wait_until(lambda: site.requests)
    first.send_signal(signal.SIGSTOP)
    cli.start(*worker(inbox, pages, "--allow-private"))
    wait_until(lambda: site.targets.count("/") == 2)
    first.send_signal(signal.SIGCONT)
    assert (first.wait(120), "taken over" in first.stderr.read()) == (0, True)
    go_on.set()
    wait_until(lambda: not os.listdir(inbox.path))
    assert list(objects(pages)) == [name_of(site.url())]


def test_a_lease_has_one_holder(new_place):
    inbox = open_storage(new_place().address)
    all_have_tried = threading.Barrier(4)

    def claim(_):
        with Lease(inbox, "list.txt", 600).held() as ours:
            all_have_tried.wait(120)
            return ours

    with ThreadPoolExecutor(4) as threads:
        assert sum(threads.map(claim, range(4))) <= 1
    with Lease(inbox, "list.txt", 600).held() as first, Lease(inbox, "list.txt", 600).held() as second:
        assert (first, second) == (True, False)
    assert inbox.entries() == []


def test_a_lease_is_renewed_while_it_is_held(folder):
    inbox = open_storage(folder().address)
    with Lease(inbox, "list.txt", 1).held():
        [claim] = inbox.entries()
        assert wait_until(lambda: inbox.entry(claim.name).changed > claim.changed)
