import json

import pytest

from tests.hosts.hooking import LiveSession, told
from tests.support import edited, ran, said, session
from waypost import Doubt, Kind, RefusedError, Status

NO_SCRIPT = 'npm error Missing script: "test"'
RED = "FAIL src/cart.test.ts\nAssertionError: expected 3 to be 4\nTests: 1 failed, 9 passed"
NO_MODULE = "Error: Cannot find module '@shop/core'"


def promote(wp, kind):
    belief = next(belief for belief in wp.beliefs.list() if belief.kind is kind)
    wp.beliefs.promote(belief.ref, force=True)
    return belief.ref


def status(wp, ref):
    return wp.beliefs.get(ref).status


def is_briefed(wp, ref):
    return f"[{ref}]" in wp.brief().text


@pytest.fixture
def command(wp):
    wp.record(session("a", ran("npm test", "10 passed")))
    claim = "Run the tests with `npm test`."
    return wp.beliefs.write(claim, kind=Kind.COMMAND, evidence=["e1"]).refs[0]


@pytest.fixture
def fix(wp):
    steps = ran("npm test", NO_MODULE, 1), ran("npm run build"), ran("npm test", "10 passed")
    wp.record(session("a", *steps, day=1))
    return promote(wp, Kind.FIX)


@pytest.fixture
def npm(wp):
    wp.record(session("a", said("Always use npm.")))
    return promote(wp, Kind.PREFERENCE)


def say_pnpm(wp, day=1):
    wp.record(session(f"day {day}", said("From now on, use pnpm."), day=day))
    return next(belief for belief in wp.beliefs.list(None) if "pnpm" in belief.claim)


def test_a_command_that_breaks_leaves_the_brief_until_it_passes_again(wp, command):
    wp.record(session("b", ran("npm test", NO_SCRIPT, 1), day=2))
    (challenged,) = wp.beliefs.list(Status.CHALLENGED)
    assert (challenged.ref, challenged.challenges[0].doubt) == (command, Doubt.FAILS)
    assert wp.show(challenged.challenges[0].ref).output == NO_SCRIPT
    dropped = [item for layer in wp.brief().layers for item in layer.dropped]
    assert [(item.ref, item.reason[:11]) for item in dropped] == [(command, "challenged:")]
    assert wp.status().challenged == 1

    wp.rebuild()
    assert status(wp, command) is Status.CHALLENGED
    wp.record(session("c", ran("npm test", "11 passed"), day=3))
    assert is_briefed(wp, command)


def test_red_tests_are_the_command_doing_its_job_until_three_sessions_are_red(wp, command):
    for day, expected in ((1, Status.PROMOTED), (2, Status.PROMOTED), (3, Status.CHALLENGED)):
        wp.record(session(f"s{day}", edited("src/cart.ts"), ran("npm test", RED, 1), day=day))
        assert status(wp, command) is expected


def test_an_older_session_that_is_imported_late_challenges_nothing(wp, command):
    wp.record(session("old", ran("npm test", NO_SCRIPT, 1), day=-30))
    assert is_briefed(wp, command)


def test_standing_by_a_belief_answers_the_challenge_but_not_the_next(wp, command):
    wp.record(session("b", ran("npm test", NO_SCRIPT, 1), day=2))
    since = wp.beliefs.get(command).promoted_at
    wp.beliefs.promote(command)
    assert is_briefed(wp, command)
    assert wp.beliefs.get(command).promoted_at == since
    wp.history.undo()
    assert status(wp, command) is Status.CHALLENGED
    wp.beliefs.promote(command)
    wp.record(session("c", ran("npm test", NO_SCRIPT, 1), day=3))
    assert status(wp, command) is Status.CHALLENGED


def test_the_return_of_a_known_error_challenges_neither_its_fix_nor_the_command(wp, command, fix):
    wp.record(session("b", ran("npm test", NO_MODULE, 1), day=2))
    assert is_briefed(wp, fix)
    assert is_briefed(wp, command)


def test_a_fix_that_was_applied_in_vain_is_challenged_and_no_longer_hinted(wp, repo, fix):
    assert "known fix" in told(LiveSession(repo).shell("npm test", NO_MODULE, 1))
    steps = ran("npm test", NO_MODULE, 1), ran("npm run build"), ran("npm test", NO_MODULE, 1)
    wp.record(session("b", *steps, day=2))
    assert "the error stayed" in wp.beliefs.get(fix).challenges[0].reason
    assert told(LiveSession(repo).shell("npm test", NO_MODULE, 1)) == ""


def test_what_a_claim_warns_against_may_fail(wp):
    ref = wp.beliefs.write("Run `uv run pytest`, not `pytest`.").refs[0]
    wp.record(session("a", ran("pytest", "bash: pytest: command not found", 127)))
    assert is_briefed(wp, ref)
    wp.record(session("a", ran("uv run pytest -x", "bash: uv: command not found", 127), day=1))
    assert not is_briefed(wp, ref)


@pytest.mark.parametrize(
    ("claim", "file", "with_it", "without_it"),
    [
        ("Seed the database with scripts/seed.sh.", "scripts/seed.sh", "", None),
        ("Run `./ci/check --fast` before a push.", "ci/check", "", None),
        ("Lint with `pnpm run lint:all`.", "package.json", {"lint:all": "x"}, {"lint": "x"}),
        ("Use `test:env` for tests.", "package.json", {"test:env": "x"}, {}),
        ("Check with `make verify`.", "Makefile", "all verify: x\n", "all:\n\t./verify\n"),
        ("Check with `just ci`.", "justfile", "ci *args:\n  x\n", "circle:\n  x\n"),
        ("Run `mise run test:ci`.", "mise.toml", '[tasks."test:ci"]\r\n', "[tasks.test]\r\n"),
    ],
)
def test_a_belief_is_challenged_for_as_long_as_what_it_names_is_gone(
    wp, repo, claim, file, with_it, without_it
):
    def write(content):
        (repo / file).parent.mkdir(exist_ok=True)
        if content is None:
            (repo / file).unlink()
        else:
            text = content if isinstance(content, str) else json.dumps({"scripts": content})
            (repo / file).write_text(text)

    write(with_it)
    ref = wp.beliefs.write(claim).refs[0]
    assert is_briefed(wp, ref)

    write(without_it)
    assert wp.beliefs.get(ref).challenges[0].doubt is Doubt.GONE
    assert not is_briefed(wp, ref)
    assert LiveSession(repo).start() == wp.brief().text

    write(with_it)
    assert status(wp, ref) is Status.PROMOTED


def test_a_file_that_was_never_seen_here_is_not_missed(wp):
    assert is_briefed(wp, wp.beliefs.write("Settings are in config/app.toml.").refs[0])


def test_the_user_saying_otherwise_shows_both_and_the_choice_supersedes_one(wp, npm):
    pnpm = say_pnpm(wp)
    assert (pnpm.status, pnpm.rivals) == (Status.CANDIDATE, (npm,))
    assert [(c.doubt, c.ref) for c in wp.beliefs.get(npm).challenges] == [
        (Doubt.CONTRADICTED, pnpm.ref)
    ]
    assert "npm" not in wp.brief().text.partition("## Handoff")[0]
    with pytest.raises(RefusedError, match=f"supersedes {npm}"):
        wp.beliefs.promote(pnpm.ref)

    wp.beliefs.promote(pnpm.ref, force=True)
    old, new = wp.beliefs.get(npm), wp.beliefs.get(pnpm.ref)
    assert (old.status, old.superseded_by) == (Status.SUPERSEDED, new.ref)
    assert old.promoted_at < old.ended_at == new.promoted_at
    assert (is_briefed(wp, new.ref), is_briefed(wp, npm)) == (True, False)

    wp.history.undo()
    assert (status(wp, npm), status(wp, new.ref)) == (Status.CHALLENGED, Status.CANDIDATE)


def test_rejecting_what_was_said_otherwise_clears_the_challenge(wp, npm):
    wp.beliefs.reject(say_pnpm(wp).ref)
    assert is_briefed(wp, npm)


def test_saying_the_first_thing_again_clears_the_challenge(wp, npm):
    say_pnpm(wp)
    wp.record(session("c", said("Always use npm."), day=2))
    assert is_briefed(wp, npm)


def test_a_superseded_preference_returns_to_the_queue_when_it_is_said_again(wp, npm):
    pnpm = say_pnpm(wp).ref
    wp.beliefs.promote(pnpm, force=True)
    wp.record(session("c", said("Always use npm."), day=2))
    assert (status(wp, npm), status(wp, pnpm)) == (Status.CANDIDATE, Status.CHALLENGED)


def test_both_can_be_kept(wp, npm):
    pnpm = say_pnpm(wp).ref
    wp.beliefs.promote(pnpm, force=True, keep_both=True)
    assert is_briefed(wp, npm)
    assert is_briefed(wp, pnpm)


def test_two_statements_that_wait_stand_in_each_others_way(wp):
    wp.record(session("a", said("Always use npm.")))
    pnpm = say_pnpm(wp)
    (npm,) = pnpm.rivals
    assert wp.beliefs.get(npm).rivals == (pnpm.ref,)
    wp.beliefs.promote(pnpm.ref, replaces=npm)
    assert wp.beliefs.list() == []


def test_a_belief_can_replace_one_that_no_rule_sees_as_its_opposite(wp):
    old = wp.beliefs.write("Deploys go through the Tuesday train.").refs[0]
    new = wp.beliefs.write("Anyone may ship at will.", promote=False).refs[0]
    wp.beliefs.promote(new, replaces=old)
    assert wp.beliefs.get(old).superseded_by == new
