# SPDX-License-Identifier: GPL-2.0
"""The ioctls of the real /dev/kfd."""
import errno
from pathlib import Path

import ioctl_lines
import outputs
from guest import sh
from ioctls import Annotating
from kfd import SIM, KfdTest


class KfdIoctls(KfdTest, Annotating):
    def test_they_are_those_that_strace_saw_at_the_times_that_the_program_took(self):
        self.gpus()
        annotator = self.annotator("-o", "ioctls.txt")
        steps = outputs.rows(sh(f"{ioctl_lines.STRACE} {SIM} --script "
                                "'create thread; create gpu_id=1; update priority=3; destroy'").stdout)
        self.stop(annotator)
        sh([SIM, "--settle"])
        calls = ioctl_lines.calls(Path("ioctls.txt").read_text())
        self.assertEqual(len(ioctl_lines.check_against_strace(self, calls, self.folder)), len(calls))
        queues = [call for call in calls if call.cmd.endswith("_QUEUE")]
        self.assertEqual([(call.cmd.removeprefix("AMDKFD_IOC_"), call.ret) for call in queues],
                         [("CREATE_QUEUE", 0), ("CREATE_QUEUE", -errno.EINVAL), ("UPDATE_QUEUE", 0),
                          ("DESTROY_QUEUE", 0)])
        for call, step in zip(queues, steps):
            self.assertTrue(step.before_ns < call.time_ns < call.exit_ns < step.after_ns, (call, step))
