"""One fetch for each address, and runs that grow."""

import random
import sqlite3
import threading
from collections import Counter
from contextlib import closing, suppress

import pytest

from linkcheck.reasons import Finding
from linkcheck.verdicts.inputs import fragment_of, read_input, target_of
from tests.support.doors import json_lines, wait_until
from tests.support.web import page, redirect, reply

CRAWLER = """
import re
from urllib.parse import urljoin

from linkcheck.items import Found, Link
from linkcheck.spiders import check


class Crawler(check.CheckSpider):
    def build_options(self, arguments):
        return super().build_options(arguments | {"finds_links": True, "anchors": True, "timeout": 600})

    def links_on(self, opened, check, reply):
        for found in re.finditer('href="(.*?)"', reply.body.decode()):
            place = Found(found.start(), opened.known.depth + 1, trusted=True)
            yield Link(check.url.path, 1, found[1], targets=(urljoin(check.url.wire, found[1]),), found=place)
"""


def linking(*targets):
    return page(body="<h2 id=here>Hours</h2>" + "".join(f'<a href="{target}">more</a>' for target in targets))


def stored(folder):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{folder}/linkcheck.db?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM results").fetchone()[0]
    return 0


def test_spellings_and_fragments_share_a_fetch_and_keep_their_own_rows(web, check):
    site = web.site({"/old": redirect("/a", 301), "/a": linking()})
    links = [
        site.url("/old#here"),
        site.url("/x/../old#nowhere").replace("http://site", "HTTP://SITE"),
        site.url("/old"),
    ]
    results = check(*links, anchors=True)
    assert site.targets == ["/old", "/a"]
    assert [(r.input, r.url, r.redirects[0]["url"], r.final_url, r.suggestion, r.warnings[1:]) for r in results] == [
        (link, site.url(f"/old{end}"), site.url(f"/old{end}"), site.url(f"/a{end}"), site.url(f"/a{end}"), warnings)
        for link, end, warnings in zip(links, ("#here", "#nowhere", ""), ([], ["missing_anchor"], []), strict=True)
    ]


def test_an_archive_does_not_silence_anchors_on_a_large_page_or_keep_its_run_from_a_recheck(web, cli):
    site = web.site({"/": page(body="<p>A paragraph.</p>" * 40_000)})
    [row] = json_lines(cli("check", site.url("/#no"), "--anchors", "--warc", "a.warc", "-o", "-").stdout)
    again = cli("check", "--recheck")
    assert (row["warnings"], again.returncode, len(site.requests)) == (["missing_anchor"], 0, 1)


def test_a_target_is_fetched_just_as_its_link_would_be():
    rng = random.Random(5)
    pieces = ["/", "/", "a", ".", "..", "%2e", "%7E", "?", "#", "'", " ", "\\", "é", ":80", ":8080", "@", "A", "~", "["]
    for _ in range(5000):
        link = rng.choice(["http://a.b", "https://A.b", "a.b", "http://u:p@a.b"]) + "".join(rng.choices(pieces, k=4))
        forms, as_target = read_input(link), read_input(target_of(link)[1])
        if isinstance(forms, Finding):
            assert as_target == forms
        else:
            assert [form.at(form.target) for form in as_target] == [form.at(form.target) for form in forms], link
            assert fragment_of(link) == forms[0].fragment, link


@pytest.fixture
def crawl_command(tmp_path):
    (tmp_path / "crawler.py").write_text(CRAWLER)
    return lambda site: ["runspider", "crawler.py", "-a", f"urls={site.url()}", "-O", "out.jsonl"]


def test_a_good_link_has_one_row_and_a_bad_one_a_row_for_each_place(web, scrapy, crawl_command, tmp_path):
    other = web.site()
    routes = {"/": linking("a", "gone", "a#here", "a#no"), "/a": linking("/", "gone", "b"), "/gone": reply(404)}
    site = web.site(routes | {"/b": linking("gone", "/#nor", other.url(), "mailto:a@b.invalid")})
    run = scrapy(*crawl_command(site))
    rows = json_lines((tmp_path / "out.jsonl").read_text())
    assert (run.returncode, run.stderr.splitlines()[-1]) == (0, "Run 1: 10 links, 6 ok, 3 broken, 1 skipped.")
    assert sorted((row["source"], row["input"], row["verdict"], *row["warnings"]) for row in rows) == [
        *(("/", "a", "ok"), ("/", "a#no", "ok", "missing_anchor"), ("/", "gone", "broken")),
        *(("/a", "b", "ok"), ("/a", "gone", "broken")),
        *(("/b", "/#nor", "ok", "missing_anchor"), ("/b", "gone", "broken"), ("/b", other.url(), "ok")),
        *(("/b", "mailto:a@b.invalid", "skipped"), ("urls", site.url(), "ok")),
    ]
    assert sorted(site.targets) == ["/", "/a", "/b", "/gone"]


def test_a_run_that_grows_is_resumed_after_kill_9_with_each_link_once(web, scrapy, crawl_command, tmp_path):
    release, elsewhere = threading.Event(), web.site(lambda _: [release, linking()])
    routes = {f"/{n}": linking(f"/{2 * n}", f"/{2 * n + 1}", "/", "/gone") for n in range(1, 8)}
    routes |= {f"/{n}": [release, linking(elsewhere.url(f"/{n % 4}"))] for n in range(8, 16)}
    site = web.site(routes | {"/": linking("/1", elsewhere.url("/0"))})
    run = scrapy.start(*crawl_command(site))
    wait_until(lambda: stored(tmp_path) == 9)
    run.kill()
    run.wait()
    release.set()
    assert scrapy(*crawl_command(site), "-a", "resume=1").returncode == 0
    rows = json_lines((tmp_path / "out.jsonl").read_text())
    good = [site.url(), *(site.url(f"/{n}") for n in range(1, 16)), *(elsewhere.url(f"/{n}") for n in range(4))]
    assert Counter(row["url"] for row in rows) == dict.fromkeys(good, 1) | {site.url("/gone"): 7}
    assert [site.targets.count(path) for path in ("/", "/1", "/7", "/gone")] == [1, 1, 1, 1]
