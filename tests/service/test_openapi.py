"""schemathesis against the live service."""

import os
import re
import subprocess
import sys
from pathlib import Path

from linkcheck.store.database import Store
from tests.service.clients import results, submit
from tests.support.service import Service

# Whatever was made up for a link is replaced, so that the service is never sent to a stranger's address.
HOOKS = """
from urllib.parse import quote

import schemathesis

def harmless(link):
    if isinstance(link, list):
        return list(map(harmless, link))
    return "http://fuzz.invalid/" + quote(link, errors="replace") if isinstance(link, str) and link else link

@schemathesis.hook
def before_call(context, case, kwargs):
    for part in (case.body, case.query):
        for name in ("url", "urls", "link", "links", "callback", "file") if isinstance(part, dict) else ():
            if name == "file" and name in part:
                part[name] = b"http://fuzz.invalid/"
            elif name in part:
                part[name] = harmless(part[name])
"""
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error_and_no_reply_that_breaks_the_description(tmp_path):
    (tmp_path / "hooks.py").write_text(HOOKS)
    with Service(tmp_path, "--retries", 0, "-s", "DOWNLOAD_DELAY=0") as service:
        api = service.client("fuzz")
        results(api, submit(api, ["x"]))  # So that small ids find something.
        api.post("/api/v1/uploads", files={"file": ("a.txt", b"http://fuzz.invalid/")})
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/api/v1/openapi.json"]
        command += ["--header", f"Authorization: {api.headers['Authorization']}", "--checks", CHECKS, "--seed", "1"]
        command += ["--max-examples", "15", "--phases", "coverage,fuzzing", "--request-timeout", "120"]
        command += ["--suppress-health-check", "all", "--generation-database", "none"]
        env = os.environ | {"SCHEMATHESIS_HOOKS": "hooks", "PYTHONPATH": str(tmp_path)}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=500)
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr
        assert len(api.get("/api/v1/runs").json()["runs"]) > 5
        with Store(service.db) as store:
            hosts = store.execute("SELECT DISTINCT host FROM links")
        assert {host for (host,) in hosts} <= {"fuzz.invalid", "x", ""}
        assert "Traceback" not in service.log


def test_the_docs_page_shows_every_call_and_loads_nothing_from_elsewhere(service):
    client = service.client()
    text = client.get("/api/v1/docs").text
    for path, methods in client.get("/api/v1/openapi.json").json()["paths"].items():
        for method in methods:
            assert f"{method.upper()} {path}<" in text
    for target in re.findall(r'(?:src|href)="([^"]*)"', text):
        assert f'id="{target[1:]}"' in text if target.startswith("#") else client.get(target).status_code < 400
        assert re.match("#|/(?!/)", target)
