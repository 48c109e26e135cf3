"""Notifications, schedules, and what `template sync` has stored"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "notifications",
        sa.Column("number", _SERIAL, primary_key=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("rule", sa.Text(), nullable=False),
        sa.Column("cursor", sa.BigInteger(), nullable=False),
        sa.Column("sent_at", sa.Double()),
        sa.Column("error", sa.Text()),
        sa.Column("warning", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "schedules",
        sa.Column("number", _SERIAL, primary_key=True),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("is_paused", sa.Boolean(), nullable=False),
        sa.Column("is_unfinished", sa.Boolean(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.Column("revisions", sa.Text(), nullable=False),
        sa.Column("succeeded_at", sa.Double()),
        sa.Column("failed_at", sa.Double()),
        sa.Column("error", sa.Text()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "synced",
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("folder", sa.Text(), nullable=False),
    )
