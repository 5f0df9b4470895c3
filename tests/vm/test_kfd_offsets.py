# SPDX-License-Identifier: GPL-2.0
"""Offsets from BTF: how they get there, and what happens with none or with wrong ones."""
import random
import re
from pathlib import Path

from guest import ADAPTERS, sh, unload
from kfd import MISSING, OFFSETS, SAVED_BTF, SIM, KfdTest, values, where
from test_kfd_queues import SCENE, Scene


class BtfAbsent(Scene):
    """The driver lacks a function too."""
    adapter_states = Scene.adapter_states | {"degraded"}

    def test_a_given_file_supplies_the_rest(self):
        self.driver(stripped=True)
        self.assertRegex(OFFSETS.read_text(), "^none ")
        self.assertRegex(sh("grtrace doctor").stdout, "amdgpu has no BTF .*stripped.*\n.*--btf FILE")
        for path, complaint in ("/etc/passwd", "has no BTF"), ("/sys/kernel/btf/vmlinux", "does not describe KFD"):
            self.assertIn(complaint, sh(["grtrace", "record", "--btf", path, "true"], status=1).stderr)
        self.addCleanup(self.forget_offsets)
        with self.recording("--btf", SAVED_BTF):
            self.gpus(stripped=True)
        self.assertEqual(len({row.ring for row in self.kfd()("kcq", op="map")}), 8)
        self.assertIn("with all offsets", sh("grtrace doctor").stdout)
        self.assertRegex(sh("cat /sys/module/grtrace/parameters/layouts").stdout, r"amdgpu set .*src_id:4=12 ")

    def forget_offsets(self):
        self.hold(False)
        unload("grtrace_kfd")

    def test_evictions_and_kcqs_still_fire(self):
        self.gpus(stripped=True)
        with self.recording():
            truth = self.script("create; evict trigger=1; restore")
            sh([SIM, "--kcq-cycle"])
        found = self.queues()
        self.assertEqual([values(row, "pid gpu_id trigger queues") for row in found.evictions],
                         [(truth[0].pid, truth[0].gpu_id, "userptr", 1)])
        self.assertEqual([values(row, "op count") for row in self.kfd()("kcq")],
                         [("unmap", 1)] * 8 + [("disable", 8)] + [("map", 1)] * 8 + [("enable", 8)])

    def test_mes_still_names_each_queue(self):
        self.play("11", stripped=True)
        self.check_mes()

    def test_queues_mqds_and_runlists_still_fire_and_only_the_missing_function_is_silent(self):
        self.play("9", stripped=True)
        self.check_runlists()
        self.assertEqual(self.event("doorbell"), [])
        self.assertRegex(self.recorder.said, f"traced in part: .*{MISSING.decode()}")
        self.assertRegex(sh("grtrace record --rocm-level 0 true").stderr, "amdgpu has no BTF.*--btf")


class BtfPresent(KfdTest):
    def check_plain_trace_cmd(self):
        self.assertRegex(OFFSETS.read_text(), "^set ")
        self.gpus()
        sh(["trace-cmd", "record", "-B", "plain", "-e", "grtrace", "sh", "-c",
            f"{SIM} --script create >truth; {SIM} --kcq-cycle"])
        event = self.kfd()
        [mqd] = event("mqd", op="init")
        self.assertIn(f",{mqd.mqd_addr},", Path("truth").read_text())
        self.assertEqual(len({row.ring for row in event("kcq", op="map")}), 8)

    def test_amdgpu_may_be_reloaded_while_traced(self):
        self.driver(stripped=True)
        self.driver()
        self.check_plain_trace_cmd()

    def test_grtrace_may_load_after_amdgpu(self):
        self.driver()
        self.hold(False)
        unload(*ADAPTERS, "grtrace")
        sh("modprobe grtrace")
        self.hold(True)
        self.check_plain_trace_cmd()

    def test_offsets_for_another_load_or_malformed_ones_change_nothing(self):
        self.driver()
        before = OFFSETS.read_text()
        load = int(re.search(r"load=(\d+)", before)[1])
        for text in f"load={load - 1} queue_id=8", f"load={load} queue_id=-1", f"load={load} queue_id=99999999", "x":
            self.assertRaises(OSError, OFFSETS.write_text, text)
        self.assertEqual(OFFSETS.read_text(), before)

    def test_wrong_offsets_harm_nothing_and_are_found_out(self):
        self.gpus("--gpus", "2")
        _, load, *members = OFFSETS.read_text().split()
        self.addCleanup(sh, "grtrace offsets")
        dice = random.Random(1)
        skews = [lambda at: at + 8, lambda at: at + 1, lambda at: 0, lambda at: 16 << 20,
                 *[lambda at: dice.randrange(64) * 8] * 4]
        truth = []
        with self.recording("--level", "verbose") as recorder:
            for skew in skews:
                wrong = " ".join([load] + [f"{name}={skew(int(at))}" for name, at in
                                           (member.split("=") for member in members)])
                OFFSETS.write_text(wrong)
                sh([SIM, "--kcq-cycle"])
                truth += self.script(SCENE + "; evict; restore; signal; fault")
                self.assertRegex(OFFSETS.read_text(), "^rejected ", wrong)
        self.check_same(self.kfd()("queue_create", status=0), where(truth, op="create", status=0),
                        "pid gpu_id queue_id ring_base mqd_addr")
        self.assertIn("proved wrong", recorder.said)
        self.assertRegex(sh("grtrace doctor", status=1).stdout, "PROBLEM .*proved wrong")

    def test_without_the_modprobe_rule_doctor_says_so_and_record_mends_it(self):
        self.driver()
        self.hold(False)
        unload("grtrace_kfd")
        self.mount("-t tmpfs none", "/run/modprobe.d")
        sh("modprobe grtrace_kfd")
        self.assertRegex(sh("grtrace doctor").stdout, "no modprobe rule.*\n.*make install")
        sh("grtrace record true")
        self.assertRegex(OFFSETS.read_text(), "^set ")
