"""Reads Claude Code's memory files: `MEMORY.md` and the topic files beside it, or a `CLAUDE.md`."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from waypost.beliefs.detectors.sentences import stands_alone, tidy, written_sentences
from waypost.beliefs.model import Kind
from waypost.errors import InputError
from waypost.events.model import Skip
from waypost.files import read_json
from waypost.hosts.claude_code import HOST, transcript
from waypost.hosts.transcripts import unreadable
from waypost.limits import LARGEST_PAGE, LONGEST_MEMORY, MOST_PAGE_LINES
from waypost.memories.model import MemoryType
from waypost.pages.parsing import blocks_in, lowered, read_frontmatter, text_of
from waypost.text import NOT_UTF8, decoded, megabytes, printable
from waypost.transfer.foreign_import import ForeignClaim, ForeignMemory, ForeignSource

INDEX = "memory.md"
_INSTRUCTION_FILES = ("claude.md", "claude.local.md")
_TOO_LONG = f"a file of over {megabytes(LARGEST_PAGE)} or {MOST_PAGE_LINES:,} lines: split it"
_FEWEST_WORDS = 4

_TYPES = {"user": MemoryType.PREFERENCE, "feedback": MemoryType.PREFERENCE}
_KINDS = {"user": Kind.FACT, "feedback": Kind.PREFERENCE, "project": Kind.FACT}
"""Of the candidate that a topic file of each type makes. A `reference` only says where to look."""
_RULE = re.compile(
    r"(?i)^(?:always|never|do not|don['’]t|prefer|avoid|use)\b|\b(?:must|always|never)\b"
)
_POINTER = re.compile(r"\[[^\]]{1,300}\]\((?!\w+:)[^)]{1,300}\.md\)|@\S{1,300}$")


def is_memory(path: Path) -> bool:
    """A folder of them, or one such file. A `MEMORY.md` does not make a repository one."""
    if path.is_dir():
        is_indexed = any(map(_is_index, path.iterdir())) and not (path / ".git").exists()
        return is_indexed or path.resolve().name == "memory"
    name = path.name.lower()
    return name in (INDEX, *_INSTRUCTION_FILES) or (name.endswith(".md") and is_memory(path.parent))


def usual_places() -> list[Path]:
    """Every project's folder of memories."""
    return sorted(path for path in _config().glob("projects/*/memory") if path.is_dir())


def chosen_place(root: str) -> Path | None:
    """Where the setting `autoMemoryDirectory` puts this project's. A repository cannot set it."""
    for file in (Path(root, ".claude", "settings.local.json"), _config() / "settings.json"):
        settings = read_json(str(file))
        chosen = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
        if isinstance(chosen, str) and chosen and os.path.isdir(os.path.expanduser(chosen)):
            return Path(chosen).expanduser()
    return None


def folder_of(path: Path, known: Iterable[str]) -> str:
    """The project's folder, or empty. The name of a memory folder only hints at it."""
    if path.name.lower() in _INSTRUCTION_FILES:
        return ""
    above = (path if path.is_dir() else path.parent).resolve().parent
    recorded = (transcript.header(file) for file in sorted(above.glob("*.jsonl")))
    if folder := next((each for each in known if _slug(each) == above.name), None):
        return folder
    folders = (header.folder for header in recorded if header and header.folder)
    return next((each for each in folders if _slug(each).startswith(above.name[:200])), "")


def read(path: Path, folder: str, importer: str) -> ForeignSource:
    """Files of no known `folder` are named with the project that imports them, as each may."""
    source, whose = ForeignSource(HOST, str(path)), "" if folder else f"{importer} "
    inside = sorted(path.rglob("*")) if path.is_dir() else [path]
    for file in (file for file in inside if file.is_file()):
        try:
            if file.suffix.lower() != ".md":
                source.skipped.append(Skip(str(file), 0, "not a memory file"))
            elif file.stat().st_size > LARGEST_PAGE:
                source.skipped.append(Skip(str(file), 0, _TOO_LONG))
            else:
                place = f"{whose}{file.resolve().parent.parent.name}/{file.name}"
                _read_file(file, place, folder, source)
        except OSError as error:
            source.skipped.append(unreadable(file, error))
        except InputError:
            source.skipped.append(Skip(str(file), 0, NOT_UTF8))
    return source


def _read_file(file: Path, place: str, folder: str, source: ForeignSource) -> None:
    at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    text = printable("\n".join(decoded(file.read_bytes(), file).splitlines())).lstrip("\n")
    if not text.strip() or text.count("\n") >= MOST_PAGE_LINES:
        source.skipped.append(Skip(str(file), 0, _TOO_LONG if text.strip() else "empty"))
        return
    front = read_frontmatter(text)
    body = "\n".join(text.split("\n")[front.lines :]).strip()
    nested = front.values.get("metadata")
    own = lowered(nested) if isinstance(nested, dict) else {}
    kind = (front.text("type") or text_of(own.get("type"))).lower()
    about, tags = front.text("description"), (kind,) if kind else ()
    if (kind or about) and len(about + body) < LONGEST_MEMORY - 2:
        whole = body if about in body else f"{about}\n\n{body}"
        memory = ForeignMemory(
            name=place, text=whole, at=at, folder=folder, type=_TYPES.get(kind), tags=tags
        )
        source.memories.append(memory)
        sentences = (*list(written_sentences(body))[:1], about) if kind in _KINDS else ()
        claims = [(_KINDS[kind], claim) for claim in _claims(sentences)[:1]]
    else:
        claims = []
        for heading, block in _blocks(body):
            if _is_index(file) and _POINTER.match(block):
                continue  # the file that it points at says it in full
            words = f"{heading}: {block}" if heading else block
            source.memories.append(
                ForeignMemory(name=f"{place} {block}", text=words, at=at, folder=folder, tags=tags)
            )
            rules = _claims(filter(_RULE.search, written_sentences(block)))
            claims += ((Kind.CONVENTION, claim) for claim in rules)
    source.claims += (
        ForeignClaim(name=place, text=claim, at=at, folder=folder, kind=its)
        for its, claim in claims
    )


def _claims(sentences: Iterable[str]) -> Sequence[str]:
    long_enough = (s for s in sentences if len(s.split()) >= _FEWEST_WORDS or not s.isascii())
    whole = (sentence for sentence in long_enough if not sentence.endswith((":", "：")))
    return [claim for claim in map(tidy, whole) if stands_alone(claim)]


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each paragraph and each item of a list under its heading, with the code that follows it."""
    lines, heading = text.split("\n"), ""
    held: list[str] = []
    tokens = blocks_in(text, lambda token: token.level <= 1, html=True)
    for index, token in enumerate(tokens):
        is_item = token.type == "list_item_open" and token.level == 1
        if not token.map or not (is_item or (token.level == 0 and "list" not in token.type)):
            continue
        block = "\n".join(lines[slice(*token.map)]).strip()
        if held and token.type not in ("fence", "code_block"):
            yield heading, "\n".join(held)
            held = []
        if token.type == "heading_open":
            heading = "" if token.tag == "h1" else tokens[index + 1].content
        elif token.type not in ("hr", "html_block"):
            held.append(block.removeprefix(token.info + token.markup).strip() if is_item else block)
    if held:
        yield heading, "\n".join(held)


def _is_index(path: Path) -> bool:
    return path.name.lower() == INDEX


def _slug(folder: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", folder)


def _config() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()
