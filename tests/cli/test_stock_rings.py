# SPDX-License-Identifier: GPL-2.0
"""Which ring a stock job was on, when it started there, and whose it is."""
import json

from stock import StockTest, fence, line, new_done, new_job, ns, old_done, old_job, without
from stock_truth import check_stock_jobs


def hardware(us, seqno, ctx=1, task="<idle>-0", timeline="gfx"):
    return line(us, fence("signaled", ctx, seqno, "amdgpu", timeline), task)


class Recorded(StockTest):
    def test_four_gpus_with_the_same_ring_name_and_job_ids(self):
        jobs = self.jobs("four-gpus.txt.gz")
        check_stock_jobs(self, jobs, self.log("four-gpus"), rounding_ns=1000)
        self.assertEqual([(ring["device"], ring["jobs"]) for ring in self.summary("four-gpus.txt.gz")["rings"]],
                         [(f"hwctx-{ctx}", 90) for ctx in (4, 7, 10, 13)])
        device_of = {truth.pid: truth.device for truth in self.log("four-gpus")}
        delays = json.loads(self.sh("grtrace explain -i four-gpus.txt.gz --format json").stdout)["delays"]
        blamed = {(delay["pid"], delay["by_pid"]) for delay in delays if delay["by_pid"]}
        self.assertTrue(any(pid != by_pid for pid, by_pid in blamed))
        self.assertEqual([pair for pair in blamed if device_of[pair[0]] != device_of[pair[1]]], [])

    def test_two_slots_of_one_name(self):
        jobs = self.jobs("two-slots-one-name.txt.gz")
        self.assertEqual(sum(job.t_exec_ns for job in jobs), 180_974_000)
        self.assertEqual({(job.device, job.ring, job.ctx, job.t_exec_bound) for job in jobs},
                         {("ff9a0000.gpu", "pan_js@hwctx-1", 101, None), ("ff9a0000.gpu", "pan_js@hwctx-2", 103, None)})

    def test_two_missing_events_move_no_other_job(self):
        jobs = {job.seqno: job for job in self.jobs("two-missing.txt.gz")}
        self.assertEqual(jobs[99].t_exec_ns, 1_967_000)
        self.assertEqual((jobs[98].submit_ns, jobs[98].t_exec_ns), (8_897_474_000, 2_058_000))
        self.assertEqual((len(jobs), {job.device for job in jobs.values()}), (100, {None}))


class Starts(StockTest):
    def run_job(self, us, seqno, on_ring, returned_us):
        return [line(us, new_job("run", 11, seqno, on_ring=on_ring), "worker-3"),
                line(returned_us, fence("signaled", 10, seqno), "worker-3")]

    def end(self, us, seqno, task="<idle>-0"):
        return [hardware(us, seqno, task=task), line(us, new_done(11, seqno), task),
                line(us, fence("signaled", 11, seqno), task)]

    def times(self, lines):
        return [((job.start_ns - ns(0)) // 1000, job.t_exec_ns // 1000, job.t_exec_bound, job.bound_reason)
                for job in self.jobs_of(lines)]

    def test_the_drivers_time_in_run_job_is_not_execution(self):
        lines = self.run_job(0, 1, 1, 3000) + self.end(4000, 1)
        self.assertEqual(self.times(lines), [(3000, 1000, None, None)])
        self.assertEqual(self.times(without(lines, "dma_fence")), [(0, 4000, "upper", "run_job")])

    def test_a_job_that_is_over_before_run_job_returns_has_a_bound(self):
        run, returned = self.run_job(0, 1, 1, 3000)
        lines = [run, hardware(2000, 1), returned, *self.end(3001, 1, "worker-3")[1:]]
        self.assertEqual(self.times(lines), [(0, 3001, "upper", "run_job")])

    def test_no_job_starts_before_an_interrupt_that_lands_in_its_run_event(self):
        """The event's count of jobs is read after that interrupt, and its time before."""
        run, returned = self.run_job(100, 2, 1, 160)
        lines = [*self.run_job(0, 1, 1, 2), run, *self.end(150, 1, "worker-3"), returned, *self.end(300, 2)]
        self.assertEqual([times[0] for times in self.times(lines)], [2, 160])
        self.assertEqual([times[0] for times in self.times(without(lines, "dma_fence"))], [0, 150])

    def test_a_slow_handler_still_shows_that_one_interrupt_ended_two_jobs(self):
        lines = [*self.run_job(0, 1, 1, 2), *self.run_job(10, 2, 2, 12), *self.end(900, 1)[:2],
                 line(990, fence("signaled", 11, 1), "<idle>-0"), *self.end(995, 2)]
        self.assertEqual(self.times(lines), [(2, 898, "upper", "batched"), (900, 95, "lower", "batched")])

    def test_a_hardware_fence_that_is_no_jobs_costs_no_start(self):
        """amdgpu puts one before a job that flushes the TLB."""
        lines = [*self.run_job(0, 1, 1, 2), *self.run_job(10, 2, 2, 12), *self.end(500, 1), hardware(600, 2),
                 hardware(900, 3), *self.end(900, 2)[1:]]
        self.assertEqual(self.times(lines), [(2, 498, None, None), (500, 400, None, None)])


class Owners(StockTest):
    def test_reserved_client_ids_are_the_kernels(self):
        lines = [line(n, new_job("queue", 11 + 2 * n, 1, client=client))
                 for n, client in enumerate([5, 2**64 - 1, 2**64 - 7, 2**64 - 8])]
        self.assertEqual([(job.pid, job.comm) for job in self.jobs_of(lines)],
                         [(7, "app"), (0, "[kernel:vm]"), (0, "[kernel:move]"), (0, "[kernel:clear]")])

    def amdgpu_job(self, us, job_id, ctx, seqno, ring="sdma0"):
        key = f"sched_job={job_id}, timeline={ring}, context={ctx}, seqno={seqno}, ring_name={ring}, num_ibs=1"
        return [line(us, f"amdgpu_cs_ioctl: {key}"), line(us + 1, old_job("drm_sched_job", job_id, us, ring, ctx)),
                line(us + 2, old_job("drm_run_job", job_id, us, ring, ctx, 1), "worker-3"),
                line(us + 3, f"amdgpu_sched_run_job: {key}", "worker-3"), line(us + 50, old_done(us), "<idle>-0")]

    def test_an_amdgpu_job_that_no_ioctl_submitted_is_the_kernels(self):
        lines = [*self.amdgpu_job(100, 1, 11, 1), *self.amdgpu_job(200, 2, 21, 1)[1:],
                 *self.amdgpu_job(300, 3, 11, 2)[1:],
                 line(400, old_job("drm_sched_job", 1, 400, "v3d_bin", 31))]
        self.assertEqual([(job.pid, job.comm) for job in self.jobs_of(lines)],
                         [(7, "app"), (0, "[kernel]"), (7, "app"), (7, "app")])
        self.assertEqual({job.pid for job in self.jobs_of(without(lines, "cs_ioctl"))}, {7})


class Waits(StockTest):
    def wait_dep(self, us, job_id, pointer, ctx, ring):
        return line(us, f"drm_sched_job_wait_dep: job ring={ring}, id={job_id}, depends fence={pointer:016x}, "
                        f"context={ctx}, seq=1", "worker-4")

    def run_job(self, us, job_id, ring, ctx, on_ring=1):
        return [line(us, old_job("drm_run_job", job_id, ctx, ring, ctx, on_ring), "worker-3"),
                line(us + 1, fence("signaled", ctx - 1, 1, timeline=ring), "worker-3")]

    def end(self, us, ring, ctx):
        return [line(us, old_done(ctx), "<idle>-0"), line(us + 1, fence("signaled", ctx, 1, timeline=ring), "<idle>-0")]

    def queue(self, us, job_id, ring, ctx):
        return line(us, old_job("drm_sched_job", job_id, ctx, ring, ctx))

    def waits(self, lines):
        return [job.t_gpu_wait_ns for job in self.jobs_of(lines)]

    def test_a_wait_that_begins_before_the_traces_first_signal(self):
        lines = [self.queue(0, 1, "sdma0", 11), self.queue(1, 1, "gfx", 21), self.wait_dep(10, 1, 11, 11, "gfx"),
                 *self.run_job(20, 1, "sdma0", 11), *self.end(509, "sdma0", 11),
                 *self.run_job(520, 1, "gfx", 21), *self.end(600, "gfx", 21)]
        self.assertEqual(self.waits(lines), [0, 500_000])

    def test_a_wait_is_not_given_to_another_gpus_job_of_the_same_id(self):
        lines = [self.queue(0, 1, "sdma0", 11), *self.run_job(2, 1, "sdma0", 11),
                 self.queue(5, 2, "gfx", 21), self.queue(6, 2, "gfx", 31), self.wait_dep(10, 2, 11, 11, "gfx"),
                 *self.run_job(20, 2, "gfx", 31), *self.end(100, "gfx", 31), *self.end(509, "sdma0", 11),
                 *self.run_job(520, 2, "gfx", 21), *self.end(600, "gfx", 21)]
        self.assertEqual(self.waits(lines), [0, 500_000, 0])

    def test_a_job_behind_a_page_table_update_waits_for_its_end_on_the_same_ring(self):
        head = [self.queue(0, 1, "sdma0", 11), self.queue(1, 2, "sdma0", 21)]
        update, wait = self.run_job(5, 1, "sdma0", 11), self.wait_dep(10, 2, 11, 11, "sdma0")
        blocked = [*self.end(509, "sdma0", 11), *self.run_job(520, 2, "sdma0", 21), *self.end(600, "sdma0", 21)]
        pipelined = [*self.run_job(11, 2, "sdma0", 21, 2), *self.end(509, "sdma0", 11), *self.end(600, "sdma0", 21)]
        self.assertEqual(self.waits([*head, *update, wait, *blocked]), [0, 500_000])
        self.assertEqual(self.waits([*head, *update, wait, *pipelined]), [0, 0])
        # If it began to wait before the update's commit, it may have been free since, and not been picked.
        early = self.wait_dep(2, 2, 11, 11, "sdma0")
        self.assertEqual(self.waits([*head, early, *update, *blocked]), [0, None])
        self.assertEqual(self.waits([*head, early, *update, *pipelined]), [0, 4000])
