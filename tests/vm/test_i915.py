# SPDX-License-Identifier: GPL-2.0
"""Debian's i915 from a request's creation to its retirement. The test is the back end and the engine."""
import errno
import json
import os
import re
from pathlib import Path

import btf
import controls
from guest import PARAMETERS, TEST_MODULES, adapters, sh, unload, until
from outputs import named
from puppet import PINNED, DriverTest, Object, Puppet, layouts, now

DEVICE = "0000:00:02.0"
REQUEST = "struct i915_request *"
SIGNAL_ALL = Path("/sys/module/grtrace_i915/parameters/signal_all")
VIDEO, VIRTUAL = 2, -2


def new_engine(puppet, name, method="ELSP", **values):
    device = puppet.devices[0] if puppet.devices else puppet.device(DEVICE)
    gt = puppet.new("intel_gt", submission_method=puppet.btf.constant("intel_submission_method", "INTEL_SUBMISSION_" + method))
    return puppet.new("intel_engine_cs", name=name, mask=1, gt=gt,
                      i915=puppet.new("drm_i915_private", drm__dev=device), **values)


class Context:
    def __init__(self, puppet, engine):
        self.puppet, self.engine, self.progress = puppet, engine, puppet.alloc(8)
        self.timeline = puppet.new("intel_timeline", fence_context=puppet.call("dma_fence_context_alloc", 1),
                                   hwsp_seqno=self.progress, has_initial_breadcrumb=1, pin_count=1,
                                   last_request__cb__func=puppet.symbol("i915_active_noop")).lists("requests")
        ring = puppet.new("intel_ring", vaddr=puppet.alloc(4096), size=4096, effective_size=4096, space=2048)
        self.context = puppet.new("intel_context", engine=engine, timeline=self.timeline, ring=ring, ref=PINNED,
                                  ops=puppet.new("intel_context_ops"), pin_count=PINNED,
                                  active_count=1).lists("signals")

    def add(self):
        request = Object(self.puppet, self.puppet.call("i915_request_create", self.context), "i915_request")
        request.id = request.at("fence").key
        self.puppet.call("i915_request_add", request)
        return request

    def begin(self, request):
        self.puppet.write(self.progress, request.id[1] - 1, 4)

    def end(self, request):
        self.puppet.write(self.progress, request.id[1], 4)

    def retire(self):
        head = self.timeline.at("requests")
        self.puppet.call("puppet_mutex_lock", self.timeline.at("mutex"))
        while head["next"] != head:
            assert self.puppet.call("i915_request_retire", head["next"] - self.puppet.btf.offset("i915_request.link")) & 1
        self.puppet.call("mutex_unlock", self.timeline.at("mutex"))


class I915(DriverTest):
    driver = "i915"

    def engine(self, name="rcs0", **values):
        puppet = self.puppet
        callbacks = "request_alloc submit_request emit_fini_breadcrumb add_active_request remove_active_request"
        # With its one spare request in hand, an engine keeps no other.
        return new_engine(puppet, name, request_pool=1, sched_engine=puppet.new("i915_sched_engine"),
                          breadcrumbs=puppet.call("intel_breadcrumbs_create", 0),
                          **dict.fromkeys(callbacks.split(), puppet.nothing), **values)

    def contexts(self, count, *name, **values):
        engine = self.engine(*name, **values)
        contexts = [Context(self.puppet, engine) for _ in range(count)]
        for context in contexts:
            self.addCleanup(context.retire)
        return contexts

    def awaited(self, context):
        request = context.add()
        self.puppet.wait_for(request.at("fence"))
        return request

    def as_back_end(self, function, requests):
        for request in requests:
            lock = request.follow("engine").follow("sched_engine").at("lock")
            self.puppet.call("puppet_call_locked", lock, self.puppet.symbol(function), request, irqs_off=True)

    def submit(self, *requests):
        self.as_back_end("__i915_request_submit", requests)

    def unsubmit(self, *requests):
        self.as_back_end("__i915_request_unsubmit", requests)

    def finish(self, context, request):
        """It ends, and the engine interrupts. Returns times from before and after."""
        work, before = context.engine.follow("breadcrumbs").at("irq_work"), now()
        context.end(request)
        self.puppet.call("irq_work_queue", work)
        self.puppet.call("irq_work_sync", work)
        return before, now()

    def assert_in_order(self, *times):
        self.assertEqual(list(times), sorted(times))

    def test_the_offsets_and_prototypes_are_the_real_modules(self):
        types = self.puppet.btf
        self.check_layout({
            "i915_request.fence": "struct dma_fence", "i915_request.engine": "struct intel_engine_cs *",
            "i915_request.hwsp_seqno": "unsigned int *", "intel_engine_cs.name": "char[]",
            "intel_engine_cs.uabi_class": "short unsigned int", "intel_engine_cs.uabi_instance": "short unsigned int",
            "intel_engine_cs.i915": "struct drm_i915_private *", "drm_i915_private.drm.dev": "struct device *",
            "intel_engine_cs.gt": "struct intel_gt *", "intel_gt.submission_method": "enum intel_submission_method"})
        self.assertEqual(types.offset("i915_request.fence"), 0)
        self.assertEqual([types.enumerators("intel_gt.submission_method")["INTEL_SUBMISSION_" + method]
                          for method in ("RING", "ELSP", "GUC")], [0, 1, 2])
        self.assertEqual(types.tracepoint("i915_request_add"), [REQUEST])
        self.assertEqual([types.prototype(f"__i915_request_{name}")[1:] for name in ("submit", "unsubmit", "reset")],
                         [[REQUEST], [REQUEST], [REQUEST, "_Bool"]])
        for name in "signaled", "enable_signal":
            self.assertEqual(types.tracepoint("dma_fence_" + name), ["struct dma_fence *"])

    def test_a_request_has_every_step_and_its_engines_name_also_after_a_reload(self):
        self.reload()
        self.assertEqual(adapters()["i915 i915"], "attached")
        context, = self.contexts(1, "bcs0")
        with self.recording():
            began = now()
            first, second = self.awaited(context), self.awaited(context)
            added = now()
            self.submit(first, second)
            ends = self.finish(context, first), self.finish(context, second)
        one, two = jobs = self.jobs()
        self.assertEqual([(job.key, job.device, job.ring, job.engine, job.pid, job.status, job.state) for job in jobs],
                         [(request.id, DEVICE, "bcs0", "copy", os.getpid(), 0, "complete") for request in (first, second)])
        self.assert_in_order(began, one.submit_ns, two.submit_ns, added, one.commit_ns, two.commit_ns, ends[0][0],
                             one.end_ns, one.complete_ns, ends[0][1], ends[1][0], two.end_ns, ends[1][1])
        self.assertEqual([(job.start_ns, job.start_kind) for job in jobs],
                         [(one.commit_ns, "inferred"), (one.end_ns, "inferred")])
        self.assertEqual([job.t_exec_bound for job in jobs], [None, None])

    def test_a_preempted_request_is_one_job_and_ends_after_the_one_that_overtook_it(self):
        low, high = self.contexts(2)
        with self.recording():
            slow = self.awaited(low)
            self.submit(slow)
            low.begin(slow)
            preempted = now()
            urgent = self.awaited(high)
            self.unsubmit(slow)
            self.submit(urgent, slow)
            ends = self.finish(high, urgent), self.finish(low, slow)
        first, second = jobs = self.jobs()
        self.assertEqual([job.key for job in jobs], [slow.id, urgent.id])
        self.assert_in_order(first.commit_ns, first.start_ns, preempted, second.commit_ns, second.start_ns, ends[0][0],
                             second.end_ns, ends[0][1], ends[1][0], first.end_ns, ends[1][1])
        steps = [event.event for event in self.events() if event.event.startswith("job_") and event.key == slow.id]
        self.assertEqual(steps, ["job_submit", "job_commit", "job_start", "job_end", "job_complete"])
        self.assertEqual([(job.t_exec_bound, job.bound_reason) for job in jobs], [("upper", "shared")] * 2)

    def test_a_request_that_is_taken_back_before_it_begins_starts_after_its_return(self):
        low, high = self.contexts(2)
        with self.recording():
            slow, urgent = self.awaited(low), self.awaited(high)
            self.submit(slow, urgent)
            low.begin(slow)
            self.unsubmit(urgent, slow)
            returned = now()
            self.submit(urgent, slow)
            self.finish(high, urgent)
            self.finish(low, slow)
        _, second = self.jobs()
        self.assertEqual((second.start_ns > returned, second.t_exec_bound), (True, "upper"))

    def test_with_guc_the_end_of_another_context_does_not_prove_a_request_over(self):
        own, other = self.contexts(2, method="GUC")
        with self.recording():
            unawaited, foreign = own.add(), self.awaited(other)
            self.submit(unawaited, foreign)
            self.finish(other, foreign)
            behind = self.awaited(own)
            self.submit(behind)
            self.finish(own, behind)
            own.retire()
        self.assertEqual(self.jobs()[-1].t_exec_bound, "upper")

    def test_a_virtual_engine_shares_with_those_of_its_class_which_do_not_share_with_each_other(self):
        first, second, virtual = (self.contexts(1, name, uabi_class=VIDEO, uabi_instance=instance)[0]
                                  for name, instance in (("vcs0", 0), ("vcs1", 1), ("v2x2", VIRTUAL)))
        with self.recording():
            for pair in (first, second), (first, virtual):
                requests = [self.awaited(context) for context in pair]
                self.submit(*requests)
                for context, request in zip(pair, requests):
                    self.finish(context, request)
        self.assertEqual([job.bound_reason for job in self.jobs()], [None, None, "shared", "shared"])

    def test_requests_that_take_turns_each_start_no_later_than_they_began(self):
        contexts = self.contexts(3)
        with self.recording():
            a, b, idle = requests = [self.awaited(context) for context in contexts]
            self.submit(*requests)
            contexts[0].begin(a)
            self.unsubmit(idle, b, a)
            self.submit(b, a, idle)
            b_began = now()
            contexts[1].begin(b)
            self.unsubmit(idle, a, b)
            self.submit(*requests)
            for context, request in zip(contexts, requests):
                self.finish(context, request)
        _, second, third = self.jobs()
        self.assertLess(second.start_ns, b_began)
        self.assertEqual(third.start_ns, second.end_ns)

    def test_one_interrupt_may_end_several_requests(self):
        context, = self.contexts(1)
        with self.recording():
            requests = [self.awaited(context) for _ in range(3)]
            self.submit(*requests)
            before, after = self.finish(context, requests[-1])
        jobs = self.jobs()
        self.assertEqual([job.key for job in jobs], [request.id for request in requests])
        for job in jobs:
            self.assert_in_order(job.commit_ns, job.start_ns, job.end_ns, after)
            self.assertLess(before, job.end_ns)
        # The driver signals them newest first, and any of them may have had nearly all the time.
        self.assertEqual([(job.start_ns, job.t_exec_bound) for job in jobs], [(job.commit_ns, "upper") for job in jobs])

    def test_a_request_that_nobody_awaited_in_time_has_no_end_and_the_report_says_so(self):
        context, = self.contexts(1)
        with self.recording():
            unawaited, late = context.add(), context.add()
            self.submit(unawaited, late)
            context.end(late)
            self.puppet.wait_for(late.at("fence"))
            self.finish(context, late)
            context.retire()
        self.assertEqual([(job.end_ns, job.t_exec_ns, job.status) for job in self.jobs()], [(None, None, 0)] * 2)
        self.assertIn("not seen to end: 2.", sh("grtrace report -i trace.dat").stdout)
        self.assertEqual(len(re.findall("latency<=.* bound=end_not_seen", sh("trace-cmd report").stdout)), 2)

    def test_with_guc_the_ends_of_another_context_do_not_shorten_a_request(self):
        many, one = self.contexts(2, "ccs0", method="GUC")
        with self.recording():
            order = [(context, self.awaited(context)) for context in (many, one, many)]
            self.submit(*(request for _, request in order))
            for index in 0, 2, 1:
                self.finish(*order[index])
        first, long, second = self.jobs()
        self.assertEqual([first.start_ns, long.start_ns, second.start_ns], [first.commit_ns, long.commit_ns, first.end_ns])
        self.assertEqual([job.bound_reason for job in (first, long, second)], ["shared"] * 3)

    def test_a_request_that_signals_before_its_predecessor_starts_after_the_last_end_seen(self):
        for method in "ELSP", "GUC":
            context, = self.contexts(1, method=method)
            with self.subTest(method):
                with self.recording():
                    requests = self.awaited(context), context.add(), self.awaited(context)
                    self.submit(*requests)
                    for request in requests[::2]:
                        self.finish(context, request)
                    context.retire()
                long, unawaited, short = self.jobs()
                self.assertLess(short.end_ns, unawaited.complete_ns)
                self.assertEqual((short.start_ns, long.t_exec_bound, short.t_exec_bound), (long.end_ns, None, "upper"))

    def test_the_time_on_fences_is_unknown_and_explain_blames_nothing_for_it(self):
        context, = self.contexts(1)
        with self.recording():
            done, blocked = requests = self.awaited(context), self.awaited(context)
            self.submit(done)
            self.finish(context, done)
        self.submit(blocked)
        self.finish(context, blocked)
        self.assertEqual([job.t_gpu_wait_ns for job in self.jobs()], [None, None])
        first, second = (json.loads(sh("grtrace explain %d:%d -i trace.dat --format json" % request.id).stdout)
                         for request in requests)
        self.assertEqual([first["path"][0]["reason"], second["path"][-1]["reason"]], ["unknown"] * 2)
        self.assertIn("does not tell whether a job waits for fences", str(first["warnings"]))

    def test_a_request_that_lingers_takes_no_time_from_another_process_and_all_is_marked_as_a_bound(self):
        idle, busy = self.contexts(2, "vecs3", method="GUC")
        self.addCleanup(controls.write, "aggregator_enable", 0)
        with self.recording():
            controls.write("aggregator_enable", 1)
            child = os.fork()
            if not child:
                try:
                    lingering = idle.add()
                    self.submit(lingering)
                    idle.end(lingering)
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
            request = self.awaited(busy)
            self.submit(request)
            self.finish(busy, request)
            idle.retire()
            controls.write("aggregator_enable", 0)
        jobs = self.jobs()
        self.assertEqual([job.pid for job in jobs], [child, os.getpid()])
        stats = json.loads(sh("grtrace stats --format json").stdout)
        self.assertEqual({row.get("pid"): (row["busy_ns"], row["busy_at_most"])
                          for row in stats["rings"] + stats["processes"] if row["ring"] == "vecs3"},
                         {None: (jobs[0].complete_ns - jobs[0].commit_ns, 1),
                          child: (jobs[0].complete_ns - jobs[0].commit_ns, 1),
                          os.getpid(): (jobs[1].t_exec_ns, 1)})
        self.assertEqual([bool(re.search(r"<=[\d.]+%", line)) for line in sh("grtrace stats").stdout.splitlines()
                          if "vecs3" in line], [True] * 3)
        self.assertEqual({row.get("pid"): row["latency_at_most"] for row in stats["rings"] + stats["processes"]
                          if row["ring"] == "vecs3"}, {None: 1, child: 1, os.getpid(): 0})
        self.assertRegex(sh("grtrace stats").stdout, r" vecs3 .*<=[\d.]+m?s ")
        self.assertEqual(max(window.latency_at_most for window in named(self.events(), "window")), 1)
        self.assertRegex(sh("grtrace stats --format prometheus").stdout, r'grtrace_ring_busy_at_most{.*"vecs3".*} 1\n'
                                                                          r'(?s:.*)latency_at_most{.*"vecs3".*} 1\n')
        self.assertRegex(Path("/proc/grtrace_stats").read_text(), r" <=[\d.]+ .* vecs3\n")
        self.assertEqual({window.busy_at_most for window in named(self.events(), "window")}, {1})
        self.assertEqual(controls.line_of("vecs3", "aggregator_stats", device="").busy_at_most, 1)

    def test_signal_all_gives_it_one(self):
        self.set(SIGNAL_ALL, "1", "0")
        context, = self.contexts(1)
        with self.recording():
            request = context.add()
            self.submit(request)
            before, after = self.finish(context, request)
        job, = self.jobs()
        self.assert_in_order(job.start_ns, before, job.end_ns, after)

    def test_a_reset_names_the_guilty_request_alone(self):
        contexts = self.contexts(2)
        with self.recording():
            guilty, innocent = requests = [self.awaited(context) for context in contexts]
            self.submit(*requests)
            hung = now()
            for request in requests:
                self.puppet.call("__i915_request_reset", request, request is guilty)
            reset = now()
            for context, request in zip(contexts, requests):
                self.finish(context, request)
        first, second = self.jobs()
        self.assertEqual([(job.status, job.start_ns) for job in (first, second)],
                         [(-errno.EIO, first.commit_ns), (0, first.end_ns)])
        self.assertEqual((innocent["fence.error"] - 2**32, second.t_exec_bound), (-errno.EAGAIN, "upper"))
        self.assertEqual(self.summary()["errors"]["failed"], 1)
        self.assert_in_order(hung, first.end_ns, reset)
        self.assertEqual([(error.key, error.pid, error.device) for error in self.errors() if error.kind == "reset"],
                         [(guilty.id, os.getpid(), DEVICE)])

    def test_a_request_that_hung_keeps_its_time_though_nobody_awaited_it(self):
        context, = self.contexts(1)
        with self.recording():
            request = context.add()
            self.submit(request)
            hung = now()
            self.puppet.call("__i915_request_reset", request, True)
            reset = now()
            context.end(request)
            context.retire()
        job, = self.jobs()
        self.assertEqual(job.status, -errno.EIO)
        self.assert_in_order(job.start_ns, hung, job.end_ns, reset, job.complete_ns)

    def test_a_virtual_engine_is_named_for_its_class(self):
        context, = self.contexts(1, "v2x2", uabi_class=VIDEO, uabi_instance=VIRTUAL)
        with self.recording():
            request = self.awaited(context)
            self.submit(request)
            self.finish(context, request)
        self.assertEqual([(job.ring, job.engine) for job in self.jobs()], [("vcs-virtual", "video")])


class LowLevelTracepoints(DriverTest):
    """On the stand-in, which has no BTF of its own."""
    driver = "i915"

    def setUp(self):
        super().setUp()
        self.offsets, types = layouts()["i915"][2], btf.Btf("i915")
        self.puppet.close()
        unload("i915")
        sh(["insmod", TEST_MODULES / "i915.ko"])
        self.addCleanup(unload, "i915")
        self.puppet = Puppet(types)
        until(lambda: adapters()["i915 i915"] == "declined", "the search for BTF to end")

    def give_offsets(self, load=None, leave_out=None):
        words = [f"{path}={offset}" for path, offset in self.offsets.items() if path != leave_out]
        (PARAMETERS / "layouts").write_text(" ".join([load or layouts()["i915"][1], *words]))

    def request(self, engine):
        request = self.puppet.new("i915_request", engine=engine, hwsp_seqno=self.puppet.alloc(8))
        self.puppet.call("puppet_fence_init", request.at("fence"), self.puppet.call("dma_fence_context_alloc", 1), 2)
        for function in "i915_request_add", "__i915_request_submit":
            self.puppet.call("i915:" + function, request)
        return request

    def move(self, way, request, *port, progress=None):
        if progress:
            self.puppet.write(request["hwsp_seqno"], progress, 4)
        before = now()
        self.puppet.call(f"i915:execlists_schedule_{way}", request, *port, irqs_off=True)
        return range(before, now())

    def test_the_first_port_measures_the_start_and_a_preemption_is_no_end(self):
        self.give_offsets()
        self.assertEqual(adapters()["i915 i915"], "attached")
        engine = new_engine(self.puppet, "rcs0")
        with self.recording():
            slow, behind, urgent = requests = [self.request(engine) for _ in range(3)]
            self.move("in", behind, 1)
            starts = [self.move("in", slow, 0)]
            self.move("out", slow, progress=1)
            self.move("out", behind)
            starts.append(self.move("in", urgent, 0))
            urgent_end = self.move("out", urgent, progress=2)
            self.move("in", behind, 1)
            self.move("in", slow, 0)
            ends = [self.move("out", slow, progress=2), self.move("out", behind, progress=2), urgent_end]
            for request in requests:
                self.puppet.signal(request.at("fence"))
        jobs = self.jobs()
        self.assertEqual([job.start_kind for job in jobs], ["measured", "inferred", "measured"])
        self.assertEqual([job.end_ns in end for job, end in zip(jobs, ends)], [True] * 3)
        self.assertEqual([job.start_ns in start for job, start in zip(jobs[::2], starts)], [True] * 2)
        self.assertEqual(jobs[1].start_ns, jobs[0].end_ns)
        self.assertEqual([jobs[0].t_exec_bound, jobs[2].t_exec_bound], ["upper", None])

    def test_requests_that_leave_the_port_as_one_are_bounds(self):
        self.give_offsets()
        engine = new_engine(self.puppet, "rcs0")
        with self.recording():
            earlier, last = self.request(engine), self.request(engine)
            self.move("in", last, 0, progress=-2)
            self.move("out", last, progress=2)
            for request in earlier, last:
                self.puppet.wait_for(request.at("fence"))
                self.puppet.signal(request.at("fence"))
        self.assertEqual([(job.t_exec_ns is None or job.t_exec_bound == "upper") for job in self.jobs()], [True] * 2)

    def test_with_guc_the_same_tracepoint_is_no_start(self):
        self.give_offsets()
        engine = new_engine(self.puppet, "rcs0", "GUC")
        with self.recording():
            request = self.request(engine)
            self.move("in", request, 0)
            self.puppet.wait_for(request.at("fence"))
            self.puppet.signal(request.at("fence"))
        self.assertEqual([job.start_kind for job in self.jobs()], ["inferred"])

    def test_without_all_offsets_it_declines_and_record_takes_the_stock_events(self):
        with self.assertRaises(OSError) as refusal:
            self.give_offsets(load="load=0")
        self.assertEqual(refusal.exception.errno, errno.ESTALE)
        self.assertIn("no offsets into i915's structures", sh("grtrace doctor", status=None).stdout)
        self.give_offsets(leave_out="i915_request.engine")
        self.assertRegex((PARAMETERS / "adapters").read_text(), "i915 i915 declined its BTF lacks")
        with self.recording() as recorder:
            self.request(new_engine(self.puppet, "rcs0"))
        self.assertRegex(recorder.said, "i915.*lacks")
        self.assertEqual([event.event for event in self.events() if "i915" in event.event or "job" in event.event],
                         ["i915_request_add"])
