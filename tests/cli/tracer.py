# SPDX-License-Identifier: GPL-2.0
"""The base of the tests of the ROCm tracer."""
import collections
import shutil
import time
import unittest

from host import GRTRACE, SANITIZER, TOP, HostTest
from traces import Trace, args

HIP = "libamdhip64.so.5"


@unittest.skipUnless((TOP / "build/plugins/rocm").exists(), "the ROCm tracer is not built; see docs/install.md")
class TracerTest(HostTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(TOP / "build/plugins/rocm", self.folder / "plugins/rocm")
        shutil.copy(GRTRACE.parent / "plugins/grtrace-ctf", self.folder / "plugins")
        if SANITIZER:
            shutil.copy(TOP / "build/sanitize-tracer/build/plugins/rocm/libgrtrace-rocm.so", self.folder / "plugins/rocm")
        shutil.copytree(TOP / "build/tests/rocm", self.folder / "rocm")
        self.folder.chmod(0o777)
        self.runs = 0

    def trace(self, command, options="--ctf", before="", status=0, drops=False):
        self.runs += 1
        self.result = self.folder / f"out{self.runs}"
        self.done = self.sh(f"{before} gpu-ftrace {options} -o {self.result} -- {command}", status)
        return Trace(self.result, drops)

    def python(self, code, **options):
        return self.trace("python3 " + self.write("script.py", "from ctypes import *\n" + code), **options)

    def printed(self):
        return [tuple(map(int, line.split())) for line in self.done.stdout.splitlines()]

    def files(self, pattern="*"):
        return sorted(path.name for path in (self.result / "CTF_trace").glob(pattern))

    def counted(self, trace):
        """The numbers that the step 'calls' passed, by process."""
        found = collections.defaultdict(list)
        for call in trace.named("hsa_status_string"):
            found[call.pid].append(int(args(call)["status"]))
        return list(found.values())

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)
