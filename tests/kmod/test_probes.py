# SPDX-License-Identifier: GPL-2.0
"""The compile probes, which tell how one kernel differs from another."""
import subprocess

import pytest

from harness import TOP, plan


@pytest.mark.parametrize("header, compiler, answer", [
    ("struct job { int list; };", ["cc"], "#define P_HAVE_JOB_LIST\n"),
    ("struct job { int node; };", ["cc"], "#define P_LACKS_JOB_LIST\n"),
    ("struct job { unknown_t list; };", ["cc"], ""),
    ("#include <absent.h>\nstruct job { int list; };", ["cc"], ""),
    ("struct job { int list; };", ["cc", "-fno-such-option"], ""),
    ("struct job { int list; };", ["sh", "-c", "kill -KILL $$"], ""),
], ids=["present", "absent", "broken_header", "missing_header", "refused_flag", "killed_compiler"])
def test_only_an_error_in_the_probe_itself_means_that_the_feature_is_absent(tmp_path, header, compiler, answer):
    (tmp_path / "job.h").write_text(header + "\n")
    probe = tmp_path / "job_list.c"
    probe.write_text("#include <job.h>\n\nint probe = sizeof(((struct job *)0)->list);\n")
    done = subprocess.run([TOP / "kmod/probes/probe.sh", "P_", probe, *compiler, f"-I{tmp_path}"],
                          capture_output=True, text=True, check=True)
    assert done.stdout == answer
    assert ("JOB_LIST gave no answer" in done.stderr) == (not answer)


def features(kernel):
    script = TOP / "scripts/vm/kernel"
    subprocess.run([script, "make", kernel, "-s", "kmod"], check=True)
    release = subprocess.check_output([script, "release", kernel], text=True).strip()
    return (TOP / "build/kmod" / release / "grtrace_features.h").read_text().split()[1::2]


def test_each_probe_gives_both_answers_on_the_stock_kernels():
    """A probe with a mistake in it would say everywhere that its feature is absent."""
    answers = {name for kernel in (plan.MAIN_KERNEL, *plan.OTHER_KERNELS) for name in features(kernel)}
    assert answers == {f"GRTRACE_{answer}_{probe.stem.upper()}"
                       for probe in (TOP / "kmod/probes").glob("*.c") for answer in ("HAVE", "LACKS")}
