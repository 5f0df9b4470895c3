# SPDX-License-Identifier: GPL-2.0
"""Writes the text of a trace in which jobs do as they are told. Times are in nanoseconds."""
RINGS = {"gfx": 1, "sdma0": 2, "vcn": 3}
PIDS = {"game": 10, "hog": 20, "other": 30}


def job(name, comm, ring, times, waits=(), status=0, pid=None):
    """@times are submit, commit, start, end and complete, each perhaps None; those left off are
    not reached. @waits are (fence, from, to). Returns (time, event, fields) for each event."""
    submit, commit, start, end, complete = list(times) + [None] * (5 - len(times))
    key = "ctx={} seqno={}".format(*name.split(":"))
    pid, ring_id = pid or PIDS.get(comm, 99), f"ring_id={RINGS[ring]}"
    names = f"engine=graphics device=card ring={ring} comm={comm}"

    def between(a, b):
        return -1 if a is None or b is None else b - a

    events = [(submit, "job_submit", f"pid={pid} ns_pid={pid} {ring_id} {names}")]
    for fence, since, until in waits:
        text = "fence_ctx={} fence_seqno={}".format(*fence.split(":"))
        text = f"{ring_id} waiter=job pid={pid} {text}"
        events += [(since, "sync_wait_enter", text), (until, "sync_wait_exit", text)]
    waited = -1 if submit is None else sum(between(since, until) for _, since, until in waits)
    if submit is None:
        pid, names = -1, names.replace(f"comm={comm}", "comm=")
    events += [
        (commit, "job_commit", ring_id), (start, "job_start", f"{ring_id} start_kind=inferred late=0"),
        (end, "job_end", ring_id),
        (complete, "job_complete",
         f"latency_ns={between(submit, complete)} t_sched_ns={between(submit, commit)} "
         f"t_queue_ns={between(commit, start)} t_exec_ns={between(start, end)} t_gpu_wait_ns={waited} "
         f"t_complete_ns={between(end, complete)} pid={pid} ns_pid={pid} status={status} {ring_id} "
         f"start_kind={'unknown' if start is None else 'inferred'} {names}")]
    return [(at, f"grtrace_{event}", f"{key} time_ns={at} {text}")
            for at, event, text in events if at is not None]


def other(at):
    return [(at, "sched_wakeup", "comm=x pid=1")]


def lost(at):
    return [(at, None, None)]


def text(*stories):
    return "".join(
        f"app-7 [000] d.h1. {at // 10**9}.{at % 10**9:09}: {event}: {fields}\n" if event else
        "CPU:0 [LOST 5 EVENTS]\n"
        for at, event, fields in sorted((event for story in stories for event in story),
                                        key=lambda event: event[0]))
