# SPDX-License-Identifier: GPL-2.0
"""The flight recorder when nobody watches: files, storms, disks, signals, and other programs."""
import contextlib
import os
import re
import shutil
import signal
import tempfile
import time
from pathlib import Path

from flight import FAILURE, SLOW, FlightTest, files, play
from guest import TOP, TRACEFS, instances, sh, unload, until


def status_of(process, key):
    return int(re.search(rf"^{key}:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text(), re.M)[1])


def oldest_unread_trigger():
    """Its time in seconds, on the CPU that has overwritten the most."""
    [wire] = [path for path in instances() if "grtrace_error" in (path / "set_event").read_text()
              and "grtrace_job_submit" not in (path / "set_event").read_text()]
    stats = [path.read_text() for path in wire.glob("per_cpu/*/stats")]
    return max((float(re.search(r"oldest event ts: *(\S+)", text)[1]) for text in stats
                if not re.search("^overrun: 0", text, re.M)), default=0)


class Files(FlightTest):
    def test_it_rearms_up_to_the_bound_and_replaces_nothing(self):
        Path("trace.dat").write_text("mine")
        Path("trace-3.dat").symlink_to("elsewhere")
        recorder = self.start_recorder("--on-error", "--max-files", "3", "--user", "nobody")
        names = ["trace-2.dat", "trace-4.dat", "trace-5.dat"]
        for name in names:
            play(FAILURE)
            self.hear(recorder, f"wrote {name}")
        self.assertEqual(self.ended(recorder), 0)
        self.assertIn("stopped after 3 files", recorder.said)
        log = self.sim_log()
        self.assertEqual([self.flight(name).triggers[0].key for name in names], [truth.key for truth in log])
        self.assertEqual(files(), sorted([*names, "trace.dat", "trace-3.dat"]))
        self.assertEqual((Path("trace.dat").read_text(), Path(names[0]).owner()), ("mine", "nobody"))
        # Writing one file takes no history from the next.
        flight = self.flight(names[1])
        self.assertEqual([job.key for job in self.jobs(names[1])],
                         [truth.key for truth in log[:2] if truth.finished_ns > flight.from_ns])
        self.assertLess(flight.from_ns, max(log[0].push_ns, log[1].finished_ns - 9e9))

    def test_a_storm_is_one_file_and_other_trouble_in_it_another(self):
        with self.recording("--on-error", "--rearm", "1m") as recorder:
            storm = self.background("ring gfx; touch /run/up;" + "job count=100 us=2000 error=5; wait;" * 2000,
                                    "storm")
            self.hear(recorder, "wrote trace.dat")
            play("ring sdma0; job error=14")
            self.hear(recorder, "wrote trace-2.dat")
            storm.kill()
            storm.wait()
            sh("sleep 2")
            play(FAILURE)
        self.sim_log()
        self.assertEqual(files(), ["trace-2.dat", "trace.dat"])
        self.assertGreater(self.flight()["count"], 50)
        self.assertEqual(self.flight("trace-2.dat").triggers[0].ring, "sdma0")
        self.assertRegex(recorder.said, r"\d+ more triggers")

    def test_a_storm_that_overwrites_its_triggers_is_still_one_file(self):
        with self.recording("--on-error", "--rearm", "3s") as recorder:
            storm = self.background("ring gfx; touch /run/up;" + "job count=100 us=10 error=5; wait;" * 3000, "storm")
            self.hear(recorder, "wrote trace.dat")
            # As while a large file is written.
            recorder.send_signal(signal.SIGSTOP)
            stopped = time.monotonic()
            until(lambda: oldest_unread_trigger() > stopped + 4, "triggers to be overwritten")
            recorder.send_signal(signal.SIGCONT)
            storm.kill()
            storm.wait()
        self.sim_log()
        self.assertRegex(recorder.said, "triggers came faster than they were read, and some .* were lost")
        self.assertEqual(files(), ["trace.dat"])

    def test_a_full_disk_loses_only_that_file_and_a_tight_one_gets_the_trigger(self):
        Path("disk").mkdir()
        self.mount("-t tmpfs -o size=4m none", self.folder / "disk")
        recorder = self.start_recorder("--on-error", "--keep", "10m", "-o", "disk/t")
        sh("grtrace-sim --jobs 3000 --exec-us 10; cat /dev/zero > disk/other", status=1)
        play(FAILURE, "first")
        self.assertIn("of first", self.hear(recorder, "trigger:"))
        self.hear(recorder, "No space left on device; free some disk space")
        until(lambda: os.listdir("disk") == ["other"], "the parts to go")
        os.truncate("disk/other", 3 << 20)
        play(FAILURE, "second")
        self.hear(recorder, "the disk has room for only")
        self.hear(recorder, "wrote disk/t ")
        recorder.terminate()
        self.assertEqual((self.ended(recorder), sorted(os.listdir("disk"))), (1, ["other", "t"]))
        self.assertIn("1 file could not be written", recorder.said)
        self.assertIn((self.sim_log()[-1].key, "complete"), [(job.key, job.state) for job in self.jobs("disk/t")])
        self.assertTrue(self.flight("disk/t").shortened)

    def test_a_network_file_system_has_nothing_replaced_either(self):
        shared = Path(tempfile.mkdtemp(dir=TOP / "build/tests/results"))
        self.addCleanup(shutil.rmtree, shared)
        (shared / "t.dat").write_text("mine")
        self.record(FAILURE, "--on-error", "-o", shared / "t.dat")
        self.assertEqual((sorted(os.listdir(shared)), (shared / "t.dat").read_text()), (["t-2.dat", "t.dat"], "mine"))
        self.assertEqual(self.flight(shared / "t-2.dat").triggers[0].key, self.sim_log()[0].key)

    def test_a_place_that_cannot_be_written_fails_at_the_start(self):
        self.assertIn("cannot write no/t.dat", sh("grtrace record --on-error -o no/t.dat touch ran", status=1).stderr)
        self.assertEqual(files(), [])


class Runs(FlightTest):
    def test_each_signal_ends_it_with_the_file_of_an_open_incident(self):
        for number, how in enumerate([signal.SIGINT, signal.SIGTERM, signal.SIGHUP]):
            recorder = self.start_recorder("--on-error", "-o", f"{number}.dat")
            recorder.send_signal(signal.SIGSTOP)
            play(FAILURE)
            recorder.send_signal(how)
            self.stop_recorder(recorder, signal.SIGCONT)
            self.assertEqual(self.flight(f"{number}.dat").triggers[0].key, self.sim_log()[0].key)

    def test_a_killed_run_leaves_its_files_and_the_next_cleans_up(self):
        recorder = self.start_recorder("--on-error", "--sample", "50")
        play(FAILURE)
        self.hear(recorder, "wrote")
        recorder.kill()
        recorder.wait()
        self.assertEqual({path.name.endswith("-sched"): (path / "tracing_on").read_text() for path in instances()},
                         {False: "1\n", True: "0\n"})
        self.assertEqual(len(instances()), 3)
        self.assertIn("cleaned up", self.record(FAILURE, "--on-error").stderr)
        self.assertEqual([self.flight(name).triggers[0].key for name in ("trace.dat", "trace-2.dat")],
                         [truth.key for truth in self.sim_log()])
        self.assertEqual((len(files()), sh("grtrace config sample").stdout), (2, "sampling_rate=100\n"))

    def test_a_command_outlives_the_last_file_and_keeps_its_status(self):
        script = (f"grtrace-sim --script '{FAILURE}'; while [ -n \"$(ls {TRACEFS}/instances)\" ]; do sleep 0.1; done; "
                  "exit 7")
        sh(["grtrace", "record", "--on-error", "--max-files", "1", "--", "sh", "-c", script], status=7)
        self.assertEqual(files(), ["trace.dat"])
        sh("grtrace record --on-error no-such-program", status=127)

    def test_the_duration_ends_the_command_also_after_the_last_file(self):
        began = time.monotonic()
        sh(["grtrace", "record", "--on-error", "--max-files", "1", "-d", "8", "--", "sh", "-c",
            f"grtrace-sim --script '{FAILURE}'; exec sleep 1000"])
        self.assertEqual((files(), time.monotonic() - began > 8), (["trace.dat"], True))

    def test_it_reads_nothing_while_idle_and_gives_its_memory_back(self):
        with self.recording("--on-error", "--keep", "1", "--on-slow", "3s") as recorder:
            before = status_of(recorder, "RssAnon"), status_of(recorder, "voluntary_ctxt_switches"), time.monotonic()
            play("ring gfx;" + "job count=100 us=10; wait;" * 40)
            wakeups = status_of(recorder, "voluntary_ctxt_switches") - before[1]
            self.assertLess(wakeups, 3 * (time.monotonic() - before[2]) + 10)
            self.assertLess(status_of(recorder, "RssAnon"), before[0] + 200)
            play(FAILURE)
            self.hear(recorder, "wrote")
            held = status_of(recorder, "RssAnon")
            self.assertGreater(held, before[0] + 1200)
            until(lambda: status_of(recorder, "RssAnon") < held - 1000, "the backlog to be freed")
        self.sim_log()

    def test_it_ends_with_an_error_when_another_program_turns_it_off(self):
        recorder = self.start_recorder(*SLOW)
        for instance in instances():
            # The recorder may notice the first, and remove both.
            with contextlib.suppress(OSError):
                (instance / "events/enable").write_text("0")
        self.assertEqual(self.ended(recorder), 1)
        self.assertIn("another program has turned this recorder's tracing off", recorder.said)

    def test_an_instance_that_is_in_use_for_a_moment_is_still_removed(self):
        recorder = self.start_recorder(*SLOW)
        with contextlib.ExitStack() as held:
            for instance in instances():
                held.enter_context(open(instance / "trace_marker", "w"))
            recorder.send_signal(signal.SIGINT)
            until(lambda: any((instance / "tracing_on").read_text() == "0\n" for instance in instances()), "the halt")
            time.sleep(0.5)
        self.assertEqual((self.ended(recorder), list(instances())), (0, []))

    def test_it_goes_on_when_the_driver_is_reloaded_and_owns_up_to_the_erased_buffer(self):
        play("ring gfx; job")
        with self.recording("--on-error", "-e", "gpu_scheduler") as recorder:
            unload("grtrace_sim", "gpu_sched")
            play(FAILURE)
            self.hear(recorder, "wrote")
        self.assertIn("has gone with its module", recorder.said)
        self.assertEqual(self.flight().triggers[0].key, self.sim_log()[0].key)
        self.assertIn("events were lost", " ".join(self.summary()["quality"]["warnings"]))
