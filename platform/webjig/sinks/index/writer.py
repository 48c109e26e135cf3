"""Keeping the embedded index up with the records.

Words are cut in Python, so that both databases agree on them. Each is indexed twice: bare, and
behind its field's number, as in "7·garbage". The bare prefix "7·" says that the field has a value.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

import msgspec
from sqlalchemy import Connection, select, text

from webjig.sinks.words import as_time, leaves, words
from webjig.store import outbox
from webjig.store.database import Database, insert, stable_number
from webjig.store.sink_tables import INDEX_SINK, search_fields, search_numbers

BATCH = 1000
GAP = "·"  # between values, so that no phrase spans two
LONGEST_WORD = 100
# The limits of a tsvector.
LAST_POSITION = 16383
VECTOR_BYTES = 900_000

_SQLITE = (
    "INSERT OR REPLACE INTO search_words (rowid, words)"
    " SELECT CAST(key AS INTEGER), value FROM json_each(:rows)",
    "INSERT OR IGNORE INTO search_numbers (record, field, value) SELECT json_extract(value, '$[0]'),"
    " json_extract(value, '$[1]'), json_extract(value, '$[2]') FROM json_each(:rows)",
)
_POSTGRESQL = (
    "INSERT INTO search_words (rowid, words) SELECT key::bigint, value::tsvector"
    " FROM json_each_text(CAST(:rows AS json)) ON CONFLICT (rowid) DO UPDATE SET words = excluded.words",
    "INSERT INTO search_numbers (record, field, value) SELECT (value->>0)::bigint, (value->>1)::integer,"
    " (value->>2)::float8 FROM jsonb_array_elements(CAST(:rows AS jsonb)) ON CONFLICT DO NOTHING",
)


def field_numbers(connection: Connection) -> dict[int, int]:
    """By the `stable_number` of the field's name."""
    return {row.digest: row.number for row in connection.execute(select(search_fields))}


def index_words(value: str) -> list[str]:
    found = words(value)
    if len(value) > LONGEST_WORD and max(map(len, found), default=0) > LONGEST_WORD:
        return [word[:LONGEST_WORD] for word in found]
    return found


class IndexWriter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._fields: dict[str, int] = {}

    def batches(self) -> Iterator[int]:
        """Indexes what waits in the outbox, and yields the size of each batch."""
        patience = 40
        while patience:
            with self._database.read() as connection:
                batch = outbox.take(connection, INDEX_SINK, BATCH)
            if not batch:
                return
            yield (indexed := self._index(batch))
            if indexed == len(batch) < BATCH:
                return
            if not indexed:  # another process has these; a search should see them too
                patience = patience - 1 if len(batch) < BATCH else patience
                time.sleep(0.05)

    def _index(self, batch: list[outbox.Waiting]) -> int:
        decoded = [msgspec.json.decode(waiting.fields) for waiting in batch]
        self._number_fields(set().union(*decoded))
        texts: dict[int, str] = {}
        numbers: list[tuple[int, int, float]] = []
        render = _fts_text if self._database.is_sqlite else _tsvector
        for waiting, fields in zip(batch, decoded, strict=True):
            texts[waiting.number] = render(self._entries(waiting.number, fields, numbers))
        write_words, write_numbers = _SQLITE if self._database.is_sqlite else _POSTGRESQL
        with self._database.write() as connection:
            # The others have changed since they were read, or another process has indexed them.
            ours = outbox.acknowledge(connection, INDEX_SINK, batch)
            if len(ours) < len(batch):
                texts = {record: entry for record, entry in texts.items() if record in ours}
                numbers = [row for row in numbers if row[0] in ours]
            stale = outbox.among(connection, search_numbers.c.record, list(texts))
            connection.execute(search_numbers.delete().where(stale))
            connection.execute(text(write_words), {"rows": msgspec.json.encode(texts).decode()})
            connection.execute(text(write_numbers), {"rows": msgspec.json.encode(numbers).decode()})
        return len(ours)

    def _entries(
        self, record: int, fields: dict[str, Any], numbers: list[tuple[int, int, float]]
    ) -> Iterator[tuple[str, list[str], bool]]:
        """For each value: its field's prefix, its words, and whether they count in that field."""
        for name, whole in fields.items():
            field = self._fields[name]
            prefix = f"{field}{GAP}"
            values: list[Any] = [whole] if type(whole) is str else leaves(whole)
            for value in values:
                if type(value) is str:
                    if value[4:5] == "-" and (moment := as_time(value)):
                        numbers.append((record, field, moment.timestamp()))
                    if value:
                        yield prefix, index_words(value), True
                elif type(value) is bool:
                    yield prefix, ["true" if value else "false"], True
                else:
                    if abs(value) < 1e308:
                        numbers.append((record, field, float(value)))
                    yield prefix, index_words(str(value)), False  # or price:10 would find 10.5

    def _number_fields(self, names: set[str]) -> None:
        if new := {name: stable_number(name) for name in sorted(names - self._fields.keys())}:
            rows = [{"name": name.replace("\0", ""), "digest": digest} for name, digest in new.items()]
            with self._database.write() as connection:
                known = field_numbers(connection)
                if missing := [row for row in rows if row["digest"] not in known]:
                    connection.execute(insert(connection, search_fields).on_conflict_do_nothing(), missing)
                    known = field_numbers(connection)
            self._fields.update({name: known[digest] for name, digest in new.items()})


def _fts_text(entries: Iterable[tuple[str, list[str], bool]]) -> str:
    pieces = []
    for prefix, found, in_field in entries:
        pieces += found
        pieces.append(prefix)
        if in_field and found:
            pieces.append(prefix + f" {prefix}".join(found))
    return " ".join(pieces)


def _tsvector(entries: Iterable[tuple[str, list[str], bool]]) -> str:
    pieces: list[str] = []
    unplaced: dict[str, None] = {}
    position = 1
    for prefix, found, in_field in entries:
        pieces.append(prefix)
        room = max(0, LAST_POSITION - position)
        placed = list(map("{}:{}".format, found[:room], count(position)))
        for start in ("", prefix) if in_field else ("",):
            if placed:
                pieces.append(start + f" {start}".join(placed))
            unplaced.update(dict.fromkeys(start + word for word in found[room:]))
        position += len(found) + 1
    vector = " ".join([*pieces, *unplaced])
    if len(encoded := vector.encode()) > VECTOR_BYTES:
        return encoded[:VECTOR_BYTES].rpartition(b" ")[0].decode()
    return vector
