import random
from hashlib import sha1

import pytest

from linkcheck.archive.names import NOTE, OBJECT, NamedLinks
from linkcheck.archive.storage import Folder
from linkcheck.items import Link
from linkcheck.lists import given_links


def names(links, name_format, place=None):
    named = NamedLinks(given_links(links, "list"), name_format, place or Folder("pages"))
    return [link.extra[OBJECT] for link in named]


def digest(text):
    return sha1(text.encode()).hexdigest()


@pytest.mark.parametrize(
    ("name_format", "stem"),
    [
        ("sha1", "8849d9f8cb0cc1d03f623d5c28e58e0649193878"),
        ("url", "https:%2F%2Fexample.com%2Fa%3Fb=1"),
        ("hostname", "example.com"),
    ],
)
def test_the_three_formats(name_format, stem):
    assert names(["https://example.com/a?b=1"], name_format) == [f"{stem}.warc.gz"]


@pytest.mark.parametrize(
    ("link", "printed"),
    [
        ("https://example.com", "https://example.com"),
        ("HTTP://Example.COM:80/A/../b?z=1&a=2#Top", "http://Example.COM:80/A/../b?z=1&a=2#Top"),
        ("http://example.com/a b/é?q=a b&é", "http://example.com/a%20b/%C3%A9?q=a b&é"),
        ("http://example.com/a%2fb(1)[2]!%7e", "http://example.com/a%2fb(1)[2]!%7e"),
        ("http://example.com/a%2fb(1) !%7e", "http://example.com/a/b%281%29%20%21~"),
        ("http://example.com/a|b;c,d", "http://example.com/a%7Cb;c,d"),
        ("http://example.com/?", "http://example.com/?"),
        ("http://example.com/#", "http://example.com/"),
        ("http://example.com#a b(1)#'", "http://example.com#a%20b(1)%23%27"),
        ("http://bücher.example/", "http://b%C3%BCcher.example/"),
        ("http://[2001:DB8::1]:8080/", "http://[2001:DB8::1]:8080/"),
        ("http://a!nn@example.com/", "http://a%21nn@example.com/"),
        ("http://ann:secret@example.com/", "http://ann:***@example.com/"),
        ("example.com/a b", "example.com/a%20b"),
    ],
)
def test_a_link_is_named_as_go_prints_it(link, printed):
    assert names([link], "sha1") == [f"{digest(printed)}.warc.gz"]


def test_a_host_keeps_its_case_and_loses_its_port():
    links = ["http://Example.com:8080/a", "http://[::1]:80/", "http://u:p@bücher.example", "mailto:a@example.com"]
    assert names(links, "hostname") == ["Example.com.warc.gz", "::1.warc.gz", "bücher.example.warc.gz", None]


def test_the_first_link_keeps_a_name_that_several_want():
    a, b = "https://example.com/a", "https://example.com/b"
    usual, changed = "example.com.warc.gz", f"example.com,{digest(b)}.warc.gz"
    assert names([a, b, a, b], "hostname") == [usual, changed, usual, changed]


def test_links_that_differ_only_in_their_passwords_are_numbered():
    stem = digest("https://ann:***@example.com/")
    links = [f"https://ann:{password}@example.com/" for password in ("one", "two", "one")]
    assert names(links, "sha1") == [f"{stem}.warc.gz", f"{stem},2.warc.gz", f"{stem}.warc.gz"]


def test_links_that_go_prints_alike_are_told_apart():
    stem = digest("http://example.com/a/b%20c")
    links = ["http://example.com/a/b c", "http://example.com/a/b%20c", "http://example.com/a%2Fb c"]
    assert names(links, "sha1") == [f"{stem}.warc.gz", f"{stem}.warc.gz", f"{stem},3.warc.gz"]


def test_names_differ_in_more_than_case_where_the_folder_ignores_it():
    storage = Folder("pages")
    storage.ignores_case = True
    assert len({name.lower() for name in names(["http://a.example/x", "http://a.example/X"], "url", storage)}) == 2


def test_each_link_of_a_row_gets_an_object():
    row = Link("list", 1, "two links", {"title": "A"}, ("http://a.example", "http://b.example"))
    assert list(NamedLinks([row], "hostname", Folder("pages"))) == [
        Link("list", 1, "two links", {"title": "A", OBJECT: f"{host}.warc.gz", NOTE: None}, (f"http://{host}",))
        for host in ("a.example", "b.example")
    ]


@pytest.mark.parametrize("name_format", ["sha1", "url", "hostname"])
def test_any_link_gets_a_plain_name_of_its_own_that_fits(name_format):
    rng = random.Random(8)
    pieces = [
        "/",
        "..",
        "../",
        "\\",
        "%2F",
        "%00",
        "\0",
        "\t",
        "?",
        "#",
        "@",
        ":",
        " ",
        "é",
        "\xad" * 90,
        "a" * 90,
        ".",
    ]
    starts = ["http://", "http://a.example", "https://a.example/", "http:/", "a.example", "http://u:hush@a.example/"]
    links = [rng.choice(starts) + "".join(rng.choices(pieces, k=rng.randrange(6))) + f"/{n}" for n in range(3000)]
    given = [name for name in names(links, name_format) if name]
    assert len(set(given)) == len(given) > 1000
    assert [name for name in given if len(name.encode()) > 255 or set(name) & set("/\\\0") or "hush" in name] == []
