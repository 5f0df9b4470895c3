# SPDX-License-Identifier: GPL-2.0
"""Run by 'make bench-view': how long Chromium takes to open the web page of a large trace, and to redraw it."""
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import INPUTS, TOP

sys.path.insert(0, str(TOP / "tests/viewer"))
from test_chromium import PAINTED, Browser  # noqa: E402

JOBS, REDRAWS = 200_000, 20
OPEN_LIMIT_S, REDRAW_LIMIT_MS = 3, 100
# Reading a pixel makes the browser finish the drawing.
REDRAW = f"""(began => {{
    for (let n = 0; n < {REDRAWS}; n++)
        draw(), canvas.getContext('2d').getImageData(0, 0, 1, 1);
    return (performance.now() - began) / {REDRAWS};
}})(performance.now())"""


def is_too_slow(name: str, folder: Path) -> bool:
    page = folder / "report.html"
    with open(page, "wb") as out:
        subprocess.run([TOP / "build/grtrace", "report", "--format", "html", "-i", INPUTS[name](folder, JOBS)],
                       stdout=out, stderr=subprocess.DEVNULL, check=True)
    browser = Browser(folder / "profile")
    try:
        browser.run(PAINTED)
        began = time.perf_counter()
        browser.call("Page.navigate", url=page.as_uri())
        while browser.run("[location.href, document.readyState]") != [page.as_uri(), "complete"]:
            time.sleep(0.01)
        browser.run(PAINTED)
        open_s, redraw_ms = time.perf_counter() - began, browser.run(REDRAW)
    finally:
        browser.close()
    print(f"web page of {name}, {page.stat().st_size / 1e6:.1f} MB: opens in {open_s:.2f} s (limit: {OPEN_LIMIT_S}), "
          f"redraws in {redraw_ms:.0f} ms (limit: {REDRAW_LIMIT_MS})")
    return open_s > OPEN_LIMIT_S or redraw_ms > REDRAW_LIMIT_MS


def main() -> int:
    missed = False
    for name in "native.dat", "rocprof", "crowd", "busy-server", "many-frames":
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)
            missed |= is_too_slow(name, Path(folder))
    return missed


if __name__ == "__main__":
    sys.exit(main())
