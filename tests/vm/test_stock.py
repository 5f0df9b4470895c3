# SPDX-License-Identifier: GPL-2.0
"""Recording the kernel's own events when our modules cannot be had."""
import os
import shutil

import outputs
from guest import ADAPTERS, TEST_MODULES, TOP, GuestTest, loaded, sh, unload
from stock_truth import check_stock_jobs

SCENE = ("ring sdma0; job us=600000; mark; ring gfx depth=4; job after us=3000; job us=1000 count=5;"
         "ring gfx device=1; job us=200000 count=4; wait")


class Stock(GuestTest):
    def hide_modules(self):
        unload(*ADAPTERS, "grtrace")
        self.mount("-t tmpfs none", f"/lib/modules/{os.uname().release}/updates")
        shutil.copy(TOP / "build/grtrace", ".")

    def test_record_falls_back_and_the_jobs_are_what_really_happened(self):
        sh("grtrace-sim --jobs 1 --exec-us 1")
        self.sim_log()
        self.hide_modules()
        said = sh(["./grtrace", "record", "--", "grtrace-sim", "--script", SCENE]).stderr
        self.assertRegex(said, "stock GPU events instead: they show no failures(.|\n)*11 completed jobs")
        self.assertFalse(loaded("grtrace"))
        jobs = self.jobs()
        check_stock_jobs(self, jobs, self.sim_log())
        self.assertEqual([job.t_gpu_wait_ns > 0 for job in jobs], [False, True] + [False] * 9)
        self.assertIn("select jobs in", sh("./grtrace record -f 'pid == 1' true", status=1).stderr)

    def test_a_blank_name_or_one_with_a_newline_costs_no_other_process_its_name(self):
        self.hide_modules()
        names = ["two\nlines", "first", " ", "second", "end\n", "third"]
        sh(["./grtrace", "record", "--", "sh", "-c", 'for name; do grtrace-sim --name "$name" --jobs 1; done', "-", *names])
        self.assertEqual([job.comm for job in self.jobs()], ["two?lines", "first", "?", "second", "end?", "third"])

    def test_the_live_buffer_falls_back_too(self):
        self.hide_modules()
        self.addCleanup(sh, "grtrace stop --discard")
        self.assertIn("stock GPU events instead", sh("./grtrace start").stderr)
        sh(["grtrace-sim", "--script", SCENE])
        check_stock_jobs(self, self.jobs(None), self.sim_log(), rounding_ns=1000)

    def test_a_scheduler_that_loads_during_the_recording_shows_through_its_fences(self):
        # On a busy host a short job may end inside run_job(), and then fences alone give no start.
        unload("grtrace_sim", "gpu_sched")
        self.hide_modules()
        sh(["./grtrace", "record", "--", "sh", "-c",
            f"modprobe gpu_sched; insmod {TEST_MODULES}/grtrace_sim.ko; grtrace-sim --jobs 20 --exec-us 50000"])
        self.assertEqual([(job.key, job.pid, job.state, job.t_exec_ns > 0) for job in self.jobs()],
                         [(truth.key, truth.pid, "complete", True) for truth in self.sim_log()])

    def test_beside_a_declined_scheduler_stock_events_are_added_and_ours_still_win(self):
        self.addCleanup(unload, "amd_sched")
        sh(["insmod", TEST_MODULES / "amd_sched.ko"])
        self.assertIn("for the jobs that the modules cannot see", self.record(SCENE).stderr)
        self.assertEqual(len(outputs.named(self.events(), "dma_fence_signaled")) // 3, 11)
        self.checked_jobs(11)
