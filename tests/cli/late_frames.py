# SPDX-License-Identifier: GPL-2.0
"""A scene for viewers: a program draws at 100 Hz, and is late twice. All times are nanoseconds.

Thread 7 wakes 1 ms after each flip, draws for 2 ms, submits a job of 3 ms, and sleeps. Once another
task takes its CPU for 11 ms in the middle of drawing, and once its job takes 22 ms.
"""
from collections import namedtuple

import scenes

US, MS = 1000, 10**6
START, PERIOD = scenes.SECOND, 10 * MS
TASKS = {0: "<idle>", 7: "app", 9: "back up"}
Frame = namedtuple("Frame", "woken job present")


def play():
    frames, switches, at = [], [], START
    for seqno in range(40):
        woken, lost, work = at + MS, 11 * MS * (seqno == 20), 22 * MS if seqno == 30 else 3 * MS
        submit = woken + 2 * MS + lost
        job = scenes.Job(seqno, submit, submit + 10 * US, submit + 10 * US, submit + work, submit + work + 10 * US)
        switches.append((woken + 20 * US, 0, "R", 7))
        if lost:
            switches += [(woken + MS, 7, "R", 9), (woken + MS + lost, 9, "S", 7)]
        switches.append((submit + 100 * US, 7, "S", 0))
        at += PERIOD * (1 + (job.complete - at) // PERIOD)
        frames.append(Frame(woken, job, at))
    return frames, switches


# A switch is (time, thread, the state that it is left in, next thread).
FRAMES, SWITCHES = play()
PREEMPTED, HEAVY = FRAMES[20], FRAMES[30]
HOG = PREEMPTED.woken + MS, PREEMPTED.woken + 12 * MS
VBLANKS = 1 + (FRAMES[-1].present - START) // PERIOD


def record(time, task, event, text, cpu=0):
    return time, f"{task[0]}-{task[1]} [{cpu:03}] {time // scenes.SECOND}.{time % scenes.SECOND:09}: {event}: {text}\n"


def switch(time, task, state, following, cpu=0):
    return record(time, task, "sched_switch", f"prev_comm={task[0]} prev_pid={task[1]} prev_prio=120 prev_state={state} "
                  f"==> next_comm={following[0]} next_pid={following[1]} next_prio=120", cpu)


def text():
    idle, app = (TASKS[0], 0), (TASKS[7], 7)
    found = [switch(time, (TASKS[tid], tid), state, (TASKS[following], following)) for time, tid, state, following in SWITCHES]
    for seq in range(VBLANKS):
        time = START + seq * PERIOD
        found.append(record(time, idle, "drm_vblank_event", f"crtc=0, seq={seq}, time={time}, high-prec=true", 1))
    for frame in FRAMES:
        found += [record(frame.woken, idle, "sched_waking", "comm=app pid=7 prio=120 target_cpu=000"),
                  record(frame.woken + 500 * US, app, "tracing_mark_write", "B|7|draw"),
                  record(frame.job.submit + 20 * US, app, "tracing_mark_write", "E"),
                  record(frame.job.submit + 50 * US, app, "tracing_mark_write", f"submitted {frame.job.seqno}"),
                  record(frame.present, idle, "drm_vblank_event_delivered",
                         f"file=00000000a1b2c3d4, crtc=0, seq={(frame.present - START) // PERIOD}", 1),
                  *scenes.events(frame.job, True, 0)]
    return "".join(line for _, line in sorted(found, key=lambda event: event[0]))
