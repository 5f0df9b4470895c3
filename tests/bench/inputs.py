# SPDX-License-Identifier: GPL-2.0
"""The inputs on which every command is timed. Each function writes one of about `size` jobs, and returns its path."""
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TOP / "tests/cli"), str(TOP / "tests")]
import kfd_scenes
import rocm_log
import rocpd
import shapes
import stories
from profiles import call, counter, kernel, table
from recordings import recording

Input = Callable[[Path, int], Path]


def dat(kind: str) -> Input:
    return lambda folder, size: Path(shutil.copy(recording(kind, size), folder))


def save(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def story(job: Callable[[int, int], object]) -> Input:
    return lambda folder, size: save(folder / "t.txt", stories.text(*(job(n, 10 * n) for n in range(size))))


def crowd(n: int, at: int) -> object:
    """Each process has 20 jobs, and waits for 200 others."""
    process = n // 4000 * 200 + n % 200
    return stories.job(f"{2 + 2 * process}:{n % 4000 // 200 + 1}", f"app{process}", "gfx",
                       [max(at - 2000, 0), max(at - 10, 0), at, at + 10, at + 10], pid=1000 + process)


def chain(n: int, at: int) -> object:
    return stories.job(f"{2 * n + 2}:1", "hog", ["gfx", "sdma0"][n % 2], [0, at, at, at + 9, at + 10],
                       [(f"{2 * n}:1", 0, at)] if n else [])


def scene(shape: Callable[[shapes.Scene, int], None]) -> Input:
    def write(folder: Path, size: int) -> Path:
        made = shapes.Scene()
        shape(made, size // 2)
        return save(folder / "t.txt", made.text())
    return write


def log(folder: Path, size: int) -> Path:
    rocm_log.generate(folder / "amd.log", 500 * size)
    return folder / "amd.log"


def short_processes(folder: Path, size: int) -> Path:
    """Each has four KFD queues, in the trace and in the log."""
    queues = [(pid + n / 10, kfd_scenes.Queue(n, pid)) for pid in range(1, size // 25) for n in range(4)]
    save(folder / "trace.txt",
         kfd_scenes.text([line for at, queue in queues for line in queue.create(at) + queue.destroy(at + 0.5)]))
    save(folder / "amd.log", kfd_scenes.text([line for at, queue in queues for line in queue.logged(at)]))
    return folder


def rocprof(folder: Path, size: int) -> Path:
    """Each kernel has a launch and two counters."""
    numbers = range(1, size + 1)
    for kind, rows in (
            ("hip_api_trace", (call("hipLaunchKernel", 10 + n, n / 1e4, n / 1e4 + 5e-6) for n in numbers)),
            ("kernel_trace", (kernel(n, n / 1e4 + 1e-5, n / 1e4 + 9e-5) for n in numbers)),
            ("counter_collection", (counter(n, name, n) for n in numbers for name in ("SQ_WAVES", "GRBM_COUNT")))):
        save(folder / f"200_{kind}.csv", table(kind, *rows))
    return folder


def database(folder: Path, size: int) -> Path:
    """The same three kernels and five calls, again and again."""
    script = "".join(f"""
        CREATE TABLE more AS WITH RECURSIVE turns(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM turns WHERE n < {size // 3})
            SELECT * FROM turns, {name}_g;
        UPDATE more SET start = start + n * 5000000000, end = end + n * 5000000000, stack_id = stack_id + 100 * n {extra};
        ALTER TABLE more DROP COLUMN n; INSERT INTO {name}_g SELECT * FROM more; DROP TABLE more;"""
                     for name, extra in (("kernels", ", dispatch_id = dispatch_id + 3 * n"), ("regions", "")))
    return rocpd.write(folder / "results.db", script)


def ctf(folder: Path, size: int) -> Path:
    (folder / "csv").mkdir()
    subprocess.run([TOP / "build/grtrace", "export", "--format", "ctf", "-i", rocprof(folder / "csv", size),
                    "-o", folder / "ctf"], check=True, capture_output=True)
    return folder / "ctf"


def pytorch(folder: Path, size: int) -> Path:
    """Two processes with deep queues and names of 1 kB stall each other in turns."""
    count, arguments = size // 2, "at::native::BinaryFunctor<c10::BFloat16, float>, " * 20
    for pid in 1, 2:
        events = []
        for n in range(count):
            if n in (0, count // 2):
                launch = now = 10 * count * (3 if n else pid)
            duration = 560 if n >= count // 2 and n % 50 == 25 * (pid % 2) else 10
            events.append(f'{{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":{pid},"tid":{pid},'
                          f'"ts":{launch},"dur":1,"args":{{"correlation":{n + 1}}}}},'
                          f'{{"ph":"X","cat":"kernel","name":"void k{n % 300}<{arguments}4>(int)","pid":0,"tid":7,'
                          f'"ts":{now + 5},"dur":{duration},"args":{{"device":0,"stream":7,"correlation":{n + 1}}}}}\n')
            now += duration + 1
        save(folder / f"{pid}.json", '{"schemaVersion": 1, "traceEvents": [' + ",".join(events) + "]}")
    return folder


INPUTS: dict[str, Input] = {
    "stock.dat": dat("stock-zstd"),
    "native.dat": dat("native-checksum"),
    "rocm-log": log,
    "rocprof": rocprof,
    "rocpd": database,
    "pytorch": pytorch,
    "ctf": ctf,
    "short-processes": short_processes,
    "crowd": story(crowd),
    "chain": story(chain),
    **{shape.__name__.replace("_", "-"): scene(shape) for shape in shapes.SHAPES},
}
