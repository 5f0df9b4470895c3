// SPDX-License-Identifier: GPL-2.0
/* One GPU: what probing the hardware would have found, then the driver's own start and stop. */
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <linux/pm_runtime.h>
#include <linux/vmalloc.h>

#include "kfd_sim.h"

#define FIRST_BUS 0xc1
#define CUS_PER_XCC 8
#define SDMA_ENGINES 2
#define FIRST_SDMA_DOORBELL 0x100
#define SDMA_DOORBELLS 10
#define PCIE_X16 0x200000
#define PCIE_GEN4 0x80000
#define SCRATCH_REGISTER 0xc040
#define PROPERTY "kfd_topology_device.node_props."

struct slot {
	struct pci_dev pdev;
	struct pci_bus bus;
	struct pci_sysdata sysdata;
};

struct kfd_sim_gpu kfd_sim_gpus[KFD_SIM_GPUS];

static const struct kfd_sim_model models[] = {
	{ "9",
	  "CHIP_ALDEBARAN|CHIP_ARCTURUS",
	  { 9, 4, 2 },
	  { 4, 4, 0 },
	  1,
	  "gfx_v9_0",
	  NULL,
	  "gfx_v9_0_mqd_init" },
	{ "9.4.3",
	  "CHIP_IP_DISCOVERY",
	  { 9, 4, 3 },
	  { 4, 4, 2 },
	  2,
	  "gfx_v9_4_3",
	  NULL,
	  "gfx_v9_4_3_xcc_mqd_init" },
	{ "10", "CHIP_SIENNA_CICHLID", { 10, 3, 0 }, { 5, 2, 0 }, 1, "gfx_v10_0" },
	{ "11", "CHIP_IP_DISCOVERY", { 11, 0, 0 }, { 6, 0, 0 }, 1, "gfx_v11_0", "mes_v11_0" },
	{ "12", "CHIP_IP_DISCOVERY", { 12, 0, 1 }, { 7, 0, 1 }, 1, "gfx_v12_0", "mes_v12_0" },
};

const struct kfd_sim_model *kfd_sim_model_find(const char *name)
{
	const struct kfd_sim_model *model;
	char symbol[64];

	for (model = models; model < models + ARRAY_SIZE(models); model++) {
		if (strcmp(model->name, name))
			continue;
		snprintf(symbol, sizeof(symbol), "%s_ring_funcs_compute", model->gfx);
		return kfd_sim_find_symbol(symbol, NULL) ? model : ERR_PTR(-EOPNOTSUPP);
	}
	return ERR_PTR(-EINVAL);
}

struct kfd_sim_gpu *kfd_sim_gpu_of(const void *adev)
{
	unsigned int i;

	for (i = 0; i < KFD_SIM_GPUS; i++) {
		if (kfd_sim_gpus[i].adev == adev)
			return &kfd_sim_gpus[i];
	}
	return NULL;
}

static void slot_release(struct device *dev)
{
	kfree(container_of(to_pci_dev(dev), struct slot, pdev));
}

/* It is on no bus, so that no driver binds to it. */
static int add_pci_device(struct kfd_sim_gpu *gpu)
{
	struct slot *slot = kzalloc(sizeof(*slot), GFP_KERNEL);
	struct device *dev;
	int err;

	if (!slot)
		return -ENOMEM;
	slot->bus.number = FIRST_BUS + gpu->index;
	slot->bus.sysdata = &slot->sysdata;
	slot->pdev.bus = &slot->bus;
	slot->pdev.vendor = PCI_VENDOR_ID_ATI;
	dev = &slot->pdev.dev;
	device_initialize(dev);
	dev->release = slot_release;
	set_dev_node(dev, 0);
	snprintf(gpu->info.pci, sizeof(gpu->info.pci), "0000:%02x:00.0", slot->bus.number);
	err = dev_set_name(dev, "%s", gpu->info.pci) ?: device_add(dev);
	if (err) {
		put_device(dev);
		return err;
	}
	pm_runtime_no_callbacks(dev);
	pm_runtime_set_active(dev);
	pm_runtime_get_noresume(dev);
	pm_runtime_enable(dev);
	gpu->pdev = &slot->pdev;
	return 0;
}

static int refuse_open(struct inode *inode, struct file *file)
{
	return -ENODEV;
}

static const struct file_operations drm_fops = { .owner = THIS_MODULE, .open = refuse_open };

/* The DRM device is there for its minors and its folder in debugfs. */
static struct drm_driver drm_driver = {
	.driver_features = DRIVER_RENDER,
	.fops = &drm_fops,
	.name = "amdgpu",
	.desc = "Faked AMD GPU",
};

static int add_drm_device(struct kfd_sim_gpu *gpu)
{
	size_t offset = (size_t)kfd_sim_at(NULL, ADEV "ddev");
	int err = kfd_sim_driver_error();
	void *adev;

	if (err)
		return err;
	adev = __devm_drm_dev_alloc(&gpu->pdev->dev, &drm_driver, kfd_sim_sizeof("amdgpu_device"),
				    offset);
	if (IS_ERR(adev))
		return PTR_ERR(adev);
	gpu->adev = adev;
	kfd_sim_init_locks(adev, "amdgpu_device");
	err = drm_dev_register(kfd_sim_at(adev, ADEV "ddev"), 0);
	if (err)
		return err;
	gpu->drm = kfd_sim_at(adev, ADEV "ddev");
	gpu->info.card = gpu->drm->primary->index;
	return 0;
}

/* Registers are plain memory, with every block at offset 0. */
static int add_registers(struct kfd_sim_gpu *gpu)
{
	static u32 block_offsets[16];
	static void *do_nothing[64] = { [0 ... 63] = kfd_sim_nothing };
	void *adev = gpu->adev, **blocks = kfd_sim_at(adev, ADEV "reg_offset");
	unsigned int i, count = kfd_sim_sizeof(ADEV "reg_offset") / sizeof(*blocks);

	gpu->registers = vzalloc(KFD_SIM_REGISTER_BYTES);
	if (!gpu->registers)
		return -ENOMEM;
	kfd_sim_point(adev, ADEV "rmmio", gpu->registers);
	kfd_sim_set(adev, ADEV "rmmio_size", KFD_SIM_REGISTER_BYTES);
	for (i = 0; i < count; i++)
		blocks[i] = block_offsets;
	kfd_sim_point(adev, ADEV "asic_funcs", do_nothing);
	kfd_sim_set_if_any(adev, ADEV "smuio.funcs", (unsigned long)do_nothing);
	kfd_sim_set_if_any(adev, ADEV "gfx.scratch.reg_base", SCRATCH_REGISTER);
	kfd_sim_set_if_any(adev, ADEV "gfx.scratch.num_reg", 1);
	kfd_sim_set_if_any(adev, ADEV "gfx.scratch.free_mask", 1);
	mutex_init((struct mutex *)kfd_sim_at(adev, ADEV "srbm_mutex"));
	if (kfd_sim_has(ADEV "gfx.rlc.reg_funcs"))
		kfd_sim_call("amdgpu_init_rlc_reg_funcs", adev);
	return 0;
}

static int describe_chip(struct kfd_sim_gpu *gpu)
{
	static const struct {
		const char *path;
		u64 value;
	} fixed[] = {
		{ ADEV "usec_timeout", USEC_PER_SEC },
		{ ADEV "have_atomics_support", true },
		{ ADEV "pm.pcie_mlw_mask", PCIE_X16 },
		{ ADEV "pm.pcie_gen_mask", PCIE_GEN4 },
		{ ADEV "gmc.real_vram_size", SZ_4G },
		{ ADEV "gmc.visible_vram_size", SZ_256M },
		{ ADEV "vm_manager.first_kfd_vmid", KFD_SIM_FIRST_VMID },
		{ ADEV "vm_manager.max_pfn", BIT_ULL(48 - PAGE_SHIFT) },
		{ ADEV "sdma.num_instances", SDMA_ENGINES },
		{ ADEV "doorbell_index.first_non_cp", FIRST_SDMA_DOORBELL },
		{ ADEV "doorbell_index.last_non_cp", FIRST_SDMA_DOORBELL + 0x8f },
		{ ADEV "gfx.config.max_shader_engines", 1 },
		{ ADEV "gfx.config.max_sh_per_se", 1 },
		{ ADEV "gfx.config.max_cu_per_sh", CUS_PER_XCC },
		{ ADEV "gfx.cu_info.simd_per_cu", 4 },
		{ ADEV "gfx.cu_info.max_waves_per_simd", 8 },
		{ ADEV "gfx.cu_info.wave_front_size", 64 },
		{ ADEV "gfx.cu_info.lds_size", 64 },
	};
	void *adev = gpu->adev, *reset_domain;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(fixed); i++)
		kfd_sim_set(adev, fixed[i].path, fixed[i].value);
	for (i = 0; i < SDMA_ENGINES; i++)
		*(u32 *)kfd_sim_nth(adev, ADEV "doorbell_index.sdma_engine", i) =
			FIRST_SDMA_DOORBELL + i * SDMA_DOORBELLS;
	kfd_sim_point(adev, ADEV "dev", &gpu->pdev->dev);
	kfd_sim_point(adev, ADEV "pdev", gpu->pdev);
	kfd_sim_set(adev, ADEV "asic_type", kfd_sim_enum(gpu->model->asic));
	kfd_sim_set(adev, ADEV "gfx.cu_info.number", CUS_PER_XCC * gpu->model->xccs);
	*(u32 *)kfd_sim_at(adev, ADEV "gfx.cu_info.bitmap") = BIT(CUS_PER_XCC) - 1;
	kfd_sim_set_if_any(adev, ADEV "gfx.xcc_mask", BIT(gpu->model->xccs) - 1);
	kfd_sim_set_if_any(adev, ADEV "gfx.config.gc_tcp_size_per_cu", 16);
	kfd_sim_set_if_any(adev, ADEV "gfx.config.gc_tcp_l1_size", 16);
	kfd_sim_set_if_any(adev, ADEV "gfx.config.gc_num_tcp_per_wpg", 2);
	if (!kfd_sim_has(ADEV "reset_domain"))
		return kfd_sim_driver_error();
	reset_domain = (void *)kfd_sim_call("amdgpu_reset_create_reset_domain", NULL, "kfd_sim");
	kfd_sim_point(adev, ADEV "reset_domain", reset_domain);
	return reset_domain ? kfd_sim_driver_error() : -ENOMEM;
}

static void set_version(void *adev, const char *block, const u8 *version, unsigned int shift)
{
	u32 *versions = kfd_sim_at(adev, ADEV "ip_versions");
	size_t instances = kfd_sim_sizeof(ADEV "ip_versions") / 4 / kfd_sim_enum("MAX_HWIP");

	versions[kfd_sim_enum(block) * instances] =
		(version[0] << 16 | version[1] << 8 | version[2]) << shift;
}

/* Newer drivers keep a variant in a version's low byte. KFD accepts only its own form. */
static int probe_kfd(struct kfd_sim_gpu *gpu)
{
	void *adev = gpu->adev, *kfd = NULL;
	unsigned int shift;

	for (shift = 0; shift <= 8 && !kfd; shift += 8) {
		if (kfd_sim_has(ADEV "ip_versions")) {
			set_version(adev, "GC_HWIP", gpu->model->gc, shift);
			set_version(adev, "SDMA0_HWIP", gpu->model->sdma, shift);
		}
		kfd_sim_call("amdgpu_amdkfd_device_probe", adev);
		kfd = kfd_sim_pointer(adev, ADEV "kfd.dev");
	}
	return kfd ? kfd_sim_firmware_attach(gpu, kfd) : -EOPNOTSUPP;
}

static void read_topology(struct kfd_sim_gpu *gpu)
{
	struct kfd_sim_gpu_info *info = &gpu->info;
	void *device;

	info->gpu_id = kfd_sim_get(gpu->node, "kfd_node|kfd_dev.id");
	device = (void *)kfd_sim_call("kfd_topology_device_by_id", (void *)(long)info->gpu_id);
	if (kfd_sim_has(PROPERTY "gfx_target_version"))
		info->gfx_target_version = kfd_sim_get(device, PROPERTY "gfx_target_version");
	/* A driver that does not work out these sizes takes any. */
	info->ctl_stack_size = PAGE_SIZE;
	info->save_size = info->save_buffer_size = SZ_1M;
	if (!kfd_sim_has(PROPERTY "cwsr_size"))
		return;
	info->ctl_stack_size = kfd_sim_get(device, PROPERTY "ctl_stack_size");
	info->save_size = kfd_sim_get(device, PROPERTY "cwsr_size");
	info->save_buffer_size =
		PAGE_ALIGN((info->save_size + kfd_sim_get(device, PROPERTY "debug_memory_size")) *
			   gpu->model->xccs);
}

static int start_kfd(struct kfd_sim_gpu *gpu)
{
	void *adev = gpu->adev, *kfd = kfd_sim_pointer(adev, ADEV "kfd.dev");

	kfd_sim_call("amdgpu_amdkfd_device_init", adev);
	if (!kfd_sim_get(kfd, "kfd_dev.init_complete"))
		return -EIO;
	gpu->node = kfd_sim_has("kfd_dev.nodes") ? kfd_sim_pointer(kfd, "kfd_dev.nodes") : kfd;
	/* There is no partition manager to say which node an interrupt is for. */
	kfd_sim_set_if_any(gpu->node, "kfd_node.interrupt_bitmap", 1);
	read_topology(gpu);
	kfd_sim_log_name(gpu);
	return kfd_sim_driver_error();
}

/* Whatever the result, kfd_sim_gpu_remove() undoes it. */
int kfd_sim_gpu_add(struct kfd_sim_gpu *gpu, const struct kfd_sim_model *model)
{
	int err;

	gpu->model = model;
	gpu->index = gpu - kfd_sim_gpus;
	INIT_LIST_HEAD(&gpu->buffers);
	err = add_pci_device(gpu);
	err = err ?: add_drm_device(gpu);
	err = err ?: describe_chip(gpu);
	err = err ?: add_registers(gpu);
	err = err ?: kfd_sim_memory_init(gpu);
	err = err ?: probe_kfd(gpu);
	err = err ?: kfd_sim_rings_init(gpu);
	err = err ?: kfd_sim_driver_error();
	err = err ?: kfd_sim_kcqs_switch(gpu, true);
	return err ?: start_kfd(gpu);
}

static void remove_kfd(struct kfd_sim_gpu *gpu)
{
	if (kfd_sim_find_symbol("amdgpu_amdkfd_device_fini_sw", NULL)) {
		kfd_sim_call("amdgpu_amdkfd_device_fini_sw", gpu->adev);
		return;
	}
	kfd_sim_call("amdgpu_amdkfd_device_fini", gpu->adev);
	/* 5.10 leaves /dev/kfd locked for good once a GPU has gone. */
	if (gpu->node)
		atomic_dec(kfd_sim_symbol("kfd_locked"));
}

static void stop_driver(struct kfd_sim_gpu *gpu)
{
	void *adev = gpu->adev, *reset_domain = NULL;

	if (kfd_sim_has(ADEV "reset_domain"))
		reset_domain = kfd_sim_pointer(adev, ADEV "reset_domain");
	/* The flag's meaning has changed, but true always leaves KFD unlocked in the end. */
	kfd_sim_call("amdgpu_amdkfd_suspend", adev, true);
	kfd_sim_kcqs_switch(gpu, false);
	/* 6.1 goes on counting the MES queues that were destroyed, and would warn of them now. */
	if (gpu->node && gpu->model->mes)
		kfd_sim_set(kfd_sim_pointer(gpu->node, "kfd_node|kfd_dev.dqm"),
			    "device_queue_manager.active_queue_count", 0);
	remove_kfd(gpu);
	if (gpu->drm)
		drm_dev_unregister(gpu->drm);
	kfd_sim_rings_fini(gpu);
	if (reset_domain)
		kfd_sim_call("amdgpu_reset_destroy_reset_domain",
			     kfd_sim_at(reset_domain, "amdgpu_reset_domain.refcount"));
}

void kfd_sim_gpu_remove(struct kfd_sim_gpu *gpu)
{
	if (gpu->adev) {
		stop_driver(gpu);
		kfd_sim_memory_fini(gpu);
	}
	if (gpu->pdev) {
		pm_runtime_disable(&gpu->pdev->dev);
		device_unregister(&gpu->pdev->dev);
	}
	vfree(gpu->registers);
	kfree(gpu->callbacks);
	memset(gpu, 0, sizeof(*gpu));
}

/* No ioctl makes a debug interface queue any more. MES and newer drivers have none. */
int kfd_sim_gpu_diq(struct kfd_sim_gpu *gpu)
{
	void *queue;

	if (gpu->model->mes || !kfd_sim_has("KFD_QUEUE_TYPE_DIQ"))
		return -EOPNOTSUPP;
	queue = (void *)kfd_sim_call("kernel_queue_init", gpu->node,
				     kfd_sim_enum("KFD_QUEUE_TYPE_DIQ"));
	if (!queue)
		return -EIO;
	kfd_sim_call("kernel_queue_uninit", queue, false);
	return 0;
}
