# SPDX-License-Identifier: GPL-2.0
"""What report and diff say of kernels: by device, name, call, marker and rank."""
import csv
import gzip
import json
import random
import re
import shutil
from collections import Counter

import outputs
import scenes
import torch_profile
from host import TOP, HostTest

SHARED = TOP.parent / "shared/data"
TRAINING = "h100/training-10-steps.json.gz"
US, MS = 1000, 10**6
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
SEND = "ncclDevKernel_SendRecv(ncclDevComm*)"
WORK = ("kernel", "gpu_memcpy", "gpu_memset")


class Profile(torch_profile.Profile):
    """Takes lengths instead of ends. A rank uses the GPU of its number."""
    delay = 10**9

    def __init__(self, pid=100, rank=None):
        super().__init__(pid, rank)
        self.device = rank or 0

    def kernel(self, name, at, length, launch=None, **more):
        super().kernel(name, at - 1 if launch is None else launch, at, at + length, device=self.device, **more)

    def marker(self, name, at, length, tid=None):
        super().marker(name, at, at + length, tid)


class KernelTest(HostTest):
    def by(self, what, source, options=""):
        source = self.write("profile.json", source.text()) if isinstance(source, Profile) else source
        done = self.sh(f"grtrace report -i {source} --by {what} --format csv {options}")
        self.said = done.stderr
        return outputs.rows(done.stdout)

    def launched(self, source, options=""):
        return {row.name: (row.jobs, row.gpu_ns) for row in self.by("marker", source, options)}

    def training(self):
        return json.loads(gzip.decompress(self.read(TRAINING)))

    def shared(self, name):
        if not (SHARED / name).exists():
            self.skipTest(f"{SHARED / name} is absent")
        return SHARED / name


class Devices(KernelTest):
    def test_times_equal_those_of_tracelens(self):
        for name in "h100-bert", "mi210_gpu_only", "mi300-bert", "vllm-graph":
            row, = self.by("device", self.shared(f"pytorch/{name}.json.gz"))
            with open(SHARED / f"pytorch/{name}.expected.csv") as file:
                expected = {line["type"]: float(line["time ms"]) * MS for line in csv.DictReader(file)}
            for ours, theirs in [("span", "total"), ("busy", "busy"), ("idle", "idle"), ("compute", "computation"),
                                 ("communication", "exposed_comm"), ("copy", "exposed_memcpy")]:
                with self.subTest(name=name, figure=ours):
                    self.assertAlmostEqual(row[ours + "_ns"], expected[theirs + "_time"], delta=expected[theirs + "_time"] / 1000)

    def test_busy_times_equal_those_of_holistic_trace_analysis(self):
        for name, busy in ("hta-mi250.json.gz", [149]), ("event-sync.json.gz", [372]), ("two-ranks", [547656, 580050]):
            self.assertEqual([row.busy_ns // US for row in self.by("device", self.shared("pytorch/" + name))], busy)

    def test_a_training_run_on_an_h100(self):
        row, = self.by("device", TRAINING)
        self.assertEqual(list(row)[:8], "device jobs span_ns busy_ns idle_ns compute_ns communication_ns copy_ns".split())
        self.assertEqual((row.jobs, round(row.busy_ns / US), round(row.span_ns / US)), (1570, 54373, 183978))

    def overlapping(self):
        profile = Profile()
        profile.kernel("gemm", 100, 100)
        profile.kernel(ALL_REDUCE, 150, 100, stream=8)
        profile.kernel("Memcpy HtoD", 90, 190, cat="gpu_memcpy", stream=9)
        profile.kernel("Memset", 400, 10, cat="gpu_memset", launch=0)
        return profile

    def test_communication_and_copies_count_only_where_nothing_else_runs(self):
        row, = self.by("device", self.overlapping())
        self.assertEqual([row[name + "_ns"] // US for name in "span busy idle compute communication copy".split()],
                         [320, 200, 120, 110, 50, 40])
        self.assertIsNone(row.bounds)

    def test_a_selected_time_clips_the_figures(self):
        row, = self.by("device", self.overlapping(), "--relative --from 180us --to 260us")
        self.assertEqual([row[name + "_ns"] // US for name in "span idle compute communication copy".split()], [80, 0, 20, 50, 10])

    def test_random_jobs_give_what_counting_each_microsecond_gives(self):
        chance, profile, used = random.Random(3), Profile(), [set(), set(), set()]
        for number in range(300):
            kind, at, length = chance.randrange(3), chance.randrange(500, 9000), chance.randrange(1, 60)
            profile.kernel(["gemm", ALL_REDUCE, "Memcpy"][kind], at, length, launch=at - chance.randrange(1, 500),
                           cat="gpu_memcpy" if kind == 2 else "kernel", stream=number)
            used[kind] |= set(range(at, at + length))
        row, = self.by("device", profile)
        self.assertEqual([row.compute_ns, row.communication_ns, row.copy_ns],
                         [len(part) * US for part in (used[0], used[1] - used[0], used[2] - used[1] - used[0])])

    def test_the_kernels_jobs_have_devices_and_one_nameless_name(self):
        self.write("trace", scenes.text(scenes.in_turn([MS] * 3) + scenes.in_turn([MS], first=10**6, device="card1")))
        self.assertEqual([(row.device, row.jobs, row.busy_ns, row.idle_ns, row.compute_ns) for row in self.by("device", "trace")],
                         [("card0", 3, 3 * MS, 6000, 3 * MS), ("card1", 1, MS, 0, MS)])
        self.assertEqual([(row.name, row.kind, row.jobs, row.t_exec_sum_ns) for row in self.by("name", "trace")],
                         [(None, "job", 4, 4 * MS)])
        self.assertEqual({(job.kind, job.name, job.tid) for job in self.jobs("trace")}, {("job", None, 7)})

    def test_lost_events_make_busy_a_lower_bound_and_idle_an_upper_one(self):
        lines = scenes.lines(scenes.in_turn([MS] * 3))
        self.write("trace", "".join(lines[:5] + ["CPU:0 [LOST 5 EVENTS]\n"] + lines[5:]))
        self.assertRegex(self.by("device", "trace")[0].bounds, "busy_ns=lower idle_ns=upper")


class Names(KernelTest):
    def test_each_name_has_the_sum_that_the_profile_gives(self):
        sums = Counter()
        for event in self.training()["traceEvents"]:
            if event.get("cat") in WORK:
                sums[event["name"]] += round(event["dur"] * US)
        rows = self.by("name", TRAINING)
        self.assertEqual(",".join(list(rows[0])[:10]), "name,kind,jobs,share_pct,t_exec_sum_ns,t_exec_mean_ns,"
                         "t_exec_p50_ns,t_exec_p99_ns,t_exec_max_ns,t_queue_mean_ns")
        self.assertEqual([(row.name, row.t_exec_sum_ns) for row in rows], sums.most_common())
        self.assertAlmostEqual(float(rows[0].share_pct), 100 * max(sums.values()) / sum(sums.values()), delta=0.005)

    def test_long_names_are_short_and_distinct_in_text(self):
        profile = Profile()
        names = [f"void at::native::(anonymous namespace)::apply<{'Pad, ' * 100}{middle}, {'Pad, ' * 100}std::plus<float> >(int*)"
                 for middle in ("A", "B")] + ["\u00e9" * 300, "void ns::f<ns::g(int)::{lambda()#1}>(" + "int, " * 30 + "int)"]
        for at, name in enumerate(names):
            profile.kernel(name, 100 * at + 10, 10 - at)
        self.assertEqual([row.name for row in self.by("name", profile)], names)
        shown = re.findall(r"kernel  (.*)", self.sh("grtrace report -i profile.json --by name").stdout)
        self.assertEqual(len(set(shown)), 4)
        self.assertLessEqual(max(len(name.encode()) for name in shown), 88)
        self.assertRegex(shown[0], r"^apply<Pad, .*\.\.\..*, plus<float>> #\w{6}$")
        self.assertRegex(shown[2], "^\u00e9+\\.\\.\\.\u00e9+$")
        self.assertEqual(shown[3], "f<g>")


class Summary(KernelTest):
    def test_it_opens_with_the_gpus_and_the_top_kernels(self):
        text = self.sh(f"grtrace report -i {TRAINING}").stdout
        self.assertEqual(re.findall(r"\n\n(.*)", text),
                         ["1570 GPU jobs in 184ms", "GPUs", "Top GPU kernels", "Processes", "Streams",
                          "Why the GPU was idle: the state of its next job, or of that job's thread", "Top causes of idle time",
                          "Data quality"])
        self.assertRegex(text, r"\nGPU 0 +1570 +184ms +54.4ms +29.6% +130ms ")
        self.assertNotRegex(text, "SCHED|FAILED|user-mode")
        # The findings before the tables are sentences, which a terminal can wrap.
        self.assertLess(max(map(len, text.partition("\n\n")[2].splitlines())), 120)
        summary = self.summary(TRAINING)
        self.assertEqual([row["name"] for row in summary["names"]], [row.name for row in self.by("name", TRAINING)])
        self.assertEqual(summary["devices"][0]["busy_ns"], self.by("device", TRAINING)[0].busy_ns)

    def test_the_kernels_jobs_follow_the_compute_jobs(self):
        self.write("trace", scenes.text(scenes.in_turn([MS] * 3)))
        text = self.sh(f"grtrace report -i {TRAINING} -i trace").stdout
        self.assertRegex(text, r"(?sm)^1573 GPU jobs.*\nGPU 0 .*\ncard0 +3 .*Top GPU kernels.*only the 3 jobs.*\ncard0 +gfx +graphics +3 ")
        self.assertRegex(self.sh(f"grtrace report -i {TRAINING} -i trace --jobs").stdout, r"card0 +gfx .* ok +complete +job ")
        self.assertNotIn("stream7", text.split("only the 3 jobs")[1])

    def test_queues_and_tsgs_are_shown_with_the_option_that_records_their_kernels(self):
        self.assertRegex(self.sh("grtrace report -i - < v1-tsgs.dat").stdout,
                         r"(?sm)^No GPU jobs\n\nNVIDIA's TSGs\n.*401 +trainer +0 +gr0.*gpu-ftrace --kernels")
        self.assertRegex(self.sh("grtrace report -i v1-kfd").stdout, r"(?s)ROCm's user queues\n.*188 +server.*gpu-ftrace --kernels")
        self.assertNotIn("server", self.sh("grtrace report -i v1-kfd --pid 204").stdout)
        self.assertIn("ROCm's user queues", self.sh("grtrace report -i queue-priority.log").stdout)
        self.assertNotIn("--kernels", self.sh("grtrace report -i v1-ok.dat").stdout)

    def test_every_table_can_be_had_of_every_input(self):
        for source in TRAINING, "v1-kfd", "v1-ctf", "stock-6.12.dat", "queue-priority.log":
            for what in "device name call marker rank ring process".split():
                with self.subTest(source=source, by=what):
                    rows = json.loads(self.sh(f"grtrace report -i {source} --by {what} --format json").stdout)
                    self.assertEqual(len(rows), len(self.by(what, source)))
        self.assertIn("choose device", self.sh("grtrace report --by colour", status=2).stderr)


class Calls(KernelTest):
    def test_calls_have_their_own_time_and_that_of_their_jobs(self):
        events = self.training()["traceEvents"]
        work = {event["args"]["correlation"]: round(event["dur"] * US) for event in events if event.get("cat") in WORK}
        expected = {}
        for event in events:
            if event.get("cat") in ("cuda_runtime", "cuda_driver"):
                count, own, gpu = expected.get(event["name"], (0, 0, 0))
                expected[event["name"]] = count + 1, own + round(event["dur"] * US), gpu + work.get(event["args"]["correlation"], 0)
        self.assertEqual({row.name: (row["count"], row.sum_ns, row.gpu_ns) for row in self.by("call", TRAINING)}, expected)

    def test_a_rocm_log_has_calls_and_no_gpu_time(self):
        self.write("log", "".join(f":3:hip_module.cpp           :1  : {us:010} us: [pid:5 tid:0x7f01] {text}\n" for us, text in [
            (1000, "hipMalloc ( 0x1, 8 )"), (1040, "hipMalloc: Returned hipSuccess : 0x2"),
            (2000, "hipMalloc ( 0x1, 8 )"), (2010, "hipMalloc: Returned hipSuccess : 0x3")]))
        self.assertEqual([(row.name, row["count"], row.sum_ns, row.max_ns, row.gpu_ns) for row in self.by("call", "log")],
                         [("hipMalloc", 2, 50 * US, 40 * US, None)])


class Markers(KernelTest):
    def test_a_step_includes_its_backward_pass(self):
        steps = [row for row in self.by("marker", TRAINING) if row.name.startswith("step")]
        self.assertEqual([row.jobs for row in steps], [157] * 10)
        self.assertTrue(all(0 < row.helper_jobs < 157 for row in steps))
        self.assertEqual(sum(row.gpu_ns for row in steps), sum(row.t_exec_sum_ns for row in self.by("name", TRAINING)))

    def test_nvtx_ranges_on_an_h100(self):
        rows = {row.name: row for row in self.by("marker", "v2-cuda-nvtx.tar.gz")}
        self.assertEqual({name: (row["count"], row.jobs) for name, row in rows.items()},
                         {"forward": (3, 6), **{f"step {number}": (1, 3) for number in range(3)}})
        self.assertGreater(rows["step 1"].sum_ns, 20 * MS)

    def test_markers_nest_and_count_by_the_launch(self):
        profile = Profile()
        for name, at, length in ("step", 0, 100), ("forward", 10, 20), ("forward", 12, 10), ("next", 30, 10), ("step", 100, 50):
            profile.marker(name, at, length)
        for launch, length in (5, 1), (15, 2), (30, 4), (100, 8), (150, 16):
            profile.kernel("k", 1000 + launch * 10, length, launch=launch)
        self.assertEqual(self.launched(profile), {"step": (4, 15 * US), "forward": (1, 2 * US), "next": (1, 4 * US)})
        self.assertEqual(self.launched(profile, "--ring stream7")["step"], (4, 15 * US))
        self.assertEqual(self.launched(profile, "--ring other")["step"], (0, 0))
        self.assertIn("select only among the jobs", self.said)
        self.assertEqual(self.launched(profile, "--pid 5"), {})

    def test_a_selected_marker_keeps_the_jobs_that_ran_after_the_selected_time(self):
        profile = Profile()
        profile.marker("main", 0, 100)
        profile.marker("early", 1, 5, tid=101)
        profile.marker("worker", 50, 40, tid=101)
        for tid, launch, length in (100, 20, 1), (101, 2, 2), (101, 60, 4), (101, 70, 8):
            profile.kernel("k", 1000 + launch * 10, length, launch=launch, tid=tid)
        self.assertEqual(self.launched(profile, "--relative --to 10us"), {"main": (1, US), "early": (1, 2 * US)})
        self.assertEqual(self.said, "")

    def test_threads_that_mark_their_own_work_stay_apart(self):
        profile = Profile()
        profile.marker("main", 0, 100)
        profile.marker("worker", 10, 50, tid=101)
        profile.marker("loader", 200, 50, tid=102)
        for tid, launch, length in (100, 20, 1), (101, 21, 2), (101, 30, 4), (101, 70, 8), (100, 210, 16), (100, 220, 32):
            profile.kernel("k", 1000 + launch * 10, length, launch=launch, tid=tid)
        self.assertEqual(self.launched(profile), {"main": (1, US), "worker": (2, 6 * US), "loader": (0, 0)})

    def test_a_helpers_own_marker_nests_in_the_step_and_other_processes_stay_out(self):
        profile, other = Profile(), Profile(pid=200)
        profile.marker("step", 0, 100)
        profile.marker("all_reduce", 40, 5, tid=101)
        for launch, length in (20, 1), (30, 2), (41, 4):
            profile.kernel("k", 1000 + launch * 10, length, launch=launch, tid=101)
        other.kernel("k", 5000, 8, launch=50, tid=201)
        self.assertEqual(self.launched(profile, "-i " + self.write("other.json", other.text())),
                         {"step": (3, 7 * US), "all_reduce": (1, 4 * US)})

    def test_ranges_in_trace_marker(self):
        jobs = [scenes.in_turn([ns * US], first=seqno, at=scenes.SECOND + seqno * MS)[0] for seqno, ns in enumerate([1, 2, 4, 8])]
        marks = [(-0.9, "E"), (-0.5, "B|7|frame"), (0.5, "B|7|shadows"), (0.6, "S|7|load|9"), (1.5, "E|7"), (2.5, "E"),
                 (2.6, "F|7|load|9"), (2.7, "post: blur (begin_ctx=4)"), (2.8, "ahead (duration=0.5)"), (3.5, "post (end_ctx=4)"),
                 (3.6, "behind (lduration=-2000000)"), (3.7, "no range"), (3.8, "B|7|unended")]
        for skew in 0, 5 * scenes.SECOND:
            events = [event for job in jobs for event in scenes.events(job, True, skew)]
            events += [scenes.record(scenes.SECOND + int(ms * MS), "tracing_mark_write", text, skew) for ms, text in marks]
            self.write("trace", "".join(line for _, line in sorted(events)))
            self.assertEqual(self.launched("- < trace"), {"frame": (3, 7 * US), "shadows": (1, 2 * US), "load": (2, 6 * US),
                             "post: blur": (1, 8 * US), "ahead": (1, 8 * US), "behind": (2, 12 * US), "no range": (None, None)})
            self.assertIn("no known end are left out: 1", self.said)
        self.assertEqual([(row.name, row.sum_ns) for row in self.by("marker", "trace", "--relative --to 0.5ms")], [("frame", 3 * MS)])


class Text(KernelTest):
    def test_the_time_between_a_processes_files_is_told_apart_from_idle_time(self):
        for at in 0, 60 * 10**6:
            profile = Profile()
            profile.kernel("k", at, 300, launch=at)
            profile.kernel("k", at + 700, 300)
            self.write(f"{at}.json", profile.text())
        self.assertIn("IDLE includes up to 60.0s between the inputs. Without that, the GPUs were about 60% busy.",
                      self.sh("grtrace report -i 0.json -i 60000000.json").stdout)

    def test_processes_that_only_have_one_gpu_number_are_not_shown_as_sharing(self):
        for pid, begin, count in (100, 0, 200), (200, 200_000, 40):
            profile = Profile(pid)
            for n in range(count):
                profile.kernel(f"k{pid}", begin + n * 3100, 3000)
            self.write(f"{pid}.json", profile.text())
        text = self.sh("grtrace report -i 100.json -i 200.json").stdout
        self.assertIn("may have used different GPUs", text)
        self.assertNotIn("shared", text.lower())
        self.assertNotIn("shared", self.sh("grtrace export -i 100.json -i 200.json -o -").stdout)

    def test_histograms_label_the_gpu_as_tables_do_and_say_what_kernels_lack(self):
        self.assertIn("on stream7 of GPU 0\n", self.sh(f"grtrace report -i {TRAINING} --histogram t_exec").stdout)
        self.assertIn("kernels have no t_sched", self.sh(f"grtrace report -i {TRAINING} --histogram t_sched").stderr)

    def test_a_profile_with_no_selected_job_says_nothing_of_the_kernels_events(self):
        self.assertEqual(self.sh(f"grtrace report -i {TRAINING} --device 9").stdout,
                         "No GPU jobs were found, and nothing else is notable.\n\nNo GPU jobs, selected from 1570 by --device 9\n")

    def test_times_that_miss_a_profile_on_the_wall_clock_lead_to_relative(self):
        self.assertIn("with --relative,", self.sh(f"grtrace report -i {TRAINING} --to 0.1").stderr)
        self.assertEqual(self.sh(f"grtrace report -i {TRAINING} --to 0.1 --relative").stderr, "")


class Ranks(KernelTest):
    def run_of(self, late, ranks=4, name=ALL_REDUCE, skew=0, keep=lambda rank, step: True, groups=1, seed=1):
        """In each of 40 steps, late(step) arrives 500 us after the others. Returns the rows by rank."""
        chance, profiles, at = random.Random(seed), [Profile(100 + rank, rank) for rank in range(ranks)], 0
        for step in range(40):
            at += chance.randrange(2000, 3000)
            for rank, profile in enumerate(profiles):
                wait = 0 if rank == late(step) else 500
                group = rank * groups // ranks
                if keep(rank, step):
                    profile.kernel(name, at + group * (step * 37 % 900) + rank * skew - wait + chance.randrange(3) * (name != SEND), 100 + wait,
                                   **{"Process Group Name": str(group)})
        shutil.rmtree(self.folder / "ranks", ignore_errors=True)
        (self.folder / "ranks").mkdir()
        for profile in profiles:
            if profile.correlation:
                self.write(f"ranks/{profile.device}.json", profile.text())
        self.text = self.sh("grtrace report -i ranks").stdout
        return {row.rank: row for row in self.by("rank", "ranks")}

    def assert_named(self, rows, rank, collectives):
        self.assertEqual([(row.rank, row.last, row.caused_ns) for row in rows.values() if row.straggler],
                         [(rank, collectives, collectives * 500 * US)])
        self.assertIn(f"The other ranks wait for rank{rank} ({100 + rank}), ", self.text)

    def assert_nobody(self, rows):
        self.assertFalse(any(row.straggler for row in rows.values()))
        self.assertNotIn("The other ranks wait for", self.text)

    def test_the_late_rank_is_named_with_the_others_wait(self):
        rows = self.run_of(lambda step: 2)
        self.assert_named(rows, 2, 40)
        self.assertEqual([row.waited_ns for row in rows.values()], [20 * MS, 20 * MS, 0, 20 * MS])
        self.assertEqual([row["comm"] for row in self.summary("ranks")["ranks"] if row["straggler"]], ["rank2"])

    def test_clocks_may_differ_and_profiles_begin_at_different_collectives(self):
        self.assert_named(self.run_of(lambda step: 1, skew=-7777, keep=lambda rank, step: 2 * rank <= step < 37 + rank), 1, 31)

    def test_collectives_after_a_missing_record_are_not_paired_with_others(self):
        rows = self.run_of(lambda step: 1, keep=lambda rank, step: (rank, step) != (3, 37))
        self.assert_named(rows, 1, 37)

    def test_process_groups_are_compared_apart(self):
        rows = self.run_of(lambda step: 3, groups=2)
        self.assert_named(rows, 3, 40)
        self.assertEqual([row.waited_ns for row in rows.values()], [0, 0, 20 * MS, 0])

    def test_nobody_is_named_without_evidence(self):
        self.assert_nobody(self.run_of(lambda step: step % 4))
        self.assert_nobody(self.run_of(lambda step: 2, keep=lambda rank, step: rank != 2))
        self.assert_nobody(self.run_of(lambda step: 2, keep=lambda rank, step: step < 2))
        self.assertEqual(self.run_of(lambda step: 2, name=SEND, skew=50), {})
        self.assertIn("cannot be told", self.text)

    def test_sends_count_where_all_ranks_end_together(self):
        self.assert_named(self.run_of(lambda step: 2, name=SEND, keep=lambda rank, step: step != 3 * rank), 2, 36)
        self.assertEqual(re.findall(r"rank\d", self.text.split("\nProcesses")[1])[:4], ["rank0", "rank1", "rank2", "rank3"])

    def test_the_all_to_alls_of_a_real_job(self):
        # Five pairs of its kernels end together. Rank 1 starts them 4859, 3302, 84, 22328 and 1292 us later.
        rows = self.by("rank", self.shared("pytorch/two-ranks"))
        self.assertEqual([(row.collectives, row.last, row.caused_ns, row.straggler) for row in rows],
                         [(5, 0, 0, 0), (5, 5, 31865 * US, 1)])

    def test_the_text_of_many_ranks_is_short_and_begins_with_the_late_one(self):
        self.assert_named(self.run_of(lambda step: 37, ranks=64), 37, 40)
        self.assertRegex("\n".join(self.text.partition("\n\n")[2].splitlines()[:30]), r"and 48 more \(all: --by device\)[\s\S]*IT WAITED\n137 +rank37 ")
        self.assertEqual(self.sh("grtrace report -i ranks --by rank").stdout.count("  rank"), 64)

    def test_a_run_and_its_repetition_are_not_compared_as_one_job(self):
        self.run_of(lambda step: 1)
        for rank in range(4):
            again = json.loads(self.read(f"ranks/{rank}.json"))
            for event in again["traceEvents"]:
                event["ts"] += 60 * 10**6
                event["pid"] += 100 * (event.get("cat") != "kernel")
            self.write(f"ranks/again{rank}.json", json.dumps(again))
        self.assertEqual(self.by("rank", "ranks"), [])
        self.assertIn("two processes have the same rank", self.said)
        self.assertEqual([row.pid for row in self.by("rank", "ranks", "--relative --from 30") if row.straggler], [201])
        self.by("rank", "ranks", "--pid 101")
        self.assertIn("select more", self.said)

    def test_ranks_of_different_runs_do_not_match(self):
        self.run_of(lambda step: 0, ranks=2, seed=2)
        other = self.read("ranks/0.json")
        self.run_of(lambda step: 0, ranks=2)
        self.write("ranks/0.json", other)
        self.assertEqual(self.by("rank", "ranks"), [])


class Diff(KernelTest):
    def diff(self, old, new, options="", status=0):
        for name, profile in ("old.json", old), ("new.json", new):
            self.write(name, profile.text() if isinstance(profile, Profile) else json.dumps(profile))
        self.text = self.sh(f"grtrace diff old.json new.json {options}", status=status).stdout
        return outputs.rows(self.sh(f"grtrace diff old.json new.json --format csv {options}", status=status).stdout)

    def test_one_slower_kernel_of_a_real_run_is_the_only_finding(self):
        new = self.training()
        for event in new["traceEvents"]:
            if event.get("name", "").startswith("fmha_cutlassF"):
                event["dur"] = round(event["dur"] * 1.2, 3)
        rows = self.diff(self.training(), new, "--by name --limit t_exec_p50=+10%", status=3)
        self.assertEqual([(row.name[:13], row.change_pct) for row in rows if row.verdict == "exceeded"], [("fmha_cutlassF", "20.00")])
        self.assertRegex(self.text, r"\nt_exec_p50 .* \+20.0% +up +\+10% +exceeded +fmha_cutlassF")
        self.assertLess(len(self.text.splitlines()), 20)

    def test_two_halves_of_one_run_are_within_limits(self):
        whole = self.training()
        middle = next(event["ts"] for event in whole["traceEvents"] if event.get("name") == "step 5" and event["cat"] == "user_annotation")
        old, new = [{**whole, "traceEvents": [event for event in whole["traceEvents"] if event["ph"] == "M" or (event["ts"] < middle) == first]}
                    for first in (True, False)]
        rows = self.diff(old, new, "--limit t_exec_p50=+10% --limit t_exec_mean=+10% --limit jobs=0")
        self.assertEqual({row.scope for row in rows}, {"process", "name"})
        self.assertEqual({row.trend for row in rows if row.metric == "jobs"}, {"same"})

    def test_kernels_that_appear_or_vanish_are_shown(self):
        old, new = Profile(), Profile()
        for at in range(30):
            for profile, name in (old, "unfused"), (new, "fused"):
                profile.kernel("gemm", at * 100, 10)
                profile.kernel(name, at * 100 + 50, 5)
        self.diff(old, new)
        self.assertRegex(self.text, r"\n +0 +30 +- +150us +only in new +fused\n +30 +0 +150us +- +only in old +unfused\n")
        self.diff(old, new, "--limit t_exec_p50=+10%", status=1)
        self.diff(old, new, "--limit t_exec_p50=+10% --by process")

    def test_a_thousand_noisy_names_raise_no_alarm_and_hide_no_slowdown(self):
        chance, old, new = random.Random(5), Profile(), Profile()
        for profile in old, new:
            for at in range(25000):
                length = chance.gauss(100, 10) * (2 if profile is new and at % 1000 == 77 else 1)
                profile.work(f"k{at % 1000}", 0, at * 400, at * 400 + length)
        rows = self.diff(old, new, "--by name --limit t_exec_mean=+1% --limit t_exec_p50=+1%", status=3)
        self.assertEqual([row.name for row in rows if row.verdict == "exceeded"], ["k77", "k77"])
        self.assertLess(len(self.text.splitlines()), 50)
