"""Foreign keys, paths of any length, and what keeps forgotten things out."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

OF_A_PROJECT = {"project_id": "project"}
# Owners come first: SQLite makes each table anew, and must not drop one that a key points at.
KEYS = {
    **dict.fromkeys(
        "checkout session memory receipt goal checkpoint pin compaction fault".split(), OF_A_PROJECT
    ),
    "event": OF_A_PROJECT
    | {"session_id": "session", "import_id": "import_run", "transcript_id": "transcript"},
}
NEVER_RENUMBERED = "session memory receipt goal checkpoint pin compaction event".split()
UNIQUE_PATHS = {
    "checkout_pkey": ("checkout", "path"),
    "transcript_path_key": ("transcript", "path"),
    "page_place_root_key": ("page_place", "root"),
}

# Earlier releases let a write land after its project was forgotten, or its store replaced. Nothing
# tells which it was. So such rows get a project of no folder: all are kept, and no agent sees them.
IN_USE = " UNION ".join(
    [
        *(f"SELECT project_id FROM {table}" for table in KEYS),
        "SELECT project_id FROM rule WHERE scope <> 'global'",
        "SELECT project_id FROM verdict WHERE NOT everywhere",
    ]
)
STAND_INS = (
    f"""INSERT INTO project (id, name, identity, injection, pauses)
    SELECT project_id, 'recovered p' || project_id, '', '', '[]' FROM ({IN_USE}) AS used
    WHERE project_id > 0 AND project_id NOT IN (SELECT id FROM project)""",
    """INSERT INTO session (id, project_id, host, name, folder)
    SELECT session_id, min(project_id), 'recovered', 'recovered s' || session_id, '' FROM event
    WHERE session_id NOT IN (SELECT id FROM session) AND session_id > 0 GROUP BY session_id""",
    """INSERT INTO import_run (id, at) SELECT import_id, max(at) FROM event
    WHERE import_id NOT IN (SELECT id FROM import_run) AND import_id > 0 GROUP BY import_id""",
    """UPDATE event SET transcript_id = NULL
    WHERE transcript_id NOT IN (SELECT id FROM transcript) AND transcript_id > 0""",
    "UPDATE project SET merged_into = NULL WHERE merged_into NOT IN (SELECT id FROM project)",
)


def upgrade() -> None:
    for statement in STAND_INS:
        op.execute(statement)
    op.create_table("generation", sa.Column("token", sa.String(), primary_key=True))
    op.add_column("tombstone", sa.Column("until", sa.BigInteger(), nullable=True))
    op.create_index("ix_tombstone_until", "tombstone", ["until"])
    op.add_column("operation", sa.Column("machine", sa.String(), nullable=False, server_default=""))
    op.add_column("checkout", sa.Column("birth", sa.String(), nullable=False, server_default=""))
    op.drop_index("ix_page_path", "page")
    op.create_index("ix_page_path", "page", ["path"], postgresql_using="hash")
    op.create_index("ix_page_place_id", "page", ["place_id"])
    if op.get_bind().dialect.name == "sqlite":
        _upgrade_file()
    else:
        _upgrade_server()
    op.create_index("ix_event_import", "event", ["import_id"])
    op.create_index("ix_event_transcript", "event", ["transcript_id"])


def _upgrade_file() -> None:
    """A table that is made anew counts from its highest row, and would give spent refs again."""
    run = op.get_bind().exec_driver_sql
    spent = [tuple(row) for row in run("SELECT name, seq FROM sqlite_sequence")]
    _add_keys()
    run("DELETE FROM sqlite_sequence")
    for row in spent:
        run("INSERT INTO sqlite_sequence VALUES (?, ?)", row)


def _upgrade_server() -> None:
    _add_keys()
    for table in ("project", "session", "import_run"):
        sequence = f"pg_get_serial_sequence('{table}', 'id')::regclass"
        op.execute(
            f"SELECT setval({sequence}, max(id)) FROM {table} "
            f"HAVING max(id) > coalesce(pg_sequence_last_value({sequence}), 0)"
        )
    # A B-tree takes no value over 2.7 kB. An exclusion by hash keeps any text unique.
    for name, (table, column) in UNIQUE_PATHS.items():
        op.drop_constraint(name, table)
        op.execute(f"ALTER TABLE {table} ADD EXCLUDE USING hash ({column} WITH =)")
    op.execute("ALTER TABLE checkout REPLICA IDENTITY FULL")


def _add_keys() -> None:
    for table, keys in KEYS.items():
        options = {"sqlite_autoincrement": table in NEVER_RENUMBERED}
        with op.batch_alter_table(table, table_kwargs=options) as batch:
            for column, owner in keys.items():
                name = f"fk_{table}_{column}"
                batch.create_foreign_key(
                    name, owner, [column], ["id"], deferrable=True, initially="DEFERRED"
                )
