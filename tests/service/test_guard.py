"""A service without --allow-private, for which 127.0.0.2 alone counts as public. Every address here is a test's own."""

import pytest
import trustme

from linkcheck.store.database import Store
from tests.service.clients import Batches, results, submit
from tests.support.doors import wait_until
from tests.support.sealed import run_sealed, serve_dns
from tests.support.service import Service
from tests.support.web import Web, page, redirect, reply

PUBLIC = "127.0.0.2"
SPELLINGS = ["127.0.0.1", "localhost", "LOCALHOST.", "a.localhost", "127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1"]
SPELLINGS += ["[::ffff:127.0.0.1]", "①②⑦.0.0.1", "%31%32%37.0.0.1", f"{PUBLIC}@127.0.0.1", "inside.invalid"]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    names = ("--resolve", "inside.invalid=127.0.0.1", "--resolve", f"both.invalid=127.0.0.1,{PUBLIC}")
    with Service(tmp_path_factory.mktemp("guarded"), "--allow-network", f"{PUBLIC}/32", *names) as service:
        yield service


@pytest.fixture
def inside(web):
    site = web.site(lambda _: page())
    yield site
    assert site.requests == []


def test_no_spelling_name_or_redirect_reaches_a_private_address(api, web, inside):
    direct = [f"http://{host}:{inside.port}/" for host in SPELLINGS]
    routes = {f"/{n}": redirect(link) for n, link in enumerate(direct) if link.isascii()}
    routes["/meta"] = page(head=f'<meta http-equiv="refresh" content="0; url={inside.url()}">', body="")
    public = web.site(routes | {"/": page()}, host=PUBLIC, address=PUBLIC)
    links = [*direct, f"127.0.0.1:{inside.port}", *map(public.url, routes)]

    done = Batches(api).check([public.url(), *links])
    assert [(item["url"], item["reason"]) for item in done["errors"]] == [(link, "private_address") for link in links]
    assert {row["reason"] for row in results(api, submit(api, links))} == {"private_address"}
    assert {api.post("/api/v1/check", json={"url": link}).json()["reason"] for link in links} == {"private_address"}


def test_of_a_names_addresses_only_the_public_one_is_used(api, web, inside):
    public = web.site(host="both.invalid", address=PUBLIC, port=inside.port)
    assert api.post("/api/v1/check", json={"url": public.url()}).json()["verdict"] == "ok"


def test_an_uploaded_sitemap_index_fetches_nothing_private(api, inside):
    index = f"<sitemapindex><sitemap><loc>{inside.url('/map.xml')}</loc></sitemap></sitemapindex>"
    answer = api.post("/api/v1/runs/upload", files={"file": ("sitemap.xml", index)})
    if answer.status_code == 202:
        answer = results(api, f"/api/v1/runs/{answer.json()['id']}")[0]["message"]
    assert "private address" in getattr(answer, "text", answer)


def test_a_private_callback_is_refused_at_once(api, inside):
    for host in SPELLINGS:
        refused = api.post("/api/v1/runs", json={"links": ["x"], "callback": f"http://{host}:{inside.port}/"})
        assert (refused.status_code, "private address" in refused.text) == (400, True), host


def test_a_callback_cannot_be_redirected_inside(service, api, web, inside):
    receiver = web.site(lambda _: reply(307, headers={"Location": inside.url()}), host=PUBLIC, address=PUBLIC)
    run = submit(api, ["x"], callback=receiver.url())
    with Store(service.db) as store:
        wait_until(lambda: store.execute("SELECT 1 FROM outbox WHERE attempts"))
        api.delete(run)
        assert store.execute("SELECT 1 FROM outbox") == []


def changing_answers(folder):
    """One name is public only the first time that it is looked up; the callback's is never."""
    answers = iter([PUBLIC])
    serve_dns(lambda name: next(answers, "127.0.0.1") if name == "flip.example" else "127.0.0.1")
    web = Web(trustme.CA())
    inside = web.site(lambda _: page())
    public = web.site(lambda _: page(), host="flip.example", address=PUBLIC, port=inside.port)
    reasons = []
    for _ in range(2):  # A restart empties the resolver's cache.
        with Service(folder, "--allow-network", f"{PUBLIC}/32") as service, Store(service.db) as store:
            api = service.client("app")
            run = submit(api, [public.url()], callback=f"http://hook.example:{inside.port}/")
            reasons += [row["reason"] for row in results(api, run)]
            [(error,)] = wait_until(lambda: store.execute("SELECT last_error FROM outbox WHERE attempts LIMIT 1"))
    return reasons, error, inside.targets


def test_a_dns_answer_that_changes_or_is_private_leads_nowhere(tmp_path):
    reasons, callback_error, reached = run_sealed(changing_answers, tmp_path)
    assert (reasons, reached) == (["ok", "private_address"], [])
    assert "hook.example is a private address" in callback_error
