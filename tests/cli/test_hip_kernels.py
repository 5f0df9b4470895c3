# SPDX-License-Identifier: GPL-2.0
"""gpu-ftrace --kernels with no root, on stand-ins for HIP and ROCTx. tests/rocm has them."""
import os
import shutil

import outputs
from tracer import HIP, TracerTest

# The stand-in's kernels take their times from the argument. These are ms from 0.8 s after the start.
PRELUDE = f"""
import os, sys, time
class Work(Structure):
    _fields_ = [("begin", c_uint64), ("end", c_uint64), ("queue", c_uint64), ("name", c_char_p)]
class Dim3(Structure):
    _fields_ = [(axis, c_uint32) for axis in "xyz"]
hsa, hip = CDLL("rocm/hsa/libhsa-runtime64.so.1"), CDLL("{HIP}")
zero_ns, kept = time.clock_gettime_ns(time.CLOCK_BOOTTIME) + 8 * 10**8, []
A, B, EVENT = c_void_p(0xa000), c_void_p(0xb000), c_void_p(0xe000)
def launch(name, begin_ms, end_ms, stream=None, queue=0):
    kept.append(Work(zero_ns + begin_ms * 10**6, zero_ns + end_ms * 10**6, queue, name))
    before_ns = time.monotonic_ns()
    assert not hip.hipLaunchKernel(byref(kept[-1]), Dim3(), Dim3(), None, c_size_t(0), stream)
    os.write(2, b"launch %d %d %d\\n" % (os.getpid(), before_ns, time.monotonic_ns()))
"""


class KernelsTest(TracerTest):
    def scene(self, code, release="6.3", options="--kernels"):
        return self.python(PRELUDE + code + "\nhip.hipDeviceSynchronize()", options=options,
                           before=f"LD_LIBRARY_PATH=rocm/{release}")

    def launches(self):
        return [tuple(map(int, line.split()[1:])) for line in self.done.stderr.splitlines()
                if line.startswith("launch")]


class Jobs(KernelsTest):
    def test_each_kernel_has_its_launch_and_its_gpu(self):
        for release in "5.2", "5.7", "6.3":
            self.scene("launch(b'_Z5saxpyPf', 0, 2); hip.hipSetDevice(0); launch(b'b', 3, 8)", release)
            jobs = sorted(self.jobs(self.result), key=lambda job: job.start_ns)
            self.assertEqual([(job.device, job.t_exec_ns) for job in jobs],
                             [("0000:c1:00.0", 2 * 10**6), ("0001:03:00.0", 5 * 10**6)], release)
            for job, (pid, before_ns, after_ns) in zip(jobs, self.launches()):
                self.assertTrue(before_ns < job.submit_ns < after_ns, release)
                self.assertEqual((job.pid, job.tid), (pid, pid))
        self.assertEqual(jobs[0].name, "saxpy(float*)")
        self.assertIn("GPU 1 (0000:c1:00.0)", self.done.stdout)

    def test_an_unknown_release_is_not_answered_and_the_report_says_so(self):
        for release in "5.3", "8.0":
            self.scene("launch(b'k', 0, 2, A)", release)
            job, = self.jobs(self.result)
            self.assertEqual((job.submit_ns, job.t_exec_ns), (None, 2 * 10**6))
            self.assertIn("kernels have no launch times", self.done.stderr)

    def test_a_stream_stays_one_when_hip_renumbers_its_queue(self):
        self.scene("launch(b'a', 0, 1, A, 2); launch(b'b', 1, 2, B, 1); launch(b'a', 2, 3, A, 1)\n"
                   "launch(b'null', 3, 4, None, 0); launch(b'null', 4, 5, c_void_p(1), 3)")
        self.assertEqual({(job.name, job.ring) for job in self.jobs(self.result)},
                         {("a", "stream1"), ("b", "stream2"), ("null", "stream0")})

    def test_a_kernel_waits_for_an_event_unless_that_was_captured(self):
        scene = ("launch(b'producer', 0, 50, {0}, 1); hip.hipEventRecord(EVENT, {0})\n"
                 "{1}; hip.hipStreamWaitEvent(B, EVENT, 0); launch(b'consumer', 50, 51, B, 2)")
        for stream, capture, waits in ("A", "0", True), ("None", "0", True), ("A", "hip.hipStreamBeginCapture(B, 0)", False):
            self.scene(scene.format(stream, capture))
            consumer, = (job for job in self.jobs(self.result) if job.name == "consumer")
            path = self.sh(f"grtrace explain -i {self.result} {consumer.ctx}:{consumer.seqno} --table path --format csv")
            self.assertEqual([row.duration_ns for row in outputs.rows(path.stdout)
                              if (row.reason, row.by_name) == ("fence", "producer")],
                             [50 * 10**6] * waits, path.stdout)

    def test_only_the_calls_that_give_or_await_work_are_traced(self):
        code = "hip.hipInit(0); hip.hipSetDevice(0); launch(b'k', 0, 1); hip.hipEventRecord(EVENT, A)"
        work = ["hipLaunchKernel", "hipEventRecord", "hipDeviceSynchronize"]
        self.assertEqual([call.name for call in self.scene(code).calls], work)
        self.assertEqual([call.name for call in self.scene(code, options="--kernels --hip-trace").calls],
                         ["hipInit", "hipSetDevice", *work])

    def test_a_profiler_in_the_program_is_reported(self):
        self.scene("launch(b'k', 0, 1); hip.hipDeviceSynchronize(); hip.hipRegisterTracerCallback(None)")
        self.assertIn("started a profiler of its own", self.done.stderr)


class Ranges(KernelsTest):
    def events(self, trace):
        names = {event.range_id: event.name for event in trace.named("range_begin")}
        return [(event.event, event.get("name") or names[event.range_id])
                for event in trace.events if event.event in ("range_begin", "range_end", "mark")]

    def test_both_libraries_and_a_range_that_another_thread_ends(self):
        for library in "roctx64", "rocprofiler-sdk-roctx":
            trace = self.trace(f"rocm/ranges-{library}", "--kernels")
            self.assertEqual(self.printed(), [(0,), (1,), (1,), (0,), (-1,)])
            self.assertEqual(self.events(trace), [
                ("range_begin", "epoch"), ("range_begin", "step"), ("range_begin", "forward"), ("mark", "here"),
                ("range_end", "forward"), ("range_end", "epoch"), ("range_end", "step")])

    def test_ctypes_long_names_and_deep_nesting(self):
        trace = self.python("print(int(hasattr(CDLL(None), 'roctxRangePushA')))\n"
                            "roctx = CDLL('rocm/libroctx64.so')\n"
                            "[roctx.roctxRangePushA(b'x' * 200000) for _ in range(66)]\n"
                            "[roctx.roctxRangePop() for _ in range(66)]", options="--kernels")
        self.assertEqual(self.printed(), [(0,)])
        self.assertEqual(self.events(trace), [(edge, "x" * 1020 + "...") for edge in ("range_begin", "range_end")
                                              for _ in range(64)])
        self.assertEqual([event["count"] for event in trace.named("records_dropped")], [1, 1])


class Result(KernelsTest):
    def test_the_folder_has_the_report_and_the_commands_that_it_suggests_work(self):
        self.scene("launch(b'saxpy', 0, 2)")
        self.assertEqual(sorted(os.listdir(self.result)), ["CTF_trace", "machine.txt", "report.html", "report.txt"])
        self.assertEqual(self.read(self.result / "report.txt").decode(), self.done.stdout)
        self.assertEqual(self.sh(f"grtrace report -i {self.result}").stdout, self.done.stdout)
        report, explain, view = (line.split(": ")[-1].strip() for line in self.done.stderr.splitlines()[-3:])
        self.assertIn("saxpy", self.sh(report).stdout)
        self.sh(explain)
        self.assertEqual(view, f"grtrace view {self.result}")

    def test_a_very_long_trace_is_not_analysed(self):
        self.sh("gpu-ftrace --kernels -o out -- truncate -s 300M out/CTF_trace/1_hip_activity_0")
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["CTF_trace", "machine.txt"])

    def test_a_run_with_no_kernel_says_why_that_may_be(self):
        self.trace("true", "--kernels")
        self.assertRegex(self.done.stderr, "no GPU kernel was seen.*\n.*without its CUDA tracer.*make deps-ctf")
        self.assertEqual((os.listdir(self.result), self.done.stdout), (["CTF_trace"], ""))

    def test_either_tracer_is_enough(self):
        shutil.rmtree(self.folder / "plugins/rocm")
        self.assertIn("make deps-ctf", self.sh("gpu-ftrace --kernels true", 1).stderr)
        library = self.folder / self.write("plugins/libgrtrace-cuda.so", "")
        self.trace("sh -c 'echo $CUDA_INJECTION64_PATH $NVTX_INJECTION64_PATH $LD_PRELOAD'", "--kernels",
                   "CUDA_INJECTION64_PATH=/other.so")
        self.assertEqual(self.done.stdout, f"{library} {library} {library}\n")
        self.assertIn("runs without /other.so", self.done.stderr)
        self.assertIn("without its ROCm tracer", self.sh("gpu-ftrace --ctf true", 1).stderr)

    def test_doctor_says_which_tracer_is_built_and_whether_libcupti_loads(self):
        said = self.sh("grtrace doctor", (0, 1)).stdout
        self.assertRegex(said, f"ok +the ROCm tracer .* is {self.folder}/plugins/rocm/libgrtrace-rocm.so\n"
                               "note +the CUDA tracer .* is not built.*\n +fix: run 'make deps-ctf'")
        self.write("plugins/libgrtrace-cuda.so", "")
        self.assertRegex(self.sh("GRTRACE_CUPTI=/missing.so grtrace doctor", (0, 1)).stdout,
                         "note +cannot load libcupti: /missing.so.*\n +fix: install")
        self.assertRegex(self.sh("GRTRACE_CUPTI=$PWD/rocm/libroctx64.so grtrace doctor", (0, 1)).stdout,
                         "ok +for a CUDA program .*/rocm/libroctx64.so\n")
