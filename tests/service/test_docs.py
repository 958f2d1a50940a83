"""The manual's examples for the service, with their addresses turned to loopback."""

import json
import os
import re
import signal
import ssl
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.browser import in_browser
from tests.support.doors import ROOT, free_port, system_program
from tests.support.nginx import http2_server
from tests.support.web import page

APPS_SCRIPT = """
const Utilities = {sleep() {}};
const UrlFetchApp = {fetch(url, {method = 'get', headers, contentType, payload}) {
  const request = new XMLHttpRequest();
  request.open(method, url, false);
  for (const name in headers) request.setRequestHeader(name, headers[name]);
  if (contentType) request.setRequestHeader('Content-Type', contentType);
  request.send(payload);
  if (request.status >= 400) throw new Error(request.responseText);
  return {getContentText: () => request.responseText};
}};
"""


def examples(language, pages="*.md"):
    text = "".join(path.read_text() for path in ROOT.glob(f"docs/{pages}"))
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_shell_examples(tmp_path, web):
    system_program("curl")
    site, port = web.site({"/": page(), "/lamp": page("Lamp", "<p>Out of stock</p>")}), str(free_port())
    (tmp_path / "urls.txt").write_text(f"{site.url()}\n{site.url('/lamp')}\n")
    script = "echo\n".join(examples("sh", "service.md")).replace("8080", port)
    script = script.replace("https://example.com/", site.url())
    script = script.replace("linkcheck serve", f"linkcheck serve --port {port} --allow-private >log 2>&1")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    arguments = {"cwd": tmp_path, "env": env, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(["bash", "-ec", script], **arguments) as shell:
        try:
            one, export = shell.communicate(timeout=180)[0].split("\n", 1)
        finally:
            os.killpg(shell.pid, signal.SIGKILL)
    assert json.loads(one)["verdict"] == "ok"
    [_, row] = export.splitlines()
    assert f"{site.url('/lamp')},broken,failure_text" in row


def test_the_apps_script_client(service, app, web, chromium):
    site = web.site({"/": page(), "/lamp": page("Lamp", "<p>Out of stock</p>")})
    [client] = examples("js")
    client = client.replace("https://links.example.com", service.url).replace("your key", service.key(app))

    def visit(page):
        page.goto(service.url + "/signin")
        call = f"urls => {{ {APPS_SCRIPT} {client} return failingLinks('123-456-7890', urls); }}"
        return page.evaluate(call, [site.url(), site.url("/lamp"), site.url("/gone")])

    assert [item["message"] for item in in_browser(chromium, visit)] == ["Content contains 'Out of stock'", "404"]


def test_the_proxy_settings_carry_a_sign_in_and_a_large_body(service, app, authority, tmp_path):
    [server] = examples("nginx")
    directives = server[server.index("client_max_body_size") : server.rindex("}")].replace("8080", str(service.port))
    trust = ssl.create_default_context()
    authority.configure_trust(trust)
    with http2_server(tmp_path, authority, directives) as site:
        name = httpx.URL(site).netloc.decode()
        headers = {"Host": name, "Origin": site, "Authorization": (key := service.key(app))}
        named = {"extensions": {"sni_hostname": "h2.localhost"}}
        with httpx.Client(base_url=site.replace("h2.localhost", "127.0.0.1"), headers=headers, verify=trust) as client:
            client.timeout = 120
            assert "; Secure" in client.post("/signin", data={"key": key}, **named).headers["set-cookie"]
            assert client.post("/api/v1/runs", json={"links": ["x" * 2_000_000]}, **named).status_code == 202
