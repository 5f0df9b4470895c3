# SPDX-License-Identifier: GPL-2.0
"""pytest's options and hooks. harness/plan.py says which tests run where."""
from pathlib import Path
from typing import Any, Iterator, Optional

import pytest

from harness import TOP, plan
from harness.cmocka import UnitCase, UnitFile
from harness.guests import GuestCase, GuestFile, schedule
from harness.sanitizers import Sanitizers
from harness.totals import Totals


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--suite", choices=plan.SUITES, help="only this suite of tests/harness/plan.py")
    parser.addoption("--kernel", choices=plan.KERNELS, action="append",
                     help="run guest tests on this kernel; may be repeated (default: 6.12, or all of a suite's)")
    parser.addoption("--sanitized", action="store_true", help="test the programs in build/sanitize")
    parser.addoption("--totals", type=Path, help="append each test's outcome to this file")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.sanitized:
        config.pluginmanager.register(Sanitizers())
    if config.option.totals and not hasattr(config, "workerinput"):
        config.pluginmanager.register(Totals(config.option.totals))


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> Optional[pytest.File]:
    return GuestFile.from_parent(parent, path=module_path) if module_path.parent == TOP / "tests/vm" else None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Optional[pytest.File]:
    is_unit = file_path.parent == TOP / "tests/unit" and file_path.suffix == ".c"
    return UnitFile.from_parent(parent, path=file_path) if is_unit else None


def plan_name(item: pytest.Item) -> str:
    """tests/cli/test_diff.py::Diff::test_limits is cli/diff.Diff.limits."""
    names = item.nodeid.partition("[")[0].replace("::", ".").split(".")[2:]
    return plan.name_of(item.path.parent.name, item.path.stem, *names)


def is_wanted(item: pytest.Item) -> bool:
    option, name = item.config.option, plan_name(item)
    if option.sanitized and plan.matches(name, plan.NOT_SANITIZED):
        return False
    if not isinstance(item, GuestCase):
        # A suite's host tests go with its main kernel.
        return not option.suite or (option.suite == plan.host_suite(name)
                                    and plan.MAIN_KERNEL in (option.kernel or plan.KERNELS))
    suite = plan.guest_suite(name, item.file, item.kernel, item.machine)
    if option.suite:
        return suite == option.suite and item.kernel in (option.kernel or plan.KERNELS)
    return suite is not None and item.kernel in (option.kernel or [plan.MAIN_KERNEL])


def check_plan(items: list[pytest.Item]) -> None:
    """A test that was renamed must not silently leave its suite."""
    names = set(map(plan_name, items))
    for pattern in plan.SMOKE + plan.SLOW:
        if not any(plan.matches(name, [pattern]) for name in names):
            pytest.exit(f"tests/harness/plan.py names {pattern}, but there is no such test")


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[Any]) -> Iterator[None]:
    if config.args_source == config.ArgsSource.TESTPATHS and not config.pluginmanager.getplugin("session").testsfailed:
        check_plan(items)
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)
    yield  # -k is applied here
    host = [item for item in items if not isinstance(item, GuestCase)]
    for item in host:
        if isinstance(item, UnitCase):
            item.add_marker(pytest.mark.xdist_group(item.path.name))
    # The guests take longest, so they start first and the host's tests fill the gaps.
    items[:] = schedule([item for item in items if isinstance(item, GuestCase)]) + host
    if getattr(config.option, "loadgroup", False):
        # xdist reads a group from the end of the node id, but has looked at the marks already.
        for item in items:
            for mark in item.iter_markers("xdist_group"):
                item._nodeid += f"@{mark.args[0]}"
