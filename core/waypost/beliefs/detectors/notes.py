"""What the agent put on record: decisions, notes, and lines added to its instruction files."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from waypost.beliefs.detectors.claims import stands_alone, tidy
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.sentences import written_sentences
from waypost.beliefs.model import Kind
from waypost.beliefs.planted_text import is_hearsay, may_be_planted
from waypost.events.model import Event
from waypost.events.vocabulary import EventType

MOST_PER_EVENT = 3
MOST_LINES = 20
"""More than this at once is a survey of the code, not something learned."""
FEWEST_WORDS = 4
STRENGTH = 0.55

_WRITES = (EventType.FILE_CREATED, EventType.FILE_MODIFIED)
_INSTRUCTION_FILE = re.compile(
    r"(?:^|[/\\])(?:(?:CLAUDE|AGENTS|GEMINI)(?:\.local)?\.md|copilot-instructions\.md"
    r"|\.cursorrules)$"
)
_MEMORY_FILE = re.compile(r"(?:^|[/\\])(?:MEMORY\.md|memor(?:y|ies)[/\\][^/\\]+\.md)$")
_RULE = re.compile(r"(?i)^(?:always|never|do not|prefer|avoid|use)\b|\b(?:must|always|never)\b")
_STATEMENT = re.compile(r"(?i)\b(?:is|are|needs?|requires?|uses?|lives?|runs?|fails?|cannot)\b")
_LABEL = re.compile(r"(?i)^(?:decision|note|decided|important)\s*:\s*")
_DECIDED = re.compile(r"(?i)^(?:(?:i|we)(?:['’]ve| have)? )?decided (?=to|on|against|that)")
_NOT_A_SENTENCE = re.compile(r"^[\w-]+:|:$|\?$| - |https?://")  # front matter, a lead-in, an index


def notes(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if event.type in _WRITES and event.output and event.files:
        claims = _added_to_memory(event)
    elif event.type in (EventType.DECISION, EventType.NOTE) and not event.output:
        claims = islice(_recorded(event.text), 1)
    else:
        return
    own = (claim for claim in claims if stands_alone(claim) and not is_hearsay(claim, before))
    for place, claim in enumerate(() if event.thread else islice(own, MOST_PER_EVENT)):
        settled = event.type is EventType.DECISION or _RULE.search(claim)
        if settled and may_be_planted(claim, before):
            continue
        yield Finding(
            kind=Kind.CONVENTION if settled else Kind.FACT,
            claim=claim,
            evidence=(event,),
            strength=STRENGTH,
            part=f"note {place}",
        )


def _recorded(text: str) -> Iterator[str]:
    for sentence in written_sentences(text):
        words = _DECIDED.sub("We decided ", _LABEL.sub("", sentence))
        if not words.endswith((":", "?")) and not words.startswith("Approved plan"):
            yield tidy(words)


def _added_to_memory(event: Event) -> Iterator[str]:
    """Instruction files are mostly description, so only their rules count."""
    is_memory = _MEMORY_FILE.search(event.files[0])
    if not (is_memory or _INSTRUCTION_FILE.search(event.files[0])):
        return
    added = _added(event.output)
    if not is_memory and added.count("\n") > MOST_LINES:
        return
    for sentence in written_sentences(added):
        words = _LABEL.sub("", sentence)
        if len(words.split()) >= FEWEST_WORDS and not _NOT_A_SENTENCE.search(words):
            claim = tidy(words)
            if _RULE.search(claim) or (is_memory and _STATEMENT.search(claim)):
                yield claim


def _added(written: str) -> str:
    """The new lines of a diff, or all of a whole file."""
    lines = written.splitlines()
    is_diff = any(line.startswith("+") for line in lines) or written.startswith(("--", "-#"))
    if not is_diff:
        return written
    old = {line[1:] for line in lines if line.startswith("-")}
    return "\n".join(line[1:] for line in lines if line.startswith("+") and line[1:] not in old)
