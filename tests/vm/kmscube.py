# SPDX-License-Identifier: GPL-2.0
"""Runs kmscube for the tests of frames."""
import subprocess

from guest import cards


def start(test):
    """Returns the process, on CPU 1, once it has drawn for a while. The emulator can keep up with this mode."""
    [(node, _)] = cards()
    cube = test.spawn(["stdbuf", "-oL", "taskset", "-c", "1", "kmscube", "-D", node, "-v", "640x480"],
                      stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    test.assertTrue(any("Rendered" in line for line in cube.stdout))
    return cube
