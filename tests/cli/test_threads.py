# SPDX-License-Identifier: GPL-2.0
"""What threads did, from the scheduler's events, as 'report --by thread' sums it."""
import json
import random
import shutil
from collections import Counter

import outputs
import sched_text
import stock
import torch_profile
from host import TOP, HostTest
from sched_text import IDLE, Cpus, Task

US, MS, ZERO = 1000, 10**6, 100 * 10**9
GAME, HOG, LOADER = Task(10, "game"), Task(20, "hog"), Task(30, "loader")
STATES = "running", "preempted", "sleeping", "io", "sync", "host", "unknown"


def at(ms):
    return ZERO + round(ms * MS)


def switches(*steps, cpus=None):
    """Each is (milliseconds, CPU, the state of the task that leaves, the next task)."""
    cpus = cpus or Cpus()
    for ms, cpu, state, task in steps:
        cpus.switch(at(ms), cpu, task, state)
    return cpus


def states(row):
    return {state: row[state + "_ns"] / MS for state in STATES if row[state + "_ns"]}


class Threads(HostTest):
    def table(self, source, options="", before="true"):
        return outputs.rows(self.sh(f"{before}; grtrace report --by thread --format csv -i {source} {options}").stdout)

    def row(self, text, options="--pid 10"):
        row, = self.table(self.write("t.txt", text if isinstance(text, str) else text.text()), options)
        return row


class Reading(Threads):
    def test_every_way_to_leave_a_cpu_in_every_form(self):
        forms = ("prev_comm=game prev_pid=10 prev_prio=-1 prev_state={} ==> next_comm=hog next_pid=20 next_prio=120",
                 "game:10 [-1] {} ==> hog:20 [120]",
                 "prev_comm=game prev_pid=10 prev_prio=120 prev_state={} next_comm=hog next_pid=20 next_prio=120")
        meanings = {"preempted": "R R+ 0 256 0x1000", "sleeping": "S I T t P W D|N 1 0x80 1026",
                    "io": "D D|K D|W 2 130", "unknown": "X Z x 16 32 64"}
        for state, letters in meanings.items():
            for number, letter in enumerate(letters.split()):
                cpus = switches((0, 0, "R", GAME))
                cpus.event(at(1), 0, "sched_switch: " + forms[2 if letter[0].isdigit() else number % 2].format(letter))
                cpus.current[0] = HOG
                switches((4, 0, "S", GAME), cpus=cpus)
                self.assertEqual(states(self.row(cpus)), {"running": 1, state: 3}, letter)

    def test_names_that_look_like_fields(self):
        for comm in "a b", "a:1 [1] S ==> b", "b ==> x:7 [1]", "x prev_pid=7", "x next_pid=7 z", "a pid=7 prio=1":
            odd = Task(20, comm)
            cpus = switches((0, 0, "R", GAME), (1, 0, "R+", odd), (3, 0, "R", GAME), (4, 0, "S", IDLE))
            keyed = cpus.text()
            short = keyed
            for task in GAME, odd, Task(0, "swapper/0"):
                for side in "prev", "next":
                    short = short.replace(f"{side}_comm={task.comm} {side}_pid={task.tid} {side}_prio=120",
                                          f"{task.comm}:{task.tid} [120]")
            for text in keyed, short.replace("prev_state=", ""):
                row = self.row(text)
                self.assertEqual((states(row), row.by_tid, row.by_comm), ({"running": 2, "preempted": 2}, 20, comm), text)

    def woken_by(self, head, body):
        """Who the idle table says woke the thread, in a gap between two of its jobs."""
        cpus = switches((0, 0, "R", GAME), (2, 0, "S", IDLE), (6, 0, "R", GAME))
        for seqno, ms in enumerate((1, 7), 1):
            for step, event in enumerate((stock.new_job("queue", 5, seqno), stock.new_job("run", 5, seqno),
                                          stock.new_done(5, seqno))):
                cpus.event(at(ms + step / 10), 0, event)
        self.write("t.txt", cpus.text([head.format("100.005000000") + body]))
        rows = outputs.rows(self.sh("grtrace explain -i t.txt --table idle --format csv").stdout)
        return [(row.duration_ns / MS, row.by_comm) for row in rows if row.reason == "sleeping"]

    def test_only_a_task_is_named_as_the_waker(self):
        keyed = "sched_waking: comm=game pid=10 prio=120 target_cpu=000"
        for head, body, waker in (
                ("  loader-30 [001] d..2. {}: ", keyed, "loader"),
                ("  loader-30 [001] dN.2 {}: ", "sched_wakeup: game:10 [120] success=1 CPU:000", "loader"),
                ("  loader-30    1d..2. {}: ", "sched_wakeup: game:10 [120] CPU:000", "loader"),
                ("  loader-30 [001] d.h2. {}: ", keyed, None), ("  loader-30 [001] d.s2. {}: ", keyed, None),
                ("  loader-30    1dNH2. {}: ", keyed, None), ("  <idle>-0 [001] d..2. {}: ", keyed, None),
                ("  loader-30 [001] {}: ", keyed, None), ("          loader    30 [001] {}: sched:", keyed, None)):
            self.assertEqual(self.woken_by(head, body), [(3, waker)], head)


class Periods(Threads):
    def test_waiting_for_a_cpu_is_split_among_those_who_had_it(self):
        row = self.row(switches((0, 0, "R", GAME), (1, 0, "R+", LOADER), (3, 0, "R+", HOG), (4.5, 0, "R+", LOADER),
                                (5, 0, "S", HOG), (7, 0, "R", GAME), (8, 0, "S", IDLE)))
        self.assertEqual((states(row), row.preemptions, row.by_comm, row.by_ns),
                         ({"running": 2, "preempted": 6}, 1, "hog", 3.5 * MS))

    def test_a_long_wait_behind_many_switches(self):
        turns = [(1 + n, 0, "R+", HOG if n % 3 else LOADER) for n in range(600) if n % 3 < 2]
        row = self.row(switches((0, 0, "R", GAME), *turns, (601, 0, "R", GAME)))
        self.assertEqual((row.preempted_ns, row.preemptions, row.by_comm, row.by_ns), (600 * MS, 1, "hog", 400 * MS))

    def test_a_woken_thread_waits_for_the_cpu_that_it_gets(self):
        for migrates in False, True:
            cpus = switches((0, 0, "R", GAME), (0, 1, "R", HOG), (1, 0, "D", LOADER))
            cpus.wake(at(3), 0, GAME)
            if migrates:
                cpus.migrate(at(3.002), 0, GAME, 0, 1)
            row = self.row(switches((7, 1, "R", GAME), cpus=cpus))
            self.assertEqual((states(row), row.preemptions, row.by_comm, row.by_ns),
                             ({"running": 1, "io": 2, "preempted": 4}, 0, "hog", 4 * MS))

    def test_a_program_that_was_just_started_does_not_have_its_parents_name(self):
        for waiter_leaves_first in False, True:
            cpus = switches((0, 0, "R", GAME), (1, 0, "R+", Task(HOG.tid, "bash")))
            cpus.current[0] = HOG
            if waiter_leaves_first:
                cpus.migrate(at(5), 1, GAME, 0, 1)
                switches((5, 1, "R", GAME), (6, 0, "S", IDLE), cpus=cpus)
            else:
                switches((5, 0, "S", GAME), cpus=cpus)
            row = self.row(cpus)
            self.assertEqual((row.by_tid, row.by_comm, row.by_ns), (HOG.tid, "hog", 4 * MS))

    def test_an_idle_cpu_is_no_culprit(self):
        row = self.row(switches((0, 0, "R", GAME), (1, 0, "R+", IDLE), (9, 0, "R", GAME)))
        self.assertEqual((row.preempted_ns, row.by_comm), (8 * MS, None))

    def test_a_wake_up_that_overtakes_the_switch(self):
        cpus = switches((0, 0, "R", GAME), (0, 1, "R", LOADER))
        cpus.wake(at(0.999), 1, GAME, 0)
        self.assertEqual(states(self.row(switches((1, 0, "S", HOG), (5, 0, "R", GAME), cpus=cpus))),
                         {"running": 1, "preempted": 4})

    def test_a_thread_with_a_cpu_to_itself_is_in_no_switch(self):
        cpus = switches((0, 0, "R", HOG), (9, 0, "S", IDLE))
        for event in "tracing_mark_write: hello", stock.new_job("queue", 5, 1):
            self.assertEqual(states(self.row(cpus.text([sched_text.line(at(12), 1, GAME, event)]))), {"running": 12})

    def test_missing_switches_give_no_time(self):
        cpus = switches((0, 0, "R", GAME), (1, 0, "S", HOG), (2, 0, "R", GAME), (3, 0, "S", HOG), (6, 0, "R", GAME),
                        (7, 0, "S", IDLE))
        del cpus.lines[3]
        self.assertEqual(states(self.row(cpus)), {"running": 2, "sleeping": 1, "unknown": 4})

    def test_a_loss_on_another_cpu_hides_only_the_time_off_the_cpu(self):
        cpus = switches((0, 0, "R", GAME), (1, 1, "R", HOG), (2, 0, "S", IDLE), (4, 0, "R", GAME), (5, 1, "S", IDLE),
                        (6, 0, "S", IDLE), (9, 0, "R", GAME))
        cpus.lines.insert(4, "CPU:1 [LOST 7 EVENTS]")
        self.assertEqual(states(self.row("\n".join(cpus.lines) + "\n")), {"running": 4, "unknown": 2, "sleeping": 3})

    def test_a_recordings_own_gap(self):
        cpus = switches((0, 0, "R", GAME), (1, 0, "S", IDLE), (7, 0, "R", GAME), (9, 0, "S", IDLE))
        marks = [sched_text.line(at(ms), 1, LOADER, "tracing_mark_write: grtrace: sched_" + word)
                 for ms, word in ((2, "stop"), (3, "stop"), (4, "resume"), (5, "resume"))]
        self.assertEqual(states(self.row(cpus.text(marks))), {"running": 3, "sleeping": 1, "unknown": 5})

    def test_a_time_in_two_inputs_counts_once(self):
        cpus = switches(*((ms, 0, "R+", HOG if ms % 2 else GAME) for ms in range(11)))
        self.write("a.txt", "\n".join(cpus.lines[:7]) + "\n")
        self.write("b.txt", "\n".join(cpus.lines[4:]) + "\n")
        row, = self.table("b.txt -i a.txt -i b.txt", "--comm game")
        self.assertEqual((states(row), row.preemptions), ({"running": 5, "preempted": 5}, 5))

    def test_a_wait_for_a_fence_is_sync_until_the_thread_is_runnable(self):
        for edges in ([stock.fence(name, 7, 1) for name in ("wait_start", "wait_end")],
                      [f"grtrace_sync_wait_{name}: ctx=0 seqno=0 time_ns={at(ms)} fence_ctx=7 fence_seqno=1 wait_ns=0 "
                       "pid=10 ring_id=0 waiter=thread signaled=1" for name, ms in (("enter", 1), ("exit", 8))]):
            cpus = switches((0, 0, "R", GAME))
            cpus.event(at(1), 0, edges[0])
            switches((2, 0, "S", HOG), cpus=cpus).wake(at(5), 0, GAME, interrupt=True)
            switches((7, 0, "R", GAME), cpus=cpus).event(at(8), 0, edges[1])
            self.assertEqual(states(self.row(cpus)), {"running": 1, "sync": 5, "preempted": 2})

    def test_a_random_machine(self):
        """The script keeps its own account of each thread's state, one tick at a time."""
        rng, cpus = random.Random(1), Cpus()
        tasks = [Task(100 + n, f"t{n}") for n in range(9)]
        state, home, sums, taken = {}, {}, Counter(), Counter()
        for number, task in enumerate(tasks):
            state[task], home[task] = "preempted", number % 3
            cpus.lines.append(sched_text.line(at(0), 0, IDLE, f"sched_wakeup_new: comm={task.comm} pid={task.tid} "
                                                              f"prio=120 target_cpu={home[task]:03}"))
        for cpu in range(3):
            cpus.switch(at(0), cpu, tasks[cpu])
            state[tasks[cpu]] = "running"
        for tick in range(1, 3001):
            for task in tasks:
                sums[task.tid, state[task]] += MS
                if state[task] == "preempted" and cpus.current[home[task]].tid:
                    taken[task.tid, cpus.current[home[task]].tid] += MS
            task, cpu = rng.choice(tasks), rng.randrange(3)
            if state[task] in ("sleeping", "io"):
                cpus.wake(at(tick), cpu, task, home[task])
                cpus.migrate(at(tick), cpu, task, home[task], cpu)
                state[task], home[task] = "preempted", cpu
            elif state[task] == "preempted" and rng.random() < 0.3:
                cpus.migrate(at(tick), cpu, task, home[task], cpu)
                home[task] = cpu
            else:
                prev, letter = cpus.current[home[task]], rng.choice("RSD")
                cpus.switch(at(tick), home[task], IDLE if prev == task else task, letter if prev.tid else "R")
                state[task] = "running"
                state[prev] = {"R": "preempted", "S": "sleeping", "D": "io"}[letter]
                sums[prev.tid, "preemptions"] += letter == "R"
        rows = self.table(self.write("t.txt", cpus.text()), "--comm 't*'")
        self.assertEqual(len(rows), len(tasks))
        for row in rows:
            self.assertEqual([row[name + "_ns"] or 0 for name in STATES] + [row.preemptions],
                             [sums[row.tid, name] for name in (*STATES, "preemptions")])
            self.assertEqual([row.by_ns] * 2, [taken[row.tid, row.by_tid], max(taken[row.tid, t.tid] for t in tasks)])

    def test_many_threads_in_little_memory(self):
        cpus = switches(*((n / 100, 0, "S", Task(1000 + n // 2, "brief") if n % 2 else GAME) for n in range(200_001)))
        row, = self.table(self.write("t.txt", "\n".join(cpus.lines) + "\n"), "--pid 10", self.within(65536))
        self.assertEqual(states(row), {"running": 1000, "sleeping": 1000})


class Profiles(Threads):
    def beside(self, cpus):
        """Thread 10 launches at 1 and 9 ms, and waits for the GPU from 2 to 7 ms."""
        profile = torch_profile.Profile(pid=10).kernel("a", 1000, 1100, 4000).kernel("b", 9000, 9100, 11000)
        profile.call("cudaStreamSynchronize", 2000, 7000)
        self.write("p.json", profile.text())
        self.write("t.txt", cpus.text())
        row, = self.table("t.txt -i p.json", f"--clock-offset pytorch={ZERO - torch_profile.BASE_NS}")
        return row

    def test_spinning_in_a_call_is_sync_and_being_preempted_in_it_is_not(self):
        row = self.beside(switches((0, 0, "R", GAME), (3, 0, "R+", HOG), (6, 0, "S", GAME), (12, 0, "S", IDLE)))
        self.assertEqual((row.jobs, states(row), row.preemptions, row.by_comm),
                         (2, {"running": 5, "sync": 2, "preempted": 3}, 1, "hog"))

    def test_a_stranger_with_the_same_tid_is_not_taken_for_the_thread(self):
        row = self.beside(switches((-5, 0, "R", Task(10, "kworker")), (-4, 0, "I", HOG), (20, 0, "S", IDLE)))
        self.assertEqual((row.comm, states(row), row.running_ns, row.preemptions),
                         ("python3", {"sync": 5, "host": 5}, None, None))

    def test_of_two_hosts_with_one_pid_neither_is_taken_for_the_traces(self):
        sources = torch_profile.save(self, *(torch_profile.Profile(pid=10, host=host).kernel(host, launch, launch + 100, 4000)
                                             for host, launch in (("one", 1000), ("two", 1200))))
        self.write("t.txt", switches((0, 0, "R", GAME), (12, 0, "S", IDLE)).text())
        rows = self.table("t.txt -i " + sources, f"--clock-offset pytorch={ZERO - torch_profile.BASE_NS}")
        self.assertEqual([states(row) for row in rows], [{"host": 3}] * 2)


class RealTrace(Threads):
    WINDOW = "--from 630660.288801 --to 630662.664769"

    def setUp(self):
        super().setUp()
        path = TOP / "../shared/data/traces/gpuvis-amdgpu-v7.dat"
        if not path.exists():
            self.skipTest("../shared/data is absent")
        shutil.copyfile(path, self.folder / "vr.dat")

    def test_the_render_thread_of_a_vr_game(self):
        row, = self.table("vr.dat", "--pid 25155 " + self.WINDOW)
        self.assertEqual((row.comm, row.preemptions, round(row.preempted_ns / MS, 2), row.by_comm.strip()),
                         ("RenderThread", 365, 3.78, "alsa-sink-HDMI"))
        self.assertEqual(sum(row[state + "_ns"] or 0 for state in STATES), 2_375_968 * US)
        document = json.loads(self.sh(f"grtrace report -i vr.dat --by thread --format json {self.WINDOW}").stdout)
        self.assertIn(365, [each["preemptions"] for each in document])
        self.assertRegex(self.sh("grtrace report -i vr.dat --by thread").stdout, r"25155 +RenderThread .* 3.78ms .* 365")

    def test_its_text_gives_the_same(self):
        def figures(source):
            return {row.tid: (states(row), row.preemptions, row.by_tid)
                    for row in self.table(source, "--comm '*' " + self.WINDOW)}

        wanted = figures("vr.dat")
        self.assertGreater(len(wanted), 50)
        for options in "-N", "-R", "-l", "":
            self.write("vr.txt", self.sh(f"trace-cmd report -t {options} -i vr.dat").stdout)
            self.assertEqual(figures("vr.txt"), wanted, options)

    def test_no_sleep_is_trusted_before_the_last_cpu_begins(self):
        row, = self.table("vr.dat", "--pid 25155 --to 630660.288800")
        self.assertEqual((row.sleeping_ns, row.preempted_ns), (0, 0))
        self.assertTrue(row.running_ns and row.unknown_ns)
