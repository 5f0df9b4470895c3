# SPDX-License-Identifier: GPL-2.0
"""The life of jobs on the kernel's real scheduler."""
import os
import signal

from guest import ADAPTERS, PARAMETERS, GuestTest, appears, sh, unload
from outputs import STEPS, check_job, most, named

CONTENDED = """
    grtrace-sim --name game --script 'ring gfx; job us=4000 count=40' &
    grtrace-sim --name desktop --script 'ring gfx; job us=2000 count=40' &
    grtrace-sim --name solver --script 'ring gfx device=1 depth=4; job us=3000 count=30
        ring comp_1.0.0; job us=3000 count=20; ring sdma0; job count=10; ring vcn_dec; job' &
    wait"""


def stock_times(events):
    """When the kernel's own events put each step, by job. Before 6.17 they have only pointers."""
    steps = {"drm_sched_job": "submit_ns", "drm_sched_job_queue": "submit_ns",
             "drm_run_job": "commit_ns", "drm_sched_job_run": "commit_ns",
             "drm_sched_process_job": "end_ns", "drm_sched_job_done": "end_ns"}
    times, latest_init, pointers = {}, {}, {}
    for event in events:
        if event.event == "dma_fence_init":
            latest_init[event.tid] = event.context, event.seqno
        elif event.event == "dma_fence_signaled" and (event.context, event.seqno) in times:
            times[event.context, event.seqno]["complete_ns"] = event.stamp
        elif event.event in steps:
            if event.event == "drm_sched_job":
                pointers[event.fence] = latest_init[event.tid]
            key = pointers.get(event.fence) or tuple(map(int, event.fence.split(":")))
            times.setdefault(key, {})[steps[event.event]] = event.stamp
    return times


class Jobs(GuestTest):
    def test_contended_jobs_match_the_hardware_log_and_the_stock_events(self):
        sh(["grtrace", "record", "-e", "gpu_scheduler", "-e", "dma_fence", "--", "sh", "-c", CONTENDED])
        jobs = {job.key: job for job in self.checked_jobs(141)}
        self.assertEqual({(job.comm, job.device[-1], job.ring, job.engine) for job in jobs.values()},
                         {("game", "0", "gfx", "graphics"), ("desktop", "0", "gfx", "graphics"),
                          ("solver", "1", "gfx", "graphics"), ("solver", "0", "sdma0", "copy"),
                          ("solver", "0", "comp_1.0.0", "compute"), ("solver", "0", "vcn_dec", "video")})
        # Commit to end would be out by a whole job, 2 ms or more.
        errors = [abs(jobs[t.key].t_exec_ns - (t.end_ns - t.start_ns)) for t in self.log]
        self.assertLess(most(errors), 1_000_000)

        events = self.events()
        stock = stock_times(events)
        self.assertEqual(stock.keys(), jobs.keys())
        for step in ["submit_ns", "commit_ns", "end_ns", "complete_ns"]:
            self.assertLess(most([abs(stock[key][step] - jobs[key][step]) for key in jobs]), 1_000_000)
        # The completion moves a start back if the job was over before run_job() was.
        moved = {event.key for event in named(events, "job_complete") if event.with_run_job}
        for event in named(events, "job_start"):
            if event.key in moved:
                self.assertGreaterEqual(event.time_ns, jobs[event.key].start_ns)
                event["time_ns"] = jobs[event.key].start_ns
        for step in STEPS:
            written = named(events, "job_" + step.removesuffix("_ns"))
            self.assertEqual(sorted((event.key, event.time_ns) for event in written),
                             sorted((key, job[step]) for key, job in jobs.items()))

    def test_plain_trace_cmd_catches_every_job_after_one_modprobe(self):
        unload(*ADAPTERS, "grtrace")
        sh("modprobe grtrace")
        self.found = None  # trace-cmd changes the top buffer
        sh("trace-cmd record -e grtrace grtrace-sim --jobs 100 --exec-us 200")
        jobs = {job.key: job for job in self.jobs()}
        self.assertEqual(sorted(jobs), sorted(truth.key for truth in self.sim_log()))
        self.assertEqual([job.state for job in jobs.values()], ["complete"] * 100)
        # The recording's clock is not the monotonic one here, and the two drift. Times are moved
        # onto it by the least distance between a record's stamp and the time that it carries.
        events = [event for event in self.events() if event.event not in ("job_start", "ctx_switch")]
        self.assertEqual({jobs[event.key].end_ns - event.time_ns for event in named(events, "job_end")},
                         {min(event.stamp - event.time_ns for event in events)})

    def test_context_switches_are_where_the_hardware_changed_context(self):
        self.record("ring gfx; job count=2; wait; ring gfx; job count=3; ring gfx; job count=2")
        self.checked_jobs(7)
        ran = sorted(self.log, key=lambda truth: truth.start_ns)
        expected = [(a.ctx, b.key) for a, b in zip(ran, ran[1:]) if a.ctx != b.ctx]
        switches = named(self.events(), "ctx_switch")
        self.assertGreaterEqual(len(expected), 2)
        self.assertEqual([(switch.prev_ctx, switch.key) for switch in switches], expected)
        self.assertEqual({switch.switch_kind for switch in switches}, {"inferred"})

    def test_jobs_in_flight_when_tracing_starts_are_partial_and_delay_the_next(self):
        # The first two are on the hardware before the recorder starts, and ours joins them.
        early = self.spawn(["grtrace-sim", "--script",
                            "ring early depth=3; job us=8000000; job us=300000; touch queued; wait"])
        appears("queued")
        self.record("ring early; job us=50000 count=2")
        early.wait()
        first, second, ours, last = sorted(self.sim_log(), key=lambda truth: truth.run_ns)
        jobs = {job.key: job for job in self.jobs()}
        self.assertLess(ours.run_ns, first.end_ns, "the recorder was too slow for this scene")
        for truth in first, second:
            job = jobs[truth.key]
            self.assertEqual((job.state, job.ring, job.pid, job.submit_ns, job.start_ns, job.t_exec_ns,
                              job.t_gpu_wait_ns), ("partial", "early") + (None,) * 5)
            self.assertTrue(truth.end_ns <= job.end_ns <= truth.finished_ns)
        check_job(self, jobs[ours.key], ours)
        self.assertEqual(jobs[ours.key].start_ns, jobs[second.key].end_ns)
        self.assertEqual([(event.key, event.late) for event in named(self.events(), "job_start")],
                         [(ours.key, 1), (last.key, 0)])

    def test_a_job_still_running_at_the_end_is_unfinished(self):
        with self.recording():
            sim = self.spawn(["grtrace-sim", "--script",
                              "ring slow; job us=5000000; sleep 300; touch running"])
            appears("running")
        [job] = self.jobs()
        self.assertEqual((job.state, job.pid, job.ring, job.end_ns, job.status),
                         ("unfinished", sim.pid, "slow", None, None))
        sim.wait()
        [truth] = self.sim_log()
        self.assertTrue(truth.returned_ns <= job.start_ns <= truth.scheduled_ns)

    def test_more_schedulers_than_the_ring_table_holds_come_and_go(self):
        with self.recording("--level", "summary"):
            for batch in range(9):
                sh(["grtrace-sim", "--script",
                    ";".join(f"ring q{batch}.{i} private; job us=1" for i in range(250))])
        self.checked_jobs(2250)

    def test_schedulers_that_share_a_name_do_not_queue_behind_each_other(self):
        self.record("ring twin private; job us=400000; ring twin private; job us=400000")
        first, second = self.checked_jobs(2)
        self.assertLess(second.start_ns, first.end_ns)
        self.assertEqual([first.t_exec_bound, second.t_exec_bound], [None, None])
        [ring] = self.summary()["rings"]
        self.assertLess(ring["busy_ns"], ring["t_exec_sum_ns"])
        self.assertLessEqual(ring["utilisation_pct"], 100)

    def test_the_owner_has_its_pid_in_and_outside_its_namespace(self):
        sh("grtrace record -- unshare --pid --fork grtrace-sim --jobs 1")
        [job] = self.checked_jobs(1)
        [event] = named(self.events(), "job_complete")
        self.assertEqual((event.pid, event.ns_pid), (job.pid, 1))

    def test_levels_choose_the_events(self):
        def kinds(*options):
            self.record("ring gfx; job count=2 us=20000; job error=5", *options)
            return {event.event for event in self.events()} - {"print"}

        self.assertEqual(kinds("--level", "summary"), {"job_complete", "error"})
        self.checked_jobs(3)
        self.set(PARAMETERS / "level", "summary", back="normal")
        self.assertEqual(kinds(), {"job_complete", "error"})
        self.assertIn("job_commit", kinds("--level", "normal"))
        self.assertEqual((PARAMETERS / "level").read_text(), "summary\n")
        (PARAMETERS / "level").write_text("0")
        self.assertEqual(kinds(), set())
        for bad in "4", "-1", "loud":
            self.assertRaises(OSError, (PARAMETERS / "level").write_text, bad)
        self.assertEqual((PARAMETERS / "level").read_text(), "off\n")

    def test_a_full_table_is_reported_and_makes_no_number_wrong(self):
        self.addCleanup(unload, *ADAPTERS, "grtrace")
        unload(*ADAPTERS, "grtrace")
        sh("modprobe grtrace max_jobs=64")
        said = self.record("ring gfx; job us=1500000; job us=500 count=299").stderr
        self.assertIn("larger max_jobs", said)
        log = sorted(self.sim_log(), key=lambda truth: truth.run_ns)
        jobs = {job.key: job for job in self.jobs()}
        whole = sum(job.state == "complete" for job in jobs.values())
        self.assertEqual(whole + self.summary()["errors"]["overflow"], 300)
        self.assertLess(whole, 300)
        for ahead, truth in zip(log, log[1:]):
            if truth.key in jobs and jobs[truth.key].start_ns:
                self.assertTrue(ahead.end_ns <= jobs[truth.key].start_ns <= max(truth.start_ns, truth.scheduled_ns), truth)

    def test_a_hostile_name_stays_text(self):
        name = 'a,"b\n\x1b[2J \udcff'
        sh(["grtrace", "record", "--", "grtrace-sim", "--jobs", "1", "--name", name])
        self.assertEqual(self.summary()["processes"][0]["comm"], name.replace("\udcff", "\ufffd"))
        self.assertEqual(self.jobs()[0].comm, r'a,"b\x0a\x1b[2J \xff')
        self.assertIn(r'comm=a,"b\x0a\x1b[2J \xff', sh("trace-cmd report").stdout)

    def test_names_of_every_length_arrive_whole(self):
        rings = ["abcdefghijklmnopqrstuvwxyz01234"[:size] for size in range(1, 32)]
        with self.recording():
            for ring in rings[:15]:
                sh(["grtrace-sim", "--name", ring.upper(), "--script", f"ring {ring} private; job count=2"])
            sh(["grtrace-sim", "--script", ";".join(f"ring {ring} private; job" for ring in rings[15:])])
        self.assertEqual([job.comm for job in self.checked_jobs(46)[:30:2]], [ring.upper() for ring in rings[:15]])

    def test_cpus_may_go_and_come_while_recording(self):
        online = "/sys/devices/system/cpu/cpu1/online"
        self.expected_log.append("IRQ|smpboot|CPU")
        self.addCleanup(os.sched_setaffinity, 0, {0, 1})
        self.set(online, "0", back="1")
        recorder = self.start_recorder()
        sh("grtrace-sim --jobs 20")
        sh(f"echo 1 > {online}; taskset -c 1 grtrace-sim --jobs 200; echo 0 > {online}")
        self.stop_recorder(recorder, signal.SIGTERM)
        self.checked_jobs(220)
