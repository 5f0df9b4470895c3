# SPDX-License-Identifier: GPL-2.0
"""What a loaded module's BTF says of its structures, functions and tracepoints."""
import ctypes
import functools
import struct

(INT, PTR, ARRAY, STRUCT, UNION, ENUM, FWD, TYPEDEF, VOLATILE, CONST, RESTRICT, FUNC) = range(1, 13)
QUALIFIERS = VOLATILE, CONST, RESTRICT, 18
KEYWORDS = {STRUCT: "struct ", FWD: "struct ", UNION: "union ", ENUM: "enum "}


def from_libbpf(name, result, *arguments):
    return ctypes.CFUNCTYPE(result, *arguments)((name, ctypes.CDLL("libbpf.so.1")))


HANDLE, TEXT, NUMBER = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int
parse = from_libbpf("btf__parse_raw_split", HANDLE, TEXT, HANDLE)
find = from_libbpf("btf__find_by_name_kind", NUMBER, HANDLE, TEXT, NUMBER)
type_by_id = from_libbpf("btf__type_by_id", HANDLE, HANDLE, NUMBER)
name_by_offset = from_libbpf("btf__name_by_offset", TEXT, HANDLE, NUMBER)
resolve_size = from_libbpf("btf__resolve_size", ctypes.c_int64, HANDLE, NUMBER)


@functools.cache
def kernel():
    return parse(b"/sys/kernel/btf/vmlinux", None)


class Btf:
    """The types of a module and of the kernel. Whatever is not there is a KeyError."""

    def __init__(self, module=None):
        self.handle = parse(f"/sys/kernel/btf/{module}".encode(), kernel()) if module else kernel()
        assert self.handle, f"{module} has no BTF"

    @functools.cache
    def id(self, name, kind):
        found = find(self.handle, name.encode(), kind)
        if found < 0:
            raise KeyError(name)
        return found

    def text(self, offset):
        return name_by_offset(self.handle, offset).decode()

    def type(self, id):
        """Its kind, its name, and the type that it refers to."""
        name, info, target = struct.unpack("III", ctypes.string_at(type_by_id(self.handle, id), 12))
        return info >> 24 & 0x1f, self.text(name), target

    def entries(self, id, layout):
        """The members, parameters or enumerators that follow a type."""
        at = type_by_id(self.handle, id)
        count = struct.unpack("IH", ctypes.string_at(at, 6))[1]
        return struct.iter_unpack(layout, ctypes.string_at(at + 12, count * struct.calcsize(layout)))

    def plain(self, id):
        while id and self.type(id)[0] in (TYPEDEF, *QUALIFIERS):
            id = self.type(id)[2]
        return id

    def spell(self, id):
        """As C writes it, without qualifiers and typedefs."""
        id = self.plain(id)
        if not id:
            return "void"
        kind, name, target = self.type(id)
        if kind == ARRAY:
            return self.spell(*struct.unpack("I", ctypes.string_at(type_by_id(self.handle, id) + 12, 4))) + "[]"
        return (self.spell(target) + " *").replace("* *", "**") if kind == PTR else KEYWORDS.get(kind, "") + name

    @functools.cache
    def members(self, id):
        """Each one's offset in bits, and type. Those of a nameless member count as its owner's."""
        found = {}
        for name, member, place in self.entries(id, "III"):
            bits = place & 0xffffff
            if name:
                found[self.text(name)] = bits, member
            elif self.type(self.plain(member))[0] in (STRUCT, UNION):
                found.update({inner: (bits + at, of) for inner, (at, of) in self.members(self.plain(member)).items()})
        return found

    @functools.cache
    def embedded(self, id, names):
        """For each structure of those names within a type: its offset, its name, and its offset if
        every array had one element."""
        id = self.plain(id)
        kind, name, _ = self.type(id)
        if kind == ARRAY:
            element, _, count = struct.unpack("III", ctypes.string_at(type_by_id(self.handle, id) + 12, 12))
            return [(index * resolve_size(self.handle, element) + at, *rest)
                    for at, *rest in self.embedded(element, names) for index in range(count)]
        if kind != STRUCT:
            return []
        if name in names:
            return [(0, name, 0)]
        return [(bits // 8 + at, inner, bits // 8 + first) for bits, member in self.members(id).values()
                for at, inner, first in self.embedded(member, names)]

    def locate(self, path):
        owner, *steps = path.split(".")
        bits, id = 0, self.id(owner, STRUCT)
        for step in steps:
            at, id = self.members(self.plain(id))[step]
            bits += at
        return bits, id

    def has(self, path):
        try:
            return bool(self.locate(path))
        except KeyError:
            return False

    def offset(self, path):
        """In bytes, of "structure.member.member"."""
        return self.locate(path)[0] // 8

    def size(self, path):
        return resolve_size(self.handle, self.locate(path)[1])

    def sizeof(self, structure):
        return resolve_size(self.handle, self.id(structure, STRUCT))

    def constant(self, enum, name):
        return {self.text(at): value for at, value in self.entries(self.id(enum, ENUM), "Ii")}[name]

    def type_of(self, path):
        return self.spell(self.locate(path)[1])

    def enumerators(self, path):
        """Those of a member's type."""
        return {self.text(name): value for name, value in self.entries(self.plain(self.locate(path)[1]), "Ii")}

    def parameters(self, function):
        """Their types, by name and in order."""
        prototype = self.type(self.id(function, FUNC))[2]
        return {self.text(name): self.spell(id) for name, id in self.entries(prototype, "II")}

    def prototype(self, function):
        """The result's type, and then the parameters'."""
        return [self.spell(self.type(self.type(self.id(function, FUNC))[2])[2]), *self.parameters(function).values()]

    def tracepoint(self, name):
        """The types of its arguments."""
        prototype = self.type(self.plain(self.id("btf_trace_" + name, TYPEDEF)))[2]
        return [self.spell(id) for _, id in self.entries(prototype, "II")][1:]
