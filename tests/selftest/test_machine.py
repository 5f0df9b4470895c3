# SPDX-License-Identifier: GPL-2.0
"""Those of the guest's tests that can run on a machine with other users. run.py starts them."""
import os
import signal
import sys
import time

import agent
import test_filters
import test_jobs
import test_sampling
from controls import FILES, configure, lines, read
from guest import ADAPTERS, SIM_DEVICE, loaded


class BesideOthers:
    """Other programs may have GPU jobs, write to the kernel's log, and use tracefs."""
    adapter_states = {"ready", "absent", "declined"}

    def id(self):
        return f"{self.subject}: {self._testMethodName.removeprefix('test_')}"

    def setUp(self):
        if not all(map(loaded, ADAPTERS)) or read("stats").attached:
            print("Bail out! another program is using grtrace, and these tests would thin its recording", flush=True)
            os._exit(1)
        settings = (FILES / "config").read_text()
        signal.signal(signal.SIGTERM, lambda *_: (configure(settings), os._exit(1)))
        super().setUp()
        self.expected_log.append(r"^(?!.*(grtrace|BUG|WARNING:|Oops))")
        self.found = None

    def jobs(self, *path):
        return [job for job in super().jobs(*path) if (job.device or "").startswith(SIM_DEVICE)]

    def events(self, *path):
        ours = {ring.ring_id for ring in lines("rings") if ring.device.startswith(SIM_DEVICE)}
        return [event for event in super().events(*path) if event.event == "thinning" or event.get("ring_id") in ours]

    def assert_totals(self, found, expected):
        if all(ring.device.startswith(SIM_DEVICE) for ring in lines("rings")):
            self.assertEqual(found, expected)
        for key, count in expected.items():
            self.assertGreaterEqual(found[key], count, key)


class Smoke(BesideOthers, test_jobs.Jobs):
    subject = "smoke"
    chosen = ["context_switches_are_where_the_hardware_changed_context", "levels_choose_the_events"]


class Sampling(BesideOthers, test_sampling.Sampling):
    subject = "sampling"
    chosen = ["a_static_sample_is_fair_whole_and_has_true_times"]


class RateLimit(BesideOthers, test_sampling.Sampling):
    subject = "rate limit"
    chosen = ["a_window_holds_no_more_than_the_limit", "a_token_bucket_allows_a_burst_and_then_its_rate"]

    def setUp(self):
        super().setUp()
        # The limit is the machine's, and jobs that are filtered out take none of it.
        configure("filter_pid=self filter_children=1")


class Watchlist(BesideOthers, test_filters.Filters):
    subject = "watchlist"
    chosen = ["by_engine_and_ring", "by_context"]


def main():
    """Prints TAP. A user's machine need not have pytest."""
    tests = [group("test_" + name) for group in (Smoke, Sampling, RateLimit, Watchlist) for name in group.chosen]
    print(f"1..{len(tests)}", flush=True)
    passed = True
    for number, test in enumerate(tests, 1):
        began = time.monotonic()
        failure, skip = agent.run(test)
        note = f"{time.monotonic() - began:.0f}s" if skip is None else f"SKIP {skip}"
        print(f"{'not ok' if failure else 'ok'} {number} - {test.id().replace('_', ' ')} # {note}",
              *("# " + line for line in failure.splitlines()), sep="\n", flush=True)
        passed = passed and not failure
    return passed


sys.exit(not main())
