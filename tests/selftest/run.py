# SPDX-License-Identifier: GPL-2.0
"""'sudo make selftest': builds and loads the modules, runs test_machine.py, and unloads them."""
import contextlib
import ctypes
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
RELEASE = os.uname().release
MODULES = TOP / "build/kmod" / RELEASE
SIM = TOP / "build/tests/kmod" / RELEASE / "grtrace_sim.ko"
CLONE_NEWNS = 0x20000
signals = []


class Refusal(Exception):
    pass


def run(*words):
    """In a session of its own, so that Ctrl-C leaves no step half done."""
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", start_new_session=True)
    if done.returncode:
        raise Refusal(f"{' '.join(map(str, words))} failed: {done.stderr.strip()}")
    return done.stdout


def read(path):
    return Path(path).read_text() if Path(path).exists() else ""


def loaded(name):
    return Path("/sys/module", name, "initstate").exists()


def name_of(module):
    return Path(module).name.split(".")[0].replace("-", "_")


def mount_privately():
    """What is mounted from here on is seen by this process and its children alone."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNS):
        raise Refusal("cannot make a mount namespace; in a container, run this on the host")
    run("mount", "--make-rprivate", "/")
    for kind, path in (("tracefs", "/sys/kernel/tracing"), ("debugfs", "/sys/kernel/debug"),
                       ("securityfs", "/sys/kernel/security")):
        if os.path.isdir(path) and not os.path.ismount(path):
            run("mount", "-t", kind, kind, path)


def check_machine():
    lockdown = read("/sys/kernel/security/lockdown")
    if lockdown and "[none]" not in lockdown:
        raise Refusal("the kernel is locked down, as under Secure Boot, which closes the files that these tests "
                      "write. With signed modules (docs/install.md), 'sudo grtrace doctor --self-test' works")
    for name in "grtrace", "grtrace_sim":
        if loaded(name):
            raise Refusal(f"{name} is loaded, and someone may rely on it, so nothing was touched. If 'sudo grtrace "
                          f"status' shows no use, run 'sudo modprobe -r {name}', and then this again")
    headers = os.environ["KDIR"]
    if f'"{RELEASE}"' not in read(f"{headers}/include/generated/utsrelease.h"):
        raise Refusal(f"{headers} has no headers of the running kernel. Install them (apt install "
                      f"linux-headers-{RELEASE}), or name them with KDIR=")
    if not shutil.which("trace-cmd"):
        raise Refusal("trace-cmd is missing; run 'make deps'")


def build():
    """As the tree's owner, who could not replace root's files later."""
    owner, home = TOP.stat(), "/"
    with contextlib.suppress(KeyError):
        home = pwd.getpwuid(owner.st_uid).pw_dir
    if subprocess.run(["make", "-s", "-C", TOP, "selftest-parts"], stdout=sys.stderr,
                      user=owner.st_uid, group=owner.st_gid, env={**os.environ, "HOME": home}).returncode:
        raise Refusal("the build failed; see above")


def load(ours, module, *parameters):
    try:
        run("insmod", module, *parameters)
    except Refusal as refusal:
        if read("/sys/module/module/parameters/sig_enforce").startswith("Y"):
            raise Refusal(f"{refusal}. This kernel takes only signed modules, as under Secure Boot: "
                          f"sign those in {MODULES}, and {SIM} (docs/install.md)") from None
        raise Refusal(f"{refusal}. dmesg may have the kernel's reason") from None
    ours.append(name_of(module))


def load_all(ours):
    load(ours, MODULES / "grtrace.ko")
    for adapter in sorted(MODULES.glob("grtrace_*.ko")):
        if reason := run("modinfo", "-F", "left_out", adapter).strip():
            print(f"{adapter.stem} was left out of the build: {reason}", file=sys.stderr)
        else:
            load(ours, adapter)
    for line in run("modprobe", "--show-depends", "gpu_sched").splitlines():
        verb, module, *parameters = line.split()
        if verb == "insmod" and not loaded(name_of(module)):
            load(ours, module, *parameters)
    load(ours, SIM, "mode=0600")


def group_lives(group):
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, its_group = stat.read_bytes().rpartition(b")")[2].split()[:3]
            if int(its_group) == group and state != b"Z":
                return True
    return False


def run_tests():
    # Recordings show everyone's GPU activity, and this folder is root's alone.
    with tempfile.TemporaryDirectory(prefix="grtrace-selftest.", dir="/run") as folder:
        tests = subprocess.Popen(
            [sys.executable, "-B", TOP / "tests/selftest/test_machine.py"], start_new_session=True,
            env={"PATH": f"{TOP}/build:{TOP}/build/tests/bin:{os.environ['PATH']}", "LANG": "C.UTF-8",
                 "PYTHONPATH": f"{TOP}/tests/vm:{TOP}/tests", "GRTRACE_SELFTEST": folder})
        while tests.poll() is None and not signals:
            time.sleep(0.1)
        # A recorder removes its instance on SIGTERM.
        for how in signal.SIGTERM, signal.SIGKILL:
            deadline = time.monotonic() + 60
            with contextlib.suppress(ProcessLookupError):
                os.killpg(tests.pid, how)
            while group_lives(tests.pid) and time.monotonic() < deadline:
                time.sleep(0.1)
        return tests.wait()


def captures():
    return set(Path("/run/grtrace").glob("grtrace-*"))


def unload(ours, captures_before):
    """Returns what has to stay, and why."""
    notes = []
    in_use = ours and ("attached=1" in read("/sys/kernel/debug/grtrace/stats") or captures() - captures_before)
    if in_use:
        notes.append("another program has begun to use grtrace, so it stays loaded")
    for name in filter(loaded, reversed(ours)):
        if not in_use or not (MODULES / f"{name}.ko").exists():
            try:
                run("rmmod", name)
            except Refusal as refusal:
                notes.append(str(refusal))
    return notes


def selftest():
    if os.geteuid():
        raise Refusal("this loads modules, which needs root; run 'sudo make selftest'")
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    mount_privately()
    check_machine()
    build()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, lambda number, _: signals.append(number))
    ours, captures_before = [], captures()
    try:
        load_all(ours)
        status = run_tests()
    finally:
        notes = unload(ours, captures_before)
        for note in notes or ["no module of this run is left loaded"]:
            print(f"# {note}")
    if signals:
        raise Refusal("interrupted")
    return int(bool(status or notes))


try:
    sys.exit(selftest())
except KeyboardInterrupt:
    print("Bail out! interrupted")
except Refusal as reason:
    print(f"Bail out! {reason}")
sys.exit(1)
