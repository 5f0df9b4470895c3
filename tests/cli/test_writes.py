# SPDX-License-Identifier: GPL-2.0
"""The rules of grtrace-files(7), for the commands that need no tracing."""
import os
import signal
import subprocess
import time

from host import NOBODY, TOP, HostTest
from writes import CALLER, REFUSED, STRANGER, link, not_private, shared_folder, snapshot

LOG = (":3:hip.cpp :1 : 0015000000 us: [pid:200 tid: 0xabc] hipMalloc ( 0x10, 64 )\n"
       ":3:hip.cpp :1 : 0015000020 us: [pid:200 tid: 0xabc] hipMalloc: Returned hipSuccess : 0x7f\n")
EXPORT = "grtrace export --amd-log log"
FORMATS = "perfetto", "ctf"


class WritesTest(HostTest):
    def setUp(self):
        super().setUp()
        self.write("log", LOG)
        self.out = shared_folder(self.folder / "out")

    def feed_until_drafting(self, pipe, folder):
        """An export recognises its input before it begins its output, and then waits for the rest."""
        deadline = time.monotonic() + 60
        while not list(folder.glob(".grtrace-*")):
            self.assertLess(time.monotonic(), deadline)
            print(LOG * 100, end="", file=pipe, flush=True)
        self.assertEqual(len(list(folder.glob(".grtrace-*"))), 1)


class AnyUser(WritesTest):
    def test_own_links_are_followed_at_the_end_and_in_the_middle(self):
        self.sh("cd out; mkdir -p real/below; ln -s real/below middle; ln -s $PWD/middle/../file end;"
                "ln -s end chain; ln -s real/ctf folder")
        expected = self.sh(f"{EXPORT} -o -").stdout
        self.assertIn("hipMalloc", expected)
        for name, real in ("chain", "real/file"), ("end", "real/file"), ("middle/./x", "real/below/x"):
            self.sh(f"{EXPORT} -o out/{name}")
            self.assertEqual(self.read(f"out/{real}").decode(), expected)
            self.sh(f"echo earlier > out/{real}")
        for name in "folder", "folder/", "folder/.":
            self.sh(f"{EXPORT} --format ctf -o out/{name}")
            self.assertTrue((self.out / "real/ctf/metadata").exists())
        self.assertEqual({path.name for path in self.out.iterdir() if path.is_symlink()}, {"middle", "end", "chain", "folder"})
        self.assertEqual(sorted(os.listdir(self.out / "real")), ["below", "ctf", "file"])

    def test_descriptors_and_devices_are_written_directly(self):
        expected = self.sh(f"{EXPORT} -o -").stdout
        for tail in "/dev/stdout", "/dev/fd/3 3>&1 >/dev/null", "/proc/self/fd/1":
            self.assertEqual(self.sh(f"({EXPORT} -o {tail}) | cat").stdout, expected, tail)
        self.sh(f"echo earlier > out/all; {EXPORT} -o /dev/fd/3 3>>out/all; {EXPORT} -o /dev/stdout >>out/all")
        self.assertEqual(self.read("out/all").decode(), "earlier\n" + 2 * expected)
        self.sh(f"{EXPORT} -o /dev/null")
        self.assertRegex(self.sh(f"{EXPORT} -o /dev/full", 1).stderr, "No space left on device; free some disk space")

    def test_an_export_is_private_whatever_the_umask_and_the_earlier_mode(self):
        for kind in FORMATS:
            for mask in "000", "077":
                self.sh(f"umask {mask}; {EXPORT} --format {kind} -o out/{kind}")
                self.assertEqual(not_private(self.out / kind), [])
                (self.out / kind).chmod(0o777)
        self.sh(f"umask 777; {EXPORT} -o out/masked")
        self.assertEqual(not_private(self.out / "masked"), [])

    def test_a_bad_name_is_refused_with_its_cause(self):
        self.sh("cd out; ln -s loop loop; echo mine > file; echo mine > locked; chmod 444 locked")
        before = snapshot(self.out)
        for name, words in [("out/loop", "Too many levels"), ("out/file/x", "Not a directory"), ("out/file/", "Is a directory"),
                            ("out/new/", "Is a directory"), ("''", "No such file"), ("/", "Is a directory"),
                            ("out/locked", "Permission denied"), ("out/" + "x" * 256, "too long"),
                            ("out/" + "./" * 2100 + "x", "cannot write")]:
            with self.subTest(name[:20]):
                self.assertIn(words, self.sh(f"{EXPORT} -o {name}", 1).stderr)
        self.assertEqual(snapshot(self.out), before)
        self.sh(f"{EXPORT} -o out/{'x' * 255}")

    def test_an_input_is_refused_by_any_name(self):
        self.sh("cp log out/log; ln out/log out/second; ln -s log out/link; cp -r v1-ctf v1-kfd out;"
                "ln -s v1-ctf/CTF_trace/metadata out/metadata; cp -r v1-kfd out/packed; gzip out/packed/trace.dat")
        before = snapshot(self.out)
        for options in ("--amd-log out/log -o out/second", "--amd-log out/log -o out/link", "--amd-log - -o out/log <out/log",
                        "--amd-log out/log -o - >>out/log", "-i out/v1-ctf -o out/metadata",
                        "-i out/v1-kfd -o out/v1-kfd/trace.dat", "-i out/packed -o out/packed/trace.dat.gz",
                        "-i out/v1-kfd -o $(ls out/v1-kfd/rocm/* | head -n 1)"):
            self.assertIn("is an input", self.sh(f"grtrace export {options}", 2).stderr)
        self.assertEqual(snapshot(self.out), before)

    def test_each_signal_leaves_the_earlier_output_and_nothing_else(self):
        self.sh("mkfifo out/pipe")
        for kind in FORMATS:
            self.sh(f"{EXPORT} --format {kind} -o out/{kind}")
            before = snapshot(self.out)
            for number in signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1:
                command = f"ulimit -c 0; exec env --default-signal ./grtrace export --amd-log out/pipe --format {kind} -o out/{kind}"
                with subprocess.Popen(command, shell=True, cwd=self.folder, **NOBODY) as process, open(self.out / "pipe", "w") as pipe:
                    self.feed_until_drafting(pipe, self.out)
                    process.send_signal(number)
                    self.assertEqual(process.wait(), -number)
                self.assertEqual(snapshot(self.out), before)


class Root(WritesTest):
    """These read a ROCm log and no trace, so nothing here comes near tracefs."""

    def setUp(self):
        if os.getuid():
            self.skipTest("only root can make another user's link")
        super().setUp()
        self.private = self.folder / "private"
        (self.private / "empty").mkdir(parents=True)
        self.write("private/file", "precious")

    def as_root(self, command, status=0, **environment):
        done = subprocess.run(command, shell=True, cwd=self.folder, capture_output=True, text=True, timeout=120,
                              env={"PATH": f"{TOP}/build:/usr/bin:/bin", **environment})
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def test_another_users_link_is_not_followed(self):
        home = self.out / "home"
        home.mkdir()
        os.chown(home, STRANGER, STRANGER)
        for folder in self.out, home:
            for name in "file", "empty", "absent":
                link(folder / name, self.private / name, STRANGER)
            link(folder / "middle", self.private, STRANGER)
            link(folder / "device", "/dev/null", STRANGER)
            link(folder / "own", "middle/absent", 0)
        before = snapshot(self.out), snapshot(self.private)
        for folder in "out", "out/home":
            for name in "file", "empty", "empty/", "absent", "device", "own", "middle/file", "middle/new", "middle/../new":
                for kind in FORMATS if name != "empty/" else ["ctf"]:
                    done = self.as_root(f"{EXPORT} --format {kind} -o {folder}/{name}", 1, SUDO_UID=str(CALLER))
                    self.assertRegex(done.stderr, REFUSED)
        self.assertRegex(self.as_root("grtrace timeline -i v2-cuda-nvtx.tar.gz", 1, TMPDIR="out/middle").stderr, REFUSED)
        self.assertEqual((snapshot(self.out), snapshot(self.private)), before)

    def test_the_link_of_the_user_who_called_sudo_is_followed(self):
        link(self.out / "middle", self.private, CALLER)
        self.assertIn("another user", self.as_root(f"{EXPORT} -o out/middle/new", 1).stderr)
        self.as_root(f"{EXPORT} -o out/middle/new", SUDO_UID=str(CALLER))
        self.assertIn(b"hipMalloc", self.read("private/new"))

    def test_other_users_follow_any_link_but_one_planted_in_a_shared_folder(self):
        shared_folder(self.out / "real")
        link(self.folder / "team", "out/real", STRANGER)
        link(self.out / "planted", "real", STRANGER)
        self.sh(f"{EXPORT} -o team/a")
        self.assertRegex(self.sh(f"SUDO_UID={STRANGER} {EXPORT} -o out/planted/b", 1).stderr, REFUSED)
        self.assertEqual(os.listdir(self.out / "real"), ["a"])

    def test_a_replaced_file_keeps_its_owner_unless_it_was_planted(self):
        for name, kept in ("private/theirs", (STRANGER, 0o100600)), ("out/theirs", (0, 0o100600)):
            path = self.folder / self.write(name, "earlier")
            os.chown(path, STRANGER, STRANGER)
            path.chmod(0o666)
            self.as_root(f"{EXPORT} -o {name}")
            self.assertEqual((path.stat().st_uid, path.stat().st_mode), kept)

    def test_the_user_who_called_sudo_gets_the_export(self):
        for kind in FORMATS:
            self.as_root(f"{EXPORT} --format {kind} -o out/{kind}", SUDO_UID=str(CALLER), SUDO_GID=str(CALLER))
            self.assertEqual(not_private(self.out / kind, CALLER), [])

    def test_reading_another_users_result_names_the_owner_and_the_remedy(self):
        for name in "v1-kfd", "v1-ctf", "v1-record.dat", "log":
            (self.folder / name).chmod(0o700)
        for command, closed in [("report -i v1-kfd", "v1-kfd"), ("explain -i v1-kfd/trace.dat", "v1-kfd"),
                                ("timeline -i v1-ctf", "v1-ctf"), ("queues -i v1-kfd", "v1-kfd"),
                                ("diff v1-record.dat v1-kfd", "v1-record.dat"), ("view v1-kfd", "v1-kfd"),
                                ("queues --amd-log log", "log"), ("queues --rocprof v1-kfd", "v1-kfd")]:
            with self.subTest(command):
                self.assertRegex(self.sh(f"grtrace {command}", 1).stderr,
                                 f"Permission denied; {closed} belongs to root, .*private.*use sudo")

    def test_a_planted_pipe_gets_nothing_and_a_second_name_is_not_written_through(self):
        os.mkfifo(self.out / "pipe")
        os.chown(self.out / "pipe", STRANGER, STRANGER)
        self.assertIn("another user's pipe", self.as_root(f"{EXPORT} -o out/pipe", 1).stderr)
        os.link(self.private / "file", self.out / "second")
        self.as_root(f"{EXPORT} -o out/second")
        self.assertEqual(self.read("private/file"), b"precious")

    def test_a_link_that_is_made_during_the_run_is_not_followed(self):
        os.mkfifo(self.folder / "pipe")
        before = snapshot(self.private)
        for kind in FORMATS:
            (self.out / "run").mkdir()
            with subprocess.Popen([TOP / "build/grtrace", "export", "--amd-log", "pipe", "--format", kind, "-o", "out/run/file"],
                                  cwd=self.folder, stderr=subprocess.DEVNULL) as process, open(self.folder / "pipe", "w") as pipe:
                self.feed_until_drafting(pipe, self.out / "run")
                (self.out / "run").rename(self.out / kind)
                link(self.out / "run", self.private, STRANGER)
                pipe.write(LOG)
            self.assertEqual((process.returncode, os.listdir(self.out / kind), snapshot(self.private)), (0, ["file"], before))
            (self.out / "run").unlink()
