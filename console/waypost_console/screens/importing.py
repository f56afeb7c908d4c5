"""The offer to import the history that hosts keep, and the import's progress."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event

from textual.app import ComposeResult
from textual.widgets import ProgressBar

from waypost import Intake, Transcript, Waypost
from waypost.text import counted
from waypost_console.loading import reported, start
from waypost_console.screens.dialog import Dialog
from waypost_console.themes import Ink
from waypost_console.widgets.bars import Button, hint
from waypost_console.widgets.document import GAP, Paragraph, prose
from waypost_console.widgets.note import Note

_MOST_REASONS = 3


class _StoppedError(Exception):
    """Raised from the progress report, which is how an import is cancelled."""


class ImportDialog(Dialog):
    def __init__(
        self,
        wp: Waypost,
        found: Sequence[Transcript],
        on_end: Callable[[Intake | None], Awaitable[None]],
    ) -> None:
        """`on_end` gets None if the import was stopped, and is not called if it was declined."""
        super().__init__("Import this project's history")
        self._wp, self._found, self._on_end = wp, found, on_end
        self._bar = ProgressBar(total=1, show_eta=False)
        self._stop = Event()

    @property
    def importing(self) -> bool:
        return self.has_class("-importing")

    def body(self) -> ComposeResult:
        yield Note(_offer(self._found))
        yield self._bar

    def buttons(self) -> Sequence[Button]:
        if self.importing:
            return [hint("esc", "stop, and keep what is imported so far", "cancel")]
        return [hint("enter", "import", "accept"), hint("esc", "not now (i asks again)", "cancel")]

    def action_accept(self) -> None:
        if not self.importing:
            self._set_importing(True)
            start(self.app, self._import)

    def action_cancel(self) -> None:
        if self.importing:
            self._stop.set()
            self.problem.show([prose("Stopping…", Ink.MUTED)])
        else:
            self.dismiss()

    def on_unmount(self) -> None:
        self._stop.set()

    async def _import(self) -> None:
        loop = asyncio.get_running_loop()

        def report(done: int, total: int) -> None:
            if self._stop.is_set():
                raise _StoppedError
            loop.call_soon_threadsafe(self.call_later, self._advance, done / max(total, 1))

        with reported(self._failed):
            intake = None
            with suppress(_StoppedError):
                intake = await asyncio.to_thread(self._wp.transcripts.import_, on_progress=report)
            await self.dismiss()
            await self._on_end(intake)

    def _advance(self, share: float) -> None:
        self._bar.update(progress=share)

    def _failed(self, why: str) -> None:
        self._set_importing(False)
        self.complain(why)

    def _set_importing(self, importing: bool) -> None:
        self.set_class(importing, "-importing")
        self.problem.show(())
        self.keys.show(self.buttons())


def summary(intake: Intake) -> str:
    if intake.known + intake.unchanged and not intake.events:
        return "All of it was imported before. If into another project, `waypost import` names it."
    sessions = f" from {counted(intake.sessions, 'new session')}" if intake.sessions else ""
    ref = f" ({intake.ref})" if intake.ref else ""
    added = f"Imported {counted(intake.events, 'event')}{sessions}{ref}."
    reasons = intake.skipped_by_reason
    if not reasons:
        return f"{added} Nothing was skipped."
    first = {skip.reason: skip for skip in reversed(intake.skipped)}
    named = [
        f"{count:,} {reason} ({Path(first[reason].file).name}:{first[reason].line})"
        for reason, count in list(reasons.items())[:_MOST_REASONS]
    ]
    more = "; and others" if len(reasons) > _MOST_REASONS else ""
    return f"{added} Skipped {counted(sum(reasons.values()), 'line')}: {'; '.join(named)}{more}."


def _offer(found: Sequence[Transcript]) -> list[Paragraph]:
    offer = [GAP]
    for host in dict.fromkeys(transcript.host for transcript in found):
        its = [transcript for transcript in found if transcript.host == host]
        sessions = sum(not transcript.header.is_subagent for transcript in its)
        amount = counted(sessions, "session") if sessions else counted(len(its), "subagent log")
        size = max(sum(transcript.size for transcript in its) / 1e6, 0.1)
        offer.append(prose(f"{amount} of {host}, {size:,.1f} MB", Ink.STRONG))
        offer += [prose(_folder(its), Ink.MUTED, "in "), GAP]
    promise = "Secrets are redacted before anything is stored, and nothing leaves this machine."
    return [*offer, prose(f"{promise} You then review what was learned.")]


def _folder(transcripts: Sequence[Transcript]) -> str:
    folder = transcripts[0].path.parent
    # Neither call has an answer for paths that lie apart.
    with suppress(ValueError):
        folder = Path(os.path.commonpath([transcript.path.parent for transcript in transcripts]))
        folder = "~" / folder.relative_to(Path.home())
    return str(folder)
