"""Reads a command as an attempt, and tells a fault of the surroundings from one in the code."""

import re
from collections.abc import Sequence
from functools import lru_cache

from waypost.events.model import Event, Outcome
from waypost.failures.findings import says_passed
from waypost.failures.lines import Output
from waypost.shell.analysis import parse_command
from waypost.shell.model import Purpose, Step

# --- Reads a command's event as an attempt at something, and words commands for a claim.

LONGEST_LINE = 2000
LONGEST_SHOWN = 100

_FINISHED = (Outcome.OK, Outcome.FAILED)
_IDLE = (Purpose.INSPECT, Purpose.WAYPOST)
_ASKS_FOR_HELP = frozenset(
    "--help -h --version --markers --collect-only --co --fixtures --list --dry-run".split()
)
_ABSOLUTE = re.compile(r"[/\\~$]|[A-Za-z]:|\.\.")
_ONE_OFF = re.compile(  # a place on one machine, a secret, a download, or code on the command line
    r"(?:^|[\s=\"'])(?:/(?:home|Users|tmp|var|private|root|work)\w*/|[A-Za-z]:\\)|[`\n]"
    r"|(?i:redacted)"
    r"|\$\(|https?://(?!localhost|127\.)|^(?:curl|wget|eval)\b|^(?:ba|z)?sh$"
    r"|\b(?:python3?|node) -[cep]?(?: |$)|node_modules/(?!\.bin/)|site-packages/"
)
_DROPS_THE_END = re.compile(r"\|\s*(?:head|grep|rg|wc|sed|awk)\b")
_HIDDEN_VALUE = re.compile(r"=\S*(?:(?i:redacted)|/(?:home|Users|tmp)/).*")


def steps_of(event: Event) -> Sequence[Step]:
    """The steps of a finished command that do more than look."""
    return _attempted(event.command)[0] if event.command and event.outcome in _FINISHED else ()


def main_step(event: Event) -> Step | None:
    """The step that the line was run for."""
    return _attempted(event.command)[1] if event.command and event.outcome in _FINISHED else None


@lru_cache(maxsize=1024)
def _attempted(line: str) -> tuple[tuple[Step, ...], Step | None]:
    """Each command is looked at again for every event that follows it."""
    command = parse_command(line[:LONGEST_LINE])
    acting = (step for step in command.steps if step.purpose not in _IDLE)
    steps = tuple(step for step in acting if _ASKS_FOR_HELP.isdisjoint(step.words))
    return steps, command.main if command.main in steps else None


def is_proof(event: Event, step: Step) -> bool:
    """Whether it is known to have worked. Behind `| head` or `|| true`, only its output can say."""
    if event.outcome is not Outcome.OK:
        return False
    if not step.exit_hidden:
        return True
    cut_short = _DROPS_THE_END.search(event.command) and event.output.strip()
    return not cut_short or says_passed(Output(event.output))


def is_reusable(command: str) -> bool:
    """Whether a command is short, and could be typed again on another day and machine."""
    return 0 < len(command) <= LONGEST_SHOWN and not _ONE_OFF.search(command)


def spelled(step: Step, *, whole: bool = False) -> str:
    """A step with its variables, but without a value that is secret or a local path."""
    words = step.text if whole else step.canonical
    for variable in step.env:
        words = words.removeprefix(f"{variable} ")
    return " ".join([*(_HIDDEN_VALUE.sub("=…", variable) for variable in step.env), words])


def folder_of(step: Step, before: Sequence[Event]) -> str:
    """Where in the project a step ran. An absolute folder is placed by the files seen in it."""
    folder = step.folder.rstrip("/").removeprefix("./")
    if not _ABSOLUTE.match(folder):
        return "" if folder == "." else folder
    parts = folder.split("/")
    endings = ["/".join(parts[start:]) for start in range(max(len(parts) - 3, 2), len(parts))]
    paths = {path for event in before for path in event.files}
    inside = (end for end in endings if any(path.startswith(f"{end}/") for path in paths))
    return next((end for end in inside if "/" in end), "")


# --- Tells a fault of the surroundings from one in the code in hand, and quotes it safely.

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
    from waypost.beliefs.planted_text import is_harmful  # slow to load, and only a scan needs it

    gives_an_order = _ADDRESSES_READER.search(line) or _COMMANDS.search(line)
    if gives_an_order or is_harmful(line) or "redacted" in line.lower():
        return ""
    if len(line) > LONGEST_QUOTE:
        start = line[:LONGEST_QUOTE]
        line = (start.rpartition(" ")[0] or start).rstrip(",:") + "…"
    return line.strip(" :,").replace('"', "'")
