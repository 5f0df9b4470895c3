# SPDX-License-Identifier: GPL-2.0
"""Runs a real driver's functions on a faked device: zeroed memory, filled in by the driver's BTF."""
import ctypes
import fcntl
import os
import struct
import time
import zlib

import btf
from guest import TEST_MODULES, TRACEFS, GuestTest, loaded, sh, unload, until

# As in kmod/puppet.c.
NR_ARGUMENTS, NR_STUBS = 12, 24
IRQS_OFF, IN_KPROBE = 1, 2
CALL = struct.Struct(f"{NR_ARGUMENTS + 3}Q")
# As in kmod/blank_lock.h.
LOCKS = "spinlock", "raw_spinlock", "mutex", "rw_semaphore", "timer_list", "lockdep_map"
MASK = 2**64 - 1
# A count of references that never runs out.
PINNED = 100000
HOLDER = TRACEFS / "instances/holder"


def now():
    return time.monotonic_ns()


def signed(value):
    return ctypes.c_int32(value).value


class Object(int):
    """An address, and the structure that is there. object["a.b"] is the value of a member."""

    def __new__(cls, puppet, address, type):
        self = super().__new__(cls, address)
        self.puppet, self.type, self.btf = puppet, type, puppet.btf
        return self

    def has(self, path):
        return self.btf.has(f"{self.type}.{path}")

    def at(self, path, index=0):
        """The member itself, or an element of it."""
        path = f"{self.type}.{path}"
        type = self.btf.type_of(path).removeprefix("struct ").removesuffix("[]")
        stride = index and (8 if type.endswith("*") else self.btf.sizeof(type))
        return Object(self.puppet, self + self.btf.offset(path) + index * stride, type)

    def follow(self, path):
        return Object(self.puppet, self[path], self.at(path).type.removesuffix(" *"))

    def __getitem__(self, path):
        return self.puppet.read(self.at(path), self.btf.size(f"{self.type}.{path}"))

    def __setitem__(self, path, value):
        if isinstance(value, str):
            self.puppet.put_text(self.at(path), value)
        else:
            self.puppet.write(self.at(path), value, self.btf.size(f"{self.type}.{path}"))

    def set(self, **values):
        """Two underscores stand for a dot."""
        for path, value in values.items():
            self[path.replace("__", ".")] = value
        return self

    def set_if_any(self, **values):
        return self.set(**{path: value for path, value in values.items() if self.has(path.replace("__", "."))})

    def lists(self, *paths):
        for path in paths:
            self.at(path).set(next=self.at(path), prev=self.at(path))
        return self

    @property
    def key(self):
        """Of a fence."""
        return self["context"], self["seqno"]


class Stub(int):
    """The address of a function that stands for the hardware."""

    def returns(self, value):
        self.puppet.write(self.state + CALL.size, value)
        return self

    def calls(self, function, *arguments):
        for index, word in reversed(list(enumerate([self.puppet.symbol(function), *arguments]))):
            self.puppet.write(self.state + 8 * index, word)
        return self

    @property
    def count(self):
        return self.puppet.read(self.state + CALL.size + 8)


class Puppet:
    # The context of the calls that stand for an interrupt.
    interrupt = IRQS_OFF

    def __init__(self, types):
        if not loaded("puppet"):
            sh(["insmod", TEST_MODULES / "puppet.ko"])
        self.fd = os.open("/dev/puppet", os.O_RDWR)
        self.btf, self.symbols, self.nr_stubs, self.devices = types, {}, 0, []
        self.nothing = self.stub()

    def close(self):
        for device in self.devices:
            self.call("root_device_unregister", device)
        os.close(self.fd)

    def perform(self, function, arguments, irqs_off=False):
        words = [word & MASK for word in arguments] + [0] * (NR_ARGUMENTS - len(arguments))
        call = bytearray(CALL.pack(function, *words, self.interrupt if irqs_off else 0, 0))
        fcntl.ioctl(self.fd, 0, call)
        return CALL.unpack(call)[-1]

    def find(self, name):
        if name not in self.symbols:
            text = ctypes.create_string_buffer(name.encode())
            self.symbols[name] = self.perform(0, [ctypes.addressof(text)])
        return self.symbols[name]

    def symbol(self, name):
        name = "puppet:" + name if name.startswith("puppet_") else name
        assert self.find(name), f"there is no {name}"
        return self.find(name)

    def call(self, function, *arguments, irqs_off=False):
        return self.perform(self.symbol(function), arguments, irqs_off)

    def call_named(self, function, types=None, **arguments):
        """For one whose parameters differ between kernels. Those that are not given are 0."""
        return self.call(function, *(arguments.get(name, 0) for name in (types or self.btf).parameters(function)))

    def read(self, address, size=8):
        word = ctypes.c_uint64()
        assert not self.call("puppet_read", ctypes.addressof(word), address, size)
        return word.value

    def write(self, address, value, size=8):
        assert size <= 8
        self.call("puppet_write", address, value, size)

    def alloc(self, size):
        address = self.call("puppet_alloc", size)
        assert address
        return address

    def put_text(self, address, text):
        for index, byte in enumerate(text.encode()):
            self.write(address + index, byte, 1)

    def text(self, text):
        address = self.alloc(len(text) + 1)
        self.put_text(address, text)
        return address

    def new(self, type, /, **values):
        address = self.alloc(self.btf.sizeof(type))
        if self.btf.has("raw_spinlock.dep_map"):
            for at, lock, first in self.btf.embedded(self.btf.id(type, btf.STRUCT), LOCKS):
                self.call("puppet_lock_init", address + at, LOCKS.index(lock) + 1, zlib.crc32(f"{type} {first}".encode()))
        return Object(self, address, type).set(**values)

    def stub(self, result=0):
        assert self.nr_stubs < NR_STUBS
        stub = Stub(self.call("puppet_stub_entry", self.nr_stubs))
        stub.puppet, stub.index, stub.state = self, self.nr_stubs, self.call("puppet_stub_state", self.nr_stubs)
        self.nr_stubs += 1
        return stub.returns(result)

    def replace(self, function, result=0):
        """For one that needs the hardware."""
        stub = self.stub(result)
        assert not self.call("puppet_replace", stub.index, self.symbol(function)), function
        return stub

    def replace_if_any(self, *functions):
        for function in filter(self.find, functions):
            self.replace(function)

    def device(self, name):
        self.devices.append(self.call("__root_device_register", self.text(name), 0))
        assert self.devices[-1] < 2**64 - 4096
        return self.devices[-1]

    def fence(self, fence=None):
        fence = fence or self.new("dma_fence")
        self.call("puppet_fence_init", fence, self.call("dma_fence_context_alloc", 1), 1)
        return fence

    def signal(self, fence, error=0):
        self.call("puppet_fence_signal", fence, error)

    def wait_for(self, fence):
        """Tells its driver that there is a waiter, and does not wait."""
        self.call("puppet_fence_await", fence)

    def signalled(self, fence):
        return bool(fence["flags"] >> self.btf.constant("dma_fence_flag_bits", "DMA_FENCE_FLAG_SIGNALED_BIT") & 1)


class Scheduler:
    """The kernel's own DRM scheduler with one entity, inside a driver's structure or by itself."""

    def __init__(self, puppet, name, device, sched=None, entity=None, timedout=None, init=None):
        self.puppet, self.types, self.jobs = puppet, btf.Btf("gpu_sched"), []
        self.sched = sched or puppet.new("drm_gpu_scheduler")
        self.entity = entity or puppet.new("drm_sched_entity")
        if not hasattr(puppet, "run_job"):
            puppet.run_job = puppet.stub()
        ops = puppet.new("drm_sched_backend_ops", run_job=puppet.run_job, free_job=puppet.nothing,
                         timedout_job=puppet.symbol(timedout) if timedout else puppet.nothing)
        settings = dict(ops=ops, credit_limit=16, timeout=2**63 - 1, name=puppet.text(name), dev=device)
        if init:
            assert not signed(init(sched=self.sched, **settings))
        else:
            driver, puppet.btf = puppet.btf, self.types
            arguments = puppet.new("drm_sched_init_args", **settings).set_if_any(num_rqs=1)
            puppet.btf = driver
            assert not signed(puppet.call("drm_sched_init", self.sched, arguments))
        schedulers = puppet.alloc(8)
        puppet.write(schedulers, self.sched)
        assert not signed(puppet.call("drm_sched_entity_init", self.entity, 0, schedulers, 1))

    def push(self, hardware, job=None):
        """Returns the finished fence, once the job is on the ring and waits for @hardware."""
        puppet, job = self.puppet, job or self.puppet.new("drm_sched_job")
        puppet.run_job.returns(hardware)
        assert not signed(puppet.call_named("drm_sched_job_init", self.types, job=job, entity=self.entity,
                                            credits=1, owner=job))
        puppet.call("drm_sched_job_arm", job)
        fences = job.follow("s_fence")
        puppet.call("drm_sched_entity_push_job", job)
        until(lambda: fences["parent"] and puppet.signalled(fences.at("scheduled")), "the job to run")
        self.jobs.append(job)
        return fences.at("finished")

    def close(self):
        head = self.sched.at("pending_list")
        until(lambda: head["next"] == head, "the scheduler to free its jobs")
        self.puppet.call("drm_sched_entity_fini", self.entity)
        self.puppet.call("drm_sched_fini", self.sched)
        for job in self.jobs:
            self.puppet.call("drm_sched_job_cleanup", job)


class DriverTest(GuestTest):
    """Has the distribution's module of this name loaded, and the hooks held."""
    driver = None
    adapter_states = GuestTest.adapter_states | {"attached"}

    def setUp(self):
        HOLDER.mkdir(exist_ok=True)
        super().setUp()
        self.load()
        (HOLDER / "events/grtrace/grtrace_error/enable").write_text("1")
        self.puppet = Puppet(btf.Btf(self.driver))
        self.addCleanup(lambda: self.puppet.close())

    def load(self):
        sh(["modprobe", self.driver])
        # The kernel waits for the offsets only so long, and the host may be slower.
        until(lambda: layouts()[self.driver][0] == "set", "the offsets")

    def reload(self):
        self.puppet.close()
        unload(self.driver)
        self.assertEqual(layouts()[self.driver][0], "none")
        self.load()
        self.puppet = Puppet(btf.Btf(self.driver))

    def scheduler(self, *arguments, **options):
        scheduler = Scheduler(self.puppet, *arguments, **options)
        self.addCleanup(scheduler.close)
        return scheduler

    def errors(self):
        return [event for event in self.events() if event.event == "error"]

    def check_layout(self, types):
        """@types has what the adapter takes each member to be; None for one that may be missing."""
        found, asked = self.puppet.btf, layouts()[self.driver][2]
        self.assertEqual(set(asked), set(types))
        for path, offset in asked.items():
            function, _, parameter = path.rstrip(")").partition("(")
            if parameter:
                actual = list(found.parameters(function)).index(parameter), found.parameters(function)[parameter]
            else:
                actual = (found.offset(path), found.type_of(path)) if found.has(path) else (-1, None)
            self.assertEqual((offset, types[path]), actual, path)


def layouts():
    """For each driver: its state, the number of its load, and the offsets that the core has."""
    found = {}
    for line in open("/sys/module/grtrace/parameters/layouts"):
        driver, state, load, *members = line.split()
        found[driver] = state, load, {word.split(":")[0]: int(word.split("=")[1]) for word in members}
    return found
