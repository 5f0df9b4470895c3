# SPDX-License-Identifier: GPL-2.0
"""The ioctls of a CUDA program on an H100, through the stand-in driver and the adapter."""
import re
from pathlib import Path

import nvidia as nv
from guest import TOP, sh

LOG = TOP / "tests/cli/data/h100/ioctls-one-kernel.log"
COLUMNS = "engine runlist channels timeslice_us token_requests channel_ids"
# Decoded from the log's bytes with NVIDIA's headers.
H100 = [("gr0", 0, 8, 2048, 8, "10-17"), ("copy2", 1, 4, None, 4, "18-21"),
        ("copy3", 3, 4, None, 4, "22-25"), ("copy4", 10, 4, None, 4, "26-29")]


class Replay(nv.NvidiaTest):
    def test_an_h100_has_four_tsgs_and_nothing_is_invented(self):
        self.assertIn("calls replayed: 314; processes: 1", sh(f"grtrace record -- grtrace-nv-replay {LOG}").stdout)
        found = self.queues("-i trace.dat")
        self.assertEqual([nv.values(row, COLUMNS) for row in found.tsgs], H100)
        self.assertEqual({nv.values(row, "gpu tsg_id interleave denials made_by status state cause") for row in found.tsgs},
                         {(0, None, None, None, "program", 0, "destroyed", "close")})
        self.assertEqual([row.handle for row in found.tsgs], ["0x5c000015", "0x5c00003e", "0x5c00004c", "0x5c00005a"])
        self.assertEqual((found.tsg_counts.tsg_work_submit, found.warnings), (20, []))
        # No call is replayed faster than it was logged.
        for row, least_ms in zip(found.tsgs, (50, 8, 8, 8)):
            self.assertGreater(row.setup_ns, least_ms * 10**6)
        text = sh("grtrace queues -i trace.dat").stdout
        self.assertRegex(text, r"(?s) gr0 +0 +8 +2048 .* copy4 +10 +4 +- .*default is not visible.*CUDA does not.* 26-29\n")

    def test_two_processes_with_a_thread_a_refusal_and_a_failed_call(self):
        """The second is the same program, but for two of its TSGs."""
        nv.load()
        lines = [line for line in LOG.read_text().splitlines() if re.search(" what=0x(41|80|a06c.*|c86f|c36f0108) ", line)]
        second = [line.replace("pid=700 tid=700", "pid=800 tid=801").replace("d0c1", "d1c1") for line in lines]
        made = [number for number, line in enumerate(second) if " what=0xa06c " in line]
        second = second[:made[2]] + [second[made[2]].replace("ret=0", "ret=-1"),
                                     re.sub(r"(after=\w{80})00", r"\g<1>51", second[made[3]])]
        Path("log").write_text("\n".join([*lines, "the program's own output", *second, ""]))
        with self.tracing():
            sh("grtrace-nv-replay log")
        rows = self.queues().tsgs
        self.assertEqual([nv.values(row, COLUMNS) for row in rows[:6]],
                         H100 + [("gr0", 0, 8, None, 8, "10-17"), H100[1]])
        self.assertEqual([nv.values(row, "engine state status") for row in rows[6:]], [("copy4", "failed", 0x51)])
        self.assertEqual([(row.pid == rows[0].pid, row.tid == row.pid) for row in rows], [(True, True)] * 4 + [(False, False)] * 3)
