# SPDX-License-Identifier: GPL-2.0
"""Who evicted which queues, why, and for how long."""
import subprocess

from guest import sh
from kfd import OLD_DRIVER, SIM, KfdTest, values, where

TRIGGERS = ["svm", "userptr", "ttm", "suspend", "criu_checkpoint", "criu_restore"]
if OLD_DRIVER:
    # It calls the function that the script's evictions call only for userptr buffers.
    TRIGGERS = ["userptr"] * len(TRIGGERS)


class Evictions(KfdTest):
    def check_span(self, row, evict, restore):
        order = [evict.before_ns, row.evict_ns, evict.after_ns, restore.before_ns, row.restore_ns,
                 restore.after_ns]
        self.assertEqual(order, sorted(order))
        self.assertEqual(row.evicted_ns, row.restore_ns - row.evict_ns)

    def test_each_trigger_is_named_and_only_the_victim_is_charged(self):
        gpus = self.gpus("--gpus", "2")
        with self.recording():
            bystander = self.background("create")
            truth = self.script("create gpu=1; create gpu=1;" + "".join(
                f"evict trigger={number}; sleep 5; restore;" for number in range(len(TRIGGERS))))
            bystander()
        found = self.queues()
        self.assertEqual([values(row, "trigger pid gpu_id queues") for row in found.evictions],
                         [(name, truth[0].pid, gpus[1].gpu_id, 2) for name in TRIGGERS])
        for row, evict, restore in zip(found.evictions, where(truth, op="evict"), where(truth, op="restore")):
            self.check_span(row, evict, restore)
        total = sum(row.evicted_ns for row in found.evictions)
        self.assertEqual([values(row, "comm evictions evicted_ns") for row in found.queues],
                         [("server", 0, 0), ("worker", 6, total), ("worker", 6, total)])

    def test_nested_evictions_count_once_and_an_open_one_is_a_lower_bound(self):
        self.gpus("--gfx", "9" if OLD_DRIVER else "11")
        with self.recording():
            truth = self.script("create; evict trigger=1; evict trigger=0; restore; sleep 5; restore; evict")
        event = self.kfd()
        self.assertEqual([row.depth for row in event("evict")], [1, 2, 1])
        inner, outer = event("restore")
        self.assertEqual((values(inner, "depth evicted_ns"), values(outer, "depth trigger")),
                         ((1, -1), (0, "userptr")))
        found = self.queues()
        closed, still_open = found.evictions
        self.check_span(closed, truth[1], truth[4])
        self.assertEqual((closed.evicted_ns, still_open.evicted_ns), (outer.evicted_ns, None))
        self.assertGreater(found.queues[0].evicted_ns, closed.evicted_ns)

    def test_the_process_that_needed_the_memory_is_named_rather_than_the_worker(self):
        self.gpus()
        with self.recording():
            victim = self.background("create")
            culprit = subprocess.Popen([SIM, "--evict", str(victim.pid)], stdout=subprocess.DEVNULL)
            self.assertEqual(culprit.wait(120), 0)
            victim()
        [row] = self.queues().evictions
        self.assertEqual(values(row, "pid trigger by_pid by_comm"), (victim.pid, "ttm", culprit.pid, SIM))
        self.assertGreater(row.evicted_ns, 0)
        self.assertRegex(sh("trace-cmd report").stdout, r"kfd_restore: +trigger=ttm .* evicted=[\d.]+m?s")

    def test_a_fault_has_its_address_and_evicts_the_process(self):
        gpus = self.gpus("--gpus", "2")
        with self.recording():
            truth = self.script("create gpu=1; fault gpu=1 address=0x7f00dead0000")
        found = self.queues()
        self.assertEqual([values(row, "pid gpu_id address") for row in found.faults],
                         [(truth[0].pid, gpus[1].gpu_id, "0x7f00dead0000")])
        self.assertEqual([values(row, "pid gpu_id trigger restore_ns") for row in found.evictions],
                         [(truth[0].pid, gpus[1].gpu_id, "fault", None)])
