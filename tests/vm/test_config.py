# SPDX-License-Identifier: GPL-2.0
"""grtrace config, and the settings as options of a capture."""
import json
import os
import re
import shutil
import signal
from pathlib import Path

import outputs
from guest import ADAPTERS, PARAMETERS, TOP, TRACEFS, GuestTest, appears, loaded, sh, unload, until

CONFIG = PARAMETERS / "config"


def settings():
    return dict(line.split("=", 1) for line in CONFIG.read_text().splitlines())


class SettingsTest(GuestTest):
    def setUp(self):
        super().setUp()
        self.defaults = settings()
        self.addCleanup(self.reset)

    def reset(self):
        if loaded("grtrace"):
            CONFIG.write_text(" ".join(f"{key}={value}" for key, value in self.defaults.items()))

    def assert_changed(self, **expected):
        found = {key: value for key, value in settings().items() if value != self.defaults[key]}
        for alias in "sample", "max_events_per_sec", "watch_rings", "filter_type_mask":
            found.pop(alias, None)
        self.assertEqual(found, expected)


class Config(SettingsTest):
    def test_it_shows_sets_and_resets(self):
        rows = json.loads(sh("grtrace config --format json").stdout)
        self.assertEqual({row["key"]: row["default"] for row in rows}, {row["key"]: self.defaults[row["key"]] for row in rows})
        self.assertIn("all at their defaults", sh("grtrace status").stdout)
        sh("grtrace config sample=10 filter_events=submit,complete 'watch_rings=sdma*,!sdma1' level=1")
        changed = {"sampling_rate": "10", "filter_events": "0x3", "watchlist": "sdma*,!sdma1", "level": "summary"}
        self.assert_changed(**changed)
        self.assertEqual(sh("grtrace config sample level").stdout, "level=summary\nsampling_rate=10\n")
        self.assertEqual(dict(re.findall(r"^.{11}(\w+)=(.*)", sh("grtrace status").stdout, re.M)), changed)
        sh("grtrace config >saved && grtrace config --reset level watchlist")
        self.assert_changed(sampling_rate="10", filter_events="0x3")
        self.assertIn("without sampling_mode=adaptive", sh("grtrace config --reset sampling_budget=5").stderr)
        self.assert_changed(sampling_budget="5")
        sh('grtrace config "$(cat saved)"')
        self.assert_changed(**changed)

    def test_it_accepts_what_the_core_accepts(self):
        """Else its message would be the wrong one, or a good value would be refused."""
        values = {"level": ["0", "3", "4", "Off", ""], "sample": ["0", "010", "101", "0x10", "-1", "1.5"],
                  "filter_events": ["0", "0XfF", "4294967296", "irq,tsg", "all,irq", "irq,", ""],
                  "filter_pid": ["0", "0,1", "!1,4194304", "4194305", "", "1,", "!", "any,1"],
                  "filter_uid": ["0,!0", "4294967295", "self"], "watch_contexts": [str(2**64 - 1), str(2**64)],
                  "watchlist": ["*", "a*b", "!a*,0", "65536", "-1", "a!", "a,any", "x" * 31, "x" * 32, "é"]}
        for word in (f"{key}={value}" for key in values for value in values[key]):
            status = sh(["grtrace", "config", word], status=None).returncode
            try:
                CONFIG.write_text(word)
            except OSError:
                self.assertEqual(status, 2, word)
            else:
                self.assertEqual(status, 0, word)

    def test_without_the_modules_it_says_so_or_loads_them(self):
        unload(*ADAPTERS, "grtrace")
        self.assertIn("modprobe grtrace", sh("grtrace config", status=1).stderr)
        sh("grtrace config rate_limit=7")
        self.assert_changed(rate_limit="7")
        unload(*ADAPTERS, "grtrace")
        self.mount("-t tmpfs none", f"/lib/modules/{os.uname().release}/updates")
        shutil.copy(TOP / "build/grtrace", ".")
        for command in "record --sample 10 true", "record --follow true", "start --rate-limit 5":
            self.assertIn("cannot thin Linux's stock events", sh("./grtrace " + command, status=1).stderr)
        self.assertEqual(os.listdir(), ["grtrace"])


class Captures(SettingsTest):
    def check_counts(self, log, path="trace.dat"):
        """Returns the jobs, and how they were thinned."""
        jobs, truths, found = self.jobs(path), {truth.key: truth for truth in log}, self.summary(path)["thinning"]
        self.assertLessEqual({job.key for job in jobs}, set(truths))
        self.assertEqual((found["written"], found["filtered"] + found["sampled_out"] + found["rate_limited"]),
                         (len(jobs), len(log) - len(jobs)))
        return jobs, outputs.Row(found)

    def test_a_sample_is_counted_exactly_at_any_level_and_with_any_filter(self):
        CONFIG.write_text("control=start sample=50")
        for options in [], ["--level", "summary"], ["--filter", "latency_ns > 0"]:
            sh("grtrace-sim --jobs 20 --exec-us 10")
            self.sim_log()
            said = self.record("ring gfx; job us=10 count=200", "--sample", "25", *options).stderr
            jobs, found = self.check_counts(self.sim_log())
            self.assertEqual((found.settings, found.thinned_by, found.approximate), ("sampling_rate=25", ["sample"], False))
            self.assertIn(f"{200 - len(jobs)} of 200 jobs", said)
            self.assertNotIn("the machine's settings", said)
            self.assert_changed(control="start", sampling_rate="50")

    def test_the_wrapper_takes_them_and_a_threshold_gives_no_percentiles(self):
        done = sh(["gpu-ftrace", "-o", "out", "--filter-latency=1500000", "--", "grtrace-sim", "--script",
                   "ring gfx; job us=10; wait; job us=10; wait; job us=1600000"])
        log = self.sim_log()
        jobs, found = self.check_counts(log, "out")
        self.assertIn(log[-1].key, [job.key for job in jobs])
        self.assertIn("THINNED by filter_latency=1500000: ", done.stdout)
        self.assertEqual((found.thinned_by, self.summary("out")["rings"][0]["latency_p50_ns"]), (["latency"], None))
        self.assert_changed()

    def test_the_machines_own_thinning_is_said_even_if_nothing_is_written(self):
        CONFIG.write_text("enable=0")
        said = self.record("ring gfx; job count=3").stderr
        self.assertIn("the machine's settings thin this recording: enable=0", said)
        self.assertEqual(self.summary()["thinning"]["thinned_by"], ["off"])

    def test_plain_trace_cmd_is_thinned_and_says_so(self):
        CONFIG.write_text("sample=20")
        sh("trace-cmd record -B own -e grtrace grtrace-sim --jobs 100 --exec-us 10")
        found = self.summary()
        self.assertEqual((found["thinning"]["thinned_by"], found["thinning"]["approximate"]), (["sample"], True))
        self.assertIsNone(found["rings"][0]["utilisation_pct"])

    def test_the_live_buffer_keeps_them_until_it_is_stopped(self):
        self.addCleanup(sh, "grtrace stop --discard")
        sh("grtrace start --sample 30 --aggregator-enable 1 --aggregator-window 100 && grtrace-sim --jobs 100 --exec-us 10")
        log = self.sim_log()
        self.assertIn("sampling_rate=30, for a capture", sh("grtrace status").stdout)
        until(lambda: " window " in sh("grtrace timeline").stdout, "a window")
        self.assertEqual(self.check_counts(log, None)[1].thinned_by, ["sample"])
        self.assertEqual(len(self.summary(None)["quality"]["warnings"]), 3)
        sh("grtrace stop")
        self.assert_changed()
        self.assertFalse(self.check_counts(log, None)[1].approximate)

    def test_a_killed_run_is_undone_by_the_next_but_not_what_others_changed(self):
        CONFIG.write_text("rate_limit_burst=9")
        for command in "grtrace record true", "grtrace config", "grtrace stop":
            recorder = self.start_recorder("--sample", "10", "--rate-limit", "99", "--rate-limit-burst", "5")
            recorder.send_signal(signal.SIGKILL)
            recorder.wait()
            CONFIG.write_text("rate_limit=77")
            self.assertIn("cleaned up", sh(command).stderr)
            self.assert_changed(rate_limit="77", rate_limit_burst="9")

    def test_a_setting_made_for_good_outlasts_the_capture_that_had_the_same(self):
        with self.recording("--sample", "10", "--level", "verbose", "--filter-uid", "5"):
            self.assertEqual(sh("grtrace config sample=10 level=verbose").stderr, "")
            self.assertIn("is recording, and this changes", sh("grtrace config rate_limit=5").stderr)
        self.assert_changed(sampling_rate="10", level="verbose", rate_limit="5")

    def test_anothers_recording_is_not_thinned(self):
        with self.recording("-o", "whole.dat"):
            for command in "record --sample 10 true", "record --follow true", "start --aggregator-enable 1 --enable 0":
                self.assertRegex(sh("grtrace " + command, status=1).stderr, "'grtrace record' .* is recording.*wait")
                self.assert_changed()
            sh("grtrace record --sample 100 --aggregator-enable 1 grtrace-sim --jobs 5")
        self.checked_jobs(5, "whole.dat")
        self.assertIsNone(self.summary("whole.dat")["thinning"])
        theirs = TRACEFS / "instances/theirs"
        theirs.mkdir()
        self.addCleanup(theirs.rmdir)
        (theirs / "events/grtrace/grtrace_job_complete/enable").write_text("1")
        self.assertIn("instance theirs is recording", sh("grtrace record --sample 10 true", status=1).stderr)
        (theirs / "tracing_on").write_text("0")
        sh("grtrace record --sample 10 true")

    def test_shared_settings_last_for_both_and_the_machines_wait_for_all(self):
        CONFIG.write_text("rate_limit=50")
        first = self.start_recorder("-o", "a.dat", "--sample", "10", "--rate-limit", "0")
        second = self.start_recorder("-o", "b.dat", "--sampling-rate", "010")
        with self.recording("-o", "c.dat") as third:
            self.assertIn("thin this recording: sampling_rate=10;", third.said)
            self.stop_recorder(first)
            self.assert_changed(sampling_rate="10")
            self.stop_recorder(second)
            self.assert_changed()
        self.assert_changed(rate_limit="50")

    def test_a_captures_own_thinning_ends_with_it_while_another_goes_on(self):
        CONFIG.write_text("sample=50")
        first = self.start_recorder("-o", "a.dat", "--sample", "1")
        with self.recording("-o", "b.dat"):
            self.stop_recorder(first)
            self.assert_changed(sampling_rate="50")

    def test_ended_captures_do_not_pile_up_on_a_shared_setting(self):
        with self.recording("--sample", "10"):
            sh("for i in 1 2 3; do grtrace record -o $i.dat --sample 10 true; done")
            self.assertEqual(Path("/run/grtrace/settings").read_text().count(","), 2)

    def test_jobs_left_out_are_said_even_if_none_has_completed(self):
        with self.recording("--filter-latency", "1000"):
            self.spawn(["grtrace-sim", "--script", "ring stuck timeout_ms=10000; job hang; job count=2"])
            until(lambda: (PARAMETERS / "jobs_in_flight").read_text() == "3\n", "the jobs")
        self.assertIn("3 jobs that were left out had not completed", sh("grtrace report -i trace.dat").stdout)
        until(lambda: (PARAMETERS / "jobs_in_flight").read_text() == "0\n", "the timeout")

    def test_a_limit_charges_only_for_the_events_that_are_recorded(self):
        for level, kept in ("summary", 50), ("normal", 10):
            self.record("ring gfx; job us=10 count=60", "--level", level, "--rate-limit", "1",
                        "--rate-limit-mode", "token_bucket", "--rate-limit-burst", "50")
            self.assertIn(len(self.jobs()), range(kept, kept * 6 // 5))

    def test_following_keeps_descendants_and_daemons_but_no_stranger(self):
        self.folder.chmod(0o777)
        sh("grtrace-sim --jobs 0")
        self.addCleanup(os.chmod, "/dev/grtrace-sim", os.stat("/dev/grtrace-sim").st_mode)
        os.chmod("/dev/grtrace-sim", 0o666)
        Path("family").write_text("""
            grtrace-sim --name child --jobs 2
            (setsid sh -c 'echo $$ >pid; until [ -e orphaned ]; do sleep 0.1; done
                           exec grtrace-sim --name daemon --jobs 3' &)
            : >orphaned
            until [ -s pid ] && [ ! -e /proc/$(cat pid) ] && [ -e go ]; do sleep 0.1; done; exit 5""")
        for prefix, options in ([], ["--user", "nobody"]), (["unshare", "--pid", "--fork", "--mount-proc"], []):
            recorder = self.spawn([*prefix, "grtrace", "record", "--follow", *options, "sh", "family"])
            self.addCleanup((self.folder / "go").touch)
            appears("orphaned")
            sh("grtrace-sim --name stranger --jobs 4 && touch go")
            self.assertEqual(recorder.wait(120), 5)
            jobs, found = self.check_counts(self.sim_log())
            self.assertEqual((sorted(job.comm for job in jobs), found.filtered), (["child"] * 2 + ["daemon"] * 3, 4))
            self.assert_changed()
            sh("rm pid orphaned go")
