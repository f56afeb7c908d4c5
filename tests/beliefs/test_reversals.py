"""What puts a model's claim in doubt once it is promoted, and what does not."""

import pytest

from tests.beliefs.claiming import claimed, promoted
from tests.support import ran, said, session
from waypost import Doubt, Kind, Status

OLD, NEW = "設定檔一律使用 YAML 格式。", "新的設定寫在 TOML 檔案裡。"


@pytest.fixture(params=[(OLD, NEW), ("Use npm, not pnpm.", "Use pnpm, not npm.")], ids=["zh", "en"])
def pair(wp, request):
    old = promoted(wp, request.param[0], Kind.PREFERENCE)
    quotes = ("I have changed my mind", "We no longer do that")
    for words in quotes:
        wp.record(session(words, said(words), day=1))
    return old, claimed(wp, request.param[1], Kind.PREFERENCE, quotes=quotes, reverses=old).ref


def test_a_reversal_challenges_the_belief_and_one_promotion_supersedes_it(wp, pair):
    old, new = pair
    (challenge,) = wp.beliefs.get(old).challenges
    assert (challenge.doubt, challenge.ref) == (Doubt.CONTRADICTED, new)
    assert f"[{old}]" not in wp.brief().text

    wp.beliefs.promote(new)
    assert (wp.beliefs.get(old).status, wp.beliefs.get(old).superseded_by) == ("superseded", new)
    assert f"[{new}]" in wp.brief().text
    wp.history.undo()
    assert [wp.beliefs.get(ref).status for ref in pair] == [Status.CHALLENGED, Status.CANDIDATE]


def test_rejecting_the_reversal_or_standing_by_the_belief_clears_the_challenge(wp, pair):
    old, new = pair
    wp.beliefs.reject(new)
    assert wp.beliefs.get(old).status is Status.PROMOTED
    wp.history.undo()
    wp.beliefs.promote(old)
    wp.rebuild()
    assert wp.beliefs.get(old).status is Status.PROMOTED
    assert wp.beliefs.get(new).rivals == (old,)


def test_both_can_be_kept(wp, pair):
    wp.beliefs.promote(pair[1], force=True, keep_both=True)
    assert [wp.beliefs.get(ref).status for ref in pair] == [Status.PROMOTED] * 2


def test_a_reversed_global_belief_yields_in_this_project_alone(wp):
    old = claimed(wp, OLD, Kind.PREFERENCE).ref
    wp.beliefs.promote(old, everywhere=True, force=True)
    new = claimed(wp, NEW, Kind.PREFERENCE, day=1, reverses=old).ref
    assert wp.beliefs.promote(new, force=True).refs == [new]
    assert [claim in wp.brief().text for claim in (OLD, NEW)] == [False, True]


def test_a_long_claim_or_an_exception_for_some_paths_contradicts_nothing_by_its_words(wp):
    old = promoted(wp, "Use pnpm to install packages.", Kind.PREFERENCE)
    long = "Use npm to install packages that are global tools, since the build image has no store "
    claimed(wp, long + "that is shared between its jobs.", Kind.PREFERENCE, day=1)
    claimed(wp, "Use yarn to install packages.", Kind.PREFERENCE, day=2, paths=("legacy/",))
    assert wp.beliefs.get(old).challenges == ()


def test_only_a_command_that_its_evidence_shows_working_challenges_a_claim_by_failing(wp):
    broken = ran("make lint", "make: *** No rule to make target 'lint'.  Stop.", 2)
    wp.record(session("a", said("那個指令壞掉了"), broken, ran("just lint", "all clean")))
    quotes = ("No rule to make target", "all clean")
    text = "`make lint` 已經壞了，請執行 `just lint`。"
    command = promoted(wp, text, Kind.COMMAND, quotes=quotes)
    procedure = promoted(wp, "Release by `just lint` and a tag.", Kind.PROCEDURE, quotes=quotes[1:])

    wp.record(session("b", broken, day=1))
    assert wp.beliefs.get(command).challenges == ()
    wp.record(session("c", ran("just lint", "sh: just: command not found", 127), day=2))
    assert [wp.beliefs.get(ref).status for ref in (command, procedure)] == [
        "challenged",
        "promoted",
    ]


def test_a_file_that_a_claim_gives_up_or_only_cites_may_go(wp, repo):
    (repo / "setup.py").touch()
    promoted(wp, "Packaging moved from setup.py to Hatch.", Kind.DECISION)
    promoted(wp, "Keep scripts short, such as setup.py is.")
    promoted(wp, "打包用 Hatch，不要修改 setup.py 檔案。")
    (repo / "setup.py").unlink()
    assert wp.beliefs.list(Status.CHALLENGED) == []


def test_a_later_proposal_brings_no_unreviewed_steps_to_a_promoted_belief(wp):
    (ref,) = wp.beliefs.write("Release from a clean checkout.", kind=Kind.PROCEDURE).refs
    other = claimed(wp, "Ship by tagging.", Kind.PROCEDURE, steps=("Push",), paths=("ops/",))
    wp.beliefs.merge(ref, other.ref)
    assert (wp.beliefs.get(ref).steps, wp.beliefs.get(ref).paths) == ((), ())
