"""The spider as a Scrapy user meets it: `scrapy crawl check`, and a crawl inside their own reactor."""

import json
from types import SimpleNamespace

import pytest
import pytest_twisted
from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.crawler import CrawlerRunner
from scrapy.exceptions import DropItem, IgnoreRequest
from scrapy.settings import Settings

from linkcheck.spiders.check import CheckSpider
from tests.support.doors import ROOT, json_lines
from tests.support.web import page, redirect, reply


def test_the_spider_prints_a_summary_and_exits_with_0_whatever_the_verdicts(web, program, tmp_path):
    site = web.site()
    arguments = ["-a", f"urls={json.dumps([site.url(), site.url('/gone')])}", "-a", f"db={tmp_path / 'a.db'}"]
    run = program("scrapy")("crawl", "check", *arguments, "-O", tmp_path / "out.jsonl", cwd=ROOT)
    assert run.returncode == 0
    assert run.stderr.splitlines()[0::4] == ["broken: not found (1)", "Run 1: 2 links, 1 ok, 1 broken."]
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
def crawl(tmp_path):
    async def crawl(links, **overrides):
        settings = Settings()
        settings.setmodule("linkcheck.settings")
        settings.setdict({"ASYNCIO_EVENT_LOOP": None, "LINKCHECK_SUMMARY": True, **overrides})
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
