# SPDX-License-Identifier: GPL-2.0
"""Random jobs on a model of the DRM scheduler, and what each kind of recording would hold of them.

No two events have the same time, so a time in any output tells which job it was taken from.
"""
import heapq
import itertools
import os
import random
from collections import deque
from types import SimpleNamespace

from stock import fence, new_done, new_job, old_done, old_job

# The kinds of events that a recording has. The scheduler's are "old" before 6.17.
NATIVE = ["summary", "summary normal", "summary normal verbose"]
SCHEDULER = [f"{names} {more}".strip() for names in ("old", "new")
             for more in ("", "signal", "signal init", f"signal amdgpu-{names}")]
DRIVERS = ["amdgpu-old signal", "amdgpu-new signal", "signal init", "i915", "i915 ports", "virtio", "virtio emit",
           "emit"]


def seeds(default):
    """GRTRACE_SEEDS=1000 runs that many, and GRTRACE_SEEDS=17-17 that one."""
    first, _, last = os.environ.get("GRTRACE_SEEDS", str(default)).rpartition("-")
    return range(int(first or 1), int(last) + 1)


def damage(lines, choose):
    """Yields (what was done, the lines that are left)."""
    rate = choose.choice([0.01, 0.05, 0.2, 0.5])
    yield f"{rate:.0%} dropped", [line for line in lines if choose.random() > rate]
    kept, told = list(lines), choose.random() < 0.5
    for _ in range(choose.randint(1, 8)):
        at, size, cpu = choose.randrange(len(kept)), choose.randint(2, 150), choose.randrange(3)
        kept[at:at + size] = [line for line in kept[at:at + size] if f"[00{cpu}]" not in line] + \
            [f"CPU:{cpu} [LOST {size} EVENTS]\n"] * told
    first, last = choose.randrange(len(kept) // 3), len(kept) - choose.randrange(len(kept) // 3)
    yield "bursts dropped, and cut", kept[first:last]
    yield "cut", lines[first:last]


class Workload:
    """jobs has the truth. A step that a job never reached, behind a hang, is None."""

    def __init__(self, seed, count):
        self.choose = choose = random.Random(seed)
        self.now, self.events, self.owners, self.jobs = 10**9, [], {}, []
        self.agenda, self.order = [], itertools.count()
        self.free_pointers, self.new_pointers = [], itertools.count(0xffff888000001000, 256)
        places = [("gpu0", "gfx"), ("gpu0", "sdma0"), ("gpu1", "gfx"), ("gpu1", "vcn_dec")]
        self.rings = [SimpleNamespace(id=n, device=device, name=name, room=choose.choice([1, 2, 2, 4]),
                                      jobs=deque(), contexts=[], ids=itertools.count(n * 10**6),
                                      numbers=itertools.count(1))
                      for n, (device, name) in enumerate(choose.sample(places, choose.randint(2, 4)), 1)]
        contexts = [SimpleNamespace(ctx=11 + 2 * n, pid=100 + n % 4, ring=self.rings[n % len(self.rings)],
                                    queue=deque(), seqnos=itertools.count(choose.choice([1, 5000])))
                    for n in range(choose.randint(4, 9))]
        for context in contexts:
            context.ring.contexts.append(context)
        self.hanging = choose.randrange(count * 3 // 4, count * 3 // 2)
        at, gap = self.now, choose.choice([150_000, 400_000, 2_000_000])
        for _ in range(count):
            at += int(choose.expovariate(1 / gap))
            self.later(at, self.submit, choose.choice(contexts))
        while self.agenda:
            at, _, step, what = heapq.heappop(self.agenda)
            self.now = max(self.now, at)
            step(what)

    def later(self, at, step, what):
        heapq.heappush(self.agenda, (at, next(self.order), step, what))

    def text(self, recording):
        kinds = recording.split()
        return [line for kind, line in self.events if kind in kinds]

    def tick(self, job):
        self.now += self.choose.randint(1, 900)
        self.owners[self.now] = job
        return self.now

    def write(self, task, **texts):
        for kind, text in texts.items():
            self.events.append((kind.replace("_", "-"), f"{task} {self.now // 10**9}.{self.now % 10**9:09}: {text}\n"))

    def ours(self, job, event, rest=""):
        return f"grtrace_{event}: ctx={job.ctx} seqno={job.seqno} time_ns={self.now} ring_id={job.ring.id} {rest}"

    def scheduler(self, job, old, new):
        ring = job.ring
        return {"old": old_job(old, job.id, job.pointer, ring.name, job.ctx, len(ring.jobs)),
                "new": new_job(new, job.ctx, job.seqno, ring.device, ring.name, len(ring.jobs))}

    def amdgpu(self, job, event):
        return {"amdgpu_old": f"amdgpu_{event}: sched_job={job.id}, timeline={job.ring.name}, context={job.ctx}, "
                              f"seqno={job.seqno}, ring_name={job.ring.name}, num_ibs=1",
                "amdgpu_new": f"amdgpu_{event}: timeline={job.ring.name}, fence={job.ctx}:{job.seqno}, "
                              f"ring_name={job.ring.name}, num_ibs=1"}

    def i915(self, job, event, rest="tail=0"):
        return f"i915_request_{event}: dev=0, engine={job.ring.id}:0, ctx={job.ctx}, seqno={job.seqno}, {rest}"

    def virtio(self, job, event, kind):
        return (f"virtio_gpu_cmd_{event}: vdev={job.ring.id} vq=0 name=control type={kind:#x} flags=0x1 "
                f"fence_id={job.number} ctx_id=1 num_free=9 seqno={job.number}")

    def submit(self, context):
        ring, choose = context.ring, self.choose
        others = [job for job in self.jobs[-6:] if job.ctx != context.ctx and job.users]
        job = SimpleNamespace(
            ctx=context.ctx, seqno=next(context.seqnos), pid=context.pid, comm=f"app{context.pid}", ring=ring,
            id=next(ring.ids), pointer=self.free_pointers.pop() if self.free_pointers else next(self.new_pointers),
            users=1, needs=choose.choice(others) if others and choose.random() < 0.3 else None, waiters=[],
            status=choose.choices([0, -5, -62], [96, 3, 1])[0], hangs=len(self.jobs) == self.hanging,
            asked=False, blocked=None, released=None, commit=None, start=None, end=None, complete=None)
        job.names = (f"pid={job.pid} ns_pid={job.pid} engine=graphics device={ring.device} ring={ring.name} "
                     f"comm={job.comm}")
        if job.needs:
            job.needs.users += 1
        task = f"{job.comm}-{job.pid} [000]"
        for ctx in job.ctx - 1, job.ctx:
            self.tick(job)
            self.write(task, init=fence("init", ctx, job.seqno, timeline=ring.name))
        self.tick(job)
        self.write(task, i915=self.i915(job, "queue", "flags=0x0"), **self.amdgpu(job, "cs_ioctl"))
        job.submit = self.tick(job)
        self.write(task, normal=self.ours(job, "job_submit", job.names), i915=self.i915(job, "add"),
                   **self.scheduler(job, "drm_sched_job", "queue"))
        self.jobs.append(job)
        context.queue.append(job)
        self.wake(ring)

    def wake(self, ring):
        self.later(self.now + self.choose.randint(2000, 30_000), self.schedule, ring)

    def wait_event(self, job, edge):
        return self.ours(job, f"sync_wait_{edge}",
                         f"waiter=job pid={job.pid} fence_ctx={job.needs.ctx} fence_seqno={job.needs.seqno}")

    def is_ready(self, job, task):
        """On its own ring it waits only for the other's commit."""
        other = job.needs
        if other and not job.asked:
            job.asked, near = True, other.ring is job.ring
            self.tick(job)
            self.write(task, old=f"drm_sched_job_wait_dep: job ring={job.ring.name}, id={job.id}, depends "
                                 f"fence={other.pointer:016x}, context={other.ctx}, seq={other.seqno}")
            if not (other.commit if near else other.complete):
                job.blocked = self.now
                other.waiters.append(job)
                self.write(task, normal=self.wait_event(job, "enter"),
                           new=f"drm_sched_job_unschedulable: fence={job.ctx}:{job.seqno} depends on "
                               f"unsignalled fence={other.ctx - near}:{other.seqno}")
        return not job.blocked or job.released

    def release(self, job, task):
        for waiter in job.waiters:
            if not waiter.released and (job.complete or waiter.ring is job.ring):
                waiter.released = self.now
                self.write(task, normal=self.wait_event(waiter, "exit"))
                self.wake(waiter.ring)

    def schedule(self, ring):
        task = f"sched-{50 + ring.id} [001]"
        for context in self.choose.sample(ring.contexts, len(ring.contexts)):
            if len(ring.jobs) < ring.room and context.queue and self.is_ready(context.queue[0], task):
                job = context.queue.popleft()
                ring.jobs.append(job)
                job.commit, job.number = self.tick(job), next(ring.numbers)
                self.write(task, normal=self.ours(job, "job_commit"), ports=self.i915(job, "submit"),
                           emit=fence("emit", ring.id, job.number, "virtio_gpu", "controlq"),
                           virtio=self.virtio(job, "queue", 0x207), **self.scheduler(job, "drm_run_job", "run"))
                self.release(job, task)
                if len(ring.jobs) == 1:
                    self.start(job, task)
                self.tick(job)
                self.write(task, **self.amdgpu(job, "sched_run_job"))
                self.tick(job)
                self.write(task, signal=fence("signaled", job.ctx - 1, job.seqno, timeline=ring.name))
                self.wake(ring)

    def start(self, job, task):
        job.start = self.now
        self.write(task, normal=self.ours(job, "job_start", "start_kind=inferred late=0"))
        self.tick(job)
        self.write(task, ports=self.i915(job, "in", "prio=0, port=0"))
        if not job.hangs:
            self.later(self.now + (20_000_000 if job.status == -62 else int(self.choose.lognormvariate(12, 1))),
                       self.finish, job)

    def finish(self, job):
        ring, task = job.ring, "<idle>-0 [002]"
        self.tick(job)
        self.write(task, signal=fence("signaled", ring.id, job.id, "hardware", ring.name),
                   verbose=f"grtrace_irq: time_ns={self.now}")
        job.end = self.tick(job)
        ring.jobs.popleft()
        self.write(task, normal=self.ours(job, "job_end"), old=old_done(job.pointer), new=new_done(job.ctx, job.seqno),
                   ports=self.i915(job, "out", "completed?=1"), virtio=self.virtio(job, "response", 0x1100),
                   i915=fence("signaled", job.ctx, job.seqno, "i915", "signaled"),
                   emit=fence("signaled", ring.id, job.number, "virtio_gpu", "controlq"))
        self.later(self.now + self.choose.randint(10_000, 5_000_000), self.retire, job)
        if ring.jobs:
            self.start(ring.jobs[0], task)
        job.complete = self.tick(job)
        self.write(task, signal=fence("signaled", job.ctx, job.seqno, timeline=ring.name), summary=self.ours(
            job, "job_complete",
            f"latency_ns={job.complete - job.submit} t_sched_ns={job.commit - job.submit} "
            f"t_queue_ns={job.start - job.commit} t_exec_ns={job.end - job.start} "
            f"t_gpu_wait_ns={job.released - job.blocked if job.blocked else 0} "
            f"t_complete_ns={job.complete - job.end} status={job.status} start_kind=inferred {job.names}"))
        self.release(job, task)
        # The allocator hands out the address that was freed last.
        for held in filter(None, (job, job.needs)):
            held.users -= 1
            self.free_pointers += [held.pointer] * (not held.users)
        self.wake(ring)

    def retire(self, job):
        self.tick(job)
        self.write("kworker-60 [001]", i915=self.i915(job, "retire"))
