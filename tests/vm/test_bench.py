# SPDX-License-Identifier: GPL-2.0
"""The overhead benchmark as it runs on real hardware. Its times mean nothing here."""
import os
import re

from guest import TOP, loaded, sh
from usage import UsageTest

BENCH = ["python3", "-B", TOP / "tests/bench/overhead.py", "--rounds", "1"]


class Bench(UsageTest):
    def test_it_counts_a_commands_events_and_leaves_nothing_behind(self):
        outside = {name: value for name, value in os.environ.items() if name != "GRTRACE_VM"}
        self.assertIn("--this-machine", sh(BENCH, status=2, env=outside).stderr)
        self.assertIn("unload it first", sh([*BENCH, "--this-machine"], status=1, env=outside).stderr)
        self.fresh_core(load=False)
        text = sh([*BENCH, "--this-machine", "--command", "grtrace-sim --jobs 50 --exec-us 100"],
                  env=outside).stdout
        self.assertIn("runs 50 jobs", text)
        # The scheduler has three events for a job.
        self.assertRegex(text, re.compile(r"^-e gpu_scheduler   .* 3\.00 ", re.M))
        self.assertFalse(loaded("grtrace"))
