"""What `doctor` asks of the store's schema and indexes, and how those are mended."""

from collections.abc import Iterator

from sqlalchemy import Index, inspect, table
from sqlmodel import Session, func, select

from waypost.doctor.checks import Check, Health, Mend
from waypost.index import lexical
from waypost.store import fulltext, orphans
from waypost.store.database import take_time
from waypost.store.engine import Store
from waypost.store.tables import derived
from waypost.store.tables.catalog import metadata
from waypost.store.tables.derived import ALL, ITEM_TEXT, PAGE_TEXT
from waypost.store.tables.pages import EntryRow
from waypost.text import counted

# --- Compares a database with what this version of Waypost expects of it.

_INDEXES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'index'",
    "postgresql": "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema()",
}


def missing_columns(db: Session) -> list[str]:
    """As `table.column`, or as `table` where all of it is gone."""
    inspector = inspect(db.connection())
    found = {
        name: {column["name"] for column in inspector.get_columns(name)}
        for name in inspector.get_table_names()
    }
    expected = [*metadata.tables, *(index.name for index in derived.ALL)]
    return [name for name in expected if name not in found] + [
        f"{name}.{column.name}"
        for name, own in metadata.tables.items()
        for column in own.columns
        if name in found and column.name not in found[name]
    ]


def missing_indexes(db: Session) -> list[Index]:
    found = set(db.connection().exec_driver_sql(_INDEXES[db.get_bind().dialect.name]).scalars())
    expected = (index for own in metadata.tables.values() for index in own.indexes)
    return sorted((i for i in expected if i.name not in found), key=lambda index: str(index.name))


def size_of(db: Session, index: derived.TextIndex) -> int:
    return int(db.connection().scalar(select(func.count()).select_from(table(index.name))) or 0)


# --- What `doctor` asks of the store's schema and indexes, and how those are mended.

_MEND = "`waypost doctor --fix` builds it again. Nothing is lost."


def check_structure(store: Store) -> Iterator[Check]:
    with store.read() as db:
        columns, indexes = missing_columns(db), missing_indexes(db)
    version = store.database.schema_version()
    if columns:
        detail = (
            f"the store says that it is at schema {version}, but lacks {', '.join(columns[:5])}"
        )
        remedy = (
            "Another program has changed it. Restore a backup: `waypost backup --restore FILE`."
        )
        yield Check("migrations", Health.FAILED, detail, remedy)
        return
    yield Check("migrations", Health.OK, f"schema {version}, with every table and column")
    yield from _check_owners(store)
    if store.owes_scrub and not store.scrub():
        detail = "erased bytes may remain in the store's files, since another process is reading"
        remedy = "Let that finish, or close it. The next command then clears them."
        yield Check("erasure", Health.WARNING, detail, remedy)
    if indexes:
        detail = f"{counted(len(indexes), 'index', 'indexes')} missing, such as {indexes[0].name}"
        yield Check("indexes", Health.WARNING, detail, _MEND, Mend.INDEXES)
        return
    with store.write() as db:
        take_time(db)
        is_whole = _search_is_whole(db)
    if is_whole:
        yield Check("indexes", Health.OK, "all present, and search agrees with what is stored")
    else:
        detail = "the search index is damaged, so recall may miss things"
        yield Check("indexes", Health.FAILED, detail, _MEND, Mend.SEARCH)


def _check_owners(store: Store) -> Iterator[Check]:
    with store.read() as db:
        dangling, recovered = orphans.count(db), orphans.stand_ins(db)
    if dangling:
        detail = (
            f"{counted(dangling, 'reference')} to a project, session or import that is gone, "
            "as an earlier Waypost that is still running may write"
        )
        remedy = "`waypost doctor --fix` gives those rows a project of their own. Nothing is lost."
        yield Check("orphans", Health.FAILED, detail, remedy, Mend.ORPHANS)
    for ref in recovered:
        detail = f"{ref} holds what was recorded for a project after that was forgotten or lost"
        remedy = (
            f"No agent sees it. `waypost forget {ref}` erases it; "
            f"`waypost projects merge {ref}`, in the project's folder, takes it back."
        )
        yield Check("orphans", Health.WARNING, detail, remedy)


def adopt_orphans(store: Store) -> None:
    with store.write() as db:
        take_time(db)
        orphans.adopt(db)


def create_indexes(store: Store) -> None:
    with store.write() as db:
        take_time(db)
        for index in missing_indexes(db):
            index.create(db.connection())


def empty_search(store: Store) -> None:
    """So that a rebuild finds no damage to trip over."""
    with store.write() as db:
        take_time(db)
        for index in ALL:
            fulltext.repair(db, index)
        fulltext.clear(db, PAGE_TEXT)


def _search_is_whole(db: Session) -> bool:
    pages = db.exec(select(func.count()).select_from(EntryRow)).one()
    return all(
        fulltext.is_sound(db, index) and size_of(db, index) == size
        for index, size in ((ITEM_TEXT, lexical.count_searched(db)), (PAGE_TEXT, pages))
    )
