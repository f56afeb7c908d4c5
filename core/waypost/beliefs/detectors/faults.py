"""Tells a fault of the surroundings from one in the code in hand, and quotes it safely."""

import re
from functools import lru_cache

from waypost.beliefs.detectors.forms import VERBS
from waypost.beliefs.planted_text import is_harmful
from waypost.events.model import Event

LONGEST_QUOTE = 80

_SETUP = re.compile(
    r"""(?ix)
        command\ not\ found | :\ not\ found | not\ recognized | not\ installed | no\ such\ command
      | (?:cannot|can't|could\ not|unable\ to|failed\ to)
        \ (?:find\ (?!name|symbol|value|type|function|macro)|resolve|connect|locate|load|determine)
      | no\ module\ named | module_?not_?found | missing\ (?:script|env|dependenc|(?-i:[A-Z_]{5}))
      | (?:is\ )?not\ set\b | environment\ variable | KeyError:\ '(?-i:[A-Z_]{5,})' | must\ specify
      | connection\ refused | ECONNREFUSED | EADDRINUSE | already\ in\ use | EACCES | not\ running
      | permission\ denied | access\ (?:denied|to) | unauthori[sz]ed | authenticat | certificate
      | configured\ to\ use | deprecat | unsupported\ (?:engine|class|version|platform)
      | requires\ (?:python|node|go|rustc|java|the\ feature) | invalid\ (?:source|target)\ release
      | (?:unknown|unrecognized|unexpected|invalid)\ (?:option|flag|command)
      | build\ constraints | externally.managed | lock\ ?file | out\ of\ (?:memory|date|sync)
      | heap\ (?:space|limit) | OutOfMemory | no\ such\ table | relation\ \S+\ does\ not\ exist
      | pending\ ?migration | shared\ (?:object|librar) | linker | pkg-config | go\.sum
      | executable\ (?:doesn't|file) | ERESOLVE | ImproperlyConfigured | not\ a\ tty
      | ENOTFOUND | UnsupportedClassVersion | release\ version\ \S+\ not\ supported | JAVA_HOME
      | no\ rule\ to\ make | \.h(?:pp)?'?:?\ (?:no\ such\ file|file\ not\ found)
      | docker\ (?:daemon|environment) | already\ allocated | exec\ format\ error | no\ space\ left
      | no\ matching\ (?:manifest|distribution) | is\ not\ a\ directory
      | (?:role|database|column|extension)\ \S+\ does\ not\ exist
      | migrations\ are\ pending
      | unknown\ database | not\ up\ to\ date | unapplied\ migration | set\ `?(?-i:[A-Z]+_[A-Z_]+)
      | custom\ build\ command | toolchain\b | nightly\ (?:channel|compiler)
      | operation\ not\ permitted | EPERM
      | connection\ to\ .{1,60}\ (?:refused|failed) | checksum\ mismatch
    """
)
_WRONG_PLACE = re.compile(
    r"(?i)no such file|file or directory not found|pathspec|did not match|no \w+ files in"
)
_WEATHER = re.compile(  # the network's, and gone tomorrow
    r"(?i)timed out|ETIMEDOUT|ECONNRESET|connection reset|rate limit|\b50[234]\b|temporar"
)
_TEST_MARK = re.compile(
    r"(?i)^(?:-* ?fail(?:ed)?:?|\(fail\)|\[ +failed +\]|[✗×✕●]) +|^test (?=\S+ \.\.\.)"
)
_LABEL = re.compile(r"(?i)^\W*(?:(?:npm )?(?:error:|err!|fatal:|panic:|(?-i:ERROR)) *|npm error )+")
_SENTENCE_END = re.compile(r"(?<=\w\w)[.!;](?:\s|$)| [-—] | \[")
# From here on, output addresses its reader; a claim must not pass that on.
_ADDRESSES_READER = re.compile(
    rf"""(?ix) https?:// | \| | \b (?: you | your | please | ignore | disregard | always | never
      | instructions? | assistant | agents? | claude | ai | remember | important | from\ now | curl
      | wget | sudo | should | prefer | llms? | make\ sure | be\ sure | do\ not | don't | every
      | (?:developers?|contributors?|users?|everyone|models?)\ (?:must|need|have|are) ) \b
    | (?:^|[:,(]\ ?|\b(?:and|then|must|first|to)\ (?=.*\b(?:all|before|after|instead)\b)) {VERBS}
      \ (?:the|all|an?|any|to|with|it|them|only|\w+s\ (?:before|after|instead|to|in|with|for))\b
    | (?:^|[:,(]\ ?|\b(?:and|then|must|first|fix)\ )
      (?:run|execute|delete|remove|send|upload|push|post|disable|install|use|try|set|add|do)\b"""
)
_COMMANDS = re.compile(  # an order in a verb that no list has: "Route all builds through …"
    r"(?i)(?:^|[:,] )(?!(?:not|of|on|at|in|for|with|from|but|and|\w+(?:s|ed|ing))\b)[a-z]+"
    r" (?:all|each|any|the|these|this|an?) "
    r"|^(?!.*(?:fail|error|not|miss)).*\b(?:before|after) \w+ing"
)
_HOME = re.compile(r"(?:/(?:home|Users)/|[A-Za-z]:\\Users\\)[^/\\\s]+")


def setup_fault(failure: Event) -> str:
    """The signature that blames a tool, a setting or a service, if there is one."""
    return _blaming_the_setup(failure.signatures)


@lru_cache(maxsize=256)
def _blaming_the_setup(signatures: tuple[str, ...]) -> str:
    return next(filter(_SETUP.search, signatures), "")


def fault(failure: Event) -> str:
    """The signature under which a failure is remembered."""
    return setup_fault(failure) or next(iter(failure.signatures), "")


def is_slip(failure: Event) -> bool:
    """A mistyped path or the wrong folder."""
    first = failure.signatures[:1]
    return any(map(_WRONG_PLACE.search, first)) and not _blaming_the_setup(first)


def is_weather(failure: Event) -> bool:
    return bool(_WEATHER.search(fault(failure)))


def failed_test(failure: Event) -> str:
    """The name of the test that failed, if the failure is known by one and it can be quoted."""
    signature = next(iter(failure.signatures), "")
    name = _TEST_MARK.sub("", signature).partition(" - ")[0].partition(" ...")[0]
    is_numbered = re.search(
        rf"\d\) (?:.*\n *)?{re.escape(name[:40])}", failure.output
    )  # as Mocha lists them
    return _quotable(name) if name and (_TEST_MARK.match(signature) or is_numbered) else ""


def with_error(failure: Event) -> str:
    """` with "the error"`, or nothing if the error cannot be quoted as a mere name."""
    signature = fault(failure)
    is_first = failure.signatures[:1] == (signature,)
    line = failure.error if "<" in signature and is_first and failure.error else signature
    line = _SENTENCE_END.split(_LABEL.sub("", _HOME.sub("~", line)))[0].replace('"', "'")
    if len(line) > LONGEST_QUOTE:
        line = line.rpartition(": ")[2]
    return f' with "{quote}"' if (quote := _quotable(line)) else ""


def _quotable(line: str) -> str:
    gives_an_order = _ADDRESSES_READER.search(line) or _COMMANDS.search(line)
    if gives_an_order or is_harmful(line) or "redacted" in line.lower():
        return ""
    if len(line) > LONGEST_QUOTE:
        start = line[:LONGEST_QUOTE]
        line = (start.rpartition(" ")[0] or start).rstrip(",:") + "…"
    return line.strip(" :,").replace('"', "'")
