"""Plain SQL with ? for its parameters, and statements over many rows.

A statement that runs for every page or pass is plain SQL, or is built only once. Building one with SQLAlchemy
costs four times as much as running it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import Connection, CursorResult

T = TypeVar("T")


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


def rows_among(connection: Connection, query: str, values: Iterable[Any], *parameters: Any) -> Iterator[Any]:
    """The rows of a query in which {} stands for a list of the values, after any other parameters.

    It runs once for each chunk of the values, and not at all for none.
    """
    for chunk in chunks(values):
        yield from execute(
            connection, query.format(f"(?{', ?' * (len(chunk) - 1)})"), *parameters, *chunk
        ).all()


def stream(connection: Connection, query: str, *parameters: Any) -> Iterator[Any]:
    """For a result that may not fit in memory."""
    options = {"yield_per": 2000}
    for rows in connection.exec_driver_sql(_for_driver(connection, query), parameters, options).partitions(
        2000
    ):
        yield from rows


def _for_driver(connection: Connection, statement: str) -> str:
    return statement if connection.dialect.name == "sqlite" else statement.replace("?", "%s")
