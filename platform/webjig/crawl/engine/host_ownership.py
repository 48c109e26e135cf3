"""Which hosts this node may make requests to by itself."""

import math
from collections.abc import Callable
from dataclasses import replace

from webjig.crawl.commit.batch import HostShare
from webjig.frontier.politeness import PolitenessPolicy


class HostOwnership:
    """All hosts, or those that `holds` accepts. The coordinator's own thread uses it."""

    def __init__(
        self, politeness: Callable[[str], PolitenessPolicy], holds: Callable[[str], bool] = bool
    ) -> None:
        self._politeness, self._holds = politeness, holds

    @property
    def until(self) -> float:
        """When its rights lapse unless they are renewed, by the machine's clock."""
        return math.inf

    def holds(self, host: str) -> bool:
        return self._holds(host)

    def politeness(self, host: str) -> PolitenessPolicy:
        return self._politeness(host)

    def change(self, host: str, share: HostShare) -> None:
        """Only leases change."""


class LeasedHostOwnership(HostOwnership):
    def __init__(self, politeness: Callable[[str], PolitenessPolicy], until: Callable[[], float]) -> None:
        self._shares: dict[str, HostShare] = {}
        self._until = until
        super().__init__(politeness, self._shares.__contains__)

    @property
    def until(self) -> float:
        return self._until()

    def politeness(self, host: str) -> PolitenessPolicy:
        if (share := self._shares.get(host)) is None:
            return replace(self._politeness(host), per_host=0)
        return replace(
            self._politeness(host), per_host=share.connections, part=share.connections / share.of_connections
        )

    def change(self, host: str, share: HostShare) -> None:
        self._shares[host] = share
        if not share.connections:
            del self._shares[host]
