# SPDX-License-Identifier: GPL-2.0
"""grtrace stats, against the simulated GPU's log, tracefs's counters and promtool."""
import json
import os
import re
from pathlib import Path

from guest import TOP, TRACEFS, sh
from usage import UsageTest, latencies, samples

START = "grtrace config control=start"


def shapes(text):
    """The types, and each series without the values of a ring's labels."""
    return {re.sub(r'(ring_id|device|ring|engine|event)="(\\.|[^"])*"', r"\1", series)
            for series in samples(text)} | set(re.findall("# TYPE.*", text))


class Stats(UsageTest):
    def stats(self):
        return json.loads(sh("grtrace stats --format json").stdout)

    def test_it_says_how_to_start_and_leaves_no_stale_figures(self):
        self.fresh_core(load=False)
        self.assertIn(START, sh("grtrace stats", status=1).stderr)
        Path("gpu.prom").write_text("grtrace_attached 1\n")
        sh("grtrace stats --format prometheus -o gpu.prom", status=1)
        self.assertEqual(samples(Path("gpu.prom").read_text()), {"grtrace_attached": 0})
        self.fresh_core()
        done = sh("grtrace stats")
        self.assertIn("not running", done.stdout)
        self.assertIn(START, done.stderr)
        self.assertFalse(self.attached())
        self.assertIn("sudo", sh("grtrace stats", status=1, user=65534).stderr)
        self.fresh_core(load=False)
        sh(START)
        self.addCleanup(sh, "grtrace config control=stop")
        self.assertEqual(sh("grtrace stats").stderr, "")

    def test_every_format_agrees_with_the_log(self):
        self.fresh_core("config=control=start")
        self.configure("sample=50", "sample=100 control=stop")
        self.play()
        stats, count = self.stats(), len(self.log)
        self.assertEqual((stats["seen"], stats["written"] + stats["sampled_out"], stats["buffers"],
                          stats["buffers_lost_events"]), (count, count, [], 0))
        self.assertEqual((len(stats["rings"]), len(stats["processes"])), (2, 3))
        for row in stats["rings"] + stats["processes"]:
            self.check_row(row, stats["observed_ns"])
        text = sh("grtrace stats").stdout
        self.assertIn(f"{count} seen = {stats['written']} written + 0 filtered + "
                      f"{stats['sampled_out']} sampled out", text)
        self.assertRegex(text, r"grtrace-sim.1 +sdma0 +100 +0 ")
        self.assertIn(r"\x1b[2J\x0a", text)

        sh([b"grtrace-sim", b"--jobs", b"1", b"--ring", b'a"\\\n\xff}'])
        sh("grtrace-sim --log")
        Path("gpu.prom").write_text("old")
        with open("gpu.prom") as reader:
            sh("grtrace stats --format prometheus -o gpu.prom")
            self.assertEqual(reader.read(), "old")
        self.assertEqual(os.listdir(), ["gpu.prom"])
        self.assertEqual(sh("promtool check metrics <gpu.prom 2>&1").stdout, "")
        text = Path("gpu.prom").read_text()
        self.assertLessEqual(shapes((TOP / "tests/cli/data/v1-stats.prom").read_text()), shapes(text))
        manual = (TOP / "man/grtrace-stats.1.md").read_text()
        self.assertEqual([name for name in re.findall(r"# TYPE (\w+)", text) if f"`{name}`" not in manual], [])
        ring = {series: value for series, value in samples(text).items() if 'ring="sdma0"' in series}
        self.assertEqual(len(ring), 31)
        least, most = latencies([job for job in self.log if job.ring == "sdma0"])
        for series, value in ring.items():
            if match := re.search('le="(.*)"', series):
                bound = float(match[1]) * 1e9
                self.assertTrue(sum(ns < bound for ns in most) <= value <= sum(ns < bound for ns in least))
            elif "_sum" in series:
                self.check_between(value * 1e9, sum(least), sum(most))
        fewer = samples(sh("grtrace stats --format prometheus --max-rings 2").stdout)
        self.assertEqual((fewer["grtrace_rings_omitted"], len(fewer)), (1, len(samples(text)) - 31))

    def test_an_unmounted_tracefs_and_debugfs_stay_so(self):
        done = sh(["unshare", "-m", "sh", "-ec", """
            umount -R /sys/kernel/tracing /sys/kernel/debug
            grtrace top -d 100ms -n 1; grtrace stats; cat /proc/mounts"""])
        self.assertIn("0 in trace buffers", done.stdout)
        self.assertNotRegex(done.stdout, "tracefs|debugfs")

    def test_losses_in_the_core_and_in_buffers_are_shown(self):
        self.fresh_core("max_jobs=64")
        self.addCleanup(self.fresh_core)
        for name, event in ("ours", "grtrace/grtrace_job_complete"), ("other", "gpu_scheduler"):
            instance = TRACEFS / "instances" / name
            instance.mkdir()
            self.addCleanup(instance.rmdir)
            (instance / "buffer_size_kb").write_text("4")
            (instance / "events" / event / "enable").write_text("1")
        sh(["grtrace-sim", "--script", "ring gfx; " + "job us=1; wait; " * 400])
        stats = self.stats()
        (buffer,) = stats["buffers"]
        self.assertEqual((buffer["instance"], buffer["held"] + buffer["lost"], stats["lost_events"],
                          stats["events"]["grtrace_job_complete"]), ("ours", 400, 0, 400))
        self.assertGreater(buffer["lost"], 0)
        self.assertIn(f"0 in the core, {buffer['lost']} in trace buffers", sh("grtrace stats").stdout)
        self.assertIn(f"\ngrtrace_buffers_lost_events {buffer['lost']}\n",
                      sh("grtrace stats --format prometheus").stdout)
        sh(["grtrace-sim", "--script", "ring gfx; job us=1000000; job us=1 count=300"])
        self.assertRegex(sh("grtrace stats").stdout, r"(?s)Lost: +[1-9]\d* in the core.*no room.*max_jobs")
