# SPDX-License-Identifier: GPL-2.0
"""Any user may call NVIDIA's driver: here with seeded requests that no program would make."""
import random
from collections import Counter

import nvidia as nv
from nvidia import NvidiaTest, load

HANDLES, DEVICE = range(1, 7), 7
CLASSES = nv.DEVICE, nv.TSG, nv.TSG, nv.VOLTA, nv.AMPERE, nv.VASPACE
COMMANDS = [*range(nv.SCHEDULE - 1, nv.SET_INTERLEAVE + 3), nv.CHANNEL_SCHEDULE, nv.CHANNEL_BIND,
            nv.CHANNEL_SET_INTERLEAVE, nv.TOKEN]
NUMBERS = 0, 1, 9, 0x21, 2**31 - 1, 2**31, 2**32 - 1
ADDRESSES = *[None] * 9, 0, 8, 2**64 - 8


class Garbled(NvidiaTest):
    def request(self, dice, client):
        """Returns whether the driver made a TSG."""
        handle, at, choice = dice.choice(HANDLES), dice.choice(ADDRESSES), dice.randrange(10)
        if choice < 5:
            kind = dice.choice(CLASSES)
            client.alloc(dice.choice([client.handle, DEVICE, DEVICE, *HANDLES]), kind, dice.choice(NUMBERS), 0, 0, dice.choice(NUMBERS),
                         handle=handle, at=at)
            return kind == nv.TSG and not client.status
        if choice < 8:
            client.control(handle, dice.choice(COMMANDS), dice.choice([*NUMBERS, 2**64 - 1]), at=at,
                           size=dice.choice([None, None, 0, 1, 2**32 - 1]), flags=dice.choice([0, 0, 2**32 - 1]))
        else:
            client.free(handle)
        return False

    def check(self, kind, hooks=None):
        load(kind, hooks)
        dice, made = random.Random(1), 0
        with self.tracing():
            for _ in range(5):
                clients = [self.client(wrapped=wrapped) for wrapped in (False, True)]
                for client in clients:
                    client.alloc(client.handle, nv.DEVICE, 0, handle=DEVICE)
                made += sum(self.request(dice, dice.choice(clients)) for _ in range(400))
                for client in clients:
                    client.close()
        begun = [row for row in self.seen if row.event == "tsg_init" and not row.status]
        ended = Counter(row["key"] for row in self.seen if row.event == "tsg_destroy")
        self.assertGreater(made, 20)
        self.assertEqual(sum(row.made_by == "program" for row in begun), made)
        self.assertEqual(ended, Counter(row["key"] for row in begun))
        self.assertEqual({row.state for row in self.queues().tsgs}, {"destroyed", "failed"})

    def test_each_tsg_that_the_stock_driver_made_begins_and_ends_once(self):
        self.check("closed")

    def test_the_same_with_the_scheduling_hooks(self):
        self.check("open", nv.HOOKS)
