"""The frontier and the seen set in Redis.

An entry stays queued there until it is finished, so one that was taken by a node that died comes back.
Changes gather in memory and are written in one transaction, so that any state which Redis may
restart with, an empty one too, is a state that the crawl can go on from.
"""

import json
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec.structs import replace

from webjig.errors import MissingPartError, UsageError, without_passwords
from webjig.frontier.contract import QUEUED, WAITING, Entry
from webjig.frontier.key_value import KeyValueFrontier, StoredEntry
from webjig.store.bulk import chunks
from webjig.store.database import DatabaseError

try:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ImportError:
    raise MissingPartError.extra("Redis", "redis") from None

_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(StoredEntry).decode
_HIGHEST = 2**63 - 1
_KEY_BYTES, _TAIL_BYTES = 16, 33  # a place's end: NUL, priority, id and key
_FIRST_PLACES = f"""
local found, from = {{}}, '-'
while true do
  local first = redis.call('ZRANGEBYLEX', KEYS[1], from, '+', 'LIMIT', 0, 1)[1]
  if not first then return found end
  found[#found + 1] = first
  from = '(' .. string.sub(first, 1, -{_TAIL_BYTES + 1}) .. '\\1'
end"""


def _place(kept: StoredEntry) -> bytes | None:
    """Its member in the one sorted set of all queues, which is in the order of its bytes."""
    entry = kept.entry
    if kept.state != QUEUED:
        return None
    return b"%b\0%b%b%b" % (
        entry.queue.encode(),
        (_HIGHEST - entry.priority).to_bytes(8),
        entry.id.to_bytes(8),
        entry.key,
    )


class RedisFrontier(KeyValueFrontier):
    """One writer at a time calls `refresh`, makes its changes and calls `flush`."""

    def __init__(self, url: str, name: str) -> None:
        super().__init__()
        self._shown = without_passwords(url)
        try:
            self._redis: Any = redis.Redis.from_url(
                url, socket_timeout=15, socket_connect_timeout=5, retry=Retry(NoBackoff(), 0)
            )
        except (ValueError, TypeError) as error:
            raise UsageError(f"frontier: {self._shown} is no URL like redis://HOST:6379/0: {error}") from None
        self._keys = [f"webjig:{{{name}}}:{part}" for part in ("entries", "queued", "waiting", "state")]
        self._entries, self._queued_places, self._waiting, self._state = self._keys
        self._read: dict[bytes, StoredEntry] = {}
        self._places: dict[bytes, bytes | None] = {}  # of what was read, as Redis has it
        self._changed: dict[bytes, StoredEntry] = {}
        self._writer, self._own_version = f"writer {secrets.token_hex(8)}", 0
        self.refresh()

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except (redis.RedisError, OSError) as error:
            raise DatabaseError(
                f"can't use Redis at {self._shown}: {without_passwords(str(error))}"
            ) from None

    def refresh(self) -> None:
        with self._naming_failures():
            version, own, last_id, tally = self._redis.hmget(
                self._state, "version", self._writer, "id", "tally"
            )
        if int(own or 0) != self._own_version:  # what this node remembers as seen may be gone
            raise DatabaseError(
                f"Redis at {self._shown} has lost its latest changes, so some pages are fetched again"
            )
        self._version, self._last_id = int(version or 0), int(last_id or 0)
        self._written_tally = tally or b"{}"
        self.tally = Counter(json.loads(self._written_tally))
        self._read, self._places = {}, {}

    def flush(self) -> None:
        tally = json.dumps(self.tally).encode()
        if self._changed or tally != self._written_tally:
            with self._naming_failures(), self._redis.pipeline() as pipeline:
                pipeline.watch(self._state)
                if int(pipeline.hget(self._state, "version") or 0) != self._version:
                    raise DatabaseError(f"the frontier in Redis at {self._shown} changed during a commit")
                pipeline.multi()
                self._write_entries(pipeline)
                version = self._version + 1
                state = {"version": version, self._writer: version, "id": self._last_id, "tally": tally}
                pipeline.hset(self._state, mapping=state).execute()
            self._version = self._own_version = version
        self._written_tally, self._changed, self._read, self._places = tally, {}, {}, {}

    def _write_entries(self, pipeline: Any) -> None:
        for chunk in chunks(self._changed.items()):
            pipeline.hset(self._entries, mapping={key: _encode(kept) for key, kept in chunk})
            if left := [place for key, _ in chunk if (place := self._places.get(key))]:
                pipeline.zrem(self._queued_places, *left)
            if places := {place: 0 for _, kept in chunk if (place := _place(kept))}:
                pipeline.zadd(self._queued_places, places)
            if woken := [key for key, kept in chunk if kept.due_at is not None and kept.state == QUEUED]:
                pipeline.zrem(self._waiting, *woken)
            if waiting := {key: kept.due_at for key, kept in chunk if kept.state == WAITING}:
                pipeline.zadd(self._waiting, waiting)

    def close(self) -> None:
        self._redis.close()

    def delete(self) -> None:
        with self._naming_failures():
            self._redis.unlink(*self._keys)

    def queues(self) -> dict[str, int]:
        self.flush()
        with self._naming_failures():
            places = self._redis.eval(_FIRST_PLACES, 1, self._queued_places)
        return {
            place[:-_TAIL_BYTES].decode(): _HIGHEST - int.from_bytes(place[1 - _TAIL_BYTES :][:8])
            for place in places
        }

    def all_kept(self) -> Iterator[StoredEntry]:
        """In no order, and perhaps some twice."""
        self.flush()
        with self._naming_failures():
            yield from (_decode(packed) for _, packed in self._redis.hscan_iter(self._entries, count=2000))

    def entries(self, state: str | None = None) -> Iterator[Entry]:
        return (kept.entry for kept in self.all_kept() if state in (None, kept.state))

    def _get(self, keys: Iterable[bytes]) -> dict[bytes, StoredEntry]:
        keys = list(keys)
        for chunk in chunks(key for key in keys if key not in self._read):
            with self._naming_failures():
                found = self._redis.hmget(self._entries, chunk)
            for kept in map(_decode, filter(None, found)):
                self._read[kept.entry.key], self._places[kept.entry.key] = kept, _place(kept)
        return {key: self._read[key] for key in keys if key in self._read}

    def _put(self, kept: StoredEntry) -> None:
        self._read[kept.entry.key] = self._changed[kept.entry.key] = kept

    def _queued(self, queue: str, limit: int, taken: dict[bytes, Entry]) -> list[Entry]:
        self.flush()
        name = queue.encode()
        with self._naming_failures():
            places = self._redis.zrangebylex(
                self._queued_places, b"[%b\0" % name, b"(%b\1" % name, 0, limit + len(taken)
            )
        keys = [key for place in places if (key := place[-_KEY_BYTES:]) not in taken][:limit]
        return [replace(kept.entry) for kept in self._get(keys).values()]

    def _wake(self, now: float) -> tuple[list[tuple[str, int]], float | None]:
        self.flush()
        with self._naming_failures():
            due = self._get(self._redis.zrangebyscore(self._waiting, "-inf", now)).values()
            later = self._redis.zrangebyscore(self._waiting, f"({now!r}", "+inf", 0, 1, withscores=True)
        for kept in due:
            kept.state = QUEUED
            self._put(kept)
        return [(kept.entry.queue, kept.entry.priority) for kept in due], later[0][1] if later else None
