# SPDX-License-Identifier: GPL-2.0
"""Stock events of random machines against what their hardware did: every plain time is right, and every bound holds."""
import random
from collections import Counter, defaultdict

from machines import KERNELS, US, Machine
from stock import StockTest
from workloads import seeds

# The latency of an interrupt that is not missed, and the events that the model writes meanwhile.
SLACK_NS = 25 * US
WITH_FENCES = ["scheduler signal", "scheduler signal init"]
AMDGPU = ["scheduler signal amdgpu", "amdgpu signal"]


class Truth(StockTest):
    def check_time(self, row, name, true_ns):
        if row[name + "_ns"] is None:
            return
        error_ns, bound = row[name + "_ns"] - true_ns, row[name + "_bound"]
        if bound in (None, "upper"):
            self.assertGreaterEqual(error_ns, -SLACK_NS, (name, true_ns, row))
        if bound in (None, "lower"):
            self.assertLessEqual(error_ns, SLACK_NS, (name, true_ns, row))

    def check_wait(self, row, job, exact):
        """A wait is documented as a lower bound, which it is if its event or its fence's signal is missing."""
        if row.t_gpu_wait_ns is not None:
            error_ns = row.t_gpu_wait_ns - (job.released - job.blocked if job.blocked else 0)
            self.assertLessEqual(abs(error_ns) if exact else error_ns, SLACK_NS, row)

    def check(self, machine, recording, dropped=0, seed=None):
        """Returns each row with its job."""
        choose = random.Random(seed)
        lines = [text for text in machine.text(recording) if choose.random() >= dropped]
        rows, pairs = self.jobs_of(lines), []
        unseen = machine.unseen_batches(lines)
        for row in rows:
            times = [row[step] for step in ("submit_ns", "commit_ns", "end_ns", "complete_ns") if row[step]]
            job = machine.owners[times[0]]
            self.assertTrue(all(machine.owners[time] is job for time in times), row)
            self.assertIn(row.key, [(job.ctx, job.seqno)] + [row.key] * (row.ctx > 9 * 10**9))
            self.assertIn(row.pid, (None, job.entity.pid) + (0,) * job.entity.by_kernel, row)
            if (job.ctx, job.seqno) not in unseen:
                self.check_time(row, "t_exec", job.work)
            self.check_time(row, "t_queue", job.start - (row.commit_ns or 0))
            self.check_wait(row, job, exact=not dropped and "signal" in recording)
            pairs.append((row, job))
        if not dropped:
            self.assertEqual(len(rows), len(machine.jobs))
        self.assertGreater(sum(row.t_exec_ns is not None for row in rows), len(rows) * (0.7 if dropped else 0.9))
        return pairs

    def check_rows(self, pairs, same_row):
        """Jobs share a row if and only if @same_row gives them one value. No hardware ring runs two at once."""
        rows = {((row.device, row.ring), same_row(job)) for row, job in pairs}
        self.assertEqual(set(Counter(name for name, _ in rows).values()), {1}, rows)
        self.assertEqual(set(Counter(ring for _, ring in rows).values()), {1}, rows)
        turns = defaultdict(list)
        for row, job in pairs:
            turns[job.ring.number] += [(row.start_ns, row.end_ns)] * bool(row.start_ns)
        for times in map(sorted, turns.values()):
            self.assertEqual([pair for pair in zip(times, times[1:]) if pair[1][0] < pair[0][1]], [])

    def machines(self, kind, **options):
        for seed in seeds(1):
            for kernel in KERNELS:
                yield f"{seed} {kernel}", Machine(f"{seed} {kind} {kernel}", kind, kernel, 600, **options)

    def test_eight_gpus_get_a_row_for_each_ring_and_exact_times(self):
        for seed, machine in self.machines("server", gpus=8, batches=False):
            for recording in WITH_FENCES + AMDGPU[:1]:
                with self.subTest(seed=seed, recording=recording):
                    pairs = self.check(machine, recording)
                    self.check_rows(pairs, lambda job: job.ring.number)
                    self.assertEqual(len({row.device for row, _ in pairs if row.ring == "sdma0"}), 8)
                    # Only a job that was over before run_job() returned has a time that cannot be exact.
                    self.assertEqual([row for row, job in pairs if job.end > job.scheduled and
                                      (row.t_exec_ns is None or row.t_exec_bound)], [])

    def test_servers_with_batched_interrupts_and_dropped_events(self):
        for seed, machine in self.machines("server"):
            for recording in ["scheduler"] + WITH_FENCES + AMDGPU:
                for dropped in 0, 0.01:
                    with self.subTest(seed=seed, recording=recording, dropped=dropped):
                        pairs = self.check(machine, recording, dropped, seed)
                        if not dropped and "signal" in recording:
                            self.check_rows(pairs, lambda job: job.ring.number)
                        if not dropped and recording == AMDGPU[0]:
                            self.assertEqual([row.pid == 0 for row, _ in pairs],
                                             [job.entity.by_kernel for _, job in pairs])

    def test_fences_alone(self):
        for seed, machine in self.machines("server"):
            with self.subTest(seed=seed):
                self.check_rows(self.check(machine, "signal init"), lambda job: job.ring.number)

    def check_one_device(self, kind, same_row):
        for seed, machine in self.machines(kind):
            for recording in ["scheduler"] + WITH_FENCES:
                for dropped in 0, 0.01:
                    with self.subTest(seed=seed, recording=recording, dropped=dropped):
                        pairs = self.check(machine, recording, dropped, seed)
                        if not dropped and "signal" in recording:
                            self.check_rows(pairs, same_row)

    def test_hardware_rings_of_one_device_and_name_get_a_row_each(self):
        self.check_one_device("slots", lambda job: job.ring.number)

    def test_firmware_queues_share_a_row_and_their_times_are_bounds(self):
        self.check_one_device("firmware", lambda job: "engine")
