# SPDX-License-Identifier: GPL-2.0
"""What programs write to trace_marker, as 'report --by marker' counts it and the export places it."""
import re
from collections import Counter

import outputs
import test_export
from host import TOP

US, SECOND = 1000, 10**9


def marks(*records):
    """Each is (microseconds, thread, text). The process of thread 11 is 10, that of 21 is 20, and so on."""
    return "".join(f"app-{tid} ({tid - tid % 10}) [000] .... {1 + us // 10**6}.{us % 10**6:06}: "
                   f"tracing_mark_write: {text}\n" for us, tid, text in records)


class Markers(test_export.Export):
    def table(self, source, before="true"):
        done = self.sh(f"{before}; grtrace report --by marker --format csv -i {source}")
        return outputs.rows(done.stdout)

    def placed(self, *records):
        """(track, name, beginning, length) of each, in microseconds. An instant has no length."""
        found = self.export("-i " + self.write("t.txt", marks(*records)))
        self.counters = [(event.pid, event.name, (event.at - SECOND) / US, event.args.value) for event in found["counter"]]
        return [(event.track, event.name, (event.at - SECOND) / US, event.ns / US if event.ph == "X" else None)
                for event in found["marker"]]

    def test_the_forms_of_atrace(self):
        self.assertEqual(self.placed(
            (1, 10, "E|10"), (2, 10, "B|10|frame"), (3, 10, "B|10|a|b"), (4, 11, "B|10|other"), (5, 10, "E"),
            (6, 10, "S|10|load|1"), (7, 10, "S|10|load|2"), (8, 11, "F|10|load|1"), (9, 20, "F|20|load|2"),
            (10, 10, "F|10|load|2"), (11, 10, "G|10|queue|upload|7"), (12, 11, "H|10|queue|7"),
            (13, 10, "G|10|queue|copy|7"), (14, 10, "H|10|queue|copy|7"), (15, 10, "I|10|tick"),
            (16, 10, "N|10|queue|full"), (17, 10, "C|10|depth|-3"), (18, 11, "C|10|depth|4|Blob"), (19, 10, "E|10|frame")),
            [("markers thread 10", "frame", 2, 17), ("markers thread 10 (2)", "a|b", 3, 2),
             ("markers thread 11", "other", 4, None), ("async markers", "load", 6, 2), ("async markers (2)", "load", 7, 3),
             ("queue", "upload", 11, 1), ("queue", "copy", 13, 1), ("markers thread 10", "tick", 15, None),
             ("queue", "full", 16, None)])
        self.assertEqual(self.counters, [(10, "depth", 17, -3), (10, "depth", 18, 4)])

    def test_the_forms_of_gpuvis(self):
        self.assertEqual(self.placed(
            (10, 10, "ahead (duration=0.002500)"), (30, 10, "behind (duration=-0.01)"), (50, 10, "block (lduration=-4000)"),
            (60, 10, "mine (begin_ctx=1)"), (61, 20, "theirs (begin_ctx=1)"), (62, 11, " (end_ctx=1)"),
            (64, 20, "done (end_ctx=1)"), (70, 10, " (begin_gctx=5)"), (73, 20, "named last (end_gctx=5)"),
            (100, 10, "hot calls:3 (lduration=5000 tid=11 offset=-20000)"), (110, 10, "then ltime=1000090000"),
            (120, 10, "Duration=0.003 ms")),
            [("markers thread 10", "ahead", 10, 2.5), ("markers thread 10", "behind", 20, 10),
             ("markers thread 10", "block", 46, 4), ("async markers", "mine", 60, 2), ("async markers", "theirs", 61, 3),
             ("async markers", "named last", 70, 3), ("markers thread 11", "hot calls:3", 80, 5),
             ("markers thread 10", "then", 90, None), ("markers thread 10", "", 120, 3)])

    def test_any_other_text_is_an_instant_with_that_name(self):
        texts = ["hello", "B|x|y", "B|10", "C|10|depth|many", "C|10|depth|1.5", "S|10|load", "Exit", "N|10|alone",
                 "read offset=4096 tid=3", "slept duration=5us", "max_duration=4", "a (duration=1e400)",
                 "a (lduration=99999999999999999999)", "C|10|n|18446744073709551615", '<b>"\\</b>']
        self.assertEqual(self.placed(*((us, 10, text) for us, text in enumerate(texts))),
                         [("markers thread 10", text, us, None) for us, text in enumerate(texts)])

    def test_a_range_may_begin_before_the_trace(self):
        self.write("t.txt", marks((2 * 10**6, 10, "load (duration=-2500)")))
        self.assertEqual([(event.at, event.ns) for event in self.export("-i t.txt")["marker"]],
                         [(SECOND // 2, 5 * SECOND // 2)])

    def test_no_range_is_paired_across_lost_events(self):
        self.write("t.txt", marks((1, 10, "B|10|outer"), (2, 10, "B|10|inner")) + "CPU:0 [LOST 1 EVENTS]\n" +
                   marks((9, 10, "E"), (10, 10, "B|10|next"), (12, 10, "E")))
        self.assertEqual([(row.name, row.sum_ns) for row in self.table("t.txt")], [("next", 2 * US)])

    def test_the_report_counts_each_kind(self):
        self.write("t.txt", marks((1, 10, "B|10|x"), (2, 10, "x"), (3, 10, "C|10|x|1"), (4, 10, "C|10|x|2"), (5, 10, "E"),
                                  (6, 10, "frame 9 took -1.5"), (7, 20, "frame 10 took 2"), (8, 10, "pass 2"), (9, 10, "pass 2")))
        self.assertEqual([(row.kind, row.name, row["count"], row.sum_ns) for row in self.table("t.txt")],
                         [("range", "x", 1, 4 * US), ("counter", "x", 2, None), ("instant", "frame # took #", 2, None),
                          ("instant", "pass 2", 2, None), ("instant", "x", 1, None)])
        self.assertEqual([row.name for row in self.table("t.txt --pid 20")], ["frame 10 took 2"])

    def test_endless_texts_and_unended_ranges_take_little_memory(self):
        def word(number):
            return "".join(chr(ord("a") + int(digit)) for digit in str(number)) + "-" * 300

        count = 100_000
        self.write("t.txt", marks(*((us, 10, f"B|10|{word(us)}" if us % 2 else word(us)) for us in range(2 * count))))
        rows = self.table("t.txt", self.within(40_000))
        self.assertEqual(sum(row["count"] for row in rows), count)
        self.assertEqual((rows[0].name, len(rows)), ("(others)", 2001))

    def test_a_real_compositor(self):
        path = TOP.parent / "shared/data/traces/gpuvis-amdgpu-v7.dat"
        if not path.exists():
            self.skipTest("gpuvis's sample trace is not at hand")
        text = self.sh("trace-cmd report -N -t " + self.write("vr.dat", path.read_bytes())).stdout
        written = Counter(re.findall(r": print: +\w+: (.*)", text))
        self.assertEqual(written.total(), 6027)
        for source in "vr.dat", self.write("vr.txt", text):
            rows = self.table(source)
            self.assertEqual((sum(row["count"] for row in rows), {row.kind for row in rows}), (6027, {"instant"}))
            self.assertEqual((rows[0].name, rows[0]["count"]), written.most_common(1)[0])
        self.assertEqual(Counter(event.name for event in self.export("-i vr.dat")["marker"]), written)
