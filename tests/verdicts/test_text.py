import json

import pytest

from linkcheck import LinkcheckError
from tests.support.pages import PROSE, reasons
from tests.support.web import page, redirect, reply

CUT_SHORT = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 9000\r\n\r\n<h1>Tea</h1>"


def judged(web, check, answers, **options):
    site = web.site({f"/{number}": answer for number, answer in enumerate(answers.values())})
    return reasons(check, {name: site.url(f"/{number}") for number, name in enumerate(answers)}, **options)


def test_failure_text_matches_what_a_visitor_sees(web, check):
    seen = {
        "case and space": page(body="STOCK\n  ÉPUISÉ"),
        "entities": page(body="stock&nbsp;&eacute;puis&#233;"),
        "inline tags": page(body="<b>sto</b>ck <i>épuisé</i>"),
        "blocks": page(body="<p>stock</p><p>épuisé</p>"),
        "header charset": reply(200, "stock épuisé".encode("cp1252"), content_type="text/html; charset=latin1"),
        "meta charset": reply(
            200, "<meta charset=macintosh>stock épuisé".encode("mac-roman"), content_type="text/html"
        ),
        "plain text": reply(200, "stock épuisé", content_type="text/plain; charset=utf-8"),
        "far down": page(body=f"{PROSE * 200}stock épuisé"),
        "before a cut": [CUT_SHORT + b"stock &eacute;puis&eacute;"],
    }
    unseen = {tag: page(body=f"Tea<{tag}>stock épuisé</{tag}>") for tag in ("script", "style", "noscript", "template")}
    unseen["attribute"] = page(body='<p title="stock épuisé">Tea<!-- stock épuisé -->')
    unseen["one word"] = page(body="stock<b>épuisé</b>")
    unseen["not text"] = reply(200, "stock épuisé", content_type="application/pdf")
    found = judged(web, check, seen | unseen | {"cut": [CUT_SHORT]}, failure_text="Stock épuisé", retries=0)
    assert found == dict.fromkeys(seen, "failure_text") | dict.fromkeys(unseen, "ok") | {"cut": "text_unchecked"}


def test_failure_regex_matches_the_source(web, check):
    answers = {"none": page(body="<p data-left='0'>"), "some": page(body="<p data-left='5'>")}
    assert judged(web, check, answers, failure_regex="left='0+'") == {"none": "failure_text", "some": "ok"}


def test_required_text(web, check):
    answers = {
        "ok": page(body="Add to <b>basket</b>"),
        "required_text_missing": page(body="<script>'add to basket'</script>"),
        "text_unchecked": [CUT_SHORT],
    }
    assert judged(web, check, answers, require_text="add to basket", retries=0) == {name: name for name in answers}


def test_a_move_to_a_page_that_fails_is_not_suggested(web, check):
    site = web.site({"/old": redirect("/new", 301), "/new": page(body="Sold out")})
    [result] = check(site.url("/old"), failure_text="sold out")
    assert (result.reason, result.suggestion) == ("failure_text", None)


def test_failure_text_outranks_our_reading_of_a_page_but_not_a_shield(web, check):
    answers = {"failure_text": page("Page not found"), "bot_challenge": page("Are you a robot?", "Cookie not found")}
    assert judged(web, check, answers, failure_text="not found") == {name: name for name in answers}


def test_a_selector_holds_the_rules_to_a_part_of_the_page(web, check):
    answers = {
        "ok": page(body="<main>Tea</main><aside>Out of stock</aside><div hidden><main>Out of stock</main></div>"),
        "failure_text": page(body="<main>Tea <b>out of stock</b></main>"),
        "text_unchecked": page(body="<p>Out of stock"),
    }
    assert judged(web, check, answers, failure_text="out of stock", text_selector="main") == {n: n for n in answers}
    with pytest.raises(LinkcheckError, match="expected a CSS selector"):
        check("a.invalid", text_selector="main[")


def test_schema_org_data_finds_what_is_sold_out(web, check):
    def product(name, *states, **more):
        offers = [{"@type": "Offer", "availability": f"https://schema.org/{state}"} for state in states]
        return {"@type": "Product", "name": name, "offers": offers, **more}

    def json_ld(data):
        return page("Théière", head=f'<script type="application/ld+json">{json.dumps(data)}</script>')

    def item(name, state, inside="", role=""):
        offer = f'<p itemprop=offers itemscope><link itemprop=availability href="http://schema.org/{state}"></p>'
        return f"<div {role} itemscope itemtype=//schema.org/Product><b itemprop=name>{name}</b>{offer}{inside}</div>"

    by_id = [product("Théière", offers={"@id": "#o"}), {"@id": "#o", "availability": "SoldOut"}]
    gone = {
        "json-ld": json_ld(product("Théière", "OutOfStock", "Discontinued")),
        "beside others": json_ld([product("Tasse", "InStock"), product("Théière", "OutOfStock")]),
        "by reference": json_ld({"@graph": by_id}),
        "microdata": page(
            "Théière", item("Théière", "OutOfStock", item("Tasse", "InStock", role="itemprop=isRelatedTo"))
        ),
        "open graph": page(head='<meta property="product:availability" content="out of stock">'),
    }
    there = {
        "one size left": json_ld(product("Théière", "OutOfStock", "InStock")),
        "pre-order": json_ld(product("Théière", "PreOrder")),
        "related": json_ld(product("Théière", "InStock", isRelatedTo=product("Tasse", "OutOfStock"))),
        "category": json_ld({"@type": "ItemList", "itemListElement": [product("Tasse", "OutOfStock")]}),
        "aside": page("Théière", f"Tea<aside>{item('Tasse', 'OutOfStock')}</aside>"),
        "faulty": page(head='<script type="application/ld+json">{"availability": </script>'),
    }
    found = judged(web, check, gone | there, require_in_stock=True)
    assert found == dict.fromkeys(gone, "out_of_stock") | dict.fromkeys(there, "ok")
