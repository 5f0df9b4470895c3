# SPDX-License-Identifier: GPL-2.0
"""Files as rocprofv3 writes them, a run with a known eviction, and what babeltrace2 prints of a trace."""
import re
from collections import Counter

import kfd_scenes
import outputs
from host import HostTest
from kfd_scenes import Queue, ns

GEMM = "void gemm<float, 4>(float const*, float*)"
# The machine has slept for this long, so the boot clock is ahead.
SLEPT = ns(3600.25)
HEADERS = {
    "hip_api_trace": "Domain Function Process_Id Thread_Id Correlation_Id Start_Timestamp End_Timestamp",
    "kernel_trace": "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id "
                    "Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count "
                    "Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z",
    "memory_copy_trace": "Kind Direction Stream_Id Source_Agent_Id Destination_Agent_Id Correlation_Id "
                         "Start_Timestamp End_Timestamp",
    "counter_collection": "Correlation_Id Dispatch_Id Agent_Id Queue_Id Process_Id Thread_Id Kernel_Name "
                          "Counter_Name Counter_Value",
}


def table(kind, *rows):
    return "".join(",".join(f'"{cell}"' if isinstance(cell, str) else str(cell) for cell in row) + "\n"
                   for row in [HEADERS[kind].split(), *rows])


def boot(seconds):
    return ns(seconds) + SLEPT


def call(name, correlation, begin, end, domain="HIP_RUNTIME_API", pid=200, tid=201):
    return domain, name, pid, tid, correlation, boot(begin), boot(end)


def kernel(number, begin, end, name=GEMM, tid=201):
    return ("KERNEL_DISPATCH", "Agent 4", 1, 2, tid, number, 17, name, 10 + number, boot(begin), boot(end),
            512, 16, 24, 4, 32, 64, 2, 1, 1024, 8, 3)


def counter(number, counter_name, value, name=GEMM, pid=200, tid=201):
    return 10 + number, number, "Agent 4", 1, pid, tid, name, counter_name, value


def trace(*lines, slept=SLEPT):
    return kfd_scenes.text(kfd_scenes.capture(10, 20), *lines).replace("boot_offset_ns=0", f"boot_offset_ns={slept}")


RUN = {
    "hip_api_trace": [call("hipMemcpy", 5, 11.4, 11.7), call("hipLaunchKernel", 11, 11.9, 11.901),
                      call("hsa_signal_store", 12, 11.9002, 11.9004, "HSA_CORE_API"),
                      call("step 1", 1, 11.3, 13, "MARKER_CORE_API"), call("ncclAllReduce", 2, 14, 14.5, "RCCL_API")],
    "kernel_trace": [kernel(2, 12.25, 12.875), kernel(1, 12, 12.125), kernel(3, 13, 13.25, "relu")],
    "memory_copy_trace": [("MEMORY_COPY", "MEMORY_COPY_HOST_TO_DEVICE", 0, "Agent 0", "Agent 4", 5,
                           boot(11.5), boot(11.625))],
    "counter_collection": [counter(2, "SQ_WAVES", 300), counter(1, "SQ_WAVES", 100.0), counter(1, "VALUBusy", 62.5),
                           counter(2, "VALUBusy", 0.25), counter(3, "SQ_WAVES", 7, "relu")],
}
EVENT = re.compile(r"\[(\d+)\] (\S+): (.*)")
FIELD = re.compile(r'(\w+) = ("(?:[^"\\]|\\.)*"|\[ (?:\[\d+\] = (?:"[^"]*"|[^ ,]+),? )*\]|[^ ,]+)')


def value(text):
    if text.startswith("["):
        return [value(item) for item in re.findall(r'\] = ("[^"]*"|[^ ,]+)', text)]
    if text.startswith('"'):
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return int(text, 0) if re.fullmatch(r"-?\d+|0x\w+", text) else float(text)


class ProfileTest(HostTest):
    """run.txt has a queue of pid 200 that is evicted from 12.5 to 12.75, and run/ has RUN. out/ is writable."""

    def setUp(self):
        super().setUp()
        queue = Queue()
        self.write("run.txt", trace(queue.create(11), queue.evict(12.5, 12.75)))
        self.profile("run/host", "200", **RUN)
        (self.folder / "out").mkdir()
        (self.folder / "out").chmod(0o777)

    def profile(self, folder, stem, **tables):
        (self.folder / folder).mkdir(parents=True, exist_ok=True)
        for kind, rows in tables.items():
            self.write(f"{folder}/{stem}_{kind}.csv", table(kind, *rows))

    def rows(self, command, warning=None):
        done = self.sh(f"grtrace {command} --format csv")
        if warning:
            self.assertRegex(done.stderr, warning)
        else:
            self.assertNotIn("warning", done.stderr)
        return outputs.rows(done.stdout)

    def babeltrace(self, folder):
        done = self.sh(f"babeltrace2 --clock-cycles --no-delta {folder}")
        self.assertEqual(done.stderr, "")
        return [outputs.Row({key: value(text) for key, text in FIELD.findall(body)}, at=int(at), event=name)
                for at, name, body in (EVENT.fullmatch(line).groups() for line in done.stdout.split("\n")[:-1])]

    def files(self, folder):
        return {str(path): path.is_file() and path.read_bytes() for path in (self.folder / folder).rglob("*")}


def counts(events):
    return Counter(event.event for event in events)
