"""Values that are secret because of the name they are given.

The name says how much to suspect, and the value and its syntax say whether it is a literal:
`password: hunter2` holds a secret, while `password: str` and `token = get_token()` are code.
"""

from __future__ import annotations

from waypost.redaction.names import PASSWORD, SECRET, suspicion
from waypost.redaction.patterns import MASK, regex, vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from waypost.redaction.patterns import Span


_NOT_VALUES = vocabulary(
    "true false null nil none undefined yes no on off str string int bool boolean bytes number any"
    " text varchar object unknown required optional missing invalid empty unset set not redacted"
    " hidden masked write read inherit include omit same-origin await new incorrect expired"
)

# What follows a flag or a name in a sentence about it: "the --token flag", "password: used to".
_PROSE = vocabulary(
    "flag option argument parameter value support a an the and or for with from when to of in is"
    " are be not that this must should used password"
)

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_SEPARATOR = (
    r"(?P<rest>[\w-]{0,48}+)(?:\\{0,3}[\"'`]\]?|\*\*)?(?:"
    r"(?:: ?[A-Za-z&][\w\[\]| ]{1,24}?| string)?[ \t]{0,40}"  # password: str = "..."
    r"(?P<assign>:=|=>|===?(?= ?[\"'])|\?=|=(?!=))[ \t]{0,40}"
    r"|(?P<colon>[ \t]{0,40}:(?!:)(?:-(?=\w)|\*\*)?[ \t]{0,40}(?:[|>]-?\r?\n[ \t]{1,40})?"
    r"|\"?,?\s{1,40}\"?value\"?: )"  # a name and a value on two lines, as in Kubernetes
    r"|(?P<tag>>)(?=[^<\n]{1,200}</)"
    r"|(?P<prose>(?: (?:for|of|on|to)(?: [\w.@-]{1,30}){1,3}?)? (?:is|was|to)(?: now| still)?:? )"
    r"|(?P<comma>(?<=[\"']), ?(?=[\"']))"
    r"|(?P<space>[ \t]{1,9})"
    r")(?P<quote>(?:[bru](?=[\"']))?(?:\\{0,3}\"(?:\"\")?|['`]))?(?=[^\s\0])"
)
_BARE_VALUE = r"(?:[^\s\"'`\\<&;,\0]|[&;,](?![\w.-]{1,40}(?: \w{1,12})?[=:])(?=[\w!@#$%*]))"
_REFERENCE = (  # $TOKEN, ${{ secrets.X }}, {token}, <your key>, %s, ***, your-key-here, a path
    r"\$[{(]|\$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*|\d)(?![\w$])|[#%]?\{|<|%\(|%\w+%$|%[a-z]$"
    r"|--[a-z-]+$|[~^v]?\d+\.\d+\.\d+$|#[0-9a-fA-F]{6}$"  # a flag, a version, a colour
    r"|\W*$|(?i:x{3,}$|your[-_ ])|[\w-]{0,16}(?:\.\.\.|\*\*\*|…|\$\{)"
    r"|(?:~|\.\.?)/|/[a-z.][\w.-]*(?:/[\w.-]*)*$|/Users/|[A-Z]:\\|[a-z]{2,9}://"
)
_CODE = (  # get_token(), keys[0], self.token, &key, !ok, (a or b)
    r"[(\[]|[&*!]{0,2}[A-Za-z_][\w:]*(?:[?!]?\.[A-Za-z_]\w*)*[(\[{]"
    r"|[&*!]{0,2}[A-Za-z_]+\d?(?:(?:[?!]?\.|::|->)[A-Za-z_]++\d{0,3}+[A-Za-z_]*+)+!?$"
    r"|[&*!]+[A-Za-z_]+$"
)
_CAMEL = r"[a-z]*(?:[A-Z]{1,4}[a-z]{2,})+[A-Z]{0,4}$"
_STATES = ("prose", "assign")  # the password is "otter"; password == "otter"
# A value is judged by this much of its start, which keeps a long line of names linear.
_SAMPLE = 120


def is_secret_literal(kind: str, value: str) -> bool:
    """Whether a string, known not to be code, is a secret under a name of this kind."""
    value = value[:_SAMPLE]
    if value.startswith(MASK) or value.lower() in _NOT_VALUES or regex(_REFERENCE).match(value):
        return False
    if kind == PASSWORD:
        return not (" " in value and "password" in value.lower())  # "Password is too short"
    if kind == SECRET:
        is_variable_name = regex(r"[A-Z]+(?:_[A-Z]+)+$").match(value)
        return len(value) >= 4 and not is_variable_name and (" " not in value or _is_mixed(value))
    return _looks_random(value)


def _is_mixed(value: str) -> bool:
    """hunter2 and p@ss are not words, numbers or versions."""
    word = value.partition(" ")[0]
    return (
        len(word) >= 5
        and regex(r"[A-Za-z][-_]?\d|\d[A-Za-z]|[A-Za-z][!@#$%^&*+]\w").search(word) is not None
        and not regex(r"(?i:v\d|(?:sha|base|utf|md|int|uint|argon|oauth)-?\d)").match(word)
    )


def _looks_random(value: str) -> bool:
    """A long run of letters and digits that is neither a commit hash nor a UUID."""
    if not regex(r"[\w+/=.:-]{16,}$").match(value) or regex(r"[0-9a-f]{40}$").match(value):
        return False
    runs = regex(r"[A-Za-z0-9]{13,}").findall(value)
    return any(len(regex(r"\d+").findall(run)) >= 2 for run in runs)


def _is_secret_word(kind: str, name: str, syntax: str, value: str, after: str) -> bool:
    """Whether an unquoted value is a literal secret, rather than code or the next word."""
    if syntax == "literal":
        return not regex(r"[\w.]+\(|process\.env|os\.environ").match(value)
    if regex(_CODE).match(value):
        return False
    if _is_mixed(value):
        return not regex(r"[a-z]*(?i:token|key|secret)\d$").match(value)  # token2 is a variable
    if value.isdigit():
        return len(value) >= (4 if kind == PASSWORD else 8) and syntax != "loose"
    return _is_plain_secret(kind, name, syntax, value, after)


def _is_plain_secret(kind: str, name: str, syntax: str, value: str, after: str) -> bool:
    """A word without digits is a secret only where neither code nor prose would put it."""
    if syntax == "loose" or after[:1] in (",", ")", "}", "<") or len(value) < 4:
        return False
    if syntax == "flag":
        return not value.isupper() and value.strip("*") not in _PROSE
    if "-" not in value and (value.lower() in name.lower() or name.lower() in value.lower()):
        return name.isupper() and syntax == "colon"  # password=password passes a variable on
    ends_line = after.strip(" ")[:1] in ("", "\n", "\r", "#", '"', "'", "\\")
    if syntax != "tight" and not (ends_line and regex(r"[a-z-]+$|[A-Z][a-z]+$").match(value)):
        is_identifier = "_" in value or regex(_CAMEL).match(value)
        return ends_line and len(value) >= 20 and not is_identifier
    if kind == PASSWORD:
        return "_" not in value
    return "-" in value or (syntax != "spaced" and len(value) >= 8 and value.isalpha())


def _syntax(before: str, name: str, form: str, separator: str) -> str:
    """How firmly the text between a name and a value binds the two."""
    is_never_code = name.isupper() or name.startswith("--") or before.endswith(("?", "&"))
    if form == "tag" or (separator == "=" and is_never_code):
        return "literal"
    if form == "assign" and "==" not in separator:  # token == "with" compares a lexer's token
        return "tight" if separator == "=" else "spaced"
    if form == "space" and name.startswith("--"):
        return "flag"
    return "colon" if form == "colon" else "loose"


def _quoted_end(text: str, start: int, quote: str) -> int | None:
    """Where a quoted value ends. One that was cut off ends with its line."""
    quote = quote.lstrip("bru")
    if quote.startswith("\\"):
        body = r"(?:[^\\\n\"]|\\+[^\\\"\n])*+"
    else:
        body = rf"(?:[^\\\n{quote[0]}]|\\.)*+"
    found = regex(body).match(text, start)
    return found.end() if found else None


def _name_at(text: str, at: int, rest: str) -> tuple[str, str]:
    """The text just before the name that has a cue at this place, and the name."""
    lead = text[max(at - 64, 0) : at]
    before = lead.rstrip(_NAME_CHARACTERS)
    name = lead[len(before) :] + rest
    is_after_escape = before.endswith("\\") and name[0] in "nt"
    return before, name[1:] if is_after_escape else name


def _passphrase_end(text: str, start: int) -> int | None:
    """Where a value of several words ends, unless they read as a sentence."""
    words = regex(r"(?m)[a-z]\w{0,20}(?: \w{1,20}){2,9}(?=\r?$)").match(text, start)
    return words.end() if words and _PROSE.isdisjoint(words[0].split()) else None


def _value_span(text: str, at: int) -> Span | None:
    """The secret given to the name that has a cue at this place, if there is one."""
    link = regex(_SEPARATOR).match(text, at)
    if not link:
        return None
    before, name = _name_at(text, at, link["rest"])
    kind = suspicion(name)
    if name.lower() == "key" and before.endswith(" "):  # "API key", "cache key"
        kind = suspicion(before[:-1].rpartition(" ")[2] + "_key")
    if not kind:
        return None
    form = next(f for f in ("assign", "colon", "tag", "prose", "comma", "space") if link[f])
    start, quote = link.end(), link["quote"]
    syntax = _syntax(before, name, form, text[link.end("rest") : start - len(quote or "")])
    if quote:
        window = text[start : start + _SAMPLE]
        value = window[: _quoted_end(window, 0, quote)]
        closes_a_string = regex(r"[,;)\]}+]").match(value) and not _is_mixed(value)
        is_bound = syntax != "loose" or _is_mixed(value) or (kind == PASSWORD and form in _STATES)
        if closes_a_string or not is_bound or not is_secret_literal(kind, value):
            return None
        return start, _quoted_end(text, start, quote) or start, kind
    opens_line = before.rstrip(" ")[-1:] in ("", "\n")
    if (
        kind == PASSWORD
        and opens_line
        and syntax == "colon"
        and (end := _passphrase_end(text, start))
    ):
        return start, end, kind
    return _bare_span(text, start, kind, name, syntax)


def _bare_span(text: str, start: int, kind: str, name: str, syntax: str) -> Span | None:
    word = regex(_BARE_VALUE + "++")
    found = word.match(text, start, start + _SAMPLE)
    if not found:
        return None
    value = found[0].rstrip(")]}.:")
    end = start + len(value)
    if syntax == "loose" and kind != PASSWORD and len(value) < 10:
        return None
    if syntax in ("flag", "loose") and (value.startswith("-") or "=" in value.rstrip("=")):
        return None
    if not is_secret_literal(kind, value):
        return None
    if not _is_secret_word(kind, name, syntax, value, text[end : end + 8]):
        return None
    if found.end() == start + _SAMPLE and (whole := word.match(text, start)):
        end = whole.end()
    return start, end, kind


def assignment_spans(text: str, lowered: str, cue: str) -> Iterator[Span]:
    at = lowered.find(cue)
    while at >= 0:
        if span := _value_span(text, at):
            yield span
        at = lowered.find(cue, span[1] if span else at + 1)
