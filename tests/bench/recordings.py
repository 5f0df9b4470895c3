# SPDX-License-Identifier: GPL-2.0
"""Makes the long recordings on which analysis is timed. usage: recordings.py [KIND JOBS]...

trace-cmd records a seed of 20,000 real jobs in the guest. A long recording is the seed's pages
over and over, with every time and sequence number moved on; nothing else in them is changed.
KIND is stock (the kernel's own events), stock-zstd (the same, compressed), native (grtrace's)
or native-checksum (the same, with the checksum that grtrace gives its files).
"""
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
FOLDER = TOP / "build/bench"
SEED_JOBS = 20_000
EVENTS = {"stock": "-e gpu_scheduler -e dma_fence", "native": "-e grtrace"}
# A game and a compositor share a ring, and a solver keeps a deep queue on another.
WORKLOAD = f"""
grtrace-sim --name game --script 'ring gfx; {'job us=300 count=9; job us=1500; wait;' * 1000}' &
grtrace-sim --name compositor --script 'ring gfx; {'job us=200 count=2; wait; sleep 2;' * 1500}' &
grtrace-sim --name solver --ring comp_1.0.0 --jobs 6000 --exec-us 900 &
grtrace-sim --name loader --script 'ring gfx; {'ring sdma0; job count=49; mark; ring gfx; job after; wait; sleep 200;' * 20}' &
wait
"""
# As root, trace-cmd would mount tracefs.
UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
PAGE = 4096
PADDING, TIME_EXTEND, TIME_STAMP = 29, 30, 31
DELTA_BITS = 27


def record_seeds():
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "workload").write_text(WORKLOAD)
    script = "modprobe -a grtrace_sim grtrace" + "".join(
        f" && trace-cmd record --file-version 6 -C mono -b 30000 {events} -o /run/{kind} sh workload"
        f" && cp /run/{kind} seed-{kind}.dat" for kind, events in EVENTS.items())
    subprocess.run([TOP / "scripts/grtrace-vm", "--", "sh", "-c", script], cwd=FOLDER, check=True,
                   stdout=subprocess.DEVNULL)


def moving_fields(header):
    """By event id, the offset of each field that holds a time or a sequence number."""
    fields = {}
    for name, number, body in re.findall(rb"name: (\w+)\nID: (\d+)\nformat:\n(.*?)\nprint fmt", header, re.S):
        if name.startswith((b"drm_", b"dma_fence_", b"grtrace_")):
            fields[int(number)] = [(int(offset), field == b"time_ns") for field, offset in
                                   re.findall(rb" (time_ns|id|seqno|fence_seqno);\toffset:(\d+)", body)]
    return fields


def step_of(pages, fields, period_ns):
    """What to add to a CPU's pages, taken as one long number, to get their next repetition."""
    step = bytearray(len(pages))
    for page in range(0, len(pages), PAGE):
        struct.pack_into("<Q", step, page, period_ns)
        commit, = struct.unpack_from("<Q", pages, page + 8)
        if commit & 3 << 30:
            sys.exit("The seed lost events.")
        at = page + 16
        while at < page + 16 + commit:
            head, word = struct.unpack_from("<II", pages, at)
            kind = head & 31
            if kind == TIME_STAMP:
                struct.pack_into("<I", step, at + 4, period_ns >> DELTA_BITS)
            if kind < PADDING:
                data = at + (4 if kind else 8)
                for offset, is_time in fields.get(struct.unpack_from("<H", pages, data)[0], ()):
                    if is_time:
                        struct.pack_into("<Q", step, data + offset, period_ns)
                    elif any(pages[data + offset:data + offset + 4]):
                        struct.pack_into("<I", step, data + offset, SEED_JOBS)
            at += 8 if kind >= TIME_EXTEND else 4 + (4 * kind if 0 < kind < PADDING else word)
    return int.from_bytes(step, "little")


def repeat(seed, path, times):
    """Both are files of version 6, in which a table after 'flyrecord' places each CPU's pages."""
    table = seed.index(b"flyrecord\0") + 10
    first, = struct.unpack_from("<Q", seed, table)
    cpus, end = [], first
    while end < len(seed):
        offset, size = struct.unpack_from("<QQ", seed, table + 16 * len(cpus))
        cpus.append(seed[offset:offset + size])
        end = offset + size
    stamps = [struct.unpack_from("<Q", pages, at)[0] for pages in cpus for at in range(0, len(pages), PAGE)]
    # The last page's events end well within a second of its stamp.
    period_ns = (max(stamps) - min(stamps) + 10**9) >> DELTA_BITS << DELTA_BITS
    header, offset = bytearray(seed[:first]), first
    for cpu, pages in enumerate(cpus):
        struct.pack_into("<QQ", header, table + 16 * cpu, offset, len(pages) * times)
        offset += len(pages) * times
    fields = moving_fields(seed[:table])
    with open(path, "wb") as out:
        out.write(header)
        for pages in cpus:
            number, step = int.from_bytes(pages, "little"), step_of(pages, fields, period_ns)
            for _ in range(times):
                out.write(number.to_bytes(len(pages), "little"))
                number += step


def compress(source, path):
    with tempfile.TemporaryDirectory() as folder, open(source, "rb") as plain:
        os.chmod(folder, 0o777)
        subprocess.run(["trace-cmd", "convert", "--file-version", "7", "--compression", "zstd",
                        "-i", "/dev/stdin", "-o", f"{folder}/zstd.dat"], stdin=plain, cwd=folder,
                       check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **UNPRIVILEGED)
        shutil.copyfile(f"{folder}/zstd.dat", path)


def add_checksum(source, target):
    crc = 0
    with open(source, "rb") as plain, open(target, "wb") as checked:
        while chunk := plain.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
            checked.write(chunk)
        checked.write(struct.pack("<HHIQ12sI", 0x7267, 0, 0, 16, b"grtrace-crc", crc))


def recording(kind, jobs):
    """Its path. It is made if it is not there."""
    path, part = FOLDER / f"{kind}-{jobs}.dat", FOLDER / "part.dat"
    if path.exists():
        return path
    if kind == "stock-zstd":
        compress(recording("stock", jobs), part)
    elif kind == "native-checksum":
        add_checksum(recording("native", jobs), part)
    else:
        if not (FOLDER / f"seed-{kind}.dat").exists():
            record_seeds()
        repeat((FOLDER / f"seed-{kind}.dat").read_bytes(), part, jobs // SEED_JOBS)
    part.chmod(0o644)
    return part.rename(path)


if __name__ == "__main__":
    for kind, jobs in zip(sys.argv[1::2], sys.argv[2::2]):
        print(recording(kind, int(jobs)))
