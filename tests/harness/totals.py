# SPDX-License-Identifier: GPL-2.0
"""A pytest plugin that writes one line for each test, its outcome first, for tests/run to count."""
from pathlib import Path
from typing import Union

import pytest


class Totals:
    def __init__(self, path: Path):
        self.path = path
        self.outcomes: dict[str, str] = {}

    def pytest_runtest_logreport(self, report: Union[pytest.TestReport, pytest.CollectReport]) -> None:
        if self.outcomes.get(report.nodeid) != "failed" and (report.when == "call" or not report.passed):
            self.outcomes[report.nodeid] = report.outcome

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.pytest_runtest_logreport(report)

    def pytest_sessionfinish(self) -> None:
        with self.path.open("a") as file:
            file.writelines(f"{outcome} {name}\n" for name, outcome in self.outcomes.items())
