# SPDX-License-Identifier: GPL-2.0
"""Fuzzes each target in turn. Its corpus and its findings are kept in build/fuzz."""
import argparse
import re
import resource
import shutil
import sys

from fuzzer import TARGETS, TOP, Fuzzer

KEPT = TOP / "build/fuzz"


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def fuzz(target, seconds):
    corpus = KEPT / target
    corpus.mkdir(parents=True, exist_ok=True)
    with Fuzzer(target) as fuzzer:
        shutil.copytree(corpus, fuzzer.folder / "corpus")
        before = cpu_seconds()
        passed, said = fuzzer.run(f"-max_total_time={seconds}", "-print_final_stats=1",
                                  f"-artifact_prefix={target}-", "corpus", "inputs")
        shutil.copytree(fuzzer.folder / "corpus", corpus, dirs_exist_ok=True)
        found = [shutil.copy(path, KEPT) for path in fuzzer.folder.glob(f"{target}-*")]
    (KEPT / f"{target}.log").write_text(said)
    runs, edges = (re.findall(pattern, said) or ["?"] for pattern in (r"executed_units: (\d+)", r" cov: (\d+)"))
    print(f"{target}: {runs[-1]} inputs, {edges[-1]} edges, {cpu_seconds() - before:.0f} s of CPU", flush=True)
    if not passed:
        print(f"FAILED: see {KEPT / target}.log", *found, sep="\n  ", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=100, help="for each target")
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    args = parser.parse_args()
    if set(args.targets) - set(TARGETS):
        parser.error(f"choose targets from {', '.join(TARGETS)}")
    return 0 if all([fuzz(target, args.seconds) for target in args.targets or TARGETS]) else 1


sys.exit(main())
