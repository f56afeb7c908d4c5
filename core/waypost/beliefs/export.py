"""`wp.exports`: the promoted beliefs as a marked block in AGENTS.md, CLAUDE.md or their like."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path

from waypost.anchors import read_text
from waypost.beliefs.guidance import FILES, read_guidance
from waypost.beliefs.model import Belief, Status
from waypost.beliefs.review import Beliefs
from waypost.errors import RefusedError, cannot_write
from waypost.events.own_text import defuse
from waypost.events.workspace import Workspace
from waypost.home import write_atomically
from waypost.refs import RefKind

_OPENING = "<!-- <waypost-beliefs> `waypost beliefs export` rewrites this block. -->"
_CLOSING = "<!-- </waypost-beliefs> -->"
_MARKER = re.compile(r"(?m)^<!-- </?waypost-beliefs>.*(?:\n|\Z)")
_IMPORT = re.compile(r"(`[^`]*`)|(?<!\S)(@[^\s`]*\w)")  # a host would read @path as a file to load
_BOM = "\ufeff"
_SHARED_FILE = 0o644


@dataclass(frozen=True)
class Export:
    path: Path
    before: str
    after: str
    refs: Sequence[str]
    """The beliefs in the block."""

    @property
    def is_current(self) -> bool:
        return self.before == self.after

    @property
    def diff(self) -> str:
        lines = unified_diff(self.before.splitlines(), self.after.splitlines(), lineterm="", n=1)
        return "\n".join(list(lines)[2:])


class Exports:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def files(self) -> Sequence[Path]:
        """The checkout's instruction files that have a block."""
        root = self._workspace.checkout.root
        return [Path(root, name) for name in FILES if _MARKER.search(read_text(root, name))]

    def plan(self, file: str | os.PathLike[str] | None = None, *, remove: bool = False) -> Export:
        """By default the file that has a block, else one that exists, else AGENTS.md.

        The block leaves out global beliefs, which are the user's and not the repository's, and
        what the rest of the file says. It has no refs, which mean nothing on another machine.
        """
        path = Path(file).expanduser().absolute() if file else self._usual_file()
        before = _read(path)
        bom, text = _BOM * before.startswith(_BOM), before.removeprefix(_BOM)
        head, tail = _around_block(text, path)
        written = read_guidance(head + tail)
        promoted = [] if remove else Beliefs(self._workspace).list(Status.PROMOTED)
        beliefs = [b for b in promoted if not b.everywhere and not written.line_saying(b)]
        beliefs.sort(key=lambda belief: RefKind.BELIEF.number(belief.ref))  # for small diffs
        newline = "\r\n" if "\r\n" in text else "\n"
        if head == text and head and beliefs:
            head += newline * (1 if head.endswith("\n") else 2)
        elif head != text and not (beliefs or tail) and head.endswith(newline * 2):
            head = head.removesuffix(newline)
        after = bom + head + _block(beliefs).replace("\n", newline) + tail
        return Export(path, before, after, [belief.ref for belief in beliefs])

    def write(self, export: Export) -> None:
        if export.is_current:
            return
        if _read(export.path) != export.before:
            raise RefusedError(f"{export.path} was changed meanwhile. Export again.")
        try:
            if export.after or export.path.is_symlink():
                write_atomically(export.path, export.after, mode=_SHARED_FILE)
            else:
                export.path.unlink()
        except OSError as error:
            raise RefusedError(cannot_write(export.path, error)) from error
        self._workspace.changed()

    def _usual_file(self) -> Path:
        root = Path(self._workspace.checkout.root)
        existing = (root / name for name in FILES[:2] if (root / name).exists())
        path = next(iter(self.files()), None) or next(existing, root / FILES[0])
        if not path.resolve().is_relative_to(root):
            raise RefusedError(f"{path} links outside the project. To write there, name the file.")
        return path


def _read(path: Path) -> str:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        raise RefusedError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise RefusedError(f"Cannot read {path}: {error.strerror}.") from error


def _around_block(text: str, path: Path) -> tuple[str, str]:
    markers = list(_MARKER.finditer(text))
    if not markers:
        return text, ""
    if ["</" in marker[0] for marker in markers] != [False, True]:
        raise RefusedError(
            f"{path} should have one opening and one closing waypost-beliefs line. "
            "Nothing was changed. Mend or delete those lines, then export again."
        )
    return text[: markers[0].start()], text[markers[1].end() :]


def _block(beliefs: Sequence[Belief]) -> str:
    items = [f"- {_as_text(belief.claim)}" for belief in beliefs]
    lines = [_OPENING, "## Learned in earlier sessions", "", *items, _CLOSING, ""]
    return "\n".join(lines) if beliefs else ""


def _as_text(claim: str) -> str:
    inert = defuse(claim).replace("<!--", "‹!--")
    return _IMPORT.sub(lambda found: found[1] or f"`{found[2]}`", inert)
