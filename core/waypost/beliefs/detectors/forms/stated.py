"""Forms that say what the user likes, or how things are done here."""

from waypost.beliefs.detectors.forms.parts import DONT, HERE, TOOL, VERBS, YOU_MUST, Force, form
from waypost.beliefs.model import Kind

REUSE = form(
    Force.STATED,
    "It should use the existing parse_date() helper instead of a regex",
    r"""(?:.{0,60}\ )?(?:re)?use\ (?:the|our)\ existing\ `?([\w.]+\(\)|\w+[_.]\w+|(?<=`)\w+)`?
        (\ \w+)?\ (instead\ of|rather\ than)\ (?!its|this)(.+)""",
    r"Use the existing `\1`\2 \3 \4",
    Kind.CONVENTION,
)
"""The one form that counts in a pasted review too: it points at code that will outlast the task."""

STATED = (
    form(
        Force.STATED,
        "I'd prefer you use early returns",
        rf"""i(?:['’]d|\ would)?\ (?:prefer|rather)\ (?:that\ |(?:it\ )?if\ )?you\ (?:to\ )?
            ({VERBS}.+)""",
    ),
    form(
        Force.STATED,
        "I'd rather you didn't amend commits",
        rf"""i(?:(?:['’]d|\ would)\ (?:rather|prefer)\ (?:if\ )?you\ (?:did\ ?n['’]?t|not|{DONT})
            |\ (?:hate|{DONT}\ like)\ (?:it\ )?when\ you)\ ({VERBS}.+)""",
        r"Do not \1",
    ),
    form(
        Force.GENERAL,
        "I don't want emojis in commit messages",
        rf"""i\ (?:really\ )?(?:{DONT}\ (?:want|like)|hate)
            \ (?!to\ |you\ |the\ |an?\ |how|what|having)(?:any\ )?(.+)""",
        r"Avoid \1",
    ),
    form(
        Force.STATED,
        "You have to run the migrations before the tests",
        r"""(?:you|we)\ (?:need\ to|have\ to|must|gotta)
            \ ((?:run|start|source|activate|export|set|build|install)\ [^?]+
              \ (?:before\ [^?]+|first,?\ (?:or|otherwise)\ [^?]+))""",
    ),
    form(
        Force.STATED,
        "Didn't we agree to keep handlers thin?",
        rf"""(?:did\ ?n['’]?t\ we\ (?:agree|decide|say)|(?:i\ thought\ )?we\ (?:agreed|decided)
            |(?:are|were)\ ?n['’]?t\ (?:we|you)\ supposed|(?:we|you)(?:['’]re|\ are)\ supposed)
            \ to\ ((?:always\ |never\ |only\ )?{VERBS}.+)""",
        kind=Kind.CONVENTION,
    ),
    form(
        Force.STATED,
        "We agreed not to vendor dependencies",
        rf"""(?:(?:did\ ?n['’]?t\ we\ (?:agree|decide|say)|(?:i\ thought\ )?we\ (?:agreed|decided))
            \ (?:not\ to|to\ not)
            |(?:we|you)(?:['’]re|\ are)\ not\ (?:supposed|allowed)\ to)
            \ ({VERBS}.+)""",
        r"Do not \1",
        Kind.CONVENTION,
    ),
    form(
        Force.STATED,
        "Don't we use Gradle here?",
        rf"""(?:{DONT}\ we\ use|are\ ?n['’]?t\ we\ (?:using|on)|(?:you|we)\ should\ be\ using
            |i\ thought\ we\ (?:used?|were\ using)
            |we(?:['’]?re|\ are)\ (?:using|on|going\ with)|this\ is\ an?(?=\ \S+\ (?:project|repo))
            |let['’]?s\ (?:go|stick|stay)\ with)
            \ ({TOOL})(?:\ (?:here|now|project|repo|in\ {HERE}))?
            (,?\ not\ {TOOL}|\ for\ [\w\ ]+)?\W*""",
        r"Use \1\2",
    ),
    form(
        Force.STATED,
        "uv, not pip",
        rf"(?:it['’]?s\ )?({TOOL}|`[^`]+`),?\ not\ ({TOOL}|`[^`]+`)\W*",
        r"Use \1, not \2",
    ),
    form(
        Force.STATED,
        "We switched from Flyway to Liquibase",
        rf"""(we(?:['’]ve|\ have)?\ (?:switched|migrated|moved)
            \ (?:(?:away\ )?from|off(?:\ of)?|to)\ {TOOL}[^?]*)""",
        kind=Kind.FACT,
    ),
    form(
        Force.STATED,
        "You keep forgetting to run the formatter",
        rf"you\ (?:keep\ forgetting|always\ forget)\ to\ ({VERBS}[^?]+)",
    ),
    form(
        Force.STATED,
        "For timestamps use UTC",
        r"(for\ (?!the\b|my\b|an?\b|now|example|instance|starters|reference|context"
        r"|testing|you|me\b)"
        r"(?:[a-z]+\ )?[a-z]+,?\ (?:always\ )?(?:use|prefer)\ (?!the\ |an?\ |my\ )[^?]+)",
        kind=Kind.CONVENTION,
    ),
    form(
        Force.STATED,
        "We are on Java 11, so no records",
        rf"""((?:we(?:['’]re|\ are)\ (?:still\ )?on\ \w+\ v?\d|we\ (?:still\ )?(?:support|target)
            |(?:\S+\ ){{1,4}}(?:is|are)\ (?:read-only|shared|vendored|(?:auto-?)?generated))
            [^?,]{{0,40}}?),?\ so\ ((?:no|never|avoid|{DONT})\ [^?]+)""",
        r"\1, so \2",
        Kind.CONVENTION,
    ),
    form(
        Force.STATED,
        "In this repo every handler returns a Result",
        rf"(in\ {HERE},?\ (?:all|every)\ (?!.*(?:\bfail|broken|wrong|(?:is|are)\ \w+ing))[^?]+)",
        kind=Kind.CONVENTION,
    ),
    form(
        Force.STATED,
        "Redis has to be running for the integration tests",
        r"""((?:\S+\ ){1,4}(?:needs?\ to|ha(?:s|ve)\ to|must)\ be\ (?:running|up|started|set|built)
            \ (?:before|for)\ [^?]*(?:tests?|build|deploy\w*|migrations?)\b[^?]*)""",
        kind=Kind.FACT,
    ),
    form(Force.STATED, "Only use named exports", r"(only\ (?:ever\ )?use\ (?!the\ )[^?]+)"),
    form(
        Force.STATED,
        "Make sure to run the tests before committing",
        rf"(?:{YOU_MUST})?({VERBS}.+\ before\ (?:committing|pushing|merging|releasing))[.!]*",
    ),
    form(
        Force.STANDING,
        "I prefer small commits",
        r"i\ (?:\w+ly\ |always\ |much\ )?prefer\ (?!the\ |option|(?:it\ )?if|that|when|you)(.+)",
        r"Prefer \1",
    ),
    form(
        Force.STANDING,
        "I told you to use the staging database",
        rf"(?:i(?:['’]ve|\ have)?\ (?:already\ )?told|didn['’]?t\ i\ tell"
        rf"|how\ many\ times\ .{{0,20}}tell)\ you(?:\ to|[,:])\ ((?:never\ |{DONT}\ |use\ ).+)",
    ),
    form(
        Force.STANDING,
        "I told you not to edit generated files",
        r"(?:i(?:['’]ve|\ have)?\ (?:already\ )?told|didn['’]?t\ i\ tell)\ you\ not\ to\ (.+)",
        r"Do not \1",
    ),
    form(
        Force.STANDING,
        "We use snake_case for table names",
        rf"""((?:in\ {HERE},?\ |here,?\ )?we\ (?:(?:always|never)\ {VERBS}
            |{DONT}\ {VERBS}(?=.*\ (?:here|in\ {HERE})\b)|no\ longer\ (?:use|support)
            |(?:only\ |{DONT}\ )?(?:use|prefer|follow|allow)\b(?!\ the\ \w+\ to\ ))[^?]+
            |{HERE}\ (?:only\ )?(?:uses|follows)\ [^?]+
            |(?:our|the)\ (?:convention|policy)\ (?:here\ )?is\ [^?]+)""",
        kind=Kind.CONVENTION,
    ),
    form(
        Force.STATED,
        "Migrations must always be reversible",
        r"((?!the\ |i\ )(?:\S+\ ){1,4}(?:must|should)\ (?:always|never)\ [^?]+"
        r"|(?:all|every)\ (?:\S+\ ){1,4}must\ [^?]+"
        r"|(?:all|every|any)\ new\ (?:\S+\ ){1,3}(?:should|needs?|ha(?:s|ve)\ to|gets?)\ [^?]+)",
        kind=Kind.CONVENTION,
    ),
    form(
        Force.STATED,
        "We dropped the v1 routes on purpose",
        r"((?!i\ )[^?]+\ (?:on\ purpose|by\ design|is\ intentional)\W*"
        r"|we\ (?:deliberately|intentionally)\ [^?]+)",
        kind=Kind.FACT,
    ),
    form(
        Force.STATED,
        "Use uv instead of pip",
        rf"""(?:{YOU_MUST})?((?:{DONT}\ )?(?:use|prefer)\ (?:{TOOL}|tabs|spaces)
            (?:,?\ (?:not|instead|rather|over|for|here|in|to|everywhere)\b[^?]*
              |[;,]\ use\ [^?]+)?)\W*""",
    ),
    form(
        Force.STATED,
        "The integration tests need Docker running",
        r"""((?:the\ |our\ )?(?:[\w-]+\ )?(?:tests|test\ suite|build|linter)\ (?:needs?|requires?)
            \ (?!to\ |\w+ing\b|more|some|work|an?\ (?:fix|update|look|rewrite|refactor))[^?]+)""",
        kind=Kind.FACT,
    ),
    form(
        Force.STATED,
        "Prefer composition over inheritance",
        r"(?:my\ preference\ is\ (?:for\ )?|prefer\ )(?!to\ |the\ )([^?]+\ (?:over|to)\ [^?]+)",
        r"Prefer \1",
    ),
    form(
        Force.GENERAL,
        "I like small PRs",
        r"(?:i\ like|prefer)\ (?!the\ |to\ |how|what|your)((?:\S+\ ){1,3}\w+s)\W*",
        r"Prefer \1",
    ),
    form(
        Force.GENERAL,
        "In this repo tests are run with tox",
        rf"""(in\ {HERE},?\ (?:all\ )?(?:\w+\ )?\w+s\ (?:are|go|live|run|use)\ [^?]+
            |our\ (?:\w+\ ){{1,2}}(?:follow|use)s?\ [^?]+
            |(?:all\ )?(?:\w+\ )?\w+s\ (?:go|are\ (?:run|made|managed))\ (?:through|via|with)\ [^?]+
            |we\ {DONT}\ (?:commit|push|merge|mock|edit|rebase|squash|vendor|pin)\ [^?]+)""",
        kind=Kind.CONVENTION,
    ),
    form(
        Force.STANDING,
        "始终使用中文写提交信息",
        r"(?:请|記住|记住)?[，,：:]?((?:以后|今后|始终|一律|永远不要)(?!再说)[^？?]{4,})",
    ),
)
