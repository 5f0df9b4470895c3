# SPDX-License-Identifier: GPL-2.0
"""The lockdown that Secure Boot brings. It lasts until the guest ends, so this is one test."""
import os
import shutil
from pathlib import Path

from guest import ADAPTERS, GuestTest, sh, unload
from user_machine import ENVIRONMENT, SELFTEST

LOCKDOWN = Path("/sys/kernel/security/lockdown")


class Lockdown(GuestTest):
    def test_loaded_modules_still_trace_and_unsigned_ones_are_explained(self):
        self.expected_log.append("[Ll]ock(ed )?down")
        LOCKDOWN.write_text("integrity")
        self.record("ring gfx; job count=3")
        self.checked_jobs(3)
        sh("grtrace config sample=0")
        self.record("ring gfx; job count=3", "--sample", "100")
        self.checked_jobs(3)
        self.assertEqual(sh("grtrace config sample").stdout, "sampling_rate=0\n")
        self.assertIn("Rings: 0 active", sh("grtrace top -n 1 -d 100ms").stdout)
        self.assertIn("0 dropped", sh("grtrace-bpf-annotate -d 1ms").stderr)
        os.unlink("trace.dat")
        done = self.record("ring gfx; job us=900000", "--on-slow", "300ms", "--sample", "0")
        self.assertRegex(done.stderr, "trigger: job .* took at least")
        self.assertEqual([self.sim_log()[0].seqno],
                         [trigger["seqno"] for trigger in self.summary()["flight"]["triggers"]])
        os.unlink("trace.dat")

        unload(*ADAPTERS, "grtrace")
        self.assertRegex(sh("grtrace doctor", status=1).stdout, "PROBLEM .*unsigned.*Secure Boot.*\n.*mokutil")
        self.assertRegex(sh(SELFTEST, status=1, env=ENVIRONMENT).stdout, "^Bail out! .*Secure Boot.*--self-test")
        done = sh("gpu-ftrace -o result -- grtrace-sim --jobs 3 --exec-us 100")
        self.assertRegex(done.stderr, "Secure Boot.*mokutil.*\n.*stock GPU events instead")
        self.assertIn("3 GPU jobs", done.stdout)
        shutil.rmtree("result")
        self.assertIn("flight recorder needs grtrace's modules", sh("grtrace record --on-error true", status=1).stderr)
        Path("/sys/module/module/parameters/sig_enforce").write_text("1")
        self.assertRegex(sh("grtrace record true").stderr, "Key was rejected.*Secure Boot.*mokutil")

        self.found = None  # tracefs cannot be read any more
        LOCKDOWN.write_text("confidentiality")
        self.assertIn("lockdown=confidentiality", sh("grtrace record true", status=1).stderr)
        self.assertIn("boot with lockdown=integrity", sh("grtrace doctor", status=1).stdout)
        self.assertIn("lockdown=confidentiality", sh("grtrace-bpf-annotate -d 1ms", status=1).stderr)
