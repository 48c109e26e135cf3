"""The crawler's certificate authorities and proxies, for sinks that speak HTTP."""

from contextvars import ContextVar

import msgspec

Proxy = str | list[str] | None


class Network(msgspec.Struct, frozen=True):
    ca_file: str | None = None
    proxy: Proxy = None
    hosts: dict[str, tuple[Proxy, bool]] = {}  # without "www."

    def of_host(self, host: str) -> tuple[Proxy, bool]:
        """Its own proxy if it has one, and whether its certificate is verified."""
        return self.hosts.get(host.removeprefix("www."), (None, True))


_current = Network()
_of_thread: ContextVar[Network] = ContextVar("network")


def use_network(network: Network) -> None:
    """For the whole process, since a sink is made from its URL alone, in threads that outlast a crawl."""
    global _current
    _current = network


def keep_network(network: Network) -> None:
    """For this thread, whatever a later manager or crawl sets."""
    _of_thread.set(network)


def current_network() -> Network:
    return _of_thread.get(_current)
