# SPDX-License-Identifier: GPL-2.0
"""The base of the flight recorder's tests."""
import json
import os
import subprocess
import threading
from pathlib import Path

from guest import GuestTest, appears, sh
from outputs import Row

# A loaded host can hold up any job, so the thresholds are far above what the others take.
SLOW = ["--on-slow", "700ms"]
SLOW_JOB = "job us=900000"
FAILURE = "ring gfx; job error=5"
PATIENCE_S = 300


def files():
    return sorted(os.listdir())


def play(script, name="app"):
    sh(["grtrace-sim", "--name", name, "--script", script])


class FlightTest(GuestTest):
    def hear(self, recorder, words):
        """Reads its messages up to the next that has these words."""
        deadline = threading.Timer(PATIENCE_S, recorder.terminate)
        deadline.start()
        line = ""
        try:
            while words not in line:
                line = recorder.stderr.readline()
                self.assertTrue(line, f"it ended, or ran out of time, without saying '{words}':\n{recorder.said}")
                recorder.said += line
        finally:
            deadline.cancel()
        return line

    def ended(self, recorder):
        recorder.said += recorder.stderr.read()
        return recorder.wait(120)

    def flight(self, path="trace.dat"):
        return json.loads(sh(["grtrace", "report", "-i", path, "--format", "json"]).stdout,
                          object_hook=Row).flight

    def background(self, script, name):
        """Returns once the script has run `touch /run/up`."""
        process = self.spawn(["grtrace-sim", "--name", name, "--script", script], stdout=subprocess.DEVNULL)
        appears("/run/up")
        Path("/run/up").unlink()
        return process
