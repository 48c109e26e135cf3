"""One typed table: its name, its columns, and making room in them for new values."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlalchemy import Column, Connection, MetaData, Table, Text, delete, inspect, select

from webjig.sinks.columns import (
    EXACT_IN_A_DOUBLE,
    OWN_KINDS,
    as_json,
    as_text,
    column_kind,
    kind_of_type,
    kind_of_value,
)
from webjig.sinks.contract import RecordJson, is_deletion
from webjig.sinks.words import time_text
from webjig.store.bulk import execute_many

NAME_BYTES = 56  # PostgreSQL takes 63, and a number may follow
WIDENED_ROWS = 2000
_SPARE = "webjig widening"  # no field's column has a space
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_COMMON_TYPES = {"boolean": "BOOLEAN", "integer": "BIGINT", "number": "DOUBLE PRECISION", "text": "TEXT"}
_SQL_TYPES = {
    "sqlite": _COMMON_TYPES | {"datetime": "DATETIME", "json": "TEXT"},
    "postgresql": _COMMON_TYPES | {"datetime": "TIMESTAMPTZ", "json": "JSONB"},
}
_NUL_OR_BACKSLASH_IN_JSON = re.compile(r"(\\\\)|\\u0000")

# Which column has which field. It also tells webjig's tables from any other of the same name.
layout = Table(
    "webjig_columns",
    MetaData(),
    Column("source", Text, nullable=False),  # "model Product", "history of template shop", ...
    Column("table_name", Text, primary_key=True),
    Column("column_name", Text, primary_key=True),
    Column("field", Text, nullable=False),  # as a JSON string, which may hold NUL
    Column("kind", Text, nullable=False),
)


class TypedTable:
    """The table of a model or a template, for one transaction that has the database to itself."""

    def __init__(self, connection: Connection, owner: tuple[str, str], history: bool) -> None:
        """`owner` is "model" or "template", and its name."""
        self._connection = connection
        self._is_sqlite = connection.dialect.name == "sqlite"
        self._types = _SQL_TYPES[connection.dialect.name]
        self._source = "history of " * history + _without_nul(" ".join(owner))
        self._key = "_id, _version" if history else "_id"
        self.name = ""
        self._columns: dict[str, tuple[str, str]] = {}  # by field: the name and the kind
        if not self._load():
            self._create(owner[1].lower() + "_history" * history)

    def save(self, records: Sequence[RecordJson], declared: Mapping[str, str]) -> None:
        """Adds the records, or replaces older versions of them. A deletion removes its record."""
        for are_deletions, own in groupby(records, is_deletion):
            if are_deletions:
                statement = f'DELETE FROM "{self.name}" WHERE _id = ?'
                execute_many(self._connection, statement, [(record["_id"],) for record in own])
            else:
                self._save(list(own), declared)

    def _save(self, records: Sequence[RecordJson], declared: Mapping[str, str]) -> None:
        kinds = defaultdict(set, {name: {kind_of_type(written)} for name, written in declared.items()})
        for record in records:
            for name, value in record.items():
                if value is not None and name not in OWN_KINDS:
                    kinds[name].add(kind_of_value(value))
        for name, found in kinds.items():
            self._make_room(name, found)
        columns = [(field, kind) for field, (_, kind) in self._columns.items()]
        rows = [
            tuple([self._stored(record.get(field), kind) for field, kind in columns]) for record in records
        ]
        execute_many(self._connection, self._upsert(), rows)

    def _upsert(self) -> str:
        names = [f'"{name}"' for name, _ in self._columns.values()]
        return (
            f'INSERT INTO "{self.name}" AS held ({", ".join(names)})'
            f" VALUES ({', '.join('?' * len(names))})"
            f" ON CONFLICT ({self._key}) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in names)}"
            # A record that goes or comes back keeps its version.
            " WHERE (excluded._version, excluded._fetched_at) >= (held._version, held._fetched_at)"
        )

    def _stored(self, value: Any, kind: str) -> Any:
        if value is None or kind not in ("text", "json"):
            return value
        if kind == "text":
            return as_text(value) if self._is_sqlite else _without_nul(as_text(value))
        text = as_json(value)
        return text if self._is_sqlite else _NUL_OR_BACKSLASH_IN_JSON.sub(lambda m: m[1] or "␀", text)

    def _load(self) -> bool:
        """False if there is no table yet. One that the user dropped is forgotten, and so is a column."""
        noted = self._connection.execute(select(layout).where(layout.c.source == self._source)).all()
        if not noted:
            return False
        self.name = noted[0].table_name
        present = self._column_names() if inspect(self._connection).has_table(self.name) else []
        for row in noted:
            if row.column_name in present:
                self._columns[json.loads(row.field)] = (row.column_name, row.kind)
            else:
                self._forget(row.column_name)
        return bool(present)

    def _column_names(self) -> list[str]:
        with self._sql(f'SELECT * FROM "{self.name}" LIMIT 0') as result:
            return list(result.keys())

    def _create(self, wanted: str) -> None:
        catalog = inspect(self._connection)
        noted = self._connection.scalars(select(layout.c.table_name).distinct())
        taken = [*catalog.get_table_names(), *catalog.get_view_names(), *noted]
        self.name = _free_name(re.sub(r"^(?=(sqlite|pg|webjig)[\W_])", "_", wanted), taken)
        columns = ", ".join(f"{name} {self._types[kind]}" for name, kind in OWN_KINDS.items())
        self._sql(f'CREATE TABLE "{self.name}" ({columns}, PRIMARY KEY ({self._key}))')
        for name, kind in OWN_KINDS.items():
            self._note(name, name, kind)

    def _make_room(self, field: str, kinds: set[str]) -> None:
        if field not in self._columns:
            name, kind = _free_name(field, [*self._column_names(), *_SYSTEM_COLUMNS]), column_kind(kinds)
            self._alter(f'ADD COLUMN "{name}" {self._types[kind]}')
            self._note(field, name, kind)
            return
        name, kind = self._columns[field]
        if kind in ("text", "json") or (wider := column_kind(kinds | {kind})) == kind:
            return
        if wider != "number" or self._has_long_integers(name):
            wider = "text"
        self._widen(name, kind, wider)
        self._forget(name)
        self._note(field, name, wider)

    def _has_long_integers(self, name: str) -> bool:
        beyond = f'"{name}" NOT BETWEEN -{EXACT_IN_A_DOUBLE} AND {EXACT_IN_A_DOUBLE}'
        return self._sql(f'SELECT 1 FROM "{self.name}" WHERE {beyond} LIMIT 1').first() is not None

    def _widen(self, name: str, kind: str, wider: str) -> None:
        """Values are converted here: SQL's own casts round numbers, and spell times and booleans otherwise."""
        self._alter(f'ADD COLUMN "{_SPARE}" {self._types[wider]}')
        mark = "?" if self._is_sqlite else "%s"
        read = (
            f'SELECT "{name}", _id, _version FROM "{self.name}" WHERE "{name}" IS NOT NULL'
            f" AND (_id, _version) > ({mark}, {mark}) ORDER BY _id, _version LIMIT {WIDENED_ROWS}"
        )
        write = f'UPDATE "{self.name}" SET "{_SPARE}" = ? WHERE _id = ? AND _version = ?'
        after: tuple[Any, ...] = ("", 0)
        while rows := self._sql(read, after).all():
            converted = [(self._stored(_as_in_a_record(value, kind), wider), *key) for value, *key in rows]
            execute_many(self._connection, write, converted)
            after = tuple(rows[-1][1:])
        if self._is_sqlite:
            self._alter(f'DROP COLUMN "{name}"')
            self._alter(f'RENAME COLUMN "{_SPARE}" TO "{name}"')
        else:
            self._alter(f'ALTER COLUMN "{name}" TYPE {self._types[wider]} USING "{_SPARE}"')
            self._alter(f'DROP COLUMN "{_SPARE}"')

    def _note(self, field: str, name: str, kind: str) -> None:
        self._columns[field] = (name, kind)
        row = {"table_name": self.name, "column_name": name, "field": as_json(field), "kind": kind}
        self._connection.execute(layout.insert().values(source=self._source, **row))

    def _forget(self, name: str) -> None:
        self._connection.execute(
            delete(layout).where(layout.c.table_name == self.name, layout.c.column_name == name)
        )

    def _alter(self, action: str) -> None:
        self._sql(f'ALTER TABLE "{self.name}" {action}')

    def _sql(self, statement: str, parameters: tuple[Any, ...] | None = None) -> Any:
        return self._connection.exec_driver_sql(statement, parameters)


def _as_in_a_record(value: Any, kind: str) -> Any:
    if kind == "boolean":
        return bool(value)
    if kind == "number" and value.is_integer() and abs(value) <= EXACT_IN_A_DOUBLE:
        return int(value)
    return time_text(value) if isinstance(value, datetime) else value


def _without_nul(text: str) -> str:
    """PostgreSQL refuses NUL, so its symbol stands for it."""
    return text.replace("\0", "␀")


def _free_name(wanted: str, taken: Collection[str]) -> str:
    """Only letters, digits and underscores, so that it is safe between quotes."""
    stem = re.sub(r"\W", "_", wanted).encode()[:NAME_BYTES].decode(errors="ignore") or "_"
    folded, name, number = {name.lower() for name in taken}, stem, 1
    while name.lower() in folded:
        number += 1
        name = f"{stem}_{number}"
    return name
