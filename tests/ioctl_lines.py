# SPDX-License-Identifier: GPL-2.0
"""Parses the lines of grtrace-bpf-annotate strictly, and checks them against strace's."""
import errno
import re

from outputs import Row, value

HEAD = r"\[(?P<time_ns>\d+\.\d{9})\] IOCTL_%s pid=(?P<pid>\d+) tid=(?P<tid>\d+) comm=(?P<comm>\S*) "
ENTER = re.compile(HEAD % "ENTER" + r"cmd=(?P<cmd>\w+) arg=(?P<arg>0x[0-9a-f]+)")
EXIT = re.compile(HEAD % "EXIT" + r"ret=(?P<ret>-?\d+) duration_ns=(?P<duration_ns>\d+)")
STRACE = "strace -qq -T -y -X verbose -e trace=ioctl -e signal=none -ff -o strace"
STRACE_LINE = re.compile(r"ioctl\(\d+<(/dev/dri/\w+|/dev/kfd)>, (0x\w+)(?: /\* (.*) \*/)?, (\w+)\) += "
                         r"(-?\d+)(?: (E\w+) .*)? <([\d.]+)>")


def lines(text):
    found = []
    for line in text.splitlines():
        if not re.fullmatch(r"# dropped=\d+", line):
            match = ENTER.fullmatch(line) or EXIT.fullmatch(line)
            assert match, line
            found.append(Row({name: value(cell) for name, cell in match.groupdict().items()},
                             time_ns=int(match["time_ns"].replace(".", ""))))
    return found


def calls(text):
    """Each entry with its exit, where nothing was dropped."""
    inside, found = {}, []
    for line in lines(text):
        if "cmd" in line:
            assert line.tid not in inside, line
            inside[line.tid] = line
        else:
            entry = inside.pop(line.tid)
            assert (entry.pid, line.time_ns - entry.time_ns) == (line.pid, line.duration_ns), (entry, line)
            found.append(Row(entry, ret=line.ret, duration_ns=line.duration_ns, exit_ns=line.time_ns))
    assert not inside, inside
    return found


def check_against_strace(test, found, folder):
    """Every call of the threads that strace followed. It lists all that a number may mean."""
    checked = []
    for path in folder.glob("strace.*"):
        text = [line for line in path.read_text().splitlines() if re.match(r"ioctl\(\d+</dev/(dri/|kfd>)", line)]
        ours = [call for call in found if call.tid == int(path.suffix[1:])]
        test.assertEqual(len(ours), len(text))
        for call, line in zip(ours, text):
            match = STRACE_LINE.fullmatch(line)
            test.assertTrue(match, line)
            _, number, names, arg, ret, error, seconds = match.groups()
            test.assertEqual((int(call.arg, 0), call.ret),
                             (int(arg, 0), -getattr(errno, error) if error else int(ret)), line)
            test.assertLessEqual(call.duration_ns, float(seconds) * 1e9 + 1000, line)
            if names and not names.startswith("_IOC("):
                test.assertIn(call.cmd, names.split(" or "), line)
            checked.append(call)
    return checked
