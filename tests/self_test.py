# SPDX-License-Identifier: GPL-2.0
"""Parses the block that 'grtrace doctor --self-test' prints."""
import re

from outputs import Row

RING = re.compile(r"^(\S+) +(\S+) +(\d+) +(\d+) +(\d+) +(\d+) +(\d+) +(agree|differ|-)$", re.M)
STEP = re.compile(r"^(submit|commit|start|end|complete) +(\d+) +(\d+) +(\S+) ", re.M)


def parse(text):
    """Rings are (native, stock, both, only native, only stock), and steps (jobs, apart, median)."""
    assert text.startswith("grtrace ") and text.splitlines()[-1].startswith("verdict:"), text
    return Row(text=text, verdict=text.split("verdict:")[1].strip(),
               rings={(device, ring): tuple(map(int, counts)) for device, ring, *counts, _ in RING.findall(text)},
               differing=[ring for _, ring, *_, times in RING.findall(text) if times == "differ"],
               steps={step: (int(jobs), int(apart), median) for step, jobs, apart, median in STEP.findall(text)})
