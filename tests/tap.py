# SPDX-License-Identifier: GPL-2.0
"""Runs FOLDER/test_NAME.py for each NAME, or all of them, and prints TAP."""
import argparse
import importlib
import os
import sys
import time
import unittest
from pathlib import Path


def cases(suite):
    for test in suite:
        yield from cases(test) if isinstance(test, unittest.TestSuite) else [test]


def run(number, test):
    result, began = unittest.TestResult(), time.monotonic()
    test.run(result)
    problems = result.errors + result.failures
    name = test.id().split(".")[-1].removeprefix("test_").replace("_", " ")
    note = f"SKIP {result.skipped[0][1]}" if result.skipped else f"{time.monotonic() - began:.0f}s"
    print(f"{'not ok' if problems else 'ok'} {number} - {name} # {note}")
    for case, text in problems:
        print("\n".join("# " + line for line in f"{case}\n{text}".splitlines()))
    sys.stdout.flush()
    return not problems


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", default="")
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    args = parser.parse_args()
    sys.path.insert(0, str(args.folder.resolve()))
    files = [f"test_{name}" for name in args.names] or sorted(
        path.stem for path in args.folder.glob("test_*.py"))
    tests = [test for file in files
             for test in cases(unittest.defaultTestLoader.loadTestsFromModule(
                 importlib.import_module(file)))
             if args.only in test.id()]
    print(f"1..{len(tests)}", flush=True)
    passed = all([run(number, test) for number, test in enumerate(tests, 1)])
    if passed and os.environ.get("GRTRACE_VM"):
        Path("/dev/kmsg").write_text("<5>grtrace-tests: all passed\n")
    return 0 if passed else 1


sys.exit(main())
