# SPDX-License-Identifier: GPL-2.0
"""Times that are only bounds are marked in every output, and the others are not."""
import json
import random

import outputs
import scenes
from host import HostTest
from stories import job, text

US, MS = 10**3, 10**6


def ran(name, start, end, commit=None, comm="game", ring="gfx"):
    commit = start if commit is None else commit
    return job(name, comm, ring, [commit - US, commit, start, end, end + US])


def renamed(trace, **rings):
    for old, new in rings.items():
        trace = trace.replace(f"ring={old} ", f"ring={new} ")
    return trace


def batch(at=MS, first=1):
    """Three jobs of 2 ms each that one interrupt ends, and one of 1 ms that was queued behind them."""
    ends = [at + 6 * MS, at + 6 * MS + 3 * US, at + 6 * MS + 6 * US, at + 7 * MS]
    return [ran(f"2:{first + i}", start, end, commit=at) for i, (start, end) in enumerate(zip([at] + ends, ends))]


class BoundsTest(HostTest):
    def marks(self, trace):
        return [(row.t_exec_bound, row.t_queue_bound, row.bound_reason)
                for row in self.jobs(self.write("story.txt", trace))]

    def explain(self, arguments):
        return json.loads(self.sh(f"grtrace explain {arguments} --format json").stdout, object_hook=outputs.Row)


EXACT = (None, None, None)
SHARED = ("upper", "lower", "shared")


class Batches(BoundsTest):
    def test_the_first_of_a_batch_is_an_upper_bound_and_the_rest_are_lower_ones(self):
        self.assertEqual(self.marks(text(*batch(), ran("2:5", 9 * MS, 9 * MS + 5 * US))),
                         [("upper", None, "batched")] + [("lower", "upper", "batched")] * 3 + [EXACT])
        shown = self.sh("grtrace report -i story.txt --jobs").stdout
        self.assertRegex(shown, r"~0ns +<=6.00ms .*\n.* <=6.00ms +>=3.00us ")

    def test_the_job_ahead_is_found_though_it_was_submitted_later(self):
        late = job("4:1", "hog", "gfx", [2 * MS, 2 * MS, 2 * MS, 5 * MS, 5 * MS])
        early = job("2:1", "game", "gfx", [MS, 3 * MS, 5 * MS, 5 * MS + US, 6 * MS])
        self.assertEqual([mark[0] for mark in self.marks(text(early, late))], ["lower", "upper"])

    def test_a_job_between_two_batches_is_only_an_estimate(self):
        jobs = [ran("2:1", MS, 4 * MS), ran("2:2", 4 * MS, 4 * MS + US, commit=MS),
                ran("2:3", 4 * MS + US, 8 * MS, commit=MS), ran("2:4", 8 * MS, 8 * MS + US, commit=MS)]
        self.assertEqual([mark[0] for mark in self.marks(text(*jobs))], ["upper", "lower", "estimate", "lower"])

    def test_what_the_kernel_says_wins_over_the_gap(self):
        def told(seqno, start, end, batched):
            return text(ran(f"2:{seqno}", start, end, commit=MS)).replace(
                " t_complete_ns=", f" shared=0 batched={batched} with_run_job=0 t_complete_ns=")

        trace = told(1, MS, 2 * MS, 0) + told(2, 2 * MS, 2 * MS + US, 0) + told(3, 2 * MS + US, 3 * MS, 1)
        self.assertEqual([mark[0] for mark in self.marks(trace)], [None, "upper", "lower"])

    def test_a_statistic_is_marked_only_if_the_bounds_can_move_it(self):
        slow = [ran(f"2:{5 + i}", (20 + 10 * i) * MS, (29 + 10 * i) * MS) for i in range(20)]
        [ring] = self.summary(self.write("story.txt", text(*batch(), *slow)))["rings"]
        bounds = dict(word.split("=") for word in ring["bounds"].split())
        self.assertEqual((ring["t_exec_p50_ns"], ring["t_exec_max_ns"]), (9 * MS, 9 * MS))
        self.assertEqual({name: bound for name, bound in bounds.items() if name.startswith(("t_exec", "lat"))},
                         {"t_exec_sum_ns": "estimate", "t_exec_mean_ns": "estimate"})
        self.assertIn("for 4 of the 24 jobs it is only a bound",
                      self.sh("grtrace report -i story.txt --histogram t_exec").stdout)


class RunJob(BoundsTest):
    def test_one_job_that_ended_within_run_job_leaves_the_percentiles_exact(self):
        quick = text(ran("2:1", MS, MS + 50 * US)).replace(" t_complete_ns=", " with_run_job=1 t_complete_ns=")
        trace = quick + text(*(ran(f"2:{i}", 2 * i * MS, (2 * i + 1) * MS) for i in range(2, 9)))
        self.assertEqual(self.marks(trace), [("upper", "lower", "run_job")] + [EXACT] * 7)
        bounds = self.summary("story.txt")["rings"][0]["bounds"].split()
        self.assertEqual([word for word in bounds if word.startswith("t_exec")],
                         ["t_exec_sum_ns=upper", "t_exec_mean_ns=upper"])

    def test_stock_events_without_fences_are_marked_and_can_still_be_compared(self):
        for name, ms in ("old", 2), ("new", 3):
            self.write(name, scenes.stock_text(scenes.in_turn([ms * MS] * 30)))
        self.assertIn("t_exec_p50_ns=upper", self.summary("old")["rings"][0]["bounds"])
        self.assertIn("judged on bounds", self.sh("grtrace diff old old --limit t_exec_p50=+10%").stdout)
        self.sh("grtrace diff old new --limit t_exec_p50=+10%", 3)


class Sharing(BoundsTest):
    def pair(self, **rings):
        return renamed(text(ran("2:1", MS, 5 * MS), ran("4:1", 2 * MS, 3 * MS, comm="hog", ring="vcn"),
                            ran("2:2", 6 * MS, 7 * MS)), **rings)

    def test_queues_of_one_engine_share_it_and_other_rings_do_not(self):
        for first, second in ("rcs3", "rcs12"), ("channel2", "nouveau_sched"), ("panthor-queue",) * 2:
            self.assertEqual(self.marks(self.pair(gfx=first, vcn=second)), [SHARED, SHARED, EXACT], first)
        for first, second in ("rcs3", "bcs12"), ("sdma0", "sdma1"), ("gfx_0.0.0", "comp_1.0.0"):
            self.assertEqual(self.marks(self.pair(gfx=first, vcn=second)), [EXACT] * 3, first)

    def test_two_engines_of_i915_are_not_two_queues_of_xe(self):
        trace = self.pair(gfx="vcs0", vcn="vcs1").replace("t_gpu_wait_ns=0", "t_gpu_wait_ns=-1")
        self.assertEqual(self.marks(trace), [EXACT] * 3)

    def test_a_job_that_never_ends_or_is_missing_may_have_shared_too(self):
        alone = text(ran("2:1", 2 * MS, 3 * MS))
        endless = text(job("4:1", "hog", "vcn", [MS, MS, MS]))
        self.assertEqual(self.marks(renamed(endless + alone, gfx="rcs1", vcn="rcs2")), [EXACT, SHARED])
        self.assertEqual(self.marks("CPU:0 [LOST 5 EVENTS]\n" + renamed(alone, gfx="rcs1")), [SHARED])
        self.assertEqual(self.marks("CPU:0 [LOST 5 EVENTS]\n" + alone), [EXACT])

    def test_explain_names_the_context_that_had_the_engine(self):
        """In this recording context 37 has the engine for 100 ms of each of context 36's jobs."""
        found = self.explain("36:4 -i v1-i915-hog.dat")
        reasons = {row.reason: row for row in found.reasons}
        self.assertAlmostEqual(reasons["shared"].duration_ns, 105 * MS, delta=5 * MS)
        self.assertLess(reasons["exec"].duration_ns, 10 * MS)
        self.assertEqual((found.job.t_exec_bound, reasons["shared"].bound), ("upper", "upper"))
        self.assertEqual([(piece.kind, piece.by_ctx, piece.by_seqno) for piece in found.path
                          if piece.reason == "shared"], [("inferred", 37, 4)])
        self.assertEqual(found.culprits[0].shared_ns, reasons["shared"].duration_ns)
        self.assertIn("shares its engine with 37:4", self.sh("grtrace explain 36:4 -i v1-i915-hog.dat").stdout)

    def test_shared_time_is_exactly_the_time_in_which_another_context_executed(self):
        choose, spans = random.Random(5), {}
        for ctx in range(2, 12, 2):
            at = 1
            for seqno in range(1, 5):
                start = at + choose.randrange(1, 40)
                at = start + choose.randrange(1, 30)
                spans[ctx, seqno] = range(start, at)
        marks = self.marks(text(*(ran(f"{ctx}:{seqno}", span.start * MS, span.stop * MS)
                                  for (ctx, seqno), span in spans.items())))
        for row, mark in zip(self.jobs("story.txt"), marks):
            others = {ms for key, span in spans.items() if key != row.key for ms in span}
            pieces = [piece for piece in self.explain(f"{row.ctx}:{row.seqno} -i story.txt").path
                      if piece.reason == "shared"]
            shared = others.intersection(spans[row.key])
            self.assertEqual(mark, SHARED if shared else EXACT)
            self.assertEqual({ms for piece in pieces for ms in range(piece.from_ns // MS, piece.to_ns // MS)}, shared)
            for piece in pieces:
                self.assertNotEqual(piece.by_ctx, row.ctx)
                self.assertLessEqual({piece.from_ns // MS, piece.to_ns // MS - 1},
                                     set(spans[piece.by_ctx, piece.by_seqno]))

    def test_exports_and_activity_carry_the_marks(self):
        self.write("story.txt", self.pair(gfx="rcs1", vcn="rcs2"))
        events = json.loads(self.sh("grtrace export -i story.txt -o -").stdout)["traceEvents"]
        self.assertEqual(sorted((event["name"], event["args"]["t_exec_bound"]) for event in events
                                if event.get("cat") == "job"),
                         [("game", None), ("game: upper bound", "upper"), ("hog: upper bound", "upper")])
        slices = outputs.rows(self.sh("grtrace report -i story.txt --activity --format csv").stdout)
        self.assertEqual({row.bounds for row in slices}, {"busy_ns=upper utilisation_pct=upper"})


class Verdicts(BoundsTest):
    def diff(self, new, limit, status):
        self.write("old", text(*(ran(f"2:{i}", 20 * i * MS, (20 * i + 4) * MS) for i in range(1, 41))))
        self.write("new", text(*(events for i in range(1, 41) for events in new(i, 20 * i * MS))))
        done = self.sh(f"grtrace diff old new --by process --comm game --limit {limit} --format csv", status)
        [row] = [row for row in outputs.rows(done.stdout) if row.limit]
        return row, done.stderr

    def beside_hog(self, ms):
        return lambda i, at: [ran(f"2:{i}", at, at + ms * MS), ran(f"4:{i}", at, at + MS, comm="hog")]

    def test_an_upper_bound_beyond_the_limit_proves_nothing(self):
        row, said = self.diff(self.beside_hog(8), "t_exec_p50=+10%", 1)
        self.assertEqual((row.old_bound, row.new_bound, row.trend, row.verdict),
                         (None, "upper", "bounds overlap", "undecided"))
        self.assertIn("only a bound", said)
        self.assertEqual(self.diff(self.beside_hog(8), "latency_p50=+10%", 3)[0].verdict, "exceeded")

    def test_an_upper_bound_within_the_limit_passes_and_says_so(self):
        row, said = self.diff(self.beside_hog(4), "t_exec_p50=+10%", 0)
        self.assertEqual((row.new_bound, row.verdict), ("upper", "within"))
        self.assertIn("1 judged on bounds", said)

    def test_batching_does_not_pass_for_a_faster_run(self):
        def batched(i, at):
            ends = [at + 15 * MS + k * US for k in range(3)]
            return [ran(f"2:{3 * i + k}", start, end, commit=at) for k, (start, end) in enumerate(zip([at] + ends, ends))]

        row, _ = self.diff(batched, "t_exec_p50=+10%", 1)
        self.assertEqual((row.new, row.verdict), (US, "undecided"))


class Memory(BoundsTest):
    def test_one_long_job_does_not_keep_all_later_ones_in_memory(self):
        count = 300_000
        template = text(ran("2:1", MS, MS + 100 * US)[-1:]).split(": ", 1)[1].replace(
            "seqno=1", "seqno={0}").replace(f"time_ns={MS + 101 * US}", "time_ns={1}")
        lines = [f"app-7 [000] {at // 10**9}.{at % 10**9:09}: " + template.format(i, at)
                 for i, at in enumerate(range(2 * MS, (2 + count) * MS, MS))]
        self.write("long.txt", "".join(lines) + text(ran("4:1", MS, 2 * count * MS, ring="vcn")[-1:]))
        done = self.sh(f"{self.within(40_000)}; grtrace report -i long.txt --format csv")
        gfx, vcn = outputs.rows(done.stdout)[:2]
        self.assertEqual((gfx.jobs, gfx.t_exec_sum_ns, gfx.bounds), (count, count * 100 * US, None))
        self.assertEqual((vcn.jobs, vcn.t_exec_max_ns), (1, (2 * count - 1) * MS))
