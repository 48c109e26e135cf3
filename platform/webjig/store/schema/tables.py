"""The tables of templates, runs and records. Times are seconds since the epoch; JSON is kept as text."""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
        "ix": "%(table_name)s_%(column_0_N_name)s_ix",
    }
)

# SQLite numbers rows by itself only for a key declared INTEGER, which is 64 bits wide there.
Serial = BigInteger().with_variant(Integer, "sqlite")

# Users write to these three with plain SQL.
templates = Table(
    "templates",
    metadata,
    Column("name", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
models = Table(
    "models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("body", Text, nullable=False),
)
lookups = Table(
    "lookups",
    metadata,
    Column("name", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# Triggers on `templates` fill it, so a change by SQL is a revision like any other.
revisions = Table(
    "revisions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("revision", Integer, primary_key=True, autoincrement=False),
    Column("body", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

# Each model as the last crawl used it, so that sinks need no plug-in to know a field's type.
model_types = Table(
    "model_types",
    metadata,
    Column("model", Text, primary_key=True),
    Column("types", Text, nullable=False),  # {"price": "number", "tags": "string[]"}
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("crawl", BigInteger, nullable=False, index=True),  # the same for every pass of one crawl
    Column("series", BigInteger, nullable=False, server_default="0", index=True),
    Column("name", Text, nullable=False),
    Column("state", Text, nullable=False),  # "unfinished", "finished" (a whole pass), "failed" or "abandoned"
    Column("control", Text),  # "pause" or "stop", asked from another process
    Column("templates", Text, nullable=False),  # {"name": revision}
    Column("plan", Text, nullable=False),
    Column("counts", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
    sqlite_autoincrement=True,
)

# The frontier: every request that a run knows of, and what became of it.
pages = Table(
    "pages",
    metadata,
    Column("id", Serial, primary_key=True),  # the order of arrival
    Column("run", Integer, nullable=False),
    Column("key", LargeBinary, nullable=False),
    Column("url", Text, nullable=False),
    Column("request", LargeBinary),  # null for a plain GET
    Column("queue", Text, nullable=False),
    Column("priority", BigInteger, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("depth_left", Integer, nullable=False),
    Column("chain", Integer, nullable=False),  # links in a row that cost no depth
    Column("found_on", Text),  # null for a seed
    Column("lastmod", Text),  # as a sitemap gave it
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("due_at", Double),
    Column("status", Integer),
    Column("reason", Text),
    Column("detail", Text),
    UniqueConstraint("run", "key"),
)
Index(
    "pages_queued_ix",
    pages.c.run,
    pages.c.queue,
    pages.c.priority.desc(),
    pages.c.id,
    sqlite_where=text("state = 'queued'"),
    postgresql_where=text("state = 'queued'"),
)
Index(
    "pages_waiting_ix",
    pages.c.run,
    pages.c.due_at,
    sqlite_where=text("state = 'waiting'"),
    postgresql_where=text("state = 'waiting'"),
)

# Samples of a run's progress, for its charts.
run_progress = Table(
    "run_progress",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Integer, nullable=False, index=True),
    Column("at", Double, nullable=False),
    Column("pages", BigInteger, nullable=False),
    Column("queued", BigInteger, nullable=False),
)

cookies = Table(
    "cookies",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("key", LargeBinary, primary_key=True),
    Column("cookie", LargeBinary, nullable=False),
    Column(
        "stamp", BigInteger, nullable=False, server_default="0"
    ),  # the commit that wrote it, for other nodes
)

# Failed steps and rejected records.
problems = Table(
    "problems",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Integer, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("template", Text, nullable=False),
    Column("field", Text),
    Column("reason", Text, nullable=False),
    Column("record", Text),
)


def _version_columns() -> list[Column]:  # type: ignore[type-arg]
    return [
        Column("model", Text),
        Column("template", Text, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("url", Text, nullable=False),
        Column("fetched_at", Text, nullable=False),  # as in the record: 2024-03-05T06:30:00Z
        Column("fields", Text, nullable=False),
    ]


# The present version of each record.
records = Table(
    "records",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("version", Integer, nullable=False),
    *_version_columns(),
    Column("digest", LargeBinary, nullable=False),  # of the fields that count as a change
    Column("fullness", Integer, nullable=False),
    Column("page", LargeBinary, nullable=False),  # the key of the request that yielded it
    Column("gone_at", Text),  # written like fetched_at; null while the record is current
)
earlier_versions = Table(
    "earlier_versions",
    metadata,
    Column("record", BigInteger, primary_key=True),
    Column("version", Integer, primary_key=True),
    *_version_columns(),
)

# Records that lost to another page's record with the same key. Judged again when the pass ends.
contenders = Table(
    "contenders",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Integer, nullable=False, index=True),
    Column("record", LargeBinary, nullable=False),
)
