# SPDX-License-Identifier: GPL-2.0
"""The tests in tests/vm, as pytest items.

The first item of a machine boots the guest, which runs all the selected tests of that machine
through tests/vm/agent.py. Each item then waits for its own result.
"""
import functools
import json
import os
import re
import subprocess
from typing import Any, Iterator

import pytest

from vm.agent import RESULT_MARK, SUCCESS_MARK

from . import RESULTS, TOP, plan

# Listing the tests on the host fills this cache, so that the guest has nothing to compile.
AGENT = ["/usr/bin/python3", "-E", "-s", "-X", f"pycache_prefix={TOP}/build/tests/pycache", f"{TOP}/tests/vm/agent.py"]
SPLAT = re.compile("BUG|WARNING:|Oops|Call Trace|general protection|invoked oom-killer|rcu.*stall|blocked for more")


@functools.cache
def listing() -> "subprocess.CompletedProcess[str]":
    """In another process, since tests/vm and tests/cli have modules of the same names."""
    modules = [path.stem for path in (TOP / "tests/vm").glob("test_*.py")]
    return subprocess.run([*AGENT, "--list", *modules], capture_output=True, text=True)


class Guest:
    def __init__(self, kernel: str, machine: str):
        self.kernel, self.machine, self.name = kernel, machine, f"{kernel}-{machine}"
        self.tests: list[str] = []
        self.results: dict[str, dict[str, Any]] = {}
        self.started = False
        self.output = ""
        self.kernel_log = RESULTS / f"{self.name}.dmesg"

    @functools.cached_property
    def process(self) -> "subprocess.Popen[str]":
        RESULTS.mkdir(parents=True, exist_ok=True)
        self.kernel_log.unlink(missing_ok=True)
        limits = "--timeout 7200 --memory 4096" if self.kernel == "debug" else "--timeout 2400"
        settings = [f"ROUNDS={os.environ.get('ROUNDS', 200)}", f"NVIDIA_MODULE={os.environ.get('NVIDIA_MODULE', '')}"]
        self.started = True
        # The guest does not cache the folder that it shares, so the programs must be outside it.
        return subprocess.Popen(
            [f"{TOP}/scripts/grtrace-vm", "--kernel", self.kernel, "--log", str(self.kernel_log), *limits.split(),
             *plan.MACHINES[self.machine].options.split(), "--", "env", *settings, *AGENT, *self.tests],
            cwd=RESULTS, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True, errors="replace")

    def read_line(self) -> bool:
        """Returns False at the end of the guest's output."""
        assert self.process.stdout
        line = self.process.stdout.readline()
        if line.startswith(RESULT_MARK):
            result = json.loads(line.removeprefix(RESULT_MARK))
            self.results[result["name"]] = result
        elif line.strip():
            self.output += line
        return bool(line)

    def result(self, test: str) -> dict[str, Any]:
        while test not in self.results:
            if not self.read_line():
                pytest.fail(f"{self.name} ended with no result for this test:\n{self.output}", pytrace=False)
        return self.results[test]

    def check_end(self) -> None:
        while self.read_line():
            pass
        status = self.process.wait()
        log = self.kernel_log.read_text(errors="replace") if self.kernel_log.exists() else ""
        splat = SPLAT.search(log)
        # The canaries cause such reports on purpose.
        if splat and self.machine != "canaries":
            report = "\n".join(log[log.rfind("\n", 0, splat.start()) + 1:].splitlines()[:60])
            pytest.fail(f"{self.kernel_log} has:\n{report}", pytrace=False)
        if status or SUCCESS_MARK not in log:
            pytest.fail(f"{self.name} did not end well: exit status {status}, and the success mark is "
                        f"{'present' if SUCCESS_MARK in log else 'missing'}\n{self.output}", pytrace=False)

    def stop(self) -> None:
        if self.started:
            self.process.terminate()
            self.process.communicate()


class GuestItem(pytest.Item):
    guest: Guest

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name


class GuestCase(GuestItem):
    def __init__(self, *, test: str, kernel: str, machine: str, **arguments: Any):
        super().__init__(name=f"{test.partition('.')[2]}[{kernel}-{machine}]", **arguments)
        self.test, self.kernel, self.machine = test, kernel, machine
        self.file = self.path.stem.removeprefix("test_")

    def runtest(self) -> None:
        result = self.guest.result(self.test)
        if result["failure"]:
            pytest.fail(result["failure"] + self.guest.output, pytrace=False)
        if result["skip"] is not None:
            pytest.skip(result["skip"])


class GuestEnd(GuestItem):
    """Follows the last test of each machine."""

    def runtest(self) -> None:
        self.guest.check_end()


class GuestFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        if listing().returncode:
            raise self.CollectError(f"the tests in tests/vm cannot be listed:\n{listing().stderr}")
        tests = json.loads(listing().stdout)[self.path.stem]
        if not tests:
            raise self.CollectError(f"{self.path} has no tests")
        for kernel in plan.KERNELS:
            for test in tests:
                name = plan.name_of("vm", *test.split("."))
                for machine in plan.machines_of(name, self.path.stem.removeprefix("test_"), kernel):
                    yield GuestCase.from_parent(self, test=test, kernel=kernel, machine=machine)


def schedule(cases: list[GuestCase]) -> list[GuestItem]:
    """Puts the cases in the order of the plan, and gives each machine a guest and a final check."""
    machines: dict[tuple[str, str], list[GuestCase]] = {}
    for case in sorted(cases, key=lambda case: plan.position(case.machine, case.file)):
        machines.setdefault((case.kernel, case.machine), []).append(case)
    items: list[GuestItem] = []
    for (kernel, machine), members in machines.items():
        if all(case.file == "leaks" for case in members):
            continue
        guest = Guest(kernel, machine)
        guest.tests = [case.test for case in members]
        members[0].config.add_cleanup(guest.stop)
        assert members[-1].parent
        end = GuestEnd.from_parent(members[-1].parent, name=f"success_mark_and_clean_kernel_log[{guest.name}]")
        for item in *members, end:
            item.guest = guest
            item.add_marker(pytest.mark.xdist_group(guest.name))
            items.append(item)
    return items
