"""`linkcheck fix`."""

import json
import random
import subprocess
from urllib.parse import parse_qs

import pytest

import linkcheck
from linkcheck.fix.text import TextFile
from linkcheck.fix.wayback import citation_date
from tests.support.doors import system_program
from tests.support.web import page, redirect, reply


def files_with(kept, moved, query, case, punctuated, away):
    """`kept` stands where nothing is to be repaired, and the other links where something is."""
    return {
        "a.md": (
            f"\ufeff[{kept}]({moved}#x) é <{moved}>\r\n\r\n`{kept}` [a]({kept}er) [b]({kept}-for-now)\r\n\r\n"
            f"[c]({case}) [d](Setp.md) [e]({away}) [f]({kept}-to-home) [g]({kept}-to-comma)"
        ).encode(),
        "setup.md": b"# Setup\n",
        "b.html": f'<meta charset=latin1>café\n<a title="{kept}" href="{query.replace("&", "&amp;")}">'.encode(
            "latin-1"
        ),
        "c.csv": f'note,url\r\n"was\n{kept} once",{moved}\r\nx,{kept}-to-comma\r\ny,{punctuated}\r\n'.encode("utf-16"),
        "d.json": json.dumps([{"url": moved}, {"url": moved}], indent=1).replace("/", "\\/").encode(),
    }


def test_safe_repairs_change_those_bytes_and_no_others(web, cli, tmp_path):
    git, other = system_program("git"), web.site({"/away": page()})
    moves = {
        "/old": "/new",
        "/q": "/r?a=1&b=2",
        "/away": other.url("/away"),
        "/old-to-home": "/",
        "/old-to-comma": "/a,b",
    }
    site = web.site({path: redirect(to, 301) for path, to in moves.items()} | {"/old-for-now": redirect("/new")})
    site.routes |= {path: page(path) for path in ("/", "/new", "/older", "/r", "/a,b")}
    old = site.url("/old")
    before = files_with(old, old, site.url("/q"), "Setup.md", site.url("/new)."), site.url("/away"))
    repaired = (old, site.url("/new"), site.url("/r?a=1&b=2"), "setup.md", site.url("/new"))
    after = files_with(*repaired, site.url("/away"))
    after["a.md"] = after["a.md"].replace(b"/old-to-comma", b"/a,b")
    for name, data in before.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "b.html").chmod(0o640)

    def now():
        return {name: (tmp_path / name).read_bytes() for name in before}

    assert cli("check", *before, "--allow-private", "--host-delay", "0").returncode == 1
    shown = subprocess.run([cli.path, "fix"], cwd=tmp_path, capture_output=True)
    assert (shown.returncode, now()) == (0, before)
    assert shown.stderr.decode().splitlines() == [
        f"c.csv:4: {site.url('/old-to-comma')} was left alone: its new address has ',', which may need an escape there",
        "Run 1: --write would repair 9 links in 4 files.",
        "With --other-sites: 1 more.",
    ]
    subprocess.run([git, "apply", "--check", "--exclude=c.csv"], input=shown.stdout, cwd=tmp_path, check=True)
    (tmp_path / "d.json").write_bytes(after["d.json"] + b"\n")
    written = cli("fix", "--write", "--other-sites", errors="replace")
    after["a.md"] = after["a.md"].replace(site.url("/away").encode(), other.url("/away").encode())
    assert now() == after | {"d.json": after["d.json"] + b"\n"}
    assert (written.returncode, (tmp_path / "b.html").stat().st_mode & 0o777) == (3, 0o640)
    assert written.stderr.endswith("linkcheck: d.json has changed since run 1; check it again first\n")


def test_a_redirect_map_and_a_link_that_stands_in_two_columns_are_left(web, check, tmp_path):
    site = web.site({"/old": redirect("/new", 301), "/new": page()})
    old, path, db = site.url("/old"), tmp_path / "a.csv", tmp_path / "a.db"
    for other, options, left in ((site.url("/new"), {"expect_column": "other"}, 0), (old, {}, 1)):
        path.write_text(f"other,url\n{other},{old}\n")
        [result] = check(file=path, column="url", db=db, **options)
        fixes = linkcheck.fix_links(db=db)
        assert (result.final_url, fixes.diff, len(fixes.left)) == (site.url("/new"), [], left)


def test_a_file_with_several_names_is_repaired_once(cli, tmp_path):
    (tmp_path / "setup.md").write_text("# Setup\n")
    (tmp_path / "README.md").write_text("[a](Setup.md)\n")
    (tmp_path / "INDEX.md").symlink_to("README.md")
    assert cli("check", ".").returncode == 1
    written = cli("fix", "--write")
    assert (written.returncode, written.stderr) == (0, "Run 1: repaired 1 link in 1 file.\n")
    assert (written.stdout.splitlines()[0], (tmp_path / "INDEX.md").is_symlink()) == ("--- a/README.md", True)
    assert (tmp_path / "README.md").read_text() == "[a](setup.md)\n"


def test_a_dead_citation_gets_the_copy_nearest_to_its_date(web, cli, tmp_path, monkeypatch):
    def archive(seen):
        asked = parse_qs(seen.target.partition("?")[2])
        copy = f"http://web.archive.org/web/{asked.get('timestamp', ['2026'])[0]}/{asked['url'][0]}"
        return reply(200, json.dumps({"archived_snapshots": {"closest": {"available": True, "url": copy}}}))

    site, wayback = web.site({}), web.site(archive)
    entries = "@misc{a,\n url = {%s},\n year = 2011,\n urldate = {2019-03-04}\n}\n@misc{b,\n url = {%s}\n}\n"
    (tmp_path / "a.bib").write_text(entries % (site.url("/a"), site.url("/b")))
    cli("check", "a.bib", "--allow-private", "-s", f"LINKCHECK_WAYBACK_URL={wayback.url()}")
    monkeypatch.chdir(tmp_path)
    assert (linkcheck.fix_links(write=True).diff, wayback.targets) == ([], [])
    assert linkcheck.fix_links(write=True, wayback=True).repaired == {"a.bib": 2}
    copies = (
        f"https://web.archive.org/web/{date}/{site.url(path)}" for date, path in (("20190304", "/a"), (2026, "/b"))
    )
    assert (tmp_path / "a.bib").read_text() == entries % tuple(copies)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("Retrieved March 4, 2019, from", "20190304"),
        ("(accessed on 4 Mar. 2019)", "20190304"),
        ("PY  - 2001\nY2  - 2019/03/04/", "20190304"),
        ("date = {2018-07}", "201807"),
        ("https://a.invalid/2019/03/04/post", ""),
    ],
)
def test_the_date_of_a_citation(text, date):
    assert citation_date(text) == date


def test_any_bytes_around_a_link_survive():
    rng, old, new = random.Random(3), "https://a.invalid/old", "https://a.invalid/newer"
    pieces = [b"\r\n", b"\n", b"\r", b"\xff", "é".encode(), b"\xe2\x80", b"word ", b"\x0c", b"\xe2\x80\xa8"]
    for _ in range(500):
        head, tail = (b"".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(2))
        file = TextFile("a.txt", b"%s %s %s" % (head, old.encode(), tail))
        file.replace(old, new, *file.find(old, len((head + b".").splitlines()), None))
        assert file.edited() == b"%s %s %s" % (head, new.encode(), tail)
