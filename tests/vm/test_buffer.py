# SPDX-License-Identifier: GPL-2.0
"""The buffer's size, on a guest with two CPUs and 1.5 GiB."""
import re
import unittest
from pathlib import Path

from guest import DEBUG_KERNEL, GuestTest, instances, sh


@unittest.skipIf(DEBUG_KERNEL, "the debug kernel has more memory, and takes minutes to fill it")
class Buffer(GuestTest):
    def start(self, *options):
        """Returns what it said, and the size that the kernel has."""
        said = sh(["grtrace", "start", *options]).stderr
        try:
            return said, int((instances()[0] / "buffer_size_kb").read_text())
        finally:
            sh("grtrace stop --discard")

    def pretend_available(self, kib):
        Path("meminfo").write_text(f"MemTotal: 1 kB\nMemAvailable: {kib} kB\n")
        self.mount("--bind meminfo", "/proc/meminfo")

    def test_the_default_is_4_mib_and_the_total_is_told(self):
        said, size = self.start()
        self.assertIn("buffer: 4.0 MiB per CPU, 8.0 MiB in total on 2 CPUs", said)
        self.assertAlmostEqual(size, 4096, delta=8)

    def test_a_size_beyond_memory_is_cut_before_the_kernel_is_asked(self):
        available = int(re.search(r"MemAvailable: +(\d+)", Path("/proc/meminfo").read_text())[1])
        said, size = self.start("--buffer", "50G")
        self.assertIn("taking less", said)
        self.assertNotIn("refused", said)
        self.assertTrue(available / 5 < 2 * size < available * 0.51, (size, available))

    def test_a_real_enomem_halves_the_size(self):
        # As when another program takes the memory between our look and our request.
        self.pretend_available(100 << 20)
        said, size = self.start("--buffer", "1600M")
        self.assertRegex(said, "refused a buffer of 1.6 GiB per CPU: Cannot allocate memory")
        self.assertRegex(said, "refused a buffer of 800.0 MiB per CPU: Cannot allocate memory")
        self.assertIn("400.0 MiB per CPU, 800.0 MiB in total", said)
        self.assertAlmostEqual(size, 400 << 10, delta=8)

    def test_the_existing_size_stays_if_nothing_larger_fits(self):
        self.pretend_available(7000)
        said, size = self.start("--buffer", "16M")
        self.assertRegex(said, "1.4 MiB per CPU, 2.8 MiB in total .*kept as it was")
        self.assertAlmostEqual(size, 1408, delta=8)

    def test_with_no_memory_to_spare_nothing_is_allocated(self):
        self.pretend_available(3000)
        self.assertIn("free some memory", sh("grtrace start", status=1).stderr)
