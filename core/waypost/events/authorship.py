"""Decides who wrote a message in the user's name: for every host, live, imported or stored.

The hook imports this, so a pattern is compiled only for a message that could match it.
"""

import json
import re

INTERRUPT, REJECTION = "interrupt", "rejection"
"""The values of `Cue` for a notice that the person stopped the agent."""

# The hosts' names for where a message came from. Every other name is a machine's.
_AT_THE_KEYBOARD = ("user", "typed", "queued")
_PERSONS_SOURCES = ("", "sdk", "suggestion_accepted", *_AT_THE_KEYBOARD)
_PERSONS_ORIGINS = ("", "human", "user", "cli")

# Blocks that hosts put beside the person's words. Any other tag there, such as <Logs>, is theirs.
_ADDED = (
    "system[-_](?:reminder|instructions?)",
    "ide_[a-z_]+",
    "local-command-[a-z]+",
    "command-(?:name|message|args|contents)",
    "bash-(?:input|stdout|stderr|notification)",
    "(?:task|agent)-notification",
    "teammate-message",
    "[a-z-]+-hook",
    "hook[-_]context",
    "persisted-output",
    "(?:session|environment)_context",
    "user_instructions",
    "turn_aborted",
    "subagent_notification",
    "hook_prompt",
)
# Blocks that carry the words of another agent, a timer or a server, with the host's advice below.
_RELAYED = (
    "(?:agent|cross-session|non-user|peer)-message",
    "channel(?= source=)",
    "coordinator-task",
    "webhook-payload",
    "ci-monitor-event",
    "mcp-resource",
    "heartbeat(?=>\\s*<automation_id>)",
    "tick(?=>\\d+:)",
    "skill(?=>\\s*<name>)",
    "(?:codex|realtime)_delegation",
    "codex_internal_context",
    "agent_message_board_notification",
    "user_action(?=>\\s*<context>)",
)
_RELAYING = (
    "Another Claude session sent a message",
    "A peer session sent a message",
    "The coordinator sent a message",
    "Activity was observed in the bound conversation",
    "[MESSAGE FROM NON-USER SOURCE",
    "[SCHEDULED TASK",
    "[SYSTEM NOTIFICATION",
)
# Messages that a host words itself and sends with no tag or flag: whole, and by their opening.
_ITS_PHRASES = (
    "Warmup",
    "Tool loaded.",
    "Continue from where you left off.",
    "System: Please continue.",
)
_ITS_OPENINGS = (
    # Claude Code
    "Operation stopped by hook:",
    "Unknown slash command:",
    "Unknown skill:",
    "Caveat: The messages below",
    "This session is being continued from",
    "Base directory for this skill:",
    "Read the output file to retrieve the result:",
    "Full transcript available at:",
    "The user wants to clarify these questions.",
    "<<autonomous-loop",
    # Codex
    "# AGENTS.md instructions",
    "Generate a file named AGENTS.md that serves",
    "Continue working toward the active ",
    # Gemini CLI
    "[System: ",
    "System: Potential loop",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up",
    "You are an AI agent that brings the power of Gemini",
    "Background execution update:\n<",
    # OpenCode
    "Create or update `AGENTS.md` for this repository.\n",
    "You are a code reviewer. Your job is to review code changes and provide actionable",
)
# Codex's editor extension writes above the first; Gemini CLI pastes @files below the second.
_REQUEST_FOLLOWS = "\n## My request for Codex:"
_FILES_FOLLOW = "\n--- Content from referenced files ---"
_STEERING = "User steering update:\n<user_input>\n"
# OpenCode sends a skill that is called as a command whole, with the arguments below these lines.
_SKILL_FOLDER = "\n\nBase directory for this skill: "
_SKILL_ENDS = "are relative to this base directory."
_STOPS = {
    "[Request interrupted by user]": INTERRUPT,
    "[Request interrupted by user for tool use]": REJECTION,
}
_IMAGE = r"\[Image(?: #\d+|: [^\]\n]{0,500})\]"
_ELEMENT = r"\s*<([a-z][a-z0-9_-]{0,60})(\s[^<>]{0,1000})?>"
_PERSONS_TAGS = ("private", "task", "instructions", "prompt", "question", "code", "pre", "script")
_SENDER = r"\s(?:from|sender|source)(?:[-_]\w+)?=[\"']"
_HTML = r"<(?:div|span|p|a|ul|li|h\d|img|button|input|form|table|template|slot|svg|[A-Z]\w*)[\s/>]"


class Message:
    """One message in the user's name, taken apart.

    `source` and `origin` are the host's words for where it came from, if it has any.
    """

    def __init__(self, text: str, *, source: str = "", origin: str = "") -> None:
        # First of all: relayed words may hold any of the marks by which a message is taken apart.
        is_relayed = _is_relayed(text.lstrip())
        text = text.partition(_FILES_FOLLOW)[0]
        if text.lstrip().startswith("#"):
            text = text.rpartition(_REQUEST_FOLLOWS)[2]
        self.is_steering = text.startswith(_STEERING)
        if self.is_steering:
            text = text.removeprefix(_STEERING).partition("\n</user_input>")[0]
        text, added = _take_blocks(text, _ADDED)
        stop = next((stop for stop in _STOPS if text.startswith(stop)), "")
        text = text.removeprefix(stop)
        if "command-name" in added:
            arguments = added.get("command-args", "").strip()
            text = f"{added['command-name'].strip()} {arguments}" if arguments else ""
        self.added = added
        """The content of each block that a host added, by its tag."""
        self.stop = _STOPS.get(stop, "")
        self.rest = (re.sub(_IMAGE, "", text) if "[Image" in text else text).strip()
        """All but what a host added, whoever wrote it."""
        is_persons = not is_relayed and source in _PERSONS_SOURCES and origin in _PERSONS_ORIGINS
        is_wrapped = _is_unknown_wrapper(self.rest)
        self.is_vouched_for = is_wrapped and source in _AT_THE_KEYBOARD
        """It looks like a machine's, but the host saw it typed."""
        is_persons = is_persons and (self.is_vouched_for or not is_wrapped)
        self.typed = _typed(self.rest) if is_persons else ""
        """What a person typed of it. Empty if that is nothing, or a bare command such as /clear."""


def is_command(typed: str) -> bool:
    """`/review the cart`, and not `/etc/hosts is wrong`."""
    return typed.startswith("/") and "/" not in typed.split(None, 1)[0][1:]


def is_all_typed(stored: str) -> bool:
    """For a stored message, which an earlier release may have let in."""
    return bool(Message(stored).typed) and _SKILL_ENDS not in stored


def _typed(text: str) -> str:
    if _is_relayed(text):
        return ""
    if _SKILL_FOLDER in text and _SKILL_ENDS in text:
        folder, _, below = text.rpartition(_SKILL_FOLDER)[2].partition("\n")
        name = folder.replace("\\", "/").rpartition("/")[2]
        text = f"/{name} {below.partition(_SKILL_ENDS)[2].strip()}".strip()
    if text in _ITS_PHRASES or text.startswith(_ITS_OPENINGS) or _is_notice(text):
        return ""
    # A bare /clear steers the host; only arguments say something about the work.
    if text.startswith("/") and re.fullmatch(r"/[\w:-]+", text):
        return ""
    return _take_blocks(text, _RELAYED)[0]


def _is_relayed(text: str) -> bool:
    is_wrapped = text.startswith("<") and re.match(_opening(_RELAYED), text)
    return bool(is_wrapped) or text.startswith(_RELAYING)


def _is_notice(text: str) -> bool:
    """`Stop hook feedback: …`, or the `{"task_id": …}` that Claude Code queues for itself."""
    if not text.startswith("{") or '"task_id"' not in text[:200]:
        return text[:80].partition(" ")[2].startswith("hook feedback:")
    try:
        return "task_id" in json.loads(text)
    except (ValueError, RecursionError):
        return False


def _is_unknown_wrapper(text: str) -> bool:
    """Hosts name their wrappers `like-this` or `like_this`, and a person says why they paste.

    So it is one if it names a sender, or if it is such blocks alone, with no web page inside. So is
    a single block of any name that holds nothing but words.
    """
    position = 0
    while text.startswith("<") and (opening := re.compile(_ELEMENT).match(text, position)):
        name, end = opening[1], text.find(f"</{opening[1]}>", opening.end())
        is_all = not position and text.endswith(f"</{name}>") and text.count("<") == 2
        if end < 0 or (name.isalnum() and not (is_all and name not in _PERSONS_TAGS)):
            return False
        if not position and re.search(_SENDER, opening[2] or ""):
            return True
        position = end + len(f"</{name}>")
    return position == len(text) > 0 and not re.search(_HTML, text)


def _opening(tags: tuple[str, ...]) -> str:
    return rf"<({'|'.join(tags)})(?:\s[^<>]{{0,1000}})?>"


def _take_blocks(text: str, tags: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    kept, added, position = [], {}, 0
    unclosed: set[str] = set()
    for opening in re.finditer(_opening(tags), text) if "<" in text else ():
        tag = opening[1]
        if opening.start() < position or tag in unclosed:
            continue
        end = text.find(f"</{tag}>", opening.end())
        if end < 0 and text[position : opening.start()].strip():
            unclosed.add(tag)  # the person mentions the tag
            continue
        end = len(text) if end < 0 else end
        kept.append(text[position : opening.start()])
        added[tag] = text[opening.end() : end]
        position = end + len(f"</{tag}>")
    return "".join([*kept, text[position:]]).strip(), added
