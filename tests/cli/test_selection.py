# SPDX-License-Identifier: GPL-2.0
"""Every analysis command takes every input and every selection option, with one meaning."""
import json
import re
from collections import Counter

import outputs
import stories
from host import TOP
from stock import StockTest

MS = 1_000_000


class SelectionTest(StockTest):
    def table(self, command):
        return outputs.rows(self.sh(f"grtrace {command} --format csv").stdout)

    def completed(self, options):
        """The jobs that each command shows, as sets of (ctx, seqno)."""
        def key(text):
            return tuple(map(int, re.search(r"\bctx ?= ?(\d+),? seqno ?= ?(\d+)", text).groups()))

        self.folder.chmod(0o777)
        self.sh(f"grtrace export --format ctf -o ctf {options}")
        events = json.loads(self.sh(f"grtrace export -o - {options}").stdout)["traceEvents"]
        return {
            "report": {(job.ctx, job.seqno) for job in self.table(f"report --jobs {options}")},
            "timeline": {key(row.detail) for row in self.table(f"timeline {options}") if row.event == "job_complete"},
            "perfetto": {(event["args"]["ctx"], event["args"]["seqno"]) for event in events
                         if "latency_ns" in event.get("args", {})},
            "ctf": {key(line) for line in self.sh("babeltrace2 ctf").stdout.splitlines() if "job_complete" in line},
        }


class Jobs(SelectionTest):
    def test_each_option_chooses_the_same_jobs_in_every_command(self):
        truth = self.log("v1-record")
        for options, chosen in (
                ("--pid 185", lambda job: job.pid == 185),
                ("--comm 'sol*'", lambda job: job.pid == 186),
                ("--ring comp_1.0.0", lambda job: job.ring == "comp_1.0.0"),
                ("--ring gfx --pid 186 --pid 4", lambda job: (job.ring, job.pid) == ("gfx", 186)),
                ("--device grtrace-sim.0 --comm game", lambda job: job.pid == 185)):
            expected = {(job.ctx, job.seqno) for job in truth if chosen(job)}
            self.assertTrue(0 < len(expected) < len(truth))
            for command, jobs in self.completed(f"-i v1-record.dat {options}").items():
                self.assertEqual(jobs, expected, (command, options))

    def test_a_process_is_found_by_its_pid_in_a_container(self):
        for pid in 2, 226:
            for command, jobs in self.completed(f"-i v1-container.dat --pid {pid}").items():
                self.assertEqual(jobs, {(20, seqno) for seqno in range(1, 11)}, command)
            rows = self.table(f"timeline -i v1-container.dat --pid {pid}")
            self.assertEqual(Counter(row.pid for row in rows), {226: 52})
            self.sh(f"grtrace explain -i v1-container.dat --pid {pid}")
        self.assertEqual(self.jobs("v1-container.dat --pid 3"), [])

    def test_a_job_of_another_boot_is_not_taken_for_one_with_its_key(self):
        for name, comm, at in ("a.txt", "game", 1000 * MS), ("b.txt", "hog", 9000 * MS):
            self.write(name, stories.text(stories.job("1:1", comm, "gfx", range(at, at + 5))))
        rows = self.table("timeline -i a.txt -i b.txt --comm hog")
        self.assertEqual([row.time_ns for row in rows], list(range(9000 * MS, 9000 * MS + 5)))

    def test_stock_records_belong_to_their_jobs(self):
        """The scheduler's thread runs a job, and an interrupt ends it."""
        truth = self.log("v1-buffers")
        for pid in 193, 194:
            counts = Counter(row.event for row in self.table(f"timeline -i v1-buffers.dat --pid {pid}"))
            self.assertEqual(counts["drm_run_job"], sum(job.pid == pid for job in truth))
        counts = Counter(row.event for row in self.table("timeline -i v1-buffers.dat --ring gfx"))
        self.assertEqual((counts["drm_sched_job"], counts["drm_run_job"], counts["sched_switch"]), (7, 7, 0))

    def test_a_process_has_the_name_of_its_first_thread(self):
        job = "entity=ffff1, id=1, fence=ffffa1, ring=gfx, job count:0, hw job count:0"
        self.write("trace.txt", f"game:cs0-3101 (3100) [001] ..... 50.000000: drm_sched_job: {job}\n"
                                f"gfx-300 (300) [001] ..... 50.000100: drm_run_job: {job}\n"
                                "game-3100 (3100) [001] ..... 50.000300: tracing_mark_write: main\n")
        for name, events in ("game", 3), ("game:cs0", 2):
            self.assertEqual(len(self.jobs(f"trace.txt --comm {name}")), 1)
            self.assertEqual(len(self.table(f"timeline -i trace.txt --comm {name}")), events)

    def test_a_thread_has_the_switches_to_it(self):
        self.folder.chmod(0o777)
        switches = outputs.named(outputs.records(self.sh("trace-cmd report -N -t v1-buffers.dat").stdout), "sched_switch")
        expected = [switch.stamp for switch in switches if 193 in (switch.prev_pid, switch.next_pid)]
        self.assertTrue(any(switch.next_pid == 193 for switch in switches))
        for options in "", "-N":
            self.write("trace.txt", self.sh(f"trace-cmd report -t {options} v1-buffers.dat").stdout)
            for source in "v1-buffers.dat", "trace.txt":
                rows = self.table(f"timeline -i {source} --pid 193")
                self.assertEqual([row.time_ns for row in rows if row.event == "sched_switch"], expected, source)


class Times(SelectionTest):
    def test_relative_times_are_the_same_in_every_command_on_any_clock(self):
        for source in "v1-record.dat", "v1-trace-cmd.dat":
            submits = [row.time_ns for row in self.table(f"timeline -i {source} --relative") if row.event == "job_submit"]
            self.assertEqual([job.submit_ns for job in self.jobs(f"{source} --relative")], submits)

    def test_they_count_from_the_first_record_of_any_input(self):
        self.write("trace.txt", stories.text(stories.job("1:1", "game", "gfx", range(5000 * MS, 5005 * MS, MS))))
        self.write("early.log", ":3:hip.cpp :1 : 0002000000 us: [pid:200 tid: 0xabc] hipInit ( 0 )\n")
        self.assertEqual(self.jobs("trace.txt -i early.log --relative")[0].submit_ns, 3000 * MS)
        self.assertEqual(self.table("timeline -i trace.txt -i early.log --relative")[1].time_ns, 3000 * MS)

    def test_a_result_folder_counts_from_its_trace(self):
        """The annotator starts before the recording does."""
        def submits():
            rows = self.table("timeline -i v1-ioctls --relative")
            self.assertEqual([row.time_ns for row in rows if row.event == "job_submit"],
                             [job.submit_ns for job in self.jobs("v1-ioctls --relative")])
            return rows

        before = submits()
        self.write("v1-ioctls/ioctls.txt", b"[1.000000000] IOCTL_ENTER pid=9 tid=9 comm=Xorg cmd=0x1 arg=0x0\n"
                   + self.read("v1-ioctls/ioctls.txt"))
        self.assertEqual(submits()[1:], before)

    def test_the_timeline_says_when_its_clock_is_not_the_reports(self):
        self.assertIn("CLOCK_MONOTONIC here", self.sh("grtrace timeline -i v1-trace-cmd.dat --from 1").stderr)
        self.assertEqual(self.sh("grtrace timeline -i v1-record.dat --from 1").stderr, "")


class Queues(SelectionTest):
    def owners(self, options, table="queues"):
        return [row.pid for row in self.table(f"queues -i v1-kfd --table {table} {options}")]

    def test_by_name_and_by_several_pids(self):
        self.assertEqual(self.owners("--comm serv*"), [188, 188])
        self.assertEqual(self.owners("--comm trainer", "evictions"), [204, 204])
        self.assertEqual(self.owners("--pid 188 --pid 204"), self.owners(""))
        self.assertEqual({row.pid for row in self.table("timeline -i v1-kfd --comm trainer") if row.source == "rocm"}, {204})

    def test_by_time(self):
        """The trainer lives from 54.41 to 54.54 s, and the server is evicted at 54.65 s."""
        self.assertEqual(self.owners("--from 54.6"), [188, 188])
        self.assertEqual(self.owners("--to 54.4"), [188, 188])
        self.assertEqual(self.owners("--from 54.66 --to 54.67", "evictions"), [188, 188])
        self.assertEqual(self.owners("--from 54.55 --to 54.6", "evictions"), [])
        self.assertEqual(self.owners("--from 54.6", "dispatches"), [])

    def test_by_ring(self):
        self.assertEqual([row.ring for row in self.table("queues -i v1-kfd --table kcqs --ring comp_1.0.0")], ["comp_1.0.0"] * len(
            [row for row in self.table("queues -i v1-kfd --table kcqs") if row.ring == "comp_1.0.0"]))
        self.assertIn("no queue is selected by --ring gfx", self.sh("grtrace queues -i v1-kfd --ring gfx").stdout)

    def test_queues_blames_a_selection_only_for_what_it_left_out(self):
        for options, wrong in (("v1-kfd --ring comp_1.0.0", "is selected"), ("v1-tsgs.dat --device 0000:00:00.0", "is selected"),
                               ("v1-ctf --pid 21366", "is selected"), ("v1-tsgs.dat --from 137.1 --to 137.12", "only the open driver")):
            self.assertNotIn(wrong, self.sh(f"grtrace queues -i {options}").stdout, options)

    def test_report_says_when_no_input_is_a_kernel_trace(self):
        self.assertRegex(self.sh("grtrace report -i v1-ctf").stderr, "no GPU kernel and no Linux trace. 'grtrace timeline'")

    def test_relative_times_are_the_timelines(self):
        evictions = [row.time_ns for row in self.table("timeline -i v1-kfd --relative") if row.event == "kfd_evict"]
        shown = [row.evict_ns for row in self.table("queues -i v1-kfd --table evictions --relative")]
        self.assertEqual(len(shown), 4)
        self.assertLessEqual(set(shown), set(evictions))


class Inputs(SelectionTest):
    def test_any_input_is_known_by_its_content(self):
        for option, path in ("--amd-log", "reworded.log"), ("--cpu", "v1-ioctls/ioctls.txt"):
            named = self.table(f"timeline {option} {path}")
            self.assertTrue(named)
            self.assertEqual(self.table(f"timeline -i {path}"), named)
            self.assertEqual(outputs.rows(self.sh(f"cat {path} | grtrace timeline -i - --format csv").stdout), named)

    def test_a_copy_of_a_log_or_of_ioctls_counts_once(self):
        for path in "v1-kfd/rocm/amd_log_204", "v1-ioctls/ioctls.txt":
            lines = self.read(path).splitlines(keepends=True)
            self.write("copy", b"".join(lines))
            self.write("start", b"".join(lines[:24]))
            times = [row.time_ns for row in self.table(f"timeline -i {path}")]
            for inputs in f"{path} -i copy", f"start -i {path}", f"{path} -i start -i copy":
                self.assertEqual([row.time_ns for row in self.table(f"timeline -i {inputs}")], times, inputs)
        self.write("copy", self.read("v1-kfd/rocm/amd_log_204"))
        self.assertEqual(self.table("queues -i v1-kfd -i copy"), self.table("queues -i v1-kfd"))

    def test_a_reversed_log_or_list_of_ioctls_is_refused(self):
        for path in "v1-kfd/rocm/amd_log_204", "v1-ioctls/ioctls.txt":
            self.assertIn("'tac'", self.sh(f"tac {path} | grtrace timeline -i -", status=1).stderr)

    def test_an_input_that_a_command_cannot_use_is_named(self):
        self.assertIn("reworded.log (ROCm log) adds nothing", self.sh("grtrace report -i v1-record.dat -i reworded.log").stderr)
        self.assertIn("grtrace queues", self.sh("grtrace report -i reworded.log").stderr)


class VrGame(SelectionTest):
    """gpuvis's trace. The counts are those of trace-cmd's text of it."""
    SPAN = "--from 630660.288801 --to 630662.664769"

    def setUp(self):
        super().setUp()
        path = TOP.parent / "shared/data/traces/gpuvis-amdgpu-v7.dat"
        if not path.exists():
            self.skipTest("gpuvis's sample trace is not at hand")
        self.write("vr.dat", path.read_bytes())
        self.folder.chmod(0o777)
        self.records = outputs.records(self.sh("trace-cmd report -N -t vr.dat").stdout)

    def test_a_process_has_its_commits_and_the_switches_back_to_it(self):
        submitted = {record.sched_job for record in outputs.named(self.records, "amdgpu_cs_ioctl") if record.tid == 25155}
        commits = [record for record in outputs.named(self.records, "amdgpu_sched_run_job") if record.sched_job in submitted]
        switches = [record for record in outputs.named(self.records, "sched_switch") if 25155 in (record.prev_pid, record.next_pid)]
        counts = Counter(row.event for row in self.table("timeline -i vr.dat --pid 25155"))
        self.assertEqual((counts["amdgpu_sched_run_job"], counts["sched_switch"]), (len(commits), len(switches)))
        self.assertEqual(len(commits), 442)

    def test_a_ring_is_exported_with_the_jobs_that_the_report_finds(self):
        self.sh("grtrace export -i vr.dat --format ctf --ring gfx -o ctf")
        exported = set(re.findall(r"sched_job=(\d+), timeline=(\w+)", self.sh("babeltrace2 ctf").stdout))
        self.assertEqual(exported, {(str(record.sched_job), "gfx") for record in self.records
                                    if record.get("sched_job") and record.timeline == "gfx"})
        self.assertEqual(len(self.jobs("vr.dat --ring gfx")), 759)

    def test_warnings_are_of_the_selection(self):
        self.assertIn("141 jobs lack events", self.warnings("vr.dat"))
        said = self.warnings(f"vr.dat {self.SPAN}")
        self.assertIn(f"{len(self.jobs(f'vr.dat {self.SPAN}'))} jobs are from Linux's stock events", said)
        self.assertNotRegex(said, "lack events|lost")
        self.assertIn("lost", self.warnings("vr.dat --to 630661"))
