# SPDX-License-Identifier: GPL-2.0
"""Trace text in every layout and order. layouts.tar.xz has what the real programs printed."""
import json
import random
import re
import tarfile

import outputs
from stock import StockTest, fence, line, new_done, new_job, without

DURATIONS = "ctx", "seqno", "t_sched_ns", "t_queue_ns", "t_exec_ns", "latency_ns", "state"
OWN = r"grtrace_\w+:"


def durations(jobs):
    return [tuple(job[name] for name in DURATIONS) for job in jobs]


class Layouts(StockTest):
    def setUp(self):
        super().setUp()
        with tarfile.open(self.folder / "layouts.tar.xz") as archive:
            for member in archive:
                self.write(member.name, archive.extractfile(member).read())

    def text_lines(self, name):
        return self.read(name).decode().splitlines(keepends=True)

    def completions(self, name):
        """The durations that the kernel wrote, read here with no help from grtrace."""
        fields = [dict(re.findall(r"(\w+)=(\d+)", text)) for text in self.text_lines(name) if "job_complete:" in text]
        self.assertEqual(len(fields), 4)
        return [(*(int(job[name]) for name in DURATIONS[:-1]), "complete") for job in fields]

    def timeline(self, source):
        return outputs.rows(self.sh(f"grtrace timeline --format csv -i {source}").stdout)

    def refusal(self, source):
        return self.sh(f"grtrace report -i {source}", status=1).stderr


class Columns(Layouts):
    def test_each_option_of_tracefs(self):
        stock = durations(self.jobs_of(without(self.text_lines("trace-cmd.txt"), OWN)))
        for name in "plain", "tgid", "noirq", "per-cpu", "latency", "latency-per-cpu", "verbose":
            self.assertEqual(durations(self.jobs(f"{name}.txt")), self.completions("trace-cmd.txt"), name)
            jobs = self.jobs_of(without(self.text_lines(f"{name}.txt"), OWN))
            self.assertEqual({(job.pid, job.comm) for job in jobs},
                             {(187, "grtrace-" if "latency" in name else "grtrace-sim")})
            self.assertEqual(len(jobs), 4)
            for found, exact in zip(durations(jobs), stock):
                for found_ns, exact_ns in zip(found[2:-1], exact[2:-1]):
                    self.assertAlmostEqual(found_ns, exact_ns, delta=1000, msg=name)

    def test_trace_cmds_latency_format(self):
        jobs = self.jobs_of(without(self.sh("trace-cmd report -N -l -t stock-7.3.dat").stdout.splitlines(True), OWN))
        expected = self.jobs(self.stock_dat("stock-7.3"))
        self.assertEqual(jobs, [{**job, "comm": job.comm[:8].strip()} for job in expected])

    def test_each_choice_of_perfs_columns(self):
        stock = durations(self.jobs_of(without(self.text_lines("perf-default.txt"), OWN)))
        named = 214, "grtrace-sim"
        for name, owner in [("callchains", named), ("all", named), ("all-but-cpu", named), ("tid", named),
                            ("symbols", named), ("plugin", named), ("latency", (214, "grtrace-")),
                            ("no-comm", (214, None)), ("no-tid", (None, None)), ("comm-only", (None, None)),
                            ("time-only", (None, None))]:
            jobs = self.jobs(f"perf-{name}.txt")
            self.assertEqual(durations(jobs), self.completions("perf-default.txt"), name)
            self.assertEqual({job.comm for job in jobs}, {"grtrace-sim"}, name)
            jobs = self.jobs_of(without(self.text_lines(f"perf-{name}.txt"), OWN))
            self.assertEqual((durations(jobs), {(job.pid, job.comm) for job in jobs}), (stock, {owner}), name)
        [job] = self.jobs("perf-no-cpu.txt")
        self.assertEqual((job.pid, job.comm, job.t_exec_ns), (3100, "game:cs0", 2_000_000))

    def test_a_missing_column_is_named(self):
        for name, remedy in [("perf-no-time", "-F +time"), ("perf-no-event", "-F +event"),
                             ("perf-no-fields", "-F +trace"), ("nocontext", "options/context-info")]:
            self.assertIn(remedy, self.refusal(f"{name}.txt"))

    def test_a_name_is_not_taken_for_a_column(self):
        event = new_job("queue", 5, 1)
        for comm in "1.000000: a:bc:", "a-1 0d... 5us: ", "1) | a();", "b [001]", "Web Content 7", "draw-2":
            for text in line(0, event, f"{comm}-12"), f"{comm:>16}    12   100.000000: gpu_scheduler:{event}\n":
                [job] = self.jobs_of([text])
                self.assertEqual((job.pid, job.comm, job.submit_ns), (12, comm.strip(), 100 * 10**9), text)
        for head in f"{'Web Content 7':>16}", "draw-2 [001]", f"{':-1':>16}    -1 [001]":
            self.assertIsNone(self.jobs_of([f"{head}   100.000000: gpu_scheduler:{event}\n"])[0].pid, head)


class Order(Layouts):
    def test_two_lines_that_changed_places(self):
        self.assertEqual([(job.t_queue_ns, job.t_exec_ns) for job in self.jobs("out-of-order.txt")],
                         [(0, 2_000_000), (1_900_000, 1_000_000)])

    def test_any_order_gives_the_ordered_files_result(self):
        for lines in self.lines("stock-7.3"), self.stock_lines("stock-6.12"), self.lines("v1-kfd/trace"):
            commands = "report --format json", "timeline", "queues"
            self.write("text", "".join(lines))
            expected = [outputs.without_inputs(self.sh(f"grtrace {command} -i text", status=(0, 1)).stdout)
                        for command in commands]
            by_cpu = sorted(lines, key=lambda text: re.search(r"\[\d{3}\]", text)[0])
            for mixed in lines[::-1], by_cpu, random.Random(1).sample(lines, len(lines)):
                self.write("text", "".join(mixed))
                for source in "{} -i text", "cat text | {} -i -":
                    self.assertEqual([outputs.without_inputs(self.sh(source.format(f"grtrace {command}"), status=(0, 1)).stdout)
                                      for command in commands], expected)

    def test_a_long_reversed_file_with_equal_times(self):
        lines = []
        for n in range(1, 12001):
            lines += [line(10 * n, new_job("queue", 5, n)), line(10 * n, new_job("run", 5, n)),
                      line(10 * n + 7, new_done(5, n))]
        self.write("text", "".join(lines[::-1]))
        jobs = outputs.rows(self.sh("cat text | grtrace report --jobs --format csv -i -").stdout)
        self.assertEqual(durations(jobs), [(5, n, 0, 0, 7000, 7000, "complete") for n in range(1, 12001)])

    def test_a_file_in_order_needs_no_temporary_file(self):
        self.write("text", "".join(line(n, fence("destroy", 5, n)) for n in range(40000)))
        self.assertEqual(self.sh("TMPDIR=/absent grtrace timeline --from 100.039 -i text").stderr, "")

    def test_the_header_of_each_cpus_file_counts_once(self):
        for name in "per-cpu.txt", "latency-per-cpu.txt":
            self.write("text", self.read(name).replace(b"73/73", b"73/80"))
            self.assertEqual(self.summary("text")["quality"]["lost_events"], 7)


class LastLine(Layouts):
    def result(self, text):
        done = self.sh(f"grtrace report --jobs --format csv -i {self.write('text', text)}")
        return done.stdout, done.stderr

    def test_a_complete_one_is_read(self):
        for name in "perf-no-cpu.txt", "out-of-order.txt", "plain.txt", "perf-callchains.txt", "graph-abstime.txt":
            text = self.read(name).decode()
            self.assertEqual(self.result(text.rstrip()), self.result(text), name)
        lines = [*self.text_lines("plain.txt"), *self.lines("v1-record")[-1:]]
        for last in "job_complete", "job_end", "process_job", "fence_signaled", "grtrace: end":
            text = "".join(lines[:max(i for i, text in enumerate(lines) if last in text) + 1])
            self.assertEqual(self.result(text.rstrip()), self.result(text), last)

    def test_a_cut_sequence_number_ends_no_other_job(self):
        start = "".join(line(n, new_job("queue", 5, n)) + line(n, new_job("run", 5, n)) for n in (1, 12))
        for last in fence("signaled", 5, 12), "drm_sched_job_done: fence=5:12":
            jobs, warnings = self.result(start + line(50, last)[:-2])
            self.assertEqual(jobs, self.result(start)[0])
            self.assertIn("last line has no end", warnings)

    def test_no_cut_gives_a_wrong_value(self):
        for name, event in ("plain.txt", "job_complete"), ("perf-symbols.txt", "job_complete"), ("perf-plugin.txt", "job_end"):
            lines = self.text_lines(name)
            at = max(i for i, text in enumerate(lines) if event in text)
            start = "".join(lines[:at])
            allowed = self.result(start)[0], self.result(start + lines[at])[0]
            for end in *range(1, len(lines[at]), 17), *range(len(lines[at]) - 14, len(lines[at])):
                self.assertIn(self.result(start + lines[at][:end])[0], allowed, lines[at][:end])


class Calls(Layouts):
    def calls(self, source):
        return [row for row in self.timeline(source) if row.event == "function_graph"]

    def details(self, *lines):
        return [row.detail for row in self.calls(self.write("text", "\n".join(lines) + "\n"))]

    def test_each_call_has_a_row_at_its_start(self):
        self.assertEqual([(row.time_ns, row.pid, row.detail) for row in self.calls("function-graph.txt")], [
            (200_000_100_000, 500, "kfd_ioctl duration_ns=401000"),
            (200_000_101_000, 500, "kfd_ioctl_create_queue <- kfd_ioctl duration_ns=399000"),
            (200_000_110_000, 500, "pqm_create_queue <- kfd_ioctl_create_queue duration_ns=300000")])

    def test_each_call_is_a_slice_in_perfetto(self):
        for options, names in ("", 3), ("--from 200.00045", 2), ("--comm 'python*' --to 200.0001", 1):
            events = json.loads(self.sh(f"grtrace export -i function-graph.txt {options} -o -").stdout)["traceEvents"]
            self.assertEqual([(event["pid"], event["name"], event["dur"]) for event in events if event.get("cat") == "function"],
                             [(500, "kfd_ioctl", 401), (500, "kfd_ioctl_create_queue", 399), (500, "pqm_create_queue", 300)][:names])

    def test_a_call_with_no_time_has_no_slice(self):
        self.assertIn('"function"', self.sh("grtrace export -i graph-abstime.txt -o -").stdout)
        self.assertNotIn('"function"', self.sh("grtrace export -i graph-default.txt -o -", status=(0, 1)).stdout)

    def test_relative_times_do_not_count_from_a_call_with_no_time(self):
        self.assertEqual(self.sh("grtrace report --jobs --relative -i graph-default.txt").stdout.count(" 0.000000 "), 1)

    def test_every_form_gives_the_durations_that_the_kernel_printed(self):
        found = re.findall(r"([\d.]+) us +\| +(?:} /\* )?([\w.]+)", self.read("graph-tail-nocpu.txt").decode())
        expected = sorted((name, round(float(us) * 1000)) for us, name in found)
        self.assertGreater(len(expected), 30)
        sources = ["graph.dat", *(f"graph-{name}.txt" for name in (
            "default", "bare", "abstime", "abstime-proc", "latency", "overrun", "tail-nocpu"))]
        for n, options in enumerate(("", "-N", "-R", "-l", "-O fgraph:depth -O fgraph:tailprint")):
            sources.append(self.write(f"{n}.txt", self.sh(f"trace-cmd report {options} graph.dat").stdout))
        sources.append(self.write("pasted", re.sub(" +", " ", self.read("graph-abstime-proc.txt").decode())))
        for source in sources:
            self.assertEqual(sorted((row.detail.split()[0], int(row.detail.split("=")[1]))
                                    for row in self.calls(source)), expected, source)
        self.assertEqual(sorted(row.detail for row in self.calls("graph-noduration.txt")),
                         sorted(row.detail.split(" duration")[0] for row in self.calls("graph.dat")))

    def test_arguments_which_linux_7_prints(self):
        text, dat = ({(row.time_ns // 1000, row.pid, row.detail) for row in self.calls(f"graph-7.3.{suffix}")}
                     for suffix in ("txt", "dat"))
        self.assertEqual(text, dat)
        self.assertIn((15_738_358, 163, "drm_sched_job_init duration_ns=985819"), text)

    def test_text_that_is_quoted_in_a_mail(self):
        for name in "plain.txt", "graph-abstime-proc.txt":
            lines = self.text_lines(name)
            for quote in "> ", ">> ":
                self.assertEqual(self.timeline(self.write("mail", "".join(quote + text for text in lines))), self.timeline(name))
                self.assertEqual(self.jobs_of([quote + text for text in without(lines, OWN)]), self.jobs_of(without(lines, OWN)))

    def test_events_in_comments_give_jobs(self):
        for name in "abstime", "default":
            self.assertEqual(durations(self.jobs(f"graph-{name}.txt")), durations(self.jobs("graph.dat")))
        self.assertEqual(len(self.jobs_of(without(self.text_lines("graph-abstime-proc.txt"), OWN))), 3)
        self.assertEqual(self.timeline("graph-abstime.txt")[-1].detail, "hello")

    def test_with_no_times_it_says_so_and_makes_no_stock_job(self):
        self.assertIn("funcgraph-abstime", self.sh("grtrace timeline -i graph-default.txt").stderr)
        self.assertEqual(self.jobs_of(without(self.text_lines("graph-default.txt"), OWN)), [])

    def test_return_values_and_addresses(self):
        """Debian's kernels lack these options. The forms are those of Linux 6.5, 6.13 and trace-cmd 3.3."""
        self.assertEqual(self.details(" 1.000001 |  0)               |  a() { /* <-z+0x1/0x20 */",
                                      " 1.000002 |  0)   0.100 us    |    b(); /* = 0x0 */",
                                      " 1.000003 |  0)   0.200 us    |    c [m](); /* <-a+0x5/0x20 ret=-22 */",
                                      " 1.000004 |  0)   0.300 us    |    d(); (ret=0x1)",
                                      " 3.000001 |  0) $ 2000000 us  |  } /* a ret=0x0 */"),
                         ["a duration_ns=2000000000", "b <- a duration_ns=100", "c <- a duration_ns=200",
                          "d <- a duration_ns=300"])

    def test_a_call_that_sleeps_and_goes_on_on_another_cpu(self):
        self.assertEqual(self.details(" 1.000001 |  0)               |  a() {",
                                      " 0)    one-11     =>    two-12    ",
                                      " 1.000002 |  0)               |  b() {",
                                      " 1)    <idle>-0   =>    one-11    ",
                                      " 1.000005 |  1)   4.000 us    |  } /* a */",
                                      " 1.000009 |  0)   7.000 us    |  }"),
                         ["a duration_ns=4000", "b duration_ns=7000"])

    def test_a_missing_entry_or_return_gives_no_other_call_its_duration(self):
        self.assertEqual(self.details(" 1.000005 |  0)  x-5  |   4.000 us    |  } /* early */",
                                      " 1.000006 |  0)  x-5  |               |  a() {",
                                      "CPU:0 [LOST 2 EVENTS]",
                                      " 1.000020 |  0)  x-5  |   3.000 us    |  }",
                                      " 1.000030 |  0)  x-5  |               |  hangs() {"),
                         ["early duration_ns=4000", "(unknown) duration_ns=3000", "hangs (its return is not in the trace)"])
        self.assertEqual(self.details("# tracer: function_graph", "              |  a() {", "              |  b() {",
                                      "  1.000 us    |  }", "  2.000 us    |  }"),
                         ["(unknown) duration_ns=1000", "(unknown) duration_ns=2000"])


class OurPlugin(Layouts):
    def test_its_text_gives_what_the_trace_dat_gives(self):
        for name, command in [("v1-record.dat", "report --jobs"), ("v2-bounds.dat", "report --jobs"),
                              ("v1-thinned.dat", "report"), ("v1-scenes.dat", "explain"),
                              ("v1-kfd/trace.dat", "queues"), ("v1-tsgs.dat", "queues")]:
            self.write("text", self.sh(f"trace-cmd report -t {name}").stdout)
            text, dat = (self.sh(f"grtrace {command} --format json -i {source}").stdout for source in ("text", name))
            self.assertEqual(outputs.without_inputs(text), outputs.without_inputs(dat), name)

    def test_a_name_survives_its_escapes(self):
        name = b"\\x41 | raw: x"
        self.write("odd.dat", self.read("v1-record.dat").replace(b"grtrace-sim.0", name))
        self.assertIn(name.decode(), {job.device for job in self.jobs("odd.dat")})
        for options in "", "-N":
            self.assertEqual(self.jobs_of(self.sh(f"trace-cmd report -t {options} odd.dat").stdout), self.jobs("odd.dat"))

    def test_the_old_plugins_rounded_text_is_not_used(self):
        lines = self.text_lines("plugin-0.2.txt")
        self.assertEqual(self.jobs_of(lines), self.jobs_of(without(lines, OWN)))
        self.assertIn("trace-cmd report -N", self.warnings("plugin-0.2.txt"))
        self.assertIn("this release's plugin", self.refusal(self.write("text", "".join(without(lines, "dma_|drm_")))))
