# SPDX-License-Identifier: GPL-2.0
"""grtrace timeline --follow, on the stand-in for NVIDIA's driver."""
import os
import time
from collections import Counter

import nvidia as nv
import outputs
from follow import Following, counts, dropped


class FollowNvidia(nv.NvidiaTest, Following):
    def test_a_tsgs_life_and_an_xid_come_as_they_happen_and_are_counted(self):
        nv.load("open")
        follower = self.follow("--level", "summary", "--format", "csv")
        before_ns = time.time_ns()
        client = self.client()
        tsg = client.tsg(client.device(gpu=3))
        tokens = [client.control(client.alloc(tsg, nv.AMPERE), nv.TOKEN) for _ in range(2)]
        client.control(tsg, nv.SCHEDULE, 1)
        (nv.DRIVER / "xid").write_text("31 MMU Fault")
        other = nv.in_thread(client.free, tsg)
        text = self.read_until(follower, ",tsg_destroy,")
        after_ns = time.time_ns()
        rest, said = self.end(follower)
        rows = outputs.rows(text + rest)
        expected = {"tsg_init": 1, "tsg_work_submit": 2, "tsg_schedule": 1, "xid": 1, "error": 1, "tsg_destroy": 1}
        self.assertEqual((Counter(row.event for row in rows), counts(said), dropped(said)), (expected, expected, 0))
        self.assertEqual({row.source for row in rows}, {"nvidia"})
        self.assertEqual({(row.pid, row.comm) for row in rows if row.event.startswith("tsg_")},
                         {(os.getpid(), "python3")})
        self.assertEqual(rows[-1].tid, other)
        self.assertTrue(all(before_ns < row.wall_ns < after_ns and row.cpu in (0, 1) for row in rows), rows)
        for row, token in zip(outputs.named(rows, "tsg_work_submit"), tokens):
            self.assertRegex(row.detail, f" gpu=3 .* token=({token}|{token:#x}) ")
