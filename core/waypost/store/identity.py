"""Which project a folder belongs to. A project is a repository, not a path."""

import os
import re
from dataclasses import dataclass
from urllib.parse import unquote

from sqlmodel import Session, col, select

from waypost.checkout import Checkout
from waypost.git import ask_git
from waypost.store.tables.decided import ProjectRow
from waypost.store.tables.evidence import CheckoutRow

# https://user@host:443/team/app.git and git@host:team/app both become host/team/app.
_NETWORK_REMOTE = re.compile(r"(?:\w[\w+.-]*://)?(?:[^/]*@)?([^/:]{2,})(?::\d+(?=/))?[:/]+(.+)")
_MOST_CLONE_HOPS = 5


@dataclass(frozen=True)
class Fingerprint:
    """What a repository keeps when it is moved or cloned."""

    path: str
    remote: str = ""
    root_commit: str = ""


def fingerprint(checkout: Checkout) -> Fingerprint:
    if not checkout.git_dir:
        return Fingerprint(checkout.root)
    roots = _git(checkout.root, "rev-list", "--max-parents=0", "--first-parent", "HEAD")
    return Fingerprint(checkout.repository, _origin(checkout), roots.partition("\n")[0])


def project_seen_at(db: Session, checkout: Checkout) -> int | None:
    """The quick answer, for a repository that is where it was and still is what it was."""
    row = db.get(CheckoutRow, checkout.repository)
    if row is None or (checkout.git_dir and not _holds(checkout, row.root_commit)):
        return None
    return row.project_id


def recognise(db: Session, found: Fingerprint) -> int | None:
    """The known project that `found` is a checkout of."""
    rows = db.exec(select(CheckoutRow).order_by(col(CheckoutRow.project_id))).all()
    for is_same in (_grew_in_place, _shares_a_remote, _was_moved_or_cloned):
        for row in rows:
            if is_same(row, found):
                return row.project_id
    return None


def register(db: Session, found: Fingerprint) -> int:
    """Note where a project was seen, creating it if it is new."""
    project_id = recognise(db, found)
    if project_id is None:
        project = ProjectRow(name=_name(found.path))
        db.add(project)
        db.flush()
        project_id = project.id
    db.merge(CheckoutRow(project_id=project_id, **vars(found)))
    return project_id


def family(db: Session, project_id: int) -> tuple[int, ...]:
    """Every project merged with this one, itself included. The first is the one that leads."""
    merged = select(ProjectRow.id, ProjectRow.merged_into)
    parents = dict(db.exec(merged.where(col(ProjectRow.merged_into).is_not(None))).all())

    def leader(member: int) -> int:
        chain = [member]
        while (parent := parents.get(chain[-1])) is not None:
            if parent in chain:  # undoing merges out of order can close a ring
                return min(chain[chain.index(parent) :])
            chain.append(parent)
        return chain[-1]

    lead = leader(project_id)
    return (lead, *sorted(m for m in parents if m != lead and leader(m) == lead))


def _grew_in_place(row: CheckoutRow, found: Fingerprint) -> bool:
    """A folder stays its project through `git init`, and until another repository replaces it."""
    roots = {row.root_commit, found.root_commit} - {""}
    # With no remote on either side, a new root is most likely an amended first commit.
    return row.path == found.path and (len(roots) < 2 or row.remote == found.remote)


def _shares_a_remote(row: CheckoutRow, found: Fingerprint) -> bool:
    return bool(found.remote) and found.remote == row.remote


def _was_moved_or_cloned(row: CheckoutRow, found: Fingerprint) -> bool:
    """A first commit alone proves nothing: repositories made from one template share it."""
    if not found.root_commit or row.root_commit != found.root_commit:
        return False
    known = Checkout.around(row.path)
    if known.root != row.path or not known.git_dir:
        return not (row.remote and found.remote) or row.path == found.path
    return bool({row.path, _origin(known)} & {found.path, found.remote} - {""})


def _origin(checkout: Checkout, hops: int = 0) -> str:
    """Where the repository came from. A clone of a local clone takes that one's origin."""
    listed = _git(checkout.root, "config", "--local", "--get-regexp", r"^remote\..*\.url$")
    urls = dict(line.split(" ", 1) for line in listed.splitlines() if " " in line)
    url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
    if not url:
        return ""
    is_local = url.startswith(("file://", ".", "/")) or ":" not in url[2:]
    if not is_local and (match := _NETWORK_REMOTE.fullmatch(url)):
        return f"{match[1]}/{match[2].rstrip('/').removesuffix('.git')}".lower()
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    path = os.path.realpath(os.path.join(checkout.repository, path))
    path = path.removesuffix(f"{os.sep}.git")
    source = Checkout.around(path)
    if source.root != path or not source.git_dir or hops == _MOST_CLONE_HOPS:
        return path
    return _origin(source, hops + 1) or source.repository


def _holds(checkout: Checkout, commit: str) -> bool:
    return bool(commit) and _git(checkout.root, "cat-file", "-t", commit) == "commit"


def _name(path: str) -> str:
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1].removesuffix(".git") or path


def _git(folder: str, *arguments: str) -> str:
    return ask_git(folder, *arguments).strip()
