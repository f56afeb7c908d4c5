"""What the tests of every host's importer share."""

import json

from hypothesis import strategies as st

from waypost import EventType

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=5,
)


def save_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def save_document(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2))
    return path


def events_of(wp):
    """Those that came from a session's own record, in order."""
    events = wp.events.list_forward(limit=10_000)
    return [event for event in events if event.session and event.type not in NOT_RECORDED]


NOT_RECORDED = (EventType.SESSION_START, EventType.INJECTION)


def told(wp):
    """Each event as its type, its outcome or cue, and its subject."""
    return [
        (e.type.value, e.outcome.value or e.cue.value, e.command or ", ".join(e.files) or e.text)
        for e in events_of(wp)
    ]


def scrambled(data, value):
    """A copy of `value` in which some fields have another shape."""
    copy = json.loads(json.dumps(value))
    for container, key in data.draw(st.lists(st.sampled_from(list(_places_in(copy))), max_size=12)):
        container[key] = data.draw(JSON)
    return copy


def _places_in(value):
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in list(children):
        yield value, key
        if isinstance(child, dict | list):
            yield from _places_in(child)
