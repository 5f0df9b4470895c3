# SPDX-License-Identifier: GPL-2.0
"""start, stop, status, and report on the live buffer."""
import re
import subprocess

from guest import TRACEFS, GuestTest, adapters, instances, sh, unload


class Live(GuestTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(sh, "grtrace stop --discard")

    def test_report_reads_without_consuming_before_and_after_stop(self):
        self.assertIn("grtrace start", sh("grtrace report", status=1).stderr)
        self.assertIn("not started", sh("grtrace status").stdout)
        sh("grtrace start && grtrace-sim --jobs 30")
        jobs = self.checked_jobs(30, None)
        self.assertEqual(self.jobs(None), jobs)
        self.assertEqual(self.summary(None)["quality"]["warnings"], [])
        self.assertRegex(sh("grtrace status").stdout, r"Live: +running.*\n +4.0 MiB per CPU")
        sh("grtrace stop && grtrace-sim --jobs 5 && grtrace stop")
        self.assertEqual(adapters()["drm_bridge gpu_sched"], "ready")
        self.assertEqual(self.jobs(None), jobs)
        self.assertRegex(sh("grtrace status").stdout, "Live: +stopped")

    def test_only_a_start_that_works_replaces_a_stopped_buffer(self):
        sh("grtrace start && grtrace-sim --jobs 3")
        self.assertIn("already started", sh("grtrace start", status=1).stderr)
        sh("grtrace record true && grtrace stop")
        sh("grtrace start -e nosuch", status=1)
        self.checked_jobs(3, None)
        sh("grtrace start && grtrace-sim --jobs 2")
        self.checked_jobs(2, None)
        self.assertEqual(len(instances()), 1)

    def test_an_overwritten_buffer_says_so_and_keeps_the_latest_jobs(self):
        sh("grtrace start --buffer 16K --level summary && grtrace-sim --jobs 1000 --exec-us 100")
        jobs, lost = self.jobs(None), self.summary(None)["quality"]["lost_events"]
        self.assertEqual(len(jobs) + lost, 1001)  # with the begin mark
        self.assertGreater(lost, 500)
        self.assertEqual(({job.state for job in jobs}, jobs[-1].seqno), ({"complete"}, 1000))

    def test_a_selection_keeps_its_own_records_while_the_buffer_is_overwritten(self):
        sh("grtrace start --buffer 64K -e gpu_scheduler -e dma_fence")
        script = "while :; do grtrace-sim --jobs 5 --exec-us 100 --ring gfx; grtrace-sim --jobs 5 --exec-us 100 --ring sdma0; done"
        with subprocess.Popen(["sh", "-c", script]) as load:
            try:
                while not self.summary(None)["quality"]["lost_events"]:
                    self.assertIsNone(load.poll())
                text = sh("grtrace timeline --ring sdma0").stdout
            finally:
                load.kill()
        self.assertEqual(set(re.findall(r"drm_\w+ .*ring=(\w+)", text)), {"sdma0"})

    def test_a_quiet_cpus_old_events_do_not_dilute_a_busy_ring(self):
        sh("grtrace start --buffer 16K; taskset -c 1 grtrace-sim --jobs 5; sleep 2")
        self.set("/sys/devices/virtual/workqueue/cpumask", "1", back="3")
        sh("taskset -c 0 grtrace-sim --jobs 150 --exec-us 20000; grtrace stop")
        [ring] = self.summary(None)["rings"]
        self.assertEqual(ring["unfinished"], 0)
        self.assertGreater(ring["utilisation_pct"], 80)
        self.assertIn(" >=", sh("grtrace report").stdout)

    def test_a_buffer_that_an_unload_erased_says_so(self):
        sh("grtrace start -e gpu_scheduler && grtrace-sim --jobs 20")
        unload("grtrace_sim", "gpu_sched")
        sh("grtrace-sim --jobs 3")
        self.assertTrue(self.summary(None)["quality"]["lost_uncounted"])

    def test_a_clock_with_a_distant_epoch_is_read(self):
        sh("grtrace start --clock tai && grtrace-sim --jobs 3")
        self.assertEqual([job.submit_ns > 10**18 for job in self.jobs(None)], [True] * 3)

    def test_names_and_the_top_buffers_options_do_not_confuse_the_reader(self):
        self.set(TRACEFS / "options/latency-format", "1", back="0")
        sh("grtrace start -e sched:sched_switch")
        names = ["[001] 1: x: y", "a pid=7 ring=b", " comm=x y"]
        for name in names:
            sh(["grtrace-sim", "--jobs", "1", "--name", name])
        sh(["grtrace-sim", "--jobs", "1", "--name", "two\nlines"])
        self.assertEqual([job.comm for job in self.checked_jobs(4, None)], names + ["two"])

    def test_report_ends_while_the_buffer_is_being_filled(self):
        sh("grtrace start --buffer 64K")
        load = self.spawn(["grtrace-sim", "--jobs", "100000000", "--exec-us", "50"])
        sh("sleep 1")
        self.assertTrue(self.jobs(None))
        self.assertIsNone(load.poll())
