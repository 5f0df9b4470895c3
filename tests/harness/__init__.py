# SPDX-License-Identifier: GPL-2.0
"""What pytest needs to run the C tests and the guest tests. tests/conftest.py connects it."""
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
RESULTS = TOP / "build/tests/results"
