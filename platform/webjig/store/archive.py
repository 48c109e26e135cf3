"""The archive: WARC files in a folder, and the table that says where each page is in them."""

import fcntl
import os
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from sqlalchemy import Connection, Select, func, select

from webjig.errors import WebjigError
from webjig.store.fetched import Archived, Fetched
from webjig.store.results.change_log import GONE
from webjig.store.schema.authoring_tables import archived
from webjig.store.schema.monitor_tables import changes
from webjig.store.schema.tables import records

FILE_BYTES = 1_000_000_000


class ArchiveWriter:
    """Each writer has files of its own, which it holds locked."""

    def __init__(self, folder: Path, run: int, crawl: int) -> None:
        self._folder, self._run, self._crawl = folder, run, crawl
        self._file: BinaryIO | None = None

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def save(self, connection: Connection, pages: Sequence[Fetched]) -> None:
        """The bytes are on the disk before any row points to them."""
        if not pages:
            return
        rows = []
        try:
            file = self._open(connection)
            start = file.tell()
            try:
                unwritten = memoryview(b"".join(page.warc for page in pages))
                while unwritten:
                    unwritten = unwritten[file.write(unwritten) :]
                os.fsync(file.fileno())
            except OSError:
                file.truncate(start)
                raise
        except OSError as error:
            raise WebjigError(
                f"can't write the archive in {self._folder}: {error.strerror}; the run can be resumed"
            ) from None
        for page in pages:
            row = msgspec.structs.asdict(page)
            length = len(row.pop("warc"))
            rows.append(
                row
                | {
                    "crawl": self._crawl,
                    "run": self._run,
                    "file": Path(file.name).name,
                    "start": start,
                    "length": length,
                }
            )
            start += length
        connection.execute(archived.insert(), rows)

    def _open(self, connection: Connection) -> BinaryIO:
        from webjig.store.warc import warc_info

        if self._file and self._file.tell() < FILE_BYTES:
            return self._file
        self.close()
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._trim_torn_files(connection)
        name = f"run{self._run}-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}-{secrets.token_hex(4)}.warc.gz"
        self._file = open(self._folder / name, "xb", buffering=0, opener=_private)  # noqa: SIM115
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._file.write(warc_info(name, f"webjig/{version('webjig')}"))
        folder = os.open(self._folder, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
        return self._file

    def _trim_torn_files(self, connection: Connection) -> None:
        """A kill may have cut a write short. What was not committed is fetched again."""
        for path in self._folder.glob(f"run{self._run}-*.warc.gz"):
            with suppress(BlockingIOError), path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                end = connection.scalar(
                    select(func.max(archived.c.start + archived.c.length)).where(archived.c.file == path.name)
                )
                if end and end < path.stat().st_size:
                    file.truncate(end)


def _rows(*conditions: Any) -> Select[*tuple[Any, ...]]:
    return select(*(archived.c[name] for name in Archived.__struct_fields__)).where(*conditions)


def latest_fetches(connection: Connection, carried: bool, after: int, limit: int) -> list[Archived]:
    """Of each request, in the order of their ids."""
    other = archived.alias()
    is_outdated = select(other.c.id).where(other.c.key == archived.c.key, other.c.id > archived.c.id).exists()
    query = _rows(archived.c.id > after, archived.c.is_carried == carried, ~is_outdated)
    return [Archived(*row) for row in connection.execute(query.order_by(archived.c.id).limit(limit))]


def latest_fetch(connection: Connection, column: str, key: bytes) -> Archived | None:
    """By its "key" or its "address"."""
    row = connection.execute(_rows(archived.c[column] == key).order_by(archived.c.id.desc()).limit(1)).first()
    return Archived(*row) if row else None


def fetch_of_record(connection: Connection, record_id: str, exact: bool = False) -> Archived | None:
    """Its page as the run that stored its present values fetched it, or else, unless `exact`, its last fetch."""
    query = select(records.c.number, records.c.version, records.c.page).where(records.c.id == record_id)
    if not (record := connection.execute(query).first()):
        return None
    stored_by = select(changes.c.run).where(
        changes.c.record == record.number, changes.c.version == record.version, changes.c.change != GONE
    )
    own = _rows(archived.c.key == record.page, archived.c.run.in_(stored_by)).order_by(archived.c.id).limit(1)
    row = connection.execute(own).first()
    return Archived(*row) if row else None if exact else latest_fetch(connection, "key", record.page)


def _private(path: str, flags: int) -> int:
    """Archived responses hold session cookies, and pages from behind a login."""
    return os.open(path, flags, 0o600)
