# SPDX-License-Identifier: GPL-2.0
"""Loads the stand-in for NVIDIA's driver, and makes logged calls of it."""
import ctypes
import errno
import fcntl
import mmap
import os
import struct
import subprocess
import tempfile
from pathlib import Path

from ioctl_log import MAX_PARAMS_SIZE, POINTER, Call

VERSION = Path("/sys/module/nvidia/version")
NUMBERS = {"free": 0x29, "control": 0x2a, "alloc": 0x2b}
# struct answer and SET_ANSWER of tests/vm/kmod/nv_answer.h.
ANSWER = struct.Struct("QQIIII64s")
SET_ANSWER = 1 << 30 | ANSWER.size << 16 | ord("F") << 8 | 0xff
# A log has the parameters only as the driver left them. These queries' are all the driver's.
QUERIES = {0xa06c0104, 0xa06c0106, 0xa06c0108, 0xa06f0110, 0xc36f0108}


class Refused(Exception):
    """The calls cannot be made here."""


def load(release: int) -> None:
    if "GRTRACE_VM" not in os.environ:
        raise Refused("it loads a stand-in for NVIDIA's driver, so run it under scripts/grtrace-vm; "
                      "--list works anywhere")
    wanted = f"{release}.0.test"
    if not VERSION.exists():
        module = Path(__file__).resolve().parents[4] / "build/tests/kmod" / os.uname().release / "nvidia.ko"
        if not module.exists():
            raise Refused(f"{module} is not built; start scripts/grtrace-vm without --sim-only")
        if os.geteuid():
            raise Refused("loading the stand-in for NVIDIA's driver needs root")
        with tempfile.TemporaryDirectory() as folder:
            image = Path(folder, module.name)
            image.write_bytes(module.read_bytes().replace(b"580.0.test", wanted.encode()))
            if subprocess.run(["insmod", image]).returncode:
                raise Refused("the stand-in for NVIDIA's driver cannot be loaded; dmesg has the kernel's reason")
    if VERSION.read_text().strip() != wanted:
        raise Refused(f"the module nvidia is {VERSION.read_text().strip()}, not the stand-in {wanted}; "
                      "run 'rmmod nvidia'")
    # A recorder may have started before the driver came. Reading this waits until its adapter has attached.
    adapters = Path("/sys/module/grtrace/parameters/adapters")
    if adapters.exists():
        adapters.read_text()


class Caller:
    """The descriptors and memory of one process."""

    def __init__(self) -> None:
        self.fds: dict[int, int] = {}
        # Parameters end at a page that cannot be read, so what the log lacks is unknown and not 0.
        self.memory = mmap.mmap(-1, MAX_PARAMS_SIZE + mmap.PAGESIZE)
        self.end = ctypes.addressof(ctypes.c_char.from_buffer(self.memory)) + MAX_PARAMS_SIZE
        if ctypes.CDLL(None).mprotect(ctypes.c_void_p(self.end), ctypes.c_size_t(mmap.PAGESIZE), 0):
            raise Refused("cannot protect a page")

    def make(self, call: Call) -> None:
        if call.fd not in self.fds:
            self.fds[call.fd] = os.open("/dev/nvidiactl", os.O_RDWR)
        fd, size = self.fds[call.fd], len(call.params)
        request, after = bytearray(call.before), bytearray(call.after)
        if call.has_pointer:
            request[POINTER] = after[POINTER] = struct.pack("Q", self.end - size)
        is_query = call.op == "control" and call.what in QUERIES
        self.memory[MAX_PARAMS_SIZE - size:MAX_PARAMS_SIZE] = bytes(size) if is_query else call.params
        params = ctypes.create_string_buffer(call.params)
        fcntl.ioctl(fd, SET_ANSWER, ANSWER.pack(ctypes.addressof(params), self.end - size, size,
                                                min(call.duration_ns // 1000, 10**6), call.ret != 0,
                                                len(after), bytes(after)))
        try:
            fcntl.ioctl(fd, 3 << 30 | len(request) << 16 | ord("F") << 8 | NUMBERS[call.op], request)
        except OSError as error:
            if not call.ret or error.errno != errno.EINVAL:
                raise
        else:
            if call.ret or request != after or self.memory[MAX_PARAMS_SIZE - size:MAX_PARAMS_SIZE] != call.params:
                raise Refused("the stand-in did not answer as the log says")
