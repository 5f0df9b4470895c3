# SPDX-License-Identifier: GPL-2.0
"""Records a million kernels with the stand-in libcupti, and times the tracer and 'grtrace report'."""
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
TOOLS = BUILD / "tests/cuda"
KERNELS, ROUNDS = 1000000, 3
MOST_RECORD_NS, MOST_REPORT_S, MOST_MIB = 1000, 4, 64


def run(*command: object) -> tuple[float, float, str]:
    """Returns the CPU seconds, the peak MiB and the output."""
    done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *map(str, command)], check=True, capture_output=True,
                          text=True, env={"LD_LIBRARY_PATH": f"{TOOLS}/driver:{TOOLS}/13"})
    user, system, kib = done.stderr.split()[-3:]
    return float(user) + float(system), int(kib) / 1024, done.stdout


def measure() -> tuple[float, float, float, float]:
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        # gpu-ftrace itself would, as root, record this machine's kernel too.
        record_s, _, _ = run(BUILD / "plugins/grtrace-ctf", folder, "kernels", TOOLS / "program", "init", f"launch={KERNELS}")
        report_s, mib, text = run(BUILD / "grtrace", "report", "-i", folder)
        assert text.startswith(f"{KERNELS} GPU jobs"), text
        return record_s * 1e9 / KERNELS, sum(path.stat().st_size for path in Path(folder).iterdir()) / KERNELS, report_s, mib


def main() -> None:
    if not (TOOLS / "program").exists():
        print("Skipped: the stand-in libcupti needs CUPTI's headers; see tests/README.md.")
        return
    record_ns, size, report_s, mib = map(min, zip(*(measure() for _ in range(ROUNDS))))
    print(f"A launch and its kernel take {record_ns:.0f} ns of CPU time to make and write, and {size:.0f} bytes.")
    print(f"The report on {KERNELS} kernels takes {report_s:.1f} s of CPU time, and {mib:.0f} MiB.")
    if record_ns > MOST_RECORD_NS or report_s > MOST_REPORT_S or mib > MOST_MIB:
        sys.exit(f"Missed: at most {MOST_RECORD_NS} ns, {MOST_REPORT_S} s and {MOST_MIB} MiB.")


main()
