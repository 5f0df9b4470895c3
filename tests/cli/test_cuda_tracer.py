# SPDX-License-Identifier: GPL-2.0
"""gpu-ftrace --kernels on CUDA, with no root. tests/cuda has the program, and stand-ins for the
driver and for libcupti. The expected values are what a real libcupti gave on an H100."""
import collections
import gzip
import random
import re
import shutil
import time
import unittest
from pathlib import Path

import outputs
from host import GRTRACE, TOP, HostTest
from traces import Trace

TOOLS = TOP / "build/tests/cuda"
Line = collections.namedtuple("Line", "kind pid tid correlation stream start end number name")


def recorded(name):
    path = TOP / f"tests/cli/data/h100/cupti-{name}.csv"
    text = path.read_text() if path.exists() else gzip.decompress(Path(f"{path}.gz").read_bytes()).decode()
    return [Line(kind, *(int(cell) if cell else None for cell in cells), name)
            for kind, *cells, name in (line.split(",", 8) for line in text.splitlines())]


class Recorded(HostTest):
    def rows(self, command):
        self.done = self.sh(f"grtrace {command} --format csv")
        return outputs.rows(self.done.stdout)

    def assert_jobs(self, source, lines):
        launches = {(line.pid, line.correlation): line for line in lines if line.kind == "call"}
        self.assertEqual(
            sorted((job.start_ns, job.end_ns, job.submit_ns, job.kind, job.pid, job.tid, job.ring.split("@")[0])
                   for job in self.rows(f"report --jobs -i {source}")),
            sorted((line.start, line.end, call.start, line.kind, line.pid, call.tid, f"stream{line.stream}")
                   for line in lines if line.kind in ("kernel", "copy") for call in [launches[line.pid, line.correlation]]))
        self.assertEqual(self.done.stderr, "")

    def ranges(self, source):
        """The beginning, end and name of each."""
        return sorted((row.time_ns - int(duration), row.time_ns, name) for row in self.rows(f"timeline -i {source}")
                      if row.event == "marker_end" for duration, name in re.findall(r"duration_ns=(\d+) name=(.*)", row.detail))

    def assert_ranges(self, source, lines):
        ends = {line.correlation: line.start for line in lines if line.kind == "marker" and line.number == 4}
        self.assertEqual(self.ranges(source), sorted((line.start, ends[line.correlation], line.name)
                                                     for line in lines if line.kind == "marker" and line.number == 2))


class Stored(Recorded):
    def test_stored_traces_have_what_the_h100_gave(self):
        self.assert_jobs("v2-cuda-streams.tar.gz", recorded("streams"))
        self.assert_jobs("v2-cuda-shared.tar.gz", recorded("victim") + recorded("hog"))
        self.assert_jobs("v2-cuda-nvtx.tar.gz", recorded("nvtx"))
        self.assert_ranges("v2-cuda-nvtx.tar.gz", recorded("nvtx"))

    def test_an_export_reads_back_as_its_inputs(self):
        self.folder.chmod(0o777)
        for inputs in ("v2-cuda-streams.tar.gz", "v2-cuda-nvtx.tar.gz", "h100/training-10-steps.json.gz",
                       "h100/shared-gpu-victim.json.gz -i h100/shared-gpu-hog.json.gz"):
            self.sh(f"grtrace export --format ctf -i {inputs} -o export && babeltrace2 -o dummy export")
            for command in "report --jobs", "report", "explain", "timeline":
                before, after = (sorted(self.sh(f"grtrace {command} --format csv -i {source}").stdout.splitlines())
                                 for source in (inputs, "export"))
                self.assertGreater(len(before), 1)
                self.assertEqual(after, before, f"{command} of {inputs}")

    def test_trace_compass_gets_each_kernel_with_its_real_launch(self):
        self.folder.chmod(0o777)
        self.sh("grtrace export --format ctf --schema tracecompass -i v2-cuda-nvtx.tar.gz -o export")
        text = self.sh("babeltrace2 --clock-cycles export").stdout
        launches = {number: int(ns) for ns, number in re.findall(r"\[(\d+)\].* hipLaunchKernelBegin: .*correlation_id = (\d+)", text)}
        self.assertEqual([launches[number] for number in re.findall(r"hip_op_begin: .*?correlation_id = (\d+)", text)],
                         [line.start for line in recorded("nvtx") if "LaunchKernel" in line.name])

    def test_ranks_of_two_hosts_with_one_pid_stay_apart_in_an_export(self):
        self.folder.chmod(0o777)
        text = gzip.decompress(self.read("h100/shared-gpu-hog.json.gz")).decode()
        for rank in 0, 1:
            self.write(f"{rank}.json", text.replace('"baseTimeNanoseconds": 1798746264000000000', f'"distributedInfo": '
                       f'{{"rank": {rank}, "world_size": 2}}, "baseTimeNanoseconds": 179874626{rank}000000000'))
        self.sh("grtrace export --format ctf -i 0.json -i 1.json -o export")
        kernels = len(self.jobs("0.json"))
        self.assertEqual(collections.Counter(job.comm for job in self.jobs("export")), {"rank0": kernels, "rank1": kernels})


@unittest.skipUnless((TOOLS / "13/libcupti.so.13").exists(), "the stand-in needs CUPTI's headers; see tests/README.md")
class Tracer(Recorded):
    def setUp(self):
        super().setUp()
        shutil.copytree(TOP / "build/plugins/cuda", self.folder / "plugins/cuda")
        shutil.copy(GRTRACE.parent / "plugins/grtrace-ctf", self.folder / "plugins")
        shutil.copytree(TOOLS, self.folder / "cuda")
        self.folder.chmod(0o777)
        self.runs = 0

    def record(self, steps, before="", cuda=13, status=0, program="cuda/program", on_path=True):
        """Returns what the program and the tracer said."""
        self.runs += 1
        self.out = f"out{self.runs}"
        driver = "libcuda.so." + {11: "520.61.05", 12: "575.57.08", 13: "580.178.04"}[cuda]
        self.sh(f"mkdir -p lib && cp cuda/driver/libcuda.so.1 lib/{driver} && ln -sf {driver} lib/libcuda.so.1")
        done = self.sh(f"export LD_LIBRARY_PATH=lib{':cuda/13:cuda/12' * on_path}; "
                       f"{before} gpu-ftrace --kernels -o {self.out} -- {program} {steps}", status)
        return done.stdout + done.stderr

    def replay(self, lines, name="records.csv"):
        return "replay=" + self.write(name, "".join(
            ",".join("" if cell is None else str(cell) for cell in line) + "\n" for line in lines))

    def events(self, name):
        return Trace(self.folder / self.out).named(name)

    def test_the_recordings_come_through_both_versions(self):
        for name, version in ("streams", 12), ("streams", 13), ("nvtx", 12), ("training", 13):
            lines = recorded(name)
            self.record(f"pid={lines[0].pid} init {self.replay(lines)}", cuda=version)
            self.assert_jobs(self.out, lines)
            trace = Trace(self.folder / self.out)
            self.assertEqual(sorted((call.ns, call.ns + call.duration_ns, call.tid) for call in trace.named("cuda_api")),
                             sorted((line.start, line.end, line.tid) for line in lines if line.kind == "call"))
            self.assertLessEqual({line.name for line in lines if line.kind == "kernel"} |
                                 {line.name.split("_")[0] for line in lines if line.kind == "call"},
                                 {event.name for event in trace.named("name_definition")})
        self.assertLess(len(trace.named("name_definition")), 400, "names are not repeated for 4,759 spans")

    def test_events_and_waits_whatever_the_order_of_records(self):
        lines = recorded("streams")
        calls = {line.correlation: line.start for line in lines if line.kind == "call"}
        random.Random(1).shuffle(lines)
        self.record(f"pid=1552 init {self.replay(lines[:70])} sleep=600 {self.replay(lines[70:], 'rest.csv')}")
        self.assert_jobs(self.out, lines)
        self.assertEqual([(event.ns, event.device_id, event.stream_id, event.event_id) for event in self.events("event_record")],
                         sorted((calls[line.correlation], 0, 13, 1) for line in lines if line.kind == "event"))
        self.assertEqual([(event.ns, event.device_id, event.stream_id, event.event_id) for event in self.events("event_wait")],
                         sorted((line.start, 0, 14, 1) for line in lines if line.name == "type2"))
        self.assertEqual(collections.Counter(event.graph_id for event in self.events("gpu_kernel")), {2: 20, 2**32 - 1: 20})

    def test_copies_fills_and_kernels_on_two_gpus(self):
        work = self.replay([("copy", 1, None, 1, 7, 100, 200, 4096, "kind1"), ("peer", 1, None, 2, 7, 300, 400, 2**33, "kind10"),
                            ("fill", 1, None, 3, 7, 500, 600, 64, ""), ("kernel", 1, None, 4, 7, 700, 800, 0, "k" * 9000)])
        self.record(f"init launch=1 device=1 {work}", "CUDA_VISIBLE_DEVICES=2,5")
        self.assertEqual([(job.name, job.kind, job.t_exec_ns, job.device) for job in self.jobs(self.out)], [
            ("Memcpy HtoD (Pageable -> Device)", "copy", 100, "0000:6e:00.0"),
            ("Memcpy PtoP (Device -> Device)", "copy", 100, "0000:6e:00.0"), ("Memset (Device)", "fill", 100, "0000:6e:00.0"),
            ("k" * 8188 + "...", "kernel", 100, "0000:6e:00.0"), ("work(long, float*)", "kernel", 10, "0000:3b:00.0")])
        self.assertEqual([(gpu.device_id, gpu["index"], gpu.uuid[:11], gpu.model) for gpu in self.events("gpu_info")],
                         [(0, 2, "a2a2a2a2-a2", "NVIDIA H100 80GB HBM3"), (1, 5, "a5a5a5a5-a5", "NVIDIA H100 80GB HBM3")])
        peer, kernel = self.events("gpu_copy")[1], self.events("gpu_kernel")[0]
        self.assertEqual((peer.bytes, peer.from_agent, peer.to_agent), (2**33, 1, 2))
        self.assertEqual([kernel[name] for name in "grid_x grid_y grid_z workgroup_x workgroup_y lds scr vgpr".split()],
                         [64, 6, 4, 32, 2, 1024, 16, 40])

    def test_queries_are_left_out_and_times_and_threads_are_the_systems(self):
        for version in 12, 13:
            before_ns = time.monotonic_ns()
            pid = int(re.search(r"pid (\d+)", self.record("init launch=3", cuda=version))[1])
            calls = self.events("cuda_api")
            self.assertEqual([(call.pid, call.tid) for call in calls], [(pid, pid)] * 3)
            self.assertTrue(before_ns < calls[0].ns < time.monotonic_ns())

    def test_nvtx_that_starts_before_cuda(self):
        self.record("mark=early push=outer init push=inner launch=1 pop mark=here hand-over=allreduce pop")
        early, outer, inner, mark, handed = self.ranges(self.out)
        self.assertEqual([name for _, _, name in (early, outer, inner, mark, handed)],
                         ["early", "outer", "inner", "here", "NCCL:allreduce"])
        self.assertTrue(outer[0] < inner[0] < inner[1] < mark[0] == mark[1] < handed[0] < handed[1] < outer[1])
        self.assertEqual({row.source for row in self.rows(f"timeline -i {self.out}")}, {"cuda"})
        self.assertEqual({row.name: row.gpu_ns for row in self.rows(f"report --by marker -i {self.out}") if row.gpu_ns},
                         {"outer": 10, "inner": 10})

    def test_every_form_of_nvtx_even_in_a_killed_program(self):
        self.assertIn("levels 0 1 0 1 0 -1 0", self.record(f"all-forms mark={'m' * 3000} init launch=1 die", status=137))
        ranges = self.ranges(self.out)
        self.assertEqual([name[:20] for _, _, name in ranges],
                         ["ex", "w\u00e9\u20ac\U0001f600", "ex", "a", "w", "ex", "inner", "lib:kept", "lib:kept", "m" * 20])
        outer, inner, other, mark = ranges[5:9]
        self.assertTrue(other[0] < inner[1] < outer[1] < mark[0] < other[1])

    def test_a_forked_child_neither_hangs_nor_repeats_anything(self):
        self.record("init push=all launch=5 fork launch=5 pop")
        self.assertEqual((len(self.jobs(self.out)), [name for _, _, name in self.ranges(self.out)]), (10, ["all", "child"]))
        self.assertEqual(self.done.stderr, "")
        (parent,), (child,) = self.events("range_begin"), self.events("mark")
        self.assertTrue(parent.pid == parent.tid != child.pid == child.tid)

    def test_a_worker_that_ends_with__exit_loses_nothing(self):
        self.record("mark=parent child push=step init launch=100 pop _exit=3", status=3)
        self.assertEqual(len(self.rows(f"report --jobs -i {self.out}")), 100)
        self.assertEqual(self.done.stderr, "")

    def test_an_exit_that_interrupts_cupti_does_not_hang(self):
        self.assertIn("did not exit normally", self.record("init launch=1 sleep=1000 exit-in-launch=3", status=3))

    def test_child_processes_and_their_ranks(self):
        ranks = {"RANK=1 WORLD_SIZE=2 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2": "rank1", "RANK=0 WORLD_SIZE=1": "program",
                 "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4": "rank2", "PMI_RANK=3 PMI_SIZE=4": "rank3",
                 "SLURM_PROCID=4 SLURM_STEP_NUM_TASKS=8": "rank4", "SLURM_PROCID=0 SLURM_NTASKS=8": "program", "RANK=7": "program"}
        self.record(self.write("job", "".join(f"{variables} cuda/program init launch=1\n" for variables in ranks)), program="sh")
        self.assertEqual([job.comm for job in self.jobs(self.out)], list(ranks.values()))

    def test_a_killed_program_leaves_all_that_is_a_second_old(self):
        self.record("init launch=100 sleep=1000 die", status=137)
        self.assertEqual(len(self.rows(f"report --jobs -i {self.out}")), 100)
        self.assertIn("did not exit normally", self.done.stderr)

    def test_running_work_is_not_forced_out_early(self):
        self.record("init endless sleep=700 die", status=137)
        self.assertEqual(self.events("records_dropped") + self.events("cuda_api"), [])

    def test_dropped_and_unfinished_records_are_counted(self):
        self.record("init launch=2 drop=39 endless " + self.replay([("kernel", 1, None, 4, 7, 0, 800, 0, "untimed")]))
        self.assertEqual(len(self.rows(f"report --jobs -i {self.out}")), 2)
        self.assertRegex(self.done.stderr, r"\b41\b")
        self.sh(f"grtrace export --format ctf -i {self.out} -o export")
        self.assertRegex(self.sh("grtrace report --format csv -i export").stderr, r"\b41\b")

    def test_a_full_disk_leaves_a_readable_start(self):
        self.assertIn("events were dropped", self.record("init launch=5000", "ulimit -f 600;"))
        self.assertEqual({job.name for job in self.jobs(self.out)}, {"work(long, float*)"})

    def test_a_profiler_that_comes_second_is_refused(self):
        self.assertIn("the profiler is refused", self.record("init launch=30 profiler launch=40"))
        self.assertEqual(len(self.jobs(self.out)), 70)

    def test_a_profiler_that_came_first_keeps_its_records(self):
        said = self.record("load=cuda/13/libcupti.so.13 profiler init launch=3 stop")
        self.assertIn("the profiler got records", said)
        self.assertRegex(said, "CUDA is not traced: .* one profiler at a time")

    def test_where_libcupti_is_found(self):
        """A wrong choice would be the machine's own libcupti, or none, and give no kernel."""
        self.sh("mkdir -p site-packages/nvidia/cu13/lib site-packages/torch kit/extras/CUPTI/lib64 && "
                "cp cuda/13/* site-packages/nvidia/cu13/lib && cp cuda/13/* kit/extras/CUPTI/lib64 && "
                "cp cuda/driver/* site-packages/torch/_C.so")
        for before, steps in (("", "load=cuda/12/libcupti.so.12"), ("", "load=$PWD/site-packages/torch/_C.so"),
                              ("CUDA_HOME=$PWD/kit", ""), ("GRTRACE_CUPTI=cuda/12/libcupti.so.12", "")):
            self.record(f"{steps} init launch=2", before, on_path=False)
            self.assertEqual(len(self.jobs(self.out)), 2, before + steps)

    def test_a_libcupti_that_is_newer_than_the_driver_is_passed_over(self):
        for version in 12, 13:
            self.assertIn(f"libcupti.so.{version} has", self.record("init", "STAND_IN_CUPTI_VERSION=1", version))

    def test_the_program_runs_on_without_a_usable_libcupti_and_the_user_is_told(self):
        for before, cause in (("GRTRACE_CUPTI=/absent/libcupti.so.13", "cannot load libcupti: /absent"),
                              ("", "driver is older than 525"),
                              ("STAND_IN_CUPTI_VERSION=140000", "has CUPTI version 140000"),
                              ("STAND_IN_CUPTI_VERSION=17", "has CUPTI version 17")):
            message = f"CUDA is not traced: .*{cause}.*set GRTRACE_CUPTI"
            self.assertRegex(self.record("push=a init launch=1 pop", before, 13 if before else 11), message)
            self.assertRegex(self.sh(f"grtrace report -i {self.out}", (0, 1)).stderr, message)
