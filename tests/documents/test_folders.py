"""Links that stay on disk, through the Python API. None of these needs a crawl."""

import os
import random

import pytest

import linkcheck
from linkcheck.documents import ahead, gathering
from linkcheck.documents.nearest import nearest
from tests.support.documents import docx, encrypted_pdf, git, pdf, write, zipped


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def faults(*names, **options):
    results = linkcheck.check(file=names, **options)
    return {each.input: (each.reason, each.suggestion) for each in results if each.verdict != "ok"}


def sources(*names, **options):
    return list(dict.fromkeys(each.source for each in linkcheck.check(file=names, **options)))


def page(*links, head=""):
    return head + "".join(f'<a href="{link}">x</a>\n' for link in links)


def markdown(*links):
    return "".join(f"[x]({link})\n" for link in links)


def test_pages_are_checked_as_a_static_server_would_serve_them(tmp_path):
    good = ["guide/", "guide#setup", "/guide/index.html?a=1#old", "a%20b.html#%C3%A9", "guide\\index.html", "#top"]
    good += ["../../a b.html", "?x#own", "guide/#setup:~:text=x", "notes.pdf#page=2", "guide/#/route", " a b.\nhtml "]
    bad = {
        "Guide/": ("missing_file", "guide/"),
        "guide/indx.html#setup": ("missing_file", "guide/index.html#setup"),
        "guide/#Setup": ("missing_anchor", "guide/#setup"),
        "guide/#instalation": ("missing_anchor", "guide/#installation"),
        "guide/#inert": ("missing_anchor", None),
        "moved.html": ("missing_file", "deep/moved.html"),
        "deep/": ("missing_file", None),
        "#nowhere": ("missing_anchor", None),
        "{{ url }}": ("no_link", None),
        "mailto:a@example.com": ("not_a_web_link", None),
    }
    files = {
        "index.html": page(*good, *bad, head="<p id=own>"),
        "guide/index.html": "<p id=setup><p id=installation><a name=old></a><template><p id=inert></template>",
        "a b.html": b'<meta charset="iso-8859-1"><p id="\xe9">',
        "notes.pdf": pdf(["Nothing"]),
        "deep/moved.html": page("index.html#setup", "#setup", head='<base href="/guide/">'),
    }
    write(tmp_path / "site", files)
    assert faults("site") == bad


def test_markdown_is_checked_as_github_would_show_it(tmp_path):
    good = ["docs#Über-uns", "docs/README.md#über-uns-1", "/src/a.py#L3", "src", "#user-content-own", "docs/#kept"]
    bad = {
        "docs#uber-uns": ("missing_anchor", "docs#über-uns"),
        "docs/readme.md": ("missing_file", "docs/README.md"),
        "../../issues": ("outside_root", None),
        "[text][gone]": ("no_link", None),
    }
    files = {"docs/README.md": '# Über uns\n# Über uns\n<a name="Kept"></a>', "src/a.py": "", ".git/HEAD": ""}
    write(tmp_path, files | {"README.md": "# Own\n" + markdown(*good, *list(bad)[:-1]) + "[text][gone]"})
    assert faults("README.md") == bad
    assert linkcheck.check(file="README.md")[-1].warnings == ["undefined_reference"]


@pytest.mark.parametrize("in_order", [1000, 0])
def test_a_good_target_has_one_row_and_a_bad_one_a_row_for_each_place(tmp_path, monkeypatch, in_order):
    monkeypatch.setattr(gathering, "ROWS_IN_ORDER", in_order)
    write(
        tmp_path, {"d/a.md": markdown("b.md#b", "c.md#x", "b.md"), "d/b.md": "# B\n\né " + markdown("./c.md", "b.md")}
    )
    folder = (tmp_path / "d").as_uri()
    assert [(r.source, r.line, r.extra, r.input, r.url, r.verdict) for r in linkcheck.check(file="d")] == [
        ("d/a.md", 1, {"column": 5}, "b.md#b", f"{folder}/b.md#b", "ok"),
        ("d/a.md", 2, {"column": 5}, "c.md#x", f"{folder}/c.md#x", "broken"),
        ("d/b.md", 3, {"column": 7}, "./c.md", f"{folder}/c.md", "broken"),
    ]


def test_a_folder_is_walked_as_git_would(tmp_path):
    names = [".github/a.md", "a.md", "b.md", "docs/keep.tmp.md", "docs/x.tmp.md", "docs/old/a.md", "site/in/a.html"]
    write(tmp_path, dict.fromkeys([*names, ".git/a.md", "node_modules/a.md"], page("gone")))
    ignores = {".gitignore": "node_modules/\r\n*.tmp.md\n/site\n\\\n", "docs/.gitignore": "!keep.tmp.md"}
    write(tmp_path, ignores | {".git/info/exclude": "b.md"})
    (tmp_path / "docs/loop").symlink_to(tmp_path)
    assert sources(".") == ["a.md", ".github/a.md", "docs/keep.tmp.md", "docs/old/a.md"]
    assert sources("docs/", "docs/keep.tmp.md", exclude_path="old") == ["docs/keep.tmp.md"]
    assert sources(".", "b.md", exclude_path=["./docs/**", tmp_path / "b.md", ".*"]) == ["a.md"]
    assert sources("site") == sources("site/**/*.html") == sources("s*/in/*.html") == ["site/in/a.html"]
    assert sources("docs/*.md") == ["docs/keep.tmp.md"]


def test_nothing_outside_the_root_is_opened(tmp_path):
    write(tmp_path, {"secret.md": "# Real\n[x](leak)", "repo/.git/HEAD": ""})
    links = ["../secret.md#fake", "../absent.md", (tmp_path / "secret.md").as_uri(), "%2e%2e/secret.md"]
    write(tmp_path, {"repo/a.md": markdown(*links, "link.md#fake", "up/secret.md#fake")})
    (tmp_path / "repo/link.md").symlink_to(tmp_path / "secret.md")
    (tmp_path / "repo/up").symlink_to(tmp_path)
    assert faults("repo") == dict.fromkeys([*links, "repo/link.md"], ("outside_root", None))


def test_links_to_the_published_site_are_checked_on_disk(tmp_path):
    good = ["https://e.invalid/docs/guide.html#a", "http://E.invalid/docs", "/docs/guide.html", "../docs/guide.html"]
    write(tmp_path, {"site/index.html": page(*good, "/blog/", "guide", "//e.invalid/docs/guide/#b")})
    write(tmp_path, {"site/guide.html": "<p id=a>", "site/a.rst": "https://e.invalid/docs/gone.html"})
    options = {"site_url": "https://e.invalid/docs", "internal": True}
    gone = {"https://e.invalid/docs/gone.html": "missing_file"}
    assert {link: reason for link, (reason, _) in faults("site", **options).items()} == gone | {
        "guide": "missing_file",
        "//e.invalid/docs/guide/#b": "missing_file",
    }
    assert {link: reason for link, (reason, _) in faults("site", clean_urls=True, **options).items()} == gone | {
        "//e.invalid/docs/guide/#b": "missing_anchor"
    }


def test_clean_urls_lead_to_the_sources_of_a_site(tmp_path):
    links = markdown("/guide/b", "b.html#own", "../b/#own", "/guide/", "c")
    write(tmp_path, {"docs/guide/a.md": links, "docs/guide/b.md": "# B {#own}", "docs/guide/index.md": ""})
    assert list(faults("docs", clean_urls=True, slugs="mkdocs")) == ["c"]


def test_excluded_links_are_skipped(tmp_path):
    links = ["gone.md", "https://a.invalid/x", "https://b.invalid/x#y", "other.md"]
    write(
        tmp_path,
        {"d/a.md": markdown(*links), ".lycheeignore": "# note\n\n/gone\\.md$\r\n", "d/.linkcheckignore": "#y\nb\\.inv"},
    )
    assert [reason for reason, _ in faults("d", exclude=r"a\.invalid").values()] == [*["excluded"] * 3, "missing_file"]
    by_pattern = {each: faults("d", exclude=[each, "a.inv"])["other.md"][0] for each in (tmp_path.name, "^file:///")}
    assert by_pattern == {tmp_path.name: "missing_file", "^file:///": "excluded"}
    write(tmp_path, {".lycheeignore": "ok\n*.md"})
    with pytest.raises(linkcheck.LinkcheckError, match=r"\.lycheeignore, line 2: expected a regular expression"):
        faults("d")


def test_since_reports_what_a_change_adds_or_breaks(tmp_path):
    old = ["gone-before.md", "https://old.invalid/"]
    files = {"a.md": markdown("b.md#one", "b.md#two", "c.png", *old), "b.md": "# One\n# Two\n" + markdown(*old)}
    write(tmp_path, files | {"c.png": "", "m.md": markdown("a.md", *old), "bad.docx": ""})
    for arguments in (("init", "-b", "main"), ("add", "."), ("commit", "-m", "First")):
        git(tmp_path, *arguments)
    assert linkcheck.check(file=".", since="main") == []
    write(tmp_path, {"sub/new.md": markdown("../a.md", "untracked.md")})
    for arguments in (("switch", "-c", "work"), ("rm", "c.png"), ("mv", "m.md", "sub"), ("commit", "-m", "Second")):
        git(tmp_path, *arguments)
    write(tmp_path, {"b.md": "# One\n\n" + markdown(*old, "mailto:new@example.com")})
    assert [(r.source, r.input, r.reason) for r in linkcheck.check(file=".", since="main")] == [
        ("a.md", "b.md#two", "missing_anchor"),
        ("a.md", "c.png", "missing_file"),
        ("b.md", "mailto:new@example.com", "not_a_web_link"),
        ("sub/m.md", "a.md", "missing_file"),
        ("sub/new.md", "../a.md", "ok"),
        ("sub/new.md", "untracked.md", "missing_file"),
    ]
    with pytest.raises(linkcheck.LinkcheckError, match="git knows no revision 'mian'"):
        linkcheck.check(file=".", since="mian")


def test_a_bad_document_gets_one_row_and_the_others_are_checked(tmp_path):
    entities = '<!DOCTYPE d [<!ENTITY a "aaaa">]><d>&a;</d>'
    bad = {
        "bomb.docx": (zipped({"word/document.xml": bytes(65_000_000)}), "unpacks to more than"),
        "cut.docx": (docx("")[:-30], "is damaged"),
        "cut.ipynb": ('{"cells": [', "is not a valid notebook"),
        "cut.pdf": (pdf(["x"])[:40], "is damaged"),
        "entities.odt": (zipped({"content.xml": entities}), "declares XML entities"),
        "huge.md": ("", "is larger than 64,000,000 bytes"),
        "locked.pdf": (encrypted_pdf(), "is encrypted"),
        "locked.pptx": (b"\xd0\xcf\x11\xe0" + bytes(600), "is encrypted"),
    }
    write(tmp_path, {name: content for name, (content, _) in bad.items()} | {os.fsdecode(b"z\xff.md"): b"\0\xff[x](y)"})
    os.truncate("huge.md", 64_000_001)
    os.mkfifo("pipe.md")
    *refused, last = linkcheck.check(file=".")
    assert [(each.source, each.reason) for each in refused] == [(name, "unreadable_document") for name in bad]
    assert [each.message for each in refused if bad[each.source][1] not in each.message] == []
    assert (last.source, last.reason) == ("z\ufffd.md", "missing_file")


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.md", "no such file"), ("empty", "no documents in empty"), ("empty/**/*.md", "no document matches")],
)
def test_naming_no_document_is_a_wrong_call(tmp_path, name, message):
    write(tmp_path, {"empty/a.png": ""})
    with pytest.raises(linkcheck.LinkcheckError, match=message):
        linkcheck.check(file=name)


def test_random_folders_give_the_planted_faults_whoever_reads_them(tmp_path, monkeypatch):
    for name, value in {"BATCH_BYTES": 2000, "WINDOW": 4}.items():
        monkeypatch.setattr(ahead, name, value)
    chance, planted = random.Random(16), set()
    names = [f"{'/'.join(chance.choices('ab', k=chance.randint(1, 3)))}/p{number}.html" for number in range(150)]
    for name in names:
        links = []
        for line in range(1, 21):
            fault = chance.choice([".gone", "#gone", *[""] * 20])
            other = chance.choice(names)
            link = chance.choice([f"/{other}", os.path.relpath(other, os.path.dirname(name))])
            links.append(link + (fault or chance.choice(["", "#here"])))
            planted |= {(f"site/{name}", line)} if fault else set()
        write(tmp_path / "site", {name: page(*links, head="<p id=here>")})
    assert {(each.source, each.line) for each in linkcheck.check(file="site") if each.verdict != "ok"} == planted


def test_one_slip_leads_back_to_its_anchor_among_thousands():
    chance = random.Random(1)
    names = frozenset("".join(chance.choices("abcdefghijklmnop", k=12)) for _ in range(3000))
    for name in chance.sample(sorted(names), 100):
        at = chance.randrange(len(name))
        assert nearest(name[:at] + chance.choice(["", "x"]) + name[at + 1 :], names) == name
    assert nearest("unrelated", names) is None
