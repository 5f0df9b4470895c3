# SPDX-License-Identifier: GPL-2.0
"""What the tests of the ioctl annotator share."""
import signal
import subprocess

from guest import sh
from outputs import Row

# From the kernel's drm.h.
VERSION = 0xc0406400
VERSION_OF_32_BITS = 0xc0246400
GET_CAP = 0xc010640c


def child_named(pid, name):
    return int(sh(["pgrep", "-P", str(pid), "-f", name]).stdout)


class Annotating:
    def annotator(self, *options, prefix=(), **popen):
        process = self.spawn([*prefix, "grtrace-bpf-annotate", *options], **popen)
        self.assertIn("tracing ioctls", process.stderr.readline())
        return process

    def stop(self, annotator, how=signal.SIGINT):
        annotator.send_signal(how)
        said = annotator.stderr.read()
        self.assertEqual(annotator.wait(120), 0, said)
        return said

    def caller(self, prefix=()):
        """A process, and a function that has it make ioctls."""
        process = self.spawn([*prefix, "ioctl-calls"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                             errors="surrogateescape")

        def call(device, request, count=1, how=64, name="caller"):
            print(device, request, count, how, name, file=process.stdin, flush=True)
            answer = map(int, process.stdout.readline().split())
            return Row(zip(["tid", "arg", "ret", "before_ns", "after_ns"], answer))
        return process, call
