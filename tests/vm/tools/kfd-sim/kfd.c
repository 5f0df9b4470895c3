// SPDX-License-Identifier: GPL-2.0
/* The ioctls of a ROCm program. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "tool.h"

#define PAGE 4096UL
#define DOORBELL_BYTES 8192UL

/*
 * Every process uses the same addresses, as the workers of one job tend to. They lie below those
 * from which the kernel draws a place for libraries.
 */
#define HANDLES 0x7c0000000000UL
#define EVENT_PAGE 0x7d0000000000UL
#define SAVE_AREAS 0x7e0000000000UL
#define SAVE_AREA_SPACING 0x10000000UL

struct call {
	int fd;
	unsigned long command;
	void *argument;
	int status;
};

struct kfd_sim_info kfd_info;
struct span kfd_span;

static int kfd;
static int vms[KFD_SIM_GPUS];
static char *doorbells[KFD_SIM_GPUS];

static void *call_run(void *data)
{
	struct call *call = data;

	kfd_span.before_ns = now_ns();
	call->status = ioctl(call->fd, call->command, call->argument) ? -errno : 0;
	kfd_span.after_ns = now_ns();
	return NULL;
}

static int timed(int fd, unsigned long command, void *argument)
{
	struct call call = { fd, command, argument, 0 };

	call_run(&call);
	return call.status;
}

static int timed_value(int fd, unsigned long command, uintptr_t value)
{
	return timed(fd, command, (void *)value); // NOLINT(performance-no-int-to-ptr)
}

static int timed_in_thread(int fd, unsigned long command, void *argument)
{
	struct call call = { fd, command, argument, 0 };
	pthread_t thread;

	if (pthread_create(&thread, NULL, call_run, &call) || pthread_join(thread, NULL))
		errx(1, "cannot run a second thread");
	return call.status;
}

void kfd_open(void)
{
	vms[0] = sim_open();
	kfd_info = sim_info(vms[0]);
	kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
	if (kfd < 0)
		err(1, "cannot open /dev/kfd");
	for (unsigned int gpu = 0; gpu < kfd_info.gpus; gpu++) {
		struct kfd_ioctl_acquire_vm_args args = { .gpu_id = kfd_info.gpu[gpu].gpu_id };

		if (gpu)
			vms[gpu] = sim_open();
		args.drm_fd = vms[gpu];
		if (ioctl(kfd, AMDKFD_IOC_ACQUIRE_VM, &args))
			err(1, "cannot acquire an address space on GPU %u", gpu);
	}
}

unsigned int kfd_pasid(unsigned int gpu)
{
	return ioctl(vms[gpu], KFD_SIM_PASID);
}

struct kfd_sim_queue kfd_describe(const struct queue *queue)
{
	struct kfd_sim_queue facts = { .queue_id = queue->id };

	if (ioctl(vms[queue->gpu], KFD_SIM_QUEUE, &facts))
		err(1, "the driver does not know queue %u", queue->id);
	return facts;
}

static uint64_t allocate(unsigned int gpu, uint64_t address, uint64_t size)
{
	struct kfd_ioctl_alloc_memory_of_gpu_args args = {
		.va_addr = address,
		.size = size ? (size + PAGE - 1) & ~(PAGE - 1) : PAGE,
		.gpu_id = kfd_info.gpu[gpu].gpu_id,
		.flags = KFD_IOC_ALLOC_MEM_FLAGS_GTT,
	};

	if (ioctl(kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &args))
		err(1, "cannot allocate GPU memory at %#lx", address);
	return args.handle;
}

/* The driver reads an SDMA queue's counter from the handle, so the CPU needs it too. */
static void allocate_handle(struct queue *queue)
{
	void *wanted;

	queue->handle = HANDLES + queue->index * 2 * PAGE;
	wanted = (void *)queue->handle; // NOLINT(performance-no-int-to-ptr)
	if (mmap(wanted, PAGE, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != wanted)
		err(1, "cannot map a queue's handle at %p", wanted);
	allocate(queue->gpu, queue->handle, PAGE);
}

static void allocate_save_area(const struct queue *queue, struct kfd_ioctl_create_queue_args *args)
{
	const struct kfd_sim_gpu_info *gpu = &kfd_info.gpu[queue->gpu];

	args->eop_buffer_address = SAVE_AREAS + queue->index * SAVE_AREA_SPACING;
	args->eop_buffer_size = PAGE;
	args->ctx_save_restore_address = args->eop_buffer_address + PAGE;
	args->ctx_save_restore_size = gpu->save_size;
	args->ctl_stack_size = gpu->ctl_stack_size;
	allocate(queue->gpu, args->eop_buffer_address, PAGE);
	allocate(queue->gpu, args->ctx_save_restore_address, gpu->save_buffer_size);
}

static void map_doorbell(struct queue *queue, uint64_t offset)
{
	char **page = &doorbells[queue->gpu];

	if (!*page)
		*page = mmap(NULL, DOORBELL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, kfd,
			     offset & ~(DOORBELL_BYTES - 1));
	if (*page == MAP_FAILED)
		err(1, "cannot map the doorbells");
	queue->doorbell = (uint64_t *)(*page + offset % DOORBELL_BYTES);
}

int kfd_create(struct queue *queue, bool in_thread)
{
	struct kfd_ioctl_create_queue_args args = {
		.ring_base_address = queue->ring,
		.ring_size = queue->size,
		.gpu_id = queue->gpu_id,
		.queue_type = queue->type,
		.queue_percentage = queue->percent,
		.queue_priority = queue->priority,
	};
	int status;

	allocate_handle(queue);
	args.read_pointer_address = READ_POINTER(queue);
	args.write_pointer_address = WRITE_POINTER(queue);
	allocate(queue->gpu, queue->ring, queue->size);
	if (queue->type != KFD_IOC_QUEUE_TYPE_SDMA)
		allocate_save_area(queue, &args);
	status = (in_thread ? timed_in_thread : timed)(kfd, AMDKFD_IOC_CREATE_QUEUE, &args);
	if (status)
		return status;
	queue->id = args.queue_id;
	map_doorbell(queue, args.doorbell_offset);
	return 0;
}

int kfd_update(const struct queue *queue)
{
	struct kfd_ioctl_update_queue_args args = {
		.queue_id = queue->id,
		.ring_base_address = queue->ring,
		.ring_size = queue->size,
		.queue_percentage = queue->percent,
		.queue_priority = queue->priority,
	};

	allocate(queue->gpu, queue->ring, queue->size);
	return timed(kfd, AMDKFD_IOC_UPDATE_QUEUE, &args);
}

int kfd_destroy(const struct queue *queue)
{
	struct kfd_ioctl_destroy_queue_args args = { .queue_id = queue->id };

	return timed(kfd, AMDKFD_IOC_DESTROY_QUEUE, &args);
}

int kfd_evict(unsigned int trigger)
{
	return timed_value(vms[0], KFD_SIM_EVICT, trigger);
}

int kfd_restore(void)
{
	return timed(vms[0], KFD_SIM_RESTORE, NULL);
}

static uint32_t create_event(uint32_t type, uint64_t page)
{
	struct kfd_ioctl_create_event_args args = {
		.event_page_offset = page,
		.event_type = type,
		.auto_reset = 1,
	};

	if (ioctl(kfd, AMDKFD_IOC_CREATE_EVENT, &args))
		err(1, "cannot create an event");
	return args.event_id;
}

/* The interrupt has been handled by now, so there is no need for a timeout. */
static int wait_event(struct kfd_event_data *event)
{
	struct kfd_ioctl_wait_events_args args = {
		.events_ptr = (uintptr_t)event,
		.num_events = 1,
		.wait_for_all = 1,
	};

	if (ioctl(kfd, AMDKFD_IOC_WAIT_EVENTS, &args))
		return -errno;
	return args.wait_result == KFD_IOC_WAIT_RESULT_COMPLETE ? 0 : -ETIME;
}

int kfd_signal(unsigned int gpu, uint32_t *event_id)
{
	static bool has_page;
	static unsigned int page_gpu;
	struct kfd_sim_signal signal = { .event_page = EVENT_PAGE };
	struct kfd_event_data event = { 0 };
	uint64_t page = 0;

	if (!has_page) {
		page = allocate(gpu, EVENT_PAGE, KFD_SIGNAL_EVENT_LIMIT * sizeof(uint64_t));
		page_gpu = gpu;
		has_page = true;
	}
	if (gpu != page_gpu)
		errx(EXIT_USAGE, "all of a script's signals must come from one GPU");
	*event_id = signal.event_id = event.event_id = create_event(KFD_IOC_EVENT_SIGNAL, page);
	return timed(vms[gpu], KFD_SIM_SIGNAL, &signal) ?: wait_event(&event);
}

int kfd_fault(unsigned int gpu, uint64_t address)
{
	/* Without an event to tell, the driver would kill the process. */
	struct kfd_event_data event = { .event_id = create_event(KFD_IOC_EVENT_MEMORY, 0) };

	return timed_value(vms[gpu], KFD_SIM_FAULT, address) ?: wait_event(&event);
}
