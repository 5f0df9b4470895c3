# SPDX-License-Identifier: GPL-2.0
"""--container, against real Podman. Docker's client is a stand-in."""
import os
import pty
import pwd
import re
import shutil
import signal
import subprocess
from pathlib import Path

import test_rocm_log
from guest import appears, sh, until
from test_rocm_log import HIP_CALLS, calls_in, said_pids, spools

HOME = Path("/run/containers-test")
ROOT = HOME / "root"
SETTINGS = """
[containers]
cgroups = "disabled"
netns = "none"
default_ulimits = []
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
runtime = "crun"
"""
# Counts the signals that it gets, and ends when it is told to.
COUNTER = """trap 'echo INT >>/meet/caught' INT; trap 'echo TERM >>/meet/caught' TERM
    : >/meet/ran; until [ -e /meet/go ]; do sleep 0.1; done; exit 5"""


def make_root(root, programs):
    """The libraries are the guest's, which come with a mount of /usr/lib."""
    for folder in "bin", "meet", "usr/lib", "usr/lib64":
        (root / folder).mkdir(parents=True)
    for link in "lib", "lib64":
        (root / link).symlink_to("usr/" + link)
    (root / "lib64/ld-linux-x86-64.so.2").symlink_to(Path("/lib64/ld-linux-x86-64.so.2").resolve())
    shutil.copy(HIP_CALLS, root / "bin")
    shutil.copy(shutil.which("busybox"), root / "bin")
    for program in programs:
        (root / "bin" / program).symlink_to("busybox")


def start(name, root, *options, **popen):
    sh(["podman", "run", "-d", "--name", name, "-v", "/usr/lib:/usr/lib:ro", *options, "--rootfs", root,
        "/bin/busybox", "sleep", "9999"], cwd="/", **popen)


def first_pid(name, **popen):
    return int(sh(["podman", "container", "inspect", "--format", "{{.State.Pid}}", name], cwd="/", **popen).stdout)


def set_up_podman():
    HOME.mkdir()
    sh("mount -t cgroup2 none /sys/fs/cgroup; mount -t tmpfs -o mode=755 none /etc/containers")
    Path("/etc/containers/containers.conf").write_text(SETTINGS)
    Path("/etc/containers/storage.conf").write_text(
        f'[storage]\ndriver = "vfs"\nrunroot = "{HOME}/run"\ngraphroot = "{HOME}/graph"\n')
    make_root(ROOT, ["sh", "sleep", "cat", "env"])
    start("box", ROOT, "--user", "1234", "--env", "AMD_LOG_MASK=0", "--env", "OWN=kept")
    (HOME / "inside").symlink_to(f"/proc/{first_pid('box')}")


class Container(test_rocm_log.CaptureTest):
    def setUp(self):
        if not HOME.exists():
            set_up_podman()
        super().setUp()
        self.meet = ROOT / "meet"
        shutil.rmtree(self.meet)
        self.meet.mkdir()
        self.meet.chmod(0o777)

    def test_the_environment_goes_in_and_output_logs_and_status_come_out(self):
        before = sorted(ROOT.rglob("*"))
        done = sh(["gpu-ftrace", "--rocm", "--container", "box", "-o", "out", "--", "env", "-u", "GRTRACE_RUN", "sh", "-c",
                   'echo "$$ $OWN $AMD_LOG_ASYNC $0"; cat; hip-calls 2 say; exec hip-calls named 3 say abort', "$(x) *"],
                  status=128 + signal.SIGABRT, input="in\x10\x11put\n", env=os.environ | {"AMD_LOG_ASYNC": "0"})
        old, new = said_pids(done.stdout)
        self.assertTrue(done.stdout.startswith(f"{new} kept 0 $(x) *\nin\x10\x11put\nout {old}\n"), done.stdout)
        self.assertIn(f"err {old}\nerr {new}\n", done.stderr)
        self.assertEqual(calls_in("out/rocm"), {old: [0, 1], new: [0, 1, 2]})
        mark = self.workload("out/trace.dat")
        self.assertEqual((mark.ns_pid, mark.pid_ns), (new, (HOME / "inside/ns/pid").stat().st_ino))
        self.assertIn(f"as pid {new}, which is pid {mark.pid} on the host", done.stderr)
        self.assertEqual((spools(HOME / "inside/root"), sorted(ROOT.rglob("*"))), ([], before))

    def test_following_moves_to_the_command_before_it_runs(self):
        recorder = self.spawn(["grtrace", "record", "--follow", "--container", "box", "--", "sh", "-c", COUNTER])
        self.addCleanup((self.meet / "go").touch)
        appears(self.meet / "ran")
        followed = sh("grtrace config filter_pid filter_children").stdout
        (self.meet / "go").touch()
        self.assertEqual(recorder.wait(120), 5)
        self.assertEqual(followed, f"filter_pid={self.workload('trace.dat').pid}\nfilter_children=1\n")
        self.assertEqual(sh("grtrace config filter_pid filter_children").stdout, "filter_pid=any\nfilter_children=0\n")

    def test_one_ctrl_c_reaches_the_commands_whole_job_once(self):
        pid, terminal = pty.fork()
        if not pid:
            os.execlp("grtrace", "grtrace", "record", "--container", "box", "--",
                      "sh", "-c", 'trap : INT; sh -c "$0"; exit $(($? + 1))', COUNTER)
        self.addCleanup(os.close, terminal)
        self.addCleanup((self.meet / "go").touch)
        appears(self.meet / "ran")
        os.write(terminal, b"\x03")
        appears("trace.dat")
        (self.meet / "go").touch()
        self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), 6)
        self.assertEqual((self.meet / "caught").read_text(), "INT\n")

    def test_sigterm_to_our_whole_group_reaches_the_command_once(self):
        recorder = self.spawn(["grtrace", "record", "--container", "podman:box", "--", "sh", "-c", COUNTER],
                              start_new_session=True)
        self.addCleanup((self.meet / "go").touch)
        appears(self.meet / "ran")
        os.killpg(recorder.pid, signal.SIGTERM)
        appears("trace.dat")
        self.assertIn(COUNTER, Path(f"/proc/{self.workload().pid}/cmdline").read_text())
        (self.meet / "go").touch()
        self.assertEqual((recorder.wait(120), (self.meet / "caught").read_text()), (5, "TERM\n"))

    def test_duration_ends_the_command(self):
        sh("grtrace record --container box --duration 100ms -- env -i /bin/sleep 600")
        until(lambda: not Path(f"/proc/{self.workload().pid}").exists(), "the command to be gone")

    def test_what_is_missing_is_named_and_nothing_is_left(self):
        self.assertRegex(sh("grtrace record --rocm --container box nosuch", status=127).stderr,
                         "cannot run nosuch in the container box; .*full path")
        self.assertRegex(sh("grtrace record --rocm --container nosuch true", status=1).stderr,
                         "there is no container nosuch .*podman ps")
        self.assertRegex(sh("grtrace record --container docker:box true", status=1, env=self.path_of()).stderr,
                         "needs docker, which is not installed")
        self.assertEqual((os.listdir(), spools(HOME / "inside/root")), ([], []))

    def test_logs_come_out_of_a_read_only_container_with_no_shell_that_stops(self):
        root, bait = self.folder / "root", self.folder / "bait"
        make_root(root, [])
        bait.mkdir()
        (root / "tmp").symlink_to(bait)
        start("bare", root, "--read-only", "--read-only-tmpfs=false", "--shm-size", "64k", "-v", f"{self.meet}:/meet")
        first = first_pid("bare")
        recorder = self.spawn(["grtrace", "record", "--rocm", "--container", "bare", "--",
                               "hip-calls", "named", "4", "touch=/meet/ran", "await=/never"])
        self.addCleanup(sh, f"kill -KILL {first}", status=None)
        said = next(line for line in recorder.stderr if "on the host" in line)
        appears(self.meet / "ran")
        self.assertEqual((len(spools(f"/proc/{first}/root")), os.listdir(bait)), (1, []))
        os.kill(first, signal.SIGKILL)
        self.assertNotEqual(recorder.wait(120), 0)
        self.assertEqual(calls_in("trace.dat.rocm"), {int(re.search(r"as pid (\d+)", said)[1]): [0, 1, 2, 3]})
        sh("podman wait bare")
        self.assertRegex(sh("grtrace record --container bare true", status=1).stderr,
                         "bare is not running .*'podman start bare'")

    def test_the_rootless_podman_of_the_user_who_called_sudo_is_found(self):
        sh(f"""echo 'rootless:*:4400:4400::{HOME}/user:/bin/sh' >> /etc/passwd; echo rootless:x:4400: >> /etc/group
               mkdir -p /run/user/4400""")
        user = pwd.getpwnam("rootless")
        make_root(HOME / "user/root", ["sh"])
        sh(["chown", "-hR", "rootless:", user.pw_dir, "/run/user/4400"])
        as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": [],
                   "env": {"PATH": "/usr/bin", "HOME": user.pw_dir, "XDG_RUNTIME_DIR": "/run/user/4400"}}
        start("mine", HOME / "user/root", **as_user)
        done = sh("grtrace record --rocm --container mine -- sh -c 'hip-calls 1 say; hip-calls named 2 say'",
                  env=os.environ | {"SUDO_UID": "4400"})
        self.assertEqual(calls_in("trace.dat.rocm"), dict(zip(said_pids(done.stdout), [[0], [0, 1]])))
        self.assertEqual(len(said_pids(done.stdout)), 2)

    def path_of(self, docker=None):
        """An environment whose only engine, if any, is this script."""
        folder = HOME / "bin"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for program in "grtrace", "trace-cmd":
            (folder / program).symlink_to(shutil.which(program))
        if docker:
            (folder / "docker").write_text("#!/bin/sh\n" + docker)
            (folder / "docker").chmod(0o755)
        return {"PATH": str(folder)}

    def test_dockers_command_line_and_its_answers_are_checked(self):
        inside = HOME / "inside"
        first, known = inside.readlink().name, re.search("[0-9a-f]{64}", (inside / "mountinfo").read_text())[0]
        docker = f"""case $1 in
            container) echo "$ANSWER"; echo "$COMPLAINT" >&2; [ -z "$COMPLAINT" ] ;;
            *) printf '%s\\n' "$@" >{self.folder}/words; exit 1 ;;
            esac"""
        for answer, complaint, words in [(f"running {first} {known}", "", "docker did not run true"),
                                         (f"running 1 {'ab' * 32}", "", "not among this machine's processes"),
                                         (f"paused {first} {known}", "", "'docker unpause box'"),
                                         ("", "no \033daemon", "root's docker: no \\x1bdaemon")]:
            done = sh("grtrace record --rocm --container box true", status=1, stdin=subprocess.DEVNULL,
                      env=self.path_of(docker) | {"ANSWER": answer, "COMPLAINT": complaint})
            self.assertIn(words, done.stderr)
        self.assertRegex(Path("words").read_text(),
                         rf"^exec\n--interactive\n--detach-keys=\n--env\nGRTRACE_RUN=\w+\n(--env\nAMD_LOG_\w+\n){{4}}"
                         rf"{known}\n/bin/sh\n-c\n.*\ngrtrace\ntrue\n$")
        self.assertEqual((os.listdir(), spools(inside / "root")), (["words"], []))
