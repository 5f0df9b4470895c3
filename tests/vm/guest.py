# SPDX-License-Identifier: GPL-2.0
"""The base of every test in the guest: each must leave tracefs as it was and the log clean."""
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import outputs

# 'make selftest' names a folder for its files.
SCRATCH = os.environ.get("GRTRACE_SELFTEST") or (os.environ.get("GRTRACE_VM") and "/run")
NEVER_ON_THE_HOST = "These tests load modules: run them with tests/run, never on the host."
# The host imports the tests to list them.
if not SCRATCH and "GRTRACE_LIST_TESTS" not in os.environ:
    raise SystemExit(NEVER_ON_THE_HOST)

TOP = Path(__file__).resolve().parents[2]
TRACEFS = Path("/sys/kernel/tracing")
PARAMETERS = Path("/sys/module/grtrace/parameters")
TEST_MODULES = TOP / "build/tests/kmod" / os.uname().release
DEBUG_KERNEL = os.uname().release.endswith("-debug")
SIM_DEVICE = "grtrace-sim."
ADAPTERS = ["grtrace_drm_bridge", "grtrace_virtio_gpu", "grtrace_kfd", "grtrace_nvidia",
            "grtrace_amdgpu", "grtrace_i915", "grtrace_nouveau"]
# Of loading an unsigned module, and of a guest whose host is busy.
HARMLESS = "taint|hrtimer: interrupt took|clocksource|hogged CPU|sched: .*(throttling|replenish)|TSC"


def sh(command, status=0, **options):
    """Runs a shell command or a list of words, and checks its status unless that is None."""
    assert SCRATCH, NEVER_ON_THE_HOST
    done = subprocess.run(command, shell=isinstance(command, str), capture_output=True, text=True,
                          errors="surrogateescape", timeout=300, **options)
    assert status in (None, done.returncode), \
        f"{command} gave {done.returncode}, not {status}:\n{done.stdout[-2000:]}{done.stderr}"
    return done


def until(condition, what):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def appears(path):
    until(Path(path).exists, path)


def loaded(name):
    return Path("/sys/module", name, "initstate").exists()


def unload(*names):
    for name in filter(loaded, names):
        sh(["rmmod", name])


def instances():
    return sorted(path for path in (TRACEFS / "instances").iterdir())


def adapters():
    lines = (PARAMETERS / "adapters").read_text().splitlines()
    return {" ".join(line.split()[:2]): line.split()[2] for line in lines}


def cards():
    """The node and the PCI address of each GPU."""
    # On 5.10, virtio-gpu's card belongs to the virtio device below the PCI device.
    return sorted((f"/dev/dri/{path.name}", re.sub(r"/virtio\d+$", "", str((path / "device").resolve())).rpartition("/")[2])
                  for path in Path("/sys/class/drm").glob("card?"))


def release_console():
    """7.3's virtio-gpu warns of a leak if it goes while the console is on it."""
    for console in Path("/sys/class/vtconsole").glob("*"):
        if "frame buffer" in (console / "name").read_text():
            (console / "bind").write_text("0")


def tracefs_state():
    files = ["tracing_on", "current_tracer", "trace_clock", "buffer_size_kb", "trace_options",
             "events/enable", "saved_cmdlines_size", "set_graph_function", "/proc/sys/kernel/ftrace_enabled",
             "/proc/sys/kernel/kptr_restrict"]
    mounts = [line for line in open("/proc/mounts") if " tracefs " in line]
    # 6.1 grows the top buffer to its full size when an event is first enabled in any instance.
    return [(TRACEFS / file).read_text().replace("7 (expanded: 1408)", "1410")
            for file in files] + instances() + mounts


class Complaints:
    """The kernel's warnings and worse, from now until they are read."""

    def __init__(self):
        self.kmsg = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        os.lseek(self.kmsg, 0, os.SEEK_END)

    def read(self, expected=(HARMLESS,)):
        lines = []
        with contextlib.suppress(BlockingIOError), open(self.kmsg, "rb", buffering=0):
            while True:
                line = os.read(self.kmsg, 8192).decode(errors="replace")
                if int(line.split(",")[0]) <= 4 and not re.search("|".join(expected), line):
                    lines.append(line)
        return lines


class GuestTest(unittest.TestCase):
    maxDiff = 3000
    adapter_states = {"ready", "absent"}

    def setUp(self):
        self.expected_log = [HARMLESS]
        self.complaints = Complaints()
        self.folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        self.folder.chmod(0o755)
        os.chdir(self.folder)
        if not all(map(loaded, ADAPTERS)):
            sh(["modprobe", "-a", "grtrace", *ADAPTERS])
        self.sim_log()
        self.found = tracefs_state()
        self.addCleanup(self.check_left_clean)

    def check_left_clean(self):
        os.chdir("/")
        shutil.rmtree(self.folder)
        self.assertEqual(self.complaints.read(self.expected_log), [])
        if self.found:
            self.assertEqual(tracefs_state(), self.found)
        if loaded("grtrace"):
            self.assertEqual((PARAMETERS / "level").read_text(), "normal\n")
            self.assertEqual((PARAMETERS / "jobs_in_flight").read_text(), "0\n")
            self.assertLessEqual(set(adapters().values()), self.adapter_states)

    def set(self, path, text, back):
        Path(path).write_text(text)
        self.addCleanup(Path(path).write_text, back)

    def mount(self, arguments, path):
        sh(f"mount {arguments} '{path}'")
        self.addCleanup(sh, ["umount", path])

    def spawn(self, command, **options):
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)
        self.addCleanup(process.communicate, timeout=60)
        self.addCleanup(process.terminate)
        return process

    def start_recorder(self, *options, **popen):
        recorder = self.spawn(["grtrace", "record", *options], **popen)
        recorder.said = ""
        while "recording;" not in recorder.said:
            line = recorder.stderr.readline()
            self.assertTrue(line, recorder.said)
            recorder.said += line
        return recorder

    def stop_recorder(self, recorder, how=signal.SIGINT):
        recorder.send_signal(how)
        recorder.said += recorder.stderr.read()
        self.assertEqual(recorder.wait(120), 0, recorder.said)

    @contextlib.contextmanager
    def recording(self, *options):
        recorder = self.start_recorder(*options)
        yield recorder
        self.stop_recorder(recorder)

    def record(self, script, *options, status=0):
        return sh(["grtrace", "record", *options, "--", "grtrace-sim", "--script", script], status)

    def sim_log(self):
        return outputs.rows(sh(["grtrace-sim", "--log"]).stdout)

    def jobs(self, path="trace.dat"):
        source = ["-i", path] if path else []
        return outputs.rows(sh(["grtrace", "report", *source, "--jobs", "--format", "csv"]).stdout)

    def summary(self, path="trace.dat"):
        source = ["-i", path] if path else []
        return json.loads(sh(["grtrace", "report", *source, "--format", "json"]).stdout)

    def events(self, path="trace.dat"):
        return outputs.records(sh(["trace-cmd", "report", "-N", "-t", "-i", path]).stdout)

    def checked_jobs(self, count, path="trace.dat"):
        """The jobs, once each has been checked against the simulated GPU's log."""
        jobs = self.jobs(path)
        self.log = self.sim_log()
        outputs.check_jobs(self, jobs, self.log)
        self.assertEqual(len(jobs), count)
        return jobs
