# SPDX-License-Identifier: GPL-2.0
"""The live commands of the manual and the help texts, as they are written."""
import os
import re
import signal
import subprocess
from pathlib import Path

import manual
from guest import TRACEFS, GuestTest, sh, until

JOBS = "#!/bin/sh\nexec grtrace-sim --jobs 12 --exec-us 100\n"
# The programs that the examples name.
PROGRAMS = {"glxgears": JOBS, "app": JOBS, "game": JOBS, "vectorAdd": JOBS, "python3": JOBS, "pidof": "#!/bin/sh\necho 1\n",
            "sudo": '#!/bin/sh\n[ "$1" != -E ] || shift\nexec "$@"\n',
            "rocprofv3": '#!/bin/sh\nuntil [ "$1" = -- ]; do shift; done\nshift\nexec "$@"\n'}
# What this guest lacks. Such a command must get as far as to say so; other tests have those things.
LACKS = {"--container": "vllm|docker|podman", "--btf": "amdgpu", "--functions amdgpu": "amdgpu",
         "--graph amdgpu": "amdgpu", " recover ": "parts"}
ENDS_BY_ITSELF = re.compile(r" -- | glxgears$| --iterations | stats\b")
# Any other command gets Ctrl-C once it has said one of these.
WAITING = re.compile("Ctrl-C|Hit Ctrl|Rings:|tracing ioctls")


class Manual(GuestTest):
    def run_example(self, line, folder):
        """Returns its status and what it said."""
        folder.mkdir()
        for name in "app", "game", "vectorAdd":
            (folder / name).symlink_to(self.folder / "bin" / name)
        said, line = folder / "said", line.replace("trace-cmd record", "stdbuf -oL trace-cmd record")
        with open(said, "w") as output:
            # The shell outlives Ctrl-C, and so gives the command's status.
            process = subprocess.Popen(["bash", "-c", f"trap : INT; {line}; exit"], cwd=folder, stdout=output,
                                       stderr=output, start_new_session=True,
                                       env={**os.environ, "PATH": f"{self.folder}/bin:{os.environ['PATH']}"})
        try:
            if not ENDS_BY_ITSELF.search(line):
                until(lambda: process.poll() is not None or WAITING.search(said.read_text()), line)
                if process.poll() is None:
                    sh(self.folder / "bin/app")
                    os.killpg(process.pid, signal.SIGINT)
            return process.wait(300), said.read_text()
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)

    def setUp(self):
        super().setUp()
        self.found = None  # trace-cmd and triggers change the top buffer
        Path("bin").mkdir()
        for name, text in PROGRAMS.items():
            Path("bin", name).write_text(text)
            Path("bin", name).chmod(0o755)

    def run_recipe(self, word):
        [block] = [block for page, block in manual.page_blocks() if page == "recipes.md" and word in block[1 % len(block)]]
        status, said = self.run_example("set -eo pipefail; " + "; ".join(block) + "; : -- ", self.folder / "recipe")
        self.assertEqual(status, 0, said)
        return said

    def test_the_recipe_for_perf(self):
        self.assertRegex(self.run_recipe("perf record"), r" 12 +grtrace:grtrace_job_complete(.|\n)*12 GPU jobs")

    def test_the_recipe_for_a_hist_trigger(self):
        self.assertRegex(self.run_recipe("hist:"), r"pid: +\d+ } hitcount: +12 +t_exec_ns: +\d{7}")
        self.assertNotIn("hist:", (TRACEFS / "events/grtrace/grtrace_job_complete/trigger").read_text())

    def test_the_live_commands_work(self):
        blocks = manual.blocks(manual.help_texts(lambda command: sh(command).stdout))
        lines = {line: source for source, block in blocks for line in block
                 if manual.LIVE.search(line) and not re.search(r"\b(make|apt|dnf) ", line)}
        # test_kfd_amdkfd.py has those events.
        lines = {line: source for line, source in lines.items() if "amdkfd:" not in line}
        self.assertGreater(len(lines), 30)
        for number, (line, source) in enumerate(lines.items()):
            with self.subTest(f"{source}: {line}"):
                if re.search("grtrace (stop|report)", line):
                    sh("grtrace stop --discard; grtrace start && bin/app")
                status, said = self.run_example(line, self.folder / str(number))
                lacking = next((words for option, words in LACKS.items() if option in line), None)
                self.assertEqual(status, 1 if lacking else 130 if line == "sudo grtrace top" else 0, said)
                if lacking:
                    self.assertRegex(said, f"error: .*({lacking})")
                elif re.search("gpu-ftrace .*-- ", line):
                    self.assertIn("12 GPU jobs", said)
            if re.search("grtrace (start|stop|report|config)| tee ", line):
                sh("grtrace stop --discard; grtrace config --reset")
