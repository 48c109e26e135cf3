"""Picks a queue whose host is ready, then that queue's first entry. It holds a short buffer of each queue."""

import heapq
import itertools
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from webjig.frontier.contract import Entry
from webjig.frontier.politeness import PolitenessPolicy, Slot
from webjig.frontier.queues import policy_name
from webjig.page.urls import host_of


@dataclass(eq=False, slots=True)
class _Queue:
    name: str
    buffer: list[tuple[int, int, Entry]] = field(default_factory=list)
    floor: int | None = None  # the frontier has entries of this priority still, so lower ones wait
    ticket: int = 0  # only its latest place in a heap counts


class Scheduler:
    """`obstacle` gives what an entry must wait for besides its host, if anything; `clear` ends that wait.

    With `shared`, a queue of several hosts is as polite as one host, and each of its hosts is too.
    """

    def __init__(
        self,
        politeness_of: Callable[[str], PolitenessPolicy],
        obstacle: Callable[[Entry], Hashable | None],
        shared: PolitenessPolicy | None = None,
    ) -> None:
        self.buffered = 0
        self._politeness_of, self._obstacle, self._shared = politeness_of, obstacle, shared
        self._queues: dict[str, _Queue] = {}
        self._hosts: dict[str, Slot] = {}
        self._queue_slots: dict[str, Slot] = {}
        self._ready: list[tuple[tuple[float, ...], int, _Queue]] = []
        self._sleeping: list[tuple[float, int, _Queue]] = []
        self._blocked: dict[Hashable, dict[_Queue, None]] = {}
        self._tickets = itertools.count(1)

    def host(self, name: str) -> Slot:
        return self._hosts.get(name) or self._hosts.setdefault(name, Slot(self._politeness_of(name)))

    def slots(self, entry: Entry) -> tuple[Slot, ...]:
        """The slots from which a request for the entry needs a permit. The host's is first."""
        host = self.host(host_of(entry.url))
        if self._shared is None:
            return (host,)
        name = policy_name(entry.queue)
        return host, self._queue_slots.get(name) or self._queue_slots.setdefault(name, Slot(self._shared))

    def add(
        self, name: str, entries: Iterable[Entry], floor: int | None = None, reorder: bool = False
    ) -> None:
        queue = self._queues.get(name) or self._queues.setdefault(name, _Queue(name))
        queue.floor = floor
        if reorder:
            queue.buffer = sorted((-entry.priority, number, entry) for _, number, entry in queue.buffer)
        for entry in entries:
            heapq.heappush(queue.buffer, (-entry.priority, entry.id, entry))
            self.buffered += 1
        self._offer(queue)

    def withdraw(self, name: str) -> list[Entry]:
        """Empties a queue's buffer."""
        if (queue := self._queues.get(name)) is None:
            return []
        entries, queue.buffer = [entry for *_, entry in queue.buffer], []
        self.buffered -= len(entries)
        self._offer(queue)
        return entries

    def clear(self, obstacle: Hashable) -> None:
        """Something that queues may be waiting for has changed: a slot, or what `obstacle` gave."""
        for queue in self._blocked.pop(obstacle, ()):
            if queue.buffer:
                self._offer(queue)

    def pick(self, now: float, needs_permit: Callable[[Entry], bool]) -> tuple[Entry, bool] | None:
        """The next entry, and whether it needs a permit, which its slots would then give at once."""
        while self._sleeping and self._sleeping[0][0] <= now:
            _, ticket, queue = heapq.heappop(self._sleeping)
            if ticket == queue.ticket:
                self._offer(queue)
        while self._ready:
            _, ticket, queue = heapq.heappop(self._ready)
            if ticket != queue.ticket:
                continue
            entry = queue.buffer[0][2]
            obstacle = self._obstacle(entry)
            if obstacle is not None:
                self._blocked.setdefault(obstacle, {})[queue] = None
            elif not (takes_permit := needs_permit(entry)) or self._slots_are_free(queue, entry, now):
                heapq.heappop(queue.buffer)
                self.buffered -= 1
                self._offer(queue, opening=takes_permit)
                return entry, takes_permit
        return None

    def wakes_at(self) -> float | None:
        return self._sleeping[0][0] if self._sleeping else None

    def forget_idle_hosts(self, now: float) -> None:
        for slots in (self._hosts, self._queue_slots):
            for name in [name for name, slot in slots.items() if slot.is_forgettable(now)]:
                self.clear(slots.pop(name))

    def _slots_are_free(self, queue: _Queue, entry: Entry, now: float) -> bool:
        for slot in self.slots(entry):
            free_at = slot.free_at()
            if free_at is None or free_at > now:
                self._blocked.setdefault(slot, {})[queue] = None  # a reply may shorten the wait, too
                if free_at is not None:
                    heapq.heappush(self._sleeping, (free_at, queue.ticket, queue))
                return False
        return True

    def _offer(self, queue: _Queue, opening: bool = False) -> None:
        queue.ticket = next(self._tickets)
        if not queue.buffer:
            del self._queues[queue.name]
        elif queue.floor is None or queue.buffer[0][2].priority >= queue.floor:
            priority, number, entry = queue.buffer[0]
            host = self.host(host_of(entry.url))
            # Of equals, the host with fewer open requests goes first, so a slow one can't take them all.
            rank = (-host.politeness.priority, priority, host.open + opening, host.turn, number)
            heapq.heappush(self._ready, (rank, queue.ticket, queue))
