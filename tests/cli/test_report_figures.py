# SPDX-License-Identifier: GPL-2.0
"""Depth, activity, histograms and selection, against a calculation here; and on long traces."""
import itertools
import json
import math
import re

import outputs
import scenes
from host import HostTest
from scenes import SECOND, Job

MS = 10**6


def occupancy(intervals, begin, end):
    """Between two times: how long any interval was open, the mean number open, and the most."""
    edges = sorted(edge for first, last in intervals if max(first, begin) < min(last, end)
                   for edge in ((max(first, begin), 1), (min(last, end), -1)))
    depths = list(itertools.accumulate(step for _, step in edges))
    stretches = [(depth, then[0] - now[0]) for depth, now, then in zip(depths, edges, edges[1:])]
    return (sum(ns for depth, ns in stretches if depth), sum(depth * ns for depth, ns in stretches) / (end - begin),
            max(depths, default=0))


def jobs_of(row, jobs):
    if row.get("scope") == "process":
        return [job for job in jobs if job.pid == row["pid"]]
    return [job for job in jobs if (job.device, job.ring) == (row["device"], row["ring"])]


class FigureTest(HostTest):
    def check_occupancy(self, row, jobs, begin, end):
        _, depth, most = occupancy([(job.submit, job.end) for job in jobs], begin, end)
        self.assertEqual((row["busy_ns"], row["span_ns"]),
                         (occupancy([(job.start, job.end) for job in jobs], begin, end)[0], end - begin), row)
        self.assertAlmostEqual(row["depth_mean"], depth, delta=0.00501)
        if "scope" in row:
            self.assertEqual(row["depth_max"], most, row)
            self.assertAlmostEqual(row["on_ring_mean"], occupancy([(job.commit, job.end) for job in jobs], begin, end)[1],
                                   delta=0.00501)

    def check_summary(self, summary, jobs, begin, end):
        self.assertEqual((summary["jobs"], summary["span_ns"]), (len(jobs), end - begin))
        for scope in "rings", "processes":
            self.assertEqual(sum(group["jobs"] for group in summary[scope]), len(jobs))
        for group in summary["rings"] + summary["processes"]:
            own = jobs_of(group, jobs)
            self.check_occupancy(group, own, begin, end)
            for name, times in (("latency", sorted(job.complete - job.submit for job in own)),
                                ("t_exec", sorted(job.end - job.start for job in own))):
                self.assertEqual([group[f"{name}_{which}_ns"] for which in ("sum", "mean", "max")],
                                 [sum(times), sum(times) // len(own), times[-1]])
                for percent in 50, 90, 99:
                    exact = times[math.ceil(len(own) * percent / 100) - 1]
                    self.assertLessEqual(abs(group[f"{name}_p{percent}_ns"] - exact), exact / 200 * (len(own) > 4096))


class Charts(FigureTest):
    def test_depth_and_activity_match_a_sweep_at_both_levels(self):
        jobs = scenes.crowd(600)
        for steps in True, False:
            summary = self.summary(self.write("t.txt", scenes.text(jobs, steps=steps)))
            begin, end = min(job.submit if steps else job.start for job in jobs), max(job.complete for job in jobs)
            self.check_summary(summary, jobs, begin, end)
            slices = summary["activity"]
            self.assertEqual([row["from_ns"] for row in slices], [begin + (end - begin) * i // 64 for i in range(64)] * 3)
            for row in slices:
                self.check_occupancy(row, jobs_of(row, jobs), row["from_ns"], row["to_ns"])
        table = outputs.rows(self.sh("grtrace report -i t.txt --activity --format csv").stdout)
        self.assertEqual([(row.ring, row.busy_ns) for row in table], [(row["ring"], row["busy_ns"]) for row in slices])

    def test_the_picture_shows_load_and_the_gap_between_inputs(self):
        def load(slot, percent):
            at = SECOND + slot * MS
            return Job(slot, at, at, at, *[at + percent * MS // 100] * 2)

        self.write("a.txt", scenes.text([load(0, 100), load(1, 74), load(2, 49), load(3, 1), load(9, 100)]))
        self.write("b.txt", scenes.text([load(60, 75), load(63, 100)]))
        text = self.sh("grtrace report -i b.txt -i a.txt --activity").stdout
        self.assertIn(f"each character is 1.00ms\nDEVICE  RING  1.000000{' ' * 48}1.064000\n"
                      f"card0   gfx   #+:._____#{'?' * 50}#__#\n", text)

    def test_the_picture_does_not_call_a_hung_ring_idle(self):
        hung = Job(99, *[SECOND] * 3, None, None, ring="sdma0")
        for more, legend in ([], "_ idle  "), ([hung], "_ idle, or in a job with no end"):
            self.write("t.txt", scenes.text(scenes.in_turn([MS] * 10) + more))
            self.assertIn(legend, self.sh("grtrace report -i t.txt --activity").stdout)

    def test_a_job_that_never_ends_stays_in_the_queue_unless_its_end_may_be_lost(self):
        stuck = [Job(i, SECOND + i, *[None] * 4) for i in (1, 2, 3)]
        text = scenes.text(stuck + scenes.in_turn([MS] * 10, first=10))
        for source, most in (text, 4), ("CPU:1 [LOST 12 EVENTS]\n" + text, 1):
            [ring] = self.summary(self.write("t.txt", source) + " --from 1.005")["rings"]
            self.assertEqual((ring["depth_max"], ring["unfinished"]), (most, 3))
        self.assertRegex(self.sh("grtrace report -i t.txt").stdout, r"card0 +gfx +>=1.00 +>=1 ")
        self.assertRegex(self.sh("grtrace diff t.txt t.txt --limit depth_mean=+10% --allow-incomplete", (0, 1)).stdout,
                         r"depth_mean +>=1.00 +>=1.00 ")

    def test_histograms_count_every_job_once(self):
        jobs = scenes.crowd(600)
        self.write("t.txt", scenes.text(jobs))
        bins = outputs.rows(self.sh("grtrace report -i t.txt --histogram t_exec --format csv").stdout)
        for row in bins:
            self.assertEqual(row.jobs, sum(row.from_ns <= job.end - job.start < row.to_ns for job in jobs_of(row, jobs)))
        self.assertEqual((sum(row.jobs for row in bins), {row.duration for row in bins}), (1200, {"t_exec"}))
        self.write("t.txt", scenes.text(scenes.in_turn([3 * MS] * 99 + [12 * MS], ring="\x1b[2J")))
        self.assertIn("Jobs by latency on \\x1b[2J of card0\n"
                      f" 2.00ms - 5.00ms  99   99.0%  {'#' * 50}\n"
                      " 5.00ms - 10.0ms   0    0.0%\n"
                      " 10.0ms - 20.0ms   1    1.0%  #\n", self.sh("grtrace report -i t.txt").stdout)

    def test_the_summary_draws_the_rings_with_most_jobs(self):
        jobs = [job for ring, count in enumerate([1, 5, 2, 2, 9, 2])
                for job in scenes.in_turn([MS] * count, first=10 * ring, ring=f"r{ring}")]
        text = self.sh(f"grtrace report -i {self.write('t.txt', scenes.text(jobs))}").stdout
        self.assertEqual(re.findall(r"Jobs by latency on (\w+)", text), ["r1", "r2", "r3", "r4"])
        self.assertIn("To see the other 2, add --histogram latency", text)

    def test_latency_only_has_the_same_durations_and_no_utilisation(self):
        whole, part = self.summary("v1-record.dat"), self.summary("v1-record.dat --latency-only")
        for scope in "rings", "processes":
            for full, brief in zip(whole[scope], part[scope], strict=True):
                self.assertLess(brief.items(), full.items())
                self.assertTrue("latency_p99_ns" in brief and "utilisation_pct" not in brief)
        self.assertEqual((part["histograms"], "activity" in part), (whole["histograms"], False))
        text = self.sh("grtrace report -i v1-record.dat --latency-only").stdout
        self.assertIn("Latency by ring", text)
        self.assertNotRegex(text, "BUSY|Activity|depth")

    def test_every_utilisation_says_that_it_excludes_kfd_user_queues(self):
        for source, expected in ("v1-record.dat -i v1-kfd", "kfd_user_queues"), ("v1-record.dat", None):
            summary = self.summary(source)
            rows = summary["rings"] + summary["processes"] + summary["activity"]
            self.assertEqual({row["busy_excludes"] for row in rows}, {expected})
            for options in "", "--activity", "--format csv", "--format json", "--activity --format csv":
                done = self.sh(f"grtrace report -i {source} {options}")
                self.assertEqual(bool(re.search("KFD user queues|KFD's user|kfd_user", done.stdout)), bool(expected))


class Selection(FigureTest):
    def test_names_select_jobs_and_leave_the_span(self):
        jobs = scenes.crowd(300)
        self.write("t.txt", scenes.text(jobs))
        for options, wanted in [("--pid 8", lambda job: job.pid == 8),
                                ("--pid 7 --pid 9 --ring gfx", lambda job: job.pid != 8 and job.ring == "gfx"),
                                ("--comm game --device card1", lambda job: job.pid != 9 and job.device == "card1"),
                                ("--ring 'sd*'", lambda job: job.ring == "sdma0")]:
            with self.subTest(options):
                chosen, summary = list(filter(wanted, jobs)), self.summary(f"t.txt {options}")
                self.check_summary(summary, chosen, jobs[0].submit, max(job.complete for job in jobs))
                self.assertEqual([job.seqno for job in self.jobs(f"t.txt {options}")], [job.seqno for job in chosen])
                self.assertEqual("only the selected processes" in str(summary["quality"]), "sd*" not in options)
        self.assertRegex(self.sh("grtrace report -i t.txt --pid 8").stdout, r"(?m)^\d+ GPU jobs .* from 300 by --pid 8\n")

    def test_a_long_name_matches_as_the_kernel_cut_it(self):
        self.write("t.txt", scenes.text(scenes.in_turn([MS], comm="a-rather-long-n")))
        self.assertEqual([len(self.jobs(f"t.txt --comm {name}")) for name in ("a-rather-long-name", "a-rather")], [1, 0])

    def test_a_time_range_is_on_the_clock_that_is_shown(self):
        jobs = scenes.crowd(300)
        self.write("t.txt", scenes.text(jobs, skew=5 * SECOND))
        begin, end = SECOND + 20 * MS, SECOND + 50 * MS
        chosen = [job for job in jobs if job.complete >= begin and job.submit <= end]
        origin = jobs[0].submit
        for options, shift in [("--from 6.02 --to 6050ms", 5 * SECOND),
                               (f"--relative --from {begin - origin}ns --to {end - origin}ns", -origin)]:
            summary = self.summary(f"t.txt {options}")
            self.check_summary(summary, chosen, begin, end)
            self.assertEqual(summary["activity"][0]["from_ns"], begin + shift)
            slowest = max(chosen, key=lambda job: job.complete - job.submit)
            self.assertEqual(summary["slowest"][0]["submit_ns"], slowest.submit + shift)
            self.assertEqual([job.end_ns for job in self.jobs(f"t.txt {options}")], [job.end + shift for job in chosen])
        self.assertIn("BUSY is of the 30.0ms selected", self.sh(f"grtrace report -i t.txt {options}").stdout)
        self.assertEqual(self.summary("t.txt --from 0 --to 1h")["span_ns"], self.summary("t.txt")["span_ns"])

    def test_an_empty_selection_says_when_the_jobs_ran(self):
        self.write("t.txt", scenes.text(scenes.in_turn([MS])))
        for options in "--from 2", "--comm none --jobs", "--to 0.5 --activity", "--ring x --format json":
            self.assertIn("no job is selected; jobs ran from 1.000000 to 1.001002",
                          self.sh(f"grtrace report -i t.txt {options}").stderr)

    def test_bad_options_are_named(self):
        for options, word in [("--from x", "'x'"), ("--from 2 --to 1", "after"), ("--pid game", "--comm"),
                              ("--ring ''", "empty"), ("--histogram exec", "t_exec"),
                              ("--jobs --latency-only", "only one"), ("--pid 1 " * 33, "pattern")]:
            self.assertIn(word, self.sh(f"grtrace report -i v1-record.dat {options}", status=2).stderr)


class StockEvents(FigureTest):
    JOBS = [Job(i, *[SECOND + i * MS + us * 1000 for us in (0, 10, 10, 410, 410)]) for i in range(1, 101)]

    def test_figures_are_those_of_the_same_jobs_less_what_is_not_told(self):
        summary = self.summary(self.write("t.txt", scenes.stock_text(self.JOBS)) + " -i t.txt")
        self.check_summary({**summary, "rings": [{**ring, "device": "card0"} for ring in summary["rings"]]},
                           self.JOBS, self.JOBS[0].submit, self.JOBS[-1].end)
        self.assertEqual([summary["rings"][0][name] for name in ("failed", "t_complete_max_ns")], [None] * 2)
        self.assertEqual({job.status for job in self.jobs("t.txt")}, {None})
        self.assertEqual(self.jobs("t.txt --relative")[1].submit_ns, MS)

    def test_a_job_of_which_only_the_commit_was_seen_has_its_ring(self):
        lines = scenes.stock_text(self.JOBS[:1]).splitlines(keepends=True)
        self.write("t.txt", lines[1])
        self.assertEqual([(job.ring, job.commit_ns) for job in self.jobs("t.txt")], [("gfx", self.JOBS[0].commit)])

    def test_a_time_range_has_a_hung_job_but_none_whose_end_was_lost_before_it(self):
        hung = Job(999, *[SECOND + 60 * MS + 500_000] * 3, 9 * SECOND, 9 * SECOND, "sdma0")
        lines = scenes.stock_text(self.JOBS + [hung], lost_before=self.JOBS[50].end).splitlines(keepends=True)
        self.write("t.txt", "".join(lines[:-1]))
        self.assertEqual([job.seqno for job in self.jobs("t.txt --from 1.09")], [999, *range(90, 101)])
        events = json.loads(self.sh("grtrace export -i t.txt --from 1.09 -o -").stdout)["traceEvents"]
        self.assertEqual(sum(event.get("cat") == "job" for event in events), 12)

    def test_utilisation_is_of_the_trustworthy_span_unless_another_is_asked_for(self):
        self.write("t.txt", scenes.stock_text(self.JOBS, lost_before=self.JOBS[50].end))
        summary = self.summary("t.txt")
        [ring] = summary["rings"]
        self.assertEqual((ring["jobs"], ring["span_ns"], ring["utilisation_pct"]), (100, 49 * MS, 40))
        self.assertEqual(summary["span_ns"], self.JOBS[-1].end - self.JOBS[0].submit)
        self.assertIn("of the trustworthy 49.0ms of the 99.4ms", str(summary["quality"]["warnings"]))
        # Ends are missing, which lowers it; and without fence events it includes run_job(), which raises it.
        self.assertRegex(self.sh("grtrace report -i t.txt --to 2").stdout, r"gfx .* <>(19|20)\.\d%.*\n.*\n.*may be too low")


class LongTraces(FigureTest):
    def test_figures_and_order_hold_when_jobs_do_not_fit_in_memory(self):
        jobs = scenes.crowd(70_000)
        # The trace's last event tells of a job that ran beside most others.
        end = max(job.complete for job in jobs) + MS
        jobs.insert(0, Job(10**6, 0, 0, 2 * SECOND, end - SECOND, end, "gfx", 9, "compositor"))
        self.write("t.txt", scenes.text(jobs, steps=False))
        summary = self.summary("t.txt")
        self.check_summary(summary, jobs, min(job.start for job in jobs), end)
        self.assertEqual(self.summary("t.txt -i t.txt"), summary)
        rows = self.sh("grtrace report -i t.txt --jobs").stdout.splitlines()
        self.assertEqual([int(row.split()[4]) for row in rows[1:]], [job.seqno for job in jobs])
        self.assertEqual(len({row.rindex(" ") for row in rows}), 1)
        done = self.sh("TMPDIR=missing grtrace report -i t.txt --format json")
        self.assertEqual((json.loads(outputs.without_inputs(done.stdout)), done.stderr.count("set TMPDIR")), (summary, 1))

    def test_repeated_and_overlapping_inputs_count_each_job_once(self):
        lines = scenes.lines(scenes.crowd(3000))
        expected = self.jobs(self.write("whole", "".join(lines)))
        self.assertEqual(len(expected), 3000)
        self.write("early", "".join(lines[:9000]))
        self.write("late", "".join(lines[6000:]))
        self.write("twice", "".join(lines * 2))
        self.write("two-buffers", "".join(line * 2 for line in lines))
        for source in "early -i late", "late -i early -i late", "twice", "two-buffers":
            with self.subTest(source):
                self.assertTrue(self.jobs(source) == expected)

    def test_more_jobs_in_flight_than_the_table_holds_are_still_paired(self):
        jobs = [Job(i, i, *[SECOND + 10 * i + step for step in range(4)]) for i in range(20_000)]
        summary = self.summary(self.write("t.txt", scenes.text(jobs)))
        self.assertEqual((summary["jobs"], summary["quality"]["complete"], summary["rings"][0]["depth_max"]),
                         (20_000,) * 3)

    def test_memory_does_not_follow_the_trace(self):
        """These jobs would take 45 MB, and a third of them never complete."""
        [submit, *_, complete] = (re.sub(r"(seqno|time_ns)=\d+", r"\1=%d", line).replace("\n", "\\n")
                                  for line in scenes.lines([Job(0, 0, 0, 0, 0, 0)]))
        self.write("jobs.awk", f'BEGIN {{ for (i = 0; i < 400000; i++) printf i % 3 ? "{complete}" : "{submit}", i, i }}')
        limited = f"awk -f jobs.awk | ({self.within(40000)}; grtrace report -i - %s)"
        self.assertEqual(json.loads(self.sh(limited % "--format json").stdout)["jobs"], 400_000)
        self.assertEqual(self.sh(limited % "--jobs --format csv" + " | wc -l").stdout, "400001\n")
