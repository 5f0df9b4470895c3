# SPDX-License-Identifier: GPL-2.0
"""grtrace doctor --self-test, on the real virtio-gpu driver with two GPUs."""
from guest import GuestTest, cards, sh
from self_test import parse


class SelfTestVirtio(GuestTest):
    def self_test(self, first, status):
        jobs = "".join(f"virtio-job {node} 8;" for node, _ in cards())
        return parse(sh(["grtrace", "doctor", "--self-test", "-d", "250", "--", "sh", "-c",
                         f"{first}; for i in $(seq 15); do {jobs} done"], status=status).stdout)

    def test_each_gpus_jobs_agree(self):
        found = self.self_test("true", status=0)
        for _, pci in cards():
            native, *rest = found.rings[pci, "controlq"]
            self.assertGreaterEqual(native, 15)
            self.assertEqual(rest, [native, native, 0, 0])
            self.assertIn(f"{pci} 0x1af4:0x1050", found.text)
        self.assertNotIn("virtio-job", found.text)

    def test_it_fails_without_the_adapter(self):
        found = self.self_test("rmmod grtrace_virtio_gpu", status=1)
        self.assertGreaterEqual(sum(only_stock for *_, only_stock in found.rings.values()), 30)
        self.assertRegex(found.verdict, "^FAIL")
