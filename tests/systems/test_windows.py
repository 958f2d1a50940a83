"""Python for Windows with the official wheels, under Wine. `.ci/windows` sets that up, and runs these."""

import json
import os
import subprocess

import openpyxl
import pytest
from cryptography.hazmat.primitives.serialization import Encoding

from tests.support.certificates import Issued, issuer_of
from tests.support.doors import ROOT, json_lines
from tests.support.web import page

TRUST = """
import ctypes, sys
from ctypes import c_void_p, c_wchar_p
crypt, der = ctypes.WinDLL("crypt32"), open(sys.argv[1], "rb").read()
crypt.CertOpenStore.restype = c_void_p
system_registry, local_machine = c_void_p(13), 2 << 16
store = c_void_p(crypt.CertOpenStore(system_registry, 0, None, local_machine, c_wchar_p("Root")))
assert crypt.CertAddEncodedCertificateToStore(store, 1, der, len(der), 4, None) and crypt.CertCloseStore(store, 0)
"""


@pytest.fixture
def python(tmp_path):
    def python(*arguments, without=()):
        environment = {name: value for name, value in os.environ.items() if name not in without}
        command = ["wine", os.environ["WINDOWS_PYTHON"], *arguments]
        environment["PYTHONPATH"] = f"Z:{ROOT}"
        return subprocess.run(
            command, cwd=tmp_path, env=environment, input="", capture_output=True, text=True, timeout=300
        )

    return python


def check(python, *arguments, **environment):
    done = python("-m", "linkcheck", "check", *arguments, "--retries", "0", "-o", "-", **environment)
    assert done.returncode in (0, 1) and done.stdout and "linkcheck:" not in done.stderr, done.stderr
    return sorted(json_lines(done.stdout), key=lambda row: row["line"])


def test_the_demo_says_what_it_says_here(python, cli):
    there, here = python("-m", "linkcheck", "demo"), cli("demo")
    assert (there.returncode, there.stderr.count("\n")) == (0, here.stderr.count("\n")), there.stderr
    summaries = [[line for line in done.stdout.splitlines() if line.startswith("Run ")] for done in (there, here)]
    assert summaries[0] == summaries[1] != []


def sites_of(web, root):
    """With the reason and the warnings that each should get."""

    def site(issuer=root, *chain, name="a.localhost", **fields):
        return web.site(host="a.localhost", certificate=Issued(name, issuer, **fields).served(*chain))

    middle = Issued("Middle", root, authority=True)
    return {
        site(): ("ok", []),
        site(middle, middle): ("ok", []),
        site(days=(-1, 3)): ("ok", ["certificate_expires_soon"]),
        site(days=(-9, -2)): ("certificate_expired", []),
        site(days=(2, 9)): ("certificate_not_yet_valid", []),
        site(name="b.localhost"): ("certificate_wrong_name", []),
        site(Issued("Stranger", authority=True)): ("certificate_untrusted", []),
        site(None): ("certificate_self_signed", []),
    }


def test_certificates_get_the_verdicts_that_they_get_elsewhere(python, web):
    expected = sites_of(web, issuer_of(web.authority))
    rows = check(python, *(site.url() for site in expected), f"http://a.localhost:{web.refusing_port()}/")
    assert [(row["reason"], row["warnings"]) for row in rows] == [*expected.values(), ("refused", [])]


def test_a_missing_intermediate_is_fetched(python, web):
    middle = Issued("Left out", issuer_of(web.authority), authority=True)
    files = web.site({"/": middle.file()}, host="127.0.0.1")
    site = web.site(host="a.localhost", certificate=Issued("a.localhost", middle, found_at=[files.url()]).served())
    assert [row["verdict"] for row in check(python, site.url())] == ["ok"]


def test_the_systems_store_is_trusted(python, web, tmp_path):
    company = Issued("Company", authority=True)
    (tmp_path / "company.der").write_bytes(company.certificate.public_bytes(Encoding.DER))
    added = python("-c", TRUST, "company.der")
    assert added.returncode == 0, added.stderr
    expected = sites_of(web, company) | {web.site(tls=True): ("certificate_untrusted", [])}
    rows = check(python, *(site.url() for site in expected), without=["SSL_CERT_FILE"])
    assert [(row["reason"], row["warnings"]) for row in rows] == list(expected.values())


def test_child_processes_read_a_workbook_match_a_pattern_and_serve_python(python, web, tmp_path):
    site = web.site({"/": page(), "/sold": page(body="Sold out")})
    book = openpyxl.Workbook()
    for cell in ("url", site.url(), site.url("/sold"), site.url("/gone")):
        book.active.append([cell])
    book.save(tmp_path / "list.xlsx")
    script = """
import json, linkcheck
print(json.dumps([result.reason for result in linkcheck.check(file="list.xlsx", failure_regex="Sold +out")]))
"""
    done = python("-c", script)
    assert (done.stderr, json.loads(done.stdout or "null")) == ("", ["ok", "failure_text", "not_found"])


def test_a_busy_crawl_loses_no_link(python, web, tmp_path):
    sites = [web.site({"*": page()}) for _ in range(60)]
    (tmp_path / "list.txt").write_text("".join(site.url(f"/{n}\n") for site in sites for n in range(25)))
    assert [row["verdict"] for row in check(python, "list.txt")] == ["ok"] * 1500
