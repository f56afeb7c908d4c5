"""The words that matter, and those that do not, when two claims are compared."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# They carry no meaning of their own: "please always make sure to run the linter" is "linter".
FILLER = words("""a an the this that these those it its they them their i me my we us our you your
    is are was were be been being am do does did have has had will would shall should must can
    could may might need needs needed want to of with by at as from into and or so then also too
    please always ever just only really very all any anything every each everything some fully
    completely directly first again here there now make sure ensure remember keep run runs running
    ran execute via through project repo repository codebase make making ok okay yes""")

# Each opens a part of the sentence that is asked for: "for logging use structlog".
AFFIRMING = words("use uses using used prefer prefers but instead always")
# Each opens a part that is ruled out: "use pnpm, not npm".
DENYING = words("not no never avoid stop nor cannot 勿")
# Each opens a part that says where or when the claim holds: "never use tabs in YAML".
LIMITING = words("in for on when whenever if once while during because since within under")

# The first word of a line stands for the others.
SYNONYMS = """
    delete remove drop erase rid clean
    finish done complete implement
    lint linter
    format formatter fmt
    test spec
    document doc documentation
    directory folder dir
    dependency dep deps
    small tiny little
    short brief concise terse
    large big huge
    add write create include
    update refresh regenerate regen
    config configuration
    database db
    postgres postgresql
    message msg
    check verify
    before prior
    edit modify change touch alter
    answer reply response respond
    bump increase increment
    ask confirm
    function method
    error exception
    secret credential
    alphabetical alphabetically
    pr mr
"""

# A paraphrase may add, drop or exchange these and still say the same.
LIGHT = words("""add update put place leave get go give take set let have try file code codebase
    work thing stuff entry number line new own hand manually straight branch remote way
    time end pass good proper properly actually simply about out up like""")

# A project picks one word from each line, so two claims that pick differently disagree.
_RIVAL_TOOLS = {
    "js-packages": "npm pnpm yarn bun",
    "py-packages": "pip uv poetry pipenv pdm conda",
    "jvm-builds": "maven gradle sbt",
    "js-tests": "jest vitest mocha jasmine",
    "py-tests": "pytest unittest",
    "rb-tests": "rspec minitest",
    "browser-tests": "playwright cypress selenium puppeteer",
    "py-linters": "ruff flake8 pylint",
    "py-formatters": "black yapf autopep8",
    "py-web": "django flask fastapi",
    "py-frames": "pandas polars",
    "js-http": "axios ky",
    "js-dates": "dayjs luxon date-fns",
    "js-orms": "prisma drizzle typeorm sequelize",
    "jvm-tests": "junit testng kotest spock",
    "jvm-mocks": "mockito mockk easymock",
    "sql-migrations": "flyway liquibase",
    "c-builds": "cmake meson bazel",
    "c-compilers": "gcc clang msvc",
    "c-packages": "conan vcpkg",
    "c-tests": "gtest googletest catch2 doctest",
    "rs-sql": "sqlx diesel sea-orm",
    "rs-runtimes": "tokio async-std smol",
    "infrastructure": "terraform opentofu pulumi",
    "js-linters": "eslint biome oxlint",
    "py-types": "mypy pyright",
    "bundlers": "webpack vite rollup parcel",
    "py-http": "httpx aiohttp urllib",
    "py-logs": "structlog loguru",
    "containers": "docker podman",
    "databases": "postgres mysql sqlite mongodb mariadb",
}
RIVALS = _RIVAL_TOOLS | {
    "indents": "tab space",
    "cases": "snake_case camelcase pascalcase kebab-case",
    "quotes": "single double",
    "histories": "rebase merge squash",
    "trunks": "main master develop",
    "sizes": "small large",
    "lengths": "short long",
    "switches": "enable disable",
    "truths": "true false",
    "paths": "relative absolute",
    "calls": "sync async",
    "spellings": "british american",
}
TOOL_CHOICES = words(" ".join(_RIVAL_TOOLS.values()))

# Saying what a tool is for does not narrow the choice of it: "use uv for dependencies".
TOOL_JOBS = words("""install package dependency script manage management manager command test lint
    format build type check indentation indent log http request container name""")

# A number after one of these is a name ("step 2"), where others are values ("port 8080").
NUMBERED = words("""module step rule issue ticket service file package case item task phase part
    number feature component table test check thing note lesson belief fact option""")

NUMBER_WORDS = {"two": "2", "three": "3", "four": "4", "five": "5", "eight": "8", "ten": "10"}
