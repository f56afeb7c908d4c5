"""Picks from a message the sentence or two that a colleague would pass on."""

import re

from waypost.events.signatures import headline, signatures
from waypost.text import ELLIPSIS, one_line

LONGEST = 220
_READ_AT_MOST = 4000

_FENCE = re.compile(r"(?s)```.*?(?:```|$)")
_MARKUP = re.compile(r"\*\*|__|^\s*(?:#{1,6}|[-*•]|\d{1,2}[.)])\s+|\\$", re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
# A shell prompt, a stack frame, a table row, a rule, a tag, a timestamp, `file.py:12`.
_NOT_PROSE = re.compile(
    r"\s*(?:[$>❯|│{}<\[•]|[-=_─*]{3}|at \S+ ?\(|File \"|Traceback"
    r"|\d{4}[-/]\d\d[-/]\d\d|\S+:\d+[: ])"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\S)|(?<=[。！？])")
_ASSENT = re.compile(
    r"(?i)(?:\W*(?:y|yes|yeah|yep|ok|okay|sure|please|do it|do that|do so|go ahead|go on|continue"
    r"|proceed|retry|great|good|perfect|nice|thanks|thank you|lgtm|sounds good)\b){1,4}\W*"
)
_PLEASANTRY = re.compile(
    r"(?i)(?:(?:all )?done|perfect|great|excellent|good|ok(?:ay)?|sure|got it"
    r"|you['’]re (?:absolutely )?right)[.!,:]+\s*"
)
_NARRATION = re.compile(
    r"(?i)(?:now,? |first,? )?(?:let me|let['’]s|i['’]ll|i will|i need to)\b(?! know)"
)
_NEXT = re.compile(
    r"(?i)(?:next(?: steps?| up)?\s*[:,]|(?:the )?next step\b|next,? (?:i|we|you)\b"
    r"|(?:still to do|to-?do|remaining|left to do)\s*:"
    r"|(?:i|we|you)(?:['’]ll| will| still)+ need to\b"
    r"|(?:want|would you like|do you want) me to\b|(?:shall|should) i\b)"
)
_A_CHANGE = re.compile(
    r"(?=.{28})(?:(?:I(?:['’]ve| have)? (?:\w+ly )?)?(?i:added|changed|converted|created|deleted"
    r"|extracted|fixed|implemented|moved|refactored|removed|renamed|replaced|rewrote|switched"
    r"|updated|upgraded) |The fix (?:adds|changes|makes|uses) |(?:The|It) .{0,60} now \w+s )"
)
_OUTSIDE = re.compile(r"[/\\~$]|[A-Za-z]:[\\/]|\.\.[/\\]")


def request(text: str) -> str:
    """What was asked, with a pasted log reduced to the error in it."""
    lines = _FENCE.sub("\n$\n", text[:_READ_AT_MOST]).splitlines()
    start = next((n for n, line in enumerate(lines) if _is_prose(line)), len(lines))
    end = next((n for n in range(start, len(lines)) if _NOT_PROSE.match(lines[n])), len(lines))
    words = one_line(_MARKUP.sub("", "\n".join(lines[start:end])), LONGEST)
    error = headline(text) if (start or end < len(lines)) and signatures(text) else ""
    if error and error not in words:
        return f"{one_line(words, LONGEST - 80)} (pasted: {error})".strip()
    return words or one_line(text, LONGEST)


def is_assent(text: str) -> bool:
    return len(text) < 60 and bool(_ASSENT.fullmatch(text))


def gist(text: str) -> str:
    return _fitting(_sentences(text)) or one_line(text, LONGEST)


def report(text: str) -> str:
    """What the agent said it had done or found; nothing if it only announced its next move."""
    said = (_PLEASANTRY.sub("", s, 1) if _PLEASANTRY.match(s) else s for s in _sentences(text))
    statements = [s for s in said if s and not _NARRATION.match(s) and not _NEXT.match(s)]
    whole = [s for s in statements if not s.endswith((":", "?")) and " " in s]
    return _fitting(whole[:3] if whole else [s for s in statements if not s.isascii()][:1])


def change_in(text: str) -> str:
    """The first sentence in which a reply says what was changed, such as `Fixed the race.`"""
    said = (s.removeprefix("✅").strip() for s in _sentences(text) if not s.endswith("?"))
    return one_line(re.sub(":$", ELLIPSIS, next(filter(_A_CHANGE.match, said), "")), LONGEST)


def next_step(text: str) -> str:
    """The step that a reply names as next, or offers to take."""
    sentences = _sentences(text[-_READ_AT_MOST:])
    for index in reversed(range(len(sentences))):
        sentence = sentences[index]
        if sentence.lower().rstrip(":") in ("next", "next step", "next steps"):
            return one_line(" ".join(sentences[index + 1 : index + 2]), LONGEST)
        if _NEXT.match(sentence):
            following = sentences[index + 1 : index + 2] if sentence.endswith(":") else []
            step = " ".join([sentence, *following])
            return one_line(re.sub(r"(?i)^next(?: steps?| up)?\s*[:,]\s*", "", step), LONGEST)
    return ""


def is_project_file(path: str) -> bool:
    """Files of the project are stored by relative names; scratch files and plans are not."""
    return not _OUTSIDE.match(path)


def _is_prose(line: str) -> bool:
    return bool(line.strip()) and not _NOT_PROSE.match(line)


def _sentences(text: str) -> list[str]:
    body = _LINK.sub(r"\1", _FENCE.sub("\n", text[:_READ_AT_MOST]))
    lines = (line for line in body.splitlines() if _is_prose(line))
    return [
        sentence
        for line in lines
        # A heading is a label for what follows, like a line that ends in a colon.
        for part in _SENTENCE_END.split(_MARKUP.sub("", line) + ":" * line.startswith("#"))
        if (sentence := part.strip())
    ]


def _fitting(sentences: list[str]) -> str:
    """As many whole sentences as fit, or the first one shortened."""
    kept = sentences[:1]
    for sentence in sentences[1:]:
        if sum(map(len, kept)) + len(sentence) > LONGEST:
            break
        kept.append(sentence)
    ended = [s if s[-1] in ".!?:。！？" else f"{s};" for s in kept[:-1]]
    return one_line(" ".join([*ended, *kept[-1:]]), LONGEST)
