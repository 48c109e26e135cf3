"""Which folder `template sync` took each template, model and lookup table from."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from webjig.store.bulk import execute_many
from webjig.store.schema.service_tables import synced

TEMPLATE, MODEL, LOOKUP = "template", "model", "lookup"
Item = tuple[str, str]  # kind and name


def read_synced(connection: Connection) -> dict[Item, str]:
    return {(row.kind, row.name): row.folder for row in connection.execute(select(synced))}


def note_synced(connection: Connection, folder: str, items: Iterable[Item]) -> None:
    statement = (
        "INSERT INTO synced (kind, name, folder) VALUES (?, ?, ?)"
        " ON CONFLICT (kind, name) DO UPDATE SET folder = excluded.folder"
    )
    execute_many(connection, statement, sorted((*item, folder) for item in items))


def forget_synced(connection: Connection, items: Iterable[Item]) -> None:
    execute_many(connection, "DELETE FROM synced WHERE kind = ? AND name = ?", sorted(items))
