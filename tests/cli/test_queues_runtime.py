# SPDX-License-Identifier: GPL-2.0
"""Logs of the ROCm runtime under a profiler, and in the wording of its development branch."""
import re

import outputs
from host import HostTest
from kfd_scenes import Queue, capture, text
from test_queues import LOG, TRACE, Stored, values

REQUEST = ("Number of allocated hardware queues with low priority: 0, with normal priority: 0, "
           "with high priority: 0, maximum per priority is: 4")


def proxy_of(queue):
    proxy = Queue(pid=queue.pid, ns_pid=queue.ns_pid)
    proxy.ring, proxy.handle = queue.ring + (1 << 40), queue.handle + (1 << 40)
    return proxy


def resized(lines, size):
    return [(at, line.replace("ring_size=65536", f"ring_size={size}")) for at, line in lines]


def asked(queue, at, thread=1, took=0.01):
    lines = queue.says(at - took, REQUEST) + queue.logged(at)
    return [(at, line.replace("tid: 0x1]", f"tid: {thread:#x}]")) for at, line in lines]


class Scenes(Stored):
    def scene(self, trace, log):
        return self.queues(f"-i {self.write('trace', text(capture(5, 99), trace))} --amd-log {self.write('log', text(log))}")


class Profiler(Scenes):
    def test_every_figure_is_as_without_the_profiler(self):
        plain, found = self.queues(), self.queues(f"-i {TRACE} --amd-log under-profiler.log")
        self.assertEqual(found.totals.user_queues, len([row for row in self.truth("create") if not row.status]))
        self.assertEqual([row.joined_by for row in found.queues], [None, None, "time", "address", None])
        for row in plain.queues + found.queues:
            del row["joined_by"], row["handle"]
        self.assertEqual((found.queues, found.dispatches, found.totals), (plain.queues, plain.dispatches, plain.totals))

    def test_the_runtimes_helper_queues_and_other_processes_are_passed_over(self):
        helper, real, other = Queue(0), Queue(1), Queue(1, pid=300)
        found = self.scene(resized(helper.create(9.996), 4096) + real.create(9.998) + other.create(9.999),
                           asked(proxy_of(real), 10) + proxy_of(real).launch(11))
        self.assertEqual(values(found.queues, "pid queue_id ring_base joined_by dispatches state"),
                         [(200, 0, hex(helper.ring), None, None, "open"), (200, 1, hex(real.ring), "time", 1, "open"),
                          (300, 1, hex(other.ring), None, None, "open")])

    def test_workers_that_make_queues_at_once_each_get_their_own(self):
        queues = [Queue(n, pid=pid) for n in range(2) for pid in range(200, 208)]
        times = [10 + n // 8 for n in range(len(queues))]
        found = self.scene(sum((queue.create(at) for queue, at in zip(queues, times)), []),
                           sum((asked(proxy_of(queue), at) for queue, at in zip(queues, times)), []))
        self.assertCountEqual(values(found.queues, "pid ring_base handle"),
                              [(queue.pid, hex(queue.ring), hex(proxy_of(queue).handle)) for queue in queues])

    def test_requests_that_overlap_in_one_process_are_not_guessed_at_or_counted_twice(self):
        first, second = Queue(0), Queue(1)
        found = self.scene(first.create(9.997) + second.create(9.998),
                           asked(proxy_of(first), 10) + asked(proxy_of(second), 10.001, thread=2))
        self.assertEqual((found.totals.user_queues, [row.joined_by for row in found.queues]), (2, [None] * 4))

    def test_a_queue_from_before_the_trace_counts_once(self):
        first, second = Queue(0), Queue(1)
        found = self.scene(first.listed(5), asked(proxy_of(first), 2))
        self.assertEqual(values(found.queues, "existing joined_by"), [(1, "time")])
        found = self.scene(first.listed(5) + second.listed(5), asked(proxy_of(first), 2) + asked(proxy_of(second), 3))
        self.assertEqual((found.totals.user_queues, [row.joined_by for row in found.queues]), (2, [None] * 4))

    def test_a_log_that_begins_after_the_creation_adds_no_queue(self):
        queue = Queue()
        self.assertEqual(self.scene(queue.create(10), proxy_of(queue).launch(11)).totals.user_queues, 1)

    def test_a_queue_made_at_another_time_is_another_queue(self):
        queue = Queue()
        self.assertEqual(self.scene(queue.create(10), asked(proxy_of(queue), 20)).totals.user_queues, 2)


class Wording(Scenes):
    def alone(self, *messages):
        queue = Queue()
        log = sum((queue.says(10 + n, message.format(h=hex(queue.handle), r=hex(queue.ring)))
                   for n, message in enumerate(messages)), [])
        return self.queues(f"--amd-log {self.write('log', text(log))}")

    def test_the_reworded_log_tells_the_same(self):
        found = self.queues(f"-i {TRACE} --amd-log reworded.log")
        self.assertEqual(values(found.queues[2:3], "create_ns streams"), [(13_518_000, 2)])
        self.assertEqual(found, self.queues())

    def test_each_way_to_reuse_a_queue_counts(self):
        found = self.alone(
            REQUEST, "Created SWq={h} HWq={r} size 16384 priority 1 cooperative 0 flags 0x0 device_mem_ring_buf 0",
            "acquireQueue refCount: {r} (1) (dedicated)",
            REQUEST, "Selected queue (mode=0): {r} refCount: 2, depth: 7, metric: 2, pipe: -1 (forced) (excluded-fallback)",
            REQUEST, "Reusing preferred queue: {r} refCount: 3")
        self.assertEqual(values(found.queues, "ring_size create_ns streams most_streams"), [(16384 * 64, 10**9, 3, 3)])

    def test_a_deferred_queue_ends_when_it_is_deleted(self):
        found = self.alone(
            "Created SWq={h} HWq={r} size 64 priority 2 cooperative 0 flags 0x1 device_mem_ring_buf 1 CU mask 0x000000ff",
            "Deferring CG enabled hardware queue {r} destroy", "Deleting deferred hardware queue {r}")
        self.assertEqual(values(found.queues, "ring_size state destroyed_ns"), [(4096, "destroyed", 12 * 10**9)])
        self.assertEqual(re.findall(r",(queue_\w+),", self.sh("grtrace timeline --amd-log log --format csv").stdout),
                         ["queue_create", "queue_release", "queue_delete"])

    def test_packets_with_a_pipe_or_clusters(self):
        head = "SWq={h}, HWq={r}, id=1, virtual_pipe_id=1, "
        found = self.alone(head + "Dispatch Header = 0xb00 (type=0, barrier=1, acquire=1, release=1), setup=3, "
                           "cluster_count=[8, 1, 1], cluster_size=[2, 1, 1], workgroup=[64, 1, 1], private_seg_size=0",
                           head + "Barrier-OR Header = 0x1505 (type=5, barrier=1, acquire=2, release=2)")
        self.assertEqual(values(found.queues, "dispatches barriers"), [(1, 1)])
        self.assertEqual(values(found.dispatches, "grid workgroup"), [(None, "64x1x1")])


class Doubts(Scenes):
    def test_a_count_that_may_lack_launches_is_a_bound(self):
        first, second = Queue(0), Queue(1)
        log = (asked(first, 10) + first.says(11, "ShaderName : early") + first.says(12, "ShaderName : both") +
               asked(second, 13) + first.says(14, "ShaderName : both"))
        found = self.queues(f"--amd-log {self.write('log', text(log))}")
        self.assertEqual(values(found.queues, "dispatches more_dispatches"), [(2, 1), (None, 0)])
        self.assertEqual(values(found.dispatches, "number kernel dispatches more_dispatches"),
                         [(1, "both", 1, 1), (1, "early", 1, 0), (None, "both", 1, 0)])
        self.assertRegex(self.sh("grtrace queues --amd-log log").stdout, r"\n1 +200 +>=1 .* both\n")

    def test_a_number_in_a_files_name_gives_way_to_the_trace(self):
        self.write("batch_4096", re.sub(r"\[pid:.*?\] ", " ", self.read(LOG).decode()))
        found = self.queues(f"-i {TRACE} --amd-log batch_4096")
        names = "pid ns_pid joined_by create_ns dispatches"
        self.assertEqual(values(found.queues, names), values(self.queues().queues, names))


class LogAlone(HostTest):
    def queues(self, name):
        return outputs.rows(self.sh(f"grtrace queues --amd-log {name} --format csv").stdout)

    def test_a_queue_has_the_runtimes_priority(self):
        self.assertEqual([row.priority for row in self.queues("queue-priority.log")], [2, 0])

    def test_a_last_line_cut_anywhere_gives_no_wrong_value(self):
        log = self.read("queue-priority.log")
        clean = self.queues("queue-priority.log")
        self.assertEqual(self.queues(self.write("log", log[:-1])), clean)
        for end in range(log.index(b"1000015000"), len(log), 2):
            for row, expected in zip(self.queues(self.write("log", log[:end])), clean):
                self.assertEqual({key: value for key, value in row.items() if value not in (None, expected[key])}, {})
