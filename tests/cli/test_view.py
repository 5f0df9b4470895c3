# SPDX-License-Identifier: GPL-2.0
"""grtrace view, in the real KernelShark. Where things must be comes from the simulated GPUs' logs."""
import lzma
import re
import shutil

import late_frames
import outputs
import profiles
import test_kernel_tracks
from desktop import WHITE, Desktop, until
from host import GRTRACE, TOP, HostTest, make

PLUGIN = TOP / "build/plugins/kernelshark/plugin-grtrace.so"
RED, EVICTED, SHADE = (0xe0, 0, 0), (0x30, 0x30, 0x30), (0xe8, 0xe8, 0xe8)
RUNNING, PREEMPTED, SLEEPING = (0x70, 0xc0, 0x70), (0xff, 0x80, 0x40), (0xdc, 0xe0, 0xe8)
# Pixels above a row's base line: a line of its boxes that labels leave clear, and the levels of waits.
IN_BOX, ABOVE_BOX = 17, range(19, 35)
MS = 1_000_000


class Graph:
    """The last rows of a screenshot, which shows the times from begin to end."""

    def __init__(self, shot, rows, begin, end):
        lines = shot.base_lines()
        assert len(lines) > rows + 1, "no GPU rows under a CPU's"
        self.shot, self.begin, self.end = shot, begin, end
        self.bases = [y for y, _, _ in lines[-rows:]]
        _, self.left, self.right = lines[-1]

    def x(self, time_ns):
        return self.left + (time_ns - self.begin) * (self.right + 1 - self.left) // (self.end - self.begin)

    def box(self, row, time_ns, beside=0):
        return self.shot.at(self.x(time_ns) + beside, self.bases[row] - IN_BOX)

    def boxes(self, row, from_ns, to_ns, slack=2):
        """The colours between two times, give or take some pixels."""
        return [self.shot.at(x, self.bases[row] - IN_BOX)
                for x in range(self.x(from_ns) - slack, self.x(to_ns) + slack + 1)]

    def above(self, row, time_ns):
        column = [self.shot.at(self.x(time_ns), self.bases[row] - up) for up in ABOVE_BOX]
        return [colour for colour in column if colour != WHITE]

    def has_text(self, row, from_ns, to_ns):
        return len({self.shot.at(x, self.bases[row] - 8)
                    for x in range(self.x(from_ns) + 3, self.x(to_ns) - 3)}) > 5


class ViewTest(HostTest):
    def setUp(self):
        super().setUp()
        # As in the tree, where both plugins are found from the program's own place.
        shutil.copytree(TOP / "build/plugins", self.folder / "tree/plugins")
        shutil.copy(GRTRACE, self.folder / "tree")
        self.grtrace = self.folder / "tree/grtrace"


class Window(ViewTest):
    def setUp(self):
        super().setUp()
        self.assertTrue(PLUGIN.exists(), "the plugin is not built: run 'make deps-view all'")
        self.desktop = Desktop(self.folder)
        self.addCleanup(self.desktop.close)

    def view(self, trace, rows, begin, end, check, options=None, **environment):
        """KernelShark paints several times as it starts, so this waits until the check holds."""
        def checked():
            graph = Graph(self.desktop.shot(), rows, begin, end)
            check(graph)
            return not self.desktop.is_loading() and graph

        if options is None:
            options = ["--from", f"{begin}ns", "--to", f"{end}ns"]
        self.desktop.start(self.grtrace, "view", trace, *options, **environment)
        return until("the picture", checked)

    def check_executing(self, graph, row, jobs):
        """Each job has a box with an edge where it began, and each process a colour of its own."""
        colours = {}
        for job in jobs:
            colour = graph.box(row, (job.start_ns + job.end_ns) // 2)
            self.assertNotIn(colour, (WHITE, RED), job)
            self.assertEqual(colours.setdefault(job.pid, colour), colour, job)
            self.assertEqual(set(graph.boxes(row, job.start_ns, job.end_ns, slack=-3)), {colour}, job)
            # The start is inferred: it is when the job was handed over, or the one ahead ended.
            ahead = max((other.end_ns for other in jobs if other.end_ns < job.start_ns), default=0)
            edge = graph.boxes(row, max(ahead, job.pushed_ns), job.start_ns)
            self.assertTrue(any(sum(seen) < sum(colour) * 0.7 for seen in edge), job)
        self.assertEqual(len(set(colours.values())), len(colours))
        return colours

    def quit(self):
        """A key that comes before the window has the keyboard is lost."""
        until("the end", lambda: self.desktop.press("ctrl+q") or self.desktop.program.poll() is not None)
        self.assertEqual(self.desktop.stop(), 0, self.desktop.said())
        self.assertEqual(list(self.folder.glob("tmp/grtrace*")), [])

    def copy_info(self, graph, line):
        """It clicks another cell first, or a second try would be a double click and open an editor."""
        y = graph.bases[-1] + 107 + 19 * line
        self.desktop.press("ctrl+c", "mousemove", 450, y, "click", 1, "mousemove", 1000, y, "click", 1)
        return self.desktop.clipboard()

    def test_jobs_are_where_the_hardware_ran_them(self):
        log = self.log("v1-record")
        gfx = [job for job in log if job.ring == "gfx"]
        good, failed, hung, _ = [job for job in log if job.ring != "gfx"]
        game = next(job for job in gfx if job.pid != good.pid)

        def check(graph):
            colours = self.check_executing(graph, 1, gfx)
            self.assertEqual(len(colours), 2)
            self.assertEqual(set(graph.boxes(1, gfx[-1].finished_ns, graph.end, slack=-3)), {WHITE})
            self.assertEqual(set(graph.boxes(0, graph.begin, gfx[2].end_ns, slack=-2)), {WHITE})
            self.assertTrue(graph.has_text(1, gfx[0].start_ns, gfx[0].end_ns))
            self.assertEqual(graph.box(0, (good.start_ns + good.end_ns) // 2), colours[good.pid])

            # A line for the scheduler, and then a paler and thicker bar for the ring.
            line = graph.above(0, (good.pushed_ns + good.run_ns) // 2)
            self.assertEqual(set(line), {colours[good.pid]})
            self.assertEqual(graph.above(0, good.push_ns - MS), [])
            bar = graph.above(0, graph.end - 5 * MS)
            self.assertGreater(len(bar), 2 * len(line))
            self.assertGreater(sum(bar[0]), sum(line[0]))
            self.assertIn(colours[game.pid], graph.above(1, (game.pushed_ns + game.run_ns) // 2))
            self.assertNotIn(colours[game.pid], graph.above(1, game.push_ns - MS))
            self.assertEqual(graph.above(1, gfx[-1].start_ns + MS), [])

            self.assertEqual(graph.box(0, (failed.start_ns + failed.end_ns) // 2), RED)
            self.assertEqual(set(graph.boxes(0, hung.start_ns, graph.end, slack=-3)), {RED})
            self.assertIn(RED, graph.above(0, failed.end_ns + MS))

        settings = self.folder / "home/.cache/kernelshark"
        settings.mkdir(parents=True)
        for path in settings, settings.parent:
            path.chmod(0o777)
        graph = self.view("v1-record.dat", 2, 7385 * MS, 7535 * MS, check)

        # A double click puts the marker's line at the job's last event.
        def marked():
            shot, x = self.desktop.shot(), graph.x(gfx[1].finished_ns)
            if any(shot.at(x + beside, graph.bases[0] - 90) != WHITE for beside in range(-2, 3)):
                return True
            return self.desktop.do("mousemove", graph.x(gfx[1].start_ns + 5 * MS), graph.bases[1] - 8,
                                   "click", "--repeat", 2, "--delay", 20, 1)

        self.assertFalse(marked())
        until("the marker", marked)

        self.quit()
        self.assertEqual(list(settings.iterdir()), [])

    def test_an_instance_on_another_clock_lines_up_with_its_records(self):
        events = outputs.records(self.sh("trace-cmd report -N -t v1-trace-cmd.dat").stdout)
        offset = min(event.stamp - event.time_ns for event in outputs.named(events, "job_end"))
        self.assertGreater(offset, 100 * MS)
        jobs = [outputs.Row(job, **{name: job[name] + offset for name in job if name.endswith("_ns")})
                for job in self.log("v1-trace-cmd")]
        # KernelShark itself would refuse this name.
        name = self.write('a "trace",\udcff.dat.1', self.read("v1-trace-cmd.dat"))
        self.view(name, 1, jobs[0].push_ns + 5 * MS, jobs[-1].end_ns,
                  lambda graph: self.check_executing(graph, 0, jobs))
        self.assertEqual(self.desktop.stop(), 0)
        self.assertEqual(list(self.folder.glob("tmp/grtrace*")), [])

    def test_stock_events_of_an_instance_go_under_the_cpus_of_all_buffers(self):
        jobs = self.log("v1-buffers")
        margin = (jobs[-1].finished_ns - jobs[0].push_ns) // 100

        def check(graph):
            self.assertEqual(len(self.check_executing(graph, 0, jobs)), 2)
            self.assertEqual(len(graph.shot.base_lines()), 1 + 2 * 2 + 3)

        # The ring is never idle, and is followed by the two threads.
        self.view("v1-buffers.dat", 3, jobs[0].push_ns - margin, jobs[-1].finished_ns + margin, check, options=[])
        self.quit()

    def test_kernelshark_loads_the_plugin_without_us_too(self):
        def colours():
            shot = self.desktop.shot()
            y, left, right = shot.base_lines()[-1] if shot.base_lines() else (IN_BOX, 0, 0)
            return {shot.at(x, y - IN_BOX) for x in range(left, right)}

        # The second has three rings, and then the idle time of its first GPU.
        for trace, row, colour in ("v1-record.dat", "--task comp_1.0.0", RED), ("v2-idle.dat", "--pid 4194308", PREEMPTED):
            self.desktop.start("kernelshark", "-p", self.folder / "tree/plugins/kernelshark" / PLUGIN.name,
                               "-i", trace, *row.split())
            until(row, lambda: self.desktop.do("search", "--name", r"^Kernel Shark \(", "windowsize", 1280, 800)
                  or colour in colours())
            self.desktop.stop()

    def test_a_real_game_in_a_file_that_kernelshark_alone_refuses(self):
        traces = TOP.parent / "shared/data/traces"
        if not traces.exists():
            self.skipTest(f"{traces} is absent")
        self.write("old.dat", lzma.decompress((traces / "gpuvis-amdgpu.dat.xz").read_bytes()))
        self.write("new.dat", (traces / "gpuvis-amdgpu-v7.dat").read_bytes())
        events = outputs.records(self.sh("trace-cmd report -N -t new.dat").stdout)
        whole = max(min(event.stamp for event in events if event.cpu == cpu) for cpu in range(4))
        begin, end = whole - 2 * MS, whole + 20 * MS
        ended = {(event.context, event.seqno): event.stamp for event in outputs.named(events, "dma_fence_signaled")}
        owners = {event.context: event.tid for event in outputs.named(events, "amdgpu_cs_ioctl")}
        jobs, free = [], 0
        for run in outputs.named(events, "amdgpu_sched_run_job"):
            if whole < run.stamp < end:
                start, free = max(run.stamp, free), ended[run.context, run.seqno]
                if free - start > MS // 4 and free < end:
                    jobs.append(outputs.Row(pid=owners[run.context], pushed_ns=run.stamp, start_ns=start, end_ns=free))
        self.assertEqual(len(jobs), 4)

        def check(graph):
            self.assertEqual(len(self.check_executing(graph, 0, jobs)), 2)
            # One CPU's buffer begins late, and the time before is shaded.
            self.assertNotEqual(graph.box(0, whole, beside=-2), WHITE)
            self.assertEqual(graph.box(0, whole, beside=2), WHITE)

        for trace in "old.dat", "new.dat":
            # The ring is followed by idle time, two displays, two threads and the markers.
            self.view(trace, 7, begin, end, check)
            self.quit()
            until("an empty screen", lambda: not self.desktop.shot().base_lines())

    def test_a_late_frame_lies_over_its_preempted_thread_and_vblanks_cross_all_rows(self):
        ring, idle, display, thread, markers = range(5)
        late, (taken, returned) = late_frames.PREEMPTED, late_frames.HOG
        begin, end = late.present - 45 * MS, late.present + 15 * MS

        def check(graph):
            # A trace's text gives no CPU's row.
            graph.bases = [y for y, _, _ in graph.shot.base_lines()[1:]]
            self.assertEqual(len(graph.bases), 5)
            for row in idle, thread:
                self.assertEqual(set(graph.boxes(row, taken, taken + 7 * MS, slack=-3)), {PREEMPTED})
                self.assertEqual(graph.box(row, returned + MS // 2), RUNNING)
                self.assertEqual(graph.box(row, late.woken - MS // 2), SLEEPING)
                self.assertTrue(graph.has_text(row, taken, returned))
            self.assertEqual(graph.box(idle, late.job.start + MS), WHITE)
            self.assertEqual([graph.box(display, late.present + ms * MS) == RED for ms in (-25, -15, -5, 5)],
                             [False, True, True, False])
            self.assertNotEqual(graph.box(markers, taken + MS), WHITE)
            self.assertEqual(graph.box(markers, late.present - MS), WHITE)
            # The instant after the submission has its text above the boxes.
            self.assertTrue(any(graph.above(markers, late.job.submit + us * 1000) for us in range(500, 2000, 50)))
            for row in ring, thread:
                crossed = [x for x in range(graph.left, graph.right)
                           if graph.shot.at(x, graph.bases[row] - 36) != WHITE]
                vblanks = [graph.x(time) for time in range(begin + 5 * MS, end, late_frames.PERIOD)]
                self.assertEqual(len(crossed), len(vblanks))
                self.assertLessEqual(max(abs(a - b) for a, b in zip(crossed, vblanks)), 2)

        self.view(self.write("t.txt", late_frames.text()), 3, begin, end, check)

    def test_a_compressed_trace_shows_only_the_selected_process(self):
        gfx = [job for job in self.log("v1-record") if job.ring == "gfx"]
        game = next(job.pid for job in gfx if job.pid != gfx[0].pid)
        self.write("t.dat.xz", lzma.compress(self.read("v1-record.dat")))

        def check(graph):
            for job in gfx:
                middle = graph.box(0, (job.start_ns + job.end_ns) // 2)
                self.assertEqual(middle == SHADE, job.pid != game, job)
                self.assertNotEqual(middle, WHITE)

        begin, end = gfx[0].push_ns - MS, gfx[-1].finished_ns + MS
        self.view("t.dat.xz", 1, begin, end, check, options=["--pid", str(game), "--from", f"{begin}ns", "--to", f"{end}ns"])
        self.quit()

    def test_it_opens_around_one_job(self):
        job = self.log("v1-record")[0]
        margin = (job.finished_ns - job.push_ns) // 4

        def check(graph):
            self.assertEqual(graph.box(1, job.push_ns + 4 * MS), WHITE)
            self.assertEqual(len(set(graph.boxes(1, job.start_ns + MS, job.end_ns - MS))), 1)
            self.assertNotEqual(graph.box(1, job.start_ns + MS), WHITE)
            self.assertEqual(len(set(graph.boxes(1, job.end_ns - MS, job.end_ns + 2 * MS))), 2)

        self.view("v1-record.dat", 2, job.push_ns - margin, job.finished_ns + margin, check,
                  options=["--job", f"{job.ctx}:{job.seqno}"])

    def test_installed_it_shows_queues_evictions_and_decoded_events(self):
        make("install", f"DESTDIR={self.folder}/root,1", "PREFIX=/opt", "PLUGIN_DIR=/plugins")
        self.grtrace = self.folder / "root,1/opt/bin/grtrace"
        log = self.log("v1-kfd")
        queues = [step for step in log if step.op == "create" and not step.status]

        def step_of(op, queue):
            return next(step for step in log if (step.op, step.pid) == (op, queue.pid))

        def check(graph):
            colours = {}
            for row, queue in enumerate(queues):
                evict, restore = step_of("evict", queue), step_of("restore", queue)
                self.assertEqual(set(graph.boxes(row, evict.after_ns, restore.before_ns, slack=-3)), {EVICTED})
                self.assertTrue(graph.has_text(row, evict.after_ns, restore.before_ns))
                alive, *others = set(graph.boxes(row, max(queue.after_ns, graph.begin), evict.before_ns, slack=-3))
                self.assertEqual(others, [])
                self.assertNotIn(alive, (WHITE, EVICTED))
                self.assertEqual(colours.setdefault(queue.pid, alive), alive)
                self.assertEqual(graph.box(row, restore.after_ns, beside=3), alive)
                if queue.before_ns > graph.begin:
                    self.assertEqual(graph.box(row, queue.before_ns, beside=-2), WHITE)
            self.assertEqual(len(set(colours.values())), 2)
            destroy = step_of("destroy", queues[3])
            self.assertEqual(graph.box(3, destroy.before_ns, beside=-2), colours[destroy.pid])
            self.assertEqual(graph.box(3, destroy.after_ns, beside=2), WHITE)
            # The last row has the HIP calls of the folder's log.
            self.assertTrue(set(graph.boxes(4, graph.begin, graph.end)) - {WHITE})

        # That stands for libtraceevent's own folder, in which a real installation puts it.
        events = str(self.folder / "root,1/plugins")
        graph = self.view("v1-kfd", 5, queues[2].before_ns - 5 * MS, 54700 * MS, check,
                          TRACEEVENT_PLUGIN_DIR=events)
        self.check_table(graph, queues[2])

    def check_table(self, graph, queue):
        """The table begins where the graph does. The kernel's own text has no names of bits."""
        until("the first line", lambda: "doorbell=" in self.copy_info(graph, 0))
        text = until("the third line", lambda: "pq_control" in (line := self.copy_info(graph, 2)) and line)
        self.assertIn(f"mqd_addr={queue.mqd_addr}", text)
        self.assertIn("UNORD_DISPATCH", text)
        self.assertIn(" took=", text)

    def test_from_the_tree_the_table_is_decoded_too(self):
        queue = [step for step in self.log("v1-kfd") if step.op == "create"][2]
        graph = self.view("v1-kfd/trace.dat", 4, queue.before_ns - 5 * MS, 54700 * MS,
                          lambda graph: self.assertIn(EVICTED, graph.boxes(3, graph.begin, graph.end)))
        self.check_table(graph, queue)

    def test_tsgs_are_filled_while_scheduled_and_xids_flagged(self):
        log = self.log("v1-tsgs")
        steps = {(step.op, step.tsg): step for step in log}

        def during(graph, row, first, last):
            return set(graph.boxes(row, steps[first, row].after_ns, steps[last, row].before_ns, slack=-4))

        def check(graph):
            colours = during(graph, 1, "enable", "preempt") | during(graph, 2, "enable", "close")
            self.assertEqual(len(colours - {WHITE, RED}), 2)
            self.assertEqual(len(colours), 2)
            self.assertTrue(graph.has_text(2, steps["enable", 2].after_ns, steps["close", 2].before_ns))
            for row, step in (2, steps["denied", 2]), (0, steps["xid", None]):
                self.assertIn(RED, graph.boxes(row, step.before_ns, step.after_ns))
            self.assertEqual(set(graph.boxes(1, steps["free", 1].after_ns, graph.end, slack=-4)), {WHITE})

        graph = self.view("v1-tsgs.dat", 3, log[0].before_ns, log[-1].after_ns, check)
        until("the decoded line", lambda: "engine=gr0" in self.copy_info(graph, 1))

    def test_two_profiles_with_no_trace_show_when_they_shared_the_gpu(self):
        names = "shared-gpu-victim.json.gz", "shared-gpu-hog.json.gz"
        victim, hog = map(test_kernel_tracks.recorded, names)
        begin, end = hog[1][0] - 30 * MS, hog[1][0] + 30 * MS
        kernels = [(a, b) for a, b in victim if begin < a and b < end]

        def check(graph):
            # There is no CPU's row. The GPU's three come first, and then one for each thread.
            graph.bases = [y for y, _, _ in graph.shot.base_lines()[1:]]
            self.assertEqual(len(graph.bases), 5)
            colours = {graph.box(1, (a + b) // 2) for a, b in kernels}, {graph.box(2, end - MS)}
            self.assertEqual([len(set_ - {WHITE}) for set_ in (*colours, colours[0] | colours[1])], [1, 1, 2])
            self.assertEqual(graph.box(2, hog[1][0] - MS), WHITE)
            self.assertTrue(graph.has_text(2, hog[1][0], end))
            for a, b in kernels:
                self.assertEqual(graph.box(0, b - MS // 2), EVICTED if b > hog[1][0] else WHITE)

        graph = self.view(f"h100/{names[0]}", 3, begin, end, check,
                          options=[f"h100/{names[1]}", "--from", f"{begin}ns", "--to", f"{end}ns"])
        until("a line of the table", lambda: re.match(r"cuda\w+ [\d.]+.s$|sm80_xmma", self.copy_info(graph, 0)))
        self.quit()

    def test_a_kernel_lies_under_the_cpus_with_its_eviction_on_it(self):
        log = self.log("v1-kfd")
        evict = next(step for step in log if step.op == "evict")
        restore = next(step for step in log if (step.op, step.pid) == ("restore", evict.pid))
        begin, end = evict.before_ns - 20 * MS, restore.after_ns + 20 * MS
        row = profiles.kernel(1, 0, 0, tid=evict.pid)
        self.write(f"{evict.pid}_kernel_trace.csv",
                   profiles.table("kernel_trace", (*row[:9], begin + 5 * MS, end - 5 * MS, *row[11:])))
        self.write(f"{evict.pid}_hip_api_trace.csv", profiles.table("hip_api_trace", (
            "HIP_RUNTIME_API", "hipLaunchKernel", evict.pid, evict.pid, 11, begin + MS, begin + 2 * MS)))

        def check(graph):
            self.assertEqual(set(graph.boxes(0, evict.after_ns, restore.before_ns, slack=-3)), {EVICTED})
            self.assertEqual(graph.box(0, begin + 3 * MS), WHITE)
            self.assertTrue(graph.above(0, begin + 3 * MS))
            self.assertEqual(graph.box(0, begin + 10 * MS), graph.box(0, end - 10 * MS))
            self.assertNotIn(graph.box(0, end - 10 * MS), (WHITE, EVICTED))
            self.assertNotEqual(graph.box(1, begin + 3 * MS // 2), WHITE)

        self.view("v1-kfd/trace.dat", 2, begin, end, check,
                  options=[f"{evict.pid}_kernel_trace.csv", f"{evict.pid}_hip_api_trace.csv", "--clock-offset",
                           "rocprof=0", "--from", f"{begin}ns", "--to", f"{end}ns"])
        self.quit()

    def test_a_display_that_is_not_there_is_named(self):
        self.desktop.start(self.grtrace, "view", "v1-record.dat", DISPLAY="no display")
        self.assertEqual(self.desktop.program.wait(120), 1)
        self.assertIn("check DISPLAY", self.desktop.said())


class Refusals(ViewTest):
    def refused(self, arguments, words, status=1, prefix="DISPLAY=unused"):
        self.assertIn(words, self.sh(f"{prefix} tree/grtrace view {arguments}", status).stderr)

    def test_what_is_missing_is_named_with_its_remedy(self):
        self.refused("v1-record.dat", "apt install kernelshark", prefix="PATH=/nonexistent")
        (self.folder / "folders/kernelshark").mkdir(parents=True)
        self.refused("v1-record.dat", "apt install kernelshark", prefix="PATH=folders")
        self.refused("v1-record.dat", "there is no display", prefix="")
        plugin = self.folder / "tree/plugins/kernelshark" / PLUGIN.name
        plugin.write_bytes(plugin.read_bytes().replace(b"libkshark-plot.so", b"libkshark-gone.so"))
        self.refused("v1-record.dat", "cannot be loaded (libkshark-gone.so")
        plugin.unlink()
        self.refused("v1-record.dat", "plugin was not built")

    def test_what_kernelshark_cannot_show_never_reaches_it(self):
        self.refused("", "cannot open trace.dat")
        self.refused("-i plugins", "plugins has no trace.dat")
        self.refused("v1-record.dat v1-tsgs.dat", "one trace at a time")
        self.refused("v1-kfd/rocm/amd_log_204 --pid 1", "nothing is selected by --pid 1")
        self.refused(self.write("t.txt", "x-1 [000] .... 1.0: sched_waking: comm=y pid=2 prio=120 target_cpu=000\n"),
                     "has no GPU jobs, kernels, queues or calls")
        self.refused("v1-record.dat --job 5:1 --comm nobody", "the selection has no job 5:1")
        self.refused(self.write("cut.dat", self.read("v1-record.dat")[:-5000]), "cut.dat")
        zeroed = self.read("v1-record.dat")[:7 * 4096] + bytes(4096) + self.read("v1-record.dat")[8 * 4096:]
        self.refused(self.write("zeroed.dat", zeroed), "damaged, which can crash KernelShark")
        self.refused("v1-record.dat --job 5:99", "has no job 5:99")
        self.refused("v1-record.dat --from 8", "runs from 7.29")
        self.refused("v1-record.dat --relative --from 7.4", "runs from 7.29")
        self.refused("v1-record.dat --to 1", "--relative")

    def test_the_session_has_each_cpu_once(self):
        self.write("kernelshark", '#!/bin/sh\ncat "$4"\n')
        (self.folder / "kernelshark").chmod(0o755)
        self.assertIn('"CPUPlots": [0, 1],', self.sh("DISPLAY=unused tree/grtrace view v1-record.dat").stdout)

    def test_bad_usage(self):
        for arguments, words in [("--job 5", "CTX:SEQNO"), ("--job 5:-1", "CTX:SEQNO"), ("--pid me", "not a pid"),
                                 ("--from soon", "not a time"), ("--from 2 --to 1", "is after"),
                                 ("--job 5:1 --to 3", "either"), ("a --bad", "'--bad'")]:
            self.refused(arguments, words, status=2)

    def test_all_else_builds_without_the_plugin(self):
        self.assertIn(PLUGIN.name, make("-nB", "install").stdout)
        for lack in "CXX=/nonexistent", "SHARK_LIBS=libkshark-missing":
            commands = make("-nB", "install", lack).stdout
            self.assertIn("-o build/grtrace", commands)
            self.assertNotIn("kshark", commands)
