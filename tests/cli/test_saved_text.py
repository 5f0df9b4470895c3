# SPDX-License-Identifier: GPL-2.0
"""Traces, logs and tables as people save them: the clean file's result, or the cause."""
import csv
import gzip
import io
import os
import re

import outputs
from host import HostTest
from profiles import RUN, ProfileTest, counter, kernel, table
from test_rocprof import V1_RESULTS, V1_TEXT

MIB = 1 << 20
BLOCK = 1 << 16


def wide(text, order="le"):
    return ("\ufeff" + text).encode("utf-16-" + order)


SAVED = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "CRLF twice": lambda text: text.replace("\n", "\r\r\n"),
    "title and blank rows": lambda text: "My run, Tuesday\n\n" + text.replace("\n", "\n\n"),
    "UTF-16": lambda text: wide(text.replace("\n", "\r\n")),
    # The pair of surrogates lies across two reads.
    "UTF-16BE": lambda text: wide("x" * (BLOCK // 2 - 2) + "\U0001f600\n" + text, "be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzips joined": lambda text: gzip.compress(text[:300].encode()) + gzip.compress(text[300:].encode()),
    "gzip of UTF-16": lambda text: gzip.compress(wide(text)),
    "emptied under its writer": lambda text: "\0" * 3 * BLOCK + text,
}
REFUSED = {
    "gzip that is cut short; copy it again": lambda text: gzip.compress(text.encode())[:-40],
    "is gzip that is cut short": lambda text: gzip.compress(text.encode())[:-1],
    "gzip that is damaged": lambda text: gzip.compress(text.encode())[:-8] + bytes(8),
    "is gzip that is damaged": lambda text: gzip.compress(text.encode()) + text.encode(),
    "UTF-16 that is cut short": lambda text: wide(text)[:-1],
    "no byte order mark; save it as UTF-8": lambda text: text.encode("utf-16-le"),
    "UTF-32; save it as UTF-8": lambda text: text.encode("utf-32"),
}


class EveryReader(HostTest):
    def samples(self):
        trace = self.read("stock-6.12.tracefs.txt").decode()
        for option, text in [("-i", trace), ("--amd-log", self.read("v1-kfd/rocm/amd_log_204").decode()),
                             ("--cpu", self.read("v1-ioctls/ioctls.txt").decode()),
                             ("--rocprof", table("kernel_trace", *RUN["kernel_trace"])),
                             ("--rocprof", V1_RESULTS + V1_TEXT)]:
            yield f"grtrace timeline --format csv {option}", text

    def result(self, command):
        done = self.sh(command)
        return done.stdout, done.stderr

    def test_however_it_is_saved_or_piped_it_gives_the_same(self):
        for command, text in self.samples():
            clean = self.result(f"{command} {self.write('text', text)}")
            self.assertGreater(clean[0].count("\n"), 5)
            for how, save in SAVED.items():
                with self.subTest(command=command, how=how):
                    self.assertEqual(self.result(f"{command} {self.write('text', save(text))}"), clean)
            self.write("text", wide(text))
            for pipe in f"{command} - <text", f"gzip <text | {command} -", f"bash -c '{command} <(cat text)'":
                self.assertEqual(self.result(pipe), clean, pipe)

    def test_what_cannot_be_read_whole_gives_its_cause_and_no_result(self):
        for command, text in self.samples():
            for cause, save in REFUSED.items():
                with self.subTest(command=command, cause=cause):
                    done = self.sh(f"{command} {self.write('text', save(text))}", status=1)
                    self.assertRegex(done.stderr, f"^grtrace: error: text .*{cause}.*\n$")
                    self.assertEqual(done.stdout, "")

    def test_a_line_may_have_16_mib_and_an_endless_one_is_refused(self):
        for option in "-i", "--amd-log", "--cpu", "--rocprof":
            said = self.sh(f"(echo; tr '\\0' x </dev/zero) | grtrace timeline {option} -", status=1).stderr
            self.assertIn("standard input has a line of over 16 MiB, line 2;", said)
        self.assertIn("16 MiB of NUL bytes", self.sh("grtrace report -i /dev/zero", status=1).stderr)
        trace = self.read("stock-6.12.tracefs.txt")
        self.write("long", b"x" * 16 * MIB + b"\n" + trace)
        self.assertEqual(self.jobs("long"), self.jobs("stock-6.12.tracefs.txt"))
        self.sh(f"grtrace report -i {self.write('long', b'x' + self.read('long'))}", status=1)

    def test_a_crlf_across_two_reads_is_one_line_end(self):
        for size in range(BLOCK - 2, BLOCK + 1):
            self.write("text", "#" * size + "\r\n[1.0] IOCTL_EXIT\r\n" + self.read("v1-ioctls/ioctls.txt").decode())
            self.assertIn("the first is line 2\n", self.sh("grtrace timeline --cpu text").stderr)

    def test_standard_input_serves_one_input(self):
        for command in "timeline -i - --amd-log -", "diff - -":
            self.assertIn("standard input", self.sh(f"grtrace {command} <v1-record.dat", status=2).stderr)


class Traces(HostTest):
    def test_a_cut_last_line_ends_no_other_job(self):
        text = self.read("stock-6.12.tracefs.txt").decode()
        last = [*re.finditer(r".*drm_sched_process_job: fence=\w+", text)][-1]
        before = self.jobs(self.write("before", text[:last.start()]))
        for end in last.start() + 20, last.end() - 1, last.end():
            done = self.sh(f"grtrace report --jobs --format csv -i {self.write('cut', text[:end])}")
            self.assertEqual(outputs.rows(done.stdout), before)
            self.assertIn("last line has no end", done.stderr)

    def test_greps_colours_and_no_break_spaces_make_no_difference(self):
        for option, name, pattern in (("-i", "stock-6.12.tracefs.txt", "sched|fence"),
                                      ("--cpu", "v1-ioctls/ioctls.txt", "IOC|pid")):
            clean = self.sh(f"grtrace timeline {option} {name}").stdout
            self.write("pasted", self.read(name).decode().replace(" ", "\u00a0"))
            done = self.sh(f"grep -E --color=always '{pattern}|$' pasted | grtrace timeline {option} -")
            self.assertEqual(done.stdout, clean)

    def test_a_trace_dat_may_be_gzip_or_piped_in_every_command(self):
        self.write("packed", gzip.compress(self.read("v1-scenes.dat")))
        for command in "report --jobs -i", "explain -i", "timeline -i", "export -o - -i", "diff --format csv v1-record.dat":
            clean = self.sh(f"grtrace {command} v1-scenes.dat").stdout
            for piped in f"grtrace {command} packed", f"cat v1-scenes.dat | grtrace {command} -":
                self.assertEqual(self.sh(piped).stdout, clean, piped)
        self.write("packed", self.read("packed")[:-100])
        self.assertIn("packed is gzip that is cut short", self.sh("grtrace report -i packed", status=1).stderr)
        self.assertIn("set TMPDIR", self.sh("cat v1-scenes.dat | TMPDIR=/absent grtrace report -i -", status=1).stderr)


class Folders(ProfileTest):
    def test_its_files_may_be_gzip_and_count_once_beside_their_originals(self):
        for option, folder in ("-i", "v1-kfd"), ("-i", "v1-ioctls"), ("--rocprof", "run"):
            command = f"grtrace timeline --format csv {option} {folder}"
            clean = self.sh(command).stdout
            paths = [path for path in (self.folder / folder).rglob("*") if path.is_file()]
            for path in paths:
                self.write(f"{path}.gz", gzip.compress(path.read_bytes()))
            self.assertEqual(self.sh(command).stdout, clean)
            for path in paths:
                os.unlink(path)
            self.assertEqual(self.sh(command).stdout, clean)


class Spreadsheets(ProfileTest):
    def test_a_counter_has_its_value_or_none(self):
        for separator, cell, expected in [
                (";", "62,5", 62.5), (";", "62,125", 62.125), (";", "62.5", 62.5), ("\t", "0,125", 0.125),
                (",", "62.125", 62.125), (",", "1.25000000e-01", 0.125), (";", "1.234", "between thousands"),
                (",", "1,234", "between thousands"), ("\t", "1,234", "between thousands"),
                (";", "1.234,5", "no numbers like"), (",", "1,234,567", "no numbers like"),
                (",", "1.23457E+11", "spreadsheet has rounded"), (";", "1,23457E+11", "spreadsheet has rounded")]:
            out = io.StringIO()
            rows = csv.reader(io.StringIO(table("counter_collection", counter(1, "Busy", cell))))
            csv.writer(out, delimiter=separator).writerows(rows)
            command = "queues --table counters --rocprof " + self.write("a.csv", out.getvalue())
            with self.subTest(separator=separator, cell=cell):
                if isinstance(expected, str):
                    self.assertEqual(self.rows(command, f"(?=.*line 2 has '{re.escape(cell)}').*{expected}"), [])
                else:
                    self.assertEqual([float(row.sum) for row in self.rows(command)], [expected])

    def kernels(self, first_ns, spell):
        times = [(first_ns + 4_000_003 * n, first_ns + 4_000_003 * n + 51_234) for n in range(5)]
        rows = [(*row[:9], *map(spell, pair), *row[11:])
                for row, pair in zip((kernel(n, 0, 0) for n in range(5)), times)]
        return "timeline --rocprof " + self.write("a.csv", table("kernel_trace", *rows))

    def test_rounded_times_are_told(self):
        day, month = 86_400_123_456_789, 2_592_000_123_456_789
        for first_ns in day, month:
            self.assertEqual(self.rows(self.kernels(first_ns, "{}.0".format))[1].time_ns, first_ns + 51_234)
            for spell in "{:.5E}".format, lambda ns: int(float(f"{ns:.5E}")):
                done = self.sh("grtrace " + self.kernels(first_ns, spell), status=1)
                self.assertRegex(done.stderr, "line 2 .*spreadsheet.*as rocprof wrote it")
        self.rows(self.kernels(month, lambda ns: ns // 10 * 10), "rounded to 10 ns, as by a spreadsheet")
        self.rows(self.kernels(day, lambda ns: ns // 10 * 10))

    def test_a_cut_counter_of_v1s_text_is_told(self):
        self.rows("timeline --rocprof " + self.write("results.txt", V1_RESULTS[:-8]), "last line .* has no end")
