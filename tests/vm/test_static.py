# SPDX-License-Identifier: GPL-2.0
"""The folder of 'make static', in a root that has BusyBox and no library."""
import os
import shutil
from pathlib import Path

from guest import ADAPTERS, TOP, GuestTest, loaded, sh, unload

DATA = TOP / "tests/cli/data"


class Static(GuestTest):
    def setUp(self):
        super().setUp()
        os.mkdir("root")
        self.root = self.folder / "root"
        self.mount("-t tmpfs none", self.root)
        shutil.copytree(TOP / "build/static", "root/a folder", symlinks=True)
        for name in "bin", "etc", "run", "tmp", "proc", "sys", "dev":
            (self.root / name).mkdir()
        for name in "proc", "sys", "dev":
            self.mount(f"--bind /{name}", self.root / name)
        shutil.copy(shutil.which("busybox"), "root/bin")
        sh("chroot root /bin/busybox --install -s /bin")
        os.symlink("../a folder/grtrace", "root/bin/grtrace")

    def bare(self, command):
        return sh(["chroot", self.root, "/bin/env", "-i", "PATH=/bin", "sh", "-ec", command]).stdout

    def test_it_loads_the_modules_records_as_a_user_and_reports(self):
        modules = self.root / "a folder/lib/kmod" / os.uname().release
        modules.mkdir(parents=True)
        for path in (TOP / "build/kmod" / os.uname().release).glob("*.ko"):
            shutil.copy(path, modules)
        unload(*ADAPTERS, "grtrace")
        Path("root/etc/passwd").write_text("someone:x:1234:1234::/:/bin/sh\n")
        sh("mkfifo -m 666 root/go root/done")
        self.spawn("read x <root/go; grtrace-sim --jobs 9; echo >root/done", shell=True)
        said = self.bare("grtrace record --user someone -- sh -c 'id -u; echo >go; read x <done'")
        self.assertEqual(said, "1234\n")
        self.assertTrue(loaded("grtrace"))
        self.checked_jobs(9, "root/trace.dat")
        self.assertEqual(self.bare("grtrace report -i trace.dat"),
                         sh("cd root; grtrace report -i trace.dat").stdout)
        self.assertEqual(self.bare("'/a folder/trace-cmd' report | grep -cE ' latency=[0-9.]+[um]?s'"), "9\n")

    def test_gpu_ftrace_needs_no_bash(self):
        Path("root/etc/passwd").write_text("root:x:0:0::/:/bin/sh\n")
        self.bare("'/a folder/gpu-ftrace' --ioctls -o out -- true")
        self.assertEqual(sorted(os.listdir("root/out")),
                         ["ftrace.txt", "ioctls.txt", "machine.txt", "report.html", "report.txt", "timeline.txt", "trace.dat"])

    def test_it_reads_ctf(self):
        shutil.copytree(DATA / "v1-ctf", "root/ctf")
        self.assertEqual(self.bare("grtrace timeline -i ctf"), sh("cd root; grtrace timeline -i ctf").stdout)

    def test_it_reads_utf_16(self):
        text = (DATA / "stock-6.12.tracefs.txt").read_text()
        Path("root/wide.txt").write_text(text, encoding="utf-16")
        Path("plain.txt").write_text(text)
        self.assertEqual(self.bare("grtrace report -i wide.txt --jobs"),
                         sh("grtrace report -i plain.txt --jobs").stdout)
