"""How large input may be. The manual's table is held to this. The hook imports it."""

LONGEST_LINE = 100_000_000
"""Bytes in a line of a transcript, an export or `record`, and in text from stdin."""
MOST_VALUES = 2_000_000
"""In such a line. Parsed, each takes many times the room that it has there."""
LONGEST_TEXT = 20_000_000
"""Characters that are kept of one text in a transcript or in `record`."""
LARGEST_REQUEST = 10_000_000
"""Characters in a request to the MCP server."""
LARGEST_DOCUMENT = 1_000_000_000
"""Bytes in a conversation that is one JSON value, and so is read whole."""
LARGEST_MESSAGE_LIST = 64_000_000
"""Bytes of messages for `compact`: twice what Anthropic takes in a request."""
LARGEST_PAYLOAD = 64_000_000
"""Bytes that a hook reads."""
LONGEST_CAPTURED = 4_000_000
"""Characters that a hook keeps of one text, so that it is redacted before the deadline."""
DEEPEST_NESTING = 100
"""Levels of lists and objects that are kept."""
LONGEST_NAME = 2000
"""Bytes in the name of a session, a subagent or a folder. PostgreSQL indexes no more than 2,700."""
LONGEST_PARSED_COMMAND = 100_000
LARGEST_PAGE = 4_000_000
"""In bytes."""
MOST_PAGE_LINES = 50_000
"""In which headings and links are looked for. A memory file may have no more."""
MOST_PAGE_LINKS = 10_000
LONGEST_FRONTMATTER = 100_000
LONGEST_QUERY = 20_000
"""Of a longer one, the start and the end are searched for."""
LONGEST_FILTER = 10_000
"""Characters in a file name or a word that events are filtered by; SQLite matches 50,000 bytes."""
MOST_FILTER_WORDS = 100
LONGEST_MEMORY = 20_000
MOST_TAGS = 32
LONGEST_STATEMENT = 2000
"""Characters in a rule, a claim, a goal or an agent's note."""
MOST_CLAIMS = 1000
"""Lines for one `beliefs propose`."""
LONGEST_NOTE = 500
"""Characters in a checkpoint's note."""

LOOP_LENGTH = 3
"""The same attempt, failing in the same way so many times running, is a loop."""
TOO_DEEP = "[redacted:too-deep]"


def fitted(name: str) -> str:
    """A name that any engine can index. Of a long one, the start and a digest of the whole."""
    if len(name) * 4 <= LONGEST_NAME or len(data := name.encode(errors="replace")) <= LONGEST_NAME:
        return name
    from hashlib import blake2b

    return f"{name[:100]}…{blake2b(data, digest_size=8).hexdigest()}"


def pruned(value: object, depth: int = DEEPEST_NESTING) -> object:
    """A JSON value that can be walked, compared and printed without running out of stack."""
    if isinstance(value, dict):
        return {k: pruned(v, depth - 1) for k, v in value.items()} if depth else TOO_DEEP
    if isinstance(value, list):
        return [pruned(item, depth - 1) for item in value] if depth else TOO_DEEP
    return value
