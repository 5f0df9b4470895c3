# SPDX-License-Identifier: GPL-2.0
"""grtrace export. The output is read as Perfetto reads it: each time a double, rounded down."""
import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict

import kfd_scenes
import outputs
from host import NOBODY, TOP, HostTest
from stories import job, other, text


def log(*records):
    return "".join(f":3:hip.cpp :1 : {us:010} us: {f'[pid:7 tid: {thread:#x}]' if thread else ''} {message}\n"
                   for us, thread, message in records)


class Export(HostTest):
    def export(self, options):
        """Its events by category, once the slices of each row are found to nest."""
        self.sh(f"grtrace export {options} --format perfetto -o out/trace.json")
        whole = json.loads(self.read("out/trace.json"), object_hook=outputs.Row)
        names = {(event.name, event.pid, event.tid): event.args.get("name")
                 for event in whole.traceEvents if event.ph == "M"}
        found, rows = defaultdict(list), defaultdict(list)
        for event in (event for event in whole.traceEvents if event.ph != "M"):
            self.assertGreaterEqual(event.ts, 0)
            event.update(at=int(event.ts * 1000) + int(whole.otherData.origin_ns),
                         ns=int(event.get("dur", 0) * 1000), process=names["process_name", event.pid, event.pid],
                         track=names.get(("thread_name", event.pid, event.tid)))
            found[event.cat].append(event)
            if event.ph == "X":
                rows[event.tid].append(event)
        for row in rows.values():
            ends = []
            for event in sorted(row, key=lambda event: (event.at, -event.ns)):
                ends = [end for end in ends if end > event.at]
                self.assertTrue(all(event.at + event.ns <= end for end in ends), event)
                ends.append(event.at + event.ns)
        self.rows = rows
        return found

    def setUp(self):
        super().setUp()
        (self.folder / "out").mkdir(exist_ok=True)
        (self.folder / "out").chmod(0o777)

    def arrows(self, events):
        def holder(end):
            one, = [event for event in self.rows[end.tid] if event.at <= end.at <= event.at + event.ns]
            return one.args.get("job") or f"{one.args.ctx}:{one.args.seqno}"

        self.assertEqual(len({event.id for event in events}) * 2, len(events))
        for start, finish in zip(events[::2], events[1::2]):
            self.assertEqual((start.ph, finish.ph, start.id), ("s", "f", finish.id))
            self.assertLessEqual(start.at, finish.at)
            yield holder(start), holder(finish)


class Jobs(Export):
    def test_each_job_is_on_its_ring_with_an_arrow_from_its_submission(self):
        found, jobs = self.export("-i v1-record.dat"), self.jobs("v1-record.dat")
        outputs.check_jobs(self, [event.args for event in found["job"]], self.log("v1-record"))
        self.assertCountEqual(
            [(event.process, event.track, event.at, event.ns) for event in found["job"] if event.ph == "X"],
            [(f"GPU {row.device}", row.ring, row.start_ns, row.t_exec_ns) for row in jobs if row.start_ns])
        self.assertEqual({event.name for event in found["job"] if "cname" in event},
                         {"solver: EIO", "solver: ETIME", "solver: ECANCELED"})
        self.assertEqual([(event.pid, event.at) for event in found["submit"] if event.ph == "X"],
                         [(row.pid, row.submit_ns) for row in jobs])
        self.assertEqual(list(self.arrows([event for event in found["submit"] if event.ph != "X"])),
                         [("%d:%d" % row.key,) * 2 for row in jobs if row.start_ns])

    def test_a_tsg_is_a_slice_with_a_mark_for_each_step(self):
        found, log = self.export("-i v1-tsgs.dat"), self.log("v1-tsgs")
        names = {"init": None, "refused": "0x28 TSG: failed", "token": "token request", "denied": "schedule: denied"}
        steps = [step for step in log if step.op not in ("free", "close", "xid")]
        lives = iter(["gr0 TSG", "copy1 TSG"])
        self.assertEqual([(event.track, event.pid, event.name) for event in found["tsg"]],
                         [(f"TSG {step.tsg}", step.pid, names.get(step.op, step.op) or next(lives)) for step in steps])
        ends = [event.at + event.ns for event in found["tsg"] if event.ns]
        [xid] = found["xid"]
        for at, step in zip([*(event.at for event in found["tsg"]), ends[0], xid.at, ends[1]],
                            steps + [step for step in log if step not in steps], strict=True):
            self.assertTrue(step.before_ns < at < step.after_ns, step)
        self.assertEqual([event.name for event in found["tsg_state"] if event.track == "TSG 1"],
                         ["scheduled" if step.op in ("enable", "preempt") else "not scheduled"
                          for step in steps if step.tsg == 1])
        self.assertEqual((xid.process, xid.track, xid.name), ("Xid errors", "0000:00:00.0", "Xid 31"))
        self.assertEqual({event.track for event in self.export(f"-i v1-tsgs.dat --pid {log[0].pid}")["tsg"]}, {"TSG 1"})

    def test_dependencies_are_arrows_from_native_and_from_stock_events(self):
        lines = self.sh("trace-cmd report -N -t v1-scenes.dat").stdout.splitlines(keepends=True)
        self.write("stock.txt", "".join(line for line in lines if " grtrace_" not in line and "grtrace:" not in line))
        comms = {"%d:%d" % row.key: row.comm for row in self.jobs("v1-scenes.dat")}
        for source in "v1-scenes.dat", "stock.txt", "- < stock.txt":
            arrows = self.arrows(self.export(f"-i {source}")["dependency"])
            self.assertEqual([(comms[a], comms[b]) for a, b in arrows],
                             [("uploader", "game"), ("decoder", "producer"), ("producer", "consumer"),
                              ("loader", "viewer")])

    def test_depth_counts_every_job_of_the_ring_even_when_few_are_selected(self):
        jobs = self.jobs("v1-scenes.dat")
        for options in "", "--comm compositor":
            samples = self.export(f"-i v1-scenes.dat {options}")["depth"]
            for sample in samples:
                ring = [row for row in jobs if f"{row.ring} depth" == sample.name]
                self.assertEqual(sample.args, {
                    "on_ring": sum(row.commit_ns <= sample.at < row.end_ns for row in ring),
                    "in_scheduler": sum(row.submit_ns <= sample.at < row.commit_ns for row in ring)})
            self.assertEqual(max(sample.args.on_ring for sample in samples), 2)

    def test_waits_nest_and_hold_the_time_on_fences(self):
        stacks, took = defaultdict(list), Counter()
        for event in self.export("-i v1-scenes.dat")["wait"]:
            if event.ph == "b":
                stacks[event.pid, event.id2.local].append(event)
                continue
            begin = stacks[event.pid, event.id2.local].pop()
            self.assertEqual(begin.name, event.name)
            took[begin.args.job, event.name.split()[0]] += event.at - begin.at
        self.assertFalse(any(stacks.values()))
        for row in self.jobs("v1-scenes.dat"):
            self.assertEqual(took["%d:%d" % row.key, "fence"], row.t_gpu_wait_ns)
            self.assertEqual(took["%d:%d" % row.key, "waiting"], (row.start_ns or row.end_ns) - row.submit_ns)

    def test_each_process_has_its_own_waits(self):
        """Perfetto's json_trace_parser puts an event with a plain id on a track that all processes share."""
        pids = {"%d:%d" % row.key: row.pid for row in self.jobs("v1-scenes.dat")}
        waits = self.export("-i v1-scenes.dat")["wait"]
        self.assertEqual({("id" in event, *event.id2) for event in waits}, {(False, "local")})
        self.assertEqual({event.args.job: event.pid for event in waits if event.ph == "b"}, pids)

    def test_nanoseconds_survive_years_of_uptime(self):
        dice, at, stories, expected = random.Random(1), 10**17, [], []
        for seqno in range(3000):
            ns = dice.randrange(1000, 1030) * dice.choice([1, 1, 99991])
            stories.append(job(f"2:{seqno}", "game", "gfx", [at - 5, at - 4, at, at + ns, at + ns]))
            expected.append(("gfx", at, ns))
            at += ns
        found = self.export("-i " + self.write("old.txt", text(*stories)))
        self.assertEqual([(event.track, event.at, event.ns) for event in found["job"]], expected)

    def test_jobs_that_overlap_get_a_row_each_and_names_stay_text(self):
        found = self.export("-i " + self.write("story.txt", text(
            job("2:1", "a\"\\\udcff", "gfx", [100, 100, 100, 300, 300]), job("4:1", "hog", "gfx", [100, 200, 200, 400, 400]),
            job("4:2", "hog", "gfx", [100, 400, 400]), other(900))))
        self.assertEqual([(event.name, event.track, event.ns) for event in found["job"]],
                         [("a\"\\\ufffd: upper bound", "gfx", 200), ("hog: upper bound", "gfx (2)", 200),
                          ("hog: unfinished", "gfx", 500)])
        self.assertCountEqual(self.arrows([event for event in found["submit"] if event.ph != "X"]),
                              [(name, name) for name in ("2:1", "4:1", "4:2")])

    def test_the_selection_is_the_reports(self):
        for options in "--ring gfx", "--comm 'b*'", "--relative --from 1.5 --to 2.5":
            self.assertCountEqual([event.args for event in self.export(f"-i v1-scenes.dat {options}")["job"]],
                                  self.jobs(f"v1-scenes.dat {options}"))


class Rocm(Export):
    def test_queues_have_their_evictions_and_threads_their_calls(self):
        found = self.export("-i v1-kfd")
        queues = outputs.rows(self.sh("grtrace queues -i v1-kfd --format csv").stdout)
        self.assertEqual([(event.process, event.track, event.name) for event in found["queue"]],
                         [("server", "queue 1", "aql queue"), ("server", "queue 2", "sdma queue"),
                          ("trainer", "queue 3", "aql queue"), ("trainer", "queue 4", "aql queue"),
                          ("trainer", "queue 5", "queue: EINVAL")])
        self.assertEqual([event.at + event.ns for event in found["queue"][:4]],
                         [queue.destroyed_ns for queue in queues[:4]])
        self.assertEqual([(event.track, event.ns) for event in found["eviction"]],
                         [(f"queue {queue.number}", queue.evicted_ns) for queue in queues[:4]])
        written = self.read("v1-kfd/rocm/amd_log_204").decode()
        self.assertEqual([event.ph for event in found["hip"]], ["X"] * written.count(": Returned"))
        self.assertEqual(Counter(event.name for event in found["kernel"]), {"gemm": 3, "softmax": 2})
        self.assertEqual([(event.pid, event.args.grid) for event in found["dispatch"]], [(204, "1024x1x1")] * 5)

    def test_a_queue_that_may_have_gone_is_not_drawn_beyond_then(self):
        queue = kfd_scenes.Queue()
        self.write("t.txt", kfd_scenes.text(
            kfd_scenes.capture(9, 60, modules=0), queue.probed(10, "create", "pid=200 ring_base=0x1000"),
            queue.probed(11, "create", "pid=200 ring_base=0x2000"), queue.probed(12, "destroy", "pid=200 queue_id=0")))
        self.assertEqual([event.at + event.ns for event in self.export("-i t.txt")["queue"]], [kfd_scenes.ns(12.001)] * 2)

    def test_each_queue_has_only_the_evictions_of_its_process_gpu_and_lifetime(self):
        early, late = kfd_scenes.Queue(0), kfd_scenes.Queue(1)
        other_gpu, other_process = kfd_scenes.Queue(2, gpu=50), kfd_scenes.Queue(0, pid=100)
        self.write("t.txt", kfd_scenes.text(
            kfd_scenes.capture(9, 60), early.create(10), other_gpu.create(11), other_process.create(12),
            early.evict(13, 14), other_process.evict(15, 16), early.evict(20, 24), late.create(21), early.destroy(23),
            other_gpu.evict(25, 26), late.evict(30, 31)))
        self.assertEqual([(event.track, event.at, event.at + event.ns) for event in self.export("-i t.txt")["eviction"]],
                         [(f"queue {number}", kfd_scenes.ns(begin), kfd_scenes.ns(end)) for number, begin, end in
                          [(1, 13, 14), (1, 20, 23), (2, 25, 26), (3, 15, 16), (4, 21, 24), (4, 30, 31)]])

    def test_a_process_or_a_ring_selects_queues_and_calls(self):
        self.assertEqual(set(self.export("-i v1-kfd --comm server")), {"queue", "eviction"})
        self.assertEqual(set(self.export("-i v1-kfd --pid 204")), {"queue", "eviction", "hip", "kernel", "dispatch"})
        self.assertEqual(set(self.export("-i v1-kfd --ring 'comp*'")), {"job", "submit", "wait", "depth", "sync"})

    def test_each_ioctl_that_returned_is_a_slice_on_its_thread(self):
        rows = outputs.rows(self.sh("grtrace timeline --cpu v1-ioctls/ioctls.txt --format csv").stdout)
        exits = [(row.pid, row.time_ns, dict(word.split("=") for word in row.detail.split()[:4]))
                 for row in rows if row.event == "ioctl_exit" and "cmd=" in row.detail]
        self.assertTrue(exits)
        for options in "--cpu v1-ioctls/ioctls.txt", "-i v1-ioctls", "--cpu - < v1-ioctls/ioctls.txt":
            self.assertCountEqual(
                [(event.pid, event.track, event.name, event.at + event.ns, event.args.ret)
                 for event in self.export(options)["ioctl"]],
                [(pid, f"ioctls thread {said['tid']}", said["cmd"], at, int(said["ret"])) for pid, at, said in exits])

    def calls(self, records, options=""):
        found = self.export(f"--amd-log {self.write('log', log(*records))} {options}")
        return sorted((event.at // 1000, event.name, event.ns // 1000 if event.ph == "X" else None)
                      for event in found["hip"])

    def test_a_call_is_paired_within_its_thread_or_else_is_a_mark(self):
        self.assertEqual(self.calls([
            (10, 1, "hipFree ( 1 )"), (11, 2, "hipFree ( 2 )"), (15, 1, "hipFree: Returned hipSuccess :"),
            (16, 1, "hipGetLastError (  )"), (17, 1, "hipGetDeviceCount: Returned hipSuccess :"),
            (30, 2, "hipFree: Returned hipSuccess :")], "--clock-offset rocm=100000"),
            [(110, "hipFree", 5), (111, "hipFree", 19), (116, "hipGetLastError", None), (117, "hipGetDeviceCount", None)])

    def test_with_no_threads_calls_that_could_pair_either_way_get_no_length(self):
        self.assertEqual(self.calls([
            (10, 0, "hipFree ( 1 )"), (11, 0, "hipFree ( 2 )"), (12, 0, "hipInit ( 0 )"),
            (15, 0, "hipFree: Returned hipSuccess :"), (16, 0, "hipFree: Returned hipSuccess :"),
            (17, 0, "hipFree ( 3 )"), (18, 0, "hipInit: Returned hipSuccess :"), (19, 0, "hipFree: Returned hipSuccess :")]),
            [(10, "hipFree", None), (11, "hipFree", None), (12, "hipInit", 6), (15, "hipFree", None),
             (16, "hipFree", None), (17, "hipFree", 2)])

    def test_every_return_in_real_logs_is_there(self):
        paths = sorted((TOP / "../shared/data/rocm-logs").glob("*.log"))
        if not paths:
            self.skipTest("../shared/data is absent")
        for path in paths:
            shutil.copyfile(path, self.folder / "real.log")
            returns = re.findall(r" hip\w+: Returned", path.read_text())
            self.assertEqual(sum("result" in event.args for event in self.export("--amd-log real.log")["hip"]),
                             len(returns), path)


class Output(Export):
    def test_a_failure_leaves_the_earlier_file_and_no_other(self):
        self.sh("echo earlier > out/kept")
        self.write("none.txt", text(other(5)))
        for command, words in [("grtrace export -i missing.dat", "missing.dat"),
                               ("grtrace export -i none.txt", "no GPU job, KFD queue or HIP call"),
                               ("grtrace export -i v1-record.dat --comm nobody", "nothing is selected"),
                               ("ulimit -f 8; grtrace export -i v1-record.dat", "File too large")]:
            with self.subTest(command):
                self.assertIn(words, self.sh(command + " -o out/kept", 1).stderr)
                self.assertEqual((os.listdir(self.folder / "out"), self.read("out/kept")), (["kept"], b"earlier\n"))

    def test_a_name_that_ends_in_gz_is_compressed(self):
        plain = self.sh("grtrace export -i v1-record.dat -o -").stdout
        self.assertEqual(self.sh("grtrace export -i v1-record.dat -o out/t.json.gz; gzip -dc out/t.json.gz").stdout, plain)
        earlier = self.read("out/t.json.gz")
        self.assertIn("File too large", self.sh("ulimit -f 1; grtrace export -i v1-record.dat -o out/t.json.gz", 1).stderr)
        self.assertEqual((os.listdir(self.folder / "out"), self.read("out/t.json.gz")), (["t.json.gz"], earlier))

    def test_so_does_a_signal(self):
        self.sh("echo earlier > out/kept; mkfifo out/pipe")
        with subprocess.Popen(["./grtrace", "export", "-i", "out/pipe", "-o", "out/kept"], cwd=self.folder,
                              **NOBODY) as process, open(self.folder / "out/pipe", "w"):
            self.assertEqual(len(os.listdir(self.folder / "out")), 3)
            process.terminate()
            process.wait()
        self.assertEqual((sorted(os.listdir(self.folder / "out")), self.read("out/kept")), (["kept", "pipe"], b"earlier\n"))

    def test_a_link_and_a_mode_are_kept_and_a_pipe_is_written_to(self):
        expected = self.sh("grtrace export -i v1-record.dat -o -").stdout
        self.sh("cd out; : > file; chmod 600 file; ln -s file link; grtrace export -i ../v1-record.dat -o link")
        self.assertEqual((self.read("out/file").decode(), (self.folder / "out/file").stat().st_mode & 0o777), (expected, 0o600))
        self.assertEqual(self.sh("mkfifo out/pipe; cat out/pipe & grtrace export -i v1-record.dat -o out/pipe; wait").stdout,
                         expected)

    def test_bad_usage_is_refused(self):
        for options, status, words in [
                ("-i v1-record.dat", 2, "name the output"), ("--format otf2 -o x", 2, "choose perfetto"),
                ("-i v1-record.dat -o ./v1-record.dat", 2, "is an input"), ("-i v1-kfd -o v1-kfd/trace.dat", 2, "is an input"),
                ("--clock-offset gpu=1 -o x", 2, "only the log"), ("v1-record.dat -o x", 2, "name an input with -i"),
                ("-i v1-record.dat -o out", 1, "Is a directory"), ("-i v1-record.dat -o no/such", 1, "No such file")]:
            with self.subTest(options):
                self.assertIn(words, self.sh(f"grtrace export {options}", status).stderr)
