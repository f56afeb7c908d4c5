"""To accept a change: `UPDATE_SNAPSHOTS=1 pytest tests/tui/test_snapshots.py`."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.tui.driver import operating
from waypost.describe import times
from waypost_console.cli.demo import demo
from waypost_console.tui import preferences
from waypost_console.tui.app import WaypostApp
from waypost_console.tui.screens.tabs import VIEWS

SNAPSHOTS = Path(__file__).with_name("snapshots")
NOW = datetime(2025, 6, 12, 15, 30, tzinfo=UTC)


def as_kept(name, text):
    path = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text, encoding="utf-8")
    return path.read_text(encoding="utf-8")


@pytest.fixture
def clock_stands_still():
    if not hasattr(time, "tzset"):
        pytest.skip("sets the time zone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        patch.delenv("NO_COLOR", raising=False)
        patch.setattr(times, "_clock", lambda: NOW)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.sqlite_only("the demo has a store of its own")
@pytest.mark.slow
async def test_every_view_of_the_demo_looks_as_it_did_at_both_sizes(clock_stands_still):
    with demo(live=False, now=NOW) as wp:
        for size in ((80, 24), (160, 48)):
            shown = ""
            async with operating(wp, size) as operator:
                for key, view in VIEWS.items():
                    await operator.press(key)
                    rows = "\n".join(row.rstrip() for row in operator.lines)
                    shown += f"# {view.LABEL}\n{rows}\n"
            assert shown == as_kept("{}x{}".format(*size), shown)


def test_the_ids_that_users_settings_hold_stay_as_they_are():
    """Adding one is harmless. To rename an action, give `bind` its old id as `name`."""
    ids = "".join(f"{action.id}\n" for action in preferences.actions(WaypostApp, {}))
    assert ids == as_kept("action_ids", ids)
