"""What the frontiers that keep each entry as one object have in common."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from webjig.frontier.contract import Entry, Frontier, Known, Outcome


class StoredEntry(msgspec.Struct, array_like=True, gc=False):
    entry: Entry
    state: str
    reason: str | None = None
    status: int | None = None
    detail: str | None = None
    due_at: float | None = None


class KeyValueFrontier(Frontier):
    _last_id = 0

    @abstractmethod
    def _get(self, keys: Iterable[bytes]) -> dict[bytes, StoredEntry]:
        """Those that it has. A change to one counts once it is given to `_put`."""

    @abstractmethod
    def _put(self, kept: StoredEntry) -> None: ...

    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Known]:
        return {
            key: Known(kept.state, kept.reason, kept.entry.depth_left, kept.entry.priority, kept.entry.queue)
            for key, kept in self._get(keys).items()
        }

    def _add(self, entries: list[Entry]) -> None:
        for entry in entries:
            self._last_id += 1
            self._put(
                StoredEntry(replace(entry, id=self._last_id, refusal=None), entry.first_state, entry.refusal)
            )

    def _reopen(self, entries: list[Entry]) -> None:
        cut = self._get(entry.key for entry in entries)
        for entry in entries:
            own = replace(entry, id=cut[entry.key].entry.id, refusal=None)
            self._put(StoredEntry(own, entry.first_state, entry.refusal))

    def _improve(self, nearer: list[Entry], raised: list[Entry]) -> None:
        found = self._get(entry.key for entry in nearer + raised)
        for entry in nearer:
            own = found[entry.key].entry
            own.depth, own.depth_left, own.found_on = entry.depth, entry.depth_left, entry.found_on
        for entry in raised:
            found[entry.key].entry.priority = entry.priority
        for kept in found.values():
            self._put(kept)

    def _finish(self, outcomes: Sequence[Outcome]) -> None:
        found = self._get(outcome.entry.key for outcome in outcomes)
        for entry, state, status, reason, detail, due_at in outcomes:
            own = replace(found[entry.key].entry, attempts=entry.attempts)
            self._put(StoredEntry(own, state, reason, status, detail, due_at))
