"""`linkcheck check --warc FILE`."""

import gzip
import random
import resource
import sqlite3
import threading
from contextlib import closing, suppress

import pytest

from tests.net.test_protocols import ftp  # noqa: F401
from tests.support.doors import wait_until
from tests.support.nginx import http2_server
from tests.support.warcs import name_of, read_warc
from tests.support.web import page, redirect, reply


@pytest.fixture
def http2_site(tmp_path, authority):
    with http2_server(tmp_path, authority, "gzip on; types { application/zip bin; }") as address:
        yield address


def responses(records):
    return {record.uri: record for record in records if record.kind == "response"}


def test_every_hop_is_recorded_with_its_request(web, check, tmp_path):
    body = random.Random(3).randbytes(400_000)
    site = web.site({"/a": redirect("/b", 301), "/b": redirect("/c?x=1"), "/c": reply(200, body, content_type="a/b")})
    results = check(site.url("/a#top"), "http://gone.invalid/", warc=tmp_path / "run.warc.gz")
    assert [(result.verdict, result.size) for result in results] == [("ok", len(body)), ("broken", None)]
    info, *records = read_warc(tmp_path / "run.warc.gz")
    assert (info.kind, info.fields["WARC-Filename"]) == ("warcinfo", "run.warc.gz")
    assert [(record.kind, record.uri, record.status_line) for record in records] == [
        pair
        for target, status in (("/a", 301), ("/b", 302), ("/c?x=1", 200))
        for pair in (
            ("response", site.url(target), f"HTTP/1.1 {status} Whatever"),
            ("request", site.url(target), f"GET {target} HTTP/1.1"),
        )
    ]
    answer, request = records[-2:]
    assert (answer.payload, answer.fields["WARC-IP-Address"]) == (body, "127.0.0.1")
    assert request.headers == next(seen.headers for seen in site.requests if seen.target == "/c?x=1")
    assert request.fields["WARC-Concurrent-To"] == answer.fields["WARC-Record-ID"]
    assert [path.name for path in tmp_path.iterdir()] == ["run.warc.gz"]


def test_secrets_are_redacted(web, check, tmp_path):
    site = web.site({"/b": page()})
    with_password = site.url("/{}").replace("://", "://ann:hush@")
    site.routes["/a"] = redirect(with_password.format("b"), headers={"Set-Cookie": "visit=1"})
    check(with_password.format("a"), warc=tmp_path / "run.warc", header=["X-Key: hush"])
    request = read_warc(tmp_path / "run.warc")[-1]
    assert [request.headers[name] for name in ("authorization", "cookie", "x-key")] == ["***"] * 3
    assert site.requests[1].headers["x-key"] == "hush"
    stored = (tmp_path / "run.warc").read_bytes()
    assert stored.startswith(b"WARC/1.1")
    assert b"hush" not in stored and b"YW5uOmh1c2g" not in stored


def test_http2_replies_are_stored_in_a_form_that_readers_accept(http2_site, check, cli, tmp_path):
    text, noise = b"<title>Notices</title>" + b"<p>The pool is open.</p>" * 9000, random.Random(4).randbytes(300_000)
    (tmp_path / "page.html").write_bytes(text)
    (tmp_path / "file.bin").write_bytes(noise)
    links = [f"{http2_site}/page.html", f"{http2_site}/file.bin"]
    check(*links, warc=tmp_path / "run.warc.gz")
    assert cli("archive", *links, "--to", "pages").returncode == 0
    objects = [read_warc(tmp_path / "pages" / name_of(link))[0] for link in links]
    for found in (responses(read_warc(tmp_path / "run.warc.gz")), responses(objects)):
        assert [(r.status_line, r.fields["WARC-Protocol"]) for r in found.values()] == [("HTTP/1.1 200 OK", "h2")] * 2
        assert (gzip.decompress(found[links[0]].payload), found[links[1]].payload) == (text, noise)


def test_only_the_forms_of_a_link_that_answer_are_recorded_and_the_best_is_archived(web, check, cli, tmp_path):
    site = web.site({"/": reply(200, "Plain http", content_type="text/plain")})
    check(address := site.url().removeprefix("http://"), warc=tmp_path / "run.warc.gz", retries=0)
    assert responses(read_warc(tmp_path / "run.warc.gz"))[site.url()].payload == b"Plain http"
    cli("archive", "-", "--to", "pages", "--retries", "0", stdin=address)
    assert [(r.uri, r.payload) for path in tmp_path.glob("pages/*") for r in read_warc(path)] == [
        (site.url(), b"Plain http")
    ]


def test_a_file_from_an_ftp_server_is_a_resource(ftp, check, tmp_path):  # noqa: F811
    check(link := f"ftp://{ftp}/folder/big.csv", warc=tmp_path / "run.warc.gz")
    _, record = read_warc(tmp_path / "run.warc.gz")
    assert (record.kind, record.uri, record.payload) == ("resource", link, bytes(3_000_000))


def test_a_rendered_page_is_recorded_as_it_was_served(web, check, chromium, tmp_path):
    site = web.site({"/": (served := page(body="<script>document.write('Sold' + ' out')</script>"))})
    [result] = check(site.url(), warc=tmp_path / "run.warc.gz", render="on", failure_text="sold out")
    assert result.reason == "failure_text"
    assert responses(read_warc(tmp_path / "run.warc.gz"))[site.url()].payload == served.partition(b"\r\n\r\n")[2]


def stored_rows(folder):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{folder}/linkcheck.db?mode=ro", uri=True)) as store:
        return store.execute("SELECT count(*) FROM results").fetchone()[0]


def test_a_resumed_run_has_one_whole_archive(web, cli, tmp_path):
    go_on, path = threading.Event(), tmp_path / "run.warc.gz"
    quick, held = web.site({"/1": page(), "/2": page()}), web.site({"/": lambda _: [go_on, page()]})
    links = [quick.url("/1"), quick.url("/2"), held.url()]
    process = cli.start("check", *links, "--warc", path)
    wait_until(lambda: stored_rows(tmp_path) == 2)

    rival = cli("check", quick.url("/1"), "--warc", path, "--db", "other.db")
    assert (rival.returncode, "another run is writing" in rival.stderr) == (3, True)

    process.kill()
    process.wait()
    path.write_bytes(path.read_bytes() + gzip.compress(b"WARC/1.1\r\nWARC-Type: response\r\n" * 99)[:40])  # Torn.
    go_on.set()
    aside = path.rename(tmp_path / "aside")
    done = cli("check", *links, "--warc", path, "--resume")
    assert (done.returncode, "no longer holds this run" in done.stderr) == (3, True)

    aside.replace(path)
    assert cli("check", *links, "--warc", path, "--resume").returncode == 0
    assert sorted(record.uri for record in read_warc(path) if record.kind == "response") == sorted(links)
    assert ([each.name for each in tmp_path.glob("run.*")], len(quick.requests)) == ([path.name], 2)


def test_a_run_whose_archive_has_no_room_stops_and_can_be_resumed(web, cli, tmp_path):
    site = web.site(lambda _: reply(200, bytes(60_000), content_type="a/b"))
    command = ["check", *(links := [site.url(f"/{n}") for n in range(25)]), "--warc", "run.warc"]
    done = cli(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2))
    assert (done.returncode, done.stderr) == (3, f"linkcheck: cannot write {tmp_path}/run.warc: File too large\n")
    assert cli(*command, "--resume").returncode == 0
    assert set(responses(read_warc(tmp_path / "run.warc"))) == set(links)


def test_the_archive_may_not_replace_the_list(cli, tmp_path):
    (tmp_path / "list.txt").write_text("http://gone.invalid/")
    assert cli("check", "list.txt", "--warc", "list.txt").returncode == 2
    assert (tmp_path / "list.txt").read_text() == "http://gone.invalid/"


def test_a_run_of_documents_is_archived_though_it_starts_with_its_local_rows_done(web, cli, tmp_path):
    site = web.site()
    (tmp_path / "README.md").write_text(f"[Itself](README.md) [Opening hours]({site.url()})")
    for _ in range(2):  # The second finds no work left, and makes a new archive.
        assert cli("check", "README.md", "--allow-private", "--warc", "run.warc", "--resume").returncode == 0
        assert list(responses(read_warc(tmp_path / "run.warc"))) == [site.url()]
