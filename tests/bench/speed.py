# SPDX-License-Identifier: GPL-2.0
"""Run by 'make bench': what tracing costs in the kernel, and how long each command takes on each input.

It exits with 1 if a limit is passed. docs/benchmarks.md has the method.
"""
import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from inputs import INPUTS
from recordings import TOP, UNPRIVILEGED, recording

JOBS, ROUNDS = 200_000, 5
# The most times the empty walk, and the most MiB: the levels reached, with room for a virtual machine's noise.
LIMITS = {
    ("report", "stock-zstd"): (0.9, 40),
    ("report", "stock"): (2.0, 40),
    ("report", "native"): (2.7, 40),
    ("report", "native-checksum"): (2.7, 40),
    ("frames", "stock-zstd"): (1.0, 80),
    ("explain", "stock-zstd"): (2.0, 130),
    ("timeline", "stock-zstd"): (3.0, 80),
    ("export -o -", "stock-zstd"): (4.0, 100),
}
MOST_EXPORT_BYTES, MOST_GZIP_BYTES = 1900, 215
COMMANDS = {"report": "report", "explain": "explain", "frames": "frames", "queues": "queues", "timeline": "timeline",
            "export": "export -o -", "page": "report --format html"}
# Ten times the input may take this many times as long. Times under LEAST_S are noise.
MOST_GROWTH, LEAST_S = 20, 0.1
MOST_PAGE_BYTES = 5_000_000
# What a command may say of an input that has nothing for it.
NOTHING_TO_SHOW = "has no vblanks or page flips|no GPU job to explain"


class Run(NamedTuple):
    seconds: float
    mib: float
    has_answer: bool


class Check(NamedTuple):
    what: str
    value: float
    limit: float
    note: str = ""


def run(command: str, folder: Path, output: str = os.devnull, **options) -> Run:
    with open(output, "wb") as out:
        began = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", *command.split()], cwd=folder, stdout=out, stderr=subprocess.PIPE,
                              env={**os.environ, "HOME": str(folder)}, text=True, errors="replace", **options)
        seconds = time.perf_counter() - began
    if done.returncode and not re.search(NOTHING_TO_SHOW, done.stderr):
        sys.exit(f"{command} failed: {done.stderr}")
    return Run(seconds, int(done.stderr.split()[-1]) / 1024, not done.returncode)


def run_on(command: str, path: Path, folder: Path, output: str = os.devnull) -> Run:
    """As root, libtracecmd would mount tracefs. So the recording comes as an open file."""
    with open(path, "rb") as source:
        return run(f"{command} /dev/stdin", folder, output, stdin=source, **UNPRIVILEGED)


def kernel_checks() -> Iterator[Check]:
    said = subprocess.run([TOP / "scripts/grtrace-vm", "--icount", "--", "python3", "-B", TOP / "tests/bench/overhead.py"],
                          capture_output=True, text=True, cwd=TOP / "build")
    found = re.findall(r"^(?:ok|MISSED) +(.*): (\S+), at most (\S+)$", said.stdout, re.M)
    if not found:
        sys.exit(said.stdout + said.stderr)
    for what, value, limit in found:
        yield Check(what, float(value), float(limit))


def analysis_checks(folder: Path) -> Iterator[Check]:
    for (command, kind), (most_times, most_mib) in LIMITS.items():
        path = recording(kind, JOBS)
        pairs = [(run_on("./walk", path, folder), run_on(f"./grtrace {command} -i", path, folder)) for _ in range(ROUNDS)]
        walk, ours = (min(runs) for runs in zip(*pairs))
        name = f"{command.split()[0]} on {kind}"
        yield Check(f"{name}: x the walk", ours.seconds / walk.seconds, most_times,
                    f"{ours.seconds:.2f} s against {walk.seconds:.2f} s")
        yield Check(f"{name}: MiB", ours.mib, most_mib)
    for name, limit in ("out.json", MOST_EXPORT_BYTES), ("out.json.gz", MOST_GZIP_BYTES):
        export = run(f"./grtrace export -o {name} -i {recording('stock-zstd', JOBS)}", folder)
        yield Check(f"export to {name}: bytes a job", (folder / name).stat().st_size / JOBS, limit, f"{export.seconds:.2f} s")
        (folder / name).unlink()
    short, long = (run_on("./grtrace report -i", recording("stock", jobs), folder) for jobs in (JOBS, 10 * JOBS))
    recording("stock", 10 * JOBS).unlink()
    yield Check("report on ten times the jobs: x the memory", long.mib / short.mib, 1.1, f"{long.seconds:.2f} s")


def time_input(name: str, size: int, folder: Path) -> tuple[list[Run], int]:
    """Returns a run of each command, and the size of the web page."""
    with tempfile.TemporaryDirectory(dir=folder) as place:
        path, page = INPUTS[name](Path(place), size), folder / "page.html"
        return [run(f"./grtrace {command} -i {path}", folder, str(page) if title == "page" else os.devnull)
                for title, command in COMMANDS.items()], page.stat().st_size


def growth_checks(folder: Path, names: list[str]) -> Iterator[Check]:
    growths, pages = [], []
    print(f"\n{f'Seconds for {JOBS // 10:,} and {JOBS:,}':32}", *(f"{title:>11}" for title in COMMANDS))
    for name in names:
        (small, _), (large, page_bytes) = (time_input(name, size, folder) for size in (JOBS // 10, JOBS))
        print(f"{name:32}", *(f"{a.seconds:5.2f} {b.seconds:5.2f}" if b.has_answer else f"{'-':>11}"
                              for a, b in zip(small, large)), flush=True)
        growths += [(b.seconds / max(a.seconds, LEAST_S), f"{title} on {name}") for title, a, b in zip(COMMANDS, small, large)]
        pages.append((page_bytes, name))
    yield Check("ten times the input: x the time, at worst", max(growths)[0], MOST_GROWTH, max(growths)[1])
    yield Check("the largest web page: MB", max(pages)[0] / 1e6, MOST_PAGE_BYTES / 1e6, max(pages)[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"kernel, analysis, or inputs among: {' '.join(INPUTS)}")
    parts = parser.parse_args().parts or ["kernel", "analysis", *INPUTS]
    if unknown := set(parts) - {"kernel", "analysis", *INPUTS}:
        parser.error(f"there is no part {unknown.pop()}")
    checks: list[Check] = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for tool in "build/grtrace", "build/tests/bench/walk":
            os.chmod(shutil.copy(TOP / tool, folder), 0o755)
        checks += kernel_checks() if "kernel" in parts else []
        checks += analysis_checks(folder) if "analysis" in parts else []
        if names := [part for part in parts if part in INPUTS]:
            checks += growth_checks(folder, names)
    print(f"\n{'':52}{'Measured':>10}{'Limit':>9}")
    for check in checks:
        print(f"{check.what:52}{check.value:10.2f}{check.limit:9.4g}  {'ok' if check.value <= check.limit else 'MISSED':8}{check.note}")
    return any(check.value > check.limit for check in checks)


if __name__ == "__main__":
    sys.exit(main())
