# SPDX-License-Identifier: GPL-2.0
"""Two programs on the stand-in for NVIDIA's driver, with its hooks. It prints what they did, as CSV.

In the guest: PYTHONPATH=tests python3 -B tests/vm/tsg_scene.py RECORDING
"""
import contextlib
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import nvidia as nv


def step(what, tsg, function, *arguments):
    time.sleep(0.05)
    before = time.monotonic_ns()
    result = function(*arguments)
    after = time.monotonic_ns()
    print(what, tsg, os.getpid(), threading.get_native_id(), before, after, result or "", sep=",", flush=True)
    return result


def begin(name, gpu):
    Path("/proc/self/comm").write_text(name)
    client = nv.Client()
    return client, client.device(gpu)


def trainer():
    client, device = begin("trainer", 0)
    tsg = step("init", 1, client.tsg, device, nv.GR0)
    channels = [client.alloc(tsg, nv.AMPERE) for _ in range(2)]
    client.control(tsg, nv.SET_TIMESLICE, 5000)
    client.control(tsg, nv.SET_INTERLEAVE, 2)
    for channel in channels:
        step("token", 1, client.control, channel, nv.TOKEN)
    for what, command, value in ("enable", nv.SCHEDULE, 1), ("preempt", nv.PREEMPT, 0), ("disable", nv.SCHEDULE, 0):
        step(what, 1, client.control, tsg, command, value)
    nv.in_thread(step, "free", 1, client.free, tsg)


def coder():
    client, device = begin('a,"b"\x1b[2J', 1)
    tsg = step("init", 2, client.tsg, device, nv.COPY1)
    client.alloc(tsg, nv.AMPERE)
    for what, deny in ("denied", "1"), ("enable", "0"):
        (nv.DRIVER / "deny").write_text(deny)
        step(what, 2, client.control, tsg, nv.SCHEDULE, 1)
    step("refused", 3, client.tsg, device, 0x28)
    step("xid", "", (nv.DRIVER / "xid").write_text, "31 MMU Fault: ENGINE CE1, \"write\"")
    step("close", 2, client.close)


def play():
    print("op,tsg,pid,tid,before_ns,after_ns,result", flush=True)
    for program in trainer, coder:
        if not os.fork():
            program()
            os._exit(0)
        assert not os.wait()[1]


def record(recording):
    with contextlib.chdir("/dev/shm"):
        nv.load("open", nv.HOOKS)
    subprocess.run(["grtrace", "record", "-o", recording, "--", sys.executable, "-B", __file__], check=True)


if __name__ == "__main__":
    record(sys.argv[1]) if sys.argv[1:] else play()
