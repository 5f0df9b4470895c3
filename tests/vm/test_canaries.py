# SPDX-License-Identifier: GPL-2.0
"""Commits each fault that the debug kernel is for, to show that it would fail a test."""
import unittest

import checkers
from guest import Complaints
from puppet import Puppet

GFP_KERNEL = 0xcc0


class Canaries(unittest.TestCase):
    """Tests run in the order of their names. Any report turns lockdep off, so its own comes first."""

    def setUp(self):
        self.puppet, self.log = Puppet(None), Complaints()
        self.addCleanup(self.puppet.close)

    def copy(self):
        return self.puppet.call("kstrdup", self.puppet.text("canary"), GFP_KERNEL)

    def mutex(self):
        mutex, key = self.puppet.alloc(512), self.puppet.alloc(512)
        self.puppet.call("lockdep_register_key", key)
        self.puppet.call("__mutex_init", mutex, self.puppet.text("canary"), key)
        return mutex

    def nest(self, outer, inner):
        for function, mutex in (("puppet_mutex_lock", outer), ("puppet_mutex_lock", inner),
                                ("mutex_unlock", inner), ("mutex_unlock", outer)):
            self.puppet.call(function, mutex)

    def test_a_leak(self):
        for _ in range(10):
            self.copy()
        self.assertIn("canary", "".join(checkers.leaks()))

    def test_a_pair_of_locks_taken_in_both_orders(self):
        first, second = self.mutex(), self.mutex()
        self.nest(first, second)
        self.assertTrue(checkers.lockdep_is_on())
        self.nest(second, first)
        self.assertIn("possible circular locking dependency", "".join(self.log.read()))
        self.assertFalse(checkers.lockdep_is_on())

    def test_a_sleep_with_interrupts_off(self):
        self.puppet.call("puppet_alloc", 8, irqs_off=True)
        self.assertIn("sleeping function called from invalid context", "".join(self.log.read()))

    def test_a_use_after_free(self):
        text = self.copy()
        self.puppet.call("kfree", text)
        self.puppet.call("strlen", text)
        self.assertIn("KASAN: slab-use-after-free", "".join(self.log.read()))
