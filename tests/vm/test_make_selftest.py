# SPDX-License-Identifier: GPL-2.0
"""'sudo make selftest', with the guest as a user's machine. Its virtio GPUs are other people's."""
import os
import re
import signal
import subprocess
from pathlib import Path

from guest import ADAPTERS, PARAMETERS, TRACEFS, GuestTest, cards, instances, loaded, sh, unload, until
from user_machine import ENVIRONMENT, MAKE_SELFTEST, SELFTEST


def modules():
    return {line.split()[0] for line in open("/proc/modules")}


class MakeSelftest(GuestTest):
    def unload_all(self):
        unload("grtrace_sim", "gpu_sched", *ADAPTERS, "grtrace")
        return modules()

    def start(self):
        """Returns in the middle of a test, with a recorder running."""
        # All is built, and make takes long to find that out.
        Path("make").symlink_to("/bin/true")
        run = self.spawn(SELFTEST, env={**ENVIRONMENT, "PATH": f"{self.folder}:{ENVIRONMENT['PATH']}"},
                         stdout=subprocess.PIPE, start_new_session=True)
        self.assertEqual(run.stdout.readline(), "1..7\n")
        until(instances, "a recorder")
        return run

    def test_it_passes_beside_other_jobs_and_leaves_nothing_behind(self):
        before = self.unload_all()
        sh("umount /sys/kernel/debug")
        self.addCleanup(sh, "mount -t debugfs debugfs /sys/kernel/debug")
        others = self.spawn(["sh", "-c", f"while virtio-job {cards()[0][0]} 8; do sleep 1; done"])
        run = self.spawn(MAKE_SELFTEST, env=ENVIRONMENT, stdout=subprocess.PIPE)
        lines = run.stdout.read().splitlines()
        self.assertEqual(run.wait(), 0, "\n".join(lines))
        self.assertEqual([line.split(":")[0] for line in lines],
                         ["1..7", "ok 1 - smoke", "ok 2 - smoke", "ok 3 - sampling", "ok 4 - rate limit",
                          "ok 5 - rate limit", "ok 6 - watchlist", "ok 7 - watchlist",
                          "# no module of this run is left loaded"])
        self.assertEqual((others.poll(), modules(), os.path.ismount("/sys/kernel/debug")), (None, before, False))

    def test_ctrl_c_leaves_nothing_behind(self):
        before = self.unload_all()
        run = self.start()
        self.assertEqual(os.stat("/dev/grtrace-sim").st_mode & 0o777, 0o600)
        os.killpg(run.pid, signal.SIGINT)
        self.assertEqual((run.stdout.read().splitlines()[-1], run.wait()), ("Bail out! interrupted", 1))
        self.assertEqual((modules(), list(Path("/run").glob("grtrace-selftest.*"))), (before, []))

    def test_someone_who_begins_to_trace_keeps_the_modules(self):
        self.unload_all()
        run, theirs = self.start(), TRACEFS / "instances/theirs"
        theirs.mkdir()
        self.addCleanup(theirs.rmdir)
        (theirs / "events/grtrace/enable").write_text("1")
        self.assertRegex(run.stdout.read(), "Bail out! another program .*\n# .*stays loaded")
        self.assertEqual((run.wait(), all(map(loaded, ADAPTERS)), loaded("grtrace_sim")), (1, True, False))
        self.assertIn("all at their defaults", sh("grtrace status").stdout)

    def test_it_says_why_it_will_not_start(self):
        def refusal(**more):
            return sh(SELFTEST, status=1, env={**ENVIRONMENT, **more}).stdout

        self.set(PARAMETERS / "level", "summary", back="normal")
        self.assertRegex(refusal(), "^Bail out! grtrace is loaded.*modprobe -r grtrace")
        self.assertEqual((PARAMETERS / "level").read_text(), "summary\n")
        self.assertRegex(sh(["unshare", "--user", *SELFTEST], status=1, env=ENVIRONMENT).stdout, "needs root.*sudo")
        self.addCleanup(sh, "modprobe grtrace")
        before = self.unload_all()
        self.assertRegex(refusal(KDIR="/nonexistent"), f"no headers.*linux-headers-{re.escape(os.uname().release)}")
        self.assertEqual(modules(), before)
