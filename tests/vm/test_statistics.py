# SPDX-License-Identifier: GPL-2.0
"""The core's statistics, against the simulated GPU's log and the recorded events."""
import signal
import time
from collections import Counter
from pathlib import Path

from controls import FILES, ControlsTest, configure, latency, line_of, lines, play, read, write
from guest import ADAPTERS, appears, sh, unload, until
from outputs import named


def union(spans):
    total = reach = 0
    for begin, end in sorted(spans):
        total += max(end - max(begin, reach), 0)
        reach = max(reach, end)
    return total


class Statistics(ControlsTest):
    def fresh_core(self, options=""):
        self.addCleanup(unload, *ADAPTERS, "grtrace")
        unload(*ADAPTERS, "grtrace")
        sh(f"modprobe grtrace {options}")

    def test_rings_and_processes_count_the_jobs_that_are_not_kept(self):
        configure("control=start sample=0")
        sh(["grtrace-sim", "--name", "a b\\\n\x1b", "--script",
            "ring counted; job us=30000 count=5; wait; sleep 100; job us=1000 error=5"])
        play("ring counted; job us=100000 count=2")
        log = self.sim_log()
        ring = line_of("counted")
        processes = {line.pid: line for line in lines("processes") if line.ring_id == ring.ring_id}
        self.assertEqual([line.comm for _, line in sorted(processes.items())],
                         [r"a\040b\134\012\033", "grtrace-sim"])
        for line, jobs in [(ring, log)] + [(line, [truth for truth in log if truth.pid == pid])
                                           for pid, line in processes.items()]:
            self.assertEqual((line.jobs, line.latency_count, line.failed, line.depth),
                             (len(jobs), len(jobs), sum(bool(truth.status) for truth in jobs), 0))
            low, high = zip(*map(latency, jobs))
            self.assertTrue(sum(low) <= line.latency_sum_ns <= sum(high), line)
            self.assertTrue(max(low) <= line.latency_max_ns <= max(high), line)
            self.assertTrue(sum(low) <= line.depth_ns <= sum(high), line)
            self.assertTrue(union((truth.scheduled_ns, truth.end_ns) for truth in jobs) <= line.busy_ns <=
                            union((truth.push_ns, truth.finished_ns) for truth in jobs), line)

    def test_each_latency_is_in_its_bucket_and_each_event_is_counted(self):
        before = read("events_by_type")
        self.record("ring buckets;" + "".join(f"job us={int(1.6**i)}; wait;" for i in range(28)) + "job error=5")
        events = self.events()
        buckets = [bucket.replace(":", "-").split("-") for bucket in line_of("buckets").latency_buckets.split(",")]
        latencies = [event.latency_ns for event in named(events, "job_complete")]
        for low, high, count in (map(int, bucket) for bucket in buckets):
            self.assertEqual(sum(low <= ns < high for ns in latencies), count)
            self.assertLessEqual(high, low * 1.25)
        self.assertEqual(sum(int(count) for *_, count in buckets), 29)
        self.assertEqual(Counter(read("events_by_type")) - Counter(before),
                         Counter("grtrace_" + event.event for event in events if event.event != "print"))

    def test_a_job_that_hangs_is_listed_and_keeps_its_ring_busy(self):
        write("control", "start")
        sim = self.spawn(["grtrace-sim", "--script", "ring stuck timeout_ms=6000; job hang; mark; job count=3;"
                          "ring behind; job after; touch queued"])
        appears("queued")
        until(lambda: {job.state for job in lines("oldest_jobs")} == {"running", "waiting"}, "two jobs")
        first, second, jobs = line_of("stuck"), line_of("stuck"), lines("oldest_jobs")
        self.assertEqual(second.busy_ns - first.busy_ns, second.time_ns - first.time_ns)
        self.assertEqual(second.depth_ns - first.depth_ns, 4 * (second.time_ns - first.time_ns))
        self.assertEqual((second.depth, self.stats().in_flight), (4, 5))
        sim.wait()
        log = {truth.key: truth for truth in self.sim_log()}
        self.assertEqual(sorted((job.ring, job.seqno, job.pid) for job in jobs),
                         [("behind", 1, sim.pid), ("stuck", 1, sim.pid)])
        for job in jobs:
            self.assertTrue(log[job.key].push_ns <= job.time_ns - job.age_ns <= log[job.key].pushed_ns)
        self.assertEqual(lines("oldest_jobs"), [])

    def test_windows_add_up_to_the_jobs(self):
        configure("aggregator_enable=1 aggregator_window=200")
        with self.recording():
            play(";".join(["ring windows"] + ["job us=20000 count=6; wait; sleep 30"] * 8))
            write("aggregator_enable", 0)
        jobs, windows = self.jobs(), named(self.events(), "window")
        self.assertGreater(len(windows), 2)
        self.assertEqual({(window.ring, window.device) for window in windows}, {("windows", "grtrace-sim.0")})
        self.assertGreater(min(window.window_ns for window in windows[:-1]), 190e6)
        done = [job.complete_ns - job.submit_ns for job in sorted(jobs, key=lambda job: job.complete_ns)]
        total_ns = sum(done)
        for window in windows:
            own, done = done[:window.count], done[window.count:]
            self.assertEqual((window.latency_min_ns, window.latency_mean_ns, window.latency_max_ns),
                             (min(own), sum(own) // len(own), max(own)) if own else (-1, -1, -1))
            self.assertLessEqual(window.busy_ns, window.window_ns)
        self.assertEqual(done, [])
        self.assertEqual(max(window.depth_peak for window in windows),
                         max(sum(job.submit_ns <= new.submit_ns < job.complete_ns for job in jobs) for new in jobs))
        # A step can be timed just before a window ends, and counted just after.
        self.assertAlmostEqual(sum(window.depth_mean_milli * window.window_ns for window in windows) / 1000,
                               total_ns, delta=total_ns / 10)
        self.assertAlmostEqual(sum(window.busy_ns for window in windows), sum(job.t_exec_ns for job in jobs),
                               delta=96e6)
        self.assertLessEqual(line_of("windows", "aggregator_stats").items(), windows[-1].items())

    def test_the_monitor_gives_utilisation_drop_rate_and_latency(self):
        self.fresh_core("'config=control=start;watchlist=!sdma0'")
        play("ring gfx; job us=200000 count=2; ring sdma0; job count=3; job error=5; sleep 1000")
        before_ns = time.monotonic_ns()
        write("control", "stop")
        after_ns = time.monotonic_ns()
        log = self.sim_log()
        heading, *rows = map(str.split, Path("/proc/grtrace_stats").read_text().splitlines())
        self.assertEqual(heading[:4], ["ring_id", "utilisation_pct", "drop_rate_pct", "mean_latency_us"])
        self.assertEqual([(row[0], row[2], *row[4:]) for row in rows],
                         [("1", "0.0", "2", "grtrace-sim.0", "gfx"), ("2", "75.0", "4", "grtrace-sim.0", "sdma0")])
        gfx = [truth for truth in log if truth.ring == "gfx"]
        low, high = zip(*map(latency, gfx))
        self.assertTrue(sum(low) / 2000 - 0.1 <= float(rows[0][3]) <= sum(high) / 2000 + 0.1)
        least = (gfx[1].end_ns - gfx[0].run_ns) / (after_ns - gfx[0].push_ns)
        most = (gfx[1].finished_ns - gfx[0].push_ns) / (before_ns - gfx[0].pushed_ns)
        self.assertTrue(100 * least - 0.1 <= float(rows[0][1]) <= 100 * most + 0.1, (least, rows, most))

    def test_overflowed_and_abandoned_jobs_are_counted_once(self):
        self.fresh_core("max_jobs=64")
        self.record("ring gfx; job us=1500000; job us=500 count=299")
        kept, stats = self.kept(), self.stats()
        self.assertEqual((stats.seen, stats.written, stats.overflowed, stats.lost_events),
                         (300, len(kept), 300 - len(kept), 300 - len(kept)))
        self.assertLess(len(kept), 300)

        write("control", "start")
        sim = self.spawn(["grtrace-sim", "--script", "ring left timeout_ms=3000; job hang count=3; touch queued"])
        appears("queued")
        sim.send_signal(signal.SIGSTOP)
        write("control", "stop")
        sim.kill()
        stats = self.stats()
        self.assertEqual((stats.seen, stats.abandoned, stats.in_flight, line_of("left").depth), (303, 3, 0, 0))

    def test_the_files_can_be_read_while_rings_and_processes_come_and_go(self):
        configure("control=start aggregator_enable=1 aggregator_window=100")
        self.spawn(["sh", "-c", f"cd {FILES}; while cat rings processes oldest_jobs sampling_stats "
                    "aggregator_stats /proc/grtrace_stats >/dev/null; do sleep 1; done"])
        for batch in range(9):
            play(";".join(f"ring q{batch}.{i} private; job us=1" for i in range(250)))
        self.assertEqual(self.change(), {"seen": 2250, "written": 2250})
        rings = lines("rings")
        self.assertEqual(len(rings), len({ring.ring_id for ring in rings}))
        self.assertEqual({ring.jobs for ring in rings if ring.ring.startswith("q8.")}, {1})
        self.assertLessEqual({line.ring_id for line in lines("processes")}, {ring.ring_id for ring in rings})
