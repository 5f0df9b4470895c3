# SPDX-License-Identifier: GPL-2.0
"""Opens the page of 'grtrace report --format html' in Chromium, and uses it with the mouse and the
keyboard. Screenshots are left in build/tests."""
import base64
import time

from test_chromium import PAINTED, Browser

import outputs
import pages
from host import TOP, HostTest

# The policy blocks any request, and reports it as a violation.
WATCH = """window.problems = [];
addEventListener('error', event => problems.push(event.message));
addEventListener('securitypolicyviolation', event => problems.push(event.blockedURI));"""


class Page(HostTest):
    def setUp(self):
        super().setUp()
        self.browser = Browser(self.folder / "profile")
        self.addCleanup(self.browser.close)
        self.browser.call("Page.enable")
        self.browser.call("Page.addScriptToEvaluateOnNewDocument", source=WATCH)
        self.resize(1280)

    def resize(self, width):
        self.browser.call("Emulation.setDeviceMetricsOverride", width=width, height=1000, deviceScaleFactor=1,
                          mobile=False)

    def open(self, inputs):
        name = inputs.split()[0].rpartition("/")[2]
        path = self.folder / self.write(name + ".html", self.sh(f"grtrace report --format html -i {inputs}").stdout)
        self.browser.call("Page.navigate", url=path.as_uri())
        while self.browser.run("[location.href, document.readyState]") != [path.as_uri(), "complete"]:
            time.sleep(0.05)
        picture = self.browser.call("Page.captureScreenshot")["data"]
        (TOP / f"build/tests/{name}.html.png").write_bytes(base64.b64decode(picture))

    def check_clean(self):
        self.assertEqual(self.browser.run("[...problems, ...performance.getEntriesByType('resource')]"), [])

    def text(self, selector):
        self.browser.run(PAINTED)
        return self.browser.run(f"document.querySelector('{selector}').innerText")

    def shown(self):
        """The first and the last second that the timeline says it shows."""
        words = self.text(".tools span").split()
        return float(words[0]), float(words[2])

    def place(self, seconds, track):
        first, last = self.shown()
        return self.browser.run(f"""canvas.scrollIntoView(), ({{
            x: canvas.getBoundingClientRect().x + left + {(seconds - first) / (last - first)} * (width - left),
            y: canvas.getBoundingClientRect().y + lines.find(line => line.name === '{track}').y + 8}})""")

    def mouse(self, kind, place, **more):
        self.browser.call("Input.dispatchMouseEvent", type=kind, **place, **more)

    def test_each_kind_of_input_is_drawn_with_no_error_and_no_request(self):
        for inputs in ("kmscube-cpu-hog.dat", "v2-idle.dat", "v1-kfd", "v1-tsgs.dat", "v1-hung.dat", "v1-ioctls",
                       "h100/training-10-steps.json.gz",
                       "h100/shared-gpu-hog.json.gz -i h100/shared-gpu-victim.json.gz"):
            with self.subTest(inputs):
                self.open(inputs)
                first, last = self.shown()
                self.assertLess(first, last)
                self.check_clean()

    def test_the_wheel_a_drag_and_the_keys_move_the_view(self):
        self.open("kmscube-cpu-hog.dat")
        home = self.shown()
        middle, length = sum(home) / 2, home[1] - home[0]
        place = self.place(middle, "frames")
        self.mouse("mouseWheel", place, deltaX=0, deltaY=-400)
        while self.shown() == home:
            time.sleep(0.05)
        first, last = self.shown()
        self.assertAlmostEqual(last - first, length / 4, delta=length / 100)
        self.assertAlmostEqual((first + last) / 2, middle, delta=length / 100)
        further = self.place(middle + length / 16, "frames")
        self.mouse("mousePressed", further, button="left", clickCount=1)
        self.mouse("mouseMoved", place, button="left")
        self.mouse("mouseReleased", place, button="left", clickCount=1)
        self.assertAlmostEqual(self.shown()[0], first + length / 16, delta=length / 100)
        self.browser.call("Input.dispatchKeyEvent", type="keyDown", key="w")
        self.assertAlmostEqual(self.shown()[1] - self.shown()[0], length / 8, delta=length / 100)
        self.browser.call("Input.dispatchKeyEvent", type="keyDown", key="0")
        self.assertEqual(self.shown(), home)
        self.check_clean()

    def test_a_late_frame_leads_to_its_place_and_the_tooltip_there_tells_of_it(self):
        frames = outputs.rows(self.sh("grtrace frames -i kmscube-cpu-hog.dat --table frames --format csv").stdout)
        worst = max(frames, key=lambda frame: frame.missed_vblanks or 0)
        self.open("kmscube-cpu-hog.dat")
        self.browser.run("document.querySelector('#frames .jump').click()")
        first, last = self.shown()
        self.assertAlmostEqual(last - first, 3 * worst.frame_ns / 1e9, places=5)
        self.mouse("mouseMoved", self.place((worst.present_ns - worst.frame_ns / 2) / 1e9, "frames"))
        self.assertIn(f"#{worst.number} late", self.text(".tip"))
        self.assertIn(f"{(worst.present_ns - worst.frame_ns) / 1e9:.6f}", self.text(".tip"))
        self.check_clean()

    def test_odd_names_stay_text(self):
        self.open(self.write("odd.txt", pages.odd_trace()))
        for name in pages.ODD_NAMES:
            self.assertIn(name, self.text(".legend"))
            self.assertIn(name, self.text("#work"))
        for job in self.jobs("odd.txt")[::3]:
            self.mouse("mouseMoved", self.place((job.start_ns + job.end_ns) / 2e9, "gfx"))
            self.assertEqual(self.text(".tip b"), job.comm)
        self.assertEqual(self.browser.run("[document.images.length, document.scripts.length]"), [0, 2])
        self.check_clean()

    def test_a_narrow_window_needs_no_sideways_scrolling(self):
        self.resize(400)
        self.open("h100/training-10-steps.json.gz")
        self.assertLessEqual(self.browser.run("document.documentElement.scrollWidth"), 400)
