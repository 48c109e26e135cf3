"""What every frontier does. A back end only has to keep entries; the rules for them are here."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from webjig.language.runtime.request import Request

# An entry is queued, or waiting to be tried again, or cut off by the depth limit, or else it has ended.
QUEUED, WAITING, CUT = "queued", "waiting", "cut"
DONE, UNCHANGED, REDIRECTED, FAILED, SKIPPED = "done", "unchanged", "redirected", "failed", "skipped"
LEADS_ON = (DONE, UNCHANGED, REDIRECTED)
NOT_FOUND = ("HTTP 404", "HTTP 410")  # the reasons of failures which prove that a page is gone
SEEDED = "seeded"  # in a tally, once all seeds have been scheduled

_read_request = msgspec.json.Decoder(Request).decode


class Entry(msgspec.Struct, array_like=True, gc=False):
    """A request in the frontier."""

    key: bytes
    url: str
    packed_request: bytes | None = None  # None for a plain GET
    depth: int = 0
    depth_left: int = 0  # how many more links the crawl may go from it; negative beyond the limit
    chain: int = 0
    found_on: str | None = None
    lastmod: str | None = None
    priority: int = 0
    queue: str = ""
    attempts: int = 0
    id: int = 0  # the order of arrival
    refusal: str | None = None  # why it is kept out, if it is

    @property
    def request(self) -> Request:
        return _read_request(self.packed_request) if self.packed_request else Request(self.url)

    @property
    def first_state(self) -> str:
        return CUT if self.depth_left < 0 else SKIPPED if self.refusal else QUEUED


def pack_request(request: Request) -> bytes | None:
    return None if request == Request(request.url) else msgspec.json.encode(request)


class Outcome(NamedTuple):
    entry: Entry
    state: str
    status: int | None = None
    reason: str | None = None  # the same for all outcomes of its kind
    detail: str | None = None
    due_at: float | None = None  # when a waiting entry is queued again


class Known(NamedTuple):
    """What a frontier has on an entry."""

    state: str
    reason: str | None
    depth_left: int
    priority: int
    queue: str


@dataclass
class Effects:
    """What the caller of a change to the frontier must see to."""

    # Fetched entries that are now nearer a seed. Their links must be scheduled again.
    shortened: list[Entry] = field(default_factory=list)
    grown: dict[str, int] = field(default_factory=dict)  # queues that got entries, with the highest priority

    def grow(self, queue: str, priority: int) -> None:
        self.grown[queue] = max(priority, self.grown.get(queue, priority))

    def add(self, other: "Effects") -> None:
        self.shortened += other.shortened
        for queue, priority in other.grown.items():
            self.grow(queue, priority)


class Frontier(ABC):
    """The requests of one run. One that was taken and not finished is queued again when the run resumes."""

    is_shared = False  # other nodes write to it between this one's commits

    def __init__(self, tally: Counter[str] | None = None) -> None:
        self.tally = Counter(tally)  # entries by "state" and by "state:reason"
        self.taken: dict[str, dict[bytes, Entry]] = {}  # by queue
        self._shortened: dict[bytes, Entry] = {}  # taken, and since reached by a shorter path

    @property
    def left(self) -> int:
        return self.tally[QUEUED] + self.tally[WAITING]

    @property
    def total(self) -> int:
        return self.left + sum(self.tally[state] for state in (*LEADS_ON, FAILED))

    def schedule(self, entries: Iterable[Entry], known: dict[bytes, Known] | None = None) -> Effects:
        """Adds the new entries, and improves the depth and priority of others.

        `known` saves a second `look_up` where the caller has made one.
        """
        distinct = merged(entries)
        known = self.look_up(list(distinct)) if known is None else known
        effects = Effects()
        new, reopened, nearer, raised = (list[Entry]() for _ in range(4))
        for key, entry in distinct.items():
            old = known.get(key)
            if old is None or (old.state == CUT and entry.depth_left >= 0):
                if old:
                    self._count(CUT, old.reason, -1)
                (reopened if old else new).append(entry)
                self._count(entry.first_state, entry.refusal)
                if entry.first_state == QUEUED:
                    effects.grow(entry.queue, entry.priority)
                continue
            taken = self.taken.get(old.queue, {}).get(key)
            if entry.depth_left > old.depth_left:
                nearer.append(entry)
                if taken:
                    self._shortened[key] = entry
                elif old.state in LEADS_ON:
                    effects.shortened.append(entry)
            if entry.priority > max(old.priority, 0) and old.state in (QUEUED, WAITING):
                raised.append(entry)
                effects.grow(old.queue, entry.priority)
                if taken:
                    taken.priority = entry.priority
        self._add(new)
        self._reopen(reopened)
        self._improve(nearer, raised)
        return effects

    def next(self, queue: str, limit: int) -> list[Entry]:
        """Takes the queue's first entries: by priority, then in order of arrival."""
        taken = self.taken.get(queue, {})
        entries = self._queued(queue, limit, taken)
        if entries:
            self.taken[queue] = taken | {entry.key: entry for entry in entries}
        return entries

    def finished(self, outcomes: Sequence[Outcome]) -> Effects:
        """Ends taken entries, or puts them back."""
        effects, ended = Effects(), []
        known = self.look_up([outcome.entry.key for outcome in outcomes]) if self.is_shared else None
        for outcome in outcomes:
            entry = outcome.entry
            self.release(entry)
            if known is not None:
                if (old := known.get(entry.key)) is None or old.state != QUEUED:
                    continue  # Redis has lost it, which the commit will report
                self._note_if_nearer(entry, old)
            ended.append(outcome)
            self._count(QUEUED, None, -1)
            self._count(outcome.state, outcome.reason if outcome.state in (FAILED, SKIPPED) else None)
            if outcome.state == QUEUED:
                effects.grow(entry.queue, entry.priority)
            if (nearer := self._shortened.pop(entry.key, None)) and outcome.state in LEADS_ON:
                effects.shortened.append(nearer)
        self._finish(ended)
        return effects

    def release(self, entry: Entry) -> None:
        """Notes that the entry is no longer taken. It stores nothing."""
        del self.taken[entry.queue][entry.key]
        if not self.taken[entry.queue]:
            del self.taken[entry.queue]

    def take(self, entry: Entry) -> bool:
        """Takes a scheduled entry ahead of its queue, as when a redirect has led to it, unless it is not queued."""
        old = self.look_up([entry.key]).get(entry.key)
        if old is None or old.state != QUEUED or entry.key in self.taken.get(old.queue, ()):
            return False
        entry.queue = old.queue
        self.taken.setdefault(old.queue, {})[entry.key] = entry
        self._note_if_nearer(entry, old)
        return True

    def retake(self, entries: Sequence[Entry]) -> None:
        """Makes these the taken entries, when another process has written to the frontier since they were read."""
        known = self.look_up([entry.key for entry in entries])
        self.taken, self._shortened = {}, {}
        for entry in entries:
            entry.priority = known[entry.key].priority
            self.taken.setdefault(entry.queue, {})[entry.key] = entry
            self._note_if_nearer(entry, known[entry.key])

    def _note_if_nearer(self, entry: Entry, old: Known) -> None:
        if old.depth_left > entry.depth_left:
            depth = max(0, entry.depth + entry.depth_left - old.depth_left)
            self._shortened[entry.key] = msgspec.structs.replace(
                entry, depth=depth, depth_left=old.depth_left
            )

    def wake(self, now: float) -> tuple[Effects, float | None]:
        """Queues the waiting entries that are due, and tells when the next one is."""
        effects = Effects()
        if not self.tally[WAITING]:
            return effects, None
        woken, next_due = self._wake(now)
        for queue, priority in woken:
            effects.grow(queue, priority)
        self.tally.update({WAITING: -len(woken), QUEUED: len(woken)})
        return effects, next_due

    def _count(self, state: str, reason: str | None, change: int = 1) -> None:
        self.tally[state] += change
        if reason:
            self.tally[f"{state}:{reason}"] += change

    @abstractmethod
    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Known]: ...

    @abstractmethod
    def queues(self) -> dict[str, int]:
        """The queues that are not empty, each with its highest priority."""

    @abstractmethod
    def entries(self, state: str | None = None) -> Iterator[Entry]:
        """All entries, or those in one state."""

    @abstractmethod
    def _add(self, entries: list[Entry]) -> None: ...

    @abstractmethod
    def _reopen(self, entries: list[Entry]) -> None:
        """Puts them in the place of entries that were cut off."""

    @abstractmethod
    def _improve(self, nearer: list[Entry], raised: list[Entry]) -> None:
        """Takes over the depths of the first, and the priorities of the second."""

    @abstractmethod
    def _queued(self, queue: str, limit: int, taken: dict[bytes, Entry]) -> list[Entry]: ...

    @abstractmethod
    def _finish(self, outcomes: Sequence[Outcome]) -> None: ...

    @abstractmethod
    def _wake(self, now: float) -> tuple[list[tuple[str, int]], float | None]:
        """The queue and priority of each entry that it queued, and when the next is due."""


def merged(entries: Iterable[Entry]) -> dict[bytes, Entry]:
    """One entry for each key: the one nearest a seed, with the highest priority that any was given."""
    distinct: dict[bytes, Entry] = {}
    for entry in entries:
        first = distinct.setdefault(entry.key, entry)
        if first is not entry:
            # Among equals, a step's own request knows more than a link that was found automatically.
            best = max(
                first, entry, key=lambda e: (e.refusal is None, e.depth_left, e.packed_request is not None)
            )
            best.priority = max(filter(None, (first.priority, entry.priority)), default=0)
            distinct[entry.key] = best
    return distinct
