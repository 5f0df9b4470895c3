# SPDX-License-Identifier: GPL-2.0
"""grtrace doctor --self-test, on the simulated GPU."""
import os
import signal
import subprocess
from collections import Counter
from pathlib import Path

from guest import GuestTest, appears, sh
from self_test import parse

SCENE = ("ring sdma0; job us=20000; mark; ring gfx depth=4; job after; job us=500 count=40; job error=5; job skip;"
         "ring gfx device=1; job us=2000 count=30")


class SelfTest(GuestTest):
    def setUp(self):
        super().setUp()
        sh("grtrace-sim --jobs 1 --exec-us 1")
        self.sim_log()

    def self_test(self, *words, status=1):
        return parse(sh(["grtrace", "doctor", "--self-test", *words], status=status,
                        env={**os.environ, "TMPDIR": str(self.folder)}).stdout)

    def test_it_passes_with_the_jobs_that_really_ran_and_names_no_process(self):
        self.set("/sys/module/grtrace/parameters/level", "off", "normal")
        found = self.self_test("-d", "250", "--", "sh", "-c",
                               f"echo secret; grtrace-sim --name secret --script '{SCENE}'", status=0)
        truth = Counter((job.device, job.ring) for job in self.sim_log())
        self.assertEqual(found.rings, {ring: (count, count, count, 0, 0) for ring, count in truth.items()})
        self.assertEqual([found.steps[step][0] for step in ("submit", "complete")], [74, 74])
        for words in os.uname().release, "drm_bridge on gpu_sched: ", " 0 lost", "verdict:     PASS":
            self.assertIn(words, found.text)
        self.assertNotIn("secret", found.text)
        self.assertEqual(os.listdir(), [])

    def test_work_that_runs_across_both_ends_of_the_recording_passes(self):
        self.addCleanup(self.sim_log)
        load = self.spawn(["sh", "-c", "until [ -e stop ]; do grtrace-sim --script "
                           "'ring gfx; job us=5000 count=200; touch up'; done"])
        self.addCleanup(load.wait, 120)
        self.addCleanup(Path("stop").touch)
        appears("up")
        tester = self.spawn(["grtrace", "doctor", "--self-test", "-d", "250", "-o", "kept.dat"], stdout=subprocess.PIPE)
        self.assertTrue(any("recording;" in line for line in tester.stderr))
        for _ in range(3):
            os.remove("up")
            appears("up")
        tester.send_signal(signal.SIGINT)
        found = parse(tester.stdout.read())
        self.assertEqual(tester.wait(120), 0, found.text)
        self.assertRegex(found.text, r"left out: +[1-9]")
        self.assertEqual(self.self_test("-i", "kept.dat", status=0).rings, found.rings)

    def test_it_fails_if_the_adapter_misses_jobs(self):
        found = self.self_test("-d", "250", "--", "sh", "-c", "grtrace-sim --jobs 12 --exec-us 100;"
                               "rmmod grtrace_drm_bridge; grtrace-sim --jobs 5 --exec-us 100")
        log = self.sim_log()
        self.assertEqual(found.rings, {(log[0].device, log[0].ring): (12, 17, 12, 0, 5)})
        self.assertIn(f"the first is {log[12].ctx}:{log[12].seqno},", found.text)
        self.assertIn("grtrace_drm_bridge is not loaded", found.text)
        self.assertRegex(found.verdict, "^FAIL: .* only one side")

    def test_it_tells_why_it_cannot_judge(self):
        self.assertRegex(self.self_test("-d", "100ms").verdict, "^INCONCLUSIVE: neither side saw any GPU work")
        self.assertIn("cannot run", sh("grtrace doctor --self-test -- /nonexistent", status=127).stderr)
        self.addCleanup(sh, "grtrace config --reset")
        sh("grtrace config filter_uid=424242")
        found = self.self_test("-d", "250", "--", "grtrace-sim", "--jobs", "20")
        self.assertRegex(found.verdict, "^INCONCLUSIVE: settings .*config --reset")
        self.assertNotIn("424242", found.text)
