# SPDX-License-Identifier: GPL-2.0
"""The kernel's own queues and doorbells, against what the firmware saw."""
import re

import outputs
from guest import TOP, TRACEFS, sh
from kfd import SIM, UNSUPPORTED, KfdTest, values, where


class KernelQueues(KfdTest):
    def check_kcqs(self, gfx, count):
        self.driver()
        self.firmware()
        with self.recording():
            [gpu] = self.gpus("--gfx", gfx)
            sh([SIM, "--kcq-cycle"])
        seen, event = self.firmware(), self.kfd()
        maps = event("kcq", op="map")
        self.check_same(maps, where(seen, op="kcq_map"), "doorbell mqd_addr pipe queue")
        self.assertEqual(len(maps), 2 * count)
        self.check_same(event("kcq", op="unmap"), where(seen, op="kcq_unmap"), "doorbell")
        self.assertEqual({row.device for row in event("kcq")}, {gpu.pci})
        self.assertEqual([sum(row.count for row in event("kcq", op=op)) for op in ("enable", "disable")],
                         [2 * count, count])
        found = self.queues()
        self.assertEqual([values(row, "existing maps unmaps jobs") for row in found.kcqs], [(0, 2, 1, 0)] * count)

    def test_kcqs_on_gfx9(self):
        self.check_kcqs("9", 8)

    def test_kcqs_on_gfx9_4_3(self):
        self.check_kcqs("9.4.3", 16)

    def test_kcqs_on_gfx11(self):
        self.check_kcqs("11", 8)

    def test_kcqs_on_gfx12(self):
        self.check_kcqs("12", 8)

    def test_the_hiq_and_a_diq_come_and_go(self):
        self.driver()
        self.firmware()
        with self.recording():
            self.gpus("--gfx", "10")
            diq = sh([SIM, "--diq"], status=None).returncode
            sh([SIM, "--teardown"])
        self.assertIn(diq, (0, UNSUPPORTED))
        event, [mapped] = self.kfd(), where(self.firmware(), op="hiq_map")
        self.assertEqual([values(row, "type op") for row in event("kernel_queue")],
                         [("hiq", "init"), *[("diq", "init"), ("diq", "uninit")] * (not diq), ("hiq", "uninit")])
        self.check_same(event("kernel_queue", type="hiq"), [mapped] * 2, "mqd_addr doorbell")
        self.assertEqual([row.op for row in event("mqd", mqd_addr=mapped.mqd_addr)],
                         ["allocate", "init", "load", "destroy", "free"])
        self.assertEqual(self.queues().queues, [])

    def test_every_event_fires_prints_and_is_documented(self):
        self.driver()
        self.firmware()
        with self.recording("--level", "verbose"):
            self.gpus()
            truth = self.script("create; update priority=1; evict; restore; signal; fault")
        seen, event = self.firmware(), self.kfd()
        self.assertEqual([row.value for row in event("doorbell", op="write")],
                         [row.value for row in seen if row.op.endswith("_doorbell")])
        # An unmap lasts from its request until the firmware has answered a second one.
        for unmap in event("queue_unmap"):
            self.assertEqual(len([row for row in where(seen, op="hiq_doorbell")
                                  if 0 <= unmap.time_ns - row.ns <= unmap.duration_ns]), 2)
        [signal] = where(truth, op="signal")
        self.assertEqual([values(row, "pid pasid event_id") for row in event("signal")],
                         [values(signal, "pid pasid value")])
        manual = (TOP / "docs/events.md").read_text()
        declared = list((TRACEFS / "events/grtrace").glob("grtrace_kfd_*"))
        self.assertEqual(len(declared), 13)
        for path in declared:
            fields = [field for field in re.findall(r"(\w+)(?:\[\w*\])?;\s+offset", (path / "format").read_text())
                      if "common_" not in field]
            body = event(path.name.removeprefix("grtrace_kfd_"))[0].body
            self.assertEqual([word.split("=")[0] for word in body.split()], fields)
            for word in path.name, *fields:
                self.assertIn(f"`{word}`", manual)
        for row in outputs.records(sh("trace-cmd report -N -t").stdout):
            if row.event != "print":
                self.assertNotRegex(row.body, "0xff[0-9a-f]{14}")
        self.assertNotIn("time_ns=", sh("trace-cmd report | grep -v existing | sed 's/ | raw: .*//'").stdout)
