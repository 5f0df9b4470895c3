# SPDX-License-Identifier: GPL-2.0
"""Debian's amdgpu, from an entry in its interrupt ring or a job's timeout on. It has no registers."""
import errno
import os
import re

import btf
from controls import read
from guest import PARAMETERS, adapters, sh, until
from outputs import named
from puppet import IN_KPROBE, PINNED, DriverTest, Object, layouts, now
from usage import stats

DEVICES = "0000:03:00.0", "0000:83:00.0"
ADEV, ENTRY = "struct amdgpu_device *", "struct amdgpu_iv_entry *"
# Clients and sources of interrupts.
END_OF_PIPE, SDMA_TRAP, VM_FAULT = (0x14, 181), (0x08, 224), (0x12, 0)
RETRY = 0x80
LOGGED = r"page starting at address (\w+)"
PASID, OWNER, ADDRESS = 32771, 4242, 0xf123_4567_8000


class Gpu:
    def __init__(self, puppet, name):
        self.puppet, self.device = puppet, puppet.device(name)
        self.adev = puppet.new("amdgpu_device", dev=self.device, ddev__dev=self.device, no_hw_access=1,
                               gfx__funcs=puppet.new("amdgpu_gfx_funcs"), kfd__init_complete=1,
                               irq__ih_funcs=puppet.new("amdgpu_ih_funcs",
                                                        decode_iv=puppet.symbol("amdgpu_ih_decode_iv_helper")))
        hub = puppet.new("amdgpu_vmhub_funcs", print_l2_protection_fault_status=puppet.nothing)
        for index in range(puppet.btf.size("amdgpu_device.vmhub") // puppet.btf.sizeof("amdgpu_vmhub")):
            self.adev.at("vmhub", index)["vmhub_funcs"] = hub

    def interrupt(self, source, ring="ih", pasid=0, data=(0, 0)):
        entry = self.puppet.alloc(32)
        for index, word in enumerate([source[0] | source[1] << 8, 0, 0, pasid, *data]):
            self.puppet.write(entry + 4 * index, word, 4)
        ih = self.adev.at("irq." + ring).set(ring=entry, rptr=0)
        self.puppet.call("amdgpu_irq_dispatch", self.adev, ih, irqs_off=True)

    def handle_faults(self, generation):
        sources = self.puppet.alloc(8)
        self.puppet.write(sources, self.puppet.new(
            "amdgpu_irq_src", funcs=self.puppet.symbol(f"gmc_{generation}_irq_funcs")))
        self.adev.at("irq.client", VM_FAULT[0])["sources"] = sources

    def fault(self, address=ADDRESS, pasid=PASID, flags=0, ring="ih"):
        self.interrupt(VM_FAULT, ring, pasid, (address >> 12 & 0xffffffff, address >> 44 | flags))

    def add_address_space(self):
        puppet = self.puppet
        task = puppet.new("amdgpu_task_info", tgid=OWNER, refcount=PINNED)
        file = puppet.new("amdgpu_fpriv", vm__task_info=task)
        pasid = puppet.call_named("amdgpu_pasid_alloc", bits=16, fpriv=file) & 0xffff
        if self.adev.has("vm_manager.pasids"):
            puppet.call("xa_store", self.adev.at("vm_manager.pasids"), pasid, file.at("vm"))
        return pasid


class Amdgpu(DriverTest):
    driver = "amdgpu"

    def setUp(self):
        super().setUp()
        self.expected_log += [*DEVICES, "amdgpu_job_timedout", "callbacks suppressed"]

    def log_faults(self, burst):
        self.set("/proc/sys/kernel/printk_ratelimit_burst", str(burst), "10")

    def test_the_offsets_and_prototypes_are_the_real_modules(self):
        types = self.puppet.btf
        self.check_layout({
            "amdgpu_device.dev": "struct device *", "amdgpu_device.irq.ih": "struct amdgpu_ih_ring",
            "amdgpu_device.irq.ih1": "struct amdgpu_ih_ring", "amdgpu_device.gpu_reset_counter": "struct ",
            "amdgpu_iv_entry.ih": "struct amdgpu_ih_ring *", "amdgpu_iv_entry.client_id": "unsigned int",
            "amdgpu_iv_entry.src_id": "unsigned int", "amdgpu_iv_entry.pasid": "unsigned int",
            "amdgpu_iv_entry.src_data": "unsigned int[]", "drm_sched_job.sched": "struct drm_gpu_scheduler *",
            "drm_sched_job.s_fence": "struct drm_sched_fence *", "drm_sched_fence.finished": "struct dma_fence",
            "amdgpu_ring.sched": "struct drm_gpu_scheduler", "amdgpu_ring.adev": ADEV, "amdgpu_task_info.tgid": "int"})
        self.assertEqual(types.offset("amdgpu_job.base"), 0)
        self.assertEqual([types.offset("amdgpu_irq." + ring) - types.offset("amdgpu_irq.ih")
                          for ring in ("ih1", "ih2", "ih_soft")],
                         [types.sizeof("amdgpu_ih_ring") * index for index in (1, 2, 3)])
        self.assertEqual(types.tracepoint("amdgpu_iv"), ["unsigned int", ENTRY])
        self.assertEqual(types.tracepoint("amdgpu_pasid_freed"), ["unsigned int"])
        self.assertEqual(types.prototype("amdgpu_vm_get_task_info_pasid"),
                         ["struct amdgpu_task_info *", ADEV, "unsigned int"])
        self.assertEqual(types.prototype("amdgpu_device_gpu_recover")[:3], ["int", ADEV, "struct amdgpu_job *"])
        self.assertEqual(types.prototype("amdgpu_job_timedout")[1:], ["struct drm_sched_job *"])
        handlers = sh(r"grep -o ' gmc_.*_process_interrupt\s' /proc/kallsyms").stdout.split()
        self.assertGreaterEqual(len(handlers), 6)
        probed = sh("cat /sys/kernel/debug/kprobes/list").stdout
        for handler in handlers:
            self.assertEqual(types.prototype(handler), ["int", ADEV, "struct amdgpu_irq_src *", ENTRY])
            self.assertIn(handler + "+", probed)

    def test_interrupts_have_their_source_and_device_also_after_a_reload(self):
        self.reload()
        self.assertEqual(adapters()["amdgpu amdgpu"], "attached")
        first, second = (Gpu(self.puppet, name) for name in DEVICES)
        with self.recording("--level", "verbose"):
            began = now()
            first.interrupt(END_OF_PIPE)
            second.interrupt(SDMA_TRAP, "ih1")
            second.interrupt(SDMA_TRAP, "ih_soft")
            first.interrupt(SDMA_TRAP, "ih2")
            ended = now()
        interrupts = named(self.events(), "irq")
        self.assertEqual([(divmod(irq.source, 256), irq.device, began < irq.time_ns < ended) for irq in interrupts],
                         [(END_OF_PIPE, DEVICES[0], True), (SDMA_TRAP, DEVICES[1], True), (SDMA_TRAP, DEVICES[0], True)])
        self.assertIn(f"device={DEVICES[1]}", sh("trace-cmd report -i trace.dat").stdout)
        with self.recording():
            first.interrupt(END_OF_PIPE)
        self.assertEqual(named(self.events(), "irq"), [])

    def test_a_fault_has_the_address_that_the_driver_logs_and_its_process(self):
        self.log_faults(1000)
        gpu = Gpu(self.puppet, DEVICES[0])
        pasid = gpu.add_address_space()
        self.addCleanup(self.puppet.call, "amdgpu_pasid_free", pasid)
        generations = [name for name in ("v9_0", "v10_0", "v11_0", "v12_0", "v12_1")
                       if self.puppet.find(f"gmc_{name}_irq_funcs")]
        earlier = len(re.findall(LOGGED, sh("dmesg").stdout))
        with self.recording():
            for index, generation in enumerate(generations):
                gpu.handle_faults(generation)
                gpu.fault(ADDRESS + (index << 12) + (generation == "v12_1") * (0x1100 << 44), pasid)
        logged = re.findall(LOGGED, sh("dmesg").stdout)[earlier:]
        self.assertEqual(len(logged), len(generations))
        self.assertEqual([(error.kind, error.status, error.pid, error.device, int(error.address, 16))
                          for error in self.errors()],
                         [("fault", -errno.EFAULT, OWNER, DEVICES[0], int(address, 16)) for address in logged])
        self.assertIn(f"address={ADDRESS:#x} device={DEVICES[0]}", sh("trace-cmd report -i trace.dat").stdout)
        sh("trace-cmd report -N -t -i trace.dat > trace.txt")
        for path in "trace.dat", "trace.txt":
            self.assertEqual(self.summary(path)["errors"]["fault"], len(logged))

    def test_a_fault_that_interrupts_another_kprobe_is_counted_as_lost(self):
        gpu = Gpu(self.puppet, DEVICES[0])
        gpu.handle_faults("v10_0")
        before = read("stats").lost_events
        gpu.fault()
        self.assertEqual(read("stats").lost_events, before)
        self.puppet.interrupt |= IN_KPROBE
        gpu.fault()
        lost = read("stats").lost_events
        self.assertGreater(lost, before)
        self.reload()
        self.assertEqual(read("stats").lost_events, lost)

    def test_a_fault_from_before_vega_has_no_address(self):
        self.expected_log.append("VM fault")
        gpu = Gpu(self.puppet, DEVICES[0])
        self.puppet.replace("amdgpu_device_rreg", 1)
        with self.recording():
            for generation in "v6_0", "v7_0", "v8_0":
                gpu.handle_faults(generation)
                gpu.fault()
        self.assertEqual([(error.kind, error.device, int(error.address, 16)) for error in self.errors()],
                         [("fault", DEVICES[0], 2**64 - 1)] * 3)

    def test_faults_that_the_driver_does_not_log_keep_their_process_until_it_goes(self):
        gpu = Gpu(self.puppet, DEVICES[0])
        pasid = gpu.add_address_space()
        gpu.handle_faults("v10_0")
        self.log_faults(1000)
        with self.recording():
            gpu.fault(pasid=pasid)
            self.puppet.replace("__printk_ratelimit")
            gpu.fault(pasid=pasid)
            gpu.fault(pasid=pasid ^ 0x1000)
            self.puppet.call("amdgpu_pasid_free", pasid)
            gpu.fault(pasid=pasid)
        self.assertEqual([error.pid for error in self.errors()], [OWNER, OWNER, -1, -1])

    def test_paging_is_no_fault_and_a_retry_that_fails_is_one(self):
        gpu = Gpu(self.puppet, DEVICES[0])
        gpu.handle_faults("v10_0")
        self.puppet.replace("amdgpu_gmc_filter_faults")
        delegate, mend = self.puppet.replace("amdgpu_irq_delegate"), self.puppet.replace("amdgpu_vm_handle_fault")
        with self.recording():
            for address, mended in (0x1000, True), (0x2000, False):
                mend.returns(mended)
                for ring in "ih", "ih_soft":
                    gpu.fault(address, flags=RETRY, ring=ring)
        self.assertEqual((delegate.count, mend.count), (2, 2))
        self.assertEqual([error.address for error in self.errors()], ["0x2000"])

    def hang(self, **callbacks):
        """A ring on the real scheduler, whose timeout handler is amdgpu's."""
        puppet = self.puppet
        self.gpu, self.hardware = Gpu(puppet, DEVICES[0]), puppet.fence()
        self.ring = puppet.new("amdgpu_ring", adev=self.gpu.adev, funcs=puppet.new("amdgpu_ring_funcs", **callbacks))
        self.queue = self.scheduler("gfx_0.0.0", self.gpu.device, self.ring.at("sched"), timedout="amdgpu_job_timedout")
        puppet.replace_if_any("amdgpu_coredump", "drm_dev_wedged_event")
        if callbacks and puppet.find("amdgpu_ring_is_reset_type_supported"):
            puppet.replace("amdgpu_ring_is_reset_type_supported", 1)

    def time_out(self):
        job = self.puppet.new("amdgpu_job")
        if job.at("hw_fence").type.endswith("*"):
            job["hw_fence"] = self.puppet.new("amdgpu_fence")
            self.puppet.fence(job.follow("hw_fence").at("base"))
        else:
            self.puppet.fence(job.at("hw_fence.base" if job.has("hw_fence.base") else "hw_fence"))
        finished = self.queue.push(self.hardware, job.at("base"))
        self.puppet.call("drm_sched_fault", self.ring.at("sched"))
        self.puppet.call("flush_work", self.ring.at("sched.work_tdr.work"))
        if not self.puppet.signalled(self.hardware):
            self.puppet.signal(self.hardware, -errno.ETIME)
        until(lambda: self.puppet.signalled(finished), "the job to finish")
        return finished.key

    def check_one_job_and_resets(self, key, statuses):
        job, = self.jobs()
        self.assertEqual((job.key, job.ring, job.state), (key, "gfx_0.0.0", "complete"))
        timeout, *resets = [error for error in self.errors() if error.kind != "failed"]
        self.assertEqual((timeout.kind, timeout.key), ("timeout", key))
        self.assertEqual([(error.kind, error.key, error.pid, error.ring_id, error.device, error.status) for error in resets],
                         [("reset", key, os.getpid(), timeout.ring_id, DEVICES[0], status) for status in statuses])

    def test_a_job_with_no_owner_is_the_kernels_only_on_a_device_of_amdgpu(self):
        puppet, types = self.puppet, btf.Btf("gpu_sched")
        self.hang()
        device = Object(puppet, self.gpu.device, "device")
        self.addCleanup(device.set, driver=0)
        amdgpu = Object(puppet, puppet.symbol("amdgpu:amdgpu_kms_pci_driver"), "pci_driver").at("driver")
        with self.recording():
            # AMDGPU_FENCE_OWNER_UNDEFINED and _VM, and a process's address space.
            for driver, owner in (0, 0), (amdgpu, 0), (amdgpu, 1), (amdgpu, self.ring):
                device["driver"] = driver
                hardware, job = puppet.fence(), puppet.new("drm_sched_job")
                puppet.run_job.returns(hardware)
                puppet.call_named("drm_sched_job_init", types, job=job, entity=self.queue.entity, credits=1, owner=owner)
                puppet.call("drm_sched_job_arm", job)
                fences = job.follow("s_fence")
                self.queue.jobs.append(job)
                puppet.call("drm_sched_entity_push_job", job)
                puppet.signal(hardware)
                until(lambda: puppet.signalled(fences.at("finished")), "the job to finish")
        self.assertEqual([job.pid or job.comm for job in self.jobs()], [os.getpid(), "[kernel]", "[kernel:vm]", os.getpid()])

    def test_killing_a_jobs_waves_is_a_reset(self):
        self.hang(soft_recovery=self.puppet.nothing)
        # The driver tries for 10 ms, which a busy host may take from it. So they die when it first looks.
        looks = self.puppet.stub(1)
        self.hardware["ops"] = self.puppet.new("dma_fence_ops", signaled=looks)
        with self.recording():
            key = self.time_out()
        self.assertEqual((looks.count, self.gpu.adev["gpu_reset_counter"]), (1, 1))
        self.check_one_job_and_resets(key, [0])

    def test_waves_that_will_not_die_on_a_chip_with_no_recovery_are_no_reset(self):
        puppet = self.puppet
        self.hang(soft_recovery=puppet.nothing)
        self.gpu.adev.set(asic_type=puppet.btf.constant("amd_asic_type", "CHIP_CARRIZO"),
                          asic_funcs=puppet.new("amdgpu_asic_funcs").set_if_any(need_full_reset=puppet.stub(1)))
        # Later drivers look at the chip only in this mode.
        if puppet.find("amdgpu_ras_is_poison_mode_supported"):
            puppet.replace("amdgpu_ras_is_poison_mode_supported", 1)
        refusals = sh("dmesg").stdout.count("GPU recovery disabled")
        with self.recording():
            key = self.time_out()
        self.assertEqual(sh("dmesg").stdout.count("GPU recovery disabled"), refusals + 1)
        self.check_one_job_and_resets(key, [])

    def test_resetting_a_ring_is_a_reset(self):
        if not self.puppet.btf.has("amdgpu_ring_funcs.reset"):
            self.skipTest("this amdgpu cannot reset a ring")
        reset = self.puppet.stub()
        self.hang(reset=reset)
        self.puppet.replace("amdgpu_fence_driver_force_completion")
        with self.recording():
            key = self.time_out()
        self.assertEqual(reset.count, 1)
        self.check_one_job_and_resets(key, [0])

    def prepare_full_reset(self, result):
        puppet, adev = self.puppet, self.gpu.adev
        adev.set(pdev=puppet.call("pci_get_device", -1, -1, 0), reset_domain=puppet.new("amdgpu_reset_domain"),
                 asic_funcs=puppet.new("amdgpu_asic_funcs", reset_method=puppet.nothing).set_if_any(
                     need_full_reset=puppet.stub(1)), delayed_init_work__work__func=puppet.nothing)
        adev.set(asic_type=puppet.btf.constant("amd_asic_type", "CHIP_IP_DISCOVERY"), ddev__driver=puppet.new("drm_driver"),
                 ddev__anon_inode=puppet.new("inode", i_mapping=puppet.new("address_space")))
        adev.lists("delayed_init_work.work.entry", "reset_work.entry", "ddev.clientlist")
        puppet.replace_if_any("amdgpu_device_pre_asic_reset", "drm_helper_resume_force_mode",
                              "amdgpu_amdkfd_clear_kfd_mapping", "drm_client_dev_suspend",
                              "amdgpu_userq_mgr_cancel_reset_work", "amdgpu_userq_pre_reset", "amdgpu_userq_post_reset")
        return puppet.replace("amdgpu_reset_perform_reset", result)

    def test_a_full_reset_is_told_once_with_its_result(self):
        self.hang()
        reset = self.prepare_full_reset(-errno.EIO)
        with self.recording():
            key = self.time_out()
        self.assertEqual(reset.count, 1)
        self.check_one_job_and_resets(key, [-errno.EIO])

    def test_a_reset_with_no_job_blames_none(self):
        self.hang()
        self.prepare_full_reset(0)
        with self.recording():
            self.puppet.call("amdgpu_device_gpu_recover", self.gpu.adev, 0, self.puppet.new("amdgpu_reset_context"))
        self.assertEqual([(error.kind, error.key, error.pid, error.status, error.device) for error in self.errors()],
                         [("reset", (0, 0), -1, 0, DEVICES[0])])

    def test_the_statistics_count_faults_timeouts_and_resets(self):
        self.hang()
        self.prepare_full_reset(0)
        self.gpu.handle_faults("v10_0")
        self.set(PARAMETERS / "level", "off", "normal")
        before = read("errors")
        for _ in range(3):
            self.gpu.fault()
        self.time_out()
        self.puppet.call("amdgpu_device_gpu_recover", self.gpu.adev, 0, self.puppet.new("amdgpu_reset_context"))
        after = stats()
        self.assertEqual({kind: count - before[kind] for kind, count in after.errors.items()},
                         {"fault": 3, "timeout": 1, "reset": 2, "xid": 0})
        self.assertFalse(after.incomplete.amdgpu)

    def test_a_timeout_with_recovery_switched_off_is_no_reset(self):
        self.hang()
        switch = self.puppet.symbol("amdgpu:amdgpu_gpu_recovery")
        self.addCleanup(self.puppet.write, switch, self.puppet.read(switch, 4), 4)
        self.puppet.write(switch, 0, 4)
        with self.recording():
            key = self.time_out()
        self.check_one_job_and_resets(key, [])

    def test_with_no_offsets_or_wrong_ones_faults_and_full_resets_are_still_told(self):
        self.hang()
        self.prepare_full_reset(0)
        self.gpu.handle_faults("v10_0")
        _, load, right = layouts()["amdgpu"]

        def give(offsets):
            (PARAMETERS / "layouts").write_text(" ".join([load, *(f"{path}={at}" for path, at in offsets.items())]))

        self.addCleanup(give, right)
        with self.recording("--level", "verbose"):
            for offsets in {}, dict.fromkeys(right, 2**24 - 1):
                give(offsets)
                self.gpu.fault()
                self.puppet.call("amdgpu_device_gpu_recover", self.gpu.adev, 0, self.puppet.new("amdgpu_reset_context"))
        fault, reset, second_fault, *_ = self.errors()
        self.assertEqual([(error.kind, error.pid, error.device, int(error.address, 16)) for error in (fault, reset)],
                         [(kind, -1, None, 2**64 - 1) for kind in ("fault", "reset")])
        self.assertEqual(second_fault.kind, "fault")
