# SPDX-License-Identifier: GPL-2.0
"""gpu-ftrace --ctf, with no root, on Debian's HIP and HSA. tests/rocm has the programs."""
import errno
import random
import re
import shutil
import subprocess
import time
from pathlib import Path

from host import TOP
from tracer import HIP, TracerTest
from traces import Trace, args

ONE_CPU = "env LD_PRELOAD=$PWD/rocm/one-cpu.so"
COPY_ENGINE = "LD_LIBRARY_PATH=rocm/hsa:rocm/5.3"


class Calls(TracerTest):
    def test_four_threads_on_the_real_libraries(self):
        trace = self.trace("rocm/program threads=700")
        calls, truths = trace.named("hipMemset"), self.printed()
        self.assertEqual((len(calls), len(truths), len(trace.named("hsa_status_string"))), (2800,) * 3)
        for call, (pid, tid, i, result, before_ns, after_ns) in zip(
                sorted(calls, key=lambda call: call.tid), sorted(truths)):
            self.assertEqual((call.pid, call.tid, call.args, call.retval),
                             (pid, tid, f"dst=0x1000, value={-i}, sizeBytes={2**40 + i}", str(result)))
            self.assertTrue(before_ns <= call.ns < call.end_ns <= after_ns)
        self.assertTrue(trace.named("hsa_init"), "HIP's own calls of HSA")
        for name in set(self.files()) - {"metadata", "metrics_stream", "strings_association_stream"}:
            self.assertRegex(name, rf"^{pid}_(hip|hsa)_api_\d$")
        self.assertEqual(len(trace.named("metrics_table")), 1)

    def test_every_function_of_the_headers_that_the_library_has_is_known(self):
        known = set(self.trace("true").names.values())
        self.assertIn("no call was traced", self.done.stderr)
        for library, headers, least in (("amdhip64", ["hip/hip_runtime_api.h"], 300),
                                        ("hsa-runtime64", ["hsa/hsa.h", "hsa/hsa_ext_amd.h"], 180)):
            text = "".join(Path("/usr/include", header).read_text() for header in headers)
            symbols = self.sh(f"nm -DC --defined-only /usr/lib/x86_64-linux-gnu/lib{library}.so").stdout
            wanted = (set(re.findall(r" T (\w+)[@(]", symbols)) &
                      set(re.findall(r"^\w[\w *]*[ *](h\w+) ?\(", text, re.M)))
            self.assertGreater(len(wanted), least)
            self.assertEqual([name for name in wanted - known if not re.search("Callback|Name", name)], [])
        self.assertLessEqual({"hipExtModuleLaunchKernel", "AMDKFD_IOC_CREATE_QUEUE"}, known)

    def test_a_function_that_has_only_a_cpp_symbol(self):
        symbol, = re.findall(r"\w*hipDestroySurfaceObject\w*", self.sh(f"nm -D /usr/lib/x86_64-linux-gnu/{HIP}").stdout)
        call, = self.python(f"print(CDLL('{HIP}').{symbol}(None))").named("hipDestroySurfaceObject")
        self.assertEqual((call.args, [(int(call.retval),)]), ("surfaceObject=0x0", self.printed()))

    def test_structures_and_reals_pass_and_bad_pointers_are_not_followed(self):
        trace = self.trace("rocm/program by-value", "--hip-trace")
        found = {call.name: call for call in trace.calls}
        self.assertEqual(found["hipCreateChannelDesc"].retval, "{x=1, y=2, z=3, w=4, f=2}")
        self.assertEqual(found["hipLaunchKernel"].args, "function_address=0x10, numBlocks={1,2,3}, "
                         "dimBlocks={4,5,6}, args=0x0, sharedMemBytes=7, stream=0x0")
        reals = list(args(found["hipTexRefSetMipmapLevelClamp"]).values())[1:]
        self.assertEqual(list(map(float.fromhex, reals)), [-2.5, 0.10000000149011612])
        self.assertEqual(found["hipModuleLoad"].args, "module=0x8, fname=0x8")
        self.assertEqual({call.api for call in trace.calls}, {"hip"})

    def test_a_callback_nests_and_what_is_too_deep_is_counted(self):
        trace = self.trace("rocm/program agents", "--hsa-trace", ONE_CPU)
        outer, inner = trace.calls[-2:]
        self.assertEqual([(call.name, call.depth, call.retval) for call in (outer, inner)],
                         [("hsa_iterate_agents", 0, "0"), ("hsa_agent_get_info", 1, "0")])
        self.assertTrue(outer.ns < inner.ns < inner.end_ns < outer.end_ns)
        trace = self.trace("rocm/program agents=12", "--hsa-trace", ONE_CPU, drops=True)
        self.assertEqual((len(trace.named("hsa_iterate_agents")), trace.dropped), (8, 2 * 3))
        self.assertIn("3 calls are left out", self.done.stderr)

    def test_tracing_goes_on_after_jumps_out_of_calls(self):
        trace = self.trace("rocm/program " + "agents=1 " * 20 + "agents", "--hsa-trace", ONE_CPU)
        self.assertEqual([call.retval for call in trace.named("hsa_iterate_agents")], [""] * 20 + ["0"])

    def test_calls_from_a_signal_handler(self):
        trace = self.trace("rocm/program signals=40")
        self.assertEqual([(len(trace.named("hsa_status_string")), len(trace.named("hsa_system_get_info")))],
                         self.printed())

    def test_threads_that_come_and_go_share_a_file(self):
        trace = self.trace("rocm/program short-threads=200")
        self.assertEqual((len({call.tid for call in trace.calls}), len(self.files("[0-9]*"))), (200, 1))


class Lives(TracerTest):
    def test_fork_repeats_nothing(self):
        for step in "fork", "fork=1":
            self.assertEqual(self.counted(self.trace(f"rocm/program calls=3 {step} calls=2")),
                             [[0, 1, 2, 3, 4], [3, 4]])

    def test_a_child_does_not_inherit_the_loaders_lock_from_the_tracer(self):
        self.assertEqual(self.counted(self.trace("rocm/program busy-forks=100 calls=1")), [[0]])

    def test_a_fork_handler_may_wait_for_a_traced_thread(self):
        self.assertEqual(self.counted(self.trace("rocm/program awaiting-fork calls=1")), [[0], [0]])

    def test_exec_and_several_processes(self):
        trace = self.trace("sh -c 'rocm/program calls=3 exec calls=2 & rocm/program calls=1000; wait'")
        self.assertEqual(sorted(self.counted(trace)), [[0, 1, 2, 0, 1], list(range(1000))])

    def test_no_death_loses_a_call(self):
        for signal in 0, 6, 9, 11, 15:
            trace = self.trace(f"rocm/program calls=2000 die={signal}", status=signal and 128 + signal)
            self.assertEqual(self.counted(trace), [list(range(2000))])

    def test_the_call_that_crashed_is_the_last(self):
        last = self.trace("rocm/program agents=2", before=ONE_CPU, status=139).calls[-1]
        self.assertEqual((last.name, last.retval, last.end_ns), ("hsa_iterate_agents", "", None))

    def test_a_thread_that_is_killed_in_mid_call_leaves_no_gap(self):
        for _ in range(3):
            numbers, = self.counted(self.trace("rocm/program endless-thread die=9", status=137))
            self.assertEqual(numbers, list(range(len(numbers))))

    def test_duration_ends_the_command(self):
        self.trace("rocm/program await", "--ctf --duration 300ms")

    def test_a_process_that_outlives_the_command_is_finished_later(self):
        self.addCleanup((self.folder / "go").touch)
        self.trace("sh -c 'echo $GRTRACE_CTF_SPOOL; rocm/program calls=2 await calls=1 >/dev/null 2>&1 & "
                   "until [ -e waiting ]; do sleep 0.05; done'")
        self.assertIn("still running", self.done.stderr)
        spool = Path(self.done.stdout.strip())
        self.assertTrue(spool.exists())
        (self.folder / "go").touch()
        self.until(lambda: not spool.exists())
        self.assertEqual(self.counted(Trace(self.result)), [[0, 1, 2]])

    def test_without_a_spool_nothing_is_lost(self):
        trace = self.trace("env GRTRACE_CTF_SPOOL=/nonexistent rocm/program calls=50 die=9", status=137)
        self.assertEqual(self.counted(trace), [list(range(50))])

    def test_a_limit_on_file_size_drops_and_counts_but_does_not_kill(self):
        for limit in 300000, 135000, 1000:
            trace = self.trace(f"prlimit --fsize={limit} rocm/program calls=8000", drops=True)
            self.assertEqual(2 * len(trace.calls) + trace.dropped, 16000, limit)
            self.assertGreater(trace.dropped, 0)
            if limit > 1000:
                self.assertIn(f"{trace.dropped} events were dropped: File too large", self.done.stderr)


class Unchanged(TracerTest):
    def test_descriptors_signals_and_threads(self):
        command = "rocm/program calls=2000 cancelled=2000 state"
        self.assertEqual(len(self.trace(command).calls), 4000)
        # In a shell's background job these two begin ignored, and gpu-ftrace undoes that.
        self.assertEqual(self.done.stdout, self.sh("env --default-signal=INT,QUIT " + command).stdout)

    def test_input_output_and_status_are_the_commands(self):
        self.trace("sh -c 'cat; exit 7'", before="echo 5 |", status=7)
        self.assertEqual(self.done.stdout, "5\n")

    def test_a_program_without_rocm_does_not_find_any(self):
        self.python("print(int(hasattr(CDLL(None), 'hipInit')), int(hasattr(CDLL(None), 'hsa_init')))")
        self.assertEqual(self.printed(), [(0, 0)])

    def test_a_request_like_kfds_to_another_file_is_left_alone(self):
        trace = self.python("print(CDLL(None, use_errno=True).ioctl(1, c_ulong(0x80084b01), 8), get_errno())")
        self.assertEqual((self.printed(), trace.calls), ([(-1, errno.ENOTTY)], []))

    def test_static_and_sanitized_programs_run(self):
        self.write("empty.c", "int main(void) { return 3; }")
        for flag in "-static", "-fsanitize=address":
            self.sh(f"gcc {flag} empty.c")
            self.trace("./a.out", before="ASAN_OPTIONS=detect_leaks=0", status=3)


class Loading(TracerTest):
    def test_ctypes(self):
        trace = self.python(f"hip = CDLL('{HIP}')\nprint(hip.hipInit(7), int(hasattr(hip, 'hipNothing')))")
        call, = trace.named("hipInit")
        self.assertEqual((call.args, [(int(call.retval), 0)]), ("flags=7", self.printed()))

    def test_an_extension_that_starts_a_thread_while_it_is_loaded(self):
        code = "ext = CDLL('rocm/extension.so')\nprint(ext.extension_call(5), " \
               "*map(ext.extension_finds, (b'hipInit', b'extension_call', b'hipNothing')))"
        trace = self.python(code, before="WARM_UP=1")
        self.assertEqual([call.args for call in trace.named("hipInit")], ["flags=99", "flags=5"])
        self.assertEqual(self.done.stdout, self.sh("python3 script.py").stdout)

    def test_two_runtimes_each_keep_their_callers(self):
        # PyTorch's wheels rename their copy like this.
        for path in "5.3/" + HIP, "extension.so":
            self.write("other-" + Path(path).name, self.read("rocm/" + path).replace(b"hip64.so.5", b"hip64.so.9"))
        trace = self.python(
            f"libs = CDLL('rocm/5.2/{HIP}'), CDLL('./other-{HIP}')\n"
            "exts = CDLL('rocm/extension.so'), CDLL('./other-extension.so')\n"
            "print(*(ext.extension_call(0) for ext in exts * 2), *(lib.hipInit(0) for lib in libs))")
        self.assertEqual(self.printed(), [(1052, 1053, 1052, 1053, 52, 53)])
        self.assertEqual([call.retval for call in trace.calls], ["52", "53", "52", "53", "52"])

    def test_a_runtime_that_is_closed_and_replaced(self):
        trace = self.python(
            "import _ctypes\nfor version in '5.2', '5.3':\n"
            f"    hip, ext = CDLL(f'rocm/{{version}}/{HIP}'), CDLL('rocm/extension.so')\n"
            "    print(ext.extension_call(0), hip.hipInit(0))\n"
            "    _ctypes.dlclose(ext._handle), _ctypes.dlclose(hip._handle)")
        self.assertEqual((self.printed(), len(trace.calls)), ([(1052, 52), (1053, 53)], 4))

    def test_a_function_that_the_runtime_lacks_is_not_traced(self):
        trace = self.trace("rocm/program lacking calls=1", before="LD_LIBRARY_PATH=rocm/5.3")
        self.assertEqual((self.printed(), [call.name for call in trace.calls]),
                         ([(801,)], ["hsa_status_string"]))


class Activity(TracerTest):
    def device(self, version, work, slept_s=0, pause_ms=700, **options):
        """The trace, and how long before the end of the program's pause each span began and ended."""
        self.write("work", "".join(" ".join(map(str, line)) + "\n" for line in work))
        suspend = f"unshare --map-current-user --fork --time --boottime {slept_s}" if slept_s else ""
        if suspend and self.sh(suspend + " true", (0, 1)).returncode:
            self.skipTest("a user cannot make a time namespace here")
        trace = self.trace(f"rocm/program pause={pause_ms} device", "--hip-trace",
                           f"<work LD_LIBRARY_PATH=rocm/{version} {suspend}", **options)
        (boot_ns, mono_ns), = self.printed()
        offset = int(re.search(rb"boot_minus_mono_ns = (-?\d+)", self.read(self.result / "CTF_trace/metadata"))[1])
        self.assertLess(abs(boot_ns - mono_ns - offset), 10**9)
        return trace, [[boot_ns - offset - event.ns for event in trace.named("hip_activity_" + edge)]
                       for edge in ("begin", "end")]

    def check_times(self, found, wanted):
        self.assertEqual(len(found), len(wanted))
        # Exact, unless this machine has been suspended.
        self.assertLess(max(abs(a - b) for a, b in zip(found, sorted(wanted, reverse=True))), 10000)

    def test_kernels_and_copies_in_both_ways_of_reporting(self):
        work = [(900000, 800000, 3, 0, "saxpy"), (850000, 700000, 4, 4096, "-"), (600000, 500000, 3, 0, "x" * 70000)]
        for version, device, names in ("5.2", 1, ["", "", ""]), ("5.7", 2, ["saxpy", "", "x" * 8188 + "..."]):
            trace, (begins, ends) = self.device(version, work)
            spans = trace.named("hip_activity_begin")
            self.assertEqual([(span.name, span.device_id, span.queue_id, span.bytes) for span in spans],
                             [("KernelExecution", device, 3, 0), ("CopyHostToDevice", device, 4, 4096),
                              ("KernelExecution", device, 3, 0)])
            self.assertEqual([span.kernel_name for span in spans], names)
            self.check_times(begins, [line[0] for line in work])
            self.check_times(ends, [line[1] for line in work])
            ids = [call.correlation_id for call in trace.calls[2:5]]
            self.assertEqual([span.correlation_id for span in spans], ids)
            self.assertEqual(len(set(ids) - {0}), 3)
        self.assertRegex(trace.calls[0].args, r"^ptr=0x\w+, size=64, \*ptr=0xabc000$")
        self.assertIn(r', *function=0xf00, *kname=\"a \"name\"\n\"', trace.calls[1].args)

    def test_late_and_overlapping_spans_are_all_there_in_order(self):
        rng = random.Random(1)
        shuffled = [(at := (6000 - i + rng.randrange(50)) * 100000, at - rng.randrange(400000), i, 0, "k")
                    for i in range(5000)]
        backwards = [(i * 100000, i * 100000 - 50000, i, 0, "k") for i in range(1, 101)]
        for work, most_files in (shuffled, 32), (backwards, 100):
            _, (begins, ends) = self.device("5.3", work)
            self.check_times(begins, [line[0] for line in work])
            self.check_times(ends, [line[1] for line in work])
            self.assertLessEqual(len(self.files("*activity*")), most_files)

    def test_impossible_times_are_counted_and_not_written(self):
        trace, _ = self.device("5.3", [(5, 900, 0, 0, "k"), (5, -10**15, 0, 0, "k"), (9, 5, 0, 0, "good"),
                                       (time.monotonic_ns() // 2, 5, 0, 0, "before the program")], drops=True)
        self.assertEqual(([span.kernel_name for span in trace.named("hip_activity_begin")], trace.dropped),
                         (["good"], 6))
        self.assertIn("3 copies or kernels are left out", self.done.stderr)

    def test_after_a_suspend_a_copy_by_the_cpu_is_on_another_clock(self):
        slept_s = int(time.monotonic() // 2)
        lead = slept_s * 10**9 + max(0, time.clock_gettime_ns(time.CLOCK_BOOTTIME) - time.monotonic_ns())
        for version in "5.2", "5.3":
            _, (begins, ends) = self.device(version, [(9 * 10**7, 8 * 10**7, 0, 1, "gpu"),
                                                      (lead + 6 * 10**7, lead + 5 * 10**7, 0, 2, "cpu")], slept_s)
            self.assertEqual([round(ns / 10**7) for ns in begins + ends], [9, 6, 8, 5])

    def test_a_copy_that_fits_both_clocks_is_counted_and_not_guessed(self):
        if time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic() > 0.01:
            self.skipTest("this machine has been suspended")
        late = 11 * 10**8, 11 * 10**8 - 5000
        trace, _ = self.device("5.3", [(*late, 0, 1, "-"), (*late, 0, 0, "kernel")], 1, 1300, drops=True)
        self.assertEqual(([span.kernel_name for span in trace.named("hip_activity_begin")], trace.dropped),
                         (["kernel"], 2))

    def test_copies_keep_their_own_times_when_the_program_turns_timing_off(self):
        trace = self.trace("rocm/program untimed-copies=20", "--hsa-trace", COPY_ENGINE)
        spans = trace.named("hsa_activity")
        self.assertEqual([span.bytes for span in spans], list(range(1, 21)))
        for span, call in zip(spans, trace.named("hsa_amd_memory_async_copy")):
            self.assertLess(call.ns, span.ns)

    def test_a_shutdown_keeps_the_copies_that_have_ended(self):
        trace = self.trace("rocm/program shut-down", "--hsa-trace", COPY_ENGINE, drops=True)
        self.assertEqual(([span.bytes for span in trace.named("hsa_activity")], trace.dropped), ([1], 2))

    def test_hsa_copies(self):
        trace = self.trace("rocm/program copies=20", "--hsa-trace", COPY_ENGINE)
        spans, ends, truths = trace.named("hsa_activity"), trace.named("hsa_activity_end"), self.printed()
        self.assertEqual([(span.bytes, end.ns - span.ns) for span, end in zip(spans, ends)],
                         [(size, 10 * (end - start)) for size, start, end in truths])
        self.assertEqual(len(spans), 20)
        for span, call, wait in zip(spans, trace.named("hsa_amd_memory_async_copy")[1:],
                                    trace.named("hsa_signal_wait_scacquire")):
            self.assertEqual(span.correlation_id, call.correlation_id)
            self.assertTrue(call.ns < span.ns < wait.end_ns)

    def test_copies_that_share_a_signal_or_that_the_real_hsa_does_not_time_are_counted(self):
        for steps, before in ("copies=-3", COPY_ENGINE), ("agents copies=3", ONE_CPU):
            trace = self.trace("rocm/program " + steps, "--hsa-trace", before, drops=True)
            self.assertEqual((trace.named("hsa_activity"), trace.dropped), ([], 6))

    def test_a_program_that_subscribes_itself_keeps_the_activity(self):
        self.python(f"hip = CDLL('rocm/5.3/{HIP}')\n"
                    "hip.hipRegisterTracerCallback(mine := CFUNCTYPE(c_int, c_int)(lambda domain: print(domain) or 1))\n"
                    "hip.hipMemcpy(None, bytes(32), 1, 1)")
        self.assertEqual(self.printed(), [(3,), (2,), (2,)])


class Counters(TracerTest):
    def setUp(self):
        super().setUp()
        shutil.copy(TOP / "tests/rocm/rocprofv3", self.folder)

    def test_kernels_and_metrics_join_the_calls(self):
        self.check_counters("")

    def test_the_rocprofv3_of_6_2_takes_a_file_and_writes_two(self):
        self.check_counters("AS_6_2=1")

    def check_counters(self, release):
        before_ns = time.monotonic_ns()
        trace = self.trace("sh -c 'exec rocm/program calls=3'", "--counters SQ_WAVES,GRBM_COUNT --counters TA_BUSY",
                           release)
        self.assertNotIn("warning", self.done.stderr)
        table, = trace.named("metrics_table")
        self.assertEqual([dict(zip(table.metrics_names, map(int, row.metrics))) for row in trace.named("metrics_values")],
                         [{"SQ_WAVES": n, "GRBM_COUNT": n + 1, "TA_BUSY": n + 2} for n in (100, 200)])
        kernels, pid = trace.named("kernel_event_begin"), trace.calls[0].pid
        self.assertEqual([(kernel.kernel_name, kernel.pid) for kernel in kernels],
                         [("kernel1(float*, int)", pid), ("kernel2(float*, int)", pid)])
        self.assertTrue(before_ns < kernels[0].ns < time.monotonic_ns())
        self.assertEqual((self.counted(trace), self.files("*kernel*")), ([[0, 1, 2]], [f"{pid}_kernel_events_0"]))

    def test_no_counters_is_an_error_that_keeps_the_calls(self):
        self.assertEqual(len(self.trace("rocm/program calls=3", "--counters UNKNOWN", status=1).calls), 3)
        self.assertIn("has no counters", self.done.stderr)


class Command(TracerTest):
    def test_bad_usage_and_what_needs_root(self):
        for options, status, words in (("--ctf -d 1", 2, "needs a command"), ("--ctf=1 true", 2, "no value"),
                                       ("--ctf -d soon true", 2, "not a duration"),
                                       ("--counters , true", 2, "takes names"),
                                       ("--counters A,-o true", 2, "takes names"),
                                       ("--ctf --container c true", 2, "inside it"),
                                       ("--ctf --level verbose true", 1, "sudo"),
                                       ("--ctf --user root true", 1, "sudo"),
                                       ("--counters A true", 1, "needs rocprofv3")):
            self.assertIn(words, self.sh(f"ROCM_PATH=/nonexistent gpu-ftrace -o new {options}", status).stderr)
            self.assertFalse((self.folder / "new").exists(), options)
        self.assertIn("cannot run", self.sh("gpu-ftrace --ctf ./nothing", 127).stderr)
        shutil.rmtree(self.folder / "plugins/rocm")
        self.assertIn("make deps-ctf", self.sh("gpu-ftrace --ctf true", 1).stderr)

    def test_installed(self):
        subprocess.run(["make", "-s", "-C", TOP, "install-tracers", f"DESTDIR={self.folder}", "PREFIX=/usr"],
                       check=True, capture_output=True)
        (self.folder / "usr/bin").mkdir()
        for tool in "grtrace", "gpu-ftrace":
            shutil.move(self.folder / tool, self.folder / "usr/bin")
        shutil.rmtree(self.folder / "plugins/rocm")
        self.assertEqual(self.counted(self.trace("rocm/program calls=2", before="PATH=$PWD/usr/bin:$PATH")), [[0, 1]])

    def test_the_manual_has_every_event_and_field(self):
        manual = (TOP / "man/grtrace-tracers.7.md").read_text()
        events = self.trace("rocm/program copies=1", before=COPY_ENGINE).events
        self.write("work", "9 5 0 0 k\n")
        events += self.trace("rocm/program device", before="<work LD_LIBRARY_PATH=rocm/6.3").events
        words = {word for event in events for word in (event.event, *event)}
        for word in words - {"ns", "event", "api", "depth", "end_ns", "_metrics_names_len"}:
            self.assertIn(f"`{word}`", manual)
