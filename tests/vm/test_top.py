# SPDX-License-Identifier: GPL-2.0
"""grtrace top, in batch mode and in tmux, against the simulated GPU's log."""
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

from guest import PARAMETERS, sh, until
from usage import HOSTILE, UsageTest, covered

UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


class Batch(UsageTest):
    def start(self, *options):
        self.top = self.spawn(["grtrace", "top", "--format", "json", "-d", "100ms", *options],
                              stdout=subprocess.PIPE)
        self.assertEqual(self.frame()["rings"], [])

    def frame(self):
        return json.loads(self.top.stdout.readline())

    def frames_until_now(self):
        now, frames = time.monotonic_ns(), [self.frame()]
        while frames[-1]["time_ns"] < now:
            frames.append(self.frame())
        return frames

    def test_one_command_counts_every_job_and_a_kill_leaves_nothing_attached(self):
        self.fresh_core(load=False)
        self.start()
        settings = (PARAMETERS / "config").read_text()
        self.assertIn("control=stop", settings)
        self.play()
        frames = self.frames_until_now()
        for kind, key, count in ("rings", "ring", 2), ("processes", "pid", 3):
            rows = [row for frame in frames for row in frame[kind]]
            self.assertEqual(len({row[key] for row in rows}), count)
            for row in rows:
                self.assertEqual(sum(other["jobs"] for other in rows if other[key] == row[key]),
                                 len(self.jobs_of(row)))
        gfx = [job for job in self.log if job.ring == "gfx"]
        # The hardware starts inside run_job(), and a ring is busy only from the return.
        for kind in "rings", "processes":
            self.check_between(
                sum(row["busy_ns"] for frame in frames for row in frame[kind] if row["ring"] == "gfx"),
                sum(job.end_ns - max(job.start_ns, job.scheduled_ns) for job in gfx),
                covered((job.push_ns, job.finished_ns) for job in gfx))
        self.top.kill()
        self.top.wait()
        self.assertFalse(self.attached())
        self.assertEqual((PARAMETERS / "config").read_text(), settings)

    def test_an_interval_has_its_own_jobs_whatever_the_sampling(self):
        self.configure("sample=1 filter_pid=1", "sample=100 filter_pid=any")
        self.start()
        sh(["grtrace-sim", "--script", "ring gfx; job us=900000; job count=9"])
        log, frames = self.sim_log(), self.frames_until_now()
        # A frame's rows are read between its time and the next one's.
        for frame, after in zip(frames, frames[1:]):
            begin, end = frame["time_ns"], after["time_ns"]
            depth = sum(row["in_flight"] for row in frame["rings"])
            self.assertGreaterEqual(depth, sum(0 < job.pushed_ns < begin and job.end_ns > end for job in log))
            self.assertLessEqual(depth, sum(job.push_ns < end and job.finished_ns > begin for job in log))
        self.top.send_signal(signal.SIGSTOP)
        until(lambda: ") T " in Path(f"/proc/{self.top.pid}/stat").read_text(), "top to stop")
        pids = self.play()
        self.top.send_signal(signal.SIGCONT)
        rows = [row for frame in self.frames_until_now() for row in frame["rings"] + frame["processes"]]
        self.assertEqual(len(rows), 5)
        for row in rows:
            self.check_row(row, None)
        self.assertEqual({row["pid"]: row["comm"] for row in rows if "pid" in row},
                         {pid: name.decode(errors="replace") for name, pid in pids.items()})

    def test_a_pipe_gets_plain_text_and_another_user_nothing(self):
        text = sh("grtrace top -d 100ms -n 2").stdout
        self.assertEqual((text.count("Rings: 0 active"), text.count("\x1b")), (2, 0))
        self.assertIn("sudo", sh("grtrace top -n 1", status=1, user=65534).stderr)
        sh("grtrace top -d 100ms >/dev/full", status=1)

    def test_user_mode_queues_are_said_to_be_excluded(self):
        # Only KFD's folders are looked at, so they stand for it.
        done = sh(["unshare", "-m", "sh", "-ec", """
            grtrace top -d 100ms -n 1; echo NOW; mount -t tmpfs none /sys/class
            mkdir -p /sys/class/kfd/kfd/proc/7/queues/0 /sys/class/kfd/kfd/proc/8/context_1/queues/0
            grtrace top -d 100ms -n 1; grtrace stats"""])
        self.assertEqual([part.count("user-mode queues. ROCm has 2;") for part in done.stdout.split("NOW")],
                         [0, 2])


class Terminal(UsageTest):
    def tmux(self, *words):
        return sh(["tmux", "-u", "-S", self.folder / "socket", *words]).stdout

    def start(self, command):
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", "140", "-y", "24", "sh")
        self.addCleanup(until, lambda: not self.attached(), "top to end")
        self.addCleanup(self.tmux, "kill-server")
        self.enter(f"stty -g >modes; {command}")

    def enter(self, command):
        self.tmux("send-keys", command, "Enter")

    def shows(self, pattern):
        def matches():
            self.screen = self.tmux("capture-pane", "-p")
            return re.search(pattern, self.screen, re.S)
        try:
            until(matches, pattern)
        except AssertionError:
            self.fail(f"no {pattern} in:\n{self.screen}")

    def table(self, title):
        lines = self.screen[self.screen.index(title):].split("\n\n")[0].splitlines()
        names = lines[1].split()
        return [dict(zip(names, line.split(maxsplit=len(names) - 1))) for line in lines[2:]]

    def check_given_back(self):
        self.enter("stty -g | cmp - modes && echo modes$((1+1))")
        self.shows("modes2")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")
        self.enter("clear")

    def test_the_screen_agrees_with_the_log_and_follows_keys_and_size(self):
        self.start("grtrace top -d 1h; echo status=$?")
        self.shows("Counting GPU jobs.*q quit")
        pids = self.play()
        self.tmux("send-keys", "Space")
        self.shows(r"Rings: 2 active.*rings: 3 active(.*gfx){2}.*q quit")
        self.shows("漢")
        rings, processes = self.table("Rings"), self.table("Processes")
        self.assertEqual({int(row["pid"]): row["command"] for row in processes},
                         {pids[b"heavy"]: "heavy", pids[b"light"]: "light",
                          pids[HOSTILE]: r'\x1b[2J\x0a"\\xff 漢'})
        for row in rings + processes:
            jobs = self.jobs_of({key: int(row[key]) if key == "pid" else row[key] for key in row})
            self.assertEqual(int(row["failed"]), sum(job.status != 0 for job in jobs))
            for percent in 50, 90, 99:
                number, unit = re.fullmatch(r"~([\d.]+)(\w+)", row[f"p{percent}"]).groups()
                # The screen has three digits.
                self.check_percentile(float(number) * UNITS[unit], jobs, percent, 0.131)
            self.check_busy_bound(row["util"].startswith("<="), jobs)
        used = [float(row["util"].strip("<=%")) for row in processes]
        self.assertEqual(used, sorted(used, reverse=True))

        self.tmux("send-keys", "j")
        self.shows("by jobs.*sdma0.*gfx.*Processes.*漢.*heavy.*light")
        self.tmux("resize-window", "-x", "44", "-y", "10")
        self.shows(r"idle; 1 shown\nid +util +jobs/s +p99 +ring\n[^\n]*sdma0\n.*\nq quit[^\n]*\n$")
        self.assertNotIn("p90", self.screen)
        self.tmux("resize-window", "-x", "3", "-y", "1")
        self.shows(r"^\d\d:\n$")
        self.tmux("resize-window", "-x", "140", "-y", "60")
        self.shows("p90.*heavy")
        self.tmux("send-keys", "Space")
        self.shows("rings: 0 active")
        self.assertNotIn("heavy", self.screen)
        self.tmux("send-keys", "a")
        self.shows("heavy")
        self.tmux("send-keys", "q")
        self.shows("status=0")
        self.assertFalse(self.attached())
        self.check_given_back()

    def test_signals_give_the_terminal_back(self):
        self.start("true")
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP:
            self.enter("grtrace top; echo back$((1+1))")
            self.shows("q quit")
            os.kill(int(sh("pgrep -x grtrace").stdout), number)
            self.shows("back2")
            self.check_given_back()
        self.enter("fg")
        self.shows("Rings.*q quit")
        self.tmux("send-keys", "q")
        until(lambda: not self.attached(), "top to end")
        self.enter("TERM=dumb grtrace top -n 1 -d 100ms; TERM=none grtrace top -n 1 -d 100ms; "
                   "grtrace top -n 2 -d 100ms; echo status=$?")
        self.shows("status=0")
        self.assertEqual(self.screen.count("Rings: 0 active"), 3, self.screen)
        # Closing the terminal must end it too.
        self.enter("(trap '' HUP; grtrace top)")
        self.shows("q quit")
