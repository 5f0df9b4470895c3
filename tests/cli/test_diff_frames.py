# SPDX-License-Identifier: GPL-2.0
"""grtrace diff on displays. The display refreshes every 10 ms, and every count is made by hand."""
import json

import outputs
from displays import FILE, MS, Scene, at, counts
from host import HostTest


def flips(frames, late=0):
    """So many frames, of which every eleventh takes two vblanks until that many were late."""
    return counts([2 if i % 11 == 10 and i // 11 < late else 1 for i in range(frames - 1)])


def drawn(frames, late=0, **options):
    return Scene().display(flips(frames, late), **options).draw(range(30))


class Displays(HostTest):
    def diff(self, old, new, limits="", status=0):
        self.write("old", old.text())
        self.write("new", new.text())
        done = self.sh("grtrace diff old new --format json " + limits, status)
        self.said = done.stderr
        return {(row["crtc"], row["metric"]): outputs.Row(row)
                for row in json.loads(done.stdout)["changes"] if row["scope"] == "display"}

    def test_displays_are_compared_without_a_limit(self):
        rows = self.diff(drawn(190), drawn(190, 10))
        self.assertEqual({metric: (row.old, row.new) for (_, metric), row in rows.items()},
                         {"frames": (190, 190), "missed": (0, 10), "missed_pct": (0, 5),
                          "frame_p50_ns": (10 * MS, 10 * MS), "frame_p99_ns": (10 * MS, 20 * MS)})
        self.assertRegex(self.sh("grtrace diff old new").stdout, r"\nDisplays\n(.*\n)*.* 0 +missed +0 +10 +- +up\n")

    def test_each_limit_fails_a_worse_run_and_passes_a_better_one(self):
        for limit in "missed=0", "missed=+9", "late_frames=0", "missed_pct=+4.9", "frame_p99=+10%", "frame_max=+9ms":
            self.diff(drawn(190), drawn(190, 10), "--limit " + limit, 3)
            self.diff(drawn(190, 10), drawn(190), "--limit " + limit)
        self.diff(drawn(190), drawn(190, 10), "--limit missed=+10 --limit missed_pct=+5 --limit frame_p99=+10ms")

    def test_a_count_is_undecided_where_the_length_of_the_runs_could_make_it(self):
        row = self.diff(drawn(196, 4), drawn(392, 8), "--limit missed=0", 1)[0, "missed"]
        self.assertEqual((row.trend, row.verdict), ("lengths differ", "undecided"))
        self.assertIn("missed_pct", self.said)
        self.diff(drawn(196, 4), drawn(392, 8), "--limit missed_pct=0")
        self.diff(drawn(196, 4), drawn(392, 9), "--limit missed=0", 3)
        self.diff(drawn(392, 8), drawn(94, 6), "--limit missed=0", 1)
        self.diff(drawn(392, 8), drawn(98, 2), "--limit missed=0")
        self.diff(drawn(392), drawn(10), "--limit missed=0", 1)

    def test_a_limit_that_cannot_be_judged_does_not_pass(self):
        no_display, no_flips, no_vblanks = (Scene().draw(range(30)) for _ in range(3))
        for vblank in range(200):
            no_flips.vblank(at(vblank), vblank)
            no_vblanks.event(at(vblank), 0)
        for lacking in no_display, no_flips, no_vblanks:
            for old, new in (drawn(200), lacking), (lacking, drawn(200)), (lacking, lacking):
                self.diff(old, new, "--limit missed=0 --limit failed=0", 1)
        self.assertIn("no display could be judged by missed", self.said)
        self.diff(no_vblanks, no_vblanks, "--limit frame_p99=+10%")
        self.assertEqual(self.diff(drawn(99), drawn(99), "--limit frame_p99=+10%", 1)[0, "frame_p99_ns"].trend, "too few frames")
        self.diff(drawn(200), drawn(200), "--limit missed=0 --by ring", 1)

    def test_each_display_is_judged_and_a_lone_one_may_change_its_crtc(self):
        def two(late):
            return drawn(200).display(flips(200, late), crtc=1, file=FILE + 64)

        rows = self.diff(two(0), two(3), "--limit missed=0 --by display", 3)
        self.assertEqual([rows[crtc, "missed"].verdict for crtc in (0, 1)], ["within", "exceeded"])
        self.assertEqual(self.diff(two(0), drawn(200), "--limit missed=0", 1)[1, "missed"].trend, "only in old")
        self.diff(drawn(200), drawn(200, 3, crtc=1), "--limit missed=0", 3)

    def test_traces_with_frames_need_no_jobs(self):
        self.diff(Scene().display(flips(200)), Scene().display(flips(200, 1)), "--limit missed=0", 3)
