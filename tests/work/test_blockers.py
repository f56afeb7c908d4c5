import pytest

from tests.support import git
from waypost import InputError

DOWN, ON_WINDOWS = "CI is down", "CI is down on Windows"


@pytest.mark.parametrize("texts", [(DOWN, ON_WINDOWS), (ON_WINDOWS, DOWN), ("a b", "b a")])
@pytest.mark.parametrize("by_ref", [True, False])
def test_the_blocker_that_is_named_is_the_one_that_closes(wp, texts, by_ref):
    first, second = map(wp.goals.block, texts)
    wp.goals.unblock(first.ref if by_ref else first.text)
    assert [note.ref for note in wp.goals.blockers()] == [second.ref]


def test_a_blocker_stays_in_the_brief_however_many_come_and_go(wp):
    wp.goals.block(DOWN)
    for number in range(21):
        wp.goals.unblock(wp.goals.block(f"Waiting for review {number}").ref)
    assert DOWN in wp.brief().text


def test_a_blocker_is_in_the_brief_of_a_branch_that_has_nothing_else(wp, repo):
    git(repo, "switch", "-c", "tax")
    wp.goals.block(DOWN)
    assert DOWN in wp.brief().text
    git(repo, "switch", "main")
    assert DOWN not in wp.brief().text


def test_words_that_fit_two_blockers_close_neither(wp):
    for text in (ON_WINDOWS, "CI is down on macOS"):
        wp.goals.block(text)
    with pytest.raises(InputError, match="Several blockers"):
        wp.goals.unblock(DOWN)
    assert wp.goals.unblock("windows").text == ON_WINDOWS
