"""Dropping repeated links early. Most links of a page were on earlier pages too."""

from array import array

from webjig.crawl.changes.visits import Links

MOST_REMEMBERED = 20_000  # as URLs; older ones are remembered by their hashes
MOST_SLOTS = 2**21  # of 12 bytes each


class _HashedDepths:
    """A depth for each 64-bit hash. The hash chooses one slot, and takes it from any other."""

    def __init__(self, slots: int) -> None:
        self.hashes, self.depths, self.added = array("q", [0]) * slots, array("i", [0]) * slots, 0

    def get(self, hashed: int) -> int:
        slot = hashed % len(self.hashes)
        return self.depths[slot] if self.hashes[slot] == hashed else -1

    def add(self, hashed: int, depth: int) -> None:
        if hashed and depth > self.get(hashed):
            slot = hashed % len(self.hashes)
            self.hashes[slot], self.depths[slot] = hashed, min(depth, 2**31 - 1)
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
            for hashed, depth in zip(smaller.hashes, smaller.depths, strict=True):
                older.add(hashed, depth)
        for url, depth in self._depths.items():
            older.add(hash(url), depth)
        self._older, self._depths = older, {}
