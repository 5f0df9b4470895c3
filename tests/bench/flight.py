# SPDX-License-Identifier: GPL-2.0
"""Run by 'make bench' in a guest that counts instructions: what an armed flight recorder costs.

With the argument 'frames' it measures --on-late-frame, and the guest needs a display with vblanks.
"""
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import states

LOAD = states.TOP / "build/tests/bin/grtrace-load"
JOBS, IDLE_S, FRAMES_S = 2000, 60, 10


def job_cost():
    return statistics.median(int(states.run(LOAD, str(JOBS), "100").split()[0]) for _ in range(3)) / JOBS


def own_time(process):
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0])


def start(*options):
    recorder = subprocess.Popen(["grtrace", "record", *options], stderr=subprocess.PIPE, text=True)
    if not any("recording;" in line for line in recorder.stderr):
        sys.exit("The recorder did not start.")
    return recorder


def watch(recorder, seconds):
    """Ends the recorder after that time, and says what it took itself."""
    before = own_time(recorder)
    time.sleep(seconds)
    idle = (own_time(recorder) - before) / seconds
    memory = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{recorder.pid}/status").read_text())[1]
    recorder.terminate()
    if "nothing triggered" not in recorder.communicate()[1]:
        sys.exit("The recorder was triggered.")
    return f"the recorder runs {idle / 1e6:.2f} million instructions a second, in {memory} KiB of its own"


def measure(threshold, untraced):
    recorder = start("--on-slow", threshold, "--on-error")
    print(f"--on-slow {threshold} --on-error: {job_cost() - untraced:.0f} instructions added to a job; "
          + watch(recorder, IDLE_S))


def measure_frames():
    option = "--on-late-frame=400ms"
    print(f"{option}, with nothing drawn: {watch(start(option), FRAMES_S)}")
    with subprocess.Popen(["stdbuf", "-oL", "kmscube", "-v", "640x480"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as cube:
        rate = next(line for line in cube.stdout if "Rendered" in line).split("(")[1].split(")")[0]
        print(f"{option}, with kmscube at {rate}: {watch(start(option), FRAMES_S)}")
        cube.terminate()


if not os.environ.get("GRTRACE_ICOUNT"):
    sys.exit("This loads modules and counts instructions: run it with 'make bench'.")
os.chdir("/run")
if sys.argv[1:] == ["frames"]:
    measure_frames()
    sys.exit()
states.run("grtrace-sim", "--jobs", "1")
base = job_cost()
states.run("grtrace", "start")
print(f"An untraced job takes {base:.0f} instructions, and grtrace's events alone add {job_cost() - base:.0f}.")
states.run("grtrace", "stop", "--discard")
measure("50ms", base)
measure("1s", base)
