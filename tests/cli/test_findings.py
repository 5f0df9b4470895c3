# SPDX-License-Identifier: GPL-2.0
"""The findings that open a report: what they say, when they keep quiet, and that their commands run."""
import json
import random
import re
import shlex

import displays
import kfd_scenes
import outputs
import scenes
import torch_profile
from host import HostTest
from stories import job, lost, other, text

MS = 10**6
US = 1000


def run(name, comm, ring, submit, start, end, **more):
    """A job that is committed as it starts, unless it has no wait. Times are in microseconds."""
    commit = start if more.get("waits") else submit
    return job(name, comm, ring, [US * at for at in (submit, commit, start, end, end)], **more)


def steady(count=50, first=1, at=1000):
    """Jobs of 1 ms with nothing between them."""
    return [run(f"2:{first + i}", "game", "gfx", *[at + 1000 * i] * 2, at + 1000 * (i + 1)) for i in range(count)]


def behind_hog(us):
    return [*steady(), run("4:1", "hog", "gfx", 51000, 51000, 51000 + us),
            run("2:51", "game", "gfx", 51000, 51000 + us, 52000 + us)]


class Profile(torch_profile.Profile):
    delay = 1000000


class FindingsTest(HostTest):
    def findings(self, source):
        """Text and JSON agree, and each command works as it stands."""
        found = json.loads(self.sh(f"grtrace report -i {source} --format json").stdout)["findings"]
        opening = self.sh(f"grtrace report -i {source}").stdout.partition("\n\n")[0]
        self.assertEqual(re.findall(r"\n  See: (.*)", opening), [finding["command"] for finding in found])
        self.assertEqual(opening.startswith("Nothing notable"), not found)
        self.opening = opening
        return {finding["kind"]: outputs.Row(finding, shows=self.sh(f"bash -c {shlex.quote(finding['command'])}").stdout)
                for finding in found}

    def story(self, *stories, options=""):
        return self.findings(self.write("t", text(*stories)) + options)

    def check_against_explain(self, delay):
        """The culprit and its time are a row of the table that the finding's command prints."""
        rows = self.sh(delay.command).stdout.partition("Root causes of its waits\n")[2].partition("\n\n")[0]
        time, cause = re.search(r"spent (?:up to )?(\S+) of that (.*?)(?:, and \S+ for jobs|\. |\.$)", delay.text).groups()
        pid = re.search(r"\((\d+)\)$", cause)
        kind = "job" if "jobs of" in cause else next((word for word in ("scheduler", "fence") if word in cause), "unknown")
        self.assertRegex(rows, rf"(?m)^\D*{re.escape(time)} +\S+ +{kind} +{pid[1] if pid else ''}")


class Delays(FindingsTest):
    def test_a_healthy_trace_and_a_small_delay_give_no_finding(self):
        self.assertEqual(self.story(*steady()), {})
        self.assertEqual(self.story(*behind_hog(1900)), {})
        self.assertEqual(self.findings("v1-ok.dat"), {})

    def test_the_largest_delay_names_its_culprit(self):
        [delay] = self.story(*behind_hog(30000)).values()
        self.assertEqual(delay.text, "The largest delay: job 2:51 of game (10) on gfx of card took 31.0ms, and spent 30.0ms "
                         "of that waiting for the jobs of hog (20). The median job of game took 1.00ms.")
        self.assertEqual(delay.command, "grtrace explain 2:51 -i t")

    def test_a_fence_is_followed_to_the_job_behind_it(self):
        """The game waits for the other's copy, which is 40 ms behind the hog and then takes 2 ms."""
        stories = [run("4:1", "hog", "sdma0", 1000, 1000, 42000), run("6:1", "other", "sdma0", 2000, 42000, 44000),
                   run("2:1", "game", "gfx", 2000, 44000, 45000, waits=[("6:1", 2000 * US, 44000 * US)])]
        delay = self.story(*stories, options=" --comm game")["delay"]
        self.assertIn("took 43.0ms, and spent 40.0ms of that waiting, through a fence, for the jobs of hog (20).", delay.text)
        self.check_against_explain(delay)

    def test_a_deep_queue_of_ones_own_is_no_finding_and_does_not_hide_one(self):
        queue = [run(f"4:{i + 1}", "hog", "sdma0", 1000, 1000 + 5000 * i, 6000 + 5000 * i) for i in range(20)]
        self.assertEqual(self.story(*queue), {})
        victim = run("6:1", "other", "sdma0", 93000, 101000, 102000)
        self.assertRegex(self.story(*queue, victim)["delay"].text, r"job 6:1 .* 8.00ms of that waiting for the jobs of hog")

    def test_a_wait_from_before_the_recording_is_not_blamed_on_the_scheduler(self):
        ms = 10**6
        waited = job("2:3", "game", "gfx", [ms, ms, 700 * ms, 900 * ms, 900 * ms])
        self.assertIn("Linux's GPU scheduler", self.findings(self.write("t", text(waited)))["delay"].text)
        self.assertEqual(self.findings(self.write("t", text(other(750 * ms), waited[-2:]))), {})

    def test_the_culprit_is_the_one_that_explain_names_in_recordings(self):
        for source in "v1-scenes.dat", "v1-scenes-7.3.dat":
            for victim, culprit in ("uploader", "hog"), ("consumer", "decoder"), ("viewer", "loader"), ("compositor", "batch"):
                with self.subTest(source=source, victim=victim):
                    delay = self.findings(f"{source} --comm {victim} --relative")["delay"]
                    self.assertIn(f"the jobs of {culprit} (", delay.text)
                    self.check_against_explain(delay)
        for source in "v2-bounds.dat", "v1-flight.dat", "v1-record.dat", "v1-i915-hog.dat":
            self.check_against_explain(self.findings(source)["delay"])

    def test_the_culprit_is_the_one_that_explain_names_in_random_traces(self):
        """Three contexts take turns on two rings and wait for each other, with or without lost events."""
        for seed in range(20):
            choose, at, stories, free, last = random.Random(seed), 1000, [], {"gfx": 0, "sdma0": 0}, {}
            for _ in range(300):
                at += int(choose.expovariate(1 / 3000))
                ctx, comm, ring = choose.choice([(2, "game", "gfx"), (4, "hog", "gfx"), (6, "other", "sdma0")])
                seqno, ahead, _ = last.get(ctx, (0, 0, 0))
                on = choose.choice([2, 4, 6])
                commit, waits = max(at, ahead) + 10, []
                if on != ctx and on in last and last[on][2] > commit:
                    waits = [(f"{on}:{last[on][0]}", commit * US, last[on][2] * US)]
                    commit = last[on][2] + 10
                start = max(commit, free[ring])
                free[ring] = end = start + 100 + int(choose.lognormvariate(6.5, 1.3))
                last[ctx] = seqno + 1, commit, end
                stories.append(job(f"{ctx}:{seqno + 1}", comm, ring, [US * t for t in (at, commit, start, end, end)], waits))
            with self.subTest(seed=seed):
                self.check_against_explain(self.story(*stories, *[lost(at * US)] * (seed % 2))["delay"])

    def test_too_many_jobs_in_flight_leave_the_cause_to_explain(self):
        flood = [scenes.Job(i, 1000 + i, 1000 + i, MS + 50 * US * i, MS + 50 * US * (i + 1), MS + 50 * US * (i + 1))
                 for i in range(17000)]
        self.assertEqual(self.findings(self.write("t", scenes.text(flood, steps=False))), {})
        victim = flood.pop()._replace(seqno=10**6, pid=8, comm="victim")
        delay = self.findings(self.write("t", scenes.text([*flood, victim], steps=False)))["delay"]
        self.assertRegex(delay.text, "of victim .* 851ms of that waiting, among too many jobs to name the cause here")


class Others(FindingsTest):
    def test_a_hang_comes_first_and_once_and_then_the_failed_jobs(self):
        found = self.story(*steady(), run("6:1", "other", "sdma0", 2000, 2000, 3000, status=-5),
                           job("4:1", "hog", "gfx", [51 * MS] * 3), other(1051 * MS))
        self.assertEqual(list(found), ["hang", "failed"])
        self.assertIn("Job 4:1 of hog", found["hang"].shows)
        self.assertEqual(found["failed"].text, "1 job failed: job 6:1 of other (30) on sdma0 of card, with EIO.")
        self.assertEqual(self.sh("grtrace report -i t").stdout.count("HANG"), 1)

    def test_resets_xids_and_evictions_lead_to_where_they_are_listed(self):
        self.assertIn("kind=reset", self.findings("v1-i915-reset.dat")["reset"].shows)
        fault = self.findings("v1-tsgs.dat")["fault"]
        self.assertIn("Xid 31", fault.text)
        self.assertRegex(fault.shows, r"XID.*\n.* 31 ")
        evictions = self.findings("v1-kfd")["evictions"]
        # Each of two processes was evicted once, from both GPUs.
        self.assertRegex(evictions.text, r"2 times. The longest eviction stopped trainer \(204\) for 35.5ms")
        self.assertRegex(evictions.shows, "35.5ms .* userptr")

    def test_an_eviction_that_crosses_an_end_of_the_recording_has_a_lower_bound(self):
        queue = kfd_scenes.Queue()
        restore = queue.event(3, "restore", f"{queue.owner} depth=0 evicted_ns=-1 trigger=unknown")
        for lines, seconds in (queue.evict(2), 3), (restore, 2):
            source = self.write("t", kfd_scenes.text(kfd_scenes.capture(1, 5), queue.listed(1), lines))
            self.assertRegex(self.findings(source)["evictions"].text, rf"once\. That stopped .* for at least {seconds}\.00s")
            [row] = outputs.rows(self.sh("grtrace queues -i t --table evictions --format csv").stdout)
            self.assertEqual((row.evicted_ns, row.evicted_at_least_ns), (None, seconds * 10**9))

    def test_only_a_large_loss_of_events_is_a_finding(self):
        self.assertIn("lost 5 events", self.story(*steady(20), lost(5 * MS))["lost_events"].text)
        self.assertEqual(self.story(*steady(200), lost(5 * MS)), {})
        self.assertIn("others are missing", self.opening)

    def test_processes_on_one_gpu(self):
        source = "h100/shared-gpu-hog.json.gz -i h100/shared-gpu-victim.json.gz"
        self.assertRegex(self.findings(source)["shared_gpu"].text,
                         r"^Sharing GPU 0 with python3 \(1588\) cost python3 \(1589\) about \d+ms. In turn, ")

    def test_rest_between_frames_is_no_finding_but_a_stall_is(self):
        paced = [run(f"2:{i + 1}", "game", "gfx", *[1000 + 16000 * i] * 2, 3000 + 16000 * i) for i in range(10)]
        self.assertEqual(self.story(*paced), {})
        found = self.story(*steady(), *steady(first=51, at=131000))
        self.assertRegex(found["idle"].text, "^The main cause of idle time: the GPU waited 80.0ms because .* of game had not")
        [row] = outputs.rows(self.sh("grtrace report -i t --by idle --format csv").stdout)
        self.assertEqual((row.reason, row.duration_ns), ("host", 80 * MS))
        [row] = outputs.rows(self.sh("grtrace report -i t --by idle_cause --format csv").stdout)
        self.assertEqual((row.comm, row.duration_ns), ("game", 80 * MS))

    def test_a_reason_that_markers_split_is_given_in_all(self):
        """The GPU is busy for 54.4 of 184 ms, and the steps' markers share the rest."""
        idle = self.findings("h100/training-10-steps.json.gz")["idle"]
        self.assertRegex(idle.shows, r"^.*\n *31.7ms .* step 8\n")
        self.assertRegex(idle.text,
                         r"^The main cause of idle time: the GPU waited 117ms in all because no work had been submitted\. "
                         r"The largest part, 31.7ms, was spent waiting for thread 1137 of python3, during 'step 8'\. To see .* --kernels'\.$")

    def test_the_main_cause_is_the_largest_reason_however_many_markers_split_it(self):
        """Each of 40 steps has 600 us on the host under its own marker, and a launch of 300 us."""
        profile = Profile().kernel("a", 0, 0, 1000)
        for at in range(1000, 41000, 1000):
            profile.marker(f"step {at}", at, at + 600).kernel("a", at + 600, at + 900, at + 1000)
        self.assertRegex(self.findings(torch_profile.save(self, profile))["idle"].text,
                         "^The main cause of idle time: the GPU waited 24.0ms in all because no work had been submitted")

    def test_a_long_launch_is_not_taken_at_face_value(self):
        profile = Profile().kernel("a", 0, 5, 100).kernel("a", 100, 9100, 9200)
        self.assertIn("or the GPU ran work that the inputs lack", self.findings(torch_profile.save(self, profile))["idle"].text)

    def test_a_gpu_that_is_mostly_unaccounted_for_is_not_said_to_have_no_stall(self):
        profile = Profile().kernel("a", 0, 5, 100).work("b", 99, 90000, 90010)
        self.assertEqual(self.findings(torch_profile.save(self, profile)), {})
        self.assertIn("the inputs do not tell why", self.opening)

    def test_the_late_frame_has_the_culprit_that_explain_names(self):
        for source, culprit in (("kmscube-cpu-hog.dat", "was preempted by hog (150) for 189ms."),
                                ("kmscube-gpu-load.dat", "waited 203ms for the jobs of gl-load (168).")):
            late = self.findings(source)["late_frames"]
            self.assertTrue(late.text.endswith(culprit), late.text)
            self.assertTrue(late.text.endswith(late.shows.splitlines()[0]), late.text)

    def test_a_preempted_thread_names_who_took_its_cpu(self):
        self.assertRegex(self.findings("v2-idle.dat")["idle"].text, r"of trainer was preempted by backup \(\d+\), during 'forward'")
        self.assertIn("The main cause of idle time on grtrace-sim.0: ", self.opening)

    def test_late_frames_and_the_table_of_displays(self):
        flips = displays.counts([1] * 20 + [3] + [1] * 20 + [2] + [1] * 20)
        late = self.findings(self.write("t", displays.Scene().display(flips).draw(flips).text()))["late_frames"]
        self.assertRegex(late.text, "^2 of 63 frames were late. The worst: Frame 22 on CRTC 0 took 30.0ms and missed 2 vblanks")
        self.assertEqual(late.command, "grtrace explain --frame 22 -i t")
        self.assertEqual([(row["frames"], row["missed"]) for row in self.summary("t")["displays"]], [(63, 3)])
        self.assertRegex(self.sh("grtrace report -i t").stdout, r"\nDisplays\n.*\n.* 10.0ms +fixed +63 +2 +3 ")
        self.assertNotIn("Displays", self.sh("grtrace report -i v1-ok.dat").stdout)

    def test_a_program_that_keeps_up_with_its_display_is_not_blamed_for_drawing(self):
        def findings(gap):
            flips = displays.counts([gap] * 60)
            scene = displays.Scene().display(flips)
            scene.switch(displays.at(-1), ("swapper", 0), "R", displays.APP)
            scene.switch(displays.at(flips[-1] + 2), displays.APP, "S", ("swapper", 0))
            return self.findings(self.write("t", scene.draw(flips).text()))

        self.assertEqual(findings(1), {})
        self.assertIn("was running", findings(2)["idle"].text)

    def test_without_vblanks_a_frame_of_100_ms_is_a_finding_and_a_pause_is_none(self):
        def findings(gaps):
            scene, flips = displays.Scene(), displays.counts([1] * 20 + gaps + [1] * 20)
            for vblank in flips:
                scene.event(displays.at(vblank), 0)
            for before, after in zip(flips, flips[1:]):
                scene.job(displays.at(before, 1), displays.at(after if after - before < 50 else before + 1, -2), awaited=True)
            return self.findings(self.write("t", scene.text()))

        late = findings([12] + [1] * 20 + [30])["late_frames"]
        self.assertRegex(late.text, "^2 of 63 frames took 100ms or more. The longest: Frame 43 on CRTC 0 took 300ms: job .* 297ms")
        self.assertTrue(late.text.endswith(late.shows.splitlines()[0]), late.text)
        self.assertNotIn("late_frames", findings([9] + [1] * 20 + [300]))


class Commands(FindingsTest):
    def test_the_inputs_and_the_selection_are_quoted(self):
        name = self.write("it's $HOME; \x1b`x`", text(*behind_hog(30000)))
        delay = self.findings(f"{shlex.quote(name)} --comm 'g*' --ring gfx --relative --from 40ms --clock-offset rocm=5")["delay"]
        self.assertTrue(delay.command.endswith(" --clock-offset rocm=5 --comm 'g*' --ring gfx --from 0.04 --relative"))
        self.assertIn("Job 2:51 of game", delay.shows)
        self.assertNotIn("\x1b", self.opening)

    def test_a_pipe_is_not_named_again(self):
        self.assertIn("See: grtrace explain 8:131 -i FILE\n", self.sh("cat v1-hung.dat | grtrace report -i -").stdout)

    def test_names_stay_text(self):
        stories = [run("4:1", "\x1b[2Jhog", "gfx", 1000, 1000, 9000), run("2:1", "game", "gfx", 1000, 9000, 10000)]
        self.story(*stories)
        self.assertIn(r"the jobs of \x1b[2Jhog", self.opening)
