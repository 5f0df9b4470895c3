# SPDX-License-Identifier: GPL-2.0
"""grtrace record: how it ends, what it selects, and whom it leaves alone."""
import json
import os
import pty
import re
import shutil
import signal
from pathlib import Path

from guest import ADAPTERS, PARAMETERS, TOP, TRACEFS, GuestTest, appears, instances, sh, unload, until
from outputs import named
from writes import not_private


class Ending(GuestTest):
    def test_the_commands_output_and_status_are_passed_on(self):
        done = sh("echo in | grtrace record -- sh -c 'cat; grtrace-sim --jobs 3; exit 42'", status=42)
        self.assertEqual(done.stdout, "in\n")
        self.checked_jobs(3)
        self.assertEqual(os.listdir(), ["trace.dat"])

    def test_sigterm_finishes_the_file_and_reaches_the_command(self):
        recorder = self.spawn(["grtrace", "record", "--", "grtrace-sim", "--script",
                               "ring gfx; job count=5; wait; touch ran; sleep 600000"])
        appears("ran")
        recorder.terminate()
        self.assertEqual(recorder.wait(120), 128 + signal.SIGTERM)
        self.checked_jobs(5)

    def test_ctrl_c_on_a_terminal_finishes_the_file(self):
        pid, terminal = pty.fork()
        if not pid:
            os.execlp("grtrace", "grtrace", "record", "--", "grtrace-sim", "--script",
                      "ring gfx; job count=5; wait; touch ran; sleep 600000")
        self.addCleanup(os.close, terminal)
        appears("ran")
        os.write(terminal, b"\x03")
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 128 + signal.SIGINT)
        self.checked_jobs(5)

    def test_a_signal_during_set_up_runs_nothing_and_leaves_nothing(self):
        recorder = self.spawn(["grtrace", "record", "-b", "100M", "--", "touch", "ran"])
        until(instances, "the instance")
        recorder.send_signal(signal.SIGINT)
        self.assertEqual((recorder.wait(120), os.listdir()), (128 + signal.SIGINT, []))

    def test_duration_ends_the_recording_and_the_command(self):
        sh("grtrace record --duration 0.5 -- sleep 600")
        begin, end = named(self.events(), "print")
        self.assertGreaterEqual(end.stamp - begin.stamp, 500_000_000)
        # The stop is rounded up by a millisecond.
        self.assertTrue(begin.stamp + 500_000_000 <= end.stop_ns <= end.stamp + 1_000_000, end)
        self.assertEqual((end.clock, end.lost), ("mono", 0))

    def test_no_gpu_activity_is_said_and_the_file_kept(self):
        self.assertRegex(sh("grtrace record -d 100ms").stderr, "no GPU jobs.*grtrace doctor")
        self.assertEqual(self.summary()["jobs"], 0)

    def test_the_next_start_cleans_up_after_a_killed_run_and_its_data_is_recovered(self):
        recorder = self.start_recorder("--level", "verbose", "-o", "killed.dat")
        sh("grtrace-sim --jobs 3 --name rare")
        until(lambda: sum(path.read_bytes().count(b"rare") for path in self.folder.glob("*.parts-*/cpu*")) == 6,
              "pages that are far from full to be saved")
        self.assertIn("still being recorded", sh("grtrace recover *.parts-*", status=1).stderr)
        recorder.kill()
        recorder.wait()
        self.assertEqual(len(instances()), 1)
        self.assertIn("Left over", sh("grtrace status").stdout)
        said = sh("grtrace record true").stderr
        self.assertEqual((instances(), (PARAMETERS / "level").read_text()), ([], "normal\n"))
        command = re.search("run: (grtrace recover .*)", said).group(1)
        self.assertIn("would be removed", sh("cd *.parts-*; grtrace recover . -o inside.dat", status=1).stderr)
        self.assertIn("cut short", sh(command + " -o saved.dat").stderr)
        self.assertNotIn("No events were lost", sh("grtrace report -i saved.dat").stdout)
        self.checked_jobs(3, "saved.dat")
        self.assertEqual(sorted(os.listdir()), ["saved.dat", "trace.dat"])

    def test_each_killed_run_gets_its_own_name_and_last_events_and_nothing_is_overwritten(self):
        Path("sub").mkdir()
        earlier = {"b.dat": "1", "b.dat.old": "2", "mine": "3", "mine.old": "4"}
        for name, text in earlier.items():
            Path(name).write_text(text)
        recorders = [self.start_recorder("-o", name) for name in ("sub/a.dat", "b.dat", "b.dat", "c.dat")]
        # Stopped recorders save nothing, so the jobs are only in the kernel's buffers.
        for recorder in recorders:
            recorder.send_signal(signal.SIGSTOP)
        sh("grtrace-sim --jobs 3")
        for recorder in recorders:
            recorder.kill()
            recorder.wait()
        sh("set -e; grtrace recover c.dat.parts-* -o mine; for p in *.parts-* sub/*; do grtrace recover $p; done")
        earlier["mine.old-2"] = earlier.pop("mine")
        self.assertEqual({name: Path(name).read_text() for name in earlier}, earlier)
        recovered = ["sub/a.dat", "b-2.dat", "b-3.dat", "mine"]
        self.assertCountEqual(map(str, Path().rglob("*")), [*earlier, *recovered, "sub"])
        jobs = self.checked_jobs(3, "mine")
        for name in recovered:
            self.assertEqual((self.jobs(name), not_private(Path(name))), (jobs, []))

    def test_signals_that_mean_nothing_to_a_recorder_do_not_end_it(self):
        recorder = self.start_recorder()
        for number in signal.SIGUSR1, signal.SIGUSR2, signal.SIGPIPE, signal.SIGIO, signal.SIGRTMIN:
            recorder.send_signal(number)
        sh("grtrace-sim --jobs 3")
        self.stop_recorder(recorder, signal.SIGALRM)
        self.checked_jobs(3)

    def test_bad_requests_name_the_cause_and_keep_the_earlier_file(self):
        Path("trace.dat").write_text("precious")
        for options, status, message in [
                ("-e nosuch true", 1, "no event matches 'nosuch'.*trace-cmd list"),
                ("-e sched_switch -f 'nofield > 1' true", 1, "accepts the filter.*Field not found"),
                ("--level verbose -C sundial true", 1, "no clock 'sundial'.*mono"),
                ("-l no_such_function true", 1, "no loaded module and matches no function"),
                ("-o /dev/null true", 1, "cannot be a trace file"),
                ("-o /dev/stdout true > /run/redirected", 1, "not a link"),
                ("-o no/such/folder.dat true", 1, "No such file.*-o"),
                ("./missing", 127, "cannot run ./missing")]:
            with self.subTest(options):
                self.assertRegex(sh("grtrace record " + options, status).stderr, message)
                self.assertEqual((os.listdir(), Path("trace.dat").read_text()), (["trace.dat"], "precious"))
        sh("grtrace record true")
        self.assertEqual(Path("trace.dat.old").read_text(), "precious")


class Selection(GuestTest):
    def test_other_events_are_added_with_their_filters(self):
        sh("grtrace record -e sched:sched_process_exec -e sched_switch -f 'prev_comm == \"chosen\"' "
           "-- grtrace-sim --name chosen --jobs 3 --exec-us 50000")
        self.checked_jobs(3)
        events = self.events()
        self.assertIn("grtrace-sim", named(events, "sched_process_exec")[-1].filename)
        self.assertEqual({event.prev_comm for event in named(events, "sched_switch")}, {"chosen"})

    def test_a_filter_on_our_events_leaves_whole_jobs_and_is_declared(self):
        self.record("ring gfx; job count=3; job us=900000; job", "-f", "t_exec_ns > 800000000")
        self.assertEqual([(job.seqno, job.state) for job in self.jobs()], [(4, "complete")])
        self.assertIn("was filtered", sh("grtrace report -i trace.dat").stdout)

    def test_a_filter_on_the_name_means_the_owners_and_hidden_symbols_are_said(self):
        self.set("/proc/sys/kernel/kptr_restrict", "2", back="0")
        said = sh("""grtrace record -e grtrace:grtrace_job_complete -f 'comm != "batch"' \
                     -e timer:hrtimer_start -- sh -c 'grtrace-sim --name batch --jobs 20
                     grtrace-sim --name game --jobs 5'""").stderr
        self.assertEqual([(job.comm, job.state) for job in self.jobs()], [("game", "complete")] * 5)
        self.assertIn("kptr_restrict=1", said)

    def test_functions_are_limited_to_a_module_and_globs(self):
        self.record("ring gfx; job count=2", "--functions", "grtrace-sim,drm_sched_entity_push*")
        self.checked_jobs(2)
        text = sh("trace-cmd report").stdout
        seen = re.findall(r"function: +(\S+)", text)
        ours = {line.split()[2] for line in sh("grep -F '[grtrace_sim]' /proc/kallsyms").stdout.splitlines()}
        self.assertEqual((seen.count("drm_sched_entity_push_job"), seen.count("run_job")), (2, 2))
        self.assertLessEqual(set(seen) - {"drm_sched_entity_push_job"}, ours)

    def test_the_file_is_labelled_with_its_own_clock(self):
        clock = re.search(r"\[(.*)]", (TRACEFS / "trace_clock").read_text())[1]
        self.set(TRACEFS / "trace_clock", "counter", back=clock)
        sh("grtrace record -C boot true")
        self.assertIn('"boot" [clock]', sh("trace-cmd dump --options").stdout)

    def test_an_unload_that_erases_the_buffer_is_reported(self):
        with self.recording("-e", "gpu_scheduler") as recorder:
            sh("grtrace-sim --jobs 3")
            unload("grtrace_sim", "gpu_sched")
        self.assertIn("was unloaded", recorder.said)
        self.assertTrue(self.summary()["quality"]["lost_uncounted"])


class Markers(GuestTest):
    def test_every_recorder_gets_applications_markers_and_none_passes_for_ours(self):
        self.found = None  # the top buffer grows for good once it is used
        (TRACEFS / "trace").write_text("")
        self.addCleanup(sh, "grtrace stop --discard")
        sh("grtrace start")
        killed, flight = self.start_recorder("-o", "killed.dat"), self.start_recorder("--on-error", "-o", "flight.dat")
        forged = "grtrace: end lost=7 cut=1 filtered=1"
        with self.recording():
            killed.kill()
            killed.wait()
            for text in "hello\n", forged, f"two\n  app-1 [000] 1.000000: tracing_mark_write: {forged}":
                (TRACEFS / "trace_marker").write_text(text)
            sh("grtrace-sim --jobs 2")
            flight.send_signal(signal.SIGUSR1)
            until(Path("flight.dat").exists, "the flight recorder's file")
        self.stop_recorder(flight)
        sh("grtrace recover killed.dat.parts-*; trace-cmd report -N -t > trace.txt")
        self.assertRegex(Path("trace.txt").read_text(), rf"-{os.getpid()} .* tracing_mark_write: +hello\n")
        for source in "-i trace.dat", "-i trace.txt", "-i flight.dat", "-i killed.dat", "":
            rows = [row for row in json.loads(sh(f"grtrace timeline {source} --format json").stdout)
                    if row["event"] == "tracing_mark_write" and not row["detail"].startswith("grtrace: ")]
            self.assertEqual([row["detail"][:16] for row in rows], ["hello", "application: grt", "two   app-1 [000"], source)
        for source in "trace.dat", "trace.txt", None:
            quality = self.summary(source)["quality"]
            self.assertEqual((quality["lost_events"], quality["warnings"]), (0, []), source)
        self.assertEqual((TRACEFS / "trace").read_text().count("tracing_mark_write: hello"), 1)

    def test_without_the_modules_the_kernel_copies_them_if_it_can(self):
        self.found = None
        unload(*ADAPTERS, "grtrace")
        self.mount("-t tmpfs none", f"/lib/modules/{os.uname().release}/updates")
        shutil.copy(TOP / "build/grtrace", ".")
        write = f"echo hello >{TRACEFS}/trace_marker; echo 'grtrace: end lost=7 cut=1 key=0' >{TRACEFS}/trace_marker"
        self.addCleanup(sh, "grtrace stop --discard")
        said = sh(f'set -e; ./grtrace start; ./grtrace record sh -ec "{write}; grtrace-sim --jobs 2"; ./grtrace stop').stderr
        # A stopped instance must not make the writes fail.
        sh(["sh", "-ec", write])
        if not (TRACEFS / "options/copy_trace_marker").exists():
            self.assertIn("trace_marker writes are not recorded", said)
            return
        for source in "trace.dat", None:
            timeline = sh(["grtrace", "timeline", *(["-i", source] if source else [])]).stdout
            self.assertEqual((timeline.count("hello"), timeline.count("lost=7")), (1, 1), timeline)
            quality = self.summary(source)["quality"]
            self.assertEqual(quality["lost_events"], 0)
            self.assertNotIn("cut short", str(quality["warnings"]))


class Neighbours(GuestTest):
    def test_someone_elses_tracing_is_not_disturbed(self):
        theirs = TRACEFS / "instances/grtrace-1"
        theirs.mkdir()
        self.addCleanup(theirs.rmdir)
        self.found = None  # the top buffer grows for good once it is used
        self.set(TRACEFS / "events/sched/sched_process_exit/enable", "1", back="0")
        for buffer in TRACEFS, theirs:
            (buffer / "trace_marker").write_text("keep me")
        (theirs / "events/grtrace/grtrace_job_complete/enable").write_text("1")
        self.set(TRACEFS / "options/markers", "0", back="1")

        def settings():
            names = "set_event", "tracing_on", "trace_clock", "buffer_size_kb", "trace_options"
            return [(buffer / name).read_text() for buffer in (TRACEFS, theirs) for name in names]

        before = settings()
        self.record("ring gfx; job count=4", "-e", "sched:sched_process_exit", "-b", "2M")
        sh("grtrace start && grtrace stop --discard")
        self.checked_jobs(4)
        self.assertEqual(settings(), before)
        for buffer in TRACEFS, theirs:
            self.assertIn("keep me", (buffer / "trace").read_text())
        self.assertEqual((theirs / "trace").read_text().count("grtrace_job_complete"), 4)

    def test_two_recorders_each_get_every_job_and_the_level_lasts_for_both(self):
        first = self.start_recorder("-o", "a.dat", "--level", "verbose")
        with self.recording("-o", "b.dat", "--level", "verbose"):
            self.assertEqual(sh("grtrace status").stdout.count("Recording:"), 2)
            sh("grtrace-sim --jobs 20")
            self.stop_recorder(first)
            self.assertEqual((PARAMETERS / "level").read_text(), "verbose\n")
        self.assertEqual(self.checked_jobs(20, "a.dat"), self.jobs("b.dat"))
        both = sh("grtrace report -i a.dat -i b.dat").stdout
        self.assertIn("\n\n20 GPU jobs", both)

    def test_tracefs_is_found_anywhere_or_nowhere_and_no_mount_is_left(self):
        hide = "umount -l /sys/kernel/tracing /sys/kernel/debug"
        for name, mounts in [("elsewhere", f"{hide}; mkdir 'a b'; mount -t tracefs none 'a b'"),
                             ("hidden", "mount -t tmpfs none /sys/kernel/tracing"),
                             ("debugfs only", "umount -l /sys/kernel/tracing"),
                             ("nowhere", hide)]:
            with self.subTest(name):
                sh(["unshare", "--mount", "sh", "-ec", f"""{mounts}; cat /proc/mounts > before
                    grtrace record -- grtrace-sim --jobs 2; cmp before /proc/mounts"""])
                self.checked_jobs(2)
                self.assertIn('"mono" [clock]', sh("trace-cmd dump --options").stdout)
