# SPDX-License-Identifier: GPL-2.0
"""What each target starts from: the stored recordings, and the scenes of the other tests."""
import gzip
import json
import re
import struct
import subprocess
import sys
import tarfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / part) for part in ("", "cli")]

import displays
import kfd_scenes
import kineto
import profiles
import rocpd
import scenes
import test_rocpd
import test_rocprof
from host import NOBODY, TOP

DATA = TOP / "tests/cli/data"
RECORDINGS = "v1-record.dat", "stock-6.12.dat", "stock-7.3.dat", "stock-virtio.dat", "v1-kfd/trace.dat", \
    "v1-tsgs.dat", "v1-flight-hang.dat", "v1-thinned.dat"


def stored(*names):
    return [(DATA / name).read_bytes() for name in names]


def trace_cmd(folder, data, *words):
    (folder / "in.dat").write_bytes(data)
    return subprocess.run(["trace-cmd", *words, "-i", "in.dat"], cwd=folder, check=True, capture_output=True,
                          **NOBODY).stdout


def version_6(folder, data):
    trace_cmd(folder, data, "convert", "--file-version", "6", "-o", "out.dat")
    return (folder / "out.dat").read_bytes()


def with_host_clock(v6):
    """The option takes the place of padding."""
    option = struct.pack("<HIQIII6q", 12, 68, 1, 1, 1, 2, 10, 10**11, 5, 7, 1, 1) + struct.pack("<HIIIQ", 14, 16, 4, 1, 0)
    at, first = v6.index(b"options  \0") + 10, struct.unpack_from("<Q", v6, v6.index(b"flyrecord\0") + 10)[0]
    return v6[:at] + option + v6[at:first - len(option)] + v6[first:]


def dat_pages(folder):
    plain, packed, buffers = stored("v1-record.dat", "v1-trace-cmd.dat", "v1-buffers.dat")
    return [plain, packed, buffers, version_6(folder, packed), with_host_clock(version_6(folder, plain))]


def dat(folder):
    return dat_pages(folder) + stored(*RECORDINGS[1:])


def pieces(data, lines=24):
    rows = data.splitlines(keepends=True)
    starts = range(0, len(rows), max(lines, len(rows) // 4))
    return [b"".join(rows[start:start + lines]) for start in starts]


def text(folder):
    queue = kfd_scenes.Queue()
    frames = displays.Scene().display([0, 1, 2, 5]).draw([0, 1, 4], awaited=True)
    texts = [trace_cmd(folder, data, "report", "-N", "-t") for data in stored(*RECORDINGS)]
    with tarfile.open(TOP / "tests/cli/data/layouts.tar.xz") as archive:
        texts += [archive.extractfile(member).read() for member in archive if member.name.endswith(".txt")]
    scene = profiles.trace(queue.create(11), queue.listed(10.5), queue.map(11.5), queue.evict(12, 13),
                           queue.probed(14, "evict"), queue.destroy(15)).encode()
    return [piece for data in texts + stored("stock-6.12.tracefs.txt", "stock-7.3.perf.txt")
            for piece in pieces(data)] + saved(scene) + [frames.text().encode()]


def saved(data):
    return [data, gzip.compress(data, mtime=0), data.decode().replace("\n", "\r\n").encode("utf-16")]


def amd_log(folder):
    log, = stored("v1-kfd/rocm/amd_log_204")
    return pieces(log, 9) + saved(log[:1000]) + [re.sub(rb"(?m)^:", b"[rank0]: :", log[:2000])]


def ioctls(folder):
    return pieces(*stored("v1-ioctls/ioctls.txt"), 8)


def rocprof(folder):
    tables = [profiles.table(kind, *rows) for kind, rows in profiles.RUN.items()]
    return [seed.encode() for seed in (*tables, tables[0].replace(",", ";"), test_rocprof.V1_TEXT,
                                       test_rocprof.V1_RESULTS, test_rocprof.V1_CSV, test_rocpd.agents((4, 4, 256)))]


def pytorch(folder):
    text = kineto.profile(kineto.SCENE, distributedInfo={"rank": 1}, host_name="node")
    return [seed.encode() for seed in (text, json.dumps(dict(reversed(json.loads(text).items()))),
                                       text.replace("step 1", 'a "b"').replace("2.5", "inf"))]


def markers(folder):
    marks = ["B|7|frame", "S|7|load|9", "blur (begin_ctx=4)", "ahead (duration=0.5)", "E|7", "F|7|load|9", "(end_ctx=4)",
             "behind lduration=-2000"]
    events = [*scenes.events(scenes.in_turn([1000], at=scenes.SECOND + 3500)[0], True, 0),
              *(scenes.record(scenes.SECOND + 1000 * at, "tracing_mark_write", text, 0) for at, text in enumerate(marks))]
    return ["".join(line for _, line in sorted(events)).encode()]


def database(folder):
    (folder / "seed.db").unlink(missing_ok=True)
    return [rocpd.write(folder / "seed.db").read_bytes()]


def ctf_stream(folder):
    return stored(*(f"v1-ctf/CTF_trace/{name}" for name in ("21366_hip_api_0", "21366_hsa_api_0", "metrics_stream")))


def cuda_stream(folder):
    seeds = []
    for name in "streams", "nvtx":
        with tarfile.open(DATA / f"v2-cuda-{name}.tar.gz") as archive:
            seeds += [archive.extractfile(member).read() for member in archive if re.search(r"/\d+_", member.name)]
    return seeds


def ctf_metadata(folder):
    return stored("v1-ctf/CTF_trace/metadata")


def btf(folder):
    source = """struct kfd_process { void *lead_thread; }; struct task_struct { int tgid; } task;
        typedef struct { int type, flag : 1; } properties;
        struct queue { union { void *mqd; }; const properties properties; struct kfd_process *process; } queue;
        int evict(struct queue *q, int trigger) { return trigger; }"""
    subprocess.run(["clang", "-target", "bpf", "-O1", "-g", "-c", "-xc", "-", "-o", folder / "btf.o"],
                   input=source.encode(), check=True)
    elf = (folder / "btf.o").read_bytes()
    at = elf.index(b"\x9f\xeb\x01\x00\x18")
    return [elf, elf[at:at + 24 + sum(struct.unpack_from("<II", elf, at + 16))]]


def mqds(folder):
    return [b"Process 7 PASID 0x8001:\n  Compute queue on device 1a2b\n00000000: c0310800 00000001\n"
            b"00000008: 00000002\n  SDMA queue on device 1a2b\n00000000: 1\n  DIQ on device 1\n"]


def statistics(folder):
    totals = ("time_ns attached observed_ns seen written filtered sampled_out rate_limited overflowed abandoned "
              "in_flight kept_failed lost_events events_rate_limited unattributed")
    counters = ("ring_id pid generation time_ns jobs failed depth depth_ns depth_wraps busy_ns busy_at_most "
                "busy_bound_ns latency_at_most latency_bound_ns latency_count latency_sum_ns latency_wraps latency_max_ns")
    line = counters.replace(" ", "=1 ") + "=1 latency_buckets=1-2:3,4-8:1 ring=gfx comm=a\\040b\n"
    triggers = "unknown svm userptr ttm suspend criu_checkpoint criu_restore fault".split()
    kfd = ("@errors\ntimeout=1 reset=1 fault=1 xid=1 last_xid=1\n@kfd_processes\npid=1 generation=1 exited=0 "
           "evictions=1 evicted_ns=1 faults=1 evicted=1 trigger=ttm comm=a\n"
           "@kfd_stats\nqueues_created=1 faults=1 evicted_processes=1 overflowed=1\n" +
           "".join(f"{name}_evictions=1 {name}_evicted_ns=1\n" for name in triggers))
    return [f"@stats\n{totals.replace(' ', '=1 ')}=1\n@processes\n{line}@rings\n{line}@events_by_type\na=1\n{kfd}".encode(),
            b"ctx=1 seqno=2 age_ns=3 pid=4 ring_id=5 device=card ring=gfx comm=app"]


def options(folder):
    return (b"u1.5ms u20M u812.25 sfilter_pid=!1,2 swatchlist=gfx,sdma0 slevel=normal ssample=25 sfilter_engine=0x3 "
            b"mt_exec_p99=+10%,200us mjobs=-3 mutilisation=+2.5 p42 050ms 310 430 510 b512K egpu_scheduler "
            b"fpid==1 lamdgpu,a:b* Lverbose Fjson Orocm=-5 P7").split()


def live_log(folder):
    log, = stored("v1-kfd/rocm/amd_log_204")
    return pieces(log, 4) + [b":3:a.cpp :1 : 2 us: 77: [tid:0x1] a\nb\n:3:a.cpp :1 : 3 us: [pid:78 tid:0x1] c"]


def packet(folder):
    return [struct.pack("<64s5Qi4x", b"stream", offset, 9, dropped, 0, 3 << 32 | size, 0) + bytes(52)
            for offset, dropped, size in ((0, 0, 100), (0, 2, 0), (4096, 1, 128 * 1024))]


def process(folder):
    return [b"Name:\ta\nNSpid:\t70\t2\n", b"1 2 0:3 /a /b rw - tmpfs none rw\n"]


TARGETS = {seeds.__name__: seeds for seeds in (dat, dat_pages, text, amd_log, ioctls, rocprof, pytorch, database,
                                               markers, ctf_stream, cuda_stream, ctf_metadata, btf, mqds, statistics,
                                               options, live_log, packet, process)}
