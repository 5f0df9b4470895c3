# SPDX-License-Identifier: GPL-2.0
"""DKMS builds the modules, from a source that is broken on purpose. Nothing is installed or loaded."""
import re
import subprocess

import pytest

from harness import TOP


def output(*command):
    return subprocess.check_output(command, text=True).strip()


class Dkms:
    def __init__(self, folder):
        self.tree = folder / "dkms"
        self.tree.mkdir()
        output("make", "-s", "-C", TOP, "install-dkms", f"DESTDIR={folder}")
        [self.source] = folder.glob("usr/src/grtrace-*")

    def append(self, file, code):
        with open(self.source / file, "a") as source:
            source.write(code + "\n")

    def build(self):
        root, release = (output(TOP / "scripts/vm/kernel", word, "5.10") for word in ("root", "release"))
        return subprocess.run(
            ["/usr/sbin/dkms", "build", self.source.name.replace("-", "/", 1), "-k", release, "--dkmstree", self.tree,
             "--sourcetree", self.source.parent, "--kernelsourcedir", f"{root}/usr/src/linux-headers-{release}"],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def info(self, field):
        return {module.stem: output("/sbin/modinfo", "-F", field, module)
                for module in self.tree.glob("grtrace/*/*/*/module/*.ko")}


@pytest.fixture
def dkms(tmp_path):
    return Dkms(tmp_path)


def test_adapters_that_do_not_compile_or_link_are_left_out_and_the_rest_is_built(dkms):
    dkms.append("adapters/nouveau.c", '#error a "quoted" \\ word')
    dkms.append("adapters/i915.c", "void not_exported(void);\nvoid (*grtrace_keep)(void) = not_exported;")
    done = dkms.build()
    assert done.returncode == 0, done.stdout
    reasons = {module: reason for module, reason in dkms.info("left_out").items() if reason}
    assert set(reasons) == {"grtrace_nouveau", "grtrace_i915"}
    assert re.fullmatch(r"nouveau\.c:\d+:\d+: error: #error a 'quoted' +word", reasons["grtrace_nouveau"])
    assert re.search("not_exported.*undefined", reasons["grtrace_i915"])
    assert dict(re.findall("grtrace: (.*) is left out, .*? kernel: (.*)", done.stdout)) == reasons
    assert {module for module, needs in dkms.info("depends").items() if "grtrace" in needs.split(",")} == \
        {"grtrace_drm_bridge", "grtrace_virtio_gpu", "grtrace_kfd", "grtrace_amdgpu", "grtrace_nvidia"}


def test_a_core_that_does_not_compile_fails_the_build(dkms):
    dkms.append("core/main.c", "#error broken")
    assert dkms.build().returncode
    [log] = dkms.tree.glob("grtrace/*/build/make.log")
    assert "the core module does not build" in log.read_text()
    assert not dkms.info("name")
