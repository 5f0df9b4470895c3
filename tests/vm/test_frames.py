# SPDX-License-Identifier: GPL-2.0
"""kmscube on the real virtio-gpu driver, made to miss frames by a known culprit."""
import json
import os
import subprocess
import time
from pathlib import Path

import kmscube
from guest import TOP, GuestTest, sh
from outputs import named, rows

HOG_S = 0.2
# The shader's rounds that keep the host's software renderer busy for about 100 ms.
LOAD_ROUNDS = 10000
SCENES, ENOUGH_FRAMES = 5, 5
# This virtio-gpu does not wait for a frame's job before it flips, so many frames hold no job's end.
FLIPS_AT_ONCE = os.uname().release.startswith("6.1.")


def hog(cpu):
    """Takes the CPU from every ordinary thread for a moment. Returns the pid that did."""
    pid = os.fork()
    if not pid:
        try:
            Path("/proc/self/comm").write_text("hog")
            os.sched_setaffinity(0, {cpu})
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(50))
            end = time.monotonic() + HOG_S
            while time.monotonic() < end:
                pass
        finally:
            os._exit(0)
    os.waitpid(pid, 0)
    return pid


class Frames(GuestTest):
    def frames(self):
        """The display and its frames, once they have been checked against the kernel's events."""
        [display] = rows(sh("grtrace frames -i trace.dat --format csv").stdout)
        frames = rows(sh("grtrace frames -i trace.dat --format csv --table frames").stdout)
        events = self.events()
        flips = [event for event in named(events, "drm_vblank_event_delivered") if event.file != "(nil)"]
        self.assertGreater(len(flips), 20)
        self.assertEqual((display.frames, len(frames)), (len(flips), len(flips)))
        self.assertEqual(display.vblanks, len(named(events, "drm_vblank_event")))
        for frame, flip, before in zip(frames[1:], flips[1:], flips):
            frame["vblanks"] = flip.seq - before.seq
        if display.vblanks:
            self.assertAlmostEqual(display.period_ns, 1e9 / 60, delta=50_000)
        else:
            self.assertEqual((display.period_ns, display.missed), (None, None))
            self.assertEqual({(frame.missed_vblanks, frame.bound) for frame in frames}, {(None, None)})
        return display, frames[1:]

    def explain(self, frame):
        return json.loads(sh(f"grtrace explain --frame {frame.number} -i trace.dat --format json").stdout)

    def test_a_cpu_hog_is_named(self):
        cube = kmscube.start(self)
        with self.recording("--sched"):
            time.sleep(0.7)
            hog_pid = hog(1)
            time.sleep(0.5)
        display, frames = self.frames()
        switches = [event.stamp for event in named(self.events(), "sched_switch")
                    if event.cpu == 1 and hog_pid == event.prev_pid]
        # The hog ran for longest just before it last left the CPU.
        middle_ns = switches[-1] - HOG_S * 1e9 / 2
        frame = next(frame for frame in frames if frame.present_ns > middle_ns)
        self.assertGreater(frame.frame_ns, HOG_S * 1e9 * 0.7)
        self.assertIn((frame.pid, frame.comm), [(cube.pid, "kmscube")] + [(None, None)] * FLIPS_AT_ONCE)
        if display.vblanks:
            self.assertEqual((frame.bound, frame.missed_vblanks), ("cpu", frame.vblanks - 1))
        self.assertIn(f"was preempted by hog ({hog_pid})", self.explain(frame)["sentence"])

    def frames_behind(self, load, cube):
        """Records one scene. Returns the jobs that were behind the load, and the sentences of their frames."""
        # If the load comes between a frame's job and its flip, the emulator stops the whole guest.
        # So there are several tries, at different times after a vblank.
        with self.recording("--sched"):
            for step in range(8):
                time.sleep(0.2 + step * 0.002)
                print(LOAD_ROUNDS, file=load.stdin)
                load.stdout.readline()
            time.sleep(0.3)
        _, frames = self.frames()
        self.assertNotIn(load.pid, {frame.pid for frame in frames})
        jobs = [job for job in self.jobs() if job.state == "complete"]
        loads = [job for job in jobs if job.pid == load.pid]
        delayed = {job.key for job in jobs for ahead in loads
                   if job.pid == cube.pid and ahead.submit_ns < job.submit_ns < ahead.end_ns - 40_000_000}
        return delayed, [self.explain(frame)["sentence"] for frame in frames if frame.key in delayed]

    def test_a_process_that_loads_the_gpu_is_named(self):
        load = self.spawn([TOP / "tests/vm/tools/gl-load"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=1)
        self.assertIn("virgl", load.stdout.readline())
        cube = kmscube.start(self)
        delayed, said = [], []
        for _ in range(SCENES):
            keys, sentences = self.frames_behind(load, cube)
            delayed += keys
            said += sentences
            if len(said) >= ENOUGH_FRAMES:
                break
        if not FLIPS_AT_ONCE:
            self.assertEqual(len(said), len(delayed))
        # In the other frames, the stop of the whole guest outlasted the load.
        named_it = [sentence for sentence in said if f"for the jobs of gl-load ({load.pid})" in sentence]
        self.assertGreater(len(named_it), 0 if FLIPS_AT_ONCE else len(said) / 2, said)
        if self.frames()[0].vblanks:
            self.assertTrue(all("because the GPU was late" in sentence for sentence in named_it), said)
