"""Crawls that wait for their servers: one slow host, and a thousand hosts at the default delay."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from servers import slow_server
from shop_runs import WEBJIG, run

DEFAULT_DELAY = 0.5
Crawl = Callable[[str], object]


def with_flags(*flags: object) -> Crawl:
    return lambda folder: run(WEBJIG, "crawl", *flags, folder=folder)


def requests_of(
    crawl: Crawl, hosts: int, pages: int, seconds: float, databases: Sequence[str] = ("webjig.db",)
) -> dict[str, list[float]]:
    """By host, when it got each request of a crawl of that many pages on each."""
    with tempfile.TemporaryDirectory() as folder:
        log, times = Path(folder, "requests.log"), defaultdict(list)
        with slow_server(hosts, seconds, log) as origins:
            seeds = [f"{origin}/[1-{pages}]" for origin in origins]
            script = [{"do": "extract", "fields": {"title": "//h1"}}, {"do": "emit"}]
            template = {"name": "t", "url_pattern": ".", "seeds": seeds, "key": ["title"], "script": script}
            Path(folder, "t.json").write_text(json.dumps(template))
            for database in databases:
                run(WEBJIG, "template", "add", "t.json", "--db", database, folder=folder)
            crawl(folder)
        exports = (run(WEBJIG, "export", "--db", database, folder=folder)[1] for database in databases)
        if sum(export.count("\n") for export in exports) != hosts * pages:
            raise SystemExit("records are missing")
        for host, moment in map(str.split, log.read_text().splitlines()):
            times[host].append(float(moment))
    return times


def rate(times: dict[str, list[float]]) -> float:
    """Requests a second, from the first that the servers got to the last."""
    moments = [moment for own in times.values() for moment in own]
    return (len(moments) - 1) / (max(moments) - min(moments))


def measure() -> Iterator[tuple[str, str]]:
    one, five = (rate(requests_of(with_flags("--delay", 0, "--per-host", n), 1, 300, 0.1)) for n in (1, 5))
    yield "100 ms a page, 5 connections against 1", f"{five / one:.2f} x ({five:.1f} and {one:.1f} pages/s)"
    unbounded = rate(requests_of(with_flags("--delay", 0), 1000, 40, 0))
    polite = requests_of(with_flags(), 1000, 40, 0)
    allowed = min(unbounded, 1000 / DEFAULT_DELAY)
    gap = min(later - earlier for own in polite.values() for earlier, later in pairwise(own))
    yield (
        "1,000 hosts at the default delay",
        f"{rate(polite) / allowed:.0%} of the {allowed:,.0f} pages/s allowed"
        f" ({unbounded:,.0f} with no delay); shortest gap {gap:.3f} s",
    )
