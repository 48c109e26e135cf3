"""Keeping the embedded index up to date with the records."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import count

import msgspec
from sqlalchemy import Connection, select, text

from webjig.sinks.search.entries import IndexEntry, entries_of, field_prefix, token_text
from webjig.sinks.words import is_stemmable
from webjig.store.database import Database, insert, stable_number
from webjig.store.json_rows import among
from webjig.store.results import outbox
from webjig.store.schema.sink_tables import INDEX_SINK, search_fields, search_keys, search_words

BATCH = 1000
REMEMBERED_WORDS = 200_000
# The limits of a tsvector.
LAST_POSITION = 16383
VECTOR_BYTES = 900_000

_SQLITE = (
    "INSERT OR REPLACE INTO search_words (rowid, words)"
    " SELECT CAST(key AS INTEGER), value FROM json_each(:rows)",
    "INSERT OR IGNORE INTO search_keys (record, field, key) SELECT json_extract(value, '$[0]'),"
    " json_extract(value, '$[1]'), json_extract(value, '$[2]') FROM json_each(:rows)",
    "INSERT OR IGNORE INTO search_vocabulary (word) SELECT value FROM json_each(:rows)",
)
_POSTGRESQL = (
    "INSERT INTO search_words (rowid, words) SELECT key::bigint, value::tsvector"
    " FROM json_each_text(CAST(:rows AS json)) ON CONFLICT (rowid) DO UPDATE SET words = excluded.words",
    "INSERT INTO search_keys (record, field, key) SELECT (value->>0)::bigint, (value->>1)::integer,"
    " value->>2 FROM jsonb_array_elements(CAST(:rows AS jsonb)) ON CONFLICT DO NOTHING",
    "INSERT INTO search_vocabulary (word) SELECT value FROM json_array_elements_text(CAST(:rows AS json))"
    " ON CONFLICT DO NOTHING",
)


def field_numbers(connection: Connection) -> dict[int, int]:
    """By the `stable_number` of the field's name."""
    return {row.digest: row.number for row in connection.execute(select(search_fields))}


def remove_from_index(connection: Connection, numbers: Sequence[int]) -> None:
    """For the transaction that deletes those records."""
    connection.execute(search_keys.delete().where(among(connection, search_keys.c.record, numbers)))
    connection.execute(search_words.delete().where(among(connection, search_words.c.rowid, numbers)))


class IndexWriter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._fields: dict[str, int] = {}
        self._prefixes: dict[str, str] = {}
        self._known_words: set[str] = set()

    def batches(self) -> Generator[int, None, None]:
        """Yields the size of each. It needs no lock, since it writes in the transaction that acknowledges."""
        tries_left = 40
        while tries_left:
            with self._database.read() as connection:
                batch = outbox.take(connection, INDEX_SINK, BATCH)
            if not batch:
                return
            yield (indexed := self._index(batch))
            is_last = not outbox.is_full(batch, BATCH)
            if is_last and indexed == len(batch):
                return
            if not indexed:  # another process has these; a search should see them too
                tries_left -= is_last
                time.sleep(0.05)

    def flush(self) -> None:
        """Each batch is visible at once."""

    def close(self) -> None:
        """It has no connection of its own."""

    def _index(self, batch: list[outbox.Waiting]) -> int:
        decoded = [msgspec.json.decode(waiting.fields) for waiting in batch]
        self._number_fields(set().union(*decoded))
        render = token_text if self._database.is_sqlite else _tsvector
        texts: dict[int, str] = {}
        keys: list[tuple[int, int, str]] = []
        words: set[str] = set()
        for waiting, fields in zip(batch, decoded, strict=True):
            entries = entries_of(fields.items())
            texts[waiting.number] = render(entries, self._prefixes.__getitem__)
            for name, key, found, _ in entries:
                keys.append((waiting.number, self._fields[name], key))
                words.update(found)
        # In order, so that two writers can't deadlock.
        new_words = sorted(filter(is_stemmable, words - self._known_words))
        statements = _SQLITE if self._database.is_sqlite else _POSTGRESQL
        with self._database.write() as connection:
            # The others have changed since they were read, or another process has indexed them.
            ours = outbox.acknowledge(connection, INDEX_SINK, batch)
            if len(ours) < len(batch):
                texts = {record: entry for record, entry in texts.items() if record in ours}
                keys = [row for row in keys if row[0] in ours]
            stale = among(connection, search_keys.c.record, list(texts))
            connection.execute(search_keys.delete().where(stale))
            for statement, rows in zip(statements, (texts, keys, new_words), strict=True):
                connection.execute(text(statement), {"rows": msgspec.json.encode(rows).decode()})
        if len(self._known_words) > REMEMBERED_WORDS:
            self._known_words.clear()
        self._known_words.update(new_words)
        return len(ours)

    def _number_fields(self, names: set[str]) -> None:
        if new := {name: stable_number(name) for name in sorted(names - self._fields.keys())}:
            rows = [{"name": name.replace("\0", ""), "digest": digest} for name, digest in new.items()]
            with self._database.write() as connection:
                known = field_numbers(connection)
                if missing := [row for row in rows if row["digest"] not in known]:
                    connection.execute(insert(connection, search_fields).on_conflict_do_nothing(), missing)
                    known = field_numbers(connection)
            self._fields.update({name: known[digest] for name, digest in new.items()})
            self._prefixes.update({name: field_prefix(known[digest]) for name, digest in new.items()})


def _tsvector(entries: Iterable[IndexEntry], prefix_of: Callable[[str], str]) -> str:
    pieces: list[str] = []
    unplaced: dict[str, None] = {}
    position = 1
    for name, _, found, has_field_words in entries:
        prefix = prefix_of(name)
        pieces.append(prefix)
        room = max(0, LAST_POSITION - position)
        placed = list(map("{}:{}".format, found[:room], count(position)))
        for start in ("", prefix) if has_field_words else ("",):
            if placed:
                pieces.append(start + f" {start}".join(placed))
            unplaced.update(dict.fromkeys(start + word for word in found[room:]))
        position += len(found) + 1
    vector = " ".join([*pieces, *unplaced])
    if len(encoded := vector.encode()) > VECTOR_BYTES:
        return encoded[:VECTOR_BYTES].rpartition(b" ")[0].decode()
    return vector
