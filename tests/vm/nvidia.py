# SPDX-License-Identifier: GPL-2.0
"""A client of NVIDIA's resource manager, and the base of the tests on its stand-in."""
import contextlib
import ctypes
import json
import os
import struct
import threading
from pathlib import Path

import outputs
from guest import TEST_MODULES, TRACEFS, GuestTest, sh, unload, until

DRIVER = Path("/sys/module/nvidia/parameters")
FREE, CONTROL, ALLOC, WRAP = 0x29, 0x2a, 0x2b, 211
CLIENT, DEVICE, VASPACE, TSG, VOLTA, AMPERE = 0x41, 0x80, 0x90f1, 0xa06c, 0xc36f, 0xc56f
CONTEXT_SHARE = 0x9067
SCHEDULE, BIND, SET_TIMESLICE, GET_TIMESLICE, PREEMPT, GET_INFO, SET_INTERLEAVE = range(0xa06c0101, 0xa06c0108)
CHANNEL_SCHEDULE, CHANNEL_BIND, CHANNEL_SET_INTERLEAVE, TOKEN = 0xa06f0103, 0xa06f0104, 0xa06f0109, 0xc36f0108
GR0, COPY0, COPY1, NVDEC0 = 1, 9, 10, 0x13
HOOKS = {"task_init": "task_init", "bind": "bind", "token_request": "token_request", "task_destroy": "task_destroy"}
LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.ioctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_void_p]


def buffer(layout, *numbers, size=None):
    data = struct.pack(layout, *numbers)
    return ctypes.create_string_buffer(data, max(size or 0, len(data)))


def values(row, names):
    return tuple(row[name] for name in names.split())


class Client:
    """Each call leaves the driver's answer in status. A form is a request's size and its status's offset."""

    def __init__(self, path="/dev/nvidiactl", form=(48, 40), wrapped=False):
        self.fd, self.form, self.wrapped, self.handle = os.open(path, os.O_RDWR), form, wrapped, 0
        self.handle = self.alloc(0, CLIENT)

    def close(self):
        if self.fd is not None:
            os.close(self.fd)
        self.fd = None

    def ioctl(self, number, size, address):
        """Returns 0 or an errno."""
        if self.wrapped:
            wrapper = buffer("IIQ", number, size, address)
            number, size, address = WRAP, 16, ctypes.addressof(wrapper)
        return ctypes.get_errno() if LIBC.ioctl(self.fd, 3 << 30 | size << 16 | ord("F") << 8 | number, address) else 0

    def call(self, number, request, status_at):
        assert self.ioctl(number, len(request), ctypes.addressof(request)) == 0
        [self.status] = struct.unpack_from("I", request, status_at)

    def alloc(self, parent, kind, *words, handle=0, at=None):
        params = buffer(f"{len(words)}I", *words, size=64)
        address = (ctypes.addressof(params) if words else 0) if at is None else at
        request = buffer("IIIIQ", self.handle, parent, handle, kind, address, size=self.form[0])
        self.call(ALLOC, request, self.form[1])
        return struct.unpack_from("I", request, 8)[0]

    def device(self, gpu=0):
        return self.alloc(self.handle, DEVICE, gpu)

    def tsg(self, device, engine=GR0, vaspace=0, **options):
        return self.alloc(device, TSG, 0, 0, vaspace, engine, **options)

    def control(self, handle, command, value=0, size=None, at=None, flags=0):
        params = buffer("Q", value)
        if size is None:
            size = {SCHEDULE: 3, CHANNEL_SCHEDULE: 3, SET_TIMESLICE: 8, GET_TIMESLICE: 8, PREEMPT: 8}.get(command, 4)
        address = ctypes.addressof(params) if at is None else at
        self.call(CONTROL, buffer("IIIIQII", self.handle, handle, command, flags, address, size, 0), 28)
        return struct.unpack("Q", params)[0]

    def free(self, handle):
        self.call(FREE, buffer("IIII", self.handle, 0, handle, 0), 12)


def in_thread(function, *arguments):
    """Returns the thread's id."""
    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    thread.join()
    return thread.native_id


def load(kind="closed", hooks=None, version=b"580"):
    image = (TEST_MODULES / ("nvidia.ko" if kind == "closed" else "nv_oss.ko")).read_bytes()
    Path("nvidia.ko").write_bytes(image.replace(b"nv_oss\0", b"nvidia\0").replace(b"580.0.test", version + b".0.test"))
    if hooks:
        sh(["objcopy", *(f"--redefine-sym=sim_{old}=nv_gpu_sched_{new}" for old, new in hooks.items()), "nvidia.ko"])
    sh("insmod nvidia.ko")


class NvidiaTest(GuestTest):
    def setUp(self):
        super().setUp()
        self.expected_log.append("nvidia: module license")
        self.addCleanup(unload, "nvidia")
        self.pid = os.getpid()

    def client(self, **options):
        client = Client(**options)
        self.addCleanup(client.close)
        return client

    @contextlib.contextmanager
    def tracing(self, keep="trace.txt"):
        """Quicker than a recorder. Leaves the kernel's text in that file, and its events in self.seen."""
        instance = TRACEFS / "instances/nvidia"
        instance.mkdir()
        try:
            (instance / "trace_clock").write_text("mono")
            (instance / "events/grtrace/enable").write_text("1")
            yield
            text = (instance / "trace").read_text()
        finally:
            (instance / "events/grtrace/enable").write_text("0")
            instance.rmdir()
        # Reading this waits until the adapters have let go.
        Path("/sys/module/grtrace/parameters/adapters").read_text()
        Path(keep).write_text(text)
        self.seen = []
        for head, _, body in (line.partition(": grtrace_") for line in text.splitlines()):
            name, _, body = body.partition(": ")
            if name:
                row = outputs.Row(event=name, body=body, tid=int(head.split("[")[0].rsplit("-")[-1]))
                for key, _, cell in (word.partition("=") for word in body.split()):
                    row[key] = int(cell, 16) if cell.startswith("0x") else outputs.value(cell)
                self.seen.append(row)

    def of(self, event, names):
        return [values(row, names) for row in outputs.named(self.seen, event)]

    def queues(self, inputs="-i trace.txt"):
        return json.loads(sh(f"grtrace queues {inputs} --format json").stdout, object_hook=outputs.Row)

    @contextlib.contextmanager
    def held(self, function, *arguments, **options):
        """The body runs when another thread's ioctl has done its work, and has not returned."""
        def run():
            (DRIVER / "hold").write_text(str(threading.get_native_id()))
            function(*arguments, **options)

        thread = threading.Thread(target=run)
        thread.start()
        try:
            until(lambda: int((DRIVER / "held").read_text()) == thread.native_id, "the ioctl")
            yield
        finally:
            (DRIVER / "hold").write_text("0")
            thread.join()
