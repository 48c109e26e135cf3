"""The crawler's certificate authorities and proxies, for sinks that speak HTTP."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Proxy = str | Sequence[str] | None


@dataclass(frozen=True)
class Network:
    ca_file: str | None = None
    proxy: Proxy = None
    # By host: its own proxy if it has one, and whether its certificate is verified.
    of_host: Callable[[str], tuple[Proxy, bool]] = field(default=lambda host: (None, True))


_current = Network()


def use_network(network: Network) -> None:
    """For the whole process, since a sink is made from its URL alone, in threads that outlast a crawl."""
    global _current
    _current = network


def current_network() -> Network:
    return _current
