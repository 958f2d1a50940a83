"""A real CKAN, which gives two datasets to a page. `.ci/ckan` starts it, and runs these."""

import os

import httpx
import pytest

from tests.support.doors import json_lines
from tests.support.web import Web, page

PUBLIC = {"works": "ok", "gone": "not_found", "not a table": "ok", "public file": "ok", "park": "ok"}


@pytest.fixture(scope="module")
def portal(authority):
    """Its address."""
    address, web = os.environ["CKAN_URL"], Web(authority)
    site = web.site({"/": page()}, host="127.0.0.2", address="127.0.0.2")
    api = httpx.Client(base_url=f"{address}/api/3/action/", headers={"Authorization": token()}, timeout=120)

    def call(action, file=None, **fields):
        answer = api.post(action, data=fields, files={"upload": file}) if file else api.post(action, json=fields)
        assert answer.is_success, answer.text

    for name in ("roads", "parks"):
        call("organization_create", name=name)
    datasets = {
        "counts": [{"name": "works", "url": site.url()}, {"name": "gone", "url": site.url("/gone")}],
        "tolls": [{"name": "not a table", "url": site.url("/?tolls"), "format": "CSV"}],
        "public": [],
        "private": [],
    }
    for name, resources in datasets.items():
        call("package_create", name=name, owner_org="roads", resources=resources, private=name == "private")
    call("package_create", name="trees", owner_org="parks", resources=[{"name": "park", "url": site.url()}])
    call("package_create", name="draft", owner_org="parks", state="draft", resources=[{"url": site.url("/draft")}])
    for name in ("public", "private"):
        call("resource_create", ("table.csv", b"a,b\n1,2\n", "text/csv"), package_id=name, name=f"{name} file")
    yield address
    api.close()
    web.close()


def token():
    return os.environ["CKAN_TOKEN"]


def checked(cli, address, *flags):
    done = cli("ckan", address, "--allow-network", "127.0.0.0/8", "-o", "-", *flags)
    assert done.returncode in (0, 1), done.stderr
    return {row["resource_name"]: row for row in json_lines(done.stdout)}


def reasons(rows):
    return {name: row["reason"] for name, row in rows.items()}


def test_every_public_resource_is_checked(cli, portal):
    rows = checked(cli, portal)
    assert reasons(rows) == PUBLIC
    assert (rows["not a table"]["warnings"], rows["public file"]["warnings"]) == (["format_mismatch"], [])
    assert (rows["park"]["dataset"], rows["park"]["organization"]) == ("trees", "parks")


def test_an_organisation_narrows_the_list(cli, portal):
    assert reasons(checked(cli, portal, "--organization", "parks")) == {"park": "ok"}


@pytest.mark.parametrize("host", ["127.0.0.1", "portal.localhost"])
def test_a_token_adds_private_files_under_any_name_of_the_portal(cli, portal, host):
    rows = checked(cli, portal.replace("127.0.0.1", host), "--token", token())
    assert reasons(rows) == PUBLIC | {"private file": "ok"}


def test_a_wrong_token_is_refused(cli, portal):
    done = cli("ckan", portal, "--token", "wrong")
    assert (done.returncode, "check --token" in done.stderr) == (2, True)
