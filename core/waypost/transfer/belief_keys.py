"""A belief is tied to its evidence by digests of row numbers, which a merge changes.

A digest cannot be taken apart, so the detectors say again what each was made of.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from waypost.beliefs.detectors.proposals import part_of
from waypost.beliefs.scan import findings
from waypost.beliefs.tally import keys_of
from waypost.events import queries
from waypost.store.bulk import chunks
from waypost.transfer.merge import Merge


def keys_here(merge: Merge, filed: Mapping[bytes, int]) -> dict[int, list[bytes]]:
    """For each belief of the export, the keys that it has under this store's numbers."""
    there = {new: old for old, new in merge.numbering.local["event"].items()}
    projects = defaultdict(list)
    for old, new in merge.numbering.local["project"].items():
        projects[new].append(old)
    keys = defaultdict(list)
    for some in chunks(sorted(there) if filed else ()):
        events = sorted(queries.by_number(merge.db, some).values(), key=lambda event: event.id)
        for event, finding in findings(merge.db, events):
            theirs = finding
            if finding.proposal:
                theirs = replace(finding, part=part_of(there.get(finding.proposal, 0)))
            for project in projects[event.project_id]:
                moved = replace(event, id=there.get(event.id, 0), project_id=project)
                for old_key, key in zip(
                    keys_of(moved, theirs), keys_of(event, finding), strict=True
                ):
                    if old_key in filed:
                        keys[filed[old_key]].append(key)
    return keys
