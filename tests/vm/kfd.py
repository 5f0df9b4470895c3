# SPDX-License-Identifier: GPL-2.0
"""The base of the tests on Debian's amdgpu with faked GPUs."""
import json
import lzma
import os
import subprocess
from pathlib import Path

import outputs
from guest import DEBUG_KERNEL, TEST_MODULES, TRACEFS, GuestTest, appears, loaded, sh, unload

SIM = "grtrace-kfd-sim"
UNSUPPORTED = 77
BTF = Path("/sys/kernel/btf/amdgpu")
SAVED_BTF = Path("/run/amdgpu.btf")
OFFSETS = Path("/sys/module/grtrace_kfd/parameters/offsets")
HOLDER = TRACEFS / "instances/holder"
RELEASE = tuple(int(part) for part in os.uname().release.split(".")[:2])
# Its modules have no BTF, and its driver is not told why a process is evicted.
OLD_DRIVER = RELEASE == (5, 10)
TYPES = {0: "compute", 1: "sdma", 2: "aql"}
# The function that the stripped driver lacks too.
MISSING = b"allocate_doorbell"


def values(row, names):
    return tuple(row[name] for name in names.split())


def where(rows, **wanted):
    return [row for row in rows if all(row.get(name) == value for name, value in wanted.items())]


def in_mqd(priority):
    """7.3 no longer puts a queue's priority there."""
    return priority if RELEASE < (7, 0) else 0


def stripped_module():
    """amdgpu with no BTF and no signature, as DKMS builds it, and with one function renamed."""
    path = Path("/run/amdgpu.ko")
    if not path.exists():
        original = Path(sh("modinfo -n amdgpu").stdout.strip())
        image = original.read_bytes()
        image = lzma.decompress(image) if original.suffix == ".xz" else image
        changes = [(b".BTF\0", b".OFF\0"), (MISSING + b"\0", MISSING.upper() + b"\0")]
        # The debug kernel's modules are not signed.
        if not DEBUG_KERNEL:
            changes.append((b"~Module signature appended~", b"~Module signature left out~"))
        for old, new in changes:
            assert old in image, old
            image = image.replace(old, new)
        path.write_bytes(image)
    return path


class KfdTest(GuestTest):
    # Setting the probes takes seconds under emulation, so most tests share them.
    keep_attached = True
    adapter_states = GuestTest.adapter_states | {"attached"}

    def setUp(self):
        HOLDER.mkdir(exist_ok=True)
        super().setUp()
        self.hold(self.keep_attached)

    def hold(self, on):
        (HOLDER / "events/grtrace/grtrace_error/enable").write_text(str(int(on)))

    def driver(self, stripped=False):
        """Has that amdgpu loaded."""
        if OLD_DRIVER:
            sh(["modprobe", "amdgpu"])
            sh(["grtrace", "offsets", "--btf", TEST_MODULES / "amdgpu.btf"])
            return
        if loaded("amdgpu") and BTF.exists() != stripped:
            return
        if stripped and not SAVED_BTF.exists():
            self.driver()
            SAVED_BTF.write_bytes(BTF.read_bytes())
        unload("kfd_sim", "amdgpu")
        sh(["insmod", stripped_module()] if stripped else "modprobe amdgpu")
        self.assertNotEqual(BTF.exists(), stripped)

    def gpus(self, *options, stripped=False):
        self.driver(stripped)
        facts = ["--btf", SAVED_BTF] if stripped else []
        done = sh([SIM, "--setup", *options, *facts], status=None)
        if done.returncode == UNSUPPORTED:
            self.skipTest(done.stderr.strip())
        self.assertEqual(done.returncode, 0, done.stderr)
        self.addCleanup(sh, [SIM, "--teardown"])
        return outputs.rows(done.stdout)

    def script(self, steps, name="worker"):
        rows = outputs.rows(sh([SIM, "--name", name, "--script", steps]).stdout)
        sh([SIM, "--settle"])
        return rows

    def background(self, before, after="", name="server", prefix=()):
        """Runs the steps before. The function that it returns runs the rest, and gives the rows."""
        steps = f"{before}; touch {name}.up; await {name}.go; {after}"
        process = self.spawn([*prefix, SIM, "--name", name, "--script", steps], stdout=subprocess.PIPE)
        self.addCleanup(Path(f"{name}.go").absolute().touch)
        appears(f"{name}.up")

        def finish():
            Path(f"{name}.go").touch()
            rows = outputs.rows(process.stdout.read())
            self.assertEqual(process.wait(60), 0)
            sh([SIM, "--settle"])
            return rows
        finish.pid = process.pid
        return finish

    def firmware(self):
        return outputs.rows(sh([SIM, "--log"]).stdout)

    def kfd(self, path="trace.dat"):
        """A function that gives the events of a name, with those values."""
        events = self.events(path)
        self.assertEqual(outputs.named(events, "error"), [])
        return lambda name, **wanted: where(outputs.named(events, "kfd_" + name), **wanted)

    def queues(self, *inputs):
        text = sh(["grtrace", "queues", "--format", "json", *(inputs or ["-i", "trace.dat"])]).stdout
        return json.loads(text, object_hook=outputs.Row)

    def check_same(self, rows, truths, names):
        self.assertTrue(truths)
        self.assertEqual([values(row, names) for row in rows], [values(row, names) for row in truths])

    def check_during(self, event, truth):
        """The call began and ended between the times that its caller took."""
        order = [truth.before_ns, event.time_ns - event.duration_ns, event.time_ns, truth.after_ns]
        self.assertEqual(order, sorted(order), (event, truth))
