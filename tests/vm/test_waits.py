# SPDX-License-Identifier: GPL-2.0
"""Jobs and threads that wait on fences."""
from guest import GuestTest
from outputs import named


class Waits(GuestTest):
    def waits(self, waiter):
        events = [event for event in self.events() if event.get("waiter") == waiter]
        enters, exits = named(events, "sync_wait_enter"), named(events, "sync_wait_exit")
        self.assertEqual(len(enters), len(exits))
        for enter, leave in zip(*(sorted(waits, key=lambda wait: wait.key) for waits in (enters, exits))):
            self.assertEqual((enter.key, enter.fence_ctx, enter.fence_seqno, enter.pid),
                             (leave.key, leave.fence_ctx, leave.fence_seqno, leave.pid))
            self.assertEqual(leave.wait_ns, leave.time_ns - enter.time_ns)
        return exits

    def test_a_job_waits_until_its_dependency_on_another_ring_finishes(self):
        self.record("ring sdma0; job us=600000; mark; ring gfx; job after; job")
        copy, draw, behind = self.checked_jobs(3)
        [wait] = self.waits("job")
        self.assertEqual((wait.key, (wait.fence_ctx, wait.fence_seqno), wait.signaled),
                         (draw.key, copy.key, 1))
        self.assertTrue(copy.complete_ns <= wait.time_ns <= self.log[0].finished_ns)
        self.assertEqual([copy.t_gpu_wait_ns, draw.t_gpu_wait_ns, behind.t_gpu_wait_ns],
                         [0, wait.wait_ns, 0])
        self.assertTrue(draw.t_sched_ns / 2 < draw.t_gpu_wait_ns <= draw.t_sched_ns)

    def test_on_its_own_ring_a_job_waits_only_until_the_other_is_committed(self):
        self.record("ring sdma0; job us=600000; mark; ring gfx; job after us=600000; mark;"
                    "ring gfx; job after")
        _, first, second = self.checked_jobs(3)
        wait = next(wait for wait in self.events()
                    if wait.event == "sync_wait_exit" and wait.key == second.key)
        self.assertEqual((wait.fence_ctx, wait.fence_seqno), first.key)
        self.assertTrue(first.commit_ns <= wait.time_ns <= second.commit_ns < first.end_ns)
        self.assertEqual(second.t_gpu_wait_ns, wait.wait_ns)

    def test_waiters_on_two_fences_that_hash_alike_leave_with_their_own(self):
        waiters = "ring gfx; job after;" * 4
        self.record("ring sdma0; job us=8000000; touch a; job us=1 count=1023; job us=1000000; touch b;"
                    f"mark a; {waiters} mark b; {waiters}")
        jobs = {job.key: job for job in self.checked_jobs(1033)}
        log, waits = {truth.key: truth for truth in self.log}, self.waits("job")
        self.assertEqual([wait.fence_seqno for wait in waits], [1] * 4 + [1025] * 4)
        for wait in waits:
            fence = wait.fence_ctx, wait.fence_seqno
            self.assertTrue(jobs[fence].complete_ns <= wait.time_ns <= log[fence].finished_ns)

    def test_dependencies_that_hold_nothing_up_are_no_waits(self):
        # One in the same context, and one on a job that is already on the same ring.
        self.record("ring gfx; job us=600000; mark; job after; sleep 200; ring gfx; job after")
        self.assertEqual([job.t_gpu_wait_ns for job in self.checked_jobs(3)], [0, 0, 0])
        self.assertEqual(self.waits("job"), [])

    def test_a_thread_waits_and_may_give_up(self):
        self.record("ring gfx; job us=900000; wait 50; wait")
        [job] = self.checked_jobs(1)
        gave_up, finished = self.waits("thread")
        for wait in gave_up, finished:
            self.assertEqual((wait.pid, wait.tid, (wait.fence_ctx, wait.fence_seqno)),
                             (job.pid, job.pid, job.key))
        self.assertEqual((gave_up.signaled, finished.signaled), (0, 1))
        self.assertGreater(gave_up.wait_ns, 40_000_000)
        self.assertTrue(gave_up.time_ns < job.end_ns < finished.time_ns)
