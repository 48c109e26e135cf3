"""The embedded index's rows on SQLite. The first fields have a column each in FTS5, so their words go in once."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from webjig.sinks.search.entries import IndexEntry, field_prefix, token_text
from webjig.store.bulk import insert_many
from webjig.store.schema.sink_tables import FIELD_COLUMNS

_SHARED = "words"  # the column for numbers, and for the fields that have none


def column_of(field: int) -> str | None:
    return f"field{field}" if 0 < field <= FIELD_COLUMNS else None


class SqliteRows:
    """Of one batch. They are built before the transaction, to keep that short."""

    def __init__(self, entries: Mapping[int, list[IndexEntry]], fields: Mapping[str, int]) -> None:
        prefixes = {name: field_prefix(number) for name, number in fields.items()}
        columns = {name: column_of(number) for name, number in fields.items()}
        self._keys = [
            (record, fields[each.field], each.key) for record, own in entries.items() for each in own
        ]
        texts: dict[int, dict[str, list[str]]] = {}
        for record, own in entries.items():
            pieces = texts[record] = defaultdict(list)
            for entry in own:
                if column := columns[entry.field] if entry.has_field_words else _SHARED:
                    pieces[column] += (entry.text, prefixes[entry.field])
                else:
                    pieces[_SHARED].append(token_text([entry], prefixes.__getitem__))
        self._columns = sorted({_SHARED}.union(*texts.values()))
        self._texts = [
            (record, *[" ".join(pieces[column]) or None for column in self._columns])
            for record, pieces in texts.items()
        ]

    def write(self, connection: Connection, records: Collection[int]) -> None:
        """Only those of these records, which the index must not have."""
        keys, texts = ([row for row in rows if row[0] in records] for rows in (self._keys, self._texts))
        insert_many(
            connection, "INSERT INTO search_keys (record, field, key) VALUES {} ON CONFLICT DO NOTHING", keys
        )
        insert_many(
            connection, f"INSERT INTO search_words (rowid, {', '.join(self._columns)}) VALUES {{}}", texts
        )
