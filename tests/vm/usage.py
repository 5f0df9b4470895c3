# SPDX-License-Identifier: GPL-2.0
"""Checks the rows of 'grtrace top' and 'grtrace stats' against the simulated GPU's log."""
import json
import math
import subprocess

from guest import ADAPTERS, PARAMETERS, GuestTest, adapters, sh, unload
from outputs import FIRST_LOOK_NS, Row

HOSTILE = b'\x1b[2J\n"\\\xff \xe6\xbc\xa2'
# By name: each process's script. The first keeps its ring busiest, and the last runs most jobs.
SCENE = {
    b"heavy": "ring gfx; job us=60000 count=4; job us=20000 error=5; job us=90000",
    b"light": "ring gfx; job us=1000 count=3",
    HOSTILE: "ring sdma0 device=1; job us=300 count=95; job us=9000 count=5",
}


def stats():
    return json.loads(sh("grtrace stats --format json").stdout, object_hook=Row)


def samples(text):
    """The values by name and labels."""
    lines = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {series: float(value) for series, value in lines}


def covered(spans):
    total = reached = 0
    for begin, end in sorted(spans):
        total += max(0, end - max(begin, reached))
        reached = max(reached, end)
    return total


def latencies(jobs):
    """The least and the most that each job's latency can be, both sorted."""
    return (sorted(job.end_ns - job.pushed_ns if job.pushed_ns else 0 for job in jobs),
            sorted(job.finished_ns - job.push_ns for job in jobs))


class UsageTest(GuestTest):
    def fresh_core(self, *parameters, load=True):
        unload(*ADAPTERS, "grtrace")
        if load:
            sh(["modprobe", "grtrace", *parameters])

    def configure(self, words, back):
        self.set(PARAMETERS / "config", words, back)

    def attached(self):
        return "attached" in adapters().values()

    def play(self):
        """Returns the pids by name, and leaves the log in self.log."""
        players = {name: subprocess.Popen([b"grtrace-sim", b"--name", name, b"--script", script])
                   for name, script in SCENE.items()}
        self.assertEqual([player.wait() for player in players.values()], [0] * len(SCENE))
        self.log = self.sim_log()
        return {name: player.pid for name, player in players.items()}

    def jobs_of(self, row):
        return [job for job in self.log
                if job.ring == row["ring"] and row.get("pid", job.pid) == job.pid]

    def check_between(self, value, least, most, slack=0):
        self.assertTrue(least * (1 - slack) - 1 <= value <= most * (1 + slack) + 1,
                        (least, value, most))

    def check_busy_bound(self, at_most, jobs):
        """Busy time is a bound only if a job was over as run_job() returned, as after a stall of the host."""
        self.assertLessEqual(at_most, any(job.end_ns < job.scheduled_ns + FIRST_LOOK_NS for job in jobs))

    def check_percentile(self, value, jobs, percent, slack=0.125):
        rank = math.ceil(len(jobs) * percent / 100) - 1
        self.check_between(value, *(bound[rank] for bound in latencies(jobs)), slack)

    def check_row(self, row, span_ns):
        """For a row that covers all of the log. Its span may be None, for unknown."""
        jobs = self.jobs_of(row)
        least, most = latencies(jobs)
        self.assertEqual((row["device"], row["jobs"], row["failed"], row["in_flight"], row["latency_at_most"]),
                         (jobs[0].device, len(jobs), sum(job.status != 0 for job in jobs), 0, 0))
        self.check_busy_bound(row["busy_at_most"], jobs)
        self.check_between(row["latency_mean_ns"], sum(least) / len(jobs), sum(most) / len(jobs))
        for percent, name in (50, "p50"), (90, "p90"), (99, "p99"), (100, "max"):
            self.check_percentile(row[f"latency_{name}_ns"], jobs, percent)
        self.check_between(row["busy_ns"],
                           0 if "pid" in row else covered((job.scheduled_ns, job.end_ns) for job in jobs),
                           covered((job.push_ns, job.finished_ns) for job in jobs))
        if span_ns:
            self.assertAlmostEqual(row["utilisation_pct"], 100 * row["busy_ns"] / span_ns, delta=0.01)
            self.assertAlmostEqual(row["depth_mean"], row["latency_mean_ns"] * len(jobs) / span_ns,
                                   delta=0.011)
