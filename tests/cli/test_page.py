# SPDX-License-Identifier: GPL-2.0
"""The page of 'grtrace report --format html', as a file. tests/viewer/test_page.py opens it."""
import base64
import hashlib
import json
import random
import re

import outputs
import pages
import scenes
from host import HostTest

MOST_BYTES = 5_000_000
ADDRESS = re.compile(r"ffff[0-9a-f]{8}|ff11[0-9a-f]{12}|1844\d{16}", re.I)


class PageTest(HostTest):
    def page(self, inputs, before="true"):
        text = self.sh(f"{before}; grtrace report --format html -i {inputs}").stdout
        self.assertLess(len(text.encode()), MOST_BYTES)
        return pages.Page(text)


class Contents(PageTest):
    def test_only_the_sections_that_have_data_are_there(self):
        self.assertEqual(self.page("kmscube-cpu-hog.dat").sections,
                         ["findings", "timeline", "idle", "histograms", "frames", "work", "delays", "quality"])
        self.assertEqual(self.page("h100/training-10-steps.json.gz").sections[-5:],
                         ["idle", "histograms", "kernels", "work", "quality"])
        self.assertEqual(self.page("v1-ok.dat --comm nobody").sections[:2], ["findings", "warnings"])

    def test_the_findings_are_those_of_the_report(self):
        for source in "v1-hung.dat", "v2-idle.dat", "kmscube-gpu-load.dat":
            page = self.page(source)
            findings = json.loads(self.sh(f"grtrace report -i {source} --format json").stdout)["findings"]
            self.assertTrue(findings)
            for finding in findings:
                self.assertIn(finding["text"], page.texts)
                self.assertIn(finding["command"], [text.strip() for text in page.texts])

    def test_each_job_is_on_its_ring_at_the_time_that_the_csv_gives(self):
        for source in "v1-scenes.dat", "stock-7.3.dat", "v1-scenes.dat --relative":
            page = self.page(source)
            self.assertCountEqual(
                [(track["name"], piece.begin, piece.length) for track in page.tracks("job")
                 for piece in page.slices(track) if piece.length],
                [(job.ring, job.start_ns, job.t_exec_ns) for job in self.jobs(source) if job.t_exec_ns])

    def test_the_tables_have_the_cells_of_the_text_with_their_marks(self):
        text = [line.split() for line in self.sh("grtrace report -i v2-bounds.dat --by ring").stdout.splitlines()]
        rows = self.page("v2-bounds.dat").tables["Rings"][1:]
        self.assertTrue(any(cell.startswith("<=") for row in rows for cell in row))
        self.assertCountEqual(rows, text[[line[:1] for line in text].index(["DEVICE"]) + 1:])

    def test_the_late_frames_are_those_of_the_csv(self):
        page = self.page("kmscube-cpu-hog.dat")
        frames = outputs.rows(self.sh("grtrace frames -i kmscube-cpu-hog.dat --table frames --format csv").stdout)
        late = [frame for frame in frames if frame.missed_vblanks]
        self.assertTrue(late)
        self.assertCountEqual([(int(row["FRAME"]), int(row["MISSED VBLANKS"]))
                               for row in page.rows("Late frames, the worst first")],
                              [(frame.number, frame.missed_vblanks) for frame in late])
        self.assertEqual([int(tag["data-to"]) - int(tag["data-from"]) for name, tag in page.tags
                          if name == "rect" and tag.get("class") == "late"], [frame.frame_ns for frame in late])

    def test_it_is_only_for_the_full_summary(self):
        self.assertIn("leave out --by", self.sh("grtrace report -i v1-ok.dat --format html --jobs", 2).stderr)
        self.assertIn("only 'grtrace report'", self.sh("grtrace explain -i v1-ok.dat --format html", 2).stderr)


class Safety(PageTest):
    def test_it_refers_to_nothing_and_allows_only_its_own_script(self):
        page = self.page("kmscube-cpu-hog.dat")
        script = re.search(r"<script>(.*)</script>", page.source, re.S)[1]
        policy, = (tag["content"] for _, tag in page.tags if tag.get("http-equiv") == "Content-Security-Policy")
        self.assertIn("default-src 'none'", policy)
        self.assertIn(f"script-src 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}';",
                      policy)
        self.assertEqual([value for _, tag in page.tags for name, value in tag.items()
                          if name in ("src", "href") and not value.startswith("#")], [])
        self.assertNotRegex(page.source, r"url\(|@import|https?:")

    def test_names_stay_text(self):
        self.write("<b>odd.txt", pages.odd_trace())
        page = self.page("'<b>odd.txt'")
        self.assertCountEqual([row["COMM"] for row in page.rows("Processes")], pages.ODD_NAMES)
        self.assertCountEqual([owner["name"] for owner in page.data["owners"]], pages.ODD_NAMES)
        self.assertNotIn("<!--", page.source)
        self.assertEqual([name for name, _ in page.tags if name in ("script", "img")], ["script"] * 2)
        self.assertIn("<b>odd.txt\n", page.texts)

    def test_invalid_bytes_and_direction_controls_are_spelled_out(self):
        page = self.page(self.write("odd.txt", scenes.text(scenes.in_turn([1000], comm="a\udcffb\u202ec"))))
        self.assertEqual([page.rows("Processes")[0]["COMM"], page.data["owners"][0]["name"]],
                         [r"a\xffb\xe2\x80\xaec"] * 2)
        self.assertTrue(page.source.isascii())

    def test_it_has_no_address_of_a_queue_or_a_fence(self):
        self.write("fences.txt", scenes.stock_text(scenes.in_turn([1000] * 5)))
        for source in "v1-kfd", "v1-tsgs.dat", "v1-ioctls", "stock-6.12.dat", "fences.txt":
            self.assertNotRegex(self.page(source).source, ADDRESS)
        queues = outputs.rows(self.sh("grtrace queues -i v1-kfd --format csv").stdout)
        self.assertTrue(queues)
        text = self.page("v1-kfd").source
        for queue in queues:
            self.assertNotIn(str(queue.mqd_addr), text)

    def test_an_address_in_a_marker_or_a_name_is_masked(self):
        marks = ["B|7|bo ffff888104a3c000", "E|7", "fence=0xFFFFC90000123456 done", "at ff11000102345678",
                 f"obj {0xffff888104a3c000}", "frame 12 of cafe"]
        text = scenes.text(scenes.in_turn([10**6], comm="ffff888104a3c00")) + "".join(
            scenes.record(2 * scenes.SECOND + 1000 * i, "tracing_mark_write", mark)[1] for i, mark in enumerate(marks))
        page = self.page(self.write("marks.txt", text))
        self.assertNotRegex(page.source, ADDRESS)
        self.assertLessEqual({"bo [address]", "fence=[address] done", "at [address]", "obj [address]",
                              "frame 12 of cafe"}, set(page.data["strings"]))


class Size(PageTest):
    def check_many_jobs(self, padding, before="true"):
        choose = random.Random(1)
        jobs = scenes.in_turn([choose.randrange(2000, 20000) for _ in range(60000)])
        jobs[47777] = jobs[47777]._replace(status=-5)
        page = self.page(self.write("many.txt", scenes.text(jobs, steps=False) + padding), before)
        ring, = page.tracks("job")
        kept = page.slices(ring)
        self.assertEqual(len(kept) + ring["merged"], len(jobs))
        self.assertIn("slices are merged", page.source)
        self.assertEqual([piece.begin for piece in kept if piece.failed], [jobs[47777].start])
        self.assertLessEqual({job.start for job in jobs if job.end - job.start > ring["longestMerged"]},
                             {piece.begin for piece in kept})
        self.assertGreater(len(kept), 5000)
        # The failure is a finding, and the short wait of that job is at the finding's place.
        self.assertIn(jobs[47777].submit, [piece.begin for piece in page.slices(page.tracks("wait")[0])])
        self.assertAlmostEqual((page.merged_ns(ring) + sum(piece.length for piece in kept)) /
                               sum(job.end - job.start for job in jobs), 1, delta=0.005)
        return page

    def test_merged_jobs_keep_their_time_and_the_longest_and_the_failed_stay(self):
        self.assertIn("What each process's jobs waited for", self.check_many_jobs("").tables)

    def test_a_long_trace_is_not_held_in_memory(self):
        page = self.check_many_jobs(("#" * 999 + "\n") * 130000, self.within(48 << 10))
        self.assertIn("The trace is too long", page.source)

    def test_of_thousands_of_rings_the_busiest_keeps_its_row(self):
        jobs = [job for i in range(3000) for job in scenes.in_turn(
            [10**6 if i == 900 else 1000], i, scenes.SECOND + 5000 * i, ring=f"r{i}x", pid=100 + i, comm=f"p{i}")]
        page = self.page(self.write("rings.txt", scenes.text(jobs, steps=False)))
        rings = page.tracks("job")
        self.assertLess(len(rings), 70)
        self.assertIn("r900x", [ring["name"] for ring in rings])
        self.assertEqual(sum(len(page.slices(ring)) + ring["merged"] for ring in rings), len(jobs))
        self.assertLessEqual({waits["waitsFor"] for waits in page.tracks("wait") if not waits["isRest"]},
                             {ring["id"] for ring in rings})
        self.assertIn("share a row", page.source)
        self.assertIn("These are 30 of 3000 rows", page.source)

    def test_thousands_of_long_names_fit(self):
        page = self.page(self.write("long.json", pages.kernels(f"k{i}" + "<" * 4096 for i in range(3000))))
        self.assertEqual(page.rows("Top GPU kernels")[0]["NAME"][:6], "k2999<")
        self.assertGreater(len(json.dumps(page.data)), 500_000)
