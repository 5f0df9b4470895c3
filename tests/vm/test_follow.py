# SPDX-License-Identifier: GPL-2.0
"""grtrace timeline --follow, on the simulated GPU."""
import csv
import datetime
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import outputs
from follow import Following, counts, dropped
from guest import GuestTest, instances, sh

HOSTILE = "=a,\"\n\x1b[2J b"
SHOWN = r'=a,"\x0a\x1b[2J b'


class Follow(GuestTest, Following):
    def test_each_step_comes_at_once_with_its_owner_cpu_and_time_and_is_counted(self):
        follower = self.follow("--format", "csv")
        self.assertEqual(len(instances()), len([path for path in self.found if isinstance(path, Path)]) + 1)
        before_ns = time.time_ns()
        sh(["taskset", "-c", "1", "grtrace-sim", "--name", HOSTILE, "--jobs", "20", "--exec-us", "500"])
        text = self.read_until(follower, ",job_complete,", 20)
        after_ns = time.time_ns()
        rest, said = self.end(follower)
        rows, log = outputs.rows(text + rest), self.sim_log()
        self.assertEqual(next(csv.reader([text.split("\n")[0]])),
                         "time_ns source event pid detail wall_ns cpu tid comm".split())
        steps = [row for row in rows if row.event.startswith("job_")]
        self.assertEqual(Counter(row.event for row in steps),
                         {"job_" + step: 20 for step in ("submit", "commit", "start", "end", "complete")})
        self.assertEqual({(row.source, row.pid, row.comm) for row in steps}, {("gpu", log[0].pid, "'" + SHOWN)})
        self.assertTrue(all(before_ns < row.wall_ns < after_ns for row in steps))
        for row, truth in zip(outputs.named(rows, "job_submit"), log):
            self.assertEqual((row.cpu, row.tid), (1, truth.pid))
            self.assertTrue(row.detail.startswith(f"ctx={truth.ctx} seqno={truth.seqno} "), row)
            self.assertTrue(truth.push_ns < row.time_ns < truth.finished_ns, (row, truth))
        self.assertEqual((counts(said), dropped(said)), (Counter(row.event for row in rows), 0))

    def test_text_has_local_time_and_other_events_and_json_is_whole_after_any_signal(self):
        zone = datetime.timezone(datetime.timedelta(hours=5))
        as_text = self.follow("--level", "summary", "-e", "sched:sched_process_exit", env={**os.environ, "TZ": "XYZ-5"})
        as_json = self.follow("--format", "json", "--filter", "seqno == 2 && latency_ns > 0")
        sh(["grtrace-sim", "--name", HOSTILE, "--jobs", "3"])
        (text, _), (document, _) = self.end(as_text, signal.SIGTERM), self.end(as_json, signal.SIGHUP)
        pid = self.sim_log()[0].pid
        [row] = json.loads(document)
        self.assertEqual((row["event"], row["pid"], row["comm"]), ("job_complete", pid, HOSTILE))
        lines = re.findall(rf"^(\S+) +[01] +{pid}  {re.escape(SHOWN)}  (\w+) ", text, re.M)
        self.assertEqual([event for _, event in lines], ["job_complete"] * 3 + ["sched_process_exit"])
        # The two records of one event are stamped a moment apart.
        near = {datetime.datetime.fromtimestamp(row["wall_ns"] // 10**9 + off, zone).strftime("%T") for off in range(-9, 10)}
        self.assertIn(lines[1][0][:8], near)
        self.assertEqual((counts(text)["job_complete"], dropped(text), "\x1b" in text), (3, 0, False))

    def test_what_is_printed_and_what_is_dropped_add_up(self):
        follower = self.follow("--level", "summary", "--buffer", "8K")
        follower.send_signal(signal.SIGSTOP)
        sh("grtrace-sim --jobs 1000 --exec-us 1")
        follower.send_signal(signal.SIGCONT)
        text, said = self.end(follower)
        printed = text.count(" job_complete        ctx=")
        self.assertEqual((counts(text), printed + dropped(text)), ({"job_complete": printed}, 1000))
        self.assertGreater(dropped(text), 0)
        self.assertRegex(text, r"\n\S+ +[01] +-  - +dropped ")
        self.assertIn("larger --buffer", said)

    def test_pid_and_stats_only_count_one_process(self):
        chosen = self.spawn(["sh", "-c", "read line; exec grtrace-sim --jobs 4"], stdin=subprocess.PIPE)
        follower = self.follow("--pid", str(chosen.pid), "--stats-only", "--format", "csv")
        sh("grtrace-sim --jobs 7")
        print(file=chosen.stdin, flush=True)
        self.assertEqual(chosen.wait(120), 0)
        found = {row.event: row["count"] for row in outputs.rows(self.end(follower)[0])}
        self.assertEqual([found["job_submit"], found["job_commit"], found["job_complete"]], [4] * 3)

    def test_it_ends_by_itself_when_the_time_is_up_or_its_output_is_gone(self):
        self.assertEqual(json.loads(sh("grtrace timeline --follow --duration 100ms --format json").stdout), [])
        self.assertIn("No space left", sh("grtrace timeline --follow >/dev/full", status=1).stderr)
        reader, writer = os.pipe()
        follower = self.follow(stdout=writer)
        os.close(writer)
        sh("grtrace-sim --jobs 2")
        os.close(reader)
        said = follower.stderr.read()
        self.assertEqual((follower.wait(120), counts(said)["job_submit"], dropped(said)), (0, 2, 0), said)

    def test_the_next_capture_cleans_up_after_a_killed_one(self):
        follower = self.follow()
        follower.kill()
        follower.wait()
        self.assertIn("cleaned up", sh("grtrace timeline --follow -d 1ms").stderr)
