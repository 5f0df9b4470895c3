# SPDX-License-Identifier: GPL-2.0
"""Machines with many GPUs and processes, the stock events that they write, and what the hardware really did.

The hardware here has a life of its own. A job starts when the driver rings the doorbell, at the end of a run_job() that
may be slow. Its end is noticed by an interrupt, which may serve several jobs or land inside run_job().
No two events have the same time, so a time in any output tells which job it was taken from.
"""
import heapq
import itertools
import random
from collections import deque
from types import SimpleNamespace

from stock import fence, new_done, new_job, old_done, old_job

US = 1000
# Before Linux 6.8 each scheduler has a kthread. Since 6.17 its events name the device.
KERNELS = "kthreads", "workers", "new"
# Many GPUs with the same ring names; hardware rings of one device and name; a firmware queue for each context.
KINDS = "server", "slots", "firmware"
VM_CLIENT = 2**64 - 1
TIME_SLICE = 200 * US


def time_of(line):
    return int(line.split(": ")[0].split()[-1].replace(".", ""))


class Machine:
    def __init__(self, seed, kind, kernel, count, gpus=None, batches=True):
        self.choose = choose = random.Random(seed)
        self.kind, self.kernel, self.batches = kind, kernel, batches
        self.now, self.events, self.owners, self.jobs = 10**9, [], {}, []
        self.agenda, self.order = [], itertools.count()
        self.free_pointers, self.new_pointers = [], itertools.count(0xffff888000001000, 256)
        self.contexts, self.pids = itertools.count(1), itertools.count(1000)
        self.workers = list(range(30, 90))
        self.rings, self.entities, self.turns = [], [], deque()
        # GPUs that have done the same work have the same job ids.
        self.first_ids = choose.choice([[1], [1, 20, 45], range(1, 10**6)])
        getattr(self, "build_" + kind)(gpus or choose.choice([1, 2, 4, 8]))
        engines = 1 if kind == "firmware" else len(self.rings)
        at, gap = self.now, choose.choice([450, 700, 1500]) * US / engines
        for _ in range(count):
            at += int(choose.expovariate(1 / gap))
            self.later(at, self.submit, choose.choice(self.entities))
        while self.agenda:
            at, _, step, what = heapq.heappop(self.agenda)
            self.now = max(self.now, at)
            step(what)

    def add_ring(self, device, name, driver, timeline, credits=1):
        first_id = self.choose.choice(self.first_ids)
        ring = SimpleNamespace(
            device=device, name=name, driver=driver, timeline=timeline, ctx=next(self.contexts), credits=credits,
            room=self.choose.choice([2, 2, 4]), ids=itertools.count(first_id), seqnos=itertools.count(first_id),
            jobs=deque(), entities=[], running=False, free_at=0, number=len(self.rings))
        self.rings.append(ring)
        return ring

    def add_entity(self, rings, pid, by_kernel=False):
        next(self.contexts)
        entity = SimpleNamespace(ctx=next(self.contexts), rings=rings, ring=rings[0], pid=pid, by_kernel=by_kernel,
                                 queue=deque(), last=None, seqnos=itertools.count(1))
        self.entities.append(entity)
        for ring in rings:
            ring.entities.append(entity)

    def build_server(self, gpus):
        for gpu in range(gpus):
            rings = [self.add_ring(f"0000:{gpu + 1:02x}:00.0", name, "amdgpu", name) for name in ("sdma0", "sdma1")]
            pids = list(itertools.islice(self.pids, self.choose.randint(2, 3)))
            self.add_entity(rings[:1], pids[0], by_kernel=True)
            for pid in pids:
                self.add_entity(rings, pid)

    def build_slots(self, _):
        rings = [self.add_ring("ff9a0000.gpu", "pan_js", "panfrost", f"panfrost-js-{slot}") for slot in range(2)]
        for pid in itertools.islice(self.pids, 3):
            for ring in rings:
                self.add_entity([ring], pid)

    def build_firmware(self, _):
        credits = self.choose.choice([1, 3])
        for pid in itertools.islice(self.pids, 4):
            self.add_entity([self.add_ring("fb000000.gpu", "some-queue", "some", "queue-fence", credits)], pid)

    def later(self, at, step, what):
        heapq.heappush(self.agenda, (at, next(self.order), step, what))

    def text(self, recording):
        """@recording has some of these words: scheduler, signal, init and amdgpu."""
        kinds = recording.split()
        return [line for kind, line in self.events if kind in kinds]

    def unseen_batches(self, lines):
        """The keys of the jobs whose interrupt was missed, where @lines have nothing of the next job on the ring."""
        seen = {id(self.owners[at]) for at in map(time_of, lines) if at >= self.owners[at].commit}
        on_rings = {(job.ring.number, job.number) for job in self.jobs if id(job) in seen}
        return {(job.ctx, job.seqno) for job in self.jobs
                if job.missed and (job.ring.number, job.number + 1) not in on_rings}

    def stamp(self, job):
        self.now += self.choose.randint(20, 300)
        self.owners[self.now] = job
        return self.now

    def write(self, job, task, kind, text):
        at = self.stamp(job)
        self.events.append((kind, f"{task} {at // 10**9}.{at % 10**9:09}: {text}\n"))
        return at

    def job_event(self, job, old, new):
        ring, count = job.ring, len(job.ring.jobs) * job.ring.credits
        if self.kernel == "new":
            return new_job(new, job.ctx, job.seqno, ring.device, ring.name, count,
                           VM_CLIENT if job.entity.by_kernel else job.entity.pid)
        return old_job(old, job.id, job.pointer, ring.name, 0xffff999000000000 + 512 * job.ctx, count)

    def amdgpu_event(self, job, task, name):
        key = (f"timeline={job.ring.name}, fence={job.ctx}:{job.seqno}" if self.kernel == "new" else
               f"sched_job={job.id}, timeline={job.ring.name}, context={job.ctx}, seqno={job.seqno}")
        self.write(job, task, "amdgpu", f"amdgpu_{name}: {key}, ring_name={job.ring.name}, num_ibs=1")

    def own_fence(self, job, task, event, ctx):
        return self.write(job, task, event.removesuffix("ed"), fence(event, ctx, job.seqno, timeline=job.ring.name))

    def hardware_fence(self, job, task, event):
        ring = job.ring
        self.write(job, task, event.removesuffix("ed"), fence(event, ring.ctx, job.number, ring.driver, ring.timeline))

    def submit(self, entity):
        choose = self.choose
        if not entity.last or entity.last.complete:
            entity.ring = choose.choice(entity.rings)
        others = [job for job in self.jobs[-20:]
                  if job.entity is not entity and job.users and job.ring.device == entity.ring.device]
        job = entity.last = SimpleNamespace(
            entity=entity, ring=entity.ring, ctx=entity.ctx, seqno=next(entity.seqnos), id=next(entity.ring.ids),
            pointer=self.free_pointers.pop() if self.free_pointers else next(self.new_pointers), users=1,
            needs=choose.choice(others) if others and choose.random() < 0.2 else None, waiters=[], asked=False,
            blocked=None, released=None, work=40 * US + int(choose.lognormvariate(12, 0.8)), start=None, end=None,
            scheduled=None, missed=False, noticed=False, returned=False, complete=None)
        if job.needs:
            job.needs.users += 1
        task = f"app{entity.pid}-{entity.pid} [000]"
        self.own_fence(job, task, "init", job.ctx - 1)
        self.own_fence(job, task, "init", job.ctx)
        if not entity.by_kernel:
            self.amdgpu_event(job, task, "cs_ioctl")
        job.submit = self.write(job, task, "scheduler", self.job_event(job, "drm_sched_job", "queue"))
        self.jobs.append(job)
        entity.queue.append(job)
        self.wake(job.ring)

    def wake(self, ring):
        self.later(self.now + self.choose.randint(2, 30) * US, self.schedule, ring)

    def is_ready(self, job, task):
        """On its own ring it waits only for the other's commit, unless that is a page table update."""
        other = job.needs
        if other and not job.asked:
            job.asked, job.pipelined = True, other.ring is job.ring and not other.entity.by_kernel
            blocks = not (other.scheduled if job.pipelined else other.complete)
            if self.kernel != "new":
                self.write(job, task, "scheduler",
                           f"drm_sched_job_wait_dep: job ring={job.ring.name}, id={job.id}, depends "
                           f"fence={other.pointer:016x}, context={other.ctx}, seq={other.seqno}")
            elif blocks:
                self.write(job, task, "scheduler",
                           f"drm_sched_job_unschedulable: fence={job.ctx}:{job.seqno} depends on "
                           f"unsignalled fence={other.ctx - job.pipelined}:{other.seqno}")
            if blocks:
                job.blocked = self.now
                other.waiters.append(job)
        return not job.blocked or job.released

    def release(self, job):
        for waiter in job.waiters:
            if not waiter.released and (job.complete or waiter.pipelined):
                waiter.released = self.now
                self.wake(waiter.ring)

    def schedule(self, ring):
        if ring.running or len(ring.jobs) == ring.room:
            return
        worker = self.choose.choice(self.workers[:4])
        task = (f"{ring.name}-{100 + ring.number} [001]" if self.kernel == "kthreads" else
                f"kworker/u8:{worker}-{worker} [001]")
        for entity in self.choose.sample(ring.entities, len(ring.entities)):
            if entity.queue and entity.ring is ring and self.is_ready(entity.queue[0], task):
                self.workers.remove(worker)
                job = entity.queue.popleft()
                job.task, job.worker, ring.running = task, worker, True
                # Left to chance, an interrupt would seldom land inside the run event.
                ends = [ahead.end for ahead in ring.jobs if ahead.end and self.now < ahead.end < self.now + 60 * US]
                self.later(min(ends, default=self.now), self.run, job)
                return

    def run(self, job):
        ring, choose = job.ring, self.choose
        idle = not ring.jobs
        ring.jobs.append(job)
        at = len(self.events)
        job.commit = self.write(job, job.task, "scheduler", "")
        # The event has its time, and not yet its count of jobs, when the interrupt of the job ahead lands.
        ahead = ring.jobs[0]
        if ahead.end and not ahead.missed and ahead.end <= self.now:
            self.notice(ring, job.task)
        self.events[at] = ("scheduler", self.events[at][1].rstrip() + f" {self.job_event(job, 'drm_run_job', 'run')}\n")
        self.amdgpu_event(job, job.task, "sched_run_job")
        job.number = next(ring.seqnos)
        self.hardware_fence(job, job.task, "init")
        # Idle hardware may have to be woken.
        slow = idle and choose.random() < 0.3
        self.later(self.now + (choose.randint(100, 900) if slow else choose.randint(1, 4)) * US, self.doorbell, job)

    def doorbell(self, job):
        ring = job.ring
        if self.kind == "firmware":
            job.left = job.work
            if all(other.ring is not ring for other in self.turns):
                self.give_turn(job)
            self.returns(job)
            return
        job.start = max(self.now, ring.free_at)
        job.end = ring.free_at = job.start + job.work
        self.later(job.end + self.choose.randint(1, 3) * US, self.interrupt, job)
        # The thread may lose its CPU until the job is over.
        if len(ring.jobs) == 1 and self.choose.random() < 0.05:
            self.later(job.end + 10 * US, self.returns, job)
        else:
            self.returns(job)

    def returns(self, job):
        job.scheduled = self.own_fence(job, job.task, "signaled", job.ctx - 1)
        job.returned, job.ring.running = True, False
        self.release(job)
        if job.noticed:
            self.done(job, job.task)
        self.workers.insert(0, job.worker)
        self.wake(job.ring)

    def give_turn(self, job):
        self.turns.append(job)
        if len(self.turns) == 1:
            self.begin_turn()

    def begin_turn(self):
        job = self.turns[0]
        job.start = job.start or self.now
        self.later(self.now + min(job.left, TIME_SLICE), self.end_turn, job)

    def end_turn(self, job):
        job.left -= min(job.left, TIME_SLICE)
        self.turns.popleft()
        if not job.left:
            job.end = self.now
            self.later(self.now + US, self.interrupt, job)
        self.turns += [other for other in job.ring.jobs if getattr(other, "left", 0)][:1]
        if self.turns:
            self.begin_turn()

    def interrupt(self, job):
        """One may be missed while a later job is on the hardware. That job's interrupt then serves both."""
        if job.noticed:
            return
        later = [other for other in job.ring.jobs if other.number > job.number and other.end]
        job.missed = self.batches and later and self.choose.random() < 0.15
        if not job.missed:
            self.notice(job.ring, f"<idle>-0 [00{2 + job.ring.number % 2}]")

    def notice(self, ring, task):
        for job in [job for job in ring.jobs if job.end and job.end <= self.now and not job.noticed]:
            job.noticed = True
            self.hardware_fence(job, task, "signaled")
            if job.returned:
                self.done(job, task)

    def done(self, job, task):
        job.ring.jobs.remove(job)
        job.done = self.write(job, task, "scheduler",
                              new_done(job.ctx, job.seqno) if self.kernel == "new" else old_done(job.pointer))
        job.complete = self.own_fence(job, task, "signaled", job.ctx)
        self.release(job)
        # The allocator hands out the address that was freed last.
        for held in filter(None, (job, job.needs)):
            held.users -= 1
            self.free_pointers += [held.pointer] * (not held.users)
        self.wake(job.ring)
