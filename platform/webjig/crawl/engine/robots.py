"""Getting each origin's robots.txt before anything else there."""

import logging
from collections import Counter
from collections.abc import Callable

from webjig.crawl.ipc.messages import Failure, Result
from webjig.crawl.settings import Settings
from webjig.fetch.retries import back_off
from webjig.frontier.robots import FRESH_SECONDS, UNREACHABLE_SECONDS, Robots
from webjig.page.urls import host_of, origin_of

log = logging.getLogger("webjig")
_MORE_RETRIES_FOR_A_LIVE_SERVER = 2
_MOST_KEPT = 50_000
_AS_IF_MISSING = ("too many redirects", "bad redirect", "body too large", "body damaged")


class RobotsCache:
    def __init__(self, settings: Settings, clock: Callable[[], float]) -> None:
        self._settings, self._clock = settings, clock
        self._known: dict[str, Robots] = {}
        self._asked: set[str] = set()
        self._attempts: Counter[str] = Counter()
        self.wanted: list[str] = []  # origins whose robots.txt the coordinator is to fetch

    def awaited(self, url: str) -> str | None:
        """The URL's origin, if its rules are not known yet. They are then asked for."""
        if not self._settings.robots:
            return None
        origin = origin_of(url)
        known = self._known.get(origin)
        if known and known.expires_at > self._clock():
            return None
        if origin not in self._asked:
            self._asked.add(origin)
            self.wanted.append(origin)
        return origin

    def failure_for(self, url: str) -> Failure | None:
        """For a URL whose rules are known."""
        robots = self._known.get(origin_of(url))
        if robots and robots.failure:
            return Failure(robots.failure, robots.failure_detail, refused=robots.refused)
        return Failure("robots.txt", refused=True) if robots and not robots.allows(url) else None

    def crawl_delay(self, origin: str) -> float:
        return self._known[origin].crawl_delay

    def fetched(self, origin: str, result: Result) -> float | None:
        """The seconds after which to try again, or None if the matter is settled."""
        failure, status, now = result.failure, result.status, self._clock()
        if failure is None:
            site = self._settings.for_host(host_of(f"{origin}/"))
            robots = Robots.parse(result.content, (site and site.user_agent) or self._settings.agent, now)
            if robots.crawl_delay > 10:
                log.warning("%s asks for %g s between requests", origin, robots.crawl_delay)
        elif (status and status < 500 and not failure.retry) or failure.reason in _AS_IF_MISSING:
            robots = Robots(now + FRESH_SECONDS)
        elif failure.refused:
            robots = Robots(
                now + FRESH_SECONDS, failure=failure.reason, failure_detail=failure.detail, refused=True
            )
        else:
            self._attempts[origin] += 1
            retries = self._settings.retries + _MORE_RETRIES_FOR_A_LIVE_SERVER * bool(status)
            if (failure.retry or status) and self._attempts[origin] <= retries:
                if self._attempts[origin] == 1:
                    log.warning("%s/robots.txt: %s; its pages wait", origin, failure.reason)
                return back_off(self._attempts[origin], failure.retry_after)
            reason = f"robots.txt: {failure.reason}" if status else failure.reason
            robots = Robots(now + UNREACHABLE_SECONDS, failure=reason, failure_detail=failure.detail)
        if len(self._known) >= _MOST_KEPT:
            del self._known[next(iter(self._known))]
        self._known[origin] = robots
        self._asked.discard(origin)
        self._attempts.pop(origin, None)
        return None
