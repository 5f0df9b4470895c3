# SPDX-License-Identifier: GPL-2.0
"""Jobs from the kernel's own events, against the simulated GPU's log and grtrace's own events."""
import lzma
import re

import outputs
from host import TOP
from stock import KERNELS, OURS, StockTest, fence, line, new_done, new_job, ns, old_done, old_job, without
from stock_truth import check_stock_jobs


class Recorded(StockTest):
    def test_each_generation_gives_what_really_happened(self):
        for kernel in KERNELS:
            jobs = self.jobs(self.stock_dat(kernel))
            check_stock_jobs(self, jobs, self.log(kernel))
            self.assertEqual({job.device for job in jobs},
                             {None} if kernel == "stock-6.12" else {self.log(kernel)[0].device})
            self.assertEqual({job.comm for job in jobs}, {"my game [1]", "draw-2", "dies"})
            self.assertRegex(self.warnings("only.dat"), "23 jobs are from Linux's stock events.*threads, not processes")
            self.assertNotRegex(self.warnings("only.dat"), "lost|trustworthy")

    def test_waits_for_fences_are_those_that_our_modules_saw(self):
        for kernel in KERNELS:
            ours = {job.key: job for job in self.jobs(kernel + ".dat")}
            for lines in self.stock_lines(kernel), without(self.stock_lines(kernel), "dma_fence"):
                waits = [job.t_gpu_wait_ns for job in self.jobs_of(lines) if job.t_gpu_wait_ns]
                expected = [job.t_gpu_wait_ns for job in ours.values() if job.t_gpu_wait_ns]
                self.assertEqual(len(waits), len(expected))
                self.assertTrue(waits)
                for wait, native in zip(waits, expected):
                    self.assertAlmostEqual(wait, native, delta=2e6)

    def test_waits_are_unknown_unless_the_trace_shows_that_they_were_recorded(self):
        for kernel in KERNELS:
            lines = without(self.stock_lines(kernel), "wait_dep|unschedulable")
            self.assertEqual({job.t_gpu_wait_ns for job in self.jobs_of(lines)}, {None})
            ours = line(0, "tracing_mark_write: grtrace: begin modules=0")
            self.assertIn(0, {job.t_gpu_wait_ns for job in self.jobs_of([ours] + lines)})

    def test_without_fence_events_the_times_stay_and_old_keys_are_made_up(self):
        for kernel in KERNELS:
            whole = self.jobs_of(self.stock_lines(kernel))
            jobs = self.jobs_of(without(self.stock_lines(kernel), "dma_fence"))
            same = "ring", "pid", "submit_ns", "commit_ns", "end_ns"
            self.assertEqual([[job[name] for name in same] for job in jobs],
                             [[job[name] for name in same] for job in whole])
            # No signal tells when run_job() returned, so a start on an idle ring is the commit, and is marked.
            moved = [job for job, exact in zip(jobs, whole) if job.start_ns != exact.start_ns]
            self.assertEqual({(job.t_queue_ns, job.t_exec_bound, job.bound_reason) for job in moved},
                             {(0, "upper", "run_job")})
            self.assertEqual({job.t_complete_ns for job in jobs}, {None})
            self.assertEqual(len({job.key for job in jobs}), 23)
            self.assertEqual({job.ctx > 9 * 10**9 for job in jobs}, {kernel == "stock-6.12"})
            self.assertEqual("made-up" in self.warnings(), kernel == "stock-6.12")

    def test_fence_events_alone_show_the_schedulers_jobs_and_no_hardware_fence(self):
        for kernel in KERNELS:
            jobs = {job.key: job for job in self.jobs_of(without(self.stock_lines(kernel), r"\d: drm_"))}
            self.assertEqual(sorted(jobs), sorted(truth.key for truth in self.log(kernel)))
            for truth in filter(lambda truth: truth.start_ns, self.log(kernel)):
                job = jobs[truth.key]
                self.assertEqual((job.ring, job.pid), (truth.ring, truth.pid))
                order = [job.submit_ns, truth.run_ns, job.commit_ns, job.end_ns, truth.finished_ns]
                self.assertEqual(order, sorted(order))

    def test_our_own_events_win_job_by_job(self):
        for kernel in *KERNELS, "stock-virtio":
            lines = self.lines(kernel)
            ours = self.jobs_of(text for text in lines if OURS.search(text))
            self.assertEqual(self.jobs(kernel + ".dat"), ours)
            self.assertNotIn("stock", self.warnings(kernel + ".dat"))
            for left_out in "dma_fence", "job_(submit|commit|start|end)", "dma_fence|job_(submit|commit|start|end)":
                # Only the submit event tells the thread.
                expected = [{**job, "tid": None} if "submit" in left_out else job for job in ours]
                self.assertEqual(self.jobs_of(without(lines, left_out)), expected, (kernel, left_out))
            missed = ours[3]
            jobs = self.jobs_of(without(lines, f"grtrace_.* ctx={missed.ctx} seqno={missed.seqno} "))
            self.assertEqual({job.key: job.status for job in jobs},
                             {job.key: None if job is missed else job.status for job in ours})
            self.assertEqual(len(jobs), len(ours))

    def test_events_that_are_in_two_instances_count_once(self):
        for kernel in *KERNELS, "stock-virtio":
            for lines in self.stock_lines(kernel), without(self.stock_lines(kernel), "dma_fence"):
                self.assertEqual(self.jobs_of(f"{text}second: {text}" for text in lines), self.jobs_of(lines))

    def test_virtio_gpus_stay_apart_with_either_family_of_events(self):
        ours = self.jobs("stock-virtio.dat")
        self.assertEqual((len(ours), len({job.device for job in ours})), (6, 2))
        events = outputs.records("".join(self.stock_lines("stock-virtio")))
        for left_out in "^$", "dma_fence", "virtio_gpu_cmd":
            jobs = self.jobs_of(without(self.stock_lines("stock-virtio"), left_out))
            self.assertEqual([(job.pid, job.ring, job.seqno, job.state) for job in jobs],
                             [(job.pid, "controlq", job.seqno, "complete") for job in ours])
            self.assertEqual(len({job.ctx for job in jobs}), 2)
            ending = "dma_fence_signaled" if "virtio" in left_out else "virtio_gpu_cmd_response"
            self.assertEqual(sorted(job.end_ns for job in jobs),
                             [event.stamp for event in outputs.named(events, ending) if event.get("flags") != "0x0"])
        refused = [text.replace("type=0x1100", "type=0x1201") for text in self.stock_lines("stock-virtio")]
        self.assertEqual({job.status for job in self.jobs_of(refused)}, {-12})

    def test_the_timeline_shows_them_as_gpu_events_by_their_own_names(self):
        rows = outputs.rows(self.sh("grtrace timeline -i stock-6.12.tracefs.txt --format csv").stdout)
        self.assertLessEqual({("gpu", "drm_run_job"), ("gpu", "dma_fence_destroy"), ("ftrace", "function")},
                             {(row.source, row.event) for row in rows})


class Drivers(StockTest):
    def steps(self, lines):
        return [[job[step] and (job[step] - ns(0)) // 1000 for step in outputs.STEPS]
                for job in self.jobs_of(lines)]

    def test_amdgpus_events_alone_and_beside_the_schedulers(self):
        for key in "sched_job={0}, timeline=gfx, context=11, seqno={0}", "timeline=gfx, fence=11:{0}":
            def amdgpu(name, seqno):
                return f"amdgpu_{name}: {key.format(seqno)}, ring_name=gfx, num_ibs=1"
            lines = []
            for seqno, us in (1, 0), (2, 20):
                lines += [line(us, amdgpu("cs_ioctl", seqno)),
                          line(us + 1, old_job("drm_sched_job", seqno, seqno)),
                          line(us + 10, old_job("drm_run_job", seqno, seqno), "gfx-3"),
                          line(us + 11, amdgpu("sched_run_job", seqno), "gfx-3"),
                          line(us + 12, fence("signaled", 10, seqno), "gfx-3")]
            for seqno, us in (1, 100), (2, 250):
                lines += [line(us, fence("signaled", 0, seqno, "amdgpu"), "<idle>-0"),
                          line(us + 1, old_done(seqno), "<idle>-0"),
                          line(us + 2, fence("signaled", 11, seqno), "<idle>-0")]
            self.assertEqual(self.steps(without(lines, ": drm_")),
                             [[0, 11, 11, 102, 102], [20, 31, 102, 252, 252]])
            self.assertEqual(self.steps(lines), [[1, 10, 12, 101, 102], [21, 30, 101, 251, 252]])
            self.assertEqual([job.key for job in self.jobs_of(without(lines, "dma_fence"))], [(11, 1), (11, 2)])

    def test_two_gpus_with_one_ring_name_are_told_apart_by_their_ids(self):
        for second_id in 9, 4, 7_000_000:
            lines = [line(us, old_job(name, job_id, pointer, entity=pointer))
                     for us, job_id, pointer in ((0, 9, 1), (10, second_id, 2))
                     for name in ("drm_sched_job", "drm_run_job")]
            self.assertEqual(self.steps(lines + [line(100, old_done(1)), line(120, old_done(2))]),
                             [[0, 0, 0, 100, 100], [10, 10, 10, 120, 120]])
            self.assertEqual([job.device for job in self.jobs("trace.txt")], ["sched-1", "sched-2"])

    def test_amdgpus_events_do_not_hide_the_device_that_the_scheduler_names(self):
        lines = []
        for us, ctx, device in (0, 11, "gpu0"), (10, 21, "gpu1"):
            amdgpu = f"timeline=gfx, fence={ctx}:1, ring_name=gfx, num_ibs=1"
            lines += [line(us, f"amdgpu_cs_ioctl: {amdgpu}"), line(us, new_job("queue", ctx, 1, device)),
                      line(us, new_job("run", ctx, 1, device)), line(us, f"amdgpu_sched_run_job: {amdgpu}")]
        jobs = self.jobs_of(lines + [line(100, new_done(11, 1)), line(120, new_done(21, 1))])
        self.assertEqual([(job.device, job.t_exec_ns) for job in jobs], [("gpu0", 100_000), ("gpu1", 110_000)])

    def test_a_job_that_its_scheduler_had_alone_is_not_behind_another_gpus(self):
        lines = [line(0, new_job("run", 11, 1, on_ring=1)), line(50, new_done(21, 7)),
                 line(51, fence("signaled", 21, 7)), line(100, new_done(11, 1))]
        self.assertEqual(self.steps(lines)[0], [None, 0, 0, 100, 100])

    def test_drivers_with_a_scheduler_for_each_queue(self):
        for ring in "nouveau_sched", "panthor-queue", "pvr-queue", "amdxdna_js":
            jobs = (0, 11, 1, 100), (10, 21, 1, 120), (20, 11, 2, 150)
            new = [(new_job("run", ctx, seqno, ring=ring, on_ring=seqno), new_done(ctx, seqno))
                   for _, ctx, seqno, _ in jobs]
            old = [(old_job("drm_run_job", seqno, end, ring, ctx, seqno), old_done(end)) for _, ctx, seqno, end in jobs]
            for events in new, old:
                lines = [line(job[3 * step], texts[step]) for step in (0, 1) for job, texts in zip(jobs, events)]
                self.assertEqual([steps[2] for steps in self.steps(lines)], [0, 10, 100])
                self.assertEqual({(job.ring, job.t_exec_bound) for job in self.jobs("trace.txt")}, {(ring, "upper")})
                self.assertIn(f"schedulers have a ring named {ring}", self.warnings())

    def test_a_ring_name_that_is_only_an_address_comes_from_the_fences(self):
        lines = [line(0, old_job("drm_sched_job", 1, 1, "ffff91cb1ab1bdd0")),
                 line(5, old_job("drm_run_job", 1, 1, "ffff91cb1ab1bdd0"), "gfx-3"),
                 line(6, fence("signaled", 10, 1), "gfx-3"), line(9, old_done(1)), line(9, fence("signaled", 11, 1))]
        self.assertEqual([(job.ring, job.key, job.t_exec_ns) for job in self.jobs_of(lines)], [("gfx", (11, 1), 3000)])

    def test_a_fence_that_is_emitted_is_a_job_and_others_are_not(self):
        lines = [line(0, fence("init", 5, 1, "qxl", "release")), line(1, fence("emit", 5, 1, "qxl", "release")),
                 line(2, fence("init", 6, 1, "stub", "stub")), line(3, fence("signaled", 6, 1, "stub", "stub")),
                 line(9, fence("signaled", 5, 1, "qxl", "release"))]
        self.assertEqual(self.steps(lines), [[1, 1, 1, 9, 9]])

    def i915(self, us, name, ctx, more="tail=0", engine="0:0"):
        if name == "signaled":
            return line(us, fence(name, ctx, 2, "0000:00:02.0", "signaled"), "<idle>-0")
        return line(us, f"i915_request_{name}: dev=1, engine={engine}, ctx={ctx}, seqno=2, {more}")

    def test_without_its_low_level_events_i915s_times_are_upper_bounds(self):
        lines = [self.i915(*event) for event in (
            (0, "queue", 5, "flags=0x0"), (2, "add", 5), (10, "add", 6), (12, "add", 7, "tail=0", "2:1"),
            (50, "signaled", 6), (60, "signaled", 7), (90, "signaled", 5), (500, "retire", 5), (501, "retire", 6))]
        self.assertEqual(self.steps(lines), [[0, 2, 2, 90, 90], [10, 10, 10, 50, 50], [12, 12, 12, 60, 60]])
        self.assertEqual({(job.t_exec_bound, job.bound_reason) for job in self.jobs_of(lines)}, {("upper", "shared")})
        self.assertEqual([(job.device, job.ring, job.engine) for job in self.jobs_of(lines)],
                         [("card1", "rcs0", "graphics")] * 2 + [("card1", "vcs1", "video")])
        self.assertIn("includes their waits for fences", self.warnings())
        self.assertEqual(self.steps(without(lines, "dma_fence"))[0], [0, 2, None, None, 500])
        self.assertIn("seen only to retire", self.warnings())

    def test_an_i915_fence_that_signals_after_its_contexts_next_gives_no_end(self):
        lines = [self.i915(0, "add", 5).replace("seqno=2", "seqno=1"), self.i915(1, "add", 5),
                 self.i915(60, "signaled", 5), self.i915(70, "add", 6),
                 self.i915(100, "signaled", 5).replace("seqno=2", "seqno=1"), self.i915(130, "signaled", 6)]
        self.assertEqual(self.steps(lines), [[0, 0, None, None, 100], [1, 1, 1, 60, 60], [70, 70, 70, 130, 130]])

    def test_i915s_low_level_events_measure_the_start(self):
        lines = [self.i915(*event) for event in (
            (0, "add", 5), (20, "submit", 5), (21, "execute", 5), (30, "in", 5, "prio=0, port=0"),
            (32, "add", 6), (33, "submit", 6), (35, "in", 6, "prio=0, port=1"),
            (40, "out", 5, "completed?=0"), (45, "in", 5, "prio=0, port=0"), (70, "out", 5, "completed?=1"),
            (72, "signaled", 5), (95, "signaled", 6), (96, "out", 6, "completed?=1"))]
        self.assertEqual(self.steps(lines), [[0, 20, 30, 70, 72], [32, 33, 70, 95, 95]])
        self.assertEqual([job.start_kind for job in self.jobs_of(lines)], ["measured", "inferred"])
        self.assertEqual(self.jobs_of(lines)[0].bound_reason, "shared")
        self.assertEqual([job.t_exec_bound for job in self.jobs_of(without(lines, r"100\.00004[05]"))], [None, None])

    def test_i915_requests_that_share_a_port_end_with_the_last(self):
        for source, span_ns in ("i915-merged-requests.txt", 10_100_000), ("i915-merged-with-retire.txt", 10_200_000):
            [ring] = self.summary(source)["rings"]
            self.assertEqual([ring[name] for name in ("jobs", "unfinished", "busy_ns", "span_ns")],
                             [3, 0, 5_000_000, span_ns])
            self.assertEqual([(job.t_exec_ns, job.t_exec_bound, job.bound_reason) for job in self.jobs(source)],
                             [(4_000_000, "upper", "batched"), (0, "lower", "batched"), (1_000_000, None, None)])
            self.assertNotIn("lost", self.warnings(source))

    def test_i915_contexts_that_guc_runs_at_once_keep_their_own_starts(self):
        lines = [self.i915(*event) for event in (
            (0, "add", 5), (1, "submit", 5), (2, "in", 5, "prio=0, port=0"),
            (10, "add", 6), (11, "submit", 6), (12, "in", 6, "prio=0, port=0"),
            (500, "out", 5, "completed?=1"), (600, "out", 6, "completed?=1"))]
        self.assertEqual([(job.t_exec_ns, job.t_exec_bound) for job in self.jobs_of(lines)],
                         [(498_000, "upper"), (588_000, "upper")])

    def test_i915s_layouts_before_linux_4_18(self):
        for prefix, completed in ("i915_request", ", completed?=1"), ("i915_gem_request", ""):
            lines = [line(100 * ring + us, f"{prefix}_{name}: dev=0, ring={ring}, ctx={ring + 5}, seqno=1, global=1{rest}")
                     for ring in range(5)
                     for us, name, rest in ((0, "add", ""), (1, "submit", ""), (2, "in", ", port=0"), (52, "out", completed))]
            self.assertEqual([(job.ring, job.t_exec_ns, job.t_exec_bound) for job in self.jobs_of(lines)],
                             [(ring, 50_000, None) for ring in ("rcs0", "bcs0", "vcs0", "vcs1", "vecs0")])


class RealTraces(StockTest):
    def fetch(self, name):
        path = TOP.parent / "shared/data/traces" / name
        if not path.exists():
            self.skipTest(f"the sample trace {name} is not at hand")
        data = path.read_bytes()
        return self.write(name.removesuffix(".xz"), lzma.decompress(data) if name.endswith(".xz") else data)

    def test_a_trace_with_no_jobs_names_the_kernels_events_too(self):
        self.assertIn("i915_request_*", self.warnings(self.fetch("igt-no-jobs.dat.xz")))

    def test_a_video_encoder_on_i915_with_merged_requests(self):
        source = self.fetch("i915-encode.txt.gz")
        jobs = self.jobs(source)
        self.assertEqual((len(jobs), {job.state for job in jobs}), (1018, {"complete"}))
        self.assertEqual(len(jobs) - len({(job.ctx, job.end_ns) for job in jobs}), 214)
        busy_ns = {ring["ring"]: ring["busy_ns"] for ring in self.summary(source)["rings"]}
        self.assertEqual(round(busy_ns["rcs0"] / 1e6, 1), 472.2)

    def test_a_vr_game_on_amdgpu_gives_the_figures_that_gpuvis_shows(self):
        source = self.fetch("gpuvis-amdgpu-v7.dat")
        jobs = self.jobs(source)
        whole = [job for job in jobs if (job.ring, job.state) == ("gfx", "complete")]
        self.assertEqual((len(whole), sum(job.t_queue_ns > 0 for job in whole)), (639, 426))
        self.assertEqual(round(sum(job.t_exec_ns for job in whole) / 1e6, 1), 1160.2)
        self.assertIn("5.1151 0.3530 0.0035", " ".join(f"{job.t_exec_ns / 1e6:.4f}" for job in whole))
        self.assertEqual(self.jobs(self.fetch("gpuvis-amdgpu.dat.xz")), jobs)
        self.assertEqual(self.summary(source)["rings"][0]["jobs"], sum(job.ring == "gfx" for job in self.jobs(source)))
        lines = self.lines(source.removesuffix(".dat"))
        self.assertEqual(self.jobs_of(lines), jobs)
        last_to_begin = next(text for text in lines if "[001]" in text)
        said = re.search(r"trustworthy span is (\S+) to", self.warnings(source))
        self.assertAlmostEqual(float(said[1]), float(re.search(r"\] ([\d.]+):", last_to_begin)[1]), delta=2e-6)
