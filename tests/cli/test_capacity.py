# SPDX-License-Identifier: GPL-2.0
"""The limits that grtrace-inputs(7) states: so many are read, and one more is refused with a remedy."""
import json
import os
import re

import outputs
import scenes
from host import TOP, HostTest
from kfd_scenes import Queue, record, text
from scenes import Job
from stock import line, new_done, new_job


def ring_each(count, **names):
    return scenes.text([Job(n, n + 1, n + 1, n + 1, n + 2, n + 2, **{key: name + str(n) for key, name in names.items()})
                        for n in range(count)], steps=False)


def repeated(lines, count, mark):
    """@lines again and again, with a new number in place of @mark each time."""
    pieces = text(lines).split(str(mark))
    return "".join(str(n).join(pieces) for n in range(1, count + 1))


class Capacity(HostTest):
    def stated(self, things):
        return int(re.search(rf"^\| {things}[^|]*\| ([\d,]+)", (TOP / "man/grtrace-inputs.7.md").read_text(),
                             re.M | re.I)[1].replace(",", ""))

    def check_refused(self, command, things, most):
        done = self.sh(f"grtrace {command}", status=1)
        self.assertRegex(done.stderr, rf"^grtrace: error: the input has more than {most} {things}.* limit; \w.*\n$")
        self.assertEqual(done.stdout, "")

    def check(self, things, command, make, passes=True):
        most = self.stated(things)
        if passes:
            self.sh(f"grtrace {command} {self.write('in', make(most))} > /dev/null")
        self.check_refused(f"{command} {self.write('in', make(most + 1))}", things, most)

    def test_rings(self):
        self.check("rings", "report -i", lambda count: ring_each(count, ring="r"))
        self.check("rings", "report -i", lambda count: "".join(
            line(n, new_job("queue", 2 * n, 1, ring=f"r{n}")) for n in range(count)))

    def test_devices(self):
        self.check("devices", "explain -i", lambda count: ring_each(count, device="d"))
        self.check("devices", "report -i", lambda count: "".join(
            line(n, new_job("queue", 2 * n, 1, device=f"d{n}")) for n in range(count)))

    def test_stock_jobs_in_flight_unless_the_trace_has_no_ends_at_all(self):
        most = self.stated("stock jobs in flight")
        # Keys that far apart must not all meet in one bucket.
        queued = repeated([(0, line(1, new_job("queue", 5, "#0000")).rstrip())], most + 1, "#")
        self.assertEqual(self.summary(self.write("in", queued))["jobs"], most + 1)
        self.write("in", queued + line(2, new_done(5, 10000)))
        self.check_refused("report -i in", "stock jobs in flight", most)

    def test_pairs_of_processes(self):
        most = self.stated("pairs of processes")
        count = int((2 * most)**0.5) + 2
        self.write("in", scenes.text([Job(n, 1, 1, n + 1, n + 2, n + 2, pid=n + 1) for n in range(count)], steps=False))
        self.check_refused("explain -i in --table delays", "pairs of processes", most)
        self.sh("grtrace explain -i in --table delays --pid 1000")
        # The last process waited longest, for all the others.
        found = json.loads(self.sh("grtrace explain 5:9 -i in --format json").stdout)
        self.assertEqual(sum(row["pid"] == count and row["cause"] == "job" for row in found["delays"]), count - 1)
        self.assertIn(f"the {count - len({row['pid'] for row in found['delays']})} that waited least",
                      " ".join(found["warnings"]))

    def test_thousands_of_short_processes_are_joined_to_their_logs(self):
        for ns_pid in None, 1:
            workers = [[Queue(n, pid, ns_pid) for n in range(4)] for pid in range(1000, 5000)]
            queues = [(at + 1 + n / 10, queue) for at, own in enumerate(workers) for n, queue in enumerate(own)]
            self.write("in", text([line for at, queue in queues for line in queue.create(at) + queue.destroy(at + 0.5)]))
            self.write("log", text([line for at, queue in queues for line in queue.logged(at)]))
            rows = outputs.rows(self.sh("grtrace queues -i in --amd-log log --format csv").stdout)
            self.assertEqual([(row.pid, row.joined_by) for row in rows], [(queue.pid, "address") for _, queue in queues])

    def test_text_shows_the_largest_rows_of_a_long_table(self):
        self.write("in", scenes.text([Job(n, n * 9000, n * 9000, n * 9000, n * 9001 + 1, n * 9001 + 1, pid=n)
                                      for n in range(1, 1001)], steps=False))
        table = self.sh("grtrace report -i in").stdout.split("\nProcesses\n")[1].split("\n\n")[0].splitlines()
        self.assertEqual([line.split()[0] for line in table[1:-1]], [str(pid) for pid in range(1000, 960, -1)])
        self.assertIn("and 960 more", table[-1])
        queue = Queue()
        self.write("log", text(queue.logged(1), [line for n in range(1, 51) for step in range(n) for line in (
            queue.says(1 + n + step / 100, f"ShaderName : k{n}") + queue.launch(1.001 + n + step / 100))]))
        self.assertEqual(re.findall(r" k(\d+)\n", self.sh("grtrace queues --amd-log log").stdout),
                         [str(n) for n in range(50, 10, -1)])

    def test_queues_at_once(self):
        queue = Queue(queue_id=777)
        self.check("queues at once", "queues -i", lambda count: repeated(
            queue.event(1, "queue_create", f"{queue.name} {queue.shape}"), count, 777), passes=False)

    def test_queues_in_a_trace_and_in_a_log(self):
        queue = Queue()
        life = text(queue.event(1, "queue_create", f"{queue.name} {queue.shape}") + queue.destroy(2))
        self.check("queues", "queues -i", lambda count: life * count, passes=False)
        self.check("queues", "queues --amd-log", lambda count: text(queue.logged(1)) * count)

    def test_evictions_at_once(self):
        self.check("evictions at once", "queues -i", lambda count: repeated(Queue(pid=777).evict(1), count, 777))

    def test_compute_rings(self):
        self.check("compute rings", "queues -i", lambda count: ring_each(count, ring="comp_"))

    def tsg_event(self, name, key):
        stored = re.search(rf"{name}: +(.*)", self.sh("trace-cmd report -N v1-tsgs.dat").stdout)[1]
        return record(1, 7, name, re.sub(r"key=\d+", f"key={key}", stored))

    def test_tsgs(self):
        made = self.tsg_event("grtrace_tsg_init", "#")
        self.check("TSGs", "queues -i", lambda count: repeated(made, count, "#"), passes=False)

    def test_ends_that_name_no_tsg(self):
        most = self.stated("pairs of a TSG")
        self.write("in", repeated(self.tsg_event("grtrace_tsg_init", "#"), 2048, "#") +
                   text(self.tsg_event("grtrace_tsg_destroy", 0)) * (most // 2048 + 1))
        self.check_refused("queues -i in", "pairs of a TSG", most)

    def test_processes_in_a_log(self):
        self.check("processes with", "queues --amd-log", lambda count: repeated(Queue(pid=777).logged(1), count, 777))

    def test_queues_of_a_log_that_all_fit_those_of_the_trace(self):
        self.write("in", repeated(Queue(pid=777, ns_pid=1).create(1), 8000, 777))
        self.write("log", text(Queue(pid=1).logged(1)) * 10000)
        self.check_refused("queues -i in --amd-log log", "pairs of queues", self.stated("pairs of queues"))

    def test_time_follows_the_number_of_files(self):
        log = text(Queue(pid=777777).logged(1))
        profile = "Kernel_Name,Dispatch_Id,Process_Id,Start_Timestamp,End_Timestamp\nk,1,777777,5000000001,5000000007\n"
        for option, name, content in [("--amd-log", "amd_log_{}", log),
                                      ("--rocprof", "{}_kernel_trace.csv", profile)]:
            (self.folder / option[2:]).mkdir()
            seconds = []
            for first, count in (0, 3000), (3000, 24000):
                for n in range(first + 1000, count + 1000):
                    self.write(f"{option[2:]}/{name.format(n)}", content.replace("777777", str(n)))
                before = sum(os.times()[2:4])
                done = self.sh(f"grtrace queues {option} {option[2:]} --format json")
                seconds.append(sum(os.times()[2:4]) - before)
                self.assertEqual(len(set(re.findall(r'"pid": ?(\d+)', done.stdout))), count)
            # Eight times the files took about 50 times as long when each was compared with all others.
            self.assertLess(seconds[1], 20 * seconds[0])
