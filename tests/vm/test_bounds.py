# SPDX-License-Identifier: GPL-2.0
"""What hides a job's own time: a slow run_job(), batches, shared engines and resets. And the kernel's jobs."""
import json
import os
import random
import subprocess
from pathlib import Path

from guest import PARAMETERS, GuestTest, appears, sh
from outputs import check_bounds, named

SEED = int(os.environ.get("SEED", 13))


def random_scripts(dice):
    """Twelve processes on eight GPUs. Slots and engines are this test's own, as the driver keeps them."""
    rings = [f"ring {name} device={device} slot={10 + slot} depth=4 batch={dice.choice([0, 0, 2, 3])}"
             for device in range(8) for name, slot in (("sdma0", 0), ("pan_js", 0), ("pan_js", 1))]
    for _ in range(12):
        steps = []
        for _ in range(6):
            shared = f"ring ccs{dice.randrange(99)} device={dice.randrange(2)} engine=random slice_us=3000"
            steps.append(dice.choice([dice.choice(rings)] * 2 + [f"{shared} depth=3 batch={dice.choice([0, 0, 2])}"]))
            for _ in range(dice.randint(1, 6)):
                steps.append(f"job us={dice.randint(3000, 15000)} " +
                             dice.choice([""] * 8 + ["run_us=8000", "after", "kernel=vm"]))
            steps.append(dice.choice(["mark", "wait", "sleep 10"]))
        yield ";".join(steps)


class Bounds(GuestTest):
    def flags(self, name):
        return [event[name] for event in sorted(named(self.events(), "job_complete"), key=lambda event: event.key)]

    def stats(self, ring):
        """The ring's row under None, and those of its processes under their names."""
        stats = json.loads(sh("grtrace stats --format json").stdout)
        return {row.get("comm"): row for row in stats["rings"] + stats["processes"] if row["ring"] == ring}

    def test_the_time_in_run_job_is_queueing_and_keeps_no_ring_busy(self):
        self.record("ring waking; job us=50000 run_us=150000; job us=50000 run_us=150000; wait; sleep 400",
                    "--aggregator-enable", "1", "--aggregator-window", "100")
        jobs = self.checked_jobs(2)
        self.assertEqual([(job.t_queue_ns > 150e6, job.t_exec_bound) for job in jobs], [(True, None)] * 2)
        executed_ns = sum(job.t_exec_ns for job in jobs)
        self.assertEqual([(row["busy_ns"], row["busy_at_most"]) for row in self.stats("waking").values()],
                         [(executed_ns, 0)] * 2)
        self.assertEqual(sum(window.busy_ns for window in named(self.events(), "window")), executed_ns)

    def test_a_job_that_is_over_before_run_job_returns_has_an_upper_bound(self):
        self.record("ring hasty; job us=2000 run_us=20000 return_us=200000")
        [job], [truth] = self.checked_jobs(1), self.log
        self.assertEqual((self.flags("with_run_job"), job.t_exec_bound, job.start_ns), ([1], "upper", job.commit_ns))
        self.assertTrue(truth.exec_ns < job.t_exec_ns < truth.returned_ns - job.commit_ns)
        self.assertEqual([(row["busy_ns"], row["busy_at_most"]) for row in self.stats("hasty").values()],
                         [(job.t_exec_ns, 1)] * 2)

    def test_the_jobs_of_one_interrupt_are_marked_and_no_process_seems_less_busy_than_it_was(self):
        ring = "ring batching depth=4 batch=3"
        with self.recording():
            sh(f"grtrace-sim --name second --script '{ring}; mark queued; job us=30000 count=2; wait; job us=200000' &"
               f"grtrace-sim --name first --script '{ring}; job us=700000; touch queued'; wait")
        jobs = self.checked_jobs(4)
        self.assertEqual([truth.batch_place for truth in self.log], [1, 2, 3, 1])
        self.assertEqual([event.batched for event in named(self.events(), "job_complete")], [0, 1, 1, 0])
        self.assertEqual([event.behind for event in named(self.events(), "job_complete")], [0, 1, 1, 0])
        self.assertEqual([job.t_exec_bound for job in jobs], ["upper", "lower", "lower", None])
        rows = self.stats("batching")
        for name in "first", "second":
            own_ns = sum(truth.done_ns - max(truth.start_ns, truth.scheduled_ns) for truth in self.log
                         if truth.pid == rows[name]["pid"])
            self.assertTrue(rows[name]["busy_at_most"] and own_ns <= rows[name]["busy_ns"] <= rows[None]["busy_ns"], rows)

    def test_a_job_shares_its_engine_even_with_one_that_is_filtered_out(self):
        # The jobs outlast the emulator's pauses, or they would end within run_job().
        self.record("ring rcs1 engine=render; job us=200000; wait; ring rcs9 engine=render; job us=900000;"
                    "ring rcs2 engine=render; job us=200000; ring rcs3 engine=render device=1; job us=200000;"
                    "ring bcs4 engine=copy; job us=200000", "--watchlist", "rcs1,rcs2,rcs3,bcs4")
        self.assertEqual([(job.ring, job.bound_reason) for job in self.jobs()],
                         [("rcs1", None), ("rcs2", "shared"), ("rcs3", None), ("bcs4", None)])
        self.assertEqual({ring: [row["busy_at_most"] for row in self.stats(ring).values()] for ring in ("rcs1", "rcs2")},
                         {"rcs1": [0, 0], "rcs2": [1, 1]})
        metrics = sh("grtrace stats --format prometheus").stdout
        self.assertRegex(metrics, r'busy_at_most{.*"rcs9".*} 1\n')
        self.assertRegex(metrics, r'busy_at_most{.*"bcs4".*} 0\n')

    def test_a_job_from_before_the_hooks_were_attached_counts_once_it_ends(self):
        early = self.spawn(["grtrace-sim", "--script",
                            "ring vcs1 engine=video slice_us=0; job us=2500000; sleep 50; touch running"])
        appears("running")
        self.set(PARAMETERS / "config", "control=start", back="control=stop")
        sh(["grtrace-sim", "--script", "ring vcs2 engine=video; job"])
        early.wait()
        (PARAMETERS / "config").write_text("control=stop")
        first, second = self.sim_log()
        self.assertLess(second.scheduled_ns, first.done_ns, "the guest was too slow for this scene")
        self.assertEqual(self.stats("vcs2")[None]["busy_at_most"], 1)

    def test_a_filter_on_the_latency_is_recognised(self):
        self.found = None  # trace-cmd changes the top buffer
        # Far above what a slow guest adds, so that the filter drops the first jobs and keeps the last.
        sh("trace-cmd record -e grtrace:grtrace_job_complete -f 'latency_ns > 500000000' "
           "grtrace-sim --jobs 100 --exec-us 10000")
        self.assertTrue(0 < len(self.jobs()) < 100)
        done = sh("grtrace report -i trace.dat")
        self.assertIn("filtered by latency", done.stdout + done.stderr)

    def test_a_job_that_runs_again_after_a_reset_has_an_upper_bound(self):
        self.record("ring again timeout_ms=900 resubmit_ms=100; job hang; ring again; job us=5000; wait; job us=200000")
        _, innocent, later = self.checked_jobs(3)
        self.assertGreater(innocent.t_exec_ns, 100e6)
        self.assertEqual([(job.status, job.t_exec_bound) for job in (innocent, later)], [(0, "upper"), (0, None)])

    def test_the_kernels_jobs_keep_their_names_apart_and_pass_no_list_of_owners(self):
        script = "ring paging; job; job kernel=vm count=2; job kernel=clear count=3; job kernel=move count=4; job"
        self.record(script)
        types = Path("/sys/kernel/btf/gpu_sched")
        if types.exists() and b"drm_client_id" in types.read_bytes():
            expected = {"grtrace-sim": 2, "[kernel:vm]": 2, "[kernel:clear]": 3, "[kernel:move]": 4}
        else:
            # With no client ids, only a VM update is known for the kernel's whatever the driver is.
            expected = {"grtrace-sim": 9, "[kernel:vm]": 2}
        for rows in self.summary()["processes"], [row for name, row in self.stats("paging").items() if name]:
            self.assertEqual({row["comm"]: (row["jobs"], row["pid"] == 0) for row in rows},
                             {name: (jobs, name.startswith("[")) for name, jobs in expected.items()})
        self.record(script, "--filter-uid", "0")
        self.assertEqual([job.comm for job in self.jobs()], ["grtrace-sim"] * expected["grtrace-sim"])

    def test_in_a_random_scene_every_unmarked_time_is_right_and_every_bound_holds(self):
        with self.recording():
            players = [subprocess.Popen(["grtrace-sim", "--script", script])
                       for script in random_scripts(random.Random(SEED))]
            self.assertEqual([player.wait() for player in players], [0] * len(players))
        jobs = self.checked_jobs(len(self.jobs()))
        marks = check_bounds(self, jobs, self.log)
        self.assertTrue(all(marks.get(mark, 0) >= 10 for mark in (None, "upper", "lower")), marks)
        self.assertEqual(len({job.device for job in jobs}), 8)
        events = {event.key: event for event in named(self.events(), "job_complete")}
        for truth in self.log:
            event = events[truth.key]
            self.assertLessEqual(event.shared, truth.ring.startswith("ccs"), truth)
            if not event.with_run_job:
                self.assertEqual(event.batched, truth.batch_place > 1, truth)
