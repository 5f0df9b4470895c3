# SPDX-License-Identifier: GPL-2.0
"""The open driver's Xid errors, and the scheduling hooks of its forks."""
import re
from pathlib import Path

import nvidia as nv
import outputs
from guest import TOP, TRACEFS, sh
from nvidia import DRIVER, HOOKS, NvidiaTest, in_thread, load, values


def inside(*steps):
    for step in steps:
        (DRIVER / "inside").write_text(step)


def written():
    return outputs.Row((line.split("=")[0], int(line.split("=")[1]))
                       for line in Path("/sys/kernel/debug/grtrace/events_by_type").read_text().split())


class Hooks(NvidiaTest):
    def life(self):
        with self.tracing():
            client = self.client()
            device = client.device(gpu=1)
            client.tsg(device, nv.NVDEC0)
            tsg = client.tsg(device, nv.NVDEC0)
            channel = client.alloc(tsg, nv.AMPERE)
            for deny in "10":
                (DRIVER / "deny").write_text(deny)
                client.control(tsg, nv.SCHEDULE, 1)
            token = client.control(channel, nv.TOKEN)
            client.free(tsg)
        self.assertEqual([row.event[4:] for row in self.seen[1:]], ["init", "schedule", "schedule", "work_submit", "destroy"])
        self.assertEqual({values(row, "via handle gpu tsg_id runlist engine_type timeslice_us interleave")
                          for row in self.seen[1:]}, {("hook", tsg, 1, 1, 57, 0x13, 2048, 1)})
        self.assertEqual(self.of("tsg_schedule", "op allowed status channels"), [("enable", 0, 3, 1), ("enable", 1, 0, 1)])
        self.assertEqual(self.of("tsg_work_submit", "token channel_id"), [(token, 1)])

    def test_hooks_add_the_hardwares_numbers_and_the_verdict(self):
        load("open", HOOKS)
        self.life()
        said = sh("grtrace doctor", status=None).stdout
        self.assertIn("has the nv_gpu_sched hooks", said)
        self.assertNotIn("only in dmesg", said)

    def test_their_earlier_names_work_too(self):
        load("open", {**HOOKS, "bind": "schedule", "token_request": "work_submit"})
        self.life()

    def test_a_policys_timeslice_is_taken_only_where_its_layout_is_known(self):
        load("open", HOOKS)
        (DRIVER / "timeslice").write_text("16000")
        with self.tracing():
            client = self.client()
            for as_request in "01":
                (DRIVER / "as_request").write_text(as_request)
                client.control(client.tsg(client.device()), nv.SCHEDULE, 1)
        self.assertEqual([row.timeslice_us for row in self.seen], [16000, 16000, -1, 16000])

    def test_an_id_that_repeats_ends_the_right_tsg(self):
        load("open", HOOKS)
        with self.tracing():
            inside("make 0 19 0")
            client, other = self.client(), self.client()
            devices = [client.device(gpu) for gpu in (0, 1)]
            tsgs = [client.tsg(device, engine) for device in devices for engine in (nv.GR0, nv.COPY0)]
            lone = other.alloc(other.device(gpu=2), nv.AMPERE)
            client.tsg(devices[0], engine=0x28)
            in_thread(client.free, tsgs[1])
            client.free(devices[1])
            other.close()
            inside("bind 0 19 0", "token 0 19 0", "put 0 19 0")
        self.assertEqual({row.tsg_id for row in self.seen}, {0})
        self.assertEqual(self.of("tsg_init", "made_by status"),
                         [("driver", -1), *[("program", 0)] * 4, ("channel", 0), ("program", 0x1f)])
        self.assertCountEqual(self.of("tsg_destroy", "handle runlist cause"), [
            (tsgs[1], 27, "free"), (tsgs[2], 3, "parent"), (tsgs[3], 27, "parent"), (lone, 3, "close"), (0, 57, "driver")])
        own = self.seen[0]
        self.assertEqual((own.engine_type, [row.event[4:] for row in self.seen if row["key"] == own["key"]]),
                         (0x13, ["init", "schedule", "work_submit", "destroy"]))

    def test_an_end_that_fits_several_is_given_to_none(self):
        load("open", HOOKS)
        with self.tracing():
            inside("make 0 9 0", "make 0 10 0", "make 0 10 1", "put 0 10 0")
        self.assertEqual(self.of("tsg_destroy", "key tsg_id runlist"), [(0, 0, -1)])
        self.assertEqual([row.state for row in self.queues().tsgs], ["unknown", "unknown", "open"])
        inside("put 0 9 0", "put 0 10 1")

    def test_a_tsg_that_the_driver_keeps_ends_when_it_lets_go(self):
        load("open", HOOKS)
        with self.tracing():
            client = self.client()
            device = client.device()
            client.tsg(device, nv.GR0, handle=7)
            inside("get 0 1 0")
            client.free(7)
            client.tsg(device, nv.GR0, handle=7)
            inside("put 0 1 0")
        self.assertEqual([values(row, "event tsg_id") for row in self.seen],
                         [("tsg_init", 0), ("tsg_init", 1), ("tsg_destroy", 0)])
        self.assertEqual(self.of("tsg_destroy", "key cause"), [(self.seen[0]["key"], "free")])

    def test_an_xid_triggers_the_flight_recorder(self):
        load("open")
        said = sh(["grtrace", "record", "--on-error", "--", "sh", "-c", f"echo 31 MMU >{DRIVER}/xid"]).stderr
        for text in said, sh("grtrace report -i trace.dat").stdout:
            self.assertIn("the GPU had Xid error 31", text)
        self.assertEqual([values(row, "xid message") for row in self.queues("-i trace.dat").xids], [(31, "MMU")])

    def test_every_event_reaches_the_result_folder_and_is_documented(self):
        load("open")
        before = written()
        script = ("import nvidia as nv; c = nv.Client(); t = c.tsg(c.device()); c.control(t, nv.SCHEDULE, 1);"
                  "c.control(c.alloc(t, nv.AMPERE), nv.TOKEN); (nv.DRIVER / 'xid').write_text('31 MMU\\nFault\\n')")
        said = sh(["gpu-ftrace", "--level", "summary", "-o", "run", "--", "env", f"PYTHONPATH={TOP}/tests:{TOP}/tests/vm",
                   "python3", "-SB", "-c", script])
        self.assertIn("are not kernel launches", said.stdout)
        found = self.queues("-i run")
        self.assertEqual([values(row, "device xid message") for row in found.xids], [("0000:00:00.0", 31, "MMU Fault")])
        self.assertEqual([values(row, "via tsg_id runlist cause") for row in found.tsgs], [("ioctl", None, 3, "close")])
        events, manual = self.events("run/trace.dat"), (TOP / "docs/events.md").read_text()
        self.assertEqual([values(row, "kind status") for row in outputs.named(events, "error")], [("xid", 31)])
        self.assertEqual(len(found.tsg_counts), 5)
        for name, count in found.tsg_counts.items():
            full = "grtrace_" + name
            self.assertEqual((count, written()[full] - before[full]), (1, 1))
            text = (TRACEFS / "events/grtrace" / full / "format").read_text()
            fields = [field for field in re.findall(r"(\w+);\s+offset", text) if "common_" not in field]
            self.assertEqual(re.findall(r"(\w+)=", outputs.named(events, name)[0].body), fields)
            for word in full, *fields:
                self.assertIn(f"`{word}`", manual)
