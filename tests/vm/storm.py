# SPDX-License-Identifier: GPL-2.0
"""Runs many things at once, each over and over, until each has succeeded often enough."""
import math
import os
import random
import threading
import time
import traceback

ROUNDS = int(os.environ.get("ROUNDS", 2))
# Without a success of the slowest for this long, the storm has stalled.
PATIENCE_S = 600


class Storm:
    def __init__(self, rounds=ROUNDS):
        self.rounds, self.actors, self.counts, self.problems = rounds, {}, {}, []
        self.changed = threading.Condition()

    def add(self, name, action, share=1):
        """@action takes a seeded Random, and returns False if it lost a race, such as for a module
        in use. It must succeed @share times a round. With None it never pauses, and must once."""
        self.actors[name], self.counts[name] = (action, share), 0

    def done(self, name):
        """In rounds."""
        share = self.actors[name][1]
        return self.counts[name] / share if share else math.inf if self.counts[name] else self.rounds - 1

    def slowest(self):
        return min(map(self.done, self.actors))

    def over(self):
        return self.problems or self.slowest() >= self.rounds

    def act(self, name):
        (action, share), dice = self.actors[name], random.Random(name)
        try:
            while not self.over():
                succeeded = action(dice) is not False
                if not succeeded:
                    time.sleep(dice.uniform(0.05, 0.5))
                with self.changed:
                    self.counts[name] += succeeded
                    self.changed.notify_all()
                    # One that ran ahead would take the CPUs and the modules from the others.
                    self.changed.wait_for(lambda: not share or self.over() or self.done(name) <= self.slowest() + 1)
        except Exception:
            self.fail(f"{name}: {traceback.format_exc()}")

    def fail(self, problem):
        with self.changed:
            self.problems.append(problem)
            self.changed.notify_all()

    def run(self):
        threads = [threading.Thread(target=self.act, args=(name,)) for name in self.actors]
        for thread in threads:
            thread.start()
        with self.changed:
            while not self.over():
                reached = self.slowest()
                if not self.changed.wait_for(lambda: self.over() or self.slowest() > reached, PATIENCE_S):
                    self.fail(f"stalled at {self.counts}")
        for thread in threads:
            thread.join()
        assert not self.problems, "\n".join(self.problems)
        print("#", ", ".join(f"{name} {count}" for name, count in self.counts.items()), flush=True)
