"""A database that records are saved in, one typed table for each model."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from os import PathLike
from typing import Any

from sqlalchemy import Column, Connection, DateTime, MetaData, Table, Text, event, func, select
from sqlalchemy.exc import DataError, DBAPIError

from webjig.sinks.contract import FieldTypes, RecordJson, RefusedError, one_line
from webjig.sinks.sql.table import TypedTable, layout
from webjig.store.database import Database, DatabaseError, insert, stable_number

# Bad data, a constraint, a limit, a name in use, or a view that depends on a column. The rest are outages.
_SQLITE_REFUSALS = ("SQLITE_ERROR", "SQLITE_CONSTRAINT", "SQLITE_TOOBIG", "SQLITE_MISMATCH")
_POSTGRESQL_REFUSALS = ("22", "23", "54", "0A", "2B", "428", "42P07", "42710", "P0")

set_aside = Table(
    "webjig_set_aside",
    MetaData(),
    Column("sha256", Text, primary_key=True),
    Column("received_at", DateTime(timezone=True), nullable=False),
    Column("reason", Text, nullable=False),
    Column("body", Text, nullable=False),
)


class SqlTarget(Database):
    """Several processes may write to it at once."""

    def __init__(self, location: str | PathLike[str], history: bool = False) -> None:
        """With `history`, each version is a row, in tables of their own."""
        self._history = history
        self.tables: Counter[str] = Counter()  # how many records went to each
        super().__init__(location)

    def _migrate(self) -> None:
        """It needs none of a crawl's tables."""
        if not self.is_sqlite:
            event.listen(self._engine, "connect", _never_prepare)
        with self.write() as connection:
            self._take_turn(connection)
            layout.create(connection, checkfirst=True)

    def save(self, records: Sequence[RecordJson], types: FieldTypes) -> None:
        """Commits all of them, or none. RefusedError if one of them is at fault."""
        by_owner = defaultdict(list)
        for record in records:
            model = record.get("_model")
            by_owner[("model", model) if model else ("template", record["_template"])].append(record)
        saved: Counter[str] = Counter()
        with self.write() as connection:
            self._take_turn(connection)
            for owner, own in by_owner.items():
                try:
                    table = TypedTable(connection, owner, self._history)
                    table.save(own, types.get(owner[1], {}) if owner[0] == "model" else {})
                except DBAPIError as error:
                    if not _is_refusal(error):
                        raise
                    cause = one_line(str(error.orig))
                    raise RefusedError(f"the table of the {' '.join(owner)} can't take it: {cause}") from None
                saved[table.name] += len(own)
        self.tables += saved

    def put_aside(self, messages: Sequence[tuple[bytes, str]]) -> None:
        """Keeps each message's body with the reason, once."""
        rows = [
            {
                "sha256": hashlib.sha256(body).hexdigest(),
                "received_at": datetime.now(UTC),
                "reason": reason,
                "body": body.decode(errors="backslashreplace").replace("\0", r"\x00"),
            }
            for body, reason in messages
        ]
        with self.write() as connection:
            self._take_turn(connection)
            set_aside.create(connection, checkfirst=True)
            connection.execute(insert(connection, set_aside).on_conflict_do_nothing(), rows)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        """Any error may be the user's doing, since the database is theirs."""
        try:
            yield
        except DBAPIError as error:
            raise DatabaseError(f"can't use the database {self.name}: {one_line(str(error.orig))}") from error

    def _take_turn(self, connection: Connection) -> None:
        if not self.is_sqlite:  # where a write is alone anyway
            connection.execute(select(func.pg_advisory_xact_lock(stable_number(layout.name))))


def _never_prepare(connection: Any, _record: object) -> None:
    """A prepared statement fails once another process has added or widened a column."""
    connection.prepare_threshold = None


def _is_refusal(error: DBAPIError) -> bool:
    return (
        isinstance(error, DataError)
        or getattr(error.orig, "sqlite_errorname", "").startswith(_SQLITE_REFUSALS)
        or (getattr(error.orig, "sqlstate", None) or "").startswith(_POSTGRESQL_REFUSALS)
    )
