# SPDX-License-Identifier: GPL-2.0
"""The archive of 'make archive'. 'make test-install' uses it in a clean Debian 11 root."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from host import NOBODY, TOP, HostTest, make

OLDEST = (2, 28)
# Every glibc has these, also in a container that has nothing else.
GLIBC = {"libc.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"}
TRACERS = [TOP / f"build/plugins/{name}/libgrtrace-{name}.so" for name in ("rocm", "cuda")]
needs_tracers = unittest.skipUnless(all(map(Path.exists, TRACERS)), "the tracers are not built; see docs/install.md")


class Elf:
    def __init__(self, path):
        text = subprocess.check_output(["objdump", "-p", path], text=True)
        definitions, _, references = text.partition("Version References:")
        self.libraries = set(re.findall(r"NEEDED +(\S+)", text))
        self.defines = set(re.findall(r"^\d+ 0x\w+ 0x\w+ (\S+)", definitions, re.M))
        self.needs = {(library, version) for library, lines in re.findall(r"required from (\S+):\n((?: +0x.*\n)+)", references)
                      for version in re.findall(r"(\S+)\n", lines)}

    def too_new(self):
        """Also a version with no number, such as GLIBC_ABI_DT_RELR."""
        return sorted(version for _, version in self.needs if not re.fullmatch(r"GLIBC_[\d.]+", version)
                      or tuple(map(int, version[6:].split("."))) > OLDEST)


def is_elf(path):
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_symlink() or not path.is_dir()}


@needs_tracers
class Tracers(unittest.TestCase):
    def test_they_need_only_glibc_2_28(self):
        for path in TRACERS:
            tracer = Elf(path)
            self.assertEqual((tracer.too_new(), tracer.libraries - GLIBC), ([], set()), path)
            # Before 2.30 a symbol must be in the very library that its version names.
            self.assertLessEqual({("libdl.so.2", "GLIBC_2.2.5"), ("libpthread.so.0", "GLIBC_2.2.5")}, tracer.needs)
        self.assertIn("GLIBC_2.34", Elf(TOP / "build/grtrace").too_new())


@needs_tracers
class Archive(HostTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, folder)
        folder.chmod(0o755)
        make("archive", f"ARCHIVE={folder}/a.tar.gz")
        subprocess.run(["tar", "-C", folder, "-xpf", folder / "a.tar.gz"], check=True)
        [cls.unpacked] = folder.glob("grtrace-*")

    def setUp(self):
        super().setUp()
        self.root = self.folder / "a root"
        self.root.mkdir()
        if NOBODY:
            os.chown(self.root, NOBODY["user"], NOBODY["group"])

    def install(self, arguments="--no-modules", status=0, program=None):
        done = self.sh(f"umask 077; DESTDIR='{self.root}' '{program or self.unpacked / 'install'}' {arguments}", status)
        return done.stdout + done.stderr

    def test_every_symbol_version_is_in_the_archive_or_in_glibc_2_28(self):
        found = {name: Elf(self.unpacked / name) for name in files(self.unpacked)
                 if not (self.unpacked / name).is_symlink() and is_elf(self.unpacked / name)}
        self.assertLessEqual({f"lib/programs/{name}" for name in ("grtrace", "trace-cmd", "grtrace-ctf")}, set(found))
        for path in TRACERS:
            self.assertEqual((self.unpacked / "lib/plugins" / path.name).read_bytes(), path.read_bytes())
        found["lib/ld-linux-x86-64.so.2"] = found["lib/ld.so"]
        for name, elf in found.items():
            self.assertEqual([library for library in elf.libraries if f"lib/{library}" not in found], [], name)
            self.assertEqual([need for need in elf.needs if need[1] not in found[f"lib/{need[0]}"].defines], [], name)
        # What a user starts is a script, which names the archive's loader.
        self.assertEqual([name for name in found if not name.startswith("lib/")], [])

    def test_it_installs_all_that_make_does_and_removes_only_that(self):
        staged = self.folder / "staged"
        make("install", "install-dkms", f"DESTDIR={staged}", "KERNELSHARK=")
        self.sh("cd 'a root'; mkdir -p usr/local/bin usr/src; touch usr/local/bin/other usr/src/other")
        self.install()
        self.install()
        self.assertLessEqual({Path(name).name for name in files(staged)}, {Path(name).name for name in files(self.root)})
        for name in files(staged):
            if name.startswith(("usr/src", "usr/local/share", "usr/local/lib/systemd")):
                self.assertEqual((self.root / name).stat().st_mode, (staged / name).stat().st_mode, name)
        self.assertIn("'/usr/local/bin/grtrace' offsets", (self.root / "etc/modprobe.d/grtrace.conf").read_text())
        self.assertEqual(os.readlink(self.root / "usr/local/bin/gpu-ftrace"), "/opt/grtrace/gpu-ftrace")
        for path in self.root.rglob("*"):
            self.assertTrue(path.is_symlink() or path.stat().st_mode & 0o7777 in (0o644, 0o755), path)
        self.assertEqual(self.sh("'a root/opt/grtrace/grtrace' report -i v1-record.dat").stdout,
                         self.sh("grtrace report -i v1-record.dat").stdout)
        said = self.sh("env -u TRACEEVENT_PLUGIN_DIR 'a root/opt/grtrace/grtrace' doctor", (0, 1)).stdout
        self.assertIn("will find the plugin", said)
        self.assertIn("opt/grtrace/lib/plugins/libgrtrace-cuda.so", said)
        installed = self.root / "opt/grtrace/install"
        self.assertIn("this is the installed copy", self.install(status=1, program=installed))
        self.install("--remove", program=installed)
        self.assertEqual(files(self.root), {"usr/local/bin/other", "usr/src/other"})
        self.assertEqual(list(self.root.rglob("*grtrace*")), [])

    def test_it_replaces_nothing_of_others(self):
        for name, cause in ("usr/local/bin/grtrace", "from the source"), ("opt/grtrace/notes", "move it away"):
            self.sh(f"cd 'a root'; mkdir -p {Path(name).parent}; touch {name}")
            self.assertIn(cause, self.install(status=1))
            self.assertIn("has no grtrace that this installer", self.install("--remove", 1))
            self.assertEqual(files(self.root), {name})
            (self.root / name).unlink()
        self.sh("cd 'a root'; rmdir opt/grtrace; echo mine >usr/local/bin/trace-cmd")
        self.assertIn("add --no-modules", self.install("", 1))
        self.assertIn("see --help", self.install("--prefix=/usr", 2))
        self.install()
        self.install("--remove")
        self.assertEqual((self.root / "usr/local/bin/trace-cmd").read_text(), "mine\n")
