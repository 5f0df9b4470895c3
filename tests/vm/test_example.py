# SPDX-License-Identifier: GPL-2.0
"""The adapter of docs/adapters.md."""
import re

from guest import TEST_MODULES, TOP, GuestTest, sh, unload


class Example(GuestTest):
    def test_the_manuals_adapter_traces_jobs(self):
        [shown] = re.findall(r"```c\n(.*?)```", (TOP / "docs/adapters.md").read_text(), re.S)
        self.assertEqual(shown, (TOP / "tests/vm/kmod/grtrace_example.c").read_text())
        unload("grtrace_drm_bridge")
        sh(["insmod", TEST_MODULES / "grtrace_example.ko"])
        self.addCleanup(unload, "grtrace_example")
        # grtrace's own recorder would load the bridge again.
        sh(["trace-cmd", "record", "-C", "mono", "-B", "example", "-e", "grtrace", "grtrace-sim", "--script",
            "ring gfx; job count=3 us=2000; job error=5"])
        self.assertEqual([job.status for job in self.checked_jobs(4)], [0, 0, 0, -5])
