# SPDX-License-Identifier: GPL-2.0
"""What is missing from a machine, as doctor and record tell it."""
import os
import shutil
from pathlib import Path

from guest import ADAPTERS, TEST_MODULES, TOP, GuestTest, loaded, sh, unload


class Doctor(GuestTest):
    def uninstall(self):
        unload(*ADAPTERS, "grtrace")
        self.mount("-t tmpfs none", f"/lib/modules/{os.uname().release}/updates")

    def test_a_healthy_machine_passes_and_nothing_is_loaded(self):
        unload(*ADAPTERS, "grtrace")
        said = sh("grtrace doctor").stdout
        self.assertIn("the module grtrace is installed", said)
        self.assertIn("will find the plugin", said)
        self.assertFalse(loaded("grtrace"))

    def test_no_module_names_the_commands_that_build_it(self):
        self.uninstall()
        shutil.copy(TOP / "build/grtrace", ".")
        self.assertRegex(sh("./grtrace doctor", status=1).stdout,
                         "PROBLEM the module grtrace is not built.*\n.*linux-headers.*\n.*make kmod")
        self.assertRegex(sh("./grtrace record true").stderr, "not built.*make kmod.*\n.*stock GPU events instead")

    def test_modules_that_are_only_built_load_from_the_tree(self):
        self.uninstall()
        self.assertIn("is built; record loads it", sh("grtrace doctor").stdout)
        self.assertIn("build/kmod", self.record("ring gfx; job").stderr)
        self.checked_jobs(1)

    def test_an_adapter_that_was_left_out_gives_its_reason_and_the_others_work(self):
        self.uninstall()
        self.addCleanup(unload, *ADAPTERS, "grtrace")
        release = os.uname().release
        updates = Path("/lib/modules", release, "updates")
        for name in "grtrace", *ADAPTERS:
            built = TEST_MODULES / "placeholder.ko" if name == "grtrace_drm_bridge" else TOP / f"build/kmod/{release}/{name}.ko"
            (updates / f"{name}.ko").symlink_to(built)
        reason = r"the module grtrace_drm_bridge was left out, .* \(x.c:1:2: error: no such member\)"
        self.assertRegex(sh("grtrace doctor", status=1).stdout, f"PROBLEM {reason}\n.*fix.*\n.*grtrace_virtio_gpu is installed")
        sh("modprobe grtrace")
        self.assertEqual([name for name in ADAPTERS if not loaded(name)], ["grtrace_drm_bridge"])
        self.assertRegex(self.record("ring gfx; job us=20000 count=3").stderr, f"{reason}(.|\n)*stock")
        self.assertEqual([(job.key, job.state) for job in self.jobs()], [(truth.key, "complete") for truth in self.sim_log()])

    def test_a_module_for_another_kernel_is_explained(self):
        self.uninstall()
        release = os.uname().release
        self.expected_log.append("built for kernel 4|version magic")
        built = (TOP / "build/kmod" / release / "grtrace.ko").read_bytes()
        Path(f"/lib/modules/{release}/updates/grtrace.ko").write_bytes(
            built.replace(release[:8].encode(), b"4" + release[1:8].encode()))
        self.assertRegex(sh("grtrace record true").stderr, "cannot load.*dmesg.*make kmod")

    def test_no_trace_cmd_is_found_before_anything_runs(self):
        bare = f"PATH=/nonexistent {TOP}/build/grtrace"
        self.assertIn("apt install trace-cmd", sh(f"{bare} doctor", status=1).stdout)
        self.assertIn("apt install trace-cmd", sh(f"{bare} record /bin/touch ran", status=1).stderr)
        self.assertEqual(os.listdir(), [])
