# SPDX-License-Identifier: GPL-2.0
"""Checks jobs from the kernel's own events against the simulated GPU's log."""
from collections import defaultdict


def check_stock_jobs(test, jobs, log, rounding_ns=0):
    """Such jobs have no status, and may lack the device. The log's times were taken just before and after theirs."""
    test.assertTrue(log)
    test.assertEqual(sorted(job.key for job in jobs), sorted(truth.key for truth in log))
    by_key, ahead_end_ns, rows = {job.key: job for job in jobs}, defaultdict(int), defaultdict(set)
    for truth in sorted(log, key=lambda truth: truth.run_ns or 0):
        job, ring = by_key[truth.key], (truth.device, truth.ring)
        test.assertEqual((job.ring, job.pid, job.status, job.state), (truth.ring, truth.pid, None, "complete"), job)
        rows[ring].add((job.device, job.ring))
        order = [truth.push_ns, job.submit_ns, job.complete_ns, truth.finished_ns]
        if truth.run_ns:
            order[2:2] = [job.commit_ns, truth.run_ns, truth.end_ns, job.end_ns]
        else:
            test.assertEqual([job.commit_ns, job.start_ns, job.end_ns], [None] * 3)
        test.assertTrue(all(a <= b + rounding_ns for a, b in zip(order, order[1:])), (job, truth))
        if truth.start_ns:
            check_start(test, job, truth, ahead_end_ns[ring], rounding_ns)
            ahead_end_ns[ring] = job.end_ns
    test.assertEqual([len(names) for names in rows.values()], [1] * len(rows), rows)
    test.assertEqual(len(set().union(*rows.values())), len(rows), rows)


def check_start(test, job, truth, ahead_end_ns, rounding_ns):
    """It is the end of the job ahead, or the return of run_job() if that is later. The commit is only a bound."""
    test.assertGreaterEqual(job.start_ns, ahead_end_ns, job)
    if job.start_ns == ahead_end_ns:
        return
    if job.start_ns == job.commit_ns and job.t_exec_bound == "upper":
        return
    test.assertGreaterEqual(job.start_ns + rounding_ns, truth.get("returned_ns", truth.run_ns), (job, truth))
    test.assertLessEqual(job.start_ns - rounding_ns, truth.get("scheduled_ns", job.end_ns), (job, truth))
