"""Which project a folder belongs to. A project is a repository, not a path."""

import re
from collections.abc import Sequence
from datetime import datetime

from sqlmodel import Session, col, func, select, update

from waypost.checkout import Checkout
from waypost.fingerprint import (
    Fingerprint as Fingerprint,
    fingerprint as fingerprint,
    is_still,
    origin,
    same_name,
    usual_spelling,
)
from waypost.store import database
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.derived import ConsumerRow
from waypost.store.tables.evidence import CheckoutRow, EventRow, SessionRow

_REPLACED = " (replaced, p"
_MERGED = select(ProjectRow.id, ProjectRow.merged_into).where(
    col(ProjectRow.merged_into).is_not(None)
)


def project_seen_at(db: Session, checkout: Checkout) -> int | None:
    """The quick answer, for a repository that is where it was and just as it was."""
    row = db.get(CheckoutRow, checkout.repository)
    if row is None:
        return None
    if not checkout.git_dir:
        return row.project_id if is_still(checkout, *_marks(row)) else None
    # Finding the first commit walks the whole history, so a remote is asked for first.
    if row.remote and row.root_commit and row.birth:
        return row.project_id if origin(checkout) == row.remote else None
    return row.project_id if _marks(fingerprint(checkout)) == _marks(row) else None


def earlier_project(db: Session, checkout: Checkout, at: datetime) -> int | None:
    """The one that stood at this path, for what happened before the present clone was made."""
    if not (checkout.git_dir and at.timestamp() < checkout.cloned_at):
        return None
    was_here = col(CheckoutRow.path).startswith(checkout.repository + _REPLACED, autoescape=True)
    return db.exec(select(func.max(CheckoutRow.project_id)).where(was_here)).one()


def recognise(db: Session, found: Fingerprint) -> int | None:
    """The known project that `found` is a checkout of."""
    rows = db.exec(select(CheckoutRow).order_by(col(CheckoutRow.project_id))).all()
    for is_same in (_stayed_in_place, _shares_a_remote, _was_moved_or_cloned):
        for row in rows:
            if is_same(row, found):
                return row.project_id
    return None


def register(db: Session, found: Fingerprint) -> int:
    """Note where a project was seen, creating it if it is new."""
    if row := review(db, found):
        return row.project_id
    project_id = recognise(db, found) or _new_project(db, found.path).id
    db.add(CheckoutRow(project_id=project_id, **vars(found)))
    return project_id


def review(db: Session, found: Fingerprint) -> CheckoutRow | None:
    """Bring what is known of a path up to date. None if no known project is there now."""
    row = db.get(CheckoutRow, found.path)
    if row is None:
        return None
    if not _stayed_in_place(row, found):
        # The repository that was here may turn up elsewhere, and should be known again.
        earlier = f"{row.path}{_REPLACED}{row.project_id})"
        db.merge(CheckoutRow.model_validate(row.model_dump() | {"path": earlier}))
        db.delete(row)
        db.flush()
        return None
    if found.root_commit or found.remote:  # otherwise git may just have failed to say
        if left_behind := _clones_left_behind(db, row, found.remote):
            _part(db, [row], left_behind)
        if found.remote != usual_spelling(row.remote):
            _rejoin(db, row, found)
        row.remote, row.root_commit = found.remote, found.root_commit or row.root_commit
        row.birth = found.birth
    return row


def family(db: Session, project_id: int) -> tuple[int, ...]:
    """Every project merged with this one, itself included. The first is the one that leads."""
    parents = dict(db.exec(_MERGED).all())

    def leader(member: int) -> int:
        chain = [member]
        while (parent := parents.get(chain[-1])) is not None:
            if parent in chain:  # undoing merges out of order can close a ring
                return min(chain[chain.index(parent) :])
            chain.append(parent)
        return chain[-1]

    lead = leader(project_id)
    return (lead, *sorted(m for m in parents if m != lead and leader(m) == lead))


def _stayed_in_place(row: CheckoutRow, found: Fingerprint) -> bool:
    """`found` may come from an export, which was made elsewhere or earlier."""
    if row.path != found.path:
        return False
    there = Checkout.of_repository(found.path)
    if there.stamp == "gone":
        return len({row.root_commit, found.root_commit} - {""}) < 2
    return all(is_still(there, *_marks(each)) for each in (row, found))


def _shares_a_remote(row: CheckoutRow, found: Fingerprint) -> bool:
    remote = usual_spelling(found.remote)
    return bool(remote) and remote == usual_spelling(row.remote) == _remote_now(row)


def _was_moved_or_cloned(row: CheckoutRow, found: Fingerprint) -> bool:
    """A first commit alone proves nothing: repositories made from one template share it."""
    if not found.root_commit or row.root_commit != found.root_commit:
        return False
    remote = _remote_now(row)
    if same_name(remote, found.remote, parts=2):
        return True  # by a mirror, or by another name for the host
    if not _is_there(row):
        return not (remote and found.remote)
    return bool({row.path, remote} & {found.path, found.remote} - {""})


def _clones_left_behind(db: Session, row: CheckoutRow, remote: str) -> list[CheckoutRow]:
    """Those of its project, when a clone gets a remote of its own, as one of a template does."""
    if not row.remote or same_name(remote, row.remote) or remote == usual_spelling(row.remote):
        return []
    others = select(CheckoutRow).where(
        CheckoutRow.project_id == row.project_id, CheckoutRow.path != row.path
    )
    clones = [other for other in db.exec(others) if _is_there(other)]
    ours = {remote, row.path} - {""}
    return [clone for clone in clones if ours.isdisjoint((clone.path, _remote_now(clone)))]


def _part(db: Session, *sides: Sequence[CheckoutRow]) -> None:
    """The side with fewer sessions becomes a new project, and takes them along.

    What was decided stays with the other: nothing says which checkout it was meant for.
    """
    from waypost.store.tables.work import CheckpointRow

    project = db.get_one(ProjectRow, sides[0][0].project_id)
    sessions = db.exec(select(SessionRow).where(SessionRow.project_id == project.id)).all()
    places = {folder: Checkout.around(folder).repository for folder in {s.folder for s in sessions}}

    def sessions_of(side: Sequence[CheckoutRow]) -> list[SessionRow]:
        return [s for s in sessions if any(places[s.folder] == row.path for row in side)]

    def claim(side: Sequence[CheckoutRow]) -> tuple[int, bool]:
        return len(sessions_of(side)), any(_name(row.path) == project.name for row in side)

    leaving = min(sides, key=claim)
    new = _new_project(db, leaving[0].path)
    new.injection, new.pauses = project.injection, project.pauses
    for session in sessions_of(leaving):
        events = update(EventRow).where(col(EventRow.session_id) == session.id)
        checkpoints = update(CheckpointRow).where(
            col(CheckpointRow.project_id) == project.id, col(CheckpointRow.session) == session.name
        )
        for change in (events, checkpoints):
            db.exec(change.values(project_id=new.id))
        session.project_id = new.id
    for row in leaving:
        row.project_id = new.id
    db.exec(update(ConsumerRow).values(version=0))  # each then starts again by itself
    database.renew_generation(db)


def _rejoin(db: Session, row: CheckoutRow, found: Fingerprint) -> None:
    """Clones of a renamed repository, which were parted as they took its new address one by one."""
    others = select(CheckoutRow).where(CheckoutRow.root_commit == found.root_commit)
    for other in db.exec(others).all():
        first, last = sorted(family(db, each.project_id)[0] for each in (row, other))
        if first != last and _shares_a_remote(other, found):
            db.get_one(ProjectRow, last).merged_into = first


def _is_there(row: CheckoutRow) -> bool:
    there = Checkout.of_repository(row.path)
    return bool(there.git_dir) and is_still(there, *_marks(row))


def _remote_now(row: CheckoutRow) -> str:
    """It may have been changed since Waypost last looked."""
    is_there = _is_there(row)
    return origin(Checkout.of_repository(row.path)) if is_there else usual_spelling(row.remote)


def _marks(seen: CheckoutRow | Fingerprint) -> tuple[str, str, str]:
    return seen.remote, seen.root_commit, seen.birth


def _new_project(db: Session, path: str) -> ProjectRow:
    db.add(project := ProjectRow(name=_name(path)))
    db.flush()
    return project


def _name(path: str) -> str:
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1].removesuffix(".git") or path
