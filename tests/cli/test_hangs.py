# SPDX-License-Identifier: GPL-2.0
"""A hang leads the report and fails a comparison. Jobs that are merely in flight do neither."""
import outputs
from host import HostTest
from stories import job, lost, other, text

MS = 10**6


def steady(count=30, ms=5, ring="gfx"):
    return [job(f"2:{i + 1}", "game", ring, [at, at, at, at + ms * MS, at + ms * MS])
            for i, at in enumerate(range(MS, count * ms * MS, ms * MS))]


class Hangs(HostTest):
    def hangs(self, *stories, options=""):
        found = self.summary(self.write("story.txt", text(*stories)) + options)["hangs"]
        return [(hang["kind"], hang["ctx"], hang["last_step"], hang["stalled_ns"] // MS, hang["jobs_behind"])
                for hang in found]

    def test_the_hang_comes_first_in_every_format(self):
        """Job 131 of 150 hung, and the recording went on for 4.15 s."""
        said = r"HANG: job 8:131 of grtrace-sim \(192\) on gfx .* executing for 4.15s, with 19 jobs behind it"
        for view in "", "--latency-only", "--activity", "--histogram t_exec":
            self.assertRegex(self.sh(f"grtrace report -i v1-hung.dat {view}").stdout, "^" + said)
        done = self.sh("grtrace report -i v1-hung.dat --format csv")
        self.assertRegex(done.stderr, "^grtrace: warning: " + said)
        for row in outputs.rows(done.stdout):
            self.assertEqual((row.hung, row.unfinished), (1, 20))
            self.assertIn("latency_max_ns=lower", row.bounds)
        self.assertEqual(next(iter(self.summary("v1-hung.dat"))), "hangs")
        self.assertRegex(self.sh("grtrace report -i v1-ok.dat").stdout, "^Nothing notable.*\n\n150 GPU jobs")

    def test_diff_does_not_pass_a_run_that_hung(self):
        gate = "--limit t_exec_p99=+10% --limit failed=0"
        self.assertRegex(self.sh(f"grtrace diff v1-ok.dat v1-hung.dat {gate}", 3).stdout,
                         "HANG: job 8:131(.|\n)*Verdict: exceeded.*the new run hung")
        self.sh(f"grtrace diff v1-hung.dat v1-hung.dat {gate} --by process", 3)
        self.sh(f"grtrace diff v1-hung.dat v1-ok.dat {gate}")
        self.sh(f"grtrace diff v1-ok.dat v1-hung.dat {gate} --limit hung=1")
        self.assertIn("like hung=1", self.sh("grtrace diff v1-ok.dat v1-ok.dat --limit hung=5%", 2).stderr)

    def test_a_job_that_timed_out_is_a_hang_too(self):
        [truth] = [row for row in self.log("v1-record") if row.status == -62]
        [hang] = self.summary("v1-record.dat")["hangs"]
        self.assertEqual((hang["kind"], hang["ctx"], hang["seqno"]), ("timed_out", *truth.key))
        self.sh("grtrace diff v1-record.dat v1-record.dat --limit jobs=0", 3)

    def test_only_the_guilty_request_of_an_i915_reset_failed(self):
        """Context 38 hung. The other four were on the engine, and ran again."""
        found = self.summary("v1-i915-reset.dat")
        self.assertEqual((found["rings"][0]["failed"], found["errors"]["failed"]), (1, 1))
        self.assertEqual([(hang["kind"], hang["ctx"]) for hang in found["hangs"]], [("timed_out", 38)])
        self.assertEqual([job.status for job in self.jobs("v1-i915-reset.dat")], [-5, 0, 0, 0, 0])

    def test_jobs_in_flight_at_the_end_are_no_hang(self):
        running = job("4:1", "hog", "gfx", [151 * MS] * 3)
        self.assertEqual(self.hangs(*steady(), running, other(240 * MS)), [])
        self.assertRegex(self.sh("grtrace report -i story.txt").stdout, "^Nothing notable.*\n\nUnfinished: 1 job was in flight")
        self.sh("grtrace diff story.txt story.txt --limit latency_p50=+10%")
        self.assertEqual(self.hangs(*steady(), running, other(260 * MS)), [("unfinished", 4, "start", 109, 0)])

    def test_the_time_that_the_recorder_took_to_save_its_buffer_is_no_hang(self):
        def recording(stop_ms):
            marks = (0, "begin clock=mono"), (800, "threads 7"), (900, f"end clock=mono lost=0 stop_ns={stop_ms * MS}")
            return [(ms * MS, "tracing_mark_write", f"grtrace: {words}") for ms, words in marks]

        running = job("4:1", "hog", "gfx", [151 * MS] * 3)
        self.assertEqual(self.hangs(*steady(), running, recording(153)), [])
        self.assertEqual(self.hangs(*steady(), running, recording(400)), [("unfinished", 4, "start", 249, 0)])

    def test_a_ring_of_long_jobs_is_given_longer(self):
        running = job("4:1", "hog", "gfx", [9001 * MS] * 3)
        self.assertEqual(self.hangs(*steady(3, 3000), running, other(14000 * MS)), [])
        self.assertEqual(self.hangs(*steady(3, 3000), running, other(16001 * MS)), [("unfinished", 4, "start", 7000, 0)])

    def test_other_contexts_wait_behind_the_hang_and_a_selection_shows_its_own(self):
        stories = [*steady(), job("2:31", "game", "gfx", [150 * MS]), job("4:1", "hog", "gfx", [151 * MS] * 3),
                   job("6:1", "other", "sdma0", [160 * MS]), other(2151 * MS)]
        self.assertEqual(self.hangs(*stories), [("unfinished", 4, "start", 2000, 1), ("unfinished", 6, "submit", 1991, 0)])
        self.assertEqual(self.hangs(*stories, options=" --comm game"), [("unfinished", 2, "submit", 2001, 0)])

    def test_a_lost_end_is_no_hang_and_a_hang_after_a_loss_is_a_possible_one(self):
        passed = job("2:0", "game", "gfx", [MS // 2] * 3)
        self.assertEqual(self.hangs(passed, lost(MS), *steady(), other(9000 * MS)), [])
        last = job("2:31", "game", "gfx", [151 * MS] * 3)
        self.assertEqual(self.hangs(lost(MS), *steady(), last, other(2151 * MS)), [("possible", 2, "start", 2000, 0)])
        done = self.sh("grtrace diff story.txt story.txt --allow-incomplete --limit latency_p50=+10%", 1)
        self.assertIn("may have hung", done.stdout)

    def test_a_name_in_the_headline_stays_text(self):
        self.write("story.txt", text(job("2:1", "a\x1b[2Jb", "gfx", [MS] * 3), other(900 * MS)))
        done = self.sh("grtrace report -i story.txt; grtrace report -i story.txt --format csv; grtrace diff story.txt story.txt")
        self.assertEqual((done.stdout + done.stderr).count(r"HANG: job 2:1 of a\x1b[2Jb"), 4)
