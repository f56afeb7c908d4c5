"""The rules that find candidates. To add one, write a `Detector` and list it here.

A detector earns its place only if four in five of its candidates are worth promoting as worded.
"""

from waypost.beliefs.detectors.finding import Detector
from waypost.beliefs.detectors.fixes import fixes
from waypost.beliefs.detectors.instructions import instructions

DETECTORS: tuple[Detector, ...] = (instructions, fixes)

VERSION = 8
"""Raise it with any change to what the detectors find; stores then scan their events again."""
