# SPDX-License-Identifier: GPL-2.0
"""Traces that lack events, and ids that are used again: what is not known is never made up."""
import outputs
from kfd_scenes import Queue, capture, record, text
from test_queues import Stored, values

A, B = Queue(0), Queue(1)


class Ragged(Stored):
    def inputs(self, *traces, log=None):
        return " ".join([f"-i {self.write(f'trace{n}', text(trace))}" for n, trace in enumerate(traces)] +
                        ([f"--amd-log {self.write('log', text(log))}"] if log else []))

    def scene(self, *traces, log=None):
        return self.queues(self.inputs(*traces, log=log))

    def test_an_eviction_whose_restoration_was_lost_has_no_length(self):
        found = self.scene(A.create(10) + A.evict(11) + A.map(12) + A.destroy(99))
        self.assertEqual(values(found.queues, "evictions evicted_ns evicted_longer"), [(1, 0, 1)])

    def test_an_id_that_is_used_again_after_a_lost_end_is_another_queue(self):
        again = Queue(1, gpu=200, queue_id=0)
        for traces in ([A.listed(10) + again.create(12)], [A.create(10) + again.create(12)],
                       [A.create(10), again.listed(12)]):
            self.assertCountEqual(values(self.scene(*traces).queues, "gpu_id ring_base mqd_addr destroyed_ns"),
                                  [(100, hex(A.ring), "0x1000", None), (200, hex(again.ring), "0x2000", None)])

    def test_a_creation_that_the_trace_ends_in_is_the_newest_queue(self):
        found = self.scene(A.create(10) + A.evict(11, 12) + B.init(13), log=A.logged(10) + B.logged(13))
        self.assertEqual(values(found.queues, "queue_id existing joined_by evicted_ns"),
                         [(0, 0, "address", 10**9), (1, 0, "address", 0)])

    def test_traces_that_overlap_or_are_out_of_order_are_warned_of(self):
        first, later = A.create(10) + A.destroy(20), Queue(pid=300)
        self.assertRegex("".join(self.scene(first, later.create(15)).warnings), "2 events .* left out as repeats")
        self.assertRegex("".join(self.scene(later.create(30), first).warnings), "oldest first")
        self.assertEqual(self.scene(first, later.create(30)).warnings, [])

    def test_a_trace_that_is_named_by_its_folder_too_counts_once(self):
        self.assertEqual(self.sh("grtrace timeline -i v1-kfd -i v1-kfd/trace.dat --format csv").stdout,
                         self.sh("grtrace timeline -i v1-kfd --format csv").stdout)

    def test_a_restarted_container_has_the_same_pid_and_another_on_the_host(self):
        old, new = Queue(pid=5001, ns_pid=7), Queue(pid=6001, ns_pid=7)
        found = self.scene(old.create(10) + old.destroy(11, "exit") + new.create(12),
                           log=old.logged(10) + new.logged(12) + new.launch(13))
        self.assertEqual(values(found.queues, "pid joined_by dispatches"), [(5001, "address", 0), (6001, "address", 1)])
        arguments = self.inputs(old.create(10) + new.create(12), log=old.logged(10))
        self.assertIn("another container", self.sh(f"grtrace timeline {arguments} --pid 5001").stderr)

    def test_a_queue_of_the_log_that_may_be_listed_already_is_not_counted(self):
        found = self.scene(A.create(10) + A.destroy(11) + A.create(12), log=A.launch(10.5) + A.launch(13))
        self.assertEqual((found.totals.user_queues, [row for row in found.queues if row.joined_by]), (2, []))
        rocm_6_0 = A.says(10, f"created hardware queue {A.handle:#x} with size 1024 with priority 1, cooperative: 0")
        rocm_6_0 += A.launch(11, with_handle=False)
        alone = self.scene(log=rocm_6_0)
        self.assertEqual(alone.totals.user_queues, 1)
        self.assertRegex("".join(alone.warnings), "in two ways")
        self.assertEqual(values(self.scene(A.create(9.9), log=rocm_6_0).queues, "ring_base dispatches"),
                         [(hex(A.ring), 1)])

    def test_a_plain_trace_claims_no_totals_that_it_may_not_have_recorded(self):
        found = self.scene(A.event(10, "queue_create", f"{A.name} {A.shape}"))
        self.assertEqual(values([found.totals], "user_queues mqd_init kcqs existing_queues"), [(1, None, None, None)])

    def test_kprobe_events_without_ids_or_owners_leave_open_what_they_cannot_tell(self):
        def made(at, queue):
            return queue.probed(at, "create", f"ring_base={queue.ring:#x} gpu_id=100")
        rest = (capture(9, 60, modules=0) + A.probed(11, "destroy", "queue_id=0") + A.probed(12, "evict", tid=29) +
                A.probed(13, "restore", tid=29) + record(50, 200, "grtrace_kp_exit", "(0) process=0xaa00"))
        names = "cause destroyed_ns evictions"
        self.assertEqual(values(self.scene(made(10, A) + rest).queues, names), [("ioctl", 11_001_000_000, 0)])
        both = self.scene(made(10, A) + made(10.5, B) + rest, log=A.logged(10.1) + B.logged(10.6))
        self.assertEqual(values(both.queues, names + " joined_by"), [(None, None, None, "address")] * 2)
        before = self.scene(made(10, A) + made(10.5, B) + A.probed(11, "evict") + A.probed(12, "restore") +
                            A.probed(13, "destroy", "queue_id=0") + record(50, 200, "grtrace_kp_exit", "(0) process=0xaa00"))
        self.assertEqual(values(before.queues, "evictions evicted_ns"), [(1, 10**9)] * 2)
        ownerless = self.scene(capture(9, 60, modules=0) + A.listed(9.1) + A.probed(12, "evict", tid=29))
        self.assertEqual(values(ownerless.queues, "evictions"), [(None,)])

    def test_processes_without_pids_in_two_traces_are_not_one(self):
        def made(at, queue):
            return queue.probed(at, "create", f"ring_base={queue.ring:#x} gpu_id=100")
        other = Queue(1, pid=300)
        found = self.scene(capture(9, 20, modules=0) + made(10, A),
                           capture(29, 40, modules=0) + made(30, other) +
                           record(35, 300, "grtrace_kp_exit", "(0) process=0xaa00"))
        self.assertEqual(values(found.queues, "cause destroyed_ns"), [(None, None), ("exit", 35 * 10**9)])

    def test_a_kprobe_event_in_a_worker_is_its_owners_and_an_offset_changes_no_duration(self):
        arguments = self.inputs(capture(9, 60, modules=0) + A.probed(10, "create", "pid=200") +
                                A.probed(12, "evict", "pid=200", tid=29))
        rows = outputs.rows(self.sh(f"grtrace timeline {arguments} --pid 200 --format csv").stdout)
        self.assertEqual([row.event for row in rows], ["kp_create", "kp_create_done", "kp_evict", "kp_evict_done"])
        for offset in 0, -5 * 10**9, 5 * 10**9:
            self.assertEqual(values(self.queues(f"{arguments} --clock-offset kfd={offset}").queues,
                                    "evicted_ns evicted_longer"), [(47_999_000_000, 1)])
