# SPDX-License-Identifier: GPL-2.0
"""Attaching, detaching, loading and unloading."""
import ctypes
import errno
import os
import struct
from pathlib import Path

from guest import (ADAPTERS, PARAMETERS, TEST_MODULES, TRACEFS, GuestTest, adapters, appears, loaded,
                   sh, unload)
from outputs import check_job

NOBODY = 65534
PERF_EVENT_OPEN, TRACEPOINT, INHERIT, EXCLUDE_KERNEL = 298, 2, 1 << 1, 1 << 5


def perf_count(event, flags, user=0):
    """Returns a file descriptor or a negative errno."""
    number = int((TRACEFS / "events" / event / "id").read_text())
    attributes = struct.pack("IIQQQQQ", TRACEPOINT, 64, number, 0, 0, 0, flags).ljust(64, b"\0")
    os.seteuid(user)
    counter = ctypes.CDLL(None, use_errno=True).syscall(PERF_EVENT_OPEN, attributes, 0, -1, -1, 0)
    os.seteuid(0)
    return counter if counter >= 0 else -ctypes.get_errno()


def kprobes():
    return Path("/sys/kernel/debug/kprobes/list").read_text()


class Lifecycle(GuestTest):
    def test_loading_pulls_in_no_driver(self):
        unload(*ADAPTERS, "grtrace", "grtrace_sim", "gpu_sched")
        sh("modprobe grtrace")
        drivers = ["gpu_sched", "virtio_gpu", "amdgpu", "i915", "nouveau", "xe"]
        self.assertEqual(list(filter(loaded, ADAPTERS + drivers)), ADAPTERS)
        for name in ADAPTERS:
            self.assertEqual(sh(["modinfo", "-F", "depends", name]).stdout, "grtrace\n")

    def test_hooks_are_attached_and_the_core_pinned_only_while_an_event_is_on(self):
        (TRACEFS / "instances/own").mkdir()
        self.addCleanup((TRACEFS / "instances/own").rmdir)
        enable = TRACEFS / "instances/own/events/grtrace/grtrace_job_complete/enable"
        self.assertEqual((adapters()["drm_bridge gpu_sched"], kprobes()), ("ready", ""))
        enable.write_text("1")
        self.assertEqual(adapters()["drm_bridge gpu_sched"], "attached")
        self.assertIn("drm_sched_job_timedout", kprobes())
        unload(*ADAPTERS)
        self.assertEqual(kprobes(), "")
        self.assertIn("in use", sh("rmmod grtrace", status=1).stderr)
        enable.write_text("0")
        sh("rmmod grtrace && modprobe grtrace")

    def test_removing_a_function_trigger_on_our_event_does_not_deadlock(self):
        (TRACEFS / "instances/own").mkdir()
        self.addCleanup((TRACEFS / "instances/own").rmdir)
        trigger = "drm_sched_job_init:enable_event:grtrace:grtrace_job_complete"
        sh(f"echo '{trigger}' >> {TRACEFS}/instances/own/set_ftrace_filter")
        self.assertEqual(adapters()["drm_bridge gpu_sched"], "attached")
        sh(f"echo '!{trigger}' >> {TRACEFS}/instances/own/set_ftrace_filter")
        self.assertEqual((adapters()["drm_bridge gpu_sched"], kprobes()), ("ready", ""))
        trigger = "drm_sched_job_init:enable_event:grtrace_marker:tracing_mark_write"
        sh(f"echo '{trigger}' >> {TRACEFS}/instances/own/set_ftrace_filter")
        self.assertIn("tracing_mark_write", kprobes())
        sh(f"echo '!{trigger}' >> {TRACEFS}/instances/own/set_ftrace_filter")
        self.assertEqual((adapters()["drm_bridge gpu_sched"], kprobes()), ("ready", ""))

    def test_a_module_for_another_kernel_is_refused(self):
        # The compiler may compare it eight bytes at a time.
        start = os.uname().release.encode()[:8]
        self.expected_log.append("built for kernel")
        self.addCleanup(sh, ["modprobe", "-a", "grtrace", *ADAPTERS])
        for name in "grtrace_drm_bridge", "grtrace_virtio_gpu", "grtrace":
            unload(*ADAPTERS, name)
            image = Path(sh(["modinfo", "-n", name]).stdout.strip()).read_bytes()
            Path("stale.ko").write_bytes(image.replace(start, b"4" + start[1:]).replace(b"vermagic=4", b"vermagic=" + start[:1]))
            sh("insmod stale.ko", status=1)
            self.assertIn(f"{name}: built for kernel 4", sh("dmesg").stdout)

    def test_perf_lets_a_user_count_the_kernels_events_but_not_ours(self):
        paranoia = Path("/proc/sys/kernel/perf_event_paranoid")
        self.set(paranoia, "2", paranoia.read_text())
        stock = perf_count("sched/sched_switch", EXCLUDE_KERNEL, user=NOBODY)
        self.assertGreater(stock, 0)
        os.close(stock)
        self.assertEqual(perf_count("grtrace/grtrace_job_submit", EXCLUDE_KERNEL, user=NOBODY), -errno.EPERM)

    def test_perf_attaches_the_hooks_too(self):
        counter = perf_count("grtrace/grtrace_job_submit", INHERIT)
        self.addCleanup(os.close, counter)
        sh("grtrace-sim --jobs 7")
        self.assertEqual(struct.unpack("Q", os.read(counter, 8)), (7,))

    def test_the_driver_and_its_scheduler_reload_while_tracing(self):
        log = []
        with self.recording():
            for _ in range(3):
                unload("grtrace_sim", "gpu_sched")
                self.assertEqual(adapters()["drm_bridge gpu_sched"], "absent")
                sh(["grtrace-sim", "--script", "ring gfx timeout_ms=1000; job count=10; job hang"])
                log += self.sim_log()
        unload("grtrace_sim")
        jobs = {job.key: job for job in self.jobs()}
        self.assertEqual((len(jobs), len(log), self.summary()["errors"]["timeout"]), (33, 33, 3))
        for truth in log:
            check_job(self, jobs[truth.key], truth)

    def test_adapters_reload_under_load_and_no_job_gets_a_wrong_time(self):
        with self.recording() as recorder:
            load = self.spawn(["grtrace-sim", "--script",
                               "ring gfx depth=4; job us=30000 count=4000; touch queued"])
            appears("queued")
            for _ in range(8):
                sh(f"rmmod {' '.join(ADAPTERS)}; modprobe -a {' '.join(ADAPTERS)}; sleep 0.2")
            self.assertIsNone(load.poll())
            load.terminate()
            load.wait()
            sh("grtrace-sim --jobs 5")
        self.assertIn("when an adapter or driver was unloaded", recorder.said)
        jobs = self.jobs()
        self.assertEqual(len(jobs), len({job.key for job in jobs}))
        self.assertEqual([job.state for job in jobs[-5:]], ["complete"] * 5)
        jobs = {job.key: job for job in jobs}
        ran = sorted((truth for truth in self.sim_log() if truth.run_ns), key=lambda t: t.run_ns)
        timed = [(ahead, truth, jobs[truth.key]) for ahead, truth in zip(ran, ran[1:])
                 if truth.key in jobs and jobs[truth.key].t_exec_ns]
        self.assertGreater(len(timed), 20)
        for ahead, truth, job in timed:
            # On an idle ring, the start is the scheduled fence's signal, just after the hardware's own.
            self.assertTrue(ahead.end_ns <= job.start_ns <= max(truth.start_ns, truth.scheduled_ns), (job, ahead))
            self.assertTrue(truth.end_ns <= job.end_ns <= truth.finished_ns, (job, truth))

    def test_events_go_on_and_off_under_load(self):
        loads = [self.spawn(["grtrace-sim", "--jobs", "10000000", "--exec-us", "2000", "--ring", ring])
                 for ring in ("gfx", "sdma0")]
        for _ in range(20):
            sh(f"cd {TRACEFS}; mkdir instances/flip; echo 1 > instances/flip/events/grtrace/enable;"
               "sleep 0.05; rmdir instances/flip")
            self.assertEqual((PARAMETERS / "jobs_in_flight").read_text(), "0\n")
        self.assertEqual([load.poll() for load in loads], [None, None])

    def decline(self, module, reason):
        self.addCleanup(unload, module)
        with self.recording():
            sh(["insmod", TEST_MODULES / f"{module}.ko"])
            self.assertEqual(adapters()[f"drm_bridge {module}"], "declined")
            Path(f"/sys/module/{module}/parameters/run_job").write_text("1")
        self.assertEqual(self.jobs(), [])
        self.assertRegex(sh("grtrace doctor", status=1).stdout,
                         f"PROBLEM jobs of {module} cannot be traced: .*{reason}.*\n +fix: ")
        self.assertIn(reason, sh("grtrace record true").stderr)
        self.assertIn(f"jobs of {module} were not traced", sh("grtrace report -i trace.dat").stdout)

    def test_amds_own_scheduler_is_declined_with_a_reason(self):
        self.decline("amd_sched", "DKMS")
        self.record("ring gfx; job")
        self.checked_jobs(1)

    def test_a_replaced_scheduler_is_declined_with_a_reason(self):
        unload("grtrace_sim", "gpu_sched")
        self.decline("gpu_sched", "outside the kernel tree")
