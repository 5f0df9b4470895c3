# SPDX-License-Identifier: GPL-2.0
"""Inputs and command lines that cannot be used."""
import lzma

from host import TOP, HostTest


class Inputs(HostTest):
    def test_each_gets_its_cause_and_no_output(self):
        self.write("empty", "")
        self.write("notes", "hello\n")
        self.write("wide", "# tracer: nop\n".encode("utf-16-le"))
        self.write("decoded", self.sh("trace-cmd report v1-record.dat | sed 's/ | raw: .*//'").stdout)
        for source, message in [("missing", "cannot open missing: No such file"), ("empty", "is empty"),
                                ("notes", "not a trace"), ("wide", "save it as UTF-8"),
                                ("plugins", "has no trace.dat"), ("decoded", "trace-cmd report -N")]:
            with self.subTest(source):
                done = self.sh(f"grtrace report -i {source}", status=1)
                self.assertEqual((message in done.stderr, done.stdout), (True, ""), done.stderr)

    def test_a_trace_without_our_events_says_what_to_record(self):
        path = TOP.parent / "shared/data/traces/igt-no-jobs.dat.xz"
        if not path.exists():
            self.skipTest("igt-gpu-tools' sample trace is not at hand")
        self.write("igt.dat", lzma.decompress(path.read_bytes()))
        self.assertRegex(self.sh("grtrace report -i igt.dat").stderr, "no GPU jobs.*-e grtrace")

    def test_output_that_cannot_be_written_is_a_failure(self):
        self.assertIn("No space", self.sh("grtrace report -i v1-record.dat > /dev/full", status=1).stderr)


class CommandLines(HostTest):
    def test_bad_usage_exits_2_and_names_the_word(self):
        for command, word in [("grtrace frob", "frob"), ("grtrace report --frob", "--frob"),
                              ("grtrace report --format xml", "xml"), ("grtrace report x.dat", "-i"),
                              ("grtrace report -i", "needs a value"), ("grtrace record -b 4Q", "4Q"),
                              ("grtrace record -b 0", "'0'"), ("grtrace record -d -1", "-1"),
                              ("grtrace start --level loud", "loud"), ("grtrace stop now", "now"),
                              ("grtrace record -f a -f b", "&&"), ("grtrace record -l a,,b", "empty"),
                              ("grtrace record -u no-such-user", "no-such-user"),
                              ("grtrace record -l a --graph b", "either"), ("gpu-ftrace -g a, true", "--graph has an empty"),
                              ("grtrace start --graph a", "grtrace record --graph"),
                              ("grtrace recover", "folder"), ("grtrace recover a b", "'b'"),
                              ("gpu-ftrace", "name a command"), ("gpu-ftrace --frob", "--frob"),
                              ("gpu-ftrace -b", "needs a value")]:
            with self.subTest(command):
                said = self.sh(command, status=2).stderr
                self.assertTrue(word in said and "--help" in said, said)

    def test_tracing_without_root_says_to_use_sudo(self):
        for command in "grtrace record true", "grtrace start", "grtrace stop", "gpu-ftrace true":
            self.assertIn("sudo", self.sh(command, status=1).stderr)

    def test_recover_refuses_a_folder_that_is_not_its_own(self):
        self.assertIn("not a recording's parts", self.sh("grtrace recover plugins", status=1).stderr)
        self.assertTrue(self.read("plugins/plugin_grtrace.so"))
