"""The tables of a run that several nodes work on. Times are those of the database's clock."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, Table, Text

from webjig.store.schema.tables import Serial, metadata

# A row for each time that a node joined. Its id is the fencing number: only a "live" one may commit.
nodes = Table(
    "nodes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run", Integer, nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("state", Text, nullable=False),  # "live", "left" or "lost"; "busy" or "idle" for a routed run
    Column("seen_at", Double, nullable=False),
    Column("pages", BigInteger, nullable=False),
    Column("detail", Text, nullable=False),  # JSON: its process, or what a routed run knows of it
    Column("contribution", Text),  # JSON: what it has added to a shared run's counts
    Column("sites", Text),  # JSON: the sites that it has added, as in RunPlan.redirected
    sqlite_autoincrement=True,
)

leases = Table(
    "leases",
    metadata,
    Column("run", Integer, primary_key=True),
    Column("host", Text, primary_key=True),
    Column("slot", Integer, primary_key=True),
    Column("node", Integer),
    Column("connections", Integer, nullable=False),  # this slot's part of --per-host
    Column("crawl_delay", Double, nullable=False),
    Column("rest_until", Double, nullable=False),  # as Retry-After or a 429 asked
)

# Messages that wait for another node, or for the broker.
mail = Table(
    "mail",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Integer, nullable=False),
    Column("node", Integer, nullable=False),
    Column("body", LargeBinary, nullable=False),
)
Index("mail_node_ix", mail.c.run, mail.c.node, mail.c.id)

# The mailbox of a shared frontier: links that wait for whichever node holds their host.
link_batches = Table(
    "link_batches",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run", Integer, nullable=False),
    Column("address", Text, nullable=False),  # a host and one of its slots
    Column("body", LargeBinary, nullable=False),
)
Index("link_batches_address_ix", link_batches.c.run, link_batches.c.address)
