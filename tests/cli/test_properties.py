# SPDX-License-Identifier: GPL-2.0
"""What holds of any trace, however many of its events are missing."""
import itertools
import json
import random
import re
from collections import Counter

import kfd_scenes
import outputs
import stories
from host import HostTest
from kfd_scenes import RING, Queue
from stock import line, new_done, new_job
from workloads import DRIVERS, NATIVE, SCHEDULER, Workload, damage, seeds

# A start is left out: it is the end of the job ahead.
OWN_STEPS = "submit_ns", "commit_ns", "end_ns", "complete_ns"


class Properties(HostTest):
    def json(self, command):
        """No time in it is negative, and no share is over the whole."""
        text = self.sh(f"grtrace {command} -i trace.txt --format json").stdout
        self.assertEqual(re.findall(r'"\w+_(?:ns|pct)": -\d+', text), [])
        self.assertLessEqual(max(map(float, re.findall(r'_pct": ([\d.]+)', text)), default=0), 100)
        return json.loads(text, object_hook=outputs.Row)


class Jobs(Properties):
    def check_each_job_is_one_row(self, workload, rows):
        owners = [{workload.owners[row[step]].id for step in OWN_STEPS if row[step]} for row in rows]
        counts = Counter(owner for found in owners if len(found) == 1 for owner in found)
        self.assertEqual([row for row, found in zip(rows, owners) if any(counts[owner] > 1 for owner in found)], [])
        self.assertEqual([key for key, count in Counter(row.key for row in rows).items() if count > 1], [])
        self.assertLessEqual(len(rows), len(workload.jobs))

    def check(self, workload, lines):
        self.write("trace.txt", "".join(lines))
        rows, summary = self.json("report --jobs"), self.json("report")
        self.check_each_job_is_one_row(workload, rows)
        self.assertEqual(summary.jobs, len(rows))
        for row in rows:
            times = [row[step] for step in outputs.STEPS if row[step]]
            self.assertEqual(times, sorted(times), row)
            # With neither step, it looks like one that was killed in its wait.
            if row.t_gpu_wait_ns and (row.commit_ns or row.end_ns):
                truth = workload.owners[times[0]]
                self.assertLessEqual(row.t_gpu_wait_ns, row.t_sched_ns or truth.commit - truth.submit, row)
        for row in summary.rings + summary.processes + summary.activity:
            self.assertLessEqual(row.busy_ns or 0, row.span_ns or 0, row)
        if any(row.complete_ns for row in rows):
            found = self.json("explain")
            self.assertEqual(sum(piece.duration_ns for piece in found.path), found.accounted_ns)
        self.assertNotRegex(self.sh("grtrace export -i trace.txt -o -").stdout, '"(ts|dur)":-')
        return rows

    def check_recordings(self, recordings):
        for seed in seeds(1):
            for recording in recordings:
                workload = Workload(f"{seed} {recording}", 300)
                lines = workload.text(recording)
                with self.subTest(seed=seed, recording=recording, damage="none"):
                    self.assertEqual(sum(bool(row.end_ns) for row in self.check(workload, lines)),
                                     sum(bool(job.end) for job in workload.jobs))
                for done, left in damage(lines, random.Random(f"{seed} {recording}")):
                    with self.subTest(seed=seed, recording=recording, damage=done):
                        self.check(workload, left)

    def test_our_own_events(self):
        self.check_recordings(NATIVE)

    def test_the_schedulers_events(self):
        self.check_recordings(SCHEDULER)

    def test_drivers_events(self):
        self.check_recordings(DRIVERS)

    def test_ours_beside_the_schedulers(self):
        self.check_recordings(["summary normal old", "summary normal old signal", "summary new signal"])

    def test_a_wait_whose_end_is_missing_blames_nobody(self):
        native = stories.job("2:1", "game", "gfx", [100, 900, 900], waits=[("7:1", 200, None)]) + stories.other(999)
        stock = [line(0, new_job("queue", 2, 1)),
                 line(1, "drm_sched_job_unschedulable: fence=2:1 depends on unsignalled fence=7:1"),
                 line(8, new_job("run", 2, 1)), line(9, new_done(2, 1))]
        for text in stories.text(native), "".join(stock):
            self.write("trace.txt", text)
            found = self.json("explain 2:1")
            self.assertEqual(([piece.reason for piece in found.path], found.job.t_gpu_wait_ns),
                             (["unknown", "exec"], None))


class Queues(Properties):
    def lives(self, choose):
        """Returns the lines, and each queue's ring. Ids and MQDs are used again, as the driver does."""
        lines, rings = [], itertools.count(RING, 1 << 24)
        for pid in range(200, 206):
            at, live = choose.uniform(10, 11), {}
            for _ in range(60):
                at += choose.uniform(0.01, 0.1)
                queue_id, step = choose.randrange(4), choose.random()
                if queue_id not in live:
                    queue = live[queue_id] = Queue(queue_id + 4 * (pid - 200), pid, queue_id=queue_id)
                    queue.shape = queue.shape.replace(hex(queue.ring), hex(ring := next(rings)))
                    queue.ring = ring
                    lines += queue.create(at) + queue.map(at + 0.001)
                elif step < 0.4:
                    lines += live.pop(queue_id).destroy(at)
                else:
                    lines += live[queue_id].evict(at, at + 0.005) + live[queue_id].map(at + 0.006)
            for queue in live.values():
                lines += queue.destroy(at + 0.1, "exit")
        return kfd_scenes.text(lines).splitlines(keepends=True), (next(rings) - RING) >> 24

    def test_no_queue_comes_twice_or_is_evicted_for_longer_than_it_lived(self):
        for seed in seeds(4):
            choose = random.Random(seed)
            lines, count = self.lives(choose)
            for done, left in ("none", lines), *damage(lines, choose):
                with self.subTest(seed=seed, damage=done):
                    self.write("trace.txt", "".join(left))
                    queues = self.json("queues").queues
                    rings = Counter(queue.ring_base for queue in queues if queue.ring_base)
                    self.assertEqual(set(rings.values()), {1})
                    (self.assertEqual if left is lines else self.assertLessEqual)(len(queues), count)
                    for queue in queues:
                        self.assertLessEqual(queue.evicted_ns or 0,
                                             (queue.destroyed_ns or 10**18) - (queue.created_ns or 0), queue)
                    self.assertNotRegex(self.sh("grtrace export -i trace.txt -o -").stdout, '"(ts|dur)":-')
