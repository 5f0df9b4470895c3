# SPDX-License-Identifier: GPL-2.0
"""Run by 'make bench-view': what the GPU rows cost to draw, by themselves and in KernelShark."""
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from desktop import NOBODY, Desktop, until  # noqa: E402
from recordings import TOP, recording  # noqa: E402

SIZES = 20_000, 200_000
FRAMES = 40
# For the larger: half a frame at 60 Hz, and this many times the boxes of the smaller.
LAYOUT_LIMIT_MS = 8
GROWTH_LIMIT = 1.5
# The same window and rows, with the plugin left out.
BARE = '#!/bin/sh\nexec /usr/bin/kernelshark -s "$4"\n'


def layout(folder, trace, jobs):
    """The most milliseconds and the most boxes of a frame, at any zoom."""
    head, *zooms = [line.split() for line in subprocess.run(
        [folder / "picture", trace], check=True, capture_output=True, text=True, **NOBODY).stdout.splitlines()]
    print(f"layout, {jobs} jobs on {head[0]} rows, read in {head[1]} s of CPU; a frame at zoom",
          ", ".join(f"{zoom}x: {ms} ms ({boxes} boxes)" for zoom, boxes, ms in zooms))
    return max(float(ms) for _, _, ms in zooms), max(int(boxes) for _, boxes, _ in zooms)


def cpu_ms(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13])) \
        * 1000 / os.sysconf("SC_CLK_TCK")


def frames(folder, trace, **environment):
    """KernelShark's CPU time, in all threads: to start, and for each step of zooming in and out."""
    def axis():
        shot = desktop.shot()
        return [shot.line(y) for y in range(lines[0][0] - 18, lines[0][0] - 4)]

    with tempfile.TemporaryDirectory() as place:
        os.chmod(place, 0o755)
        desktop = Desktop(place)
        try:
            desktop.start(folder / "grtrace", "view", trace, **environment)
            lines = until("the rows", lambda: len(found := desktop.shot().base_lines()) > 3 and found, 600)
            until("the end of loading", lambda: not desktop.is_loading())
            pid = Path(f"/proc/{desktop.program.pid}/task/{desktop.program.pid}/children").read_text().strip()
            desktop.press("shift")
            desktop.do("mousemove", 700, lines[0][0] - 25, "keydown", "ctrl")
            for frame in range(-4, FRAMES):
                if frame == 0:
                    began = cpu_ms(pid)
                before = axis()
                desktop.do("click", 4 if frame < 0 or frame % 2 else 5)
                until("a frame", lambda: axis() != before)
            return began, (cpu_ms(pid) - began) / FRAMES
        finally:
            desktop.close()


def main(folder):
    folder.chmod(0o755)
    shutil.copytree(TOP / "build/plugins", folder / "plugins")
    for tool in "build/grtrace", "build/tests/bench/picture":
        shutil.copy(TOP / tool, folder)
    (folder / "bare").mkdir()
    (folder / "bare/kernelshark").write_text(BARE)
    (folder / "bare/kernelshark").chmod(0o755)
    costs = []
    for jobs in SIZES:
        trace = shutil.copy(recording("native", jobs), folder)
        costs.append(layout(folder, trace, jobs))
        for name, environment in ("with the plugin", {}), ("without", {"PATH": f"{folder}/bare:/usr/bin:/bin"}):
            start_ms, frame_ms = frames(folder, trace, **environment)
            print(f"KernelShark, {jobs} jobs, {name}: {start_ms / 1000:.1f} s of CPU to start, "
                  f"{frame_ms:.0f} ms a frame")
    (_, few), (ms, many) = costs
    print(f"ten times the jobs make {many / few:.2f} times the boxes (limit: {GROWTH_LIMIT}), "
          f"laid out in {ms:.1f} ms (limit: {LAYOUT_LIMIT_MS})")
    return many / few > GROWTH_LIMIT or ms > LAYOUT_LIMIT_MS


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(main(Path(scratch)))
