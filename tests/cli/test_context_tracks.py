# SPDX-License-Identifier: GPL-2.0
"""Frames, vblanks, idle time, threads and CPUs in the Perfetto export, on a scene written by hand."""
import json
import re

import late_frames
import outputs
import profiles
import test_export
from late_frames import MS, PERIOD, START
from sched_text import IDLE, Cpus, Task

SWITCH = re.compile(r"\S+-(\d+) \(\S+\) \[(\d+)\] \.{4} (\S+): sched_switch: prev_comm=\S+ prev_pid=\1 prev_prio=\d+ "
                    r"prev_state=(\w) ==> next_comm=(\S+) next_pid=(\d+) next_prio=\d+")


class Scene(test_export.Export):
    def setUp(self):
        super().setUp()
        self.write("t.txt", late_frames.text())

    def scheduling(self):
        """The switches as (time, CPU, state left in, next thread, its name), and the other lines."""
        whole = json.loads(self.read("out/trace.json"))
        tracer, clock, *lines = whole["systemTraceEvents"].splitlines()
        self.assertEqual((tracer, clock), ("# tracer: nop", "# clock_type=LINUX_CLOCK_MONOTONIC"))
        origin = int(whole["otherData"]["origin_ns"])
        return ([(origin + int(match[3].replace(".", "")), int(match[2]), match[4], int(match[6]), match[5])
                 for match in map(SWITCH.fullmatch, lines) if match],
                [line for line in lines if not SWITCH.fullmatch(line)])

    def test_late_frames_stand_out_with_an_arrow_from_their_job(self):
        found = self.export("-i t.txt")
        self.assertEqual([(event.process, event.track, event.at) for event in found["vblank"]],
                         [("Display 1 (card0 CRTC 0)", "vblanks", START + n * PERIOD) for n in range(late_frames.VBLANKS)])
        frames = [event for event in found["frame"] if event.ph == "X"]
        self.assertEqual([event.at + event.ns for event in frames], [frame.present for frame in late_frames.FRAMES[1:]])
        preempted, heavy = late_frames.PREEMPTED, late_frames.HEAVY
        self.assertEqual([(event.name, event.at + event.ns, event.ns, event.args.missed_vblanks, event.args.seqno)
                          for event in frames if event.cname == "terrible"],
                         [("late frame: cpu", preempted.present, 2 * PERIOD, 1, preempted.job.seqno),
                          ("late frame: gpu", heavy.present, 3 * PERIOD, 2, heavy.job.seqno)])
        arrows = list(self.arrows([event for event in found["frame"] if event.ph in "sf"]))
        self.assertEqual([pair for pair in arrows if pair[0] != pair[1]], [])
        self.assertLessEqual({f"5:{preempted.job.seqno}", f"5:{heavy.job.seqno}"}, {job for job, _ in arrows})

    def test_the_thread_and_the_idle_gpu_name_who_had_the_cpu(self):
        found = self.export("-i t.txt")
        expected = [(*late_frames.HOG, 9, "back up")]
        for category, place in ("thread", ("app", "states thread 7")), ("idle", ("GPU card0", "idle")):
            self.assertEqual({(event.process, event.track) for event in found[category]}, {place})
            self.assertEqual([(event.at, event.at + event.ns, event.args.by_tid, event.args.by_comm)
                              for event in found[category] if event.name == "preempted by back up"], expected)
        jobs = [frame.job for frame in late_frames.FRAMES]
        self.assertEqual(sum(event.ns for event in found["idle"]), sum(b.start - a.end for a, b in zip(jobs, jobs[1:])))

    def test_cpu_scheduling_is_in_the_form_of_ftrace(self):
        self.export("-i t.txt")
        switches, others = self.scheduling()
        self.assertEqual(switches, [(time, 0, state, tid, {0: "<idle>", 7: "app", 9: "back_up"}[tid])
                                    for time, _, state, tid in late_frames.SWITCHES])
        self.assertEqual(len(others), len(late_frames.FRAMES) - 1)
        self.assertTrue(all(" sched_waking: comm=app pid=7 " in line for line in others), others)

    def test_a_selected_time_cuts_the_scheduling_and_leaves_out_the_rest(self):
        begin, end = late_frames.HOG[0] + MS, late_frames.HOG[1] - MS
        found = self.export(f"-i t.txt --from {begin}ns --to {end}ns")
        self.assertEqual([(time, tid) for time, _, _, tid, _ in self.scheduling()[0]], [(begin, 9), (end, 0)])
        self.assertEqual([event.name for event in found["thread"]], ["preempted by back up"])
        self.assertEqual([event.name for event in found["marker"]], ["draw"])
        self.assertEqual(len(found["vblank"]), 1)
        self.assertEqual([event.name for event in found["frame"]], ["late frame: cpu"])

    def test_too_many_switches_are_left_out_with_a_remedy(self):
        tasks = ("a", 100), ("b", 101)
        self.write("busy.txt", late_frames.text() + "".join(
            late_frames.switch(3 * 10**9 + n * 1000, tasks[n % 2], "R", tasks[1 - n % 2], cpu=1)[1] for n in range(500_100)))
        done = self.sh("grtrace export -i busy.txt -o -")
        self.assertIn("CPU scheduling is left out", done.stderr)
        self.assertNotIn("systemTraceEvents", json.loads(done.stdout))
        self.assertIn("systemTraceEvents", json.loads(self.sh("grtrace export -i busy.txt --to 3.001 -o -").stdout))

    def test_a_vblank_may_be_timed_before_the_first_record(self):
        self.write("early.txt", "".join(
            late_frames.record(START + n * PERIOD, ("<idle>", 0), "drm_vblank_event",
                               f"crtc=0, seq={n}, time={START + n * PERIOD - 50_000}, high-prec=true")[1] for n in range(5)))
        self.assertEqual([event.at for event in self.export("-i early.txt")["vblank"]],
                         [START + n * PERIOD - 50_000 for n in range(5)])


class Recorded(test_export.Export):
    def test_each_wait_of_a_submitting_thread_has_its_fence(self):
        exits = outputs.named(outputs.records(self.sh("trace-cmd report -N -t v2-idle.dat").stdout), "sync_wait_exit")
        submitters = {job.tid for job in self.jobs("v2-idle.dat")}
        expected = [(f"fence waits thread {event.tid}", f"{event.fence_ctx}:{event.fence_seqno}", event.time_ns)
                    for event in exits if event.waiter == "thread" and event.tid in submitters]
        self.assertGreater(len(expected), 5)
        self.assertCountEqual([(event.track, event.args.fence, event.at + event.ns)
                               for event in self.export("-i v2-idle.dat")["sync"]], expected)


class Kernels(test_export.Export, profiles.ProfileTest):
    def launched_by(self, tid):
        """Two kernels of thread 10, and a trace in which a thread is preempted between them."""
        self.profile("two", "10", kernel_trace=[profiles.kernel(1, 100, 100.125, tid=10), profiles.kernel(2, 100.875, 101, tid=10)],
                     hip_api_trace=[profiles.call("hipLaunchKernel", 11, 99.9, 99.901, pid=10, tid=10),
                                    profiles.call("hipLaunchKernel", 12, 100.75, 100.751, pid=10, tid=10)])
        cpus, thread = Cpus(), Task(tid, "train")
        for ms, task in (99_800, thread), (100_250, Task(20, "backup")), (100_500, thread), (101_100, IDLE):
            cpus.switch(ms * MS, 0, task)
        return self.export(f"-i {self.write('t.txt', cpus.text())} -i two --clock-offset rocprof=-{profiles.SLEPT}")

    def test_a_launching_thread_gets_its_states_and_each_kernel_is_drawn_once(self):
        found = self.launched_by(10)
        self.assertEqual((len(found["kernel"]), found["job"]), (2, []))
        for category in "thread", "idle":
            self.assertEqual([(event.at, event.ns) for event in found[category] if event.name == "preempted by backup"],
                             [(100_250 * MS, 250 * MS)])

    def test_a_thread_that_the_trace_does_not_show_gets_none(self):
        self.assertEqual(self.launched_by(11)["thread"], [])
