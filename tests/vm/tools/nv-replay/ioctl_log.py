# SPDX-License-Identifier: GPL-2.0
"""Reads a log of the ioctls of NVIDIA's resource manager. tests/README.md gives its form."""
import codecs
import re
import struct
from typing import NamedTuple

DEVICE, TSG = 0x80, 0xa06c
# Where an alloc or a control has the address of its parameters.
POINTER = slice(16, 24)
MAX_PARAMS_SIZE = 65536
SIZES = {"alloc": (32, 40, 48), "control": (32,), "free": (16,)}
WHAT_OFFSETS = {"alloc": 12, "control": 8, "free": 8}
NUMBER, BYTES = (r"[0-9]{1,19}", "a number"), (r"([0-9a-f]{2})*", "pairs of hexadecimal digits")
FIELDS = {"time_ns": NUMBER, "duration_ns": NUMBER, "pid": NUMBER, "tid": NUMBER, "fd": NUMBER,
          "op": ("alloc|control|free", "alloc, control or free"),
          "what": ("(0x)?[0-9a-f]{1,8}", "a hexadecimal number"), "ret": ("-?[0-9]{1,10}", "a number"),
          "before": BYTES, "after": BYTES, "params": BYTES}
FIELD_NAME = re.compile(rf"\b({'|'.join(FIELDS)})=")
# What is left of a call that was cut in two, unlike a line of the program's own output.
PIECE = re.compile(r"^\s*time_ns=\d+(\s+d\S*)?\s*$|time_ns=\d+\s+duration_ns=|(before|after)=[0-9a-fA-F]{32}")


class Call(NamedTuple):
    line: int
    time_ns: int
    duration_ns: int
    pid: int
    tid: int
    fd: int
    op: str
    what: int
    ret: int
    before: bytes
    after: bytes
    params: bytes

    @property
    def has_pointer(self) -> bool:
        return any(self.before[POINTER])


class BadLog(Exception):
    """The message names the file, and the line if there is one."""


def word(data: bytes, offset: int) -> int:
    return int(struct.unpack_from("<I", data, offset)[0])


def parse(text: str, line: int) -> Call:
    found: dict[str, str] = {}
    for item in text.lower().split():
        name, _, value = item.partition("=")
        if name not in FIELDS or name in found:
            raise ValueError(f"unexpected {item[:40]!r}")
        if not re.fullmatch(FIELDS[name][0], value):
            raise ValueError(f"{name} must be {FIELDS[name][1]}, not {value[:100]!r}")
        found[name] = value
    missing = [name for name in FIELDS if name not in found]
    if missing:
        raise ValueError(f"the call has no {', '.join(missing)}")
    time_ns, duration_ns, pid, tid, fd, op, what, ret, before, after, params = map(found.__getitem__, FIELDS)
    return Call(line, int(time_ns), int(duration_ns), int(pid), int(tid), int(fd), op, int(what, 16), int(ret),
                bytes.fromhex(before), bytes.fromhex(after), bytes.fromhex(params))


def least_params(call: Call) -> int:
    """How many bytes of its parameters a log must have, if it has any."""
    if call.op == "control":
        return min(word(call.before, 24), 16)
    return {DEVICE: 4, TSG: 16}.get(call.what, 0) if call.op == "alloc" else 0


def params_are_logged(call: Call) -> bool:
    kind = call.what >> 16 if call.op == "control" else call.what
    return call.has_pointer and (kind == TSG or (kind & 0xff == 0x6f if call.op == "control" else kind == DEVICE))


def check(call: Call, may_be_cut: bool) -> None:
    if len(call.before) not in SIZES[call.op]:
        sizes = " or ".join(map(str, SIZES[call.op]))
        raise ValueError(f"before has {len(call.before)} bytes, and a request to {call.op} has {sizes}")
    if len(call.after) != len(call.before):
        raise ValueError(f"after has {len(call.after)} bytes, and before has {len(call.before)}")
    what = word(call.after, WHAT_OFFSETS[call.op])
    if what != call.what:
        raise ValueError(f"what is {call.what:#x}, but the request has {what:#x}")
    most = 0 if not call.has_pointer else word(call.before, 24) if call.op == "control" else MAX_PARAMS_SIZE
    if len(call.params) > min(most, MAX_PARAMS_SIZE):
        raise ValueError(f"params has {len(call.params)} bytes, which is more than the request points to")
    if (call.params or may_be_cut and params_are_logged(call)) and len(call.params) < least_params(call):
        raise ValueError(f"params is cut: it has {len(call.params)} bytes of at least {least_params(call)}")


def read(data: bytes, name: str) -> list[Call]:
    """Skips the program's own output, also where that precedes a call on its line."""
    encoding = "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
    lines = re.split(r"\r*\n|\r", data.decode(encoding, "replace"))
    calls = []
    for number, text in enumerate(lines, 1):
        text = re.sub(r"\x1b\[[0-9;]*[mK]|[\ufeff\x1a]", "", text)
        if not PIECE.search(text) and len(set(FIELD_NAME.findall(text))) < 6:
            continue
        try:
            call = parse(text[max(text.rfind("time_ns="), 0):] if text.count("before=") < 2 else text, number)
            if PIECE.search(text[:max(text.rfind("time_ns="), 0)]):
                raise ValueError("a call is cut, and another follows it")
            check(call, may_be_cut=number == len(lines))
        except ValueError as error:
            raise BadLog(f"{name}:{number}: {error}; mend or remove that line") from None
        calls.append(call)
    if not calls:
        raise BadLog(f"{name} has no ioctl: give an unpacked log with lines like "
                     f"'{' '.join(f'{field}=...' for field in FIELDS)}'")
    return calls
