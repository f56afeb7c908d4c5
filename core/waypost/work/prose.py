"""Picks from a message the sentence or two that a colleague would pass on."""

import re
from functools import lru_cache

from waypost.failures import headline, signatures
from waypost.text import ELLIPSIS, estimate_tokens, one_line

LONGEST = 220
_LONGEST_REPORT = 300
_READ_AT_MOST = 4000
_COLONS = (":", "：")

_FENCE = re.compile(r"(?s)```.*?(?:```|$)")
LECTURE = re.compile(r"`?★ Insight ─+[^─]{1,2000}─+`?")
"""What Claude Code's explanatory style adds to a reply."""
_MARKUP = re.compile(
    r"(?<![/\\])\*\*(?![/\\]\*)|^\s*(?:#{1,6}|[-*•]|\d{1,2}[.)])\s+|\\$", re.MULTILINE
)
_LINK = re.compile(r"\[([^\[\]\n]{1,200})\]\([^()\s]{1,500}\)")
# A shell prompt, a stack frame, a table row, a rule, a tag, a timestamp, `file.py:12`.
_NOT_PROSE = re.compile(
    r"\s*(?:[$>❯|│{}<\[•]|::\w|`?[★─]|[-=_*]{3}|at \S+ ?\(|File \"|Traceback"
    r"|\d{4}[-/]\d\d[-/]\d\d|\S+:\d+[: ])"
)
# Such a block is left out, so its label must not seem to be that of what follows.
_LEADS_TO_A_BLOCK = re.compile(r"[:：](?:\*\*)?(?=\s{1,8}(?:```|[|#>]|---|`★))")
_LABELS_A_BLOCK = re.compile(
    rf"(?m)^[^\s:：]{{1,14}}(?: [^\s:：]{{1,14}}){{0,3}}{_LEADS_TO_A_BLOCK.pattern}"
)
_BREAKS_OFF = re.compile(
    r"(?m)(?:^|(?<=[.!?] ))(?:(?![.!?] ).){0,120}\b(?:with|be|is|are|was|as|by|to|in|like|run)"
    + _LEADS_TO_A_BLOCK.pattern
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\S)|(?<=[。！？])")
_ASSENT = re.compile(
    r"(?i)(?:\W*(?:y|yes|yeah|yep|ok|okay|sure|please|do it|do that|do so|go ahead|go on|continue"
    r"|proceed|retry|try again|approved?|lgtm|(?:sounds|looks) good"
    r"|great|good|perfect|thanks)\b){1,4}\W*"
)
_CARRY_ON = re.compile(r"(?i)\b(?:continue|resume|pick up) (?:from )?where")
_THANKS = re.compile(
    r"(?i)(?:ok(?:ay)?\b)?"
    r"(?:\W*(?:great|good|perfect|nice|cool|thanks|thank you|a lot"
    r"|hi|hello|hey|bye|q|quit|exit)\b){1,4}\W*"
)
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
_PLEASANTRY = re.compile(
    r"(?i)(?:(?:all )?done|perfect|great|excellent|good|ok(?:ay)?|sure|got it"
    r"|good (?:point|call|catch|question)|you['’]re (?:absolutely )?right"
    r"|(?:now )?i (?:now )?have (?:all the|(?:a|the) (?:full|complete|clear)) (?:picture|context))"
    r"(?:[.!,:]+| —)\s*"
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
_GOES_ON = re.compile(
    r"""(?ix) (?: ^ | [,;—]\ (?:and\ |so\ |then\ )? ) (?: (?:now|next|first|then),?\ )?
      (?: let\ me (?!\ know) | let['’]s
        | i(?:['’]ll|\ will|\ need\ to) (?!\ (?:keep|leave|wait\ for\ you))
        | i(?:['’]m|\ am)\ (?:now\ )?\w+ing ) \b                          # Now let me run the tests
    | ^ (?: (?:still\ )? waiting\ (?:for|on)\ (?!you) | now\ \w+ing\b )  # Waiting for the review
    | \bwill\ (?:message|notify|report|ping)\ (?:me|back)
    | ^ (?:現在|现在|接下來|接下来)?(?:[讓让]我|我[來来])"""
)
_UP_TO_THE_USER = re.compile(r"(?i)\b(?:if|once|when|whenever|after) (?:you|it|that|they|merg)")
_LEAVES_OPEN = re.compile(
    r"""(?ix) (?:next|still\ to\ do|to-?do|remaining(?:\ work)?|left\ to\ do)\s*:  # Next: the docs
    | next(?:\ up)?, | next\ step\s*: | the\ next\ step\ is\b | (?:i|we)\ still\ need\ to\b
    | (?:shall|should|may|can)\ (?:i|we)\ (?:proceed|go\ ahead|continue|start|begin)\b
    | (?:ready|ok|okay)\ to\ (?:proceed|start|implement)\b.*\?
    | which\b.*\?"""
)
_GIVES_UP = re.compile(
    r"(?i)(?:i['’]m |i am )?blocked\b|i (?:could not|couldn['’]t|was unable to)\b"
)
_ON_PURPOSE = re.compile(r"(?i)\bfail\w* (?:as (?:expected|intended)|on purpose)|expected to fail")
_STILL_FAILS = re.compile(
    r"""(?ix) \bstill\ fail | \b(?:pre-?existing|unrelated)\ (?:\S+\ ){0,3}fail
      | \bfail[^\n]{0,100}\b(?:pre-?existing|unrelated)\b"""
)
_CI_IS_RED = re.compile(r"\b(?:PR|CI) (?:is|remains) (?:currently |still )*(?:red|failing)\b")
_A_CHANGE = re.compile(
    r"(?=.{28})(?:(?:I(?:['’]ve| have)? (?:\w+ly )?)?(?i:added|changed|converted|created|deleted"
    r"|extracted|fixed|implemented|moved|refactored|removed|renamed|replaced|rewrote|switched"
    r"|updated|upgraded) |The fix (?:adds|changes|makes|uses) |(?:The|It) .{0,60} now \w+s )"
)
_OUTSIDE = re.compile(r"[/\\~$]|[A-Za-z]:[\\/]|\.\.[/\\]")


def request(text: str) -> str:
    """What was asked, in whole sentences, with a pasted log reduced to the error in it."""
    lines = _FENCE.sub("\n$\n", _LINK.sub(r"\1", text[:_READ_AT_MOST])).splitlines()
    start = next((n for n, line in enumerate(lines) if _is_prose(line)), len(lines))
    end = next((n for n in range(start, len(lines)) if _NOT_PROSE.match(lines[n])), len(lines))
    title = next((line for line in lines[start : start + 3] if line.startswith("# ")), "")
    if title:  # a whole plan was pasted
        return one_line(_MARKUP.sub("", "\n".join(lines[start : lines.index(title) + 1])), LONGEST)
    words = _whole(one_line(_MARKUP.sub("", "\n".join(lines[start:end]))))
    error = headline(text) if (start or end < len(lines)) and signatures(text) else ""
    if error and error not in words:
        return f"{one_line(words, LONGEST - 80)} (pasted: {error})".strip()
    return words or gist(text)


def is_assent(text: str) -> bool:
    return len(text) < 80 and bool(_ASSENT.fullmatch(text) or _CARRY_ON.search(text))


def is_thanks(text: str) -> bool:
    """Or a greeting, or a key that was meant for something else, such as `q`."""
    return len(text) < 60 and bool(_THANKS.fullmatch(text))


def words_in(text: str) -> int:
    """In a script without spaces, two characters are about a word."""
    unspaced = len(_UNSPACED.findall(text))
    return len(re.findall(r"\S*\w\S*", _UNSPACED.sub(" ", text))) + unspaced // 2


def gist(text: str) -> str:
    return _fitting(_sentences(text)) or one_line(text, LONGEST)


def report(text: str) -> str:
    """What the agent said it had done or found; nothing if it only announced its next move."""
    plain = LECTURE.sub("", text[:_READ_AT_MOST])
    if _LEADS_TO_A_BLOCK.search(plain):
        plain = _LEADS_TO_A_BLOCK.sub(".", _BREAKS_OFF.sub("", _LABELS_A_BLOCK.sub("", plain)))
    found = _sentences(plain, headings=False) or _sentences(text.replace("```", ""))
    said = (_PLEASANTRY.sub("", s, 1) if _PLEASANTRY.match(s) else s for s in found)
    statements = [s for s in said if not (_NARRATION.match(s) or _NEXT.match(s))]
    told = [s for s in statements if estimate_tokens(s) > 1 and not s.endswith(("?", "？"))]
    kept = _first_few(told, _LONGEST_REPORT)
    while kept[1:] and kept[-1].endswith(_COLONS):
        kept.pop()  # a label with nothing after it
    cuts_a_list = len(kept) < len(told) and any(s.endswith(_COLONS) for s in kept[:-1])
    return _fitting(kept, _LONGEST_REPORT).rstrip("".join(_COLONS)) + f" {ELLIPSIS}" * cuts_a_list


def unfinished(text: str) -> str:
    """The words with which a reply shows that the work is not over, if it does."""
    opening, closing = _sentences(text)[:1], _sentences(text[-_READ_AT_MOST:])[-2:]
    if opening and _GIVES_UP.match(opening[0]):
        return gist(text)
    if any(map(_LEAVES_OPEN.match, closing)):
        return next_step(text) or one_line(closing[-1], LONGEST)
    goes_on = any(_GOES_ON.search(s) and not _UP_TO_THE_USER.search(s) for s in closing)
    return _fitting(closing[-1:]) if goes_on or text.rstrip().endswith(_COLONS) else ""


def calls_ci_red(text: str) -> bool:
    return bool(_CI_IS_RED.search(text[:_READ_AT_MOST]))


def admits_a_failure(text: str) -> bool:
    return bool(_STILL_FAILS.search(text[:_READ_AT_MOST]))


def expects_a_failure(text: str) -> bool:
    return bool(_ON_PURPOSE.search(text[:_READ_AT_MOST]))


def change_in(text: str) -> str:
    """The first sentence in which a reply says what was changed, such as `Fixed the race.`"""
    said = (s.removeprefix("✅").strip() for s in _sentences(text) if not s.endswith("?"))
    return one_line(re.sub(":$", ELLIPSIS, next(filter(_A_CHANGE.match, said), "")), LONGEST)


def next_step(text: str) -> str:
    """The step that a reply names as next, or offers to take, or its closing question."""
    sentences = _sentences(text[-_READ_AT_MOST:])
    for index in reversed(range(len(sentences))):
        sentence = sentences[index]
        if sentence.lower().rstrip(":") in ("next", "next step", "next steps"):
            return one_line(" ".join(sentences[index + 1 : index + 2]), LONGEST)
        if _NEXT.match(sentence):
            following = sentences[index + 1 : index + 2] if sentence.endswith(":") else []
            step = " ".join([sentence, *following])
            return one_line(re.sub(r"(?i)^next(?: steps?| up)?\s*[:,]\s*", "", step), LONGEST)
    asks = sentences and sentences[-1].endswith(("?", "？"))
    return one_line(sentences[-1], LONGEST) if asks else ""


def is_project_file(path: str) -> bool:
    """Files of the project are stored by relative names; scratch files and plans are not."""
    return not _OUTSIDE.match(path)


def _is_prose(line: str) -> bool:
    return bool(line.strip()) and not _NOT_PROSE.match(line)


def _whole(line: str) -> str:
    """Cut at the end of a sentence, unless that loses most of it."""
    ends = [end.start() for end in _SENTENCE_END.finditer(line[: LONGEST + 1])]
    is_cut = len(line) > LONGEST and ends and ends[-1] > LONGEST // 3
    return f"{line[: ends[-1]]} {ELLIPSIS}" if is_cut else one_line(line, LONGEST)


def _sentences(text: str, *, headings: bool = True) -> list[str]:
    body = _LINK.sub(r"\1", _FENCE.sub("\n", text[:_READ_AT_MOST]))
    lines = (line for line in body.splitlines() if line and (headings or line[0] != "#"))
    return [sentence for line in lines for sentence in _sentences_in(line)]


@lru_cache(maxsize=256)
def _sentences_in(line: str) -> tuple[str, ...]:
    """Each reply is read several times, whole and in part."""
    if not _is_prose(line):
        return ()
    # A heading is a label for what follows, like a line that ends in a colon.
    parts = _SENTENCE_END.split(_MARKUP.sub("", line) + ":" * line.startswith("#"))
    return tuple(filter(None, map(str.strip, parts)))


def _first_few(sentences: list[str], room: int) -> list[str]:
    kept = sentences[:1]
    for sentence in sentences[1:]:
        if sum(map(len, kept)) + 2 * len(kept) + len(sentence) > room:
            break
        kept.append(sentence)
    return kept


def _fitting(sentences: list[str], room: int = LONGEST) -> str:
    """As many whole sentences as fit, or the first one shortened."""
    kept = _first_few(sentences, room)
    ended = [s if s[-1] in ".!?:。！？：～" else f"{s};" for s in kept[:-1]]
    return one_line(" ".join([*ended, *kept[-1:]]), room)
