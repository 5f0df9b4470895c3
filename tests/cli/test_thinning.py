# SPDX-License-Identifier: GPL-2.0
"""Thinned recordings: every command says so, and shows no figure that the thinning made wrong."""
import json
import re

import outputs
import scenes
from host import TOP, HostTest

STORED = "v1-thinned.dat"
JOBS = scenes.in_turn([1000_000] * 200)


def thinning(time, settings, written=0, filtered=0, sampled_out=0, rate_limited=0, hidden=0):
    return scenes.record(time, "grtrace_thinning", f"time_ns={time} written={written} filtered={filtered} "
                         f"sampled_out={sampled_out} rate_limited={rate_limited} hidden={hidden} "
                         f"settings={settings}")[1]


def mark(time, words):
    return scenes.record(time, "tracing_mark_write", "grtrace: " + words)[1]


def thinned(settings, jobs=JOBS, ours=True, **counts):
    """As 'grtrace record' leaves it, or else as trace-cmd does, with no marks and no last counts."""
    end = jobs[-1].complete + 1000
    text = thinning(1000, settings) + scenes.text(jobs)
    if counts or ours:
        text += thinning(end, settings, len(jobs), **counts)
    return mark(1, "begin clock=mono") + text + mark(end, "end lost=0") if ours else text


class Thinning(HostTest):
    def report(self, text):
        return json.loads(self.sh(f"grtrace report -i {self.write('t', text)} --format json").stdout,
                          object_hook=outputs.Row)

    def known(self, text):
        """Which of a ring's figures are left."""
        ring = self.report(text).rings[0]
        figures = {"busy": ("busy_ns", "utilisation_pct", "depth_mean", "depth_max", "on_ring_mean", "t_exec_sum_ns"),
                   "spread": ("latency_mean_ns", "latency_p50_ns", "t_exec_p99_ns", "t_exec_max_ns"),
                   "worst": ("latency_max_ns",)}
        found = {name: {ring[column] is not None for column in columns} for name, columns in figures.items()}
        self.assertTrue(all(len(answers) == 1 for answers in found.values()), ring)
        return ring.thinned_by, " ".join(name for name in found if True in found[name])

    def test_each_way_leaves_only_the_figures_that_it_does_not_falsify(self):
        for settings, counts, expected in [
                ("sampling_rate=10", {"sampled_out": 9}, ("sample", "spread worst")),
                ("sampling_mode=adaptive", {"sampled_out": 9}, ("adaptive", "spread worst")),
                ("rate_limit=50", {"rate_limited": 9}, ("rate_limit", "spread worst")),
                ("rate_limit=50", {"hidden": 9}, ("rate_limit", "spread worst")),
                ("filter_latency=500", {"filtered": 9}, ("latency", "worst")),
                ("sampling_mode=threshold", {"sampled_out": 9}, ("latency", "worst")),
                ("filter_pid=7", {"filtered": 9}, ("filter", "busy spread worst")),
                ("rate_limit=50 watchlist=gfx*", {"filtered": 9}, ("filter", "busy spread worst")),
                ("sampling_rate=10 filter_latency=5 filter_enabled=0", {"sampled_out": 9}, ("sample", "spread worst")),
                ("filter_events=0x3", {}, ("steps,kfd,other_events", "busy spread worst")),
                ("filter_events=0x7fd", {}, ("completions", "spread worst")),
                ("level=off", {}, ("off", "spread worst")),
                ("filter_uid=1,2,...", {"filtered": 9}, ("unknown", "worst")),
                ("of_a_later_release=1", {"filtered": 9}, ("unknown", "worst")),
                ("", {"sampled_out": 9}, ("unknown", "worst"))]:
            with self.subTest(settings):
                self.assertEqual(self.known(thinned(settings, **counts)), expected)

    def test_a_limit_that_was_never_reached_changes_nothing_if_the_counts_are_complete(self):
        whole = self.report(scenes.text(JOBS))
        found = self.report(thinned("rate_limit=9999"))
        self.assertEqual((found.rings, found.activity, whole.thinning), (whole.rings, whole.activity, None))
        self.assertEqual(found.quality.warnings, [])
        found = self.report(thinned("rate_limit=9999", ours=False))
        self.assertEqual((found.rings[0].utilisation_pct, found.thinning.rate_limited), (None, None))
        self.assertIn("not known how many", found.quality.warnings[0])

    def test_counts_are_summed_and_called_approximate_unless_they_are_exact(self):
        text = thinned("sampling_rate=10 filter_uid=5", filtered=100, sampled_out=700)
        self.assertEqual(self.report(text).thinning,
                         {"settings": "sampling_rate=10 filter_uid=5", "thinned_by": ["sample", "filter"],
                          "changed": False, "approximate": False,
                          "written": 200, "filtered": 100, "sampled_out": 700, "rate_limited": 0})
        self.assertEqual(self.sh("grtrace report -i t").stdout.splitlines()[3],
                         "THINNED by sampling_rate=10 filter_uid=5: 800 of 1000 jobs (80.0%) were left out.")
        for other in (text.replace("lost=0", "lost=5"), text.replace("written=200", "written=199"),
                      thinned("sampling_rate=10", ours=False, sampled_out=800)):
            self.assertRegex(self.report(other).quality.warnings[0], ": about 800 of ")

    def test_settings_that_changed_or_ended_still_count(self):
        later = JOBS[-1].complete + 2000
        for settings, ways in ("", ["sample"]), ("filter_latency=9", ["sample", "latency"]):
            found = self.report(thinned("sampling_rate=10", ours=False, sampled_out=5) + thinning(later, settings))
            self.assertEqual((found.thinning.changed, found.thinning.thinned_by), (True, ways))

    def test_the_marks_tell_if_no_event_does(self):
        for words, ways in ("thinned=1 enable=1", ["unknown"]), ("thinned=1 enable=0", ["off"]):
            found = self.report(mark(1, "begin " + words) + scenes.text(JOBS) + mark(2 * scenes.SECOND, "end " + words))
            self.assertEqual((found.thinning.thinned_by, found.rings[0].busy_ns), (ways, None))

    def test_failed_jobs_are_counted_and_do_not_skew_a_sample(self):
        jobs = JOBS[:20] + scenes.in_turn([900_000_000] * 5, first=20, at=2 * scenes.SECOND, status=-62)
        found = self.report(thinned("sampling_rate=1", jobs, sampled_out=2000))
        self.assertEqual((found.rings[0].failed, found.rings[0].t_exec_p99_ns), (5, 1000_000))
        self.assertEqual({job.status for job in found.slowest}, {-62})

    def test_a_gate_does_not_take_a_sample_for_the_whole(self):
        self.write("whole", scenes.text(JOBS))
        self.write("sample", thinned("sampling_rate=50", JOBS[::2], sampled_out=100))
        done = self.sh("grtrace diff whole sample --limit utilisation=+5 --limit t_exec_p50=+5%", status=1)
        self.assertRegex(done.stdout, "New: .*\nTHINNED by(.|\n)*not thinned alike(.|\n)*undecided.*is thinned")
        self.sh("grtrace diff whole sample --allow-incomplete --limit t_exec_p50=+5% --limit failed=0")
        for figure in "utilisation=+5", "jobs=+5", "depth_mean=+1", "t_exec_sum=+5%", "t_exec_max=+5%":
            self.sh(f"grtrace diff whole sample --allow-incomplete --limit {figure}", status=1)
        found = json.loads(self.sh("grtrace diff whole sample --format json").stdout)
        self.assertEqual((found["old"]["thinning"], found["new"]["thinning"]["sampled_out"]), (None, 100))

    def test_explain_does_not_blame_the_scheduler_for_a_job_that_is_missing(self):
        jobs = [scenes.Job(7, *(scenes.SECOND + ms * 10**6 for ms in (0, 50, 50, 51, 52)))]
        for text, reason in (scenes.text(jobs), "scheduler"), (thinned("filter_pid=7", jobs, filtered=1), "unknown"):
            done = self.sh(f"grtrace explain -i {self.write('t', text)} --format json")
            self.assertEqual(json.loads(done.stdout)["path"][0]["reason"], reason)
        self.assertIn("the real culprit may be missing", done.stderr)

    def test_settings_stay_text_and_damaged_counts_are_not_used(self):
        self.write("t", thinned('watchlist=\x1b]0;"x\x07', filtered=2**62) + thinning(2 * scenes.SECOND, "", filtered=2**62))
        for command in "report -i t", "explain -i t", "timeline -i t", "diff t t", "export -i t -o -":
            done = self.sh("grtrace " + command)
            self.assertNotRegex(done.stdout + done.stderr, "[\x1b\x07]|-\\d+ of")
        self.assertEqual(self.summary("t")["thinning"]["settings"], 'watchlist=\x1b]0;"x\x07')
        found = self.report(thinned("sampling_rate=10", sampled_out=-4))
        self.assertIn("1 grtrace events could not be decoded", " ".join(found.quality.warnings))
        self.assertIsNone(found.rings[0].busy_ns)


class Stored(HostTest):
    def test_it_counts_what_the_simulated_gpu_ran_from_the_file_and_from_its_text(self):
        log, jobs = self.log("v1-thinned"), {job.key: job for job in self.jobs(STORED)}
        for truth in log:
            self.assertTrue(truth.key in jobs or not truth.status)
            if truth.key in jobs and not truth.status:
                outputs.check_job(self, jobs[truth.key], truth)
        filtered = sum(truth.ring != "gfx" and not truth.status for truth in log)
        self.sh(f"trace-cmd report -N -t {STORED} >out/text")
        for source in STORED, "out/text":
            found = self.summary(source)["thinning"]
            self.assertEqual(set(found.pop("settings").split()), {"sampling_rate=25", "watchlist=gfx"})
            self.assertEqual(found, {"thinned_by": ["sample", "filter"], "changed": False, "approximate": False,
                                     "written": len(jobs), "filtered": filtered, "rate_limited": 0,
                                     "sampled_out": len(log) - len(jobs) - filtered})

    def setUp(self):
        super().setUp()
        (self.folder / "out").mkdir()
        (self.folder / "out").chmod(0o777)

    def test_every_command_says_so(self):
        left_out = len(self.log("v1-thinned")) - len(self.jobs(STORED))
        for command in ["report", "report --format csv", "report --jobs", "report --latency-only", "report --activity",
                        "report --histogram latency", "explain", "explain --format csv", "timeline", "queues",
                        "export -o out/t.json"]:
            done = self.sh(f"grtrace {command} -i {STORED}")
            self.assertRegex(done.stdout + done.stderr, f"thinned by .*sampling_rate=25.*: {left_out} of ", command)
        events = json.loads(self.read("out/t.json"))["traceEvents"]
        self.assertEqual([event for event in events if event["ph"] == "C"], [])
        self.assertIn("(thinned", " ".join(event["args"].get("name", "") for event in events if event["ph"] == "M"))

    def test_windows_are_rows_of_the_timeline_and_the_plugin_prints_both_events(self):
        rows = outputs.rows(self.sh(f"grtrace timeline -i {STORED} --format csv").stdout)
        ours = [row for row in rows if row.event in ("window", "thinning")]
        self.assertEqual({(row.event, row.source, row.pid) for row in ours}, {("window", "gpu", None), ("thinning", "gpu", None)})
        text = self.sh(f"trace-cmd report {STORED}").stdout
        counts = re.findall(r"grtrace_window: +device=\S+ ring=gfx .* count=(\d+) busy=[\d.]+% ", text)
        self.assertEqual(sum(map(int, counts)), sum(truth.ring == "gfx" for truth in self.log("v1-thinned")))
        self.assertRegex(text, r"grtrace_thinning: +written=\d+ .*sampled_out=\d+ \(thinned by .*sampling_rate=25")

    def test_every_member_is_documented(self):
        manual = (TOP / "man/grtrace-report.1.md").read_text()
        for name in self.summary(STORED)["thinning"]:
            self.assertIn(f"`{name}`", manual)
