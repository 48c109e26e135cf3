"""The tables that outlive runs, and say what is current, what has changed and what is healthy."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Table, Text

from webjig.store.schema.tables import Serial, metadata

# A series is the successive passes over one set of seeds: all of a crawl's, or those on one of its sites.
series = Table(
    "series",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("crawl", BigInteger, nullable=False, index=True),
    Column("info", Text, nullable=False),  # a SeriesInfo as JSON
)

# The last read of each page that a series reaches. With their links, the rows are the site's link graph.
visits = Table(
    "visits",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("series", BigInteger, primary_key=True, index=True),
    Column("run", Integer, nullable=False),  # that last wrote the row
    Column("site", Text, nullable=False),
    Column("is_seed", Boolean, nullable=False),
    Column("read_at", Double, nullable=False),  # 0 if it has never been read
    Column("is_reusable", Boolean, nullable=False),  # `reset` clears it
    Column("failure", Text),  # why that run could not read it
    Column("failing_since", Double),
    Column("visit", LargeBinary, nullable=False),
)

# Which pages give which records. A record is current as long as it has a row here.
record_pages = Table(
    "record_pages",
    metadata,
    Column("page", LargeBinary, primary_key=True),
    Column("record", BigInteger, primary_key=True, index=True),
    Column("template", Text, primary_key=True),
    Column("variant", Text, primary_key=True),  # a digest of the parameters, if the script reads them
    Column("run", Integer, nullable=False),  # that last counted it as seen
    Column("missing_in", Integer),  # the run that found it missing; the row is deleted unless that is held
    Column("missing_cause", Text),
    Column("is_confirmed", Boolean),  # false while the evidence may be that of a bad day
    sqlite_with_rowid=False,
)
_is_missing = record_pages.c.missing_in.is_not(None)
Index(
    "record_pages_missing_ix",
    record_pages.c.missing_in,
    sqlite_where=_is_missing,
    postgresql_where=_is_missing,
)

# Changes that would empty a filled field, and wait for a verdict.
held = Table(
    "held",
    metadata,
    Column("id", Text, primary_key=True),  # the record's
    Column("run", Integer, nullable=False),
    Column("template", Text, nullable=False),
    Column("emptied", Text, nullable=False),  # a JSON list of fields
    Column("record", LargeBinary, nullable=False),
    Column("cause", Text, nullable=False, server_default="site"),
    Column("suspect_since", Integer),  # the first run in which its page had lost all its values
)

# The change log. It also has the start and the end of each alarm.
changes = Table(
    "changes",
    metadata,
    Column("id", Serial, primary_key=True),  # the cursor
    Column("at", Double, nullable=False),
    Column("change", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("template", Text, nullable=False),
    Column("series", BigInteger, nullable=False),
    Column("run", Integer, nullable=False),
    Column("is_initial", Boolean, nullable=False),  # of a first crawl
    Column("record", BigInteger, index=True),
    Column("version", Integer),
    Column("old_version", Integer),
    Column("detail", Text),  # JSON: an alarm, or the own fields of a record that has lost its id
    sqlite_autoincrement=True,
)

# The latest verdict on a template at one site, whichever crawl made it.
site_health = Table(
    "site_health",
    metadata,
    Column("template", Text, primary_key=True),
    Column("inputs", Text, primary_key=True),  # a digest of the parameters and the given seeds
    Column("site", Text, primary_key=True),
    Column("state", Text, nullable=False),  # a SiteHealth as JSON
)

# The history of each template's health.
health = Table(
    "health",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("template", Text, primary_key=True),
    Column("crawl", BigInteger, nullable=False),
    Column("ended_at", Double, nullable=False),
    Column("state", Text, nullable=False),  # "healthy", "broken" or "accepted"
    Column("profile", Text, nullable=False),
    Column("alarms", Text, nullable=False),
    Column("warnings", Text, nullable=False, server_default="[]"),
)
Index("health_template_ix", health.c.template, health.c.run)

# When each seed of a crawl was last tried.
seed_passes = Table(
    "seed_passes",
    metadata,
    Column("crawl", BigInteger, primary_key=True),
    Column("seed", BigInteger, primary_key=True),  # a digest of its name
    Column("definition", Text, nullable=False),  # a digest of the templates that ran
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double, nullable=False),
    Column("failures", Integer, nullable=False),  # passes in a row that could not read it
)

# Runs use a host one at a time, so that its limits hold for all of them together.
host_locks = Table(
    "host_locks",
    metadata,
    Column("id", Serial, primary_key=True),  # the order of arrival
    Column("host", Text, nullable=False, index=True),
    Column("owner", Text, nullable=False, index=True),  # one node's part in one run
    Column("run", Integer, nullable=False),
    Column("crawl", BigInteger, nullable=False),
    Column("is_held", Boolean, nullable=False),
    Column("rest_until", Double, nullable=False),  # as the host's last holder asked
    sqlite_autoincrement=True,
)
