# SPDX-License-Identifier: GPL-2.0
"""What tracing adds to a job, beside the kernel's own events. docs/benchmarks.md has the method."""
import argparse
import collections
import os
import signal
import statistics
import sys
import time
from pathlib import Path

import states

ICOUNT = bool(os.environ.get("GRTRACE_ICOUNT"))
UNIT = "instructions" if ICOUNT else "ns"
LOAD = states.TOP / "build/tests/bin/grtrace-load"
LABELS = {
    "none": "no module, no events",
    "stock": "-e gpu_scheduler -e dma_fence",
    "scheduler": "-e gpu_scheduler",
    "silent": "an event that never fires",
    "idle": "grtrace loaded, idle",
    "statistics": "grtrace control=start",
    "sampled": "grtrace normal, sample=1",
    "summary": "grtrace summary",
    "normal": "grtrace normal",
    "nameless": "grtrace normal, no record-cmd",
}
# Jobs in flight. Every state is measured at QUEUED, and the DEEP ones at all of these.
QUEUED, WAITED, DEPTHS = "100", "wait", ["10", "100", "1000", "10000"]
DEEP = ["none", "stock", "summary", "normal"]
# Flat means that the dearest depth costs at most this many times the cheapest.
FLAT = 1.1
# The level that has been reached, with room for noise.
MOST_TIMES_SCHEDULER = {"statistics": 0.72, "summary": 1.15, "normal": 2.25}
# What counts as nothing, as a share of the job's own cost: see the spread of repeated runs.
NOISE = 0.01

Run = collections.namedtuple("Run", "cost events size")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--this-machine", action="store_true",
                        help="allow loading modules into the running kernel")
    parser.add_argument("--command", help="measure this shell command, not the simulated GPU")
    parser.add_argument("--jobs", type=int, default=2000 if ICOUNT else 20000,
                        help="in each run (default %(default)s)")
    parser.add_argument("--rounds", type=int, default=3 if ICOUNT else 7,
                        help="runs of each state (default %(default)s)")
    parser.add_argument("--clock", default="mono", help="the trace clock (default %(default)s)")
    parser.add_argument("--quick", action="store_true", help="only the first table")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not os.environ.get("GRTRACE_VM") and not options.this_machine:
        parser.error("this loads modules: run 'make bench-overhead' for a virtual machine, "
                     "or give --this-machine")
    if os.geteuid():
        parser.error("run it as root")
    return options


def check_counting():
    counted, known = map(int, states.run(LOAD, "spin").split())
    print(f"A loop of {known} instructions and a sleep count as {counted}.")
    if abs(counted / known - 1) > 0.02:
        sys.exit("This machine's clock does not count instructions.")


def run_simulated(options, in_flight):
    cost, all_jobs = map(int, states.run(LOAD, str(options.jobs), in_flight).split())
    events, size = states.written()
    return Run(cost / options.jobs, events / all_jobs, size / all_jobs)


def busy_ns():
    ticks = Path("/proc/stat").read_text().split(maxsplit=6)[4:6]
    return (time.monotonic_ns() * os.sysconf("SC_NPROCESSORS_ONLN") -
            sum(map(int, ticks)) * 10**9 // os.sysconf("SC_CLK_TCK"))


def run_command(options):
    begin = busy_ns()
    states.run("sh", "-c", options.command)
    return Run(busy_ns() - begin, *states.written())


def workloads(options, name, first_round):
    if options.command or options.quick or name not in DEEP or (ICOUNT and not first_round):
        return [QUEUED]
    return [WAITED, *DEPTHS]


def measure(machine, options):
    """The states take turns, so that a drift falls on all alike."""
    runs = collections.defaultdict(list)
    for turn in range(options.rounds):
        for name in filter(machine.offers, states.STATES):
            with machine.state(name):
                for load in workloads(options, name, turn == 0):
                    machine.empty_buffer()
                    runs[name, load].append(run_command(options) if options.command else
                                            run_simulated(options, load))
    if not options.command:
        return runs
    jobs = statistics.median(run.events for run in runs["summary", QUEUED])
    if not jobs:
        sys.exit("The command ran no job that grtrace can see.")
    print(f"The command runs {jobs:.0f} jobs.")
    return {key: [Run(*(value / jobs for value in run)) for run in runs[key]] for key in runs}


def added(runs, name, load):
    """The medians, with the cost as what is added to that of an untraced job."""
    cost, events, size = map(statistics.median, zip(*runs[name, load]))
    return Run(cost - statistics.median(run.cost for run in runs["none", load]), events, size)


def print_states(runs, load, title):
    base = statistics.median(run.cost for run in runs["none", load])
    stock = added(runs, "stock", load) if ("stock", load) in runs else Run(0, 0, 0)
    print(f"\n{title}. An untraced job takes {base:.0f} {UNIT}.")
    print(f"{'For each job':30}{'added':>7}{'spread':>7}{'x stock':>8}{'events':>7}"
          f"{'an event':>9}{'bytes':>6}{'x stock':>8}")
    for name in (name for name in LABELS if (name, load) in runs):
        run, costs = added(runs, name, load), [run.cost for run in runs[name, load]]
        spread = f"{max(costs) - min(costs):.0f}" if len(costs) > 1 else ""
        cost_ratio = f"{run.cost / stock.cost:z.2f}" if stock.cost > 0 else ""
        size_ratio = f"{run.size / stock.size:.2f}" if stock.size else ""
        each = f"{run.cost / run.events:.0f}" if run.events > 0.5 else ""
        print(f"{LABELS[name]:30}{run.cost:z7.0f}{spread:>7}{cost_ratio:>8}{run.events:7.2f}"
              f"{each:>9}{run.size:6.0f}{size_ratio:>8}")


def print_depths(runs):
    print(f"\n{'Added, with jobs in flight':30}" + "".join(f"{depth:>7}" for depth in DEPTHS))
    for name in DEEP[1:]:
        print(f"{LABELS[name]:30}" +
              "".join(f"{added(runs, name, depth).cost:7.0f}" for depth in DEPTHS))


def targets(runs, with_depths):
    """Yields what is measured, its value and its limit."""
    stock, scheduler, idle, summary, normal = (added(runs, name, QUEUED)
                                               for name in ("stock", "scheduler", "idle", "summary", "normal"))
    noise = NOISE * statistics.median(run.cost for run in runs["none", QUEUED])
    yield "idle: instructions a job, within the noise", abs(idle.cost), noise
    yield "idle: bytes", idle.size, 0
    for name, limit in MOST_TIMES_SCHEDULER.items():
        yield f"{name}: instructions, x -e gpu_scheduler", added(runs, name, QUEUED).cost / scheduler.cost, limit
    yield "summary: bytes, x all stock events", summary.size / stock.size, 0.3
    yield "normal: bytes, x all stock events", normal.size / stock.size, 0.8
    for name in ("summary", "normal") if with_depths else ():
        deep = [added(runs, name, depth) for depth in DEPTHS]
        if max(run.events for run in deep) > 1.01 * min(run.events for run in deep):
            sys.exit(f"At some depth, {name} did not trace every job: {deep}")
        costs = [run.cost for run in deep]
        yield f"{name}: dearest depth, x cheapest", max(costs) / min(costs), FLAT


def main():
    options = parse_options()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit("Interrupted."))
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource").read_text()
    with states.Machine(not options.command, options.clock) as machine:
        print(f"Linux {os.uname().release}, clock source {source.strip()}, "
              f"trace clock {options.clock}, {options.rounds} rounds.", flush=True)
        if ICOUNT and not options.command:
            check_counting()
        runs = measure(machine, options)
    whole = not options.command and not options.quick
    print_states(runs, QUEUED, options.command or f"{QUEUED} jobs in flight")
    if whole:
        print_states(runs, WAITED, "One job at a time, each waited for")
        print_depths(runs)
    print("\nWhile idle, no adapter was attached and no kprobe registered.")
    if not ICOUNT or options.command:
        return 0
    results = list(targets(runs, whole))
    for what, value, limit in results:
        print(f"{'ok' if value <= limit else 'MISSED':7}{what}: {value:.2f}, at most {limit:.4g}")
    return int(any(value > limit for _, value, limit in results))


sys.exit(main())
