"""What the files that agents read by themselves, such as AGENTS.md, say already."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from waypost import instructions
from waypost.beliefs.mentions import advised_steps
from waypost.beliefs.model import Belief, Kind, Passage, Status
from waypost.beliefs.wording import Agreement, covers, gist, related
from waypost.shell.analysis import parse_command

FILES = (
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "AGENTS.override.md",
)
"""Those in which a block of exported beliefs is looked for."""

_MARKUP = re.compile(r"^\s*(?:[-*+>]\s+|\d+[.)]\s+|\[[ xX]\]\s+)*|\*\*")
_SENTENCE_END = re.compile(r"(?<=[\w`)\"][.!?])\s+(?=[A-Z`\u2e80-\ud7ff])|(?<=[。；])(?=.)|; | — ")
_COMMENT = re.compile(r"(?s)<!--.*?-->")
_NEW_BLOCK = re.compile(r"\s*(?:[-*+>#|]|\d+[.)]\s)")


@dataclass(frozen=True)
class Guidance:
    """One file. Each statement and command keeps the lines that hold it, to be checked again."""

    gists: Sequence[str]
    lines: Sequence[str]
    commands: dict[str, str]

    def line_saying(self, belief: Belief) -> str:
        """A promoted belief is left out of a brief only for its own words."""
        words = gist(belief.claim)
        if same := related(words, self.gists, Agreement.SAME):
            return self.lines[same[0]]
        is_open = belief.status.is_open and not belief.steps
        if is_open and (
            covering := [n for n, said in enumerate(self.gists) if covers(said, words)]
        ):
            return self.lines[covering[0]]
        # A model's claim may say more of a command than that it is there to be run.
        is_bare = belief.kind is Kind.COMMAND or (belief.kind is Kind.FIX and is_open)
        steps = advised_steps(belief.claim) if is_bare and not belief.verified else ()
        return self.commands.get(steps[0].canonical, "") if steps else ""


def with_passages(beliefs: Sequence[Belief], root: str, hosts: Iterable[str]) -> list[Belief]:
    """A candidate leaves the queue for as long as one of the project's `hosts` reads it there."""
    texts = instructions.read_by(instructions.ALL, root)
    files = {name: read_guidance(text) for name, text in texts.items()}
    read = instructions.read_by({*hosts} & {*instructions.ALL} or instructions.ANY, root)

    def marked(belief: Belief) -> Belief:
        lines = ((name, guidance.line_saying(belief)) for name, guidance in files.items())
        passages = tuple(Passage(name, line) for name, line in lines if line)
        if not belief.status.is_open:
            return replace(belief, said_in=passages)
        seen = tuple(each for each in passages if instructions.holds(read, each.file, each.text))
        return replace(belief, status=Status.DOCUMENTED, said_in=seen) if seen else belief

    return [marked(b) if files and (b.status.is_open or b.status.is_held) else b for b in beliefs]


@lru_cache(maxsize=64)
def read_guidance(text: str) -> Guidance:
    gists, lines = [], []
    commands: dict[str, str] = {}
    for block, is_code in _blocks(text):
        whole = " ".join(_MARKUP.sub("", line) for line in block)
        sentences = _SENTENCE_END.split(whole)
        for said in () if is_code else dict.fromkeys([whole, *sentences]):
            gists.append(gist(said))
            lines.append("\n".join(block))
        steps = parse_command(whole.removeprefix("$ ")).steps if is_code else advised_steps(whole)
        commands |= {step.canonical: "\n".join(block) for step in steps}
    return Guidance(gists, lines, commands)


def _blocks(text: str) -> Iterator[tuple[list[str], bool]]:
    """Each paragraph or list item, however it is wrapped; and each line of a code block."""
    block: list[str] = []
    is_code = False
    for line in map(str.strip, [*_COMMENT.sub("", text).splitlines(), ""]):
        is_fence = line.startswith(("```", "~~~"))
        if block and (not line or is_fence or _NEW_BLOCK.match(line)):
            yield block, False
            block = []
        if is_fence:
            is_code = not is_code
        elif is_code and line:
            yield [line], True
        elif line and not line.startswith("#"):
            block.append(line)
