# SPDX-License-Identifier: GPL-2.0
"""Writes the text of traces with vblanks, flips, jobs, waits and switches. Times are nanoseconds."""
import itertools

import scenes

MS = 10**6
# 100 Hz makes the answers easy to compute by hand.
PERIOD = 10 * MS
START = 5 * scenes.SECOND
FILE = 0xffff888104a2b400
APP, WORKER = ("app", 7), ("kworker/u8:1", 30)


def at(vblank, ms=0):
    return START + vblank * PERIOD + round(ms * MS)


def counts(gaps, first=0):
    """The vblanks of flips that are these numbers of vblanks apart."""
    return list(itertools.accumulate(gaps, initial=first))


class Scene:
    def __init__(self):
        self.lines = []
        self.seqnos = itertools.count(1)

    def add(self, time, event, text, task=("<idle>", 0), cpu=0, flags=""):
        head = f"{task[0]}-{task[1]} [{cpu:03}] {flags}".rstrip()
        self.lines.append((time, f"{head} {time // 10**9}.{time % 10**9:09}: {event}: {text}\n"))

    def vblank(self, time, seq, crtc=0, lag=20_000, timed=True):
        self.add(time + lag, "drm_vblank_event",
                 f"crtc={crtc}, seq={seq % 2**32}" + f", time={time}, high-prec=true" * timed)

    def event(self, time, seq, crtc=0, file=FILE, kind="delivered"):
        self.add(time, f"drm_vblank_event_{kind}", f"file={file:016x}, crtc={crtc}, seq={seq % 2**32}")

    def display(self, flips, crtc=0, period=PERIOD, start=START, base=1000, file=FILE, after=2):
        """Vblanks from just before the first flip until after the last, and flips at these ones."""
        for vblank in range(flips[0] - 1, flips[-1] + after + 1):
            self.vblank(start + vblank * period, base + vblank, crtc)
        for vblank in flips:
            self.event(start + vblank * period + 10_000, base + vblank, crtc, file)
        return self

    def job(self, submit, end, task=APP, start=None, ring="gfx", awaited=False):
        """Returns its ctx and seqno. With awaited, the kernel's worker waits for it."""
        job = scenes.Job(next(self.seqnos), submit, submit + 1000, start or submit + 1000, end, end + 1000,
                         ring, task[1], task[0])
        self.lines += [(time, line.replace("app-7", f"{task[0]}-{task[1]}", 1))
                       for time, line in scenes.events(job, True, 0)]
        if awaited:
            self.wait(submit + 100_000, end + 50_000, job.seqno)
        return 5, job.seqno

    def draw(self, vblanks, **options):
        """After each of these vblanks, 1 ms on the CPU and 2 ms on the GPU."""
        for vblank in vblanks:
            self.job(at(vblank, 1), at(vblank, 3), **options)
        return self

    def wait(self, begin, end, seqno, task=WORKER):
        common = f"fence_ctx=5 fence_seqno={seqno} pid={task[1]} ring_id=0 waiter=thread"
        self.add(begin, "grtrace_sync_wait_enter", f"ctx=0 seqno=0 time_ns={begin} {common}", task)
        self.add(end, "grtrace_sync_wait_exit",
                 f"ctx=0 seqno=0 time_ns={end} wait_ns={end - begin} {common} signaled=1", task)

    def switch(self, time, old, state, new, cpu=1):
        self.add(time, "sched_switch", f"prev_comm={old[0]} prev_pid={old[1]} prev_prio=120 prev_state={state} ==> "
                 f"next_comm={new[0]} next_pid={new[1]} next_prio=120", old, cpu)

    def text(self):
        return "".join(line for _, line in sorted(self.lines, key=lambda line: line[0]))
