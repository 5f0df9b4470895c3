# SPDX-License-Identifier: GPL-2.0
"""The annotator's BPF program, on the real vgem and virtio-gpu drivers."""
import errno
import os
import re
import signal
from pathlib import Path

import ioctl_lines
from guest import DEBUG_KERNEL, ADAPTERS, GuestTest, cards, loaded, sh, unload
from ioctls import GET_CAP, VERSION, VERSION_OF_32_BITS, Annotating, child_named


class Ioctls(GuestTest, Annotating):
    def test_it_has_the_calls_of_drm_devices_alone_with_no_module_of_ours(self):
        unload(*ADAPTERS, "grtrace")
        (virtio, _), *_ = before = cards()
        annotator = self.annotator("-o", "ioctls.txt")
        sh("modprobe vgem")
        self.addCleanup(sh, "rmmod vgem")
        [(vgem, _)] = set(cards()) - set(before)
        process, call = self.caller()
        # The debug kernel has no 32-bit calls.
        expected = [
            (call(virtio, VERSION), "DRM_IOCTL_VERSION", "caller"),
            (call(virtio, VERSION_OF_32_BITS, how=64 if DEBUG_KERNEL else 32), "DRM_IOCTL_VERSION", "caller"),
            (call(virtio, GET_CAP, how="thread", name="a cmd=\\\x1b\udcffé"), "DRM_IOCTL_GET_CAP",
             r"a\x20cmd=\x5c\x1b\xffé"),
            (call(virtio, 0xc0106443), "DRM_IOCTL_VIRTGPU_GETPARAM", "caller"),
            # The same number means nothing to another driver.
            (call(vgem, 0xc0106443), "0xc0106443", "caller"),
            (call(virtio, 0x649f), "0x0000649f", "caller"),
        ]
        for device, request in ("/dev/null", VERSION), ("/dev/tty1", 0x4b33), (virtio, 0x5401), (virtio, 0x4b33):
            call(device, request)
        said = self.stop(annotator, signal.SIGTERM)
        self.assertFalse(loaded("grtrace"))
        found = ioctl_lines.calls(Path("ioctls.txt").read_text())
        self.assertEqual([(one.pid, one.tid, one.comm, one.cmd, int(one.arg, 0), one.ret) for one in found],
                         [(process.pid, truth.tid, comm, cmd, truth.arg, truth.ret) for truth, cmd, comm in expected])
        self.assertEqual([one.ret for one in found[:3]], [0, 0, -errno.EINVAL])
        self.assertNotEqual(found[2].tid, process.pid)
        for one, (truth, *_) in zip(found, expected):
            self.assertTrue(truth.before_ns < one.time_ns < one.exit_ns < truth.after_ns, (one, truth))
        self.assertIn("6 entries, 6 exits, 0 dropped", said)

    def test_one_process_is_followed_to_its_end_and_every_drop_is_counted(self):
        node = cards()[0][0]
        (chosen, call), (_, call_other) = self.caller(), self.caller()
        annotator = self.annotator("-p", str(chosen.pid), "-b", "4K", "-o", "ioctls.txt")
        call_other(node, VERSION)
        thread = call(node, GET_CAP, how="thread")
        annotator.send_signal(signal.SIGSTOP)
        call(node, VERSION, count=999)
        annotator.send_signal(signal.SIGCONT)
        chosen.terminate()
        said = annotator.stderr.read()
        self.assertEqual(annotator.wait(), 0)
        text = Path("ioctls.txt").read_text()
        found, dropped = ioctl_lines.lines(text), sum(map(int, re.findall(r"^# dropped=(\d+)", text, re.M)))
        self.assertEqual({(line.pid, line.tid) for line in found}, {(chosen.pid, chosen.pid), (chosen.pid, thread.tid)})
        self.assertGreater(dropped, 0)
        self.assertEqual(len(found) + dropped, 2000)
        self.assertIn(f" {dropped} dropped", said)
        self.assertIn(f"lacks {dropped} lines", sh("grtrace timeline --cpu ioctls.txt").stderr)

    def test_in_a_pid_namespace_it_takes_that_pid_also_of_a_process_further_in(self):
        node, inside = cards()[0][0], ["unshare", "--pid", "--kill-child"]
        (outer, call), (other, call_other) = self.caller(prefix=inside * 2), self.caller(prefix=inside * 2)
        for process, its_call in (outer, call), (other, call_other):
            self.addCleanup(process.kill)
            its_call(node, VERSION)
        first = child_named(outer.pid, "ioctl-calls")
        pid = child_named(first, "ioctl-calls")
        self.assertIn(f"NSpid:\t{pid}\t2\t1\n", Path(f"/proc/{pid}/status").read_text())
        annotator = self.annotator("-p", "2", "-o", "ioctls.txt", prefix=["nsenter", "-p", "-t", str(first)])
        call_other(node, VERSION)
        call(node, VERSION, how="thread")
        os.kill(child_named(annotator.pid, "annotate"), signal.SIGINT)
        self.assertEqual(annotator.wait(120), 0)
        self.assertEqual([one.pid for one in ioctl_lines.calls(Path("ioctls.txt").read_text())], [pid])
