"""Giving up early on a site that has stopped answering, since each of its pages would cost every retry's timeout."""

from collections.abc import Callable
from dataclasses import dataclass, field

from webjig.crawl.ipc.messages import Failure
from webjig.page.urls import site_of

NO_ANSWER = ("timed out", "connection refused", "can't connect", "connection lost", "host not found")
DIFFERENT_PAGES = 4  # that must fail with no answer in between, so that a few slow pages don't count
PATIENCE_SECONDS = 30  # long enough for a server to restart
GIVEN_UP_SECONDS = 300


@dataclass
class _Silence:
    since: float
    urls: set[str] = field(default_factory=set)
    reason: str = ""
    given_up_at: float | None = None


class DeadSites:
    def __init__(self, timeout: float, clock: Callable[[], float]) -> None:
        self._patience, self._clock = min(PATIENCE_SECONDS, timeout), clock
        self._silent: dict[str, _Silence] = {}

    def note(self, url: str, failure: Failure | None) -> None:
        """Takes each page's result."""
        if failure is None or failure.reason not in NO_ANSWER:
            if self._silent:
                self._silent.pop(site_of(url), None)
            return
        now = self._clock()
        silence = self._silent.setdefault(site_of(url), _Silence(now))
        if silence.given_up_at is None:
            silence.urls.add(url)
            if len(silence.urls) >= DIFFERENT_PAGES and now - silence.since >= self._patience:
                silence.reason, silence.given_up_at = failure.reason, now

    def failure_for(self, url: str) -> Failure | None:
        silence = self._silent.get(site_of(url)) if self._silent else None
        if silence is None or silence.given_up_at is None:
            return None
        if self._clock() > silence.given_up_at + GIVEN_UP_SECONDS:
            del self._silent[site_of(url)]
            return None
        return Failure(silence.reason, "not requested, since the site has stopped answering")
