"""Rules as people really put them: in passing, as questions, with typos, and by pointing."""

import pytest

from tests.support import ClaudeSession, edited, ran, replied, said, session
from waypost import Kind

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was"
    " a file edit, the new_string was NOT written to the file). To tell you how to proceed, the"
    " user said:\n"
)
WORK = (said("Add a discount field"), edited("src/orders.rs"), replied("Done."))

RULES = {
    "alwyas run cargo fmt before pushing pls": "Always run cargo fmt before pushing.",
    "ugh stop using pip, this is a uv project": "Avoid using pip.",
    "looks good but don't add comments to every line": "Do not add comments to every line.",
    "we dont use lombok in this codebase": "We do not use lombok in this codebase.",
    "why are you using maven? this is a gradle project": "Use gradle.",
    "didn't we agree to keep controllers thin?": "Keep controllers thin.",
    "dont touch the generated stubs, they get overwritten by this script": (
        "Do not touch the generated stubs."
    ),
    "hm, I'd rather you didn't amend commits": "Do not amend commits.",
    "no emojis in commit messages please": "Avoid emojis in commit messages.",
    "FYI the integration tests need docker running": "The integration tests need docker running.",
    "btw you need to source .env before running pytest": "Source .env before running pytest.",
    "all new endpoints need an openapi entry": "All new endpoints need an openapi entry.",
    "it's `make check`, not `make test`": "Use `make check`, not `make test`.",
    "nope. schema changes go through alembic": "Schema changes go through alembic.",
    "commit messages should be in english": "Commit messages should be in english.",
    "please remember that i use fish": "The user uses fish.",
    "no, the staging db is on port 5433": "The staging db is on port 5433.",
    "ok lets go with sqlx": "Use sqlx.",
}
NO_RULES = (
    "Add retries to the client. Never retry a failed payment.",
    "Fix the parser. Don't add new dependencies.",
    "no, the button should be blue",
    "no, tests should pass now",
    "no results in the table",
    "don't delete the test",
    "don't run the tests, I'll do it",
    "don't commit the changes, I want to review first",
    "we never reset the counter, so it overflows",
    "the user clicks save, always get a 500",
    "I prefer blue for the header",
    "remember the bug from yesterday? it's back",
    "don't forget to remove the debug print",
    "remember to close PAY-1234",
    "when the cart is empty, never show the banner",
    "never use unsafe here, unless this is hot",
    "# Plan\n" + "Move the handler. " * 90 + "\nAlways return 404 for a missing order.",
)


def claims(wp):
    return [belief.claim for belief in wp.beliefs.list() if belief.kind is not Kind.COMMAND]


def learned(wp, tmp_path, *transcripts):
    wp.transcripts.import_([each.save(tmp_path / "transcripts") for each in transcripts], here=True)
    return claims(wp)


def refusing(transcript, tool, arguments, reason):
    return transcript.user("Get on with it").tool(tool, arguments, REFUSED + reason, error=True)


def test_rules_are_found_in_the_words_that_people_use(wp):
    wp.record(e for n, typed in enumerate(RULES) for e in session(f"s{n}", *WORK, said(typed)))
    assert sorted(claims(wp)) == sorted(RULES.values())


def test_what_belongs_to_one_task_is_no_rule(wp):
    wp.record(e for n, typed in enumerate(NO_RULES) for e in session(f"s{n}", *WORK, said(typed)))
    assert claims(wp) == []


@pytest.mark.parametrize(
    ("command", "reason", "claim"),
    [
        ("docker compose down -v", "never run that again!", "Never run `docker compose down -v`."),
        ("git push --force", "don't ever do that", "Never run `git push --force`."),
        ("pip install httpx", "use uv", "Use uv, not pip."),
    ],
)
def test_the_refused_command_is_the_subject(wp, repo, tmp_path, command, reason, claim):
    transcript = refusing(ClaudeSession(repo), "Bash", {"command": command}, reason)
    assert learned(wp, tmp_path, transcript) == [claim]


def test_the_refused_file_is_the_subject(wp, repo, tmp_path):
    edit = {"file_path": f"{repo}/db/schema.sql", "old_string": "a", "new_string": "b"}
    transcript = refusing(ClaudeSession(repo), "Edit", edit, "never edit that file by hand")
    assert learned(wp, tmp_path, transcript) == ["Never edit `db/schema.sql` by hand."]


def test_no_subject_is_guessed_among_several(wp):
    wp.record(session("a", edited("a.sql"), edited("b.sql"), said("never edit that file")))
    assert claims(wp) == []


def test_the_tool_named_in_a_refusal_is_learned_in_any_language(wp, repo, tmp_path):
    reason = "nein, bitte mit gradlew"
    transcript = refusing(ClaudeSession(repo), "Bash", {"command": "mvn test"}, reason)
    transcript.bash("./gradlew test", "BUILD SUCCESSFUL")
    assert learned(wp, tmp_path, transcript) == ["Use `./gradlew test` rather than `mvn test`."]


def test_a_push_stopped_in_two_sessions_is_to_be_asked_for(wp, repo, tmp_path):
    first, second = (
        refusing(ClaudeSession(repo, day=day), "Bash", {"command": f"git push origin b{day}"}, "hm")
        for day in (0, 1)
    )
    assert learned(wp, tmp_path, first) == []
    (claim,) = learned(wp, tmp_path, second)
    assert claim.startswith("Ask before running `git push`")


def test_a_request_after_a_revert_is_a_correction(wp):
    wp.record(session("a", edited("main.rs"), said("write migrations in plain SQL")))
    assert claims(wp) == []
    reverted = (edited("main.rs"), ran("git restore main.rs"))
    wp.record(session("b", *reverted, said("keep fixtures out of the src folder"), day=1))
    assert claims(wp) == ["Keep fixtures out of the src folder."]


def test_the_agents_promise_words_a_rule_but_auto_does_not_promote_it(wp):
    promise = replied("Understood. From now on I'll wrap each migration in a transaction.")
    for day in range(3):
        wp.record(session(f"s{day}", said("good, always do it that way"), promise, day=day))
    assert claims(wp) == ["Wrap each migration in a transaction."]
    assert wp.beliefs.due_by_policy() == []


@pytest.mark.parametrize(
    ("first", "second", "claim"),
    [
        (
            "did you run clippy?",
            "you forgot to lint",
            "Run the linter before calling a change done",
        ),
        ("where are the tests?", "can u add a test for it", "Add tests along with a change"),
        ("changelog is missing, add a changelog entry", "you forgot the changelog", "Update the c"),
        ("run make proto", "did you run `make proto`?", "Run `make proto` after a change"),
        ("is the api spec up to date?", "regen the api spec pls", "Update the api spec"),
        ("restart the celery worker", "you need to restart the celery wroker", "Restart the c"),
        ("why did you mock the database?", "dont mock the database", "Do not mock the database"),
    ],
)
def test_what_must_be_asked_for_again_is_one_candidate(wp, first, second, claim):
    wp.record(session("a", *WORK, said(first)))
    assert claims(wp) == []
    wp.record(session("b", *WORK, said(second), day=1))
    (belief,) = wp.beliefs.list()
    assert (belief.claim[: len(claim)], belief.sessions) == (claim, 2)


def test_a_chore_that_the_agent_had_done_is_no_lesson(wp):
    for day in range(2):
        steps = (*WORK, ran("cargo clippy"), said("did you run clippy?"))
        wp.record(session(f"s{day}", *steps, day=day))
    assert claims(wp) == []


def test_a_check_that_the_user_had_to_report_failing_is_one_to_run(wp):
    red = ran("./gradlew integrationTest", "OrderIT > saves() FAILED\nBUILD FAILED", 1)
    green = ran("./gradlew test", "BUILD SUCCESSFUL")
    wp.record(session("a", edited("Order.kt"), green, said("the ITs are failing now"), red))
    (claim,) = claims(wp)
    assert claim.startswith("Also run `./gradlew integrationTest` before")


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ("actually you can use lombok after all", []),
        ("forget what I said about lombok", []),
        ("I changed my mind, always use lombok", ["Always use lombok."]),
        ("actually you can use lombok this time", ["Never use lombok."]),
        ("never mind", ["Never use lombok."]),
    ],
)
def test_a_rule_can_be_taken_back_many_turns_later(wp, later, left):
    wp.record(session("a", said("never use lombok"), *WORK, *WORK, said(later)))
    assert claims(wp) == left


def test_unrelated_rules_do_not_block_each_other(wp):
    rules = (
        *("Always use pnpm, not npm", "Always publish the library to npm", "Never push secrets"),
        *("Always push", "Always use spaces", "Always use tabs in Makefiles"),
        *("Always use ruff", "Always use black"),
    )
    wp.record(e for n, rule in enumerate(rules) for e in session(f"s{n}", said(rule)))
    assert [belief.rivals for belief in wp.beliefs.list()] == [()] * len(rules)
