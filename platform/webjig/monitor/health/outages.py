"""Alarms for sites that could not be read, each with its cause."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from webjig.frontier.contract import NOT_FOUND
from webjig.monitor.health.alarms import Alarm
from webjig.monitor.health.profile import EXAMPLES

DOWN, BLOCKED, LOGIN, ROBOTS, MISSING, BLANK = "down", "blocked", "login", "robots", "not-found", "blank"
SHARE = 0.2  # of a site's seeds or records; a smaller outage is a warning
_CAUSES = {
    DOWN: "the site is down",
    BLOCKED: "the site refuses the crawler",
    LOGIN: "the login does not work",
    ROBOTS: "robots.txt forbids the crawl",
    MISSING: "the seeds are not found",
    BLANK: "pages have lost their content, as during maintenance",
    "unreadable": "pages can't be read",
}
_NETWORK = (
    "HTTP 5",
    "HTTP 408",
    "robots.txt:",
    "timed out",
    "connection",
    "network error",
    "can't connect",
    "host ",
    "TLS",
    "proxy",
    "body cut",
)


class Unread(NamedTuple):
    url: str
    reason: str
    is_seed: bool
    records: int  # of the template, that it gives or leads to


def kind_of_failure(reason: str) -> str:
    if reason in NOT_FOUND:
        return MISSING
    if reason in (
        "HTTP 401",
        "HTTP 403",
        "HTTP 407",
        "HTTP 429",
        "HTTP 451",
        "blocked",
        "robots.txt: HTTP 429",
    ):
        return BLOCKED
    if reason in ("login failed", "not signed in"):
        return LOGIN
    if reason.startswith(_NETWORK):
        return DOWN
    return ROBOTS if reason == "robots.txt" else BLANK if reason.startswith("lost all") else "unreadable"


def describe(pages: Sequence[Unread]) -> str:
    reasons = Counter(page.reason for page in pages).most_common(3)
    causes = ", ".join(reason if len(reasons) == 1 else f"{count:,} x {reason}" for reason, count in reasons)
    return f"{len(pages):,} page{'s' * (len(pages) != 1)} could not be read ({causes})"


def outage_alarm(template: str, unread: Sequence[Unread], seeds: int, records: int) -> Alarm | None:
    """`seeds` and `records` count the site's. One seed that is not found is a page that has gone, like any other."""
    pages = [page for page in unread if page.reason not in NOT_FOUND]
    missing_seeds = [page for page in unread if page.is_seed and page.reason in NOT_FOUND]
    unread_seeds, affected = sum(page.is_seed for page in pages), sum(page.records for page in pages)
    if seeds and len(missing_seeds) >= seeds:
        pages = missing_seeds
    elif not (
        unread_seeds >= max(1, SHARE * seeds) or affected >= max(min(3, records or 1), SHARE * records)
    ):
        return None
    kinds = Counter(kind_of_failure(page.reason) for page in pages)
    kind = kinds.most_common(1)[0][0]
    examples = sorted(
        (page for page in pages if kind_of_failure(page.reason) == kind), key=lambda page: not page.is_seed
    )
    return Alarm(
        template,
        None,
        kind,
        f"{_CAUSES[kind]}: {describe(pages)}",
        [page.url for page in examples[:EXAMPLES]],
    )
