# SPDX-License-Identifier: GPL-2.0
"""msm's events, which carry the GPU's own times. The scenes follow the driver's order of events."""
import collections
import re
import json
import struct
import unittest

from host import TOP
from stock import StockTest, fence, line, new_done, new_job, ns, old_done, old_job, without

FROM_HARDWARE = TOP.parent / "shared/data/traces/msm.txt"
# What really happened, in microseconds. Five microseconds are exactly 96 ticks.
Job = collections.namedtuple("Job", "id ring submit flush start end retire")
# The second waits behind the first, and one interrupt retires both.
JOBS = [Job(40, 0, 0, 100, 110, 3110, 3900), Job(41, 0, 200, 300, 3115, 3615, 4000),
        Job(42, 0, 5000, 5200, 5225, 7225, 7500)]
WORKER, SCHEDULER = "gpu-worker-30", "ring0-31"


def ticks(us):
    return 7_000_000_000 + us * 96 // 5


def seqno(job):
    """The driver's count starts just below 2**32, and is printed with a sign."""
    return job.id - 296


def own_events(job, flusher="app-7", flush_offset=0, stamps=None):
    start, end = stamps or (ticks(job.start), ticks(job.end))
    head = f"id={job.id} pid=7 ring={job.ring}"
    return [(job.submit, "app-7", f"msm_gpu_submit: {head} bos=3 cmds=1"),
            (job.flush, flusher, f"msm_gpu_submit_flush: {head}:{seqno(job)} ticks={ticks(job.flush) + flush_offset}"),
            (job.retire, WORKER, f"msm_gpu_submit_retired: {head}:{seqno(job)} elapsed={(end - start) * 10000 // 192} ns "
                                 f"mhz=585 start={start} end={end}")]


def scheduled_events(job, old):
    number, pointer = job.id - 39, 0xf000 + job.id
    queue, run, done = ((old_job("drm_sched_job", job.id, pointer, "ring0"), old_job("drm_run_job", job.id, pointer, "ring0"),
                         old_done(pointer)) if old else
                        (new_job("queue", 21, number, ring="ring0"), new_job("run", 21, number, ring="ring0"), new_done(21, number)))
    hardware = 1, seqno(job) % 2**32, "msm", "gpu-ring-0"
    return own_events(job, SCHEDULER) + [
        (job.submit + 10, "app-7", fence("init", 20, number, timeline="ring0")),
        (job.submit + 11, "app-7", fence("init", 21, number, timeline="ring0")),
        (job.submit + 20, "app-7", queue),
        (job.flush - 20, SCHEDULER, run),
        (job.flush - 15, SCHEDULER, fence("init", *hardware)),
        (job.flush + 40, SCHEDULER, fence("signaled", 20, number, timeline="ring0")),
        (job.retire - 30, WORKER, fence("signaled", *hardware)),
        (job.retire - 20, WORKER, done),
        (job.retire - 10, WORKER, fence("signaled", 21, number, timeline="ring0"))]


def text(*events):
    return [line(us, event, task) for us, task, event in sorted(sum(events, []))]


def trace_dat(events):
    """A file of version 6 with one page, in the layout that the kernel gives these events."""
    head = [("pid_t", "pid"), ("u32", "id"), ("u32", "ringid")]
    layouts = {"msm_gpu_submit": head + [("u32", "nr_cmds"), ("u32", "nr_bos")],
               "msm_gpu_submit_flush": head + [("u32", "seqno"), ("u64", "ticks")],
               "msm_gpu_submit_retired": head + [("u32", "seqno")] + [
                   ("u64", name) for name in ("elapsed", "clock", "start_ticks", "end_ticks")]}

    def sized(data, size="Q"):
        return struct.pack("<" + size, len(data)) + data.encode()

    def described(fields):
        lines, offset = "", 0
        for kind, name in fields:
            size = {"u8": 1, "u16": 2, "u64": 8}.get(kind, 4)
            lines += f"\tfield:{kind} {name};\toffset:{offset};\tsize:{size};\tsigned:{int(kind[0] != 'u')};\n"
            offset += size
        return lines

    data = b"\x17\x08Dtracing6\0\0\x08" + struct.pack("<I", 4096) + b"header_page\0" + sized(described(
        [("u64", "timestamp"), ("u64", "commit"), ("char", "data")])) + b"header_event\0" + sized("\n")
    data += struct.pack("<II", 0, 1) + b"drm_msm_gpu\0" + struct.pack("<I", len(layouts))
    common = [("u16", "common_type"), ("u8", "common_flags"), ("u8", "common_preempt_count"), ("int", "common_pid")]
    for number, (name, fields) in enumerate(layouts.items(), 1):
        lines = described(common + fields).splitlines(keepends=True)
        shown = "mhz=%lld\", REC->clock" if "retired" in name else "id=%d\", REC->id"
        data += sized(f"name: {name}\nID: {number}\nformat:\n{''.join(lines[:4])}\n{''.join(lines[4:])}\nprint fmt: \"{shown}\n", "Q")
    data += struct.pack("<II", 0, 0) + sized("7 app\n30 gpu-worker\n") + struct.pack("<I", 1) + b"flyrecord\0"
    page, last = b"", 0
    for us, task, event in sorted(events):
        name, rest = event.split(": ")
        first, pid, *numbers = map(int, re.findall(r"-?\d+", rest))
        record = struct.pack("<HHi", list(layouts).index(name) + 1, 0, int(task.split("-")[-1]))
        for (kind, _), value in zip(layouts[name], [pid, first, *numbers]):
            record += struct.pack("<Q", value) if kind == "u64" else struct.pack("<I", value % 2**32)
        page += struct.pack("<I", (us - last) * 1000 << 5 | len(record) // 4) + record
        last = us
    return ((data + struct.pack("<QQ", 4096, 4096)).ljust(4096, b"\0") +
            (struct.pack("<QQ", ns(0), len(page)) + page).ljust(4096, b"\0"))


class Msm(StockTest):
    def check_times(self, jobs, truths=JOBS):
        self.assertEqual([(job.ring, job.start_ns, job.end_ns, job.start_kind, job.bound_reason) for job in jobs],
                         [(f"ring{truth.ring}", ns(truth.start), ns(truth.end), "measured", None) for truth in truths])

    def test_jobs_have_the_gpus_times(self):
        for flusher in "app-7", SCHEDULER:
            jobs = self.jobs_of(text(*(own_events(job, flusher) for job in JOBS)))
            self.check_times(jobs)
            self.assertEqual([(job.seqno, job.pid, job.comm, job.submit_ns, job.commit_ns, job.complete_ns) for job in jobs],
                             [(job.id, 7, "app", ns(job.submit), ns(job.flush), ns(job.retire)) for job in JOBS])

    def test_a_trace_dat_gives_the_same_jobs_and_both_show_the_frequency(self):
        events = sum(map(own_events, JOBS), [])
        self.write("msm.dat", trace_dat(events))
        self.assertEqual(self.sh("trace-cmd report -N msm.dat").stdout.count("msm_gpu_submit"), 9)
        self.check_times(self.jobs("msm.dat"))
        self.assertEqual(self.jobs("msm.dat"), self.jobs_of(text(events)))
        for source in "msm.dat", "trace.txt":
            self.assertEqual(self.sh(f"grtrace timeline -i {source}").stdout.count("mhz=585"), 3)

    def test_the_frequencies_are_counters_in_perfetto(self):
        self.write("trace.txt", "".join(text(*map(own_events, JOBS), [(1, WORKER, "msm_gpu_freq_change: new_freq=800")])))
        events = json.loads(self.sh("grtrace export -i trace.txt -o -").stdout)["traceEvents"]
        self.assertEqual([(event["name"], event["args"]["value"]) for event in events if event.get("cat") == "counter"],
                         [("frequency setting in MHz", 800)] + [("mean MHz of the last job", 585)] * 3)

    def test_the_schedulers_jobs_count_once_and_get_the_gpus_times(self):
        for old in False, True:
            lines = text(*(scheduled_events(job, old) for job in JOBS))
            for absent in "nothing", "dma_fence_init", "dma_fence", ": drm_", ": drm_|dma_fence_init", "done|process_job":
                jobs = self.jobs_of(without(lines, absent))
                self.check_times(jobs)
                self.assertEqual([(job.pid, job.state) for job in jobs], [(7, "complete")] * 3)
                if not old or absent != "dma_fence":
                    self.assertEqual([job.key for job in jobs], [(21, 1), (21, 2), (21, 3)])

    def test_one_missing_event_neither_doubles_a_job_nor_gives_it_anothers_time(self):
        right = {job.id - 39: (job.end - job.start) * 1000 for job in JOBS}
        for absent in "nothing", "dma_fence":
            lines = without(text(*(scheduled_events(job, False) for job in JOBS)), absent)
            for at in range(len(lines)):
                jobs = self.jobs_of(lines[:at] + lines[at + 1:])
                self.assertEqual(sorted(job.seqno for job in jobs), [1, 2, 3], lines[at])
                measured = [job for job in jobs if job.start_kind == "measured"]
                self.assertGreaterEqual(len(measured), 2, lines[at])
                self.assertEqual([job.t_exec_ns for job in measured], [right[job.seqno] for job in measured], lines[at])

    def test_a_start_is_inferred_unless_a_flush_ties_the_counter_to_the_clock(self):
        other_counter = text(*(own_events(job, flush_offset=-10**9) for job in JOBS))
        for lines in other_counter, without(other_counter, "submit:|flush"):
            self.assertEqual([(job.t_exec_ns, job.start_kind) for job in self.jobs_of(lines)],
                             [((job.end - job.start) * 1000, "inferred") for job in JOBS])

    def test_an_older_gpu_gives_only_the_latency(self):
        jobs = self.jobs_of(without(text(*(own_events(job, stamps=(0, 0)) for job in JOBS)), "flush"))
        self.assertEqual([(job.latency_ns, job.t_exec_ns, job.state) for job in jobs],
                         [((job.retire - job.submit) * 1000, None, "complete") for job in JOBS])
        self.assertNotIn("lack events", self.warnings())

    def test_a_job_that_hung_has_no_time_from_stale_stamps(self):
        first, hung = JOBS[0], JOBS[2]._replace(id=JOBS[0].id + 64, retire=500000)
        for stamps in (ticks(hung.start), ticks(first.end)), (ticks(first.start), ticks(first.end)):
            jobs = self.jobs_of(text(own_events(first), own_events(hung, stamps=stamps)))
            self.assertEqual([job.t_exec_ns for job in jobs], [3000000, None])

    def test_a_preempted_job_has_an_upper_bound(self):
        low, high = Job(1, 3, 0, 100, 110, 5110, 5300), Job(2, 0, 900, 1000, 1200, 2200, 2400)
        jobs = self.jobs_of(text(own_events(low), own_events(high)))
        self.assertEqual([(job.ring, job.t_exec_ns, job.bound_reason) for job in jobs],
                         [("ring3", 5000000, "shared"), ("ring0", 1000000, None)])

    def test_a_refused_ioctl_is_no_job(self):
        self.check_times(self.jobs_of(text(own_events(JOBS[0])[:1], own_events(JOBS[2]))), JOBS[2:])

    def test_without_the_scheduler_the_drivers_fence_is_the_key(self):
        signals = [(job.retire - 5, WORKER, fence("signaled", 1, seqno(job) % 2**32, "msm", "gpu-ring-0")) for job in JOBS]
        jobs = self.jobs_of(text(signals, *map(own_events, JOBS)))
        self.check_times(jobs)
        self.assertEqual([job.key for job in jobs], [(1, seqno(job) % 2**32) for job in JOBS])

    @unittest.skipUnless(FROM_HARDWARE.exists(), "the trace from an Adreno GPU is not ours to include")
    def test_a_trace_from_hardware(self):
        lines = FROM_HARDWARE.read_text()
        jobs = [job for job in self.jobs_of(lines) if job.state == "complete"]
        self.assertEqual([job.t_exec_ns for job in jobs], [int(time) for time in re.findall(r"elapsed=(\d+)", lines)])
        self.assertEqual([job.t_exec_ns for job in jobs[:2]], [11198437, 1594895])
        self.assertEqual([(job.start_kind, job.bound_reason, job.pid) for job in jobs], [("measured", None, 20764)] * 17)
        self.assertTrue(all(ahead.end_ns <= job.start_ns for ahead, job in zip(jobs, jobs[1:])))
