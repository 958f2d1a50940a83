import json

import pytest

from tests.support.portals import Ckan, dataset
from tests.support.proxies import BANNED, forward_proxy
from tests.support.watching import Watching
from tests.support.web import page, redirect, reply


@pytest.fixture(scope="module", params=["squid", "tinyproxy"])
def proxy(request):
    with forward_proxy(request.param) as address:
        yield address


def test_a_proxys_own_errors_are_not_blamed_on_the_site(web, check, proxy):
    routes = {"/": page(), "/moved": redirect("/"), **{f"/{n}": reply(n) for n in (403, 404, 500, 503)}}
    site, secure = web.site(routes, host="127.0.0.1"), web.site(host="127.0.0.1", tls=True)
    banned = web.site(host=BANNED, address=BANNED)
    dead = f"127.0.0.2:{web.refusing_port()}"
    ours = [f"http://{dead}/", f"https://{dead}/", banned.url()]
    results = check(*map(site.url, routes), secure.url(), *ours, proxy=proxy, retries=0)
    theirs = ["ok", "ok", "forbidden", "not_found", "server_error", "server_error", "ok"]
    assert [result.reason for result in results] == theirs + ["proxy_failure"] * 3
    assert ([result.status for result in results[-3:]], banned.requests) == ([None] * 3, [])


def test_a_site_that_keeps_its_connection_open_gets_no_other_sites_requests(web, check, proxy):
    second = web.site(host="127.0.0.2", address="127.0.0.2")
    first = web.site({"/": redirect(second.url())}, host="127.0.0.1")
    [result] = check(first.url(), proxy=proxy)
    assert (result.verdict, first.targets, second.targets[:1]) == ("ok", ["/"], ["/"])


def test_proxy_status_is_read(web, check):
    said = {
        "edge; error=http_request_denied": "proxy_failure",
        'a, "b c";next-hop=x;error=dns_error;rcode="NXDOMAIN"': "proxy_failure",
        "edge; received-status=404": "not_found",
        'edge; details="; error=none"': "not_found",
    }
    routes = {f"http://a.invalid/{n}": reply(404, headers={"Proxy-Status": value}) for n, value in enumerate(said)}
    results = check(*routes, proxy=web.site(routes, host="127.0.0.1").url(""), retries=0)
    assert [result.reason for result in results] == list(said.values())
    assert "(http_request_denied)" in results[0].message


def test_callbacks_and_a_portals_api_take_the_route_of_the_links(web, cli, proxy):
    portal = web.site({"*": (ckan := Ckan([])), "/file": page()}, host="127.0.0.1")
    ckan.datasets.append(dataset(1, portal.url("/file")))
    receiver = web.site(lambda _: reply(200), host="127.0.0.1")
    assert cli("ckan", portal.url(), "--proxy", proxy, "--callback", receiver.url()).returncode == 0
    assert ["via" in seen.headers for seen in portal.requests + receiver.requests] == [True] * 3


def test_insecure_holds_for_them_too(web, cli):
    wrong = web.authority.issue_cert("other.localhost")
    portal = web.site({"*": (ckan := Ckan([])), "/file": page()}, certificate=wrong)
    ckan.datasets.append(dataset(1, portal.url("/file")))
    receiver = web.site(lambda _: reply(200), certificate=wrong)
    assert cli("ckan", portal.url(), "--insecure", "--callback", receiver.url()).returncode == 0
    assert [row["verdict"] for row in json.loads(receiver.requests[0].body)["results"]] == ["ok"]


def test_a_watchs_webhook_takes_the_services_proxy(web, tmp_path):
    gateway = web.site(lambda seen: reply(204 if seen.method == "POST" else 404), host="127.0.0.1")
    with Watching(tmp_path, web, "--allow-private", "--proxy", gateway.url("")) as watching:
        watching.describe("shop", {"condition": "broken", "failures": 1})
        watching.start().add("shop", web.site().url())[0].check()
        hook = watching.receiver.url("/shop?from=linkcheck")
        assert (hook in gateway.targets, watching.receiver.requests) == (True, [])
