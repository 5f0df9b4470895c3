# SPDX-License-Identifier: GPL-2.0
"""grtrace frames and explain --frame, on scenes whose answers were computed by hand, and on real traces."""
import json
import random
import re

import outputs
from displays import APP, FILE, MS, PERIOD, START, WORKER, Scene, at, counts
from host import TOP, HostTest

TRACES = TOP.parent / "shared/data/traces"
IDLE, HOG, OTHER = ("swapper/1", 0), ("backup", 99), ("miner", 50)


class FramesTest(HostTest):
    def table(self, scene, name, options=""):
        source = scene if isinstance(scene, str) else self.write("scene.txt", scene.text())
        return outputs.rows(self.sh(f"grtrace frames -i {source} --format csv --table {name} {options}").stdout)

    def displays(self, scene, *columns):
        return [tuple(row[name] for name in columns) for row in self.table(scene, "displays")]

    def late(self, scene, *columns):
        return [tuple(row[name] for name in columns or ("number", "missed_vblanks"))
                for row in self.table(scene, "frames") if row.missed_vblanks]

    def explain(self, scene, frame, options=""):
        source = scene if isinstance(scene, str) else self.write("scene.txt", scene.text())
        return self.sh(f"grtrace explain -i {source} --frame {frame} {options}").stdout


class Rhythm(FramesTest):
    def late_of(self, gaps):
        return self.late(Scene().display(counts(gaps), after=60))

    def test_a_display_has_its_period_frame_times_and_missed_vblanks(self):
        scene = Scene().display(counts([1] * 10 + [3] + [1] * 10))
        self.assertEqual(self.displays(scene, "crtc", "vblanks", "period_ns", "frames", "missed", "late_frames",
                                       "frame_p50_ns", "frame_p99_ns", "frame_max_ns", "refresh"),
                         [(0, 27, PERIOD, 22, 2, 1, PERIOD, 3 * PERIOD, 3 * PERIOD, "fixed")])
        self.assertEqual(self.late(scene, "number", "present_ns", "frame_ns", "bound", "pid"),
                         [(12, at(13), 30 * MS, "unknown", None)])

    def test_a_stall_in_an_animation_is_late_also_near_its_start(self):
        self.assertEqual(self.late_of([1] * 10 + [20] + [1] * 10), [(12, 19)])
        self.assertEqual(self.late_of([1, 1, 20, 15, 1, 1]), [(4, 19), (5, 14)])
        self.assertEqual(self.late_of([2, 1, 1, 1]), [(2, 1)])

    def test_pauses_and_occasional_updates_miss_nothing(self):
        for gaps in ([1] * 10 + [200] + [1] * 10, [50] * 10, [20] * 10, [1, 30] * 10, [1] * 10 + [30], [3]):
            self.assertEqual(self.late_of(gaps), [], gaps)

    def test_a_pause_is_not_among_the_frame_times(self):
        scene = Scene().display(counts([1] * 10 + [200] + [1] * 10))
        self.assertEqual(self.displays(scene, "frames", "frame_max_ns"), [(22, PERIOD)])
        self.assertEqual([row.frame_ns for row in self.table(scene, "frames") if row.after_pause], [2000 * MS])
        self.assertEqual(self.displays(scene, "pauses", "pause_max_ns"), [(1, 2000 * MS)])
        self.assertIn("took 2.00s; if that was a freeze, see 'grtrace explain --frame 12'", self.sh("grtrace frames -i scene.txt").stdout)

    def test_a_pause_that_lasts_to_the_end_is_mentioned(self):
        for after, said in (200, ["2.00s"]), (40, []):
            self.write("scene.txt", Scene().display(counts([1] * 10), after=after).text())
            self.assertEqual(re.findall(r"showed no frame in the last (\S+)", self.sh("grtrace frames -i scene.txt").stdout), said)

    def test_a_steady_slower_pace_is_on_time_and_a_frame_beyond_it_is_not(self):
        self.assertEqual(self.late_of([2] * 30), [])
        self.assertEqual(self.late_of([2, 3] * 15), [])
        self.assertEqual(self.late_of([2] * 15 + [5] + [2] * 15), [(17, 3)])

    def test_a_drop_to_half_rate_is_late_until_it_has_become_the_pace(self):
        self.assertEqual(self.late_of([1] * 64 + [2] * 100), [(number, 1) for number in range(66, 114)])

    def test_the_counter_may_wrap(self):
        self.assertEqual(self.late(Scene().display(counts([1] * 10 + [3] + [1] * 3), base=2**32 - 12)), [(12, 2)])


class Events(FramesTest):
    def test_the_kernels_own_events_and_waits_for_a_vblank_are_no_frames(self):
        scene = Scene()
        for vblank in range(20):
            scene.vblank(at(vblank), 100 + vblank)
            scene.event(at(vblank, 0.01), 100 + vblank, file=0)
            scene.event(at(vblank, 5), 101 + vblank, kind="queued")
            scene.event(at(vblank + 1, 0.01), 101 + vblank)
        self.assertEqual(self.displays(scene, "vblanks", "period_ns", "frames", "missed"), [(20, PERIOD, None, None)])
        self.assertIn("no page flips", self.sh("grtrace explain --frame 1 -i scene.txt", 1).stderr)

    def test_flips_without_vblanks_have_frame_times_and_nothing_else(self):
        scene = Scene()
        for ms in 0, 7, 15, 24, 64, 70:
            scene.event(at(0, ms), 0)
        self.assertEqual(self.displays(scene, "vblanks", "period_ns", "frames", "missed", "frame_max_ns"),
                         [(0, None, 6, None, 40 * MS)])

    def test_a_flip_just_after_its_vblank_has_the_vblanks_time_even_without_the_drivers(self):
        scene = Scene()
        for vblank in range(10):
            scene.vblank(at(vblank), 100 + vblank, lag=0, timed=False)
            scene.event(at(vblank, 0.1 * vblank + 0.1), 100 + vblank)
        self.assertEqual([row.present_ns for row in self.table(scene, "frames")], [at(n) for n in range(10)])

    def test_asynchronous_flips_are_frames_at_their_own_times(self):
        scene = Scene()
        for vblank in range(5):
            scene.vblank(at(vblank), 100 + vblank)
            for ms in 2, 4.5, 7, 9.5:
                scene.event(at(vblank, ms), 100 + vblank)
        self.assertEqual(self.displays(scene, "frames", "missed", "frame_max_ns"), [(20, 0, 2.5 * MS)])

    def test_vblanks_that_were_switched_off_do_not_change_the_period(self):
        scene = Scene().display(counts([1] * 10)).display(counts([1] * 10, 500))
        self.assertEqual(self.displays(scene, "vblanks", "skipped_vblanks", "period_ns", "frames", "missed"),
                         [(28, 486, PERIOD, 22, 0)])

    def test_variable_refresh_has_no_period_and_misses_nothing(self):
        scene, choose, time = Scene(), random.Random(1), START
        for seq in range(100, 200):
            time += choose.randrange(7 * MS, 20 * MS)
            scene.vblank(time, seq)
            scene.event(time + 10_000, seq)
        self.assertEqual(self.displays(scene, "period_ns", "refresh", "frames", "missed"), [(None, "variable", 100, 0)])

    def test_after_a_mode_change_the_period_is_the_one_that_lasted_longest(self):
        scene = Scene().display(counts([1] * 20), after=0)
        scene.display(counts([1] * 40), period=4 * MS, start=at(100), base=1023)
        self.assertEqual(self.displays(scene, "period_ns", "refresh", "frames", "missed"), [(4 * MS, "changed", 62, 0)])

    def test_displays_stay_apart_also_if_two_gpus_have_the_same_crtc(self):
        for crtc, base in (1, 1000), (0, 90000), (0, 1001):
            scene = Scene().display(counts([1] * 30))
            scene.display(counts([1] * 9 + [2] + [1] * 9), crtc, 16 * MS, at(0, 3), base, FILE + 0x400)
            self.assertEqual(sorted(self.displays(scene, "period_ns", "frames", "missed")),
                             [(PERIOD, 31, 0), (16 * MS, 20, 1)], (crtc, base))
            self.assertEqual([row.number for row in self.table(scene, "frames")], list(range(1, 52)))
            self.assertEqual(self.sh("grtrace frames -i scene.txt").stdout.count("DISPLAY"), 0 if crtc else 2)

    def test_flips_that_were_lost_are_not_a_late_frame(self):
        scene = Scene().display(counts([1] * 10), after=0).display(counts([1] * 10, 20))
        scene.lines.append((at(18), "CPU:0 [LOST 30 EVENTS]\n"))
        frames = self.table(scene, "frames")
        self.assertEqual([row.number for row in frames if row.frame_ns is None], [1, 12])
        self.assertEqual(self.late(scene), [])

    def test_flips_of_a_buffer_that_begins_later_are_not_a_late_frame(self):
        scene = Scene().display(counts([1] * 5), after=0).display(counts([1] * 3, 10), after=0)
        scene.lines.append((at(13, 5), "CPU:1 [LOST 30 EVENTS]\n"))
        scene.add(at(14), "drm_vblank_event", "crtc=0, seq=1014", cpu=1)
        self.assertEqual(self.table(scene, "frames")[6].frame_ns, None)
        self.assertEqual(self.displays(scene, "frames", "missed", "frame_max_ns"), [(10, 0, PERIOD)])

    def test_an_input_that_is_named_twice_counts_once(self):
        for name in "a.txt", "b.txt":
            self.write(name, Scene().display(counts([1] * 10 + [3, 1])).text())
        self.assertEqual(self.displays("a.txt -i b.txt", "vblanks", "frames", "missed"), [(18, 13, 2)])

    def test_without_display_events_it_says_how_to_record_them(self):
        for command in "frames", "explain --frame 1":
            self.assertIn("--sched", self.sh(f"grtrace {command} -i v1-scenes.dat", 1).stderr)


def stalled(**options):
    """Frame 12 begins at vblank 10 and is shown at 14. The test adds its job."""
    return Scene().display(counts([1] * 10 + [4] + [1] * 5)).draw([*range(10), *range(14, 19)], **options)


class Bound(FramesTest):
    def verdict(self, scene):
        [(number, bound, pid, ctx, seqno)] = self.late(scene, "number", "bound", "pid", "ctx", "seqno")
        self.assertEqual(number, 12)
        return bound, pid, (ctx, seqno) if ctx else None

    def test_a_late_submission_is_the_cpu_and_a_long_job_the_gpu(self):
        for awaited in False, True:
            for submit, end, bound in (33, 35, "cpu"), (1, 35, "gpu"), (12, 38, "gpu"), (29, 32, "cpu"):
                scene = stalled(awaited=awaited)
                job = scene.job(at(10, submit), at(10, end), awaited=awaited)
                self.assertEqual(self.verdict(scene), (bound, 7, job), (awaited, submit, end))

    def test_a_job_that_was_done_in_time_leaves_the_cpu_unless_the_flip_was_asked_for_too(self):
        scene = stalled()
        job = scene.job(at(10, 1), at(10, 3))
        self.assertEqual(self.verdict(scene), ("cpu", 7, job))
        scene.wait(at(10, 1.1), at(10, 3.1), job[1])
        self.assertEqual(self.verdict(scene), ("unknown", 7, job))
        self.assertIn("the display or its driver may have held it up", self.explain(scene, 12))

    def test_a_frame_that_was_ready_for_most_of_its_missed_vblanks_is_unknown(self):
        scene = stalled(awaited=True)
        job = scene.job(at(10, 1), at(11, 1), awaited=True)
        self.assertEqual(self.verdict(scene), ("unknown", 7, job))

    def test_a_late_interrupt_is_not_blamed_on_the_program(self):
        scene = Scene().display(counts([1] * 9), after=0).display(counts([1] * 5, 12)).draw(range(10), awaited=True)
        scene.event(at(10, 8), 1010)
        scene.vblank(at(10), 1010, lag=8_010_000)
        job = scene.job(at(10, 9), at(11, 1), awaited=True)
        self.assertEqual(self.verdict(scene), ("unknown", 7, job))
        self.assertIn("the interrupt for the frame before came 8.00ms late", self.explain(scene, 12))

    def test_a_bystander_is_not_picked(self):
        for awaited in False, True:
            for jobs in ([(at(9, 5), at(13, 9))], [(at(n, 4), at(n, 9)) for n in range(19)]):
                scene = stalled(awaited=awaited)
                job = scene.job(at(13, 1), at(13, 3), awaited=awaited)
                for submit, end in jobs:
                    scene.job(submit, end, OTHER, ring="compute")
                self.assertEqual(self.verdict(scene), ("cpu", 7, job), (awaited, len(jobs)))

    def test_a_bystander_is_not_picked_if_the_display_is_drawn_without_the_gpu(self):
        scene = Scene().display(counts([1] * 10 + [4] + [1] * 5)).draw(range(19), task=OTHER)
        self.assertEqual(self.verdict(scene), ("unknown", None, None))

    def test_a_workers_wait_for_a_bystander_does_not_count(self):
        scene = stalled(awaited=True)
        job = scene.job(at(13, 1), at(13, 3), awaited=True)
        _, seqno = scene.job(at(10, 1), at(13, 8), OTHER, ring="compute")
        scene.wait(at(10, 2), at(13, 8.1), seqno, ("kworker/u8:2", 31))
        self.assertEqual(self.verdict(scene), ("cpu", 7, job))

    def test_a_compositor_that_waits_for_a_clients_fence_is_gpu_bound_by_that_job(self):
        scene = stalled(awaited=True)
        client = scene.job(at(10, 0.5), at(13, 1), OTHER)
        scene.wait(at(10, 1), at(13, 1.1), client[1], APP)
        scene.job(at(13, 2), at(13, 4), awaited=True)
        self.assertEqual(self.verdict(scene), ("gpu", 50, client))

    def test_a_compositor_that_may_have_polled_a_clients_fence_is_unknown(self):
        scene = stalled(awaited=True).draw(range(10), task=OTHER, ring="compute")
        scene.job(at(10, 0.5), at(13, 1), OTHER, ring="compute")
        job = scene.job(at(13, 2), at(13, 4), awaited=True)
        self.assertEqual(self.verdict(scene), ("unknown", 7, job))

    def test_each_of_two_displays_gets_its_own_job(self):
        scene = stalled(awaited=True)
        job = scene.job(at(10, 1), at(13, 5), awaited=True)
        scene.display(counts([1] * 19), 1, start=at(0, 5), file=FILE + 0x400)
        for vblank in range(19):
            _, seqno = scene.job(at(vblank, 6), at(vblank, 8), OTHER, ring="compute")
            scene.wait(at(vblank, 6.1), at(vblank, 8.1), seqno, ("kworker/u8:2", 31))
        self.assertEqual(self.late(scene, "crtc", "bound", "ctx", "seqno"), [(0, "gpu", *job)])

    def test_a_slow_pace_is_late_if_its_jobs_take_longer_than_a_period(self):
        for end, expected in (4, []), (15, [(1, "gpu")] * 20):
            scene = Scene().display(counts([2] * 20))
            for vblank in range(0, 40, 2):
                scene.job(at(vblank, 1), at(vblank, end), awaited=True)
            self.assertEqual(self.late(scene, "missed_vblanks", "bound"), expected)

    def test_a_long_pause_is_late_if_a_job_lasted_through_it(self):
        scene = Scene().display(counts([1] * 10 + [200, 1])).draw(range(10), awaited=True)
        scene.job(at(10, 1), at(209, 5), awaited=True)
        self.assertEqual(self.late(scene, "number", "missed_vblanks", "bound", "after_pause"), [(12, 199, "gpu", 0)])

    def test_without_vblanks_a_job_that_fills_a_long_frame_makes_it_no_pause(self):
        scene = Scene().draw(range(10), awaited=True)
        for vblank in counts([1] * 10 + [200, 1]):
            scene.event(at(vblank), 0)
        scene.job(at(10, 1), at(209, 5), awaited=True)
        self.assertEqual(self.displays(scene, "missed", "frame_max_ns"), [(None, 2000 * MS)])
        self.assertIn("took 2.00s: job 5:11 of app (7) executed for 1.99s", self.explain(scene, "worst"))

    def test_a_long_pause_is_late_if_the_thread_never_slept(self):
        for state, other, expected in ("R", HOG, [(12, 199, "cpu")]), ("S", IDLE, []):
            scene = Scene().display(counts([1] * 10 + [200, 1])).draw(range(10))
            scene.job(at(209, 1), at(209, 3))
            scene.switch(at(0), IDLE, "R", APP)
            scene.switch(at(10, 0.5), APP, state, other)
            scene.switch(at(209), other, "R", APP)
            scene.switch(at(211), APP, "S", IDLE)
            self.assertEqual(self.late(scene, "number", "missed_vblanks", "bound"), expected)

    def test_the_selection_keeps_the_numbers(self):
        scene = stalled()
        scene.job(at(10, 1), at(13, 5))
        frames = self.table(scene, "frames", "--comm app --from 5.095 --to 5.155")
        self.assertEqual([row.number for row in frames], [11, 12, 13])
        [display] = self.table(scene, "displays", "--from 5.095 --to 5.155")
        self.assertEqual((display.device, display.vblanks, display.frames, display.missed), ("card0", 6, 3, 3))
        self.assertEqual(self.table(scene, "frames", "--comm other"), [])


class Explain(FramesTest):
    def preempted(self, hog=HOG):
        scene = stalled()
        scene.job(at(13, 1), at(13, 3))
        scene.switch(at(0), IDLE, "R", APP)
        scene.add(at(10, 0.1), "tracing_mark_write", "B|7|physics", APP, 1)
        scene.switch(at(10, 2), APP, "R", hog)
        scene.switch(at(13), hog, "S", APP)
        scene.add(at(13, 0.5), "tracing_mark_write", "E|7", APP, 1)
        scene.switch(at(19), APP, "S", IDLE)
        return scene

    def test_a_cpu_bound_frame_names_who_preempted_its_thread_and_the_marker(self):
        scene = self.preempted()
        self.assertEqual(self.explain(scene, 12).splitlines()[0],
                         "Frame 12 on CRTC 0 took 40.0ms and missed 3 vblanks because the CPU was late: "
                         "app (7) was preempted by backup (99) for 28.0ms in 'physics'.")
        parts = outputs.rows(self.explain(scene, 12, "--format csv"))
        self.assertEqual([parts[0][name] for name in ("side", "reason", "duration_ns", "by_pid", "marker")],
                         ["cpu", "preempted", 28 * MS, 99, "physics"])
        self.assertEqual(sum(part.duration_ns for part in parts if part.side == "cpu"), 31 * MS)
        self.assertEqual(self.explain(scene, "worst"), self.explain(scene, 12))

    def parts(self, scene, frame=12):
        """In milliseconds, without those of a microsecond."""
        parts = outputs.rows(self.explain(scene, frame, "--format csv"))
        self.assertEqual(sum(part.duration_ns for part in parts), 40 * MS)
        return [(part.side, part.reason, round(part.duration_ns / MS, 1)) for part in parts if part.duration_ns > 10_000]

    def test_the_parts_add_up_to_the_frame_also_where_a_thread_waits_for_an_earlier_job(self):
        scene = stalled(awaited=True)
        client = scene.job(at(9, 5), at(13, 1), OTHER)
        scene.wait(at(10, 1), at(13, 1.1), client[1], APP)
        scene.job(at(13, 2), at(13, 4), awaited=True)
        self.assertEqual(self.parts(scene), [("gpu", "exec", 31), ("display", "flip", 6), ("gpu", "exec", 2),
                                             ("cpu", "host", 0.9), ("cpu", "sync", 0.1)])
        self.assertIn("of miner (50) executed for 31.0ms of this frame", self.explain(scene, 12))

    def preempted_by(self, tasks):
        """The thread runs for 7 ms, and then each of six tasks has its CPU for 4 ms."""
        scene = stalled()
        scene.job(at(13, 1), at(13, 3))
        scene.switch(at(0), IDLE, "R", APP)
        for n, (old, new) in enumerate(zip([APP, *tasks], [*tasks, APP])):
            scene.switch(at(10, 7 + 4 * n), old, "R", new)
        scene.switch(at(19), APP, "S", IDLE)
        return scene

    def test_one_of_many_culprits_is_not_given_the_time_of_all(self):
        scene = self.preempted_by([("cc1", 200 + n) for n in range(6)])
        self.assertIn("app (7) was preempted by cc1 for 24.0ms.", self.explain(scene, 12))
        self.assertEqual({part.by_pid: part.duration_ns for part in outputs.rows(self.explain(scene, 12, "--format csv"))
                          if part.by_comm}, {200 + n: 4 * MS for n in range(6)})
        scene = self.preempted_by([(f"task{n}", 200 + n) for n in range(6)])
        self.assertRegex(self.explain(scene, 12), r"app \(7\) was preempted for 24.0ms, 4.00ms of that by task\d \(20\d\)\.")

    def test_a_marker_is_not_given_time_from_outside_it(self):
        for end, expected in (15, "24.0ms."), (25, "24.0ms, mostly in 'physics'."), (31, "24.0ms in 'physics'."):
            scene = self.preempted_by([("cc1", 200 + n) for n in range(6)])
            scene.add(at(10, 1), "tracing_mark_write", "B|7|physics", APP, 2)
            scene.add(at(10, end), "tracing_mark_write", "E|7", APP, 2)
            self.assertIn("by cc1 for " + expected, self.explain(scene, 12))

    def test_a_wait_for_an_idle_cpu_is_not_called_a_preemption(self):
        for state, words, name in ("S", "(wake-up latency) for 28.0ms", "<wake-up delay>"), ("R", "quota) for 29.0ms", "<idle>"):
            scene = stalled()
            scene.job(at(13, 1), at(13, 3))
            scene.switch(at(0), IDLE, "R", APP)
            scene.switch(at(10, 1), APP, state, IDLE)
            scene.add(at(10, 2), "sched_waking", "comm=app pid=7 prio=120 target_cpu=001", cpu=1)
            scene.switch(at(13), IDLE, "R", APP)
            scene.switch(at(19), APP, "S", IDLE)
            self.assertIn(words, self.explain(scene, 12))
            causes = outputs.rows(self.sh("grtrace report -i scene.txt --by idle_cause --format csv").stdout)
            self.assertEqual([cause.by_comm for cause in causes if cause.reason == "preempted"], [name])

    def test_a_flip_that_is_held_up_names_a_job_that_filled_its_ring_meanwhile(self):
        for ring, expected in ("gfx", "a job of miner (50), which executed on the same ring for 34.0ms"), ("compute", "its driver"):
            scene = stalled(awaited=True)
            scene.job(at(10, 1), at(10, 3), awaited=True)
            scene.job(at(10, 5), at(13, 9), OTHER, ring=ring)
            self.assertIn(expected, self.explain(scene, 12))
            self.assertEqual(self.parts(scene)[0][:2], ("display", "flip"))

    def test_a_preempted_worker_is_found(self):
        scene = stalled(awaited=True)
        _, seqno = scene.job(at(10, 1), at(10, 3))
        scene.switch(at(0), IDLE, "R", APP)
        scene.switch(at(10, 1.2), APP, "S", WORKER)
        scene.switch(at(10, 1.3), WORKER, "R", HOG)
        scene.switch(at(13, 1), HOG, "S", WORKER)
        scene.wait(at(13, 1.1), at(13, 1.2), seqno)
        scene.switch(at(14, 0.1), WORKER, "I", APP)
        self.assertIn("kworker/u8:1 (30) was preempted by backup (99)", self.explain(scene, 12))

    def test_a_job_that_ends_late_because_the_drivers_worker_is_preempted_is_no_gpu_time(self):
        signaller = "kworker/1:0", 29
        for woken_ms, bound, expected in ((3, "cpu", "kworker/1:0 (29) was preempted by backup (99) for 28.0ms before"),
                                          (30, "gpu", "of app (7) executed for 30.0ms")):
            scene = stalled(awaited=True)
            scene.job(at(10, 1), at(13, 1.01), awaited=True)
            scene.switch(at(0), signaller, "I", APP)
            scene.switch(at(10, 1.05), APP, "S", WORKER)
            scene.switch(at(10, 1.2), WORKER, "D", HOG)
            for time, waker, flags, task in (at(10, woken_ms), HOG, "d.h2.", signaller), \
                                            (at(13, 1.02), signaller, "d..2.", WORKER):
                scene.add(time, "sched_waking", f"comm={task[0]} pid={task[1]} prio=120 target_cpu=001", waker, 1, flags)
            scene.switch(at(13, 1), HOG, "S", signaller)
            scene.switch(at(13, 1.03), signaller, "I", WORKER)
            scene.switch(at(14, 0.1), WORKER, "I", APP)
            self.assertEqual(self.late(scene, "bound"), [(bound,)])
            self.assertIn(expected, self.explain(scene, 12))

    def test_a_gpu_bound_frame_names_who_delayed_its_job(self):
        scene = stalled(awaited=True)
        scene.job(at(10, 0.5), at(13, 1), OTHER)
        _, seqno = scene.job(at(10, 1), at(13, 3), start=at(13, 1), awaited=True)
        found = json.loads(self.explain(scene, 12, "--format json"))
        self.assertEqual(found["sentence"],
                         "Frame 12 on CRTC 0 took 40.0ms and missed 3 vblanks because the GPU was late: "
                         f"job 5:{seqno} of app (7) waited 30.0ms for the jobs of miner (50)")
        self.assertEqual((found["frame"]["bound"], found["job"]["seqno"], found["culprits"][0]["by_comm"]),
                         ("gpu", seqno, "miner"))
        self.assertEqual(outputs.rows(self.explain(scene, 12, "--format csv --table culprits"))[0].by_comm, "miner")

    def test_other_frames_are_told_as_what_they_are(self):
        scene = self.preempted()
        self.assertIn("took 10.0ms and was on time", self.explain(scene, 5))
        self.assertIn("has no frame time", self.explain(scene, 1))
        self.assertIn("lists its 17", self.sh("grtrace explain -i scene.txt --frame 18", 1).stderr)
        for words in "--frame 0", "--frame x", "--frame 3 5:1":
            self.sh(f"grtrace explain -i scene.txt {words}", 2)

    def test_names_stay_text_and_no_address_is_shown(self):
        self.write("scene.txt", self.preempted(("\x1b[2Jhog", 99)).text())
        for command in "frames", "frames --table frames", "explain --frame 12":
            for form in "text", "csv", "json":
                text = self.sh(f"grtrace {command} -i scene.txt --format {form}").stdout
                self.assertNotRegex(text, f"\x1b|{FILE:x}|{FILE}")


class Recordings(FramesTest):
    def fetch(self, name):
        if not TRACES.exists():
            self.skipTest("../shared/data is absent")
        return self.write(name, (TRACES / name).read_bytes())

    def test_kmscube_matches_the_counts_in_its_events(self):
        text = self.sh("trace-cmd report " + self.fetch("kmscube-vblank-7.3.dat")).stdout
        seqs = [int(seq) for seq in re.findall(r"delivered: file=0x\w+, crtc=0, seq=(\d+)", text)]
        self.assertEqual(len(seqs), 60)
        self.assertEqual([row.missed_vblanks for row in self.table("kmscube-vblank-7.3.dat", "frames")],
                         [None] + [now - before - 1 for before, now in zip(seqs, seqs[1:])])
        self.assertEqual(self.displays(self.write("report.txt", text), "frames", "missed"),
                         [(60, seqs[-1] - seqs[0] - 59)])
        self.assertEqual(self.displays("kmscube-vblank-7.3.dat", "vblanks", "period_ns"),
                         [(text.count("drm_vblank_event:"), 13_334_426)])

    def test_kmscube_under_a_cpu_hog_and_under_gpu_load(self):
        self.assertRegex(self.explain("kmscube-cpu-hog.dat", "worst"),
                         r"because the CPU was late: kmscube \(\d+\) was preempted by hog ")
        number, _ = max(((row.number, row.frame_ns) for row in self.table("kmscube-gpu-load.dat", "frames")
                         if row.bound == "gpu"), key=lambda frame: frame[1])
        self.assertRegex(self.explain("kmscube-gpu-load.dat", number),
                         r"because the GPU was late: job \S+ of kmscube .* for the jobs of gl-load ")

    def test_the_parts_of_each_late_frame_add_up_to_its_time(self):
        for row in self.table("kmscube-gpu-load.dat", "frames"):
            if row.missed_vblanks:
                parts = outputs.rows(self.explain("kmscube-gpu-load.dat", row.number, "--format csv"))
                self.assertEqual(sum(part.duration_ns for part in parts), row.frame_ns)
                if row.missed_vblanks > 1:
                    self.assertEqual(parts[0].by_comm, "gl-load")

    def test_the_vr_trace_has_two_displays_and_no_flips(self):
        self.assertEqual([(row.crtc, row.vblanks, round(row.period_ns / MS, 2), row.skipped_vblanks, row.frames, row.missed)
                          for row in self.table(self.fetch("gpuvis-amdgpu-v7.dat"), "displays")],
                         [(0, 34, 16.66, 0, None, None), (1, 213, 11.17, 0, None, None)])


class Hints(HostTest):
    def test_each_suggested_command_works_as_it_is_printed(self):
        command, shown = "grtrace frames -i kmscube-gpu-load.dat", []
        for _ in range(2):
            command = self.sh(command).stdout.partition("  See: ")[2].splitlines()[0]
            shown.append(self.sh(command).stdout)
        self.assertRegex(shown[0], "^Frame 10 on CRTC 0")
        self.assertRegex(shown[1], "^Job 1:495 of kmscube")
