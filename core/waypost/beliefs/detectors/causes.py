"""What the agent found out about a tool or a service, once what followed has borne it out."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from waypost.beliefs.detectors.attempts import is_proof, is_reusable, main_step, spelled, steps_of
from waypost.beliefs.detectors.claims import stands_alone, tidy
from waypost.beliefs.detectors.finding import Finding
from waypost.beliefs.detectors.sentences import written_sentences
from waypost.beliefs.lexicon import PRODUCTS
from waypost.beliefs.model import Kind
from waypost.beliefs.planted_text import is_hearsay
from waypost.events.commands import CHECKS, Purpose
from waypost.events.model import Event
from waypost.events.vocabulary import EDITS, TYPED, EventType, Outcome

LONGEST_CLAIM = 220
FEWEST_WORDS = 6

_SETTLES = (*CHECKS, Purpose.COMMIT, Purpose.INSTALL)
_LIMITATION = r"""(?: (?:does|do)(?:n['’]t|\ not)\ (?!exist|have|contain|match|seem|appear|need)\w+
    | can(?:['’]t|not)\ (?!find)\w+ | requires | ignores
    | only\ (?:supports|accepts|works|reads|runs)
    | defaults\ to | treats | truncates | strips | caches | rejects | has\ no\ \w+\ (?:for|in|type)
    | no\ longer\ \w+ | (?:dropped|removed)\ (?:support|`)
    | needs\ (?!to\ be\ (?:updat|fix|chang))\S+
    | (?:is|are)(?:n['’]t|\ not)\ (?:being\ )?(?:honou?red|supported|respected)
    | is\ (?:eventually\ consistent|case.sensitive|deprecated|not\ thread.safe) | silently\ \w+ )"""
# A command line, a settings file or a product's name. A function of the code in hand is none.
_PRODUCT = "|".join(sorted(PRODUCTS))
_TOOL = rf"""(?: `?(?i:{_PRODUCT})\b`?(?:\ v?\d[\d.]*\+?)?(?:['’]s\ (?:`[^`]+`|\w+))?
    | `[a-z][\w-]*\ [\w:-]+(?:\ [\w:=-]+){{0,2}}`
    | (?:[Tt]he\ )?`?[\w.-]+\.(?:toml|json|ya?ml|ini|cfg|xml)`?(?:\ `[^`]+`)?(?:\ setting)?
    | (?!(?:The|This|That|These|Those|It|They|We|You|I|If|But|So|And|Tests?|Users?|Claude|Changes
         |Files?|Lines?|Sessions?|Which|What|Why|Both|Some|Most|Option)\b)
      [A-Z][A-Za-z]+(?:\.js)?(?:\ [A-Z][A-Za-z]+){{0,2}} )"""
_BEHAVIOUR = re.compile(
    rf"""(?x) (?: ^ | (?:that|because|since|cause:|is|out|[:—-])\ | uses\ )
        ({_TOOL}) (?:\ \([^()]*\))? (?:,\ which)? \ ({_LIMITATION}\b.*)"""
)
_HINT = re.compile(
    r"n['’]t |not\b|requires|ignores|only |silently|eventually|deprecated|case|defaults|treats"
    r"|truncates|strips|caches|rejects| no |dropped|removed|needs"
)
_DIAGNOSIS = re.compile(
    r"(?i)\b(?:issue|problem|cause|because|bug|fail\w*|error|instead|turns out|found it|culprit)\b"
)
_AFTERTHOUGHT = re.compile(r",? (?:so|but|which|and (?:so|then)) .*| \([^()]*\)| [—-] .*|[:;] .*")
_PERSONAL = re.compile(r"(?i)\b(?:i|me|my|we|our|you|your|here|still|now|run(?:ning)?)\b|https?://")
_REPLACED = re.compile(
    r"(?:I(?:['’]ve| have)? f|F)ixed (.{8,80}) by replacing (.{3,60}?) with (.{3,60}?)"
    r"(?: in .*|[,.:]\s.*|[.:]?)$"
)
_IT_WORKED = re.compile(
    r"(?i)(?:\w+\W+){0,3}?(?:(?:that|this|it) (?:worked|fixed it|did it)|(?:it )?works now)\b(?!\?)"
)
_STILL_BROKEN = re.compile(r"(?i)\bstill\b|\bsame (?:error|problem)|n['’o]t (?:work|help|fix)")
_HAS_TO_STAY = re.compile(
    r"(?:[\w ]{3,25}: )?((?:The )?`[^`]+`(?: \w+){0,2} (?:(?:is|are) (?:necessary|required|needed"
    r"|intentional|deliberate)|(?:has to|must) (?:stay|remain|come first)) because .+)"
)
_NOT_MINE = re.compile(r"(?i)\bpre-?existing\b|\bflaky\b")
_NAMED_TESTS = re.compile(
    r"[`\"]([\w./:-]+(?: [\w./:-]+){0,2})[`\"] (?:e2e )?(?:tests?|suite|specs?)\b"
)
_HANDS_BACK = re.compile(
    r"(?i)\byou(?:['’]ll| will)? (?:need|have) to run `([^`]+)`"
    r".{0,30}(?:yourself|terminal|manually)"
)
_OBSTACLE = re.compile(r"(?i)\b(?:tty|interactive|sudo|password|browser|2fa|otp)\b")
_NEEDS = {"tty": "an interactive terminal (TTY)", "interactive": "an interactive terminal (TTY)"}


def borne_out_causes(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    if event.thread:
        return
    if event.type is EventType.ASSISTANT_MESSAGE:
        yield from _left_to_the_user(event, before)
        yield from _replacement(event, before)
        yield from _rationale(event, before)
        yield from _known_to_fail(event)
        if proof := _last_proof(before):
            yield from _facts(event, proof, before)
    elif (_settles(event) or _confirms(event)) and (statement := _acted_on(before)):
        yield from _facts(statement, event, before)


def _settles(event: Event) -> bool:
    if not event.command or event.outcome is not Outcome.OK:
        return False
    return any(step.purpose in _SETTLES and is_proof(event, step) for step in steps_of(event))


def _confirms(event: Event) -> bool:
    return event.type is EventType.USER_MESSAGE and bool(_IT_WORKED.match(event.text))


def _is_failed_check(event: Event) -> bool:
    return event.failed and any(step.purpose in CHECKS for step in steps_of(event))


def _acted_on(before: Sequence[Event]) -> Event | None:
    """The latest diagnosis that an edit followed, unless a check has judged it already."""
    edited = False
    for event in reversed(before):
        if event.command and (_settles(event) or _is_failed_check(event)):
            break
        if event.type in TYPED and _STILL_BROKEN.search(event.text, 0, LONGEST_CLAIM):
            break
        edited = edited or event.type in EDITS
        if edited and event.type is EventType.ASSISTANT_MESSAGE and _behaviours(event.text):
            return event
    return None


def _last_proof(before: Sequence[Event]) -> Event | None:
    """The check that passed just before a closing report."""
    for event in reversed(before):
        if _settles(event):
            return event
        if event.failed or event.type in EDITS or event.type in TYPED:
            break
    return None


def _facts(statement: Event, proof: Event, before: Sequence[Event]) -> Iterator[Finding]:
    for place, (subject, claim) in enumerate(_behaviours(statement.text)):
        if _is_foreign(subject, statement, before) and not is_hearsay(claim, before):
            yield Finding(
                kind=Kind.FACT,
                claim=claim,
                evidence=(statement, proof),
                strength=0.5,
                wording=" ".join(claim.split()[: len(subject.split()) + 4]),
                part=f"cause {place}",
            )


def _is_foreign(subject: str, statement: Event, before: Sequence[Event]) -> bool:
    """A capital may also mark a class of the code in hand, or only the start of a sentence."""
    name = subject.split()[0]
    if not name.isalpha() or name.lower() in PRODUCTS or "." in subject:
        return True
    declared = re.compile(rf"\b(?:class|struct|type|func|function|interface|enum|trait) {name}\b")
    if any(
        declared.search(e.output) or any(f"{name}." in path for path in e.files) for e in before
    ):
        return False
    return not name.istitle() or bool(re.search(rf"[a-z,] {name}\b", statement.text))


def _rationale(report: Event, before: Sequence[Event]) -> Iterator[Finding]:
    """A closing report that says why something which looks needless has to stay."""
    if " because " not in report.text or not (proof := _last_proof(before)):
        return
    for match in filter(None, map(_HAS_TO_STAY.fullmatch, written_sentences(report.text))):
        if _is_fit(claim := tidy(match[1])) and not is_hearsay(claim, before):
            yield Finding(
                kind=Kind.FACT, claim=claim, evidence=(report, proof), strength=0.45, part="why"
            )


def _known_to_fail(report: Event) -> Iterator[Finding]:
    """Tests that the agent, session after session, finds failing through no fault of its own."""
    if not ("existing" in report.text or "flaky" in report.text):
        return
    for sentence in filter(_NOT_MINE.search, written_sentences(report.text)):
        if named := _NAMED_TESTS.search(sentence):
            claim = f"The `{named[1]}` tests can fail whatever the change: see whether they"
            yield Finding(
                kind=Kind.PITFALL,
                claim=f"{claim} also fail without it before you debug them.",
                evidence=(report,),
                strength=0.4,
                topic=f"fails anyway {named[1].lower()}",
                part="fails anyway",
                listed_from=2,
            )
            return


@lru_cache(maxsize=256)
def _behaviours(text: str) -> tuple[tuple[str, str], ...]:
    """Each tool of which a diagnosis says what it cannot do or insists on, with the claim."""
    if not (_HINT.search(text) and _DIAGNOSIS.search(text)):
        return ()
    found = []
    for sentence in filter(_HINT.search, written_sentences(text)):
        if match := _BEHAVIOUR.search(sentence):
            claim = tidy(f"{match[1]} {_AFTERTHOUGHT.sub('', match[2])}")
            if _is_fit(claim):
                found.append((match[1], claim))
    return tuple(found[:2])


def _is_fit(claim: str) -> bool:
    fits = len(claim.split()) >= FEWEST_WORDS and len(claim) <= LONGEST_CLAIM
    return fits and stands_alone(claim) and not _PERSONAL.search(claim)


def _replacement(report: Event, before: Sequence[Event]) -> Iterator[Finding]:
    """A closing report that names what was at fault, and what took its place."""
    if "by replacing" not in report.text or not (proof := _last_proof(before)):
        return
    for match in filter(None, map(_REPLACED.match, written_sentences(report.text))):
        claim = tidy(match.expand(r"Use \3 rather than \2, which caused \1"))
        if _is_fit(claim) and not is_hearsay(match[0], before):
            yield Finding(kind=Kind.CONVENTION, claim=claim, evidence=(report, proof), strength=0.5)


def _left_to_the_user(event: Event, before: Sequence[Event]) -> Iterator[Finding]:
    """A command that the agent tried, and then said that only a person can run."""
    handed = "to run `" in event.text and _HANDS_BACK.search(event.text)
    obstacle = handed and _OBSTACLE.search(event.text)
    if not (handed and obstacle):
        return
    for failure in reversed(before):
        step = main_step(failure) if failure.failed else None
        if step and step.text == handed[1] and is_reusable(command := spelled(step)):
            need = _NEEDS.get(obstacle[0].lower(), "a person to sign in")
            yield Finding(
                kind=Kind.PITFALL,
                claim=f"Ask the user to run `{command}`: it needs {need}.",
                evidence=(failure, event),
                strength=0.6,
                topic=f"needs a person {step.family}",
                command=command,
            )
            return
