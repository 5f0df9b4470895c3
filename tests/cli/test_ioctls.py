# SPDX-License-Identifier: GPL-2.0
"""The annotator's lines in timeline and explain, and its command line and build."""
import json
import os
import re
import shutil

import ioctl_lines
import outputs
from host import GRTRACE, TOP, HostTest, make

TRACE, IOCTLS = "v1-ioctls/trace.dat", "v1-ioctls/ioctls.txt"


def enter(time, tid=7, comm="app", cmd="DRM_IOCTL_VERSION", pid=7):
    return f"[{time}] IOCTL_ENTER pid={pid} tid={tid} comm={comm} cmd={cmd} arg=0x10\n"


def leave(time, duration_ns, tid=7, comm="app", ret=0, pid=7):
    return f"[{time}] IOCTL_EXIT pid={pid} tid={tid} comm={comm} ret={ret} duration_ns={duration_ns}\n"


def seconds(ns):
    return "%d.%09d" % divmod(ns, 10**9)


class Ioctls(HostTest):
    def setUp(self):
        super().setUp()
        self.calls = ioctl_lines.calls(self.read(IOCTLS).decode())

    def timeline(self, options):
        done = self.sh(f"grtrace timeline {options} --format csv")
        self.said = done.stderr
        return outputs.rows(done.stdout)

    def of_lines(self, *lines):
        return self.timeline("--cpu " + self.write("lines", "".join(lines)))

    def ioctl_of(self, job, options="-i v1-ioctls"):
        found = json.loads(self.sh(f"grtrace explain {job.ctx}:{job.seqno} {options} --format json").stdout)
        self.said = "\n".join(found["warnings"])
        return found["ioctl"]

    def frame(self):
        call = [call for call in self.calls if call.cmd.endswith("_EXECBUFFER")][-1]
        [job] = [job for job in self.jobs(TRACE) if call.time_ns < job.submit_ns < call.exit_ns]
        return job, call

    def test_the_timeline_has_each_call_that_strace_saw_among_the_jobs(self):
        self.assertEqual(ioctl_lines.check_against_strace(self, self.calls, self.folder / "v1-ioctls"), self.calls)
        rows = self.timeline(f"-i {TRACE} --cpu {IOCTLS}")
        self.assertEqual((self.timeline("-i v1-ioctls"), self.timeline(f"-i v1-ioctls --cpu {IOCTLS}")), (rows, rows))
        self.assertEqual([row.time_ns for row in rows], sorted(row.time_ns for row in rows))
        self.assertEqual([(row.time_ns, row.source, row.pid, row.detail) for row in outputs.named(rows, "ioctl_exit")],
                         [(call.exit_ns, "cpu", call.pid, f"tid={call.tid} cmd={call.cmd} ret={call.ret} "
                           f"duration_ns={call.duration_ns} comm=kmscube") for call in self.calls])
        events = [row.event for row in rows if row.event in ("ioctl_enter", "ioctl_exit", "job_submit")]
        self.assertEqual(events[-5:], ["ioctl_enter", "job_submit", "ioctl_exit", "ioctl_enter", "ioctl_exit"])

    def test_a_pid_a_window_and_an_offset_apply_to_ioctls_also_from_a_pipe(self):
        self.write("lines", enter("5.5") + enter("6.0", 9, pid=8) + leave("7.5", 2 * 10**9))
        self.assertEqual([row.time_ns for row in self.timeline("--cpu lines --pid 7 --clock-offset cpu=-5")],
                         [5499999995, 7499999995])
        text = self.sh("cat lines | grtrace timeline --cpu - --relative --from 0.1 --format csv").stdout
        self.assertEqual([row.time_ns for row in outputs.rows(text)], [5 * 10**8, 2 * 10**9])
        self.timeline(f"-i {TRACE} --cpu lines")
        self.assertRegex(self.said, r"ioctls .* do not overlap.*--clock-offset cpu=\d+")

    def test_explain_shows_the_call_that_submitted_the_job(self):
        job, call = self.frame()
        expected = {"cmd": call.cmd, "pid": call.pid, "tid": call.tid, "comm": "kmscube", "enter_ns": call.time_ns,
                    "exit_ns": call.exit_ns, "duration_ns": call.duration_ns,
                    "before_submit_ns": job.submit_ns - call.time_ns, "ret": 0}
        self.assertEqual(self.ioctl_of(job), [expected])
        explain = f"grtrace explain {job.ctx}:{job.seqno} -i {TRACE} --cpu {IOCTLS}"
        self.assertEqual(outputs.rows(self.sh(explain + " --format csv --table ioctl").stdout), [expected])
        self.assertIn(f"The ioctl {call.cmd} of thread {call.tid} (kmscube) submitted it", self.sh(explain).stdout)
        self.assertEqual((self.ioctl_of(job, "-i " + TRACE), "ioctl" in self.said), ([], False))
        manual = (TOP / "man/grtrace-bpf-annotate.1.md").read_text()
        for column in expected:
            self.assertIn(f"`{column}`", manual)

    def test_explain_names_no_call_unless_it_is_sure(self):
        job, call = self.frame()
        own, at = {"pid": call.pid, "tid": call.tid}, job.submit_ns
        before, after = seconds(at - 10), seconds(at + 10)
        for count, lines in [
                (1, enter(before, **own) + leave(after, 20, **own)),
                (0, enter(before, 5, pid=call.pid) + leave(after, 20, 5, pid=call.pid)),
                (0, enter(seconds(at + 1), **own) + leave(after, 9, **own)),
                # The first call's exit and the second's entry were dropped.
                (0, enter(before, **own) + "# dropped=2\n" + leave(after, 3, **own)),
                # To the microsecond, the call may have begun after the submit.
                (0, enter(seconds(at)[:-3], **own) + leave(seconds(at + 10**6)[:-3], 10**6, **own))]:
            self.assertEqual(len(self.ioctl_of(job, f"-i {TRACE} --cpu {self.write('lines', lines)}")), count, lines)
            self.assertEqual("no ioctl of that thread" in self.said, not count)

    def test_a_name_stays_text_and_cannot_pass_for_a_field(self):
        for comm, shown in [(r"\x1b[2J\x0a=a,\x22", r'\x1b[2J\x0a=a,"'), ("a cmd=B ret=1", "a cmd=B ret=1"), ("", ""),
                            ("[1.0] IOCTL_X", "[1.0] IOCTL_X"), (r"a\x20b\x5c", "a b\\")]:
            rows = self.of_lines(enter("1.0", comm=comm), leave("2.0", 10**9, comm=comm, ret=-4))
            self.assertEqual([row.detail for row in rows],
                             [f"tid=7 cmd=DRM_IOCTL_VERSION arg=0x10 comm={shown}",
                              f"tid=7 cmd=DRM_IOCTL_VERSION ret=-4 duration_ns={10**9} comm={shown}"])
            self.assertNotIn("\x1b", self.sh("grtrace timeline --cpu lines").stdout)

    def test_what_is_dropped_damaged_or_cut_is_told_and_the_rest_is_kept(self):
        rows = self.of_lines(enter("1.0"), "# dropped=3\n", "[1.5] IOCTL_EXIT pid=7\n", "# dropped=4\n",
                             leave("2.0", 5), enter("3.0"), leave("4.0", 10**9)[:-3])
        self.assertEqual([row.time_ns // 10**9 for row in rows], [1, 2, 3])
        self.assertNotIn("cmd=", rows[1].detail)
        for words in "lacks 7 lines", "1 damaged lines of lines are left out; the first is line 3", "cut short":
            self.assertIn(words, self.said)

    def test_lines_that_were_pasted_or_logged_read_the_same(self):
        text = self.read(IOCTLS).decode()
        rows = self.timeline("--cpu " + IOCTLS)
        for variant in ("\ufeff" + text.replace("\n", "\r\n"), text.rstrip(), "grtrace: tracing ioctls\n" + text,
                        re.sub(r"^\[", "Jan 01 box annotate[9]: [ ", text, flags=re.M)):
            self.assertEqual((self.of_lines(variant), self.said), (rows, ""))

    def test_bad_requests_name_the_remedy(self):
        for command, status, words in [(f"grtrace timeline --cpu {TRACE}", 1, "with -i"),
                                       ("grtrace timeline --cpu v1-kfd.log.csv", 1, "grtrace-bpf-annotate"),
                                       ("grtrace timeline --cpu v1-kfd", 1, "gpu-ftrace --ioctls"),
                                       ("grtrace timeline --cpu missing", 1, "cannot open missing"),
                                       ("grtrace timeline --follow", 1, "sudo"),
                                       ("grtrace timeline --follow -i v1-kfd", 2, "takes no input"),
                                       ("grtrace timeline -i v1-kfd -d 5", 2, "are for --follow"),
                                       ("gpu-ftrace --ioctls=1 -- true", 2, "takes no value")]:
            self.assertIn(words, self.sh(command, status=status).stderr)

    def test_the_annotator_refuses_bad_usage_and_its_options_are_in_the_manual(self):
        shutil.copy(GRTRACE.with_name("grtrace-bpf-annotate"), self.folder)
        for options, status, words in [("", 1, "sudo"), ("-p x", 2, "not a pid"), ("-p 1 -p 2", 2, "one --pid"),
                                       ("-b 2G", 2, "up to 1G"), ("-o", 2, "needs a value"),
                                       ("glxgears", 2, "gpu-ftrace --ioctls")]:
            self.assertIn(words, self.sh("grtrace-bpf-annotate " + options, status=status).stderr)

    def test_it_is_installed_and_without_its_tools_the_rest_still_is(self):
        programs = ["gpu-ftrace", "grtrace"]
        for root, more in ("a", []), ("b", ["CLANG=false"]), ("c", ["BPFTOOL="]):
            done = make("install", f"DESTDIR={self.folder}/{root}", "PREFIX=/opt", *more)
            self.assertEqual(sorted(os.listdir(self.folder / root / "opt/bin")),
                             programs if more else programs + ["grtrace-bpf-annotate"])
            self.assertEqual("grtrace-bpf-annotate is left out" in done.stderr, bool(more))
        self.assertNotRegex(make("-n", "-B", "all", "BPFTOOL=").stdout, r"\bbpf/\S+\.c\b")
