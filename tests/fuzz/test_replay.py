# SPDX-License-Identifier: GPL-2.0
"""Each target takes its seeds, and every input that once broke it."""
import unittest

from fuzzer import FOUND, TARGETS, Fuzzer


class Replay(unittest.TestCase):
    def test_seeds_and_findings_break_nothing(self):
        for target in TARGETS:
            with self.subTest(target), Fuzzer(target) as fuzzer:
                inputs = sorted((fuzzer.folder / "inputs").iterdir())
                passed, said = fuzzer.run(*inputs)
                self.assertTrue(passed, said[-6000:])
                self.assertEqual(said.count("\nExecuted "), len(inputs))

    def test_every_finding_has_a_target(self):
        self.assertLessEqual({path.name.split("-")[0] for path in FOUND.iterdir()}, set(TARGETS))
