# SPDX-License-Identifier: GPL-2.0
"""Every form in which a trace comes gives the same jobs."""
import os
import pty
import re
import select
import struct
import subprocess
import zlib

import outputs
from host import NOBODY
from stock import KERNELS, StockTest, line, old_done, old_job, without
from stock_truth import check_stock_jobs


class Files(StockTest):
    def convert(self, source, options):
        self.folder.chmod(0o777)
        self.sh(f"trace-cmd convert -i {source} -o other.dat {options}")
        return "other.dat"

    def check_records(self, source):
        """Our own reading of the pages finds what libtracecmd's does."""
        theirs = outputs.records(self.sh(f"trace-cmd report -N -t {source}").stdout)
        rows = outputs.rows(self.sh(f"grtrace timeline -i {source} --format csv").stdout)
        self.assertEqual([(row.time_ns, row.event) for row in rows if row.event.startswith(("dma_", "drm_"))],
                         [(row.stamp, row.event) for row in theirs if row.event.startswith(("dma_", "drm_"))])

    def test_every_version_and_compression(self):
        for kernel in KERNELS:
            jobs = self.jobs(self.stock_dat(kernel))
            for options in "--file-version 6", "--file-version 7 --compression none", "--compression zstd":
                self.assertEqual(self.jobs(self.convert("only.dat", options)), jobs)
                self.check_records("other.dat")

    def test_an_instance_in_either_version(self):
        jobs = self.jobs("v1-trace-cmd.dat")
        for options in "--file-version 6", "--file-version 7 --compression none":
            self.assertEqual(self.jobs(self.convert("v1-trace-cmd.dat", options)), jobs)

    def with_option(self, option, payload):
        """Puts it into a version 6 file, in place of the padding before the first page."""
        data = self.read(self.convert(self.stock_dat("stock-6.12"), "--file-version 6"))
        added = struct.pack("<HI", option, len(payload)) + payload
        at = data.index(b"options  \0") + 10
        first_page = struct.unpack_from("<Q", data, data.index(b"flyrecord\0") + 10)[0]
        self.assertEqual(data[first_page - len(added):first_page], bytes(len(added)))
        return self.write("option.dat", data[:at] + added + data[at:first_page - len(added)] + data[first_page:])

    def test_options_that_move_or_scale_time(self):
        jobs = self.jobs(self.stock_dat("stock-6.12"))
        for option, payload, moved in [(7, b"5000\0", lambda ns: ns + 5000), (1, b"0x10\0", lambda ns: ns + 16_000),
                                       (14, struct.pack("<IIQ", 4, 1, 0), lambda ns: ns * 2)]:
            self.assertEqual([job.submit_ns for job in self.jobs(self.with_option(option, payload))],
                             [moved(job.submit_ns) for job in jobs])
        self.check_records(self.with_option(14, struct.pack("<IIQ", 1_342_177_280, 31, 12345)))

    def test_clocks_that_count_no_nanoseconds(self):
        data = self.read(self.convert(self.stock_dat("stock-6.12"), "--file-version 6"))
        at = data.index(b"[mono]", data.index(b"flyrecord\0")) - 8
        for clock in b"[uptime]", b"[counter]", b"[x86-tsc]", b"[boot]":
            named = struct.pack("<Q", len(clock)) + clock
            self.write("clock.dat", data[:at] + named + data[at + len(named):])
            self.assertEqual("counts ticks" in self.warnings("clock.dat"), clock != b"[boot]", clock)

    def test_the_table_of_threads_that_gpuviss_trace_cmd_wrote(self):
        self.assertEqual(self.jobs(self.with_option(8, b"25412 20337\n7 7\n")), self.jobs("only.dat"))

    def test_a_guests_times_are_those_that_trace_cmd_gives(self):
        first = self.jobs(self.stock_dat("stock-6.12"))[0].submit_ns
        times = [first + step * 10**7 for step in (3, 1, 2, 9, 9)]
        for interpolates, count in (1, 5), (0, 5), (1, 2), (1, 1):
            samples = [struct.pack(f"<I{3 * count}q", count, *times[:count], *offsets[:count], *[2] * count)
                       for offsets in ([7000, 5000, 5500, 100, 100], [-90, -20, -3000, 60, 60])]
            self.check_records(self.with_option(12, struct.pack("<QII", 1, interpolates, 2) + b"".join(samples) +
                                                struct.pack("<q", 1) * 2 * count))
            self.assertNotEqual(self.jobs("option.dat")[0].submit_ns, first)

    def test_zlib_which_other_distributions_use(self):
        """Debian's trace-cmd cannot write it, so the pages are packed here, and the table after them."""
        data = self.read("v1-record.dat")
        table = data.rindex(b"mono\0") + 5 + 8
        section, = struct.unpack_from("<Q", data, table - 22)
        options = table - 44
        packed, tail = b"", bytearray(data[options:])
        for entry in range(table + 4, table + 44, 20):
            offset, size = struct.unpack_from("<QQ", data, entry)
            chunk = zlib.compress(data[offset:offset + size])
            struct.pack_into("<QQ", tail, entry - options, section + 16 + len(packed), 8 + len(chunk))
            packed += struct.pack("<III", 1, len(chunk), size) + chunk
        head = data[:section].replace(b"none\0", b"zlib\0", 1).replace(
            struct.pack("<HIQ", 0, 8, options), struct.pack("<HIQ", 0, 8, section + 16 + len(packed)))
        self.write("zlib.dat", head + struct.pack("<HHIQ", 3, 1, 0, len(packed)) + packed + tail)
        self.assertEqual(self.summary("zlib.dat"), self.summary("v1-record.dat"))


class Texts(StockTest):
    def test_tracefs_and_perf_give_what_really_happened(self):
        check_stock_jobs(self, self.jobs("stock-7.3.perf.txt"), self.log("stock-7.3"))
        check_stock_jobs(self, self.jobs("stock-6.12.tracefs.txt"), self.log("stock-6.12"), rounding_ns=1000)
        for source in "stock-7.3.perf.txt", "stock-6.12.tracefs.txt":
            self.assertEqual({job.comm for job in self.jobs(source)}, {"my game [1]", "draw-2", "dies"})

    def test_trace_cmds_text_with_its_options(self):
        for kernel in *KERNELS, "stock-virtio":
            jobs = self.jobs(self.stock_dat(kernel))
            for options in "", "-R", "--ts-diff":
                self.assertEqual(self.jobs_of(self.sh(f"trace-cmd report -N -t {options} only.dat").stdout.replace(
                    " grtrace_", " another_")), jobs, options)

    def test_text_that_was_pasted_into_a_web_page(self):
        lines = self.stock_lines("stock-7.3")
        self.assertEqual(self.jobs_of(text.replace(" ", "\u00a0") for text in lines), self.jobs_of(lines))

    def test_the_owner_in_every_layout(self):
        for head, owner in [("a b-c [1]-12    [001] d.h1.", (12, "a b-c [1]")), ("<...>-12 [001]", (12, None)),
                            ("gl:0-12 (    10) [001] .....", (10, "gl:0")), ("gl-12 (-------) [001] ....", (12, "gl")),
                            ("inst:   fifteen-letters-12 [001]", (12, "fifteen-letters")),
                            ("Web Content 7    12 [001]", (12, "Web Content 7")), (":12    12 [001]", (12, None)),
                            ("kworker/u8:2    10/12    [001]", (10, "kworker/u8:2"))]:
            [job] = self.jobs_of(f"{head} 5.000001: {old_job('drm_sched_job', 1, 1, ring='ring 0')}\r\n")
            self.assertEqual((job.pid, job.comm, job.ring, job.submit_ns), (*owner, "ring 0", 5_000_001_000))

    def test_what_cannot_be_read_exactly_is_said(self):
        lines = self.stock_lines("stock-6.12")
        self.jobs_of(re.sub(r"(\d+)\.(\d{9}):", r"\1\2:", text) for text in lines)
        self.assertIn("clock counts ticks", self.warnings())
        self.jobs_of(re.sub("fence=0x[0-9a-f]+", "fence=(____ptrval____)", text) for text in lines)
        self.assertRegex(self.warnings(), f"{len(lines) - len(without(lines, 'fence=0x'))} GPU events could not")
        self.jobs_of([lines[0][40:], *lines[1:]])
        self.assertIn("1 GPU events could not", self.warnings())
        self.assertEqual(len(self.sh("grtrace timeline -i trace.txt --format csv").stdout.splitlines()), len(lines))
        self.jobs_of(lines + ["  perf 7 [001] 99.000000: PERF_RECORD_LOST lost 31\n"])
        self.assertIn("31 events were lost", self.warnings())
        self.write("perf.data", "PERFILE2h")
        self.assertIn("perf script", self.sh("grtrace report -i perf.data", status=1).stderr)


class Progress(StockTest):
    def test_a_long_read_shows_progress_on_a_terminal_and_then_erases_it(self):
        ours, terminal = pty.openpty()
        self.addCleanup(os.close, ours)
        readers = [subprocess.Popen(["./grtrace", "report", "-i", "-"], cwd=self.folder, stdin=subprocess.PIPE,
                                    stdout=subprocess.DEVNULL, stderr=stderr, **NOBODY)
                   for stderr in (subprocess.PIPE, terminal)]
        os.close(terminal)
        for _ in range(600):
            for reader in readers:
                reader.stdin.write(line(0, old_done(1)).encode() * 4096)
                reader.stdin.flush()
            if select.select([ours], [], [], 0.1)[0]:
                break
        self.assertEqual([reader.communicate(timeout=60)[1] for reader in readers], [b"", None])
        self.assertRegex(os.read(ours, 4096).decode(), r"^(grtrace: reading, \d+ events so far *\r)+ +\r$")
