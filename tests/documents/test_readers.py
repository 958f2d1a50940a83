"""What each format's reader takes for a link, and where it says that it stands."""

import io
import json
import random

import pytest

from linkcheck.documents.addresses import STARTS, starts_in
from linkcheck.documents.contents import Unreadable
from linkcheck.documents.formats import format_of, read_as
from linkcheck.documents.uploads import read_upload
from linkcheck.errors import InputError
from linkcheck.options import Options
from tests.support.documents import RELATIONSHIPS, docx, pdf, relationships, zipped

HTML = """<!doctype html><link rel=stylesheet href=a.css><link rel=preconnect href=no><link rev=made href=no>
<meta http-equiv=refresh content="5; url=b.html"><script src='c.js'>var s = '<a href="no">'</script>
<style>/* url(no) */ @import "d.css"; @namespace url(no); p { background: url( e.png ); content: "url(no)" }</style>
<!-- <a href="no"> --><form action=no></form><code><a rel=nofollow
   title="f.html" HREF="f.html">é</a></code><img src="g.png" srcset="h,1.png 1x, i.png 2x" alt="no">
<video poster=j.png><track src=k.vtt></video><object data="l.svg"></object><p style="background:url(m.png)">
<a href="javascript:void(0)"></a><img src="data:,no"><svg><use href="#no"/></svg><a href="#n" ping=no></a>
"""
MARKDOWN = """---
home: https://e.com/front
---
# Tître [a](a.md) ![b](<b 1.png> "t")

> é [c][Ref] and [again][ref], <https://e.com/auto>, (https://e.com/x_(y)_z), **www.e.com/w**.
> <a
> href="d.md">d</a> `https://e.com/no` doi:10.1038/nphys1170; arXiv:2101.00001v2[^note]

| https://e.com/cell|x |
|---|---|

```
[no](no.md) <a href="no.md">
```

    https://e.com/no

The <title> element. <img src="e.png"> [https://e.com/no](f.md) 見るhttps://e.com/jp。

[ref]: c.md
[unused]: no.md
[^note]: See [g](g.md).
"""
SAMPLES = {
    "a.html": (HTML, "a.css b.html c.js d.css e.png f.html g.png h,1.png i.png j.png k.vtt l.svg m.png #n"),
    "a.xhtml": ('<html><head><title/><script src="a.js"/></head>\n<a href="b.xhtml"/></html>', "a.js b.xhtml"),
    "a.css": ("a { b: url('a.png'); c: url(#no) } /* url(no) */\n@import url(b.css);", "a.png b.css"),
    "a.md": (
        MARKDOWN,
        "https://e.com/front a.md b~1.png https://e.com/auto https://e.com/x_(y)_z http://www.e.com/w d.md"
        " https://doi.org/10.1038/nphys1170 https://arxiv.org/abs/2101.00001v2 https://e.com/cell e.png f.md"
        " https://e.com/jp c.md g.md",
    ),
    "a.rst": (
        "`Text <https://e.com/long/\n   path_>`__ and https://e.com/a\\_b. ``https://e.com/no``\n\n"
        "Code::\n\n    https://e.com/no\n\n.. code-block:: sh\n\n   curl https://e.com/no\n\n"
        ".. note::\n\n   https://e.com/note\n\n.. _name: https://e.com/target\n   /more\n",
        "https://e.com/long/path_ https://e.com/a_b https://e.com/note https://e.com/target/more",
    ),
    "a.adoc": (
        ":base: https://e.com/v1\n\nhttps://e.com/a[Text] link:++https://e.com/[b]++[B] {base}/c[C] \\https://e.com/no\n"
        "// https://e.com/no\n----\nhttps://e.com/no\n----\n|https://e.com/d|x {base}/e.",
        "https://e.com/a https://e.com/[b] https://e.com/v1/c https://e.com/d https://e.com/v1/e",
    ),
    "a.bib": (
        "@misc{a, url = {https://e.com/a\\_b\\%20c{\\_}d}, doi = {10.1000/x\\_1},\n eprint = {2101.00001},\n"
        '% url = {https://e.com/no}\n note = "At \\url{https://e.com/\\~{}me}, or https://e.com/x\\&y"}',
        "https://e.com/a_b%20c_d https://doi.org/10.1000/x_1 arXiv:2101.00001 https://e.com/~me https://e.com/x&y",
    ),
    "a.ris": (
        "TY  - JOUR\nUR  - https://e.com/a;https://e.com/b\n"
        "DO  - 10.1002/(SICI)1-2(19)1:1<16::AID-S1>3.0.CO;2-2\nER  -",
        "https://e.com/a https://e.com/b https://doi.org/10.1002/(SICI)1-2(19)1:1%3C16::AID-S1%3E3.0.CO;2-2",
    ),
    "a.org": (
        "[[https://e.com/a][Text]], hdl:2027/mdp.39015.",
        "https://e.com/a https://hdl.handle.net/2027/mdp.39015",
    ),
    "a.rtf": ('{\\rtf1{\\field{\\*\\fldinst HYPERLINK "https://e.com/a"}}}', "https://e.com/a"),
    "a.webloc": ('<!DOCTYPE p "http://e.com/no"><string>https://e.com/?a&amp;b</string>', "https://e.com/?a&b"),
    "Bookmarks": ('{"name": "https://e.com/no", "url": "https://e.com/?a\\u003db"}', "https://e.com/?a=b"),
    "a.ipynb": (
        json.dumps(
            {
                "cells": [
                    {"cell_type": "code", "source": ["get('https://e.com/no')"]},
                    {
                        "cell_type": "markdown",
                        "source": ['"é"\n', 'é "x" [a](a.png) https://e.com/b ![](attachment:no)'],
                    },
                ]
            },
            indent=1,
        ),
        "a.png https://e.com/b",
    ),
}


def read(name, content, slugs="github"):
    return read_as(format_of(name), content if isinstance(content, bytes) else content.encode(), slugs, None)


def places(contents):
    return sorted([(*link[1:3], link[0], link[0]) for link in contents.links] + [
        (each.line, each.column, each.written, each.url) for each in contents.addresses
    ])  # fmt: skip


@pytest.mark.parametrize("name", SAMPLES)
def test_a_text_format_gives_its_links_and_their_places(name):
    text, expected = SAMPLES[name]
    found = places(read(name, text))
    assert [url.replace(" ", "~") for *_, url in found] == expected.split()
    lines = text.split("\n")
    assert [each for each in found if not "\n".join(lines[each[0] - 1 :])[each[1] - 1 :].startswith(each[2])] == []


@pytest.mark.parametrize("name", ["a.html", "a.md", "a.rst", "a.bib"])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("utf-8", "\r")])
def test_the_way_a_file_was_saved_changes_nothing(name, encoding, line_end):
    text = SAMPLES[name][0]
    assert read(name, text.replace("\n", line_end).encode(encoding)) == read(name, text)


def test_a_stray_byte_spoils_nothing_around_it():
    contents = read("a.md", b"\xff caf\xe9\n\n" + "# Café\n\n[a](é.md)".encode() + b" [b](\xe9.md)")
    assert ([link[0] for link in contents.links], contents.anchors) == (["é.md", "é.md"], {"café"})


@pytest.mark.parametrize(
    ("slugs", "expected"),
    [
        ("github", "a--b-c a--b-c-1 1-über_x हिन्दी given-own html"),
        ("docusaurus", "a--b-c a--b-c-1 1-über_x हिन्दी own html"),
        ("mkdocs", "a-b-c a-b-c_1 1-uber_x 1-über_x _1 हनद own html"),
        ("pandoc", "a-b-c a-b-c-1 über_x हनद own html"),
        ("vitepress", "a-b-c a-b-c-1 _1-uber-x हिन्दी own html"),
    ],
)
def test_headings_become_anchors(slugs, expected):
    text = "# A & `b` *c*\n\nA & b c\n---\n\n## 1. Über_x\n## हिन्दी\n## Given {#own}\n\n<h2>HTML</h2>\n"
    assert read("a.md", text, slugs).anchors - {""} == set(expected.split())


def test_the_quick_search_for_addresses_misses_none():
    rng = random.Random(5)
    pieces = ["https://", "FTP://", "Www.", "doi: ", "10.1000/", "arXiv: ", "hdl:", "e.com", "2101.1", "é", *" \n.:/"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randrange(10)))
        assert [each.span() for each in starts_in(text)] == [each.span() for each in STARTS.finditer(text)], text


def test_mkdocs_notes_are_not_code():
    text = '!!! note "Title"\n\n    [a](a.md)\n'
    assert [read("a.md", text, slugs).links for slugs in ("github", "mkdocs")] == [[], [("a.md", 3, 9, True)]]


def test_only_what_was_meant_as_a_reference_is_undefined():
    contents = read("a.md", "[text][gone] [word] array[1][2] [other][] x[^9]\n\n- [ ] task\n")
    assert [each[:3] for each in contents.undefined] == [("[text][gone]", 1, 1), ("[other][]", 1, 33), ("[^9]", 1, 44)]


@pytest.mark.parametrize(("name", "link"), [("a.md", "[x]({})"), ("a.html", '<a href="{}">x</a>')])
def test_ignore_comments(name, link):
    text = (
        "@1\n@no <!-- linkcheck-ignore -->\n@2\n\n<!-- linkcheck-ignore: it needs a login -->\n\n@no\n@3\n\n"
        "<!-- linkcheck-ignore-start -->\n\n@no\n\n@no <!-- linkcheck-ignore-end --> @4\n"
    )
    for word in ("1", "2", "3", "4", "no"):
        text = text.replace(f"@{word}", link.format(word))
    assert [each[0] for each in read(name, text).links] == ["1", "2", "3", "4"]
    assert read(name, text + "\n<!-- linkcheck-ignore-file -->").links == []


def test_an_ignore_comment_in_code_is_only_an_example():
    text = "`<!-- linkcheck-ignore -->` [a](a)\n\n```\n<!-- linkcheck-ignore-file -->\n```\n"
    assert [link[0] for link in read("a.md", text).links] == ["a"]


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def slide(content):
    return f'<p:sld xmlns:p="p" xmlns:a="a" xmlns:r="{RELATIONSHIPS}"><a:p>{content}</a:p></p:sld>'


ZIPPED = {
    "a.docx": docx(
        f'<w:p><w:hyperlink r:id="r1" w:anchor="part">{run("https://e.com/shown")}</w:hyperlink></w:p>'
        f"<w:p>{run('See https://e.')}{run('com/b.')}{field('begin')}<w:r><w:instrText> HYPERLINK </w:instrText></w:r>"
        f'<w:r><w:instrText>"https://e.com/c" </w:instrText></w:r>{field("separate")}{run("www.e.com/no")}'
        f"{field('end')}</w:p>",
        {"r1": "https://e.com/a", "unused": "https://e.com/no"},
    ),
    "a.pptx": zipped(
        {
            "ppt/presentation.xml": f'<p xmlns:r="{RELATIONSHIPS}"><sldId id="9" r:id="b"/><sldId r:id="a"/></p>',
            "ppt/_rels/presentation.xml.rels": relationships({"a": "slides/1.xml", "b": "slides/2.xml"}, "slide"),
            "ppt/slides/2.xml": slide('<a:r><a:rPr><a:hlinkClick r:id="r"/></a:rPr><a:t>www.e.com/no</a:t></a:r>'),
            "ppt/slides/_rels/2.xml.rels": relationships({"r": "https://e.com/a#part"}),
            "ppt/slides/1.xml": slide(
                "<a:r><a:t>https://e.com/b</a:t></a:r><a:br/><a:r><a:t>https://e.com/c</a:t></a:r>"
            ),
        }
    ),
    "a.odt": zipped(
        {
            "content.xml": '<d xmlns:x="x"><h><a x:href="https://e.com/a#part">www.e.com/no</a></h>'
            '<p>https://e.<span>com/b</span><s/>and <a x:href="https://e.com/c"/><image x:href="Pictures/no"/></p></d>'
        }
    ),
    "a.epub": zipped(
        {
            "META-INF/container.xml": '<c><rootfile full-path="O/b.opf"/></c>',
            "O/b.opf": '<p><item id="x" href="x%201.html"/><item id="y" href="y.html"/>'
            '<itemref idref="y"/><itemref idref="x"/></p>',
            "O/y.html": '<title/><a href="https://e.com/a#part"/><a href="x%201.html"/>',
            "O/x 1.html": '<a href="https://e.com/b"></a><img src="https://e.com/c"/>',
        }
    ),
}


@pytest.mark.parametrize("name", ZIPPED)
def test_a_zipped_format_gives_its_links_by_paragraph_slide_or_chapter(name):
    assert [each[1:4] for each in read(name, ZIPPED[name]).addresses] == [
        (1, 1, "https://e.com/a#part"),
        (2, 1, "https://e.com/b"),
        (2, 2, "https://e.com/c"),
    ]


def test_a_pdf_gives_its_annotations_and_doubts_what_a_line_may_have_cut():
    first = [("https://e.com/an", "https://e.com/annotated"), ("notated", "https://e.com/annotated")]
    second = ["See https://e.com/whole for more, or https://e.com/long/", "path.html today (https://e.com/closed)"]
    third = [
        "and https://e.com/may",
        "be more. At https://e.com/end.",
        "The https://e.com/hy-",
        "phen is https://e.com/z",
    ]
    assert [each[1:] for each in read("a.pdf", pdf(first, second + third)).addresses] == [
        (1, 1, "https://e.com/annotated", False),
        (2, 1, "https://e.com/whole", False),
        (2, 2, "https://e.com/long/path.html", True),
        (2, 3, "https://e.com/closed", False),
        (2, 4, "https://e.com/may", True),
        (2, 5, "https://e.com/end", False),
        (2, 6, "https://e.com/hy-phen", True),
        (2, 7, "https://e.com/z", False),
    ]


@pytest.mark.parametrize("name", [*SAMPLES, *ZIPPED])
def test_damage_anywhere_gives_links_or_a_refusal(name):
    whole, chance = ZIPPED.get(name) or SAMPLES[name][0].encode(), random.Random(name)
    for _ in range(60):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 6)):
            at, source = chance.randrange(len(data)), chance.randrange(len(whole))
            data[at : at + chance.randint(0, 3)] = chance.choice([chance.randbytes(2), whole[source : source + 9]])
        try:
            found = places(read(name, bytes(data), chance.choice(["github", "mkdocs"])))
        except Unreadable:
            continue
        assert all(line >= 1 and column >= 1 and url for line, column, _, url in found)


def test_an_upload_gives_its_absolute_links_only():
    page = b'<a href="/etc/passwd"></a><a href="//e.com/a"></a>\n<a href="https://e.com/b"></a>'
    links = list(read_upload(io.BytesIO(page), "a.html", Options()))
    assert [(link.line, link.extra, link.targets) for link in links] == [
        (1, {"column": 36}, ("https://e.com/a",)),
        (2, {"column": 10}, ("https://e.com/b",)),
    ]
    with pytest.raises(InputError, match=r"a\.docx is damaged"):
        list(read_upload(io.BytesIO(b"PK"), "a.docx", Options()))
