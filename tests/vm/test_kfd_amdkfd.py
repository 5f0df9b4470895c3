# SPDX-License-Identifier: GPL-2.0
"""The amdkfd events of AMD's DKMS driver, which a stand-in adds to the real driver's workers."""
import os
import shutil
from pathlib import Path

import outputs
from guest import ADAPTERS, TEST_MODULES, TOP, TRACEFS, sh, unload
from kfd import SIM, KfdTest, values


class StockEvictions(KfdTest):
    def victim(self):
        self.gpus()
        victim = self.background("create")
        sh(["insmod", TEST_MODULES / "amdkfd_events.ko", f"pid={victim.pid}"])
        self.addCleanup(unload, "amdkfd_events")
        return victim

    def test_they_agree_with_native_events_and_add_no_second_eviction(self):
        victim = self.victim()
        sh(["trace-cmd", "record", "-B", "plain", "-C", "mono", "-e", "grtrace", "-e", "amdkfd", SIM, "--evict", str(victim.pid)])
        victim()
        [native] = self.queues().evictions
        self.assertEqual((native.pid, native.by_comm), (victim.pid, SIM))
        sh("trace-cmd report -t | grep -v grtrace_ >stock.txt")
        [stock] = self.queues("-i", "stock.txt").evictions
        self.assertEqual(values(stock, "pid trigger"), (victim.pid, "ttm"))
        order = [native.evict_ns, stock.evict_ns, native.restore_ns, stock.restore_ns]
        self.assertEqual(order, sorted(order))

    def test_without_the_modules_or_kprobe_events_they_are_recorded(self):
        self.hold(False)
        unload(*ADAPTERS, "grtrace")
        victim = self.victim()
        self.mount("-t tmpfs none", f"/lib/modules/{os.uname().release}/updates")
        Path("empty").touch()
        for name in "dynamic_events", "kprobe_events":
            self.mount("-o bind,ro empty", TRACEFS / name)
        shutil.copy(TOP / "build/grtrace", ".")
        sh(["./grtrace", "record", "--", "sh", "-c", f"{SIM} --evict {victim.pid} >truth"])
        victim()
        [truth], found = outputs.rows(Path("truth").read_text()), self.queues()
        [row] = found.evictions
        self.assertEqual(values(row, "pid trigger queues"), (victim.pid, "ttm", 1))
        order = [truth.before_ns, row.evict_ns, row.restore_ns, truth.after_ns]
        self.assertEqual(order, sorted(order))
        # The driver waits 100 ms before it restores a process.
        self.assertGreater(row.evicted_ns, 50_000_000)
        self.assertEqual([values(queue, "evicted_ns evicted_longer") for queue in found.queues], [(row.evicted_ns, 1)])
