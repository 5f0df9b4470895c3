# SPDX-License-Identifier: GPL-2.0
"""The guest's side of the test run: runs the named tests and prints each result as JSON.

pytest stays on the host, since it takes many seconds to start under emulation.

usage: agent.py MODULE.CLASS.TEST...     in a guest
       agent.py --list MODULE...         anywhere: prints the names of the tests, and runs none
"""
import json
import os
import sys
import time
import unittest
from pathlib import Path
from typing import Iterator, Optional

RESULT_MARK = "grtrace-result: "
SUCCESS_MARK = "grtrace-tests: all passed"


def cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from cases(test) if isinstance(test, unittest.TestSuite) else [test]


def run(test: unittest.TestCase) -> tuple[str, Optional[str]]:
    """Returns the tracebacks of its failures, and the reason if it was skipped."""
    result = unittest.TestResult()
    test.run(result)
    failure = "\n".join(f"{case}\n{text}" for case, text in result.errors + result.failures)
    return failure, result.skipped[0][1] if result.skipped else None


def list_tests(modules: list[str]) -> None:
    os.environ["GRTRACE_LIST_TESTS"] = "1"
    load = unittest.defaultTestLoader.loadTestsFromModule
    print(json.dumps({module: [test.id() for test in cases(load(__import__(module)))] for module in modules}))


def run_tests(names: list[str]) -> bool:
    passed = True
    for name in names:
        began = time.monotonic()
        [test] = cases(unittest.defaultTestLoader.loadTestsFromName(name))
        failure, skip = run(test)
        passed = passed and not failure
        result = {"name": name, "failure": failure, "skip": skip, "seconds": round(time.monotonic() - began, 2)}
        print(f"\n{RESULT_MARK}{json.dumps(result)}", flush=True)
    if passed:
        Path("/dev/kmsg").write_text(f"<5>{SUCCESS_MARK}\n")
    return passed


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    if sys.argv[1:2] == ["--list"]:
        list_tests(sys.argv[2:])
    elif "GRTRACE_VM" not in os.environ:
        sys.exit("These tests load modules: run them with tests/run, never on the host.")
    else:
        sys.exit(not run_tests(sys.argv[1:]))
