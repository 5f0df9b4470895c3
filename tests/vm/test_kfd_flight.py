# SPDX-License-Identifier: GPL-2.0
"""The flight recorder, triggered by an eviction."""
import os
import subprocess

from flight import FlightTest
from guest import sh
from kfd import SIM, KfdTest, values


class Evictions(KfdTest, FlightTest):
    def test_the_victim_and_who_evicted_it_are_named_and_its_old_queue_is_in_the_file(self):
        gpus = self.gpus()
        with self.recording("--on-evict", "--keep", "500ms") as recorder:
            victim = self.background("create")
            self.script("create; destroy")
            sh("sleep 1")
            self.assertEqual(os.listdir(), ["server.up"])
            culprit = subprocess.Popen([SIM, "--evict", str(victim.pid)], stdout=subprocess.DEVNULL)
            self.assertEqual(culprit.wait(120), 0)
            self.hear(recorder, "wrote trace.dat")
            created = victim()[0]
        [trigger] = self.flight().triggers
        self.assertEqual(values(trigger, "kind detail pid comm gpu_id by_pid by_comm"),
                         ("evict", "ttm", victim.pid, "server", gpus[0].gpu_id, culprit.pid, SIM))
        words = f"the queues of server ({victim.pid}) were evicted (ttm) from GPU {gpus[0].gpu_id} by {SIM} ({culprit.pid})"
        for text in recorder.said, sh("grtrace report -i trace.dat").stdout:
            self.assertIn(words, text)
        found = self.queues()
        self.assertEqual([values(row, "pid queue_id ring_base evictions") for row in found.queues],
                         [(victim.pid, created.queue_id, created.ring_base, 1)])
        self.assertEqual([values(row, "pid by_pid queues") for row in found.evictions], [(victim.pid, culprit.pid, 1)])

    def test_incidents_leave_no_more_mounts_of_debugfs_open(self):
        self.gpus()
        sh("umount /sys/kernel/debug")
        self.addCleanup(sh, "mount -t debugfs debugfs /sys/kernel/debug")
        held = []
        with self.recording("--on-evict", "--rearm", "1s") as recorder:
            for _ in range(3):
                self.script("create; evict trigger=1; restore; destroy")
                self.hear(recorder, "wrote")
                held.append(sh(f"stat -f -c %T /proc/{recorder.pid}/fd/*", status=None).stdout.count("debugfs"))
                sh("sleep 1.5")
        self.assertEqual(held, [held[0]] * 3)
        self.assertGreater(held[0], 0)

    def test_nested_evictions_are_one_trigger_and_a_queue_made_just_before_is_listed_once(self):
        self.gpus("--gfx", "11")
        with self.recording("--on-evict") as recorder:
            victim = self.background("create; evict trigger=1; evict trigger=0; restore; restore")
            self.hear(recorder, "wrote trace.dat")
            victim()
        flight = self.flight()
        self.assertEqual((flight["count"], flight.triggers[0].detail), (1, "userptr"))
        [queue] = self.queues().queues
        self.assertEqual((queue.evictions, queue.create_ns > 0), (1, True))
