# SPDX-License-Identifier: GPL-2.0
"""The report of a driver that makes a ring for each queue, as xe does."""
import re

import scenes
from host import HostTest
from scenes import SECOND

MS = 10**6


def queues(names, device="card0", first=0):
    """A job of 1 ms on each, one every 4 ms."""
    return [job for index, name in enumerate(names, first)
            for job in scenes.in_turn([MS], index, SECOND + 4 * MS * index, ring=name, device=device)]


def numbered(stem, count):
    return [f"{stem}{number}" for number in range(count)]


class RingFamilies(HostTest):
    def report(self, jobs, options=""):
        self.write("t.txt", scenes.text(jobs))
        return self.sh(f"grtrace report -i t.txt {options}").stdout

    def rows(self, text):
        """The device, ring, jobs and share of time in the table of rings."""
        table = text[text.index("DEVICE"):].split("\n\n")[0]
        return [(device, ring, int(jobs), float(busy))
                for device, ring, jobs, busy in re.findall(r"(card\d) +(\S+) +\w+ +(\d+) .*?([\d.]+)%", table)]

    def test_a_large_family_is_one_row_of_its_device(self):
        jobs = queues(numbered("rcs", 300) + ["bcs0"]) + queues(numbered("rcs", 99), "card1", 301)
        text = self.report(jobs)
        rows = self.rows(text)
        self.assertEqual([row[:3] for row in rows], [("card0", "bcs0", 1), ("card0", "rcs*", 300), ("card1", "rcs*", 99)])
        self.assertAlmostEqual(rows[1][3], 100 * 300 * MS / (jobs[-1].complete - jobs[0].submit), delta=0.06)
        self.assertIn("399 numbered rings are shown together", text)
        self.assertLess(len(text.splitlines()), 100)

    def test_programs_and_people_who_ask_get_every_ring(self):
        jobs = queues(numbered("rcs", 40))
        self.assertEqual(len(self.rows(self.report(jobs, "--ring 'rcs*'"))), 40)
        self.assertEqual({ring["ring"] for ring in self.summary("t.txt")["rings"]}, set(numbered("rcs", 40)))

    def test_the_rings_of_hardware_stay_apart(self):
        names = numbered("sdma", 16) + [f"comp_1.{pipe}.{queue}" for pipe in range(4) for queue in range(8)]
        text = self.report(queues(names))
        self.assertEqual({row[1] for row in self.rows(text)}, set(names))
        self.assertNotIn("shown together", text)
        self.assertEqual([row[1] for row in self.rows(self.report(queues(numbered("sdma", 17))))], ["sdma*"])
