# SPDX-License-Identifier: GPL-2.0
"""The core's interface to adapters, driven by the test adapters."""
import re
from collections import Counter
from pathlib import Path

from guest import PARAMETERS, TEST_MODULES, TOP, TRACEFS, GuestTest, adapters, sh, unload
from outputs import named


class Api(GuestTest):
    def setUp(self):
        super().setUp()
        sh(["insmod", TEST_MODULES / "test_adapters.ko"])
        self.addCleanup(unload, "test_adapters")

    def call(self, calls):
        for call in calls.split(";"):
            Path("/sys/module/test_adapters/parameters/call").write_text(call)

    def play(self, calls):
        with self.recording():
            self.call(calls)
        return {job.seqno: job for job in self.jobs()}

    def test_a_job_that_two_adapters_see_is_recorded_once(self):
        for order in "bridge first", "mirror first":
            with self.subTest(order):
                with self.recording() as recorder:
                    self.assertEqual(adapters()["mirror gpu_sched"], "degraded")
                    sh("grtrace-sim --jobs 50 --exec-us 300")
                self.assertIn("traced in part: cannot attach to no_such_tracepoint", recorder.said)
                self.checked_jobs(50)
                counts = Counter(event.event for event in self.events() if "job_" in event.event)
                self.assertEqual(list(counts.values()), [50] * 5)
            sh("rmmod grtrace_drm_bridge; modprobe grtrace_drm_bridge")

    def test_a_second_adapter_neither_completes_a_job_nor_revives_it(self):
        jobs = self.play("plain submit 900 1; plain commit 900 1 1; exact complete 900 1 -5;"
                         "plain end 900 1; plain complete 900 1; exact end 900 1; exact complete 900 1")
        self.assertEqual([(job.status, job.state) for job in jobs.values()], [(0, "complete")])
        self.assertEqual(len(named(self.events(), "job_complete")), 1)

    def test_a_measured_start_is_kept_and_marked(self):
        job = self.play("exact submit 901 1; exact commit 901 1 1; exact start 901 1;"
                        "exact start 901 1; exact end 901 1; exact complete 901 1")[1]
        [start] = named(self.events(), "job_start")
        self.assertEqual((job.start_kind, job.start_ns), ("measured", start.time_ns))
        self.assertGreater(job.t_queue_ns, 0)

    def test_a_job_that_ends_out_of_order_takes_no_time_from_the_one_ahead(self):
        jobs = self.play("plain commit 902 1 1; plain commit 902 2; plain commit 902 3;"
                         "plain end 902 2 -125; plain end 902 1; plain end 902 3;"
                         "plain complete 902 1; plain complete 902 2; plain complete 902 3")
        self.assertEqual([jobs[1].start_ns, jobs[2].start_ns, jobs[3].start_ns],
                         [jobs[1].commit_ns, jobs[2].commit_ns, jobs[1].end_ns])

    def test_a_job_that_never_ends_does_not_spoil_later_starts(self):
        jobs = self.play("plain commit 903 1 1; plain commit 903 2; plain commit 903 3;"
                         "plain end 903 2; plain end 903 3; plain complete 903 2; plain complete 903 3")
        self.assertEqual((jobs[1].state, jobs[3].start_ns), ("unfinished", jobs[2].end_ns))

    def test_every_declared_event_fires_prints_and_is_documented(self):
        with self.recording("--level", "verbose"):
            (PARAMETERS / "config").write_text("aggregator_enable=1 filter_uid=0")
            sh(["grtrace-sim", "--script", "ring gfx; job us=300000"])
            (PARAMETERS / "config").write_text("aggregator_enable=0 filter_uid=any")
            self.call("exact irq 0 0 7; exact ctx_switch 904 1 33; exact error 0 0 3")
        events = self.events()
        declared = [path.name for path in (TRACEFS / "events/grtrace").iterdir()
                    if path.is_dir() and not re.search("_kfd_|_tsg_|_xid", path.name)]
        self.assertEqual({"grtrace_" + event.event for event in events} - {"grtrace_print"},
                         set(declared))
        [irq], [switch], [error] = (named(events, name) for name in ("irq", "ctx_switch", "error"))
        self.assertEqual((irq.source, switch.prev_ctx, switch.switch_kind, error.kind, error.status),
                         (7, 33, "measured", "reset", -5))
        manual = (TOP / "docs/events.md").read_text()
        for name in declared:
            text = (TRACEFS / "events/grtrace" / name / "format").read_text()
            fields = [field for field in re.findall(r"(\w+);\s+offset", text) if "common_" not in field]
            body = named(events, name.removeprefix("grtrace_"))[0].body
            self.assertEqual(sorted(word.split("=")[0] for word in body.split()), sorted(fields))
            for word in name, *fields:
                self.assertIn(f"`{word}`", manual)
        # The plugin takes them all, and no summary has time_ns.
        self.assertNotIn("time_ns=", sh("trace-cmd report | sed 's/ | raw: .*//'").stdout)
