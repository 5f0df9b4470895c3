# SPDX-License-Identifier: GPL-2.0
"""Scheduler events as tracefs prints them, for scripted scenes.

    game, backup = Task(100, "game"), Task(200, "backup")
    cpus = Cpus()
    cpus.switch(1_000_000, 0, game)             # CPU 0 was idle
    cpus.switch(2_000_000, 0, backup, "R+")     # backup preempts game
    cpus.switch(5_000_000, 0, game, "S")
    text = cpus.text(other_lines)
"""
import collections
import re

Task = collections.namedtuple("Task", "tid comm")
IDLE = Task(0, "<idle>")
STAMP = re.compile(r" (\d+)\.(\d+): ")


def line(ns, cpu, task, body, flags="....."):
    return (f"{task.comm:>16}-{task.tid:<7} [{cpu:03}] {flags} "
            f"{ns // 10**9:5}.{ns % 10**9:09}: {body}")


def stamp_ns(text):
    seconds, fraction = STAMP.search(text).groups()
    return int(seconds) * 10**9 + int(fraction.ljust(9, "0"))


class Cpus:
    """Remembers who is on each CPU, so give each CPU's events in time order. All begin idle."""

    def __init__(self):
        self.lines = []
        self.current = collections.defaultdict(lambda: IDLE)

    def event(self, ns, cpu, body, flags="....."):
        """Any event, written by the task that is on that CPU."""
        self.lines.append(line(ns, cpu, self.current[cpu], body, flags))

    def switch(self, ns, cpu, task, state="R"):
        """The state is that of the task that leaves: R or R+, S, D, I, or X for a dead one."""
        prev = self.current[cpu]
        old, new = (each.comm if each.tid else f"swapper/{cpu}" for each in (prev, task))
        self.event(ns, cpu, f"sched_switch: prev_comm={old} prev_pid={prev.tid} prev_prio=120 "
                   f"prev_state={state} ==> next_comm={new} next_pid={task.tid} next_prio=120",
                   "d..2.")
        self.current[cpu] = task

    def wake(self, ns, cpu, task, target_cpu=None, interrupt=False, name="sched_waking"):
        """The task that is on the CPU wakes another, unless an interrupt does."""
        self.event(ns, cpu, f"{name}: comm={task.comm} pid={task.tid} prio=120 "
                   f"target_cpu={cpu if target_cpu is None else target_cpu:03}",
                   "d.h2." if interrupt else "d..2.")

    def migrate(self, ns, cpu, task, from_cpu, to_cpu):
        self.event(ns, cpu, f"sched_migrate_task: comm={task.comm} pid={task.tid} prio=120 "
                   f"orig_cpu={from_cpu} dest_cpu={to_cpu}", "d..2.")

    def marker(self, ns, cpu, text):
        self.event(ns, cpu, f"tracing_mark_write: {text}")

    def text(self, other_lines=()):
        """With any other lines of trace text, in time order."""
        lines = sorted([*self.lines, *(each.rstrip("\n") for each in other_lines)], key=stamp_ns)
        return "# tracer: nop\n" + "".join(each + "\n" for each in lines)
