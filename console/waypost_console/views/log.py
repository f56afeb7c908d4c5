"""The ways into the history, as rows and in full: records, actors, sessions, imports, projects."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from waypost import GroupBy, ImportRun, LogGroup, Operation, Project
from waypost.describe.times import ago
from waypost.text import counted
from waypost_console.views.display import line, plain
from waypost_console.views.document import GAP, Paragraph, link, prose, sentence
from waypost_console.views.event import moment
from waypost_console.views.ink import Ink


@dataclass(frozen=True)
class LogRow:
    """The operations on one record, by one actor or in one session."""

    group: LogGroup

    @property
    def ref(self) -> str:
        """Also the filter that lists them."""
        by, name = self.group.by, self.group.name
        return name if by is GroupBy.RECORD else f"{by}:{shlex.quote(name)}"


def row(each: LogRow | ImportRun | Project) -> Text:
    match each:
        case LogRow(group):
            facts = f"{ago(group.last_at):<11}{counted(group.operations, 'change'):>12}  "
            words = Text.assemble(line(group.name, Ink.ACCENT), " ", sentence(group.label))
        case ImportRun():
            facts = f"{ago(each.at):<11}{each.ref:<5}"
            words = line(f"{counted(each.events, 'event')} of {counted(each.sessions, 'session')}")
        case Project():
            facts = f"{each.ref:<5}{counted(each.sessions, 'session'):>13}  "
            here = (" (this one)" if each.current else "", Ink.ACCENT)
            folder = line(each.folders[0] if each.folders else "", Ink.MUTED)
            words = Text.assemble(line(each.name), here, "  ", folder)
    return Text.assemble(plain(facts, Ink.MUTED), words)


def log_card(log_row: LogRow, latest: Sequence[Operation]) -> list[Paragraph]:
    group, is_record = log_row.group, log_row.group.by is GroupBy.RECORD
    name = link(group.name) if is_record else line(group.name, Ink.STRONG)
    card = [Paragraph(Text.assemble(name, " ", sentence(group.label, Ink.STRONG))), GAP]
    for operation in latest:
        about = f"by {operation.actor}" if is_record else operation.changes[0].label
        lead = Text.assemble(link(operation.ref), (f" {moment(operation.at)} ", Ink.MUTED))
        words = Text.assemble(line(operation.action, Ink.ACCENT), " ", line(about))
        card.append(Paragraph(words, lead, wrap=False))
    more = group.operations - len(latest)
    return [*card, prose(f"And {more:,} earlier.", Ink.MUTED)] if more > 0 else card
