"""Regenerates docs/images/*.svg from the demo: `python docs/screenshots.py`."""

import asyncio
import re
from pathlib import Path

from textual.pilot import Pilot

from waypost_console.app import WaypostApp
from waypost_console.demo import demo

IMAGES = Path(__file__).with_name("images")
SIZE = (132, 34)
# The keys that lead to each picture, from the one before it.
SHOTS = {
    "overview": ["1"],
    "events": ["2", "slash", *"failed", "enter", "k"],
    "beliefs": ["3"],
    "reentry": ["4"],
    "compaction": ["5"],
    "work": ["6"],
    "knowledge": ["7", "slash", *"hold expiry", "enter"],
    "history": ["8"],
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
    with demo(live=False) as wp:
        app = WaypostApp(wp)
        async with app.run_test(size=SIZE) as pilot:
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
