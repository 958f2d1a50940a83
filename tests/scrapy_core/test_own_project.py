"""Our spiders in someone's own project, their spiders under our settings, and Scrapy's stock parts."""

import json
import re
from pathlib import Path

import pytest
import scrapy as scrapy_package

import linkcheck
from tests.support.doors import json_lines
from tests.support.web import page, redirect, reply

THEIR_SPIDER = """
import scrapy

class Theirs(scrapy.Spider):
    name = "theirs"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"path": response.url.rpartition("/")[2]}
        yield from response.follow_all(css="a")
"""


def test_our_spider_brings_its_components_into_a_project(web, program, tmp_path):
    site = web.site({"/": redirect("/a"), "/a": page(), "/robots.txt": reply(200, "User-agent: *\nDisallow: /no")})
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = theirs\n")
    (tmp_path / "theirs.py").write_text("SPIDER_MODULES = ['linkcheck.spiders']\nROBOTSTXT_OBEY = True\n")
    links = json.dumps([site.url(path) for path in ("/", "/gone", "/no")])
    run = program("scrapy")("crawl", "check", "-a", f"urls={links}", "-O", "out.jsonl")
    rows = sorted(json_lines((tmp_path / "out.jsonl").read_text()), key=lambda row: row["line"])
    assert (run.returncode, [row["reason"] for row in rows]) == (0, ["ok", "not_found", "robots"])


def test_another_spider_keeps_redirects_the_duplicate_filter_and_the_depth_limit(web, scrapy, tmp_path):
    pages = {"/a": page(body="<a href=b></a><a href=b></a>"), "/b": page(body="<a href=c></a>"), "/c": page()}
    site = web.site({"/": redirect("/a"), **pages}, host="127.0.0.1")
    (tmp_path / "theirs.py").write_text(THEIR_SPIDER)
    run = scrapy("runspider", "theirs.py", "-a", f"url={site.url()}", "-s", "DEPTH_LIMIT=1", "-O", "out.jsonl")
    assert json_lines((tmp_path / "out.jsonl").read_text()) == [{"path": "a"}, {"path": "b"}], run.stderr


def test_the_shell_fetches_a_page(web, scrapy):
    run = scrapy("shell", web.site(host="127.0.0.1").url(), "-c", "response.css('title::text').get()")
    assert (run.returncode, run.stdout) == (0, "Opening hours\n")


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ('DOWNLOADER_MIDDLEWARES={"scrapy.downloadermiddlewares.redirect.RedirectMiddleware": 610}', "Redirect"),
        ('DOWNLOADER_MIDDLEWARES={"scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750}', "HttpProxy"),
        (
            'DOWNLOADER_MIDDLEWARES={"scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 9}',
            "Comp",
        ),
        ('SPIDER_MIDDLEWARES={"scrapy.spidermiddlewares.httperror.HttpErrorMiddleware": 50}', "HttpError"),
        ('DOWNLOAD_HANDLERS={"http": "scrapy.core.downloader.handlers.http11.HTTP11DownloadHandler"}', "HANDLERS"),
        ("HTTPCACHE_ENABLED=1", "max_age"),
        ("DOWNLOAD_MAXSIZE=1000", "DOWNLOAD_MAXSIZE"),
        ("COOKIES_ENABLED=False", "COOKIES_ENABLED"),
        ("JOBDIR=job", "resume"),
    ],
)
def test_what_would_be_ignored_or_do_harm_is_refused(check, web, tmp_path, setting, named):
    site = web.site()
    with pytest.raises(linkcheck.LinkcheckError, match=named):
        check(site.url(), set=setting, db=tmp_path / "a.db")
    assert (site.requests, list(tmp_path.iterdir())) == ([], [])


@pytest.mark.parametrize(("door", "code"), [("cli", 2), ("scrapy", 1)])
def test_a_refusal_is_one_line(request, tmp_path, door, code):
    arguments = ("check", "a.invalid/") if door == "cli" else ("crawl", "check", "-a", "urls=a.invalid/")
    run = request.getfixturevalue(door)(*arguments, "-s", "HTTPCACHE_ENABLED=True")
    assert (run.returncode, run.stderr.count("\n"), list(tmp_path.iterdir())) == (code, 1, []), run.stderr


def test_settings_that_stand_for_options_work_under_the_command_too(web, check):
    site = web.site({"/robots.txt": reply(200, "User-agent: *\nDisallow: /no"), "/": page()})
    agent = 'DOWNLOADER_MIDDLEWARES={"scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 400}'
    settings = ["ROBOTSTXT_OBEY=1", "USER_AGENT=Archivist/2", "HTTPCACHE_ENABLED=0", "URLLENGTH_LIMIT=0", agent]
    assert [result.reason for result in check(site.url(), site.url("/no"), set=settings)] == ["ok", "robots"]
    assert {seen.headers["user-agent"] for seen in site.requests} == {"Archivist/2"}


def test_a_feed_that_cannot_be_uploaded_fails_the_crawl(web, scrapy):
    feed = f"ftp://127.0.0.1:{web.refusing_port()}/out.jsonl"
    run = scrapy("crawl", "check", "-a", f"urls={web.site().url()}", "-O", f"{feed}:jsonl")
    assert (run.returncode, "a feed could not be written" in run.stderr) == (1, True)


def test_only_the_fast_path_uses_scrapys_private_names():
    private = re.compile(
        r"(?:from|import) scrapy\S*(?:\._| import .*\b_)|\b(?:engine|scraper|crawler|downloader)\._[a-z]"
    )
    modules = Path(linkcheck.__file__).parent.rglob("*.py")
    assert [module.name for module in modules if private.search(module.read_text("utf-8"))] == ["fast_path.py"]


@pytest.mark.parametrize(("version", "is_fast"), [(scrapy_package.version_info, True), ((2, 99, 0), False)])
def test_the_fast_path_is_off_on_a_version_that_it_does_not_know(web, cli, tmp_path, monkeypatch, version, is_fast):
    (tmp_path / "later.py").write_text(f"import scrapy\nscrapy.version_info = {version}\nclass Version: ...\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    run = cli("check", web.site().url(), "-s", 'EXTENSIONS={"later.Version": 0}', "-s", "LOG_LEVEL=INFO")
    assert (run.returncode, "'scheduler/enqueued': 1" not in run.stderr) == (0, is_fast)
