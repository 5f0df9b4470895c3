# SPDX-License-Identifier: GPL-2.0
"""Idle time: the gaps on a device, and what the next job or its thread was doing."""
import gzip
import json
import random
import re
import shutil
from collections import Counter

import idle_scenes
import outputs
import profiles
import torch_profile
from host import TOP, HostTest
from kfd_scenes import ns
from stories import job

US, MS = 1000, 10**6
ZERO = 100 * 10**9
COLUMNS = "device,from_ns,to_ns,duration_ns,reason,pid,tid,comm,by_pid,by_comm,marker"
TASKS = {"game": 10, "hog": 20, "other": 30, "backup": 40, "loader": 50, "swapper": 0}


def at(ms):
    return None if ms is None else ZERO + round(ms * MS)


def run(name, comm, times, ring="gfx", device="card", waits=(), without=(), **more):
    """A job of stories.py that @comm's own thread submits. Times are in milliseconds."""
    return [(time, comm if event.endswith("submit") else "swapper", 1, event, fields.replace("=card", f"={device}"))
            for time, event, fields in job(name, comm, ring, [*map(at, times)],
                                           [(fence, at(a), at(b)) for fence, a, b in waits], **more)
            if not event.endswith(without)]


def brief(name, comm, submit, start, end, **more):
    return run(name, comm, [submit, start, start, end, end], **more)


def switch(ms, out, state, into):
    return [(at(ms), out, 0, "sched_switch", f"prev_comm={out} prev_pid={TASKS[out]} prev_prio=120 prev_state={state} "
             f"==> next_comm={into} next_pid={TASKS[into]} next_prio=120")]


def wake(ms, by, whom):
    return [(at(ms), by, 0, "sched_waking", f"comm={whom} pid={TASKS[whom]} prio=120 target_cpu=000")]


def marker(ms, comm, text):
    return [(at(ms), comm, 0, "tracing_mark_write", text)]


def fence_wait(begin, end, comm):
    return [(at(ms), comm, 0, f"grtrace_sync_wait_{edge}",
             f"ctx=0 seqno=0 time_ns={at(ms)} ring_id=0 waiter=thread pid={TASKS[comm]} fence_ctx=77 fence_seqno=1")
            for ms, edge in ((begin, "enter"), (end, "exit"))]


def lost(ms):
    return [(at(ms), None, 1, None, None)]


def text(*stories):
    return "".join(
        f"{comm}-{TASKS[comm]} [00{cpu}] d..2. {time // 10**9}.{time % 10**9:09}: {event}: {fields}\n" if event else
        f"CPU:{cpu} [LOST 5 EVENTS]\n"
        for time, comm, cpu, event, fields in sorted((event for story in stories for event in story), key=lambda event: event[0]))


class IdleTest(HostTest):
    def csv(self, command):
        return outputs.rows(self.sh(f"grtrace {command} --format csv").stdout)

    def pieces(self, source, options=""):
        """Whatever the input, the report has the same sums, and they are the devices' idle times."""
        pieces = self.csv(f"explain -i {source} {options} --table idle")
        by_reason, by_device, ends = Counter(), Counter(), {}
        for piece in pieces:
            self.assertEqual(piece.duration_ns, piece.to_ns - piece.from_ns)
            self.assertLessEqual(ends.get(piece.device, 0), piece.from_ns)
            ends[piece.device] = piece.to_ns
            by_reason[piece.reason] += piece.duration_ns
            by_device[piece.device] += piece.duration_ns
        self.assertEqual({row.reason: row.duration_ns for row in self.csv(f"report -i {source} {options} --by idle")}, by_reason)
        self.assertEqual(sum(row.duration_ns for row in self.csv(f"report -i {source} {options} --by idle_cause")),
                         sum(by_reason.values()))
        if not options:
            self.assertEqual({row.device: row.idle_ns for row in self.csv(f"report -i {source} --by device") if row.idle_ns},
                             by_device)
        return pieces

    def scene(self, *stories, options="", columns=("reason", "comm")):
        """From, to, and those columns where they are not empty."""
        return [((piece.from_ns - ZERO) / MS, (piece.to_ns - ZERO) / MS, *filter(None, map(piece.get, columns)))
                for piece in self.pieces(self.write("scene.txt", text(*stories)), options)]


class Jobs(IdleTest):
    def test_a_gap_belongs_to_the_job_that_starts_next_on_any_ring(self):
        self.assertEqual(
            self.scene(brief("2:1", "game", 0, 0, 10), brief("4:1", "hog", 5, 8, 12, ring="sdma0"),
                       brief("2:2", "game", 20, 30, 31), brief("4:2", "hog", 24, 25, 26, ring="sdma0")),
            [(12, 24, "host", "hog"), (24, 25, "launch", "hog"), (26, 30, "launch", "game")])

    def test_a_dependency_names_the_process_until_its_job_completes(self):
        self.assertEqual(
            self.scene(brief("2:1", "game", 0, 0, 10), brief("4:1", "other", 1, 1, 30, ring="vcn", device="igpu"),
                       brief("2:2", "game", 12, 32, 33, waits=[("4:1", 13, 31)]),
                       brief("2:3", "game", 33, 41, 42, waits=[("900:1", 33, 40)]), columns=("reason", "by_pid", "by_comm")),
            [(10, 12, "host"), (12, 13, "launch"), (13, 30, "dependency", 30, "other"), (30, 32, "launch"),
             (33, 40, "dependency"), (40, 41, "launch")])

    def test_the_hand_over_from_a_job_on_the_same_device_is_no_dependency(self):
        self.assertEqual(
            self.scene(run("4:1", "other", [0, 0, 0, 10, 11], ring="vcn"), brief("2:1", "game", 1, 13, 14, waits=[("4:1", 2, 12)])),
            [(10, 13, "launch", "game")])

    def test_a_wait_that_the_trace_cannot_place_is_not_called_a_launch(self):
        self.assertEqual(
            self.scene(brief("2:1", "game", 0, 0, 10),
                       run("2:2", "game", [12, 40, 41, 42, 42], waits=[("4:1", 13, 39)], without=("enter", "exit"))),
            [(10, 12, "host", "game"), (12, 40, "unknown", "game"), (40, 41, "launch", "game")])

    def test_a_job_with_no_start_may_have_been_running(self):
        self.assertEqual(
            self.scene(brief("2:1", "game", 0, 0, 10), run("4:1", "hog", [14, 15, None, None, 20], ring="vcn"),
                       brief("2:2", "game", 30, 30, 31), run("4:2", "hog", [40, 41, None, None, 50], ring="vcn")),
            [(10, 14, "host", "hog"), (14, 15, "launch", "hog"), (15, 20, "unknown", "game"), (20, 30, "host", "game")])

    def test_a_job_that_hangs_keeps_the_device_busy(self):
        self.assertEqual(
            self.scene(brief("2:1", "game", 0, 0, 10), run("4:1", "hog", [15, 15, 15], ring="vcn"),
                       brief("2:2", "game", 30, 30, 31), brief("2:3", "game", 40, 40, 41)),
            [(10, 15, "host", "hog"), (15, 30, "unknown", "game"), (31, 40, "unknown", "game")])

    def test_a_job_from_before_the_trace_may_have_run_until_its_end(self):
        self.assertEqual(
            self.scene(brief("2:1", "game", 0, 0, 10), brief("2:2", "game", 20, 20, 21),
                       run("4:9", "hog", [None, None, None, 25, 25], ring="vcn"), brief("2:3", "game", 30, 30, 31),
                       columns=["reason"]),
            [(10, 20, "unknown"), (21, 25, "unknown"), (25, 30, "host")])

    def test_a_job_that_was_killed_in_the_scheduler_never_ran(self):
        self.assertEqual(
            self.scene(brief("2:1", "game", 0, 0, 10), run("4:1", "hog", [12, None, None, None, 18], status=-3),
                       brief("2:2", "game", 20, 20, 21)),
            [(10, 20, "host", "game")])

    def test_only_the_time_around_lost_events_is_unknown(self):
        self.assertEqual(
            self.scene(*(brief(f"2:{n + 1}", "game", 10 * n, 10 * n, 10 * n + 1) for n in range(4)), lost(15), columns=["reason"]),
            [(1, 10, "host"), (11, 20, "unknown"), (21, 30, "host")])

    def test_no_gap_of_a_thinned_recording_is_blamed_on_a_thread(self):
        self.assertEqual({piece.reason for piece in self.csv("explain -i v1-thinned.dat --table idle")}, {"unknown"})
        self.assertNotIn("Idle time", self.sh("grtrace report -i v1-thinned.dat").stdout)

    def test_the_time_between_two_inputs_is_unknown(self):
        self.write("a.txt", text(brief("2:1", "game", 0, 0, 1), brief("2:2", "game", 5, 5, 6)))
        self.write("b.txt", text(brief("2:7", "game", 50, 51, 52)))
        self.assertEqual([(piece.duration_ns, piece.reason) for piece in self.pieces("a.txt -i b.txt")],
                         [(4 * MS, "host"), (44 * MS, "unknown"), (MS, "launch")])

    def test_a_selection_chooses_pieces_and_makes_no_new_gap(self):
        scene = brief("2:1", "game", 0, 0, 10), brief("4:1", "hog", 15, 15, 20), brief("2:2", "game", 30, 30, 31)
        self.assertEqual(self.scene(*scene, options="--comm game"), [(20, 30, "host", "game")])
        self.assertEqual(self.scene(*scene, options="--from 100.022 --to 100.024"), [(22, 24, "host", "game")])
        piece, = self.pieces("scene.txt", "--relative --pid 20")
        self.assertEqual((piece.from_ns, piece.to_ns), (10 * MS, 15 * MS))
        self.assertIn("none of the trace's 3 jobs", self.sh("grtrace explain -i scene.txt --table idle --pid 1", 1).stderr)

    def test_random_jobs_leave_the_gaps_that_a_bitmap_has(self):
        chance, jobs, busy = random.Random(1), [], set()
        for n in range(300):
            submit = chance.randrange(3000)
            start = submit + chance.randrange(40)
            end = start + chance.randrange(1, 12)
            busy.update(range(start, end))
            jobs.append(brief(f"{2 * n + 2}:1", "game", submit, start, end, ring=chance.choice(["gfx", "vcn", "sdma0"])))
        self.assertEqual([ms for a, b, *_ in self.scene(*jobs) for ms in range(int(a), int(b))],
                         sorted(set(range(min(busy), max(busy))) - busy))

    def test_the_pieces_of_stored_recordings_add_up(self):
        for source in ("v1-scenes.dat", "v1-flight.dat", "v1-hung.dat", "v2-bounds.dat", "v1-i915-hog.dat", "stock-6.12.dat",
                       "stock-7.3.perf.txt", "stock-virtio.dat", "v1-buffers.dat", "v2-cuda-streams.tar.gz"):
            with self.subTest(source=source):
                self.pieces(source)


class Threads(IdleTest):
    SCENE = [switch(0, "swapper", "R", "game"), brief("2:1", "game", 1, 1, 10),
             marker(12, "game", "B|10|draw, \"all\""), switch(14, "game", "R+", "backup"), switch(94, "backup", "S", "game"),
             marker(95, "game", "E|10"), switch(96, "game", "S", "loader"), wake(100, "loader", "game"),
             switch(100, "loader", "S", "game"), switch(101, "game", "D", "loader"), wake(107, "loader", "game"),
             switch(107, "loader", "S", "game"), fence_wait(108, 111, "game"), brief("2:2", "game", 112, 113, 114),
             switch(115, "game", "S", "swapper")]

    def test_each_state_of_the_thread_is_a_piece(self):
        name = 'draw, "all"'
        self.assertEqual(
            self.scene(*self.SCENE, columns=("reason", "by_pid", "by_comm", "marker")),
            [(10, 12, "running"), (12, 14, "running", name), (14, 94, "preempted", 40, "backup", name), (94, 95, "running", name),
             (95, 96, "running"), (96, 100, "sleeping", 50, "loader"), (100, 101, "running"), (101, 107, "io", 50, "loader"),
             (107, 108, "running"), (108, 111, "sync"), (111, 112, "running"), (112, 113, "launch")])

    def test_a_range_that_is_open_when_the_trace_ends_counts_unless_its_end_may_be_lost(self):
        scene = (switch(0, "swapper", "R", "game"), marker(0.5, "game", "B|10|step"), brief("2:1", "game", 1, 1, 10),
                 brief("2:2", "game", 12, 12, 20), marker(22, "game", "B|10|load"), marker(24, "game", "E"),
                 brief("2:3", "game", 30, 30, 31), switch(32, "game", "S", "swapper"))
        self.assertEqual(self.scene(*scene, columns=["marker"]), [(10, 12, "step"), (20, 22, "step"), (22, 24, "load"), (24, 30, "step")])
        self.assertEqual([piece for piece in self.scene(*scene, lost(11), columns=["marker"]) if piece[2:]], [(22, 24, "load")])

    def test_a_time_inside_a_gap_has_the_threads_that_submit(self):
        self.write("scene.txt", text(*self.SCENE))
        options = "-i scene.txt --from 100.090 --to 100.098"
        row, = self.csv(f"report --by thread {options}")
        self.assertEqual((row.tid, row.jobs, row.preempted_ns, row.running_ns, row.sleeping_ns), (10, 0, 4 * MS, 2 * MS, 2 * MS))
        self.assertIn("--table idle", self.sh(f"grtrace explain {options}", 1).stderr)

    def test_every_format_has_the_table_and_the_text_names_the_culprit(self):
        self.write("scene.txt", text(*self.SCENE))
        explain = "grtrace explain 2:2 -i scene.txt"
        self.assertEqual(self.sh(f"{explain} --table idle --format csv").stdout.split("\n")[0], COLUMNS)
        rows = json.loads(self.sh(f"{explain} --table idle --format json").stdout)
        self.assertEqual((len(rows), ",".join(rows[0])), (12, COLUMNS))
        self.assertEqual(json.loads(self.sh(f"{explain} --format json").stdout)["idle"], rows)
        self.assertRegex(self.sh(f"{explain} --table idle").stdout, r"card +100.014000 +80.0ms +preempted +10 +10 +game +40 +backup")
        self.assertRegex(self.sh(explain).stdout, r"idle just before it started\n103ms from 100.010000 on card\n"
                         r" +80.0ms +preempted +thread 10 of game was preempted by backup \(40\), during 'draw")
        for table in "path", "reasons", "culprits", "delays", "ioctl", "ahead":
            self.assertEqual(len(self.sh(f"{explain} --table {table}").stdout.splitlines()),
                             1 + len(json.loads(self.sh(f"{explain} --table {table} --format json").stdout)))

    def test_a_culprit_is_one_cause_whichever_markers_it_interrupts(self):
        stories = [switch(0, "swapper", "R", "game"), brief("2:1", "game", 0.5, 0.5, 1)]
        for n in range(1, 31):
            stories += [marker(10 * n - 8, "game", f"B|10|frame {n}"), switch(10 * n - 7, "game", "R", "backup"),
                        switch(10 * n - 1, "backup", "S", "game"), marker(10 * n - 0.5, "game", "E|10"),
                        brief(f"2:{n + 1}", "game", 10 * n, 10 * n, 10 * n + 1)]
        top = self.summary(self.write("scene.txt", text(*stories, switch(302, "game", "S", "swapper"))))["idle"]["causes"][0]
        self.assertEqual([top[key] for key in ("reason", "by_comm", "duration_ns", "pieces", "marker")],
                         ["preempted", "backup", 180 * MS, 30, None])

    def test_the_recorded_scenes_name_their_culprits(self):
        idle_scenes.check(self, self.pieces("v2-idle.dat"), self.log("v2-idle"))

    def test_the_vr_compositor_spins_through_its_gaps(self):
        path = TOP / "../shared/data/traces/gpuvis-amdgpu-v7.dat"
        if not path.exists():
            self.skipTest("gpuvis's sample trace is not at hand")
        shutil.copyfile(path, self.folder / "vr.dat")
        pieces = self.pieces("vr.dat")
        preempted, since = [], None
        for seconds, nanos, out, state, into in re.findall(r"(\d+)\.(\d+): sched_switch:.* prev_pid=(\d+) .*prev_state=(\S+) .* next_pid=(\d+)",
                                                           self.sh("trace-cmd report -N -t vr.dat").stdout):
            if out == "25155":
                since = int(seconds + nanos) if state.startswith("R") else None
            elif into == "25155" and since:
                preempted.append((since, int(seconds + nanos)))
        own = [piece for piece in pieces if piece.reason in ("running", "preempted")]
        self.assertEqual({piece.tid for piece in own}, {25155})
        self.assertEqual(sum(piece.duration_ns for piece in own if piece.reason == "preempted"),
                         sum(max(min(piece.to_ns, to) - max(piece.from_ns, begin), 0) for piece in own for begin, to in preempted))
        first, _, culprit, *_ = self.summary("vr.dat")["idle"]["causes"]
        self.assertEqual((first["reason"], round(first["share_pct"]), culprit["by_comm"]), ("running", 99, "alsa-sink-HDMI "))


class Profile(torch_profile.Profile):
    delay = 1000000


class Kernels(IdleTest):
    def scene(self, profile):
        return [(piece.duration_ns / US, *filter(None, (piece.reason, piece.marker, piece.by_pid)))
                for piece in self.pieces(torch_profile.save(self, profile))]

    def test_a_profile_alone_tells_calls_that_wait_and_markers(self):
        profile = Profile().kernel("a", 0, 5, 100).marker("load", 200, 700).kernel("b", 900, 910, 920)
        profile.call("cudaDeviceSynchronize", 50, 130)
        self.assertEqual(self.scene(profile), [(30, "sync"), (70, "host"), (500, "host", "load"), (200, "host"), (10, "launch")])

    def test_an_event_of_another_gpu_is_a_dependency(self):
        profile = Profile().kernel("a", 0, 5, 100).kernel("elsewhere", 10, 15, 500, stream=9, device=1)
        profile.wait(30, 7, 9, profile.call("cudaEventRecord", 20)).kernel("b", 40, 510, 520)
        self.assertEqual(self.scene(profile), [(400, "dependency", 100), (10, "launch")])

    def test_a_kernel_without_its_call_has_no_thread_to_blame(self):
        self.assertEqual(self.scene(Profile().kernel("a", 0, 5, 100).work("b", 99, 300, 310)), [(200, "unknown")])

    def test_the_largest_cause_outlasts_more_markers_than_can_be_counted(self):
        profile = Profile().kernel("a", 0, 1, 2).marker("stall", 2, 900).kernel("a", 900, 901, 1000)
        for n in range(100, 20100):
            profile.marker(f"step {n}", 10 * n, 10 * n + 5).kernel("a", 10 * n + 5, 10 * n + 5, 10 * n + 10)
        profile.marker("late", 201000, 201500).kernel("a", 201500, 201500, 201501)
        idle = self.summary(torch_profile.save(self, profile))["idle"]
        self.assertEqual([(cause["marker"], cause["duration_ns"], cause["bound"]) for cause in idle["causes"][:2]],
                         [("stall", 898 * US, None), ("late", 500 * US, "lower")])
        self.assertEqual(idle["total_ns"], (899 + 5 * 20000 + 500) * US)
        self.assertEqual(len(idle["causes"]), 20)
        self.assertIn("small ones are missing", self.sh(f"grtrace report --by idle_cause -i {torch_profile.save(self, profile)}").stderr)

    def test_the_two_stalls_of_a_real_training_run_are_in_their_steps(self):
        source = "h100/training-10-steps.json.gz"
        events = json.loads(gzip.decompress(self.read(source)))["traceEvents"]
        work = sorted((event["ts"], event["ts"] + event["dur"]) for event in events
                      if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset"))
        gaps, end = [], work[0][1]
        for begin, until in work:
            gaps, end = gaps + [begin - end], max(end, until)
        by_marker = Counter()
        for piece in self.pieces(source):
            by_marker[piece.reason, piece.marker] += piece.duration_ns
        self.assertEqual({key for key, _ in by_marker.most_common(2)}, {("host", "step 3"), ("host", "step 8")})
        self.assertEqual([round(gap / 100) for gap in sorted(gaps)[-2:]], [306, 306])
        self.assertEqual(self.sh(f"grtrace explain -i {source}").stdout.count("\n30.6ms from"), 2)


class Rocm(profiles.ProfileTest, IdleTest):
    def reasons(self, source):
        return [(piece.reason, piece.duration_ns, piece.by_comm) for piece in self.pieces(source)]

    def test_a_kernel_that_is_launched_on_an_evicted_queue(self):
        self.profile("two", "200", kernel_trace=[profiles.kernel(1, 12, 12.25), profiles.kernel(2, 12.875, 13)],
                     hip_api_trace=[profiles.call("hipLaunchKernel", 11, 11.9, 11.901),
                                    profiles.call("hipLaunchKernel", 12, 12.625, 12.626)])
        self.assertEqual(self.reasons("run.txt -i two"), [("host", ns(0.375), None), ("evicted", ns(0.125), None), ("launch", ns(0.125), None)])

    def test_a_real_eviction_holds_up_a_kernel_until_the_restore(self):
        records = outputs.records(self.sh("trace-cmd report -N -t v1-kfd/trace.dat").stdout)
        restored_ns = max(row.time_ns for row in outputs.named(records, "kfd_restore") if row.pid == 188)
        for kind, rows in (("kernel_trace", [profiles.kernel(1, 54.64, 54.65, tid=188), profiles.kernel(2, 54.68, 54.69, tid=188)]),
                           ("hip_api_trace", [profiles.call("hipLaunchKernel", 11 + n, begin, begin + 0.00001, pid=188, tid=188)
                                              for n, begin in enumerate((54.63, 54.66))])):
            self.profile("two", "188", **{kind: rows})
        host, absent, launch = self.pieces(f"v1-kfd/trace.dat -i two --clock-offset rocprof=-{profiles.SLEPT}")
        self.assertEqual((host.reason, absent.reason, launch.reason), ("host", "evicted", "launch"))
        self.assertEqual((absent.from_ns, absent.to_ns), (ns(54.66), restored_ns))

    def test_a_thread_that_is_preempted_inside_its_launch_call_has_not_launched(self):
        self.profile("two", "10", kernel_trace=[profiles.kernel(1, 100, 100.125, tid=10), profiles.kernel(2, 100.875, 101, tid=10)],
                     hip_api_trace=[profiles.call("hipLaunchKernel", 11, 99.9, 99.901, pid=10, tid=10),
                                    profiles.call("hipLaunchKernel", 12, 100.25, 100.75, pid=10, tid=10)])
        self.write("sched.txt", text(switch(-200, "swapper", "R", "game"), switch(375, "game", "R", "backup"),
                                     switch(625, "backup", "S", "game"), switch(800, "game", "R", "backup"),
                                     switch(1100, "backup", "S", "game")))
        self.assertEqual(self.reasons(f"sched.txt -i two --clock-offset rocprof=-{profiles.SLEPT}"),
                         [("running", 125 * MS, None), ("launch", 125 * MS, None), ("preempted", 250 * MS, "backup"),
                          ("launch", 250 * MS, None)])
