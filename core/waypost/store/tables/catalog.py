"""All tables at once, for work on the whole store."""

from sqlmodel import SQLModel

from waypost.store.tables import (
    bookkeeping,
    context,
    decided,
    derived,
    evidence,
    facets,
    folders,
    memories,
    pages,
    work,
)

MODULES = (bookkeeping, context, decided, derived, evidence, facets, folders, memories, pages, work)
metadata = SQLModel.metadata
DECIDED = {table.ref_kind: table for table in decided.Decided.__subclasses__()}
