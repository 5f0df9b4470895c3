# SPDX-License-Identifier: GPL-2.0
"""Reads the declarations of ROCm's headers, and the symbols of its libraries."""
import re
import subprocess
from typing import NamedTuple

from pycparser import c_ast, c_generator, c_parser

# What pycparser does not know of GNU C.
PLAIN = ["-D__attribute__(x)=", "-D__extension__=", "-D__restrict=", "-D__restrict__=",
         "-D__asm__(x)=", "-D__inline=", "-D__inline__=", "-D__signed__=signed",
         "-D__volatile__=volatile", "-D__builtin_va_list=void*", "-D_Float128=long double"]


class Type(NamedTuple):
    """kind is void, signed, unsigned, char, real, pointer, struct or other."""
    kind: str
    const: bool = False
    target: object = None  # a pointer's, as a node
    members: tuple = ()  # a struct's, as (name, node)


def output(command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def without_bodies(source):
    """Inline functions have no symbol, and are full of the compiler's extensions."""
    parts, depth, start, inside = [], 0, 0, False
    for match in re.finditer(r"(\)\s*)?\{|\}", source):
        if match[0] != "}":
            if not depth and match[1]:
                parts.append(source[start:match.start()] + ");")
                inside = True
            depth += 1
        else:
            depth -= 1
            if not depth and inside:
                start, inside = match.end(), False
    return "".join(parts) + source[start:]


def spell(node, name=""):
    """The C declaration of NAME with that type, or without one the type's name."""
    inner = node
    while not isinstance(inner, c_ast.TypeDecl):
        inner = inner.type
    saved, inner.declname = inner.declname, name
    text = c_generator.CGenerator().visit(c_ast.Typename(name, [], None, node))
    inner.declname = saved
    return text


class Headers:
    def __init__(self, compiler, source):
        self.compiler, self.source = compiler, source
        text = without_bodies(output([*compiler, *PLAIN, "-E", "-P", "-x", "c", "-"], source))
        self.typedefs, self.structs, self.functions = {}, {}, {}
        for node in c_parser.CParser().parse(text).ext:
            inner = getattr(node, "type", None)
            inner = inner.type if isinstance(inner, c_ast.TypeDecl) else inner
            if isinstance(inner, c_ast.Struct) and inner.decls:
                self.structs[inner.name] = inner
            if isinstance(node, c_ast.Typedef):
                self.typedefs[node.name] = node.type
            elif isinstance(inner, c_ast.FuncDecl) and "static" not in node.storage:
                self.functions.setdefault(node.name, inner)

    def macros(self):
        return output([*self.compiler, "-E", "-dM", "-x", "c", "-"], self.source)

    def resolve(self, node, const=False):
        const = const or "const" in getattr(node, "quals", ())
        if isinstance(node, c_ast.PtrDecl):
            return Type("pointer", const, node.type)
        if isinstance(node, c_ast.TypeDecl):
            return self.resolve(node.type, const)
        if isinstance(node, c_ast.Enum):
            return Type("signed", const)
        if isinstance(node, c_ast.Struct):
            members = (node if node.decls else self.structs.get(node.name, node)).decls or ()
            return Type("struct", const, members=tuple((m.name, m.type) for m in members if m.name))
        if not isinstance(node, c_ast.IdentifierType):
            return Type("other", const)
        if node.names[0] in self.typedefs:
            return self.resolve(self.typedefs[node.names[0]], const)
        for word, kind in (("void", "void"), ("float", "real"), ("double", "real"),
                           ("unsigned", "unsigned"), ("_Bool", "unsigned"), ("char", "char")):
            if word in node.names:
                return Type(kind, const)
        return Type("signed", const)


def versions(library):
    """The version of each function that it exports."""
    listing = output(["nm", "-D", "--defined-only", "--with-symbol-versions", library])
    return dict(re.findall(r" T (\w+)@@(\S+)", listing))
