"""Options for how links are fetched, and where results are kept and sent."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Any

from linkcheck.options.declare import flag, one_line, option, seconds, secret_or_name, text, whole_number
from linkcheck.urls import parse_url
from linkcheck.version import VERSION

MAX_TIMEOUT = 3600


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


@dataclass(frozen=True)
class FetchOptions:
    timeout: float = option(20.0, "Seconds allowed for each request.", _timeout, "S")
    retries: int = option(2, "How often to try again after a fault that may pass.", whole_number(0, 20), "N")
    user_agent: str = option(
        f"Mozilla/5.0 (compatible; linkcheck/{VERSION})", "The User-Agent header to send.", one_line, "UA"
    )
    robots: bool = option(False, "Skip links that the site's robots.txt forbids.", flag)
    allow_private: bool = option(
        False, "Let redirects, fetched lists and other people's links lead to private addresses.", flag
    )
    allow_network: tuple[str, ...] = option((), "Treat this range of private addresses as public.", _network, "CIDR")
    allow_origin: tuple[str, ...] = option((), "An origin that may have a private address.", _origin, hidden=True)
    resolve: tuple[str, ...] = option(
        (), "Connect to this address for this host, without asking DNS.", _pinned_name, "HOST=ADDRESS"
    )
    set: tuple[str, ...] = option(
        (), "A Scrapy setting, such as DOWNLOAD_DELAY=1.", _setting, "NAME=VALUE", affects_verdict=False
    )

    db: str = option("linkcheck.db", "The SQLite file that keeps runs.", text, "PATH", affects_verdict=False)
    resume: bool = option(False, "Finish the newest run of the same list and options.", flag, affects_verdict=False)
    callback: str | None = option(
        None, "POST the results to this address, as JSON in batches.", web_address, "URL", affects_verdict=False
    )
    callback_secret: str | None = option(
        None,
        "Sign callbacks with this secret. env:NAME reads it from the environment, as does LINKCHECK_CALLBACK_SECRET.",
        secret_or_name,
        "SECRET",
        affects_verdict=False,
    )
    callback_wait: float = option(
        30.0,
        "At the end of a run, how long to keep trying a callback that is down.",
        seconds,
        "S",
        affects_verdict=False,
    )
