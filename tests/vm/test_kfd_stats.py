# SPDX-License-Identifier: GPL-2.0
"""KFD in 'grtrace stats' and 'grtrace top', with no recorder, against the script of the faked GPUs."""
import json
import os
import subprocess
import time
from pathlib import Path

import btf
from controls import lines, read
from guest import PARAMETERS, adapters, sh
from kfd import OLD_DRIVER, KfdTest, values, where
from outputs import Row
from puppet import Puppet
from usage import samples, stats

TRIGGERS = ["unknown", "svm", "userptr", "ttm", "suspend", "criu_checkpoint", "criu_restore", "fault"]
PLACES = 1024


def gains(before, after, name):
    """By trigger, where it is not 0."""
    return {now.trigger: now[name] - then[name] for then, now in zip(before.kfd_evictions, after.kfd_evictions)
            if now[name] != then[name]}


def row_of(found, pid):
    [row] = where(found.kfd_processes, pid=pid)
    return row


class KfdStatsTest(KfdTest):
    def count(self, *settings):
        """From now on only the statistics hold the hooks."""
        self.set(PARAMETERS / "config", " ".join(["control=start", *settings]), "control=stop enable=1")
        self.addCleanup(self.hold, self.keep_attached)
        self.hold(False)

    def check_time(self, evicted_ns, *spans):
        """Each span is the script's rows of an eviction and of its restoration."""
        order = [sum(end.before_ns - begin.after_ns for begin, end in spans), evicted_ns,
                 sum(end.after_ns - begin.before_ns for begin, end in spans)]
        self.assertEqual(order, sorted(order))


class Counts(KfdStatsTest):
    def test_every_format_has_the_scripts_evictions_also_after_the_process_has_gone(self):
        self.gpus("--gpus", "2")
        self.count("enable=0")
        before, first = stats(), samples(sh("grtrace stats --format prometheus").stdout)
        truth = self.script("create; create gpu=1; create gpu_id=1; evict trigger=2; sleep 50; restore;"
                            "evict trigger=1; evict trigger=0; restore; sleep 200; restore;"
                            "evict trigger=2; sleep 20; restore; sleep 200", name="a\x1b b")
        evicts, restores = where(truth, op="evict"), where(truth, op="restore")
        after = stats()
        self.assertEqual([bool(row.status) for row in where(truth, op="create")], [False, False, True])
        self.assertEqual((after.kfd_queues_created - before.kfd_queues_created, after.kfd_queues, after.buffers,
                          after.kfd_evicted_processes, after.incomplete.kfd), (2, 0, [], 0, False))
        spans = {"ttm": [(evicts[0], restores[0]), (evicts[3], restores[3])], "userptr": [(evicts[1], restores[2])]}
        if OLD_DRIVER:
            # It calls the function that the script's evictions call only for userptr buffers.
            spans = {"userptr": spans["ttm"] + spans["userptr"]}
        self.assertEqual(gains(before, after, "evictions"), {trigger: len(own) for trigger, own in spans.items()})
        times = gains(before, after, "evicted_ns")
        for trigger, own in spans.items():
            self.check_time(times[trigger], *own)
        self.assertEqual(values(row_of(after, truth[0].pid), "comm queues evictions evicted_ns faults exited"),
                         ("a\x1b b", 0, 3, sum(times.values()), 0, 1))

        Path("gpu.prom").write_text(sh("grtrace stats --format prometheus").stdout)
        self.assertEqual(sh("promtool check metrics <gpu.prom 2>&1").stdout, "")
        second = samples(Path("gpu.prom").read_text())
        self.assertEqual(set(second), set(first))
        self.assertEqual([row.trigger for row in after.kfd_evictions], TRIGGERS)
        text = sh("grtrace stats").stdout
        for row in after.kfd_evictions:
            label = f'{{trigger="{row.trigger}"}}'
            self.assertEqual(second["grtrace_kfd_evictions_total" + label], row.evictions)
            self.assertAlmostEqual(second["grtrace_kfd_evicted_seconds_total" + label], row.evicted_ns / 1e9)
            self.assertRegex(text, rf"\n{row.trigger} +{row.evictions} ")
        self.assertEqual(second["grtrace_kfd_queues_created_total"], after.kfd_queues_created)
        self.assertRegex(text, rf"\n *{truth[0].pid} +0 +3 +[\d.]+m?s +0 +- +a\\x1b b\n")

    def test_a_faulted_process_is_evicted_until_it_exits(self):
        self.gpus("--gpus", "2")
        self.count()
        before = stats()
        finish = self.background("create gpu=1; fault gpu=1 address=0x7f00dead0000")
        began_ns, during = time.monotonic_ns(), stats()
        self.assertEqual(values(row_of(during, finish.pid), "queues evictions faults evicted_by"), (1, 1, 1, "fault"))
        self.assertEqual(during.kfd_evicted_processes, 1)
        alive_ns = time.monotonic_ns()
        [fault] = where(finish(), op="fault")
        gone_ns = time.monotonic_ns()
        time.sleep(0.5)
        after = stats()
        self.assertEqual((gains(before, after, "evictions"), after.kfd_faults - before.kfd_faults,
                          after.kfd_evicted_processes), ({"fault": 1}, 1, 0))
        order = [alive_ns - began_ns, gains(before, after, "evicted_ns")["fault"], gone_ns - fault.before_ns]
        self.assertEqual(order, sorted(order))

    def test_top_shows_processes_with_queues_and_each_eviction_once(self):
        self.gpus("--gpus", "2")
        self.count()
        quiet = self.background("create; create gpu=1; create", name="quiet")
        victim = self.background("create", "evict trigger=1; sleep 700; restore; evict trigger=2; restore")
        top = self.spawn(["grtrace", "top", "--format", "json", "-d", "200ms"], stdout=subprocess.PIPE)
        frames = [json.loads(top.stdout.readline(), object_hook=Row)]
        self.assertEqual([values(row, "pid comm queues evictions") for row in frames[0].kfd_processes],
                         [(quiet.pid, "quiet", 3, 0), (victim.pid, "server", 1, 0)])
        self.assertRegex(sh("grtrace top -n 1 -d 100ms").stdout, rf"KFD.*: 2 active.*\n.*\n *{quiet.pid} +3 +0 .* quiet\n")
        truth = victim()
        ended_ns = time.monotonic_ns()
        while len(frames) < 2 or frames[-2].time_ns < ended_ns:
            frames.append(json.loads(top.stdout.readline(), object_hook=Row))
        rows = [row for frame in frames for row in where(frame.kfd_processes, pid=victim.pid)]
        self.assertEqual((sum(row.evictions for row in rows), rows[-1].evictions_total), (2, 2))
        self.check_time(sum(row.evicted_ns for row in rows), *zip(where(truth, op="evict"), where(truth, op="restore")))
        self.assertEqual([row.pid for row in frames[-1].kfd_processes], [quiet.pid])
        quiet()

    def test_a_full_table_is_reported_and_gives_up_no_live_process(self):
        if OLD_DRIVER:
            self.skipTest("the puppet needs a module's BTF, which this kernel lacks")
        self.driver()
        puppet = Puppet(btf.Btf("amdgpu"))
        self.addCleanup(puppet.close)
        before, lost = read("kfd_stats"), read("stats").lost_events

        def begin(pid, key):
            return puppet.call("grtrace_kfd_eviction_begin", pid, key, TRIGGERS.index("svm"))

        puppet.call("grtrace_kfd_eviction_end", begin(os.getpid(), 0))
        held = [begin(-1, key) for key in range(1, PLACES + 3)]
        for tally in held:
            puppet.call("grtrace_kfd_eviction_end", tally)
        after = read("kfd_stats")
        self.assertEqual((held.count(0), after.overflowed - before.overflowed, read("stats").lost_events - lost,
                          after.svm_evictions - before.svm_evictions, after.evicted_processes), (3, 3, 3, PLACES, 0))
        self.assertEqual([row.evictions for row in where(lines("kfd_processes"), pid=os.getpid())], [1])
        self.assertIn("Excluded: some KFD evictions", sh("grtrace stats").stdout)


class StartedLate(KfdStatsTest):
    keep_attached = False

    def test_older_queues_are_counted_and_time_passes_only_while_attached(self):
        self.gpus()
        self.assertEqual(adapters()["kfd amdgpu"], "ready")
        before = stats()
        finish = self.background("create; create; evict trigger=2",
                                 "restore; destroy; evict trigger=1; touch again; await end; restore")
        self.addCleanup(Path("end").absolute().touch)
        self.count()
        self.assertEqual(values(row_of(stats(), finish.pid), "comm queues evictions"), ("server", 2, 0))
        Path("server.go").touch()
        sh("until [ -e again ]; do sleep 0.1; done; grtrace config control=stop")
        stopped = stats()
        self.assertEqual((adapters()["kfd amdgpu"], sh("cat /sys/kernel/debug/kprobes/list").stdout), ("ready", ""))
        self.assertEqual((stopped.kfd_queues, stopped.kfd_queues_created, stopped.kfd_evicted_processes,
                          gains(before, stopped, "evictions"), set(gains(before, stopped, "evicted_ns"))),
                         (1, before.kfd_queues_created, 0, {"userptr": 1}, {"userptr"}))
        Path("end").touch()
        finish()
        self.assertEqual(stats().kfd_evictions, stopped.kfd_evictions)

        sh("rmmod grtrace_kfd")
        self.addCleanup(sh, "modprobe grtrace_kfd")
        self.assertIn("KFD's evictions and faults may be missing", sh("grtrace stats").stdout)
        self.assertEqual(samples(sh("grtrace stats --format prometheus").stdout)['grtrace_incomplete{source="kfd"}'], 1)
