# SPDX-License-Identifier: GPL-2.0
"""The plugin, in the real trace-cmd."""
import re
import shutil
import subprocess

import outputs
from host import SANITIZED, SANITIZER, HostTest

UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


class Plugin(HostTest):
    def setUp(self):
        super().setUp()
        if not SANITIZER:
            return
        # trace-cmd is not built with ASan, and leaks.
        runtime = subprocess.check_output(["clang", "-print-file-name=libclang_rt.asan-x86_64.so"], text=True).strip()
        shutil.copy(SANITIZED / "plugins/traceevent/plugin_grtrace.so", self.folder / "plugins")
        self.write("trace-cmd", f'#!/bin/sh\nLD_PRELOAD={runtime} ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 '
                                f'exec {shutil.which("trace-cmd")} "$@"\n')
        (self.folder / "trace-cmd").chmod(0o755)

    def completions(self, command="trace-cmd report"):
        text = outputs.summaries(self.sh(f"{command} v1-record.dat").stdout)
        found = re.findall(r"grtrace_job_complete: +(.*ctx=(\d+) seqno=(\d+) .*)", text)
        return {(int(ctx), int(seqno)): line for line, ctx, seqno in found}

    def test_durations_have_units_and_inferred_ones_a_mark(self):
        lines = self.completions()
        for job in self.jobs("v1-record.dat"):
            for label, ns, mark in ("latency", job.latency_ns, ""), ("exec", job.t_exec_ns, "~"):
                match = re.search(rf" {label}=(~?)([\d.]+)(\w+)", lines[job.key])
                if ns is None:
                    self.assertIsNone(match)
                    continue
                self.assertEqual(match[1], mark)
                self.assertAlmostEqual(float(match[2]) * UNITS[match[3]], ns, delta=ns / 200)
            self.assertIn(f"ring={job.ring} ", lines[job.key])
            self.assertIn(f"engine={'graphics' if job.ring == 'gfx' else 'compute'} ", lines[job.key])

    def test_errors_are_named(self):
        names = {0: "ok", -5: "EIO", -62: "ETIME", -125: "ECANCELED"}
        lines = self.completions()
        for truth in self.log("v1-record"):
            self.assertIn(f" status={names[truth.status]} ", lines[truth.key])
            self.assertEqual(lines[truth.key].startswith("FAILED"), truth.status != 0)
        self.assertIn("kind=timeout status=ETIME", self.sh("trace-cmd report v1-record.dat").stdout)

    def test_jobs_slower_than_the_threshold_are_flagged(self):
        slow = {truth.key for truth in self.log("v1-record") if truth.finished_ns - truth.push_ns > 250e6}
        self.assertEqual(len(slow), 2)
        for command, expected in [("trace-cmd report", set()),
                                  ("trace-cmd report -O grtrace:slow=250ms", slow),
                                  ("trace-cmd report -O grtrace:slow=250000", slow),
                                  ("GRTRACE_SLOW=0.25s trace-cmd report", slow)]:
            flagged = {key for key, line in self.completions(command).items() if "SLOW" in line}
            self.assertEqual(flagged, expected, command)
        self.assertIn("not a duration", self.sh("trace-cmd report -O grtrace:slow=soon v1-record.dat").stderr)

    def test_a_line_does_not_depend_on_the_records_before_it(self):
        self.assertEqual(self.completions("trace-cmd report -F grtrace_job_complete"), self.completions())

    def test_a_record_without_a_field_falls_back_to_its_own_format(self):
        self.write("v1-record.dat", self.read("v1-record.dat").replace(b"ns_pid", b"ns_xxx"))
        self.assertTrue(all("t_exec_ns=" in line for line in self.completions().values()))
        self.assertEqual(len(self.completions()), 27)

    def test_a_bound_has_its_direction_and_its_reason(self):
        text = self.sh("trace-cmd report v2-bounds.dat").stdout
        marks = {}
        for truth in self.log("v2-bounds"):
            line = re.search(rf"job_complete: +ctx={truth.ctx} seqno={truth.seqno} .*", text)[0]
            found = re.search(r" queue(\D+)[\d.]+\w+ exec(\D+)[\d.]", line).groups(), re.findall(r" bound=(\S+)", line)
            if truth.batch_place > 1:
                expected = ("<=", ">="), ["batched"]
            elif truth.end_ns < truth.returned_ns:
                expected = (">=", "<="), ["run_job"]
            elif truth.ring in ("rcs2", "rcs3"):
                expected = (">=", "<="), ["shared"]
            else:
                expected = ("=~", "=~"), []
            self.assertEqual(found, expected, line)
            marks[str(expected[1])] = line
        self.assertEqual(len(marks), 4)
