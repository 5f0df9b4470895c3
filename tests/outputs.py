# SPDX-License-Identifier: GPL-2.0
"""Parses what the tools print, and checks jobs against the simulated GPU's own log."""
import csv
import io
import re
from collections import defaultdict

STEPS = ["submit_ns", "commit_ns", "start_ns", "end_ns", "complete_ns"]
# A job that ends this soon after run_job() may have ended inside it.
FIRST_LOOK_NS = 100_000
# A newer trace-cmd prints the flags of interrupts and preemption after the CPU.
RECORD = re.compile(r"-(\d+) +\[(\d+)\] +(?:\S{4,5} +)?(\d+)\.(\d{9}): (\w+): +(.*)")


class Row(dict):
    __getattr__ = dict.__getitem__

    @property
    def key(self):
        return self["ctx"], self["seqno"]


def value(text):
    return int(text) if re.fullmatch(r"-?\d+", text) else text or None


def rows(text):
    return [Row((name, value(cell)) for name, cell in row.items())
            for row in csv.DictReader(io.StringIO(text))]


def records(text):
    """The events in the output of 'trace-cmd report -N -t'."""
    found = []
    for match in filter(None, map(RECORD.search, text.splitlines())):
        tid, cpu, seconds, fraction, name, body = match.groups()
        fields = {key: value(cell) for key, cell in re.findall(r"(\w+)=([^\s,]*)", body)}
        found.append(Row(fields, tid=int(tid), cpu=int(cpu), stamp=int(seconds + fraction),
                         event=name.removeprefix("grtrace_"), body=body))
    return found


def summaries(text):
    """The output of 'trace-cmd report', without the exact fields that our plugin puts after its summaries."""
    return re.sub(r" \| raw: .*", "", text)


def named(events, name):
    return [event for event in events if event.event == name]


def most(values):
    """What four in five stay under. The host may stall the guest during any single step."""
    return sorted(values)[len(values) * 4 // 5]


def batch_start_ns(truth):
    """A job that is not the first of its interrupt is seen to start only in that interrupt."""
    return truth.end_ns if truth.get("batch_place", 0) > 1 else 0


def issue_range(job, truth):
    """The least and the most that the start of a job on an idle ring can be."""
    # Recordings of format 1, whose logs lack these columns, start such a job at its commit.
    if "scheduled_ns" not in truth:
        return job.commit_ns, job.commit_ns
    # So is a job that may have been over before run_job() was.
    if job.end_ns < truth.scheduled_ns + FIRST_LOOK_NS and job.start_ns < truth.returned_ns:
        return job.commit_ns, job.commit_ns
    return truth.returned_ns, truth.scheduled_ns


def check_job(test, job, truth):
    """The log's times were taken just before and just after ours, so no tolerance is needed."""
    test.assertEqual((job.device, job.ring, job.pid, job.status, job.state),
                     (truth.device, truth.ring, 0 if truth.get("kernel") else truth.pid, truth.status, "complete"), job)
    order = [truth.push_ns, job.submit_ns]
    if truth.run_ns:
        order += [job.commit_ns, truth.run_ns, truth.end_ns, job.end_ns]
    else:
        test.assertEqual([job.commit_ns, job.end_ns], [None] * 2)
    if truth.start_ns:
        test.assertEqual(job.start_kind, "inferred")
        test.assertLessEqual(job.start_ns, max(truth.start_ns, truth.get("scheduled_ns", 0), batch_start_ns(truth)),
                             (job, truth))
        test.assertEqual([job.t_sched_ns, job.t_queue_ns, job.t_exec_ns, job.t_complete_ns],
                         [job[b] - job[a] for a, b in zip(STEPS, STEPS[1:])])
    else:
        test.assertEqual([job.start_ns, job.t_exec_ns, job.start_kind], [None] * 3)
    order += [job.complete_ns, truth.finished_ns]
    test.assertEqual(order, sorted(order), (job, truth))
    test.assertLessEqual(job.submit_ns, truth.pushed_ns or job.submit_ns)


def check_jobs(test, jobs, log):
    """Exactly the logged jobs, none starting before the one ahead of it really ended."""
    test.assertTrue(log)
    test.assertEqual(sorted(job.key for job in jobs), sorted(truth.key for truth in log))
    by_key, rings = {job.key: job for job in jobs}, defaultdict(list)
    for truth in log:
        check_job(test, by_key[truth.key], truth)
        if truth.start_ns:
            rings[truth.get("ring_number") or (truth.device, truth.ring)].append(truth)
    for ring in rings.values():
        ring.sort(key=lambda truth: truth.run_ns)
        ahead_end_ns = 0
        for truth in ring:
            job = by_key[truth.key]
            least, most_ns = (max(issue_ns, ahead_end_ns) for issue_ns in issue_range(job, truth))
            test.assertTrue(least <= job.start_ns <= most_ns, (job, truth, ahead_end_ns))
            ahead_end_ns = job.end_ns


def check_bounds(test, jobs, log):
    """Each unmarked t_exec is the job's own time, and each bound holds. Counts the jobs by mark."""
    by_key, engines, errors = {job.key: job for job in jobs}, defaultdict(list), defaultdict(list)
    for truth in log:
        engines[truth.engine_number].append(truth)
    for truth in filter(lambda truth: truth.start_ns, log):
        job = by_key[truth.key]
        if job.t_exec_bound in (None, "upper"):
            # The hardware starts inside run_job(), a moment before the scheduled fence signals.
            head_start_ns = max(0, truth.scheduled_ns - truth.start_ns) if job.start_ns >= truth.returned_ns else 0
            test.assertGreaterEqual(job.t_exec_ns + head_start_ns, truth.exec_ns, (job, truth))
        if truth.batch_place > 1:
            test.assertIn(job.t_exec_bound, ("lower", "estimate"), (job, truth))
        elif job.t_exec_bound in (None, "lower"):
            rivals = [other for other in engines[truth.engine_number] if other.ring_number != truth.ring_number
                      and job.start_ns < other.done_ns and 0 < other.start_ns < truth.done_ns]
            test.assertEqual(rivals, [], job)
            test.assertFalse(truth.batch_size > 1, (job, truth))
            test.assertGreaterEqual(job.start_ns, truth.returned_ns, (job, truth))
        errors[job.t_exec_bound].append(job.t_exec_ns - truth.exec_ns)
    # What remains is the time that the guest takes to signal a fence.
    for mark in errors.keys() & {None, "lower"}:
        test.assertLess(most(errors[mark]), 1_000_000, mark)
    return {mark: len(values) for mark, values in errors.items()}


def without_inputs(report):
    """A report, as text or JSON, with its findings' commands cut short before they name the inputs."""
    report = report.replace("Run these commands in the result folder.\n", "")
    report = re.sub(r'("command": ?"grtrace (?:[^"\\]|\\.)*?) (?:-i|--amd-log|--rocprof|--cpu) (?:[^"\\]|\\.)*', r"\1", report)
    return re.sub(r"(?m)^(  See: grtrace .*?) (?:-i|--amd-log|--rocprof|--cpu) .*", r"\1", report)


def apart_from_folder(text):
    """What a result folder's file and the command's own output share. The folder has queues.txt for the queues."""
    queues = r"(?s)\n(ROCm's user queues|NVIDIA's TSGs)\n.*\n'grtrace queues' tells more.*? -- PROGRAM\n"
    return re.sub(queues, "", without_inputs(text))
