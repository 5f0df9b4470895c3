# SPDX-License-Identifier: GPL-2.0
"""A pytest plugin for --sanitized: a sanitizer's report fails the test during which it was written.

A test may not look at a command's exit status, and a contained child has none.
"""
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Iterator

import pytest


class Sanitizers:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="grtrace-reports."))
        self.folder.chmod(0o1777)
        os.environ.update(GRTRACE_SANITIZED="1", ASAN_OPTIONS=f"log_path={self.folder}/asan",
                          UBSAN_OPTIONS=f"log_path={self.folder}/ubsan")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self) -> Iterator[None]:
        report = (yield).get_result()  # type: ignore
        for path in self.folder.iterdir():
            text = path.read_text(errors="replace")
            if re.search("ERROR: |runtime error: ", text):
                report.outcome, report.longrepr = "failed", f"{report.longrepr or ''}\n{text}"
                path.unlink()

    def pytest_unconfigure(self) -> None:
        shutil.rmtree(self.folder)
