"""The spider as a Scrapy user meets it: `scrapy crawl check`, and a crawl inside their own reactor."""

import asyncio
import json
from types import SimpleNamespace

import pytest
import pytest_twisted
from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.crawler import CrawlerRunner
from scrapy.exceptions import DropItem, IgnoreRequest
from scrapy.settings import Settings

from linkcheck.scrapy_core import crawl as crawl_module
from linkcheck.spiders.check import CheckSpider
from tests.support.doors import ROOT, json_lines
from tests.support.web import page, redirect, reply


def test_the_spider_prints_a_summary_and_exits_with_0_whatever_the_verdicts(web, program, tmp_path):
    site = web.site()
    arguments = ["-a", f"urls={json.dumps([site.url(), site.url('/gone')])}", "-a", f"db={tmp_path / 'a.db'}"]
    run = program("scrapy")("crawl", "check", *arguments, "-O", tmp_path / "out.jsonl", cwd=ROOT)
    assert run.returncode == 0
    assert run.stderr.splitlines()[0::5] == ["broken: not found (1)", "Run 1: 2 links, 1 ok, 1 broken."]
    assert {row["line"]: row["status"] for row in json_lines((tmp_path / "out.jsonl").read_text())} == {1: 200, 2: 404}


@pytest.mark.parametrize(
    ("argument", "line"),
    [
        ("failure-txt=gone", "there is no option 'failure-txt'; did you mean 'failure_text'?"),
        ("file=missing.txt", "cannot read missing.txt: No such file or directory"),
    ],
)
def test_a_wrong_argument_is_one_line_and_leaves_the_feed_alone(scrapy, tmp_path, argument, line):
    (tmp_path / "out.csv").write_text("last week's")
    run = scrapy("crawl", "check", "-a", argument, "-O", "out.csv")
    assert (run.returncode, run.stderr) == (1, f"linkcheck: {line}\n")
    assert (tmp_path / "out.csv").read_text() == "last week's"


@pytest.fixture
def crawl(tmp_path, path_settings):
    async def crawl(links, **overrides):
        settings = Settings()
        settings.setmodule("linkcheck.settings")
        settings.setdict({"ASYNCIO_EVENT_LOOP": None, "LINKCHECK_SUMMARY": True, **overrides})
        settings.setdict(dict(setting.split("=") for setting in path_settings))
        crawler, items = CrawlerRunner(settings).create_crawler(CheckSpider), []

        def scraped(item):
            items.append(ItemAdapter(item).asdict())

        crawler.signals.connect(scraped, signals.item_scraped)
        await crawler.crawl(urls=links, db=str(tmp_path / "a.db"))
        rows = sorted(items, key=lambda row: row["line"])
        return SimpleNamespace(rows=rows, failed=bool(crawler.stats.get_value("finish_reason_error")))

    return crawl


class Signing:
    async def process_request(self, request):
        if request.url.endswith("/never"):
            raise IgnoreRequest
        if request.url.endswith("/signed"):
            request.headers["X-Token"] = (await Request(request.url.replace("/signed", "/token"))).text

    def process_response(self, request, response):
        return response.replace(status=410) if response.headers.get("X-Retired") else response


@pytest_twisted.ensureDeferred
async def test_a_users_downloader_middleware_works_as_scrapy_says(web, crawl):
    def signed(seen):
        return page() if seen.headers.get("x-token") == "t0k" else reply(401)

    site = web.site({"/token": reply(200, "t0k"), "/signed": signed, "/old": reply(200, "x", {"X-Retired": "1"})})
    links = [site.url(path) for path in ("/signed", "/never", "/old")]
    run = await crawl(links, DOWNLOADER_MIDDLEWARES={Signing: 300}, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert [row["reason"] for row in run.rows] == ["ok", "excluded", "not_found"]


class Titles:
    async def process_spider_output(self, response, result):
        async for item in result:
            ItemAdapter(item)["title"] = response.css("title::text").get()
            yield item


class OnlyGood:
    def process_item(self, item):
        if ItemAdapter(item)["verdict"] != "ok":
            raise DropItem("not ok", log_level="DEBUG")
        return item


@pytest_twisted.ensureDeferred
async def test_a_users_spider_middleware_and_pipeline_work_as_scrapy_says(web, crawl):
    site = web.site({"/": redirect("/a"), "/a": page("Café")})
    run = await crawl([site.url(), site.url("/gone")], SPIDER_MIDDLEWARES={Titles: 1}, ITEM_PIPELINES={OnlyGood: 300})
    assert ([row["title"] for row in run.rows], run.failed) == (["Café"], False)


class Faulty:
    def process_item(self, item):
        raise RuntimeError("no room")


@pytest_twisted.ensureDeferred
async def test_a_pipeline_that_fails_fails_the_crawl(web, crawl):
    assert (await crawl([web.site().url()], ITEM_PIPELINES={Faulty: 300})).failed


@pytest_twisted.ensureDeferred
async def test_scrapys_own_settings_stand_in_for_options(web, crawl):
    site = web.site({"/": reply(500)})
    await crawl([site.url()], USER_AGENT="Archivist/2", RETRY_TIMES=0)
    assert [seen.headers["user-agent"] for seen in site.requests] == ["Archivist/2"]


class Doorman:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect(cls.refuse, signals.request_scheduled)
        return cls()

    @staticmethod
    def refuse(request):
        if request.url.endswith("/never"):
            raise IgnoreRequest


@pytest_twisted.ensureDeferred
async def test_a_request_that_a_receiver_refuses_skips_its_link(web, crawl):
    site = web.site({"/": page(), "/on": redirect("/never")})
    run = await crawl([site.url("/never"), site.url("/on"), site.url()], EXTENSIONS={Doorman: 0})
    assert ([row["reason"] for row in run.rows], sorted(site.targets)) == (["excluded", "excluded", "ok"], ["/", "/on"])


@pytest_twisted.ensureDeferred
async def test_a_slow_pipeline_holds_the_downloads_back(web, crawl, monkeypatch):
    monkeypatch.setattr(crawl_module, "MAX_IN_PIPELINES", 10)
    site, ahead = web.site(lambda _: page()), []

    class Slow:
        one_at_a_time = asyncio.Lock()

        async def process_item(self, item):
            async with self.one_at_a_time:
                # The first waits until the crawl has no request under way, and so has gone as far as it will.
                while not ahead and (len(site.requests) < 10 or self.crawl.scheduler.turns):
                    await asyncio.sleep(0.01)
                ahead.append(len(site.requests) - len(ahead))
            return item

        def open_spider(self):
            self.crawl = self.crawler.spider.crawl

        @classmethod
        def from_crawler(cls, crawler):
            cls.crawler = crawler
            return cls()

    links = [f"http://h{n}.localhost:{site.port}/" for n in range(100)]
    run = await crawl(links, ITEM_PIPELINES={Slow: 300}, CONCURRENT_REQUESTS=2)
    assert (len(run.rows), max(ahead) <= 20) == (100, True), ahead


STRICT = """
from itemadapter import ItemAdapter

class Strict:
    def process_item(self, item):
        if item.input.endswith("/a"):
            ItemAdapter(item)["verdict"] = "broken"
        elif item.input.endswith("/b"):
            item.verdict = "unsure"
        else:
            ItemAdapter(item)["reason"] = "soft_404"
        return item
"""


def test_a_verdict_that_a_pipeline_sets_is_counted(web, cli, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(STRICT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    site = web.site(lambda _: page())
    run = cli("check", *map(site.url, ("/a", "/b", "/c")), "-s", 'ITEM_PIPELINES={"mine.Strict": 300}', "-o", "o.jsonl")
    assert (run.returncode, run.stdout.splitlines()[-1]) == (1, "Run 1: 3 links, 0 ok, 2 broken, 1 unsure.")
    reasons = [row["reason"] for row in json_lines((tmp_path / "o.jsonl").read_text())]
    assert reasons == ["marked_broken", "marked_unsure", "soft_404"]
