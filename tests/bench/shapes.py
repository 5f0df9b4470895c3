# SPDX-License-Identifier: GPL-2.0
"""Shapes of trace on which simple ways to follow threads, frames and markers would take quadratic time."""
import random

import scenes
from displays import APP, FILE, MS, PERIOD, START, Scene

US = 1000
IDLE = "swapper", 0


def job(scene: Scene, submit: int, start: int, end: int, tid: int = 7, pid: int = 7, gpu: int = 0) -> None:
    made = scenes.Job(next(scene.seqnos), submit, submit + US, start, end, end + US, "gfx", pid, "app", f"card{gpu}")
    scene.lines += [(time, line.replace("app-7", f"app-{tid}", 1)) for time, line in scenes.events(made, True, 0)]


def mark(scene: Scene, time: int, text: str, tid: int = 7) -> None:
    scene.add(time, "tracing_mark_write", text, ("app", tid))


def with_frames(scene: Scene, span_ns: int) -> None:
    scene.display([vblank for vblank in range(max(span_ns // PERIOD, 40)) if vblank % 20 != 19])


def busy_server(scene: Scene, size: int) -> None:
    """256 CPUs and 8 GPUs. The threads that submit are as many as a tenth of the jobs."""
    choose, running = random.Random(1), [IDLE] * 256
    for n in range(size):
        at, cpu = START + 20 * US * n, n % 256
        task = "app", 1000 + cpu + 256 * choose.randrange(size // 10_000 + 1)
        scene.add(at, "sched_waking", f"comm=app pid={task[1]} prio=120 target_cpu={cpu:03}", running[cpu], cpu)
        scene.switch(at + US, running[cpu], choose.choice("RSD"), task, cpu)
        running[cpu] = task
        if n % 5 == 0:
            job(scene, at + 2 * US, at + 9 * US, at + 300 * US, task[1], 1000 + n % 8, n % 8)
    with_frames(scene, 20 * US * size)


def one_cpu(scene: Scene, size: int) -> None:
    """Thousands of threads that submit jobs wait for one CPU."""
    tasks = [("app", 1000 + n) for n in range(size // 20)]
    for n in range(size):
        at, task = START + 50 * US * n, tasks[n % len(tasks)]
        scene.switch(at, tasks[(n - 1) % len(tasks)], "R", task, 0)
        if n % 7 == 0:
            job(scene, at + 2 * US, at + 9 * US, at + 40 * US, task[1], 1000)
    with_frames(scene, 50 * US * size)


def with_jobs(scene: Scene, span_ns: int) -> None:
    for at in range(START, START + span_ns, 200 * US):
        job(scene, at, at + 9 * US, at + 100 * US)
    with_frames(scene, span_ns)


def named_markers(scene: Scene, size: int) -> None:
    """No two ranges or counters have the same name."""
    for n in range(size):
        for step, text in enumerate((f"B|7|step {n}", f"C|7|counter {n // 10}|{n}", "E|7")):
            mark(scene, START + 20 * US * n + 5 * US * step, text)
    with_jobs(scene, 20 * US * size)


def long_markers(scene: Scene, size: int) -> None:
    """Each range overlaps a quarter of the others."""
    for n in range(size):
        mark(scene, START + 20 * US * n, f"request {n % 50} (lduration={5 * US * size})")
    with_jobs(scene, 20 * US * size)


def unended_markers(scene: Scene, size: int) -> None:
    """Threads of one process begin ranges with one context, and another process writes the ends."""
    for n in range(size):
        mark(scene, START + 20 * US * n, "B|7|begun" if n % 2 else "load (begin_ctx=1)", 7)
        mark(scene, START + 20 * US * n + US, "(end_ctx=1)" if n % 4 == 0 else "tick", 8)
    with_jobs(scene, 20 * US * size)


def nested_markers(scene: Scene, size: int) -> None:
    """Each range lies within the one before it, and all have different names."""
    for n in range(size):
        mark(scene, START + 20 * US * n, f"B|7|level {n}" if n < size // 2 else "E|7")
    with_jobs(scene, 20 * US * size)


def long_frame(scene: Scene, size: int) -> None:
    """One frame holds all the ranges, which have different names."""
    last = 21 + 10 * US * size // PERIOD + 2
    scene.display([*range(21), last, last + 1]).draw([*range(20), last], awaited=True)
    scene.job(START + (last - 1) * PERIOD + MS, START + (last - 1) * PERIOD + 3 * MS, awaited=True)
    scene.switch(START, IDLE, "R", APP)
    scene.switch(START + (last + 2) * PERIOD, APP, "S", IDLE)
    for n in range(size):
        mark(scene, START + 20 * PERIOD + 10 * US * (n + 1), f"step {n} (lduration={-9 * US})")


def many_displays(scene: Scene, size: int) -> None:
    """More displays than grtrace follows, and one program that draws."""
    flips = [vblank for vblank in range(size // 200) if vblank % 6 != 5]
    for crtc in range(100):
        scene.display(flips, crtc, start=START + 70 * US * crtc, file=FILE + 1024 * crtc)
    scene.draw(flips, awaited=True)


def helper_threads(scene: Scene, size: int) -> None:
    """The main thread writes the markers, and thousands of other threads submit the jobs."""
    for n in range(size):
        at = START + 50 * US * n
        mark(scene, at + 45 * US, f"step (lduration={45 * US})")
        if n % 5 == 0:
            job(scene, at, at + 9 * US, at + 40 * US, 1000 + n // 5 % (size // 50))
    with_frames(scene, 50 * US * size)


def deep_queue(scene: Scene, size: int) -> None:
    """All jobs are submitted at once, and the thread waits for the last of them."""
    count = size // 3
    for n in range(count):
        job(scene, START + US * n, START + US * count + 100 * US * n, START + US * count + 100 * US * n + 90 * US)
    scene.switch(START, IDLE, "R", APP)
    scene.wait(START + US * count, START + 101 * US * count, count, APP)
    with_frames(scene, 101 * US * count)


def many_frames(scene: Scene, size: int) -> None:
    """Every fifth frame is late."""
    flips = [vblank for vblank in range(size // 4) if vblank % 6 != 5]
    scene.display(flips).draw(flips, awaited=True)
    for vblank in flips:
        scene.switch(START + vblank * PERIOD + MS // 2, IDLE, "R", APP)
        scene.switch(START + vblank * PERIOD + 2 * MS, APP, "S", IDLE)


SHAPES = [busy_server, one_cpu, named_markers, long_markers, unended_markers, helper_threads, deep_queue, many_frames,
          nested_markers, long_frame, many_displays]
