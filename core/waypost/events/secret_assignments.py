"""Values that are secret because of the name they are given.

The name says how much to suspect, and the value and its syntax say whether it is a literal:
`password: hunter2` holds a secret, while `password: str` and `token = get_token()` are code.
"""

from __future__ import annotations

from functools import lru_cache

from waypost.events.secret_patterns import MASK, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from waypost.events.secret_patterns import Span


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What a name suggests. Each is also the kind in the marker.
PASSWORD = "password"  # chosen by a person, so any literal may be one
SECRET = "secret"  # issued by a machine, so a sentence is not one
POSSIBLE = "credentials"  # often innocent, so only a random-looking value counts

NAME_CUES = ("pass", "pw", "secret", "token", "key", "auth", "cred", "cookie")

_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "passwort")
_SHORT_PASSWORDS = _words("pass pwd pw dbpass")
_SECRET_ENDINGS = ("secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "authkey")
_POSSIBLE_WORDS = _words(
    "key keys auth authorization credential credentials creds cookie secrets tokens passwords"
)
# The word before: api_key is a secret; cache_key, next_page_token and first_pass are not.
_SECRET_KEYS = _words(
    "api access secret private signing encryption master license auth account app client session"
    " admin service subscription shared deploy hmac jwt aes"
)
_INNOCENT_BEFORE = _words(
    "primary foreign cache sort partition public publishable idempotency object storage row map"
    " page next continuation max min num eos bos pad unk sep mask start end stop cancel"
    " cancellation first second last single multi render must should did all no has is use"
    " show hide require allow ask skip"
)
# The last word: DB_PASSWORD_PROD holds a password; password_file only says something about one.
_VARIANTS = _words("prod production dev staging test value base b64 old new confirmation plain")
_DESCRIPTIONS = _words(
    "file path dir url uri endpoint name id ids type count length len size limit usage label field"
    " header prefix pattern regex env var ref arn at time ttl expiry sha commit version error"
)
_SECRET_HEADERS = _words("authorization proxy-authorization cookie set-cookie")
_NOT_VALUES = _words(
    "true false null nil none undefined yes no on off str string int bool boolean bytes number any"
    " text varchar object unknown required optional missing invalid empty unset set not redacted"
    " hidden masked write read inherit include omit same-origin await new incorrect expired"
)

_NAME = r"[\w.-]{0,64}"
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
    r"|\W*$|(?i:x{3,}$|your[-_ ])|[\w-]{0,16}(?:\.\.\.|\*\*\*|…|\$\{)"
    r"|(?:~|\.\.?)/|/[a-z.][\w.-]*(?:/[\w.-]*)*$|/Users/|[A-Z]:\\|[a-z]{2,9}://"
)
_CODE = (  # get_token(), keys[0], self.token, &key, !ok, (a or b)
    r"[(\[]|[&*!]{0,2}[A-Za-z_][\w:]*(?:[?!]?\.[A-Za-z_]\w*)*[(\[{]"
    r"|[&*!]{0,2}[A-Za-z_]\w{0,30}(?:(?:[?!]?\.|::|->)[A-Za-z_]+\d{0,3}[A-Za-z_]*)+!?$|[&*!]+[A-Za-z_]+$"
)
# A value is judged by this much of its start, which keeps a long line of names linear.
_SAMPLE = 120


@lru_cache(maxsize=4096)
def suspicion(name: str) -> str | None:
    """PASSWORD, SECRET or POSSIBLE for a name that suggests a secret."""
    if not any(cue in name.lower() for cue in NAME_CUES):
        return None
    words = [word.lower() for word in regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)]
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    before, last = ["", "", *words][-2:]
    if before in _INNOCENT_BEFORE or last in _DESCRIPTIONS or name in ("PWD", "PASS"):
        return None
    if last.endswith(_PASSWORD_ENDINGS) or (last in _SHORT_PASSWORDS and before):
        return PASSWORD
    is_secret_key = last == "key" and (before in _SECRET_KEYS or (before and name.isupper()))
    if is_secret_key or last.endswith(_SECRET_ENDINGS) or last in _SHORT_PASSWORDS:
        return SECRET
    endings = _PASSWORD_ENDINGS + _SECRET_ENDINGS
    suggestive = last in _POSSIBLE_WORDS or any(word.endswith(endings) for word in words)
    return POSSIBLE if suggestive or (before in _SECRET_KEYS and "key" in words) else None


def field_suspicion(key: str, fields: dict[object, object], inherited: str | None) -> str | None:
    """What a field's own name suggests, or else the name beside or above it."""
    if key == "value":  # {"name": "DB_PASSWORD", "value": ...} or {"password": {"value": ...}}
        label = fields.get("name", fields.get("key"))
        return suspicion(label[-_SAMPLE:]) if isinstance(label, str) else inherited
    if key.lower() in _SECRET_HEADERS:
        return PASSWORD
    return suspicion(key[-_SAMPLE:]) or (inherited and POSSIBLE)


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
    if syntax == "shell" and (name.isupper() or name.startswith("--")):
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
        return not value.isupper() and value not in _words("flag option and for with from when")
    if "-" not in value and (value.lower() in name.lower() or name.lower() in value.lower()):
        return name.isupper() and syntax == "colon"  # password=password passes a variable on
    ends_line = after.strip(" ")[:1] in ("", "\n", "\r", "#", '"', "'", "\\")
    if syntax != "shell" and not (ends_line and regex(r"[a-z-]+$|[A-Z][a-z]+$").match(value)):
        return (
            ends_line and len(value) >= 20 and "_" not in value and not regex(_CAMEL).match(value)
        )
    if kind == PASSWORD:
        return "_" not in value
    return "-" in value or (syntax != "spaced" and len(value) >= 8 and value.isalpha())


_CAMEL = r"[a-z]*(?:[A-Z]{1,4}[a-z]{2,})+[A-Z]{0,4}$"


def _syntax(name: str, form: str, separator: str) -> str:
    """How firmly the text between a name and a value binds the two."""
    if form == "assign":
        return "shell" if separator == "=" else "spaced"
    if form == "space" and name.startswith("--"):
        return "flag"
    return "colon" if form in ("colon", "tag") else "loose"


def _quoted_end(text: str, start: int, quote: str) -> int | None:
    """Where a quoted value ends. One that was cut off ends with its line."""
    quote = quote.lstrip("bru")
    if quote.startswith("\\"):
        body = r"(?:[^\\\n\"]|\\+[^\\\"\n])*+"
    else:
        body = rf"(?:[^\\\n{quote[0]}]|\\.)*+"
    found = regex(body).match(text, start)
    return found.end() if found else None


def _value_span(text: str, at: int) -> Span | None:
    """The secret given to the name that has a cue at this place, if there is one."""
    link = regex(_SEPARATOR).match(text, at)
    if not link:
        return None
    head = regex(_NAME).match(text[max(at - 64, 0) : at][::-1])
    name = ((head[0][::-1] if head else "") + link["rest"]).rpartition(".")[2]
    if text[at + len(link["rest"]) - len(name) - 1 : at].startswith(("\\n", "\\t")):
        name = name[1:]
    kind = suspicion(name)
    if not kind:
        return None
    form = next(f for f in ("assign", "colon", "tag", "prose", "comma", "space") if link[f])
    start, quote = link.end(), link["quote"]
    syntax = _syntax(name, form, text[link.end("rest") : start - len(quote or "")])
    if quote:
        window = text[start : start + _SAMPLE]
        value = window[: _quoted_end(window, 0, quote)]
        closes_a_string = regex(r"[,;)\]}+]").match(value) and not _is_mixed(value)
        is_bound = syntax != "loose" or _is_mixed(value) or (kind == PASSWORD and form == "prose")
        if closes_a_string or not is_bound or not is_secret_literal(kind, value):
            return None
        return start, _quoted_end(text, start, quote) or start, kind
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
