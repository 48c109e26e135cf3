"""Sinks, the outbox and the embedded search index"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "sinks",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("templates", sa.Text(), nullable=False),
        sa.Column("models", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("number", name=op.f("sinks_pk")),
        sa.UniqueConstraint("name", name=op.f("sinks_name_uq")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outbox",
        sa.Column("sink", sa.Integer(), nullable=False),
        sa.Column("record", sa.BigInteger(), nullable=False),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("sink", "record", name=op.f("outbox_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "refusals",
        sa.Column("sink", sa.Integer(), nullable=False),
        sa.Column("record", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("sink", "record", name=op.f("refusals_pk")),
    )
    op.create_table(
        "search_fields",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("search_fields_pk")),
        sa.UniqueConstraint("digest", name=op.f("search_fields_digest_uq")),
    )
    op.create_table(
        "search_numbers",
        sa.Column("record", sa.BigInteger(), nullable=False),
        sa.Column("field", sa.Integer(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("record", "field", "value", name=op.f("search_numbers_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index("search_numbers_value_ix", "search_numbers", ["field", "value"])
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE search_words USING fts5(words, tokenize='ascii')")
    else:
        op.execute("CREATE TABLE search_words (rowid bigint PRIMARY KEY, words tsvector NOT NULL)")
        op.execute("CREATE INDEX search_words_ix ON search_words USING gin (words)")
    op.execute(
        "INSERT INTO sinks (number, name, url, templates, models) VALUES (0, 'index', 'index', '[]', '[]')"
    )
    op.execute("INSERT INTO outbox (sink, record, stamp) SELECT 0, number, 0 FROM records")


def downgrade() -> None:
    for table in ("search_words", "search_numbers", "search_fields", "refusals", "outbox", "sinks"):
        op.drop_table(table)
