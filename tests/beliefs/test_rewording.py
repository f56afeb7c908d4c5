"""A proposal that repeats a waiting candidate words it anew."""

from tests.support import ran, said, session
from waypost import Kind, Status


def say(wp, *messages):
    for day, text in enumerate(messages):
        wp.record(session(f"s{day}", said(text), day=day))


def state(wp):
    return [(b.ref, b.status, b.claim, b.sessions) for b in wp.beliefs.list(None)]


def propose(wp, claim, kind=Kind.PREFERENCE, quote="never push to main"):
    return wp.proposals.add(claim, kind=kind, ref="e1", quote=quote).belief


def test_a_proposal_rewords_a_waiting_candidate_which_auto_then_leaves_alone(wp):
    say(wp, "never push to main")
    assert len(wp.beliefs.due_by_policy()) == 1
    better = "Never push to the main branch; open a pull request."
    assert (propose(wp, better).ref, wp.beliefs.due_by_policy()) == ("b1", [])
    wp.rebuild()
    assert state(wp) == [("b1", Status.CANDIDATE, better, 1)]
    assert wp.beliefs.due_by_policy() == []


def test_a_proposal_never_rewords_a_promoted_belief(wp):
    say(wp, "never push to main")
    wp.beliefs.promote("b1")
    assert propose(wp, "Do not push to main.").claim == "Never push to main."


def test_a_proposal_of_another_kind_or_sense_rewords_nothing(wp):
    say(wp, "never push to main")
    propose(wp, "Do not push to main.", Kind.FACT)
    propose(wp, "Always push to main.")
    propose(wp, "Push small fixes straight to main.")
    assert wp.beliefs.get("b1").claim == "Never push to main."


def test_a_proposal_rewords_a_fix_by_citing_its_failure(wp):
    failure = ran("pytest", "E   ModuleNotFoundError: No module named 'yaml'", 2)
    wp.record(session("a", failure, ran("uv sync"), ran("pytest")))
    better = "In a fresh checkout, run `uv sync` before `pytest`, or the yaml module is missing."
    fix = propose(wp, better, Kind.FIX, "No module named 'yaml'")
    assert (fix.claim, fix.command) == (better, "uv sync")
    assert [belief.kind for belief in wp.beliefs.list()].count(Kind.FIX) == 1
