# SPDX-License-Identifier: GPL-2.0
"""Writes the text of traces from jobs whose times a test has chosen. All times are nanoseconds."""
import random
from collections import namedtuple

Job = namedtuple("Job", "seqno submit commit start end complete ring pid comm device status",
                 defaults=("gfx", 7, "app", "card0", 0))
SECOND = 10**9


def record(time, event, text, skew=0):
    stamp = time + skew
    return time, f"app-7 [000] {stamp // SECOND}.{stamp % SECOND:09}: {event}: {text}\n"


def events(job, steps, skew):
    # A gap in one context's seqnos would show a filter, so each million of them has its own.
    ctx = 5 + job.seqno // 10**6

    def step(name, time, rest=""):
        return record(time, "grtrace_job_" + name, f"ctx={ctx} seqno={job.seqno} time_ns={time} "
                      f"ring_id={sum((job.device + job.ring).encode())}{rest}", skew)

    names = f" pid={job.pid} ns_pid={job.pid} engine=graphics device={job.device} ring={job.ring} comm={job.comm}"
    if steps:
        yield step("submit", job.submit, names)
        for name in "commit", "start", "end":
            if getattr(job, name) is not None:
                yield step(name, getattr(job, name), " start_kind=measured" * (name == "start"))
    if job.complete is not None:
        yield step("complete", job.complete,
                   f" latency_ns={job.complete - job.submit} t_sched_ns={job.commit - job.submit} "
                   f"t_queue_ns={job.start - job.commit} t_exec_ns={job.end - job.start} t_gpu_wait_ns=0 "
                   f"t_complete_ns={job.complete - job.end} status={job.status} start_kind=measured{names}")


def lines(jobs, steps=True, skew=0):
    """Without steps it is the summary level: only completions. The trace's clock is ahead by skew."""
    found = [event for job in jobs for event in events(job, steps, skew)]
    return [line for _, line in sorted(found, key=lambda event: event[0])]


def text(jobs, **options):
    return "".join(lines(jobs, **options))


def in_turn(exec_times, first=0, at=SECOND, **names):
    """Jobs that each execute for the given time, and wait for nothing."""
    jobs = []
    for seqno, ns in enumerate(exec_times, first):
        jobs.append(Job(seqno, at, at + 1000, at + 1000, at + 1000 + ns, at + 2000 + ns, **names))
        at += 3000 + ns
    return jobs


def crowd(count, seed=1):
    """Jobs of three processes on three rings, which overlap in every way and tie in time."""
    choose, at, jobs = random.Random(seed), SECOND, []
    for seqno in range(count):
        at += 1000 * int(choose.expovariate(1 / 300))
        times = [at]
        for _ in range(4):
            times.append(times[-1] + 1000 * int(choose.lognormvariate(4.5, 1.3)))
        device, ring = choose.choice([("card0", "gfx"), ("card0", "sdma0"), ("card1", "gfx")])
        pid, comm = choose.choice([(7, "game"), (8, "game"), (9, "compositor")])
        jobs.append(Job(seqno, *times, ring, pid, comm, device))
    return jobs


def stock_text(jobs, lost_before=0):
    """As the scheduler's own events. Ends are on CPU 1, whose buffer lost those before that time."""
    found = []
    for job in jobs:
        fence = f"fence=0xffff8880{job.seqno:06x}00"
        names = f"entity=0xffff888100000000, id={job.seqno}, {fence}, ring={job.ring}, job count:0, hw job count:0"
        found += [record(job.submit, "drm_sched_job", names), record(job.commit, "drm_run_job", names)]
        if job.end >= lost_before:
            _, line = record(job.end, "drm_sched_process_job", f"{fence} signaled")
            found.append((job.end, "CPU:1 [LOST 50 EVENTS]\n" * bool(lost_before) + line.replace("[000]", "[001]")))
            lost_before = 0
    return "".join(line for _, line in sorted(found))
