"""How often, and how many at once, requests may go to one host."""

from dataclasses import dataclass
from typing import NamedTuple

LONGEST_LATENCY_DELAY = 30.0
FIRST_PENALTY, LONGEST_PENALTY = 1.0, 60.0
MOST_SLOTS = 16
_PENALTY_DECAY = 0.7


@dataclass(frozen=True)
class PolitenessPolicy:
    delay: float = 0.5
    per_host: int = 2
    priority: int = 0  # of the host's whole queue
    part: float = 1.0  # of the host, where nodes share it

    @property
    def slots(self) -> int:
        """How many nodes can share the host. With a delay, one is as fast as many."""
        return 1 if self.delay else min(self.per_host, MOST_SLOTS)


class SlotReport(NamedTuple):
    open: int
    crawl_delay: float
    rest: float  # seconds for which the host has asked to be left alone
    is_unpaced: bool  # its requests need not be timed, so several nodes can make them
    is_idle: bool


class Slot:
    """Gives out the permits of one host, or of one queue of several hosts. Times are those of a monotonic clock."""

    def __init__(self, politeness: PolitenessPolicy) -> None:
        self.politeness = politeness
        self.open = 0
        self.crawl_delay = 0.0
        self.knows_robots = False
        self._starting = 0  # permits whose requests have not left yet
        self._last_start = -float("inf")
        self._paused_until = 0.0
        self._latency = 0.0
        self._penalty = 0.0
        self._penalised_at = -float("inf")

    @property
    def delay(self) -> float:
        own = self.politeness.delay and max(self.politeness.delay, self._latency)
        return max(own, self.crawl_delay, self._penalty) / self.politeness.part

    @property
    def turn(self) -> float:
        """Orders hosts with a delay by how long each has waited, since it can't make up for lost time."""
        return self._last_start if self.politeness.delay else -float("inf")

    def free_at(self) -> float | None:
        """When the next request may start. None until one of the open ones has started or ended."""
        delay = self.delay
        if self.open >= self.politeness.per_host or (delay and self._starting):
            return None
        return max(self._last_start + delay, self._paused_until) if delay else self._paused_until

    def begin(self) -> None:
        self.open += 1
        self._starting += 1

    def started(self, now: float) -> None:
        """The delay counts from when a request has left, since a worker may be slow to send it."""
        self._starting -= 1
        self._last_start = max(self._last_start, now)

    def end(self, status: int | None, latency: float | None) -> None:
        self.open -= 1
        if latency is not None:
            self._latency = min(
                (self._latency + latency) / 2 if self._latency else latency, LONGEST_LATENCY_DELAY
            )
        if self._penalty and status is not None and status < 400:
            self._penalty = self._penalty * _PENALTY_DECAY if self._penalty > 0.02 else 0.0

    def pause(self, until: float) -> None:
        self._paused_until = max(self._paused_until, until)

    def slow_down(self, begun_at: float, now: float) -> None:
        """The host has refused a request. Others that were on their way already don't count again."""
        if begun_at >= self._penalised_at:
            self._penalty = min(
                max(FIRST_PENALTY, 2 * self._penalty, 2 * self.politeness.delay), LONGEST_PENALTY
            )
            self._penalised_at = now
        self.pause(now + self._penalty)

    def report(self, now: float, obeys_robots: bool) -> SlotReport:
        is_unpaced = not self.delay and (self.knows_robots or not obeys_robots)
        rest = max(0.0, self._paused_until - now)
        return SlotReport(self.open, self.crawl_delay, rest, is_unpaced, self.is_forgettable(now))

    def is_forgettable(self, now: float) -> bool:
        return (
            not self.open
            and not self.crawl_delay
            and max(self._last_start + self.delay, self._paused_until) + 60 < now
        )
