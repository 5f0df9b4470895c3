# SPDX-License-Identifier: GPL-2.0
"""grtrace prints most records of a trace.dat itself. Their text must be what trace-cmd prints."""
from collections import Counter

import outputs
from host import HostTest


class RecordText(HostTest):
    def check(self, name):
        ours = Counter((row.event, row.detail) for row in outputs.rows(self.sh(f"grtrace timeline -i {name} --format csv").stdout))
        theirs = Counter((row.event, row.body) for row in outputs.records(self.sh(f"trace-cmd report -N -t {name}").stdout)
                         if row.event != "print")
        self.assertGreater(len(theirs), 100)
        self.assertEqual(theirs - ours, Counter())

    def test_native_stock_scheduler_and_display_events(self):
        for name in "v2-bounds.dat", "stock-6.12.dat", "stock-7.3.dat", "stock-virtio.dat", "kmscube-cpu-hog.dat":
            with self.subTest(name):
                self.check(name)

    def test_conversions_at_their_edges(self):
        self.folder.chmod(0o777)
        self.sh("trace-cmd convert -i v1-record.dat -o plain.dat --file-version 6 --compression none")
        whole = bytearray(self.read("plain.dat"))
        start = whole.index(b"print fmt: ", whole.index(b"name: grtrace_job_complete")) + 11
        end = whole.index(b"\n", start)
        for form in (b'"n=%d %x %p %p %03d %lld", REC->time_ns, REC->time_ns, REC->status, REC->ctx, REC->pid, REC->status',
                     b'"%s and %s", __print_symbolic(REC->seqno, { 1, "one" }, { 0x2, "two" }), __get_str(comm)',
                     b'"n=%5d|%-5u|%c|100%%", REC->pid, REC->pid, REC->ns_pid'):
            whole[start:end] = form.ljust(end - start)
            with self.subTest(form):
                self.check(self.write("changed.dat", whole))
