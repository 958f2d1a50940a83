"""Names under .invalid exist only where a test pins them, so the other forms of a name fail without a DNS query."""

import pytest

from linkcheck.verdicts.inputs import read_input
from tests.support.web import page, redirect, reply


@pytest.mark.parametrize(
    ("given", "forms"),
    [
        ("example.com", "https://example.com/ https://www.example.com/ http://example.com/ http://www.example.com/"),
        ("www.a.org/b?c", "https://www.a.org/b?c https://a.org/b?c http://www.a.org/b?c http://a.org/b?c"),
        ("host:8443/a", "https://host:8443/a http://host:8443/a"),
        ("a.org:443", "https://a.org/ https://www.a.org/ http://a.org:443/ http://www.a.org:443/"),
        ("192.0.2.7/a", "https://192.0.2.7/a http://192.0.2.7/a"),
        ("[2001:db8::1]:81", "https://[2001:db8::1]:81/ http://[2001:db8::1]:81/"),
        ("//www.com/a", "https://www.com/a http://www.com/a"),
        ("HTTP://Example.com/A b", "http://example.com/A%20b"),
    ],
)
def test_the_forms_of_an_address(given, forms):
    assert [url.wire for url in read_input(given)] == forms.split()


@pytest.mark.parametrize(("tls", "host"), [(tls, host) for tls in (1, 0) for host in ("a.invalid", "www.a.invalid")])
def test_the_working_form_is_the_rows_url(web, check, tls, host):
    site = web.site({"/x": page()}, tls=tls, host=host)
    [result] = check(f"a.invalid:{site.port}/x", resolve=f"{host}=127.0.0.1")
    assert (result.verdict, result.url, result.input) == ("ok", site.url("/x"), f"a.invalid:{site.port}/x")


def test_the_winning_form_keeps_its_redirects_and_meets_the_text_rules(web, check):
    site = web.site({"/x": redirect("/y"), "/y": page(body="Sold out")}, host="a.invalid")
    [result] = check(f"a.invalid:{site.port}/x", resolve="a.invalid=127.0.0.1", failure_text="sold out", retries=0)
    assert (result.reason, result.final_url, len(result.redirects)) == ("failure_text", site.url("/y"), 1)


def test_an_answer_beats_a_form_that_cannot_be_reached(web, check):
    site = web.site({"/x": reply(404)}, host="www.a.invalid")
    [result] = check(f"a.invalid:{site.port}/x", resolve="www.a.invalid=127.0.0.1", retries=0)
    assert (result.reason, result.url) == ("not_found", site.url("/x"))


def test_a_silent_form_does_not_keep_a_working_one_waiting(web, check):
    port = web.silent_port()
    site = web.site(host="www.a.invalid", address="127.0.0.2", port=port)
    pins = ["a.invalid=127.0.0.1", "www.a.invalid=127.0.0.2"]
    [result] = check(f"a.invalid:{port}", resolve=pins, timeout=3000)
    assert (result.verdict, result.url) == ("ok", site.url())


def test_an_address_with_no_working_form_is_broken(check):
    [result] = check("nowhere.invalid/a")
    assert (result.reason, result.url) == ("no_such_host", "https://nowhere.invalid/a")


def test_a_full_link_stays_broken_and_its_origin_is_probed_once_without_its_secrets(web, check):
    site = web.site(lambda _: page(), host="www.a.invalid", tls=True)
    links = [f"https://ann:secret@a.invalid:{site.port}/{n}?token=t" for n in range(10)]
    results = check(*links, resolve="www.a.invalid=127.0.0.1")
    assert [(r.verdict, r.suggestion) for r in results] == [("broken", site.url(f"/{n}?token=t")) for n in range(10)]
    assert [(seen.target, seen.headers.get("authorization")) for seen in site.requests] == [("/", None)]


def test_a_full_link_that_gets_an_answer_is_not_probed(web, check):
    site = web.site({}, host="a.invalid")
    [result] = check(site.url("/gone"), resolve=["a.invalid=127.0.0.1", "www.a.invalid=127.0.0.1"])
    assert (result.suggestion, site.targets) == (None, ["/gone", "/gone"])  # The second is the second look.
