import json
import random
import threading

import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer

from linkcheck.portals.ckan import Catalogue
from linkcheck.portals.formats import contradicts
from tests.support.doors import json_lines
from tests.support.portals import KEY, Ckan, as_json, dataset
from tests.support.web import page, redirect, reply

CSV = reply(200, "year,count\n2020,4\n", content_type="text/csv")
DOWNLOAD = "/dataset/a1/resource/b2/download"


@pytest.fixture
def ftp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ftp")
    (folder / "pub").mkdir()
    (folder / "pub" / "a.csv").write_text("a,b\n")
    users = DummyAuthorizer()
    users.add_anonymous(str(folder))
    server = FTPServer(("127.0.0.2", 0), type("Handler", (FTPHandler,), {"authorizer": users}))
    stop = threading.Event()

    def serve():
        while not stop.is_set():
            server.serve_forever(0.05, blocking=False, handle_exit=False)
        server.close_all()

    (thread := threading.Thread(target=serve)).start()
    yield f"ftp://127.0.0.2:{server.address[1]}"
    stop.set()
    thread.join()


def test_every_resource_gets_a_row_with_its_dataset(web, cli, ftp, tmp_path):
    portal, inside = Ckan([], rows_max=2), web.site()
    site = web.site({"*": portal, "/a.csv": CSV})
    portal.datasets += [
        dataset(1, (site.url("/a.csv"), "CSV"), (site.url("/a.csv"), "PDF")),
        dataset(2, site.url("/gone"), organization="parks", maintainer="", maintainer_email=None, author="Parks"),
        dataset(3),
        dataset(4, inside.url(), ""),
        dataset(5, f"{ftp}/pub/a.csv", f"{ftp}/pub", f"{ftp}/pub/b.csv"),
    ]
    flags = ("-o", "-", "-o", "report.md", "--group-by", "organization", "--history")
    done = cli("ckan", site.url(), "--allow-network", "127.0.0.2/32", *flags)
    assert done.returncode == 1, done.stderr
    rows = {row["resource"]: row for row in json_lines(done.stdout)}
    assert {name: (row["reason"], row["warnings"]) for name, row in rows.items()} == {
        "r1-0": ("ok", []),
        "r1-1": ("ok", ["format_mismatch"]),
        "r2-0": ("not_found", []),
        "r4-0": ("private_address", []),
        "r4-1": ("no_link", []),
        "r5-0": ("ok", []),
        "r5-1": ("ok", []),
        "r5-2": ("not_found", []),
    }
    names = ("dataset", "organization", "maintainer", "failed_checks")
    assert [rows["r2-0"][name] for name in names] == ["set-2", "parks", "Parks", 1]
    assert "parks" in (tmp_path / "report.md").read_text()
    assert ({seen.method for seen in site.requests}, inside.requests) == ({"GET"}, [])


@pytest.mark.parametrize(("door", "header"), [("command", "authorization"), ("spider", "x-ckan-api-token")])
def test_a_token_goes_only_to_the_api_and_to_downloads(web, cli, scrapy, tmp_path, door, header):
    other = web.site(lambda _: CSV, host="127.0.0.2", address="127.0.0.2")
    routes = {f"{DOWNLOAD}/a.csv": CSV, f"{DOWNLOAD}/b.csv": redirect(other.url("/b.csv"))}
    routes[f"{DOWNLOAD}/c.csv"] = redirect("/c.csv")
    plain = ("/c.csv", "/user/edit", f"{DOWNLOAD}/..%2f..%2fedit")
    site = web.site({"*": (portal := Ckan([], header=header)), **routes, **dict.fromkeys(plain, CSV)})
    portal.datasets.append(dataset(1, *map(site.url, [*routes, *plain]), other.url(DOWNLOAD), private=True))
    given = {"token": KEY, "allow-network": "127.0.0.2/32", "set": "LOG_LEVEL=DEBUG", "warc": "run.warc"}
    if door == "command":
        done = cli("ckan", site.url(), *(f"--{name}={value}" for name, value in given.items()))
    else:
        given["token_header"] = header
        done = scrapy("crawl", "ckan", f"-aurl={site.url()}", *(f"-a{name}={value}" for name, value in given.items()))
    assert done.returncode == 0, done.stderr
    sent = {seen.target.partition("?")[0] for seen in site.requests + other.requests if KEY in repr(seen)}
    assert sent == {*routes, "/api/3/action/user_show", "/api/3/action/package_search"}
    assert len(other.requests) == 2 and set(plain) <= set(site.targets)
    assert KEY not in done.stdout + done.stderr
    assert f"{header}: ***".encode() in (tmp_path / "run.warc").read_bytes().lower()
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_private_files_of_a_portal_with_another_site_url_are_fetched_where_the_token_may_go(web, cli):
    def download(seen):
        return CSV if seen.headers.get("authorization") == KEY else reply(404)

    named = web.site({"*": CSV}, host="127.0.0.2", address="127.0.0.2")
    path = "/dataset/000001/resource/r1-0/download/a.csv"
    site = web.site({"*": (portal := Ckan([])), path: download})
    portal.datasets.append(dataset(1, named.url(f"/data{path}"), named.url(DOWNLOAD), private=True))
    done = cli("ckan", site.url(), "--token", KEY, "--allow-network", "127.0.0.2/32", "-o", "-:json")
    assert [(row["input"], row["url"], row["verdict"]) for row in json.loads(done.stdout)] == [
        (named.url(f"/data{path}"), site.url(path), "ok"),
        (named.url(DOWNLOAD), named.url(DOWNLOAD), "ok"),
    ]
    assert KEY not in repr(named.requests)


def listed(site, **arguments):
    return [link.extra["dataset"] for link in Catalogue.given({"url": site.url(), **arguments})]


def test_an_organisation_and_a_query_narrow_the_list(web):
    site = web.site(Ckan([dataset(n, "x", organization=("roads", "parks")[n % 2]) for n in range(8, 13)]))
    assert listed(site, organization="parks") == ["set-9", "set-11"]
    assert listed(site, organization="roads", query="set-1") == ["set-10", "set-12"]


@pytest.mark.parametrize("seed", range(10))
def test_datasets_that_are_deleted_meanwhile_hide_no_others(web, seed):
    rng = random.Random(seed)
    portal = Ckan([dataset(n, "x") for n in range(40)], rows_max=rng.randint(1, 9))
    portal.after_page = lambda: rng.random() < 0.3 and portal.datasets.pop(rng.randrange(len(portal.datasets)))
    names = listed(web.site(portal))
    assert len(names) == len(set(names)) and {each["name"] for each in portal.datasets} <= set(names)


STUCK = as_json({"success": True, "result": {"count": 3, "results": [dataset(1, "mailto:a@example.org")]}})


@pytest.mark.parametrize(
    ("route", "flags", "code", "said"),
    [
        (Ckan([dataset(1, "x")]), ("--token", "wrong"), 2, "does not know this token"),
        (lambda _: reply(404), (), 2, "is this the address of a CKAN portal"),
        (lambda _: reply(502, "<h1>Bad gateway</h1>"), ("--retries", 0), 2, "try again later"),
        (lambda _: page(), (), 2, "a web page, not JSON"),
        (lambda _: redirect("/user/login"), ("--token", KEY), 2, "which is not the API"),
        (lambda _: STUCK, (), 3, "counts 3 datasets and lists only 1"),
    ],
)
def test_a_portal_that_gives_no_whole_list_is_explained(web, cli, route, flags, code, said):
    done = cli("ckan", web.site(route).url(), *flags)
    assert (done.returncode, len(done.stderr.splitlines())) == (code, 1), done.stderr
    assert said in done.stderr


def test_the_token_does_not_follow_the_api_to_another_origin(web, cli):
    other = web.site(Ckan([dataset(1, "x")]))
    done = cli("ckan", web.site(lambda seen: redirect(other.url(seen.target))).url(), "--token", KEY)
    assert (done.returncode, other.requests) == (2, [])
    assert f"give its address as {other.url()}" in done.stderr


@pytest.mark.parametrize(
    ("declared", "served", "start", "expected"),
    [
        ("CSV", "text/html", b"<!DOCTYPE html>\n<title>Data</title>", True),
        ("CSV", "text/html", b"year,count\n", False),
        (".csv", "application/pdf", b"", True),
        ("CSV", "application/vnd.ms-excel", b"", False),
        ("XLSX", "application/octet-stream", b"", False),
        ("GeoJSON", "application/geo+json", b"", False),
        ("WMS", "text/xml", b"", False),
    ],
)
def test_only_a_plain_contradiction_is_a_format_mismatch(declared, served, start, expected):
    assert contradicts(declared, served, start) is expected
