# SPDX-License-Identifier: GPL-2.0
"""Hostile names stay text in every output of every command that reads a recording."""
import csv
import io
import json
import re
import unicodedata

import kfd_scenes
import profiles
from host import HostTest

# Each has the mark by which the test knows that it got to the output, and is hostile however it is cut.
MARK = "^"
HOSTILE = [b'=^\x1b",\n^\xc2\x9b\xe2\x80\xae\x07;', b'+^\n^\xff"\\\xe2\x80\x8f\r%n', b"@^\r,\xc2\x85$(x)\t\x7f'"]
BIDI = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
FORMATS = "text", "csv", "json"
VIEWS = "", "--jobs", "--activity", "--histogram t_exec"


class Names(HostTest):
    def rename(self, recording, *names):
        data = self.read(recording)
        for index, name in enumerate(names):
            self.assertTrue(name.encode() + b"\0" in data, name)
            data = data.replace(name.encode() + b"\0", HOSTILE[index % 3][:len(name)] + b"\0")
        return self.write(recording, data)

    def check_text(self, text):
        # A byte that is not UTF-8 has become a surrogate.
        self.assertEqual({char for char in set(text) - {"\n"}
                          if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in BIDI}, set())
        self.assertNotIn("\n" + MARK, text)

    def check_csv(self, text):
        rows = list(csv.reader(io.StringIO(text), strict=True))
        self.assertEqual((len(rows), {len(row) for row in rows}), (text.count("\n"), {len(rows[0])}))
        self.assertEqual([cell for row in rows for cell in row if re.match(r" *[-=+@](?![\d.]+$)", cell)], [])

    def check(self, command, formats=FORMATS):
        for form in formats:
            with self.subTest(command, format=form):
                # Python would make a newline of a carriage return.
                done = self.sh(f"{{ grtrace {command} --format {form} || echo >&2 it failed; }} | tr '\\r' '\\1'")
                self.assertNotIn("it failed", done.stderr)
                self.assertIn(MARK, done.stdout)
                self.check_text(done.stdout + done.stderr)
                if form == "csv":
                    self.check_csv(done.stdout)
                elif form != "text":
                    json.loads(done.stdout)

    def check_trace(self, trace):
        self.check(f"timeline -i {trace}")
        self.check(f"export -i {trace} -o -", ["perfetto"])
        # Other events, and the thread's name before each, are printed by trace-cmd itself.
        text = self.sh(f"trace-cmd report -F grtrace {trace} | tr '\\r' '\\1'").stdout
        text = re.sub(r"(?m)^.*-\d+ +\[\d+\]", "", text)
        self.assertIn(MARK, text)
        self.check_text(text)

    def test_of_processes_rings_and_devices(self):
        trace = self.rename("v1-scenes.dat", "game", "hog", "hanger", "solver", "gfx", "grtrace-sim.0", "sdma0",
                            "compositor", "uploader")
        for view in VIEWS:
            self.check(f"report -i {trace} {view}")
        self.check(f"explain -i {trace}")
        self.check(f"explain -i {trace} --table delays", ["csv"])
        self.check(f"diff {trace} {trace}")
        self.check_trace(trace)

    def test_of_what_triggered_a_flight_recording(self):
        names = "".join(f" {key}=" + "".join(f"\\{byte:03o}" for byte in name)
                        for key, name in zip(("comm", "ring", "detail"), HOSTILE))
        self.write("t", kfd_scenes.text(kfd_scenes.mark(1, "flight from_ns=1 to_ns=9 triggers=1") +
                                        kfd_scenes.mark(2, "trigger kind=hang time_ns=5 pid=7" + names)))
        self.check("report -i t", ["text", "json"])

    def test_of_the_owners_of_queues(self):
        trace = self.rename("v1-kfd/trace.dat", "trainer")
        self.check(f"queues -i {trace}")
        self.check_trace(trace)

    def test_of_the_owners_of_tsgs(self):
        trace = self.rename("v1-tsgs.dat", "trainer")
        self.check(f"queues -i {trace}", ["text", "json"])
        self.check(f"queues -i {trace} --table tsgs", ["csv"])
        self.check_trace(trace)

    def test_of_kernels_in_a_log_and_in_a_profile(self):
        names = [name.decode(errors="surrogateescape") for name in HOSTILE]
        self.write("log", "".join(f":3:rocvirtual.cpp :1: {100 + at} us: [pid:7 tid: 0x1] ShaderName : {name}\n"
                                  for at, name in enumerate(names)))
        self.write("1_kernel_trace.csv", profiles.table(
            "kernel_trace", *(profiles.kernel(at, at, at + 1, re.sub('["\n]', "", name)) for at, name in enumerate(names))))
        for source, table in ("--amd-log log", "dispatches"), ("--rocprof 1_kernel_trace.csv", "kernels"):
            self.check(f"queues {source}", ["text", "json"])
            self.check(f"queues {source} --table {table}", ["csv"])
            self.check(f"timeline {source}")
            self.check(f"export {source} -o -", ["perfetto"])

    def test_of_threads_in_ioctls(self):
        escaped = "".join(f"\\x{byte:02x}" for byte in HOSTILE[0]).encode()
        self.write("v1-ioctls/ioctls.txt", self.read("v1-ioctls/ioctls.txt").replace(b"kmscube", escaped))
        self.check("timeline -i v1-ioctls")
        self.check("explain -i v1-ioctls", ["text", "json"])

    def test_of_files_and_in_options(self):
        for name in HOSTILE:
            self.write("name", name)
            self.write(name.decode(errors="surrogateescape"), self.read("v1-record.dat"))
            self.check('diff "$(cat name)" v1-record.dat', ["text", "json"])
            self.check('report -i v1-record.dat --comm "$(cat name)" --comm "*"', ["text", "json"])
            said = self.sh('grtrace report -i "no$(cat name)"', status=1).stderr
            self.assertEqual((MARK in said, said.count("\n")), (True, 1))
            self.check_text(said)

    def test_a_name_that_is_cut_in_a_table_says_so(self):
        self.write("1_kernel_trace.csv", profiles.table("kernel_trace", profiles.kernel(1, 1, 2, "\1" * 100)))
        self.assertIn(r"\x01...", self.sh("grtrace queues --rocprof 1_kernel_trace.csv").stdout)
