# SPDX-License-Identifier: GPL-2.0
"""grtrace diff, on pairs of traces that differ in a known way."""
import json
import random

import outputs
import scenes
from host import HostTest
from scenes import SECOND, Job

MS = 10**6
GATE = "--limit t_exec_p99=+10%"


def steady(count=200, ns=MS, **names):
    return scenes.in_turn([ns] * count, **names)


def beside(count, ns=MS):
    return steady(count, ns, first=10**6, ring="sdma0", comm="loader", pid=99)


class DiffTest(HostTest):
    def diff(self, old, new, options="", status=0):
        for name, jobs in ("old", old), ("new", new):
            self.write(name, jobs if isinstance(jobs, str) else scenes.text(jobs, steps=not all(job.complete for job in jobs)))
        done = self.sh(f"grtrace diff old new --format json {options}", status=status)
        self.said, self.status, self.result = done.stderr, done.returncode, json.loads(done.stdout)
        return {(row["ring"] or row["comm"], row["metric"]): outputs.Row(row) for row in self.result["changes"]}


class Changes(DiffTest):
    def test_processes_are_matched_by_name_and_rings_by_device_and_name(self):
        old = steady(pid=1) + steady(first=200, at=2 * SECOND, pid=2) + beside(30)
        rows = self.diff(old, steady(300, 3 * MS // 2, pid=3, at=9 * SECOND) + beside(30, MS // 4))
        for name in "app", "gfx":
            row = rows[name, "t_exec_p99_ns"]
            self.assertEqual((row.old, row.new, row.change_pct, row.old_jobs, row.new_jobs, row.trend, row.verdict),
                             (MS, 3 * MS // 2, 50, 400, 300, "up", None))
        self.assertEqual([(rows["loader", metric].change_pct, rows["loader", metric].trend)
                          for metric in ("jobs", "t_exec_p50_ns", "t_exec_p99_ns")],
                         [(0, "same"), (-75, "down"), (-75, "too few jobs")])
        self.assertIsNone(self.result["verdict"])

    def test_a_lone_device_may_change_its_name_but_one_of_two_may_not(self):
        self.assertEqual(self.diff(steady(), steady(device="card1"), GATE)["gfx", "jobs"].trend, "same")
        self.assertIn("different names", self.said)
        self.diff(steady(), steady(device="card1") + steady(first=200, device="card2"), GATE, status=1)

    def test_the_formats_agree_and_names_stay_text(self):
        self.diff(steady(comm="=\x1b"), steady(ns=MS - 5000, comm="=\x1b"), GATE)
        table = outputs.rows(self.sh(f"grtrace diff {GATE} --format csv old new").stdout)
        self.assertEqual([(row.metric, row.trend, row.verdict, float(row.change_pct or 0)) for row in table],
                         [(row["metric"], row["trend"], row["verdict"], row["change_pct"] or 0)
                          for row in self.result["changes"]])
        self.assertEqual(table[-1].comm, r"'=\x1b")
        text = self.sh(f"grtrace diff old - {GATE} < new").stdout
        self.assertRegex(text, r"\n=\\x1b +t_exec_p99 +1.00ms +995us +-0.5% +down +\+10% +within\n")
        self.assertTrue(text.endswith("Verdict: within. 0 figures beyond a limit, 2 within, 0 undecided.\n"))

    def test_a_recording_does_not_differ_from_itself(self):
        done = self.sh("grtrace diff v1-record.dat v1-record.dat --format csv --limit failed=0 --limit hung=1 --min-jobs 2")
        self.assertEqual({row.trend for row in outputs.rows(done.stdout)}, {"same", "too few jobs"})

    def test_a_warm_up_is_skipped_in_each_trace(self):
        slow_start = scenes.in_turn([9 * MS] * 50 + [MS] * 2000, at=77 * SECOND)
        self.diff(steady(2000), slow_start, GATE, status=3)
        self.diff(steady(2000), slow_start, GATE + " --from 500ms")

    def test_utilisation_says_that_it_excludes_kfd_user_queues(self):
        queue = scenes.record(SECOND, "grtrace_kp_create", "(kfd_ioctl_create_queue+0x0/0x4b0)")[1]
        rows = self.diff(steady(), queue + scenes.text(steady()))
        self.assertEqual({key for key, row in rows.items() if row.busy_excludes},
                         {("gfx", "utilisation_pct"), ("app", "utilisation_pct")})
        self.assertIn("new trace: utilisation excludes the KFD user queues", self.sh("grtrace diff old new").stdout)


class Gate(DiffTest):
    def test_a_limit_is_exceeded_only_by_more_than_it_allows(self):
        for limit, ns, status in [("t_exec_p99=+10%", 1_100_000, 0), ("t_exec_p99=+10%", 1_100_001, 3),
                                  ("t_exec_p99_ns=10%", 500_000, 0), ("t_exec_mean=0.5%", 1_006_000, 3),
                                  ("t_exec_max=+2ms", 3 * MS, 0), ("t_exec_max=+2ms", 3 * MS + 1, 3),
                                  ("t_exec_p50=+10%,1ms", 2 * MS, 0), ("t_exec_p50=+1us,+200%", 2 * MS, 0),
                                  ("t_exec_p50=+10%,0.9ms", 2 * MS, 3), ("latency_sum=-10%", 2 * MS, 0),
                                  ("latency_sum=-10%", MS // 2, 3), ("utilisation=-50", 2000, 3),
                                  ("utilisation=-70", 2000, 0), ("depth_mean=-0.3", 2000, 3)]:
            with self.subTest(limit, ns=ns):
                self.diff(steady(), steady(ns=ns), f"--limit {limit}", status)
                self.assertEqual(self.result["verdict"], "exceeded" if status else "within")

    def test_stray_jobs_neither_hide_a_slowdown_nor_make_one(self):
        old = scenes.in_turn([MS] * 398 + [99 * MS] * 2)
        self.diff(old, steady(400, 3 * MS // 2), GATE, status=3)
        row = self.diff(old, scenes.in_turn([MS + 9000] * 395 + [3 * MS] * 5), GATE, status=1)["gfx", "t_exec_p99_ns"]
        self.assertEqual((row.change_pct, row.trend), (200, "within noise"))
        self.diff(old, scenes.in_turn([MS] * 380 + [200 * MS] * 20), GATE, status=3)

    def test_counts_are_judged_however_few(self):
        self.diff(steady(3), steady(3, status=-5), "--limit failed=0", status=3)
        self.diff(steady(3), steady(3, status=-5), "--limit failed=+3")
        self.diff(steady(3), steady(3) + [Job(9, SECOND, *[None] * 4)], "--limit unfinished=0", status=3)
        self.diff(steady() + beside(3), steady(), "--limit jobs=-5%", status=3)

    def test_too_few_jobs_give_no_verdict_either_way(self):
        for ns in MS, 9 * MS:
            row = self.diff(steady(99), steady(99, ns), GATE, status=1)["gfx", "t_exec_p99_ns"]
            self.assertEqual((row.trend, row.verdict), ("too few jobs", "undecided"))
            self.assertIn("too few jobs to tell", self.said)
        self.diff(steady(100), steady(100, 9 * MS), GATE, status=3)
        self.diff(steady(100), steady(100, 9 * MS), GATE + " --min-jobs 101", status=1)

    def test_a_small_or_new_ring_fails_only_a_strict_gate(self):
        for old, new in (beside(5), beside(5, 9 * MS)), ([], beside(200)), (beside(5), []):
            self.diff(steady() + old, steady() + new, GATE)
            self.assertIn("2 within, 2 undecided", self.said)
            self.diff(steady() + old, steady() + new, GATE + " --strict", status=1)

    def test_work_that_vanished_does_not_pass(self):
        for limit, left in (GATE, []), (GATE, beside(9)), ("--limit failed=0", []):
            self.diff(steady() + beside(200), steady() + left, limit, status=1)
            self.assertIn("lacks jobs", self.said)
        self.diff(steady() + beside(200), steady(), GATE + " --comm app")
        self.diff(steady(), steady(comm="renamed"), GATE + " --by ring")
        self.diff(steady() + beside(200), steady(ns=2 * MS), GATE, status=3)

    def test_a_slowdown_that_leaves_too_few_jobs_does_not_pass(self):
        self.diff(steady() + beside(150), steady() + beside(90, 5 * MS // 3), GATE, status=1)
        self.assertIn("record for longer", self.said)
        self.diff(steady() + beside(150), steady() + beside(90), GATE)

    def test_a_small_depth_or_utilisation_is_judged_before_it_is_rounded(self):
        def every_second(ns):
            return [Job(i, *[i * SECOND] * 3, *[i * SECOND + ns] * 2) for i in range(1, 201)]

        for figure, unit in ("depth_mean", MS), ("utilisation_pct", MS // 100):
            for old, new, status in (14.6, 15.2, 0), (5.2, 14.6, 3):
                rows = self.diff(every_second(int(old * unit)), every_second(int(new * unit)),
                                 f"--limit {figure}=+10%", status)
                self.assertAlmostEqual(rows["gfx", figure].change_pct, 100 * (new / old - 1), delta=0.1)

    def test_an_incomplete_recording_is_judged_only_on_request(self):
        for flaw, word in [("CPU:1 [LOST 12 EVENTS]\n", "new trace: 12 events were lost"),
                           (scenes.record(1, "tracing_mark_write", "grtrace: begin filtered=1")[1], "filtered")]:
            new = flaw + scenes.text(steady(ns=2 * MS))
            self.diff(steady(), new, GATE, status=1)
            self.assertTrue(word in str(self.result["warnings"]) and "--allow-incomplete" in self.said, self.said)
            self.diff(steady(), new, GATE + " --allow-incomplete", status=3)

    def test_a_figure_that_stock_events_do_not_tell_is_not_judged(self):
        stock = scenes.stock_text(steady(ns=2 * MS))
        self.diff(steady(), stock, GATE, status=3)
        self.assertIn("record both in the same way", self.said)
        row = self.diff(steady(), stock, "--limit failed=0", status=1)["gfx", "failed"]
        self.assertEqual((row.old, row.new, row.trend), (0, None, "not recorded"))

    def test_chance_seldom_trips_it_and_a_real_change_does(self):
        choose, statuses = random.Random(1), {1: [], 3: []}
        for factor, found in statuses.items():
            for _ in range(30):
                old, new = (scenes.in_turn([int(scale * MS * choose.lognormvariate(0, 0.4)) for _ in range(300)])
                            for scale in (1, factor))
                rows = self.diff(old, new, "--limit t_exec_p99=1% --limit t_exec_p50=1% --limit t_exec_mean=1%",
                                 status=(0, 1, 3))
                found += [row.verdict for (name, _), row in rows.items() if name == "gfx" and row.limit]
                self.assertEqual(self.status != 0, any(row.limit and row.change_pct > 1 for row in rows.values()))
        self.assertLessEqual(statuses[1].count("exceeded"), 1)
        self.assertGreater(statuses[1].count("undecided"), 15)
        self.assertEqual(set(statuses[3]), {"exceeded"})

    def test_bad_usage_and_inputs_are_named(self):
        self.diff(steady(), steady())
        self.write("none", "# tracer: nop\n")
        for arguments, status, word in [
                ("old", 2, "two traces"), ("old new old", 2, "unexpected"), ("- -", 2, "standard input"),
                ("old new --pid 7", 2, "--comm"), ("old new --by cpu", 2, "cpu"), ("old new --min-jobs 0", 2, "'0'"),
                ("old new --limit 10%", 2, "not a limit"), ("old new --limit t_exec=1%", 2, "no figure"),
                ("old new --limit jobs=-100%", 2, "fall"),
                *((f"old new --limit {limit}", 2, "not an amount") for limit in
                  ("t_exec_p99=10", "t_exec_p99=", "jobs=1ms", "jobs=1.5", "jobs=1%,2%", "jobs=+1%,-2", "jobs=nan%")),
                ("old missing", 1, "cannot open"), ("none new", 1, "none has no GPU jobs"),
                ("old new --comm x", 1, "no job of old is selected")]:
            with self.subTest(arguments):
                done = self.sh(f"grtrace diff {arguments}", status=status)
                self.assertEqual((word in done.stderr, done.stdout), (True, ""), done.stderr)
