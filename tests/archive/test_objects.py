"""`linkcheck archive LIST --to DEST`."""

import csv
import gzip
import itertools
import random
import resource
import threading

import pytest

from linkcheck.archive.spiders import UPLOADS_AT_ONCE
from linkcheck.archive.storage import PART_BYTES, open_storage
from linkcheck.archive.writer import MAX_BACKLOG
from linkcheck.errors import OutputError
from tests.support.doors import json_lines, wait_until
from tests.support.warcs import name_of, read_warc
from tests.support.web import HANG, in_turn, page, redirect, reply

NOISE = random.Random(1).randbytes(700_000)
TEXT = b"<title>Notices</title>" + b"<p>The pool is open.</p>" * 20_000 + b"<p>Closed for good</p>"
ZIPPED = gzip.compress(TEXT)
QUICK = ("-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0")


def archive(cli, links, *flags, to="pages", **popen):
    """The process, and its rows by link."""
    done = cli("archive", "-", "--to", to, "-o", "-", *flags, stdin="\n".join(links), **popen)
    assert "Traceback" not in done.stderr
    return done, {row["input"]: row for row in json_lines(done.stdout)}


def chunked(body, headers=b""):
    parts = (body[at : at + 1000] for at in range(0, len(body), 1000))
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts)
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nTransfer-Encoding: chunked\r\n" + headers
    return head + b"\r\n" + chunks + b"0\r\nX-Sum: 1\r\n\r\n"


def test_each_object_holds_the_bytes_that_were_served(web, cli, tmp_path):
    served = {
        "/file": (reply(200, NOISE, content_type="application/zip"), 200, NOISE),
        "/chunked": (chunked(TEXT), 200, TEXT),
        "/zipped": (reply(200, ZIPPED, {"Content-Encoding": "gzip"}), 200, ZIPPED),
        "/both": (chunked(ZIPPED, b"Content-Encoding: gzip\r\n"), 200, ZIPPED),
        "/mislabelled": (reply(200, b"plain", {"Content-Encoding": "gzip"}), 200, b"plain"),
        "/old": ([b"HTTP/1.0 200\nX-Name: caf\xe9\n\nuntil the end"], 200, b"until the end"),
        "/sloppy": ([b"HTTP/1.1 200 OK\r\nno colon\r\nContent-Length: 4\r\n\r\nbody"], 200, b"body"),
        "/early": (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + reply(200, b"late"), 200, b"late"),
        "/empty": (b"HTTP/1.1 204 No Content\r\n\r\n", 204, b""),
        "/missing": (reply(404, b"No such page"), 404, b"No such page"),
        "/moved": (redirect("/file"), 200, NOISE),
        "/flaky": (in_turn([reply(200, NOISE)[:5000]], reply(200, NOISE)), 200, NOISE),
    }
    site = web.site({path: route for path, (route, _, _) in served.items()}, tls=True)
    done, rows = archive(cli, map(site.url, served))
    assert done.returncode == 1
    assert {path.name for path in (tmp_path / "pages").iterdir()} == {name_of(site.url(path)) for path in served}
    for path, (_, status, payload) in served.items():
        row = rows[site.url(path)]
        [record] = read_warc(tmp_path / "pages" / row["warc_object"])
        assert (record.kind, record.uri, record.status) == ("response", site.url(path), status)
        assert record.payload == payload
        assert record.fields["Content-Type"] == "application/http;msgtype=response"
        assert "transfer-encoding" not in record.headers
        assert int(record.headers.get("content-length", len(payload))) == len(payload)
        assert (row["status"], row["warc_note"], "WARC-Truncated" in record.fields) == (status, None, False)
    assert b"X-Name: caf\xe9\r\n" in gzip.decompress((tmp_path / "pages" / name_of(site.url("/old"))).read_bytes())
    assert rows[site.url("/chunked")]["size"] == len(TEXT)


def test_rules_see_a_page_that_is_stored_compressed(web, cli):
    site = web.site({"/": reply(200, ZIPPED, {"Content-Encoding": "gzip"})})
    _, rows = archive(cli, [site.url()], "--failure-text", "closed for good")
    assert rows[site.url()]["reason"] == "failure_text"


def test_a_failure_is_a_599_record_and_what_is_no_link_has_no_object(web, cli, tmp_path):
    site = web.site({"/short": [reply(200, NOISE)[:5000]], "/loop": redirect("/loop")})
    failing = {
        "http://gone.invalid/": "no_such_host",
        "ftp://gone.invalid/": "no_such_host",
        f"http://127.0.0.1:{web.refusing_port()}/": "refused",
        site.url("/short"): "connection_dropped",
        site.url("/loop"): "redirect_loop",
    }
    _, rows = archive(cli, [*failing, "# a comment", "", "not a link", "mailto:a@example.com"], "--retries", "0")
    assert {link: rows[link]["reason"] for link in failing} == failing
    assert [rows[link]["warc_object"] for link in ("not a link", "mailto:a@example.com")] == [None, None]
    assert len(list((tmp_path / "pages").iterdir())) == len(failing) == len(rows) - 2
    for link in failing:
        path = tmp_path / "pages" / name_of(link)
        assert [record.uri for record in read_warc(path)] == [link]
        block = f"\r\n\r\nHTTP/1.0 599 Connection Error\r\nError: {rows[link]['message']}\r\n\r\n\r\n\r\n"
        assert gzip.decompress(path.read_bytes()).endswith(block.encode())


def test_the_time_out_bounds_silence_and_the_limits_cut_a_body(web, cli, tmp_path):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\n\r\n"
    site = web.site(
        {
            "/slow": [head, *[b"0123456789", 0.1] * 30],
            "/stalled": [head, b"0", *HANG],
            "/endless": lambda _: itertools.chain([head], itertools.cycle([b"0123456789", 0.1])),
            "/large": reply(200, NOISE, content_type="application/zip"),
            "/exact": reply(200, NOISE[:100_000], content_type="application/zip"),
        }
    )
    limits = ("--timeout", "2", "--max-time", "8", "--max-size", "100kB", "--retries", "0")
    _, rows = archive(cli, map(site.url, site.routes), *limits)
    records = {path: read_warc(tmp_path / "pages" / name_of(site.url(path)))[0] for path in site.routes}
    assert {
        path: (record.status, record.fields.get("WARC-Truncated"), rows[site.url(path)]["warc_note"])
        for path, record in records.items()
    } == {
        "/slow": (200, None, None),
        "/stalled": (599, None, "The object is a 599 record."),
        "/endless": (200, "time", "The body was cut at the time limit."),
        "/large": (200, "length", "The body was cut at the size limit."),
        "/exact": (200, None, None),
    }
    assert records["/slow"].payload == b"0123456789" * 30
    assert (records["/large"].payload, records["/large"].headers["content-length"]) == (NOISE[:100_000], "100000")


def test_clashing_and_long_names_are_changed_and_reported(web, cli, tmp_path):
    site = web.site(lambda seen: reply(200, seen.target, content_type="text/plain"))
    targets = ["/z", "/" + "a" * 300, "/z"]
    (tmp_path / "list.txt").write_text("\n".join(map(site.url, targets)))
    for name_format, note in (("hostname", "Another link has the usual name."), ("url", "The usual name is too long.")):
        done = cli("archive", "list.txt", "--to", name_format, "--name-format", name_format, "-o", "rows.csv")
        assert done.returncode == 0, done.stderr
        rows = list(csv.DictReader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()))
        assert [row["warc_note"] for row in rows] == ["", note, ""]
        assert [read_warc(tmp_path / name_format / row["warc_object"])[0].payload.decode() for row in rows] == targets


def test_a_password_is_sent_and_never_stored(web, cli, tmp_path):
    site = web.site()
    archive(cli, [site.url().replace("://", "://ann:hush@")], "--name-format", "url")
    [path] = (tmp_path / "pages").iterdir()
    assert site.requests[0].headers["authorization"] == "Basic YW5uOmh1c2g="
    assert read_warc(path)[0].uri == site.url().replace("://", "://ann:***@")
    assert "hush" not in path.name


@pytest.mark.parametrize("scheme", ["gs", "s3"])
def test_a_bucket_takes_small_objects_and_large_ones(web, cli, request, scheme):
    bucket, large = request.getfixturevalue(scheme)(), random.Random(2).randbytes(2 * PART_BYTES + 5)
    site = web.site({"/a": reply(200, b"small"), "/b": reply(200, large, content_type="application/zip")})
    links = [site.url("/a?generation=1#2"), site.url("/b")]
    done, _ = archive(cli, links, "--name-format", "url", to=f"{bucket.address}/2027/")
    assert done.returncode == 0, done.stderr
    stem = f"2027/http:%2F%2F{site.host}:{site.port}%2F"
    assert {name: read_warc(data)[0].payload for name, data in bucket.contents().items()} == {
        f"{stem}a%3Fgeneration=1%232.warc.gz": b"small",
        f"{stem}b.warc.gz": large,
    }


# The GCS emulator cannot cancel an upload in parts, and its client keeps asking for half a minute.
@pytest.mark.parametrize(("kind", "size"), [("folder", 10), ("gs", 10), ("s3", 10), ("s3", 2 * PART_BYTES)])
def test_an_object_whose_writing_fails_leaves_the_earlier_one(request, kind, size):
    storage = request.getfixturevalue(kind)()
    storage.put("object", b"earlier")
    with pytest.raises(OutputError, match="lost"), open_storage(storage.address).creating("object", size) as file:
        file.write(bytes(size))
        raise OSError("lost")
    assert storage.contents() == {"object": b"earlier"}


def test_a_link_whose_object_is_not_stored_gets_no_row_until_it_is(web, cli, tmp_path):
    site = web.site()
    (obstacle := tmp_path / "pages" / name_of(site.url())).mkdir(parents=True)
    done, rows = archive(cli, [site.url()])
    assert (done.returncode, rows, list(obstacle.parent.iterdir())) == (3, {}, [obstacle])
    assert f"cannot store {obstacle.name}" in done.stderr
    obstacle.rmdir()
    done, rows = archive(cli, [site.url()], "--resume")
    assert (done.returncode, list(rows), read_warc(obstacle)[0].status) == (0, [site.url()], 200)


def test_no_room_for_a_download_is_not_the_links_fault(web, cli):
    site = web.site({"/": reply(200, NOISE * 4)})
    done, rows = archive(cli, [site.url()], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2))
    assert (done.returncode, rows) == (3, {})
    assert "TMPDIR" in done.stderr


def test_a_killed_run_is_resumed_with_nothing_lost_or_left_behind(web, cli, tmp_path, monkeypatch):
    (spool := tmp_path / "spool").mkdir()
    monkeypatch.setenv("TMPDIR", str(spool))
    go_on, whole = threading.Event(), reply(200, NOISE, content_type="application/zip")
    quick, held = web.site(lambda _: page()), web.site({"/": [whole[:500_000], go_on, whole[500_000:]]})
    links = [held.url(), *(quick.url(f"/{n}") for n in range(10))]
    process = cli.start("archive", *links, "--to", "pages")
    wait_until(lambda: held.requests and len(list(tmp_path.glob("pages/*.gz"))) == 10)
    process.kill()
    process.wait()
    assert list(spool.iterdir()) == []
    go_on.set()
    assert cli("archive", *links, "--to", "pages", "--resume").returncode == 0
    assert {path.name for path in (tmp_path / "pages").iterdir()} == set(map(name_of, links))
    assert read_warc(tmp_path / "pages" / name_of(held.url()))[0].payload == NOISE


def test_a_slow_store_holds_the_downloads_back(web, cli, monkeypatch):
    turns, stored = (
        [threading.Event() for _ in range(2 * MAX_BACKLOG)],
        reply(200, '{"size": "1"}', {"Connection": "close"}, "application/json"),
    )
    waiting = iter(turns)
    store, site = web.site(lambda _: [next(waiting), stored]), web.site(lambda _: page())
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{store.port}")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    links = [f"http://h{n}.localhost:{site.port}/" for n in range(len(turns))]
    process = cli.start("archive", *links, "--to", "gs://pages", "-s", "CONCURRENT_REQUESTS=4", *QUICK)
    wait_until(lambda: len(site.requests) >= MAX_BACKLOG)
    # One upload after the other, so that the crawl has dozens of round trips in which it could run ahead.
    for done, turn in enumerate(turns[: MAX_BACKLOG // 4]):
        turn.set()
        wait_until(lambda done=done: len(store.requests) > done + UPLOADS_AT_ONCE)
    assert len(site.requests) <= MAX_BACKLOG + 20
    for turn in turns:
        turn.set()
    assert (process.wait(120), len(store.requests)) == (0, len(links))


def test_scrapy_runs_the_same_spider(web, scrapy, tmp_path):
    site = web.site()
    assert scrapy("crawl", "archive", "-a", f"urls={site.url()}", "-a", "to=pages").returncode == 0
    assert read_warc(tmp_path / "pages" / name_of(site.url()))[0].status == 200


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["list.txt", "--to", "ftp://host.invalid/"], "name a folder"),
        (["list.txt", "--to", "list.txt"], "cannot write to"),
        (["list.txt", "--to", "pages", "--max-size", "lots"], "expected a size"),
        (["list.txt", "--to", "pages", "--once"], "for --inbox"),
        (["list.txt", "--to", "pages", "--inbox", "."], "takes no list"),
        (["--to", "pages", "--inbox", "nowhere"], "not a folder"),
    ],
)
def test_a_wrong_call_is_one_line(cli, tmp_path, arguments, said):
    (tmp_path / "list.txt").write_text("http://gone.invalid/")
    done = cli("archive", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert said in done.stderr
