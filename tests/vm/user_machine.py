# SPDX-License-Identifier: GPL-2.0
"""How 'make selftest' is run where nothing says that the machine is a guest."""
import os

from guest import TOP

ENVIRONMENT = {"PATH": "/usr/bin:/bin", "KDIR": os.environ.get("GRTRACE_VM_HEADERS")}
MAKE_SELFTEST = ["make", "-s", "-C", TOP, "selftest"]
# What that runs. Starting make takes long under emulation.
SELFTEST = ["python3", "-B", TOP / "tests/selftest/run.py"]
