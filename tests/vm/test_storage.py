# SPDX-License-Identifier: GPL-2.0
"""Streaming to disk: long recordings, lost events and full disks."""
import os
import re
import shutil
import signal
import struct
import zlib
from pathlib import Path

from guest import TOP, GuestTest, sh
from outputs import check_job


class Storage(GuestTest):
    def small_disk(self, size):
        Path("disk").mkdir()
        self.mount(f"-t tmpfs -o size={size} none", self.folder / "disk")

    def test_a_recording_outgrows_its_buffer(self):
        sh("grtrace record --buffer 256K -- grtrace-sim --jobs 4000 --exec-us 1500")
        self.assertGreater(Path("trace.dat").stat().st_size, 2 * 2 * 256 << 10)
        self.assertEqual(self.summary()["quality"]["lost_events"], 0)
        self.checked_jobs(4000)

    def test_a_recording_ends_with_its_checksum(self):
        sh("grtrace record -- grtrace-sim --jobs 300 --exec-us 100")
        data = Path("trace.dat").read_bytes()
        self.assertEqual(data[-32:], struct.pack("<HHIQ12sI", 0x7267, 0, 0, 16, b"grtrace-crc", zlib.crc32(data[:-32])))

    def test_lost_events_are_counted_exactly_and_spoil_no_job(self):
        with self.recording("--buffer", "16K", "--level", "summary") as recorder:
            recorder.send_signal(signal.SIGSTOP)
            sh("grtrace-sim --jobs 1000 --exec-us 100")
            recorder.send_signal(signal.SIGCONT)
        jobs, lost = self.jobs(), self.summary()["quality"]["lost_events"]
        begin_mark_lost = "grtrace: begin" not in sh("trace-cmd report").stdout
        self.assertGreater(lost, 500)
        self.assertEqual(len(jobs) + lost, 1000 + begin_mark_lost)
        self.assertIn(f"{lost} events were lost", recorder.said)
        log = {truth.key: truth for truth in self.sim_log()}
        for job in jobs:
            check_job(self, job, log[job.key])

    def test_a_disk_that_fills_up_still_gets_a_whole_file(self):
        self.small_disk("1500k")
        said = sh("grtrace record -o disk/t.dat -- sh -c 'grtrace-sim --jobs 4000 --exec-us 100; "
                  "touch ended'", status=1).stderr
        self.assertRegex(said, "stopped early: No space left on device; free some disk space")
        self.assertEqual((os.listdir("disk"), Path("ended").exists()), (["t.dat"], True))
        summary = self.summary("disk/t.dat")
        self.assertTrue(500 < summary["quality"]["complete"] < 4000, summary["quality"])
        self.assertIn("cut short", " ".join(summary["quality"]["warnings"]))

    def test_when_someone_else_fills_the_disk_the_parts_are_kept(self):
        self.small_disk("4m")
        recorder = self.start_recorder("-o", "disk/t.dat")
        sh("grtrace-sim --jobs 300 --exec-us 100; sleep 2; cat /dev/zero > disk/other", status=1)
        said = recorder.stderr.read()
        self.assertEqual(recorder.wait(), 1)
        sh(re.search("run: (grtrace recover .*) FILE", said)[1] + " saved.dat")
        self.assertGreater(len(self.jobs("saved.dat")), 200)
        self.assertEqual(os.listdir("disk"), ["other"])

    def test_a_file_that_cannot_be_read_back_keeps_its_parts_and_the_earlier_file(self):
        Path("t.dat").write_text("earlier")
        Path("trace-cmd").write_text(f"""#!/bin/sh -e
            {shutil.which("trace-cmd")} "$@"
            [ "$2" != -i ] || printf spoilt | dd of="$5" conv=notrunc""")
        Path("trace-cmd").chmod(0o755)
        said = sh("PATH=$PWD:$PATH grtrace record -o t.dat -- grtrace-sim --jobs 20", status=1).stderr
        self.assertRegex(said, r"t.dat was written, but cannot be read back; .* ends in \.old")
        self.assertEqual(Path("t.dat.old").read_text(), "earlier")
        sh("grtrace recover -o saved.dat " + re.search(r"parts are kept in (\S+)\. ", said)[1])
        self.checked_jobs(20, "saved.dat")

    def test_a_disk_that_is_full_already_runs_nothing(self):
        self.small_disk("64k")
        sh("cat /dev/zero > disk/other", status=1)
        said = sh("grtrace record -o disk/t.dat -- touch ran", status=1).stderr
        self.assertRegex(said, "No space left on device; free some disk space")
        self.assertEqual((os.listdir("disk"), Path("ran").exists()), (["other"], False))

    def test_a_network_file_system_takes_a_recording(self):
        path = TOP / f"build/tests/results/shared-{os.uname().release}.dat"
        self.addCleanup(path.unlink)
        self.record("ring gfx; job count=200 us=100", "-o", path)
        self.checked_jobs(200, path)
