"""The tables of sinks, their outbox and the embedded search index."""

from sqlalchemy import BigInteger, Column, Index, Integer, Table, Text, column, table

from webjig.store.schema.tables import Serial, metadata

INDEX_SINK = 0  # the number of the embedded index, which the migration registers

sinks = Table(
    "sinks",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),  # the URL with its password hidden
    Column("url", Text, nullable=False),
    Column("templates", Text, nullable=False),  # JSON lists; with both empty, the sink takes every record
    Column("models", Text, nullable=False),
    Column("error", Text),  # why the last attempt failed
    Column("gone", Text),  # what it gets of a gone record: "mark", "delete", or nothing
    sqlite_autoincrement=True,
)

outbox = Table(
    "outbox",
    metadata,
    Column("sink", Integer, primary_key=True),
    Column("record", BigInteger, primary_key=True),
    Column("stamp", BigInteger, nullable=False),  # new each time that the record is queued
    sqlite_with_rowid=False,
)

# Records that are no longer in the database, and that a sink has yet to delete.
deletions = Table(
    "deletions",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("sink", Integer, nullable=False, index=True),
    Column("record", Text, nullable=False),  # JSON: `_id` and its other own fields
)

refusals = Table(
    "refusals",
    metadata,
    Column("sink", Integer, primary_key=True),
    Column("record", BigInteger, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("reason", Text, nullable=False),
)

search_fields = Table(
    "search_fields",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("digest", BigInteger, nullable=False, unique=True),  # a name may be too long for an index
)

_IN_BYTE_ORDER = Text().with_variant(Text(collation="C"), "postgresql")

# Every value of every record, as sinks/search/keys.py writes it.
search_keys = Table(
    "search_keys",
    metadata,
    Column("record", BigInteger, primary_key=True),
    Column("field", Integer, primary_key=True),
    Column("key", _IN_BYTE_ORDER, primary_key=True),
    sqlite_with_rowid=False,
)
Index("search_keys_key_ix", search_keys.c.field, search_keys.c.key, search_keys.c.record)

# These two differ by database, so they are not in `metadata`.
# A tsvector with a GIN index on PostgreSQL. On SQLite it is an FTS5 table, which also has field1, field2 and so on.
search_words = table("search_words", column("rowid", BigInteger), column("words"))
FIELD_COLUMNS = 63
# The indexed words, among which stemming looks for a word's other forms. On SQLite it is a view of FTS5's own list.
search_vocabulary = table("search_vocabulary", column("word", Text))
