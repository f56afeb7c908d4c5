"""What must work even where the store cannot be opened."""

from contextlib import suppress
from pathlib import Path

from waypost.api import Folder, Waypost
from waypost.doctor.diagnosis import diagnose as diagnose
from waypost.errors import SettingsError
from waypost.files import remove
from waypost.home import Home
from waypost.hosts.caches import clear_caches
from waypost.progress import OnProgress
from waypost.store import backup, moving
from waypost.transfer import forgotten, salvaging


def restore_backup(file: Folder, home: Home | Folder | None = None) -> Path | None:
    """Replace the store, even a damaged one, and return where the replaced one is kept."""
    place = Home.locate(home)
    kept = backup.restore_backup(place, Path(file).expanduser())
    _start_afresh(place)
    return kept


def salvage_store(home: Home | Folder | None = None) -> salvaging.Salvage:
    """Replace a damaged store by one with all that can be read of it, and keep the damaged file."""
    place = Home.locate(home)
    saved = salvaging.salvage(place)
    _start_afresh(place)
    return saved


def copy_store(
    url: str,
    *,
    source: str | None = None,
    home: Home | Folder | None = None,
    replace: bool = False,
    use: bool = False,
    on_progress: OnProgress | None = None,
) -> moving.StoreCopy:
    """Copy the store in use, or `source`, to a server or a file. `local` is the home's own file.

    With `use`, the copy is then the home's store, and no write falls between the two.
    """
    place = Home.locate(home)
    in_use, target = place.server or place.store, moving.place_named(place, url)
    origin = moving.place_named(place, source) if source else in_use
    if origin == in_use:
        _take_in_spool(place)
    copied = moving.copy(
        place, origin, target, replace=replace, switch=use, on_progress=on_progress
    )
    if use or target == in_use:
        _start_afresh(place)
    return copied


def use_store(url: str, home: Home | Folder | None = None) -> str:
    """Make a server, or `local`, the home's store. Returns its name, which has no password."""
    place = Home.locate(home)
    name = moving.use(place, moving.place_named(place, url))
    _start_afresh(place)
    return name


def _start_afresh(home: Home) -> None:
    """The hook's cache is of another store, and so is the copy of what was forgotten."""
    remove(str(forgotten.file_in(home)))
    clear_caches(str(home.data))
    with suppress(SettingsError):
        _take_in_spool(home)


def _take_in_spool(home: Home) -> None:
    """Opening the store does that, and brings the hook's cache up to date."""
    Waypost.open(home.data, home=home).close()
