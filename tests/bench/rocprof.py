# SPDX-License-Identifier: GPL-2.0
"""Times the commands on profiles in which each kernel has a launch and two counters."""
import subprocess
import sys
import tempfile
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TOP / "tests/cli"), str(TOP / "tests")]
from profiles import call, counter, kernel, table

COMMANDS = ["queues --rocprof csv", "timeline --rocprof csv", "export --rocprof csv -o -",
            "export --rocprof csv --format ctf -o ctf", "timeline -i ctf"]

for count in 100_000, 1_000_000:
    with tempfile.TemporaryDirectory(dir=TOP / "build") as folder:
        files, numbers = Path(folder, "csv"), range(1, count + 1)
        files.mkdir()
        for kind, rows in (("hip_api_trace", (call("hipLaunchKernel", 10 + n, n / 1e4, n / 1e4 + 5e-6) for n in numbers)),
                           ("kernel_trace", (kernel(n, n / 1e4 + 1e-5, n / 1e4 + 9e-5) for n in numbers)),
                           ("counter_collection", (counter(n, name, n) for n in numbers for name in ("SQ_WAVES", "GRBM_COUNT")))):
            (files / f"200_{kind}.csv").write_text(table(kind, *rows))
        print(f"{count} kernels, {sum(path.stat().st_size for path in files.iterdir()) / 1e6:.0f} MB: CPU time, peak memory")
        for command in COMMANDS:
            said = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", TOP / "build/grtrace", *command.split()], check=True,
                                  cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True).stderr
            user, system, kib = map(float, said.splitlines()[-1].split())
            print(f"  {command:42} {user + system:6.2f} s {kib / 1024:4.0f} MiB", flush=True)
