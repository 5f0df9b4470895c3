# SPDX-License-Identifier: GPL-2.0
"""The base of the tests of stock events, and lines of text in the kernel's formats."""
import re

from host import HostTest

KERNELS = "stock-6.12", "stock-7.3"
OURS = re.compile(r"\d: (grtrace_\w+|print): ")


def line(us, event, task="app-7", cpu=0):
    return f"{task:>22} [{cpu:03}] ..... {100 + us // 10**6}.{us % 10**6:06}: {event}\n"


def ns(us):
    return 100 * 10**9 + us * 1000


def old_job(name, job_id, pointer, ring="gfx", entity=1, on_ring=0):
    return (f"{name}: entity={entity:016x}, id={job_id}, fence={pointer:016x}, ring={ring}, "
            f"job count:0, hw job count:{on_ring}")


def old_done(pointer):
    return f"drm_sched_process_job: fence={pointer:016x} signaled"


def new_job(name, ctx, seqno, device="gpu0", ring="gfx", on_ring=0, client=1):
    return (f"drm_sched_job_{name}: dev={device}, fence={ctx}:{seqno}, ring={ring}, "
            f"job count:0, hw job count:{on_ring}, client_id:{client}")


def new_done(ctx, seqno):
    return f"drm_sched_job_done: fence={ctx}:{seqno} signaled"


def fence(name, ctx, seqno, driver="drm_sched", timeline="gfx"):
    return f"dma_fence_{name}: driver={driver} timeline={timeline} context={ctx} seqno={seqno}"


def without(lines, pattern):
    return [text for text in lines if not re.search(pattern, text)]


class StockTest(HostTest):
    def lines(self, recording):
        return self.sh(f"trace-cmd report -N -t {recording}.dat").stdout.splitlines(keepends=True)[1:]

    def stock_lines(self, recording):
        return without(self.lines(recording), OURS)

    def stock_dat(self, recording):
        """With its system under another name, an event of grtrace's is just some event."""
        return self.write("only.dat", self.read(recording + ".dat").replace(b"grtrace\0", b"another\0"))

    def jobs_of(self, lines):
        return self.jobs(self.write("trace.txt", "".join(lines)))

    def warnings(self, source="trace.txt"):
        return "\n".join(self.summary(source)["quality"]["warnings"])
