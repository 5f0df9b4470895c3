# SPDX-License-Identifier: GPL-2.0
"""The ioctls of a stock driver. The stand-in is proprietary, and has no tracepoint and no fentry call."""
import ctypes
import errno
import mmap
import os
import signal
import threading
import time
from pathlib import Path

import nvidia as nv
from guest import PARAMETERS, adapters, sh, unload
from nvidia import NvidiaTest, in_thread, load, values

STATE = "gpu engine_type engine channels timeslice_us interleave tsg_id runlist"


class Ioctls(NvidiaTest):
    def setUp(self):
        super().setUp()
        load()

    def test_a_tsg_has_all_that_the_ioctls_tell_and_no_more(self):
        with self.tracing():
            client = self.client()
            device = client.device(gpu=3)
            client.tsg(device, nv.COPY1)
            before = time.monotonic_ns()
            tsg = client.tsg(device, nv.COPY1)
            after = time.monotonic_ns()
            channels = [client.alloc(tsg, nv.AMPERE) for _ in range(3)]
            client.control(tsg, nv.SET_TIMESLICE, 5000)
            client.control(tsg, nv.SET_TIMESLICE, 0)
            client.control(tsg, nv.SET_INTERLEAVE, 2)
            token = client.control(channels[1], nv.TOKEN)
            client.control(tsg, nv.SCHEDULE, 1)
            tsg_id = client.control(tsg, nv.GET_INFO)
            client.control(tsg, nv.GET_TIMESLICE)
            client.control(tsg, nv.PREEMPT)
            client.free(channels[0])
            client.control(tsg, nv.SCHEDULE, 0)
            client.free(tsg)
        self.assertEqual((tsg_id, token), (1, 30 << 16 | 2))
        init, *_ = events = self.seen[1:]
        self.assertEqual([(row.event, row.get("op"), *values(row, STATE)) for row in events], [
            ("tsg_init", None, 3, 10, "copy", 0, -1, -1, -1, -1),
            ("tsg_work_submit", None, 3, 10, "copy", 3, 5000, 2, -1, 30),
            ("tsg_schedule", "enable", 3, 10, "copy", 3, 5000, 2, -1, 30),
            ("tsg_schedule", "update", 3, 10, "copy", 3, 5000, 2, 1, 30),
            ("tsg_schedule", "preempt", 3, 10, "copy", 3, 5000, 2, 1, 30),
            ("tsg_schedule", "disable", 3, 10, "copy", 2, 5000, 2, 1, 30),
            ("tsg_destroy", None, 3, 10, "copy", 2, 5000, 2, 1, 30)])
        self.assertEqual({values(row, "key pid comm client handle made_by via") for row in events},
                         {(init["key"], self.pid, "python3", client.handle, tsg, "program", "ioctl")})
        self.assertTrue(before <= init.time_ns - init.duration_ns < init.time_ns <= after)
        self.assertEqual(self.of("tsg_work_submit", "channel channel_id token"), [(channels[1], 2, token)])
        self.assertEqual(set(self.of("tsg_schedule", "allowed status")), {(-1, 0)})

    def test_a_tsg_ends_once_however_it_goes(self):
        with self.tracing():
            clients = [self.client() for _ in range(6)]
            devices = [client.device() for client in clients]
            vaspace = clients[2].alloc(devices[2], nv.VASPACE)
            # The same handle in each client.
            for client, device in zip(clients, devices):
                client.alloc(client.tsg(device, vaspace=vaspace, handle=0xbeef), nv.AMPERE)
            clients[5].free(0xdead)
            other = in_thread(clients[0].free, 0xbeef)
            clients[1].free(devices[1])
            clients[2].free(vaspace)
            clients[3].free(clients[3].handle)
            twin = os.dup(clients[4].fd)
            for client in clients[:5]:
                client.close()
            last = in_thread(os.close, twin)
        self.assertEqual(self.of("tsg_destroy", "client cause tid channels"), [
            (client.handle, cause, tid, 1) for client, cause, tid in
            zip(clients, ["free", "parent", "parent", "parent", "close"], [other, *[self.pid] * 3, last])])
        self.assertEqual(self.of("tsg_destroy", "key"), self.of("tsg_init", "key")[:5])

    def test_a_killed_process_keeps_its_tsgs_and_a_container_its_pid(self):
        script = ("import os, signal, nvidia as nv; c = nv.Client(); c.tsg(c.device());"
                  "print(os.readlink('/proc/self'), os.getpid(), flush=True); os.kill(os.getpid(), signal.SIGKILL)")
        with self.tracing():
            said = sh(["unshare", "--pid", "--fork", "sh", "-c", 'python3 -SB -c "$0"; exit', script],
                      status=128 + signal.SIGKILL, cwd=Path(nv.__file__).parent,
                      env={**os.environ, "PYTHONPATH": ".."}).stdout
        pid, ns_pid = map(int, said.split())
        self.assertNotEqual(pid, ns_pid)
        self.assertEqual(self.of("tsg_destroy", "pid ns_pid comm cause"), [(pid, ns_pid, "python3", "close")])

    def test_a_lone_channel_has_a_tsg_and_an_old_token_no_runlist(self):
        with self.tracing():
            client = self.client()
            channel = client.alloc(client.device(gpu=1), nv.VOLTA)
            client.control(channel, nv.CHANNEL_BIND, nv.NVDEC0)
            client.control(channel, nv.TOKEN)
            client.control(channel, nv.CHANNEL_SET_INTERLEAVE, 2)
            client.control(channel, nv.CHANNEL_SCHEDULE, 1)
            client.free(channel)
        self.assertEqual([values(row, "event handle made_by gpu channels engine runlist") for row in self.seen],
                         [("tsg_" + event, channel, "channel", 1, 1, "unknown" if event == "init" else "video", -1)
                          for event in ("init", "work_submit", "schedule", "destroy")])
        self.assertEqual([row.interleave for row in self.seen], [-1, -1, 2, 2])

    def test_the_channels_are_unknown_once_a_context_share_may_have_taken_some(self):
        with self.tracing():
            client = self.client()
            for share_first in True, False:
                tsg = client.tsg(client.device())
                share, channel = client.alloc(tsg, nv.CONTEXT_SHARE), client.alloc(tsg, nv.AMPERE)
                client.control(tsg, nv.SCHEDULE, 1)
                for handle in ([share] if share_first else [channel, share]) + [tsg]:
                    client.free(handle)
        self.assertEqual([values(row, "event channels") for row in self.seen if row.event != "tsg_init"],
                         [("tsg_schedule", 1), ("tsg_destroy", -1), ("tsg_schedule", 1), ("tsg_destroy", 0)])

    def test_a_refusal_is_an_event_only_of_the_callers_own_tsg(self):
        with self.tracing():
            client = self.client()
            tsg = client.tsg(client.device())
            channel = client.alloc(tsg, nv.AMPERE)
            child = os.fork()
            if not child:
                try:
                    stranger = nv.Client()
                    stranger.handle = client.handle
                    for handle, command in (tsg, nv.SCHEDULE), (tsg, nv.PREEMPT), (channel, nv.CHANNEL_SCHEDULE):
                        stranger.control(handle, command)
                    os._exit(stranger.status)
                finally:
                    os._exit(1)
            self.assertEqual(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), 0x23)
            client.control(tsg, nv.SCHEDULE, at=8)
        self.assertEqual(self.of("tsg_schedule", "tid op status"), [(self.pid, "unknown", 0x1e)])

    def test_one_from_before_is_told_from_its_first_use_and_joined_across_traces(self):
        with self.tracing("first.txt"):
            client = self.client()
            tsg = client.tsg(client.device(gpu=2))
            channel = client.alloc(tsg, nv.AMPERE)
        with self.tracing():
            client.control(channel, nv.TOKEN)
            client.control(tsg, nv.SET_TIMESLICE, 700)
            client.control(client.alloc(tsg, nv.AMPERE), nv.TOKEN)
            client.close()
        self.assertEqual([(row.event, bool(row["key"]), *values(row, "made_by gpu channels timeslice_us runlist"))
                          for row in self.seen],
                         [("tsg_work_submit", False, "unknown", -1, -1, -1, 3),
                          ("tsg_schedule", True, "unknown", -1, -1, 700, -1),
                          ("tsg_work_submit", True, "unknown", -1, -1, 700, 3),
                          ("tsg_destroy", True, "unknown", -1, -1, 700, 3)])
        self.assertEqual([values(row, "existing gpu timeslice_us state")
                          for row in self.queues("-i first.txt -i trace.txt").tsgs], [(0, 2, 700, "destroyed")])

    def test_every_form_of_the_request_is_understood(self):
        for version, forms in [(b"580", [(32, 28), (48, 40)]), (b"525", [(32, 24), (40, 36)]),
                               (b"515", [(32, 24), (40, 32)])]:
            unload("nvidia")
            load(version=version)
            with self.tracing():
                for form, wrapped in zip(forms, (True, False)):
                    client = self.client(form=form, wrapped=wrapped)
                    device = client.device()
                    client.tsg(device)
                    client.tsg(device, engine=0x77)
                    client.close()
            self.assertEqual(self.of("tsg_init", "engine_type status"), [(1, 0), (0x77, 0x1f)] * 2)
            self.assertEqual(self.of("tsg_destroy", "engine_type"), [(1,)] * 2)

    def test_bad_pointers_and_sizes_give_no_number(self):
        with self.tracing():
            client = self.client()
            device = client.device()
            tsg = client.tsg(device)
            client.control(tsg, nv.SCHEDULE, 1)
            for address in 0, 8, 1 << 47, 0xdead << 48, 0xffffffff81000000, 2**64 - 4:
                self.assertEqual(client.ioctl(nv.ALLOC, 48, address), errno.EFAULT)
                client.tsg(device, at=address)
                client.control(tsg, nv.SET_TIMESLICE, at=address)
            # Each would succeed, and has a status of 0, but for its size.
            for number, words in (nv.FREE, (0, tsg, 0)), (nv.CONTROL, (tsg, nv.PREEMPT, 0)), (nv.ALLOC, (device, 5, nv.TSG)):
                request = nv.buffer("IIII", client.handle, *words, size=16383)
                for size in 0, 1, 15, 24, 33, 40, 16383:
                    self.assertEqual(client.ioctl(number, size, ctypes.addressof(request)), errno.EINVAL)
            client.control(device, nv.SCHEDULE, 1)
            for value, options in (1, {"size": 4}), (2, {"flags": 4}), (2**63, {}):
                client.control(tsg, nv.SET_TIMESLICE, 900)
                client.control(tsg, nv.SET_TIMESLICE, value, **options)
        self.assertEqual(self.of("tsg_init", "status engine_type"), [(0, 1)] + [(0x1e, -1)] * 6)
        self.assertEqual(self.of("tsg_schedule", "timeslice_us"), [(-1,)] + [(900,), (-1,)] * 3)
        self.assertEqual(len(self.seen), 14)

    def test_parameters_that_vanish_during_the_call_are_unknown(self):
        with self.tracing():
            client = self.client()
            device = client.device()
            for vanish in (lambda pages: pages.close()), (lambda pages: pages.madvise(mmap.MADV_DONTNEED, 4096, 4096)):
                pages = mmap.mmap(-1, 8192, mmap.MAP_PRIVATE)
                pages[4096 + 4] = nv.COPY0
                address = ctypes.addressof(ctypes.c_char.from_buffer(pages)) + 4096 - 8
                with self.held(client.tsg, device, at=address):
                    vanish(pages)
        self.assertEqual(self.of("tsg_init", "status engine_type"), [(0, -1)] * 2)

    def test_a_handle_that_is_taken_again_before_its_free_returns(self):
        with self.tracing():
            client = self.client()
            device = client.device()
            client.tsg(device, nv.GR0, handle=7)
            with self.held(client.free, 7):
                client.tsg(device, nv.COPY0, handle=7)
            client.control(7, nv.SCHEDULE, 1)
        self.assertEqual([values(row, "event engine") for row in self.seen],
                         [("tsg_init", "graphics"), ("tsg_destroy", "graphics"), ("tsg_init", "copy"),
                          ("tsg_schedule", "copy")])

    def test_threads_that_run_at_once_keep_their_own_tsgs(self):
        def work(gpu):
            client = self.client()
            device = client.device(gpu)
            for _ in range(20):
                tsg = client.tsg(device, engine=1 + gpu, handle=7)
                client.control(client.alloc(tsg, nv.AMPERE), nv.TOKEN)
                client.free(tsg)

        threads = [threading.Thread(target=work, args=[gpu]) for gpu in range(8)]
        with self.tracing():
            for step in threading.Thread.start, threading.Thread.join:
                for thread in threads:
                    step(thread)
        self.assertEqual(len(self.seen), 3 * 160)
        self.assertCountEqual([values(row, "gpu tid runlist token_requests cause") for row in self.queues().tsgs],
                              [(gpu, thread.native_id, 3 + 3 * gpu, 1, "free") for gpu, thread in enumerate(threads)] * 20)

    def test_a_full_table_is_reported_and_recovers(self):
        unload("grtrace_nvidia")
        self.addCleanup(unload, "grtrace_nvidia")
        sh("modprobe grtrace_nvidia max_objects=16")
        with self.tracing():
            for count in 20, 14:
                client = self.client()
                device = client.device()
                for _ in range(count):
                    client.tsg(device)
                client.close()
        # A client and a device take two places.
        self.assertEqual(self.of("error", "kind"), [("tsg_overflow",)] * 6)
        self.assertEqual((len(self.of("tsg_init", "key")), len(self.of("tsg_destroy", "key"))), (34, 28))
        self.assertIn("max_objects", " ".join(self.queues().warnings))
        with self.tracing():
            client = self.client()
            tsg = client.tsg(client.device())
            for channel in [client.alloc(tsg, nv.AMPERE) for _ in range(14)]:
                client.control(tsg, nv.PREEMPT)
                client.free(channel)
        self.assertEqual(set(self.of("tsg_schedule", "channels")), {(-1,)})

    def test_no_probe_is_a_jump_that_could_outlive_the_driver(self):
        probes = Path("/sys/kernel/debug/kprobes/list")
        with self.tracing():
            for _ in range(5):
                time.sleep(0.5)
                self.assertEqual(adapters()["nvidia nvidia"], "attached")
                self.assertIn("rm_ioctl", probes.read_text())
                self.assertNotIn("OPTIMIZED", probes.read_text())
                unload("nvidia")
                load()

    def test_the_driver_and_the_adapter_come_and_go_while_tracing(self):
        def use():
            self.assertEqual(adapters()["nvidia nvidia"], "attached")
            client = self.client()
            client.tsg(client.device())
            return client

        with self.tracing():
            for kind in "open", "closed":
                use().close()
                unload("nvidia")
                self.assertEqual(adapters()["nvidia nvidia"], "absent")
                load(kind)
            client = use()
            with self.held(client.tsg, client.device()):
                unload("grtrace_nvidia")
                sh("modprobe grtrace_nvidia")
            client.close()
            use().close()
        self.assertEqual([row.event[4:] for row in self.seen], ["init", "destroy"] * 2 + ["init", "init", "destroy"])
        self.assertNotIn("nvidia", Path("/sys/kernel/debug/kprobes/list").read_text())

    def test_a_driver_that_was_there_before_the_core_is_found(self):
        unload(*(path.name for path in Path("/sys/module/grtrace/holders").iterdir()), "grtrace")
        sh("modprobe grtrace")
        self.assertEqual(adapters()["nvidia nvidia"], "ready")
        self.assertEqual("P" in Path("/sys/module/nvidia/taint").read_text(), not Path("/proc/lockdep").exists())
        said = sh("grtrace doctor", status=None).stdout
        for words in "driver 580.0.test is loaded", "only if its program sets or asks", "only in dmesg":
            self.assertIn(words, said)

    def test_only_their_own_bit_hides_the_events(self):
        self.addCleanup((PARAMETERS / "config").write_text, "filter_events=all filter_pid=any sample=100 level=normal")
        with self.tracing():
            client = self.client()
            device = client.device()
            for engine, settings in enumerate(["filter_pid=1 sample=0 level=summary", "filter_events=kfd",
                                               "filter_events=tsg", "level=off"], 1):
                (PARAMETERS / "config").write_text(settings)
                client.tsg(device, engine)
        self.assertEqual(self.of("tsg_init", "engine_type"), [(1,), (3,)])
