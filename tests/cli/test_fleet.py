# SPDX-License-Identifier: GPL-2.0
"""The systemd units and the alert rules, as systemd and Prometheus judge them."""
import json
import re
import shutil

from host import TOP, HostTest

UNITS = ["grtrace-flight.service", "grtrace-stats.service"]
MACHINE = 'instance="gpu1",job="node"'
RING = 'ring_id="1",device="0000:03:00.0",ring="gfx"'
OBSERVED = "grtrace_observed_seconds_total"
IN_FLIGHT, JOBS = (f"grtrace_ring_{name}|{RING}" for name in ("jobs_in_flight", "jobs_total"))
KFD_FAULTS = "grtrace_kfd_faults_total"


def errors(kind):
    return f'grtrace_gpu_errors_total|kind="{kind}"'


def evictions(trigger):
    return f'grtrace_kfd_evictions_total|trigger="{trigger}"'


def evicted(trigger):
    return f'grtrace_kfd_evicted_seconds_total|trigger="{trigger}"'


# A sample a minute. The machine is busy, has had errors long ago, and evicts now and then.
HEALTHY = {"grtrace_attached": "1x30", OBSERVED: "0+60x30", IN_FLIGHT: "3x30", JOBS: "0+100x30", KFD_FAULTS: "2x30",
           **{errors(kind): "5x30" for kind in ("timeout", "reset", "fault", "xid")},
           evictions("userptr"): "0+20x30", evicted("userptr"): "0+1x30"}
# The first event comes in minute 10.
FIRST = "0x9 1x20"
# By name: how the scene differs from that, and the alerts that fire in some of its minutes.
SCENES = {
    "healthy": ({}, {1: [], 10: [], 25: []}),
    "idle ring": ({IN_FLIGHT: "0x30", JOBS: "7x30"}, {25: []}),
    "one job of two minutes": ({IN_FLIGHT: "0x9 1 1 0x18", JOBS: "7x11 8x18"}, {11: [], 12: [], 15: []}),
    "hang": ({JOBS: "0+100x10 1000x9 1100+100x9"}, {12: [], 17: ["GpuRingStalled"], 22: []}),
    "stale file": ({JOBS: "0+100x10 1000x19", OBSERVED: "0+60x10 600x19"}, {17: [], 20: ["GrtraceNotCounting"]}),
    "not attached": ({"grtrace_attached": "0x30"}, {2: [], 10: ["GrtraceNotCounting"]}),
    "module loaded again": ({OBSERVED: "0+60x9 0+60x20", JOBS: "0+100x9 0+100x20", errors("reset"): "5x9 0x20"},
                            {11: [], 18: []}),
    "timeout": ({errors("timeout"): FIRST}, {9: [], 10: ["GpuJobTimeout"], 21: []}),
    "reset": ({errors("reset"): FIRST}, {9: [], 10: ["GpuReset"], 21: []}),
    "xid": ({errors("xid"): FIRST}, {9: [], 10: ["GpuXidError"], 21: []}),
    "amdgpu's fault": ({errors("fault"): FIRST}, {9: [], 10: ["GpuFault"], 21: []}),
    "KFD's fault": ({KFD_FAULTS: FIRST}, {9: [], 10: ["GpuFault"], 21: []}),
    "a fault that both report": ({errors("fault"): FIRST, KFD_FAULTS: FIRST, evicted("fault"): "0x9 0+60x20"},
                                 {10: ["GpuFault"], 25: []}),
    "storm of two triggers": ({evictions("ttm"): "0+50x30"}, {4: [], 10: ["KfdEvictionStorm"]}),
    "short burst": ({evictions("svm"): "0x9 5000x20"}, {11: [], 15: [], 17: []}),
    "long evictions": ({evicted("ttm"): "0+12x30"}, {4: [], 10: ["KfdLongEvictions"]}),
    "checkpoints": ({evictions("criu_checkpoint"): "0+600x30", evicted("criu_checkpoint"): "0+50x30"}, {20: []}),
}


def series(values):
    for key, text in values.items():
        name, *labels = key.split("|")
        yield {"series": f"{name}{{{','.join([MACHINE, *labels])}}}", "values": text}


def firing(minute, names):
    return {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": f"{minute}m",
            "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names]}


class Units(HostTest):
    def verify(self, bindir, status):
        for name in UNITS:
            self.write(name, (TOP / "etc/systemd" / name).read_text().replace("@BINDIR@", str(bindir)))
        return self.sh("systemd-analyze verify --man=no " + " ".join(f"./{name}" for name in UNITS), status).stderr

    def test_systemd_finds_no_fault_in_them(self):
        self.assertEqual(sorted(path.name for path in (TOP / "etc/systemd").iterdir()), UNITS)
        (self.folder / "a bin").symlink_to(".")
        # It also reports on the machine's own units.
        self.assertNotIn("grtrace", self.verify(self.folder / "a bin", 0))
        self.assertIn("/nonexistent/grtrace is not executable", self.verify("/nonexistent", 1))


class Alerts(HostTest):
    def setUp(self):
        super().setUp()
        shutil.copy(TOP / "etc/alerts.yml", self.folder)
        shutil.copy(TOP / "build/tests/bin/promtool", self.folder)

    def check(self, tests):
        # JSON is YAML.
        self.write("test.yml", json.dumps({"rule_files": ["alerts.yml"], "evaluation_interval": "1m", "tests": tests}))
        done = self.sh("promtool test rules test.yml 2>&1", (0, 1))
        self.assertEqual((done.returncode, done.stdout.split()[-1]), (0, "SUCCESS"), done.stdout)

    def test_each_fires_for_its_trouble_and_for_nothing_else(self):
        self.check([{"name": name, "interval": "1m", "input_series": list(series({**HEALTHY, **changes})),
                     "promql_expr_test": [firing(*item) for item in minutes.items()]}
                    for name, (changes, minutes) in SCENES.items()])
        names = re.findall(r"alert: (\w+)", self.read("alerts.yml").decode())
        self.assertEqual({name for _, minutes in SCENES.values() for fired in minutes.values() for name in fired},
                         set(names))
        self.assertEqual([name for name in names if f"`{name}`" not in (TOP / "docs/fleet.md").read_text()], [])

    def test_a_summary_names_the_machine_and_the_rate(self):
        alert = {"exp_labels": {"instance": "gpu1", "job": "node", "severity": "warning"},
                 "exp_annotations": {"summary": "KFD evicts processes 2.5 times a second on gpu1"}}
        self.check([{"interval": "1m", "input_series": list(series({evictions("ttm"): "0+150x30"})),
                     "alert_rule_test": [{"eval_time": "10m", "alertname": "KfdEvictionStorm", "exp_alerts": [alert]}]}])
