"""Values that look like secrets and stand near a word for one, in any syntax or language.

"I rotated the deploy token, use X from now on" binds X to nothing, so X must speak for itself.
"""

from __future__ import annotations

from waypost.redaction import lines, values
from waypost.redaction.names import (
    ACCESS,
    MARKED_AS,
    PASSWORD,
    PIN,
    POSSIBLE,
    SECRET,
    Mention,
    is_description,
    suspicion,
)
from waypost.redaction.patterns import MASK, RANDOM, STRONG, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from waypost.redaction.patterns import Span

_LETTER = r"!#-&*+\--:=?-Z^_a-z|~"
_WORD_CHARACTERS = rf"[{_LETTER}]++"
_WORD = rf"(?<![\\{_LETTER}])(?:[{_LETTER}]{{7,}}+|[{_LETTER}]++$)"
_LABEL = r"([A-Za-z][\w-]{0,40}+)([\"']?)( ?[:=]>? ?| )[\"'`(<#]?$"
_VALUE_WORDS = ("value", "default", "data", "text", "content", "string", "plaintext", "new", "old")
# The name is part of a path, a selector or an image; or a field, whose value has been judged.
_NO_SUBJECT = (
    r"[/\\@%|<]|\.(?:[a-z]{1,3}|json|yaml|toml|java|html|test)\b(?!\()|[\"'] ?: ?[\"'\d]|\W+ENC\["
)
_SAID_SECRET = r"(?i)secret (?:\d|(?:\w+ ){1,4}is) "
_REACH = 90
_BLOCK_LINES = 12
# "use X as the password", "X is my API key", `"X"  # the token`, `echo "X" > token`
_NAMED_AFTERWARDS = (
    r"(?: (?:as|is|for|als|como|comme) | (?:#|//|<-+|←|\() ?)(?:[A-Za-z']{1,12} ){0,4}$"
    r"|(?<=[\"']) >>? [\w/.~-]*$"
)
_TAKE_A_PAIR = ("login", "auth", "credential")


def secret_words(text: str, start: int, end: int, need: str, kind: str) -> Iterator[Span]:
    """The words that begin in this stretch and fit, unless a label calls them something else."""
    for word in regex(_WORD).finditer(text[start:end]):
        whole = regex(_WORD_CHARACTERS).match(text, start + word.start(), end + 4000)
        if not whole or (word[0].isalpha() and len(word[0]) < 16) or "::" in word[0]:
            continue
        first, value = _without_label(whole.start(), whole[0].rstrip(".:?"))
        if not values.fits(need, value) or _is_located(value):
            continue
        label = regex(_LABEL).search(text[max(first - 50, 0) : first])
        if not (label and is_description(label[1])) and text[whole.end() : whole.end() + 1] != "(":
            yield first, first + len(value), kind


def _without_label(start: int, word: str) -> tuple[int, str]:
    """The value of `name=value`, `user:password` and `user/password`."""
    label = regex(r"[*=:]*(?:(?:[a-z_.@-]{2,40}|[A-Z_]{2,40})(?:[:=](?=[^/=])|/(?=[^/]+$)))?")
    found = label.match(word)
    if found and "/" in found[0] and not regex(r"[A-Z!@#$%]").search(word):
        return start, word
    skipped = found.end() if found else 0
    return start + skipped, word[skipped:].removesuffix("**")


def _is_located(value: str) -> bool:
    """A path, an address or a file's name, whatever random parts it has."""
    located = (
        r"[a-z_.-]{3,}/[a-z_.-]{3,}|://|^[\w-]+\.[a-z]{2,5}(?:$|[.:/])|\.[a-z]{2,5}$|::|@\d+\."
    )
    return regex(located).search(value) is not None


def _after(text: str, mention: Mention) -> Iterator[Span]:
    """On the rest of the line, up to where code goes on to another name."""
    rest = text[mention.end : mention.end + _REACH]
    rest = regex(r"(?:(?!\\[nt])[^\n\0…])*").findall(rest)[0]
    if not regex(r"\d|[A-Za-z-]{16}|\w[!#@*]").search(rest) or regex(_NO_SUBJECT).match(rest):
        return
    for label in regex(r"[\"']([\w-]+)[\"'] ?:|(?<![\w-])([\w-]+)=[^=\s]|, ([\w-]+): ").finditer(
        rest
    ):
        if label[label.lastindex or 0].lower() not in _VALUE_WORDS:
            rest = rest[: label.start()]
            break
    is_password = mention.kind in (PASSWORD, ACCESS) or mention.name.lower() in (
        "pass",
        "pw",
        "pwd",
    )
    is_password = is_password or bool(regex(_SAID_SECRET).match(text, mention.start))
    is_password = is_password and mention.name not in ("auth", "PASS")
    need = STRONG if is_password and _is_a_word(text, mention) else RANDOM
    kind = MARKED_AS[mention.kind]
    for span in secret_words(text, mention.end, mention.end + len(rest), need, kind):
        between = text[mention.end : span[0]]
        if _is_close_enough(mention, between, text[span[0] : span[1]]):
            yield span


def _is_a_word(text: str, mention: Mention) -> bool:
    """Not part of an identifier, a branch's name or a path."""
    name, before = mention.name, text[mention.start - 1 : mention.start]
    return before not in ("/", ".") and (name.isupper() or not regex(r"[a-z][A-Z_-]").search(name))


def _is_close_enough(mention: Mention, between: str, value: str) -> bool:
    """An id, or a word such as `staging2`, counts only where the sentence hands it over."""
    is_handed_over = regex(r"(?:[:=：/→]|->|\{|'s|\b(?:is|was|use|now|be))\W*$").search(between)
    if values.is_id(value):
        is_named = mention.kind != POSSIBLE or between.endswith(" is ")
        is_issued = regex(r"[0-9a-f-]{36,40}$").match(value)
        return bool(
            is_named and is_issued and (is_handed_over or len(between) < 7 or "(" in between)
        )
    if values.is_random(value):
        return True
    if value[-1].isdigit() and values.is_phrase(value):
        return True
    if regex(r"[A-Za-z]+\d{0,3}[A-Za-z]*$|[a-z\d_-]+$").match(value):
        if between.strip() in (":", "="):
            return False  # an assignment, which has been judged as one
        return bool(is_handed_over) and not regex(r"[(\[<]|\w\.\w").search(between)
    return True


def _before(text: str, mention: Mention) -> Iterator[Span]:
    link = regex(_NAMED_AFTERWARDS).search(text, max(mention.start - 60, 0), mention.start)
    if not link:
        return
    start = max(link.start() - 200, 0)
    lead = text[start : link.start()].rstrip("\"'`,;) ")
    at = start + max(lead.rfind(" "), lead.rfind("\n")) + 1
    need = STRONG if mention.kind == PASSWORD else RANDOM
    for span in secret_words(text, at, start + len(lead), need, MARKED_AS[mention.kind]):
        if not values.is_id(text[span[0] : span[1]]) or mention.kind == SECRET or ">" in link[0]:
            yield span


def _under(text: str, mention: Mention) -> Iterator[Span]:
    """What a sentence or a heading announces, and what is nested under the name."""
    if text.find("\n", mention.end, mention.end + _REACH) < 0:
        return
    own = lines.around(text, mention.start)
    rest = text[mention.end : own.end]
    opens_block = regex(r"[\"']?\]?(?:[ :=]{0,3}[\[{(]| ?:|\])(?: ?[|>]-?)?$").match(rest)
    is_told = own.text.rstrip("*.").endswith((":", "：", " below", " follows"))
    is_first = is_told or (len(rest) < 20 and MASK not in rest and mention.kind != POSSIBLE)
    if not (is_first or opens_block):
        return
    need = STRONG if mention.kind in (PASSWORD, ACCESS, SECRET) else RANDOM
    kind = MARKED_AS[mention.kind]
    for line in lines.after(text, mention.end, _BLOCK_LINES):
        word = line.text.strip("`\"'*-,> ")
        if not word or line.text.startswith(("```", "~~~")):
            continue
        is_nested = opens_block and (line.indent > own.indent or line.text.startswith("- "))
        is_announced = is_first and " " not in word and not regex(r"[\w.-]+[=:(]\W*\w").match(word)
        if not (is_nested or is_announced):
            return
        is_first = False
        for span in secret_words(text, line.start, line.end, need, kind):
            value = text[span[0] : span[1]]
            is_plain = regex(r"[\w-]+$").match(value) and not values.is_random(value)
            is_doubtful = is_plain or values.is_id(value)
            is_list = is_nested and mention.name.lower().endswith(("api_keys", "tokens", "secrets"))
            is_listed = is_list and values.is_random(value)
            if (
                not is_doubtful
                or is_listed
                or (is_told and is_announced and mention.kind != POSSIBLE)
            ):
                yield span


def nearby_spans(text: str, mentions: list[Mention]) -> Iterator[Span]:
    for mention in mentions:
        if mention.kind == PIN or (mention.kind == POSSIBLE and not _is_key(mention.name)):
            continue
        if mention.name.lower() != "tokens":  # most are a model's
            yield from _after(text, mention)
        yield from _under(text, mention)
        if mention.kind != ACCESS:
            yield from _before(text, mention)


def _is_key(name: str) -> bool:
    lowered = name.lower()
    return not lowered.endswith(("session", "id", "sess", "seed", "salt", "encrypt", "signing"))


def call_spans(text: str, lowered: str, cue: str) -> Iterator[Span]:
    """login("ada", "…"), DriverManager.getConnection(url, "ada", "…"), jwt.sign(claims, "…")"""
    at = lowered.find(cue)
    while at >= 0:
        start = at + len(cue)
        arguments = regex(r"""(?:"[^"\n]*+"|'[^'\n]*+'|\([^()]*+\)|[^"'()])*+""")
        found = arguments.match(text, start, start + 400)
        end = found.end() if found else start
        yield from _arguments(text, start, end, cue)
        at = lowered.find(cue, end)


def _arguments(text: str, start: int, end: int, cue: str) -> Iterator[Span]:
    literals = list(regex(r""""([^"\n]*+)"|'([^'\n]*+)'""").finditer(text, start, end))
    is_pair = any(word in cue for word in _TAKE_A_PAIR) and regex(
        r"""\s*(["'])[\w@.+-]+\1,\s*(["'])[^\s"']{6,}\2\s*$"""
    ).match(text[start:end])
    for literal in literals:
        before = text[start : literal.start()].rstrip("b \n")
        if before.endswith(("=", ":", "[")) or text[literal.end() : literal.end() + 1] == ":":
            continue  # it has a name of its own, or is one
        first, last = literal.span(literal.lastindex or 0)
        value = text[first:last]
        need = STRONG if ("," in before or "crypt" in cue) and "client" not in cue else RANDOM
        is_key = "," in before and cue.startswith(("jwt", "sign", "hmac")) and len(value) > 11
        is_given = (is_pair and "," in before) or (is_key and " " not in value)
        is_given = is_given and not values.is_placeholder(value) and not _is_about(value)
        if is_given or (values.fits(need, value) and not _is_located(value)):
            yield first, last, PASSWORD


def _is_about(value: str) -> bool:
    return value.isupper() or (suspicion(value) == PASSWORD and not values.is_mixed(value))
