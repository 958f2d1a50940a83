"""127.0.0.2 stands for a public address here, through `allow_network`; 127.0.0.1 stays private."""

import pytest

from linkcheck.net.client import Client, request
from linkcheck.net.guard import AddressRules
from linkcheck.verdicts.evidence import FetchError
from tests.support.doors import run_async
from tests.support.web import page, redirect

PUBLIC = {"allow_network": "127.0.0.2/32"}


@pytest.mark.parametrize(
    "address",
    [
        "10.0.0.1",
        "172.16.0.1",
        "192.168.1.1",
        "127.0.0.1",
        "0.0.0.0",
        "169.254.1.1",
        "100.64.0.1",
        "224.0.0.1",
        "255.255.255.255",
        "198.18.0.1",
        "::",
        "::1",
        "fe80::1",
        "fd00::1",
        "fec0::1",
        "ff02::1",
        "::ffff:10.0.0.1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_addresses_that_are_private(address):
    assert not AddressRules().is_public(address)


@pytest.mark.parametrize("address", ["1.2.3.4", "2a00:1::1", "::ffff:1.2.3.4", "64:ff9b::102:304"])
def test_addresses_that_are_public(address):
    assert AddressRules().is_public(address)


def test_the_users_own_link_goes_wherever_it_points(web, check):
    inner = web.site()
    assert check(web.site({"/": redirect(inner.url())}).url(), **PUBLIC)[0].verdict == "ok"


def test_a_public_site_cannot_send_us_to_a_private_address_in_any_spelling(web, check):
    inner = web.site()
    hosts = ["127.0.0.1", "2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]", "localhost", "LOCALHOST.", "a.invalid"]
    routes = {f"/{n}": redirect(f"http://{host}:{inner.port}/") for n, host in enumerate(hosts)}
    routes["/refresh"] = page(head=f'<meta http-equiv="refresh" content="0;url={inner.url()}">')
    outer = web.site(routes, host="127.0.0.2", address="127.0.0.2")
    results = check(*map(outer.url, routes), resolve="a.invalid=127.0.0.1", **PUBLIC)
    assert {(result.verdict, result.reason) for result in results} == {("skipped", "private_address")}
    assert inner.requests == []
    assert check(outer.url("/0"), allow_private=True, **PUBLIC)[0].verdict == "ok"


def test_a_strangers_link_cannot_use_a_connection_that_a_trusted_one_opened(web):
    inner = web.site(host="a.invalid")
    outer = web.site(host="a.invalid", address="127.0.0.2", port=inner.port)
    own = AddressRules(pinned=("a.invalid=127.0.0.1",))
    strangers = AddressRules(False, public_networks=("127.0.0.2/32",), pinned=("a.invalid=127.0.0.1,127.0.0.2",))

    async def both():
        async with Client() as client:
            await client.request(inner.url("/own"), own)
            await client.request(inner.url("/strangers"), strangers)

    run_async(both())
    assert (inner.targets, outer.targets) == (["/own"], ["/strangers"])


def test_behind_a_proxy_the_target_is_vetted(web, monkeypatch):
    proxy = web.site(lambda _: page())
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    strangers = AddressRules(False, public_networks=("127.0.0.2/32",))
    with pytest.raises(FetchError, match="private address"):
        request(f"http://inner.localhost:{proxy.port}/", strangers)
    assert request(f"http://127.0.0.2:{proxy.port}/", strangers).status == 200
    assert proxy.targets == [f"http://127.0.0.2:{proxy.port}/"]
