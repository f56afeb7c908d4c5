"""Regenerates docs/images/*.svg from the demo: `python docs/screenshots.py`."""

import asyncio
import os
import re
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

from textual.pilot import Pilot

from waypost.describe import times
from waypost_console.cli.demo import demo
from waypost_console.tui.app import WaypostApp

IMAGES = Path(__file__).with_name("images")
NOW = datetime(2025, 6, 12, 15, 30).astimezone()
"""Fixed, so that a picture changes only when the console does."""
SIZE = (132, 34)
# The keys that lead to each picture, from the one before it.
SHOTS = {
    "overview": ["1"],
    "events": ["2", "N"],
    "beliefs": ["3", "j"],
    "reentry": ["4"],
    "sessions": ["5", "j", "j", "j", "enter", "n", "enter"],
    "work": ["6"],
    "health": ["9", "j", "j"],  # before any search, whose time it would report
    "knowledge": ["7", "slash", *"hold expiry", "enter"],
    "history": ["8", *"jjjjjjjj"],
    "palette": ["3", "ctrl+p", *"test"],
}
_WEB_FONT = re.compile(r"@font-face \{.*?\}\s*", re.DOTALL)
_FONTS = "Fira Code, DejaVu Sans Mono, Menlo, Consolas"


async def settle(pilot: Pilot[None]) -> None:
    await pilot.pause()
    while pilot.app.workers:
        await pilot.app.workers.wait_for_complete()
        await pilot.pause()


async def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    os.environ["WAYPOST_EMBEDDINGS"] = "off"  # the pictures do not depend on a fetched model
    os.environ.pop("NO_COLOR", None)
    with patch.object(times, "_clock", lambda: NOW), demo(live=False, now=NOW) as wp:
        app = WaypostApp(wp)
        async with app.run_test(size=SIZE) as pilot:
            await settle(pilot)
            for name, keys in SHOTS.items():
                await pilot.press(*keys)
                await settle(pilot)
                # An image on a page may not fetch fonts, so it names some that are installed.
                svg = _WEB_FONT.sub("", app.export_screenshot(simplify=True))
                path = IMAGES / f"{name}.svg"
                path.write_text(svg.replace("Fira Code", _FONTS), encoding="utf-8")
                print(f"Wrote {path.name}")


if __name__ == "__main__":
    asyncio.run(main())
