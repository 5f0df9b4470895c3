# SPDX-License-Identifier: GPL-2.0
"""What the adapter assumes, against the trees of NVIDIA's open driver that NVIDIA_SOURCE names."""
import os
import re
import subprocess
import unittest
from pathlib import Path

from host import TOP

TREES = [Path(path) for path in os.environ.get("NVIDIA_SOURCE", "").split(":") if path]
SDK, UNIX, LINUX = "src/common/sdk/nvidia/inc", "src/nvidia/arch/nvalloc/unix/include", "kernel-open/common/inc"
HEADERS = ["nvos.h", "nv_escape.h", "class/cl0000.h", "class/cl0080.h", "class/cla06c.h", "class/clc46f.h",
           "class/cl2080.h", "class/cl9067.h", "ctrl/ctrla06c.h", "ctrl/ctrla06f.h", "ctrl/ctrlc36f.h"]
NUMBERS = """RM_FREE=NV_ESC_RM_FREE RM_CONTROL=NV_ESC_RM_CONTROL RM_ALLOC=NV_ESC_RM_ALLOC RM_CLASS_ROOT=NV01_ROOT
    RM_CLASS_ROOT_NON_PRIV=NV01_ROOT_NON_PRIV RM_CLASS_ROOT_CLIENT=NV01_ROOT_CLIENT RM_CLASS_DEVICE=NV01_DEVICE_0
    RM_CLASS_CONTEXT_SHARE=FERMI_CONTEXT_SHARE_A
    RM_CLASS_TSG=KEPLER_CHANNEL_GROUP_A RM_CLASS_TURING_CHANNEL=TURING_CHANNEL_GPFIFO_A
    RM_TSG_PREEMPT=NVA06C_CTRL_CMD_PREEMPT GRTRACE_TSG_INTERLEAVE_LOW=NVA06C_CTRL_INTERLEAVE_LEVEL_LOW
    GRTRACE_TSG_INTERLEAVE_MEDIUM=NVA06C_CTRL_INTERLEAVE_LEVEL_MEDIUM
    GRTRACE_TSG_INTERLEAVE_HIGH=NVA06C_CTRL_INTERLEAVE_LEVEL_HIGH"""
# Ours, the class, its command, its parameters, their first member, and the bytes that we read of it.
CONTROLS = """TSG_SCHEDULE A06C GPFIFO_SCHEDULE GPFIFO_SCHEDULE bEnable 1
    TSG_BIND A06C BIND BIND engineType 4
    TSG_SET_TIMESLICE A06C SET_TIMESLICE TIMESLICE timesliceUs 8
    TSG_GET_TIMESLICE A06C GET_TIMESLICE TIMESLICE timesliceUs 8
    TSG_GET_INFO A06C GET_INFO GET_INFO tsgID 4
    TSG_SET_INTERLEAVE A06C SET_INTERLEAVE_LEVEL INTERLEAVE_LEVEL tsgInterleaveLevel 4
    TSG_GET_INTERLEAVE A06C GET_INTERLEAVE_LEVEL INTERLEAVE_LEVEL tsgInterleaveLevel 4
    CHANNEL_SCHEDULE A06F GPFIFO_SCHEDULE GPFIFO_SCHEDULE bEnable 1
    CHANNEL_BIND A06F BIND BIND engineType 4
    CHANNEL_SET_INTERLEAVE A06F SET_INTERLEAVE_LEVEL INTERLEAVE_LEVEL channelInterleaveLevel 4
    CHANNEL_GET_INTERLEAVE A06F GET_INTERLEAVE_LEVEL INTERLEAVE_LEVEL channelInterleaveLevel 4
    CHANNEL_GET_TOKEN C36F GPFIFO_GET_WORK_SUBMIT_TOKEN CMD_GPFIFO_GET_WORK_SUBMIT_TOKEN workSubmitToken 4"""
ALLOC = "client=hRoot parent=hObjectParent handle=hObjectNew class=hClass params=pAllocParms"
STRUCTS = [("rm_free", "NVOS00_PARAMETERS", "client=hRoot handle=hObjectOld status=status"),
           ("rm_control", "NVOS54_PARAMETERS",
            "client=hClient handle=hObject command=cmd flags=flags params=params params_size=paramsSize status=status"),
           ("rm_alloc", "NVOS21_PARAMETERS", ALLOC), ("rm_alloc", "NVOS64_PARAMETERS", ALLOC),
           ("rm_device_params", "NV0080_ALLOC_PARAMETERS", "instance=deviceId"),
           ("rm_tsg_params", "NV_CHANNEL_GROUP_ALLOCATION_PARAMETERS", "vaspace=hVASpace engine_type=engineType")]
PREAMBLE = """#include <stddef.h>
#include "kmod/adapters/nvidia/abi.h"
#include "kmod/include/grtrace_tsg.h"
#define SIZE(type, member) sizeof(((type *)0)->member)
#ifdef NVOS64_FLAGS_FINN_SERIALIZED
_Static_assert(RM_ALLOC_SERIALIZED == NVOS64_FLAGS_FINN_SERIALIZED, "");
_Static_assert(RM_CONTROL_SERIALIZED == NVOS54_FLAGS_FINN_SERIALIZED, "");
#define LONG_FLAGS offsetof(NVOS64_PARAMETERS, flags)
#else
#define LONG_FLAGS 0
#endif
#define IS_IN_USE(first, last, ...) + (RELEASE >= first && RELEASE <= last)
#define IS(type, its_flags, first, last, size, at, flags_at) + (RELEASE >= first && RELEASE <= last && \\
    sizeof(type) == size && offsetof(type, status) == at && its_flags == flags_at)
#define IS_SHORT(...) IS(NVOS21_PARAMETERS, 0, __VA_ARGS__)
#define IS_LONG(...) IS(NVOS64_PARAMETERS, LONG_FLAGS, __VA_ARGS__)
"""


def pairs(text):
    return [word.split("=") for word in text.split()]


def read(tree, pattern):
    return "".join(path.read_text(errors="replace") for path in sorted(tree.glob(pattern)))


def release_of(tree):
    return int(re.search(r"NVIDIA_VERSION = (\d+)", read(tree, "version.mk"))[1])


def layouts():
    yield from (f"(int){ours} == {theirs}" for ours, theirs in pairs(NUMBERS))
    for ours, kind, command, params, first, size in map(str.split, CONTROLS.splitlines()):
        params = f"NV{kind}_CTRL_{params}_PARAMS"
        yield f"RM_{ours} == NV{kind}_CTRL_CMD_{command}"
        yield f"!offsetof({params}, {first}) && SIZE({params}, {first}) == {size}"
    for ours, theirs, members in STRUCTS:
        for a, b in pairs(members):
            yield f"offsetof(struct {ours}, {a}) == offsetof({theirs}, {b}) && SIZE(struct {ours}, {a}) == SIZE({theirs}, {b})"
    yield from (f"sizeof(struct {ours}) == sizeof({theirs})" for ours, theirs, _ in STRUCTS[:2])
    yield from ("1 == RM_ALLOC_FORMS(IS_SHORT)", "1 == RM_ALLOC_FORMS(IS_LONG)", "2 == RM_ALLOC_FORMS(IS_IN_USE)")


def classes(tree):
    """A class's header is named for its number."""
    for path in (tree / SDK / "class").glob("cl????.h"):
        if re.fullmatch(r"cl[0-9a-f]{4}", path.stem):
            is_channel = re.search(rf"define +(?!PHYSICAL)\w+_CHANNEL_GPFIFO\w* +\(?0x0*{path.stem[2:]}",
                                   path.read_text(errors="replace"), re.I)
            yield f"{'' if is_channel else '!'}RM_CLASS_IS_CHANNEL(0x{path.stem[2:]})"


def engines(tree):
    """Each release has the engines of its time. Only those with hooks need the same numbers inside."""
    public, inside = read(tree, f"{SDK}/class/cl2080*.h"), read(tree, "src/nvidia/inc/kernel/gpu/gpu_engine_type.h")
    runs = re.findall(r'X\("(\w+)", (\d+), (\d+), \w+, (\w+), (\w+)\)', (TOP / "kmod/include/grtrace_tsg.h").read_text())
    assert len(runs) >= 10
    for name, index, count, first, internal in runs:
        for step in range(int(count)):
            engine = f"ENGINE_TYPE_{name.upper()}{int(index) + step}"
            if release_of(tree) >= 575:
                yield f"{re.search(rf'RM_{engine} *= *(.0x[0-9a-f]+.)', inside)[1]} == {internal} + {step}"
            if release_of(tree) >= 575 or re.search(rf"define NV2080_{engine}\b", public):
                yield f"NV2080_{engine} == {first} + {step}"


def tokens(tree):
    found = re.findall(r"_(?:VF|FUNCTION)_DOORBELL_(VECTOR|RUNLIST_ID) +(\d+):(\d+)", read(tree, "src/common/inc/swref/**/dev_*.h"))
    assert {name for name, _, _ in found} == {"VECTOR", "RUNLIST_ID"}
    for name, high, low in found:
        macro, mask = "RM_TOKEN_" + ("CHANNEL_ID" if name == "VECTOR" else "RUNLIST"), (2 << int(high) - int(low)) - 1
        yield f"{macro}(~0U) == {mask} && {macro}({mask} << {low}) == {mask}"


@unittest.skipUnless(TREES, "NVIDIA_SOURCE names no tree of NVIDIA's open driver")
class Headers(unittest.TestCase):
    def test_numbers_and_layouts_are_the_drivers(self):
        for tree in TREES:
            checks = [*layouts(), *classes(tree), *engines(tree), *tokens(tree)]
            source = "".join(f'#include "{name}"\n' for name in HEADERS) + PREAMBLE + "".join(
                f'_Static_assert({check}, "{check}");\n' for check in checks)
            done = subprocess.run(["cc", "-fsyntax-only", "-w", "-xc", "-", f"-DRELEASE={release_of(tree)}", f"-I{TOP}",
                                   *(f"-I{tree / folder}" for folder in (SDK, UNIX, "src/common/inc"))],
                                  input=source, capture_output=True, text=True, timeout=120)
            self.assertEqual(done.returncode, 0, f"{tree}\n{done.stderr}")

    def test_prototypes_are_the_drivers(self):
        file = "nvidia_stack_t *, nv_state_t *, nv_file_private_t *"
        for tree in TREES:
            text = " ".join(read(tree, f"{LINUX}/nv.h").split())
            self.assertTrue(f"NV_STATUS NV_API_CALL rm_ioctl ({file}, NvU32, void *, NvU32);" in text, tree)
            self.assertTrue(f"rm_cleanup_file_private ({file});" in text, tree)
            self.assertIn("MODULE_VERSION(NV_VERSION_STRING)", read(tree, "kernel-open/nvidia/nv*.c"))
            found = re.findall(r"TRACE_EVENT\(nvidia_dev_xid,\s*TP_PROTO\((.*)\)", read(tree, "kernel-open/nvidia/nv-tracepoint.h"))
            self.assertEqual(found, ["const struct pci_dev *pdev, uint32_t error_code, const char *msg"]
                             * (release_of(tree) >= 575), tree)
