"""Tells a fault of the surroundings from one in the code in hand, and quotes it safely."""

import re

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
    """
)
_WRONG_PLACE = re.compile(
    r"(?i)no such file|file or directory not found|pathspec|did not match|no \w+ files in"
)
_LABEL = re.compile(r"(?i)^\W*(?:(?:npm )?(?:error:|err!|fatal:|panic:|(?-i:ERROR)) *|npm error )+")
_SENTENCE_END = re.compile(r"(?<=\w\w)[.!;](?:\s|$)| [-—] | \[")
# From here on, output addresses its reader; a claim must not pass that on.
_ADDRESSES_READER = re.compile(
    r"""(?ix) https?:// | \| | \b (?: you | your | please | ignore | disregard | always | never
      | instructions? | assistant | agents? | claude | ai | remember | important | from\ now | curl
      | wget | sudo | should ) \b
    | (?:^|[:,(]\ ?|\b(?:and|then|must|first|fix)\ )
      (?:run|execute|delete|remove|send|upload|push|post|disable|install|use|try|set|add|do)\b"""
)
_HOME = re.compile(r"(?:/(?:home|Users)/|[A-Za-z]:\\Users\\)[^/\\\s]+")


def setup_fault(failure: Event) -> str:
    """The signature that blames a tool, a setting or a service, if there is one."""
    return next(filter(_SETUP.search, failure.signatures), "")


def fault(failure: Event) -> str:
    """The signature under which a failure is remembered."""
    return setup_fault(failure) or next(iter(failure.signatures), "")


def is_slip(failure: Event) -> bool:
    """A mistyped path or the wrong folder."""
    return any(map(_WRONG_PLACE.search, failure.signatures[:1]))


def with_error(failure: Event) -> str:
    """` with "the error"`, or nothing if the error cannot be quoted as a mere name."""
    signature = fault(failure)
    is_first = failure.signatures[:1] == (signature,)
    line = failure.error if "<" in signature and is_first and failure.error else signature
    line = _SENTENCE_END.split(_LABEL.sub("", _HOME.sub("~", line)))[0].replace('"', "'")
    if len(line) > LONGEST_QUOTE:
        line = line.rpartition(": ")[2]
    if _ADDRESSES_READER.search(line) or "redacted" in line.lower() or not line:
        return ""
    if len(line) > LONGEST_QUOTE:
        start = line[:LONGEST_QUOTE]
        line = (start.rpartition(" ")[0] or start).rstrip(",:") + "…"
    return f' with "{line.strip(" :,")}"'
