# SPDX-License-Identifier: GPL-2.0
"""Idle time where many threads wait for one CPU, and where many markers overlap."""
import random

import outputs
from displays import START, Scene
from host import HostTest

import scenes

US = 1000


def job(scene, at, tid):
    """It runs for 1 us, from the moment at which a thread of process 7 submits it."""
    made = scenes.Job(next(scene.seqnos), at, at, at, at + US, at + US, "gfx", 7, "app")
    scene.lines += [(time, line.replace("app-7", f"app-{tid}", 1)) for time, line in scenes.events(made, True, 0)]


class Crowds(HostTest):
    def each_microsecond(self, scene, *columns):
        path = self.write("scene.txt", scene.text())
        pieces = outputs.rows(self.sh(f"grtrace explain -i {path} --table idle --format csv").stdout)
        return {(time - START) // US: tuple(piece.get(column) or None for column in columns)
                for piece in pieces for time in range(piece.from_ns, piece.to_ns, US)}

    def test_each_task_of_a_long_run_queue_is_named(self):
        """100 threads take turns of 10 us."""
        scene, tasks, expected = Scene(), [(f"t{n}", 100 + n) for n in range(100)], {}
        for turn in range(1000):
            scene.switch(START + 10 * US * turn, tasks[(turn - 1) % 100], "R", tasks[turn % 100], 0)
        turns = [*range(100, 800, 67), 871]
        for turn in turns:
            job(scene, START + 10 * US * turn + US, tasks[turn % 100][1])
        for before, turn in zip(turns, turns[1:]):
            for us in range(10 * before + 2, 10 * turn + 1):
                running = us // 10 % 100
                expected[us] = ("running", None) if running == turn % 100 else ("preempted", f"t{running}")
        self.assertEqual(self.each_microsecond(scene, "reason", "by_comm"), expected)

    def test_the_marker_is_the_innermost_of_those_that_overlap(self):
        """Thread 7 is the main one, 8 and 9 only write markers, and 10 and 11 only submit."""
        choose, scene, ranges, expected = random.Random(1), Scene(), {7: [], 8: [], 9: []}, {}
        for tid, count, longest in (7, 60, 60), (8, 90, 90), (9, 30, 60):
            for n, (begin, length) in enumerate(sorted({(choose.randrange(0, 3000, 10), choose.randrange(1, longest))
                                                        for _ in range(count)})):
                ranges[tid].append((begin, -length, f"range {tid}.{n}"))
                scene.add(START + US * begin, "tracing_mark_write", f"range {tid}.{n} (lduration={US * length})", ("app", tid))
            job(scene, START - US * (20 - tid), tid)
        for us in range(0, 3000, 50):
            job(scene, START + US * (us + 49), choose.choice((10, 11)))
            for now in range(us, us + 49):
                main, *others = ([one for one in ranges[tid] if one[0] <= now < one[0] - one[1]] for tid in ranges)
                counted = main or ([] if all(others) else others[0] + others[1])
                expected[now] = (max(counted)[2] if counted else None,)
        self.assertEqual({us: name for us, name in self.each_microsecond(scene, "marker").items() if us >= 0}, expected)
