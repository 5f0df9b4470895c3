# SPDX-License-Identifier: GPL-2.0
"""Jobs on a newer kernel's real scheduler, built outside the tree as AMD's DKMS driver builds it."""
import errno
import json
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

from amd_dkms import BUILT, CACHE, DKMS, RELEASE, install, load
from flight import FlightTest, play
from guest import PARAMETERS, TRACEFS, adapters, sh, unload, until
from outputs import named
from test_jobs import CONTENDED
from usage import UsageTest

OWN_BTF = Path("/sys/kernel/btf/amd_sched")
LAYOUTS = PARAMETERS / "layouts"
# The tracepoint for a queued job, by the scheduler's version.
VERSIONS = {"6.12": "drm_sched_job", "latest": "drm_sched_job_queue"}
SCENE = """ring sdma0; job us=900000; mark; ring gfx; job after; wait
    job error=5; job kernel=vm; job kernel=clear; job kernel=move"""


def layout():
    return re.search("^amd_sched .*", LAYOUTS.read_text(), re.M).group()


class AmdTest(FlightTest, UsageTest):
    def check_scene(self, version):
        self.assertTrue((TRACEFS / "events/gpu_scheduler" / VERSIONS[version]).exists())
        self.assertNotIn("stock", self.record(SCENE).stderr)
        ahead, waiter, failed, *kernels = self.checked_jobs(6)
        self.assertEqual([(event.key, (event.fence_ctx, event.fence_seqno))
                          for event in named(self.events(), "sync_wait_exit") if event.waiter == "job"],
                         [(waiter.key, ahead.key)])
        self.assertEqual((failed.status, [job.comm for job in kernels]),
                         (-errno.EIO, ["[kernel:vm]", "[kernel:clear]", "[kernel:move]"]))

    def setUp(self):
        super().setUp()
        # Its tracepoints have the same names, and a machine with AMD's driver does not load it.
        unload("grtrace_sim", "gpu_sched")
        sh("modprobe drm")


class WithoutBtf(AmdTest):
    def test_each_build_is_read_through_its_own_layout_and_matches_the_hardware_log(self):
        install(self)
        offsets = []
        for version in VERSIONS:
            self.assertEqual((load(version), OWN_BTF.exists()), ("ready", False))
            offsets.append(layout().split()[3:])
            self.check_scene(version)
        self.assertNotEqual(*offsets)
        self.assertIn("ok      the structures of amd_sched are known from the driver's source",
                      sh("grtrace doctor", status=None).stdout)

    def test_contended_jobs_match_the_hardware_log(self):
        install(self)
        for version in VERSIONS:
            load(version)
            sh(["grtrace", "record", "--", "sh", "-c", CONTENDED])
            self.checked_jobs(141)

    def test_a_timeout_triggers_the_flight_recorder_and_the_reset_bounds_the_next_job(self):
        install(self)
        for version in VERSIONS:
            load(version)
            with self.recording("-o", "all.dat"), self.recording("--on-error", "-o", f"{version}.dat") as recorder:
                play("ring again timeout_ms=1000 resubmit_ms=100; job hang; ring again; job us=5000; wait")
                self.hear(recorder, f"wrote {version}.dat")
            hung, innocent = self.checked_jobs(2, "all.dat")
            self.assertEqual([(event.kind, event.key) for event in named(self.events("all.dat"), "error")],
                             [("timeout", hung.key), ("failed", hung.key)])
            self.assertEqual((hung.status, innocent.status, innocent.t_exec_bound), (-errno.ETIME, 0, "upper"))
            self.assertEqual({trigger.key for trigger in self.flight(f"{version}.dat").triggers}, {hung.key})

    def test_top_and_stats_count_every_job(self):
        install(self)
        load("latest")
        self.fresh_core()
        self.addCleanup(sh, "grtrace config control=stop")
        sh("grtrace config control=start")
        top = self.spawn(["grtrace", "top", "--format", "json", "-d", "100ms"], stdout=subprocess.PIPE)
        frames = [json.loads(top.stdout.readline())]
        self.play()
        played_ns = time.monotonic_ns()
        while frames[-1]["time_ns"] < played_ns:
            frames.append(json.loads(top.stdout.readline()))
        stats = json.loads(sh("grtrace stats --format json").stdout)
        for source in frames, [stats]:
            self.assertEqual(Counter(row["pid"] for frame in source for row in frame["processes"]
                                     for _ in range(row["jobs"])), Counter(job.pid for job in self.log))
        for row in stats["rings"]:
            self.check_row(row, None)

    def test_a_first_recording_compiles_the_installed_source(self):
        install(self, cached=False)
        self.assertEqual(load("6.12"), "declined")
        self.assertIn("have yet to be compiled", sh("grtrace doctor", status=None).stdout)
        # Loading the driver has started the compiler, and the recorder waits for it.
        self.stop_recorder(self.start_recorder())
        self.check_scene("6.12")
        self.assertEqual((len(list(CACHE.glob("*.btf"))), (CACHE / "work").exists()), (1, False))


class WithBtf(AmdTest):
    def test_the_modules_own_btf_is_enough(self):
        if not Path("/sys/kernel/btf/drm").exists():
            self.skipTest("this kernel's modules have no BTF")
        self.addCleanup(unload, "grtrace_sim", "amd_sched")
        module = shutil.copy(BUILT / "latest/amd-sched.ko", ".")
        sh(["pahole", "-J", "--btf_base", "/sys/kernel/btf/vmlinux", module])
        self.assertEqual((load("latest", module), OWN_BTF.exists(), DKMS.exists()), ("ready", True, False))
        self.check_scene("latest")


class Mismatched(AmdTest):
    def test_after_an_upgrade_the_new_source_is_not_used_for_the_old_module(self):
        install(self)
        old = shutil.copy(DKMS / "6.12" / RELEASE / "x86_64/module/amd-sched.ko.xz", ".")
        shutil.rmtree(DKMS / "6.12")
        (CACHE / (sh(["readelf", "-n", BUILT / "6.12/amd-sched.ko"]).stdout.split("Build ID: ")[1].split()[0]
                  + ".btf")).unlink()
        self.assertEqual(load("6.12", old), "declined")
        self.assertRegex(sh("grtrace doctor", status=1).stdout,
                         "PROBLEM jobs of amd_sched cannot be traced: .*none of DKMS's builds.*\n +fix: .*reboot")
        self.assertRegex(self.record("ring gfx; job count=3").stderr, "(?s)none of DKMS's builds.*stock GPU events")
        self.assertEqual(named(self.events(), "job_submit"), [])
        self.assertEqual(sorted(job.key for job in self.jobs()), sorted(truth.key for truth in self.sim_log()))

    def test_offsets_for_an_earlier_load_are_refused_and_a_missing_member_is_declined(self):
        install(self)
        load("6.12")
        earlier = re.sub(r":\d+=", "=", re.sub(r" \S+=-1", "", layout())).split(maxsplit=2)[2]
        load("latest")
        with self.assertRaises(OSError) as refusal:
            LAYOUTS.write_text(earlier)
        self.assertEqual(refusal.exception.errno, errno.ESTALE)
        LAYOUTS.write_text(f"{layout().split()[2]} drm_sched_job.s_fence=8")
        self.assertRegex((PARAMETERS / "adapters").read_text(), "amd_sched declined its BTF lacks a member")

    def test_wrong_offsets_cannot_fault(self):
        install(self)
        load("latest")
        _, _, number, *members = layout().split()
        self.addCleanup(until, lambda: adapters()["drm_bridge amd_sched"] != "attached", "the hooks to go")
        with self.recording():
            for step in 0, 8, 1 << 20:
                LAYOUTS.write_text(" ".join([number] + [f"{member.split(':')[0]}={place * step}"
                                                        for place, member in enumerate(members)]))
                play("ring hangs timeout_ms=100; job us=5000; mark; job hang; ring gfx; job after; wait")
            self.assertEqual(adapters()["drm_bridge amd_sched"], "attached")
        self.assertEqual(len(self.sim_log()), 9)
