# SPDX-License-Identifier: GPL-2.0
"""Installs the schedulers that scripts/vm/amd-dkms has built, as DKMS leaves AMD's driver."""
import os
import shutil
from pathlib import Path

from guest import TOP, adapters, sh, unload

RELEASE = os.uname().release
BUILT = TOP / "build/tests/amd-dkms" / RELEASE
DKMS = Path("/var/lib/dkms/amdgpu")
CACHE = Path("/var/cache/grtrace/btf")
HEADERS = Path("/lib/modules", RELEASE, "build")


def install(test, cached=True):
    """With cached, grtrace has already compiled the driver's source."""
    test.addCleanup(sh, ["rm", "-rf", DKMS, CACHE, HEADERS])
    test.addCleanup(unload, "grtrace_sim", "amd_sched")
    shutil.copytree(BUILT / "dkms/amdgpu", DKMS, symlinks=True)
    HEADERS.symlink_to(os.environ["GRTRACE_VM_HEADERS"])
    if cached:
        shutil.copytree(BUILT / "btf", CACHE)


def load(version, module=None):
    """Puts the simulated GPU on the scheduler of that kernel version, and returns the bridge's state."""
    unload("grtrace_sim", "amd_sched")
    sh(["insmod", module or DKMS / version / RELEASE / "x86_64/module/amd-sched.ko.xz"])
    sh(["insmod", BUILT / version / "grtrace_sim.ko"])
    return adapters()["drm_bridge amd_sched"]
