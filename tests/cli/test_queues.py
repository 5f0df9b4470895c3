# SPDX-License-Identifier: GPL-2.0
"""grtrace queues and timeline on a stored recording, against the programs' own log."""
import json
import re

import outputs
from host import TOP, HostTest

LOG = "v1-kfd/rocm/amd_log_204"
TRACE = "v1-kfd/trace.dat"


def values(rows, names):
    return [tuple(row[name] for name in names.split()) for row in rows]


class Stored(HostTest):
    def truth(self, op):
        return [row for row in self.log("v1-kfd") if row.op == op]

    def queues(self, arguments="-i v1-kfd"):
        return json.loads(self.sh(f"grtrace queues {arguments} --format json").stdout, object_hook=outputs.Row)

    def logged_ns(self, text):
        return [int(us) * 1000 for us in re.findall(rf"(\d+) us: .*{text}", self.read(LOG).decode())]


class Queues(Stored):
    def test_each_queue_is_listed_in_order_with_its_mqd(self):
        found, truths = self.queues(), self.truth("create")
        names = "pid gpu_id queue_id ring_base ring_size mqd_addr"
        self.assertEqual(values(found.queues, names), values(truths, names))
        self.assertEqual(values(found.queues, "existing state source"),
                         [(1, "destroyed", "kfd")] * 2 + [(0, "destroyed", "both")] * 2 + [(0, "failed", "kfd")])
        self.assertEqual(values(found.queues[2:4], "doorbell cp_hqd_pq_control"),
                         values(truths[2:4], "doorbell pq_control"))

    def test_creation_is_split_into_runtime_and_kernel(self):
        row, truth = self.queues().queues[2], self.truth("create")[2]
        self.assertEqual(row.create_ns, self.logged_ns("Created SWq")[0] - self.logged_ns("Number of")[0])
        self.assertTrue(0 < row.create_kernel_ns < truth.after_ns - truth.before_ns)
        self.assertEqual(row.create_runtime_ns, row.create_ns - row.create_kernel_ns)

    def test_dispatches_streams_and_totals(self):
        found = self.queues()
        self.assertEqual(values(found.dispatches, "number kernel dispatches grid workgroup"),
                         [(4, "gemm", 3, "1024x1x1", "256x1x1"), (4, "softmax", 2, "1024x1x1", "256x1x1")])
        waits = [b - a for a, b in zip(self.logged_ns("enqueued"), self.logged_ns("Dispatch Header"))]
        self.assertEqual([row.latency_max_ns for row in found.dispatches], [max(waits[:3]), max(waits[3:])])
        self.assertEqual([row.most_streams for row in found.queues[2:4]], [2, 1])
        self.assertEqual(values([found.totals], "user_queues existing_queues failed_creations mqd_init kcq_jobs"),
                         [(4, 2, 1, 2, 2)])
        self.assertNotIn("doorbell writes", self.sh("grtrace queues -i v1-kfd").stdout)
        self.assertIn("cannot see user doorbell writes", self.sh("grtrace queues -i v1-kfd/trace.dat").stdout)

    def test_either_source_works_alone_and_claims_nothing_of_the_other(self):
        trace, log = self.queues(f"-i {TRACE}"), self.queues(f"--amd-log {LOG}")
        self.assertEqual(values(trace.queues[2:4], "create_ns create_runtime_ns dispatches"),
                         [(row.create_kernel_ns, None, None) for row in self.queues().queues[2:4]])
        self.assertEqual(values(log.queues, "ring_base dispatches mqd_addr evictions"),
                         [(truth.ring_base, count, None, None) for truth, count in zip(self.truth("create")[2:], (0, 5))])
        self.assertEqual({name for name, value in log.totals.items() if value is not None},
                         {"user_queues", "dispatches"})

    def test_the_text_of_the_trace_and_a_repeated_input_give_the_same(self):
        self.write("text", self.sh(f"trace-cmd report -N -t {TRACE}").stdout)
        self.assertEqual(self.queues(f"-i text --amd-log {LOG}"), self.queues())
        self.assertEqual(self.queues("-i v1-kfd -i v1-kfd --amd-log v1-kfd/rocm").queues, self.queues().queues)

    def test_a_log_on_another_clock_is_not_joined_until_it_is_moved(self):
        self.write("late", re.sub(r"(\d+) us:", lambda m: f"{int(m[1]) + 10**9} us:", self.read(LOG).decode()))
        apart = self.queues(f"-i {TRACE} --amd-log late")
        self.assertEqual([row for row in apart.queues if row.joined_by], [])
        self.assertRegex("".join(apart.warnings), "do not overlap.*--clock-offset rocm=-")
        self.assertEqual(self.queues(f"-i {TRACE} --amd-log late --clock-offset rocm=-{10**12}"), self.queues())

    def test_pid_selects_and_every_column_is_documented(self):
        found, manual = self.queues(), (TOP / "man/grtrace-queues.1.md").read_text()
        for table in "queues", "evictions", "dispatches", "kcqs", "faults", "totals":
            text = self.sh(f"grtrace queues -i v1-kfd --format csv --table {table}").stdout
            self.assertEqual(outputs.rows(text), [found[table]] if table == "totals" else found[table])
            for column in text.splitlines()[0].split(","):
                self.assertIn(f"`{re.sub('cp_hqd_.*', 'cp_hqd_*', column)}`", manual)
        own = self.queues("-i v1-kfd --pid 188")
        self.assertEqual((own.queues, own.evictions, own.dispatches), (found.queues[:2], found.evictions[2:], []))

    def test_a_kernels_name_stays_text(self):
        name = '=cmd|"a,b"\x1b]0;x\x07'
        self.write("odd", self.read(LOG).decode().replace("gemm", name))
        for command in "queues", "timeline":
            self.assertNotRegex(self.sh(f"grtrace {command} --amd-log odd").stdout, "[\x1b\x07]")
        cell = outputs.rows(self.sh("grtrace queues --amd-log odd --format csv --table dispatches").stdout)[0].kernel
        self.assertRegex(cell, '^[^=].*cmd\\|"a,b"|^\'=cmd')

    def test_bad_requests_name_the_remedy(self):
        for arguments, status, words in [("queues -i v1-kfd --table kcqs", 2, "--format csv"),
                                         ("queues --amd-log v1-kfd.log.csv", 1, "AMD_LOG_LEVEL"),
                                         ("queues --amd-log plugins", 1, "amd_log"),
                                         ("timeline -i v1-kfd --clock-offset cpu=1.5", 2, "rocm=-1500000"),
                                         ("timeline -i v1-kfd --from 2 --to 1", 2, "after --to")]:
            self.assertIn(words, self.sh("grtrace " + arguments, status=status).stderr)

    def test_jobs_on_kcqs_are_counted_once_from_either_kind_of_event(self):
        count = len([row for row in self.log("stock-6.12") if row.ring.startswith("comp_")])
        for source, device in ("stock-6.12.dat", "grtrace-sim.0"), ("stock-6.12.tracefs.txt", None):
            found = self.queues(f"-i {source}")
            self.assertEqual((values(found.kcqs, "device ring jobs"), found.totals.kcq_jobs),
                             ([(device, "comp_1.0.0", count)], count))

    def test_a_real_log_has_its_queue(self):
        real = TOP.parent / "shared/data/rocm-logs/rocm-7.2.log"
        if not real.exists():
            self.skipTest(f"{real.name}, AMD's own log, is not here")
        [row] = self.queues("--amd-log " + self.write("real", real.read_bytes())).queues
        self.assertAlmostEqual(row.create_ns, 30.6e6, delta=0.05e6)


class Timeline(Stored):
    def rows(self, arguments=""):
        return outputs.rows(self.sh(f"grtrace timeline -i v1-kfd --format csv {arguments}").stdout)

    def test_every_record_of_both_sources_is_there_in_time_order(self):
        rows = self.rows()
        records = outputs.records(self.sh(f"trace-cmd report -N -t {TRACE}").stdout)
        self.assertEqual(list(rows[0]), ["time_ns", "source", "event", "pid", "detail"])
        self.assertEqual([row.time_ns for row in rows], sorted(row.time_ns for row in rows))
        self.assertEqual([row.time_ns for row in rows if row.source == "rocm"], self.logged_ns(""))
        self.assertEqual(sorted(row.time_ns for row in rows if row.source != "rocm"),
                         sorted(record.get("time_ns", record.stamp) for record in records))
        counts = outputs.rows(self.sh("grtrace timeline -i v1-kfd --format csv --stats-only").stdout)
        for count in counts:
            times = [row.time_ns for row in rows if (row.source, row.event) == (count.source, count.event)]
            self.assertEqual((count["count"], count.first_ns, count.last_ns), (len(times), times[0], times[-1]))
        self.assertEqual(sum(count["count"] for count in counts), len(rows))

    def test_window_pid_and_relative_time(self):
        rows, evict = self.rows(), self.truth("evict")[1]
        window = self.rows(f"--from {evict.before_ns}ns --to {evict.after_ns}ns --pid {evict.pid}")
        self.assertEqual([row.event for row in window], ["kfd_queue_unmap", "kfd_evict"] * 2)
        self.assertEqual([row.time_ns for row in self.rows("--relative --to 300ms")],
                         [row.time_ns - rows[0].time_ns for row in rows if row.time_ns - rows[0].time_ns <= 3e8])

    def test_a_log_larger_than_the_sorters_memory_comes_out_whole_from_a_pipe(self):
        count = 60000
        self.write("big", "".join(f":3:a.cpp :1 : {1000 + n * 7919 % count} us: [pid:7 tid: 0x1] {n} {'x' * 700}\n"
                                  for n in range(count)))
        text = self.sh("cat big | grtrace timeline --amd-log - --relative --format csv | cut -d ' ' -f 1").stdout
        self.assertEqual([(row.time_ns, row.detail) for row in outputs.rows(text)],
                         sorted((n * 7919 % count * 1000, n) for n in range(count)))


class KfdPlugin(Stored):
    def test_types_triggers_and_mqd_bits_are_decoded(self):
        text, truth = self.sh(f"trace-cmd report {TRACE}").stdout, self.truth("create")[3]
        self.assertRegex(text, rf"kfd_mqd: +op=init gen=gfx9 .*ring_base={truth.ring_base} ring_size=64KiB "
                               rf"doorbell={truth.doorbell} pipe_priority=2 queue_priority=11 .*NO_UPDATE_RPTR")
        self.assertRegex(text, r"kfd_restore: +trigger=userptr .* evicted=35.5ms")
        self.assertRegex(text, r"kfd_queue_create: +FAILED type=aql .*status=EINVAL")
