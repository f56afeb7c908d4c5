"""The layers that draw on more than the latest work. Their items are quoted as data."""

from collections.abc import Iterator

from waypost.experience.advisories import advisories as drawn
from waypost.reentry.compose import Item
from waypost.reentry.layers.ranks import Rank
from waypost.reentry.sources import Sources


def advisories(sources: Sources) -> Iterator[Item]:
    for advisory in drawn(sources.experience, sources.beliefs):
        yield Item("advisories", advisory.ref, advisory.text, Rank.ADVISORY, advisory.reason)
