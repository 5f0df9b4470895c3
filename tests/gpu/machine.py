# SPDX-License-Identifier: GPL-2.0
"""Runs scenes on this machine's NVIDIA GPU. As a program, it only checks that there is one."""
import atexit
import contextlib
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

NOBODY = 65534
TIMEOUT_S = 180
TORCH = importlib.util.find_spec("torch")
PROBE = """
import ctypes
cuda, name = ctypes.CDLL("libcuda.so.1"), ctypes.create_string_buffer(256)
error = cuda.cuInit(0) or cuda.cuDeviceGetName(name, len(name), 0)
assert not error, f"the driver's error {error}"
print(name.value.decode())
"""


def find_gpu():
    """Returns the first GPU's name, or ends the program."""
    done = subprocess.run([sys.executable, "-c", PROBE], capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        sys.exit(f"This needs an NVIDIA GPU, and none can be used here ({cause}).\n"
                 "Run 'make gpu-tests', and copy build/gpu to a machine that has one: see tests/README.md.")
    return done.stdout.strip()


def enter():
    """Moves to a temporary copy of this folder, as an ordinary user: root would trace the kernel too."""
    folder = Path(tempfile.mkdtemp(prefix="grtrace-gpu-"))
    shutil.copytree(Path(__file__).parent, folder, dirs_exist_ok=True)
    os.chdir(folder)
    run("tar", "-xf", "static.tar.gz")
    if not os.geteuid():
        for path in folder, *folder.rglob("*"):
            os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        os.environ.update(HOME=str(folder), USER="nobody", LOGNAME="nobody")
    atexit.register(shutil.rmtree, folder)
    os.environ["PATH"] = f"{folder}/static:{os.environ['PATH']}"
    # The scenes bring no libcupti, and the machine's only one may be that of PyTorch's wheels.
    if TORCH:
        os.environ.setdefault("CUDA_PATH", str(Path(TORCH.origin).parents[1]))
    print("GPU:", find_gpu(), flush=True)


def run(*command, status=0):
    """Fails if the command ends otherwise than with STATUS, or hangs."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          start_new_session=True) as process:
        try:
            out, err = process.communicate(timeout=TIMEOUT_S)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == status, f"{' '.join(command)} ended with {process.returncode}:\n{err}"
    return subprocess.CompletedProcess(command, status, out, err)


def numbers(done):
    """What a scene has printed. gpu-ftrace's report follows that."""
    return [int(line) for line in done.stdout.splitlines() if line.isdigit()]


def trace(*command, status=0):
    """Returns the recording's folder, and the numbers that the command printed."""
    folder = tempfile.mkdtemp(dir=".")
    done = run("gpu-ftrace", "--kernels", "-o", folder, "--", *command, status=status)
    # They would explain a failure.
    sys.stderr.writelines("\n" + line for line in done.stderr.splitlines() if "warning" in line)
    return folder, numbers(done)


def grtrace(*words):
    return run("grtrace", *words).stdout


if __name__ == "__main__":
    find_gpu()
