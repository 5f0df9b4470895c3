# SPDX-License-Identifier: GPL-2.0
"""How grtrace-nv-replay reads a log. tests/vm/test_nvidia_replay.py replays one."""
import shutil

from host import TOP, HostTest

LOG = "h100/ioctls-one-kernel.log"


class Log(HostTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(TOP / "tests/vm/tools/nv-replay", self.folder / "tool")
        self.text = self.read(LOG).decode()

    def listed(self, data, status=0, options=""):
        done = self.sh(f"tool/replay.py --list {options} {self.write('log', data)}", status)
        return done.stderr if status else done.stdout

    def test_other_encodings_and_the_programs_own_output_change_nothing(self):
        whole = self.listed(self.text)
        self.assertEqual(whole.count("\n"), 314)
        for data in (self.text.replace("\n", "\r\n").encode("utf-16"), self.text.rstrip(),
                     "step 1: pid=3\n\nloading..." + self.text):
            self.assertEqual(self.listed(data), whole)

    def test_a_bad_line_is_named_with_its_cause(self):
        lines = self.text.splitlines()
        line = next(line for line in lines if " what=0xa06c " in line)
        for bad, cause in ((line[:100], "has no after, params"), (line[:-30], "params is cut"),
                           (line[:-1], "pairs of hexadecimal digits"), (line[:40] + line, "another follows it"),
                           (line.replace("alloc", "map"), "op must be alloc, control or free"),
                           (line.replace("before=", "before=00"), "before has 49 bytes"),
                           (line.replace("0xa06c", "0x80"), "the request has 0xa06c"),
                           (line + " \x1b]0=1", r"unexpected '\x1b]0=1'")):
            said = self.listed("\n".join([lines[0], bad, lines[1]]), 1)
            self.assertIn("log:2: ", said)
            self.assertIn(cause, said)
        self.assertIn("log has no ioctl", self.listed("", 1))
        self.assertIn("release 525 has no request of 48 bytes", self.listed(self.text, 1, "--release 525"))

    def test_it_loads_nothing_outside_the_guest(self):
        self.assertIn("run it under scripts/grtrace-vm", self.sh(f"tool/replay.py {LOG}", 1).stderr)
