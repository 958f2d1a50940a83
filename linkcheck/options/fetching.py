"""Options for how links are fetched, and where results are kept and sent."""

import ipaddress
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from linkcheck.errors import OptionError
from linkcheck.options.declare import flag, one_line, option, seconds, secret_or_name, text, whole_number, with_secret
from linkcheck.options.headers import may_be_secret
from linkcheck.options.rules import host_pattern
from linkcheck.urls import parse_url
from linkcheck.version import VERSION

MAX_TIMEOUT = 3600
RENDER_MODES = ("on", "auto", "off")
NO_PROXY = "none"
_PROXY = re.compile(r"((https?|socks4a?|socks5h?)://)?([^/\s]*@)?([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?/?", re.I)


def _named_store(value: Any) -> str:
    """Spelt otherwise than the default, which is only found and so may be a stranger's."""
    return "./linkcheck.db" if text(value) == "linkcheck.db" else text(value)


def web_address(value: Any) -> str:
    try:
        if parse_url(text(value)).scheme != "ftp":
            return text(value)
    except ValueError:
        pass
    raise ValueError("expected an address that starts with http:// or https://")


def _origin(value: Any) -> str:
    return parse_url(web_address(value)).origin


def _timeout(value: Any) -> float:
    if seconds(value) > MAX_TIMEOUT:
        raise ValueError(f"expected at most {MAX_TIMEOUT} seconds")
    return seconds(value)


def _network(value: Any) -> str:
    return str(ipaddress.ip_network(text(value), strict=False))


def _setting(value: Any) -> str:
    if not re.match(r"[A-Z][A-Z0-9_]*=", text(value)):
        raise ValueError("expected NAME=VALUE, with the name in capitals")
    return text(value)


def _pinned_name(value: Any) -> str:
    name, _, addresses = text(value).partition("=")
    try:
        listed = [str(ipaddress.ip_address(address.strip(" []"))) for address in addresses.split(",")]
        return f"{parse_url(f'http://{name}').host}={','.join(listed)}"
    except ValueError:
        raise ValueError("expected HOST=ADDRESS, such as example.com=127.0.0.1") from None


def _header(value: Any) -> str:
    if isinstance(value, tuple | list) and len(value) == 2:  # From a table or a dict.
        value = f"{value[0]}: {value[1]}"
    name, colon, content = one_line(value).partition(":")
    if not colon or not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name.strip(), re.ASCII):
        raise ValueError('expected "Name: value"')
    one_line(f"{name}: {with_secret(content.strip())}")
    return f"{name.strip()}: {content.strip()}"


def _auth(value: Any) -> str:
    if ":" not in with_secret(one_line(value)):
        raise ValueError("expected USER:PASSWORD")
    return text(value)


def _auth_host(value: Any) -> str:
    return "*" if value == "*" else host_pattern(value)


def _proxy(value: Any) -> str:
    if not _PROXY.fullmatch(with_secret(one_line(value))):
        raise ValueError(f"expected an address such as http://proxy:3128 or socks5h://proxy:1080, or {NO_PROXY}")
    return text(value)


def _statuses(value: Any) -> str:
    if not re.fullmatch(r"[2-9]\d\d(-[2-9]\d\d)?(,[2-9]\d\d(-[2-9]\d\d)?)*", listed := str(value).replace(" ", "")):
        raise ValueError("expected statuses such as 403 or 401,500-504")
    if any(part[:3] > part[-3:] for part in listed.split(",")):
        raise ValueError("expected the lower status of a range first")
    return listed


def _delay(value: Any) -> float:
    return 0.0 if re.fullmatch(r"0+(\.0*)?(m?s)?", str(value)) else _timeout(value)


def _render(value: Any) -> str:
    try:
        return "auto" if str(value).lower() == "auto" else "on" if flag(value) else "off"
    except ValueError:
        raise ValueError("expected on, auto or off") from None


@dataclass(frozen=True)
class FetchOptions:
    timeout: float = option(20.0, "Seconds allowed for each request.", _timeout, "S", harmless=True)
    retries: int = option(
        2, "How often to try again after a fault that may pass.", whole_number(0, 20), "N", harmless=True
    )
    user_agent: str = option(
        f"Mozilla/5.0 (compatible; linkcheck/{VERSION})",
        "The User-Agent header to send.",
        one_line,
        "UA",
        harmless=True,
    )
    header: tuple[str, ...] = option(
        (),
        "A header to send to each link's own origin. A value that ends in env:NAME takes it from the environment.",
        _header,
        "'NAME: VALUE'",
        sensitive=True,
    )
    auth: str | None = option(
        None,
        "Log in to each link's own origin. The password, or all of it, may be env:NAME.",
        _auth,
        "USER:PASSWORD",
        sensitive=True,
    )
    auth_host: tuple[str, ...] = option(
        (),
        "A host that gets --auth and secret headers, or *.DOMAIN, or * for all. A run over several sites needs it.",
        _auth_host,
        "HOST",
    )
    own_sites: tuple[str, ...] = option(
        (), "Without auth_host: the hosts or origins that the run is about.", text, hidden=True, affects_verdict=False
    )
    withholds_credentials: bool = option(
        False, "Set for a form of a link that is not safe for them.", flag, hidden=True
    )
    written_with_http: bool = option(False, "Set for a link whose http forms may all have them.", flag, hidden=True)
    proxy: str | None = option(
        None, f"Use this proxy, or {NO_PROXY}, whatever the environment says.", _proxy, "URL", sensitive=True
    )
    insecure: bool = option(False, "Do not verify certificates.", flag)
    follow_redirects: bool = option(True, "Without it, a redirect is itself the answer.", flag, hidden=True)
    accept: tuple[str, ...] = option(
        (), "Count these statuses as ok, such as 403 or 500-504.", _statuses, "STATUS", harmless=True
    )
    host_delay: float | None = option(
        None, "Seconds between requests to one host, at least.", _delay, "S", affects_verdict=False, harmless=True
    )
    host_concurrency: int | None = option(
        None, "Requests to one host at once, at most.", whole_number(1, 32), "N", affects_verdict=False, harmless=True
    )
    render: str = option(
        "off",
        "Judge pages in Chromium after their scripts ran; auto does so only for pages that are empty without.",
        _render,
        "[auto]",
        bare_value="on",
        choices=RENDER_MODES,
    )
    robots: bool = option(False, "Skip links that the site's robots.txt forbids.", flag, harmless=True)
    allow_private: bool = option(
        False, "Let redirects, fetched lists and other people's links lead to private addresses.", flag
    )
    allow_network: tuple[str, ...] = option((), "Treat this range of private addresses as public.", _network, "CIDR")
    allow_origin: tuple[str, ...] = option((), "An origin that may have a private address.", _origin, hidden=True)
    resolve: tuple[str, ...] = option(
        (), "Connect to this address for this host, without asking DNS.", _pinned_name, "HOST=ADDRESS"
    )
    witness: tuple[str, ...] = option(
        (), "An address that works, to show that a silent host is not the fault of our own network.", web_address, "URL"
    )
    set: tuple[str, ...] = option(
        (), "A Scrapy setting, such as DOWNLOAD_DELAY=1.", _setting, "NAME=VALUE", affects_verdict=False
    )

    config: str | None = option(
        None, "Read defaults and rules from this file, which may set any option.", text, "PATH", affects_verdict=False
    )
    rules: tuple[str, ...] = option((), "The file's rules, each as JSON.", text, hidden=True, sensitive=True)
    excluded: bool = option(False, "Set by a rule, for links that are not to be checked.", flag, hidden=True)

    db: str = option("linkcheck.db", "The SQLite file that keeps runs.", _named_store, "PATH", affects_verdict=False)
    resume: bool = option(
        False,
        "Finish the newest run of the same list and options, if it has work left.",
        flag,
        affects_verdict=False,
        harmless=True,
    )
    callback: str | None = option(
        None, "POST the results to this address, as JSON in batches.", web_address, "URL", affects_verdict=False
    )
    callback_secret: str | None = option(
        None,
        "Sign callbacks with this secret. env:NAME reads it from the environment, as does LINKCHECK_CALLBACK_SECRET.",
        secret_or_name,
        "SECRET",
        affects_verdict=False,
        sensitive=True,
    )
    callback_wait: float = option(
        30.0,
        "At the end of a run, how long to keep trying a callback that is down.",
        seconds,
        "S",
        affects_verdict=False,
        harmless=True,
    )

    def accepts(self, status: int) -> bool:
        return any(int(part[:3]) <= status <= int(part[-3:]) for each in self.accept for part in each.split(","))

    @property
    def needs_auth_host(self) -> bool:
        """It has credentials outside its rules, and does not say whose they are."""
        return not self.auth_host and (self.auth is not None or any(map(may_be_secret, self.header)))

    def auth_host_needed(self, why: str) -> OptionError:
        what = "--auth" if self.auth else f"the header {next(filter(may_be_secret, self.header)).partition(':')[0]}"
        return OptionError(f"{why}, so say which hosts get {what}: add --auth-host HOST, or --auth-host '*' for all")

    @cached_property
    def header_lines(self) -> dict[str, str]:
        """By lower-case name, with their secrets. Of one name the last counts. libcurl omits one with no value."""
        pairs = (line.partition(": ") for line in self.header)
        return {name.lower(): f"{name}: {with_secret(value)}".rstrip() for name, _, value in pairs}

    @cached_property
    def proxy_address(self) -> str | None:
        """As `Fetch.proxy` takes it."""
        return self.proxy and ("" if self.proxy == NO_PROXY else with_secret(self.proxy))

    @cached_property
    def settings(self) -> dict[str, str]:
        """The Scrapy settings of `set`."""
        return dict(entry.split("=", 1) for entry in self.set)

    @cached_property
    def witness_names(self) -> tuple[str, ...]:
        return tuple(url.host for url in map(parse_url, self.witness) if not url.host_is_address)

    @cached_property
    def connection_options(self) -> tuple[object, ...]:
        """Those that decide whether a host can be reached. A failure under one set says nothing of another."""
        return self.insecure, self.proxy, self.resolve, self.timeout
