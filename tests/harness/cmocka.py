# SPDX-License-Identifier: GPL-2.0
"""The cases of the C programs in tests/unit, as pytest items."""
import functools
import os
import re
import subprocess
from typing import Any, Iterator

import pytest

from . import TOP


class UnitFile(pytest.File):
    @functools.cached_property
    def cases(self) -> list[str]:
        """The first argument of each entry in the program's array of tests."""
        arrays = re.findall(r"struct CMUnitTest \w+\[\] = \{(.*?)\};", self.path.read_text(), re.S)
        return re.findall(r"\w\(\s*(\w+)", "".join(arrays))

    def collect(self) -> Iterator[pytest.Item]:
        if not self.cases:
            raise self.CollectError(f"{self.path} has no array of struct CMUnitTest")
        return (UnitCase.from_parent(self, name=name) for name in self.cases)

    @functools.cached_property
    def result(self) -> "subprocess.CompletedProcess[str]":
        """The program runs all its cases at once."""
        build = TOP / ("build/sanitize/build" if self.config.option.sanitized else "build")
        return subprocess.run([build / "tests/unit" / self.path.stem], cwd=TOP, timeout=600,
                              env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"}, text=True, errors="replace",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


class UnitCase(pytest.Item):
    parent: UnitFile

    def runtest(self) -> None:
        output, status = self.parent.result.stdout, self.parent.result.returncode
        if re.search(rf"^not ok \d+ # SKIP {self.name}$", output, re.M):
            pytest.skip("skipped by the C test")
        # Another case's failure explains a bad exit status, and is reported with that case.
        ended_well = status == 0 or re.search(r"^not ok \d+ - ", output, re.M)
        ran_all = len(re.findall(r"^(not )?ok \d+ ", output, re.M)) == len(self.parent.cases)
        if not (re.search(rf"^ok \d+ - {self.name}$", output, re.M) and ended_well and ran_all):
            pytest.fail(f"{output}\nexit status {status}", pytrace=False)

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name
