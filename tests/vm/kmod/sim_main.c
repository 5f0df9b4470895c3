// SPDX-License-Identifier: GPL-2.0
/* The driver: /dev/grtrace-sim, its contexts and jobs, and the log. */
#include <linux/fs.h>
#include <linux/kernel_stat.h>
#include <linux/kfifo.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/slab.h>
#include <linux/tick.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "sim.h"
#include "sim_compat.h"

/* Once the log is full, later jobs are left out of it. */
#define LOG_BYTES (32 << 20)

struct sim_context {
	struct drm_sched_entity *entity; /* its own, or its ring's */
	struct drm_sched_entity own_entity;
	struct sim_ring *ring;
};

struct sim_file {
	struct mutex lock;
	struct xarray contexts;
	atomic_t jobs;
	u64 client_id;
};

static struct platform_device *devices[SIM_DEVICES];
static DEFINE_MUTEX(rings_lock);
static LIST_HEAD(shared_rings);
static LIST_HEAD(shared_engines);

/* The finished fences of the jobs that have not been freed, by id. */
static DEFINE_XARRAY_ALLOC1(fences);
/* From here the array keeps its height, and a job its cost, for 16 million jobs. */
static u32 next_id = 1 << 18;
static DECLARE_WAIT_QUEUE_HEAD(job_freed);

static struct kfifo log;
static void *log_memory;
static DEFINE_SPINLOCK(log_write_lock);
static DEFINE_MUTEX(log_read_lock);

static struct sim_engine *get_engine(const struct sim_open *spec)
{
	struct sim_engine *engine;

	list_for_each_entry(engine, &shared_engines, node) {
		if (engine->device == spec->device && !strcmp(engine->name, spec->engine))
			return engine;
	}
	engine = sim_engine_create(spec);
	if (engine)
		list_add(&engine->node, &shared_engines);
	return engine;
}

static struct sim_ring *get_ring(const struct sim_open *spec)
{
	struct sim_engine *engine = NULL;
	struct sim_ring *ring;

	lockdep_assert_held(&rings_lock);
	list_for_each_entry(ring, &shared_rings, node) {
		if (!spec->private_ring && ring->spec.device == spec->device &&
		    ring->spec.slot == spec->slot && !strcmp(ring->spec.ring, spec->ring))
			return ring;
	}
	if (spec->engine[0]) {
		engine = get_engine(spec);
		if (!engine)
			return ERR_PTR(-ENOMEM);
	}
	ring = sim_ring_create(spec, &devices[spec->device]->dev, engine);
	if (!IS_ERR(ring) && !spec->private_ring)
		list_add(&ring->node, &shared_rings);
	return ring;
}

static void free_context(struct sim_context *context)
{
	if (context->ring->spec.private_ring)
		sim_ring_destroy(context->ring);
	kfree(context);
}

static int open_context(struct sim_file *file, struct sim_open *spec)
{
	struct drm_gpu_scheduler *sched;
	struct sim_context *context;
	struct sim_ring *ring;
	int err;

	if (spec->device >= SIM_DEVICES || !spec->depth || spec->ring[SIM_NAME_LEN - 1])
		return -EINVAL;
	/* A shared engine cannot be reset. */
	if (spec->engine[SIM_NAME_LEN - 1] || (spec->engine[0] && spec->timeout_ms))
		return -EINVAL;
	spec->private_ring |= !!spec->engine[0];
	context = kzalloc(sizeof(*context), GFP_KERNEL);
	if (!context)
		return -ENOMEM;
	mutex_lock(&rings_lock);
	ring = get_ring(spec);
	mutex_unlock(&rings_lock);
	if (IS_ERR(ring)) {
		kfree(context);
		return PTR_ERR(ring);
	}
	context->ring = ring;
	sched = &ring->sched;
	context->entity = spec->engine[0] ? &ring->entity : &context->own_entity;
	err = drm_sched_entity_init(context->entity, DRM_SCHED_PRIORITY_NORMAL, &sched, 1, NULL);
	if (!err)
		err = xa_alloc(&file->contexts, &spec->context, context, xa_limit_31b, GFP_KERNEL);
	if (err)
		free_context(context);
	return err;
}

static struct dma_fence *get_fence(u32 id)
{
	struct dma_fence *fence;

	xa_lock(&fences);
	fence = dma_fence_get(xa_load(&fences, id));
	xa_unlock(&fences);
	return fence;
}

static void log_scheduled(struct dma_fence *scheduled, struct dma_fence_cb *cb)
{
	struct sim_job *job = container_of(cb, struct sim_job, scheduled_cb);

	if (job->log.run_ns)
		job->log.scheduled_ns = ktime_get_ns();
}

static void log_job(struct dma_fence *finished, struct dma_fence_cb *cb)
{
	struct sim_job *job = container_of(cb, struct sim_job, finished_cb);
	unsigned long flags;

	job->log.finished_ns = ktime_get_ns();
	job->log.status = job->log.status ?: finished->error;
	spin_lock_irqsave(&log_write_lock, flags);
	if (kfifo_avail(&log) >= sizeof(job->log))
		kfifo_in(&log, (void *)&job->log, sizeof(job->log));
	spin_unlock_irqrestore(&log_write_lock, flags);
}

static void release_job(struct kref *ref)
{
	kfree(container_of(ref, struct sim_job, ref));
}

void sim_job_free(struct drm_sched_job *base)
{
	struct sim_job *job = to_sim_job(base);
	atomic_t *owner_jobs = job->owner_jobs;

	/* The fence counts as signalled before its callbacks have run: this waits for ours. */
	dma_fence_remove_callback(&base->s_fence->finished, &job->finished_cb);
	dma_fence_remove_callback(&base->s_fence->scheduled, &job->scheduled_cb);
	xa_erase(&fences, job->spec.id);
	dma_fence_put(job->hw_fence);
	dma_fence_put(job->dependency);
	drm_sched_job_cleanup(base);
	kref_put(&job->ref, release_job);
	atomic_dec(owner_jobs);
	wake_up_all(&job_freed);
}

static void push_job(struct sim_file *file, struct sim_job *job, const struct sim_ring *ring)
{
	struct dma_fence *finished = &job->base.s_fence->finished;

	sim_sched_job_arm(&job->base);
	job->log.ctx = finished->context;
	job->log.seqno = finished->seqno;
	job->log.pid = current->tgid;
	job->log.device = ring->spec.device;
	memcpy(job->log.ring, ring->spec.ring, SIM_NAME_LEN);
	job->log.ring_number = ring->number;
	job->log.engine_number = ring->engine->number;
	job->log.owner = job->spec.owner;
	job->owner_jobs = &file->jobs;
	atomic_inc(&file->jobs);
	xa_store(&fences, job->spec.id, finished, GFP_KERNEL);
	dma_fence_add_callback(&job->base.s_fence->scheduled, &job->scheduled_cb, log_scheduled);
	dma_fence_add_callback(finished, &job->finished_cb, log_job);

	kref_init(&job->ref);
	kref_get(&job->ref);
	job->log.push_ns = ktime_get_ns();
	sim_sched_push_job(&job->base);
	WRITE_ONCE(job->log.pushed_ns, ktime_get_ns());
	kref_put(&job->ref, release_job);
}

/* amdgpu gives its own jobs a number in place of an owner, and ids that count down from -1. */
static int init_job(struct sim_job *job, struct sim_file *file, struct sim_context *context,
		    enum sim_owner which)
{
	const struct {
		void *owner;
		u64 client_id;
	} marks[] = {
		[SIM_PROCESS] = { file, file->client_id },
		[SIM_KERNEL_VM] = { (void *)1, -3ULL },
		[SIM_KERNEL_CLEAR] = { NULL, -10ULL },
		[SIM_KERNEL_MOVE] = { NULL, -9ULL },
	};

	return sim_sched_job_init(&job->base, context->entity, marks[which].owner,
				  marks[which].client_id);
}

static int submit(struct sim_file *file, struct sim_submit *spec)
{
	struct sim_context *context = xa_load(&file->contexts, spec->context);
	struct sim_job *job;
	int err;

	if (!context || spec->error >= MAX_ERRNO || spec->owner >= SIM_NR_OWNERS ||
	    (spec->hang && !context->ring->spec.timeout_ms))
		return -EINVAL;
	job = kzalloc(sizeof(*job), GFP_KERNEL);
	if (!job)
		return -ENOMEM;
	err = init_job(job, file, context, spec->owner);
	if (err) {
		kfree(job);
		return err;
	}
	err = sim_sched_job_add_dependency(&job->base, get_fence(spec->after));
	if (!err)
		err = xa_alloc_cyclic(&fences, &spec->id, NULL, xa_limit_31b, &next_id, GFP_KERNEL);
	if (err < 0) {
		dma_fence_put(job->dependency);
		drm_sched_job_cleanup(&job->base);
		kfree(job);
		return err;
	}
	job->spec = *spec;
	push_job(file, job, context->ring);
	return 0;
}

static int wait_job(const struct sim_wait *spec)
{
	struct dma_fence *fence = get_fence(spec->id);
	long left = spec->timeout_ms ? msecs_to_jiffies(spec->timeout_ms) : MAX_SCHEDULE_TIMEOUT;

	if (!fence)
		return 0;
	left = dma_fence_wait_timeout(fence, true, left);
	dma_fence_put(fence);
	return left > 0 ? 0 : left ?: -ETIME;
}

static int wait_room(struct sim_file *file, const u32 __user *user)
{
	u32 limit;

	if (get_user(limit, user))
		return -EFAULT;
	return wait_event_interruptible(job_freed, atomic_read(&file->jobs) < limit);
}

static int cpu_time(u64 __user *user)
{
	u64 busy_ns = 0;
	int cpu;

	for_each_online_cpu(cpu) {
		u64 idle_us = get_cpu_idle_time_us(cpu, NULL);

		if (idle_us == U64_MAX)
			return -EOPNOTSUPP;
		idle_us += get_cpu_iowait_time_us(cpu, NULL);
		busy_ns += ktime_get_ns() - idle_us * NSEC_PER_USEC;
	}
	return put_user(busy_ns, user);
}

static long sim_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct sim_file *file = filp->private_data;
	void __user *user = (void __user *)arg;
	union {
		struct sim_open open;
		struct sim_submit submit;
		struct sim_wait wait;
	} spec;
	int err;

	if (cmd == SIM_ROOM)
		return wait_room(file, user);
	if (cmd == SIM_CPU_NS)
		return cpu_time(user);
	if (cmd != SIM_OPEN && cmd != SIM_SUBMIT && cmd != SIM_WAIT)
		return -ENOTTY;
	if (copy_from_user(&spec, user, _IOC_SIZE(cmd)))
		return -EFAULT;
	if (cmd == SIM_WAIT)
		return wait_job(&spec.wait);
	mutex_lock(&file->lock);
	err = cmd == SIM_OPEN ? open_context(file, &spec.open) : submit(file, &spec.submit);
	mutex_unlock(&file->lock);
	if (!err && copy_to_user(user, &spec, _IOC_SIZE(cmd)))
		return -EFAULT;
	return err;
}

static ssize_t sim_read(struct file *filp, char __user *buf, size_t size, loff_t *pos)
{
	unsigned int copied;
	int err;

	mutex_lock(&log_read_lock);
	err = kfifo_to_user(&log, buf, rounddown(size, sizeof(struct sim_entry)), &copied);
	mutex_unlock(&log_read_lock);
	return err ?: (ssize_t)copied;
}

static int sim_file_open(struct inode *inode, struct file *filp)
{
	static atomic64_t last_client_id;
	struct sim_file *file = kzalloc(sizeof(*file), GFP_KERNEL);

	if (!file)
		return -ENOMEM;
	file->client_id = atomic64_inc_return(&last_client_id);
	mutex_init(&file->lock);
	xa_init_flags(&file->contexts, XA_FLAGS_ALLOC);
	filp->private_data = file;
	return 0;
}

/* Jobs that have not reached the hardware are killed; the others run to their end. */
static int sim_file_release(struct inode *inode, struct file *filp)
{
	struct sim_file *file = filp->private_data;
	struct sim_context *context;
	unsigned long index;

	xa_for_each(&file->contexts, index, context)
		sim_ring_leave(context->ring, context->entity);
	wait_event_idle(job_freed, !atomic_read(&file->jobs));
	xa_for_each(&file->contexts, index, context)
		free_context(context);
	xa_destroy(&file->contexts);
	kfree(file);
	return 0;
}

static const struct file_operations sim_fops = {
	.owner = THIS_MODULE,
	.open = sim_file_open,
	.release = sim_file_release,
	.read = sim_read,
	.unlocked_ioctl = sim_ioctl,
};

static struct miscdevice sim_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "grtrace-sim",
	.fops = &sim_fops,
	.mode = 0666,
};
module_param_named(mode, sim_device.mode, ushort, 0444);
MODULE_PARM_DESC(mode, "Permissions of /dev/grtrace-sim");

static void free_all(void)
{
	struct sim_engine *engine, *next_engine;
	struct sim_ring *ring, *next;
	int i;

	list_for_each_entry_safe(ring, next, &shared_rings, node)
		sim_ring_destroy(ring);
	list_for_each_entry_safe(engine, next_engine, &shared_engines, node)
		sim_engine_destroy(engine);
	for (i = 0; i < SIM_DEVICES && !IS_ERR_OR_NULL(devices[i]); i++) {
		sim_rings_release(&devices[i]->dev);
		platform_device_unregister(devices[i]);
	}
	xa_destroy(&fences);
	vfree(log_memory);
}

static int __init sim_init(void)
{
	int i, err;

	log_memory = vmalloc(LOG_BYTES);
	err = log_memory ? kfifo_init(&log, log_memory, LOG_BYTES) : -ENOMEM;
	for (i = 0; !err && i < SIM_DEVICES; i++) {
		devices[i] = platform_device_register_simple("grtrace-sim", i, NULL, 0);
		err = PTR_ERR_OR_ZERO(devices[i]);
	}
	if (!err)
		err = misc_register(&sim_device);
	if (err)
		free_all();
	return err;
}

static void __exit sim_exit(void)
{
	misc_deregister(&sim_device);
	free_all();
	rcu_barrier();
}

module_init(sim_init);
module_exit(sim_exit);

MODULE_DESCRIPTION("A simulated GPU on the DRM scheduler, for testing grtrace");
MODULE_LICENSE("GPL");
