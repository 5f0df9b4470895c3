# SPDX-License-Identifier: GPL-2.0
"""Opens a recording of one ring with the installed 'grtrace view'. Only our plugin draws its jobs."""
import sys
import tempfile

from desktop import WHITE, Desktop, until


def has_boxes():
    shot = desktop.shot()
    lines = shot.base_lines()
    if len(lines) < 3:
        return False
    y, left, right = lines[-1]
    return any(shot.at(x, y - 17) != WHITE for x in range(left, right))


with tempfile.TemporaryDirectory() as folder:
    desktop = Desktop(folder)
    try:
        desktop.start("grtrace", "view", sys.argv[1], PATH="/usr/local/bin:/usr/bin")
        until("the boxes of jobs", has_boxes)
    finally:
        print(desktop.said())
        desktop.close()
