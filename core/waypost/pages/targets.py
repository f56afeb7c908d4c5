"""Which file a write names, and whether Waypost may write there."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from waypost.errors import InputError, RefusedError
from waypost.pages.files import is_hidden
from waypost.pages.model import FolderScope, PageFolder
from waypost.pages.names import is_page
from waypost.text import one_line

_LONGEST_NAME = 240
# What Windows refuses or takes for a device: a page should open on every teammate's machine.
_UNPORTABLE = re.compile(r'[\x00-\x1f<>:"|?*]|[ .]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)', re.I)


def target_of(given: str, folders: Sequence[PageFolder], base: str) -> tuple[PageFolder, str]:
    """A path from the project's folder, an absolute one, or `folder:path`."""
    path, shown = given.replace("\\", "/"), one_line(given, 200)
    name, inside = [*re.split("[:/]", path, maxsplit=1), ""][:2]
    named = next((folder for folder in folders if folder.name == name.lower()), None)
    files = [Path(os.path.normpath(os.path.join(base, path)))] if "\0" not in path else []
    if named and files:
        qualified = Path(os.path.normpath(named.root / inside))
        files.insert(0 if path[len(name) :].startswith(":") else 1, qualified)
    homes = ((f, file) for file in files for f in folders if f.root in file.parents)
    folder, file = next(homes, (None, Path()))
    if folder is None:
        places = " or ".join(posixpath.join(f.location, "") for f in folders) or "a page folder"
        raise RefusedError(f"{shown} is outside the page folders. Give a path in {places}.")
    if folder.scope is FolderScope.INHERITED:
        raise RefusedError(f"{folder.location} is inherited, so Waypost never writes there.")
    parts = file.relative_to(folder.root).parts
    if not is_page(file.name) or any(map(is_hidden, parts)):
        raise InputError(f"{shown} would be no page. Name a .md file that is not hidden.")
    is_odd = any(_UNPORTABLE.search(p) or len(os.fsencode(p)) > _LONGEST_NAME for p in parts)
    if (is_odd or any(map(is_page, parts[:-1]))) and not os.path.lexists(file):
        raise InputError(f"{shown} is not a name that every system can open. Use a plainer one.")
    return folder, "/".join(parts)
