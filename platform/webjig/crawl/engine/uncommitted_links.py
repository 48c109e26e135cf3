"""Keeping the order of priorities: a page must not start while a link that outranks it awaits its commit."""

from collections.abc import Callable

from webjig.crawl.changes.visits import Links
from webjig.frontier.contract import Entry
from webjig.page.urls import host_of

ExpectedPriority = Callable[[str], float]


class UncommittedLinks:
    """`expected` gives the highest priority that admission may give a URL. It is None if that is always 0.

    Only the links' own hosts wait, unless the order is to hold `across_hosts`.
    """

    def __init__(self, expected: ExpectedPriority | None, across_hosts: bool) -> None:
        self._expected = expected
        self._group: Callable[[str], str] = (lambda url: "") if across_hosts else host_of
        self._gathered: dict[str, float] = {}  # the highest priority, by host
        self._committing: dict[str, float] = {}

    def add(self, links: Links) -> None:
        priorities: list[tuple[str, float]] = [
            (follow.url, follow.priority) for follow in links.follows if follow.priority
        ]
        if self._expected:
            unranked = (*links.found, *(url for url, _ in links.listed))
            unranked += tuple(follow.url for follow in links.follows if not follow.priority)
            priorities += [(url, self._expected(url)) for url in unranked]
        for url, priority in priorities:
            group = self._group(url)
            self._gathered[group] = max(priority, self._gathered.get(group, priority))

    def outrank(self, entry: Entry) -> bool:
        if not (self._gathered or self._committing):
            return False
        group, own = self._group(entry.url), entry.priority
        return max(self._gathered.get(group, own), self._committing.get(group, own)) > own

    def commit_begins(self) -> None:
        self._committing, self._gathered = self._gathered, {}

    def commit_ends(self) -> None:
        self._committing = {}
