# SPDX-License-Identifier: GPL-2.0
"""gpu-ftrace --ctf on the real /dev/kfd, and where it takes root to set the scene."""
import errno
import os
import re
import shutil
from pathlib import Path

import outputs
from guest import TOP, sh
from kfd import SIM, KfdTest
from traces import Trace, args

# Python's own threads and ioctl(), on a descriptor that is then closed and used again.
IOCTLS = """
import ctypes, fcntl, os, struct, threading
kfd, libc = os.open("/dev/kfd", os.O_RDWR), ctypes.CDLL(None)
def work():
    for _ in range(100):
        version = fcntl.ioctl(kfd, 0x80084b01, bytes(8))
    os.write(1, b"%d %d %d\\n" % (threading.get_native_id(), *struct.unpack("II", version)))
threads = [threading.Thread(target=work) for _ in range(3)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
libc.ioctl(kfd, ctypes.c_ulong(0xc0084b03), struct.pack("II", 777, 0))
libc.ioctl(kfd, ctypes.c_ulong(0xc0084b03), 8)
libc.ioctl(kfd, ctypes.c_ulong(0xc0084b7f), bytes(8))
os.dup2(os.open("/dev/null", os.O_RDWR), kfd)
libc.ioctl(kfd, ctypes.c_ulong(0x80084b01), bytes(8))
"""


class Ctf(KfdTest):
    def setUp(self):
        super().setUp()
        # The tree may be closed to other users.
        shutil.copytree(TOP / "build/plugins/rocm", "bin/plugins/rocm")
        shutil.copy(TOP / "build/plugins/grtrace-ctf", "bin/plugins")
        shutil.copytree(TOP / "build/tests/rocm", "rocm")
        for tool in "build/grtrace", "scripts/gpu-ftrace":
            shutil.copy(TOP / tool, "bin")
        self.folder.chmod(0o777)

    def as_nobody(self, command, before="", **options):
        return sh(f"{before} setpriv --reuid 65534 --regid 65534 --clear-groups bin/gpu-ftrace {command}",
                  **options)

    def test_ioctls_and_the_kernels_events_share_a_clock(self):
        self.gpus()
        sh(f"gpu-ftrace --kfd-trace --no-sched -o out -- sh -c \"{SIM} --script "
           "'create; create; update priority=12; destroy' >truth.csv\"")
        trace, truths = Trace("out/CTF_trace"), outputs.rows(Path("truth.csv").read_text())
        creates, events = trace.named("AMDKFD_IOC_CREATE_QUEUE"), self.kfd("out/trace.dat")("queue_create")
        self.assertEqual((len(creates), len(events)), (2, 2))
        for call, event, truth in zip(creates, events, truths):
            order = [truth.before_ns, call.ns, event.time_ns - event.duration_ns, event.time_ns,
                     call.end_ns, truth.after_ns]
            self.assertEqual(order, sorted(order))
            given = args(call)
            self.assertEqual(
                (call.pid, call.retval, int(given["queue_id"]), given["ring_base_address"], int(given["gpu_id"])),
                (event.pid, "0", event.queue_id, event.ring_base, event.gpu_id))
        update, = trace.named("AMDKFD_IOC_UPDATE_QUEUE")
        self.assertEqual(args(update)["queue_priority"], "12")
        self.assertIn("AMDKFD_IOC_CREATE_QUEUE", Path("out/timeline.txt").read_text())
        for name in "report", "queues", "timeline":
            self.assertEqual(outputs.without_inputs(Path(f"out/{name}.txt").read_text()),
                             outputs.apart_from_folder(sh(f"grtrace {name} -i out").stdout), name)

    def test_with_root_kernels_and_kfd_events_share_a_clock(self):
        self.gpus()
        Path("work").write_text("-900000000 -902000000 0 0 saxpy\n")
        done = sh(f"gpu-ftrace --kernels -o out -- sh -c \"{SIM} --script 'create; destroy' >truth.csv; "
                  f"LD_LIBRARY_PATH=rocm/6.3 rocm/program device <work >/dev/null; {SIM} --script create >/dev/null\"")
        first, second = self.kfd("out/trace.dat")("queue_create")
        job, = outputs.rows(sh("grtrace report -i out --jobs --format csv").stdout)
        self.assertEqual((job.name, job.t_exec_ns), ("saxpy", 2 * 10**6))
        self.assertTrue(first.time_ns < job.submit_ns < second.time_ns)
        self.assertEqual(sorted(os.listdir("out")),
                         ["CTF_trace", "ftrace.txt", "machine.txt", "queues.txt", "report.html", "report.txt", "trace.dat"])
        self.assertEqual(outputs.without_inputs(Path("out/report.txt").read_text()),
                         outputs.apart_from_folder(sh("grtrace report -i out").stdout))
        self.assertIn("saxpy", done.stdout)

    def test_threads_failures_and_bad_pointers_without_root(self):
        self.gpus()
        self.addCleanup(os.chmod, "/dev/kfd", os.stat("/dev/kfd").st_mode)
        os.chmod("/dev/kfd", 0o666)
        self.expected_log.append("Queue id does not match")
        Path("ioctls.py").write_text(IOCTLS)
        done = self.as_nobody("--kfd-trace -o out -- /usr/bin/python3 ioctls.py")
        trace = Trace("out")
        self.assertEqual(len(trace.calls), 303)
        for tid, major, minor in map(str.split, done.stdout.splitlines()):
            self.assertEqual([(call.name, call.args, call.retval) for call in trace.calls if call.tid == int(tid)],
                             [("AMDKFD_IOC_GET_VERSION", f"fd=3, major_version={major}, minor_version={minor}", "0")] * 100)
            self.assertTrue(Path(f"out/CTF_trace/{trace.calls[0].pid}_kfd_api_{tid}_0").exists())
        self.assertEqual([(call.name, call.args) for call in trace.calls[-3:]],
                         [("AMDKFD_IOC_DESTROY_QUEUE", "fd=3, queue_id=777"), ("AMDKFD_IOC_DESTROY_QUEUE", "fd=3"),
                          ("AMDKFD_IOC_UNKNOWN", "fd=3, request=0xc0084b7f")])
        self.assertEqual([-int(call.retval) for call in trace.calls[-3:-1]], [errno.EINVAL, errno.EFAULT])

    def test_the_real_runtime_reaches_the_real_driver(self):
        self.gpus()
        done = sh("gpu-ftrace --ctf -o out -- rocm/program threads=5")
        trace = Trace("out/CTF_trace")
        self.assertEqual(len(trace.named("hipMemset")), 20, done.stderr)
        inner, outer = trace.named("AMDKFD_IOC_GET_VERSION")[0], trace.named("hsa_init")[0]
        self.assertTrue(inner.tid == outer.tid and outer.ns < inner.ns < inner.end_ns < outer.end_ns)

    def test_a_full_disk_drops_and_counts_and_the_program_goes_on(self):
        os.mkdir("small")
        self.mount("-t tmpfs -o size=400k,mode=777 none", self.folder / "small")
        done = self.as_nobody("--hsa-trace -o small/out -- rocm/program calls=10000 exec calls=3000 state")
        self.assertIn("Threads", done.stdout)
        said = int(re.search(r"(\d+) events were dropped: No space left on device", done.stderr)[1])
        trace = Trace("small/out", drops=True)
        self.assertEqual(2 * len(trace.calls) + said, 26000)
        self.assertTrue(len(trace.calls) > 1000 and 0 < trace.dropped <= said)

    def test_a_full_spool_only_slows_it(self):
        self.mount("-t tmpfs -o size=4k,mode=1777 none", "/dev/shm")
        self.as_nobody("--hsa-trace -o out -- rocm/program calls=100 die=9", status=137)
        self.assertEqual((len(Trace("out").calls), os.listdir("/dev/shm")), (100, []))

    def test_activity_after_a_suspend_is_on_the_monotonic_clock(self):
        self.as_nobody("--hsa-trace -o out -- rocm/program copies=1",
                       "LD_LIBRARY_PATH=rocm/hsa unshare --time --boottime 5000")
        trace = Trace("out")
        (wait,), (copy,) = trace.named("hsa_signal_wait_scacquire"), trace.named("hsa_activity")
        self.assertTrue(wait.ns - 10**6 < copy.ns < wait.end_ns + 10**6)
        offset = re.search(r"boot_minus_mono_ns = (\d+)", Path("out/CTF_trace/metadata").read_text())
        self.assertAlmostEqual(int(offset[1]), 5000 * 10**9, delta=10**6)

    def test_a_setuid_child_runs_untraced(self):
        os.mkdir("suid")
        self.mount("-t tmpfs none", self.folder / "suid")
        shutil.copy("rocm/program", "suid")
        os.chmod("suid/program", 0o4755)
        done = self.as_nobody("--ctf -o out -- sh -c 'suid/program calls=5 && rocm/program calls=2'")
        self.assertEqual((len(Trace("out").calls), done.stderr), (2, "gpu-ftrace: results are in out\n"))

    def test_under_sudo_the_user_runs_it_and_owns_it_even_with_no_tracefs(self):
        hidden = "unshare -m sh -c 'mount -t tmpfs none /sys/kernel && exec \"$@\"' - setpriv --bounding-set -sys_admin"
        for folder, before in ("both", ""), ("alone", hidden):
            done = sh(f"SUDO_UID=65534 {before} bin/gpu-ftrace --ctf -o {folder} -- "
                      "sh -c 'id -u >>ran; rocm/program calls=3; exit 4'", status=4)
            self.assertEqual(len(Trace(folder + "/CTF_trace").calls), 3)
            self.assertEqual((Path(folder, "trace.dat").exists(), "without Linux's events" in done.stderr),
                             (not before, bool(before)))
            self.assertEqual({path.stat().st_uid for path in Path(folder).rglob("*")}, {65534})
        self.assertEqual(Path("ran").read_text(), "65534\n" * 2)
