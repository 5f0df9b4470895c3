# SPDX-License-Identifier: GPL-2.0
"""Run by 'make bench' in a guest that counts instructions: what an armed flight recorder costs."""
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import states

LOAD = states.TOP / "build/tests/bin/grtrace-load"
JOBS, IDLE_S = 2000, 60


def job_cost():
    return statistics.median(int(states.run(LOAD, str(JOBS), "100").split()[0]) for _ in range(3)) / JOBS


def own_time(process):
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0])


def measure(threshold, untraced):
    recorder = subprocess.Popen(["grtrace", "record", "--on-slow", threshold, "--on-error"],
                                stderr=subprocess.PIPE, text=True)
    if not any("recording;" in line for line in recorder.stderr):
        sys.exit("The recorder did not start.")
    added, before = job_cost() - untraced, own_time(recorder)
    time.sleep(IDLE_S)
    idle = (own_time(recorder) - before) / IDLE_S
    memory = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{recorder.pid}/status").read_text())[1]
    recorder.terminate()
    if "nothing triggered" not in recorder.communicate()[1]:
        sys.exit("The recorder was triggered.")
    print(f"--on-slow {threshold} --on-error: {added:.0f} instructions added to a job; "
          f"the recorder runs {idle / 1e6:.1f} million a second, in {memory} KiB of its own")


if not os.environ.get("GRTRACE_ICOUNT"):
    sys.exit("This loads modules and counts instructions: run it with 'make bench'.")
os.chdir("/run")
states.run("grtrace-sim", "--jobs", "1")
base = job_cost()
states.run("grtrace", "start")
print(f"An untraced job takes {base:.0f} instructions, and grtrace's events alone add {job_cost() - base:.0f}.")
states.run("grtrace", "stop", "--discard")
measure("50ms", base)
measure("1s", base)
