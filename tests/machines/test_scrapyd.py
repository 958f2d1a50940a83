import json
import shutil
import subprocess
import threading

import httpx

from linkcheck.reports import EXPORTERS
from tests.support.doors import ROOT, free_port, json_lines, wait_until
from tests.support.portals import Ckan, dataset
from tests.support.web import page, reply


def ask(address, call, **form):
    try:
        return httpx.request("POST" if form else "GET", f"{address}{call}.json", data=form, timeout=180).json()
    except httpx.ConnectError:
        return None


def test_a_deployed_egg_runs_jobs_side_by_side(web, program, tmp_path, tmp_path_factory):
    checkout, port = tmp_path_factory.mktemp("checkout"), free_port()
    address = f"http://127.0.0.1:{port}/"
    shutil.copytree(ROOT / "linkcheck", checkout / "linkcheck", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    (checkout / "scrapy.cfg").write_text((ROOT / "scrapy.cfg").read_text().replace(":6800/", f":{port}/"))
    assert address in (checkout / "scrapy.cfg").read_text()
    # Only the egg has this, so it shows that the jobs do not run the installed package.
    with open(checkout / "linkcheck" / "settings.py", "a") as settings:
        settings.write("\nDEFAULT_REQUEST_HEADERS = {'X-From': 'egg'}\n")
    config = f"bind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.1\nitems_dir = items\nmax_proc = 5"
    (tmp_path / "scrapyd.conf").write_text(f"[scrapyd]\n{config}\n")
    program("scrapyd").start(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: ask(address, "daemonstatus"))
    deployed = program("scrapyd-deploy")(cwd=checkout)
    assert '"status": "ok"' in deployed.stdout, deployed.stdout + deployed.stderr

    both_running = threading.Event()
    site = web.site({"/ok": [both_running, page()]})
    site.routes["/list.txt"] = reply(200, f"{site.url('/ok')}\n{site.url('/gone')}\n", content_type="text/plain")
    portal = web.site(Ckan([dataset(1, "no link here")]))
    as_report = json.dumps({"jsonlines": EXPORTERS["html"]})  # items_dir leaves a job no other feed.
    jobs = {
        "listed": {"spider": "check", "file": site.url("/list.txt"), "allow_private": "1"},
        "inline": {"spider": "check", "urls": f"{site.url('/lost')}\n{site.url('/ok')}"},
        "portal": {"spider": "ckan", "url": portal.url()},
        "report": {"spider": "check", "urls": "nonsense", "setting": f"FEED_EXPORTERS={as_report}"},
        "wrong": {"spider": "check", "file": "missing.txt"},
    }
    for name, form in jobs.items():
        assert ask(address, "schedule", project="linkcheck", jobid=name, timeout=300, **form)["status"] == "ok"
    wait_until(lambda: {"/gone", "/lost"} <= set(site.targets), 180)
    both_running.set()
    wait_until(lambda: ask(address, "daemonstatus")["finished"] == len(jobs), 180)

    def verdicts(job):
        rows = json_lines(next(tmp_path.glob(f"items/*/*/{job}.jl")).read_text())
        return [row["verdict"] for row in sorted(rows, key=lambda row: row["line"])]

    def log(job):
        return next(tmp_path.glob(f"logs/*/*/{job}.log")).read_text()

    assert list(map(verdicts, ["listed", "inline", "portal"])) == [["ok", "broken"], ["broken", "ok"], ["invalid"]]
    assert {seen.headers.get("x-from") for seen in site.requests if seen.target == "/ok"} == {"egg"}
    assert "2 links, 1 ok, 1 broken" in log("inline") and "Dumping Scrapy stats" in log("inline")
    assert "missing.txt" in log("wrong")
    assert "<html" in next(tmp_path.glob("items/*/*/report.jl")).read_text()  # Its template is in the zipped egg.
