"""Plain SQL with ? for its parameters, and statements over many rows.

A statement that runs for every page or pass is plain SQL, or is built only once. Building one with SQLAlchemy
costs four times as much as running it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from sqlalchemy import Connection, CursorResult

T = TypeVar("T")
_ROWS_IN_STATEMENT = (64, 8, 1)  # few sizes, so that SQLite reuses what it has compiled


def chunks(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Lists short enough for an IN clause."""
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def execute(connection: Connection, statement: str, *parameters: Any) -> "CursorResult[*tuple[Any, ...]]":
    return connection.exec_driver_sql(_for_driver(connection, statement), parameters)


def execute_many(connection: Connection, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """Runs it once for each row."""
    if rows:
        connection.exec_driver_sql(_for_driver(connection, statement), rows)


def insert_many(connection: Connection, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """For a statement in which {} stands for the rows after VALUES.

    sqlite3 gives up the interpreter's lock at each statement, so it gets many rows in one. psycopg pipelines them.
    """
    if not rows:
        return
    marks, start = _marks(len(rows[0])), 0
    if connection.dialect.name != "sqlite":
        execute_many(connection, statement.format(marks), rows)
        return
    # The caller undoes a failure. To undo it itself, SQLite would copy each page that it changes to a file.
    statement = statement.replace("INSERT", "INSERT OR FAIL", 1)
    for size in _ROWS_IN_STATEMENT:
        starts = range(start, len(rows) - size + 1, size)
        groups = [tuple(chain.from_iterable(rows[at : at + size])) for at in starts]
        execute_many(connection, statement.format(", ".join([marks] * size)), groups)
        start += size * len(groups)


def rows_among(connection: Connection, query: str, values: Iterable[Any], *parameters: Any) -> Iterator[Any]:
    """The rows of a query in which {} stands for a list of the values, after any other parameters.

    It runs once for each chunk of the values, and not at all for none.
    """
    for chunk in chunks(values):
        yield from execute(connection, query.format(_marks(len(chunk))), *parameters, *chunk).all()


def execute_among(connection: Connection, statement: str, values: Iterable[Any], *parameters: Any) -> None:
    """As `rows_among`, for a statement that gives no rows."""
    for chunk in chunks(values):
        execute(connection, statement.format(_marks(len(chunk))), *parameters, *chunk)


def stream(connection: Connection, query: str, *parameters: Any) -> Iterator[Any]:
    """For a result that may not fit in memory."""
    options = {"yield_per": 2000}
    for rows in connection.exec_driver_sql(_for_driver(connection, query), parameters, options).partitions(
        2000
    ):
        yield from rows


def _marks(count: int) -> str:
    return f"(?{', ?' * (count - 1)})"


def _for_driver(connection: Connection, statement: str) -> str:
    return statement if connection.dialect.name == "sqlite" else statement.replace("?", "%s")
