"""The address guard: no request reaches a non-public address that the user did not name."""

import ipaddress
from collections.abc import Iterable

from webjig.errors import UsageError
from webjig.page.urls import absolute, endpoint_of

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

# Named here since `is_global` misjudges them in some Python versions.
_NEVER_PUBLIC = [
    ipaddress.ip_network(n) for n in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")
]
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


def _parse(address: str) -> Address:
    """The address, or the IPv4 address that it stands for."""
    parsed = ipaddress.ip_address(address.strip("[]").partition("%")[0])
    if isinstance(parsed, ipaddress.IPv6Address):
        if parsed in _NAT64:
            return ipaddress.IPv4Address(int(parsed) & 0xFFFFFFFF)
        return parsed.ipv4_mapped or parsed.sixtofour or parsed
    return parsed


def is_public(address: str) -> bool:
    parsed = _parse(address)
    if parsed.is_multicast or (parsed.version == 6 and parsed not in _GLOBAL_UNICAST):
        return False
    return parsed.is_global and not any(parsed in network for network in _NEVER_PUBLIC)


class AddressGuard:
    """`allowed` holds what the user named: HOST, HOST:PORT, or a network such as 10.0.0.0/8."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        self._endpoints: set[tuple[str, int | None]] = set()
        self._networks: list[ipaddress.IPv4Network | ipaddress.IPv6Network] = []
        for entry in allowed:
            try:
                self._networks.append(ipaddress.ip_network(entry, strict=False))
            except ValueError:
                url = absolute(entry if "://" in entry else f"http://{entry}")
                if url is None or not url.startswith("http") or ("/" in entry and "://" not in entry):
                    raise UsageError(f"{entry!r} is not a HOST, a HOST:PORT or a network") from None
                host, port = endpoint_of(url)
                self._endpoints.add((host, port if ":" in entry.rpartition("]")[2] else None))

    def trust(self, host: str, port: int) -> None:
        self._endpoints.add((host, port))

    def trusts(self, host: str, port: int) -> bool:
        """Whether the user named this host, as a URL writes it, so that its address does not matter."""
        return (host, port) in self._endpoints or (host, None) in self._endpoints

    def permits(self, host: str, port: int, address: str) -> bool:
        """Whether a request for that host and port may connect to this address."""
        if self.trusts(host, port) or is_public(address):
            return True
        return any(_parse(address) in network for network in self._networks)
