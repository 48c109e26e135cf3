"""Dropping repeated links early. Most links of a page were on earlier pages too."""

from array import array
from collections.abc import Iterable
from itertools import compress

from webjig.crawl.changes.visits import Links

MOST_REMEMBERED = 20_000  # as URLs; older ones are remembered by their hashes
MOST_SLOTS = 2**21  # of 12 bytes each
_DEEPEST = 2**31 - 1


class _HashedDepths:
    """A depth for each 64-bit hash. The hash chooses one slot, and takes it from any other."""

    def __init__(self, slots: int) -> None:
        self.hashes, self.depths, self.added = array("q", [0]) * slots, array("i", [0]) * slots, 0

    def get(self, hashed: int) -> int:
        slot = hashed % len(self.hashes)
        return self.depths[slot] if self.hashes[slot] == hashed else -1

    def update(self, pairs: Iterable[tuple[int, int]]) -> None:
        hashes, depths, slots = self.hashes, self.depths, len(self.hashes)
        for hashed, depth in pairs:
            slot = hashed % slots
            if hashed and (hashes[slot] != hashed or depths[slot] < depth):
                hashes[slot], depths[slot] = hashed, depth if depth < _DEEPEST else _DEEPEST
                self.added += 1


class RecentLinks:
    """What it lets through must be committed in order, or it must be discarded."""

    def __init__(self) -> None:
        self._depths: dict[str, int] = {}  # the most depth left that each URL was let through with
        self._older: _HashedDepths | None = None

    def unreported(self, links: Links, depth_left: int) -> Links:
        """The links without those that would tell the frontier nothing."""
        if len(self._depths) > MOST_REMEMBERED:
            self._keep_only_hashes()
        depths = self._depths
        found = [url for url in links.found if depths.get(url, -1) < depth_left]
        depths.update(dict.fromkeys(found, depth_left))
        if older := self._older:
            found = [url for url in found if older.get(hash(url)) < depth_left]
        return Links(found, links.follows, links.listed)

    def _keep_only_hashes(self) -> None:
        older = self._older or _HashedDepths(MOST_SLOTS // 16)
        if len(older.hashes) < min(4 * older.added, MOST_SLOTS):
            smaller, older = older, _HashedDepths(4 * len(older.hashes))
            older.update(compress(zip(smaller.hashes, smaller.depths, strict=True), smaller.hashes))
        older.update(zip(map(hash, self._depths), self._depths.values(), strict=True))
        self._older, self._depths = older, {}
