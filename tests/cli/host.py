# SPDX-License-Identifier: GPL-2.0
"""The base of the tests that need no guest. Nothing runs as root: trace-cmd would mount tracefs."""
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import outputs

TOP = Path(__file__).resolve().parents[2]
# pytest's --sanitized sets these, and looks for reports where they say.
SANITIZER = {name: os.environ[name] for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS") if "GRTRACE_SANITIZED" in os.environ}
SANITIZED = TOP / "build/sanitize/build"
GRTRACE = (SANITIZED if SANITIZER else TOP / "build") / "grtrace"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


def make(*words):
    environment = {name: text for name, text in os.environ.items() if not name.startswith("MAKE")}
    done = subprocess.run(["make", "-C", TOP, *words], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


class HostTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copytree(TOP / "tests/cli/data", self.folder, dirs_exist_ok=True)
        shutil.copytree(TOP / "build/plugins/traceevent", self.folder / "plugins")
        for tool in GRTRACE, TOP / "scripts/gpu-ftrace":
            shutil.copy(tool, self.folder)
        for path in self.folder, *self.folder.rglob("*"):
            path.chmod(0o755)
        self.addCleanup(os.umask, os.umask(0o022))

    def sh(self, command, status=0):
        environment = {"PATH": f"{self.folder}:/usr/bin:/bin", "HOME": "/nonexistent",
                       "TRACEEVENT_PLUGIN_DIR": str(self.folder / "plugins"), **SANITIZER}
        done = subprocess.run(command, shell=True, cwd=self.folder, env=environment, timeout=120,
                              capture_output=True, text=True, errors="surrogateescape", **NOBODY)
        self.assertIn(done.returncode, status if isinstance(status, tuple) else [status], done.stderr)
        return done

    def within(self, kib):
        """Shell words that limit the memory of what follows them. ASan cannot start under any limit."""
        return "true" if SANITIZER else f"ulimit -d {kib}"

    def write(self, name, data):
        data = data.encode(errors="surrogateescape") if isinstance(data, str) else data
        (self.folder / name).write_bytes(data)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()

    def jobs(self, source):
        return outputs.rows(self.sh(f"grtrace report -i {source} --jobs --format csv").stdout)

    def summary(self, source):
        return json.loads(outputs.without_inputs(self.sh(f"grtrace report -i {source} --format json").stdout))

    def log(self, recording):
        return outputs.rows(self.read(recording + ".log.csv").decode())
