# SPDX-License-Identifier: GPL-2.0
"""explain follows kernels through their streams, and says what processes on one GPU cost each other."""
import csv
import gzip
import io
import json
import random

import torch_profile
from host import HostTest
from kfd_scenes import ns
from profiles import ProfileTest, call, kernel, table

US, MS = 1000, 1000_000
VICTIM, HOG = "h100/shared-gpu-victim.json.gz", "h100/shared-gpu-hog.json.gz"
AGENTS = ('"Node_Id","Logical_Node_Id","Agent_Type","Location_Id","Domain","Product_Name"\n'
          '4,4,"GPU",6400,0,"AMD Instinct MI300X"\n')


class Profile(torch_profile.Profile):
    delay = 1000000


class Explaining(HostTest):
    save = torch_profile.save

    def explain(self, source, options=""):
        found = json.loads(self.sh(f"grtrace explain -i {source} {options} --format json").stdout)
        self.assertEqual(sum(piece["duration_ns"] for piece in found["path"]), found["job"]["latency_ns"])
        return found

    def reasons(self, source, job):
        return {row["reason"]: row["duration_ns"] for row in self.explain(source, job)["reasons"]}

    def costs(self, source, options=""):
        """By victim and culprit. The report and both tables of explain must agree."""
        found = self.explain(source, options)
        self.assertEqual(self.summary(f"{source} {options}")["shared_gpus"], found["shared_gpus"])
        costs = {(row["pid"], row["by_pid"]): row["shared_ns"] for row in found["shared_gpus"] if row["shared_ns"]}
        others = [row for row in found["delays"] if row["by_pid"] not in (None, row["pid"])]
        for column in "shared_ns", "delay_ns":
            self.assertEqual({(row["pid"], row["by_pid"]): row[column] for row in others}, costs)
        return costs


class Streams(Explaining):
    def test_a_first_job_that_waited_for_unseen_work_is_not_the_slowest(self):
        source = self.save(Profile().kernel("first", 0, 5000, 5010).kernel("long", 1, 5010, 5500))
        self.assertEqual(self.explain(source)["job"]["name"], "long")

    def test_a_deep_queue_is_summed_by_name_in_a_short_text(self):
        profile = Profile()
        for n in range(1001):
            profile.kernel(["gemm", "relu"][n % 2], 0, 5 + 10 * n, 5 + 10 * n + [9, 2][n % 2])
        source = self.save(profile)
        found = self.explain(source, "1:1001")
        self.assertEqual(self.reasons(source, "1:1001"), {"queue": 9997 * US, "launch": 8 * US, "exec": 9 * US})
        self.assertEqual([(row["name"], row["jobs"], row["duration_ns"]) for row in found["ahead"]],
                         [("gemm", 500, 4500 * US), ("relu", 500, 1000 * US)])
        text = self.sh(f"grtrace explain 1:1001 -i {source}").stdout
        self.assertIn("is queued behind 1000 jobs", text)
        self.assertLess(text.count("\n"), 35)
        self.assertNotIn("Which process delayed which", text)

    def test_the_default_is_not_the_end_of_the_queue(self):
        profile = Profile().kernel("a", 0, 5, 10).kernel("long", 1, 10, 500).kernel("b", 2, 500, 510)
        self.assertEqual(self.explain(self.save(profile))["job"]["name"], "long")

    def test_an_event_is_followed_into_the_other_streams_queue(self):
        profile = Profile().kernel("first", 0, 5, 100).kernel("producer", 2, 100, 300)
        profile.wait(6, 9, 7, profile.call("cudaEventRecord", 4)).kernel("consumer", 10, 303, 350, stream=9)
        self.assertEqual([(piece["chain"], piece["by_name"], piece["duration_ns"], piece["kind"])
                          for piece in self.explain(self.save(profile), "2:1")["path"]],
                         [("2:1 fence > 1:2 queue > 1:1 exec", "first", 90 * US, "measured"),
                          ("2:1 fence > 1:2 exec", "producer", 200 * US, "measured"),
                          ("2:1 launch", None, 3 * US, "measured"), ("2:1 exec", "consumer", 47 * US, "measured")])

    def test_a_wait_with_no_event_is_inferred_only_if_the_other_streams_end_released_it(self):
        for start, expected in (303, ("queue", "inferred", 290 * US)), (400, ("launch", "measured", 390 * US)):
            profile = Profile().kernel("producer", 0, 5, 300).kernel("consumer", 10, start, 450, stream=9)
            first = self.explain(self.save(profile), "2:1")["path"][0]
            self.assertEqual((first["reason"], first["kind"], first["duration_ns"]), expected)

    def test_a_real_consumer_waits_for_its_producer(self):
        # The times of both are the first lines of h100/cupti-streams.csv.
        self.assertEqual(self.reasons("v2-cuda-streams.tar.gz", "2:1"),
                         {"fence": 174358398232 - 174355548941, "launch": 174358402200 - 174358398232,
                          "exec": 174358848097 - 174358402200})


class Evictions(ProfileTest):
    def test_an_eviction_counts_for_the_kernel_that_executes_and_for_the_one_that_is_queued(self):
        self.profile("two", "200", kernel_trace=[kernel(1, 12.25, 12.875), kernel(2, 12.875, 13)],
                     hip_api_trace=[call("hipLaunchKernel", 11, 12.125, 12.2), call("hipLaunchKernel", 12, 12.375, 12.4)])
        for seqno, expected in (1, dict(launch=0.125, evicted=0.25, exec=0.375)), (2, dict(queue=0.25, evicted=0.25, exec=0.125)):
            job = self.rows("report --jobs -i run.txt -i two")[seqno - 1]
            rows = self.rows(f"explain {job.ctx}:{seqno} -i run.txt -i two --table reasons")
            self.assertEqual({row.reason: row.duration_ns for row in rows}, {key: ns(value) for key, value in expected.items()})
        self.assertEqual([(row.cause, row.evicted_ns) for row in self.rows("explain -i run.txt -i two --table delays")
                          if row.evicted_ns], [("evicted", ns(0.5))])


def steady(pid, durations, period=20000, late=(), **where):
    """A kernel every @period us, which starts 10 us after its launch, or 1010 us if its number is in @late."""
    profile = Profile(pid)
    for n, duration in enumerate(durations):
        start = n * period + (1010 if n in late else 10)
        profile.kernel("work", n * period, start, start + duration, **where)
    return profile


def hog(pid, begin, end, **where):
    return Profile(pid).kernel("hog", begin - 1, begin, end, **where)


def time_sliced(queues, turn=2000):
    """Runs the processes' queues in turns. Returns their profiles, and the time that each lost to each."""
    profiles, lost, now, started = {pid: Profile(pid) for pid in queues}, {}, 0, {}
    queues = {pid: [[*work] for work in queue] for pid, queue in queues.items()}
    while any(queues.values()):
        now = max(now, min(queue[0][0] for queue in queues.values() if queue))
        for pid, queue in queues.items():
            began = now
            while queue and queue[0][0] <= now < began + turn:
                launch, name, left = queue[0]
                started.setdefault(pid, now)
                step = min(left, began + turn - now)
                now, queue[0][2] = now + step, left - step
                if step == left:
                    profiles[pid].kernel(name, queue.pop(0)[0], started.pop(pid), now)
            for other, waiting in queues.items():
                if other != pid and waiting and waiting[0][0] < now:
                    lost[other, pid] = lost.get((other, pid), 0) + (now - max(began, waiting[0][0])) * US
    return profiles.values(), lost


class SharedGpu(Explaining):
    def test_processes_of_two_containers_may_have_one_pid(self):
        hog = gzip.decompress(self.read(HOG)).replace(b'id": 1589', b'id": 1588')
        found = self.explain(f"{VICTIM} -i {self.write('hog.json', hog)}")["shared_gpus"]
        self.assertCountEqual([(row["comm"], row["by_comm"], round(row["shared_ns"] / MS)) for row in found],
                              [("python3", "python3#2", 251), ("python3#2", "python3", 304)])

    def test_the_real_pair(self):
        costs = self.costs(f"{VICTIM} -i {HOG}")
        self.assertAlmostEqual(costs[1588, 1589], 251 * MS, delta=2 * MS)
        # Its five products took 132.3 ms for 73.4, and started 9.3 ms late in all.
        self.assertAlmostEqual(costs[1589, 1588], 304 * MS, delta=2 * MS)
        self.assertEqual(self.costs(f"{VICTIM} -i {HOG}", "--pid 1588"), {(1588, 1589): costs[1588, 1589]})
        for command in "report", "explain":
            self.assertIn("  On GPU 0, python3 (1588) lost about 251ms to python3 (1589).",
                          self.sh(f"grtrace {command} -i {VICTIM} -i {HOG}").stdout.splitlines()[:17])

    def test_the_real_pair_whose_hog_never_ran_alone(self):
        def latencies(name):
            lines = list(csv.reader(io.StringIO(self.read(f"h100/cupti-{name}.csv").decode())))
            calls = {line[3]: int(line[5]) for line in lines if line[0] == "call"}
            return [int(line[6]) - calls[line[3]] for line in lines if line[0] == "kernel"]

        alone, costs = sorted(latencies("alone"))[100], self.costs("v2-cuda-shared.tar.gz")
        self.assertAlmostEqual(costs[1570, 1578] / (sum(latencies("victim")) - 600 * alone), 1, delta=0.03)
        # The hog's kernels are twenty times as long. The estimate lacks the switches between the two.
        self.assertAlmostEqual(costs[1578, 1570] / (sum(latencies("hog")) - 200 * alone), 0.9, delta=0.15)

    def test_one_profile_blames_nobody(self):
        self.assertEqual(self.costs(VICTIM), {})
        self.assertEqual({job["t_exec_bound"] for job in self.jobs(VICTIM)}, {None})

    def test_slower_kernels_lose_their_excess_and_the_hog_its_half(self):
        source = self.save(steady(1, [3000] * 5 + [6000] * 4), hog(2, 95000, 175000))
        self.assertEqual(self.costs(source), {(1, 2): 12 * MS, (2, 1): 12 * MS})
        self.assertEqual(self.reasons(source, "1:6"), {"launch": 10 * US, "shared": 3 * MS, "exec": 3 * MS})
        self.assertEqual([(job["t_exec_bound"], job["t_queue_bound"]) for job in self.jobs(f"{source} --pid 1")],
                         [(None, None)] * 5 + [("upper", None)] * 4)

    def test_short_kernels_keep_their_duration_and_start_late(self):
        source = self.save(steady(1, [100] * 9, late=range(5, 9)), hog(2, 95000, 175000))
        self.assertEqual(self.costs(source), {(1, 2): 4 * MS, (2, 1): 400 * US})

    def test_a_process_at_another_time_or_on_another_gpu_is_not_blamed(self):
        slowed = steady(1, [3000] * 5 + [6000] * 4)
        for other in hog(2, 200000, 300000), hog(2, 95000, 175000, device=1):
            self.assertEqual(self.costs(self.save(slowed, other)), {})

    def test_overlap_alone_is_no_proof(self):
        for victim in steady(1, [3000] * 9), steady(1, [6000] * 4, period=7000):
            self.assertEqual(self.explain(self.save(victim, hog(2, 1, 95000)))["shared_gpus"], [])

    def test_a_process_that_ran_undisturbed_is_on_another_gpu(self):
        other = Profile(2).kernel("k", 0, 10010, 19010)
        for n in range(5, 9):
            other.kernel("k", n * 20000 - 10, n * 20000, n * 20000 + 9000)
        self.assertEqual(self.costs(self.save(steady(1, [3000] * 5 + [6000] * 4), other)), {})

    def test_a_bystander_on_another_gpu_0_is_not_blamed(self):
        source = self.save(steady(1, [3000] * 8 + [6000] * 4), hog(2, 155000, 235000), hog(3, 95000, 190000))
        self.assertEqual(set(self.costs(source)), {(1, 2), (2, 1)})

    def test_a_real_training_run_beside_its_shifted_copy_is_on_another_gpu(self):
        real = "h100/training-10-steps.json.gz"
        for shift in 37, 58, 2500, 61000:
            copy = json.loads(gzip.decompress(self.read(real)))
            copy["baseTimeNanoseconds"] += shift * US
            for event in copy["traceEvents"]:
                event["pid"] = 2000 if event.get("pid") == 1137 else event.get("pid")
            found = self.summary(f"{real} -i {self.write('copy.json', json.dumps(copy))}")
            self.assertEqual((len(found["devices"]), len(found["processes"]), found["shared_gpus"]), (1, 2, []), shift)

    def test_an_overlap_on_an_identified_gpu_is_listed_with_no_loss_unless_kernels_were_slower(self):
        def run(pid, *times):
            (self.folder / str(pid)).mkdir(exist_ok=True)
            self.write(f"{pid}/{pid}_agent_info.csv", AGENTS)
            self.write(f"{pid}/{pid}_kernel_trace.csv", table("kernel_trace", *(
                kernel(n, begin, end, tid=pid) for n, (begin, end) in enumerate(times, 1))))
            self.write(f"{pid}/{pid}_hip_api_trace.csv", table("hip_api_trace", *(
                call("hipLaunchKernel", 10 + n, begin, end, pid=pid, tid=pid) for n, (begin, end) in enumerate(times, 1))))

        run(300, (10, 20))
        # Side by side, a kernel of 1 s takes as long as ever, or a quarter longer.
        for end, lost in (13, None), (13.25, ns(0.25)):
            run(200, (1, 2), (3, 4), (12, end))
            self.assertEqual([(row["shared_ns"], row["overlap_ns"]) for row in self.summary("200 -i 300")["shared_gpus"]
                              if row["pid"] == 200], [(lost, ns(end - 12))])

    def test_streams_of_one_process_do_not_share(self):
        source = self.save(steady(1, [3000] * 5 + [6000] * 4).kernel("hog", 94000, 95000, 175000, stream=9),
                           hog(2, 300000, 400000))
        self.assertEqual(self.costs(source), {})
        self.assertEqual({job["t_exec_bound"] for job in self.jobs(source)}, {None})

    def test_simulated_time_slicing_of_deep_queues_gives_the_true_losses(self):
        chance = random.Random(1)
        sizes = [30, 70, 450, 3100]
        for count in 2, 3:
            queues = {pid: [(begin, f"k{size}", size) for begin in (pid * 400000, 2000000 + pid * 700)
                            for size in chance.choices(sizes, k=200)] for pid in range(1, count + 1)}
            profiles, lost = time_sliced(queues)
            costs = self.costs(self.save(*profiles))
            self.assertEqual(set(costs), set(lost))
            for pair, true_ns in lost.items():
                self.assertAlmostEqual(costs[pair] / true_ns, 1, delta=0.1, msg=(count, pair))

    def test_one_jobs_culprits_include_what_the_jobs_ahead_of_it_lost(self):
        victim = steady(1, [3000] * 5)
        for n in range(4):
            victim.kernel("work", 100000, 100010 + 6000 * n, 106010 + 6000 * n)
        source = self.save(victim, hog(2, 95000, 175000))
        self.assertEqual(self.costs(source)[1, 2], 12 * MS)
        self.assertEqual([(row["delay_ns"], row["shared_ns"], row["bound"]) for row in self.explain(source, "1:9")["culprits"]
                          if row["by_pid"] == 2], [(12 * MS, 3 * MS, "estimate")])
