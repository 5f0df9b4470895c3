# SPDX-License-Identifier: GPL-2.0
"""Sampling and rate limits keep or drop whole jobs, and say so."""
import itertools
import math
import time
from collections import Counter

from controls import PARTS, STEPS, ControlsTest, configure, line_of, play, write
from guest import sh, until
from outputs import check_job, named

OUTCOMES = PARTS[:4]


def told(events):
    return Counter({part: sum(event[part] for event in named(events, "thinning")) for part in OUTCOMES})


def cost(events):
    return sum(event.event not in ("print", "thinning") for event in events)


class Sampling(ControlsTest):
    def assert_share(self, count, total, share):
        """Six standard deviations of a fair draw."""
        self.assertLess(abs(count - total * share), 6 * math.sqrt(total * share * (1 - share)))

    def test_a_static_sample_is_fair_whole_and_has_true_times(self):
        write("sampling_rate", 25)
        with self.recording():
            configure("")
            sh("grtrace-sim --ring sampled --jobs 2000 --exec-us 20")
            configure("")
        kept = self.kept()
        self.assert_share(len(kept), 2000, 0.25)
        for place in range(4):
            self.assert_share(sum(truth.seqno % 4 == place for truth in kept), 500, 0.25)
        jobs, ahead = {job.key: job for job in self.jobs()}, {truth.seqno + 1: truth for truth in self.log}
        for truth in kept:
            check_job(self, jobs[truth.key], truth)
            if truth.seqno in ahead:
                self.assertGreaterEqual(jobs[truth.key].start_ns, ahead[truth.seqno].end_ns)
        counts = {"written": len(kept), "sampled_out": 2000 - len(kept)}
        self.assert_totals(self.change(), {"seen": 2000, **counts})
        self.assert_totals(+told(self.seen), counts)
        self.assertEqual({event.body.split("settings=")[1] for event in named(self.seen, "thinning")},
                         {"sampling_rate=25"})
        ring = line_of("sampled", "sampling_stats")
        self.assertEqual((ring.mode, ring.rate_ppm, ring.jobs, ring.written, ring.sampled_out),
                         ("static", 250000, 2000, *counts.values()))

    def test_waits_go_with_their_jobs(self):
        write("sampling_rate", 50)
        self.record(";".join(["ring sdma0; job us=30000; mark; ring gfx; job after; wait"] * 40))
        kept = {truth.key for truth in self.kept()}
        self.assertTrue(self.waits("job") and self.waits("thread"))
        self.assertLessEqual({wait.key for wait in self.waits("job")}, kept)
        self.assertLessEqual({(wait.fence_ctx, wait.fence_seqno) for wait in self.waits("thread")}, kept)
        self.assertLessEqual({switch.key for switch in named(self.seen, "ctx_switch")}, kept)
        self.assertEqual(len(named(self.seen, "sync_wait_enter")), len(named(self.seen, "sync_wait_exit")))

    def test_a_plain_trace_cmd_recording_is_told_too(self):
        configure("sample=0 filter_uid=0")
        sh("trace-cmd record -B own -e grtrace grtrace-sim --jobs 1")
        self.assertIn("settings=sampling_rate=0 filter_uid=0", sh("trace-cmd report -N").stdout)

    def test_a_window_holds_no_more_than_the_limit(self):
        configure("max_events_per_sec=200 filter_events=submit,commit,start,end,complete")
        self.record(";".join(["ring gfx"] + ["job us=10 count=100; wait; sleep 100"] * 25))
        kept = self.kept()
        submits = Counter(event.time_ns // 10**9 for event in named(self.seen, "job_submit"))
        self.assertLessEqual(max(submits.values()), 200 / len(STEPS), submits)
        # Nor much less: each CPU may be left with a batch that is too small for a job.
        offered = Counter(truth.push_ns // 10**9 for truth in self.log)
        self.assertTrue(all(submits[second] >= 36 for second in offered if offered[second] > 50), submits)
        self.assert_totals(self.change(), {"seen": 2500, "written": len(kept), "rate_limited": 2500 - len(kept)})

    def test_a_token_bucket_allows_a_burst_and_then_its_rate(self):
        configure("level=summary rate_limit=20 rate_limit_mode=token_bucket rate_limit_burst=100")
        self.record(";".join(["ring gfx"] + ["job us=10 count=150; wait; sleep 100"] * 10), "--level", "summary")
        kept = self.kept(["job_complete"])
        self.assertEqual(kept[:100], self.log[:100])
        seconds = (self.log[-1].finished_ns - self.log[0].push_ns) / 1e9
        self.assertTrue(110 < len(kept) <= 100 + 20 * seconds + 1, (len(kept), seconds))

    def test_waits_and_switches_are_paid_for(self):
        configure("rate_limit=1 rate_limit_mode=token_bucket rate_limit_burst=200")
        self.record(";".join(["ring gfx; job us=20000; wait"] * 60))
        kept = self.kept()
        seconds = (self.log[-1].finished_ns - self.log[0].push_ns) / 1e9
        self.assertGreater(cost(self.seen), len(STEPS) * len(kept))
        # The last job's wait and switch are owed.
        self.assertTrue(195 < cost(self.seen) <= 200 + seconds + 4, (cost(self.seen), seconds))

    def test_a_thread_that_polls_neither_passes_the_limit_nor_starves_jobs(self):
        configure("rate_limit=1 rate_limit_mode=token_bucket rate_limit_burst=100")
        self.record("ring polled timeout_ms=8000; job hang;" + "wait 1;" * 200 + "ring sdma0; job count=5")
        self.assertEqual(len(self.kept()), 6)
        self.assertTrue(20 <= len(self.waits("thread")) < 40)
        self.assertGreater(self.change()["events_rate_limited"], 200)

    def test_a_limit_below_one_job_still_lets_whole_jobs_through(self):
        write("rate_limit", 1)
        self.record("ring gfx; job count=20")
        self.assertEqual(self.kept()[0], self.log[0])
        self.assertGreater(self.change()["rate_limited"], 15)

    def test_adaptive_sampling_holds_its_budget_and_relaxes_again(self):
        configure("sampling_mode=adaptive sampling_budget=300")
        with self.recording():
            play("ring adapts; job count=10")
            self.assertEqual(self.change(), {"seen": 10, "written": 10})
            began_ns, rates = self.stats().time_ns, []
            while self.stats().time_ns < began_ns + 4e9:
                load = self.spawn(["grtrace-sim", "--ring", "adapts", "--jobs", "1000", "--exec-us", "10"])
                # It relaxes as soon as the last is submitted.
                while load.poll() is None:
                    rates.append(line_of("adapts", "sampling_stats").rate_ppm)
                    time.sleep(0.1)
                self.assertEqual(load.returncode, 0)
            self.assertLess(min(rates), 900000)
            until(lambda: line_of("adapts", "sampling_stats").rate_ppm == 10**6, "the whole share")
        kept = self.kept()
        seconds = (self.log[-1].finished_ns - self.log[0].push_ns) / 1e9
        self.assertTrue(300 * 2 < cost(self.seen) <= 300 * (seconds + 1) + 20, (cost(self.seen), seconds))
        self.assertEqual(self.change()["sampled_out"], len(self.log) - len(kept))

    def test_settings_change_under_load_and_no_job_is_halved_or_miscounted(self):
        changes = ["sample=30", "level=summary", "rate_limit=300", "level=normal", "watchlist=!sdma0",
                   "enable=0", "sampling_mode=adaptive sampling_budget=200", "enable=1", "filter_latency=1000",
                   "rate_limit_mode=token_bucket aggregator_enable=1 aggregator_window=100",
                   "filter_latency=0", "sampling_mode=threshold", self.defaults]
        with self.recording():
            loads = [self.spawn(["grtrace-sim", "--script",
                                 ";".join([f"ring {ring}"] + ["job us=500 count=12; wait"] * 200)])
                     for ring in ("gfx", "sdma0")]
            for count, change in enumerate(itertools.cycle(changes)):
                if count >= len(changes) and None not in [load.poll() for load in loads]:
                    break
                configure(change)
                self.stats()
            configure(self.defaults)
        log, events, change = self.sim_log(), self.events(), self.change()
        steps = Counter(event.key for event in events if event.event in STEPS)
        self.assertEqual(set(steps.values()), {1, len(STEPS)})
        self.assertEqual({event.key for event in named(events, "job_complete")}, set(steps))
        self.assertEqual(len(named(events, "sync_wait_enter")), len(named(events, "sync_wait_exit")))
        self.assertEqual((change["seen"], change["written"]), (len(log), len(steps)))
        self.assertTrue(all(change[part] for part in OUTCOMES[:3]), change)
        self.assertEqual([told(events)[part] for part in OUTCOMES[1:]], [change[part] for part in OUTCOMES[1:]])
