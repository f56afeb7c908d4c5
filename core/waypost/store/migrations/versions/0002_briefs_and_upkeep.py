"""What sessions were given, and what upkeep must remember."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "activity",
        sa.Column("project_id", sa.BigInteger(), nullable=False),
        sa.Column("quarter", sa.BigInteger(), nullable=False),
        sa.Column("events", sa.BigInteger(), nullable=False),
        sa.Column("failures", sa.BigInteger(), nullable=False),
        sa.Column("request_tokens", sa.BigInteger(), nullable=False),
        sa.Column("recorded_tokens", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("project_id", "quarter"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "facet",
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("project_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("value", sa.String(), nullable=False),
        sa.Column("events", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_facet_kind", "facet", ["kind", "project_id"])
    op.create_table(
        "facet_event",
        sa.Column("key", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("event_id", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key", "at", "event_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "imported",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("slot", sa.LargeBinary(), nullable=False),
        sa.Column("import_id", sa.BigInteger(), nullable=False),
        sa.Column("ref", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_imported_import_id", "imported", ["import_id"])
    op.create_index("ix_imported_slot", "imported", ["slot"])
    op.create_table(
        "pin",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("project_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_pin_project_id", "pin", ["project_id"])
    op.create_table(
        "tombstone",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
