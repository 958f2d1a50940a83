"""One name to its addresses, through the system's resolver. Everything here blocks.

libcurl could do this, but it reports "no such name" and "the resolver failed" alike, and those are different verdicts.
"""

import errno
import socket
from secrets import token_hex
from typing import NamedTuple

from linkcheck.net.nameservers import NameServers, NoReply, records
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import Trouble

_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}
_NOWHERE = {"0.0.0.0", "::"}


class Answer(NamedTuple):
    addresses: tuple[str, ...] = ()
    finding: Finding | None = None  # Why there are none.
    trouble: Trouble | None = None
    may_be_overload: bool = False


class Inventions(NamedTuple):
    """The addresses that a made-up name gets."""

    by_resolver: frozenset[str] = frozenset()
    by_search_domain: frozenset[str] = frozenset()


def look_up(host: str, servers: NameServers, witnesses: tuple[str, ...]) -> Answer:
    try:
        if not (found := _addresses_of(host)):
            if not servers.work(host, witnesses):
                why = "it knows no other name either, not even the root's, so it may be cut off"
                return resolver_failed(host, why)
            # The first answer may date from a moment when the network was lacking, or be half of one that was refused.
            if (count := records(host, "A")) is None:
                return no_such_host(host)
            if not (found := _addresses_of(host)):
                return resolver_failed(host, "its answers differ", overload=True) if count else no_such_host(host)
    except NoReply:
        return resolver_failed(host, "no name server answers", overload=True)
    except OSError as error:
        return resolver_failed(host, error.strerror, overload=True)
    if not (addresses := tuple(address for address in dict.fromkeys(found) if address not in _NOWHERE)):
        message = f"{host} has the address {found[0]}, which is how a DNS filter blocks a name."
        return Answer(finding=Finding(Reason.NETWORK_INTERCEPTED, message), trouble=Trouble.DNS_FILTER)
    servers.knew(host)
    if usable := tuple(address for address in addresses if ":" not in address or _has_ipv6_route(address)):
        return Answer(usable)
    message = f"{host} has only IPv6 addresses, and this machine has no route to them."
    return Answer(finding=Finding(Reason.OUR_NETWORK, message))


def find_inventions() -> Inventions | None:
    """None if the resolver failed. The name is under .com, since resolvers that invent spare the reserved domains."""
    name = f"linkcheck-{token_hex(10)}.com"
    try:
        found = frozenset(_addresses_of(name))
        return (
            Inventions(by_resolver=found) if found and _addresses_of(f"{name}.") else Inventions(by_search_domain=found)
        )
    except OSError:
        return None


def no_such_host(host: str) -> Answer:
    return Answer(finding=Finding(Reason.NO_SUCH_HOST, f"The name {host.rstrip('.')} does not exist."))


def resolver_failed(host: str, why: str | None, *, overload: bool = False) -> Answer:
    message = f"The DNS resolver could not look up {host}: {(why or 'failed').lower()}."
    return Answer(finding=Finding(Reason.RESOLVER_FAILURE, message), may_be_overload=overload)


def _addresses_of(host: str) -> list[str]:
    try:
        return [str(entry[4][0]) for entry in socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)]
    except socket.gaierror as error:
        if error.errno not in _NO_SUCH_NAME:
            raise
        return []


def _has_ipv6_route(address: str) -> bool:
    """Without this, our own lack of IPv6 would hide what the host's IPv4 address said. No packet is sent."""
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))
    except OSError as error:
        return error.errno in (errno.EMFILE, errno.ENFILE)
    return True
