"""Commands that can destroy work, before which a checkpoint is taken."""

from __future__ import annotations

_RISKS = (
    ("reset", r"\bgit\b[^;&|\n]* reset\b[^;&|\n]* --hard"),
    ("clean", r"\bgit\b[^;&|\n]* clean\b[^;&|\n]* -\w*f"),
    ("push", r"\bgit\b[^;&|\n]* push\b[^;&|\n]* (?:-f\b|--force|\+\w)"),
    ("rebase", r"\bgit\b[^;&|\n]* rebase\b(?! --(?:continue|abort|skip))"),
    (
        "git ",
        r"\bgit (?:checkout (?:-f|-- |\.)|restore (?!--staged)|stash (?:drop|clear)|branch -D)",
    ),
    ("rm ", r"(?:^|[;&|(\n]|sudo)\s*rm +(?:-\w+ +)*(?:-\w*[rR]|--recursive)"),
    ("-recurse", r"(?i)\bRemove-Item\b.*-Recurse"),
    ("drop", r"(?i)\bdrop (?:table|database|schema)\b|\bdb:drop\b|\bdropdb\b"),
    ("truncate", r"(?i)\btruncate table\b"),
    ("reset", r"\b(?:migrate |db:)reset\b"),
    ("downgrade", r"\balembic downgrade\b"),
    ("terraform", r"\bterraform (?:destroy|apply)\b"),
    ("kubectl", r"\bkubectl delete\b"),
    ("docker", r"\bdocker(?: compose|-compose) down\b.* (?:-v\b|--volumes)"),
)
"""A word that must occur, which spares most calls the cost of the pattern; and the pattern."""
_LONGEST_READ = 2000


def is_risky(command: str) -> bool:
    command = command[:_LONGEST_READ]
    lowered = command.lower()
    if not (likely := [pattern for word, pattern in _RISKS if word in lowered]):
        return False
    import re

    return any(re.search(pattern, command) for pattern in likely)
