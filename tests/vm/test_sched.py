# SPDX-License-Identifier: GPL-2.0
"""--sched: the scheduler's events, in a buffer of their own, and the displays'."""
import os
import re
import shutil
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import outputs
from guest import ADAPTERS, PARAMETERS, TOP, TRACEFS, GuestTest, instances, loaded, sh, unload, until
from outputs import named

LOAD = TOP / "build/tests/bin/grtrace-load"
SCHED = {"sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup_new", "sched:sched_migrate_task",
         "task:task_newtask"}
VBLANKS = {"drm:drm_vblank_event", "drm:drm_vblank_event_queued", "drm:drm_vblank_event_delivered"}
SHOW_EVENTS = f"grep -H . {TRACEFS}/instances/*/set_event > enabled"
# Prints the ids of a thread that lives for a while, as it and as the host see them.
THREAD = """import os, threading, time
def show():
    print(open("/proc/thread-self/status").read(), flush=True)
    time.sleep(1)
threading.Thread(target=show).start()"""


def enabled():
    """What SHOW_EVENTS found in the GPU events' instance, and in the scheduler's."""
    lines = [line.split("/set_event:") for line in Path("enabled").read_text().splitlines()]
    return ({event for path, event in lines if not path.endswith("-sched") and not event.startswith("grtrace")},
            {event for path, event in lines if path.endswith("-sched")})


def marks(events, word):
    return [event for event in events if event.event == "print" and f"grtrace: {word}" in event.body]


def breaks(events):
    """The switches that do not go on from their CPU's last one, though no mark says that any is missing."""
    running, found = {}, []
    for event in events:
        if marks([event], "sched_stop"):
            running.pop(event.cpu, None)
        elif event.event == "sched_switch":
            if running.get(event.cpu, event.prev_pid) != event.prev_pid:
                found.append(event)
            running[event.cpu] = event.next_pid
    return found


class Choice(GuestTest):
    def test_defaults_and_switches(self):
        sh("grtrace-sim --jobs 1")
        on, off = (VBLANKS, SCHED), (set(), set())
        for number, (command, expected) in enumerate([
                ("gpu-ftrace", on), ("gpu-ftrace --no-sched", off), ("grtrace record", off),
                ("grtrace record --sched --level summary", off),
                ("grtrace record --sched -e sched_process_exit", (VBLANKS, SCHED | {"sched:sched_process_exit"})),
                ("grtrace record -e sched_switch", ({"sched:sched_switch"}, set()))]):
            said = sh(f"{command} -o out{number} -- sh -c '{SHOW_EVENTS}'").stderr
            self.assertEqual(enabled(), expected, command)
            self.assertEqual(bool(re.search(r"scheduler: \d+ events in .*iB, 0 lost", said)), bool(expected[1]), said)
            self.assertEqual("--sched has no effect" in said, "summary" in command)

    def test_the_modules_own_summary_level_turns_them_off(self):
        self.set(PARAMETERS / "level", "summary", back="normal")
        sh(f"grtrace record --sched -- sh -c '{SHOW_EVENTS}'")
        self.assertEqual(enabled(), (set(), set()))

    def test_a_filter_on_switches_is_applied_and_said(self):
        said = sh("grtrace record --sched -e sched_switch -f 'prev_comm == \"sleep\"' -- sleep 0.1").stderr
        self.assertEqual({event.prev_comm for event in named(self.events(), "sched_switch")}, {"sleep"})
        self.assertIn("the scheduler's events were filtered", said)

    def test_a_filter_on_migrations_is_said_too(self):
        said = sh("grtrace record --sched -e sched_migrate_task -f 'pid == 1' -- true").stderr
        self.assertIn("the scheduler's events were filtered", said)

    def test_drm_may_load_during_the_recording_and_cannot_unload(self):
        sh("modprobe -r grtrace_sim gpu_sched drm", status=None)
        if (TRACEFS / "events/drm").exists():
            self.skipTest("drm is built in, or in use")
        with self.recording("--sched") as recorder:
            sh("grtrace-sim --jobs 1")
            until(lambda: "drm_vblank_event" in (instances()[0] / "set_event").read_text(), "the vblank events")
            sh("grtrace-sim --jobs 5; modprobe -r grtrace_sim gpu_sched; rmmod drm", status=1)
            self.assertEqual((loaded("gpu_sched"), loaded("drm")), (False, True))
        self.assertNotIn("erased", recorder.said)
        self.assertIn("drm_vblank_event_delivered", sh("trace-cmd report -E").stdout)
        self.assertEqual([job.state for job in self.jobs()][-5:], ["complete"] * 5)


class Recording(GuestTest):
    def assert_no_gpu_loss(self, path="trace.dat"):
        quality = self.summary(path)["quality"]
        self.assertEqual((quality["lost_events"], quality["lost_uncounted"]), (0, False))
        return " ".join(quality["warnings"])

    def test_the_default_has_switches_waits_and_markers_in_one_buffer(self):
        self.found = None  # the top buffer grows for good once it is used
        said = sh(f"gpu-ftrace -o out -- sh -c 'echo hello > {TRACEFS}/trace_marker; grtrace-sim --jobs 20; "
                  f"{LOAD} 1000 switch'").stderr
        self.checked_jobs(20, "out")
        self.assertEqual(self.assert_no_gpu_loss("out"), "")
        events = self.events("out/trace.dat")
        self.assertEqual(breaks(events), [])
        self.assertGreaterEqual(sum(event.prev_comm == "grtrace-load" for event in named(events, "sched_switch")), 1000)
        self.assertEqual([event.body.strip() for event in named(events, "tracing_mark_write")], ["hello"])
        self.assertTrue(named(events, "sync_wait_enter"))
        saved = sum(len(named(events, name.split(":")[1])) for name in SCHED)
        saved += len(marks(events, "threads") + marks(events, "sched_stop"))
        self.assertIn(f"scheduler: {saved} events", said)

    def test_the_texts_of_gpu_ftrace_are_not_buried_in_switches(self):
        sh("gpu-ftrace --rocm-level 0 -o few -- grtrace-sim --jobs 3")
        said = sh(f"gpu-ftrace -b 16M -o many -- sh -c 'grtrace-sim --jobs 3; {LOAD} 150000 switch'").stderr
        self.assertIn("ftrace.txt leaves out", said)
        texts = [Path(name).read_text() for name in ("few/timeline.txt", "few/ftrace.txt", "many/ftrace.txt")]
        self.assertEqual([(text.count("job_complete"), "sched_switch" in text) for text in texts],
                         [(3, False), (3, True), (3, False)])

    def test_a_storm_of_switches_costs_no_gpu_event(self):
        with self.recording("--sched", "--buffer", "64K") as recorder:
            sh(f"{LOAD} 200 switch; sleep 0.3")
            recorder.send_signal(signal.SIGSTOP)
            sh(f"taskset -c 0 {LOAD} 8000 switch & taskset -c 1 {LOAD} 8000 switch & grtrace-sim --jobs 60; wait")
            recorder.send_signal(signal.SIGCONT)
        self.checked_jobs(60)
        events = self.events()
        lost = int(re.search(r"scheduler: .*, (\d+) lost", recorder.said)[1])
        self.assertGreater(lost, 20000)
        self.assertRegex(self.assert_no_gpu_loss(), f"^the scheduler's buffer overwrote {lost} of its events")
        gaps = marks(events, "sched_stop")[:-1], marks(events, "sched_resume")
        self.assertEqual([{mark.cpu for mark in some} for some in gaps], [{0, 1}] * 2)
        self.assertEqual(breaks(events), [])

    def test_a_recorder_that_keeps_running_saves_more_than_its_buffer_holds(self):
        said = sh(f"grtrace record --sched --buffer 512K --clock boot -- {LOAD} 15000 switch").stderr
        self.assertRegex(said, r"scheduler: \d+ events in 1.\d MiB, 0 lost")
        self.assertEqual(breaks(self.events()), [])

    def test_lost_gpu_events_are_still_counted_and_flagged(self):
        with self.recording("--sched", "--buffer", "16K") as recorder:
            recorder.send_signal(signal.SIGSTOP)
            sh("grtrace-sim --jobs 300 --exec-us 100")
            recorder.send_signal(signal.SIGCONT)
        events = self.events()
        kept = sum(event.event.startswith("job_") for event in events)
        lost = self.summary()["quality"]["lost_events"]
        # The begin mark and the two ends of a wait may be among them.
        self.assertTrue(kept < 1500 <= kept + lost <= 1503, (kept, lost))
        self.assertIn("EVENTS DROPPED", sh("trace-cmd report").stdout)

    def test_no_state_is_known_while_the_recorder_finishes(self):
        hog = self.spawn("taskset -c 1 sha1sum /dev/zero".split())
        sh("grtrace record --sched -- taskset -c 0 grtrace-sim --jobs 1")
        events = self.events()
        last_ns = max(event.stamp for event in events if event.event.startswith("sched_"))
        [row] = outputs.rows(sh(f"grtrace report -i trace.dat --by thread --pid {hog.pid} --format csv").stdout)
        self.assertGreater(row.running_ns, 0)
        stops = [mark.stamp for mark in marks(events, "sched_stop")]
        self.assertLessEqual(row.running_ns + row.preempted_ns, max([last_ns, *stops]) - events[0].stamp)
        # Listing the threads takes long on a large machine, and must not overwrite the last switches.
        self.assertEqual([last_ns < mark.stamp for mark in marks(events, "threads")][-1:], [True])
        self.assertEqual([stamp < marks(events, "threads")[-1].stamp for stamp in stops], [True])

    def test_a_small_disk_goes_to_the_gpu_events(self):
        Path("disk").mkdir()
        self.mount("-t tmpfs -o size=4m none", self.folder / "disk")
        said = sh(f"grtrace record --sched -o disk/t.dat -- sh -c '{LOAD} 20000 switch; "
                  "grtrace-sim --jobs 3500 --exec-us 20'").stderr
        self.assertIn("scheduler events are no longer saved: No space left on device", said)
        self.assertEqual([job.state for job in self.jobs("disk/t.dat")], ["complete"] * 3500)
        self.assertRegex(self.assert_no_gpu_loss("disk/t.dat"), "^scheduler events were not saved to the end")

    def test_a_limit_on_file_size_goes_to_the_gpu_events(self):
        said = sh(f"prlimit --fsize={400 << 10} grtrace record --sched -- sh -c '{LOAD} 10000 switch; grtrace-sim --jobs 50'").stderr
        self.assertIn("writing the trace without them", said)
        self.checked_jobs(50)

    def test_a_killed_run_is_recovered_with_its_switches(self):
        recorder = self.start_recorder("--sched")
        sh(f"grtrace-sim --jobs 10; {LOAD} 500 switch; sleep 1")
        recorder.kill()
        recorder.wait()
        killed_ns = time.monotonic_ns()
        sh("grtrace-sim --jobs 5")
        _, sched = instances()
        self.assertEqual((sched / "tracing_on").read_text(), "0\n")
        self.assertLess(int((sched / "buffer_size_kb").read_text()), 16)
        sh("grtrace recover trace.dat.parts-*")
        self.checked_jobs(15)
        events = self.events()
        self.assertGreaterEqual(len(named(events, "sched_switch")), 500)
        self.assertEqual((breaks(events), marks(events, "sched_resume"), os.listdir()), ([], [], ["trace.dat"]))
        self.assertEqual([mark.stamp < killed_ns for mark in marks(events, "sched_stop")], [True, True])

    def test_without_the_modules_jobs_keep_their_names_among_many_threads(self):
        sh("grtrace-sim --jobs 1")
        unload(*ADAPTERS, "grtrace")
        self.mount("-t tmpfs none", f"/lib/modules/{os.uname().release}/updates")
        shutil.copy(TOP / "build/grtrace", ".")
        # Setting the size empties the kernel's table of names, as many threads would.
        size = TRACEFS / "saved_cmdlines_size"
        sh(f"./grtrace record --sched -- sh -c 'grtrace-sim --name early --jobs 3; echo $(cat {size}) > {size}'")
        self.assertEqual([job.comm for job in self.jobs()], ["early"] * 3)
        self.assertEqual(breaks(self.events()), [])

    def test_a_thread_that_has_ended_in_a_pid_namespace_is_known(self):
        status = sh(["grtrace", "record", "--sched", "--", "unshare", "-pf", sys.executable, "-Sc", THREAD]).stdout
        (pid, inner_pid), (tid, inner_tid) = (re.search(rf"{key}:\t(\d+)\t(\d+)", status).groups()
                                              for key in ("NStgid", "NSpid"))
        lists = " ".join(mark.body for mark in marks(self.events(), "threads"))
        self.assertIn(f" {pid}:{inner_pid},{tid}:{inner_tid}", lists)
        rows = outputs.rows(sh(f"grtrace timeline -i trace.dat --pid {pid} --format csv").stdout)
        self.assertTrue([row for row in rows if row.event == "sched_switch" and row.pid == int(tid)])


class Live(GuestTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(sh, "grtrace stop --discard")

    def timeline(self):
        return outputs.rows(sh("grtrace timeline --format csv").stdout)

    def test_the_live_buffer_has_them_before_and_after_stop(self):
        sh(f"grtrace start --sched; grtrace-sim --jobs 10; {LOAD} 200 switch")
        self.assertRegex(sh("grtrace status").stdout, r"scheduler: 4.0 MiB per CPU.* 0 lost")
        jobs = self.checked_jobs(10, None)
        for _ in range(2):
            self.assertGreaterEqual(sum("prev_comm=grtrace-load" in (row.detail or "") for row in self.timeline()), 200)
            self.assertEqual((self.jobs(None), self.summary(None)["quality"]["warnings"]), (jobs, []))
            sh("grtrace stop")
        self.assertEqual((instances()[1] / "set_event").read_text(), "")

    def test_a_storm_overwrites_no_job(self):
        sh(f"grtrace start --sched --buffer 64K; taskset -c 0 grtrace-sim --name early --jobs 30; taskset -c 1 {LOAD} 4000 switch")
        self.checked_jobs(30, None)
        quality = self.summary(None)["quality"]
        self.assertEqual(quality["lost_events"], 0)
        self.assertRegex(" ".join(quality["warnings"]), "^the scheduler's buffer overwrote")
        # The other CPU's old switches are left out, since this one's are gone.
        self.assertEqual([row for row in self.timeline() if "prev_comm=early" in (row.detail or "")], [])

    def test_a_storm_that_goes_on_does_not_overtake_the_reader(self):
        sh("grtrace start --sched --buffer 128K; grtrace-sim --jobs 1")
        for cpu in "01":
            storm = self.spawn(["taskset", "-c", cpu, LOAD, "200000", "switch"], start_new_session=True)
            self.addCleanup(os.killpg, storm.pid, signal.SIGKILL)
        stats = [instances()[1] / f"per_cpu/cpu{cpu}/stats" for cpu in "01"]
        until(lambda: all("overrun: 0" not in path.read_text().splitlines() for path in stats), "both buffers to wrap")
        rows = [row for row in self.timeline() if row.event == "sched_switch"]
        # Each switch from a thread follows a switch to it, and both pairs of threads are there.
        switches = [re.search(r"prev_pid=(\d+).* next_pid=(\d+)", row.detail).groups() for row in rows]
        running, unannounced = Counter(), 0
        for prev, following in switches:
            unannounced += not running[prev]
            running = running - Counter([prev]) + Counter([following])
        self.assertLessEqual(unannounced, 2)
        counts = Counter(row.pid for row in rows if "prev_comm=grtrace-load" in row.detail)
        self.assertEqual(len(counts), 4, counts)
        self.assertGreater(len(switches), 1000)

    def test_the_time_of_a_reading_is_unknown_in_the_next(self):
        sh(f"grtrace start --sched --buffer 512K; taskset -c 0 {LOAD} 8000 switch")
        hog = self.spawn("taskset -c 1 sha1sum /dev/zero".split())
        sh("taskset -c 0 grtrace-sim --jobs 1; grtrace report; sleep 0.3; grtrace stop")
        rows = self.timeline()
        gaps = [(word, row.time_ns) for row in rows for word in ("stop", "resume") if f"sched_{word}" in (row.detail or "")]
        (_, paused_ns), (_, resumed_ns), (_, stopped_ns) = gaps[-3:]
        self.assertEqual([word for word, _ in gaps[-3:]], ["stop", "resume", "stop"])
        self.assertTrue([row for row in rows if row.event == "sched_switch" and resumed_ns < row.time_ns < stopped_ns])
        [row] = outputs.rows(sh(f"grtrace report --by thread --pid {hog.pid} --format csv").stdout)
        self.assertGreaterEqual(row.unknown_ns, resumed_ns - paused_ns)

    def test_a_full_temporary_folder_costs_only_the_scheduler_events(self):
        Path("tmp").mkdir()
        self.mount("-t tmpfs -o size=256k none", self.folder / "tmp")
        sh(f"grtrace start --sched; grtrace-sim --jobs 10; {LOAD} 2000 switch; grtrace stop")
        result = sh("TMPDIR=$PWD/tmp grtrace report --jobs --format csv")
        self.assertEqual(outputs.rows(result.stdout), self.checked_jobs(10, None))
        self.assertIn("scheduler events are left out", result.stderr)

    def test_a_newline_in_a_name_hides_no_preemption(self):
        victim = self.spawn("taskset -c 1 sha1sum /dev/zero".split())
        sh("grtrace start --sched; taskset -c 0 grtrace-sim --jobs 1")
        # The name keeps echo's newline.
        hog = self.spawn(["taskset", "-c", "1", "sh", "-c", "echo hog > /proc/$$/comm; while :; do :; done"])
        time.sleep(1.5)
        sh("taskset -c 0 grtrace-sim --jobs 1; grtrace stop")
        [row] = outputs.rows(sh(f"grtrace report --by thread --pid {victim.pid} --format csv").stdout)
        self.assertEqual(row.by_tid, hog.pid, row)
        self.assertGreater(row.by_ns, 500e6, row)
