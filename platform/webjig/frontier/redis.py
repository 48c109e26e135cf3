"""The frontier, the seen set and the mailbox in Redis.

An entry stays queued there until it is finished, so one that was taken by a node that died comes back.
Changes gather in memory and are written by one script, so that any state which Redis may
restart with, an empty one too, is a state that the crawl can go on from.
"""

import json
import secrets
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import replace

from webjig.errors import MissingPartError, UsageError, without_passwords
from webjig.frontier.contract import QUEUED, WAITING, Entry
from webjig.frontier.key_value import KeyValueFrontier, StoredEntry
from webjig.frontier.shared import MOST_COLLECTED_BYTES, SharedFrontier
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
# Fields of the state: each writer's number of writes, and each count. 0.1.0 kept all counts in "tally".
_WRITER, _COUNT, _FENCED = "writer ", "count ", -1
_FIRST_PLACES = f"""
local found, from = {{}}, '-'
while true do
  local first = redis.call('ZRANGEBYLEX', KEYS[1], from, '+', 'LIMIT', 0, 1)[1]
  if not first then return found end
  found[#found + 1] = first
  from = '(' .. string.sub(first, 1, -{_TAIL_BYTES + 1}) .. '\\1'
end"""
_STATE = "return {redis.call('TIME'), redis.call('HGETALL', KEYS[1])}"
# Its arguments are a writer, its number of writes so far, and commands, each after its number of words.
_WRITE = """
if (redis.call('HGET', KEYS[1], ARGV[1]) or '0') ~= ARGV[2] then return 0 end
redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
local at = 3
while at <= #ARGV do
  redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
  at = at + ARGV[at] + 1
end
return 1"""
_FIRST_BATCHES = f"""
local found, room = {{}}, {MOST_COLLECTED_BYTES}
for _, address in ipairs(ARGV) do
  for _, place in ipairs(redis.call('ZRANGEBYLEX', KEYS[1], '[' .. address .. '\\0', '(' .. address .. '\\1')) do
    local body = redis.call('HGET', KEYS[2], place)
    found[#found + 1] = {{place, body}}
    room = room - #body
    if room <= 0 then return found end
  end
end
return found"""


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


class RedisFrontier(SharedFrontier, KeyValueFrontier):
    """A writer calls `refresh`, changes its own queues and calls `flush`. `node` is its number in the run."""

    def __init__(self, url: str, name: str, node: int = 0) -> None:
        super().__init__()
        self._shown = without_passwords(url)
        try:
            # One connection, so that a restart between a read and the write that rests on it is noticed.
            with self._naming_failures():
                self._redis: Any = redis.Redis.from_url(
                    url,
                    socket_timeout=15,
                    socket_connect_timeout=5,
                    retry=Retry(NoBackoff(), 0),
                    single_connection_client=True,
                )
        except (ValueError, TypeError) as error:
            raise UsageError(f"frontier: {self._shown} is no URL like redis://HOST:6379/0: {error}") from None
        parts = ("state", "entries", "queued", "waiting", "mailbox", "link batches")
        self._keys = [f"webjig:{{{name}}}:{part}" for part in parts]
        self._state, self._entries, self._queued_places, self._waiting, self._mailbox, self._bodies = (
            self._keys
        )
        self._changed: dict[bytes, StoredEntry] = {}
        self._posted: dict[bytes, bytes] = {}  # link batches, by place
        self._collected: list[bytes] = []
        self._writer, self._writes = f"{_WRITER}{node}", 0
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
        """Reads the tally, and forgets the entries that were read."""
        with self._naming_failures():
            (seconds, microseconds), words = self._redis.eval(_STATE, 1, self._state)
        state = {field.decode(): value for field, value in zip(words[::2], words[1::2], strict=True)}
        if int(state.get(self._writer, 0)) != self._writes:
            raise self._refusal()
        self.tally = Counter(json.loads(state.get("tally", "{}")))
        self.tally.update({f.removeprefix(_COUNT): int(n) for f, n in state.items() if f.startswith(_COUNT)})
        self.tallied_at = int(seconds) + int(microseconds) / 1e6
        self._written_tally = self.tally.copy()
        self._read: dict[bytes, StoredEntry] = {}
        self._places: dict[bytes, bytes | None] = {}  # of what was read, as Redis has it

    def _refusal(self) -> DatabaseError:
        """Either way, what this node remembers as seen may not be in the frontier."""
        with self._naming_failures():
            is_fenced = int(self._redis.hget(self._state, self._writer) or 0) == _FENCED
        if is_fenced:
            return DatabaseError(f"another node has taken over this one's part of Redis at {self._shown}")
        return DatabaseError(
            f"Redis at {self._shown} has lost its latest changes, so some pages are fetched again"
        )

    def register(self, alone: bool = False) -> None:
        """From now on, this writer notices if Redis loses data. With `alone`, all earlier writers are fenced."""
        with self._naming_failures():
            fields = [field.decode() for field in self._redis.hkeys(self._state)] if alone else []
        self._fence([field for field in fields if field.startswith(_WRITER) and field != self._writer])
        self.refresh()

    def fence(self, nodes: Iterable[int]) -> None:
        """Redis refuses all later writes of those nodes, which may only be frozen."""
        self._fence([f"{_WRITER}{node}" for node in nodes])

    def _fence(self, writers: list[str]) -> None:
        self._write(("HSET", self._state, writer, _FENCED) for writer in writers)

    def flush(self) -> None:
        if commands := list(self._commands()):
            self._write(commands)
        self._written_tally = self.tally.copy()
        self._changed, self._read, self._places, self._posted, self._collected = {}, {}, {}, {}, []

    def _write(self, commands: Iterable[tuple[Any, ...]]) -> None:
        words = [word for command in commands for word in (len(command), *command)]
        with self._naming_failures():
            is_written = self._redis.eval(
                _WRITE, len(self._keys), *self._keys, self._writer, self._writes, *words
            )
        if not is_written:
            raise self._refusal()
        self._writes += 1

    def _commands(self) -> Iterator[tuple[Any, ...]]:
        for name, count in self.tally.items():
            if added := count - self._written_tally[name]:
                yield "HINCRBY", self._state, _COUNT + name, added
        for chunk in chunks(self._changed.items()):
            yield "HSET", self._entries, *(word for key, kept in chunk for word in (key, _encode(kept)))
            if left := [place for key, _ in chunk if (place := self._places.get(key))]:
                yield "ZREM", self._queued_places, *left
            if places := [word for _, kept in chunk if (place := _place(kept)) for word in (0, place)]:
                yield "ZADD", self._queued_places, *places
            if woken := [key for key, kept in chunk if kept.due_at is not None and kept.state == QUEUED]:
                yield "ZREM", self._waiting, *woken
            if waiting := [(kept.due_at, key) for key, kept in chunk if kept.state == WAITING]:
                yield "ZADD", self._waiting, *chain(*waiting)
        for posted in chunks(self._posted.items()):
            yield "HSET", self._bodies, *chain(*posted)
            yield "ZADD", self._mailbox, *(word for place, _ in posted for word in (0, place))
        for collected in chunks(self._collected):
            yield "HDEL", self._bodies, *collected
            yield "ZREM", self._mailbox, *collected

    def close(self) -> None:
        self._redis.close()

    def delete(self) -> None:
        with self._naming_failures():
            self._redis.unlink(*self._keys)

    def _first_places(self, key: str) -> dict[str, bytes]:
        """Of each queue or address."""
        self.flush()
        with self._naming_failures():
            return {place[:-_TAIL_BYTES].decode(): place for place in self._redis.eval(_FIRST_PLACES, 1, key)}

    def queues(self) -> dict[str, int]:
        return {
            queue: _HIGHEST - int.from_bytes(place[1 - _TAIL_BYTES :][:8])
            for queue, place in self._first_places(self._queued_places).items()
        }

    def addresses(self) -> list[str]:
        return list(self._first_places(self._mailbox))

    def _post(self, batches: Sequence[tuple[str, bytes]]) -> None:
        for address, body in batches:
            order = time.time_ns().to_bytes(8) + len(self._posted).to_bytes(8)
            self._posted[b"%b\0%b%b" % (address.encode(), order, secrets.token_bytes(_KEY_BYTES))] = body

    def _collect(self, addresses: Collection[str]) -> list[bytes]:
        with self._naming_failures():
            found = self._redis.eval(_FIRST_BATCHES, 2, self._mailbox, self._bodies, *addresses)
        self._collected += [place for place, _ in found]
        return [body for _, body in found]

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

    def _add(self, entries: list[Entry]) -> None:
        if entries:
            with self._naming_failures():
                self._last_id = self._redis.hincrby(self._state, "id", len(entries)) - len(entries)
            super()._add(entries)

    def _queued(self, queue: str, limit: int, taken: dict[bytes, Entry]) -> list[Entry]:
        self.flush()
        name = queue.encode()
        with self._naming_failures():
            places = self._redis.zrangebylex(
                self._queued_places, b"[%b\0" % name, b"(%b\1" % name, 0, limit + len(taken)
            )
        keys = [key for place in places if (key := place[-_KEY_BYTES:]) not in taken][:limit]
        return [replace(kept.entry) for kept in self._get(keys).values()]

    def _due(self, now: float) -> list[StoredEntry]:
        self.flush()
        with self._naming_failures():
            return list(self._get(self._redis.zrangebyscore(self._waiting, "-inf", now)).values())

    def due_queues(self, now: float) -> set[str]:
        return {kept.entry.queue for kept in self._due(now)}

    def _wake(self, now: float) -> tuple[list[tuple[str, int]], float | None]:
        due = [kept for kept in self._due(now) if self.holds(kept.entry.queue)]
        with self._naming_failures():
            later = self._redis.zrangebyscore(self._waiting, f"({now!r}", "+inf", 0, 1, withscores=True)
        for kept in due:
            kept.state = QUEUED
            self._put(kept)
        return [(kept.entry.queue, kept.entry.priority) for kept in due], later[0][1] if later else None
