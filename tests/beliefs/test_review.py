from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, strategies as st

from tests.support import START, briefly, edited, ran, said, session, with_store
from waypost import InputError, NotFoundError, RefusedError, Status, Waypost
from waypost.beliefs.detectors import listed as detectors

LINT = said("Always run the linter before committing.")
TABS = said("Never use tabs in YAML files.")
MISSING = ran("npm test", "sh: 1: vitest: not found", 127)
FIXED = (MISSING, ran("npm ci"), ran("npm test", "Tests  4 passed (4)"))


def of_kind(wp, kind, status=Status.CANDIDATE):
    return [belief for belief in wp.beliefs.list(status) if belief.kind is kind]


def test_a_standing_instruction_said_once_can_be_promoted_briefed_and_undone(wp):
    wp.record(session("a", LINT))
    (belief,) = wp.beliefs.list()
    assert [gate.name for gate in belief.gates if gate.passed] == [
        *"confidence reinforcements sessions evidence contradiction duplicate".split()
    ]
    wp.beliefs.promote(belief.ref)
    assert f"{belief.claim} [{belief.ref}]" in wp.brief().text
    wp.history.undo()
    assert wp.beliefs.list() == [belief]
    assert f"[{belief.ref}]" not in wp.brief().text


def test_a_near_duplicate_reinforces_and_a_rejection_holds_against_it(wp):
    wp.record(session("a", LINT))
    wp.beliefs.reject("b1")
    wp.record(session("b", said("always run the linter before commiting"), day=1))
    assert wp.beliefs.list() == []
    assert (wp.beliefs.get("b1").sessions, wp.beliefs.get("b1").status) == (2, Status.REJECTED)


def test_a_contradiction_of_a_promoted_belief_fails_its_gate_even_in_one_request(wp):
    wp.record(session("a", said("Always use npm to install packages.")))
    wp.record(session("b", said("Always use pnpm to install packages."), day=1))
    with pytest.raises(RefusedError, match="contradicts b2"):
        wp.beliefs.promote(["b1", "b2"])
    assert len(wp.beliefs.list()) == 2


def test_a_candidate_that_repeats_a_rule_fails_its_gate(wp):
    wp.rules.add(LINT["text"])
    wp.record(session("a", LINT))
    assert [gate.figure for gate in wp.beliefs.get("b1").failed_gates] == ["repeats r1"]


def test_a_snoozed_candidate_returns_when_its_time_is_up(repo):
    now = [START]
    with Waypost.open(project=repo, clock=lambda: now[0]) as wp:
        wp.record(session("a", LINT))
        wp.beliefs.snooze("b1", days=3)
        assert wp.beliefs.list() == []
        now[0] += timedelta(days=3)
        assert [belief.ref for belief in wp.beliefs.list()] == ["b1"]


def test_a_merged_belief_lends_its_evidence_now_and_later_until_that_is_undone(wp):
    wp.record([*session("a", LINT), *session("b", TABS, day=1)])
    wp.beliefs.merge("b1", "b2")
    wp.record(session("c", TABS, day=2))
    (kept,) = wp.beliefs.list()
    assert (kept.ref, kept.sessions, len(kept.evidence)) == ("b1", 3, 3)
    with pytest.raises(RefusedError, match="merged into b1"):
        wp.beliefs.promote("b2")
    wp.history.undo()
    assert {belief.ref: belief.sessions for belief in wp.beliefs.list()} == {"b1": 1, "b2": 2}


def test_only_a_promoted_belief_can_be_retired(wp):
    wp.record(session("a", LINT))
    with pytest.raises(RefusedError, match="reject it instead"):
        wp.beliefs.retire("b1")
    wp.beliefs.promote("b1")
    wp.beliefs.retire("b1")
    assert "[b1]" not in wp.brief().text


def test_the_operator_writes_a_belief_from_any_event(wp):
    wp.record(session("a", edited("shop/cart.py")))
    operation = wp.beliefs.write("Carts\nlive in Redis.", evidence=["e1"])
    belief = wp.show(operation.refs[0])
    assert (belief.claim, belief.status, belief.evidence) == (
        "Carts live in Redis.",
        "promoted",
        ("e1",),
    )
    with pytest.raises(NotFoundError, match="e7"):
        wp.beliefs.write("Anything.", evidence=["e7"])
    with pytest.raises(InputError, match="empty"):
        wp.beliefs.write(" \n")


def test_the_same_lesson_from_two_merged_projects_is_one_candidate(wp, tmp_path):
    wp.record(session("a", *FIXED, LINT))
    with Waypost.open(project=tmp_path / "user") as other:
        other.record(session("b", *FIXED, LINT, day=1))
    alone = len(wp.beliefs.list())
    wp.projects.merge([str(tmp_path / "user")])
    assert [belief.sessions for belief in wp.beliefs.list()] == [2] * alone


def test_refs_and_decisions_survive_detectors_that_word_and_order_things_anew(wp, monkeypatch):
    wp.record([*session("a", LINT, TABS, *FIXED), *session("b", *FIXED, day=1)])
    wp.beliefs.promote("b1")
    wp.beliefs.reject("b2")
    before = {belief.ref: belief for belief in wp.beliefs.list(None)}

    def reworded(detect):
        return lambda event, earlier: [
            replace(found, claim=found.claim[::-1], wording="", topic=found.topic[::-1])
            for found in detect(event, earlier)
        ]

    monkeypatch.setattr(detectors, "DETECTORS", [reworded(d) for d in detectors.DETECTORS[::-1]])
    wp.rebuild()

    after = {belief.ref: belief for belief in wp.beliefs.list(None)}
    assert {ref: (b.status, b.evidence) for ref, b in after.items()} == {
        ref: (b.status, b.evidence) for ref, b in before.items()
    }
    assert after["b1"].claim == before["b1"].claim
    assert after["b3"].claim != before["b3"].claim


@briefly(6)
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from([[LINT], [TABS], [MISSING], FIXED])),
        min_size=3,
        max_size=9,
    ),
    st.integers(1, 5),
)
def test_what_is_derived_does_not_depend_on_how_events_are_batched(tmp_path_factory, runs, size):
    events = [e for day, (name, steps) in enumerate(runs) for e in session(name, *steps, day=day)]
    folder = tmp_path_factory.mktemp("batches")
    with Waypost.open(project=folder, home=with_store(folder)) as wp:
        for start in range(0, len(events), size):
            wp.record(events[start : start + size])
        piecemeal = wp.beliefs.list(None), wp.sessions.list(), wp.brief()
        wp.rebuild()
        assert (wp.beliefs.list(None), wp.sessions.list(), wp.brief()) == piecemeal
