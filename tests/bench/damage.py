# SPDX-License-Identifier: GPL-2.0
"""What becomes of 'grtrace report' when a recording is cut, or has one byte changed."""
import random
import sys
from collections import Counter
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / part) for part in ("", "cli")]

from test_damaged_dat import FORMS, DamageTest

TRIALS = 300
OUTCOMES = "refused", "warned", "unchanged", "changed in silence"


def outcome(test, data, whole):
    """A crash fails the run."""
    done = test.run_on(data, status=(0, 1))
    return OUTCOMES[0 if done.returncode else 1 if done.stderr != whole.stderr else
                    2 if done.stdout == whole.stdout else 3]


def flipped(data, chance, used):
    data = bytearray(data)
    data[chance.choice(used)] ^= chance.randrange(1, 256)
    return data


def main():
    test, chance = DamageTest(), random.Random(1)
    test.setUp()
    print("file", "damage", *OUTCOMES, sep=" | ")
    for name in "grtrace", *FORMS:
        data = test.form(name) if name in FORMS else test.read("v1-checksum.dat")
        whole = test.run_on(data)
        # Not the padding.
        used = [at for at in range(len(data)) if any(data[max(at - 8, 0):at + 8])]
        for damage, make in (("cut", lambda: data[:chance.randrange(3, len(data))]),
                             ("one byte", lambda: flipped(data, chance, used))):
            counts = Counter(outcome(test, make(), whole) for _ in range(TRIALS))
            print(name, damage, *(counts[key] for key in OUTCOMES), sep=" | ", flush=True)
    test.doCleanups()


main()
