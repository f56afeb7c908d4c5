"""Sifts vectors on the server with pgvector, so that no search has to fetch them all."""

from collections.abc import Collection, Sequence

from sqlmodel import Session

_FIND_DISTANCE = (
    "SELECT p.oid::regproc::text FROM pg_proc p JOIN pg_extension e "
    "ON p.pronamespace = e.extnamespace WHERE e.extname = 'vector' "
    "AND p.proname = 'hamming_distance'"
)


def distance_function(db: Session) -> str | None:
    """Its name in this database, which has none before pgvector 0.7."""
    return db.connection().exec_driver_sql(_FIND_DISTANCE).scalar()


def nearest(
    db: Session,
    model: str,
    scopes: Sequence[int],
    signs: bytes,
    among: Collection[int] | None,
    limit: int,
) -> list[int] | None:
    """The keys with the fewest other signs; None without pgvector.

    The scan is exact. An approximate index would rank otherwise than SQLite does.
    """
    if not (distance := distance_function(db)):
        return None
    statement = (
        "SELECT key FROM vector WHERE model = %(model)s AND scope = ANY(%(scopes)s::bigint[]) "
        f"{'' if among is None else 'AND key = ANY(%(among)s::bigint[])'} "
        f"ORDER BY {distance}(('x' || encode(signs, 'hex'))::varbit, %(signs)s::varbit), key "
        "LIMIT %(limit)s"
    )
    given = {
        "model": model,
        "scopes": list(scopes),
        "among": list(among or ()),
        "signs": f"x{signs.hex()}",
        "limit": limit,
    }
    return list(db.connection().exec_driver_sql(statement, given).scalars())
