import pytest

from tests.support import said, session
from waypost.events.coordinator import Coordinator
from waypost.store.tables.decided import ProjectRow


class Listener:
    def __init__(self, name, version=1):
        self.name, self.version = name, version
        self.seen, self.attempts, self.broken = [], 0, False

    def consume(self, db, events):
        self.attempts += 1
        if self.broken:
            db.get(ProjectRow, 1).name = "half done"
            db.flush()
            raise RuntimeError("no luck with DB_PASSWORD=fake-otter-42")
        self.seen += [event.text for event in events]

    def reset(self, db):
        self.seen = []


@pytest.fixture
def coordinate(wp):
    return lambda *consumers: Coordinator(wp._workspace, consumers)


def test_a_failing_consumer_backs_off_holds_up_no_other_and_skips_nothing(wp, coordinate):
    failing, healthy = Listener("failing"), Listener("healthy")
    failing.broken = True
    coordinator, tried = coordinate(failing, healthy), []
    for request in range(1, 17):
        wp.record(session(f"s{request}", said(str(request))))
        before = failing.attempts
        coordinator.catch_up()
        tried += [request] * (failing.attempts - before)

    assert tried == [*range(1, 11), 13, 16]
    assert healthy.attempts == 16
    assert wp.projects.current().name == "shop"
    health = coordinator.health()[0]
    assert (health.lag, health.failures) == (16, 12)
    assert "no luck" in health.last_error
    assert "otter" not in health.last_error

    failing.broken = False
    coordinator.catch_up(flush=True)
    assert failing.seen == healthy.seen == [str(n) for n in range(1, 17)]
    assert coordinator.health()[0].failures == 0


def test_a_consumer_reads_each_event_once_until_its_version_rises(wp, coordinate):
    listener = Listener("listener")
    wp.record(session("a", said("one")))
    coordinate(listener).catch_up()
    coordinate(listener).catch_up()
    assert listener.attempts == 1

    listener.version, listener.seen = 2, ["stale"]
    coordinate(listener).catch_up()
    assert listener.seen == ["one"]
