"""Marks the text that Waypost gives an agent, so that it is never taken for new evidence.

The hook imports this, so it needs only `re`.
"""

import re

STATE_FILE = "AGENTBOOK_STATE.md"
QUOTE_TAG = "recorded"
DENIAL = "denial"
WRITING_TOOLS = (
    "note",
    "decision",
    "propose_belief",
    "remember",
    "write_pages",
    "record_use",
    "mark_reviewed",
    "goal",
    "checkpoint",
)
"""The MCP tools whose arguments become a record of their own."""

# Gemini CLI escapes the angle brackets of injected text, and JSON encoders may do so too.
_OWN_TAG = r"(?:<|&lt;|\\u003c)(/?)waypost-[a-z]{1,20}(?:>|&gt;|\\u003e)"
_CLOSABLE = rf"(?i)(?:<|&lt;|\\u003c)(?=\s*/?\s*(?:waypost-|{QUOTE_TAG}))"


def wrap(name: str, body: str) -> str:
    return f"<waypost-{name}>\n{body}\n</waypost-{name}>"


def own_tool(name: str) -> str:
    """`note` for any host's name of that MCP tool, such as `mcp__waypost__note`; else empty."""
    server, _, tool = name.lower().removeprefix("mcp").lstrip("_").partition("_")
    return tool.lstrip("_") if server == "waypost" else ""


def defuse(text: str) -> str:
    """Text that can neither close nor forge one of Waypost's wrappers."""
    return re.sub(_CLOSABLE, "‹", text)


def strip_own_text(text: str) -> str:
    """`text` without Waypost's blocks. One that opens a line and is cut off runs to the end."""
    if "waypost-" not in text:
        return text
    kept, position, opened = [], 0, None
    for tag in re.finditer(_OWN_TAG, text):
        if not tag[1]:
            opened = opened or tag
        elif opened:
            kept.append(text[position : opened.start()])
            position, opened = tag.end(), None
    cut_off = opened and text.startswith(("\n", "\r\n"), opened.end())
    kept.append(text[position : opened.start() if opened and cut_off else None])
    return "".join(kept)
