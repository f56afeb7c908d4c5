"""What lets a forget and a filter by words leave most events unread."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "sighting",
        sa.Column("event_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("findings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("event_id"),
    )
    op.create_table(
        "word_block",
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("earliest", sa.BigInteger(), nullable=False),
        sa.Column("latest", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "word_bits",
        sa.Column("block", sa.BigInteger(), nullable=False),
        sa.Column("feature", sa.BigInteger(), nullable=False),
        sa.Column("bits", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("block", "feature"),
        sqlite_with_rowid=False,
    )
    for name in ("whole_text", "whole_output"):
        has_one = sa.column(name).is_not(None)
        op.create_index(
            f"ix_event_{name}", "event", [name], sqlite_where=has_one, postgresql_where=has_one
        )
