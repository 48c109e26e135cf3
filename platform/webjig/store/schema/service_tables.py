"""The tables of a running service: notifications, schedules, and what `template sync` has stored."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Table, Text

from webjig.store.schema.tables import Serial, metadata

# The change log is their outbox.
notifications = Table(
    "notifications",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("name", Text, nullable=False),  # the URL with its passwords and tokens hidden
    Column("url", Text, nullable=False),
    Column("rule", Text, nullable=False),  # a NotificationRule as JSON
    Column("cursor", BigInteger, nullable=False),  # the log is sent up to here
    Column("sent_at", Double),
    Column("error", Text),
    Column("warning", Text),
    sqlite_autoincrement=True,
)

schedules = Table(
    "schedules",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("definition", Text, nullable=False),  # a ScheduleDefinition as JSON
    Column("is_paused", Boolean, nullable=False),
    Column("is_unfinished", Boolean, nullable=False),  # its crawl is running, or was interrupted
    Column("due_at", Double, nullable=False),
    Column("revisions", Text, nullable=False),  # a digest of its templates when it last started
    Column("succeeded_at", Double),
    Column("failed_at", Double),
    Column("error", Text),
    sqlite_autoincrement=True,
)

synced = Table(
    "synced",
    metadata,
    Column("kind", Text, primary_key=True),  # "template", "model" or "lookup"
    Column("name", Text, primary_key=True),
    Column("folder", Text, nullable=False),
)
