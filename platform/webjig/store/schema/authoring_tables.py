"""The tables of the archive and of samples."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from webjig.store.schema.tables import Serial, metadata

# Where each fetch is in the WARC files. The rows outlive their runs.
archived = Table(
    "archived",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("crawl", BigInteger, nullable=False),
    Column("run", Integer, nullable=False),
    Column("key", LargeBinary, nullable=False),  # of the request after redirects
    Column(
        "address", LargeBinary, nullable=False, index=True
    ),  # the key before them, less any carried record
    Column("url", Text, nullable=False),
    Column("request", LargeBinary),  # null for a plain GET
    Column("is_carried", Boolean, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("file", Text, nullable=False, index=True),  # its name in the archive's folder
    Column("start", BigInteger, nullable=False),
    Column("length", BigInteger, nullable=False),
)
Index("archived_key_ix", archived.c.key, archived.c.id)

samples = Table(
    "samples",
    metadata,
    Column("template", Text, primary_key=True),
    Column("key", LargeBinary, primary_key=True),  # of the URL
    Column("url", Text, nullable=False),
    Column("expected", Text, nullable=False),  # JSON: params, records, follows and problems
    Column("pages", LargeBinary, nullable=False),  # WARC
)
