# SPDX-License-Identifier: GPL-2.0
"""Runs the command lines of a unit in etc/systemd, with the variables and the umask that systemd would give."""
import re
import shlex
from pathlib import Path

from guest import TOP, sh

PATH = f"/usr/sbin:/usr/bin:/sbin:/bin:{TOP}/build"


class Service:
    def __init__(self, test, name, **drop_in):
        text = (TOP / "etc/systemd" / f"{name}.service").read_text().replace("@BINDIR@", str(TOP / "build"))
        self.test, self.settings = test, re.findall(r"^(\w+)=(.*)", text, re.M)
        self.variables = dict(word.split("=", 1) for line in self.lines("Environment") for word in shlex.split(line))
        self.variables.update(drop_in, PATH=PATH)
        for folder in self.lines("StateDirectory"):
            self.give_folder(f"/var/lib/{folder}")

    def lines(self, key):
        return [value for name, value in self.settings if name == key]

    def give_folder(self, path):
        Path(path).mkdir(parents=True, exist_ok=True)
        self.test.mount("-t tmpfs -o mode=755 tmpfs", path)

    def expand(self, line):
        """$NAME is split into words, and ${NAME} is not."""
        for word in shlex.split(line):
            if re.fullmatch(r"\$\w+", word):
                yield from self.variables[word[1:]].split()
            else:
                yield re.sub(r"\${(\w+)}", lambda match: self.variables[match[1]], word)

    def start(self):
        [line] = self.lines("ExecStart")
        self.process = self.test.spawn(list(self.expand(line)), cwd="/", env=self.variables,
                                       umask=int([*self.lines("UMask"), "0022"][0], 8))
        self.process.said = ""
        return self.process

    def stop(self):
        """Returns the main process's status."""
        self.process.terminate()
        self.process.said += self.process.stderr.read()
        status = self.process.wait(120)
        for line in self.lines("ExecStopPost"):
            sh(list(self.expand(line)))
        return status
