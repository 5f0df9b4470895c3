# SPDX-License-Identifier: GPL-2.0
"""Runs last on each machine of the debug kernel."""
import unittest

import checkers
from guest import ADAPTERS, TRACEFS, instances, unload


class Leaks(unittest.TestCase):
    def test_nothing_has_leaked_once_grtrace_is_unloaded(self):
        for instance in instances():
            instance.rmdir()
        (TRACEFS / "events/enable").write_text("0")
        unload(*ADAPTERS, "grtrace")
        leaks = checkers.leaks()
        self.assertEqual(len(leaks), 0, "".join(leaks))

    def test_lockdep_has_watched_to_the_end(self):
        self.assertTrue(checkers.lockdep_is_on())
