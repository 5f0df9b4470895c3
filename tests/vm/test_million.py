# SPDX-License-Identifier: GPL-2.0
"""A long recording on a stock kernel; a part of 'make test-debug'."""
import os
import re
import time
from pathlib import Path

from controls import ControlsTest

JOBS, SUBMITTERS = 1_000_000, 2
# A leak of 4 bytes a job would come to more between the first fifth and the last.
GROWTH_KB = 2048


def kernel_kb():
    text = Path("/proc/meminfo").read_text()
    return sum(int(kb) for kb in re.findall(r"^(?:SUnreclaim|VmallocUsed|Percpu): +(\d+)", text, re.M))


class Million(ControlsTest):
    def test_none_of_a_million_jobs_is_lost_and_kernel_memory_stays_flat(self):
        samples = []
        with self.recording():
            loads = [self.spawn(["grtrace-sim", "--jobs", str(JOBS // SUBMITTERS), "--exec-us", "1",
                                 "--ring", f"ring{number}"]) for number in range(SUBMITTERS)]
            while any(load.poll() is None for load in loads):
                time.sleep(1)
                samples.append(kernel_kb())
        self.assertEqual([load.returncode for load in loads], [0] * SUBMITTERS)
        self.assertEqual(self.change(), {"seen": JOBS, "written": JOBS})
        summary = self.summary()
        quality = summary["quality"]
        self.assertEqual((summary["jobs"], quality["complete"], quality["lost_events"], quality["warnings"]),
                         (JOBS, JOBS, 0, []))
        # Jobs in flight come and go, so each fifth counts by its least.
        fifth = len(samples) // 5
        first, last = min(samples[:fifth]), min(samples[-fifth:])
        print(f"# kernel memory: {first} KiB, then {last} KiB; {os.path.getsize('trace.dat')} bytes")
        self.assertLess(last - first, GROWTH_KB)
