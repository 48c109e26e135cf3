"""Keeping the embedded index up to date with the records."""

import time
from collections.abc import Generator, Sequence

import msgspec
from sqlalchemy import Connection, select

from webjig.sinks.index.postgres_rows import PostgresRows
from webjig.sinks.index.sqlite_rows import SqliteRows
from webjig.sinks.search.entries import entries_of
from webjig.store.database import Database, insert, stable_number
from webjig.store.json_rows import among
from webjig.store.results import outbox
from webjig.store.schema.sink_tables import INDEX_SINK, search_fields, search_keys, search_words

BATCH = 1000
REMEMBERED_WORDS = 200_000


def field_numbers(connection: Connection) -> dict[int, int]:
    """By the `stable_number` of the field's name."""
    return {row.digest: row.number for row in connection.execute(select(search_fields))}


def remove_from_index(connection: Connection, numbers: Sequence[int]) -> None:
    """For the transaction that deletes those records, or indexes them again."""
    connection.execute(search_keys.delete().where(among(connection, search_keys.c.record, numbers)))
    connection.execute(search_words.delete().where(among(connection, search_words.c.rowid, numbers)))


class IndexWriter:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._fields: dict[str, int] = {}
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
        self._number_fields(names := set().union(*decoded))
        entries = {
            each.number: entries_of(fields.items()) for each, fields in zip(batch, decoded, strict=True)
        }
        numbers = {name: self._fields[name] for name in names}
        rows = (
            SqliteRows(entries, numbers)
            if self._database.is_sqlite
            else PostgresRows(entries, numbers, self._known_words)
        )
        with self._database.write() as connection:
            # The others have changed since they were read, or another process has indexed them.
            ours = outbox.acknowledge(connection, INDEX_SINK, batch)
            remove_from_index(connection, sorted(ours))
            rows.write(connection, ours)
        if isinstance(rows, PostgresRows):
            if len(self._known_words) > REMEMBERED_WORDS:
                self._known_words.clear()
            self._known_words.update(rows.new_words)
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
