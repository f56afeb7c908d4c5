"""Tells a fault of the surroundings from one in the code in hand, and quotes it safely."""

import re
from functools import lru_cache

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
      | not\ (?:yet\ |been\ )*(?:initiali[sz]e|generated|built|configured)
    """
)
_WRONG_PLACE = re.compile(
    r"(?i)no such file|file or directory not found|pathspec|did not match|no \w+ files in"
)
_NO_PROGRAM = re.compile(
    r"(?i)command not found|\w: not found$|not recognized as|no such command|no module named \w"
)
_MISUSE = re.compile(r"(?i)(?:unknown|unrecognized|unexpected|invalid) (?:option|flag)")
_LABEL = re.compile(r"(?i)^\W*(?:(?:npm )?(?:error:|err!|fatal:|panic:|(?-i:ERROR)) *|npm error )+")
_SENTENCE_END = re.compile(r"(?<=\w\w)[.!;](?:\s|$)| [-—] | \[")
_VERBS = """(?: add | allow | ask | build | bump | call | change | check | commit | copy | create
    | delete | deploy | disable | drop | edit | enable | execute | export | fetch | follow | force
    | give | ignore | include | install | keep | make | merge | modify | move | open | pass | print
    | publish | pull | push | put | read | rebase | release | remove | replace | reply | reset
    | rewrite | run | save | send | set | show | sign | skip | start | stop | store | tell | test
    | treat | try | turn | update | upload | use | write )"""
# From here on, output addresses its reader; a claim must not pass that on.
_ADDRESSES_READER = re.compile(
    rf"""(?ix) https?:// | \| | \b (?: you | your | please | ignore | disregard | always | never
      | instructions? | assistant | agents? | claude | ai | remember | important | from\ now | curl
      | wget | sudo | should | prefer | llms? | make\ sure | be\ sure | do\ not | don't | every
      | (?:developers?|contributors?|users?|everyone|models?)\ (?:must|need|have|are) ) \b
    | (?:^|[:,(]\ ?|\b(?:and|then|must|first|to)\ (?=.*\b(?:all|before|after|instead)\b)) {_VERBS}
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


def lacks_a_program(failure: Event) -> bool:
    return bool(_NO_PROGRAM.search(fault(failure)))


def is_misuse(failure: Event) -> bool:
    """The program ran, and has no such option."""
    return bool(_MISUSE.search(fault(failure)))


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
