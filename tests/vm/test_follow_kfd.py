# SPDX-License-Identifier: GPL-2.0
"""grtrace timeline --follow, on amdgpu's KFD."""
from collections import Counter

import outputs
from follow import Following, counts, dropped
from guest import sh
from kfd import SIM, KfdTest


class FollowKfd(KfdTest, Following):
    def test_a_queues_life_comes_as_it_happens_and_is_counted(self):
        self.gpus()
        follower = self.follow("--format", "csv")
        steps = outputs.rows(sh([SIM, "--script", "create thread; update priority=3; destroy"]).stdout)
        text = self.read_until(follower, ",kfd_queue_destroy,")
        sh([SIM, "--settle"])
        rest, said = self.end(follower)
        rows = outputs.rows(text + rest)
        self.assertEqual((counts(said), dropped(said)), (Counter(row.event for row in rows), 0))
        for step in steps:
            [row] = outputs.named(rows, "kfd_queue_" + step.op)
            self.assertEqual((row.source, row.pid, row.comm), ("kfd", step.pid, SIM))
            self.assertTrue(step.before_ns < row.time_ns < step.after_ns, (row, step))
        self.assertEqual(len(steps), 3)
