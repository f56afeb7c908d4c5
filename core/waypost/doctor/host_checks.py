"""What `doctor` says about each host."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from waypost.doctor.checks import Check, Health
from waypost.doctor.rehearsal import Rehearsal
from waypost.errors import RefusedError
from waypost.home import Home
from waypost.hook.registry import HOSTS
from waypost.hosts.install import files
from waypost.hosts.install.installation import Installation
from waypost.hosts.install.parts import UnreadableError

NOT_INSTALLED = "not installed"


def check_hosts(home: Home, project: Path) -> Iterator[Check]:
    scopes = {"user": Installation(home=home), "project": Installation(project, home=home)}
    detected = scopes["user"].detected()
    with closing(Rehearsal()) as rehearsal:
        yield from _of_each(scopes, detected, rehearsal)


def _of_each(
    scopes: dict[str, Installation], detected: Sequence[str], rehearsal: Rehearsal
) -> Iterator[Check]:
    for host in HOSTS:
        # In the home folder, the two scopes are the same file.
        by_file = {at.setup(host).parts[0].path: scope for scope, at in reversed(scopes.items())}
        found = (
            _check(host, scope, scopes[scope], rehearsal) for scope in reversed(by_file.values())
        )
        checks = [check for check in found if check]
        yield from checks
        if len(checks) == 2 and all(check.health is Health.OK for check in checks):
            twice = "installed for the user and for this project, so each hook runs twice"
            remedy = (
                f"Each event still counts once. To save time: {_way('uninstall', host, 'project')}"
            )
            yield Check(host, Health.WARNING, twice, remedy)
        elif not checks and host in detected:
            yield Check(host, Health.OK, NOT_INSTALLED, f"To record live: {_way('install', host)}")


def _check(host: str, scope: str, installation: Installation, rehearsal: Rehearsal) -> Check | None:
    setup, again = installation.setup(host), f"Run {_way('install', host, scope)}"
    hooks = setup.parts[0]
    try:
        text = (files.read(hooks.path) or "").removeprefix(files.BOM)
        commands = hooks.commands(text)
        if not commands:
            return None
        switched_off = setup.switched_off(text)
        outdated = installation.plan_install([host]).edits
    except UnreadableError as error:
        return Check(host, Health.WARNING, f"{hooks.path} {error}", "Mend that file.")
    except RefusedError as error:
        return Check(host, Health.WARNING, str(error))
    program = commands[0][0]
    # A repository's own settings could name any program: only this one is run from there.
    is_trusted = scope == "user" or Path(program) == Path(installation.launcher.program[0])
    if not shutil.which(program):
        return Check(host, Health.FAILED, f"its hook runs {program}, which is gone", again)
    if is_trusted and (problem := rehearsal.problem_with(host, commands[0])):
        return Check(host, Health.FAILED, f"its hook {problem}", again)
    if switched_off:
        detail = f"{switched_off} in {hooks.path} switches its hooks off"
        return Check(host, Health.WARNING, detail, "Remove that setting.")
    if outdated:
        detail = f"{outdated[0].path} is set up for another Waypost, version or data folder"
        return Check(host, Health.WARNING, detail, again)
    return Check(host, Health.OK, f"installed for the {scope}, and a trial session got its brief")


def _way(command: str, host: str, scope: str = "user") -> str:
    return f"`waypost {command} {host}{' --scope project' * (scope == 'project')}`."
