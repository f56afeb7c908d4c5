"""Calls that Waypost no longer makes in this form, and that a program of a user's still may."""

import pytest

from tests.support import said, session
from waypost import EventType, Health, Home, RefKind, StoreError
from waypost.events.announcing import announce
from waypost.governance import doctor, doomed
from waypost.governance.forgetting import Forgetting
from waypost.store import schema, sqlite
from waypost_console import keys, typeahead
from waypost_console.cards import brief, project
from waypost_console.cli.areas import data, upkeep


def words(card):
    return "\n".join(paragraph.text.plain for paragraph in card)


def test_a_file_is_migrated_numbered_and_checked_through_a_bare_engine(tmp_path):
    home = Home.locate(tmp_path / "bare")
    engine = sqlite.make_engine(home.store)
    schema.make_current(engine=engine, home=home)
    with engine.execution_options(**{sqlite.WRITE_OPTION: True}).begin() as connection:
        assert sqlite.next_numbers(connection, "event", 3) == range(1, 4)
    engine.dispose()

    assert sqlite.schema_version(home.store) == schema.REVISIONS[-1]
    assert sqlite.scrub(home.store)
    assert doctor.check_store(home=home, damage=sqlite.damage(home.store)).health is Health.OK
    with pytest.raises(StoreError, match="newer Waypost"):
        schema.refuse_newer("9999", path=home.store)


def test_what_is_doomed_is_found_by_a_plain_text_and_named_by_its_kind(wp):
    memory = RefKind.MEMORY.number(wp.remember("The otter lives in staging").ref)
    rule = wp.rules.add("Keep commits small.", reason="the otter asked")
    found = doomed.Doomed()
    with wp._workspace.store.read() as db:
        doomed.add_matching(db, found, text="OTTER")
    assert (found.memories, found.rules) == ({memory}, set())
    assert found.reasons == {RefKind.OPERATION.number(rule.ref)}


def test_forgetting_works_without_generated_documents(wp):
    ref = wp.remember("The otter lives in staging").ref
    forgetting = Forgetting(wp._workspace, wp._coordinator, lambda: None)
    assert forgetting.preview([ref]).memories == forgetting.forget([ref]).memories == [ref]
    assert wp.recall("otter") == []


def test_an_operation_is_announced_after_its_commit(wp):
    operation = wp.edit(wp.rules.add("Keep commits tiny.").refs[0], "Keep commits small.")
    assert announce(wp._workspace, operation, EventType.RULE_ON) is operation
    assert [event.text for event in wp.events.list()] == [
        "Keep commits small.",
        "Keep commits tiny.",
    ]


def test_the_brief_and_the_sessions_are_drawn_from_themselves_alone(wp):
    wp.record(session("one", said("Add a cart")) + session("two", said("Add a till"), day=1))
    rule = wp.rules.add("Keep commits small.").refs[0]
    assert f"Keep commits small. [{rule}]" in words(brief.exact_text(wp.brief()))
    assert rule in words(brief.reasons(wp.brief()))
    assert "2 sessions" in words(project.sessions_by_host(wp.sessions.list()))


def test_what_moved_is_still_found_in_its_first_place():
    assert (keys.TypeAhead, upkeep.forget) == (typeahead.TypeAhead, data.forget)
