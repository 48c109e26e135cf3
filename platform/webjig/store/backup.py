"""Copying a SQLite database while it is in use."""

import sqlite3
from contextlib import closing
from pathlib import Path

from webjig.store.database import SQLITE_WAIT_SECONDS, DatabaseError


def copy_database(source: Path, empty_file: Path) -> None:
    """Copies one consistent state, while writers go on, into a single file, and checks the copy."""
    try:
        with (
            closing(
                sqlite3.connect(f"{source.as_uri()}?mode=rw", timeout=SQLITE_WAIT_SECONDS, uri=True)
            ) as live,
            closing(sqlite3.connect(empty_file)) as copy,
        ):
            live.execute("SELECT version_num FROM alembic_version").fetchall()  # an empty file is no database
            copy.execute("PRAGMA journal_mode=OFF")
            live.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
            (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        raise DatabaseError(f"can't back up {source}: {error}") from None
    if verdict != "ok":
        raise DatabaseError(f"can't back up {source}, since it is damaged: {verdict}")
