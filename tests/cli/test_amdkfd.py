# SPDX-License-Identifier: GPL-2.0
"""Evictions from the stock events of AMD's DKMS driver. The lines are in the order in which its workers write them."""
from kfd_scenes import Queue, capture, ns, record, text
from profiles import SLEPT, ProfileTest, call, kernel

ONLY_TTM = "amdkfd events, which show only"
PID, PASID = "Process pid=200", "pasid=32769"


def evict(at, who=PID, status="Success", tid=7):
    return (record(at - 0.002, tid, "kfd_evict_process_worker_start", who) +
            record(at, tid, "kfd_evict_process_worker_end", f"{who}, StatusMsg={status}"))


def restore(at, who=PID, statuses=("Success", "Success"), took=0.01):
    """Newer drivers tell of a success twice."""
    return sum((record(at + n * 0.00001, 8, "kfd_restore_process_worker_end", f"{who}, StatusMsg={status}")
                for n, status in enumerate(statuses)), record(at - took, 8, "kfd_restore_process_worker_start", who))


class StockEvictions(ProfileTest):
    def evictions(self, *lines, columns="pid evict_ns evicted_ns", warning=ONLY_TTM):
        self.write("stock.txt", text(*lines))
        return [tuple(row[name] for name in columns.split())
                for row in self.rows("queues -i stock.txt --table evictions", warning)]

    def test_each_process_is_evicted_from_the_end_of_one_worker_to_the_end_of_the_other(self):
        other = "Process pid=300"
        self.assertEqual(self.evictions(evict(1), evict(1.125, other), restore(1.25), restore(1.5, other, ["Success"]),
                                        evict(2), restore(2.5), columns="pid trigger gpu_id by_pid evict_ns evicted_ns"),
                         [(200, "ttm", None, None, ns(1), ns(0.25)), (300, "ttm", None, None, ns(1.125), ns(0.375)),
                          (200, "ttm", None, None, ns(2), ns(0.5))])

    def test_a_pasid_tells_processes_apart_and_is_no_pid(self):
        other = "pasid=32770"
        self.assertEqual(self.evictions(evict(1, PASID), evict(1.125, other), restore(1.25, other), restore(1.5, PASID)),
                         [(None, ns(1), ns(0.5)), (None, ns(1.125), ns(0.125))])

    def test_a_failed_eviction_is_none_and_a_rescheduled_restoration_ends_none(self):
        self.assertEqual(self.evictions(evict(0.5, status="Failed"), evict(1),
                                        restore(1.125, statuses=["Rescheduled restore"]), restore(1.25)),
                         [(200, ns(1), ns(0.25))])

    def test_an_eviction_during_a_restoration_prolongs_the_first(self):
        self.assertEqual(self.evictions(evict(1), evict(1.2), restore(1.25, took=0.1), restore(1.5)),
                         [(200, ns(1), ns(0.5))])

    def test_a_missing_or_damaged_event_gives_no_wrong_length(self):
        self.assertEqual(self.evictions(restore(0.5), evict(1), evict(2), restore(2.25), restore(3), evict(4)),
                         [(200, ns(1), None), (200, ns(2), ns(0.25)), (200, ns(4), None)])
        self.assertEqual(self.evictions(evict(1), [(2, "CPU:0 [LOST 5 EVENTS]")], restore(3)), [(200, ns(1), None)])
        self.assertEqual(self.evictions(evict(1), restore(2, statuses=["Suc"]), evict(2.5, "Process pid=2x0"), restore(3),
                                        warning="3 amdkfd events could not be decoded"), [(200, ns(1), None)])

    def test_a_queues_figures_are_lower_bounds(self):
        self.evictions(capture(0, 9, modules=0), Queue().listed(0.1), Queue(pid=300).listed(0.2), evict(1), restore(1.25))
        self.assertEqual([(row.pid, row.evictions, row.evicted_ns, row.evicted_longer)
                          for row in self.rows("queues -i stock.txt", ONLY_TTM)],
                         [(200, 1, ns(0.25), 1), (300, None, None, 0)])

    def test_native_events_win(self):
        queue = Queue()
        self.assertEqual(self.evictions(evict(0.5), restore(0.75), queue.create(0.1), queue.evict(0.499, 0.749),
                                        warning=None),
                         [(200, ns(0.499), ns(0.25))])

    def test_kprobe_events_win_and_gain_the_pid_and_the_trigger(self):
        queue = Queue()
        self.assertEqual(self.evictions(queue.listed(0.1), evict(1), queue.probed(0.9985, "evict", tid=7), restore(1.25),
                                        queue.probed(1.2485, "restore", tid=8), columns="pid trigger evict_ns evicted_ns",
                                        warning=None),
                         [(200, "ttm", ns(0.9995), ns(0.25))])

    def test_the_timeline_gives_them_to_the_victim(self):
        self.write("stock.txt", text(evict(1), evict(2, "Process pid=300")))
        self.assertEqual([(row.source, row.event, row.pid) for row in self.rows("timeline -i stock.txt --pid 200")],
                         [("kfd", "kfd_evict_process_worker_" + step, 200) for step in ("start", "end")])

    def test_explain_charges_the_kernel_that_was_stopped(self):
        self.write("stock.txt", text(capture(10, 20, modules=0), evict(12.5), restore(12.75))
                   .replace("boot_offset_ns=0", f"boot_offset_ns={SLEPT}"))
        self.profile("one", "200", kernel_trace=[kernel(1, 12.25, 12.875)],
                     hip_api_trace=[call("hipLaunchKernel", 11, 12.125, 12.2)])
        [job] = self.rows("report --jobs -i stock.txt -i one", ONLY_TTM)
        rows = self.rows(f"explain {job.ctx}:1 -i stock.txt -i one --table reasons", ONLY_TTM)
        self.assertEqual({row.reason: row.duration_ns for row in rows},
                         {"launch": ns(0.125), "evicted": ns(0.25), "exec": ns(0.375)})
