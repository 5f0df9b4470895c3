# SPDX-License-Identifier: GPL-2.0
"""The annotator as a command, by itself and under gpu-ftrace."""
import os
import signal
import subprocess
from pathlib import Path

import ioctl_lines
from guest import GuestTest, appears, cards, sh, until
from ioctls import VERSION, Annotating, child_named


class Annotate(GuestTest, Annotating):
    def setUp(self):
        super().setUp()
        sh("modprobe vgem")
        self.addCleanup(sh, "rmmod vgem")
        self.node = cards()[-1][0]

    def test_a_failure_to_start_names_its_cause_and_keeps_an_earlier_file(self):
        Path("kept").write_text("earlier")
        for command, words in [("grtrace-bpf-annotate -o kept -p 4000000", "no process 4000000"),
                               ("setpriv --bounding-set -all grtrace-bpf-annotate -o kept", "policy forbids")]:
            self.assertIn(words, sh(command, status=1).stderr)
        self.assertEqual(Path("kept").read_text(), "earlier")

    def test_it_ends_with_its_reader_and_fails_on_a_full_disk(self):
        _, call = self.caller()
        full = self.annotator("-o", "/dev/full")
        reader, writer = os.pipe()
        piped = self.annotator("-o", "-", stdout=writer)
        os.close(writer)
        call(self.node, VERSION)
        self.assertIn(b"IOCTL_ENTER", os.read(reader, 4096))
        os.close(reader)
        self.assertEqual((piped.wait(120), full.wait(120)), (0, 1))
        self.assertIn("No space left", full.stderr.read())

    def test_under_gpu_ftrace_it_outlasts_ctrl_c_for_the_commands_last_calls(self):
        wrapper = self.spawn(["gpu-ftrace", "--ioctls", "-o", "out", "--", "sh", "-c",
                              "trap '' INT; touch up; head -n 1 | ioctl-calls; exit 5"],
                             stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)
        appears("up")
        os.killpg(wrapper.pid, signal.SIGINT)
        appears("out/trace.dat")
        print(self.node, VERSION, 3, 64, "last", file=wrapper.stdin, flush=True)
        self.assertEqual(wrapper.wait(120), 5)
        self.assertEqual([one.comm for one in ioctl_lines.calls(Path("out/ioctls.txt").read_text())], ["last"] * 3)

    def test_gpu_ftrace_leaves_nothing_if_it_cannot_record_and_only_parts_if_it_is_killed(self):
        self.assertIn("leave out --ioctls",
                      sh("setpriv --bounding-set -all gpu-ftrace --ioctls -o out -- touch ran", status=1).stderr)
        sh("gpu-ftrace --ioctls -o out --level none -- touch ran", status=2)
        self.assertEqual(os.listdir(), [])
        wrapper = self.spawn(["gpu-ftrace", "--ioctls", "--", "sh", "-c", "touch up; read line"],
                             stdin=subprocess.PIPE)
        appears("up")
        program = Path(f"/proc/{child_named(wrapper.pid, 'annotate')}/exe")
        wrapper.kill()
        until(lambda: not program.exists(), "the annotator's end")
        sh("grtrace recover gpu-ftrace-*/trace.dat.parts-*")
        self.assertEqual(len(list(Path().glob("gpu-ftrace-*/trace.dat"))), 1)
