"""Lists from pipes, addresses and buckets, and through the doors."""

import gzip
import io
import itertools
import os
import re
import shlex
import subprocess
import sys
import threading

import fsspec
import pytest

from linkcheck.errors import InputError
from linkcheck.lists import Lists, read_list
from linkcheck.options import Options
from tests.support.clouds import cloud
from tests.support.doors import ROOT, json_lines
from tests.support.lists import index, sitemap, table
from tests.support.web import page, redirect, reply

A, B = "https://example.com/a", "https://example.com/b"
PUBLIC = {"allow_network": "127.0.0.2/32"}


def lists(*names, **options):
    return Lists(Options.build({"file": names, **options}))


def test_an_index_is_followed_once_however_often_it_is_read(web):
    site = web.site({"/start": redirect("/index.xml"), "/a.xml.gz": reply(200, gzip.compress(sitemap(A).encode()))})
    site.routes["/index.xml"] = reply(200, index(*map(site.url, ["/a.xml.gz", "/inner.xml", "/gone.xml"])))
    site.routes["/inner.xml"] = reply(200, index(*map(site.url, ["/start", "/inner.xml", "/b.txt"])))
    site.routes["/b.txt"] = reply(200, gzip.compress(B.encode()), {"Content-Encoding": "gzip"})
    links = lists(site.url("/start"))
    expected = [(site.url("/a.xml.gz"), A), (site.url("/b.txt"), B), (site.url("/start"), site.url("/gone.xml"))]
    assert [(link.source, link.input) for link in links] == [(link.source, link.input) for link in links] == expected
    assert len(site.targets) == len(set(site.targets)) == 6


def test_feeds_in_an_index_are_read_and_its_host_keeps_its_allowance(web):
    rss = f"<rss><channel><link>{B}/home</link><item><title>T</title><link>{A}</link></item></channel></rss>"
    links = f'<link rel="edit" href="{A}/edit"/><link href="{B}"/>'
    atom = f'<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><entry>{links}</entry></feed>'
    site = web.site({"/rss": reply(200, rss), "/moved": redirect("/atom"), "/atom": reply(200, atom)})
    site.routes["/"] = reply(200, index(site.url("/rss"), site.url("/moved")))
    for options, delay in (({}, 0.05), ({"host_delay": 0.15}, 0.15)):
        site.requests.clear()
        assert [link.input for link in lists(site.url(), **options)] == [A, B]
        gaps = [later.at - earlier.at for earlier, later in itertools.pairwise(site.requests)]
        assert len(gaps) == 3 and min(gaps) >= delay


def test_indexes_without_end_are_refused(web):
    site = web.site(lambda seen: reply(200, index(site.url(seen.target + "x"))))
    with pytest.raises(InputError, match="too deep"):
        list(lists(site.url()))


def test_a_list_that_does_not_arrive_whole_is_refused(web):
    site = web.site({"/cut": [reply(200, f"{A}\n{B}\n")[:-5]], "/private": reply(403)})
    with pytest.raises(InputError, match="cut short"):
        list(lists(site.url("/cut")))
    with pytest.raises(InputError, match=r"ann:\*\*\*@.*answered 403"):
        list(lists(site.url("/private").replace("//", "//ann:secret@")))


def test_a_public_list_or_an_upload_leads_to_no_private_address(web, cli):
    private = web.site({"/": page(), "/map.xml": reply(200, sitemap(A))})
    inner = index(private.url("/map.xml"))
    public = web.site(
        {"/list": reply(200, private.url()), "/index": reply(200, inner)}, host="127.0.0.2", address="127.0.0.2"
    )
    with pytest.raises(InputError, match="private address"):
        list(lists(public.url("/index"), **PUBLIC))
    with pytest.raises(InputError, match="private address"):
        list(read_list(io.BytesIO(inner.encode()), "upload", Options(), trusted=False))
    ended = cli("check", "--file", public.url("/list"), "--allow-network", "127.0.0.2/32", "-o", "-")
    assert [row["reason"] for row in json_lines(ended.stdout)] == ["private_address"]
    assert private.requests == []
    assert [link.input for link in lists(public.url("/index"), allow_private=True, **PUBLIC)] == [A]
    assert lists(private.url("/map.xml"), **PUBLIC).trusted


def test_a_named_pipe_and_a_bucket_can_be_read_twice(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(A,), daemon=True).start()
    fsspec.filesystem("memory").pipe("/lists/b.csv.gz", gzip.compress(f"url\n{B}".encode()))
    links = lists(pipe, "memory://lists/b.csv.gz")
    assert [link.input for link in [*links, *links]] == [A, B, A, B]
    with pytest.raises(InputError, match="no such object"):
        list(lists("memory://lists/none"))


@pytest.mark.parametrize("scheme", ["gs", "s3"])
def test_a_list_in_a_cloud_bucket(scheme, tmp_path):
    with cloud(scheme, tmp_path) as new_bucket:
        bucket = new_bucket()
        bucket.put("my links.csv", f"url\n{A}".encode())
        assert [link.input for link in lists(f"{bucket.address}/my links.csv")] == [A]
        with pytest.raises(InputError, match="no such object"):
            list(lists(f"{bucket.address}/none.csv"))


def test_an_export_comes_back_with_its_answers(web, cli):
    site = web.site({"/d": page(), "/": page()})
    rows = [["Ad", "Status", "Final URL"], ["a", "On", site.url("/?k={keyword}")], ["b", "Off", "--"]]
    rows.append(["c", "On", site.url("/{ifmobile:m}{ifnotmobile:d}")])
    ended = cli("check", "-", "-o", "-", stdin=table(rows, ";"))
    answers = sorted(json_lines(ended.stdout), key=lambda row: row["line"])
    assert [[row["Ad"], row["list_Status"], row["input"]] for row in answers] == rows[1:]
    assert [(row["verdict"], row["url"]) for row in answers] == [
        ("ok", site.url("/?k=")),
        ("skipped", None),
        ("broken", site.url("/m")),
    ]


def test_a_refusal_is_one_line_and_exit_code_2(cli, tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK\x03\x04 and no more")
    ended = cli("check", "a.xlsx")
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert "a.xlsx is a damaged workbook" in ended.stderr


def test_a_plain_list_needs_no_heavy_library():
    script = (
        "import sys; from linkcheck.options import Options; from linkcheck.lists import Lists;"
        "list(Lists(Options(file=('feeds/sample.txt',)))); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert not {"lxml", "ijson", "python_calamine", "fsspec", "pycurl", "scrapy"} & set(loaded)


def test_the_samples_in_the_docs_can_be_read(monkeypatch):
    monkeypatch.chdir(ROOT)
    counts = []
    for command in re.findall(r"^linkcheck check (feeds/.*)", (ROOT / "docs/lists.md").read_text(), re.MULTILINE):
        words = shlex.split(command)
        columns = [words[at + 1] for at, word in enumerate(words) if word == "--column"]
        counts.append(len(list(lists(*(word for word in words if word.startswith("feeds/")), column=columns))))
    assert counts == [4, 9, 6]
