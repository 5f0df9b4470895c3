#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""Replays a log of a real NVIDIA driver's ioctls on the stand-in, which answers as that driver did.

Each process and thread of the log gets one of its own. The calls are made one at a time, in the log's order.
"""
import argparse
import os
import pickle
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ioctl_log
import stand_in
from ioctl_log import BadLog, Call

LONGEST_PAUSE_NS = 10**9


class Process:
    """A child that makes the calls of one logged process."""

    def __init__(self, others: list["Process"]) -> None:
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.pid = os.fork()
        self.channel = ours if self.pid else theirs
        (theirs if self.pid else ours).close()
        if not self.pid:
            for other in others:
                other.channel.close()
            try:
                self.serve()
            finally:
                os._exit(0)

    def serve(self) -> None:
        caller = stand_in.Caller()
        threads: dict[int, ThreadPoolExecutor] = {}
        while message := self.channel.recv(2 * ioctl_log.MAX_PARAMS_SIZE):
            call = pickle.loads(message)
            try:
                if call.tid == call.pid:
                    caller.make(call)
                else:
                    threads.setdefault(call.tid, ThreadPoolExecutor(1)).submit(caller.make, call).result()
                self.channel.send(b"ok")
            except (OSError, stand_in.Refused) as error:
                self.channel.send(str(error).encode())

    def make(self, call: Call) -> None:
        self.channel.send(pickle.dumps(call))
        reply = self.channel.recv(1024).decode()
        if reply != "ok":
            raise stand_in.Refused(f"the call of line {call.line} failed: {reply or 'its process ended'}")

    def end(self) -> None:
        self.channel.close()
        os.waitpid(self.pid, 0)


def replay(calls: list[Call]) -> int:
    """Returns the number of processes. No call comes sooner after the last than it did in the log."""
    processes: dict[int, Process] = {}
    logged_ns = started_ns = 0
    for call in calls:
        if call.pid not in processes:
            processes[call.pid] = Process(list(processes.values()))
        pause_ns = min(call.time_ns - logged_ns, LONGEST_PAUSE_NS) - (time.monotonic_ns() - started_ns)
        if pause_ns > 0:
            time.sleep(pause_ns / 1e9)
        logged_ns, started_ns = call.time_ns, time.monotonic_ns()
        processes[call.pid].make(call)
    for process in processes.values():
        process.end()
    return len(processes)


def check_release(calls: list[Call], release: int, name: str) -> None:
    """The long request to alloc grew in release 535."""
    for call in calls:
        if len(call.before) == (40 if release >= 535 else 48):
            raise BadLog(f"{name}:{call.line}: release {release} has no request of {len(call.before)} bytes; "
                         "give the logged driver's with --release")


def main() -> None:
    parser = argparse.ArgumentParser("grtrace-nv-replay", description=__doc__,
                                     epilog="Example: gpu-ftrace -o run -- grtrace-nv-replay LOG")
    parser.add_argument("log", metavar="LOG", help="a file, or - for standard input")
    parser.add_argument("--release", type=int, default=580, help="of the driver that was logged (default: 580)")
    parser.add_argument("--list", action="store_true", help="only print the calls that were read")
    options = parser.parse_args()
    if not 100 <= options.release <= 999:
        parser.error("--release must be the first number of a driver's version, such as 535")
    try:
        data = sys.stdin.buffer.read() if options.log == "-" else Path(options.log).read_bytes()
        calls = ioctl_log.read(data, options.log)
        check_release(calls, options.release, options.log)
        if options.list:
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            for call in calls:
                print(*call[1:7], hex(call.what), call.ret, call.before.hex(), call.after.hex(), call.params.hex() or "-")
            return
        stand_in.load(options.release)
        print(f"calls replayed: {len(calls)}; processes: {replay(calls)}")
    except (OSError, BadLog, stand_in.Refused) as error:
        sys.exit(f"{parser.prog}: error: {error}")


if __name__ == "__main__":
    main()
