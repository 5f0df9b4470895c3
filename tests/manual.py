# SPDX-License-Identifier: GPL-2.0
"""The manual's pages, the help texts, and the commands that they show."""
import re
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
PAGES = {path: path.read_text() for pattern in ("README.md", "docs/*.md", "man/*.md", "*/README.md")
         for path in sorted(TOP.glob(pattern))}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```\n", re.S | re.M)
PROGRAM = r"(?:build/)?(?:grtrace|gpu-ftrace|grtrace-bpf-annotate|trace-cmd|babeltrace2)(?: |$)"
# Commands that trace, and those that read files. What builds or installs has tests of its own.
LIVE = re.compile(rf"sudo (?:-E )?(?:{PROGRAM}|modprobe grtrace|(?:cat|tee) /sys/kernel/debug/grtrace/)")
STORED = re.compile(rf"(?:^|\| ){PROGRAM}")


def help_texts(output_of):
    """By command. output_of runs a shell command."""
    names = re.findall(r"^  (\w+)  ", output_of("grtrace --help"), re.M)
    assert "record" in names
    return {command: output_of(command + " --help") for command in
            ["grtrace", "gpu-ftrace", "grtrace-bpf-annotate", *(f"grtrace {name}" for name in names)]}


def options(help_text):
    return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", help_text, re.M)


def commands(script):
    joined = re.sub(r"\\\n\s*|(?<=\|)\n ", "", script)
    return [re.sub(r"\s+# .*", "", line).strip() for line in joined.splitlines() if line.strip()]


def page_blocks():
    return [(path.name, commands(text)) for path, page in PAGES.items()
            for language, text in FENCED.findall(page) if language == "sh"]


def blocks(helps):
    """Where each block of examples is, and its commands."""
    found = page_blocks()
    for command, text in helps.items():
        shown = re.search(r"^Examples?:\n((?:  .*\n)+)", text, re.M)
        assert shown, f"{command} --help has no example"
        found.append((f"{command} --help", commands(shown[1])))
    [roff] = re.findall(r"^\.EX\n(.*?)^\.EE", (TOP / "man/grtrace.7").read_text(), re.S | re.M)
    return found + [("grtrace(7)", commands(roff.replace("\\-", "-")))]
