# SPDX-License-Identifier: GPL-2.0
"""What explain must say of tests/vm/idle-scenes, in the guest and of the stored recording."""
from collections import Counter

MS = 10**6
DEVICE = "grtrace-sim.0"
# For each gap between the trainer's jobs: the reason, the other task, the marker, and the script's time.
GAPS = [("running", "", "augment", 50), ("preempted", "backup", "forward", 160),
        ("sleeping", "loader", "next batch", 70), ("io", "disk", "checkpoint", 60),
        ("sync", "", "read back", 50), ("dependency", "decoder", "", 90), ("launch", "", "", 30)]


def check(test, pieces, log):
    """@log is the simulated GPU's own."""
    jobs = sorted((job for job in log if job.device == DEVICE), key=lambda job: job.start_ns)
    test.assertEqual(len(jobs), len(GAPS) + 1)
    for before, after, (reason, by, marker, ms) in zip(jobs, jobs[1:], GAPS):
        with test.subTest(reason=reason):
            inside = [piece for piece in pieces
                      if piece.device == DEVICE and before.end_ns <= piece.from_ns < after.end_ns]
            test.assertEqual({(piece.pid, piece.tid, piece.comm) for piece in inside}, {(after.pid, after.pid, "trainer")})
            # The driver sees an end and a start a little after the hardware does.
            test.assertTrue(before.end_ns <= inside[0].from_ns <= before.finished_ns)
            test.assertTrue(after.start_ns <= inside[-1].to_ns <= after.scheduled_ns)
            sums = Counter()
            for piece in inside:
                sums[piece.reason, piece.by_comm or "", piece.marker or ""] += piece.duration_ns
            # The recorder and the kernel's workers take some of the CPU, and so does the emulator's host.
            test.assertGreater(sums[reason, by, marker], 0.4 * ms * MS, sums)
            test.assertEqual(sums.most_common(1)[0][0], (reason, by, marker), sums)
            test.assertNotIn("unknown", [piece.reason for piece in inside])
