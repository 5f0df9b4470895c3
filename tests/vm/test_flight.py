# SPDX-License-Identifier: GPL-2.0
"""What triggers the flight recorder, and what its files hold."""
import json
import signal
from pathlib import Path

from controls import latency
from flight import FAILURE, SLOW, SLOW_JOB, FlightTest, files, play
from guest import DEBUG_KERNEL, TOP, appears, sh
from outputs import check_job, named
from writes import not_private


class Triggers(FlightTest):
    def test_nothing_is_written_while_all_is_well(self):
        done = self.record("ring gfx; job count=20; wait; job count=30 us=20000; die", "--on-slow", "60s",
                           "--on-error", status=137)
        self.assertIn(-3, [truth.status for truth in self.sim_log()])
        self.assertIn("nothing triggered", done.stderr)
        self.assertEqual(files(), [])

    def test_a_slow_job_is_named_and_has_its_surroundings_and_the_cpus_scheduling(self):
        with self.recording(*SLOW) as recorder:
            play("ring gfx; job count=10")
            self.assertEqual(files(), [])
            play(f"ring gfx; {SLOW_JOB}; wait; ring sdma0; job count=5", "slow one")
            self.hear(recorder, "wrote trace.dat")
        log, flight, events = self.sim_log(), self.flight(), self.events()
        truth, [trigger] = log[10], flight.triggers
        self.assertEqual((trigger.kind, trigger.key, trigger.pid, trigger.comm, trigger.device, trigger.ring),
                         ("slow", truth.key, truth.pid, "slow one", truth.device, "gfx"))
        least, most = latency(truth)
        self.assertTrue(least <= trigger.latency_ns <= most, (trigger, truth))
        words = f"job {truth.ctx}:{truth.seqno} of slow one ({truth.pid}) on gfx of {truth.device} took"
        for text in recorder.said, sh("grtrace report -i trace.dat").stdout, sh("grtrace explain -i trace.dat").stdout:
            self.assertIn(words, text)
        self.assertIn("culprit: its own execution, for", recorder.said)
        jobs = {job.key: job for job in self.jobs()}
        for logged in log:
            if logged.finished_ns < flight.to_ns or logged is truth:
                check_job(self, jobs[logged.key], logged)
        self.assertGreater(flight.to_ns, truth.end_ns + 1e9)
        self.assertEqual((flight.wrapped, self.summary()["quality"]["warnings"]), (False, []))
        self.assertEqual({event.cpu for event in named(events, "sched_switch")}, {0, 1})
        self.assertTrue([event for event in named(events, "sched_waking") if event.pid == truth.pid])
        self.assertEqual(files(), ["trace.dat"])

    def test_the_file_has_the_very_records_of_an_ordinary_recording(self):
        with self.recording("-o", "whole.dat"), self.recording(*SLOW) as recorder:
            play(f"ring gfx; job count=300 us=10; wait; sleep 300; {SLOW_JOB}")
            self.hear(recorder, "wrote trace.dat")
        whole, kept = ([event for event in self.events(path) if "ring_id" in event] for path in ("whole.dat", "trace.dat"))
        self.assertGreaterEqual(len(whole), 5 * 301)
        self.assertCountEqual(*([(event.event, event.cpu, event.tid, event.body) for event in events]
                                for events in (whole, kept)))
        # A record is stamped after its own time is taken, and on each CPU before the next job's step.
        for cpu in 0, 1:
            submits = [event for event in named(kept, "job_submit") if event.cpu == cpu]
            times = [time_ns for event in submits for time_ns in (event.time_ns, event.stamp)]
            self.assertEqual(times, sorted(times))

    def test_sigusr1_writes_what_it_holds_and_it_goes_on(self):
        recorder = self.start_recorder("--on-error", "--max-files", "1")
        play("ring gfx; job count=3")
        recorder.send_signal(signal.SIGUSR1)
        self.hear(recorder, "wrote trace.dat")
        self.checked_jobs(3)
        self.assertIn("Trigger: the recorder got SIGUSR1, at", sh("grtrace report -i trace.dat").stdout)
        play(FAILURE)
        self.assertEqual(self.ended(recorder), 0, recorder.said)
        self.assertEqual({name: [trigger.kind for trigger in self.flight(name).triggers] for name in files()},
                         {"trace.dat": ["signal"], "trace-2.dat": ["error"]})
        self.assertEqual([not_private(Path(name)) for name in files()], [[], []])

    def test_only_the_last_seconds_are_kept(self):
        with self.recording("--on-error", "--keep", "1") as recorder:
            play("ring old; job; wait; sleep 2500; ring gfx; job error=5")
            self.hear(recorder, "wrote")
        old, failed = self.sim_log()
        flight, stamps = self.flight(), [event.stamp for event in self.events()]
        self.assertEqual([job.key for job in self.jobs()], [failed.key])
        self.assertTrue(failed.push_ns <= flight.from_ns + 1e9 <= failed.finished_ns, (flight, failed))
        self.assertEqual((min(stamps), max(stamps)), (flight.from_ns, flight.to_ns))

    def test_a_buffer_that_is_too_small_says_so_and_leaves_no_cpu_a_hole(self):
        with self.recording("--on-error", "--buffer", "64K", "--keep", "10m") as recorder:
            sh("grtrace-sim --jobs 1500 --exec-us 10")
            play(FAILURE)
            self.hear(recorder, "wrote")
        self.assertRegex(recorder.said, "buffer is too small for --keep.*larger --buffer")
        log, flight = self.sim_log(), self.flight()
        self.assertTrue(flight.wrapped)
        self.assertIn("the buffer held no more", sh("grtrace report -i trace.dat").stdout)
        held = {truth.key for truth in log if flight.from_ns < truth.push_ns and truth.finished_ns < flight.to_ns}
        self.assertTrue(0 < len(held) < 1500)
        self.assertLessEqual(held, {job.key for job in self.jobs() if job.state == "complete"})
        self.assertLess(Path("trace.dat").stat().st_size, 2 * 100e3 + 150e3)

    def test_a_trigger_after_the_file_is_full_gets_its_own(self):
        with self.recording("--on-error", "--buffer", "64K") as recorder:
            # Failures keep the incident open while the jobs between them fill its memory.
            play("ring gfx;" + "job error=5; job count=100 us=10; wait;" * 6 + "ring sdma0; job error=14")
        self.assertIn("wrote trace-2.dat", recorder.said)
        self.assertIn(self.sim_log()[-1].key, [self.flight(name).triggers[0].key for name in files()])

    def test_a_failure_is_explained_rather_than_a_slower_job(self):
        done = self.record("ring gfx; job us=200000; wait; job error=5", "--on-error")
        truth = self.sim_log()[1]
        [trigger] = self.flight().triggers
        self.assertEqual((trigger.kind, trigger.key, trigger.status, trigger.ring), ("error", truth.key, -5, "gfx"))
        self.assertRegex(done.stderr, f"trigger: job {truth.ctx}:{truth.seqno} of grtrace-sim .* failed, with EIO")
        job = json.loads(sh("grtrace explain -i trace.dat --format json").stdout)["job"]
        self.assertEqual((job["ctx"], job["seqno"]), truth.key)

    def test_a_job_that_never_completes_triggers_once_and_its_timeout_again(self):
        with self.recording(*SLOW, "--on-error") as recorder:
            ring = f"ring stuck timeout_ms={50000 if DEBUG_KERNEL else 14000}"
            hung = self.background(f"{ring}; job hang; touch /run/up", "hanger")
            behind = self.background(f"{ring}; job count=3; touch /run/up", "behind")
            self.hear(recorder, "wrote trace.dat")
            self.assertIsNone(hung.poll())
            hung.wait(120), behind.wait(120)
            self.hear(recorder, "wrote trace-2.dat")
        truth = next(truth for truth in self.sim_log() if truth.pid == hung.pid)
        [trigger] = self.flight().triggers
        self.assertEqual((trigger.kind, trigger.key, trigger.comm, trigger.detail, trigger.latency_ns),
                         ("hang", truth.key, "hanger", "running", None))
        self.assertTrue(truth.push_ns <= trigger.time_ns - trigger.age_ns <= truth.run_ns, (trigger, truth))
        self.assertEqual({job.state for job in self.jobs()}, {"unfinished"})
        self.assertRegex(sh("grtrace explain -i trace.dat").stdout, r"hanger \(\d+\) .* hung: it was still running")
        timeout = self.flight("trace-2.dat").triggers[0]
        self.assertEqual((timeout.kind, timeout.key, timeout.detail), ("error", truth.key, "timeout"))
        self.assertEqual(files(), ["trace-2.dat", "trace.dat"])

    def test_on_error_alone_finds_a_hang_on_a_ring_that_has_not_timed_out(self):
        with self.recording("--on-error") as recorder:
            hung = self.background("ring slow timeout_ms=16000; job hang; touch /run/up", "hanger")
            self.assertIn(f"of hanger ({hung.pid})", self.hear(recorder, "triggered at"))
        hung.wait(120)
        trigger = self.flight().triggers[0]
        self.assertEqual((trigger.kind, trigger.key), ("hang", self.sim_log()[0].key))
        self.assertGreaterEqual(trigger.age_ns, 10e9)

    def test_explain_follows_the_trigger_to_the_process_in_its_way(self):
        with self.recording("--on-slow", "3500ms") as recorder:
            victim = self.background("ring gfx; touch /run/up; mark begun; job us=1500000", "victim")
            hog = self.spawn(["grtrace-sim", "--name", "hog", "--script", "ring gfx; job us=3200000; touch begun"])
            hog.wait(120), victim.wait(120)
        self.assertRegex(recorder.said, r"trigger: job \S+ of victim")
        self.assertRegex(recorder.said, rf"culprit: the jobs of hog \({hog.pid}\), for \S+ of \S+; next, its own execution")
        self.assertRegex(sh("grtrace explain -i trace.dat").stdout, rf"hog \({hog.pid}\)")

    def test_a_name_stays_text(self):
        with self.recording("--on-error") as recorder:
            play(FAILURE, "a\x1b[2J\\ b=\n\"")
            self.hear(recorder, "wrote")
        self.assertEqual(self.flight().triggers[0].comm, "a\x1b[2J\\ b=\n\"")
        self.assertNotIn("\x1b", recorder.said + sh("grtrace report -i trace.dat").stdout)


class Scheduling(FlightTest):
    def test_a_storm_of_context_switches_leaves_the_gpu_events_whole(self):
        storm = [TOP / "build/tests/bin/grtrace-load", "10000", "switch"]
        with self.recording("--on-error", "--buffer", "128K", "--keep", "10m") as recorder:
            play("ring gfx; job count=20")
            sh(storm)
            play(FAILURE)
            # A second storm fills the room that the scheduler's events have after the trigger.
            self.hear(recorder, "triggered at")
            sh(storm[:1] + ["3000", "switch"])
            self.hear(recorder, "wrote")
        self.checked_jobs(21)
        flight, events, quality = self.flight(), self.events(), self.summary()["quality"]
        self.assertEqual((flight.wrapped, quality["lost_events"]), (False, 0))
        self.assertLess(flight.from_ns, self.log[0].push_ns)
        self.assertGreater(flight.to_ns, self.log[-1].end_ns + 1e9)
        self.assertTrue(self.log[-2].finished_ns < flight.sched_from_ns < flight.sched_to_ns < flight.to_ns, flight)
        stamps = [event.stamp for event in named(events, "sched_switch")]
        self.assertTrue(flight.sched_from_ns <= min(stamps) < max(stamps) <= flight.sched_to_ns, flight)
        self.assertEqual([(event.stamp, event.body.split()[-1]) for event in events
                          if "grtrace: sched_" in event.body],
                         [(flight.from_ns, "sched_stop"), (flight.sched_from_ns, "sched_resume"),
                          (flight.sched_to_ns, "sched_stop")])
        self.assertIn("the scheduler's events cover", recorder.said)
        self.assertNotIn("too small", recorder.said)
        self.assertIn("It has the scheduler's events for", sh("grtrace report -i trace.dat").stdout)

    def test_no_sched_and_the_summary_level_leave_them_out(self):
        for name, *options in ("none.dat", "--no-sched"), ("summary.dat", "--level", "summary"):
            self.record(FAILURE, "--on-error", "-o", name, *options)
            self.assertEqual((named(self.events(name), "sched_switch"), self.flight(name).sched_from_ns), ([], None))


class Thinning(FlightTest):
    def test_the_jobs_that_a_filter_leaves_out_do_not_trigger(self):
        with self.recording(*SLOW, "--watchlist", "gfx") as recorder:
            play("ring sdma0; job us=2500000; job error=5")
            play(f"ring gfx; {SLOW_JOB}")
            self.hear(recorder, "wrote")
        flight = self.flight()
        self.assertEqual((flight["count"], flight.triggers[0].key), (1, self.sim_log()[2].key))
        self.assertIn("watchlist=gfx", self.summary()["thinning"]["settings"])

    def test_a_job_that_is_sampled_out_still_triggers_if_it_is_very_slow_or_fails(self):
        with self.recording(*SLOW, "--on-error", "--sample", "0") as recorder:
            play("ring gfx; job us=2500000")
            self.hear(recorder, "wrote trace.dat")
            play(FAILURE)
        self.assertIn("sure to trigger only if it takes 1.40s", recorder.said)
        slow, failed = self.sim_log()
        [trigger] = self.flight().triggers
        self.assertEqual((trigger.kind, trigger.key, trigger.latency_ns), ("slow", slow.key, None))
        self.assertTrue(700e6 <= trigger.age_ns <= latency(slow)[1], trigger)
        self.assertRegex(sh("grtrace explain -i trace.dat", status=1).stderr, "took at least .* thinned")
        self.assertEqual(self.flight("trace-2.dat").triggers[0].key, failed.key)

    def test_a_followed_command_alone_triggers(self):
        script = f"touch up; until [ -e go ]; do sleep 0.1; done; grtrace-sim --name mine --script 'ring gfx; {SLOW_JOB}'"
        recorder = self.spawn(["grtrace", "record", *SLOW, "--follow", "--", "sh", "-c", script])
        appears("up")
        play("ring gfx; job us=2000000", "other")
        Path("go").touch()
        self.assertNotIn("settings have changed", recorder.communicate(timeout=120)[1])
        self.assertEqual(recorder.returncode, 0)
        self.assertEqual([(self.flight()["count"], job.comm) for job in self.jobs()], [(1, "mine")])

    def test_it_refuses_to_wait_for_what_cannot_come_and_tells_when_that_begins(self):
        self.addCleanup(sh, "grtrace config --reset")
        with self.recording(*SLOW) as recorder:
            for ring in "gfx", "sdma0":
                sh(f"grtrace config watchlist={ring}")
                self.assertIn(f"watchlist={ring}", self.hear(recorder, "filter out cannot trigger"))
            sh("grtrace config enable=0")
            self.hear(recorder, "only a hang can trigger")
        said = sh("grtrace record --on-error touch ran", status=1).stderr
        self.assertEqual(("add --enable 1" in said, files()), (True, []), said)

    def test_at_the_summary_level_a_hung_job_is_named_without_an_event(self):
        with self.recording(*SLOW, "--level", "summary") as recorder:
            hung = self.background("ring quiet timeout_ms=5000; job hang; touch /run/up", "hanger")
            self.hear(recorder, "triggered at")
        hung.wait(120)
        self.assertRegex(sh("grtrace report -i trace.dat").stdout, r"Trigger: .* of hanger \(\d+\) on quiet .* hung")
