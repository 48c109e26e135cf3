"""A frontier in memory. A run on it can't be resumed."""

import heapq
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from webjig.frontier.contract import QUEUED, WAITING, Entry
from webjig.frontier.key_value import KeyValueFrontier, StoredEntry


class MemoryFrontier(KeyValueFrontier):
    def __init__(self) -> None:
        super().__init__()
        self._kept: dict[bytes, StoredEntry] = {}
        # Both may hold keys that have moved on.
        self._heaps: dict[str, list[tuple[int, int, bytes]]] = {}
        self._waiting: list[tuple[float, bytes]] = []

    def queues(self) -> dict[str, int]:
        by_priority = sorted(self.entries(QUEUED), key=lambda entry: entry.priority)
        return {entry.queue: entry.priority for entry in by_priority}

    def entries(self, state: str | None = None) -> Iterator[Entry]:
        return (replace(kept.entry) for kept in self._kept.values() if state in (None, kept.state))

    def _get(self, keys: Iterable[bytes]) -> dict[bytes, StoredEntry]:
        return {key: kept for key in keys if (kept := self._kept.get(key))}

    def _put(self, kept: StoredEntry) -> None:
        entry = kept.entry
        self._kept[entry.key] = kept
        if kept.state == QUEUED:
            heapq.heappush(self._heaps.setdefault(entry.queue, []), (-entry.priority, entry.id, entry.key))
        elif kept.state == WAITING:
            heapq.heappush(self._waiting, (kept.due_at or 0.0, entry.key))

    def _queued(self, queue: str, limit: int, taken: dict[bytes, Entry]) -> list[Entry]:
        heap, found = self._heaps.get(queue, []), dict[bytes, Entry]()
        while heap and len(found) < limit:
            kept = self._kept[heapq.heappop(heap)[2]]
            if kept.state == QUEUED and kept.entry.key not in taken:
                found[kept.entry.key] = replace(kept.entry)
        return list(found.values())

    def _wake(self, now: float) -> tuple[list[tuple[str, int]], float | None]:
        woken = []
        while self._waiting and self._waiting[0][0] <= now:
            kept = self._kept[heapq.heappop(self._waiting)[1]]
            if kept.state == WAITING:
                kept.state = QUEUED
                self._put(kept)
                woken.append((kept.entry.queue, kept.entry.priority))
        return woken, self._waiting[0][0] if self._waiting else None
