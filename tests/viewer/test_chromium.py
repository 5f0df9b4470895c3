# SPDX-License-Identifier: GPL-2.0
"""Opens exports in the viewer of chrome://tracing, and asks it what it has understood.

Debian builds Chromium without that page, but Go's sources hold the same viewer. The browser is
headless and unprivileged, is driven through pipes, and can resolve no host. Screenshots are left
in build/tests.
"""
import base64
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
import late_frames
import outputs
from host import NOBODY, TOP, HostTest

VIEWER = "/usr/share/go-1.19/src/cmd/trace/static"
PAGE = f"""<!DOCTYPE html><script src="{VIEWER}/webcomponents.min.js"></script>
<script>addEventListener('WebComponentsReady', () => window.ready = true)</script>
<link rel="import" href="{VIEWER}/trace_viewer_full.html"><body style="margin: 0"></body>"""
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
LOAD = """(async text => {
  const model = new tr.Model(), options = new tr.importer.ImportOptions();
  options.shiftWorldToZero = false;
  new tr.importer.Import(model, options).importTraces([text]);
  const view = document.createElement('tr-ui-timeline-view');
  const tracks = document.createElement('track-view-container');
  tracks.id = 'track_view_container';
  view.track_view_container = Polymer.dom(view).appendChild(tracks);
  view.style = 'width: 100vw; height: 100vh';
  document.body.appendChild(view);
  view.globalMode = true;
  view.model = model;
  while (!view.trackView_)
    await new Promise(resolve => setTimeout(resolve, 50));
  view.selectedFlowEvents.add('submit').add('dependency').add('frame');
  view.trackView_.viewport.dispatchChangeEvent();
  const ns = ms => Math.round(ms * 1e6);
  const threads = model.getAllThreads();
  await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  return {
    warnings: model.importWarnings.map(warning => warning.message),
    slices: threads.flatMap(thread => thread.sliceGroup.slices.map(slice => ({
      process: thread.parent.name, track: thread.name, cat: slice.category, name: slice.title,
      from: ns(slice.start), dur: ns(slice.duration || 0), args: slice.args,
      parent: slice.parentSlice ? slice.parentSlice.category : null}))),
    waits: threads.flatMap(thread => thread.asyncSliceGroup.slices.map(slice => ({
      job: slice.args.job, dur: ns(slice.duration), parts: slice.subSlices.map(part => part.title)}))),
    arrows: model.flowEvents.map(flow => ({name: flow.title, from: flow.startSlice.args, to: flow.endSlice.args})),
    cpus: Object.values(model.kernel.cpus).flatMap(cpu => cpu.slices.map(slice => ({
      cpu: cpu.cpuNumber, tid: slice.args.tid, from: ns(slice.start), dur: ns(slice.duration)}))),
    counters: model.getAllCounters().map(counter => counter.name)};
})(%s)"""


class Browser:
    def __init__(self, folder):
        folder.mkdir()
        folder.chmod(0o777)
        (folder / "page.html").write_text(PAGE)
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec timeout 120 chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
             "--headless", "--disable-gpu", "--disable-quic", "--disable-sync", "--disable-dev-shm-usage",
             "--remote-debugging-pipe", "--disable-background-networking", "--disable-component-update",
             "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1600,1300",
             "--allow-file-access-from-files", f"--user-data-dir={folder}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder,
            env={"HOME": str(folder), "PATH": "/usr/bin:/bin"}, **NOBODY)
        self.unread, self.number, self.session = b"", 0, {}
        target = self.call("Target.createTarget", url=(folder / "page.html").as_uri())
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def call(self, method, **params):
        self.number += 1
        request = {"id": self.number, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while True:
            while b"\0" not in self.unread:
                more = os.read(self.process.stdout.fileno(), 1 << 20)
                assert more, "Chromium has gone"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            reply = json.loads(text)
            if reply.get("id") == self.number:
                assert "error" not in reply, reply
                return reply["result"]

    def run(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def close(self):
        self.process.terminate()
        self.process.communicate()


class Chromium(HostTest):
    def view(self, source):
        text = self.sh(f"grtrace export -i {source} -o -").stdout
        browser = Browser(self.folder / "profile")
        self.addCleanup(browser.close)
        while not browser.run("window.ready"):
            time.sleep(0.1)
        seen = browser.run(LOAD % json.dumps(text))
        picture = browser.call("Page.captureScreenshot")["data"]
        (TOP / f"build/tests/{source}.png").write_bytes(base64.b64decode(picture))
        # Perfetto knows only this event for a wake-up, and this viewer only sched_wakeup.
        self.assertEqual([warning for warning in seen["warnings"] if not warning.startswith("Unknown event sched_waking ")], [])
        origin = int(json.loads(text)["otherData"]["origin_ns"])
        for piece in seen["slices"] + seen["cpus"]:
            piece["from"] += origin
        return seen

    def test_the_viewer_has_each_job_on_its_ring_and_the_arrows_between_them(self):
        seen, jobs = self.view("v1-scenes.dat"), self.jobs("v1-scenes.dat")
        ran = {f"{job.ctx}:{job.seqno}": job for job in jobs if job.start_ns}
        self.assertCountEqual(
            [(piece["process"], piece["track"], piece["from"], piece["dur"], piece["parent"])
             for piece in seen["slices"] if piece["cat"] == "job" and piece["dur"]],
            [(f"GPU {job.device}", job.ring, job.start_ns, job.t_exec_ns, None) for job in ran.values()])
        self.assertEqual({wait["job"]: wait["dur"] for wait in seen["waits"] if wait["job"] in ran},
                         {name: job.start_ns - job.submit_ns for name, job in ran.items()})
        self.assertCountEqual([(arrow["from"]["job"], "{ctx}:{seqno}".format(**arrow["to"]))
                               for arrow in seen["arrows"] if arrow["name"] == "submit"], zip(ran, ran))
        self.assertCountEqual([(arrow["from"]["comm"], arrow["to"]["comm"])
                               for arrow in seen["arrows"] if arrow["name"] == "dependency"],
                              [("uploader", "game"), ("decoder", "producer"), ("producer", "consumer"),
                               ("loader", "viewer")])
        self.assertCountEqual(seen["counters"], {f"{job.ring} depth" for job in jobs})

    def test_the_viewer_has_evictions_inside_queues_and_the_calls_of_hip(self):
        seen = self.view("v1-kfd")
        queues = outputs.rows(self.sh("grtrace queues -i v1-kfd --format csv").stdout)
        self.assertCountEqual(
            [(piece["process"], piece["track"], piece["dur"], piece["parent"])
             for piece in seen["slices"] if piece["cat"] == "eviction"],
            [(queue.comm, f"queue {queue.number}", queue.evicted_ns, "queue")
             for queue in queues if queue.evictions])
        self.assertEqual(Counter((piece["name"], piece["parent"]) for piece in seen["slices"]
                                 if piece["cat"] == "kernel"), {("gemm", "hip"): 3, ("softmax", "hip"): 2})

    def test_the_viewer_has_cpus_late_frames_and_their_jobs(self):
        seen = self.view(self.write("late-frames", late_frames.text()))
        switches = late_frames.SWITCHES
        self.assertEqual([(run["cpu"], run["tid"], run["from"], run["dur"]) for run in seen["cpus"]],
                         [(0, tid, begin, end - begin) for (begin, _, _, tid), (end, *_) in zip(switches, switches[1:]) if tid])
        self.assertEqual([(piece["name"], piece["from"] + piece["dur"]) for piece in seen["slices"] if "late" in piece["name"]],
                         [("late frame: cpu", late_frames.PREEMPTED.present), ("late frame: gpu", late_frames.HEAVY.present)])
        self.assertEqual([(arrow["from"]["seqno"], arrow["to"]["bound"]) for arrow in seen["arrows"]
                          if arrow["name"] == "frame" and arrow["to"]["missed_vblanks"]],
                         [(late_frames.PREEMPTED.job.seqno, "cpu"), (late_frames.HEAVY.job.seqno, "gpu")])
