"""`doctor`: every check in its order, and the mending of what is safe to mend."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from waypost.api import Folder, Waypost, checkout_at
from waypost.doctor import checks, schema_checks
from waypost.doctor.checks import Check, Health, Mend
from waypost.errors import SettingsError, StoreError, WaypostError
from waypost.files import remove
from waypost.forget.stored_secrets import Redaction, SecretCheck
from waypost.home import Home
from waypost.hosts.caches import clear_caches, damaged_caches
from waypost.store.columns import now
from waypost.store.engine import Store

_REFS_SHOWN = 5


def diagnose(
    home: Home | Folder | None = None, project: Folder | None = None, *, fix: bool = False
) -> list[Check]:
    """Check the installation, even where `Waypost.open` fails. `fix` first mends what is safe."""
    place = Home.locate(home)
    found = _checks(place, project)
    tried: dict[Mend, str] = {}
    at_fault: set[str] = set()
    # One fault may hide another, so it goes on for as long as there is something new to try.
    while fix and (due := {c.name: c.mend for c in found if c.mend and c.mend not in tried}):
        at_fault |= due.keys()
        tried |= {mend: _try(mend, place) for mend in dict.fromkeys(due.values())}
        found = _checks(place, project)
    return [_after_mending(check, tried, at_fault) for check in found]


def redact_store(
    home: Home | Folder | None = None, *, agree: Callable[[Redaction], bool]
) -> Redaction | None:
    """Redact in place what today's rules catch, if `agree` says so of the preview."""
    place = Home.locate(home)
    with Waypost.open(place.data, home=place) as wp:
        preview = wp.stored_secrets.preview()
        return wp.stored_secrets.redact(preview) if preview.secrets and agree(preview) else None


def _checks(home: Home, project: Folder | None) -> list[Check]:
    from waypost.doctor.host_checks import NOT_INSTALLED, check_hosts

    found = [checks.check_settings(home)]
    hosts = list(check_hosts(home, Path(checkout_at(project).root)))
    has_hosts = any(check.detail != NOT_INSTALLED for check in hosts)
    try:
        for check in _of_the_store(home, project, has_hosts=has_hosts):
            found.append(check)  # those before a failure are kept
    except (SettingsError, StoreError) as error:
        if str(error) != found[0].detail:
            found = [check for check in found if check.name != "store"]
            found.insert(1, Check("store", Health.FAILED, str(error)))
    return [
        *found,
        *checks.check_spool(home, now()),
        _check_cache(home),
        checks.check_leftovers(home),
        checks.check_privacy(home),
        checks.check_git(),
        *hosts,
    ]


def _of_the_store(home: Home, project: Folder | None, *, has_hosts: bool) -> Iterator[Check]:
    """A damaged store is asked nothing more, so that nothing is written to it."""
    with closing(Store(home)) as store:
        info, damage = store.info(), store.damage()
        yield checks.check_store(info, damage)
        if damage:
            return
        yield from schema_checks.check_structure(store)
    yield from checks.check_server(home, info, has_hosts=has_hosts)
    with Waypost.open(project, home=home) as wp:
        yield checks.check_model(home, wp.search.status().note)
        yield checks.check_reader(wp.distiller.standing.state(), auto=wp.settings.distill.auto)
        yield from checks.check_exports(wp.exports)
        yield from checks.check_consumers(wp.health())
        yield _check_secrets(wp.stored_secrets.check())


def _check_secrets(checked: SecretCheck) -> Check:
    if refs := [*dict.fromkeys(secret.ref for secret in checked.found)]:
        some = ", ".join(refs[:_REFS_SHOWN]) + " and more" * (len(refs) > _REFS_SHOWN)
        detail = f"today's redaction catches values that are stored in {some}"
        remedy = "`waypost doctor --fix` previews them, and redacts them if you agree."
        return Check("secrets", Health.WARNING, detail, remedy)
    if not checked.is_complete:
        detail = "none so far, but some events from before today's redaction are not yet read"
        return Check("secrets", Health.WARNING, detail, "`waypost doctor --fix` reads them all.")
    return Check("secrets", Health.OK, "redaction finds none in the store")


def _check_cache(home: Home) -> Check:
    if damaged := damaged_caches(str(home.data)):
        detail = f"{damaged[0]} cannot be read, so a session may miss its brief or its rules"
        return Check("cache", Health.WARNING, detail, "Run `waypost doctor --fix`.", Mend.CACHE)
    return Check("cache", Health.OK, "the hook can read it")


def _after_mending(check: Check, tried: Mapping[Mend, str], at_fault: Container[str]) -> Check:
    if check.mend and tried.get(check.mend):
        return replace(check, remedy=f"It could not be mended: {tried[check.mend]}")
    return replace(check, mended=check.name in at_fault and check.health is Health.OK)


def _try(mend: Mend, home: Home) -> str:
    """Returns why it failed, if it did."""
    try:
        _MENDS[mend](home)
    except (OSError, WaypostError) as error:
        return str(error)
    return ""


def _create_indexes(home: Home) -> None:
    with closing(Store(home)) as store:
        schema_checks.create_indexes(store)


def _adopt_orphans(home: Home) -> None:
    with closing(Store(home)) as store:
        schema_checks.adopt_orphans(store)


def _rebuild(home: Home) -> None:
    with closing(Store(home)) as store:
        schema_checks.empty_search(store)
    with Waypost.open(home.data, home=home, catch_up=False) as wp:
        wp.rebuild()


def _retry(home: Home) -> None:
    with Waypost.open(home.data, home=home) as wp:
        wp.derive()


def _rewrite_cache(home: Home) -> None:
    for file in damaged_caches(str(home.data)):
        remove(file)
    clear_caches(str(home.data))
    Waypost.open(home.data, home=home).close()


_MENDS: Mapping[Mend, Callable[[Home], None]] = {
    Mend.INDEXES: _create_indexes,
    Mend.ORPHANS: _adopt_orphans,
    Mend.SEARCH: _rebuild,
    Mend.CONSUMERS: _retry,
    Mend.CACHE: _rewrite_cache,
    Mend.LEFTOVERS: checks.remove_leftovers,
    Mend.PRIVACY: checks.make_private,
}
