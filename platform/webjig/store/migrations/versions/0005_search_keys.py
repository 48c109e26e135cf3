"""Keys for every value in the search index, and its vocabulary. All records are indexed again."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

IN_BYTE_ORDER = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _index_again() -> None:
    op.execute("DELETE FROM outbox WHERE sink = 0")
    op.execute("INSERT INTO outbox (sink, record, stamp) SELECT 0, number, 0 FROM records")


def upgrade() -> None:
    op.drop_table("search_numbers")
    op.create_table(
        "search_keys",
        sa.Column("record", sa.BigInteger(), nullable=False),
        sa.Column("field", sa.Integer(), nullable=False),
        sa.Column("key", IN_BYTE_ORDER, nullable=False),
        sa.PrimaryKeyConstraint("record", "field", "key", name=op.f("search_keys_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index("search_keys_key_ix", "search_keys", ["field", "key", "record"])
    op.create_table(
        "search_vocabulary",
        sa.Column("word", IN_BYTE_ORDER, nullable=False),
        sa.PrimaryKeyConstraint("word", name=op.f("search_vocabulary_pk")),
        sqlite_with_rowid=False,
    )
    _index_again()


def downgrade() -> None:
    op.drop_table("search_vocabulary")
    op.drop_table("search_keys")
    op.create_table(
        "search_numbers",
        sa.Column("record", sa.BigInteger(), nullable=False),
        sa.Column("field", sa.Integer(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("record", "field", "value", name=op.f("search_numbers_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index("search_numbers_value_ix", "search_numbers", ["field", "value"])
    _index_again()
