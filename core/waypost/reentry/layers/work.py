"""The layers that report what happened. Their items are quoted as data."""

from collections.abc import Iterator

from waypost.reentry.compose import Item
from waypost.reentry.layers.ranks import Rank
from waypost.reentry.sources import Sources, day
from waypost.work.digest import Note
from waypost.work.situation import changes, checks_passed, outline

_MOST_OF_A_KIND = 3


def goal(sources: Sources) -> Iterator[Item]:
    if note := sources.work.goal:
        yield Item("goal", note.ref, note.text, Rank.GOAL, "set, and not yet achieved")


def decisions_and_errors(sources: Sources) -> Iterator[Item]:
    work = sources.work
    for note in work.blockers[:_MOST_OF_A_KIND]:
        yield _dated("Blocked", note, Rank.OPEN_WORK, "a blocker that is not resolved")
    for note in work.decisions[:_MOST_OF_A_KIND]:
        yield _dated("Decided", note, Rank.BACKGROUND, "a recent decision")
    in_handoff = {check.ref for check in work.latest.checks} if work.latest else set()
    for note in [note for note in work.failing if note.ref not in in_handoff][:_MOST_OF_A_KIND]:
        yield _dated("Left failing", note, Rank.BACKGROUND, "no later run of it is recorded")


def handoff(sources: Sources) -> Iterator[Item]:
    work = sources.work
    if (last := work.latest) is None:
        return
    where = ", ".join(filter(None, (day(last.last_at), last.host, last.branch)))
    own_checks = {check.ref for check in last.checks}
    failing = [note for note in work.failing if note.ref in own_checks][:_MOST_OF_A_KIND]
    opening = last.first_ask if last.first_ask != last.last_ask else None
    answered = last.reply and not (last.last_ask and last.reply.at < last.last_ask.at)
    # A session that only talked leaves the one before it as the state of the code.
    changer = next((digest for digest in work.sessions if digest.changed_things), last)
    earlier = outline(changer) if changer is not last else None
    lines = [
        ("The last session began with", opening, Rank.FINISHED_WORK),
        (f"Last asked ({where})", last.last_ask, Rank.OPEN_WORK),
        ("Done", changes(last), Rank.FINISHED_WORK),
        ("Checked", checks_passed(last), Rank.FINISHED_WORK),
        ("The agent reported", last.reply if answered else None, Rank.FINISHED_WORK),
        *(("Still failing", note, Rank.OPEN_WORK) for note in failing),
        ("Next", work.next_action, Rank.OPEN_WORK),
        ("An earlier session", earlier, Rank.BACKGROUND),
    ]
    for label, note, rank in lines:
        if note:
            yield Item("handoff", note.ref, f"{label}: {note.text}", rank, "where the work stopped")


def _dated(label: str, note: Note, rank: Rank, reason: str) -> Item:
    return Item("decisions", note.ref, f"{label} ({day(note.at)}): {note.text}", rank, reason)
