import random

import pytest

from linkcheck.urls import mask_password, parse_url

STARTS = ["https://", "HTTP://", "ftp://", "https:", "http:/", "https:///", "https:\\\\", "ht\ttps://", "htps:/"]
STARTS += [" https://", '"https://', "<https://", "//", "https//", "socks5://", "https:/\n/"]
USERS = ["ann", "", "ann@example.com", "Ann Lee", "añn", "a%40b", "a[1]", "u" * 300]
ENDS = ["example.com", "example.com:8443/a?b=c#d", "[::1]/", "intranet/to/bob@example.org", "exa mple.com/", ""]


def test_no_spelling_of_a_link_shows_its_password():
    pick = random.Random(1)
    for _ in range(5000):
        # An @ before a slash would end the password for a browser too.
        signs = pick.choice(["@:%! \\\té[]", "/?#:%! \\\té"])
        password = "Q" + "".join(pick.choices("QZ" + signs, k=pick.choice([0, 3, 12, 400])))
        start, end = pick.choice(STARTS) + pick.choice(USERS), pick.choice(ENDS)
        masked = mask_password(f"{start}:{password}@{end}")
        assert masked == f"{start}:***@{end}"
        assert mask_password(masked) == masked


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("ann:secret@example.com/a", "ann:***@example.com/a"),
        ("ann:se/cr@et@example.com", "ann:***@example.com"),
        ("https://ann:1234@example.com", "https://ann:***@example.com"),
        ("see https://a:b@x.org/ or ftp://c:d/e@y.org", "see https://a:***@x.org/ or ftp://c:***@y.org"),
        ("https://x.org/?to=https://a:b@y.org", "https://x.org/?to=https://a:***@y.org"),
    ],
)
def test_passwords_in_other_places(text, masked):
    assert mask_password(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "https://example.com/@ann",
        "https://example.com:8443/@ann?mail=a:b@example.org",
        "http://[::1]:8000/@ann",
        "https://ann@example.com/a:b",
        "https://ann@example.com:8443/a@b",
        "mailto:ann@example.com",
        "Write to us: ann@example.com",
        "https://example.com failed: write to ann@example.com",
    ],
)
def test_text_without_a_password_is_unchanged(text):
    assert mask_password(text) == text


def test_a_parsed_link_is_shown_masked():
    assert parse_url("https:\\\\ann:p w@Example.com").shown == "https://ann:***@example.com/"
