"""Sets a libcurl handle up for a request."""

import math
import socket
from collections.abc import Set
from functools import partial
from typing import Any

import pycurl

from linkcheck.net.fetch import Fetch
from linkcheck.net.guard import AddressRules
from linkcheck.net.route import Route
from linkcheck.net.trust import SCHANNEL, options_for_chain, tls_options
from linkcheck.urls import Url

ENCODINGS = "gzip, deflate, br"
# What these rare options go back to. A handle that got any other is thrown away.
_USUAL: dict[int, Any] = {
    pycurl.ACCEPT_ENCODING: ENCODINGS,
    pycurl.CONNECTTIMEOUT: 0,
    pycurl.HTTP_CONTENT_DECODING: True,
    pycurl.LOW_SPEED_LIMIT: 0,
    pycurl.LOW_SPEED_TIME: 0,
    pycurl.OPT_CERTINFO: False,
    pycurl.PROXY: "",
    pycurl.SSL_VERIFYHOST: 2,
    pycurl.SSL_VERIFYPEER: True,
    pycurl.VERBOSE: False,
}


def new_handle(ca_file: str) -> pycurl.Curl:
    curl = pycurl.Curl()
    curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS | pycurl.PROTO_FTP)
    curl.setopt(pycurl.NOSIGNAL, True)
    for name, value in tls_options(ca_file).items():
        curl.setopt(name, value)
    if not SCHANNEL:  # Which refuses even to unset it.
        curl.unsetopt(pycurl.CAPATH)  # libcurl caches the trust store only without one.
    curl.setopt(pycurl.PROXY, "")  # The router has read the environment already.
    curl.setopt(pycurl.NOPROXY, "")
    curl.setopt(pycurl.PATH_AS_IS, True)
    curl.setopt(pycurl.ACCEPT_ENCODING, ENCODINGS)
    curl.setopt(pycurl.COOKIEFILE, "")  # Turns the cookie engine on.
    curl.setopt(pycurl.BUFFERSIZE, 65_536)
    # Each request brings its addresses, and libcurl walks this cache whenever one ends.
    curl.setopt(pycurl.DNS_CACHE_TIMEOUT, 2)
    return curl


def prepare(
    curl: pycurl.Curl, fetch: Fetch, route: Route, timeout: float, chain: bytes | None = None, *, traced: bool = False
) -> Set[int]:
    """Returns the rare options that were set, for `reset`."""
    url = fetch.url
    curl.setopt(pycurl.URL, url.wire)
    curl.setopt(pycurl.TIMEOUT_MS, math.ceil(timeout * 1000))
    curl.setopt(pycurl.HTTPHEADER, [header.encode() for header in fetch.headers])
    if route.addresses and not url.host_is_address:
        listed = ",".join(f"[{address}]" if ":" in address else address for address in route.addresses)
        curl.setopt(pycurl.RESOLVE, [f"+{url.host}:{url.port}:{listed}"])
    for cookie in fetch.cookies:
        curl.setopt(pycurl.COOKIELIST, cookie.encode("latin-1"))
    rare = _rare_options(fetch, route)
    if traced:
        rare[pycurl.VERBOSE] = True
    if traced and SCHANNEL:
        rare[pycurl.OPT_CERTINFO] = True  # Its trace does not show when a certificate expires.
    if chain:
        rare |= options_for_chain(chain)
    for name, value in rare.items():
        curl.setopt(name, value)
    return rare.keys()


def reset(curl: pycurl.Curl, rare: Set[int]) -> bool:
    """Returns whether the handle can serve again."""
    if not rare <= _USUAL.keys():
        return False
    for name in rare:
        curl.setopt(name, _USUAL[name])
    curl.setopt(pycurl.COOKIELIST, "ALL")
    return True


def is_forwarded(url: Url, route: Route) -> bool:
    """A web proxy is asked for the whole address, unless it only makes a tunnel."""
    return url.scheme == "http" and route.proxy is not None and not route.proxy.lower().startswith("socks")


def request_target(url: Url, route: Route) -> str:
    return url.wire if is_forwarded(url, route) else url.target


def _rare_options(fetch: Fetch, route: Route) -> dict[int, Any]:
    options: dict[int, Any] = {}
    if route.proxy:
        options[pycurl.PROXY] = route.proxy
    if route.single_use and is_forwarded(fetch.url, route):
        options |= {pycurl.FRESH_CONNECT: True, pycurl.FORBID_REUSE: True}
    if "%" in fetch.url.target and fetch.url.scheme != "ftp":
        # libcurl would put the escapes in capitals.
        options[pycurl.REQUEST_TARGET] = request_target(fetch.url, route)
    if route.guarded:
        options[pycurl.OPENSOCKETFUNCTION] = partial(_open_if_public, fetch.rules)
    if credentials := fetch.url.credentials:
        options[pycurl.USERNAME], options[pycurl.PASSWORD] = (part.replace(b"\0", b"") for part in credentials)
    if fetch.body is not None:
        options[pycurl.POSTFIELDS] = fetch.body
    if fetch.method == "HEAD":
        options[pycurl.NOBODY] = True
    elif fetch.method != "GET":
        options[pycurl.CUSTOMREQUEST] = fetch.method
    if not fetch.verify:
        options |= {pycurl.SSL_VERIFYPEER: False, pycurl.SSL_VERIFYHOST: 0}
    if fetch.http1:
        options[pycurl.HTTP_VERSION] = pycurl.CURL_HTTP_VERSION_1_1
    if fetch.afresh:
        options[pycurl.FRESH_CONNECT] = True
    if fetch.spool:
        options[pycurl.ACCEPT_ENCODING] = "gzip"  # Readers of archives know no other.
    if fetch.spool or not fetch.decompress:
        options[pycurl.HTTP_CONTENT_DECODING] = False
    if fetch.silence:
        seconds = math.ceil(fetch.silence)
        options |= {pycurl.CONNECTTIMEOUT: seconds, pycurl.LOW_SPEED_TIME: seconds, pycurl.LOW_SPEED_LIMIT: 1}
    return options


def _open_if_public(rules: AddressRules, _purpose: int, address: Any) -> socket.socket | int:
    """The router has vetted the addresses it gave; this vets the one that libcurl really connects to."""
    try:
        if rules.is_public(address.addr[0]):
            return socket.socket(address.family, address.socktype, address.protocol)
    except OSError:
        pass
    return int(pycurl.SOCKET_BAD)
