# SPDX-License-Identifier: GPL-2.0
"""The kernel's parser of settings, on seeded changes to good and bad text. KASAN watches on the debug kernel."""
import errno
import random
from collections import Counter

from controls import FILES, ControlsTest, configure
from test_settings import BAD, GOOD

PIECES = [*(bytes([byte]) for byte in b"=,;!* \t\n\0\xff-09x"), b"0x", b"self", b"any", b"9" * 20, b"1," * 64, b"a" * 31]


def garble(dice, text):
    for _ in range(dice.randrange(3)):
        at = dice.randint(0, len(text))
        text = text[:at] + dice.choice([*PIECES, b"", text]) + text[at + dice.randrange(3):]
    return text


class Garbled(ControlsTest):
    def attempt(self, name, text):
        before = (FILES / "config").read_text()
        try:
            with open(FILES / name, "wb", buffering=0) as file:
                file.write(text)
        except OSError as error:
            self.assertEqual((error.errno, (FILES / "config").read_text()), (errno.EINVAL, before), (name, text))
            return "refused"
        after = (FILES / "config").read_text()
        self.assertRegex(after, r"\A([a-z_]+=[!-~]+\n)+\Z", (name, text))
        configure(after)
        self.assertEqual((FILES / "config").read_text(), after, (name, text))
        return "taken"

    def test_text_is_refused_whole_or_reads_back_as_text_that_means_the_same(self):
        dice, outcomes = random.Random(1), Counter()
        # Starting and stopping take long, and parse nothing of their own.
        seeds = [(key, text.encode()) for key in GOOD if key != "control" for text in (GOOD[key][0], *BAD.get(key, ()))]
        for _ in range(1500):
            name, text = dice.choice(seeds)
            if dice.randrange(2):
                name, text = "config", b" ".join(key.encode() + b"=" + value for key, value in dice.sample(seeds, 2))
            outcomes[self.attempt(name, garble(dice, text))] += 1
        print("#", dict(outcomes))
        self.assertGreater(min(outcomes["taken"], outcomes["refused"]), 100)
