# SPDX-License-Identifier: GPL-2.0
"""The example adapter that docs/architecture.md tells contributors to copy."""
from guest import TEST_MODULES, GuestTest, sh, unload


class Example(GuestTest):
    def test_the_manuals_adapter_traces_jobs(self):
        unload("grtrace_drm_bridge")
        sh(["insmod", TEST_MODULES / "grtrace_example.ko"])
        self.addCleanup(unload, "grtrace_example")
        # grtrace's own recorder would load the bridge again.
        sh(["trace-cmd", "record", "-C", "mono", "-B", "example", "-e", "grtrace", "grtrace-sim", "--script",
            "ring gfx; job count=3 us=2000; job error=5"])
        self.assertEqual([job.status for job in self.checked_jobs(4)], [0, 0, 0, -5])
