# SPDX-License-Identifier: GPL-2.0
"""Writes a ROCm log of level 5."""
import random

WORKERS = 8


def kernel_names(rng, count=300):
    """Mostly short ones, and some of the kilobytes that templates give."""
    argument = "at::native::BinaryFunctor<c10::BFloat16, float>, std::array<char*, 3ul>, "
    return [f"void at::native::elementwise_kernel_{i}<{argument * rng.choice((0, 1, 1, 2, 3, 6, 50))}4>(int)"
            for i in range(count)]


def queue_lines():
    return [
        (3, "rocdevice.cpp", "Number of allocated hardware queues with low priority: 0, with normal "
         "priority: 0, with high priority: 0, maximum per priority is: 4"),
        (3, "rocdevice.cpp", "Created SWq=0x7f8e10086000 to map on HWq=0x7f8e20c00000 with size 16384 "
         "with priority 1, cooperative: 0"),
        (3, "rocdevice.cpp", "acquireQueue refCount: 0x7f8e20c00000 (1)"),
    ]


def launch_lines(name, command):
    return [
        (3, "hip_device_runtime.cpp", "\x1b[32m hipGetDevice ( 0x7ffd4fbe3668 ) \x1b[0m"),
        (3, "hip_device_runtime.cpp", "hipGetDevice: Returned hipSuccess : 0"),
        (3, "hip_module.cpp", "\x1b[32m hipLaunchKernel ( 0x201a40, {80,1,1}, {256,1,1}, 0x7ffd4fbe36a0, 0, "
         "stream:0xbe00d60 ) \x1b[0m"),
        (5, "command.cpp", f"Command (KernelExecution) enqueued: {command:#x} to queue: 0xbe00d60"),
        *((5, "rocvirtual.cpp", f"Arg{i}:   = ptr:0x7f8d00200000 obj:[0x7f8d00200000-0x7f8d01200000]")
          for i in range(4)),
        (3, "rocvirtual.cpp", f"ShaderName : {name}"),
        (5, "rocvirtual.cpp", "SWq=0x7f8e10086000, HWq=0x7f8e20c00000, id=1, Dispatch Header = 0xb02 (type=2, "
         "barrier=1, acquire=1, release=1), setup=3, grid=[20480, 1, 1], workgroup=[256, 1, 1], "
         "private_seg_size=0, group_seg_size=0, kernel_obj=0x7f8ec01b5840, kernarg_address=0x7f8e00a0ff00, "
         "completion_signal=0x0, correlation_id=0, rptr=7, wptr=8"),
        (3, "hip_module.cpp", "hipLaunchKernel: Returned hipSuccess : : duration: 22 us"),
        (5, "command.cpp", f"Command {command:#x} complete"),
    ]


def generate(path, size):
    """Workers that share their ring's address write to one file, line by line."""
    rng = random.Random(1)
    names = kernel_names(rng)
    now, written = 175_037_000_000, 0
    batch = [queue_lines() for _ in range(WORKERS)]
    with open(path, "w") as out:
        while written < size:
            text = []
            for step in zip(*batch):
                for worker, (level, source, message) in enumerate(step):
                    now += 1
                    text.append(f":{level}:{source:25}:1177: {now} us: "
                                f"[pid:{4100 + worker} tid: 0x7fb0621f8480] {message}\n")
            written += out.write("".join(text))
            batch = [launch_lines(rng.choice(names), 0xd170000 + 0x400 * rng.randrange(2000))
                     for _ in range(WORKERS)]
