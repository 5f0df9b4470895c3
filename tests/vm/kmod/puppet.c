// SPDX-License-Identifier: GPL-2.0
/*
 * Lets a test run a real driver's functions on a device that it has faked; see tests/vm/puppet.py.
 * The one ioctl calls a function. The test finds all others by name, those in this file too.
 */
#include <linux/dma-fence.h>
#include <linux/kmemleak.h>
#include <linux/kprobes.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "blank_lock.h"

#define NR_ARGUMENTS 12
#define NR_STUBS 24
/* The context of a call. */
#define IRQS_OFF 1
#define IN_KPROBE 2

typedef long (*function_t)(long, long, long, long, long, long, long, long, long, long, long, long);

struct call {
	function_t function; /* NULL for kallsyms_lookup_name() */
	long arguments[NR_ARGUMENTS];
	long context;
	long result;
};

/* What the hardware does when the driver turns to it: an optional call, and a result. */
struct stub {
	struct call call;
	long result;
	long count;
	struct kprobe probe;
};

static struct stub puppet_stubs[NR_STUBS];
static function_t lookup;

static void run_by_name(const char *name)
{
	((void (*)(void))lookup((long)name, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0))();
}

static void perform(struct call *call)
{
	const long *a = call->arguments;
	function_t function = call->function ?: lookup;
	unsigned long flags = 0;

	if (call->context & IRQS_OFF)
		local_irq_save(flags);
	if (call->context & IN_KPROBE)
		run_by_name("kprobe_busy_begin");
	call->result =
		function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
	if (call->context & IN_KPROBE)
		run_by_name("kprobe_busy_end");
	if (call->context & IRQS_OFF)
		local_irq_restore(flags);
}

static long run_stub(struct stub *stub)
{
	if (stub->call.function)
		perform(&stub->call);
	stub->count++;
	return stub->result;
}

/* clang-format off */
#define EACH_STUB(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) \
	X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23)
#define DEFINE_STUB(n) static long stub##n(void) { return run_stub(&puppet_stubs[n]); }
#define NAME_STUB(n) stub##n,

EACH_STUB(DEFINE_STUB)
static long (*const entries[NR_STUBS])(void) = { EACH_STUB(NAME_STUB) };
/* clang-format on */

static __used void *puppet_stub_entry(unsigned int index)
{
	return entries[index];
}

static __used void *puppet_stub_state(unsigned int index)
{
	return &puppet_stubs[index];
}

static int divert(struct kprobe *probe, struct pt_regs *regs)
{
	regs->ip = (unsigned long)entries[container_of(probe, struct stub, probe) - puppet_stubs];
	return 1;
}

/* Only a probe that has one of these may change the instruction pointer. */
static void after(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static __used long puppet_replace(unsigned int index, void *function)
{
	struct kprobe *probe = &puppet_stubs[index].probe;
	int err;

	*probe = (struct kprobe){ .addr = function, .pre_handler = divert, .post_handler = after };
	err = register_kprobe(probe);
	if (err)
		probe->addr = NULL;
	return err;
}

/* Never freed: a driver's work may look at its device for as long as the driver is loaded. */
static __used void *puppet_alloc(size_t size)
{
	void *memory = kvzalloc(size, GFP_KERNEL);

	kmemleak_not_leak(memory);
	return memory;
}

static __used void puppet_lock_init(void *lock, unsigned int kind, u32 class)
{
	blank_lock_init(lock, kind, class);
}

/* With lockdep, that is a macro. */
static __used void puppet_mutex_lock(struct mutex *mutex)
{
	mutex_lock(mutex);
}

static __used void puppet_call_locked(spinlock_t *lock, void (*function)(void *), void *argument)
{
	spin_lock(lock);
	function(argument);
	spin_unlock(lock);
}

static __used long puppet_read(void __user *to, const void *from, size_t size)
{
	u64 word = 0;

	if (size > sizeof(word) || copy_from_kernel_nofault(&word, from, size))
		return -EFAULT;
	return put_user(word, (u64 __user *)to);
}

static __used void puppet_write(void *to, u64 word, size_t size)
{
	memcpy(to, &word, min(size, sizeof(word)));
}

static const char *fence_name(struct dma_fence *fence)
{
	return "puppet";
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = fence_name,
	.get_timeline_name = fence_name,
};

/* It keeps the first reference for good. */
static __used void puppet_fence_init(struct dma_fence *fence, u64 context, u64 seqno)
{
	spinlock_t *lock = puppet_alloc(sizeof(*lock));

	spin_lock_init(lock);
	dma_fence_init(fence, &fence_ops, lock, context, seqno);
	dma_fence_get(fence);
}

static __used void puppet_fence_signal(struct dma_fence *fence, int error)
{
	if (error)
		dma_fence_set_error(fence, error);
	dma_fence_signal(fence);
}

static void ignore_signal(struct dma_fence *fence, struct dma_fence_cb *cb)
{
}

/* What a waiter does before it sleeps. */
static __used void puppet_fence_await(struct dma_fence *fence)
{
	dma_fence_add_callback(fence, puppet_alloc(sizeof(struct dma_fence_cb)), ignore_signal);
}

/*
 * One call may take a lock for the next to drop. Lockdep lets no task return to user space with
 * one, so between the two it is kept here. One thread makes all calls.
 */
static void swap_held_locks(void)
{
#ifdef CONFIG_LOCKDEP
	static struct held_lock held[MAX_LOCK_DEPTH];
	static u64 chain_key = INITIAL_CHAIN_KEY;
	static int depth;
	unsigned long flags;
	int i;

	raw_local_irq_save(flags);
	for (i = 0; i < max(depth, current->lockdep_depth); i++)
		swap(held[i], current->held_locks[i]);
	swap(depth, current->lockdep_depth);
	swap(chain_key, current->curr_chain_key);
	raw_local_irq_restore(flags);
#endif
}

static long puppet_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct call call;

	if (copy_from_user(&call, (void __user *)argument, sizeof(call)))
		return -EFAULT;
	if (!call.function) {
		char *name = strndup_user((char __user *)call.arguments[0], KSYM_NAME_LEN);

		if (IS_ERR(name))
			return PTR_ERR(name);
		call.arguments[0] = (long)name;
		perform(&call);
		kfree(name);
	} else {
		swap_held_locks();
		perform(&call);
		swap_held_locks();
	}
	return copy_to_user((void __user *)argument, &call, sizeof(call)) ? -EFAULT : 0;
}

static int puppet_release(struct inode *inode, struct file *file)
{
	struct stub *stub;

	for (stub = puppet_stubs; stub < puppet_stubs + NR_STUBS; stub++) {
		if (stub->probe.addr)
			unregister_kprobe(&stub->probe);
		memset(stub, 0, sizeof(*stub));
	}
	return 0;
}

static const struct file_operations puppet_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = puppet_ioctl,
	.release = puppet_release,
};

static struct miscdevice device = { MISC_DYNAMIC_MINOR, "puppet", &puppet_fops, .mode = 0600 };

static int __init puppet_init(void)
{
	struct kprobe probe = { .symbol_name = "kallsyms_lookup_name" };
	int err = register_kprobe(&probe);

	if (err)
		return err;
	lookup = (function_t)probe.addr;
	unregister_kprobe(&probe);
	return misc_register(&device);
}

/* There is no exit: the fences that it has made outlive the tests. */
module_init(puppet_init);

MODULE_DESCRIPTION("Calls drivers' functions for grtrace's tests");
MODULE_LICENSE("GPL");
