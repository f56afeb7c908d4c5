"""What must work even where the store cannot be opened."""

from contextlib import suppress
from pathlib import Path

from waypost.api import Folder, Waypost, checkout_at
from waypost.errors import SettingsError, StoreError
from waypost.governance import doctor
from waypost.home import Home
from waypost.hosts.caches import clear_caches
from waypost.store import backup
from waypost.store.columns import now


def diagnose(home: Folder | None = None, project: Folder | None = None) -> list[doctor.Check]:
    """Check the installation. It works where `Waypost.open` does not."""
    from waypost.hosts.install.checks import check_hosts

    place = Home.locate(home)
    checks = [doctor.check_settings(place)]
    try:
        with Waypost.open(project, home=home) as wp:
            checks.append(doctor.check_store(place, [*wp.damage()]))
            checks.append(doctor.check_model(place, wp.search.status().note))
            checks += doctor.check_exports(wp.exports)
            checks += doctor.check_consumers(wp.health())
    except SettingsError:
        pass  # the first check has said so
    except StoreError as error:
        checks.append(doctor.Check("store", doctor.Health.FAILED, str(error)))
    return [
        *checks,
        *doctor.check_spool(place, now()),
        doctor.check_privacy(place),
        doctor.check_git(),
        *check_hosts(place, Path(checkout_at(project).root)),
    ]


def restore_backup(file: Folder, home: Folder | None = None) -> Path | None:
    """Replace the store, even a damaged one, and return where the replaced one is kept."""
    place = Home.locate(home)
    kept = backup.restore_backup(place, Path(file).expanduser())
    clear_caches(str(place.data))
    with suppress(SettingsError):  # opening it rewrites the hook's cache
        Waypost.open(place.data, home=place).close()
    return kept
