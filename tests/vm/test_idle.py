# SPDX-License-Identifier: GPL-2.0
"""Idle time under the real scheduler, in scenes that have a known culprit."""
import os
import shutil
from pathlib import Path

import idle_scenes
import outputs
from guest import TOP, GuestTest, appears, sh


def pieces(source):
    return outputs.rows(sh(f"grtrace explain -i {source} --table idle --format csv").stdout)


class Idle(GuestTest):
    def test_each_scene_gives_its_reason_its_culprit_and_its_marker(self):
        sh(["grtrace", "record", "--sched", "--", TOP / "tests/vm/idle-scenes"])
        found = pieces("trace.dat")
        idle_scenes.check(self, found, self.sim_log())
        for device in outputs.rows(sh("grtrace report -i trace.dat --by device --format csv").stdout):
            self.assertEqual(sum(piece.duration_ns for piece in found if piece.device == device.device), device.idle_ns)

    def test_a_launch_thread_that_backup_preempts_leaves_a_gap_between_kernels(self):
        shutil.copytree(TOP / "build/tests/rocm", "rocm")
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        backup = self.spawn(["taskset", "-c", "0", "chrt", "-f", "1", "grtrace-sim", "--name", "backup", "--script",
                             "touch up; receive 0; spin 200"], stdin=reader)
        appears("up")
        sh("gpu-ftrace --kernels -o out -- env LD_LIBRARY_PATH=rocm/6.3 taskset -c 0 "
           "rocm/program kernel=20 kernel=20 send=0 kernel=20", stdin=writer)
        preempted = [piece for piece in pieces("out") if (piece.reason, piece.by_comm) == ("preempted", "backup")]
        self.assertEqual({(piece.comm, piece.by_pid) for piece in preempted}, {("program", backup.pid)})
        self.assertGreater(sum(piece.duration_ns for piece in preempted), 190 * idle_scenes.MS)
        self.assertRegex(Path("out/report.txt").read_text(), r"preempted +\d+ +program +\d+ +backup")
