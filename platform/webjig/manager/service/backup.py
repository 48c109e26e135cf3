"""`webjig backup`."""

import os
from pathlib import Path

from webjig.errors import UsageError
from webjig.sinks.files.replacing import part_file
from webjig.store.backup import copy_database
from webjig.store.database import database_url


def back_up(location: str, target: Path) -> Path:
    """It does not open the database in the usual way, which would create or upgrade it."""
    url = database_url(location)
    if url.get_backend_name() != "sqlite":
        raise UsageError("backup is for SQLite; back PostgreSQL up with pg_dump")
    source = Path(str(url.database))
    if not source.is_file():
        raise UsageError(f"there is no database {source}")
    target = (target / source.name if target.is_dir() else target).resolve()
    if str(target) in (f"{source.resolve()}{ending}" for ending in ("", "-wal", "-shm")):
        raise UsageError(f"{target} is the database itself: name another file")
    if target.exists() and not target.is_file():
        raise UsageError(f"{target} is not an ordinary file")
    if os.path.exists(f"{target}-wal"):
        raise UsageError(f"{target} is a database in use, or has a -wal file left over: name another file")
    with part_file(target, mode=0o600) as (partial, file):  # it holds session cookies
        copy_database(source, partial)
        os.fsync(file.fileno())
    return target
