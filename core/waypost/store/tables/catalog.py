"""All tables at once, for work on the whole store."""

from sqlmodel import SQLModel

from waypost.store.tables import context, decided, derived, evidence, memories, pages, work

MODULES = (context, decided, derived, evidence, memories, pages, work)
metadata = SQLModel.metadata
DECIDED = {table.ref_kind: table for table in decided.Decided.__subclasses__()}
