// SPDX-License-Identifier: GPL-2.0
/* amdgpu's own rings: the kernel compute queues, and the KIQ and MES rings that map them. */
#include <drm/amdgpu_drm.h>

#include "kfd_sim.h"

#define PIPES 4
#define QUEUES_PER_PIPE 8
#define MAX_SUBMISSION_DWORDS 1024
#define NORMAL_PRIORITY 1
#define WRITEBACK_SLOTS 256
#define WRITEBACK_SLOT_BYTES 32

/* Doorbells, in 64-bit slots. */
#define DOORBELLS_PER_XCC 32
#define DOORBELL_KIQ 0
#define DOORBELL_KCQ 3
#define DOORBELL_MES 11

static int ring_init(struct kfd_sim_gpu *gpu, void *ring, const void *funcs, u32 xcc, u32 slot)
{
	kfd_sim_point(ring, RING "funcs", funcs);
	kfd_sim_set(ring, RING "no_scheduler", true);
	kfd_sim_set(ring, RING "use_doorbell", true);
	kfd_sim_set(ring, RING "doorbell_index", (xcc * DOORBELLS_PER_XCC + slot) * 2);
	kfd_sim_set_if_any(ring, RING "xcc_id", xcc);
	return kfd_sim_driver_error() ?:
		       (int)kfd_sim_call("amdgpu_ring_init", gpu->adev, ring, MAX_SUBMISSION_DWORDS,
					 NULL, 0, NORMAL_PRIORITY, NULL);
}

static int feed_init(struct kfd_sim_gpu *gpu, void *ring, const void *funcs, int kind, u32 xcc,
		     u32 slot)
{
	u32 *writeback = kfd_sim_pointer(gpu->adev, ADEV "wb.wb");
	int err = ring_init(gpu, ring, funcs, xcc, slot);

	if (err)
		return err;
	gpu->feeds[gpu->feed_count++] = (struct kfd_sim_feed){
		.kind = kind,
		.xcc = xcc,
		.ring = kfd_sim_pointer(ring, RING "ring"),
		.dwords = kfd_sim_get(ring, RING "ring_size") / 4,
		.rptr_report = writeback + kfd_sim_get(ring, RING "rptr_offs"),
		.doorbell = kfd_sim_get(ring, RING "doorbell_index"),
	};
	kfd_sim_set(ring, RING "sched.ready", true);
	return 0;
}

static int kiq_init(struct kfd_sim_gpu *gpu, u32 xcc)
{
	void *kiq = kfd_sim_nth(gpu->adev, ADEV "gfx.kiq", xcc);
	void *ring = kfd_sim_at(kiq, "amdgpu_kiq.ring");
	const char *gfx = gpu->model->gfx;

	kfd_sim_point(kiq, "amdgpu_kiq.pmf", kfd_sim_symbol("%s_kiq_pm4_funcs", gfx));
	kfd_sim_set(ring, RING "me", 2);
	kfd_sim_set(ring, RING "pipe", 1);
	snprintf(kfd_sim_at(ring, RING "name"), kfd_sim_sizeof(RING "name"), "kiq_%u.2.1.0", xcc);
	return feed_init(gpu, ring, kfd_sim_symbol("%s_ring_funcs_kiq", gfx), KFD_SIM_KIQ, xcc,
			 DOORBELL_KIQ);
}

static int mes_init(struct kfd_sim_gpu *gpu)
{
	/* API version 2, and a firmware too old to be asked to suspend all its queues. */
	const u32 version = 2 << 12 | 0x50;
	bool unified = gpu->model->gc[0] >= 12;
	const char *mes = gpu->model->mes;
	void *adev = gpu->adev;
	int pipe, err = 0;

	kfd_sim_set(adev, ADEV "enable_mes", true);
	kfd_sim_set_if_any(adev, ADEV "enable_uni_mes", unified);
	kfd_sim_set_if_any(adev, ADEV "mes.enable_legacy_queue_map", true);
	kfd_sim_point(adev, ADEV "mes.adev", adev);
	kfd_sim_point(adev, ADEV "mes.funcs", kfd_sim_symbol("%s_funcs", mes));
	kfd_sim_set(adev, ADEV "mes.sched_version", version);
	kfd_sim_set(adev, ADEV "mes.kiq_version", version);
	mutex_init((struct mutex *)kfd_sim_at(adev, ADEV "mes.mutex_hidden"));
	if (kfd_sim_has(ADEV "mes.max_doorbell_slices")) {
		ida_init(kfd_sim_at(adev, ADEV "mes.doorbell_ida"));
		kfd_sim_set(adev, ADEV "mes.max_doorbell_slices", KFD_SIM_BAR_BYTES / SZ_8K);
	}
	for (pipe = 0; pipe < (unified ? 2 : 1) && !err; pipe++) {
		void *ring = kfd_sim_nth(adev, ADEV "mes.ring", pipe);

		kfd_sim_set(ring, RING "me", 3);
		kfd_sim_set(ring, RING "pipe", pipe);
		snprintf(kfd_sim_at(ring, RING "name"), kfd_sim_sizeof(RING "name"), "mes_3.%d.0",
			 pipe);
		err = feed_init(gpu, ring, kfd_sim_symbol("%s_ring_funcs", mes), KFD_SIM_MES, 0,
				DOORBELL_MES + pipe);
	}
	return err;
}

/* The compiler's clones differ only in returning nothing. */
static kfd_sim_function find_mqd_init(const struct kfd_sim_model *model)
{
	if (model->mqd_init)
		return kfd_sim_find_symbol(model->mqd_init, NULL) ?:
			       kfd_sim_symbol("%s.isra.0", model->mqd_init);
	if (kfd_sim_has(ADEV "mqds"))
		return kfd_sim_symbol("amdgpu_ring_init_mqd");
	return kfd_sim_symbol("%s_compute_mqd_init.isra.0", model->gfx);
}

static int kcq_mqd_init(struct kfd_sim_gpu *gpu, void *ring, u32 xcc)
{
	size_t size = kfd_sim_sizeof(gpu->model->mqd_init ? "v9_mqd_allocation" : "v9_mqd");
	void *bo = kfd_sim_bo_create(gpu, size, kfd_sim_at(ring, RING "mqd_gpu_addr"),
				     kfd_sim_at(ring, RING "mqd_ptr"));

	if (!bo)
		return -ENOMEM;
	kfd_sim_point(ring, RING "mqd_obj", bo);
	kfd_sim_set_if_any(ring, RING "mqd_size", size);
	find_mqd_init(gpu->model)(ring, xcc);
	/* Drivers from the time of in-kernel MES queues unmap the MQD once they have filled it. */
	if (kfd_sim_has(RING "is_mes_queue"))
		kfd_sim_point(ring, RING "mqd_ptr", NULL);
	return 0;
}

static int kcq_init(struct kfd_sim_gpu *gpu, const void *funcs, u32 xcc, u32 index)
{
	void *ring = kfd_sim_nth(gpu->adev, ADEV "gfx.compute_ring", xcc * KFD_SIM_KCQS + index);
	char *name = kfd_sim_at(ring, RING "name");
	size_t size = kfd_sim_sizeof(RING "name");
	u32 pipe = index % PIPES, queue = index / PIPES;

	kfd_sim_set(ring, RING "me", 1);
	kfd_sim_set(ring, RING "pipe", pipe);
	kfd_sim_set(ring, RING "queue", queue);
	if (gpu->model->xccs > 1)
		snprintf(name, size, "comp_%u.1.%u.%u", xcc, pipe, queue);
	else
		snprintf(name, size, "comp_1.%u.%u", pipe, queue);
	return ring_init(gpu, ring, funcs, xcc, DOORBELL_KCQ + index) ?:
									kcq_mqd_init(gpu, ring, xcc);
}

static void *nth_ring(struct kfd_sim_gpu *gpu, unsigned int index)
{
	if (index >= kfd_sim_get(gpu->adev, ADEV "num_rings"))
		return NULL;
	return *(void **)kfd_sim_nth(gpu->adev, ADEV "rings", index);
}

int kfd_sim_rings_init(struct kfd_sim_gpu *gpu)
{
	const struct kfd_sim_model *model = gpu->model;
	const void *funcs = kfd_sim_symbol("%s_ring_funcs_compute", model->gfx);
	void *adev = gpu->adev, *ring;
	unsigned int xcc, i;
	int err = 0;

	if (!kfd_sim_bo_create(gpu, WRITEBACK_SLOTS * WRITEBACK_SLOT_BYTES,
			       kfd_sim_at(adev, ADEV "wb.gpu_addr"),
			       kfd_sim_at(adev, ADEV "wb.wb")))
		return -ENOMEM;
	kfd_sim_set(adev, ADEV "wb.num_wb", WRITEBACK_SLOTS);
	kfd_sim_set(adev, ADEV "gfx.mec.num_mec", 2);
	kfd_sim_set(adev, ADEV "gfx.mec.num_pipe_per_mec", PIPES);
	kfd_sim_set(adev, ADEV "gfx.mec.num_queue_per_pipe", QUEUES_PER_PIPE);
	kfd_sim_set(adev, ADEV "gfx.num_compute_rings", KFD_SIM_KCQS);
	kfd_sim_call("amdgpu_gfx_compute_queue_acquire", adev);
	if (!model->mqd_init && kfd_sim_has(ADEV "mqds"))
		kfd_sim_point(kfd_sim_nth(adev, ADEV "mqds", AMDGPU_HW_IP_COMPUTE),
			      "amdgpu_mqd.init_mqd",
			      kfd_sim_symbol("%s_compute_mqd_init", model->gfx));
	for (xcc = 0; xcc < model->xccs && !err; xcc++) {
		for (i = 0; i < KFD_SIM_KCQS && !err; i++)
			err = kcq_init(gpu, funcs, xcc, i);
		err = err ?: kiq_init(gpu, xcc);
	}
	if (!err && model->mes)
		err = mes_init(gpu);
	for (i = 0; !err && (ring = nth_ring(gpu, i)); i++)
		kfd_sim_call("amdgpu_debugfs_ring_init", adev, ring);
	return err;
}

void kfd_sim_rings_fini(struct kfd_sim_gpu *gpu)
{
	unsigned int i;
	void *ring;

	for (i = 0; (ring = nth_ring(gpu, i)); i++) {
		kfd_sim_call("amdgpu_ring_fini", ring);
		kfree(kfd_sim_pointer(ring, RING "fence_drv.fences"));
	}
}

int kfd_sim_kcqs_switch(struct kfd_sim_gpu *gpu, bool on)
{
	const char *name = on ? "amdgpu_gfx_enable_kcq" : "amdgpu_gfx_disable_kcq";
	int xcc, err = 0;

	if (gpu->kcqs_enabled == on)
		return 0;
	for (xcc = 0; xcc < gpu->model->xccs && !err; xcc++)
		err = kfd_sim_call(name, gpu->adev, xcc);
	/* Once MES runs it has the KIQ to itself, and the driver asks it to do the unmapping. */
	if (gpu->model->mes)
		kfd_sim_set(gpu->adev, ADEV "gfx.kiq.ring.sched.ready", false);
	gpu->kcqs_enabled = on;
	return err;
}
