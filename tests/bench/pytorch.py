# SPDX-License-Identifier: GPL-2.0
"""Times 'grtrace report' on PyTorch profiles against Python's json.load(), and fails if it misses a target."""
import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TOP / "tests/cli")]
import kineto

SPEEDUP, MEMORY_MIB, ROUNDS = 2.5, 64, 7
LOAD = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))"]
RECORDED = gzip.decompress((TOP / "tests/cli/data/h100/training-10-steps.json.gz").read_bytes()).decode()
EVENTS = re.findall(r'\n  \{\n    "ph".*?\n  \}', RECORDED, re.DOTALL)
FRAME = kineto.host("python_function", "torch/nn/modules/module.py(1779): _call_impl", 0, 1000,
                    **{"Python parent id": 1234, "Python id": 1235, "Ev Idx": 5678})
# Each shape makes these events of one that an H100 recorded.
SHAPES: dict[str, Callable[[str], list[str]]] = {
    "as recorded": lambda event: [event],
    "with stacks": lambda event: [event, FRAME, FRAME] if '"cpu_op"' in event else [event],
    "on one line": lambda event: [json.dumps(json.loads(event))],
    "no operators": lambda event: [] if re.search('"cpu_op"|"fwdbwd"', event) else [event],
    # This is the worst case, since nothing can be skipped.
    "only kernels": lambda event: [event] if '"kernel"' in event else [],
}


def write(path: Path, shape: str, megabytes: int) -> None:
    """Repeats the recording, each time ten seconds later and with other correlation ids."""
    text = ",".join(new for event in EVENTS for new in SHAPES[shape](event)).replace("%", "%%")
    text = re.sub(r'"ts": \d{5}', '"ts": %(turn)d', text)
    text = re.sub(r'"correlation": (\d+)', lambda found: f'"correlation": %(turn)d{int(found[1]):06}', text)
    with path.open("w") as out:
        out.write(kineto.head())
        for turn in range(round(megabytes * 1e6 / len(text % {"turn": 13512}))):
            out.write("," * bool(turn) + text % {"turn": 13512 + turn})
        out.write(kineto.TAIL)


def measure(*command: object, rounds: int = ROUNDS) -> tuple[float, float]:
    """Returns the CPU seconds and the peak MiB of the fastest round."""
    said = [subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *map(str, command)], check=True, stdout=subprocess.DEVNULL,
                           stderr=subprocess.PIPE, text=True).stderr.split()[-3:] for _ in range(rounds)]
    return min((float(user) + float(system), int(kib) / 1024) for user, system, kib in said)


def check(title: str, path: Path, python_s: float = 0) -> bool:
    seconds, mib = measure(TOP / "build/grtrace", "report", "-i", path, rounds=ROUNDS if python_s else 1)
    good = mib <= MEMORY_MIB and (not python_s or python_s >= SPEEDUP * seconds)
    against = f"; json.load {python_s:.2f} s, {python_s / seconds:.1f} times as long" if python_s else ""
    print(f"  {title:24} {seconds:5.2f} s {mib:3.0f} MiB{against}{'' if good else '  MISSED'}", flush=True)
    return good


def main() -> int:
    results = []
    print("grtrace report on a PyTorch profile of 100 MB: CPU time, peak memory")
    with tempfile.TemporaryDirectory(dir=TOP / "build") as folder:
        plain, packed = Path(folder, "plain.json"), Path(folder, "packed.json.gz")
        for shape in SHAPES:
            write(plain, shape, 100)
            python_s = measure(*LOAD, plain, rounds=3)[0]
            results.append(check(shape, plain, python_s))
            if shape == "as recorded":
                with plain.open("rb") as source, gzip.open(packed, "wb", 6) as out:
                    shutil.copyfileobj(source, out)
                results.append(check("as recorded, gzip", packed, python_s))
        for shape in "as recorded", "only kernels":
            write(plain, shape, 1000)
            results.append(check(f"{shape}, 1 GB", plain))
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
