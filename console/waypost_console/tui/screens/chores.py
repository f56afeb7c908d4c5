"""Upkeep that has no key, and is found in the palette. A new chore is one line in `CHORES`."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from waypost import (
    ConsumerHealth,
    Health,
    Home,
    InputError,
    Installation,
    Plan,
    RefusedError,
    StoreError,
    Trimming,
    Waypost,
    diagnose,
)
from waypost.describe.times import now
from waypost.hook.registry import HOSTS
from waypost.progress import OnProgress
from waypost.text import counted
from waypost_console.tui.deeds import Lasting, change_setting
from waypost_console.tui.screens.dialog import (
    Answers,
    Confirmation,
    DialogAction,
    Field,
    Form,
    Sheet,
)
from waypost_console.tui.screens.forms import whole_number
from waypost_console.tui.screens.importing import WITHDRAW, ask_to_allow, import_paths, withdraw
from waypost_console.tui.screens.page import ConsolePage
from waypost_console.tui.screens.picker import Picker, PickerEntry
from waypost_console.tui.screens.progress import ProgressDialog
from waypost_console.views.display import plain, trimming_in_words
from waypost_console.views.document import GAP, Document, Paragraph, diff_lines, heading, prose
from waypost_console.views.ink import Ink

# --- Changing a setting without leaving the console.


def settings_picker(page: ConsolePage[Any]) -> Picker:
    """Lists and tables are left to the file, where they can be read."""
    settings, entries = page.wp.settings, []
    for key, value in settings.flat().items():
        if not isinstance(value, list | dict):
            section, name = key.split(".")
            about = type(getattr(settings, section)).model_fields[name].description
            shown = value if isinstance(value, str) else json.dumps(value)
            edit = partial(_edit, page, key, shown, type(value))
            entries.append(PickerEntry(section, f"{name}: {about}", edit, shown, key))
    none = f"No setting matches. Lists and keys are set in {page.wp.home.settings}."
    return Picker(page, "Change a setting", tuple, when_empty=none, at_once=entries)


async def _edit(page: ConsolePage[Any], key: str, shown: str, kind: type) -> None:
    async def save(answers: Answers) -> None:
        value = _typed(answers["value"], kind)
        saved = await asyncio.to_thread(change_setting, page.wp, key, value)
        page.did(saved, f"Set {key} to {answers['value'] or 'nothing'}")

    field = Field("value", shown, options=("true", "false") if kind is bool else ())
    await page.app.push_screen(Form(key, [field], DialogAction("save", save)))


def _typed(text: str, kind: type) -> object:
    """What is no number is passed on as it is, for the settings to refuse in their own words."""
    try:
        return text == "true" if kind is bool else kind(text)
    except ValueError:
        return text


# --- Dropping the middle of old, bulky output that nothing cites.

_DAYS_OFFERED = 90


async def ask_to_trim(page: ConsolePage[Any]) -> None:
    retention = page.wp.retention

    async def preview(answers: Answers) -> Trimming:
        days = whole_number(answers["days"], "number of days")
        if not (trimming := await asyncio.to_thread(retention.preview, days)).events:
            raise RefusedError(
                f"No bulky output older than {counted(days, 'day')} is left to trim."
            )
        return trimming

    async def offer(answers: Answers) -> None:
        trimming = await preview(answers)

        async def trim(_: Answers) -> None:
            done = await asyncio.to_thread(retention.trim, trimming.days)
            page.did(Lasting.TRIMMING, f"Trimmed {trimming_in_words(done)}.")

        about = (
            f"This trims {trimming_in_words(trimming)}, in every project. Its start and end stay."
        )
        await page.app.push_screen(
            Confirmation("trim", [prose(about), GAP], DialogAction("trim", trim))
        )

    field = Field("days", str(page.wp.settings.retention.days or _DAYS_OFFERED))
    form = Form("Trim output that is older than", [field], DialogAction("preview", preview, offer))
    await page.app.push_screen(form)


# --- Adding Waypost's hooks and MCP server to the hosts, or taking them out, after a preview.


async def ask_to_install(page: ConsolePage[Any], *, installing: bool = True) -> None:
    verb = "install" if installing else "uninstall"

    async def planned(answers: Answers) -> tuple[Installation, Plan]:
        return await asyncio.to_thread(_plan, page.wp, answers, installing=installing)

    async def offer(answers: Answers) -> None:
        installation, plan = await planned(answers)

        async def apply(_: Answers) -> None:
            await asyncio.to_thread(installation.apply, plan)
            titles = ", ".join(host.title for host in plan.hosts if host.edits or plan.server)
            steps = "".join(f" {step}" for host in plan.hosts if host.edits for step in host.steps)
            page.did(Lasting.INSTALLATION, f"{verb.capitalize()}ed in {titles}.{steps}")

        await page.app.push_screen(
            Sheet(verb.capitalize(), [*_card(plan)], DialogAction(verb, apply))
        )

    fields = [
        Field("hosts", hint=f"{', '.join(HOSTS)}; or each that is found"),
        Field("scope", options=("user", "project")),
    ]
    await page.app.push_screen(
        Form(verb.capitalize(), fields, DialogAction("preview", planned, offer))
    )


def _plan(wp: Waypost, answers: Answers, *, installing: bool) -> tuple[Installation, Plan]:
    if wp.home.data != Home.locate().data:
        raise RefusedError("This is not your own store, as in the demo. Run `waypost install`.")
    folder = None
    if answers["scope"] == "project" and not (
        folder := next(filter(os.path.isdir, wp.projects.current().folders), None)
    ):
        raise RefusedError("No folder of this project is on this machine.")
    installation = Installation(folder, home=wp.home)
    hosts = answers["hosts"].replace(",", " ").split()
    plan = installation.plan_install(hosts) if installing else installation.plan_uninstall(hosts)
    if not (plan.edits or plan.server):
        titles = ", ".join(host.title for host in plan.hosts)
        raise RefusedError(
            f"Waypost is {'already' if installing else 'not'} installed in {titles}."
        )
    return installation, plan


def _card(plan: Plan) -> Iterator[Paragraph]:
    yield prose("The rest of each file stays as it is.")
    for warning in filter(None, (*plan.warnings, plan.server)):
        yield from (GAP, prose(warning, Ink.WARNING, "! "))
    for edit in plan.edits:
        yield from heading(str(edit.path))
        yield from diff_lines(edit.diff.split("\n", 2)[-1])


# --- Upkeep that has no key, and is found in the palette. A new chore is one line in `CHORES`.

_MARKS = {
    Health.OK: ("✓ ", Ink.GOOD),
    Health.WARNING: ("! ", Ink.WARNING),
    Health.FAILED: ("✗ ", Ink.BAD),
}
_CARRIES_ON = "Stopped. Nothing is lost: what is left to derive follows in the background."


@dataclass(frozen=True)
class Chore:
    title: str
    begin: Callable[[ConsolePage[Any]], Awaitable[object]]
    also: str = ""
    """Other words that find it."""


async def _pause(page: ConsolePage[Any]) -> None:
    await page.carry_out(page.wp.capture.pause)


async def _resume(page: ConsolePage[Any]) -> None:
    await page.carry_out(page.wp.capture.resume)


async def _sync(page: ConsolePage[Any]) -> None:
    about = "The first sync fetches the embedding model, which takes a while."
    await _derive(page, "Sync", about, page.wp.sync, "Everything is up to date.")


async def _rebuild(page: ConsolePage[Any]) -> None:
    about = "Deriving everything afresh, in every project. Refs and decisions stay."
    await _derive(page, "Rebuild", about, page.wp.rebuild, "Rebuilt from the events.")


async def _derive(
    page: ConsolePage[Any],
    title: str,
    about: str,
    derive: Callable[[OnProgress], Sequence[ConsumerHealth]],
    success: str,
) -> None:
    def work(report: OnProgress) -> str:
        if failing := [f"{c.name} failed: {c.last_error}" for c in derive(report) if c.failures]:
            raise StoreError(f"{'; '.join(failing)}. No event is lost.")
        return f"{success} {page.wp.search.status().note}".strip()

    async def ended(said: str | None) -> None:
        page.shell.look_at_store()
        if said:
            page.did(None, said)
        else:
            page.say(_CARRIES_ON)

    await page.app.push_screen(
        ProgressDialog(title, [GAP, prose(about)], work, ended, deed=Lasting.DERIVING)
    )


async def check_installation(page: ConsolePage[Any], *, fix: bool = False) -> None:
    def work(_: OnProgress) -> Document:
        wp, report = page.wp, []
        folder = next(filter(Path.is_dir, map(Path, wp.projects.current().folders)), None)
        checks = diagnose(wp.home, folder, fix=fix)
        for check in sorted(checks, key=lambda c: (c.health is Health.OK, not c.mended)):
            said = f"{check.name}{', mended' * check.mended}: {check.detail}"
            report.append(prose(said, lead=plain(*_MARKS[check.health])))
            report += [prose(check.remedy, Ink.MUTED, "  ")] if check.remedy else []
        return report

    async def ended(report: Document | None) -> None:
        if report:
            await page.app.push_screen(Sheet("The installation", report))

    about = [GAP, prose("Reading the whole store, the settings and each host's hooks.")]
    deed = Lasting.MENDING if fix else None
    await page.app.push_screen(
        ProgressDialog("Check the installation", about, work, ended, deed=deed)
    )


async def _back_up(page: ConsolePage[Any]) -> None:
    await _write(page, "Back up the store", "Backed up", "db", page.wp.backup)


async def _export(page: ConsolePage[Any]) -> None:
    await _write(page, "Export this project", "Exported", "jsonl", page.wp.transfer.export)


async def _write(
    page: ConsolePage[Any], title: str, done: str, suffix: str, save: Callable[[Path], object]
) -> None:
    async def check(answers: Answers) -> None:
        if await asyncio.to_thread(_path(answers).exists):
            raise RefusedError(f"{answers['path']} exists. Name a new file.")

    async def begin(answers: Answers) -> None:
        file = _path(answers).absolute()

        async def ended(_: object) -> None:
            page.did(None, f"{done} to {file}")

        about = [GAP, prose(f"Writing {file}")]
        await page.app.push_screen(
            ProgressDialog(title, about, lambda _: save(file), ended, deed=Lasting.FILE)
        )

    field = Field("path", f"~/waypost-{now().astimezone():%Y%m%d-%H%M}.{suffix}")
    await page.app.push_screen(Form(title, [field], DialogAction("write it", check, begin)))


async def _generate_docs(page: ConsolePage[Any]) -> None:
    async def write(answers: Answers) -> None:
        done = await asyncio.to_thread(page.wp.documents.write, _path(answers))
        said = f"Changed {counted(len(done.changed), 'file')} in {done.folder}."
        if alone := ", ".join(file.path for file in done.left_alone):
            said = f"Left alone until you move them away: {alone}. {said}"
        page.did(Lasting.FILE, said, in_part=bool(alone))

    field = Field("path", hint="a folder; files that a person wrote or edited are left alone")
    await page.app.push_screen(
        Form("Generate docs into", [field], DialogAction("write them", write))
    )


async def _import_path(page: ConsolePage[Any]) -> None:
    async def check(answers: Answers) -> None:
        if not await asyncio.to_thread(_path(answers).exists):
            raise InputError(f"There is no file or folder {answers['path']}.")

    outcome = DialogAction(
        "import", check, lambda answers: import_paths(page.shell, [_path(answers)])
    )
    field = Field("path", hint="a transcript, an export, or a folder of them")
    await page.app.push_screen(Form("Import into this project", [field], outcome))


async def _configure(page: ConsolePage[Any]) -> None:
    await page.app.push_screen(settings_picker(page))


def _path(answers: Answers) -> Path:
    if not answers["path"]:
        raise InputError("The path is empty. Name a file.")
    return Path(answers["path"]).expanduser()


CHORES = (
    Chore("Pause capture in this project", _pause, "stop recording"),
    Chore("Resume capture", _resume, "start recording"),
    Chore("Sync: finish deriving, and retry what failed", _sync, "embed model"),
    Chore("Rebuild all that is derived from the events", _rebuild, "reindex"),
    Chore("Import a file or a folder", _import_path, "transcript path"),
    Chore("Give a model a standing yes to read sessions", ask_to_allow, "allow distill"),
    Chore(WITHDRAW, withdraw, "disallow distill model"),
    Chore("Back up the store", _back_up, "backup"),
    Chore("Export this project as JSONL", _export),
    Chore("Generate docs", _generate_docs, "runbook decisions debugging changelog wiki"),
    Chore("Trim old, bulky output", ask_to_trim, "retention shrink"),
    Chore("Install Waypost in your agents", ask_to_install, "connect hooks mcp"),
    Chore("Uninstall it from your agents", partial(ask_to_install, installing=False), "hooks mcp"),
    Chore("Check the installation", check_installation, "doctor health"),
    Chore("Mend what is safe to mend", partial(check_installation, fix=True), "doctor fix repair"),
    Chore("Change a setting", _configure, "config settings preferences"),
)
