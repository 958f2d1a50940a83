import re

import pytest

from tests.service.clients import BASE

ADOPTED = "0b9d6c1e-53a7-4f08-9c2d-7e41a6b8f305"


@pytest.fixture
def keys(cli, service):
    return lambda *arguments, **more: cli("keys", *arguments, "--db", service.db, **more)


@pytest.fixture
def status_with(service):
    client = service.client()
    return lambda header: client.get(f"{BASE}/settings", headers={"Authorization": header}).status_code


def test_a_key_from_creating_to_pruning(keys, status_with, service, app):
    created = keys("create", app)
    [key] = re.fullmatch(r"([0-9a-f]{32})\n", created.stdout).groups()
    assert f"access token {key} and" in created.stderr
    forms = (key, f"Bearer {key}", f"bearer  {key}", f"Token token={key}", f'Token token="{key}", nonce="1"')
    assert [status_with(form) for form in forms] == [200] * 5
    assert [status_with(form) for form in (key[:-1], f"{key}0", f"Basic {key}", "Bearer", b"\xff")] == [401] * 5
    assert not any(key.encode() in file.read_bytes() for file in service.folder.iterdir() if file.suffix != ".lock")

    [number] = re.findall(rf"^(\d+) +{app} +\S+ +never +active$", keys("list").stdout, re.MULTILINE)
    assert keys("revoke", number).stdout == "Revoked 1 key.\n"
    assert status_with(key) == 401
    keys("prune")
    assert f" {app} " not in keys("list").stdout


def test_an_existing_key_is_adopted_once(keys, status_with, app):
    assert keys("create", app, "--key", "-", "--expires", 30, stdin=f"{ADOPTED}\r\n").stdout == f"{ADOPTED}\n"
    assert status_with(ADOPTED) == 200
    assert "stored already" in keys("create", "thief", "--key", ADOPTED).stderr
    keys("revoke", "--app", app)
    assert status_with(ADOPTED) == 401


def test_an_expired_key_opens_nothing(service, status_with, app):
    assert [status_with(service.key(app, days=days)) for days in (-0.001, 1)] == [401, 200]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("create", "../etc"), "an application's name"),
        (("create", "ads", "--key", "short"), "16 to 256"),
        (("create", "ads", "--expires", "nan"), "--expires"),
        (("revoke", "999999"), "no such key"),
        (("revoke",), "give a key"),
    ],
)
def test_a_wrong_call_gets_one_line(keys, arguments, cause):
    done = keys(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_listing_does_not_make_a_store(cli, tmp_path):
    assert "there is no store at" in cli("keys", "list").stderr
    assert not list(tmp_path.iterdir())


def test_nothing_is_open_but_health_signing_in_and_the_description(service):
    from fastapi.routing import iter_route_contexts

    from linkcheck.options import Options
    from linkcheck.service.app import create_app
    from linkcheck.service.config import ServiceConfig

    client, answered = service.client(), set()
    for route in iter_route_contexts(create_app(ServiceConfig(Options())).routes):
        for method in route.methods or ():
            reply = client.request(method, re.sub(r"\{.*?\}", "1", route.path))
            if reply.status_code != 401 and reply.headers.get("location", "").partition("?")[0] != "/signin":
                answered.add(route.path)
    assert answered == {"/healthz", "/signin", "/api/v1/docs", "/api/v1/openapi.json"}
