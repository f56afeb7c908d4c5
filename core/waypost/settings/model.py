"""The settings file: one TOML file, every key optional."""

import re
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from waypost import defaults
from waypost.errors import SettingsError, cannot_write
from waypost.home import make_private_folder, write_atomically


class Injection(StrEnum):
    """What becomes of briefs and hints."""

    ON = "on"
    PREVIEW = "preview"
    """Recorded, but not sent."""
    OFF = "off"


class Policy(StrEnum):
    """Who promotes."""

    MANUAL = "manual"
    AUTO = "auto"


class ToolBlocks(StrEnum):
    """How much of the agent's tool use a model is shown."""

    NONE = "none"
    FAILURES = "failures"
    """What failed, with its error, and the steps that came next."""
    ALL = "all"


STRATEGY_NAMES = ("evidence", "summarize", "clear", "evict")
_MAY_HOLD_A_KEY = ("distill.endpoint", "distill.key_variable")
_ANY_CASE = BeforeValidator(lambda choice: str(choice).lower())


def _compiles(pattern: str) -> str:
    try:
        matches_nothing = re.compile(pattern).fullmatch("")
    except re.error as error:
        raise ValueError(f"{pattern!r} is not a regular expression ({error})") from error
    if matches_nothing:
        raise ValueError(f"{pattern!r} matches empty text, and so would match everywhere")
    return pattern


def checked_endpoint(url: str) -> str:
    """Raises `ValueError`, which does not repeat the address: it may hold a key."""
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if url and not (is_address and re.fullmatch("[!-~]+", url)):
        raise ValueError("it should be an address such as http://localhost:11434/v1")
    if "@" in url or "?" in url:
        raise ValueError("it may hold no password or query; a key goes in an environment variable")
    return url


def _variable_name(name: str) -> str:
    if not re.fullmatch("[A-Z_][A-Z0-9_]{0,60}", name):
        raise ValueError("it should be the name of an environment variable, not the key itself")
    return name


def _strategies(names: str) -> str:
    if not {name.strip() for name in names.split(",")} <= set(STRATEGY_NAMES):
        raise ValueError(f"it should be among {', '.join(STRATEGY_NAMES)}")
    return names


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class BriefSettings(_Section):
    budget: int = Field(
        default=defaults.BUDGET, ge=0, description="The most tokens that a brief may take."
    )


class BeliefSettings(_Section):
    """What a candidate needs to pass its gates."""

    policy: Annotated[Policy, _ANY_CASE] = Field(
        default=Policy.MANUAL, description="manual; or auto, for your own words past every gate."
    )
    min_confidence: float = Field(default=0.6, ge=0, le=1, description="Gate: least confidence.")
    min_reinforcements: int = Field(default=2, ge=1, description="Gate: times seen.")
    min_sessions: int = Field(default=2, ge=1, description="Gate: distinct sessions.")
    min_evidence: int = Field(default=2, ge=1, description="Gate: events cited.")
    snooze_days: int = Field(default=7, ge=1, le=36500, description="How long a snooze lasts.")


class RedactionSettings(_Section):
    patterns: tuple[Annotated[str, AfterValidator(_compiles)], ...] = Field(
        default=(), description="Your own regular expressions to redact."
    )
    emails: bool = Field(default=False, description="Redact email addresses.")
    phones: bool = Field(default=False, description="Redact phone numbers.")
    ip_addresses: bool = Field(default=False, description="Redact IP addresses.")


class HookSettings(_Section):
    injection: Annotated[Injection, _ANY_CASE] = Field(
        default=Injection(defaults.INJECTION), description="on, preview or off."
    )
    guard_phrases: tuple[Annotated[str, Field(min_length=4)], ...] = Field(
        default=defaults.GUARD_PHRASES, description="A prompt with one of these turns tools off."
    )
    guard_seconds: int = Field(
        default=defaults.GUARD_SECONDS, ge=1, description="When the guard lifts by itself."
    )


class DistillSettings(_Section):
    host: Annotated[str, _ANY_CASE] = Field(
        default="", description="The host whose CLI is asked; by default the one last used."
    )
    endpoint: Annotated[str, AfterValidator(checked_endpoint)] = Field(
        default="", description="An OpenAI-compatible address to ask instead of a host."
    )
    model: str = Field(default="", description="The model's name; a host has its own default.")
    key_variable: Annotated[str, AfterValidator(_variable_name)] = Field(
        default="WAYPOST_API_KEY", description="The environment variable with the endpoint's key."
    )
    tool_blocks: Annotated[ToolBlocks, _ANY_CASE] = Field(
        default=ToolBlocks.FAILURES, description="Tool use in a digest: none, failures or all."
    )
    digest_tokens: int = Field(default=6000, ge=500, description="The most tokens in one digest.")
    timeout_seconds: int = Field(default=300, ge=1, le=86400, description="The wait for a reply.")
    auto: bool = Field(default=False, description="Distil live sessions without being asked.")
    turns: int = Field(default=5, ge=1, description="With auto: how many turns wait for a digest.")


class ContextSettings(_Section):
    window: int = Field(
        default=0, ge=0, description="The model's context window in tokens; 0 goes by the host."
    )
    strategy: Annotated[str, _ANY_CASE, AfterValidator(_strategies)] = Field(
        default="evidence", description="How to compact: one strategy, or several with commas."
    )
    opencode_limit: int = Field(
        default=0, ge=0, description="Compact OpenCode's messages above so many tokens; 0 is off."
    )


class RetentionSettings(_Section):
    days: int = Field(
        default=0, ge=0, le=36500, description="Trim bulky output older than this; 0 keeps it."
    )


class ConsoleSettings(_Section):
    theme: str = Field(default="waypost-dark", description="The console's theme.")
    keys: dict[str, str] = Field(
        default={}, description="Other keys for actions; `waypost keys` lists them."
    )


class TeamSettings(_Section):
    operator: str = Field(
        default="", max_length=100, description="Your name in the history; by default your login."
    )


class Settings(_Section):
    brief: BriefSettings = BriefSettings()
    beliefs: BeliefSettings = BeliefSettings()
    redaction: RedactionSettings = RedactionSettings()
    hooks: HookSettings = HookSettings()
    distill: DistillSettings = DistillSettings()
    context: ContextSettings = ContextSettings()
    retention: RetentionSettings = RetentionSettings()
    console: ConsoleSettings = ConsoleSettings()
    team: TeamSettings = TeamSettings()

    def flat(self) -> dict[str, Any]:
        """Every setting by its dotted key."""
        sections = self.model_dump(mode="json")
        return {f"{name}.{key}": v for name, keys in sections.items() for key, v in keys.items()}


def load_settings(path: Path) -> Settings:
    return _parse(_read(path), path)


def save_setting(path: Path, key: str, value: object) -> Settings:
    """Set one dotted key. The file keeps its comments, and is untouched if the value is bad."""
    import tomlkit

    if key not in Settings().flat():
        raise SettingsError(f"{key} is not a setting. {_suggestion(key)}")
    section, name = key.split(".")
    text = _read(path)
    _toml(text, path)
    document = tomlkit.parse(text)
    document.setdefault(section, tomlkit.table())[name] = value
    text = tomlkit.dumps(document)
    settings = _parse(text, path, given=key)
    try:
        make_private_folder(path.parent)
        write_atomically(path, text)
    except OSError as error:
        raise SettingsError(cannot_write(path, error)) from error
    return settings


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError as error:
        raise SettingsError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error


def _toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}. Mend that line.") from error


def _parse(text: str, path: Path, given: str = "") -> Settings:
    """The value of the key `given` is being set, so a fault in it is not the file's."""
    try:
        return Settings.model_validate(_folded(_toml(text, path)))
    except ValidationError as error:
        if own := [problem for problem in error.errors() if _key(problem) == given]:
            raise SettingsError(_describe(own[0], "Nothing was changed.")) from error
        problems = " ".join(_describe(each, "Change or remove it.") for each in error.errors())
        raise SettingsError(f"In {path}: {problems}") from error


def _folded(table: dict[str, Any]) -> dict[str, Any]:
    """`[Brief]` and `snooze-days` mean what `[brief]` and `snooze_days` do."""
    return {
        key.lower().replace("-", "_"): _folded(value) if isinstance(value, dict) else value
        for key, value in table.items()
    }


def _key(problem: ErrorDetails) -> str:
    return ".".join(part for part in problem["loc"] if isinstance(part, str))


def _describe(problem: ErrorDetails, closing: str) -> str:
    key = _key(problem)
    if problem["type"] == "extra_forbidden":
        return f"{key} is not a setting. {_suggestion(key)}"
    cause = problem["msg"].removeprefix("Value error, ").replace("tuple", "list")
    given = "" if key in _MAY_HOLD_A_KEY else f" = {problem['input']!r}"
    return f"{key}{given}: {cause}. {closing}"


def _suggestion(key: str) -> str:
    from rapidfuzz import process

    known = list(Settings().flat())
    if nearest := process.extractOne(key, known, score_cutoff=70):
        return f"Did you mean {nearest[0]}?"
    return f"The settings are {', '.join(known)}."
