"""Passing many values into or out of the database as one.

Python's sqlite3 gives up the interpreter's lock for every row, and beside a busy crawl each return of it takes
milliseconds.
"""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import ARRAY, ColumnElement, Connection, Text, any_, cast, func, literal, select


def among(connection: Connection, column: ColumnElement[Any], values: Sequence[Any]) -> ColumnElement[bool]:
    """`column IN values` with one parameter, however many the values are."""
    if connection.dialect.name == "sqlite":
        listed = func.json_each(msgspec.json.encode(values).decode()).table_valued("value")
        return column.in_(select(listed.c.value))
    return column == any_(literal(list(values), ARRAY(column.type)))


def json_row(connection: Connection, *columns: ColumnElement[Any]) -> ColumnElement[Any]:
    return (func.json_array if connection.dialect.name == "sqlite" else func.json_build_array)(*columns)


def json_list(connection: Connection, item: ColumnElement[Any]) -> ColumnElement[str]:
    gather = func.json_group_array if connection.dialect.name == "sqlite" else func.json_agg
    return cast(gather(item), Text)
