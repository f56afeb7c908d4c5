"""Which lines of a message its sender wrote, and which they pasted."""

import re
from collections.abc import Iterator

BLOCK = re.compile(r"(?s)```.*?(?:```|$)|<([A-Za-z][\w-]{1,30})>\\?\n.*?(?:</\1>|$)")
_SET_APART = re.compile(r"\0|\s*[>|]|.*\[[a-z]{1,2}\d+(?:, ?[a-z]{1,2}\d+)*\]\W*$")
"""A fenced block, a quotation, a table's row, or a line of Waypost's own brief."""
QUOTED = re.compile(r'["“][^"“”\n]*[.!?] [^"“”\n]*["”]')  # whole sentences of someone else's
LOG = re.compile(
    r"""(?x) \s* (?:
        [$❯➜│{}] | @@ | diff\ --git | //                      # a prompt, a diff, code
      | at\ \S+\ ?\( | File\ " | Traceback | \S+:\d+[:\ ]     # a stack frame, app.py:12
      | \[?\d{2,4}[-/:]\d\d[-/:]\d\d | \[[A-Za-z]+\]          # a timestamp, [INFO]
      | (?i:error|warning|fatal|hint)(?:\[\w+\])?: | npm\ (?:ERR!|WARN|error|warn)
      | \w+(?:Error|Exception): | E\ {3} | \#\d+\ [\[\d] | [\w-]+\ +\|\  | Caused\ by: | panic:
      | thread\ ' | g?make(?:\[\d\])?: | CMake\ (?:Error|Warning) | (?:NOTICE|DETAIL|remote):
      | (?:FAIL(?:ED)?|ERROR|WARN|INFO)\b
    )"""
)
_HANDS_OVER = re.compile(  # "the review says:", "here is the log:", "what does this mean?"
    r"""(?ix) \b (?: (?<!\bi\ )(?:says|said|wrote) | reads | print(?:s|ed)
        | replied | pasted | copied
        | (?:got|getting|explain|summari[sz]e|translate|proofread|found)\ th(?:is|e\ following)
        | (?:the|this|these|their|his|her|an?|following)\ (?:[\w.-]+\ ){0,2}
          (?: log | output | error | readme | page | e-?mail | ticket | issue | doc | article | text
            | review | comment | feedback | message | reply | response )s?
      ) (?:\ [\w.'’-]+){0,3} : (?:\s|$)
    | \b what\ does\ this\ mean\?$ | (?:[說说]|如下|[寫写]道)[:：]"""
)


def own_lines(text: str) -> Iterator[str]:
    """They may go on after a paste that has an end: a fence, a quotation or a log."""
    hands_over = is_log = False
    for line in BLOCK.sub("\n\0\n", text).splitlines():
        if not line.strip():
            is_log = False
        elif _SET_APART.match(line):
            hands_over = False
        elif is_log or LOG.match(line):
            hands_over, is_log = False, True
        elif hands_over:
            return
        elif lead := _HANDS_OVER.search(line):
            yield line[: lead.end()]
            if line[lead.end() :].strip():
                return
            hands_over = True
        else:
            yield QUOTED.sub("", line)
