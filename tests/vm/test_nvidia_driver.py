# SPDX-License-Identifier: GPL-2.0
"""NVIDIA's own module, if NVIDIA_MODULE names a build of it for this kernel. It has no GPU."""
import os
import stat
import unittest

import nvidia as nv
from guest import TEST_MODULES, adapters, sh, unload
from nvidia import NvidiaTest

MODULE = os.environ.get("NVIDIA_MODULE")


@unittest.skipUnless(MODULE, "NVIDIA_MODULE names no build of NVIDIA's driver")
class RealDriver(NvidiaTest):
    def refusal(self, **options):
        """Without a GPU the driver gives a client, but no device, and so no TSG."""
        self.assertEqual(adapters()["nvidia nvidia"], "attached")
        client = self.client(path="/dev/shm/nvidiactl", **options)
        self.assertEqual((client.status, bool(client.handle)), (0, True))
        client.tsg(client.handle, nv.COPY1)
        refused = client.handle, client.status
        self.assertNotEqual(client.status, 0)
        client.control(client.handle, nv.SCHEDULE, 1)
        return client, refused

    def test_its_requests_frees_and_closes_are_seen_also_after_a_reload(self):
        self.expected_log.append("NVRM|nvidia|^[^;]*;$")
        sh(["insmod", TEST_MODULES / "nv_switch.ko"])
        self.addCleanup(unload, "nvidia", "nv_switch")
        sh("modprobe drm")
        os.mknod("/dev/shm/nvidiactl", stat.S_IFCHR | 0o600, os.makedev(195, 255))
        self.addCleanup(os.unlink, "/dev/shm/nvidiactl")
        unload("grtrace_nvidia")
        self.addCleanup(unload, "grtrace_nvidia")
        sh(["insmod", MODULE])
        sh("modprobe grtrace_nvidia max_objects=16")
        expected = []
        with self.tracing():
            # Each way of ending a client is used more often than the table has places.
            for options in {"form": (32, 28)}, {"wrapped": True}:
                kept = []
                for _ in range(20):
                    client, refused = self.refusal(**options)
                    expected.append(refused)
                    if client.wrapped:
                        client.close()
                    else:
                        client.free(client.handle)
                        kept.append(client)
                for client in kept:
                    client.close()
                unload("nvidia")
                self.assertEqual(adapters()["nvidia nvidia"], "absent")
                sh(["insmod", MODULE])
            for _ in range(17):
                self.client(path="/dev/shm/nvidiactl")
        self.assertEqual(self.of("tsg_init", "client status engine_type"), [(*one, nv.COPY1) for one in expected])
        self.assertEqual([row.event for row in self.seen[40:]], ["error"])
