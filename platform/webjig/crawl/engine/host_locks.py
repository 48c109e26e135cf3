"""A run's host locks. Runs that share a database use a host one at a time, so its limits hold for all."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from webjig.frontier.scheduler import Scheduler

TURN_SECONDS = 2.0  # for which a run keeps a host that another wants
POLL_SECONDS = 0.1  # while it waits for a host
IDLE_POLL_SECONDS = 0.3


@dataclass
class LockRequest:
    wanted: set[str]  # hosts that it has not asked for yet
    waiting: set[str]  # all that it does not have yet
    released: dict[str, float]  # each with the seconds until its next request may start


class LockResult(NamedTuple):
    granted: dict[str, float]  # likewise
    contended: set[str]


class HostLocks:
    def __init__(self, scheduler: Scheduler, clock: Callable[[], float], on_want: Callable[[], None]) -> None:
        self._scheduler, self._clock, self._on_want = scheduler, clock, on_want
        self._held: dict[str, float] = {}  # since when
        self._yielding: set[str] = set()  # held until their open requests end
        self._waiting: set[str] = set()
        self._unsent: set[str] = set()
        self._polled_at = 0.0

    @property
    def has_news(self) -> bool:
        return bool(self._unsent)

    def awaited(self, host: str) -> Hashable | None:
        """What a request to the host must wait for, if anything."""
        if host in self._held:
            return None
        if host not in self._waiting and host not in self._yielding:
            self._waiting.add(host)
            self._unsent.add(host)
            self._on_want()
        return "host lock", host

    def request(self, slowdown: float = 1.0) -> LockRequest | None:
        """None if it is too soon to ask the database again."""
        now = self._clock()
        released = {host: self._rest(host) for host in self._yielding if not self._scheduler.host(host).open}
        is_due = now >= self._polled_at + (POLL_SECONDS if self._waiting else IDLE_POLL_SECONDS) * slowdown
        if not (self._unsent or released or (is_due and (self._held or self._waiting))):
            return None
        wanted, self._unsent, self._polled_at = self._unsent, set(), now
        self._yielding -= released.keys()
        for host in released:  # whatever still waits for it asks again
            self._scheduler.clear(("host lock", host))
        return LockRequest(wanted, set(self._waiting), released)

    def apply(self, result: LockResult) -> None:
        now = self._clock()
        for host, rest in result.granted.items():
            self._waiting.discard(host)
            self._held[host] = now + rest
            if rest:
                self._scheduler.host(host).pause(now + rest)
            self._scheduler.clear(("host lock", host))
        for host in result.contended:
            if now >= self._held.get(host, now) + TURN_SECONDS:
                del self._held[host]
                self._yielding.add(host)

    def rests(self) -> dict[str, float]:
        return {host: self._rest(host) for host in (*self._held, *self._yielding)}

    def _rest(self, host: str) -> float:
        slot = self._scheduler.host(host)
        return slot.delay if (free_at := slot.free_at()) is None else max(0.0, free_at - self._clock())
