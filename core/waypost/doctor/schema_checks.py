"""What `doctor` asks of the store's schema and indexes, and how those are mended."""

from collections.abc import Iterator

from sqlmodel import Session, func, select

from waypost.doctor.checks import Check, Health, Mend
from waypost.search import items
from waypost.store import fulltext, inspection
from waypost.store.database import take_time
from waypost.store.engine import Store
from waypost.store.tables.fulltext import ALL, ITEM_TEXT, PAGE_TEXT
from waypost.store.tables.pages import EntryRow
from waypost.text import counted

_MEND = "`waypost doctor --fix` builds it again. Nothing is lost."


def check_structure(store: Store) -> Iterator[Check]:
    with store.read() as db:
        columns, indexes = inspection.missing_columns(db), inspection.missing_indexes(db)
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


def create_indexes(store: Store) -> None:
    with store.write() as db:
        take_time(db)
        for index in inspection.missing_indexes(db):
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
        fulltext.is_sound(db, index) and inspection.size_of(db, index) == size
        for index, size in ((ITEM_TEXT, items.count_searched(db)), (PAGE_TEXT, pages))
    )
