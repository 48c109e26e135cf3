"""Which hosts this node may make requests to by itself."""

import math
from collections.abc import Callable
from dataclasses import replace

from webjig.crawl.commit.batch import Share
from webjig.frontier.politeness import Manners


class Territory:
    """All hosts, or those that `holds` accepts. The coordinator's own thread uses it."""

    def __init__(self, manners: Callable[[str], Manners], holds: Callable[[str], bool] = bool) -> None:
        self._manners, self._holds = manners, holds

    @property
    def until(self) -> float:
        """When its rights lapse unless they are renewed, by the machine's clock."""
        return math.inf

    def holds(self, host: str) -> bool:
        return self._holds(host)

    def manners(self, host: str) -> Manners:
        return self._manners(host)

    def change(self, host: str, share: Share) -> None:
        """Only leases change."""


class LeasedTerritory(Territory):
    def __init__(self, manners: Callable[[str], Manners], until: Callable[[], float]) -> None:
        self._shares: dict[str, Share] = {}
        self._until = until
        super().__init__(manners, self._shares.__contains__)

    @property
    def until(self) -> float:
        return self._until()

    def manners(self, host: str) -> Manners:
        if (share := self._shares.get(host)) is None:
            return replace(self._manners(host), per_host=0)
        return replace(
            self._manners(host), per_host=share.connections, part=share.connections / share.of_connections
        )

    def change(self, host: str, share: Share) -> None:
        self._shares[host] = share
        if not share.connections:
            del self._shares[host]
