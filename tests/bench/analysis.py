# SPDX-License-Identifier: GPL-2.0
"""Run by 'make bench': grtrace report beside an empty libtracecmd walk and trace-cmd report.

usage: analysis.py [KIND...]   The kinds are those of recordings.py. Exits with 1 on a missed target.
"""
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import namedtuple

from recordings import TOP, UNPRIVILEGED, recording

KINDS = ("stock", "stock-zstd", "native", "native-checksum")
SIZES = (200_000, 2_000_000)
ROUNDS = 5
# libtracecmd 1.3 needs many minutes for the long compressed recording.
WALK = "prlimit --cpu=20 ./walk"
# For stock events. Ours are fewer for each job, and say more, so the walk is no measure for them.
MOST_TIMES_WALK = 1.5
MOST_GROWTH = 1.1

Cost = namedtuple("Cost", "cpu_s wall_s mib stopped")


def run(folder, command, path, output=subprocess.DEVNULL):
    """The recording comes as an open file, since an unprivileged user may not get to its folder."""
    with open(path, "rb") as source:
        done = subprocess.run(["time", "-f", "%U %S %e %M", *command.split(), "/dev/stdin"], cwd=folder,
                              env={**os.environ, "HOME": folder}, stdin=source, stdout=output,
                              stderr=subprocess.PIPE, text=True, **UNPRIVILEGED)
    stopped = command == WALK and done.returncode == 128 + signal.SIGKILL
    if done.returncode and not stopped:
        sys.exit(f"{command} failed on {path}: {done.stderr}")
    user, system, wall, kib = map(float, done.stderr.splitlines()[-1].split())
    return Cost(user + system, wall, kib / 1024, stopped), done.stdout


def best(costs):
    return min(costs)._replace(mib=max(cost.mib for cost in costs))


def measure(folder, kind, jobs):
    path = recording(kind, jobs)
    # This also brings the file into the page cache.
    quality = json.loads(run(folder, "./grtrace report --format json -i", path, subprocess.PIPE)[1])["quality"]
    if quality["complete"] != jobs:
        sys.exit(f"grtrace did not find {jobs} whole jobs in {path}: {quality}")
    walks, reports = [], []
    for _ in range(ROUNDS):
        if not walks or not walks[0].stopped:
            cost, events = run(folder, WALK, path, subprocess.PIPE)
            walks.append(cost)
        reports.append(run(folder, "./grtrace report -i", path)[0])
    walk, ours = best(walks), best(reports)
    costs = {"empty walk": walk}
    if not walk.stopped:
        costs["trace-cmd report"] = run(folder, "trace-cmd report -i", path)[0]
    costs["grtrace report"] = ours
    print(f"{kind}: {jobs:,} jobs, {path.stat().st_size / 2**20:.0f} MiB,",
          "the walk was stopped unfinished" if walk.stopped else f"{int(events):,} events")
    for name, cost in costs.items():
        print(f"  {name:16} {cost.cpu_s:7.2f} s of CPU {cost.wall_s:7.2f} s in all "
              f"{cost.cpu_s / walk.cpu_s:6.2f} x the walk {cost.mib:7.1f} MiB at most", flush=True)
    if jobs == SIZES[-1]:
        for long in path.parent.glob(f"*-{jobs}.dat"):
            long.unlink()
    return ours.cpu_s / walk.cpu_s, ours.mib


def main():
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        for tool in "build/grtrace", "build/tests/bench/walk":
            os.chmod(shutil.copy(TOP / tool, folder), 0o755)
        for kind in sys.argv[1:] or KINDS:
            ratios, peaks = zip(*(measure(folder, kind, jobs) for jobs in SIZES))
            if kind.startswith("stock") and max(ratios) > MOST_TIMES_WALK:
                missed.append(f"{kind} takes {max(ratios):.2f} x the walk")
            if peaks[-1] > MOST_GROWTH * peaks[0]:
                missed.append(f"{kind} takes {peaks[-1] / peaks[0]:.2f} x the memory when ten times as long")
    if missed:
        sys.exit("Targets missed: " + "; ".join(missed))
    print(f"Targets met: at most {MOST_TIMES_WALK} x the walk on stock events, and memory within {MOST_GROWTH} x.")


main()
