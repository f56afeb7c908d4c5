"""A store behind a real PgBouncer."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests import postgres
from tests.support import said, session, stored_bytes
from waypost import Health, Waypost, diagnose


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_everything_works_through_a_pooler(server, repo, monkeypatch, mode):
    if not postgres.pooler_program():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `pgbouncer`")
    with closing(postgres.Pooler(server, mode)) as pooler:
        monkeypatch.setenv("WAYPOST_DB", pooler.url(name := server.create()))
        with Waypost.open(repo) as wp:

            def write(n):
                return wp.record(session("shared", said(f"Step {n}"), said("Once"), day=n % 6))

            with ThreadPoolExecutor(3) as writers:
                assert sum(intake.events for intake in writers.map(write, range(12))) == 12
            wp.remember("The door code is zebra-crossing-71")
            assert wp.forget(matching="zebra-crossing").scrubbed
            assert b"zebra" not in stored_bytes(wp)
            assert [hit.text for hit in wp.recall("Step")]
        assert [check.name for check in diagnose() if check.health is Health.FAILED] == []
    with server.connect(name) as direct:
        assert direct.execute("SELECT count(*) FROM waypost.event").fetchone() == (12,)
