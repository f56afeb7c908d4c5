"""The project as a whole: its front page, its sessions and what waits for review."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from waypost import (
    Advisory,
    Belief,
    ConsumerHealth,
    Drift,
    Event,
    FrontPage,
    Project,
    SessionSummary,
    Skill,
)
from waypost.text import counted
from waypost_console.display import ago, delivery, line, local, plain
from waypost_console.themes import Ink
from waypost_console.widgets.document import (
    GAP,
    Paragraph,
    heading,
    labelled,
    link,
    prose,
    sentence,
)

_MOST_WAITING = 5
_MOST_SESSIONS = 6
"""Of each host."""

NOTHING_RECORDED = (
    prose("Nothing is recorded for this project yet.", Ink.STRONG),
    GAP,
    prose("Press i to import the sessions that your agents have kept on this machine."),
    prose("To record sessions as they happen, and brief them, run `waypost install`."),
    prose("Any other agent can send its events to `waypost record`."),
    prose("To look around first, quit and run `waypost demo`."),
)


def front_page(page: FrontPage) -> Iterator[Paragraph]:
    for title, entries in page.sections.items():
        if entries:
            yield from heading(title)
        for entry in entries:
            text = Text.assemble(sentence(entry.text), " ", link(entry.ref))
            yield Paragraph(text, Text.assemble(("• ", Ink.MUTED)))


def waiting(candidates: Sequence[Belief], most: int = _MOST_WAITING) -> Iterator[Paragraph]:
    yield from heading("Waiting for review")
    if not candidates:
        yield prose("Nothing. New candidates appear as sessions are recorded.", Ink.MUTED)
        return
    passing = sum(not belief.failed_gates for belief in candidates)
    yield prose(f"{counted(len(candidates), 'candidate')}, {passing:,} past every gate. Press 3.")
    for belief in candidates[:most]:
        yield Paragraph(sentence(belief.claim), _column(belief.ref), wrap=False)


def sessions_by_host(sessions: Sequence[SessionSummary]) -> Iterator[Paragraph]:
    """`sessions` come latest first, and so do the hosts."""
    for host in dict.fromkeys(session.host for session in sessions):
        its = [session for session in sessions if session.host == host]
        note = f" · {counted(len(its), 'session')} · last capture {ago(its[0].last_at)}"
        yield GAP
        yield Paragraph(Text.assemble(line(host, Ink.HEADING), (note, Ink.MUTED)))
        for session in its[:_MOST_SESSIONS]:
            lead = _column(session.ref) + plain(f"{ago(session.last_at):<11}", Ink.MUTED)
            yield Paragraph(line(session.title or session.summary or "—"), lead, wrap=False)


def advisories(drawn: Sequence[Advisory]) -> Iterator[Paragraph]:
    yield from heading("Advisories") if drawn else ()
    for advisory in drawn:
        text = Text.assemble(sentence(advisory.text), " ", link(advisory.ref))
        yield Paragraph(text, Text.assemble(("! ", Ink.WARNING)))


def self_model(skills: Sequence[Skill]) -> Iterator[Paragraph]:
    yield from heading("What has worked (95% interval)")
    for skill in skills:
        ink = Ink.MUTED if skill.rate is None else Ink.PLAIN
        ink = Ink.WARNING if skill.drift is Drift.WORSENING else ink
        yield prose(skill.figure, ink, plain(f"{skill.capability:<20}", Ink.MUTED))


def consumers(health: Sequence[ConsumerHealth]) -> Iterator[Paragraph]:
    yield from heading("Consumers")
    for each in health:
        name = plain(f"{each.name:<19} ", Ink.MUTED)
        behind = f"{counted(each.lag, 'event')} behind" if each.lag else "up to date"
        if each.failures:
            yield prose(f"✗ {behind}: {each.last_error}", Ink.BAD, name)
        else:
            yield prose(behind, Ink.PLAIN if each.lag else Ink.MUTED, name)


def session_card(session: SessionSummary, given: Sequence[Event]) -> list[Paragraph]:
    """`given` is what Waypost told it, newest first."""
    facts = {
        "host": session.host,
        "name": session.name,
        "branch": session.branch,
        "from": local(session.started_at),
        "until": local(session.last_at),
        "events": f"{session.events:,}",
        "phase": session.phase or "",
    }
    card = [prose(session.title or "Nothing was asked in this session.", Ink.STRONG), GAP]
    card += [labelled(name, value) for name, value in facts.items() if value]
    if session.summary:
        card += [*heading("Summary"), prose(session.summary)]
    card += heading("What it was given")
    for event in reversed(given):
        about = plain(f"{delivery(event)}, {local(event.at)}", Ink.MUTED)
        card += [Paragraph(about, _column(event.ref)), prose(event.text), GAP]
    return card[:-1] if given else [*card, prose("Nothing.", Ink.MUTED)]


def project_card(project: Project) -> list[Paragraph]:
    return [
        prose(project.name, Ink.STRONG),
        GAP,
        labelled("recorded", f"{counted(project.events, 'event')}"),
        labelled("sessions", f"{project.sessions:,}"),
        labelled("identity", project.identity or "Waypost's own; e in Re-entry sets another"),
        labelled("folders", "\n".join(project.folders)),
    ]


def _column(ref: str) -> Text:
    return link(ref) + " " * max(5 - len(ref), 1)
