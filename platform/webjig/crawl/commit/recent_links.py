"""Dropping repeated links early. Most links of a page were on earlier pages too."""

from webjig.crawl.changes.visits import Links

MOST_REMEMBERED = 100_000


class RecentLinks:
    """What it lets through must be committed in order, or it must be discarded."""

    def __init__(self) -> None:
        self._depths: dict[str, int] = {}  # the most depth left that each URL was let through with

    def unreported(self, links: Links, depth_left: int) -> Links:
        """The links without those that would tell the frontier nothing."""
        if len(self._depths) > MOST_REMEMBERED:
            self._depths.clear()
        depths = self._depths
        found = [url for url in links.found if depths.get(url, -1) < depth_left]
        depths.update(dict.fromkeys(found, depth_left))
        return Links(found, links.follows, links.listed)
