# SPDX-License-Identifier: GPL-2.0
"""Plain trace-cmd's recordings, with and without filters. tests/vm/filter-scenes has their commands."""
import json
import re

import outputs
from host import HostTest

JOBS_MISSING = ["latency", "latency-tail", "comm"]
STEPS_MISSING = ["latency-with-steps", "ring-with-steps", "comm-with-steps", "cpu", "stock-ring", "stock-comm", "stock-cpu"]
NO_ENDS = ["submits", "no-ends", "stock-submits", "stock-no-ends"]
BY_PID = ["pid", "pid-children", "pid-busy", "stock-pid", "stock-pid-children"]
FILTERED = JOBS_MISSING + STEPS_MISSING + NO_ENDS + BY_PID
HUNG = ["hang", "stock-hang", "stuck"]
UNFILTERED = ["plain", "completions", "stock-plain", "midway", "midway-completions", "stock-midway"]


class Filters(HostTest):
    def report(self, name, options=""):
        return self.sh(f"grtrace report -i filters/{name}.dat {options}")

    def warnings(self, source):
        return "\n".join(self.summary(source)["quality"]["warnings"])

    def test_utilisation_is_a_bound_or_empty_in_every_format(self):
        for name in FILTERED:
            with self.subTest(name):
                text, table = self.report(name).stdout, self.report(name, "--format csv")
                found = self.summary(f"filters/{name}.dat")
                self.assertRegex(text, " GPU jobs .*\nFILTERED: (.|\n)*Warning: .*filter")
                self.assertRegex(table.stderr, "warning: .*filter")
                self.assertIn("filter", " ".join(found["quality"]["warnings"]))
                rings = text.split("\nRings\n")[1].split("\n\n")[0]
                self.assertNotRegex(rings, r" [\d.]+%")
                for row in outputs.rows(table.stdout) + found["rings"]:
                    if row["utilisation_pct"] is not None:
                        self.assertRegex(str(row["bounds"]), "utilisation_pct")

    def test_no_plain_recording_is_called_complete(self):
        for name in FILTERED + UNFILTERED + HUNG + ["ring"]:
            with self.subTest(name):
                self.assertNotIn("No events were lost", self.report(name).stdout)
                self.assertEqual(self.summary(f"filters/{name}.dat")["quality"]["filtered"], name in FILTERED or None)
        self.assertIs(self.summary("v1-record.dat")["quality"]["filtered"], False)
        self.assertIn("No events were lost", self.sh("grtrace report -i v1-record.dat").stdout)

    def test_a_hang_leads_the_report_though_no_event_follows_it(self):
        # No job of the stock recording ends, so it cannot show that the events for ends were enabled.
        for name, kind, status in ("hang", "unfinished", 3), ("stock-hang", "possible", 1):
            [hang] = self.summary(f"filters/{name}.dat")["hangs"]
            self.assertEqual(hang["kind"], kind)
            self.assertAlmostEqual(hang["stalled_ns"], 4 * 10**9, delta=10**9)
            self.sh(f"grtrace diff filters/plain.dat filters/{name}.dat --limit latency_p50=+1s", status)
        for name in FILTERED + UNFILTERED:
            self.assertEqual(self.summary(f"filters/{name}.dat")["hangs"], [], name)

    def test_the_filters_did_leave_jobs_out(self):
        for name in JOBS_MISSING:
            with self.subTest(name):
                kept, truth = {(job.ctx, job.seqno) for job in self.jobs(f"filters/{name}.dat")}, self.log(f"filters/{name}")
                self.assertLess(kept, {(job.ctx, job.seqno) for job in truth})

    def test_jobs_whose_later_steps_were_dropped_are_no_hang(self):
        for name in STEPS_MISSING + NO_ENDS + BY_PID:
            with self.subTest(name):
                self.assertEqual(self.summary(f"filters/{name}.dat")["hangs"], [])

    def test_a_pid_filter_is_named(self):
        for name in BY_PID:
            with self.subTest(name):
                self.assertRegex(self.warnings(f"filters/{name}.dat"), r"a pid filter \(trace-cmd's -F or -P\) .*dropped the .*later steps")

    def test_events_that_were_not_enabled_are_named(self):
        for name in NO_ENDS:
            with self.subTest(name):
                self.assertIn("no event that tells of a job's completion was enabled", self.warnings(f"filters/{name}.dat"))

    def test_diff_does_not_pass_a_filtered_recording(self):
        for name in FILTERED:
            with self.subTest(name):
                done = self.sh(f"grtrace diff filters/{name}.dat filters/{name}.dat --limit jobs=+0% --format json", 1)
                self.assertEqual(json.loads(done.stdout)["verdict"], "undecided")

    def test_an_unfiltered_recording_is_not_called_filtered(self):
        for name in UNFILTERED + HUNG:
            with self.subTest(name):
                self.assertNotIn("filter", self.warnings(f"filters/{name}.dat"))
        for name in UNFILTERED:
            with self.subTest(name):
                self.sh(f"grtrace diff filters/{name}.dat filters/{name}.dat --limit jobs=+0%")

    def test_the_events_show_a_filter_in_text_too(self):
        for name in JOBS_MISSING + ["latency-with-steps", "pid", "stock-pid"] + UNFILTERED + HUNG:
            with self.subTest(name):
                self.write("text", self.sh(f"trace-cmd report -N -t filters/{name}.dat").stdout)
                self.assertEqual("filter" in self.warnings("text"), name in FILTERED)

    def test_lost_events_are_not_blamed_on_a_filter(self):
        lines = self.sh("trace-cmd report -N -t filters/latency.dat").stdout.splitlines(keepends=True)
        warnings = self.warnings(self.write("text", "".join(lines[:2] + ["CPU:0 [LOST 20 EVENTS]\n"] + lines[2:])))
        self.assertEqual(re.findall("20 events were lost|filter", warnings), ["20 events were lost"])

    def test_drivers_whose_seqnos_skip_are_not_called_filtered(self):
        text = self.sh("trace-cmd report -N -t filters/completions.dat").stdout
        doubled = re.sub(r" seqno=(\d+)", lambda seqno: f" seqno={2 * int(seqno[1])}", text)
        self.assertIn("seqnos", self.warnings(self.write("scheduler", doubled)))
        for pattern, replacement in (r"t_gpu_wait_ns=\d+", "t_gpu_wait_ns=-1"), (r" ring=\w+", " ring=controlq"):
            self.assertNotIn("filter", self.warnings(self.write("other", re.sub(pattern, replacement, doubled))))

    def test_time_in_run_job_is_not_taken_for_a_missing_job_ahead(self):
        text = self.sh("trace-cmd report -N -t filters/comm.dat").stdout
        for behind in 0, 1:
            told = re.sub(r"(t_queue_ns=(\d+) .*) device=",
                          lambda job: f"{job[1]} with_run_job=0 behind={behind * (job[2] != '0')} device=", text)
            self.assertEqual("filter" in self.warnings(self.write("text", told)), behind)
