"""What an import reports."""

from collections import Counter
from dataclasses import dataclass, field

from waypost.events.recorder import Intake

REPORTED = (
    "belief memory rule goal checkpoint page page_folder receipt compaction pin operation".split()
)
"""The tables whose new rows an import counts as records."""


@dataclass
class Imported(Intake):
    """What an import of any format added. The counts that it inherits are of events."""

    records: Counter[str] = field(default_factory=Counter)
    """New records, by their table: `memory`, `rule`, `belief` and so on."""
    records_known: int = 0
    records_forgotten: int = 0
    conflicts: int = 0
    """Changes that were left out because this store has changed the same field otherwise."""
    rules_off: int = 0
    """Another tool's rules, which hold only once the operator turns them on."""
    sources: list[str] = field(default_factory=list)
    """The other tools' databases and folders that were read. What they skip is items, not files."""

    @property
    def is_empty(self) -> bool:
        return not (self.events or self.records.total())

    def add(self, other: Intake) -> None:
        """Count in what a recorder added."""
        for name in "events known forgotten paused excluded excluded_sessions unchanged".split():
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.skipped += other.skipped
        self.new_sessions |= other.new_sessions
        self.by_project += other.by_project
        self.import_id = self.import_id or other.import_id
