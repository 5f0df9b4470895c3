# SPDX-License-Identifier: GPL-2.0
"""The base of the tests of the core's control files."""
from collections import Counter, defaultdict
from pathlib import Path

import outputs
from guest import SIM_DEVICE, GuestTest, loaded, sh
from outputs import Row, named

FILES = Path("/sys/kernel/debug/grtrace")
PARTS = ["written", "filtered", "sampled_out", "rate_limited", "overflowed", "in_flight", "abandoned"]
STEPS = ["job_submit", "job_commit", "job_start", "job_end", "job_complete"]


def words(text):
    return Row((key, outputs.value(value)) for key, value in (word.split("=", 1) for word in text.split()))


def read(name):
    return words((FILES / name).read_text())


def lines(name):
    return [words(line) for line in (FILES / name).read_text().splitlines()]


def line_of(ring, name="rings", device=SIM_DEVICE):
    return [line for line in lines(name) if line.ring == ring and (line.device or "").startswith(device)][-1]


def write(name, text):
    with open(FILES / name, "wb", buffering=0) as file:
        file.write(f"{text}\n".encode())


def configure(text):
    write("config", text)


def play(script, **options):
    return sh(["grtrace-sim", "--script", script], **options)


def latency(truth):
    """The least and the most that grtrace can have measured."""
    return truth.end_ns - (truth.pushed_ns or truth.end_ns), truth.finished_ns - truth.push_ns


class ControlsTest(GuestTest):
    def setUp(self):
        super().setUp()
        self.defaults = (FILES / "config").read_text()
        self.addCleanup(lambda: loaded("grtrace") and configure(self.defaults))
        self.before = {}
        self.change("stats")
        self.change("filter_stats")

    def stats(self):
        stats = read("stats")
        self.assertEqual(stats.seen, sum(stats[part] for part in PARTS), stats)
        return stats

    def change(self, name="stats"):
        """The counts that have changed since the last call."""
        now = self.stats() if name == "stats" else read(name)
        before, self.before[name] = self.before.get(name, now), now
        return Counter({key: now[key] - before[key] for key in now
                        if now[key] != before[key] and not key.endswith("_ns") and key != "attached"})

    def assert_totals(self, found, expected):
        """For counts of the whole machine, which 'make selftest' shares with other programs."""
        self.assertEqual(found, expected)

    def kept(self, steps=STEPS):
        """The logged jobs that are in the recording, once each is seen to have exactly these steps."""
        self.log, self.seen = self.sim_log(), self.events()
        found = defaultdict(list)
        for event in self.seen:
            if event.event in STEPS:
                found[event.key].append(event.event)
        for key, events in found.items():
            self.assertEqual(sorted(events), sorted(steps), key)
        self.assertLessEqual(set(found), {truth.key for truth in self.log})
        return [truth for truth in self.log if truth.key in found]

    def assert_keeps(self, wanted, reason):
        """Only the jobs that are wanted are recorded, and the others are counted under the reason."""
        kept = self.kept()
        self.assertEqual(kept, list(filter(wanted, self.log)))
        dropped = len(self.log) - len(kept)
        self.assertTrue(kept and dropped)
        self.assert_totals(self.change(), {"seen": len(self.log), "written": len(kept), "filtered": dropped})
        self.assert_totals(self.change("filter_stats"),
                           {"passed": len(kept), "filtered": dropped, reason: dropped})
        return kept

    def waits(self, waiter):
        return [event for event in named(self.seen, "sync_wait_exit") if event.waiter == waiter]
