"""The rules that find candidates. To add one, write a `Detector` and list it here."""

from waypost.beliefs.detectors.finding import Detector

DETECTORS: tuple[Detector, ...] = ()

VERSION = 1
"""Raise it with any change to what the detectors find; stores then scan their events again."""
