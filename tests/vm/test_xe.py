# SPDX-License-Identifier: GPL-2.0
"""xe through the bridge: Debian's own code closes and times out queues that no firmware knows of."""
import errno

from guest import adapters, sh, until
from puppet import PINNED, DriverTest, now

DEVICE = "0000:04:00.0"


class Xe(DriverTest):
    driver = "xe"

    def setUp(self):
        if sh("modinfo xe", status=None).returncode:
            self.skipTest("this kernel has no xe")
        super().setUp()
        self.expected_log.append(DEVICE)

    def queue(self, name):
        puppet = self.puppet
        if not puppet.devices:
            puppet.replace_if_any("xe_hw_fence_irq_run", "xe_hw_fence_irq_start", "xe_hw_fence_irq_stop", "xe_devcoredump")
        device = puppet.devices[0] if puppet.devices else puppet.device(DEVICE)
        xe = puppet.new("xe_device", drm__dev=device).lists("ufence_wq.head")
        guc = puppet.new("xe_guc_exec_queue").lists("suspend_wait.head")
        queue = puppet.new("xe_exec_queue", gt=puppet.new("xe_gt", tile=puppet.new("xe_tile", xe=xe)), guc=guc,
                           entity=guc.at("entity"), refcount=PINNED, width=1)
        guc["q"] = queue
        queue.scheduler = self.scheduler(
            name, device, guc.at("sched.base"), guc.at("entity"), "guc_exec_queue_timedout_job",
            lambda **settings: puppet.call_named("xe_sched_init", hw_submission=16, **settings))
        return queue

    def push(self, queue):
        hardware = self.puppet.fence()
        return hardware, queue.scheduler.push(hardware, self.puppet.new("xe_sched_job", q=queue, fence=hardware).at("drm"))

    def clear(self, jobs):
        """Once the timeout handler has given the jobs their errors, xe's interrupt work would do this."""
        until(lambda: all(hardware["error"] for hardware, _ in jobs), "the timeout handler")
        for hardware, _ in jobs:
            self.puppet.signal(hardware)
        until(lambda: self.puppet.signalled(jobs[-1][1]), "the jobs to finish")
        return [hardware["error"] - 2**32 for hardware, _ in jobs]

    def test_the_offsets_and_prototypes_are_the_real_modules(self):
        self.check_layout({"xe_exec_queue.entity": "struct drm_sched_entity *",
                           "drm_sched_entity.fence_context": "long long unsigned int"})
        self.assertEqual(self.puppet.btf.tracepoint("xe_exec_queue_kill"), ["struct xe_exec_queue *"])

    def test_closing_a_queue_is_no_error_also_after_a_reload(self):
        self.reload()
        self.assertEqual(adapters()["drm_bridge xe"], "attached")
        queue = self.queue("rcs7")
        with self.recording():
            done, *left = [self.push(queue) for _ in range(3)]
            self.puppet.signal(done[0])
            until(lambda: queue.follow("guc").at("sched.base.pending_list")["next"] == queue.scheduler.jobs[1].at("list"),
                  "the first job to be freed")
            closed = now()
            self.puppet.call("guc_exec_queue_kill", queue)
            # Last first, as the handler keeps running, and gives ETIME to whichever job is the oldest.
            given = self.clear(left[::-1])
        self.assertEqual(given, [-errno.ECANCELED, -errno.ETIME])
        first, running, _ = jobs = self.jobs()
        self.assertEqual([(job.device, job.ring, job.status, job.t_exec_ns is None) for job in jobs],
                         [(DEVICE, "rcs7", 0, never_ran) for never_ran in (False, False, True)])
        self.assertEqual(running.start_ns, first.end_ns)
        self.assertLess(closed, running.end_ns)
        self.assertEqual(self.errors(), [])

    def test_queues_of_one_class_share_their_engine(self):
        queues = [self.queue(name) for name in ("rcs3", "rcs12", "bcs4")]
        with self.recording():
            for batch in queues[:1], queues:
                for hardware, finished in [self.push(queue) for queue in batch]:
                    self.puppet.signal(hardware)
                    until(lambda: self.puppet.signalled(finished), "the job to finish")
        self.assertEqual([(job.ring, job.bound_reason) for job in self.jobs()],
                         [("rcs3", None), ("rcs3", "shared"), ("rcs12", "shared"), ("bcs4", None)])

    def test_a_job_that_lives_through_a_restart_has_an_upper_bound(self):
        queue = self.queue("ccs5")
        self.assertEqual(self.puppet.btf.offset("xe_gpu_scheduler.base"), 0)
        self.assertEqual(self.puppet.btf.prototype("xe_sched_submission_start")[1:], ["struct xe_gpu_scheduler *"])
        with self.recording():
            hardware, finished = self.push(queue)
            self.puppet.call("xe_sched_submission_start", queue.scheduler.sched)
            self.puppet.signal(hardware)
            until(lambda: self.puppet.signalled(finished), "the job to finish")
        self.assertEqual([job.bound_reason for job in self.jobs()], ["shared"])

    def test_the_same_handler_is_an_error_for_a_queue_that_was_not_closed(self):
        closed, banned = self.queue("rcs1"), self.queue("rcs2")
        with self.recording():
            jobs = [self.push(banned) for _ in range(2)]
            self.puppet.call("guc_exec_queue_kill", closed)
            # EXEC_QUEUE_STATE_BANNED, with which the handler does not ask the hardware how long it ran.
            banned.follow("guc")["state"] = 1 << 9
            self.puppet.call("drm_sched_tdr_queue_imm", banned.scheduler.sched)
            given = self.clear(jobs)
        self.assertEqual([job.status for job in self.jobs()], given)
        self.assertEqual([(error.kind, error.status) for error in self.errors()], [("failed", status) for status in given])
