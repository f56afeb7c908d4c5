"""A decision stays as it is when the detector behind it is gone."""

import pytest

from tests.hosts.hooking import LiveSession, told
from tests.support import ran, said, session
from waypost import Doubt, Kind, Status
from waypost.beliefs.detectors import listed as detectors
from waypost.beliefs.detectors.finding import Finding

NO_PROFILE = "Error: AWS_PROFILE is not set"
STEPS = ran("make deploy", NO_PROFILE, 2), said("don't mock the database"), ran("make docs")


def former(event, _):
    if event.failed:
        kind, claim = Kind.PITFALL, f'`make deploy` keeps failing with "{NO_PROFILE}".'
    elif event.command:
        kind, claim = Kind.COMMAND, "Build the manual with `make docs`."
    else:
        kind, claim = Kind.PREFERENCE, "Do not mock the database."
    yield Finding(
        kind=kind,
        claim=claim,
        evidence=(event,),
        strength=0.5,
        command=event.command,
        signatures=event.signatures,
    )


@pytest.fixture
def upgrade(wp, monkeypatch):
    """The store has b1, b2 and b3 from a detector that is gone once this is called."""
    current = detectors.DETECTORS
    monkeypatch.setattr(detectors, "DETECTORS", [former])
    wp.record(event for day in range(3) for event in session(f"s{day}", *STEPS, day=day))

    def rescan():
        monkeypatch.setattr(detectors, "DETECTORS", current)
        wp.rebuild()

    return rescan


def state(wp):
    return {
        b.ref: (b.claim, b.status, b.evidence, b.sessions, b.signatures, b.merged_into)
        for b in wp.beliefs.list(None)
    }


@pytest.mark.parametrize("decide", ["promote", "reject", "snooze"])
def test_a_decided_belief_stays_whole_and_an_undecided_one_goes(wp, upgrade, decide):
    getattr(wp.beliefs, decide)(["b1", "b2"])
    before = state(wp)
    upgrade()
    assert state(wp) == {ref: before[ref] for ref in ("b1", "b2")}


def test_a_promoted_pitfall_goes_on_giving_its_hint(wp, repo, upgrade):
    wp.beliefs.promote("b1")
    upgrade()
    assert wp.beliefs.get("b1").command == "make deploy"
    assert "[b1]" in told(LiveSession(repo).shell("make deploy", NO_PROFILE, 2))
    (item,) = (item for layer in wp.brief().layers for item in layer.items if item.ref == "b1")
    assert item.reason == "a promoted pitfall, seen in 3 sessions"


@pytest.mark.parametrize("leader_is_decided", [True, False])
def test_a_merged_belief_stays_merged(wp, upgrade, leader_is_decided):
    wp.beliefs.merge("b1", "b3")
    if leader_is_decided:
        wp.beliefs.promote("b1")
    upgrade()
    assert (wp.beliefs.get("b3").merged_into, wp.beliefs.list()) == ("b1", [])


def test_what_was_rejected_is_not_listed_again_by_another_detector(wp, upgrade):
    wp.beliefs.reject("b2")
    upgrade()
    wp.record(session("later", said("Never mock the database."), day=9))
    rejected = wp.beliefs.get("b2")
    assert (wp.beliefs.list(), rejected.status, rejected.sessions) == ([], Status.REJECTED, 4)


def test_a_command_that_kept_failing_is_challenged_only_once_it_passes(wp, upgrade):
    wp.beliefs.promote("b1")
    upgrade()
    wp.record(session("still", STEPS[0], day=8))
    assert wp.beliefs.get("b1").status is Status.PROMOTED
    wp.record(session("mended", ran("make deploy", "deployed"), day=9))
    assert wp.beliefs.get("b1").challenges[0].doubt is Doubt.PASSES
