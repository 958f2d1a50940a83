"""Reading a link as a browser does (the WHATWG URL standard), and keeping its password out of sight."""

import os
import re
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

import ada_url

DEFAULT_PORTS = {"http": 80, "https": 443, "ftp": 21}

# Only ever applied to the parser's own output, whose shape is fixed.
_NORMAL_FORM = re.compile(r"([a-z]+)://(?:([^/@]*)@)?(\[[^\]]*\]|[^:/]*)(?::(\d+))?([^#]*)(?:#(.*))?", re.DOTALL)
_SCHEME = re.compile(r"([A-Za-z][\w+.-]+)://")
_ROUGH_HOST = re.compile(r"\s*(?:[A-Za-z]+://)?(?:[^/?#@]*@)?(\[[^\]]*\]|[^:/?#]*)")
_IDENTIFIER = re.compile(
    r"(?:doi:? ?)?(?P<doi>10\.\d{4,9}(?:\.\d+)*/\S+)"
    r"|arxiv: ?(?P<arxiv>(?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?)(?: ?\[[\w.-]+\])?"
    r"|hdl: ?(?P<handle>\d[\w.]*/\S+)",
    re.IGNORECASE,
)
_RESOLVERS = {"doi": "https://doi.org/", "arxiv": "https://arxiv.org/abs/", "handle": "https://hdl.handle.net/"}
# These also meet links that do not parse, as when the password holds a slash, and links inside other text.
_USER = r"(?!\[)[^/?#:\s]*+:(?!//)"
_NOT_A_PORT = r"(?!\d{0,5}[/?#])"
_ANY_SCHEME = r"(?:[a-z][\w+.\s-]{0,20}:\s?[/\\][/\\\t\r\n]*+|https?:|ftp:|https?//+|[/\\]{2,})"
_PASSWORDS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A link by itself: browsers take any slashes after the scheme, and spaces in the name and the password.
        rf"(^[\x00-\x20\"'<]*+{_ANY_SCHEME}(?:{_USER}|(?!\[)[^/?#:.]*+:(?![\s/])))(?:{_NOT_A_PORT}[^@]*+)?[^/?#]*@",
        rf"((?://|^[\s\"'<]*+(?!(?:mailto|sips?|xmpp|acct|https?|ftp):)){_USER})"
        rf"(?:{_NOT_A_PORT}[^@\s]{{0,256}}+(?=@))?[^/?#]*@",
    )
)


class OtherScheme(ValueError):
    """A well-formed link that is not for the web."""


class Url(NamedTuple):
    scheme: str
    userinfo: str
    host: str  # Lower case and ASCII; an IPv6 address keeps its brackets.
    port: int
    target: str  # The path and the query.
    fragment: str | None

    @property
    def origin(self) -> str:
        port = "" if self.port == DEFAULT_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{self.host}{port}"

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def wire(self) -> str:
        """What is asked of the server: no user info and no fragment."""
        return self.origin + self.target

    @property
    def shown(self) -> str:
        """The whole link, with its password masked."""
        return mask_password(self.with_password)

    @property
    def with_password(self) -> str:
        text = self.wire if self.fragment is None else f"{self.wire}#{self.fragment}"
        return text.replace("://", f"://{self.userinfo}@", 1) if self.userinfo else text

    @property
    def credentials(self) -> tuple[bytes, bytes] | None:
        user, _, password = self.userinfo.partition(":")
        return (unquote_to_bytes(user), unquote_to_bytes(password)) if self.userinfo else None

    @property
    def host_is_address(self) -> bool:
        return self.host.startswith("[") or self.host.rpartition(".")[2].isdigit()

    def at(self, target: str) -> "Url":
        """Another path on the same origin."""
        return self._replace(target=target, fragment=None)


def parse_url(text: str, base: str = "about:blank") -> Url:
    """Raises OtherScheme for `mailto:` and the like, and ValueError for what is no link at all."""
    href = ada_url.join_url(base, text)
    scheme = href.partition(":")[0]
    parts = _NORMAL_FORM.match(href)
    if scheme not in DEFAULT_PORTS or not parts:
        raise OtherScheme(scheme)
    _, userinfo, host, port, target, fragment = parts.groups()
    return Url(scheme, userinfo or "", host, int(port) if port else DEFAULT_PORTS[scheme], target, fragment)


def address_of_identifier(text: str) -> str | None:
    """Where a DOI, an arXiv id or a handle is looked up. In these, `#` and `?` are part of the name."""
    found = _IDENTIFIER.fullmatch(text)
    if not found or not found.lastgroup:
        return None
    return _RESOLVERS[found.lastgroup] + quote(unquote(found[found.lastgroup]), safe="/:;()@,=!*'$&")


def host_key(name: str) -> str:
    """The same for each spelling of a host."""
    return name.strip("[]").rstrip(".")


def rough_host(text: str) -> str:
    """A link's host, read cheaply and from any text. Good for grouping links; use `parse_url` for anything else."""
    found = _ROUGH_HOST.match(text)
    return found[1][:255].lower() if found else ""


def scheme_of(name: str) -> str:
    """Of a name that may be an address or a path. A path has none."""
    found = _SCHEME.match(name)
    return found[1].lower() if found else ""


def local_path(name: str) -> str | None:
    """The file on this machine that a list's name stands for, if any."""
    if scheme_of(name) == "file":
        return unquote(urlsplit(name).path)
    return None if name == "-" or scheme_of(name) else os.path.expanduser(name)


def mask_password(text: str) -> str:
    if "@" in text:
        for pattern in _PASSWORDS:
            text = pattern.sub(r"\1***@", text)
    return text
