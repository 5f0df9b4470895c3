# SPDX-License-Identifier: GPL-2.0
"""The real virtio-gpu driver, on a guest with two GPUs."""
import errno
import os
import shutil

from guest import TOP, GuestTest, adapters, cards, release_console, sh, unload
from outputs import named


class Virtio(GuestTest):
    def test_two_gpus_with_the_same_ring_and_sequence_numbers_stay_apart(self):
        with self.recording():
            clients = [self.spawn(["virtio-job", node, "8"]) for node, _ in cards()]
            self.assertEqual([client.wait() for client in clients], [0, 0])
        self.assertEqual({(job.pid, job.device) for job in self.jobs() if job.comm == "virtio-job"},
                         {(client.pid, pci) for client, (_, pci) in zip(clients, cards())})
        said = sh("grtrace doctor").stdout
        for _, pci in cards():
            self.assertIn(f"GPU {pci} (virtio_gpu): its jobs can be traced", said)

    def test_a_command_that_the_host_refuses_is_a_failed_job_and_interrupts_are_seen(self):
        node, _ = cards()[0]
        self.expected_log.append("response 0x120")
        sh(f"grtrace record --level verbose -- sh -c 'virtio-job {node} 8; virtio-job {node} 16000'")
        jobs = [job for job in self.jobs() if job.comm == "virtio-job"]
        self.assertEqual([job.status for job in jobs], [0, -errno.ENOMEM])
        events = self.events()
        ring_id = next(event.ring_id for event in named(events, "job_submit") if event.key == jobs[0].key)
        self.assertTrue([irq for irq in named(events, "irq")
                         if irq.ring_id == ring_id and jobs[0].submit_ns < irq.time_ns < jobs[0].end_ns])

    def test_without_the_adapter_the_drivers_own_events_give_the_jobs(self):
        unload("grtrace_virtio_gpu")
        self.mount("-t tmpfs none", f"/lib/modules/{os.uname().release}/updates")
        shutil.copy(TOP / "build/grtrace", ".")
        (first, _), (second, _) = cards()
        said = sh(f"./grtrace record -- sh -c 'virtio-job {first} 8; virtio-job {second} 8'").stderr
        self.assertIn("stock GPU events for the jobs that the modules cannot see", said)
        jobs = [job for job in self.jobs() if job.comm == "virtio-job"]
        self.assertEqual([(job.ring, job.state, job.t_exec_ns > 0) for job in jobs], [("controlq", "complete", True)] * 2)
        self.assertNotEqual(jobs[0].device, jobs[1].device)

    def test_the_driver_and_the_adapter_reload_while_tracing(self):
        with self.recording():
            for module in "virtio_gpu", "grtrace_virtio_gpu", "virtio_gpu":
                release_console()
                unload(module)
                self.assertNotEqual(adapters().get("virtio_gpu virtio_gpu"), "attached")
                sh(["modprobe", module])
                sh(["virtio-job", cards()[0][0], "8"])
        self.assertEqual([job.state for job in self.jobs() if job.comm == "virtio-job"], ["complete"] * 3)
        self.assertEqual(os.listdir(), ["trace.dat"])
