"""The files of a repository that each host gives its agent unasked, such as AGENTS.md.

A belief is left out because such a file says it, so only what is sure to be read counts.
The hook imports this, so it needs the standard library alone.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable

from waypost.anchors import read_text
from waypost.files import short_key

Texts = dict[str, str]
"""By each file's path from the repository's root."""

_CODEX_BYTES = 32 * 1024
_MOST_HOPS = 4
_MOST_FILES = 200
_NO_IMPORTS = r"(?ms)^\s*(```|~~~).*?(?:^\s*\1|\Z)|`[^`\n]*`|<!--.*?-->"
_FOR_SOME_PATHS = r"(?s)\A---\n(?:(?!\n---).)*?(?<=\n)paths:"


def _of_claude_code(root: str) -> Texts:
    """A rule that names `paths` is read only once the agent touches one."""
    rules = (
        os.path.relpath(os.path.join(folder, name), root).replace(os.sep, "/")
        for folder, _, names in os.walk(os.path.join(root, ".claude", "rules"))
        for name in names
        if name.endswith(".md")
    )
    always = (
        name for name in sorted(rules) if not re.match(_FOR_SOME_PATHS, read_text(root, name))
    )
    return _with_imports(root, ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", *always))


def _of_codex(root: str) -> Texts:
    is_overridden = os.path.isfile(os.path.join(root, "AGENTS.override.md"))
    name = "AGENTS.override.md" if is_overridden else "AGENTS.md"
    text = read_text(root, name)
    if text and os.path.getsize(os.path.join(root, name)) > _CODEX_BYTES:
        with open(os.path.join(root, name), "rb") as stream:
            whole_lines = stream.read(_CODEX_BYTES).count(b"\n")
        text = "\n".join(text.split("\n")[:whole_lines])
    return {name: text} if text else {}


_READERS: dict[str, Callable[[str], Texts]] = {
    "claude-code": _of_claude_code,
    "codex": _of_codex,
    "gemini": lambda root: _with_imports(root, ("GEMINI.md",)),
    "opencode": lambda root: {"AGENTS.md": read_text(root, "AGENTS.md")},
}
ANY = ("claude-code", "codex", "gemini")
"""For an agent that is not known. Of AGENTS.md, it is sure to read only what Codex does."""
ALL = (*_READERS,)


def read_by(hosts: Iterable[str], root: str) -> Texts:
    """What any of these hosts reads. One that is not known reads nothing."""
    found = (pair for host in hosts if host in _READERS for pair in _READERS[host](root).items())
    return dict(sorted((pair for pair in found if pair[1]), key=lambda p: (p[0], len(p[1]))))


def version_of(root: str) -> str:
    """Differs after any of the files was changed."""
    return short_key(repr(read_by(ALL, root)))


def holds(texts: Texts, name: str, passage: str) -> bool:
    """Whether the file has these lines, however they are indented."""
    return passage in "\n".join(map(str.strip, texts.get(name, "").splitlines()))


def _with_imports(root: str, names: Iterable[str]) -> Texts:
    """`@path` takes in another file. One outside the repository needs the user's approval."""
    texts: Texts = {}
    for _ in range(_MOST_HOPS + 1):
        unread = [name for name in dict.fromkeys(names) if name not in texts][:_MOST_FILES]
        texts |= {name: read_text(root, name) for name in unread}
        paths = (
            os.path.normpath(os.path.join(os.path.dirname(name), path)).replace(os.sep, "/")
            for name in unread
            for path in _imports_in(texts[name])
        )
        names = [path for path in paths if not (os.path.isabs(path) or path.startswith("../"))]
    return texts


def _imports_in(text: str) -> list[str]:
    if "@" not in text:
        return []
    found = re.findall(r"(?<!\S)@((?:\\ |[^\s\\#])+)", re.sub(_NO_IMPORTS, " ", text))
    return [path.replace("\\ ", " ") for path in found]
