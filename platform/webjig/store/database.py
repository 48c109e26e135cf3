"""Opening a database, and its transactions and locks."""

import hashlib
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    URL,
    Engine,
    Table,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy import Connection as Connection
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from webjig.errors import BusyError, MissingPartError, UsageError, WebjigError, without_passwords

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql, sqlite

MIGRATIONS = Path(__file__).with_name("migrations")
SQLITE_WAIT_SECONDS = 60
DEADLOCK = "40P01"  # PostgreSQL's error code
# With these, a cut network is noticed after 30 s, and not after hours.
_KEEPALIVE: dict[str, Any] = {"keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 30_000}
# With no client encoding, a database in SQL_ASCII gives bytes in place of text.
_DEFAULTS = _KEEPALIVE | {"connect_timeout": 10, "client_encoding": "utf8"}


class DatabaseError(WebjigError):
    """The database can't be reached or written. No row is at fault."""


def database_url(location: str | PathLike[str]) -> URL:
    """The SQLAlchemy URL for a URL or a file path."""
    location = fspath(location)
    if "://" not in location:
        location_url = URL.create("sqlite", database=location)
    else:
        try:
            location_url = make_url(location)
        except (ArgumentError, ValueError):
            raise UsageError(f"{without_passwords(location)} is not a database URL") from None
    backend = location_url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        return location_url.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise UsageError(f"the database must be SQLite or PostgreSQL, not {backend}")
    if not location_url.database or location_url.database == ":memory:":
        raise UsageError("the database must be a file, since several connections share it")
    return location_url.set(database=str(Path(location_url.database).expanduser().absolute()))


def make_engine(url: URL, session: str = "webjig") -> Engine:
    if url.get_backend_name() == "sqlite":
        engine = create_engine(
            url, connect_args={"timeout": SQLITE_WAIT_SECONDS}, max_overflow=-1, pool_use_lifo=True
        )
        event.listen(engine, "connect", _tune_sqlite)
        return engine
    try:
        options = {name: value for name, value in _DEFAULTS.items() if name not in url.query}
        return create_engine(
            url, pool_pre_ping=True, connect_args=options | {"application_name": session}, max_overflow=-1
        )
    except ImportError:
        raise MissingPartError.extra("PostgreSQL", "postgres") from None


def _tune_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # Database.write begins transactions itself
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "cache_size=-32000", "wal_autocheckpoint=4000"):
        connection.execute(f"PRAGMA {pragma}")


def insert(connection: Connection, table: Table) -> "postgresql.Insert | sqlite.Insert":
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def stable_number(name: str) -> int:
    """A signed 64-bit number that stands for the name."""
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), signed=True)


def lock_until_commit(connection: Connection, name: str) -> None:
    """Waits for a named lock that ends with the transaction. SQLite has one writer anyway."""
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql("SELECT pg_advisory_xact_lock(%s::bigint)", (stable_number(name),))


class Database:
    """A database with the present schema. Threads may share it."""

    def __init__(self, location: str | PathLike[str], session: str | None = None) -> None:
        self.url = database_url(location)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.name = str(self.url.database) if self.is_sqlite else without_passwords(str(self.url))
        self.session = session or f"webjig {secrets.token_hex(8)}"  # names its connections to PostgreSQL
        if self.is_sqlite:
            # It will hold session cookies. SQLite gives its other files the same mode, and reports any fault.
            with suppress(OSError):
                Path(self.name).touch(0o600, exist_ok=False)
        self._engine = make_engine(self.url, self.session)
        # SQLite's own wait polls with growing sleeps; threads of one process can do better.
        self._writing: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        self._migrate()

    def close(self) -> None:
        self._engine.dispose()

    def folder(self, chosen: str | None, name: str) -> Path:
        """The chosen folder; else that of this name beside a SQLite file, or in the present folder."""
        return Path(chosen or (Path(self.name).parent if self.is_sqlite else Path()) / name).absolute()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection for queries. Keep it short: an open SQLite reader lets the WAL grow."""
        with self._naming_failures(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed unless the block raises. Never nest two in one thread."""
        with self._writing, self._naming_failures(), self._engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def lock(self, name: str, wait: bool = False) -> Iterator[Callable[[], bool]]:
        """Holds a name against all other holders until the block or the process ends; else BusyError.

        It gives a function that tells whether the lock is still held, since PostgreSQL drops it in a restart.
        """
        hold = self._file_lock if self.is_sqlite else self._advisory_lock
        with hold(stable_number(name), wait) as is_held:
            if is_held is None:
                raise BusyError(f"{name} is in use by another process")
            yield is_held

    @contextmanager
    def shared_lock(self, name: str) -> Iterator[None]:
        """Any number of processes can hold it, and `lock` fails meanwhile. It does nothing on SQLite."""
        with (
            nullcontext()
            if self.is_sqlite
            else self._advisory_lock(stable_number(name), wait=True, is_shared=True)
        ):
            yield

    def is_locked(self, name: str) -> bool:
        try:
            with self.lock(name):
                return False
        except BusyError:
            return True

    @contextmanager
    def _file_lock(self, number: int, wait: bool) -> Iterator[Callable[[], bool] | None]:
        import fcntl

        folder = Path(f"{Path(self.name).resolve()}-locks")
        try:
            folder.mkdir(exist_ok=True)
            file = (folder / f"{number % 2**64:016x}").open("a")
        except OSError as error:
            raise DatabaseError(f"can't make a lock in {folder}: {error.strerror}") from None
        with file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                held = True
            except BlockingIOError:
                held = False
            yield (lambda: True) if held else None

    @contextmanager
    def _advisory_lock(
        self, number: int, wait: bool, is_shared: bool = False
    ) -> Iterator[Callable[[], bool] | None]:
        with self.read() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            take = (
                func.pg_advisory_lock_shared
                if is_shared
                else func.pg_advisory_lock
                if wait
                else func.pg_try_advisory_lock
            )

            def is_held() -> bool:
                with suppress(DBAPIError):
                    return not connection.invalidated and connection.scalar(select(1)) == 1
                return False

            try:
                yield is_held if connection.scalar(select(take(number))) is not False else None
            finally:
                # Closing the session frees the lock too, but only some time later.
                try:
                    if not connection.invalidated:
                        connection.execute(select(func.pg_advisory_unlock_all()))
                except DBAPIError:
                    connection.invalidate()

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            damaged = getattr(error.orig, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT")
            denied = getattr(error.orig, "sqlstate", "") in ("42501", "25006")  # no right; read-only
            if not (damaged or denied or isinstance(error, OperationalError | InterfaceError)):
                raise
            cause = without_passwords(str(error.orig).strip().partition("\n")[0])
            raise DatabaseError(f"can't use the database {self.name}: {cause}") from error

    def _migrate(self) -> None:
        # Importing Alembic takes longer than most commands, so file names tell which revisions there are.
        known = sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        with self.read() as connection:
            found = None
            if inspect(connection).has_table("alembic_version"):
                found = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if found == known[-1]:
            return
        if found is not None and found not in known:
            raise DatabaseError(
                f"the database {self.name} has schema {found}, from a newer webjig or another program"
            )
        from alembic import command
        from alembic.config import Config

        with self.lock("migration", wait=True), self.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")
