"""The embedded index's rows on PostgreSQL: a tsvector for each record, its keys, and the words that are new."""

from collections.abc import Collection, Mapping
from itertools import count

import msgspec
from sqlalchemy import Connection

from webjig.sinks.search.entries import IndexEntry, field_prefix
from webjig.sinks.words import is_stemmable
from webjig.store.bulk import execute

# The limits of a tsvector.
LAST_POSITION = 16383
VECTOR_BYTES = 900_000

_STATEMENTS = (
    "INSERT INTO search_words (rowid, words) SELECT key::bigint, value::tsvector FROM json_each_text(?::json)",
    "INSERT INTO search_keys (record, field, key) SELECT (value->>0)::bigint, (value->>1)::integer,"
    " value->>2 FROM jsonb_array_elements(?::jsonb) ON CONFLICT DO NOTHING",
    "INSERT INTO search_vocabulary (word) SELECT value FROM json_array_elements_text(?::json) ON CONFLICT DO NOTHING",
)


class PostgresRows:
    """Of one batch. They are built before the transaction, to keep that short."""

    def __init__(
        self, entries: Mapping[int, list[IndexEntry]], fields: Mapping[str, int], known_words: set[str]
    ) -> None:
        self._keys = [
            (record, fields[each.field], each.key) for record, own in entries.items() for each in own
        ]
        words: set[str] = set()
        self._vectors = {record: _tsvector(own, fields, words) for record, own in entries.items()}
        self.new_words = sorted(
            filter(is_stemmable, words - known_words)
        )  # sorted, so writers can't deadlock

    def write(self, connection: Connection, records: Collection[int]) -> None:
        """Only those of these records, which the index must not have."""
        vectors = {record: self._vectors[record] for record in sorted(records)}
        keys = [row for row in self._keys if row[0] in records]
        for statement, rows in zip(_STATEMENTS, (vectors, keys, self.new_words), strict=True):
            execute(connection, statement, msgspec.json.encode(rows).decode())


def _tsvector(entries: list[IndexEntry], fields: Mapping[str, int], words: set[str]) -> str:
    """Also adds its words to `words`."""
    pieces: list[str] = []
    unplaced: dict[str, None] = {}
    position = 1
    for entry in entries:
        prefix, found = field_prefix(fields[entry.field]), entry.words()
        words.update(found)
        pieces.append(prefix)
        room = max(0, LAST_POSITION - position)
        placed = list(map("{}:{}".format, found[:room], count(position)))
        for start in ("", prefix) if entry.has_field_words else ("",):
            if placed:
                pieces.append(start + f" {start}".join(placed))
            unplaced.update(dict.fromkeys(start + word for word in found[room:]))
        position += len(found) + 1
    vector = " ".join([*pieces, *unplaced])
    if len(encoded := vector.encode()) > VECTOR_BYTES:
        return encoded[:VECTOR_BYTES].rpartition(b" ")[0].decode()
    return vector
