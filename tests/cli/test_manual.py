# SPDX-License-Identifier: GPL-2.0
"""The manual says what the tools do. Its live commands, events and controls are checked in the guest."""
import gzip
import lzma
import re
import shlex
import shutil
import subprocess

import displays
import manual
import profiles
import rocpd
import scenes
from host import TOP, HostTest
from manual import FENCED, PAGES

EVERYTHING = "".join(PAGES.values())
PRODUCT = "analysis", "bpf", "capture", "cli", "common", "kmod", "plugins", "tracefs-setup"
# The files that the examples name, and the recordings that stand for them.
FILES = {"trace.dat": "v1-scenes.dat", "before.dat": "v1-scenes.dat", "after.dat": "v1-scenes-7.3.dat",
         "run": "v1-kfd", "run2": "v1-kfd", "gpu-ftrace-20260101-120000": "v1-kfd", "vllm.log": "v1-kfd/rocm/amd_log_204",
         **dict.fromkeys(["profile.json.gz", "old.json.gz", "new.json.gz"], "h100/shared-gpu-victim.json.gz"),
         "ioctls.txt": "v1-ioctls/ioctls.txt",
         "demo/contended/trace.dat": "v1-scenes.dat", "demo/rocm": "v1-kfd"}
# In those recordings.
NAMES = {"4242": "204", "--comm glxgears": "--comm bystander", "-i run --comm bystander": "-i trace.dat --comm bystander",
         "--from 2 --to 3": "--from 0.2 --to 0.3",
         "frames -i run": "frames -i frames.dat", "frames -i trace.dat": "frames -i frames.dat",
         "worst -i run": "worst -i frames.dat", "worst -i trace.dat": "worst -i frames.dat",
         "before.dat after.dat --limit missed": "frames.dat frames.dat --limit missed"}


def sources(*patterns):
    return "".join(path.read_text() for folder in PRODUCT for pattern in patterns
                   for path in (TOP / folder).rglob(pattern))


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", FENCED.sub("", page), re.M)}


class ManualTest(HostTest):
    helps = {}

    def setUp(self):
        super().setUp()
        shutil.copy(TOP / "build/grtrace-bpf-annotate", self.folder)
        if not self.helps:
            self.helps.update(manual.help_texts(lambda command: self.sh(command).stdout))

    def assert_documented(self, words):
        self.assertTrue(words)
        self.assertEqual(sorted(word for word in set(words) if not re.search(rf"[`\s\[]{word}[\] =`]", EVERYTHING)), [])


class Pages(ManualTest):
    def test_no_link_is_dead_and_the_index_has_every_page(self):
        for path, page in PAGES.items():
            for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page)):
                target = (path.parent / name).resolve() if name else path
                with self.subTest(f"{path.name}: {name}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target.read_text()))
        index = PAGES[TOP / "README.md"].split("## Manual")[1]
        self.assertEqual([path.name for path in TOP.glob("docs/*.md") if f"(docs/{path.name})" not in index], [])

    def test_the_files_and_make_targets_that_are_named_exist(self):
        messages = sources("*.[ch]") + (TOP / "man/sections").read_text() + (TOP / "man/grtrace.7").read_text()
        named = re.findall(r"docs/[\w-]+\.md", messages.replace("\\-", "-"))
        named += [f"man/{name}.{section}.md" for name, section in re.findall(r"(grtrace-\w+)\((\d)\)", sources("*.[ch]"))]
        named += re.findall(rf"(?<![\w/.-])(?:{'|'.join(PRODUCT)}|tests|scripts|mk|man)/[\w/.-]*\w", EVERYTHING)
        self.assertEqual([name for name in set(named) if not (TOP / name).exists()], [])
        rules = subprocess.run(["make", "-C", TOP, "-qp", "help"], capture_output=True, text=True).stdout
        calls = re.findall(r"`(?:sudo )?make ([^`]*)`", EVERYTHING)
        calls += re.findall(r"\bmake (.*)", "\n".join(line.replace("&&", "\n") for _, block in manual.page_blocks()
                                                      for line in block))
        targets = {word for call in calls for word in shlex.split(call.split("&&")[0])
                   if re.fullmatch(r"[a-z][\w-]*", word)}
        self.assertIn("selftest", targets)
        self.assertEqual([target for target in targets if f"\n{target}:" not in rules], [])

    def test_the_messages_that_troubleshooting_quotes_exist(self):
        code = re.sub(r'"\s+"', "", sources("*.[ch]")).lower()
        quoted = re.findall(r'"([^"]+)"', "".join(re.findall(r"^\| [^|]*", PAGES[TOP / "docs/troubleshooting.md"], re.M)))
        self.assertGreater(len(quoted), 20)
        # These come from the C library and from rmmod, or have a name filled in.
        others = {"Exec format error", "in use", "the module grtrace is not built for this kernel", "i915 is not traced",
                  "the ROCm log and the trace do not overlap"}
        self.assertEqual([words for words in set(quoted) - others
                          if not all(part.strip().lower() in code for part in words.split("..."))], [])

    def test_every_option_is_in_the_help(self):
        shown = {option for text in self.helps.values() for option in manual.options(text)}
        accepted = {f"--{name}" for name in re.findall(r'\{ "([\w-]+)", (?:no|required|optional)_argument',
                                                       sources("*.[ch]"))}
        self.assertIn("--on-slow", accepted)
        self.assertEqual(accepted - shown - {"--help"}, set())
        self.assertEqual([command for command in self.helps if command not in EVERYTHING], [])

    def test_every_module_parameter_and_variable_is_in_the_manual(self):
        code = sources("*.[ch]")
        self.assert_documented(re.findall(r"^module_param\w*\((\w+)", code, re.M))
        self.assert_documented(re.findall(r'getenv\("(GRTRACE_\w+)"\)', code))


class Examples(ManualTest):
    def prepare(self, number, with_database):
        """A folder with the files that examples name."""
        folder = self.folder / f"example{number}"
        for target, source in FILES.items():
            (folder / target).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (self.folder / source).is_dir() else shutil.copy)(self.folder / source, folder / target)
        for name in "base", "new", "profile":
            (folder / name).mkdir()
        for name in "base", "new":
            (folder / name / "trace.dat").write_text(scenes.text(scenes.in_turn([20_000_000] * 220, comm="game")))
        (folder / "frames.dat").write_text(displays.Scene().display(range(120)).draw(range(120)).text())
        for kind, rows in profiles.RUN.items():
            (folder / f"profile/200_{kind}.csv").write_text(profiles.table(kind, *rows))
        (folder / "trace.txt.gz").write_bytes(gzip.compress(self.read("stock-6.12.tracefs.txt"), 1))
        (folder / "trace.dat.xz").write_bytes(lzma.compress(self.read("v1-scenes.dat"), preset=0))
        shutil.copytree(self.folder / "h100", folder / "demo/shared-gpu",
                        ignore=lambda _, names: [name for name in names if not name.startswith("shared-gpu")])
        shutil.copy(self.folder / "h100/shared-gpu-hog.json.gz", folder / "trace.json.gz")
        for name in "tensorboard-logs", "profiles":
            shutil.copytree(folder / "demo/shared-gpu", folder / name)
        if with_database:
            rocpd.write(folder / "200_results.db")
        (folder / "train.py").touch()
        (folder / "build").symlink_to(self.folder)
        for path in folder, *folder.glob("*"):
            path.chmod(0o777)
        return folder

    def test_the_commands_that_read_files_work(self):
        shutil.copytree(TOP / "build/plugins", self.folder / "plugins", dirs_exist_ok=True)
        # test_view.py has the real KernelShark.
        for name, script in ("kernelshark", ""), ("docker", "cat vllm.log"):
            (self.folder / self.write(name, f"#!/bin/sh\n{script}\n")).chmod(0o755)
        ran = 0
        for number, (source, block) in enumerate(manual.blocks(self.helps)):
            stored = [line for line in block if manual.STORED.search(line) and "sudo " not in line]
            folder = stored and self.prepare(number, ".db" in " ".join(stored))
            for line in stored:
                for shown, real in NAMES.items():
                    line = line.replace(shown, real)
                if re.match("gpu-ftrace .*-o run |.*--add-kernels", line):
                    shutil.rmtree(folder / "run")
                if "--add-kernels" in line:
                    self.sh(f"cd {folder} && gpu-ftrace --ctf -o run -- true")
                with self.subTest(f"{source}: {line}"):
                    # What doctor finds is of this machine.
                    self.sh(f"cd {folder} && DISPLAY=:none bash -o pipefail -c {shlex.quote(line)}",
                            (0, 1) if line == "grtrace doctor" else 0)
                ran += 1
        self.assertGreater(ran, 40)

    def test_output_that_is_shown_with_its_command_is_what_that_prints(self):
        (self.folder / "tests/cli").mkdir(parents=True)
        (self.folder / "tests/cli/data").symlink_to(self.folder)
        shown = [text.splitlines() for _, text in FENCED.findall(EVERYTHING)
                 if text.startswith("$ ") and not text.startswith("$ sudo ")]
        self.assertTrue(shown)
        for command, *lines in shown:
            printed = iter(self.sh("TZ=UTC " + command[2:], 3 if "--limit" in command else 0).stdout.splitlines())
            for line in filter(None, lines):
                self.assertTrue(line == "..." or line in printed, f"{command} does not go on with:\n{line}")


class ManPages(ManualTest):
    def test_each_command_has_a_clean_page_with_its_options_and_examples(self):
        shutil.copytree(TOP / "man", self.folder / "man")
        (self.folder / "out").mkdir()
        (self.folder / "out").chmod(0o777)
        self.sh("man/generate out /usr/share/doc/grtrace 1.0 2026-01-01 ./grtrace ./gpu-ftrace ./grtrace-bpf-annotate")
        self.assertEqual(self.sh("mandoc -T lint -W warning out/*/*").stdout, "")
        pages = {f"{command.replace(' ', '-')}.1": command for command in self.helps}
        written = {path.stem: path.read_text() for path in TOP.glob("man/*.md")}
        self.assertEqual({path.name for path in self.folder.glob("out/*/*")}, {*pages, *written, "grtrace.7"})
        examples = dict(manual.blocks(self.helps))
        for page in {*pages, *written, "grtrace.7"}:
            done = self.sh(f"LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings -l out/*/{page}")
            self.assertEqual(done.stderr, "", page)
            words = re.sub(r"\A.*|<!--.*|\]\([^)]*\)|```\w*|(?m:^#.*|^\|.*\n\| --- .*)", "", written.get(page, ""))
            self.assertEqual(set(re.findall(r"\w+", words.replace("`", ""))) - set(re.findall(r"\w+", done.stdout)), set(), page)
            if page in pages:
                for text in manual.options(self.helps[pages[page]]) + examples[pages[page] + " --help"]:
                    self.assertIn(text, " ".join(done.stdout.split()), page)
            for name, section in re.findall(r"\b((?:grtrace|gpu-ftrace)[\w-]*)\((\d)\)", done.stdout):
                self.assertTrue((self.folder / f"out/man{section}/{name}.{section}").exists(), (page, name))


class Completion(ManualTest):
    def offered(self, line):
        """What Tab offers at the end of the line, which bash splits at = too."""
        words = re.findall(r"=|[^\s=]+", line) + [""] * line.endswith(" ")
        self.write("tab", f""". /usr/share/bash-completion/bash_completion; . ./completion.bash
            compopt() {{ :; }}
            COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_CWORD={len(words) - 1}
            COMP_WORDS=({shlex.join(words)})
            $(complete -p {words[0]} | cut -d ' ' -f 3); echo "${{COMPREPLY[@]}}" """)
        done = self.sh("bash tab")
        self.assertEqual(done.stderr, "")
        return set(done.stdout.split())

    def setUp(self):
        super().setUp()
        shutil.copy(TOP / "etc/completion.bash", self.folder)

    def test_it_offers_commands_options_values_and_files(self):
        for line, expected in {
                "grtrace st": "start stop status stats", "grtrace record --on-": "--on-slow --on-error --on-evict --on-late-frame",
                "gpu-ftrace --rocm-": "--rocm-level", "grtrace-bpf-annotate --p": "--pid",
                "grtrace report --jobs --format ": "text csv json", "grtrace export --format=p": "perfetto",
                "grtrace report -i v1-th": "v1-thinned.dat v1-thinned.log.csv",
                "grtrace config sampling_m": "sampling_mode=",
                "grtrace config sampling_mode=": "static adaptive threshold",
                "grtrace start --filter-events submit,co": "submit,commit submit,complete",
                "gpu-ftrace -o run -- grtrace do": "doctor", "grtrace nonsense --": ""}.items():
            self.assertEqual(self.offered(line), set(expected.split()), line)

    def test_the_values_that_it_lists_are_accepted(self):
        for command in ("queues -i v1-kfd --format csv --table", "explain -i v1-scenes.dat --format csv --table",
                        "report -i v1-scenes.dat --histogram", "diff v1-scenes.dat v1-scenes.dat --by",
                        "export -i v1-kfd -o - --schema", "top --sort", "stats --format", "start --level"):
            values = self.offered(f"grtrace {command} ")
            self.assertGreater(len(values), 1, command)
            for value in values:
                self.assertIn(value, self.helps["grtrace " + command.split()[0]])
                if "--schema" not in command:
                    self.sh(f"grtrace {command} {value}", status=(0, 1))
