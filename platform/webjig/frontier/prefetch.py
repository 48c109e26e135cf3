"""Keeping the scheduler's buffers filled from a frontier."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from webjig.frontier.contract import Entry, Frontier

MOST_ACTIVE_QUEUES = 5000
LARGEST_BUFFER = 1000


class Refill(NamedTuple):
    queue: str
    entries: list[Entry]
    floor: int | None
    reorder: bool  # priorities of buffered entries may have risen


class Prefetcher:
    """`least_buffer` gives the number of entries that a queue needs to keep its host busy."""

    def __init__(self, frontier: Frontier, least_buffer: Callable[[str], int]) -> None:
        self._frontier, self._least_buffer = frontier, least_buffer
        self._best: dict[str, int] = {}  # queues that may have more, and the highest priority that can have
        self._dormant: dict[str, None] = {}

    def keep_only(self, is_ours: Callable[[str], bool]) -> None:
        for queue in [queue for queue in self._best if not is_ours(queue)]:
            del self._best[queue]
            self._dormant.pop(queue, None)

    def refill(self, used: Counter[str], grown: Mapping[str, int]) -> list[Refill]:
        """`used` tells how many entries of each queue were finished since the last call, and `grown` which got more."""
        frontier = self._frontier
        for queue, priority in sorted(grown.items(), key=lambda item: -item[1]):
            self._best[queue] = max(priority, self._best.get(queue, priority))
            if queue not in frontier.taken:
                self._dormant[queue] = None
        active = [queue for queue in {*used, *grown} if queue in self._best and queue not in self._dormant]
        refills = [self._refill(queue, used[queue], grown.get(queue, 0) != 0) for queue in active]
        while self._dormant and len(frontier.taken) < MOST_ACTIVE_QUEUES:
            queue = next(iter(self._dormant))
            del self._dormant[queue]
            refills.append(self._refill(queue, used[queue], reorder=False))
        return refills

    def _refill(self, queue: str, used: int, reorder: bool) -> Refill:
        taken, best = self._frontier.taken.get(queue, {}), self._best[queue]
        target = max(self._least_buffer(queue), min(6 * used, LARGEST_BUFFER))
        if len(taken) > 10 * LARGEST_BUFFER:  # ever higher priorities must not pull it all into memory
            return Refill(queue, [], None, reorder)
        wanted = target - sum(entry.priority >= best for entry in taken.values())
        if wanted < target / 3:  # fewer, larger reads
            return Refill(queue, [], best, reorder)
        entries = self._frontier.next(queue, wanted)
        if len(entries) < wanted:
            del self._best[queue]
            return Refill(queue, entries, None, reorder)
        self._best[queue] = entries[-1].priority
        return Refill(queue, entries, entries[-1].priority, reorder)
