# SPDX-License-Identifier: GPL-2.0
"""NVIDIA's events in every reader, on a stored recording, against its programs' own log."""
import json
import re

import outputs
from host import TOP, HostTest

TRACE = "v1-tsgs.dat"
ODD_NAME, MESSAGE = 'a,"b"\x1b[2J', 'MMU Fault: ENGINE CE1, "write"'
EVENTS = {"init": "tsg_init", "refused": "tsg_init", "token": "tsg_work_submit", "free": "tsg_destroy",
          "close": "tsg_destroy", "xid": "xid"}


def values(rows, names):
    return [tuple(row[name] for name in names.split()) for row in rows]


def event_of(step):
    return EVENTS.get(step.op, "tsg_schedule")


class Stored(HostTest):
    def steps(self, *ops):
        return [step for step in self.log("v1-tsgs") if step.op in ops]

    def queues(self, arguments=f"-i {TRACE}"):
        return json.loads(self.sh(f"grtrace queues {arguments} --format json").stdout, object_hook=outputs.Row)

    def check_times(self, times, steps):
        self.assertEqual(len(times), len(steps))
        for time_ns, step in zip(times, steps):
            self.assertTrue(step.before_ns < time_ns < step.after_ns, (time_ns, step))

    def lines(self):
        return self.sh(f"trace-cmd report -N -t {TRACE}").stdout.splitlines(keepends=True)


class Tsgs(Stored):
    def test_each_life_is_what_its_program_did(self):
        found, made, ended = self.queues(), self.steps("init", "refused"), self.steps("free", "close")
        self.assertEqual(values(found.tsgs, "number pid tid"), values(made, "tsg pid tid"))
        self.assertEqual(values(found.tsgs, "comm gpu engine state status cause"), [
            ("trainer", 0, "gr0", "destroyed", 0, "free"), (ODD_NAME, 1, "copy1", "destroyed", 0, "close"),
            (ODD_NAME, 1, "0x28", "failed", 0x1f, None)])
        self.check_times([row.created_ns for row in found.tsgs], made)
        self.check_times([row.created_ns - row.create_ns for row in found.tsgs], made)
        lived = found.tsgs[:2]
        self.check_times([row.scheduled_ns for row in lived], self.steps("enable"))
        self.check_times([row.destroyed_ns for row in lived], ended)
        self.assertEqual([row.life_ns for row in lived], [row.destroyed_ns - row.created_ns for row in lived])
        self.assertEqual([row.setup_ns for row in lived], [row.scheduled_ns - row.created_ns for row in lived])
        self.assertEqual(values(lived, "by_pid by_tid"), values(ended, "pid tid"))
        self.assertNotEqual(lived[0].by_tid, lived[0].tid)
        # Both have the same id, each on its own runlist.
        self.assertEqual(values(lived, "tsg_id runlist channels timeslice_us interleave schedules denials token_requests"),
                         [(0, 3, 2, 5000, 2, 3, 0, 2), (0, 30, 1, 2048, 1, 2, 1, 0)])
        self.assertEqual([int(row.handle, 16) for row in lived], [step.result for step in made[:2]])
        self.assertEqual(int(lived[0].token, 16), self.steps("token")[-1].result)
        self.assertEqual(values(found.xids, "device xid message"), [("0000:00:00.0", 31, MESSAGE)])
        self.check_times([row.time_ns for row in found.xids], self.steps("xid"))
        self.assertEqual(found.warnings, [])

    def test_text_counts_each_event_and_says_what_a_token_is_not(self):
        text, events = self.sh(f"grtrace queues -i {TRACE}").stdout, list(map(event_of, self.log("v1-tsgs")))
        self.assertIn("2 NVIDIA TSGs; failed creations: 1", text)
        for name in set(events):
            self.assertRegex(text, rf"\n  {name} +{events.count(name)}\n")
        self.assertIn("token requests, which are not kernel launches", text)
        self.assertNotIn("user queue", text)

    def test_channel_ids_are_ranges_and_one_that_is_unknown_leaves_none(self):
        made, token = (next(line for line in self.lines() if f"_tsg_{name}:" in line) for name in ("init", "work_submit"))
        for ids, expected in ([9, 0, 4095, 1, 2, 7, 1, 10], "0-2 7 9-10 4095"), ([], None), ([3, -1], None), ([3, 4096], None):
            self.write("in", made + "".join(re.sub(r"channel_id=\d+", f"channel_id={one}", token) for one in ids))
            self.assertEqual(values(self.queues("-i in").tsgs, "channel_ids setup_ns"), [(expected, None)])

    def test_csv_has_the_same_tables_and_the_manual_their_columns(self):
        found, manual = self.queues(), (TOP / "man/grtrace-queues.1.md").read_text()
        for table, names in ("tsgs", "number engine life_ns"), ("xids", "time_ns message"), ("tsg_counts", "tsg_init xid"):
            rows = outputs.rows(self.sh(f"grtrace queues -i {TRACE} --format csv --table {table}").stdout)
            expected = found[table] if table != "tsg_counts" else [found[table]]
            self.assertEqual(values(rows, names), values(expected, names))
            self.assertEqual(list(rows[0]), list(expected[0]))
            for word in table, *rows[0]:
                self.assertIn(f"`{word}`", manual)
        self.assertIn("--table tsgs", self.sh(f"grtrace queues -i {TRACE} --format csv").stderr)

    def test_text_shows_the_first_twenty_xids_and_says_where_the_rest_are(self):
        for count, title in (20, "Xid errors"), (21, "Xid errors: the first 20 of 21 (all: --format csv --table xids)"):
            self.write("many.txt", "".join(line * (count if " xid=31" in line else 1) for line in self.lines()))
            shown = self.sh("grtrace queues -i many.txt").stdout
            self.assertIn(title, shown.splitlines())
            self.assertEqual(shown.count("MMU Fault"), 20)
            self.assertEqual(len(outputs.rows(self.sh("grtrace queues -i many.txt --format csv --table xids").stdout)), count)

    def test_a_pid_narrows_all_but_the_xids(self):
        found = self.queues(f"-i {TRACE} --pid {self.steps('init')[0].pid}")
        self.assertEqual((values(found.tsgs, "comm"), list(found.tsg_counts.values())), ([("trainer",)], [1, 3, 2, 1, 1]))
        self.assertIn("no queue is selected by --pid 1", self.queues(f"-i {TRACE} --pid 1").warnings[0])

    def test_text_gives_the_same_and_an_input_twice_no_more(self):
        whole = self.queues()
        for inputs in f"-i {self.write('trace.txt', ''.join(self.lines()))}", f"-i {TRACE} -i {TRACE}":
            found = self.queues(inputs)
            for table in "tsgs", "xids", "tsg_counts":
                self.assertEqual(found[table], whole[table], inputs)

    def test_traces_that_are_out_of_order_are_warned_of(self):
        lines = [line for line in self.lines() if "grtrace_tsg_" in line]
        self.write("first", "".join(lines[:3]))
        self.write("second", "".join(lines[3:]))
        self.assertIn("oldest first", "".join(self.queues("-i second -i first").warnings))
        self.assertNotIn("oldest first", "".join(self.queues("-i first -i second").warnings))

    def test_a_life_whose_ends_are_missing_has_no_length(self):
        for missing, expected in ("init", (1, "destroyed", None)), ("destroy", (0, "open", None)):
            self.write("trace.txt", "".join(line for line in self.lines() if f"grtrace_tsg_{missing}:" not in line))
            self.assertEqual(values(self.queues("-i trace.txt").tsgs[:2], "existing state life_ns"), [expected] * 2)

    def test_a_refused_call_does_not_show_that_a_tsg_outlived_an_end_with_no_key(self):
        made, end, call = (next(line for line in self.lines() if f"_tsg_{name}:" in line)
                           for name in ("init", "destroy", "schedule"))
        end = re.sub(r"key=\d+", "key=0", end)
        call = call.replace("via=hook", "via=ioctl").replace("allowed=1", "allowed=-1")
        call = re.sub(r"[\d.]+: ", re.search(r"[\d.]+: ", end)[0], call, count=1)
        for status, state in (0, "open"), (0x57, "unknown"):
            self.write("in", made + end + call.replace("status=0", f"status={status}"))
            self.assertEqual([row.state for row in self.queues("-i in").tsgs], [state])

    def test_a_damaged_event_is_left_out_and_told(self):
        for damage in "token=x", "token=99999999999999999999", "":
            self.write("trace.txt", re.sub(r"token=\w+", damage, "".join(self.lines()), count=1))
            found = self.queues("-i trace.txt")
            self.assertEqual((found.tsgs[0].token_requests, len(found.warnings)), (1, 1))

    def test_the_timeline_has_every_step_in_order_with_its_owner(self):
        log = self.log("v1-tsgs")
        rows = [row for row in outputs.rows(self.sh(f"grtrace timeline -i {TRACE} --format csv").stdout)
                if row.source == "nvidia" and row.event != "error"]
        self.assertEqual(values(rows, "event pid"), [(event_of(step), step.tsg and step.pid) for step in log])
        self.check_times([row.time_ns for row in rows], log)
        for row, step in zip(rows, log):
            self.assertEqual(row.detail.split()[0], {
                "denied": "DENIED", "refused": "FAILED", "free": "cause=free", "close": "cause=close", "xid": "xid=31",
                "token": f"token={step.result or 0:#x}", "init": "timeslice=2048us"}.get(step.op, f"op={step.op}"))

    def test_an_offset_moves_only_that_source(self):
        before = self.queues().tsgs[0].created_ns
        for source, moved in ("nvidia", 700), ("kfd", 0):
            self.assertEqual(self.queues(f"-i {TRACE} --clock-offset {source}=700").tsgs[0].created_ns, before + moved)

    def test_the_report_counts_the_xid_and_points_to_queues(self):
        done = self.sh(f"grtrace report -i {TRACE}")
        self.assertIn("Errors: 1 xid", done.stdout)
        self.assertIn("grtrace queues", done.stderr)

    def test_a_name_cannot_drive_the_terminal(self):
        for command in "grtrace queues -i", "grtrace timeline -i":
            text = self.sh(f"{command} {TRACE}").stdout
            self.assertIn('a,"b"', text)
            self.assertNotIn("\x1b", text)

    def test_the_plugin_decodes_them_in_trace_cmd(self):
        events = [event for event in outputs.records(outputs.summaries(self.sh(f"trace-cmd report -t {TRACE}").stdout))
                  if event.event in ("error", *map(event_of, self.log("v1-tsgs")))]
        self.assertNotIn("\x1b", "".join(event.body for event in events))
        schedules = outputs.named(events, "tsg_schedule")
        self.assertEqual(values(schedules, "op engine timeslice interleave"),
                         [(op, "gr0", "5000us", "high") for op in ("enable", "preempt", "disable")]
                         + [("enable", "copy1", "2048us", "medium")] * 2)
        self.assertEqual([event.get("allowed") for event in schedules], [1, None, 1, 0, 1])
        self.assertEqual([int(event.token, 16) for event in outputs.named(events, "tsg_work_submit")],
                         [step.result for step in self.steps("token")])
        self.assertIn(MESSAGE, outputs.named(events, "xid")[0].body)
        self.assertEqual(values(outputs.named(events, "error"), "kind status"), [("xid", 31)])
