"""A frontier in memory. A run on it can't be resumed."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from webjig.frontier.contract import QUEUED, WAITING, Entry, Frontier, Known, Outcome


@dataclass(slots=True)
class _Kept:
    entry: Entry
    state: str
    reason: str | None


class MemoryFrontier(Frontier):
    def __init__(self) -> None:
        super().__init__()
        self._kept: dict[bytes, _Kept] = {}
        self._heaps: dict[str, list[tuple[int, int, bytes]]] = {}  # may hold keys that have moved on
        self._waiting: list[tuple[float, bytes]] = []

    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Known]:
        found = (kept for key in keys if (kept := self._kept.get(key)))
        return {
            k.entry.key: Known(k.state, k.reason, k.entry.depth_left, k.entry.priority, k.entry.queue)
            for k in found
        }

    def queues(self) -> dict[str, int]:
        by_priority = sorted(self.entries(QUEUED), key=lambda entry: entry.priority)
        return {entry.queue: entry.priority for entry in by_priority}

    def entries(self, state: str | None = None) -> Iterator[Entry]:
        return (replace(kept.entry) for kept in self._kept.values() if state in (None, kept.state))

    def _push(self, kept: _Kept) -> None:
        if kept.state == QUEUED:
            entry = kept.entry
            heapq.heappush(self._heaps.setdefault(entry.queue, []), (-entry.priority, entry.id, entry.key))

    def _add(self, entries: list[Entry]) -> None:
        for entry in entries:
            old = self._kept.get(entry.key)
            own = replace(entry, id=old.entry.id if old else len(self._kept) + 1, refusal=None)
            self._kept[entry.key] = kept = _Kept(own, entry.first_state, entry.refusal)
            self._push(kept)

    def _reopen(self, entries: list[Entry]) -> None:
        self._add(entries)

    def _improve(self, nearer: list[Entry], raised: list[Entry]) -> None:
        for entry in nearer:
            own = self._kept[entry.key].entry
            own.depth, own.depth_left, own.found_on = entry.depth, entry.depth_left, entry.found_on
        for entry in raised:
            self._kept[entry.key].entry.priority = entry.priority
            self._push(self._kept[entry.key])

    def _queued(self, queue: str, limit: int, taken: dict[bytes, Entry]) -> list[Entry]:
        heap, found = self._heaps.get(queue, []), dict[bytes, Entry]()
        while heap and len(found) < limit:
            kept = self._kept[heapq.heappop(heap)[2]]
            if kept.state == QUEUED and kept.entry.key not in taken:
                found[kept.entry.key] = replace(kept.entry)
        return list(found.values())

    def _finish(self, outcomes: Sequence[Outcome]) -> None:
        for outcome in outcomes:
            kept = self._kept[outcome.entry.key]
            kept.state, kept.reason, kept.entry.attempts = (
                outcome.state,
                outcome.reason,
                outcome.entry.attempts,
            )
            self._push(kept)
            if outcome.state == WAITING:
                heapq.heappush(self._waiting, (outcome.due_at or 0.0, outcome.entry.key))

    def _wake(self, now: float) -> tuple[list[tuple[str, int]], float | None]:
        woken = []
        while self._waiting and self._waiting[0][0] <= now:
            kept = self._kept[heapq.heappop(self._waiting)[1]]
            kept.state = QUEUED
            self._push(kept)
            woken.append((kept.entry.queue, kept.entry.priority))
        return woken, self._waiting[0][0] if self._waiting else None
