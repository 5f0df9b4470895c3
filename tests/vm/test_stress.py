# SPDX-License-Identifier: GPL-2.0
"""Everything at once. ROUNDS says for how long; 'make test-debug' runs it on parallel CPUs."""
import contextlib
import errno
import functools
import os
import signal
import subprocess
import time
from pathlib import Path

import nvidia
import outputs
from controls import FILES, PARTS, ControlsTest, configure, read
from guest import ADAPTERS, PARAMETERS, TRACEFS, cards, loaded, release_console, sh, unload
from kfd import SIM, KfdTest
from storm import ROUNDS, Storm

MAX_JOBS = 128
SETTINGS = [
    "level=off", "level=summary", "level=normal", "level=verbose", "enable=0", "sample=30",
    "sampling_mode=adaptive sampling_budget=50", "sampling_mode=threshold", "filter_latency=2000",
    "rate_limit=100", "rate_limit=50 rate_limit_mode=token_bucket rate_limit_burst=10",
    f"filter_pid={os.getpid()} filter_children=1", "filter_uid=1,2", "watchlist=gfx,sdma*", "filter_ring_id=!1",
    "filter_events=complete,wait", "aggregator_enable=1 aggregator_window=100"]
OF_HOTPLUG = "IRQ.*affin|NOHZ tick-stop"
# What a file of a module answers while that module comes or goes.
GONE = errno.ENOENT, errno.ENODEV, errno.EIO, errno.ENXIO, errno.EBUSY


def unless_gone(action):
    def attempt(dice):
        try:
            return action(dice)
        except OSError as error:
            if error.errno not in GONE:
                raise
            return False
    return attempt


def play(script, status=0):
    """Returns False if the driver was away."""
    done = sh(["grtrace-sim", "--script", script], status=None)
    if "cannot open /dev/grtrace-sim" in done.stderr:
        return False
    assert done.returncode == status, (script, done)


def submit(dice):
    ring = dice.choice(["gfx", "sdma0", "comp0 device=1", "own private"])
    return play(f"ring {ring}; job us=300 count=8; mark; job error=5; job skip; wait;"
                "ring sdma1; job after; job us=50 count=8; sleep 200")


def die(dice):
    return play(f"ring {dice.choice(['gfx', 'own private'])}; job us=5000 count=20; die", -signal.SIGKILL)


def hang(_):
    return play("ring stuck private timeout_ms=200; job; job hang; job count=3")


def overflow(_):
    """The hung job holds the others in the table."""
    return play(f"ring deep private timeout_ms=4000; job hang; job us=1 count={MAX_JOBS + 20}")


def flip_events(dice):
    instance = TRACEFS / "instances/flip"
    instance.mkdir()
    try:
        for event in dice.choice(["", "grtrace_job_start/", "grtrace_error/"]), "":
            for on in "10":
                (instance / f"events/grtrace/{event}enable").write_text(on)
                time.sleep(dice.uniform(0, 0.1))
    finally:
        instance.rmdir()


def hotplug(dice):
    online = Path(f"/sys/devices/system/cpu/cpu{dice.randrange(1, os.cpu_count())}/online")
    online.write_text("0")
    time.sleep(dice.uniform(0, 0.3))
    online.write_text("1")


def read_all(_):
    for path in [*FILES.iterdir(), *PARAMETERS.iterdir(), Path("/proc/grtrace_stats")]:
        if path.name != "hold":
            path.read_bytes()
    stats = read("stats")
    assert stats.seen == sum(stats[part] for part in PARTS), stats


def reload(modules, load):
    def action(_):
        went = sh(["rmmod", *filter(loaded, modules)], status=None).returncode == 0
        return sh(load, status=None).returncode == 0 and went
    return action


def use_nvidia(_):
    with contextlib.closing(nvidia.Client()) as client:
        device = client.device()
        client.free(client.tsg(device))
        client.control(client.tsg(device), nvidia.SET_TIMESLICE, 2000)


def use_virtio(_):
    return any(sh(["virtio-job", node, "8"], status=None).returncode == 0 for node, _ in cards())


def reload_virtio(dice):
    with contextlib.suppress(OSError):
        release_console()
    return reload(["virtio_gpu"], "modprobe virtio_gpu")(dice)


class Jobs(ControlsTest):
    def setUp(self):
        super().setUp()
        self.recordings = []
        self.expected_log.append(OF_HOTPLUG)
        self.addCleanup(self.load_core, "")
        self.load_core(f"max_jobs={MAX_JOBS}")

    def load_core(self, options):
        unload(*ADAPTERS, "grtrace")
        sh(f"modprobe grtrace {options}")

    def change_settings(self, dice):
        for setting in dice.sample(SETTINGS, 2):
            configure(setting)
            time.sleep(dice.uniform(0, 0.2))
        configure(self.defaults)

    def record_a_while(self, name, dice):
        path = f"{name}-{len(self.recordings)}.dat"
        command = f"grtrace-sim --jobs 20 --exec-us 50000; sleep {dice.uniform(0.5, 2):.1f}"
        done = sh(["grtrace", "record", "-o", path, "--", "sh", "-c", command], status=None)
        self.assertIn(done.returncode, (0, 1), done)
        if done.returncode:
            self.refusals.append(done.stderr)
            return False
        self.recordings.append(path)

    def storm(self, rounds):
        storm, self.refusals = Storm(rounds), []
        for number in range(4):
            storm.add(f"submitter{number}", submit, 0.5)
        storm.add("kills", die, 0.5)
        storm.add("hangs", hang, 0.5)
        storm.add("overflows", overflow, 0.1)
        storm.add("settings", unless_gone(self.change_settings))
        storm.add("events", unless_gone(flip_events), 0.5)
        storm.add("hotplugs", hotplug, 0.5)
        storm.add("reads", unless_gone(read_all), 0.5)
        for name in "recorder0", "recorder1":
            storm.add(name, functools.partial(self.record_a_while, name), 0.1)
        return storm

    def recorded(self):
        """The jobs of each recording. None is there twice, or has a negative time."""
        found = []
        for path in self.recordings:
            jobs = self.jobs(path)
            self.assertEqual(len(jobs), len({job.key for job in jobs}), path)
            for job in jobs:
                self.assertFalse([name for name in job if name.endswith("_ns") and (job[name] or 0) < 0], job)
            found += jobs
        print(f"# {len(found)} recorded jobs")
        self.assertTrue(found)
        return found

    def test_every_job_is_counted_once_and_timed_truly(self):
        with open(FILES / "hold"):
            self.storm(ROUNDS // 2 or 1).run()
            log, stats = {truth.key: truth for truth in self.sim_log()}, self.stats()
        print("#", ", ".join(f"{name} {stats[name]}" for name in ["seen", *PARTS]))
        self.assertEqual((stats.seen, stats.in_flight, stats.abandoned), (len(log), 0, 0))
        self.assertTrue(stats.overflowed and stats.written, stats)
        self.assertEqual(self.refusals, [])
        for job in self.recorded():
            truth = log[job.key]
            self.assertEqual(job.ring, truth.ring)
            self.assertIn(job.pid, (truth.pid, None), job)
            for ours, least, most in ((job.submit_ns, truth.push_ns, truth.pushed_ns or truth.finished_ns),
                                      (job.commit_ns, truth.push_ns, truth.run_ns),
                                      (job.end_ns, truth.end_ns, truth.finished_ns),
                                      (job.complete_ns, truth.end_ns, truth.finished_ns)):
                self.assertTrue(ours is None or least <= ours <= most, (job, truth))

    def test_the_same_while_drivers_adapters_and_the_core_come_and_go(self):
        # Of an adapter that is loaded just as the core goes.
        self.expected_log.append("Unknown symbol")
        self.addCleanup(unload, "nvidia")
        nvidia.load("open")
        storm = self.storm(ROUNDS)
        storm.add("core", reload([*ADAPTERS, "grtrace"], f"modprobe grtrace max_jobs={MAX_JOBS}"))
        storm.add("scheduler", reload(["grtrace_sim", "gpu_sched"], "modprobe grtrace_sim"), 0.5)
        storm.add("nvidia", reload(["nvidia"], "insmod nvidia.ko"), 0.5)
        storm.add("tsgs", unless_gone(use_nvidia))
        storm.add("virtio", reload_virtio, 0.5)
        storm.add("virtio jobs", unless_gone(use_virtio), 0.5)
        storm.run()
        self.recorded()
        print(f"# {len(self.refusals)} recorders refused", *{said.splitlines()[-1] for said in self.refusals})
        self.load_core("")
        self.sim_log()
        self.record("ring gfx; job count=50")
        self.checked_jobs(50)


class Queues(KfdTest):
    keep_attached = False

    def test_queues_come_and_go_while_the_adapter_and_its_events_do(self):
        def churn(dice):
            ending = dice.choice(["destroy", "evict; restore", "fault"])
            sh([SIM, "--script", f"create; create gpu=1 type=sdma; update queue=0 priority=3; signal; {ending}"])

        def killed(dice):
            with subprocess.Popen([SIM, "--script", "create; create thread; sleep 100000"],
                                  stdout=subprocess.DEVNULL) as victim:
                time.sleep(dice.uniform(0, 2))
                victim.kill()

        self.expected_log.append(OF_HOTPLUG)
        self.gpus("--gfx", "10", "--gpus", "2")
        # A round sets and removes the probes three times, and ftrace walks all its records for each probe.
        storm = Storm(ROUNDS // 20 or 1)
        for number in range(3):
            storm.add(f"process{number}", churn, None)
        storm.add("kills", killed)
        storm.add("events", unless_gone(flip_events))
        storm.add("hotplugs", hotplug)
        storm.add("adapter", reload(["grtrace_kfd"], "modprobe grtrace_kfd"))
        storm.run()
        sh([SIM, "--settle"])
        with self.recording():
            made = self.script("create; create gpu=1")
        self.check_same(outputs.named(self.events(), "kfd_queue_create"), made, "pid gpu_id queue_id mqd_addr")
