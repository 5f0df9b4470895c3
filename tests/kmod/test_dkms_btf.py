# SPDX-License-Identifier: GPL-2.0
"""When grtrace takes the installed source of AMD's driver to describe a module. Nothing is loaded."""
import re
import shutil
import subprocess

import pytest

from harness import TOP


def output(*command):
    return subprocess.check_output(command, text=True).strip()


class Driver:
    """A DKMS tree with Linux 6.12's scheduler, built for Linux 5.10."""

    def __init__(self, folder):
        root, self.release = (output(TOP / "scripts/vm/kernel", word, "5.10") for word in ("root", "release"))
        output("flock", TOP / "build/lock", TOP / "scripts/vm/amd-dkms", "5.10")
        built = TOP / "build/tests/amd-dkms" / self.release
        self.headers = f"{root}/usr/src/linux-headers-{self.release}"
        self.tree, self.cache = folder / "dkms", folder / "cache"
        shutil.copytree(built / "dkms/amdgpu/6.12", self.tree / "amdgpu/6.12")
        self.source = self.tree / "amdgpu/6.12/source"
        self.module = built / "6.12/amd-sched.ko"
        self.build_id = re.search(r"Build ID: (\w+)", output("readelf", "-n", self.module))[1]
        self.btf = self.cache / f"{self.build_id}.btf"

    def run(self, action):
        done = subprocess.run([TOP / "tracefs-setup/kernel/dkms_btf.sh", action, "amd_sched", self.build_id,
                               self.release, self.headers, self.tree, self.cache],
                              env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, capture_output=True, text=True)
        assert (done.returncode, len(done.stdout.splitlines())) in [(0, 0), (1, 2)], done
        return done.stdout

    def contents(self):
        return {path: path.read_bytes() for path in self.tree.rglob("*") if path.is_file()}


@pytest.fixture
def driver(tmp_path):
    return Driver(tmp_path)


def offsets(file, form):
    text = output("pahole", "-F", form, "-C", "drm_sched_job,drm_sched_fence,drm_gpu_scheduler", file)
    return sorted(re.findall(r"(\w+)(?: __attribute__\S+)?; +/\* +(\d+) +(\d+) \*/", text))


def test_a_changed_header_is_declined_until_it_is_restored(driver):
    header = driver.source / "include/drm/gpu_scheduler.h"
    original = header.read_text()
    # The structure keeps its size and its members, and only their order changes.
    changed = re.sub(r"(\tstruct dma_fence\s+\*parent;)(.*?)(\tstruct drm_gpu_scheduler\s+\*sched;)", r"\3\2\1",
                     original, count=1, flags=re.S)
    assert changed != original
    header.write_text(changed)
    for action in "make", "check":
        assert re.match("the source of amdgpu 6.12 gives other structures .*\n.*dkms build", driver.run(action))
    assert not driver.btf.exists()

    header.write_text(original)
    before = driver.contents()
    assert driver.run("make") == ""
    assert ("s_fence", "32", "8") in offsets(driver.btf, "btf") == offsets(driver.module, "dwarf")
    assert driver.contents() == before


def test_source_that_does_not_compile_is_tried_once(driver):
    (driver.source / "include/drm/spsc_queue.h").write_text("#error broken on purpose\n")
    log = driver.cache / "build.log"
    assert re.match(f".* does not compile\n.*{log}", driver.run("make"))
    assert "broken on purpose" in log.read_text()
    log.unlink()
    assert "does not compile" in driver.run("make")
    assert not log.exists()


def test_what_is_missing_is_named_and_a_check_writes_nothing(driver):
    assert driver.run("check") == ""
    shutil.rmtree(driver.source)
    assert "has been removed" in driver.run("check")
    driver.build_id = "0" * 40
    assert "none of DKMS's builds" in driver.run("check")
    driver.headers += "-absent"
    assert "are not installed" in driver.run("check")
    assert not driver.cache.exists()
