"""Alembic's entry point, for webjig's own upgrade and for the `alembic` command."""

import os

from alembic import context
from sqlalchemy import Connection

from webjig.store.database import database_url, make_engine
from webjig.store.schema import authoring_tables, cluster_tables, monitor_tables, service_tables  # noqa: F401  (they fill the metadata)
from webjig.store.schema.sink_tables import search_vocabulary, search_words
from webjig.store.schema.tables import metadata


def is_compared(name: str | None, kind: str, _parents: object) -> bool:
    """The full-text tables, with the shadow tables of FTS5, are made by hand."""
    return not (kind == "table" and (name or "").startswith((search_words.name, search_vocabulary.name)))


def migrate(connection: Connection) -> None:
    context.configure(
        connection=connection, target_metadata=metadata, render_as_batch=True, include_name=is_compared
    )
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    migrate(given)
else:
    location = context.get_x_argument(as_dictionary=True).get("db") or os.environ.get("WEBJIG_DB")
    with make_engine(database_url(location or "webjig.db")).begin() as opened:
        if opened.dialect.name == "sqlite":
            opened.exec_driver_sql("BEGIN IMMEDIATE")
        migrate(opened)
