"""What became of a URL and why, and how each host fared."""

import time
from collections import Counter
from dataclasses import dataclass, field

from webjig.crawl.commit.admission import TOO_DEEP
from webjig.frontier import contract as states
from webjig.frontier.scope import WIDTHS, Scope, is_guess
from webjig.frontier.traps import trap_in
from webjig.page.urls import host_of
from webjig.store.crawls import pages, runs
from webjig.store.crawls.problems import problems_on
from webjig.store.database import Connection

_LONGEST_PATH = 50


@dataclass(frozen=True)
class UrlStatus:
    url: str
    run: int
    crawl: str
    state: str  # a page's state, or "out of scope", or "not found"
    explanation: str
    status: int | None = None
    depth: int | None = None
    path: list[str] = field(default_factory=list)  # the pages that led to it, from a seed
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Run {self.run} of {self.crawl}: {self.explanation}"]
        if self.depth is not None:
            lines.append(f"  found at depth {self.depth}, through:" if self.path else "  it is a seed")
        return "\n".join(
            [*lines, *(f"    {url}" for url in self.path), *(f"  {text}" for text in self.problems)]
        )


def statuses_in(connection: Connection, run: runs.Run, url: str) -> list[UrlStatus]:
    """One for each request that the run has had for that URL."""
    return [status_of(connection, run, url, row) for row in pages.requests_for(connection, run.id, url)]


def status_of(connection: Connection, run: runs.Run, url: str, row: pages.PageRow) -> UrlStatus:
    found = problems_on(connection, run.id, url)
    texts = [": ".join(filter(None, (p.kind, p.template, p.field, p.reason))) for p in found]
    path, source = list[str](), row.found_on
    while source and source not in path and len(path) < _LONGEST_PATH:
        path.insert(0, source)
        parent = pages.plain_request(connection, run.id, source)
        source = parent.found_on if parent else None
    return UrlStatus(url, run.id, run.name, row.state, _in_words(row), row.status, row.depth, path, texts)


def _in_words(row: pages.PageRow) -> str:
    state, status, reason, detail, attempts, due_at, *_ = row
    cause = f"{reason} ({detail})" if detail else reason
    match state:
        case states.DONE:
            return f"fetched (HTTP {status}); " + (
                f"scraped by {detail}" if detail else "no template ran on it"
            )
        case states.UNCHANGED:
            return f"unchanged since an earlier pass: {reason}"
        case states.REDIRECTED:
            return f"redirected to {detail}"
        case states.FAILED:
            return f"failed after {attempts} attempt{'s' * (attempts != 1)}: {cause}"
        case states.SKIPPED:
            return f"skipped, kept out by: {cause}"
        case states.WAITING:
            return f"waiting until {time.strftime('%H:%M:%S', time.localtime(due_at))} to be tried again: {cause}"
        case states.CUT if reason and is_guess(reason):
            return f"not fetched, kept out by: {reason}"
        case states.CUT:
            return f"not fetched: beyond {reason}" + " by its shortest path" * (reason == TOO_DEEP)
    return "queued, and not fetched yet"


def why_not_queued(run: runs.Run, scope: Scope, url: str) -> UrlStatus:
    """For a URL that the run never queued."""
    widest = max((scope.links_from(f"http://{site}/") for site in scope.sites), key=WIDTHS.index)
    rule = scope.refusal(url, "site") or trap_in(url) or scope.refusal(url, widest)
    if rule:
        return UrlStatus(
            url, run.id, run.name, "out of scope", f"not queued; a link to it is kept out by: {rule}"
        )
    so_far = " so far" * (run.state != runs.FINISHED)
    unless = ", except perhaps with nofollow" * bool(run.plan.nofollow)
    return UrlStatus(
        url, run.id, run.name, "not found", f"in scope, but no fetched page has linked to it{so_far}{unless}"
    )


def host_report(connection: Connection, run: int) -> dict[str, dict[str, dict[str, int]]]:
    """Each host's pages by state and by HTTP status, the busiest host first."""
    by_state: dict[str, Counter[str]] = {}
    by_status: dict[str, Counter[str]] = {}
    for url, state, status in pages.outcomes(connection, run):
        by_state.setdefault(host := host_of(url), Counter())[state] += 1
        if status:
            by_status.setdefault(host, Counter())[str(status)] += 1
    busiest = sorted(by_state, key=lambda host: -by_state[host].total())
    return {
        host: {"pages": dict(by_state[host]), "statuses": dict(by_status.get(host, {}))} for host in busiest
    }
