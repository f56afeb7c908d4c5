import threading

import pytest
from rich.console import Console
from rich.text import Text

from tests.support import ran, said, session
from tests.tui.driver import NARROW, WIDE, Operator, operating
from waypost import Status, StoreError, Waypost
from waypost.checkout import Checkout
from waypost.hook.fresh_cache import FreshCache
from waypost_console.tui.app import WaypostApp
from waypost_console.views.chart import Chart, Series
from waypost_console.views.ink import Ink


async def test_outside_changes_show_and_leave_cursor_typing_and_undo_alone(wp, repo, claims):
    wp.record(session("one", said("A passing remark")))
    with Waypost.open(repo, home=wp.home, actor="agent") as other:
        async with operating(wp) as operator:
            await operator.press("3xje", " And a half")
            other.beliefs.reject("b2")
            await operator.until(lambda: claims[1] not in operator.screen)
            await operator.press("-typed thought.", "enter")
            assert wp.show("b3").claim == f"{claims[2]} And a half-typed thought."
            assert claims[2] in operator.cursor_row
            other.remember("Saved by an agent just now.")
            await operator.press("uu")
            assert [belief.ref for belief in wp.beliefs.list(Status.REJECTED)] == ["b2"]
            assert len(wp.memories.list()) == 1
            await operator.press("2/remark", "enter")
            other.forget([operator.app.page.chosen().ref])
            await operator.until(lambda: "A passing remark" not in operator.screen)


async def test_the_overview_charts_each_day_and_says_who_is_live(wp):
    wp.record(session("one", *[ran("make", "boom", 1)] * 3, said("x" * 8000), day=-4000))
    async with operating(wp) as operator:
        assert "failures  latest 3 · most 3" in operator.screen
        wp.record([said("Hello") | {"session": "two"}])
        await operator.notice()
        assert "● 1 live" in operator.lines[0]
        for figures in ("events  latest 1 · most 4", "latest 0 · most 3", "latest 2 · most 2.0k"):
            assert figures in operator.screen
        await operator.press("z")
        assert operator.screen.count("╭") == 1


def test_a_chart_is_to_scale_tells_little_from_none_and_keeps_the_latest():
    series = [Series("runs", [9999, 0, 1, 800, 1600], Ink.PLAIN, height=2)]
    chart = Chart(Text(), series=series, labels="abcde")
    assert [str(row) for row in chart.lines(Console(), 4)][1:] == ["   █", "·▁██", "b  e"]


async def test_a_failing_action_is_a_message_and_a_query_while_painting_is_caught(
    wp, claims, monkeypatch, caplog, queries_on_the_ui_thread
):
    async with operating(wp, NARROW) as operator:
        monkeypatch.setattr(wp.beliefs, "reject", lambda *_, **__: {}["[/oops]"])
        await operator.press("3x")
        assert "That failed: KeyError: '[/oops]'" in operator.message
        assert not queries_on_the_ui_thread
        monkeypatch.setattr(operator.app.page, "present", lambda _: wp.status())
        await operator.press("3")
    assert queries_on_the_ui_thread
    queries_on_the_ui_thread.clear()
    caplog.clear()


@pytest.mark.sqlite_only("teammates may have changed a server's store since the cache was made")
async def test_the_cache_is_painted_while_the_store_opens_and_never_for_another_project(
    wp, claims, repo, home, tmp_path
):
    may_open = threading.Event()
    app = WaypostApp(
        lambda: may_open.wait(60) and wp,
        look_in_cache=lambda: FreshCache.find(str(home), str(home), Checkout.around(repo)),
    )
    async with app.run_test(size=WIDE) as pilot:
        operator = Operator(pilot)
        try:
            await operator.until(lambda: claims[0] in operator.screen, settle=False)
            early = [row.split("││")[0] for row in operator.lines[2:-2]]
            assert "Opening the project" in operator.screen
        finally:
            may_open.set()
        await operator.until(lambda: "Opening the project" not in operator.screen)
        assert [row.split("││")[0] for row in operator.lines[2:-2]] == early
        await app.switch_mode("opening")  # as when another project is chosen
        await operator.settle()
        assert claims[0] not in operator.screen


async def test_a_store_that_does_not_open_ends_the_console_for_the_command_to_explain():
    def refuse():
        raise StoreError("It is damaged.")

    app = WaypostApp(refuse)
    await app.run_async(headless=True)
    assert (app.failed_to_open, app.return_code) == (True, 1)


async def test_a_slow_read_says_that_it_is_working_until_it_ends(wp, claims, monkeypatch):
    released, rules = threading.Event(), wp.rules.list
    async with operating(wp) as operator:
        await operator.press("3")
        monkeypatch.setattr(wp.rules, "list", lambda **how: released.wait(60) and rules(**how))
        operator.app.page.reload()
        await operator.until(lambda: "working…" in operator.lines[0], settle=False)
        released.set()
        await operator.settle()
        assert "working…" not in operator.screen
