"""The rules that find candidates. To add one, write a `Detector` and list it here."""

from waypost.beliefs.detectors.causes import borne_out_causes
from waypost.beliefs.detectors.changes import renames, versions_kept_in_step
from waypost.beliefs.detectors.commands import working_commands
from waypost.beliefs.detectors.commit_style import commit_style
from waypost.beliefs.detectors.finding import Detector
from waypost.beliefs.detectors.fixes import fixes
from waypost.beliefs.detectors.instructions import instructions
from waypost.beliefs.detectors.notes import notes
from waypost.beliefs.detectors.pitfalls import pitfalls
from waypost.beliefs.detectors.refusals import refusals
from waypost.beliefs.detectors.reminders import reminders
from waypost.beliefs.detectors.reversals import reversals
from waypost.beliefs.detectors.together import changed_together

DETECTORS: tuple[Detector, ...] = (
    instructions,
    reversals,
    reminders,
    refusals,
    notes,
    borne_out_causes,
    fixes,
    working_commands,
    pitfalls,
    commit_style,
    renames,
    versions_kept_in_step,
    changed_together,
)

VERSION = 6
"""Raise it with any change to what the detectors find; stores then scan their events again."""
