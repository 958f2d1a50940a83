import re
import shlex

from tests.support.doors import ROOT
from tests.support.portals import KEY, Ckan, DeadOrAlive, dataset
from tests.support.web import page


def test_the_commands_in_the_docs(web, cli, scrapy, tmp_path, monkeypatch):
    monkeypatch.setenv("PORTAL_KEY", KEY)
    portal, old_portal = Ckan([]), DeadOrAlive({"a": "no link"})
    new, old = web.site({"*": portal, "/counts": page()}), web.site(old_portal)
    portal.datasets.append(dataset(1, new.url("/counts"), name="traffic"))
    text = (ROOT / "docs/portals.md").read_text()
    text = text.replace("https://data.example.org", new.url()).replace("https://old.example.org", old.url())
    for line in "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).splitlines():
        name, *arguments = shlex.split(line)
        assert "example.org" not in line
        free_lock = ["--port", 0] if arguments[0] == "deadoralive" else []
        done = {"linkcheck": cli, "scrapy": scrapy}[name](*arguments, *free_lock)
        assert done.returncode == 0, done.stderr
    assert {"report.html", "roads.xlsx", "chase.csv", "roads.csv"} <= {path.name for path in tmp_path.iterdir()}
    assert len(old_portal.posts) == 1
