"""The layers that report what happened. Their items are quoted as data.

Each is made for one strand of the work: see `reentry.strands`.
"""

from collections.abc import Collection, Iterator

from waypost.reentry.compose import Item
from waypost.reentry.layers.ranks import Rank
from waypost.reentry.pins import PinStatus
from waypost.reentry.sources import Sources, day
from waypost.text import one_line
from waypost.work.checkpoints import Checkpoint, Section
from waypost.work.digest import Note
from waypost.work.situation import Situation, changes, outline

_MOST_OF_A_KIND = 3
_MOST_GOALS = 2
_RESUMED_FIRST = (Section.GOAL, Section.STATE, Section.RISKS, Section.NEXT, Section.TURNS)


def goal(sources: Sources) -> Iterator[Item]:
    work = sources.work
    for each in work.own_goals[:_MOST_GOALS]:
        is_others = work.own and each.session not in ("", work.own.session)
        text = f"Of another session: {each.text}" if is_others else each.text
        yield Item("goal", each.ref, text, Rank.GOAL, "set, and not yet achieved")
    for each in work.other_goals[:_MOST_OF_A_KIND]:
        text = f"On the branch {each.branch}: {one_line(each.text, 120)}"
        yield Item("goal", each.ref, text, Rank.BACKGROUND, "the goal of another branch")
    if work.resumed:
        yield from _resumed(
            work.resumed, {g.ref for g in work.own_goals} | {rule.ref for rule in sources.rules}
        )
    elif saved := work.checkpoint:
        text = f"Checkpoint of {day(saved.at)}: {saved.note or f'taken {saved.occasion}.'}"
        yield Item("goal", saved.ref, text, Rank.FINISHED_WORK, "the latest checkpoint")


def decisions_and_errors(sources: Sources) -> Iterator[Item]:
    work, pinned = sources.work, {note.ref for note in sources.pinned_decisions}
    for note in sources.pinned_decisions:
        yield _dated("Decided", note, Rank.BACKGROUND, "a decision")
    if work.resumed:
        later = [note for note in work.blockers if note.at > work.resumed.at][:_MOST_OF_A_KIND]
        yield from (
            _dated("Blocked", n, Rank.OPEN_WORK, "came after the checkpoint") for n in later
        )
        return
    for note in work.blockers[:_MOST_OF_A_KIND]:
        yield _dated("Blocked", note, Rank.OPEN_WORK, "a blocker that is not resolved")
    yield from _decided(sources, pinned)
    in_handoff = {check.ref for check in work.latest.checks} if work.latest else set()
    for note in [note for note in work.failing if note.ref not in in_handoff][:_MOST_OF_A_KIND]:
        yield _dated("Left failing", note, Rank.BACKGROUND, "no later run of it is recorded")


def _decided(sources: Sources, pinned: Collection[str]) -> list[Item]:
    """Those that were put on record come first. A model's fill what room they leave."""
    work = sources.work
    recorded = (note for note in work.decisions if note.ref not in pinned)
    items = [_dated("Decided", note, Rank.BACKGROUND, "a recent decision") for note in recorded]
    taken = {*pinned, *(item.ref for item in items)}
    # What a belief says of the same words is in the brief already, or was kept out of it.
    taken |= {quote.ref for b in sources.beliefs if b.status.is_held for quote in b.quotes}
    accounts = filter(None, (sources.accounts.get((d.host, d.session)) for d in work.current))
    read = [(note, each) for each in accounts for note in each.decisions if note.ref not in taken]
    for note, account in sorted(read, key=lambda pair: pair[0].at, reverse=True):
        item = _dated("Decided, as a model read it", note, Rank.BACKGROUND, "a recent decision")
        items.append(item._replace(drawn_from=account.drawn_from))
    later = items[_MOST_OF_A_KIND:]
    kept = (it for it in later if sources.pins.get((it.layer, it.ref)) is PinStatus.PINNED)
    return [*items[:_MOST_OF_A_KIND], *kept]


def handoff(sources: Sources) -> Iterator[Item]:
    work = sources.work
    if (last := work.latest) is None:
        return
    if not work.resumed:
        yield from _where_it_stopped(sources)
    elif last.last_at > work.resumed.at:
        since = outline(last)
        text = f"The latest session, which went on after the checkpoint: {since.text}"
        yield Item("handoff", since.ref, text, Rank.FINISHED_WORK, "work since the checkpoint")
    yield from _others(work)


def _where_it_stopped(sources: Sources) -> Iterator[Item]:
    work, last = sources.work, sources.work.sessions[0]
    where = ", ".join(filter(None, (day(last.last_at), last.host, last.branch)))
    own_checks = {check.ref for check in last.checks}
    failing = [note for note in work.failing if note.ref in own_checks][:_MOST_OF_A_KIND]
    opening = last.first_ask if last.first_ask != last.last_ask else None
    answered = last.reply and not (last.last_ask and last.reply.at < last.last_ask.at)
    # A session that only talked leaves the one before it as the state of the code.
    changer = next((digest for digest in work.sessions if digest.changed_things), last)
    earlier = outline(changer) if changer is not last else None
    if (account := sources.accounts.get((last.host, last.session))) and (told := account.summary):
        opening, answered = None, False  # the summary says both
        text, reason = (
            f"The last session, as a model read it: {told.text}",
            "where the work stopped",
        )
        yield Item("handoff", told.ref, text, Rank.OPEN_WORK, reason, drawn_from=account.drawn_from)
    lines = [
        ("The last session began with", opening, Rank.FINISHED_WORK),
        (f"Last asked ({where})", last.last_ask, Rank.OPEN_WORK),
        ("Done", changes(last), Rank.FINISHED_WORK),
        ("Checked", work.checked, Rank.FINISHED_WORK),
        ("The agent reported", last.reply if answered else None, Rank.FINISHED_WORK),
        *(("Still failing", note, Rank.OPEN_WORK) for note in failing),
        ("Next", work.next_action, Rank.OPEN_WORK),
        ("An earlier session", earlier, Rank.BACKGROUND),
    ]
    traces = sources.traces.get((last.host, last.session), ())
    for label, note, rank in lines:
        if note:
            item = Item(
                "handoff", note.ref, f"{label}: {note.text}", rank, "where the work stopped"
            )
            leans = label in ("Done", "Checked")
            yield item._replace(traces=traces, vouches=label == "Checked") if leans else item


def _others(work: Situation) -> Iterator[Item]:
    for digest in work.elsewhere[:_MOST_OF_A_KIND]:
        note = digest.first_ask or outline(digest)
        is_beside = work.latest and digest.branch == work.latest.branch
        where = "In a parallel session" if is_beside else f"On the branch {digest.branch}"
        text = f"{where} ({day(digest.last_at)}, {digest.host}): {one_line(note.text, 100)}"
        yield Item("handoff", note.ref, text, Rank.BACKGROUND, "other recent work")


def _resumed(checkpoint: Checkpoint, shown: set[str]) -> Iterator[Item]:
    about = ", ".join(filter(None, (day(checkpoint.at), checkpoint.position)))
    opening = f"Resume from this checkpoint ({about}). {checkpoint.note}"
    yield Item("goal", checkpoint.ref, opening, Rank.GOAL, "the checkpoint was restored")
    for section, lines in checkpoint.sections.items():
        rank = Rank.OPEN_WORK if section in _RESUMED_FIRST else Rank.OTHER_BELIEFS
        for ref, text in lines:
            if ref not in shown:
                line = text if section is Section.TURNS else f"{section}: {text}"
                yield Item("goal", ref or checkpoint.ref, line, rank, f"in {checkpoint.ref}")


def _dated(label: str, note: Note, rank: Rank, reason: str) -> Item:
    return Item("decisions", note.ref, f"{label} ({day(note.at)}): {note.text}", rank, reason)
