# SPDX-License-Identifier: GPL-2.0
"""Flight recordings: what the analysis says of their triggers, and the recorder's options."""
import json

import outputs
import scenes
from host import TOP, HostTest

JOBS = scenes.in_turn([1000_000, 9000_000, 1000_000])


def mark(time, words):
    return scenes.record(time, "tracing_mark_write", "grtrace: " + words)[1]


def flight(trigger, window="from_ns=1 to_ns=9000000000 wrapped=0 triggers=1"):
    return (mark(1, "begin clock=mono") + mark(1, "flight " + window) + mark(2, "trigger first=1 " + trigger) +
            scenes.text(JOBS) + mark(JOBS[-1].complete + 1, "end lost=0"))


class Stored(HostTest):
    def explained(self, arguments):
        job = json.loads(self.sh(f"grtrace explain --format json {arguments}").stdout)["job"]
        return job["ctx"], job["seqno"]

    def test_the_triggers_and_the_jobs_are_those_of_the_hardwares_log(self):
        log, summary = self.log("v1-flight"), self.summary("v1-flight.dat")
        outputs.check_jobs(self, self.jobs("v1-flight.dat"), log)
        slow, failed = map(outputs.Row, summary["flight"]["triggers"])
        [late] = [truth for truth in log if truth.end_ns - truth.pushed_ns > 200e6]
        self.assertEqual([(trigger.kind, trigger.key, trigger.pid, trigger.ring, trigger.status) for trigger in (slow, failed)],
                         [("slow", late.key, late.pid, "gfx", 0), ("error", log[-1].key, late.pid, "sdma0", -5)])
        self.assertTrue(late.end_ns - late.pushed_ns <= slow.latency_ns <= late.finished_ns - late.push_ns)
        self.assertTrue(late.push_ns <= summary["flight"]["from_ns"] + 300e6 <= late.pushed_ns)
        self.assertEqual((summary["flight"]["count"], summary["quality"]["warnings"]), (2, []))
        self.assertIn("sched_switch", self.sh("trace-cmd report v1-flight.dat").stdout)

    def test_explain_takes_the_hung_job_unless_another_is_asked_for(self):
        log = self.log("v1-flight-hang")
        self.assertEqual(self.explained("-i v1-flight-hang.dat"), log[2].key)
        self.assertEqual(self.explained("-i v1-flight-hang.dat --ring gfx")[0], log[0].ctx)
        self.assertEqual(self.explained(f"-i v1-flight-hang.dat {log[3].ctx}:{log[3].seqno}"), log[3].key)

    def test_an_ordinary_recording_has_no_trigger(self):
        self.assertIsNone(self.summary("v1-record.dat")["flight"])
        self.assertNotIn("Trigger", self.sh("grtrace report -i v1-record.dat").stdout)

    def test_the_manual_has_every_member_and_the_real_heading(self):
        manual, found = (TOP / "man/grtrace-flight.7.md").read_text(), self.summary("v1-flight.dat")["flight"]
        for name in *found, *found["triggers"][0]:
            self.assertIn(f"`{name}`", manual)
        self.assertIn("\n\n8 GPU jobs in 486ms\nTrigger: job 7:6 of frames (190) on gfx of grtrace-sim.0 took 280ms, at 17.205894 "
                      "(2026-12-25 19:28:54 +0000).\nAlso: job 10:1 of frames (190) on sdma0 of grtrace-sim.0 failed, with EIO, at "
                      "17.270995 (2026-12-25 19:28:55 +0000).\nThis flight recording has 2 triggers, and holds 691ms from 16.625442.\n",
                      self.sh("TZ=UTC grtrace report -i v1-flight.dat").stdout)


class Marks(HostTest):
    def test_a_trigger_that_is_older_than_the_buffer_is_owned_up_to(self):
        for time_ns, words in (4000_000, "begins after its trigger, by 1.00ms"), (7000_000, "job's submit, by 1.00ms"):
            self.write("t", flight(f"kind=slow time_ns={time_ns} ctx=99 seqno=1 age_ns=3000000",
                                   "from_ns=5000000 to_ns=9000000000 wrapped=1 triggers=1"))
            self.assertIn(words, " ".join(self.summary("t")["quality"]["warnings"]))
            self.assertRegex(self.sh("grtrace explain -i t", status=1).stderr, "job 99:1 .* none of its events")

    def test_a_recording_that_ends_before_its_job_did_says_so(self):
        self.write("t", flight("kind=slow time_ns=9002000000 ctx=99 seqno=1 age_ns=3000000"))
        self.assertIn("last seen, by 2.00ms", " ".join(self.summary("t")["quality"]["warnings"]))

    def test_each_cut_is_put_down_to_its_cause(self):
        for flags, begins, ends in [("", "had already discarded that time", "--buffer"), ("wrapped=1", "--buffer", "--buffer"),
                                    ("wrapped=1 disk_cut_from=1", "disk space", "--buffer"),
                                    ("wrapped=1 disk_cut_to=1", "--buffer", "disk space")]:
            self.write("t", flight("kind=slow time_ns=9002000000 ctx=99 seqno=1 age_ns=9000000000",
                                   f"from_ns=5000000 to_ns=9000000000 triggers=1 {flags}"))
            summary = self.summary("t")
            said = "\n".join(summary["quality"]["warnings"])
            self.assertRegex(said, f"submit, by 3.00ms, .*{begins}")
            self.assertRegex(said, f"last seen, by 2.00ms, .*{ends}")
            self.assertEqual([summary["flight"]["shortened"], "was cut down" in said], ["disk" in flags] * 2)

    def test_a_later_trigger_that_the_recording_lacks_is_owned_up_to(self):
        self.write("t", flight("kind=slow time_ns=5") +
                   mark(JOBS[-1].complete + 2, "trigger first=0 kind=error time_ns=9400000000 detail=failed"))
        self.assertIn("ends before its 'error' trigger, by 400ms", " ".join(self.summary("t")["quality"]["warnings"]))

    def test_after_an_eviction_explain_points_to_queues(self):
        self.write("t", flight("kind=evict time_ns=5 pid=7 detail=ttm gpu_id=3 by_pid=8 by_comm=a\\033[2J"))
        text = self.sh("grtrace explain -i t").stdout
        self.assertRegex(text, r"(?s)queues of process 7 were evicted \(ttm\) from GPU 3 by a.*'grtrace queues'")
        self.assertNotIn("\x1b", text)

    def test_damaged_marks_and_those_of_a_later_release_spoil_no_job(self):
        for trigger in ("kind=comet time_ns=5", "kind=slow", "kind=slow time_ns=-5", "time_ns=5",
                        "kind=hang time_ns=9223372036854775807 age_ns=9223372036854775807"):
            self.write("t", flight(trigger))
            self.assertEqual((self.summary("t")["flight"]["triggers"], len(self.jobs("t"))), ([], 3), trigger)
        self.write("t", flight("kind=slow time_ns=5", "from_ns=9 to_ns=1 triggers=1"))
        self.assertIsNone(self.summary("t")["flight"])


class Frames(HostTest):
    def write_flips(self, trigger, window=""):
        """Flips 10 ms apart from 1 s on, but for the frames 21 and 41, which take 30 and 60 ms."""
        counts = [count for count in range(100, 180) if count not in (120, 121, *range(142, 147))]
        flips = [scenes.record(count * 10_000_000, "drm_vblank_event_delivered", f"file=00000000c0ffee00, crtc=0, seq={count}")[1]
                 for count in counts]
        self.write("t", mark(1, "begin clock=mono") + mark(1, f"flight from_ns=1 to_ns=2000000000 triggers=1 {window}") +
                   mark(2, f"trigger first=1 kind=frame crtc=0 {trigger}") + "".join(flips) + mark(2000_000_000, "end lost=0"))

    def test_explain_takes_the_frame_that_triggered_rather_than_the_worst(self):
        self.write_flips("time_ns=1220004000 age_ns=30002000 missed_vblanks=2 period_ns=10000000")
        text = self.sh("grtrace explain -i t").stdout
        self.assertTrue(text.startswith("Frame 21 on CRTC 0 took 30.0ms and missed 2 vblanks"), text)
        self.assertIn("Trigger: a frame on CRTC 0 took 30.0ms and missed 2 vblanks, at 1.220004", text)
        self.assertTrue(self.sh("grtrace explain -i t --frame worst").stdout.startswith("Frame 41 "))
        self.assertIn("frame 21 waited for", self.sh("grtrace explain -i t --table path", status=1).stderr)
        [trigger] = map(outputs.Row, self.summary("t")["flight"]["triggers"])
        self.assertEqual((trigger.kind, trigger.crtc, trigger.frame_ns, trigger.missed_vblanks, trigger.period_ns),
                         ("frame", 0, 30002000, 2, 10000000))
        self.assertEqual((trigger.latency_ns, trigger.status, trigger.ctx), (None, None, None))

    def test_no_other_frame_stands_in_for_one_that_the_file_lacks(self):
        self.write_flips("time_ns=2500000000 age_ns=30000000")
        self.assertIn("does not reach the frame", self.sh("grtrace explain -i t", status=1).stderr)
        self.assertIn("ends before the late frame", " ".join(self.summary("t")["quality"]["warnings"]))

    def test_scheduler_events_that_miss_the_frame_are_a_warning_and_no_loss(self):
        for from_ns, warns in (1190_000_000, False), (1190_000_001, True):
            self.write_flips("time_ns=1220000000 age_ns=30000000", f"sched_from_ns={from_ns} sched_to_ns=1300000000")
            quality = self.summary("t")["quality"]
            self.assertEqual(("do not cover the trigger" in " ".join(quality["warnings"]), quality["lost_events"]), (warns, 0))


class Options(HostTest):
    def test_bad_usage_exits_2_and_names_the_remedy(self):
        for options, words in [("--on-slow 50", "like 50ms"), ("--on-slow fast", "'fast'"), ("--on-slow 0ms", "'0ms'"),
                               ("--on-slow ''", "50ms"), ("--on-slow", "needs a value"), ("--keep 5", "need --on-slow"),
                               ("--on-error --max-files 0", "1 to"), ("--on-error --max-files 2x", "'2x'"),
                               ("--on-error --rearm 10ms", "too short"), ("--on-error --keep 99999999999", "--keep"),
                               ("--on-evict --rocm", "without bound"), ("--on-error -C local", "mono"),
                               ("--on-late-frame=40", "like 40ms"), ("--on-late-frame=", "like 40ms"),
                               ("--on-late-frame 40ms", "write --on-late-frame=40ms"),
                               ("--on-error --level off", "nothing can trigger")]:
            with self.subTest(options):
                self.assertIn(words, self.sh(f"grtrace record {options}", status=2).stderr)
        self.assertIn("for 'grtrace record'", self.sh("gpu-ftrace --on-slow=50ms true", status=2).stderr)
        self.assertIn("sudo", self.sh("grtrace record --on-error", status=1).stderr)
