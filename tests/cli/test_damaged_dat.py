# SPDX-License-Identifier: GPL-2.0
"""A trace.dat that is cut or damaged gives what can be read with a warning, or a refusal."""
import random
import struct

import outputs
from host import HostTest

FORMS = {"v6": "--file-version 6", "v7": "--file-version 7 --compression none", "zstd": "--compression zstd"}
DAMAGED = "cut short or damaged"
PAGE = 4096
CHECKSUM_BYTES = 32


class DamageTest(HostTest):
    def form(self, name, source="v1-record.dat"):
        self.folder.chmod(0o777)
        self.sh(f"trace-cmd convert -i {source} -o {name}.dat {FORMS[name]}")
        return bytearray(self.read(name + ".dat"))

    def run_on(self, data, command="report --jobs --format csv", status=0):
        return self.sh(f"grtrace {command} -i {self.write('bad.dat', data)}", status)

    def cpu_data(self, v6):
        """Where the table of CPUs is, and each one's offset and size."""
        table = v6.index(b"flyrecord\0") + 10
        return table, [struct.unpack_from("<QQ", v6, table + 16 * cpu) for cpu in range(2)]


class Cuts(DamageTest):
    def test_no_cut_passes_in_silence(self):
        for data in *map(self.form, FORMS), self.form("v6", "v1-buffers.dat"), self.read("v1-buffers.dat"):
            self.assertNotIn("damaged", self.run_on(data).stderr)
            for size in {*range(3, len(data), len(data) // 15), *range(PAGE, len(data), 4 * PAGE), len(data) - 1}:
                done = self.run_on(data[:size], status=(0, 1))
                self.assertIn(DAMAGED, done.stderr, (data[:30], size))
                self.assertFalse(done.returncode and done.stdout)

    def test_version_6_gives_the_jobs_before_the_cut(self):
        whole = {job.key: job for job in self.jobs("v1-record.dat")}
        done = self.run_on(self.form("v6")[:-3 * PAGE + 100])
        kept = [job for job in outputs.rows(done.stdout) if job.latency_ns is not None]
        self.assertTrue(0 < len(kept) < len(whole) - 1)
        self.assertEqual([job.latency_ns for job in kept], [whole[job.key].latency_ns for job in kept])

    def test_every_command_tells_and_none_blames_the_buffer(self):
        data = self.form("v6")[:-PAGE]
        for command, status in [("report", 0), ("report --format json", 0), ("explain", 0), ("timeline", 0),
                                ("export -o -", 0), ("export --format ctf -o ctf", 0), ("queues", (0, 1))]:
            done = self.run_on(data, command, status)
            self.assertIn(DAMAGED, done.stdout + done.stderr, command)
            self.assertNotIn("--buffer", done.stdout + done.stderr, command)
        self.assertIn("--allow-incomplete", self.sh("grtrace diff v1-record.dat bad.dat --limit jobs=+1 --limit hung=1", 1).stdout)

    def test_a_cut_after_the_events_loses_none(self):
        done = self.run_on(self.read("v1-trace-cmd.dat")[:-20])
        self.assertIn("at its very end", done.stderr)
        self.assertEqual(self.sh("grtrace timeline -i bad.dat").stderr.count("at its very end"), 1)
        self.assertEqual(outputs.rows(done.stdout), self.jobs("v1-trace-cmd.dat"))


class Changes(DamageTest):
    def test_each_kind_of_damage_to_pages_and_their_table_is_told(self):
        whole = self.form("v6")
        table, (_, (first, size)) = self.cpu_data(whole)
        page = first + PAGE
        for what, at, new in [("a page's length", page + 8, struct.pack("<Q", 70_000)),
                              ("a page of zeros", page, bytes(PAGE)),
                              ("a sector of zeros", page + 1024, bytes(512)),
                              ("an early page", page, struct.pack("<Q", 5)),
                              ("a late page", page, struct.pack("<Q", 2**50)),
                              ("a record's length", page + 16, struct.pack("<II", 0, 5000)),
                              ("a CPU's size", table + 24, struct.pack("<Q", size - PAGE)),
                              ("an empty CPU", table + 8, bytes(8))]:
            with self.subTest(what):
                done = self.run_on(whole[:at] + new + whole[at + len(new):])
                self.assertIn(DAMAGED, done.stderr)
                self.assertTrue(outputs.rows(done.stdout))

    def test_a_chunk_that_cannot_be_unpacked_costs_only_its_own_events(self):
        data = self.form("zstd")
        frames = [at for at in range(len(data)) if data.startswith(b"\x28\xb5\x2f\xfd", at) and at % PAGE == 12]
        data[frames[0]] ^= 1
        done = self.run_on(data)
        self.assertIn(DAMAGED, done.stderr)
        self.assertTrue(outputs.rows(done.stdout))

    def test_an_instance_whose_option_is_lost_is_missed(self):
        data = self.form("v7", "v1-buffers.dat")
        option = data.rindex(b"gpu\0mono\0" if b"gpu\0mono\0" in data else b"gpu\0local\0") - 14
        self.assertEqual(data[option], 3)
        data[option] = 99
        self.assertIn(DAMAGED, self.run_on(data, status=(0, 1)).stderr)

    def test_a_damaged_format_costs_only_its_own_events(self):
        whole = self.form("v6")
        start = whole.index(b"name: grtrace_job_commit")
        for old, new in (b"ID: ", b"ID:\xff"), (b"offset:16", b"offset:12"), (b"size:8;", b"size:8["):
            done = self.run_on(whole[:start] + whole[start:].replace(old, new, 1))
            self.assertIn("events have no usable format", done.stderr)
            self.assertEqual(len(outputs.rows(done.stdout)), len(self.jobs("v1-record.dat")))
        self.assertNotIn("No events were lost", self.sh("grtrace report -i bad.dat").stdout)
        self.assertIn("--allow-incomplete", self.sh("grtrace diff v1-record.dat bad.dat --limit jobs=+1 --limit hung=1", 1).stdout)

    def test_what_kills_libtraceevent_costs_only_the_text(self):
        whole = self.form("v6")
        rows = outputs.rows(self.run_on(whole, "timeline --format csv").stdout)
        start = whole.index(b"print fmt: ", whole.index(b"name: grtrace_job_commit")) + 11
        end = whole.index(b"\n", start)
        whole[start:end] = b'"%d", REC->ctx / (REC->ctx - REC->ctx)'.ljust(end - start)
        done = self.run_on(whole, "timeline --format csv")
        self.assertEqual([row for row in outputs.rows(done.stdout) if "commit" not in row.event],
                         [row for row in rows if "commit" not in row.event])
        # A later release of the library may survive it.
        self.assertEqual("cannot be shown" in done.stdout, "libtraceevent fails" in done.stderr)

    def test_changed_bytes_never_crash(self):
        chance = random.Random(1)
        for name in FORMS:
            whole = self.form(name)
            used = [at for at, byte in enumerate(whole) if byte]
            for command in ["report", "timeline"] * 10:
                data = bytearray(whole)
                for at in chance.sample(used, 4):
                    data[at] = chance.randrange(256)
                done = self.run_on(data, command, status=(0, 1))
                self.assertEqual("grtrace: error: " in done.stderr, bool(done.returncode))


class Checksum(DamageTest):
    def test_a_whole_recording_gives_what_the_hardware_logged_and_no_warning(self):
        done = self.run_on(self.read("v1-checksum.dat"))
        outputs.check_jobs(self, outputs.rows(done.stdout), self.log("v1-checksum"))
        self.assertEqual(done.stderr, "")

    def test_a_name_that_is_changed_to_a_possible_one_is_told(self):
        data = self.read("v1-checksum.dat").replace(b"gfx\0", b"gfy\0")
        unchecked = self.run_on(data[:-CHECKSUM_BYTES])
        self.assertEqual(({job.ring for job in outputs.rows(unchecked.stdout)}, unchecked.stderr), ({"gfy"}, ""))
        told = self.run_on(data)
        self.assertIn(DAMAGED, told.stderr)
        self.assertEqual(len(outputs.rows(told.stdout)), 12)
        self.assertIn(DAMAGED, self.sh("gzip < bad.dat | grtrace explain -i - 2>&1").stdout)
        self.assertIn("--allow-incomplete", self.sh("grtrace diff v1-checksum.dat bad.dat --limit jobs=+1", 1).stdout)

    def test_no_change_before_it_passes_in_silence(self):
        whole = self.read("v1-checksum.dat")
        last = len(whole) - CHECKSUM_BYTES - 1
        for at in *range(3, last, last // 40), last:
            data = bytearray(whole)
            data[at] ^= 0x10
            self.assertIn("damaged", self.run_on(data, status=(0, 1)).stderr, at)
        self.assertIn(DAMAGED, self.run_on(whole[:-1]).stderr)

    def test_trace_cmd_skips_it_and_makes_files_that_raise_no_alarm(self):
        self.write("bare.dat", self.read("v1-checksum.dat")[:-CHECKSUM_BYTES])
        checked, bare = (self.sh("trace-cmd report " + name) for name in ("v1-checksum.dat", "bare.dat"))
        self.assertIn("grtrace_job_end", bare.stdout)
        self.assertEqual((checked.stdout, checked.stderr), (bare.stdout, bare.stderr))
        for name in FORMS:
            done = self.run_on(self.form(name, "v1-checksum.dat"))
            self.assertEqual((outputs.rows(done.stdout), done.stderr), (self.jobs("bare.dat"), ""))
