"""From a line of a list to the forms worth fetching, or to the finding that there are none."""

import difflib
import re
from collections.abc import Sequence

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import DEFAULT_PORTS, OtherScheme, Url, address_of_identifier, parse_url, rough_host

MAX_LINK_BYTES = 65_536
EXCLUDED_BY_PATTERN = Finding(Reason.EXCLUDED, "It matches --exclude, or a line of an ignore file.")

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_HOST_AND_PORT = re.compile(r"(?:[^:/?#]*\.[^:/?#]*|localhost):\d*(?:[/?#]|$)", re.IGNORECASE)
# A link that parsing would leave as it is. Most are, and this is many times quicker.
_AS_SENT = re.compile(r"https?://([a-z0-9.-]{1,253})(?::(?!80/|443/)[1-9]\d*)?(?:/(?!\.)[!$%&(-.0-;=?-Z_a-z~]*+)++")
_PLAIN_FRAGMENT = re.compile(rf"{_AS_SENT.pattern}#(?P<fragment>[\w.:/-]+)", re.ASCII)
_LINES_AS_SENT = re.compile(f"^{_AS_SENT.pattern}$", re.MULTILINE)
# A site's name alone, with or without a scheme, as in most lists of whole sites.
_SITE = re.compile(r"(https?://)?((?:(?!xn--)[a-z0-9-]{1,63}\.){1,3}[a-z]{2,24})")
_AUTHORITY = re.compile(r"[^/\\?#]*")
_DOTTED_QUAD = re.compile(r"\d+\.\d+\.\d+\.\d+(?::\d*)?")
_HOST_NAME = re.compile(r"\[.*\]|(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
# These are links even with a space after the colon, or with a name close to "http".
_OTHER_SCHEMES = frozenset({"mailto", "tel", "sms", "fax", "file", "data", "javascript", "sftp", "ftps", "tftp", "doi"})


def read_input(text: str) -> list[Url] | Finding:
    """One form for a full link; for an incomplete address, all its forms, the likeliest first."""
    if not text:
        return Finding(Reason.NO_LINK, "The row holds no link.")
    if len(text) > MAX_LINK_BYTES // 4 and len(text.encode()) > MAX_LINK_BYTES:
        return Finding(Reason.TOO_LONG, f"The link is longer than {MAX_LINK_BYTES:,} bytes.")
    scheme = _SCHEME.match(text)
    try:
        if text[0] in "1dDaAhH" and (resolver := address_of_identifier(text)):
            return [parse_url(resolver)]
        if scheme and scheme[1].lower() in DEFAULT_PORTS:
            return [_with_real_host(parse_url(text))]
        if scheme and not _HOST_AND_PORT.match(text):
            return _other_scheme(scheme[1].lower(), text)
        return _incomplete(text.removeprefix("//"))
    except ValueError:
        return _not_a_link("it is not a valid web address")


def target_of(text: str, keep_fragment: bool = False) -> tuple[str, str]:
    """The host and the address that all spellings of a link share. What is no single link is its own address."""
    if found := _AS_SENT.fullmatch(text):
        return found[1], text
    if found := _SITE.fullmatch(text):
        return found[2], f"{text}/" if found[1] else text
    if "\n" in text or text.startswith("file:") or isinstance(forms := read_input(text), Finding):
        return rough_host(text), text
    url = forms[0]
    if len(forms) > 1:
        bare = text.partition("#")[0]  # A space before the fragment is sent, and one at a link's end is not.
        return url.host, text if keep_fragment or bare[-1] <= " " else bare
    return url.host, (url if keep_fragment else url._replace(fragment=None)).with_password


def hosts_if_as_sent(texts: Sequence[str]) -> list[str] | None:
    """What `target_of` gives for each, found at once. None unless each of them is its own address."""
    lines = "\n".join(texts)
    hosts = _LINES_AS_SENT.findall(lines)
    return hosts if len(hosts) == len(texts) == lines.count("\n") + 1 else None


def fragment_of(text: str) -> str | None:
    if plain := _PLAIN_FRAGMENT.fullmatch(text):
        return plain["fragment"]
    forms = read_input(text) if "#" in text else None
    return forms[0].fragment if isinstance(forms, list) else None


def other_forms(url: Url, *, keep_port: bool) -> list[Url]:
    """The link over the other scheme, with and without `www.`; https comes before http, and the host as given first."""
    hosts = [url.host]
    if "." in url.host.removeprefix("www.") and not url.host_is_address:
        hosts.append(url.host.removeprefix("www.") if url.host.startswith("www.") else f"www.{url.host}")
    return [
        url._replace(scheme=scheme, host=host, port=url.port if keep_port else DEFAULT_PORTS[scheme])
        for scheme in ("https", "http")
        for host in hosts
        if (scheme, host) != (url.scheme, url.host)
    ]


def _incomplete(text: str) -> list[Url] | Finding:
    authority = _AUTHORITY.match(text)[0]  # type: ignore[index]  # It matches any text.
    if "@" in authority:
        return _not_a_link("an email address needs mailto: before it, and a link with a user name needs https://")
    url = _with_real_host(parse_url(f"https://{text}"))
    has_port = bool(re.search(r":\d+$", authority))
    # The URL standard reads "2024" and "1.5" as IP addresses; in a list they are numbers.
    is_number = url.host_is_address and not url.host.startswith("[") and not _DOTTED_QUAD.fullmatch(authority)
    is_word = "." not in url.host.rstrip(".") and not url.host_is_address and url.host != "localhost"
    if is_number or is_word or not authority:
        return _not_a_link("it has no scheme and no domain name")
    return [url, *other_forms(url, keep_port=has_port)]


def _other_scheme(scheme: str, text: str) -> list[Url] | Finding:
    rest = text[len(scheme) + 1 :]
    if scheme not in _OTHER_SCHEMES:
        if rest.startswith("//") and (meant := difflib.get_close_matches(scheme, ["https", "http"], 1, 0.7)):
            return _not_a_link(f"{scheme}: looks like a misspelling of {meant[0]}:")
        if re.fullmatch(r"\d{2,5}(?:[/?#].*)?", rest):  # A one-word host with a port, as on an intranet.
            url = parse_url(f"https://{text}")
            return [url, *other_forms(url, keep_port=True)]
        if not rest or rest[0] in " \t\\" or ("." in scheme and not rest.startswith("//")):
            return _not_a_link("it is not a valid web address")
    try:
        return [parse_url(text)]  # A tab inside the scheme can hide a web link.
    except OtherScheme:
        return Finding(Reason.NOT_A_WEB_LINK, f"Links that start with {scheme[:40]}: are not checked.")


def _with_real_host(url: Url) -> Url:
    if len(url.host) > 254 or not _HOST_NAME.fullmatch(url.host) or not url.port:
        raise ValueError(url.host)
    return url


def _not_a_link(why: str) -> Finding:
    return Finding(Reason.NOT_A_LINK, f"This is not a link: {why}.")
