# SPDX-License-Identifier: GPL-2.0
"""How 'make selftest' is run where nothing says that the machine is a guest."""
from guest import TOP, sh

[HEADERS] = sh(["bash", "-c", '. /run/vm/settings; echo "$kernel_root"/usr/src/linux-headers-$(uname -r)']).stdout.splitlines()
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "KDIR": HEADERS}
MAKE_SELFTEST = ["make", "-s", "-C", TOP, "selftest"]
# What that runs. Starting make takes long under emulation.
SELFTEST = ["python3", "-B", TOP / "tests/selftest/run.py"]
