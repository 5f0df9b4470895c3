# SPDX-License-Identifier: GPL-2.0
"""--graph: the function_graph tracer beside the GPU events."""
import csv
import os
import re
import signal

from guest import TRACEFS, GuestTest, sh

SHARED_LIST = TRACEFS / "set_graph_function"
UNSET = "#### all functions enabled ####\n"
# The simulated GPU's run_job() sleeps for these times, and then calls sim_engine_push().
RUN_NS = [3_000_000, 40_000_000]
SCRIPT = "ring gfx" + "".join(f"; job run_us={ns // 1000}; wait" for ns in RUN_NS)


def has_instance_graph():
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (6, 11)


class GraphTest(GuestTest):
    def setUp(self):
        super().setUp()
        sh("modprobe grtrace_sim")

    def calls(self):
        """Each call's function and duration, as trace-cmd decodes the kernel's exit records."""
        exits = re.findall(r"<-- (\S+) .*start: (\w+) +end: (\w+)", sh("trace-cmd report -N").stdout)
        return [(name, int(end, 16) - int(start, 16)) for name, start, end in exits]


class OldKernel(GraphTest):
    def test_it_names_the_release_and_another_way(self):
        if has_instance_graph():
            self.skipTest("this kernel has function_graph in instances")
        said = self.record(SCRIPT, "--graph", "run_job", status=1).stderr
        self.assertRegex(said, "Linux 6.11.*trace-cmd record")
        self.assertEqual(os.listdir(), [])


class Graph(GraphTest):
    def setUp(self):
        super().setUp()
        if not has_instance_graph():
            self.skipTest("this kernel has function_graph only in the top buffer")

    def test_the_timeline_has_durations_and_callees_beside_the_jobs(self):
        self.record(SCRIPT, "--graph", "grtrace-sim:run_job")
        self.checked_jobs(2)
        calls = self.calls()
        names = [name for name, _ in calls]
        self.assertEqual((names.count("run_job"), names.count("sim_engine_push"), "sim_ioctl" in names), (2, 2, False))
        rows = csv.DictReader(sh("grtrace timeline -i trace.dat --format csv").stdout.splitlines())
        shown = [re.fullmatch(r"(\S+)(?: <- (\S+))? duration_ns=(\d+)", row["detail"]).groups()
                 for row in rows if row["event"] == "function_graph"]
        self.assertCountEqual([(name, int(ns)) for name, _, ns in shown], calls)
        self.assertEqual([caller for name, caller, _ in shown if name == "sim_engine_push"], ["run_job"] * 2)
        # The scheduler calls run_job() between a job's commit and its completion.
        durations = [int(ns) for name, _, ns in shown if name == "run_job"]
        for found, least, job in zip(durations, RUN_NS, self.jobs()):
            self.assertTrue(least * 0.99 <= found <= job.complete_ns - job.commit_ns, (found, least, job))

    def test_another_graph_tracer_is_not_changed(self):
        theirs = TRACEFS / "instances/theirs"
        theirs.mkdir()
        self.addCleanup(theirs.rmdir)
        (theirs / "set_ftrace_filter").write_text("drm_sched_entity_push_job")
        (theirs / "current_tracer").write_text("function_graph")
        said = self.record(SCRIPT, "--graph", "grtrace_sim:run_job").stderr
        self.assertIn("would change another tracer", said)
        self.assertEqual([name for name, _ in self.calls()], ["run_job"] * 2)
        self.assertEqual((theirs / "trace").read_text().count("drm_sched_entity_push_job"), 2)

    def test_a_list_that_someone_filled_is_refused_and_kept(self):
        self.set(SHARED_LIST, "vfs_read", back="")
        self.assertIn("set_graph_function", self.record(SCRIPT, "--graph", "run_job", status=1).stderr)
        self.assertEqual(SHARED_LIST.read_text(), "vfs_read\n")

    def test_many_functions_are_traced_without_their_callees(self):
        said = self.record(SCRIPT, "--graph", "grtrace_sim,gpu_sched").stderr
        self.assertIn("only those are traced", said)
        names = {name for name, _ in self.calls()}
        self.assertLessEqual({"run_job", "drm_sched_entity_push_job"}, names)
        self.assertNotIn("_raw_spin_lock_irqsave", names)

    def test_the_next_run_empties_the_list_of_a_killed_one(self):
        recorder = self.start_recorder("--graph", "grtrace_sim:run_job")
        recorder.send_signal(signal.SIGKILL)
        recorder.wait(120)
        self.assertEqual(SHARED_LIST.read_text(), "run_job [grtrace_sim]\n")
        sh("grtrace stop")
        self.assertEqual(SHARED_LIST.read_text(), UNSET)

    def test_the_list_is_emptied_though_the_functions_module_is_gone(self):
        self.addCleanup(sh, "modprobe grtrace_sim")
        sh("grtrace record --graph grtrace_sim:run_job -- rmmod grtrace_sim")
        self.assertEqual(SHARED_LIST.read_text(), UNSET)
