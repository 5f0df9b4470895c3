# SPDX-License-Identifier: GPL-2.0
"""--rocprof, in the timeline, the queues and the export for Perfetto."""
import csv
import io
import json
import re

import outputs
from host import TOP
from kfd_scenes import Queue, ns
from profiles import GEMM, RUN, SLEPT, ProfileTest, boot, call, counter, counts, kernel, table, trace

V1_TEXT = """ROCTracer (pid=7):
12:30 the program says hello
5000000100:5000000900 7:8 hipLaunchKernel(blocks={z=1, y=2, x=4}, stream=0) kernel=scale(float*, int) :41
5000000200:5000000300 7:8 hsa_signal_load_relaxed({handle=9}) = 1 :42
5000000400:5000000450 7:8 hsaKmtAllocMemory(<uint32_t 0x0>, ) = 0
5000001000:5000003000 2:0 KernelExecution:41:7
5000004000:5000004500 2:0 ns::CopyRows(int):43:7
5000005000:5000005700 2:1 CopyDeviceToHost:44:7
5000006000:5000006010 2:0 Marker:45:7
5000007000:5000007900 async-copy:0:7
"""
V1_RESULTS = """dispatch[0], gpu-id(2), queue-id(1), queue-index(4), pid(7), tid(8), grd(4096), wgr(256), lds(0), scr(0), \
arch_vgpr(8), accum_vgpr(0), sgpr(16), wave_size(64), sig(0x0), obj(0x7f00), kernel-name("scale(float*, int) [clone .kd]"), \
time(5000000500,5000001000,5000003000,5000003500)
  SQ_WAVES (64)
  TCC_HIT[0] (12.5000000000)
"""
V1_CSV = """Index,KernelName,gpu-id,queue-id,queue-index,pid,tid,grd,wgr,lds,scr,arch_vgpr,accum_vgpr,sgpr,wave_size,sig,obj,\
SQ_WAVES,TCC_HIT[0],DispatchNs,BeginNs,EndNs,CompleteNs,DurationNs
0,"scale(float*, int) [clone .kd]",2,1,4,7,8,4096,256,0,0,8,0,16,64,0x0,0x7f00,64,12.5000000000,\
5000000500,5000001000,5000003000,5000003500,2000
"""


class Rocprof(ProfileTest):
    def timeline(self, options, warning=None):
        return [row for row in self.rows("timeline " + options, warning) if row.source == "rocprof"]

    def evicted(self, options, warning=None):
        return [(row.pid, row.dispatch, row.evicted_ns)
                for row in self.rows(f"queues {options} --table evicted_kernels", warning)]

    def test_a_slow_kernel_lies_across_the_eviction(self):
        rows = [row for row in self.rows("timeline -i run.txt --rocprof run --from 12.2 --to 12.9")]
        self.assertEqual([(row.time_ns, row.source, row.event, row.pid) for row in rows], [
            (ns(12.25), "rocprof", "kernel_begin", 200), (ns(12.5), "kfd", "kfd_evict", 200),
            (ns(12.75), "kfd", "kfd_restore", 200), (ns(12.875), "rocprof", "kernel_end", 200)])
        self.assertEqual(rows[0].detail, "tid=201 correlation=12 dispatch=2 agent=4 queue=1 stream=2 grid=1024x8x3 "
                                         f"workgroup=64x2x1 lds=512 scratch=16 vgpr=24 accum_vgpr=4 sgpr=32 name={GEMM}")
        self.assertEqual(rows[3].detail, "tid=201 correlation=12 dispatch=2 evicted_ns=250000000 duration_ns=625000000 "
                                         f"SQ_WAVES=300 VALUBusy=0.25 name={GEMM}")
        self.assertEqual(counts(self.timeline("-i run.txt --rocprof run")), {
            f"{kind}_{edge}": count for edge in ("begin", "end") for kind, count in
            {"hip_api": 2, "hsa_api": 1, "marker": 1, "other_api": 1, "kernel": 3, "copy": 1}.items()})
        self.assertEqual(self.timeline("--rocprof run --relative")[1].time_ns, ns(0.1))

    def test_queues_sums_up_kernels_counters_and_copies(self):
        found = json.loads(self.sh("grtrace queues -i run.txt --rocprof run --format json").stdout)
        place = {"pid": 200, "agent": 4, "queue": 1, "kernel": GEMM, "comm": "app", "device": "4"}
        self.assertEqual(found["kernels"][0], dict(place, dispatches=2, total_ns=ns(0.75), mean_ns=ns(0.375),
                                                   min_ns=ns(0.125), max_ns=ns(0.625), evicted=1, evicted_ns=ns(0.25)))
        self.assertEqual([(row["kernel"], row["evicted"]) for row in found["kernels"][1:]], [("relu", 0)])
        self.assertEqual(found["counters"][:2], [
            dict(place, counter="SQ_WAVES", dispatches=2, sum=400, mean=200, min=100, max=300),
            dict(place, counter="VALUBusy", dispatches=2, sum=62.75, mean=31.375, min=0.25, max=62.5)])
        self.assertEqual(found["evicted_kernels"], [dict(place, dispatch=2, begin_ns=ns(12.25), end_ns=ns(12.875),
                                                         duration_ns=ns(0.625), evicted_ns=ns(0.25), running_ns=ns(0.375))])
        self.assertEqual([(row["pid"], row["direction"], row["from_agent"], row["to_agent"], row["total_ns"])
                          for row in found["copies"]], [(200, "HOST_TO_DEVICE", 0, 4, ns(0.125))])
        self.assertEqual(found["warnings"], [])
        self.assertRegex(self.sh("grtrace queues -i run.txt --rocprof run").stdout,
                         r"an eviction interrupted.*\n.*\n12.250000 +200 +app +agent 4 +1 +2 +625ms +250ms +375ms +void gemm")
        self.assertEqual(self.rows("queues --rocprof run --pid 9 --table kernels", "no kernel or copy is selected by --pid 9"), [])

    def test_perfetto_has_the_kernel_over_the_eviction(self):
        whole = json.loads(self.sh("grtrace export -i run.txt --rocprof run --from 12.2 --to 12.9 -o -").stdout)
        slices = {event["cat"]: event for event in whole["traceEvents"] if event["ph"] == "X"}
        self.assertEqual(sorted(slices), ["eviction", "kernel", "marker", "queue"])
        origin_us = int(whole["otherData"]["origin_ns"]) / 1000
        self.assertEqual([(slices[name]["pid"], slices[name]["ts"] + origin_us, slices[name]["dur"])
                          for name in ("kernel", "eviction")], [(200, 12.25e6, 625e3), (200, 12.5e6, 250e3)])
        self.assertEqual((slices["kernel"]["name"], slices["kernel"]["args"]["evicted_ns"], slices["kernel"]["args"]["counters"]),
                         (GEMM, ns(0.25), {"SQ_WAVES": 300, "VALUBusy": 0.25}))
        self.assertIn("is an input", self.sh("grtrace export --rocprof run -o run/host/200_kernel_trace.csv", 2).stderr)

    def test_an_unknown_offset_is_told_and_can_be_given(self):
        self.write("plain.txt", re.sub(r" boot_offset_ns=\d+", "", self.read("run.txt").decode()))
        rows = self.timeline("-i plain.txt --rocprof run", "no input tells how far rocprof's boot clock")
        self.assertEqual(rows[0].time_ns, boot(11.3))
        self.assertEqual(self.evicted(f"-i plain.txt --rocprof run --clock-offset rocprof=-{SLEPT}"), [(200, 2, ns(0.25))])
        self.assertEqual(self.evicted("-i run.txt --rocprof run --clock-offset kfd=250000000"), [(200, 2, ns(0.125))])
        self.write("later.txt", trace(slept=SLEPT + ns(5)))
        self.timeline("-i run.txt -i later.txt --rocprof run", "suspended or booted between the traces")
        (self.folder / "awake").mkdir()
        for path in (self.folder / "run/host").iterdir():
            self.write(f"awake/{path.name}", re.sub(r"\d{13,}", lambda time: str(int(time[0]) - SLEPT), path.read_text()))
        self.assertEqual(self.evicted("-i plain.txt --rocprof awake --clock-offset rocprof=0"), [(200, 2, ns(0.25))])
        found = json.loads(self.sh("grtrace queues -i plain.txt --rocprof awake --format json").stdout)
        self.assertEqual((found["evicted_kernels"], {row["evicted_ns"] for row in found["kernels"]}), ([], {None}))
        self.write("long.txt", trace(slept=2 * SLEPT))
        self.assertEqual(self.timeline("-i long.txt --rocprof run", "before the clock's zero"), [])

    def test_evicted_time_is_counted_once_and_only_where_it_is_known(self):
        first, second, other = Queue(), Queue(1, gpu=101), Queue(pid=300)
        self.write("two.txt", trace(first.create(11), second.create(11.1), other.create(11.2), other.evict(15, 16),
                                    first.evict(12.5, 12.75), second.evict(12.625, 13), first.evict(13.25, 13.5),
                                    first.evict(17, 18)))
        self.profile("two", "200", hip_api_trace=[call("hipInit", 1, 10.5, 10.6)], kernel_trace=[
            kernel(1, 12, 14, "both"), kernel(2, 14.5, 16.5, "another's"), kernel(3, 17.25, 17.5, "within"),
            kernel(4, 19, 21, "after the trace")])
        rows = self.rows("queues -i two.txt --rocprof two --table kernels", "1 kernels begin and end within one eviction")
        self.assertEqual({row.kernel: row.evicted_ns for row in rows},
                         {"both": ns(0.75), "another's": 0, "within": None, "after the trace": None})

    def test_a_recorded_eviction_holds_up_a_kernel(self):
        restore = next(record for record in outputs.records(self.sh("trace-cmd report -N -t -i v1-kfd/trace.dat").stdout)
                       if record.event == "kfd_restore" and record.depth == 0)
        begin_ns, end_ns = restore.time_ns - restore.evicted_ns - 500, restore.time_ns + 700
        self.write("slow.csv", f"Kernel_Name,Process_Id,Dispatch_Id,Start_Timestamp,End_Timestamp\nk,{restore.pid},1,{begin_ns},{end_ns}\n")
        row, = self.rows("queues -i v1-kfd --rocprof slow.csv --table evicted_kernels")
        # Each of the two GPUs is stopped and started at a moment of its own.
        self.assertEqual(row.duration_ns, restore.evicted_ns + 1200)
        self.assertTrue(restore.evicted_ns <= row.evicted_ns <= row.duration_ns, row)

    def test_a_kernel_gets_its_process_only_on_evidence(self):
        slow = [kernel(2, 12.25, 12.875)]
        self.profile("named", "200", kernel_trace=slow)
        self.profile("main", "out", kernel_trace=[kernel(2, 12.25, 12.875, tid=200)])
        for folder in "named", "main":
            self.assertEqual(self.evicted(f"-i run.txt --rocprof {folder}"), [(200, 2, ns(0.25))])
        self.profile("rank", "3", kernel_trace=slow)
        self.assertEqual([row.pid for row in self.timeline("-i run.txt --rocprof rank", "no input names the process of 1 ")],
                         [None] * 2)
        inside = Queue(pid=9000, ns_pid=200)
        self.write("container.txt", trace(inside.create(11), inside.evict(12.5, 12.75)))
        for pid in 200, 9000:
            self.assertEqual(self.evicted(f"-i container.txt --rocprof run --pid {pid}"), [(9000, 2, ns(0.25))])
            self.assertEqual(len(self.timeline(f"-i container.txt --rocprof run --pid {pid}")), 18)

    def test_processes_keep_their_own_counters(self):
        self.profile("run/host", "300", kernel_trace=[kernel(1, 12, 12.125, tid=300)],
                     counter_collection=[counter(1, "SQ_WAVES", 5, pid=300, tid=300)])
        rows = self.rows("queues --rocprof run --rocprof run/host/300_kernel_trace.csv --table counters")
        self.assertEqual({(row.pid, row.dispatches, row.sum) for row in rows if (row.kernel, row.counter) == (GEMM, "SQ_WAVES")},
                         {(200, 2, 400), (300, 1, 5)})

    def test_counters_without_times_are_in_the_queues_alone(self):
        only = "--rocprof run/host/200_counter_collection.csv"
        self.assertEqual(self.timeline(only, "3 kernels have no times"), [])
        self.assertEqual([(row.dispatches, row.total_ns) for row in self.rows(f"queues {only} --table kernels")],
                         [(2, None), (1, None)])

    def test_rocm_6_2_has_only_the_launch_to_join_by(self):
        # Launch 7 is a graph: (dispatch, queue, name).
        graph = [(2, 1, "a"), (3, 1, "b"), (4, 2, "a"), (5, 1, "a")]
        runs = [(6, 1, 1, "a"), *((7, *node) for node in graph)]
        times = [f'{queue},"{name}",{launch},{ns(number)},{ns(number) + 5}\n' for launch, number, queue, name in runs]
        self.write("out/77_counter_collection.csv", table("counter_collection", *(
            (launch, number, 4, queue, 77, 78, name, counter_name, factor * number)
            for launch, number, queue, name in runs for counter_name, factor in (("A", 10), ("B", 100)))))

        def joined(rows, warning=None):
            self.write("out/77_kernel_trace.csv", "Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,"
                                                  "End_Timestamp\n" + "".join("4," + row for row in rows))
            self.assertEqual(sum(row.dispatches for row in self.rows("queues --rocprof out --table kernels", warning)),
                             len(rows))
            return [(row.time_ns - 5, row.pid, *re.findall(r"(?:dispatch|A|B)=(\d+)", row.detail))
                    for row in self.timeline("--rocprof out", warning) if row.event == "kernel_end"]

        whole = [(ns(n), 77, str(n), str(10 * n), str(100 * n)) for n in range(1, 6)]
        self.assertEqual(joined(times[::-1]), whole)
        self.assertEqual(joined(times[:1] + times[2:], "counters of 2 dispatches are left out"),
                         [whole[0], whole[2], whole[3], (ns(5), 77)])

    def test_a_row_that_is_cut_in_its_name_does_not_take_the_next_along(self):
        for kind, rows in (("kernel_trace", [kernel(n, n, n + 0.5, f"name{n}") for n in range(1, 5)]),
                           *(("hip_api_trace", [call(f"name{n}", n, n, n + 0.5, domain) for n in range(1, 5)])
                             for domain in ("HIP_RUNTIME_API", "MARKER_CORE_API"))):
            text = re.sub(r"me[23].*", "", table(kind, *rows))
            found = self.timeline("--rocprof " + self.write("cut.csv", text), "2 damaged records.*line 3 ")
            self.assertEqual([row.detail.split("name=")[1] for row in found[::2]], ["name1", "name4"])

    def test_rocprof_v1(self):
        rows = self.timeline("--rocprof " + self.write("hip_api_trace.txt", V1_TEXT))
        self.assertEqual([(row.time_ns - ns(5), row.event, row.pid, row.detail) for row in rows if "begin" in row.event], [
            (100, "hip_api_begin", 7, "tid=8 correlation=41 name=hipLaunchKernel "
                                      "args=(blocks={z=1, y=2, x=4}, stream=0, kernel=scale(float*, int))"),
            (200, "hsa_api_begin", 7, "tid=8 correlation=42 name=hsa_signal_load_relaxed args=({handle=9})"),
            (400, "kfd_api_begin", 7, "tid=8 name=hsaKmtAllocMemory args=(<uint32_t 0x0>, )"),
            (1000, "kernel_begin", 7, "correlation=41 agent=2 queue=0 name=scale(float*, int)"),
            (4000, "kernel_begin", 7, "correlation=43 agent=2 queue=0 name=ns::CopyRows(int)"),
            (5000, "copy_begin", 7, "correlation=44 agent=2 queue=1 name=CopyDeviceToHost"),
            (6000, "operation_begin", 7, "correlation=45 agent=2 queue=0 name=Marker"),
            (7000, "copy_begin", 7, "name=async-copy")])
        self.assertIn("duration_ns=100 ret=1 ", rows[2].detail)
        for options in self.write("results.txt", V1_RESULTS), self.write("results.csv", V1_CSV), "results.txt --rocprof results.csv":
            self.assertEqual([(row.time_ns - ns(5), row.pid, row.detail) for row in self.timeline("--rocprof " + options)], [
                (1000, 7, "dispatched_ns=5000000500 completed_ns=5000003500 tid=8 dispatch=0 agent=2 queue=1 queue_index=4 "
                          "grid=4096 workgroup=256 lds=0 scratch=0 vgpr=8 accum_vgpr=0 sgpr=16 object=0x7f00 "
                          "name=scale(float*, int) [clone .kd]"),
                (3000, 7, "tid=8 dispatch=0 duration_ns=2000 SQ_WAVES=64 TCC_HIT[0]=12.5 name=scale(float*, int) [clone .kd]")])
        rows = self.rows("queues --rocprof results.csv --rocprof hip_api_trace.txt --table kernels")
        self.assertEqual(sum(row.dispatches for row in rows if row.kernel.startswith("scale")), 1)

    def test_columns_are_found_by_name_however_the_file_was_saved(self):
        text = table("kernel_trace", *RUN["kernel_trace"])
        expected = self.timeline("--rocprof " + self.write("a.csv", text))

        def saved(change=list, **dialect):
            out = io.StringIO()
            csv.writer(out, **dialect).writerows(change(row) for row in csv.reader(io.StringIO(text)))
            return out.getvalue()

        for variant in (saved(), saved(reversed), saved(delimiter=";"), saved(delimiter="\t"), "\ufeff" + text + "\n,,\n",
                        saved(lambda row: ["Guid" if row[0] == "Kind" else "0-a", *row, "New" if row[0] == "Kind" else 5]),
                        "my run\n\n" + text):
            self.assertEqual(self.timeline("--rocprof " + self.write("b.csv", variant)), expected, variant)
        self.assertEqual(len(self.sh("grtrace timeline --rocprof - --relative <a.csv").stdout.splitlines()), 7)

    def test_names_stay_text(self):
        names = ['say "hi" now', 'ends in "quotes"', "two\nlines", "\x1b[2J=cmd()", "k" * 20000]
        self.profile("odd", "x", hip_api_trace=[call(name, 1, 11 + i, 11.5 + i, "MARKER_CORE_API") for i, name in enumerate(names)])
        events = json.loads(self.sh("grtrace export --rocprof odd -o -").stdout)["traceEvents"]
        self.assertEqual([event["name"] for event in events if event["ph"] == "X"], [name[:8192] for name in names])
        self.assertNotIn("\x1b", self.sh("grtrace timeline --rocprof odd").stdout)

    def test_damage_is_named_and_the_rest_is_kept(self):
        good = table("kernel_trace", *RUN["kernel_trace"])
        for text, kept, warning in (
                (good[:-30], 2, "line 4 has 1. columns, where the header has 22; the file is cut short"),
                (good[:-1], 3, "its last value may be cut short"),
                (good.replace(str(boot(12)), "3.61225E+12"), 2, "line 3 has '3.61225E.12' for Start_Timestamp.*spreadsheet"),
                (good.replace(str(boot(13.25)), str(boot(1))), 2, "line 4 ends before it begins"),
                (good + ",,,,,,,,,9000000000000,9000000000009,,,,,,,,,,,\n", 3, "line 5 has no name"),
                (V1_CSV.replace("12.5000000000", "n/a"), 1, "1 counters .* line 2 has 'n/a' for TCC_HIT"),
                ("", 0, "bad.csv is empty"),
                (good + "x" * (2 << 20) + "\n", 3, "line 5 has 1 columns")):
            self.assertEqual(len(self.timeline("--rocprof " + self.write("bad.csv", text), warning)), 2 * kept)
        (self.folder / "empty").mkdir()
        self.write("empty/agent_info.csv", '"Node_Id","Name"\n1,"gfx942"\n')
        for path, message in (("empty", "--output-format csv"), ("nothing", "cannot open"), ("v1-record.dat", "give it with -i"),
                              ("run.txt", "has no calls, kernels"),
                              (self.write("f.csv", good.replace("Kernel_Name", "X")), "header lacks Kernel_Name"),
                              (self.write("e.csv", re.sub(r"(\d)\d{12}", r"\1.6E+12", good)), "no record of e.csv can be read")):
            self.assertIn(message, self.sh(f"grtrace timeline --rocprof {path}", 1).stderr)

    def test_rocprof_computes_averaged_times_and_merged_columns(self):
        row, = self.rows("queues --rocprof averaged-times --table kernels")
        self.assertEqual((row.dispatches, row.total_ns), (3, 2000 + 3000 + 4001))
        text = self.read("merged-columns.csv").decode()
        for suffix in "_1", ".1", "_y":
            rows = self.rows("queues --table counters --rocprof " + self.write("a.csv", text.replace("_1", suffix)))
            self.assertEqual([(row.counter, row.sum) for row in rows], [("SQ_WAVES", 16)])
        rows = self.rows("queues --table counters --rocprof " + self.write("a.csv", text.replace("obj_1", "SQ_READ_1").replace("0x7f0000002000", "5")))
        self.assertEqual([row.counter for row in rows], ["SQ_WAVES", "SQ_READ_1"])

    def test_the_passes_of_rocprof_compute_repeat_one_dispatch(self):
        header = "Dispatch_ID,Kernel_Name,GPU_ID,pid,tid,{}DispatchNs,Start_Timestamp,End_Timestamp,CompleteNs\n"
        self.write("out/SQ_A.csv", header.format("A,") + "0,k,2,7,7,64,4000000000,5000001000,5000003000,4000009000\n")
        self.write("out/timestamps.csv", header.format("") + "0,k,2,9,9,5000000500,5000001000,5000003000,5000003500\n")
        self.assertEqual([(row.pid, row.detail) for row in self.timeline("--rocprof out")], [
            (9, "dispatched_ns=5000000500 completed_ns=5000003500 tid=9 dispatch=0 agent=2 name=k"),
            (9, "tid=9 dispatch=0 duration_ns=2000 A=64 name=k")])

    def test_rocprof_computes_own_sample(self):
        folder = TOP / "../shared/data/rocprof/compute-mi100"
        if not folder.exists():
            self.skipTest("../shared/data is absent")
        for path in folder.iterdir():
            self.write(f"out/{path.name}", path.read_bytes())
        row, = self.rows("queues --rocprof out --table kernels", "has that counter already")
        self.assertEqual((row.dispatches, row.total_ns), (3, 62560))

    def test_memory_does_not_grow_with_the_files(self):
        count = 150000
        self.profile("large", "200", kernel_trace=[kernel(n, 12 + n / 1e5, 12 + n / 1e5 + 1e-6, "k" * 300) for n in range(count)],
                     counter_collection=[counter(n, "SQ_WAVES", n, "k" * 300) for n in reversed(range(count))])
        done = self.sh(f"{self.within(90000)}; grtrace queues --rocprof large --format csv --table counters")
        row, = outputs.rows(done.stdout)
        self.assertEqual((row["dispatches"], row["sum"], done.stderr), (count, sum(range(count)), ""))

    def test_amds_own_samples(self):
        paths = sorted((TOP / "../shared/data/rocprof").glob("v[13]*"))
        if not paths:
            self.skipTest("../shared/data is absent")
        for path in paths:
            text = path.read_text()
            if path.suffix == ".csv":
                times = [(row.get("Start_Timestamp"), row.get("End_Timestamp")) for row in csv.DictReader(io.StringIO(text))]
            else:
                times = re.findall(r"^(\d+):(\d+) ", text, re.M)
            expected = sorted(int(time) for pair in times for time in pair if time)
            rows = self.timeline("--rocprof " + self.write(path.name, text), None if expected else "have no times")
            self.assertEqual([row.time_ns for row in rows], expected, path)
