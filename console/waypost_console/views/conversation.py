"""Sessions as rows, and their conversations as passages."""

from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text

from waypost import SessionSummary
from waypost.describe.conversation import Moment, Role
from waypost.describe.times import ago
from waypost.describe.words import local, thousands
from waypost.text import counted, excerpt
from waypost_console.views.display import line, plain
from waypost_console.views.document import GAP, ListedPassage, Paragraph, diff_lines, prose
from waypost_console.views.event import MARKS, arguments
from waypost_console.views.ink import Ink
from waypost_console.views.markdown import rendered

_LONGEST_UNFOLDED = 100_000
_PROMPT_LINES, _PROMPT_CHARACTERS = 12, 1200
"""A prompt that is longer, as a pasted log is, shows only this much until it is unfolded."""


def session_passage(session: SessionSummary, *, with_project: bool) -> ListedPassage:
    if session.failing:
        mark, ink, state = (
            "✗",
            Ink.BAD,
            "failing" if session.outcome == "finished" else "open, failing",
        )
    elif session.outcome == "finished":
        mark, ink, state = "✓", Ink.GOOD, ""
    else:
        mark, ink, state = "○", Ink.WARNING, "open"
    facts = (
        session.project if with_project else "",
        ago(session.last_at),
        session.host,
        counted(session.events, "event"),
        f"{thousands(session.tokens)} tokens",
        state,
        session.branch,
    )
    words = session.title or session.summary or "Nothing was asked"
    title = Text.assemble((f"{mark} ", ink), line(words, limit=300))
    about = Text.assemble("  ", line(" · ".join(filter(None, facts)), Ink.MUTED))
    return ListedPassage([Paragraph(title, wrap=False), Paragraph(about, wrap=False)])


def moment_passage(
    moment: Moment, *, is_open: bool, words: Sequence[str], after_a_prompt: bool
) -> ListedPassage:
    """`words` are marked wherever they stand."""
    own = _paragraphs(moment, is_open=is_open)
    if words:
        own = [replace(part, text=_marked(part.text, words)) for part in own]
    if moment.is_aside:
        own = [replace(part, lead=Text.assemble(("┊ ", Ink.MUTED), part.lead)) for part in own]
    is_spoken = moment.role in (Role.USER, Role.AGENT)
    return ListedPassage(own, before=[GAP] if is_spoken or after_a_prompt else ())


def _paragraphs(moment: Moment, *, is_open: bool) -> list[Paragraph]:
    event = moment.event
    if moment.role is Role.AGENT:
        return rendered(excerpt(event.text, _LONGEST_UNFOLDED), in_a_chat=True)
    if moment.role is Role.USER:
        return _prompt(moment, is_open=is_open)
    if moment.role is Role.STEP:
        mark, ink = MARKS[event.outcome]
        lead = plain(f"{mark.strip() or '·'} ", ink if mark.strip() else Ink.MUTED)
        head = Paragraph(line(moment.line, Ink.MUTED), Text.assemble(lead), wrap=False)
        if not is_open:
            error = Paragraph(line(event.error, Ink.BAD), Text("  "), wrap=False)
            return [head, error] if event.error[:40] not in moment.line else [head]
        return [head, *map(_under, _step_in_full(moment))]
    mark = "◆" if moment.role is Role.GIVEN else "⌄" if is_open else "›"
    head = Paragraph(line(f"{mark} {moment.line}", Ink.ACCENT), wrap=False)
    is_shown = is_open and moment.role is Role.GIVEN
    return [head, _under(prose(event.text))] if is_shown else [head]


def _prompt(moment: Moment, *, is_open: bool) -> list[Paragraph]:
    event, text = moment.event, excerpt(moment.event.text.strip("\n"), _LONGEST_UNFOLDED)
    start = text if is_open else "\n".join(text[:_PROMPT_CHARACTERS].split("\n")[:_PROMPT_LINES])
    head = Text.assemble(("You", Ink.HEADING), (f"  {local(event.at)[:16]}", Ink.MUTED))
    card = [Paragraph(head, wrap=False)]
    if question := event.details.get("question"):
        card.append(prose(f"Asked: {question}", Ink.MUTED))
    # Unfolded, it is exactly as it was typed: a pasted log is not Markdown.
    for part in [prose(text)] if is_open else rendered(start, in_a_chat=True):
        card.append(replace(part, text=Text.assemble(part.text, style=Ink.STRONG)))
    if more := len(text) - len(start):
        card.append(prose(f"… {more:,} more characters", Ink.MUTED))
    return card


def _step_in_full(moment: Moment) -> list[Paragraph]:
    event = moment.event
    output = excerpt(event.output.strip("\n"), _LONGEST_UNFOLDED)
    asked = [prose(event.command, Ink.STRONG)] if event.command not in moment.line else []
    if event.text and event.text not in moment.line:
        asked += arguments(event) or [prose(event.text, Ink.MUTED)]
    printed = diff_lines(output) if moment.is_diff else [prose(output)] if output else []
    code = [prose(f"exit code {event.exit_code}", Ink.MUTED)] if event.exit_code else []
    return [*asked, *printed, *code] or [prose("It printed nothing.", Ink.MUTED)]


def _under(part: Paragraph) -> Paragraph:
    return replace(part, lead=Text.assemble("  ", part.lead))


def _marked(text: Text, words: Sequence[str]) -> Text:
    marked = text.copy()
    marked.highlight_words(words, "reverse", case_sensitive=False)
    return marked
