# SPDX-License-Identifier: GPL-2.0
"""What the debug kernel's checkers have found."""
import re
import time
from pathlib import Path

KMEMLEAK = Path("/sys/kernel/debug/kmemleak")
# kmemleak reports nothing younger, and nothing until it has seen it unchanged by a second scan.
MIN_AGE_S = 5


def leaks():
    """A report, with the stack of the allocation, for each object that nothing points to."""
    for _ in range(2):
        time.sleep(MIN_AGE_S / 2 + 0.5)
        KMEMLEAK.write_text("scan")
    return re.split("(?=unreferenced object)", KMEMLEAK.read_text())[1:]


def lockdep_is_on():
    """It stops for good at its first report, when a table is full, and for a proprietary module."""
    return re.search(r"debug_locks: +(\d)", Path("/proc/lockdep_stats").read_text())[1] == "1"
