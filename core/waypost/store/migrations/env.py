"""Alembic's entry point. `waypost.store.schema` hands it an open transaction."""

from alembic import context

from waypost.store.tables.catalog import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
