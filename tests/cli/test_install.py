# SPDX-License-Identifier: GPL-2.0
"""make install and uninstall. 'make test-install' uses the result in clean roots."""
import os
import subprocess

from host import TOP, HostTest, make


class Install(HostTest):
    def setUp(self):
        super().setUp()
        self.root = self.folder / "a root"

    def make(self, *targets):
        make(*targets, f"DESTDIR={self.root}", "PREFIX=/opt/gpu", "KDIR=/nonexistent")

    def files(self):
        return {str(path.relative_to(self.root)) for path in self.root.rglob("*")
                if path.is_symlink() or not path.is_dir()}

    def test_it_needs_no_kernel_headers_and_only_two_files_leave_the_prefix(self):
        os.umask(0)
        self.make("install")
        plugin, rule = sorted((name for name in self.files() if not name.startswith("opt/gpu/")),
                              key=lambda name: "modprobe" in name)
        self.assertRegex(plugin, "^usr/lib.*/traceevent/plugins/plugin_grtrace.so$")
        self.assertIn("'/opt/gpu/bin/grtrace' offsets", (self.root / rule).read_text())
        for unit in "stats", "flight":
            self.assertIn('\nExecStart="/opt/gpu/bin/grtrace" ',
                          (self.root / f"opt/gpu/lib/systemd/system/grtrace-{unit}.service").read_text())
        self.assertIn("opt/gpu/share/grtrace/alerts.yml", self.files())
        self.assertEqual([name for name in self.files() if ".wants/" in name], [])
        for path in self.root.rglob("*"):
            self.assertIn(path.stat().st_mode & 0o7777, (0o644, 0o755), path)
        self.assertEqual(self.sh("'a root/opt/gpu/bin/grtrace' report -i v1-record.dat").stdout,
                         self.sh("grtrace report -i v1-record.dat").stdout)

    def test_uninstall_removes_all_that_is_ours_and_nothing_else(self):
        self.make("install", "install-dkms")
        others = {os.path.dirname(name) + "/other" for name in self.files() if not name.startswith("usr/src")}
        for name in others:
            (self.root / name).touch()
        self.make("uninstall", "uninstall-dkms", "BPF=", "ROCM=", "KERNELSHARK=")
        self.assertEqual(self.files(), others)

    def test_dkms_is_told_of_every_module_and_of_the_kernels_that_it_fits(self):
        self.make("install-dkms")
        [conf] = self.root.glob("usr/src/grtrace-*/dkms.conf")

        def read(script):
            return subprocess.check_output(["bash", "-c", f'. "$0"; {script}', conf], text=True).split()

        names = read('echo "${BUILT_MODULE_NAME[@]}"')
        adapters = {path.stem for path in (TOP / "kmod/adapters").iterdir() if path.suffix != ".h"} - {"xe", "amd_sched"}
        self.assertCountEqual(names, ["grtrace", *(f"grtrace_{name}" for name in adapters)])
        self.assertEqual(read('echo "${DEST_MODULE_LOCATION[@]}"'), ["/updates"] * len(names))
        self.assertEqual(read("for k in 4.18.0 5.4.0-99 5.9.16 5.10.0-46 5.14.0-503.el9 6.0.9 6.1.0-9 6.12.3 7.0.0 10.1; do "
                              "[[ ! $k =~ $BUILD_EXCLUSIVE_KERNEL ]] || echo $k; done"),
                         ["5.10.0-46", "5.14.0-503.el9", "6.0.9", "6.1.0-9", "6.12.3", "7.0.0", "10.1"])
