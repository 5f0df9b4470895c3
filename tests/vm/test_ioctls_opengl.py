# SPDX-License-Identifier: GPL-2.0
"""The ioctls of a real OpenGL program, and the jobs that they submit."""
import json
import os
from pathlib import Path

import ioctl_lines
from guest import GuestTest, cards, sh


class OpenGLIoctls(GuestTest):
    def test_kmscube_has_the_ioctls_that_strace_saw_and_each_frame_is_of_an_execbuffer(self):
        [(node, _)] = cards()
        sh(f"gpu-ftrace --ioctls -o out -- {ioctl_lines.STRACE} kmscube -D {node} -c 10")
        self.assertEqual(sorted(os.listdir("out")),
                         ["ftrace.txt", "ioctls.txt", "machine.txt", "report.html", "report.txt", "timeline.txt", "trace.dat"])
        calls = ioctl_lines.calls(Path("out/ioctls.txt").read_text())
        self.assertEqual(len(ioctl_lines.check_against_strace(self, calls, self.folder)), len(calls))
        self.assertEqual([call.cmd for call in calls if call.cmd.startswith("0x")], [])
        self.assertEqual(Path("out/timeline.txt").read_text().count(" ioctl_exit "), len(calls))
        frames = [call for call in calls if call.cmd == "DRM_IOCTL_VIRTGPU_EXECBUFFER"]
        self.assertGreaterEqual(len(frames), 10)
        [job] = [job for job in self.jobs("out") if frames[5].time_ns < job.submit_ns < frames[5].exit_ns
                 and job.comm == "kmscube"]
        [found] = json.loads(sh(f"grtrace explain {job.ctx}:{job.seqno} -i out --format json").stdout)["ioctl"]
        self.assertEqual((found["cmd"], found["tid"], found["enter_ns"]),
                         (frames[5].cmd, frames[5].tid, frames[5].time_ns))
