"""Hosts that a browser asks only over https: those on Chromium's preload list, and those that say so (RFC 6797)."""

import re

from linkcheck.urls import Url
from linkcheck.verdicts.evidence import Reply

_MAX_AGE = re.compile(r"""max-age\s*=\s*"?0*[1-9]""", re.IGNORECASE)


def over_https(url: Url) -> Url:
    return url._replace(scheme="https", port=443 if url.port == 80 else url.port)


def is_upgraded(url: Url, strict_hosts: tuple[str, ...] = ()) -> bool:
    """`strict_hosts` come from `strict_hosts_of`."""
    if url.scheme != "http" or url.host_is_address:
        return False
    host = url.host.rstrip(".")
    if any(host == each or (each.startswith(".") and host.endswith(each)) for each in strict_hosts):
        return True
    from hstspreload import in_hsts_preload  # Many lists have no http link.

    return bool(in_hsts_preload(host.encode()))


def strict_hosts_of(url: Url, reply: Reply) -> tuple[str, ...]:
    """The host if its reply insists on https, and with a leading dot if that holds for its subdomains."""
    policy = reply.headers.get("strict-transport-security", "")
    if url.scheme != "https" or not _MAX_AGE.search(policy):
        return ()
    host = url.host.rstrip(".")
    return (host, f".{host}") if "includesubdomains" in policy.lower() else (host,)
