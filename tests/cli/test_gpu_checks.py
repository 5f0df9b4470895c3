# SPDX-License-Identifier: GPL-2.0
"""The checks of 'make test-gpu' and 'make bench-gpu' pass on what an H100 recorded, and fail on faults."""
import gzip
import json
import re
import shutil
import subprocess
import unittest

from gpu import checks
from host import GRTRACE, TOP, HostTest

STAND_INS = TOP / "build/tests/cuda"
needs_stand_in = unittest.skipUnless((STAND_INS / "13/libcupti.so.13").exists(),
                                     "the stand-in needs CUPTI's headers; see tests/README.md")


class Checks(HostTest):
    def recording(self, source, fault=lambda words, text: text):
        """FAULT changes what a subcommand prints, as a fault of grtrace's would."""
        return checks.Recording(lambda *words: fault(words, self.sh(" ".join(["grtrace", *words])).stdout), source)

    def replay(self, lines):
        shutil.copytree(TOP / "build/plugins/cuda", self.folder / "plugins/cuda")
        shutil.copy(GRTRACE.parent / "plugins/grtrace-ctf", self.folder / "plugins")
        shutil.copytree(STAND_INS, self.folder / "cuda")
        self.folder.chmod(0o777)
        self.write("lines", lines)
        self.sh("LD_LIBRARY_PATH=cuda/driver:cuda/13 gpu-ftrace --kernels -o out -- cuda/program init replay=lines")
        return self.recording("out")

    def fails(self, words, check, *arguments):
        with self.assertRaisesRegex(AssertionError, words):
            check(*arguments)

    @needs_stand_in
    def test_fixed_kernels(self):
        recording = self.replay(self.read("h100/cupti-alone.csv"))
        checks.fixed(recording, [2225000] * 200)
        checks.one_process(recording, 200)
        self.fails("the median", checks.fixed, recording, [2300000] * 200)
        self.fails("the most", checks.fixed, recording, [2225000] * 199 + [2100000])
        self.fails("kernels", checks.fixed, recording, [2225000] * 201)
        self.fails("kernels", checks.one_process, recording, 100)
        recording.kernels[7]["pid"] += 1
        self.fails("processes", checks.one_process, recording, 200)
        recording.kernels[7]["submit_ns"] -= 3 * 10**6
        self.fails("times disagree", checks.fixed, recording, [2225000] * 200)

    def test_streams_and_a_graph(self):
        recording = self.recording("v2-cuda-streams.tar.gz")
        checks.streams(recording)
        checks.graph(recording)
        recording.kernels[-1]["submit_ns"] += 1
        self.fails("each launch", checks.graph, recording)
        unexplained = self.recording("v2-cuda-streams.tar.gz", lambda words, text: "" if "explain" in words else text)
        self.fails("waited for", checks.streams, unexplained)
        self.fails("no launch call", self.recording, "v2-cuda-streams.tar.gz",
                   lambda words, text: re.sub(r"\b174353874633\b", "", text))

    def test_two_processes(self):
        checks.two_processes(self.recording("v2-cuda-shared.tar.gz"))
        self.fails("the hog's blame", checks.two_processes,
                   self.recording("v2-cuda-shared.tar.gz", lambda words, text: "" if "explain" in words else text))
        self.fails("each process", checks.two_processes, self.recording("v2-cuda-streams.tar.gz"))

    def test_ranges(self):
        recording = self.recording("v2-cuda-nvtx.tar.gz")
        checks.ranges(recording)
        recording.kernels[3]["t_exec_ns"] += 1
        self.fails("each range", checks.ranges, recording)

    @needs_stand_in
    def test_pytorch_against_its_profiler(self):
        recording = self.replay(gzip.decompress(self.read("h100/cupti-training.csv.gz")))
        profile = json.loads(gzip.decompress(self.read("h100/training-10-steps.json.gz")))
        # The profile has the 1,390 kernels of ten steps.
        checks.pytorch(recording, recording.kernels[-1390].start_ns, profile)
        self.fails("beyond", checks.pytorch, recording, recording.kernels[-1389].start_ns, profile)
        for job in recording.kernels:
            job["t_exec_ns"] *= 1.1
        self.fails("time over", checks.pytorch, recording, recording.kernels[-1390].start_ns, profile)

    def test_costs(self):
        checks.launch_cost(3750, 4100)
        self.fails("a launch", checks.launch_cost, 3750, 4150)
        checks.step_cost(5680000, 5740000)
        self.fails("a step", checks.step_cost, 5680000, 5900000)

    def test_without_a_gpu_both_targets_fail(self):
        for target in "test-gpu", "bench-gpu":
            done = subprocess.run(["env", "-u", "MAKEFLAGS", "CUDA_VISIBLE_DEVICES=", "make", "-s", "-C", TOP, target],
                                  capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn("This needs an NVIDIA GPU", done.stderr)
