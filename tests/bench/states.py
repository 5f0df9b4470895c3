# SPDX-License-Identifier: GPL-2.0
"""Puts the machine in each state that overhead.py measures, and back."""
import contextlib
import os
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
TRACEFS = Path("/sys/kernel/tracing")
INSTANCE = TRACEFS / f"instances/overhead-bench-{os.getpid()}"
CORE = Path("/sys/module/grtrace")
CONFIG = CORE / "parameters/config"
KPROBES = Path("/sys/kernel/debug/kprobes/list")

# The events that are enabled, and the core's settings: None if it is not loaded.
STATES = {
    "none": ([], None),
    "stock": (["gpu_scheduler", "dma_fence"], None),
    "scheduler": (["gpu_scheduler"], None),
    "silent": (["module/module_request"], None),
    "normal": (["grtrace"], "level=normal"),
    "nameless": (["grtrace"], "level=normal"),
    "summary": (["grtrace"], "level=summary"),
    "sampled": (["grtrace"], "level=normal sample=1"),
    "statistics": ([], "control=start"),
    "idle": ([], ""),
}


def run(*words):
    done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def unload_core():
    if CORE.exists():
        run("rmmod", *(holder.name for holder in (CORE / "holders").iterdir()), "grtrace")


def kprobes():
    return KPROBES.read_text() if KPROBES.exists() else ""


def attached():
    lines = (CORE / "parameters/adapters").read_text().splitlines()
    return [line for line in lines if line.split()[2] in ("attached", "degraded")]


def written():
    """The events written and their bytes. Those overwritten are taken to be like those kept."""
    events = size = 0
    for path in INSTANCE.glob("per_cpu/cpu*/stats"):
        stats = dict(line.split(":") for line in path.read_text().splitlines())
        kept, total = int(stats["entries"]), int(stats["entries"]) + int(stats["overrun"])
        events += total
        size += int(stats["bytes"]) * total / kept if kept else 0
    return events, size


class Machine:
    """As a context, it leaves no module and no buffer behind."""

    def __init__(self, simulated, clock):
        self.simulated, self.clock = simulated, clock
        self.undo = contextlib.ExitStack()

    def __enter__(self):
        if CORE.exists():
            sys.exit("grtrace is loaded, and may be in use. The baseline is a kernel without it: "
                     "unload it first.")
        if not (TRACEFS / "instances").exists():
            sys.exit(f"Mount tracefs first: mount -t tracefs tracefs {TRACEFS}")
        with contextlib.ExitStack() as undo:
            if self.simulated and not Path("/dev/grtrace-sim").exists():
                if not Path("/sys/module/gpu_sched").exists():
                    run("modprobe", "gpu_sched")
                    undo.callback(subprocess.run, ["modprobe", "-r", "gpu_sched"])
                run("insmod", TOP / "build/tests/kmod" / os.uname().release / "grtrace_sim.ko", "mode=0600")
                undo.callback(run, "rmmod", "grtrace_sim")
            undo.callback(unload_core)
            INSTANCE.mkdir()
            undo.callback(INSTANCE.rmdir)
            (INSTANCE / "trace_clock").write_text(self.clock)
            (INSTANCE / "options/overwrite").write_text("1")
            self.found_kprobes = kprobes()
            self.undo = undo.pop_all()
        return self

    def __exit__(self, *error):
        self.undo.close()

    def offers(self, name):
        systems, settings = STATES[name]
        if settings is None:
            unload_core()
        elif not CORE.exists():
            run("modprobe", "grtrace")
        # That option acts on every buffer of the machine, other people's too.
        if name == "nameless" and not os.environ.get("GRTRACE_VM"):
            return False
        return all((INSTANCE / "events" / system).exists() for system in systems)

    @contextlib.contextmanager
    def state(self, name):
        systems, settings = STATES[name]
        if settings:
            CONFIG.write_text(settings)
        if name == "nameless":
            (INSTANCE / "trace_options").write_text("norecord-cmd")
        for system in systems:
            (INSTANCE / "events" / system / "enable").write_text("1")
        if name == "idle" and (attached() or kprobes() != self.found_kprobes):
            sys.exit(f"Hooks are attached while idle: {attached()} {kprobes()}")
        if settings and not any(line.split()[1] != "kernel" for line in attached()):
            sys.exit(f"No driver is traced; see {CORE}/parameters/adapters")
        yield
        (INSTANCE / "events/enable").write_text("0")
        if name == "nameless":
            (INSTANCE / "trace_options").write_text("record-cmd")
        if settings:
            CONFIG.write_text("control=stop level=normal sample=100")

    def empty_buffer(self):
        (INSTANCE / "trace").write_text("")
