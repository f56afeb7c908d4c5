"""One belief, however it is worded: by the embedding model, or by an agent's proposal."""

import pytest

from tests.support import bytes_under, ran, said, session
from waypost import Kind, Status

REQUESTS = ("update the changelog", "could you add an entry to the changelog?")
RULES = ("Never add comments to every line", "Never comment each line of code")
APART = (
    *("Always use npm", "Always use pnpm", "Always deploy to staging"),
    *("Always deploy to production", "Never edit generated files", "Never commit generated files"),
    *("Prefer relative imports", "Prefer absolute imports", "Always sign tags", "Never sign tags"),
    *("Always seed before migrating", "Always seed after migrating"),
    *("Always write commit messages in English", "Always write commit messages in German"),
)


def say(wp, *messages):
    for day, text in enumerate(messages):
        wp.record(session(f"s{day}", said(text), day=day))


def state(wp):
    return [(b.ref, b.status, b.claim, b.sessions) for b in wp.beliefs.list(None)]


def test_without_the_model_paraphrases_stay_apart(wp):
    say(wp, *REQUESTS, *RULES)
    wp.sync()
    assert [belief.sessions for belief in wp.beliefs.list()] == [1, 1]


def test_a_request_made_again_in_other_words_is_listed_and_keeps_its_ref(wp, model, monkeypatch):
    say(wp, *REQUESTS)
    assert state(wp) == []
    wp.sync()
    joined = state(wp)
    assert joined == [("b1", Status.CANDIDATE, "Update the changelog.", 2)]
    monkeypatch.setenv("WAYPOST_EMBEDDINGS", "off")
    wp.rebuild()
    assert state(wp) == joined


@pytest.mark.parametrize("decide", ["promote", "reject"])
def test_a_paraphrase_joins_the_belief_that_was_decided_on(wp, model, decide):
    say(wp, *RULES)
    getattr(wp.beliefs, decide)("b2")
    wp.sync()
    joined = state(wp)
    assert (wp.beliefs.get("b1").merged_into, wp.beliefs.get("b2").sessions) == ("b2", 2)
    assert wp.beliefs.get("b2").claim == f"{RULES[1]}."
    wp.rebuild()
    wp.sync()
    assert state(wp) == joined


def test_opposed_and_neighbouring_claims_are_never_joined(wp, model):
    say(wp, *APART)
    wp.sync()
    assert {b.claim for b in wp.beliefs.list()} == {f"{claim}." for claim in APART}


def test_forgetting_one_wording_undoes_the_join(wp, model, home):
    say(wp, *RULES)
    wp.sync()
    wp.forget(matching="each line of")
    wp.sync()
    assert [(b.claim, b.sessions) for b in wp.beliefs.list()] == [(f"{RULES[0]}.", 1)]
    assert b"each line of" not in bytes_under(home)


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
