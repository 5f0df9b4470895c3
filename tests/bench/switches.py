# SPDX-License-Identifier: GPL-2.0
"""Run by 'make bench' in a guest that counts instructions: what --sched adds to a context switch."""
import os
import re
import subprocess
import sys

import states

LOAD = states.TOP / "build/tests/bin/grtrace-load"
SWITCHES = 100_000
# Two events of 1,000 instructions, as for grtrace's own, and 500 for the recorder to save them.
MOST_INSTRUCTIONS, MOST_BYTES = 2500, 120


def record(option):
    """The whole machine's instructions and the file's bytes, for each switch."""
    done = subprocess.run(["grtrace", "record", option, "--", LOAD, str(SWITCHES), "switch"],
                          check=True, capture_output=True, text=True)
    if option == "--sched":
        saved = re.search(r"scheduler: (\d+) events .* 0 lost", done.stderr)
        if not saved:
            sys.exit("Scheduler events were lost, so their cost is not known:\n" + done.stderr)
        print(f"Each switch brings {int(saved[1]) / SWITCHES:.2f} events.")
    return int(done.stdout) / SWITCHES, os.path.getsize("trace.dat") / SWITCHES


if not os.environ.get("GRTRACE_ICOUNT"):
    sys.exit("This loads modules and counts instructions: run it with 'make bench'.")
os.chdir("/run")
states.run("grtrace-sim", "--jobs", "1")
without, with_sched = record("--no-sched"), record("--sched")
print(f"A context switch through a pipe takes {without[0]:.0f} instructions.")
missed = False
for unit, before, after, most in zip(("instructions", "bytes"), without, with_sched, (MOST_INSTRUCTIONS, MOST_BYTES)):
    missed |= after - before > most
    print(f"{'MISSED' if after - before > most else 'ok':7}--sched adds {after - before:.0f} {unit}, at most {most}")
sys.exit(missed)
