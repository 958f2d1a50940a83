"""Which addresses a request may connect to."""

from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Self

from linkcheck.options import Options

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Python's own list of special ranges has grown between patch releases; Azure's host agent is on a public address.
_ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "168.63.129.16/32")))


@dataclass(frozen=True, slots=True)
class AddressRules:
    trusted: bool = True  # The link is the user's own, not a stranger's.
    allow_private: bool = False
    public_networks: tuple[str, ...] = ()
    open_origins: tuple[str, ...] = ()
    pinned: tuple[str, ...] = ()  # HOST=ADDRESS,ADDRESS

    @classmethod
    def of(cls, options: Options, *, trusted: bool) -> Self:
        return cls(trusted, options.allow_private, options.allow_network, options.allow_origin, options.resolve)

    def is_public(self, address: str) -> bool:
        return _is_public(address, self.public_networks)

    def pinned_addresses(self, host: str) -> tuple[str, ...] | None:
        for entry in self.pinned:
            name, _, addresses = entry.partition("=")
            if name == host:
                return tuple(addresses.split(","))
        return None


@lru_cache(maxsize=4096)
def _is_public(text: str, public_networks: tuple[str, ...]) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        address = _embedded_ipv4(address) or address
    if any(address in ip_network(network) for network in public_networks):
        return True
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in net for net in _ALSO_PRIVATE)


def _embedded_ipv4(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour
