# SPDX-License-Identifier: GPL-2.0
"""The rules of grtrace-files(7), for the commands that trace."""
import os
import shutil
import subprocess
from pathlib import Path

from flight import FAILURE, FlightTest, play
from guest import appears, cards, sh
from ioctls import VERSION, Annotating
from writes import CALLER, REFUSED, STRANGER, link, shared_folder, snapshot

NOBODY = 65534


class Writes(FlightTest, Annotating):
    def setUp(self):
        super().setUp()
        self.out, self.private = shared_folder(self.folder / "out"), self.folder / "private"
        (self.private / "empty").mkdir(parents=True)
        (self.private / "file").write_text("precious")
        self.before = snapshot(self.private)

    def device(self):
        sh("modprobe vgem")
        self.addCleanup(sh, "rmmod vgem")
        return cards()[-1][0]

    def swap(self, name):
        """Moves a folder away, and leaves a link to the private one."""
        (self.out / name).rename(self.out / "moved")
        link(self.out / name, self.private, STRANGER)

    def test_no_command_follows_another_users_link(self):
        for name in "file", "empty", "absent":
            link(self.out / name, self.private / name, STRANGER)
        link(self.out / "middle", self.private, STRANGER)
        before = snapshot(self.out)
        for command in ("grtrace record -o out/middle/file touch ran",
                        "grtrace record --on-error -o out/middle/new touch ran",
                        "grtrace record -o out/new --rocm-dir out/empty touch ran",
                        "grtrace record -o out/new --rocm-dir out/middle/new touch ran",
                        "grtrace recover out/empty -o out/new", "grtrace recover private -o out/middle/file",
                        "grtrace doctor --self-test -o out/middle/file -- touch ran",
                        "grtrace stats -o out/file", "grtrace stats --format prometheus -o out/middle/file",
                        "grtrace-bpf-annotate -d 1 -o out/file", "grtrace-bpf-annotate -d 1 -o out/absent",
                        "gpu-ftrace -o out/empty touch ran", "gpu-ftrace -o out/middle/new touch ran"):
            with self.subTest(command):
                self.assertRegex(sh(command, status=1).stderr, REFUSED)
        self.assertIn("not a link", sh("grtrace record -o out/file touch ran", status=1).stderr)
        self.assertEqual((snapshot(self.out), snapshot(self.private), Path("ran").exists()), (before, self.before, False))

    def test_the_callers_link_is_followed_and_a_planted_old_is_replaced(self):
        Path("out/real").mkdir()
        Path("out/real/t.dat").write_text("earlier")
        link(self.out / "own", "real", CALLER)
        link(self.out / "real/t.dat.old", self.private / "file", STRANGER)
        sh(f"SUDO_UID={CALLER} grtrace record -o out/own/t.dat -- grtrace-sim --jobs 3")
        self.checked_jobs(3, "out/real/t.dat")
        self.assertEqual((Path("out/real/t.dat.old").read_text(), snapshot(self.private)), ("earlier", self.before))

    def test_a_recording_whose_folder_becomes_a_link_can_be_recovered(self):
        Path("out/run").mkdir()
        recorder = self.start_recorder("-o", "out/run/file")
        sh("grtrace-sim --jobs 3")
        self.swap("run")
        recorder.terminate()
        self.assertRegex(recorder.stderr.read(), REFUSED)
        self.assertEqual((recorder.wait(120), snapshot(self.private)), (1, self.before))
        sh("cd out/moved/file.parts-* && grtrace recover . -o ../saved.dat")
        self.checked_jobs(3, "out/moved/saved.dat")
        self.assertEqual(os.listdir("out/moved"), ["saved.dat"])

    def test_a_flight_recorder_looks_at_its_path_for_each_file(self):
        Path("out/run").mkdir()
        recorder = self.start_recorder("--on-error", "-o", "out/run/t.dat")
        self.swap("run")
        play(FAILURE)
        self.hear(recorder, "belongs to another user")
        recorder.terminate()
        self.assertEqual((recorder.wait(120), snapshot(self.private), os.listdir("out/moved")), (1, self.before, []))

    def wrap(self, *options):
        wrapper = self.spawn(["gpu-ftrace", "-u", "nobody", *options, "--", "sh", "-c", "touch out/up; read line"],
                             stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        appears("out/up")
        return wrapper

    def finish(self, wrapper):
        print(file=wrapper.stdin, flush=True)
        said = wrapper.stderr.read()
        self.assertEqual(wrapper.wait(120), 1, said)
        return said

    def test_the_wrapper_gives_away_only_what_it_made(self):
        Path("out/run").mkdir()
        wrapper = self.wrap("--ioctls", "-o", "out/run")
        os.link(self.private / "file", "out/run/second")
        link(self.out / "run/report.txt", "/dev/null", STRANGER)
        Path("out/run/machine.txt").write_text("mine")
        self.assertIn("machine.txt was made by something else", self.finish(wrapper))
        self.assertEqual({path.name: path.lstat().st_uid for path in Path("out/run").iterdir()},
                         {"second": 0, "machine.txt": 0, "report.txt": STRANGER,
                          **dict.fromkeys(["trace.dat", "ftrace.txt", "ioctls.txt", "timeline.txt", "report.html"], NOBODY)})
        self.assertEqual((Path("out/run/machine.txt").read_text(), snapshot(self.private)), ("mine", self.before))

    def test_nor_does_it_give_away_where_a_new_link_leads(self):
        Path("out/run").mkdir()
        (self.private / "empty/trace.dat").touch()
        before = snapshot(self.private)
        wrapper = self.wrap("-o", "out/run/empty")
        self.swap("run")
        self.assertRegex(self.finish(wrapper), REFUSED)
        self.assertEqual(snapshot(self.private), before)

    def test_a_failed_run_keeps_both_earlier_folders_of_logs(self):
        sh("cd out; mkdir t.rocm t.rocm.old; echo 1 > t.rocm/amd_log_1; echo 2 > t.rocm.old/amd_log_2")
        before = snapshot(self.out)
        sh("grtrace record --rocm -o out/t ./missing", status=127)
        self.assertEqual(snapshot(self.out), before)
        Path("out/t.rocm.old/notes").touch()
        self.assertIn("cannot move the earlier", sh("grtrace record --rocm -o out/t true", status=1).stderr)
        Path("out/t.rocm.old/notes").unlink()
        self.assertEqual(snapshot(self.out), before)
        sh("grtrace record --rocm -o out/t true")
        self.assertEqual(sorted(snapshot(self.out)), [".", "t", "t.rocm.old", "t.rocm.old/amd_log_1"])

    def test_a_full_disk_leaves_each_earlier_output(self):
        self.record("ring gfx; job count=20 us=100")
        recorder = self.start_recorder("-o", "killed")
        shutil.copytree(next(self.folder.glob("killed.parts-*")), "parts")
        self.stop_recorder(recorder)
        self.mount("-t tmpfs -o size=1m none", self.out)
        sh("echo earlier > out/file; grtrace export -i trace.dat --format ctf -o out/ctf")
        sh("cat /dev/zero > out/other", status=1)
        before = snapshot(self.out)
        for command in ("grtrace export -i trace.dat -o out/file", "grtrace export -i trace.dat --format ctf -o out/ctf",
                        "grtrace stats -o out/file", "grtrace record -o out/file true", "grtrace recover parts -o out/file",
                        "gpu-ftrace -o out/new true"):
            with self.subTest(command):
                self.assertRegex(sh(command, status=1).stderr, "No space left|disk full")
                self.assertEqual(snapshot(self.out), before)
        node, call = self.device(), self.caller()[1]
        annotator = self.annotator("-o", "out/file")
        call(node, VERSION)
        self.assertRegex(annotator.stderr.read(), "No space left.*the earlier file is left")
        self.assertEqual((annotator.wait(120), snapshot(self.out)), (1, before))

    def test_the_annotator_replaces_an_earlier_file_at_its_end(self):
        node, call = self.device(), self.caller()[1]
        annotator = self.annotator("-o", "private/file")
        call(node, VERSION)
        self.assertEqual(Path("private/file").read_text(), "precious")
        self.stop(annotator)
        self.assertIn("DRM_IOCTL_VERSION", Path("private/file").read_text())
        self.assertEqual(sorted(os.listdir("private")), ["empty", "file"])
