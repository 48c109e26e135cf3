"""What each node has added to its run, and links that wait for their host's node"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("nodes", sa.Column("contribution", sa.Text()))
    op.add_column("nodes", sa.Column("sites", sa.Text()))
    op.create_table(
        "link_batches",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("run", sa.Integer(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
    )
    op.create_index("link_batches_address_ix", "link_batches", ["run", "address"])
