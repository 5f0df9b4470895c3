# SPDX-License-Identifier: GPL-2.0
"""grtrace explain, on the scenes of tests/vm/scenes and on traces written here."""
import json
import random
import shutil
from collections import Counter

import outputs
from host import TOP, HostTest
from stories import job, lost, other, text

# The victim, its culprit, and how the one waits for the other.
SCENES = [("game", "hog", "context_ns"), ("uploader", "hog", "queue_ns"),
          ("compositor", "batch", "ring_busy_ns"), ("consumer", "decoder", "fence_ns"),
          ("viewer", "loader", "fence_ns"), ("solver", "hanger", None)]


class Explain(HostTest):
    def explain(self, source, options=""):
        """Whatever the trace, the pieces and each table of sums cover the life exactly."""
        found = json.loads(self.sh(f"grtrace explain -i {source} {options} --format json").stdout,
                           object_hook=outputs.Row)
        self.assertEqual([piece.to_ns for piece in found.path[:-1]],
                         [piece.from_ns for piece in found.path[1:]])
        for table in found.path, found.reasons:
            self.assertEqual(sum(row.duration_ns for row in table), found.accounted_ns)
        self.assertIn(found.job.latency_ns, [found.accounted_ns, None])
        causes = Counter()
        for piece in found.path:
            if piece.reason not in ("exec", "complete"):
                causes[piece.cause, piece.by_pid] += piece.duration_ns
        self.assertEqual({(row.cause, row.by_pid): row.delay_ns for row in found.culprits}, causes)
        return found

    def lines(self, recording):
        return self.sh(f"trace-cmd report -N -t {recording}.dat").stdout.splitlines(keepends=True)


class Scenes(Explain):
    def check_culprits(self, source, recording):
        log, pids = self.log(recording), {row.comm: row.pid for row in self.jobs(recording + ".dat")}
        for victim, culprit, way in SCENES:
            with self.subTest(source=source, victim=victim):
                found = self.explain(source, f"--comm {victim}")
                waiter = next(row for row in log if row.key == (found.job.ctx, found.job.seqno))
                true_ns = sum(max(row.end_ns - max(row.start_ns, waiter.push_ns), 0)
                              for row in log if row.pid == pids[culprit])
                worst = found.culprits[0]
                self.assertEqual((worst.by_pid, worst.by_comm), (pids[culprit], culprit))
                self.assertAlmostEqual(worst.delay_ns / true_ns, 1, delta=0.02)
                self.assertGreater(worst[way or "delay_ns"], 0.75 * true_ns)
                self.assertEqual(found.delays[0].by_comm, culprit)
                self.assertNotIn("bystander", [row.by_comm for row in found.delays])

    def test_each_scene_names_its_culprit_for_as_long_as_the_hardware_logged(self):
        for recording in "v1-scenes", "v1-scenes-7.3":
            self.check_culprits(recording + ".dat", recording)

    def test_stock_events_of_both_generations_name_the_same_culprits(self):
        for recording in "v1-scenes", "v1-scenes-7.3":
            stock = [line for line in self.lines(recording) if "grtrace_job" not in line and
                     "grtrace_sync" not in line and "grtrace:" not in line]
            self.check_culprits(self.write("stock.txt", "".join(stock)), recording)

    def test_every_job_adds_up_to_its_row_in_the_report_and_all_to_the_sums(self):
        for source in "v1-scenes.dat", "v1-record.dat", "v1-trace-cmd.dat":
            sums = Counter()
            for row in self.jobs(source):
                found = self.explain(source, f"{row.ctx}:{row.seqno}")
                took = Counter({part.reason: part.duration_ns for part in found.reasons})
                self.assertEqual(found.job, row)
                self.assertEqual((found.path[0].from_ns, found.path[-1].to_ns), (row.submit_ns, row.complete_ns))
                # After a reset, nothing says whether a cancelled job was in the way.
                in_reset = took["unknown"] if row.ring == "comp_1.0.0" else 0
                self.assertEqual(took["context"] + took["fence"] + took["ring_busy"] + took["scheduler"],
                                 row.t_sched_ns - in_reset)
                self.assertEqual(sum(piece.duration_ns for piece in found.path
                                     if (piece.reason, piece.kind) == ("fence", "measured")), row.t_gpu_wait_ns)
                if row.start_ns:
                    self.assertEqual([took["queue"], took["exec"], took["complete"]],
                                     [row.t_queue_ns, row.t_exec_ns, row.t_complete_ns])
                sums.update({(row.pid, part.cause, part.by_pid): part.delay_ns for part in found.culprits})
            self.assertEqual({(row.pid, row.cause, row.by_pid): row.delay_ns for row in found.delays}, sums)

    def test_the_default_is_the_reports_slowest_and_all_formats_agree(self):
        found = self.explain("v1-scenes.dat")
        self.assertEqual(found.job, self.summary("v1-scenes.dat")["slowest"][0])
        for table in "path", "reasons", "culprits", "delays":
            rows = outputs.rows(self.sh(f"grtrace explain -i v1-scenes.dat --format csv --table {table}").stdout)
            for row in rows:
                row.update({"share_pct": float(row.share_pct)} if "share_pct" in row else {})
            self.assertEqual(rows, found[table])
        self.assertEqual(self.explain("v1-scenes.dat -i v1-scenes.dat"), found)
        self.assertRegex(self.sh("grtrace explain -i v1-scenes.dat").stdout,
                         r"waits in its context behind 10:1 of game \(\d+\),\s+"
                         r"which waits for the fence of 8:1 of uploader \(\d+\) on sdma0,\s+"
                         r"which waits on the ring behind \d+:1 of hog \(\d+\), which executes\n")

    def test_relative_times_are_the_reports(self):
        options = "--relative --from 2.3 --to 3"
        found, jobs = self.explain("v1-scenes.dat", options), self.jobs(f"v1-scenes.dat {options}")
        self.assertEqual(found.job, max(jobs, key=lambda row: row.latency_ns))
        self.assertEqual(found.path[0].from_ns, found.job.submit_ns)
        self.assertEqual({row.comm for row in found.delays}, {row.comm for row in jobs})

    def test_lost_events_never_move_the_blame_to_another_job(self):
        lines = [line for line in self.lines("v1-scenes") if " grtrace_" in line or "grtrace:" in line]
        # Only its completion takes back the start of a job that a reset cancelled.
        slow = [row for row in self.jobs("v1-scenes.dat") if row.t_sched_ns > 400_000_000 and row.ring == "gfx"]
        truth = {row.key: self.explain("v1-scenes.dat", "%d:%d" % row.key).path for row in slow}
        blamed = 0
        for seed in range(12):
            choose = random.Random(seed).random
            self.write("ragged.txt", "".join(line if "grtrace:" in line or choose() < 0.7 else "CPU:0 [LOST 1 EVENTS]\n"
                                             for line in lines))
            for key in truth.keys() & {row.key for row in self.jobs("ragged.txt")}:
                for piece in self.explain("ragged.txt", "%d:%d" % key).path:
                    if piece.cause == "job":
                        blamed += 1
                        self.assertEqual({(true.by_ctx, true.by_seqno) for true in truth[key]
                                          if true.from_ns < piece.to_ns and piece.from_ns < true.to_ns},
                                         {(piece.by_ctx, piece.by_seqno)}, (seed, key, piece))
        self.assertGreater(blamed, 200)

    def test_a_summary_blames_the_ring_and_leaves_fences_unknown(self):
        self.write("summary.txt", "".join(line for line in self.lines("v1-scenes") if "job_complete" in line))
        self.assertEqual(self.explain("summary.txt", "--comm compositor").path,
                         self.explain("v1-scenes.dat", "--comm compositor").path)
        found = self.explain("summary.txt", "--comm viewer")
        self.assertEqual([(row.cause, row.delay_ns) for row in found.culprits], [("unknown", found.job.t_sched_ns)])
        self.assertIn("--level normal", found.warnings[0])

    def test_on_a_real_trace_the_time_behind_others_is_the_reports_t_queue(self):
        path = TOP / "../shared/data/traces/gpuvis-amdgpu-v7.dat"
        if not path.exists():
            self.skipTest("../shared/data is absent")
        shutil.copyfile(path, self.folder / "real.dat")
        jobs, delays = self.jobs("real.dat"), self.explain("real.dat").delays
        self.assertEqual(sum(row.queue_ns for row in delays), sum(row.t_queue_ns or 0 for row in jobs))
        self.assertEqual((delays[0].comm, delays[0].by_comm), ("amdgpu_cs:0", "RenderThread"))
        self.assertLess(sum(row.delay_ns for row in delays), 2e9)


class Stories(Explain):
    def path(self, name, *stories):
        found = self.explain(self.write("story.txt", text(*stories)), name)
        return [(piece.duration_ns, piece.chain) for piece in found.path]

    def test_a_full_ring_is_blamed_until_it_has_room_and_an_idle_one_never(self):
        self.assertEqual(self.path("4:1", job("2:1", "hog", "gfx", [100, 110, 110, 200, 201]),
                                   job("2:2", "hog", "gfx", [101, 220, 220, 300, 301]),
                                   job("2:3", "hog", "gfx", [102, 230, 300, 400, 401]),
                                   job("4:1", "game", "gfx", [150, 307, 400, 450, 452])),
                         [(50, "4:1 ring_busy > 2:1 exec"), (20, "4:1 scheduler"), (80, "4:1 ring_busy > 2:2 exec"),
                          (7, "4:1 scheduler"), (93, "4:1 queue > 2:3 exec"), (50, "4:1 exec"), (2, "4:1 complete")])

    def test_a_scheduled_fence_leads_to_its_job_and_only_until_that_is_committed(self):
        for fence in "5:1", "6:1":
            self.assertEqual(
                self.path("8:1", job("2:1", "hog", "sdma0", [100, 100, 100, 500, 500]),
                          job("6:1", "other", "gfx", [110, 520, 520, 600, 600], [("2:1", 110, 500)]),
                          job("8:1", "game", "gfx", [120, 530, 600, 650, 650], [(fence, 120, 523)])),
                [(380, "8:1 fence > 6:1 fence > 2:1 exec"), (20, "8:1 fence > 6:1 scheduler"),
                 (3, "8:1 fence > scheduler"), (7, "8:1 scheduler"), (70, "8:1 queue > 6:1 exec"), (50, "8:1 exec")])

    def test_a_fence_of_no_job_is_named_and_not_taken_for_a_neighbours(self):
        self.assertEqual(self.path("8:1", job("3:2", "other", "vcn", [50, 50, 50, 60, 60]),
                                   job("4:1", "hog", "sdma0", [100, 100, 100, 900, 900]),
                                   job("8:1", "game", "gfx", [110, 400, 400, 450, 450],
                                       [("3:1", 110, 300), ("77:5", 300, 400)])),
                         [(190, "8:1 fence"), (100, "8:1 fence"), (50, "8:1 exec")])
        self.assertIn("waits for the fence 77:5, which belongs to no job in the trace",
                      self.sh("grtrace explain 8:1 -i story.txt").stdout)

    def test_a_job_that_hangs_is_blamed_until_the_trace_ends(self):
        stories = (job("9:1", "other", "vcn", [90, 90, 90, 95, 95]), job("2:1", "hog", "sdma0", [100, 100, 100]),
                   job("4:1", "game", "gfx", [200], [("2:1", 200, None)]), job("4:2", "game", "gfx", [300]),
                   other(1000))
        stuck = [(700, "4:2 context > 4:1 fence > 2:1 exec")]
        self.assertEqual(self.path("4:2", *stories), stuck)
        self.assertIn("job 2:1 is slower still", self.explain("story.txt").warnings[0])
        self.assertEqual(self.path("4:2", *stories, lost(80)), stuck)
        self.assertEqual(self.path("4:2", *stories, lost(500)), [])

    def test_a_job_whose_completion_is_missing_is_not_taken_to_hang(self):
        self.assertEqual(self.path("2:1", job("2:1", "hog", "gfx", [100, 110, 110]),
                                   job("2:2", "hog", "gfx", [200, 210, 210, 220, 220]), other(9000)),
                         [(10, "2:1 scheduler")])

    def test_a_job_whose_life_was_lost_does_not_lower_the_mean_delay(self):
        self.write("story.txt", text(job("2:1", "hog", "gfx", [100, 100, 100, 200, 200]),
                                     job("4:1", "game", "gfx", [50]), lost(60),
                                     job("4:2", "game", "gfx", [100, 100, 200, 210, 210])))
        self.assertEqual([(row.jobs, row.mean_ns) for row in self.explain("story.txt").delays], [(1, 100)])

    def test_a_job_from_before_the_trace_is_blamed_with_no_owner(self):
        stories = job("2:7", "hog", "gfx", [None, None, None, 500, 501]), job("4:1", "game", "gfx", [100, 110, 500, 600, 600])
        self.assertEqual(self.path("4:1", *stories)[1], (390, "4:1 queue > 2:7 exec"))
        self.assertEqual(self.explain("story.txt").culprits[0].by_pid, None)
        self.assertEqual(self.path("4:1", *stories, lost(300))[:2], [(10, "4:1 unknown"), (390, "4:1 queue > unknown")])

    def test_jobs_that_run_at_once_on_rings_of_one_name_are_not_blamed(self):
        self.assertEqual(self.path("6:1", job("2:1", "hog", "gfx", [100, 100, 100, 300, 300]),
                                   job("4:1", "other", "gfx", [100, 100, 100, 200, 200]),
                                   job("6:1", "game", "gfx", [100, 100, 300, 310, 310]))[:2],
                         [(100, "6:1 queue > unknown"), (100, "6:1 queue > 2:1 exec")])

    def test_a_killed_job_was_in_the_scheduler_all_its_life(self):
        self.assertEqual(self.path("4:1", job("2:1", "hog", "gfx", [100, 100, 100, 900, 900]),
                                   job("4:1", "game", "gfx", [200, None, None, None, 300], status=-3)),
                         [(100, "4:1 ring_busy > 2:1 exec")])

    def test_a_cycle_is_shown_once_around(self):
        self.assertEqual(self.path("2:1", job("2:1", "hog", "gfx", [100], [("4:1", 100, None)]),
                                   job("4:1", "game", "vcn", [100], [("2:1", 100, None)]), other(200)),
                         [(100, "2:1 fence > 4:1 fence > 2:1 fence > unknown")])

    def test_a_queue_of_thirty_thousand_is_summed_exactly(self):
        count = 30_000
        self.write("deep.txt", text(*(
            job(f"2:{n + 1}", "hog", "gfx", [1000, at, at, at + 10, at + 10])
            for n in range(count) for at in [1000 + 10 * n])))
        delays = outputs.rows(self.sh("grtrace explain -i deep.txt --format csv --table delays").stdout)
        self.assertEqual([(row.by_comm, row.delay_ns) for row in delays], [("hog", 10 * count * (count - 1) // 2)])
        self.assertIn(f"in {count - 16} shorter pieces", self.sh("grtrace explain -i deep.txt").stdout)

    def test_nonsense_still_adds_up(self):
        for seed in range(30):
            dice = random.Random(seed)

            def name():
                return f"{dice.randint(1, 5)}:{dice.randint(1, 3)}"

            def times(count):
                return [None if dice.random() < 0.2 else at for at in sorted(dice.choices(range(1, 60), k=count))]

            self.write("noise.txt", text(*(
                job(name(), dice.choice(["game", "hog"]), dice.choice(["gfx", "vcn"]), times(5),
                    [(name(), *times(2)) for _ in range(dice.randint(0, 2))], dice.choice([0, 0, -5]))
                for _ in range(25))))
            for row in self.jobs("noise.txt")[:4]:
                self.explain("noise.txt", f"{row.ctx}:{row.seqno}")

    def test_names_stay_text(self):
        self.write("story.txt", text(job("2:1", "=\x1b[2J\"", "gfx", [100, 100, 100, 200, 200]),
                                     job("4:1", "game", "gfx", [100, 100, 200, 210, 210])))
        self.assertEqual(self.explain("story.txt").culprits[0].by_comm, "=\x1b[2J\"")
        for options in "", "--format csv":
            said = self.sh(f"grtrace explain -i story.txt {options}").stdout
            self.assertIn("=\\x1b[2J", said)
            self.assertNotIn("\x1b", said)

    def test_what_cannot_be_explained_is_said(self):
        self.write("none.txt", text(other(5)))
        for options, status, words in [
                ("-i none.txt", 1, "no GPU job to explain"), ("-i v1-scenes.dat 999:1", 1, "has no job 999:1"),
                ("-i v1-scenes.dat --comm nobody", 1, "is selected by --comm nobody"),
                ("v1-scenes.dat", 2, "name an input with -i"), ("8:1 8:2", 2, "give one job"),
                ("8:", 2, "is not a job"), ("8:99999999999999999999", 2, "is not a job"),
                ("-- 8:1 8:2", 2, "unexpected"),
                ("--format csv --table x", 2, "no table 'x'")]:
            with self.subTest(options):
                done = self.sh(f"grtrace explain {options}", status)
                self.assertIn(words, done.stderr)
                self.assertEqual(done.stdout, "")
