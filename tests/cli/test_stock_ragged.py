# SPDX-License-Identifier: GPL-2.0
"""Stock events with some missing. A job's time may become unknown, and never another time."""
import re

from outputs import STEPS
from stock import KERNELS, StockTest, fence, line, new_done, new_job, ns, old_done, old_job, without


def cpu_of(text):
    return int(re.search(r"\[(\d{3})\]", text)[1])


def is_marked_early(job, truth):
    return job.bound_reason == "run_job" and truth.commit_ns <= job.start_ns < (truth.start_ns or 0)


class Ragged(StockTest):
    def variants(self):
        for kernel in KERNELS:
            lines = without(self.stock_lines(kernel), "dma_fence_(destroy|enable|wait)|grtrace_sim")
            for left_out in "^$", "dma_fence_init", "dma_fence":
                yield f"{kernel} without {left_out}", without(lines, left_out)

    def shifted(self, jobs, whole):
        """The jobs whose known times are not all those of one whole job, but for a start that is marked as early."""
        return [job for job in jobs if not any(
            all(job[step] in (None, truth[step]) or (step == "start_ns" and is_marked_early(job, truth))
                for step in STEPS[:-1]) and job.ring in (None, truth.ring)
            for truth in whole)]

    def test_no_single_missing_event_shifts_or_doubles_a_job(self):
        for name, lines in self.variants():
            whole = self.jobs_of(lines)
            for index, missing in enumerate(lines):
                jobs = self.jobs_of(lines[:index] + lines[index + 1:])
                # A fence's event may stand in for the missing one, in that job alone.
                stand_ins = 1 if re.search(r"\d: drm_", missing) and "without dma_fence" != name[-17:] else 0
                shifted = self.shifted(jobs, whole)
                self.assertLessEqual(len(shifted), stand_ins, (name, missing, shifted))
                self.assertIn(len(whole) - len(jobs), (0, 1) if "drm_sched_job" in missing else (0,), (name, missing))
                # Without a run event, a wait for that job ends with the signal right after it.
                slack_ns = 200_000 if re.search("drm_run_job|job_run", missing) else 0
                for wait in filter(None, (job.t_gpu_wait_ns for job in jobs)):
                    self.assertTrue(any(0 <= wait - (truth.t_gpu_wait_ns or 0) <= slack_ns for truth in whole),
                                    (name, missing, wait))
                if not re.search("wait_dep|unschedulable", missing):
                    waiters = {job.submit_ns for job in whole if job.t_gpu_wait_ns}
                    self.assertNotIn(0, [job.t_gpu_wait_ns for job in jobs if job.submit_ns in waiters], (name, missing))
                # Its own job, the next, and a skipped one that passed both.
                self.assertLessEqual(sum(not job.t_exec_ns for job in jobs) - sum(not job.t_exec_ns for job in whole),
                                     3, (name, missing))

    def test_a_buffer_that_starts_late_or_has_a_gap_shifts_no_start(self):
        for name, lines in self.variants():
            whole = self.jobs_of(lines)
            starts = {job.start_ns for job in whole}
            # Until a run event has been seen, the scheduled fence's signal stands in for it.
            unqueued = {job.key for job in whole if job.t_queue_ns == 0}
            for cpu in 0, 1:
                places = [index for index, text in enumerate(lines) if cpu_of(text) == cpu]
                for first, last in ((a, b) for b in places[3::9] for a in (0, b // 2)):
                    kept = [text for index, text in enumerate(lines[:last])
                            if index < first or cpu_of(text) != cpu]
                    jobs = self.jobs_of(kept + [f"CPU:{cpu} [LOST 9 EVENTS]\n"] + lines[last:])
                    ends = {job.end_ns for job in whole} | {job.complete_ns for job in whole}
                    wrong = [job for job in jobs if job.end_ns not in ends | {None} or
                             not (job.start_ns in starts | {None} or job.t_queue_ns == 0 and job.key in unqueued)]
                    self.assertEqual(wrong, [], (name, cpu, first, last))

    def test_a_gap_while_a_job_is_queued_may_hide_its_wait(self):
        lines = [line(0, new_job("queue", 5, 1)), line(1, "drm_sched_job_unschedulable: fence=5:1 depends on "
                                                       "unsignalled fence=2:1"),
                 line(5, fence("signaled", 2, 1, "stub")), line(6, new_job("queue", 5, 2)),
                 line(7, new_job("run", 5, 1)), "CPU:0 [LOST 1 EVENTS]\n", line(20, new_job("run", 5, 2)),
                 line(21, new_job("queue", 5, 3)), line(22, new_job("run", 5, 3)),
                 *(line(30 + seqno, new_done(5, seqno)) for seqno in (1, 2, 3))]
        self.assertEqual([job.t_gpu_wait_ns for job in self.jobs_of(lines)], [4000, None, 0])

    def job(self, us, job_id, pointer, cpu=0):
        return [line(us, old_job(name, job_id, pointer), cpu=cpu) for name in ("drm_sched_job", "drm_run_job")]

    def test_a_pointer_that_is_used_again_is_another_job(self):
        lines = [*self.job(0, 1, 0xa), line(10, old_done(0xa)), *self.job(20, 2, 0xa),
                 *self.job(5000, 3, 0xa), line(5100, old_done(0xa)), *self.job(6000, 4, 0xa), line(6030, old_done(0xa))]
        self.assertEqual([(job.seqno, job.end_ns, job.t_exec_ns) for job in self.jobs_of(lines)],
                         [(1, ns(10), 10_000), (2, None, None), (3, ns(5100), None), (4, ns(6030), 30_000)])
        self.assertRegex(self.warnings(), "1 job lacks events(.|\n)*1 job has no start")

    def test_the_span_between_gaps_is_the_trustworthy_one(self):
        lines = [*self.job(0, 1, 1), line(10, old_done(1), cpu=1), "CPU:1 [LOST 5 EVENTS]\n",
                 line(1000, "sched_waking: x", cpu=1), *self.job(2000, 5, 5), line(9000, old_done(5), cpu=1),
                 "CPU:1 [77 EVENTS DROPPED]\n", line(9500, "sched_waking: x", cpu=1)]
        self.jobs_of(lines)
        self.assertRegex(self.warnings(), "trustworthy span is 100.001000 to 100.009000 s(.|\n)*82 events were lost")

    def test_overwritten_buffers_are_whole_from_the_last_ones_start(self):
        self.jobs_of(["# tracer: nop\n", "# entries-in-buffer/entries-written: 6/900   #P:2\n", *self.job(0, 1, 1),
                      line(5, old_done(1)), "##### CPU 1 buffer started ####\n", *self.job(3_000_000, 90, 2, cpu=1),
                      line(3_000_100, old_done(2))])
        self.assertIn("trustworthy span is 103.000000 to 103.000100 s", self.warnings())

    def test_a_late_buffer_shows_in_its_jobs_and_an_idle_cpu_does_not(self):
        lines = [text for n in range(100) for text in
                 (*self.job(n * 100_000, n + 1, n + 1), line(n * 100_000 + 50, old_done(n + 1), cpu=1))]
        for late in 0, 1:
            self.jobs_of([text for text in lines[:90] if cpu_of(text) != late] + lines[90:])
            self.assertRegex(self.warnings(), rf"trustworthy span is 103.0000{late * 5}0 to 109.900050 s")
        self.jobs_of(lines[:5] + lines[6:] + [line(9_950_000, "sched_waking: x", cpu=2)])
        self.assertNotIn("trustworthy", self.warnings())

    def test_jobs_whose_ends_are_lost_are_given_up_and_still_counted(self):
        lines = []
        for job_id in range(1, 30_001):
            lines += self.job(job_id * 10, job_id, job_id) + [line(job_id * 10 + 5, old_done(job_id))] * (job_id % 3 > 0)
        quality = self.summary(self.write("trace.txt", "".join(lines)))["quality"]
        self.assertEqual((quality["complete"], quality["partial"], quality["unfinished"]), (20_000, 0, 10_000))
