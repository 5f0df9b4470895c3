# SPDX-License-Identifier: GPL-2.0
"""Debian's nouveau, on channels whose hardware is a counter that the test moves."""
import errno
import json
import os
import time

from guest import adapters, sh, unload, until
from puppet import PINNED, DriverTest, Object, layouts, now, signed

DEVICE = "0000:0a:00.0"


class Channel:
    def __init__(self, puppet, device, number, context=None):
        self.puppet, self.counter, self.emit = puppet, puppet.stub(), puppet.stub()
        drm = puppet.new("nouveau_drm", dev=puppet.new("drm_device", dev=device),
                         fence=puppet.new("nouveau_fence_priv", uevent=1))
        self.fences = puppet.new("nouveau_fence_chan", emit=self.emit, read=self.counter, fence_ref=PINNED,
                                 context=context or puppet.call("dma_fence_context_alloc", 1)).lists("pending")
        self.drm = drm
        self.channel = puppet.new("nouveau_channel", chid=number, fence=self.fences).set_if_any(
            drm=drm, cli=puppet.new("nouveau_cli", drm=drm))

    def make(self, function):
        place = self.puppet.alloc(8)
        status = signed(self.puppet.call_named(function, chan=self.channel, pfence=place))
        return status or Object(self.puppet, self.puppet.read(place), "nouveau_fence").at("base")

    def pushbuf(self):
        return self.make("nouveau_fence_new")

    def finish(self, fence):
        """The interrupt's work, which also stands for any later look at the counter."""
        # As the thread that does it would, since the last interrupt.
        time.sleep(0.02)
        self.counter.returns(fence["seqno"])
        if self.fences.has("uevent_work"):
            self.puppet.call("nouveau_fence_uevent_work", self.fences.at("uevent_work"))
        else:
            self.puppet.call("nouveau_fence_wait_uevent_handler", self.fences.at("notify"))


class Nouveau(DriverTest):
    driver = "nouveau"

    def channel(self, number=3, **options):
        self.device = self.puppet.devices[0] if self.puppet.devices else self.puppet.device(DEVICE)
        return Channel(self.puppet, self.device, number, **options)

    def test_the_offsets_and_prototypes_are_the_real_modules(self):
        has = self.puppet.btf.has
        self.check_layout({
            "nouveau_fence_new(chan)": "struct nouveau_channel *",
            "nouveau_fence_new(pfence)": "struct nouveau_fence **",
            "nouveau_fence.base": "struct dma_fence", "nouveau_channel.chid": "int",
            "nouveau_channel.drm": "struct nouveau_drm *" if has("nouveau_channel.drm") else None,
            "nouveau_channel.cli": "struct nouveau_cli *" if has("nouveau_channel.cli") else None,
            "nouveau_cli.drm": "struct nouveau_drm *", "nouveau_drm.dev": "struct drm_device *",
            "drm_device.dev": "struct device *", "nouveau_drm.channel": "struct nouveau_channel *",
            "nouveau_drm.ttm.chan": "struct nouveau_channel *"})
        self.assertEqual(self.puppet.btf.prototype("nouveau_fence_new")[0], "int")

    def test_pushbufs_are_jobs_of_their_channel_also_after_a_reload(self):
        self.reload()
        self.assertEqual(adapters()["nouveau nouveau"], "attached")
        channel = self.channel()
        with self.recording():
            times, fences = [now()], []
            for _ in range(2):
                fences.append(channel.pushbuf())
                self.puppet.wait_for(fences[-1])
                times.append(now())
            for fence in fences:
                channel.finish(fence)
                times.append(now())
        first, second = jobs = self.jobs()
        self.assertEqual([(job.key, job.device, job.ring, job.pid, job.status, job.state) for job in jobs],
                         [(fence.key, DEVICE, "channel3", os.getpid(), 0, "complete") for fence in fences])
        order = [times[0], first.submit_ns, first.commit_ns, times[1], second.submit_ns, second.commit_ns,
                 times[2], first.end_ns, first.complete_ns, times[3], second.end_ns, times[4]]
        self.assertEqual(order, sorted(order))
        self.assertEqual([first.start_ns, second.start_ns], [first.commit_ns, first.end_ns])
        self.assertEqual([job.t_exec_bound for job in jobs], [None, None])

    def test_batches_channels_that_take_turns_and_buffer_moves_are_marked(self):
        channel, mover = self.channel(), self.channel(1)
        mover.drm["ttm.chan"] = mover.channel
        with self.recording():
            for first, second in (channel, channel), (channel, mover):
                fences = first.pushbuf(), second.pushbuf()
                for fence in fences:
                    self.puppet.wait_for(fence)
                second.finish(fences[1])
                first.finish(fences[first is second])
        self.assertEqual([(job.t_exec_bound, job.bound_reason, job.pid) for job in self.jobs()],
                         [("upper", "batched", os.getpid()), ("lower", "batched", os.getpid()),
                          ("upper", "shared", os.getpid()), ("upper", "shared", 0)])
        self.assertEqual(self.jobs()[-1].comm, "[kernel:move]")

    def test_a_fence_that_nobody_awaited_in_time_gives_no_execution_time(self):
        channel = self.channel()
        with self.recording():
            unawaited, late, awaited = [channel.pushbuf() for _ in range(3)]
            self.puppet.wait_for(awaited)
            channel.finish(unawaited)
            channel.counter.returns(late["seqno"])
            self.puppet.wait_for(late)
            channel.finish(awaited)
        jobs = self.jobs()
        self.assertEqual([(job.end_ns is None, job.t_exec_ns is None, job.status) for job in jobs],
                         [(True, True, 0), (True, True, 0), (False, False, 0)])
        self.assertEqual((jobs[2].start_ns, jobs[2].t_exec_bound), (jobs[2].commit_ns, "upper"))

    def test_a_channel_with_an_end_still_unnoticed_has_its_busy_time_marked_as_a_bound(self):
        channel = self.channel(9)
        fence = channel.pushbuf()
        self.addCleanup(channel.finish, fence)
        channel.counter.returns(fence["seqno"])
        frame = json.loads(sh("grtrace top -n 1 -d 100ms --format json").stdout)
        self.assertEqual([(row["utilisation_pct"], row["busy_at_most"]) for row in frame["rings"] + frame["processes"]
                          if row["ring"] == "channel9"], [(100, 1)] * 2)
        self.assertEqual(sh("grtrace top -n 1 -d 100ms").stdout.count("<=100.0%"), 2)

    def test_a_killed_channel_fails_its_jobs_and_a_failed_call_makes_none(self):
        channel = self.channel()
        with self.recording():
            fence = channel.pushbuf()
            self.puppet.wait_for(fence)
            self.puppet.call("nouveau_fence_context_kill", channel.fences, -errno.ENODEV)
            channel.emit.returns(-errno.EBUSY)
            self.assertEqual(channel.pushbuf(), -errno.EBUSY)
        self.assertEqual([(job.key, job.status, job.t_exec_ns) for job in self.jobs()],
                         [(fence.key, -errno.ENODEV, None)])

    def test_the_adapter_may_go_with_a_job_in_flight_and_come_after_its_driver(self):
        channel = self.channel()
        with self.recording():
            first = channel.pushbuf()
            unload("grtrace_nouveau")
            sh("modprobe grtrace_nouveau")
            until(lambda: layouts()["nouveau"][0] == "set", "the offsets")
            second = channel.pushbuf()
            channel.finish(second)
        self.assertEqual([(error.kind, error.key) for error in self.errors()], [("abandoned", first.key)])
        self.assertEqual([(job.key, job.complete_ns is None) for job in self.jobs()], [(first.key, True), (second.key, False)])

    def test_a_new_channel_may_take_the_fence_context_of_an_old_one(self):
        old = self.channel(3)
        new = self.channel(4, context=old.fences["context"])
        new.fences["sequence"] = 1
        with self.recording():
            for channel in old, new:
                channel.finish(channel.pushbuf())
        self.assertEqual([job.ring for job in self.jobs()], ["channel3", "channel4"])

    def test_a_job_of_the_scheduler_is_the_bridges_alone(self):
        if not self.puppet.find("nouveau:nouveau_exec_job_run"):
            self.skipTest("this nouveau does not use the scheduler")
        channel = self.channel()
        own = self.puppet.new("nouveau_sched")
        scheduler = self.scheduler("nouveau_sched", self.device, own.at("base"), own.at("entity"))
        with self.recording():
            # The two calls that EXEC makes, at its submit and when the scheduler runs it.
            hardware = channel.make("nouveau_fence_create")
            self.puppet.run_job.calls("nouveau_fence_emit", hardware)
            hardware_key = channel.fences["context"], 1
            finished = scheduler.push(hardware)
            legacy = channel.pushbuf()
            self.puppet.wait_for(legacy)
            channel.finish(legacy)
            until(lambda: self.puppet.signalled(finished), "the job to finish")
        self.assertEqual(legacy.key, (hardware_key[0], 2))
        self.assertEqual([(job.key, job.ring, job.state) for job in self.jobs()],
                         [(finished.key, "nouveau_sched", "complete"), (legacy.key, "channel3", "complete")])
        self.assertEqual([job.bound_reason for job in self.jobs()], ["shared"] * 2)
