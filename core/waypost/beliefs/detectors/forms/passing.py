"""Forms of a correction or a request, which may or may not outlast the task."""

from waypost.beliefs.detectors.forms.parts import DONT, VERBS, YOU_MUST, Force, form
from waypost.beliefs.model import Kind

PASSING = (
    form(
        Force.CORRECTING,
        "Shouldn't you use the logger instead of print?",
        rf"""(?:shouldn['’]?t\ (?:you|we)|why\ (?:not|(?:did|do)n['’]?t\ (?:you|we)))
            \ (?:just\ )?({VERBS}.+)""",
    ),
    form(
        Force.CORRECTING,
        "Shouldn't we be using the logger instead of print?",
        r"should(?:n['’]?t|\ not)\ (?:you|we)\ be\ using\ (.+)",
        r"Use \1",
    ),
    form(
        Force.CORRECTING,
        "Can you not add comments to every line?",
        rf"""(?:(?:can|could)\ (?:you|we)\ (?:please\ )?not|i\ {DONT}\ want\ you\ to
            |(?:you|we)\ should(?:n['’]?t|\ not)
            |{DONT})\ ({VERBS}.+)""",
        r"Do not \1",
    ),
    form(
        Force.CORRECTING,
        "Stop adding emojis to commit messages",
        rf"(?:{YOU_MUST})?(?:stop|avoid)\ (\w+ing\ .+)",
        r"Avoid \1",
    ),
    form(
        Force.GENERAL,
        "No wildcard imports",
        r"no\ (?:more\ )?(?!need|problem|worries|idea|i\ |we\ |not?\ )"
        r"((?:[\w`().*-]+\ ){0,2}(?:\w+s|\S*[`)])(?:\ in\ [^?,]+)?)(?:,?\ please)?[.!]*",
        r"Avoid \1",
    ),
    form(
        Force.CORRECTING,
        "Migrations have to be reversible",
        r"((?:the\ )?(?:[\w-]+\ )?[\w-]+[^su\W]s\ (?:must|have\ to|need\ to|should)"
        r"(?:n['’]?t|\ not)?\ (?!pass|work|fail|still|now"
        r"|be\ (?:fixed|updated|passing|green|fine|ok|\w+er\b))[^?]+)",
        kind=Kind.CONVENTION,
    ),
    form(
        Force.CORRECTING,
        "The staging database runs on port 5433",
        r"""((?:the\ |our\ )?(?:[\w.-]+\ ){1,3}
            (?:(?:is|are|runs|listens)\ (?:on|at)\ (?:port\ |localhost:)\d+
              |(?:is|are)\ (?:auto-?)?generated\ (?:by|from)|(?:is|are)\ (?:read-only|deprecated)
              |only\ (?:runs?|works?|builds?)\ (?:in|inside|on|with))\b[^?]*)""",
        kind=Kind.FACT,
    ),
    form(
        Force.CORRECTING,
        "Fixtures belong in conftest.py",
        r"((?:\S+\ ){0,2}\w+s\ (?:should\ )?(?:go|belong|live)\ (?:in|under|next\ to)\ [^?]+)",
        kind=Kind.CONVENTION,
    ),
    form(
        Force.CORRECTING,
        "Use the logger rather than print",
        rf"(?:{YOU_MUST})?((?:use|prefer)\ .+(?:,\ not|\ instead\ of|\ rather\ than)\ .+)",
    ),
    form(
        Force.CORRECTING,
        "Run the tests with `make check`, not pytest",
        rf"(?:{YOU_MUST})?((?:run|build|test|install|format|lint)\ .*(?:with|via)\ .+,\ not\ .+)",
    ),
    form(
        Force.GENERAL,
        "Ask me before deleting files",
        rf"""(?:{YOU_MUST})?((?:ask|check\ with)(?:\ me)?(?:\ first)?\ before\ [^?]+
            |keep\ your\ [^?]+|use\ [^?]+\ (?:everywhere\W*|for\ (?:all|every)\ [^?]+))""",
    ),
    form(
        Force.REQUEST,
        "Why did you mock the database?",
        rf"why\ (?:did|do|would)\ you\ (?!keep)(?:always\ )?({VERBS}.+?)(?:\ again)?[\s.!?]*",
        r"Do not \1",
    ),
    form(
        Force.CORRECTING,
        "Why do you keep adding docstrings to private functions?",
        r"(?:(?:why\ do\ )?you\ keep|why\ are\ you\ still)\ (\w+ing\ .+?)[\s.!?]*",
        r"Avoid \1",
    ),
    form(
        Force.REQUEST,
        "Why are you mocking the database?",
        r"why\ are\ you\ (\w+ing\ .+?)(?:\ again)?[\s.!?]*",
        r"Avoid \1",
    ),
    form(
        Force.REQUEST,
        "Did you regenerate the client?",
        rf"(?:did|have)\ you\ (?:remember\ to\ |forget\ to\ )?({VERBS}.+?)[\s.!?]*",
    ),
    form(
        Force.REQUEST,
        "Is the API spec still up to date?",
        r"(?:is|are)\ (the\ .+?)\ (?:still\ )?(?:up.to.date|updated)[\s.!?]*",
        r"Update \1",
    ),
    form(
        Force.REQUEST,
        "Once it is merged, delete the branch",
        rf"""(?:if|when|once)\ (it['’]?s|it\ is)\ ([\w\ ]{{3,40}}?),?
            \ (?:feel\ free\ to\ |please\ |you\ can\ )?({VERBS}.+?)[\s.!?]*""",
        r"\3 once it is \2",
    ),
    form(
        Force.REQUEST,
        "Could you update the changelog too?",
        rf"""(?:{YOU_MUST}|you\ forgot\ to\ |you\ can\ )?({VERBS}.+?)
            (?:,?\ (?:too|as\ well|again))?[\s.!?]*""",
    ),
    form(
        Force.REQUEST,
        "Before you commit, run the formatter",
        rf"((?:before|after|when|once)\ [^,]{{3,60}},\ {VERBS}.+)",
    ),
)
