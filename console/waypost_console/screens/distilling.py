"""Having a chat model read sessions: what it would cost, then a run that can be stopped."""

import asyncio
from functools import partial
from typing import Any

from waypost import ChatModel, Distillation, DistillPlan, RefusedError
from waypost.hook.registry import HOSTS
from waypost.text import counted
from waypost_console.screens.dialog import Answers, Field, Form, Outcome, Sheet
from waypost_console.screens.forms import whole_number
from waypost_console.screens.page import Page
from waypost_console.screens.progress import ProgressDialog
from waypost_console.themes import Ink
from waypost_console.widgets.document import Paragraph, heading, prose

_UNREVIEWED, _ALL = "unreviewed", "all"
_DIGESTS = 20


def distill_form(page: Page[Any]) -> Form:
    distiller = page.wp.distiller
    chosen: list[tuple[DistillPlan, ChatModel]] = []

    def prepare(answers: Answers) -> None:
        limit = max(whole_number(answers["digests"] or "0", "number of digests"), 0)
        again = answers["sessions"] == _ALL
        plan = distiller.plan(session=answers["only"], limit=limit, again=again)
        if not plan.digests:
            raise RefusedError(f"No session waits for review. Choose {_ALL} to read them again.")
        named = {"host": answers["host"], "endpoint": answers["endpoint"], "name": answers["model"]}
        chosen.append((plan, distiller.model(**named)))

    async def ask(_: Answers) -> None:
        plan, model = chosen[-1]
        title = f"{model.name} is reading {counted(len(plan.digests), 'digest')}"
        running = ProgressDialog(title, (), partial(distiller.run, plan, model), ended)
        send = Outcome(
            "send it", lambda _: asyncio.sleep(0), then=lambda _: page.app.push_screen(running)
        )
        await page.app.push_screen(Sheet(f"Send this to {model.name}?", _cost(plan), send))

    async def ended(result: Distillation | None) -> None:
        await page.arrive()
        if result is None:
            page.say("Stopped. What was read is kept, and the rest is offered again.")
        else:
            page.say(*_summary(result))

    fields = [
        Field("host", hint=f"{', '.join(HOSTS)}; or as in the settings"),
        Field("endpoint", hint="an OpenAI-compatible address, instead of a host"),
        Field("model", hint="the model to ask there"),
        Field("sessions", options=(_UNREVIEWED, _ALL)),
        Field("only", hint="one session, such as s12"),
        Field("digests", str(_DIGESTS), "at most; 0 is all"),
    ]
    preview = Outcome("preview", lambda answers: asyncio.to_thread(prepare, answers), then=ask)
    return Form("Have a chat model propose beliefs", fields, preview)


def _cost(plan: DistillPlan) -> list[Paragraph]:
    figures = (
        f"{counted(len(plan.digests), 'redacted digest')} of "
        f"{counted(len(plan.sessions), 'session')}: about {plan.input_tokens:,} tokens in, and "
        f"up to {plan.output_tokens:,} out.{' More sessions wait.' * plan.more}"
    )
    card = [prose(figures, Ink.STRONG)]
    for number, digest in enumerate(plan.digests, 1):
        card += [*heading(f"Digest {number}"), prose(digest.text)]
    return card


def _summary(result: Distillation) -> tuple[str, Ink, str]:
    words = (
        f"Read {counted(result.read, 'digest')}: {counted(result.proposed, 'proposal')} kept, "
        f"{len(result.dropped):,} dropped."
    )
    if not result.failed:
        return words, Ink.GOOD, "✓ "
    unread = counted(len(result.failed) + result.left, "digest")
    return f"{words} {result.failed[-1].error} {unread} will be offered again.", Ink.WARNING, "! "
