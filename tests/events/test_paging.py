import random
import time
from datetime import date

import pytest
from hypothesis import given, strategies as st

from tests.support import ClaudeSession, edited, ran, said, session
from waypost import EventFilter, EventType
from waypost.events import paging, word_index
from waypost.events.facets import FacetIndex

FILES = [*(f"src/m{n}.py" for n in range(20)), "Docs\\Plan.md", 'a "b".txt', "100%_é.md"]
FILTERS = st.builds(
    EventFilter,
    types=st.sampled_from([(), (EventType.FILE_MODIFIED,), (EventType.TEST_RUN, EventType.NOTE)]),
    host=st.sampled_from(["", "", "Codex", "gemini", "nobody"]),
    session=st.sampled_from(["", "", "", "s2"]),
    file=st.sampled_from(["", "", ".py", "m1", "docs\\p", '"b"', "%_é", "nothing"]),
    failed=st.booleans(),
    text=st.sampled_from(["", "", "OO", "y", "test boom", "m1 .PY", "É", "%", "hm pytest", "zq"]),
)


def record_some(wp, days):
    chance = random.Random(days[0])
    for day in days:
        choices = [edited(*chance.sample(FILES, 2)) for _ in range(9)]
        choices += [ran("pytest", "boom", 1), ran("pytest"), {"type": "note", "text": "Hm."}]
        host = chance.choice(["codex", "gemini"])
        # Sessions share their times, so that the order rests on numbers too.
        wp.record(e | {"host": host} for e in session(f"n{day}", *choices, day=day % 2))


def said_in(event):
    return f"{event.summary} {event.text} {event.command} {event.output}".lower()


def meets(event, where):
    return (
        (not where.types or event.type in where.types)
        and where.host.lower() in ("", event.host)
        and where.session in ("", f"s{event.session_id}")
        and (not where.file or any(where.file in path.lower() for path in event.files))
        and (event.failed or not where.failed)
        and all(word in said_in(event) for word in where.text.lower().split())
    )


@pytest.mark.parametrize("most_sorted", [5, 20_000])
def test_pages_hold_every_match_once_even_of_events_not_yet_filed(wp, monkeypatch, most_sorted):
    monkeypatch.setattr(paging, "_MOST_SORTED", most_sorted)
    if most_sorted == 5:  # as on a long stream
        monkeypatch.setattr(paging, "_FIRST_TRIED", 1)
        monkeypatch.setattr(word_index, "SIZE", 4)
        monkeypatch.setattr(word_index, "INDEXED_FROM", 8)
    record_some(wp, [0, 1, 2])
    monkeypatch.setattr(FacetIndex, "consume", lambda *_: 1 / 0)
    record_some(wp, [3, 4])
    everything = wp.events.many(f"e{n}" for n in range(1, 61))

    @given(FILTERS)
    def check(where):
        expected = sorted((e for e in everything if meets(e, where)), key=lambda e: (e.at, e.id))
        forward, back = [], []
        while page := wp.events.list_forward(where, limit=7, after=(forward or [None])[-1]):
            forward += page
        while page := wp.events.list(where, limit=7, before=(back or [None])[-1]):
            back += page
        assert forward == back[::-1] == expected
        assert wp.events.count(where) == wp.events.count_after(0, where) == len(expected)

    check()


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="sets the time zone")
def test_activity_is_counted_by_local_day_and_follows_what_is_forgotten(wp, monkeypatch):
    def at(moment, step):
        return step | {"session": "one", "at": f"2025-03-{moment}:00Z"}

    wp.record([at("01T09:00", said("Start")), at("03T18:20", ran("make", "boom", 1))])
    wp.record([at("03T18:25", said("x" * 400)), at("03T18:40", said("Past midnight"))])
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "IST-5:30")
        time.tzset()
        days = wp.events.activity(2)
    time.tzset()
    assert [(d.day, d.events, d.failures) for d in days] == [
        (date(2025, 3, 3), 2, 1),
        (date(2025, 3, 4), 1, 0),
    ]
    assert days[0].recorded_tokens == 102
    before = wp.revision()
    wp.forget(["e2"])
    assert wp.revision() != before
    assert sum(day.failures for day in wp.events.activity()) == 0


def test_the_sizes_of_requests_are_summed_as_the_host_reported_them(wp, repo, tmp_path):
    log = ClaudeSession(repo).user("Go")
    for tokens in (1000, 2500):
        words = [{"type": "text", "text": f"At {tokens}."}]
        log.line("assistant", message={"content": words, "usage": {"input_tokens": tokens}})
    wp.transcripts.import_([log.save(tmp_path / "logs")])
    assert sum(day.request_tokens for day in wp.events.activity()) == 3500


def test_a_session_is_live_until_it_ends_or_falls_silent(wp):
    wp.record(session("old", said("Long ago"), day=-4000))
    wp.record(said("Now") | {"session": name} for name in ("one", "two"))
    assert wp.status().live == 2
    wp.record([{"session": "one", "type": "session_end"}])
    assert wp.status().live == 1
