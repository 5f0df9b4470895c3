# SPDX-License-Identifier: GPL-2.0
"""Filters and watch lists, from the simulated GPU to trace.dat."""
import errno
import os
import subprocess
from collections import Counter

from controls import ControlsTest, configure, latency, line_of, play, write
from guest import appears, sh
from outputs import check_job, named

THREE_RINGS = "ring gfx; job count=4; ring sdma0; job count=3; ring sdma1; job count=2"


class Filters(ControlsTest):
    def held_back(self, script):
        """A process whose pid is known before it submits anything."""
        process = self.spawn(["sh", "-c", 'read -r go; exec grtrace-sim --script "$0"', script],
                             stdin=subprocess.PIPE)
        process.go = lambda: (os.write(process.stdin.fileno(), b"\n"), process.wait())
        return process

    def test_by_pid_keeps_every_step_and_wait_of_the_owners_jobs(self):
        first, other, second = (self.held_back("ring gfx; job us=200000; job count=2") for _ in range(3))
        write("filter_pid", f"{first.pid},{second.pid}")
        with self.recording():
            first.go(), other.go(), second.go()
        kept = self.assert_keeps(lambda truth: truth.pid != other.pid, "by_pid")
        for job, truth in zip(self.jobs(), kept):
            check_job(self, job, truth)
        self.assertEqual({wait.pid for wait in self.waits("thread")}, {first.pid, second.pid})

    def test_children_count_when_asked_and_the_nearest_entry_decides(self):
        shunned = self.held_back("ring shunned; job")
        configure(f"filter_pid=self,!{shunned.pid}")
        with self.recording():
            play("ring early; job")
            write("filter_children", "1")
            shunned.go()
            sh("sh -c 'grtrace-sim --ring grandchild --jobs 2; true'; true")
        self.assert_keeps(lambda truth: truth.ring == "grandchild", "by_pid")

    def test_by_uid(self):
        self.addCleanup(os.chmod, "/dev/grtrace-sim", os.stat("/dev/grtrace-sim").st_mode)
        os.chmod("/dev/grtrace-sim", 0o666)
        write("filter_uid", "4242")
        with self.recording():
            play("ring roots; job count=2")
            play("ring theirs; job count=3", user=4242)
        self.assert_keeps(lambda truth: truth.ring == "theirs", "by_uid")

    def test_by_engine_and_ring(self):
        with self.recording():
            play(THREE_RINGS)
        self.sim_log()
        self.change(), self.change("filter_stats")
        gfx, sdma0 = line_of("gfx").ring_id, line_of("sdma0").ring_id
        for config, rings, reason in [
                ("filter_engine_mask=8", {"sdma0", "sdma1"}, "by_engine"),
                (f"filter_ring_id={sdma0}", {"sdma0"}, "by_ring"),
                (f"watchlist=0,{gfx},{sdma0}", {"gfx", "sdma0"}, "by_ring"),
                (f"watchlist=!{sdma0}", {"gfx", "sdma1"}, "by_ring"),
                ("watchlist=sdma*,!sdma0,gf", {"sdma1"}, "by_ring")]:
            with self.subTest(config):
                configure(self.defaults)
                configure(config)
                self.record(THREE_RINGS)
                self.assert_keeps(lambda truth: truth.ring in rings, reason)

    def test_by_context(self):
        process = self.spawn(["grtrace-sim", "--script", "ring gfx; job; wait; sleep 100; touch known; mark go;"
                              "job count=3; ring gfx; job count=2"])
        appears("known")
        [known] = self.sim_log()
        write("watch_contexts", known.ctx)
        with self.recording():
            sh("cp known go")
            process.wait()
        self.assertEqual(len(self.assert_keeps(lambda truth: truth.ctx == known.ctx, "by_context")), 3)

    def test_the_event_mask_has_submit_complete_and_switch_as_its_first_bits(self):
        for mask, name, count in (1, "job_submit", 3), (2, "job_complete", 3), (4, "ctx_switch", 2):
            write("filter_events", mask)
            self.record("ring gfx; job; wait; ring gfx; job; wait; ring gfx; job")
            found = Counter(event.event for event in self.events() if event.event not in ("print", "thinning"))
            self.assertEqual(found, {name: count})
        self.change()
        write("filter_events", 0)
        self.record("ring gfx; job count=2")
        self.assertEqual(self.change(), {"seen": 2, "filtered": 2})

    def test_a_latency_threshold_writes_just_the_completions_of_slow_jobs(self):
        for config, part in ("filter_latency=400000", "filtered"), \
                            ("filter_latency=0 sampling_mode=threshold sampling_threshold=400000000", "sampled_out"):
            configure(config)
            self.record("ring gfx;" + "job; wait;" * 20 + "job us=410000; wait; job us=300000; job us=200000")
            kept = self.kept(["job_complete"])
            for truth in self.log:
                low, high = latency(truth)
                self.assertTrue(high >= 400e6 if truth in kept else low < 400e6, truth)
            self.assertTrue(2 <= len(kept) < 10)
            self.assertEqual({event.event for event in self.seen}, {"print", "thinning", "job_complete"})
            self.assertEqual(self.change(), {"seen": 23, "written": len(kept), part: 23 - len(kept)})

    def test_a_dropped_job_that_fails_is_written_all_the_same(self):
        for config in "sample=0", "filter_uid=1", "filter_latency=60000000", "filter_events=0":
            configure(self.defaults)
            configure(config)
            self.record("ring gfx; job; job error=5; job")
            [failed] = self.kept(["job_complete"])
            [error], [complete] = named(self.seen, "error"), named(self.seen, "job_complete")
            self.assertEqual((error.key, error.status, complete.status, complete.pid),
                             (failed.key, -errno.EIO, -errno.EIO, failed.pid))
            change = self.change()
            self.assertEqual((change["seen"], change["written"], change["kept_failed"]), (3, 1, 1))

    def test_filters_can_be_suspended_and_everything_turned_off(self):
        configure("filter_enabled=0 filter_pid=1 filter_latency=60000000 watchlist=none filter_events=0")
        self.record("ring gfx; job count=2")
        self.assertEqual((len(self.kept()), named(self.seen, "thinning")), (2, []))
        self.change("filter_stats")
        write("enable", "0")
        self.record("ring gfx; job; job error=5")
        self.assertEqual({event.event for event in self.events()}, {"print"})
        self.assertEqual(self.change("filter_stats"), {"filtered": 2, "by_off": 2})
