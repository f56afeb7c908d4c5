"""Reads any host's tool call: which kind of tool it is, and the command and files that it names.

The hook imports this, so it imports nothing.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

SHELL, READ, WRITE, EDIT, PATCH = "shell", "read", "write", "edit", "patch"
TODOS, TASK, PLAN, OTHER = "todos", "task", "plan", "other"

_NAMES = {
    SHELL: "bash powershell shell shell_command exec_command local_shell run_shell_command",
    READ: "read notebookread read_file",
    WRITE: "write notebookedit write_file",
    EDIT: "edit multiedit replace",
    PATCH: "apply_patch patch",
    TODOS: "todowrite update_plan write_todos",
    TASK: "taskcreate taskupdate",
    PLAN: "exitplanmode exit_plan_mode",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def kind_of(tool: str) -> str:
    return _KINDS.get(tool.lower(), OTHER)


def first_text(arguments: Mapping[str, Any], *keys: str) -> str:
    """The first of these arguments that was given as text."""
    for key in keys:
        if isinstance(value := arguments.get(key), str) and value:
            return value
    return ""


def command_of(tool: str, arguments: Mapping[str, Any]) -> str:
    if kind_of(tool) != SHELL:
        return ""
    words = arguments.get("command")
    if not isinstance(words, list):
        return first_text(arguments, "command", "cmd")
    if len(words) == 3 and words[1] in ("-c", "-lc", "-Command"):
        return str(words[2])
    import shlex

    return shlex.join(map(str, words))


def patch_of(arguments: Mapping[str, Any]) -> str:
    return first_text(arguments, "patchText", "patch", "input", "command")


def files_of(tool: str, arguments: Mapping[str, Any]) -> tuple[str, ...]:
    """For a search too: naming its file lets redaction withhold what it printed of a secret one."""
    if kind_of(tool) == PATCH:
        headers = (ln for ln in patch_of(arguments).splitlines() if ln.startswith(_PATCH_HEADERS))
        return tuple(dict.fromkeys(line.partition(": ")[2].strip() for line in headers))
    path = first_text(arguments, *PATH_KEYS)
    return (path,) if path else ()
