# SPDX-License-Identifier: GPL-2.0
"""The command lines of the systemd units, and the way from a GPU's error to Prometheus's alert."""
import json
import os
import re
import signal
import subprocess
from pathlib import Path

from flight import FAILURE, FlightTest, play
from guest import PARAMETERS, TOP, TRACEFS, sh, until
from nvidia import DRIVER, NvidiaTest, load
from service import Service
from usage import UsageTest, samples, stats

TEXTFILE = Path("/var/lib/prometheus/node-exporter/grtrace.prom")
HANG = "ring hangs timeout_ms=300; job hang"
TIMEOUTS = 'grtrace_gpu_errors_total{kind="timeout"}'
EXPORTER, SERVER = "127.0.0.1:9100", "127.0.0.1:9090"


def written(series):
    return samples(TEXTFILE.read_text())[series] if TEXTFILE.exists() else None


def query(expression):
    """The values by their labels, or nothing until the server is up."""
    done = sh(["busybox", "wget", "-Y", "off", "-qO-", "--post-data", f"query={expression}",
               f"http://{SERVER}/api/v1/query"], status=None)
    results = [] if done.returncode else json.loads(done.stdout)["data"]["result"]
    return [(result["metric"], float(result["value"][1])) for result in results]


class Statistics(UsageTest):
    def service(self):
        self.fresh_core(load=False)
        service = Service(self, "grtrace-stats", STATS_PERIOD="1s")
        service.give_folder(TEXTFILE.parent)
        return service

    def test_the_unit_counts_from_zero_and_leaves_nothing_attached(self):
        service = self.service()
        service.start()
        until(lambda: written("grtrace_attached"), "the first figures")
        first = samples(TEXTFILE.read_text())
        self.assertEqual([value for series, value in first.items() if re.search("_kfd_.*_total|gpu_errors", series)],
                         [0] * 22)
        self.assertEqual(TEXTFILE.stat().st_mode & 0o777, 0o644)
        self.assertIn("control=stop", (PARAMETERS / "config").read_text())
        play(HANG)
        play(HANG)
        until(lambda: written(TIMEOUTS) == 2, "the timeouts")
        self.assertEqual(service.stop(), -signal.SIGTERM)
        self.assertRegex(service.process.said, r"\Agrtrace: loaded \S+/grtrace.ko; .*\n\Z")
        self.assertEqual((os.listdir(TEXTFILE.parent), self.attached()), ([], False))
        self.assertEqual(stats().errors, {"timeout": 2, "reset": 0, "fault": 0, "xid": 0})
        self.assertIn("GPU errors: timeout 2, reset 0, fault 0, xid 0\n", sh("grtrace stats").stdout)

    def test_a_missing_folder_is_named_before_anything_is_attached(self):
        self.fresh_core()
        service = Service(self, "grtrace-stats", STATS_FILE="/run/no such/gpu.prom")
        self.assertEqual(service.start().wait(120), 1)
        service.stop()
        self.assertIn("/run/no such", service.process.said)
        self.assertEqual(stats().observed_ns, 0)

    def test_prometheus_scrapes_it_through_node_exporter_and_alerts_on_the_first_timeout(self):
        service = self.service()
        service.start()
        sh("busybox ip link set lo up")
        self.addCleanup(sh, "busybox ip link set lo down")
        Path("prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "5s", "evaluation_interval": "5s"}, "rule_files": [f"{TOP}/etc/alerts.yml"],
            "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [EXPORTER]}]}]}))
        for command in (["prometheus-node-exporter", f"--web.listen-address={EXPORTER}", "--collector.disable-defaults",
                         "--collector.textfile", f"--collector.textfile.directory={TEXTFILE.parent}",
                         "--web.disable-exporter-metrics"],
                        ["prometheus", f"--web.listen-address={SERVER}", "--config.file=prometheus.yml",
                         "--storage.tsdb.path=data"]):
            self.spawn([*command, "--log.level=error"], stdout=subprocess.DEVNULL)
        until(lambda: query(TIMEOUTS), "the first scrape")
        self.assertEqual(query("ALERTS"), [])
        self.play()
        play(HANG)
        until(lambda: query("ALERTS{alertstate='firing'}"), "an alert")
        self.assertEqual([labels["alertname"] for labels, _ in query("ALERTS{alertstate='firing'}")], ["GpuJobTimeout"])
        self.assertEqual([value for _, value in query("node_textfile_scrape_error")], [0])
        self.assertEqual({labels["ring"]: value for labels, value in query("grtrace_ring_jobs_total{ring!='hangs'}")},
                         {ring: sum(job.ring == ring for job in self.log) for ring in ("gfx", "sdma0")})
        scraped = [labels["__name__"] for labels, _ in query("{__name__=~'grtrace_.*'}")]
        self.assertCountEqual(scraped, [series.split("{")[0] for series in samples(TEXTFILE.read_text())])
        self.assertLessEqual(set(re.findall(r"grtrace_\w+", (TOP / "etc/alerts.yml").read_text())), set(scraped))
        service.stop()


class Flight(FlightTest):
    def test_the_unit_writes_an_incident_and_stops_cleanly(self):
        service = Service(self, "grtrace-flight")
        self.hear(service.start(), "recording;")
        play(FAILURE)
        self.assertEqual(service.stop(), 0, service.process.said)
        self.assertEqual(os.listdir("/var/lib/grtrace"), ["flight.dat"])
        self.assertEqual([trigger.kind for trigger in self.flight("/var/lib/grtrace/flight.dat").triggers], ["error"])

    def test_status_shows_its_buffers_and_folder_also_after_a_file(self):
        Path("a\nfolder").mkdir()
        with self.recording("--on-error", "--buffer", "2M", "-o", "a\nfolder/gpu.dat") as recorder:
            name = f"grtrace-{recorder.pid}"
            size_kb = int((TRACEFS / "instances" / name / "buffer_size_kb").read_text())
            for wrote in False, True:
                if wrote:
                    play(FAILURE)
                    self.hear(recorder, "wrote ")
                text = sh("grtrace status", cwd="/").stdout
                self.assertRegex(text, rf"\nFlight: .* {name}; .* {self.folder}/a\\x0afolder/gpu.dat\n"
                                       rf" +{size_kb / 1024:.1f} MiB per CPU.* overwritten\n"
                                       r" +scheduler: .*\n +triggers: 25\d KiB per CPU.* 0 lost\n")
                self.assertEqual((text.count("Flight:"), text.count("Recording:"), text.count("per CPU")), (1, 0, 3))
        self.assertEqual([name for name in os.listdir("/run/grtrace") if str(recorder.pid) in name], [])


class Xids(NvidiaTest):
    def test_they_are_counted_and_a_driver_that_hides_them_is_named(self):
        self.set(PARAMETERS / "config", "control=start level=off", "control=stop level=normal")
        before = stats()
        load("open")
        for text in "31 MMU", "79 fallen off the bus":
            (DRIVER / "xid").write_text(text)
        after = stats()
        self.assertEqual((after.errors.xid - before.errors.xid, after.last_xid, after.incomplete.xid), (2, 79, False))
        self.assertIn(f"xid {after.errors.xid}; the last was Xid 79\n", sh("grtrace stats").stdout)
        sh("rmmod nvidia")
        load("closed")
        found = samples(sh("grtrace stats --format prometheus").stdout)
        self.assertEqual((found['grtrace_gpu_errors_total{kind="xid"}'], found["grtrace_last_xid"],
                          found['grtrace_incomplete{source="xid"}']), (after.errors.xid, 79, 1))
        self.assertIn("Xid errors may be missing", sh("grtrace stats").stdout)
