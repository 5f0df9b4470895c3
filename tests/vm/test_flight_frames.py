# SPDX-License-Identifier: GPL-2.0
"""--on-late-frame, with kmscube on the real virtio-gpu driver. It has vblanks only on newer kernels."""
import os
import signal
import time
from pathlib import Path

import kmscube
from flight import FlightTest, files
from guest import sh, until
from outputs import named, rows

STOP_S = 0.3


class LateFrames(FlightTest):
    def stop_for_a_moment(self, cube):
        """Returns the middle of that time."""
        time.sleep(0.7)
        cube.send_signal(signal.SIGSTOP)
        time.sleep(STOP_S / 2)
        middle_ns = time.monotonic_ns()
        time.sleep(STOP_S / 2)
        cube.send_signal(signal.SIGCONT)
        return middle_ns

    def check_trigger(self, path, middle_ns):
        """Compares it with the kernel's own events of the two flips around that time."""
        [trigger], events = self.flight(path).triggers, self.events(path)
        flips = [event for event in named(events, "drm_vblank_event_delivered") if event.file != "(nil)"]
        before, late = next(pair for pair in zip(flips, flips[1:]) if pair[1].stamp > middle_ns)
        self.assertEqual((trigger.kind, trigger.crtc, trigger.ctx), ("frame", late.crtc, None))
        self.assertAlmostEqual(trigger.time_ns, late.stamp, delta=20e6)
        self.assertAlmostEqual(trigger.frame_ns, late.stamp - before.stamp, delta=20e6)
        if named(events, "drm_vblank_event"):
            # The emulator may draw only at every second or third vblank.
            self.assertIn(late.seq - before.seq - trigger.missed_vblanks, (1, 2, 3, 4))
        else:
            self.assertIsNone(trigger.missed_vblanks)
        frames = rows(sh(f"grtrace frames -i {path} --format csv --table frames").stdout)
        return frames[flips.index(late)]

    def test_a_stopped_program_gets_a_file_that_explains_that_frame(self):
        cube = kmscube.start(self)
        with self.recording("--on-late-frame=250ms") as recorder:
            middle_ns = self.stop_for_a_moment(cube)
            self.hear(recorder, "wrote trace.dat")
            cube.terminate()
        frame = self.check_trigger("trace.dat", middle_ns)
        cause = rf"Frame {frame.number} on CRTC 0 took .*kmscube \({cube.pid}\) slept .* woken by \S+ \({os.getpid()}\)"
        self.assertRegex(recorder.said, "culprit: " + cause)
        self.assertRegex(sh("grtrace explain -i trace.dat").stdout, "^" + cause)
        self.assertRegex(recorder.said, "trigger: a frame on CRTC 0 took")
        self.assertRegex(sh("grtrace report -i trace.dat").stdout, "Trigger: a frame on CRTC 0 took")

    def test_a_cpu_hog_that_freezes_the_display_is_named(self):
        cube = kmscube.start(self)
        with self.recording("--on-late-frame=500ms") as recorder:
            time.sleep(0.7)
            hog = self.spawn("taskset -c 1 chrt -f 50 sha1sum /dev/zero".split())
            # On a loaded host, starting these three programs takes most of a second.
            until(lambda: Path(f"/proc/{hog.pid}/comm").read_text() == "sha1sum\n", "the hog")
            time.sleep(0.7)
            hog.kill()
            self.hear(recorder, "triggered at")
            cube.terminate()
        self.assertEqual(files(), ["trace.dat"])
        self.assertRegex(recorder.said, rf"culprit: Frame .* preempted by sha1sum \({hog.pid}\)")

    def test_with_no_time_given_and_no_scheduler_events(self):
        cube = kmscube.start(self)
        # The emulator misses vblanks of its own. They share a file with the stop, or come before it.
        with self.recording("--on-late-frame", "--no-sched") as recorder:
            middle_ns = self.stop_for_a_moment(cube)
            time.sleep(0.5)
            cube.terminate()
        named_it = [name for name in files() for trigger in self.flight(name).triggers
                    if trigger.time_ns - trigger.frame_ns < middle_ns < trigger.time_ns]
        self.assertEqual(len(named_it), 1, recorder.said)
        self.check_trigger(named_it[0], middle_ns)
        self.assertEqual(named(self.events(named_it[0]), "sched_switch"), [])

    def test_a_console_that_is_written_to_now_and_then_gets_no_file(self):
        with self.recording("--on-late-frame") as recorder:
            sh("for i in 1 2 3 4 5 6; do echo $i > /dev/tty1; sleep 0.2; done")
            recorder.send_signal(signal.SIGUSR1)
            self.hear(recorder, "wrote trace.dat")
        self.assertTrue(named(self.events(), "drm_vblank_event_delivered"))
        self.assertEqual((files(), self.flight().triggers[0].kind), (["trace.dat"], "signal"))
