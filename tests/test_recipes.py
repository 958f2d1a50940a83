"""Each recipe of docs/recipes.md, run as it is written there."""

import datetime
import email.policy
import json
import re
import shlex
import subprocess

import openpyxl
import pytest
from aiosmtpd.controller import Controller

from tests.support.doors import ROOT, free_port, system_program, wait_until
from tests.support.lists import table, workbook
from tests.support.web import page, redirect, reply

PAGE = (ROOT / "docs/recipes.md").read_text()
ADS, MOVE, WORKBOOK = re.findall(r"```sh\nlinkcheck (.*)", PAGE)
MAIL, SUMMARY = re.findall(r"```\n\n(?:[^`]*?\n\n)?```\n(Subject.*?|broken.*?)```", PAGE, re.DOTALL)


class Mailbox:
    def __init__(self):
        self.mails, self.is_full = [], False

    async def handle_DATA(self, server, session, envelope):
        if self.is_full:
            return "452 Try later"
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def take(self):
        mails, self.mails = self.mails, []
        return [f"Subject: {mail['Subject']}\n\n{mail.get_body().get_content()}".replace("\r", "") for mail in mails]


@pytest.fixture
def mailbox(monkeypatch):
    server = Controller(mailbox := Mailbox(), hostname="127.0.0.1", port=free_port(), ready_timeout=60)
    server.start()
    monkeypatch.setenv("MAIL", f"mailto://127.0.0.1:{server.port}?from=a@example.com&to=b@example.com&format=text")
    yield mailbox
    server.stop()


def product(state):
    data = {"@type": "Product", "name": "Kettle", "offers": {"availability": f"https://schema.org/{state}"}}
    return page("Kettle", head=f'<script type="application/ld+json">{json.dumps(data)}</script>')


def test_a_daily_ad_check_mails_its_changes(web, cli, tmp_path, mailbox):
    site = web.site({"/": page(), "/kettle": product("InStock")})
    rows = [["Campaign", "Status", "Final URL", "Mobile final URL", "Custom parameters"]]
    rows += [
        ["Brand", "Enabled", site.url(), site.url()],
        ["Kettles", "Enabled", site.url("/{_slug}"), "", "{_slug}=kettle"],
    ]
    (ads := tmp_path / "ads.csv").write_text(table([*rows, ["Old", "Paused", site.url("/gone")]]))

    def day():
        return cli(*shlex.split(ADS)).returncode, mailbox.take()

    assert day() == (0, [])
    site.routes["/kettle"] = product("OutOfStock")
    code, [mail] = day()
    assert (code, mail[: len(shown := MAIL.replace("https://example.com/", site.url()))]) == (1, shown)
    assert day() == (0, [])
    site.routes["/kettle"], mailbox.is_full = product("InStock"), True
    assert day() == (3, [])
    mailbox.is_full = False
    ads.unlink()
    code, [kept, failure] = day()
    assert (code, "1 recovered" in kept, "could not be completed" in failure, "ads.csv" in failure) == (2, *[True] * 3)


def test_the_next_run_tells_of_one_that_was_killed(web, cli, tmp_path, mailbox):
    site = web.site({"/": [3600.0]})
    killed = cli.start("check", site.url(), "--notify", "env:MAIL")
    wait_until(lambda: site.requests)
    killed.kill()
    killed.wait()
    site.routes["/"] = page()
    assert cli("check", site.url(), "--notify", "env:MAIL").returncode == 0
    [mail] = mailbox.take()
    assert "could not be completed" in mail and "1 not checked" in mail


def test_a_sites_move(web, cli, tmp_path):
    moves = {
        "/kettles": redirect("/shop/kettles", 301),
        "/teapots": redirect("/", 301),
        "/cups": redirect("/shop/cups"),
    }
    site = web.site({**moves, "/": page(), "/shop/kettles": page(), "/shop/cups": page()})
    (tmp_path / "map.csv").write_text(table([["Old", "New"], *([old, f"/shop{old}"] for old in moves)]))
    ended = cli(*shlex.split(MOVE.replace("https://example.com", site.url(""))))
    assert (ended.returncode, ended.stdout.replace(site.url(""), "https://example.com")) == (1, SUMMARY)


def test_a_workbook_comes_back_and_libreoffice_finds_its_values_and_types(web, cli, tmp_path):
    soffice, site, day = (
        system_program("soffice"),
        web.site({"/": page(), "/gone": reply(404)}),
        datetime.datetime(2026, 3, 1),
    )
    rows = [
        ["Name", "Website", "Fee", "Since", "Zip", "Twice"],
        ["Bakery", site.url("/gone"), 12.5, day, "007", "=C2*2"],
    ]
    (tmp_path / "members.xlsx").write_bytes(workbook([["Note"], ["Größe"]], [*rows, ["Choir", site.url(), True]]))
    assert cli(*shlex.split(WORKBOOK)).returncode == 1
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", "opened", "answers.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)
    book = openpyxl.load_workbook(tmp_path / "opened/answers.xlsx", data_only=True)
    assert (book.sheetnames, book.active.title) == (["Sheet1", "Sheet2", "Results"], "Sheet2")
    header, first, second = book.active.values
    assert f"| {' | '.join(header[:6])} |" in PAGE and f"| broken | {first[3]} |" in PAGE
    assert (*first[:3], *first[5:8]) == ("Bakery", site.url("/gone"), "broken", 12.5, day, "007")
    assert (second[2], second[5]) == ("ok", True)
    assert openpyxl.load_workbook(tmp_path / "opened/answers.xlsx").active["I2"].value == "=F2*2"
