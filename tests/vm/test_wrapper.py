# SPDX-License-Identifier: GPL-2.0
"""gpu-ftrace, as an ordinary user runs it through sudo."""
import os
import pty
import pwd
import shutil
import signal
import subprocess
from pathlib import Path

import outputs
from guest import ADAPTERS, TOP, GuestTest, appears, sh, unload
from writes import not_private

BIN = Path("/run/bin")


class Wrapper(GuestTest):
    def setUp(self):
        super().setUp()
        if not BIN.exists():
            BIN.mkdir()
            for tool in "build/grtrace", "scripts/gpu-ftrace", "build/tests/bin/grtrace-sim":
                shutil.copy(TOP / tool, BIN)
            # Not useradd: a host user who is not root cannot show the guest /etc/shadow.
            sh("""echo 'tester:*:4321:4321::/run/tester:/bin/sh' >> /etc/passwd
                  printf 'tester:x:4321:\\nrenderers:x:4322:tester\\n' >> /etc/group
                  printf 'tester ALL=(ALL) NOPASSWD: ALL\\nDefaults !fqdn, !umask\\n' > /run/sudoers
                  mount --bind /run/sudoers /etc/sudoers""")
        self.user = pwd.getpwnam("tester")
        os.chown(self.folder, self.user.pw_uid, self.user.pw_gid)

    def as_user(self, command, status=0):
        return sh(command, status, user=self.user.pw_uid, group=self.user.pw_gid, extra_groups=[],
                  env={"PATH": f"{BIN}:/usr/bin"})

    def test_one_step_runs_the_command_as_the_caller_and_leaves_them_a_folder(self):
        unload(*ADAPTERS, "grtrace")
        done = self.as_user(["sudo", BIN / "gpu-ftrace", "-e", "sched:sched_process_exit", "--", "sh", "-c",
                             f'id -un; id -Gn; echo "$HOME $0"; {BIN}/grtrace-sim --jobs 9 --name '
                             '"$(printf \'e\\033[m\')"; exit 3', "$(x) *"], status=3)
        [folder] = self.folder.iterdir()
        self.assertRegex(folder.name, r"^gpu-ftrace-\d{8}-\d{6}$")
        self.assertEqual(sorted(os.listdir(folder)), ["ftrace.txt", "machine.txt", "report.html", "report.txt", "trace.dat"])
        self.assertEqual(not_private(folder, self.user.pw_uid), [])
        report = (folder / "report.txt").read_text()
        self.assertEqual(done.stdout, "tester\ntester renderers\n/run/tester $(x) *\n" + report)
        self.assertEqual(outputs.without_inputs(self.as_user(["grtrace", "report", "-i", folder]).stdout),
                         outputs.without_inputs(report))
        self.checked_jobs(9, folder)
        text = (folder / "ftrace.txt").read_text()
        self.assertEqual((text.count("grtrace_job_complete"), "sched_process_exit" in text), (9, True))
        self.assertEqual(text, sh(["trace-cmd", "report", "-N", "-t", folder / "trace.dat"]).stdout.replace("\x1b", "?"))
        self.assertNotIn("\x1b", text + report)
        self.assertEqual(len(self.jobs(folder / "ftrace.txt")), 9)
        self.assertIn(os.uname().release, (folder / "machine.txt").read_text())

    def test_results_are_the_callers_alone_and_hold_no_value_of_the_environment(self):
        done = self.as_user(f"""set -e; umask 0; mkdir out t.dat.rocm; echo earlier > t.dat; export SECRET=hunter2
            env sudo {BIN}/gpu-ftrace -o out -- env TOKEN=swordfish sh -c 'umask >&2' $SECRET > /dev/null
            sudo {BIN}/grtrace record --rocm -o t.dat -- sh -c 'echo line > $AMD_LOG_LEVEL_FILE'
            sudo {BIN}/grtrace stats -o stats.txt
            sudo {BIN}/grtrace stats --format prometheus -o stats.prom
            grtrace report -i t.dat""")
        self.assertIn("\n0000\n", done.stderr)
        for name in "out", "t.dat", "t.dat.old", "t.dat.rocm", "t.dat.rocm.old", "stats.txt":
            self.assertEqual(not_private(Path(name), self.user.pw_uid), [])
        self.assertEqual(Path("stats.prom").stat().st_mode & 0o004, 0o004)
        self.assertIn("Command: env 'TOKEN=...' sh -c 'umask >&2' '${SECRET}'\n", Path("out/machine.txt").read_text())
        sh("grep -r -e swordfish -e hunter2 .", status=1)

    def test_a_saved_command_line_has_no_assigned_value(self):
        cases = {"env API_TOKEN=x app --jobs 5": "env 'API_TOKEN=...' app --jobs 5",
                 "sh -c 'cd /; TOKEN=\"a b\" app'": "sh -c 'cd /; TOKEN=...'",
                 "podman run -e A=b -eC=d --env=E=f image": "podman run -e 'A=...' '-eC=...' '--env=...' image",
                 'curl -H "Bearer $SECRET" $SECRET': "curl -H 'Bearer ${SECRET}' '${SECRET}'"}
        # As under sudo, only an ancestor has the variable.
        Path("script").write_text(f"env -u SECRET gpu-ftrace -o out -l run_job,submit -- true {' '.join(cases)}; true")
        sh("modprobe grtrace_sim; SECRET=hunter2 sh script")
        self.assertIn(f"Command: true {' '.join(cases.values())}\nOptions: -o out -l run_job,submit\n",
                      Path("out/machine.txt").read_text())

    def test_root_does_not_read_for_the_user_through_a_link_in_their_folder(self):
        secret = Path("/run/secret.log")
        secret.write_text(":3:hip.cpp :1 : 0002000000 us: [pid:200 tid: 0xabc] swordfish\n")
        secret.chmod(0o600)
        self.addCleanup(secret.unlink)
        done = self.as_user(f"sudo {BIN}/gpu-ftrace --rocm -o out -- ln -s {secret} out/amd_log_200", status=1)
        self.assertRegex(done.stderr, "amd_log_200.*[Pp]ermission denied")
        self.assertTrue(Path("out/report.txt").exists())
        self.assertEqual([path.name for path in Path("out").glob("*.txt") if "swordfish" in path.read_text()], [])

    def test_a_folder_that_the_user_cannot_reach_gets_its_texts(self):
        Path("closed").mkdir(0o700)
        self.as_user(f"sudo {BIN}/gpu-ftrace --rocm -o closed/out -- {BIN}/grtrace-sim --jobs 2")
        self.assertEqual(Path("closed/out/timeline.txt").read_text().count("job_complete"), 2)
        self.assertEqual(Path("closed/out/ftrace.txt").read_text().count("job_complete"), 2)

    def test_a_step_that_crashes_costs_only_its_own_file(self):
        said = sh("strace -f -o /dev/null -P $PWD/out/ftrace.txt -e trace=write -e inject=write:signal=SEGV "
                  "gpu-ftrace --no-sched -o out -- grtrace-sim --jobs 3", status=1).stderr
        self.assertIn("ftrace.txt: Segmentation fault; the trace is kept", said)
        self.assertEqual(sorted(os.listdir("out")), ["machine.txt", "report.html", "report.txt", "trace.dat"])
        self.checked_jobs(3, "out")

    def test_ioctls_that_cannot_be_read_do_not_cost_the_report(self):
        spoil = "grtrace-sim --jobs 3; printf '\\37\\213\\10 not gzip' > out/ioctls.txt"
        done = sh(["gpu-ftrace", "--rocm-level", "0", "-o", "out", "--", "sh", "-c", spoil], status=1)
        self.assertIn("could not write ./out/timeline.txt", done.stderr)
        self.assertIn("\n\n3 GPU jobs", Path("out/report.txt").read_text())
        self.assertLessEqual({"ftrace.txt", "machine.txt", "trace.dat"}, set(os.listdir("out")))

    def test_without_root_it_says_to_use_sudo(self):
        for command in "gpu-ftrace -- true", "grtrace record true", "grtrace start", "grtrace report":
            self.assertRegex(self.as_user(command, status=1).stderr, "needs root; .*sudo")
        self.assertEqual(os.listdir(), [])
        self.assertIn("sudo", self.as_user("grtrace status").stdout)

    def test_a_signal_still_leaves_the_results(self):
        wrapper = self.spawn(["gpu-ftrace", "-o", "out", "--", "grtrace-sim", "--script",
                              "ring gfx; job count=4; wait; touch ran; sleep 600000"],
                             stdout=subprocess.DEVNULL)
        appears("ran")
        wrapper.send_signal(signal.SIGINT)
        self.assertEqual(wrapper.wait(120), 128 + signal.SIGINT)
        self.assertIn("\n\n4 GPU jobs", Path("out/report.txt").read_text())

    def test_one_ctrl_c_reaches_the_command_once(self):
        Path("out").mkdir()
        counts = "trap 'echo >> caught' INT; touch ran; until [ -e caught ]; do sleep 1; done; sleep 1"
        pid, terminal = pty.fork()
        if not pid:
            os.execlp("gpu-ftrace", "gpu-ftrace", "-u", "tester", "-o", "out", "--", "sh", "-c", counts)
        self.addCleanup(os.close, terminal)
        appears("ran")
        os.write(terminal, b"\x03")
        self.assertEqual((os.waitpid(pid, 0)[1], Path("caught").read_text()), (0, "\n"))
        self.assertEqual((Path("out").owner(), Path("out/report.txt").owner()), ("root", "tester"))

    def test_a_failure_leaves_no_folder_and_a_used_one_is_refused(self):
        self.assertIn("no event matches", sh("gpu-ftrace -e nosuch -- true", status=1).stderr)
        self.assertEqual(os.listdir(), [])
        sh("mkdir used; touch used/mine")
        self.assertIn("not empty", sh("gpu-ftrace -o used -- true", status=1).stderr)

    def test_a_disk_too_small_for_the_text_keeps_the_trace(self):
        Path("disk").mkdir()
        self.mount("-t tmpfs -o size=1500k none", self.folder / "disk")
        said = sh("gpu-ftrace -o disk/out -- grtrace-sim --jobs 3000 --exec-us 100", status=1).stderr
        self.assertIn("ftrace.txt; if the disk is full", said)
        self.assertEqual(sorted(os.listdir("disk/out")), ["machine.txt", "report.html", "report.txt", "trace.dat"])
        self.assertGreater(len(self.jobs("disk/out")), 500)
