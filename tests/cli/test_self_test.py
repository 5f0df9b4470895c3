# SPDX-License-Identifier: GPL-2.0
"""The self-test's comparison, on recordings that have both kinds of events, whole and spoilt."""
import re
from collections import Counter

from self_test import parse
from stock import KERNELS, StockTest, fence, without

GFX = "grtrace-sim.0", "gfx"


def later(text, ns):
    """The record, with its own stamp moved."""
    return re.sub(r"(\d+)\.(\d{9}):", lambda stamp: "%d.%09d:" % divmod(int(stamp[1] + stamp[2]) + ns, 10**9), text, 1)


def with_event(lines, event, at=-1):
    return [*lines[:at], re.sub(r"(\d{9}): .*", rf"\1: {event}", lines[at]), *lines[at:]]


class SelfTest(StockTest):
    def compare(self, source, status=1):
        if not isinstance(source, str):
            source = self.write("trace.txt", "".join(source))
        return parse(self.sh(f"grtrace doctor --self-test -i {source}", status=status).stdout)

    def test_whole_recordings_pass_with_the_jobs_that_really_ran(self):
        for name in *KERNELS, "v1-scenes", "v1-scenes-7.3":
            found, log = self.compare(name + ".dat", status=0), self.log(name)
            self.assertEqual(found.rings, {ring: (count, count, count, 0, 0) for ring, count in
                                           Counter((job.device, job.ring) for job in log).items()})
            self.assertEqual([found.steps[step][0] for step in ("submit", "commit")],
                             [len(log), len([job for job in log if job.run_ns])])
            self.assertRegex(found.verdict, "^PASS")
            for job in self.jobs(name + ".dat"):
                self.assertNotIn(job.comm, found.text)

    def test_one_job_that_either_side_lacks_fails_it(self):
        lines, log = self.lines("stock-7.3"), self.log("stock-7.3")
        gfx = [job for job in log if job.ring == "gfx" and job.run_ns]
        job, count = gfx[3], len([job for job in log if job.ring == "gfx"])
        ours = rf": grtrace_\w+: +ctx={job.ctx} seqno={job.seqno} "
        theirs = rf"fence={job.ctx}:{job.seqno}\b|context=({job.ctx}|{job.ctx - 1}) seqno={job.seqno}$"
        for pattern, side, row in [(ours, "stock", (count - 1, count, count - 1, 0, 1)),
                                   (ours.replace(r"\w+", "job_complete"), "stock", (count - 1, count, count - 1, 0, 1)),
                                   (theirs, "native", (count, count - 1, count - 1, 1, 0))]:
            found = self.compare(without(lines, pattern))
            self.assertEqual(found.rings[GFX], row)
            self.assertRegex(found.text, f"only {side}: +1; the first is {job.ctx}:{job.seqno},")
            self.assertRegex(found.verdict, "^FAIL: .* only one side")

    def test_times_that_differ_on_one_small_ring_fail_it(self):
        lines = [later(text, -5 * 10**6) if re.search("drm_sched_job: .*ring=comp", text) else text
                 for text in self.lines("stock-6.12")]
        found = self.compare(lines)
        self.assertEqual((found.differing, found.verdict[:29]), (["comp_1.0.0"], "FAIL: the two sides' times di"))

    def test_a_step_that_we_always_miss_fails_it(self):
        lines = [re.sub(r"\b(latency_ns|t_sched_ns)=\d+", r"\1=-1", text)
                 for text in without(self.lines("stock-6.12"), "grtrace_job_submit")]
        found = self.compare(lines)
        self.assertEqual((found.steps["submit"], found.verdict[:4]), ((23, 23, "-"), "FAIL"))

    def test_a_recording_that_ends_anywhere_does_not_fail(self):
        for name in KERNELS:
            lines = without(self.lines(name), "grtrace: ")
            for cut in range(len(lines) - 60, len(lines), 3):
                for part in lines[:cut], lines[len(lines) - cut + 60:]:
                    text = self.sh(f"grtrace doctor --self-test -i {self.write('cut', ''.join(part))}", (0, 1)).stdout
                    self.assertRegex(parse(text).verdict, "^PASS", text)

    def test_a_ring_that_is_named_after_a_process_is_not_named(self):
        lines = self.lines("stock-7.3")
        for name in "emit", "signaled":
            lines = with_event(lines, fence(name, 900, 1, "nouveau", "secret[812]"))
        found = self.compare(lines)
        self.assertEqual(found.rings["-", "-"], (0, 1, 0, 0, 1))
        self.assertNotRegex(found.text, r"secret|\[812")

    def test_it_tells_why_it_cannot_judge(self):
        lines = self.lines("stock-6.12")
        for source, words in [("v1-record.dat", "no stock event"), ("v1-trace-cmd.dat", "no stock event"),
                              ("v1-buffers.dat", "own events were not recorded"), ("v1-thinned.dat", "settings"),
                              ("stock-virtio.dat", "too few jobs"), ([lines[0], lines[-1]], "any GPU work"),
                              (without(lines, "dma_fence"), "record dma_fence_signaled too"),
                              (lines[:-1] + [lines[-1].replace("lost=0", "lost=7")], "7 lost(.|\n)*larger --buffer")]:
            found = self.compare(source)
            self.assertRegex(found.verdict, "^INCONCLUSIVE: ")
            self.assertRegex(found.text, words)

    def test_bad_requests_name_the_remedy(self):
        for arguments, status, words in [("--self-test", 1, "sudo"), ("-d 5", 2, "are for --self-test"),
                                         ("ls", 2, "unexpected 'ls'"), ("--self-test -d soon", 2, "500ms"),
                                         ("--self-test -i v1-record.dat -- ls", 2, "records nothing"),
                                         ("--self-test -i missing", 1, "missing")]:
            done = self.sh("grtrace doctor " + arguments, status=status)
            self.assertEqual((words in done.stderr, done.stdout), (True, ""), done.stderr)
