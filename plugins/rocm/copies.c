// SPDX-License-Identifier: GPL-2.0
/*
 * HSA leaves a copy's times in its completion signal. They are read when the program itself next
 * uses that signal, which shows that it still exists. A signal or a handler of our own would change
 * when the program sees the copy end. Until then the copy counts as lost.
 */
#include <hsa/hsa_ext_amd.h>
#include <pthread.h>

#include "plugins/rocm/activity.h"
#include "plugins/rocm/objects.h"

#define COPIES 1024
/* How far the device's clock may be off, before its times are taken for an earlier copy's. */
#define SKEW_NS 1000000

struct copy {
	hsa_signal_t signal;
	hsa_signal_value_t value;
	uint64_t number, bytes, submit_ns;
	/* The signal holds the times of only one, and there is no telling which. */
	bool is_shared;
	__typeof__(hsa_signal_load_scacquire) *load;
	__typeof__(hsa_amd_profiling_get_async_copy_time) *get_time;
};

struct copies {
	pthread_mutex_t lock;
	unsigned int count;
	uint64_t last_number, ticks_per_s;
	/* The runtime, once it times copies; and its functions, for the next copy. */
	const void *runtime;
	struct copy next, pending[COPIES];
	int saved_errno;
};

static void *memory;

static struct copies *enter(bool even_if_idle)
{
	struct copies *copies = even_if_idle ? grtrace_process_memory(&memory, sizeof(*copies)) :
					       __atomic_load_n(&memory, __ATOMIC_ACQUIRE);

	if (!copies || !(even_if_idle || __atomic_load_n(&copies->count, __ATOMIC_RELAXED)))
		return NULL;
	grtrace_thread.is_ours = true;
	pthread_mutex_lock(&copies->lock);
	copies->saved_errno = errno;
	return copies;
}

static void leave(struct copies *copies)
{
	errno = copies->saved_errno;
	pthread_mutex_unlock(&copies->lock);
	grtrace_thread.is_ours = false;
}

static struct copy *find(struct copies *copies, uint64_t signal)
{
	for (struct copy *copy = copies->pending; copy < copies->pending + copies->count; copy++)
		if (copy->signal.handle == signal)
			return copy;
	return NULL;
}

static void forget(struct copies *copies, struct copy *copy)
{
	*copy = copies->pending[copies->count - 1];
	__atomic_store_n(&copies->count, copies->count - 1, __ATOMIC_RELAXED);
}

static uint64_t ticks_to_ns(const struct copies *copies, uint64_t ticks)
{
	return ticks / copies->ticks_per_s * 1000000000 +
	       ticks % copies->ticks_per_s * 1000000000 / copies->ticks_per_s;
}

/* Whether the copy is over. It is then written, if it can be. */
static bool collect(const struct copies *copies, const struct copy *copy)
{
	hsa_amd_profiling_async_copy_time_t time = { 0 };

	if (copy->is_shared || copy->load(copy->signal) >= copy->value)
		return false;
	if (copy->get_time(copy->signal, &time) ||
	    ticks_to_ns(copies, time.start) + SKEW_NS < copy->submit_ns)
		return true;
	grtrace_activity_write(&(struct grtrace_activity){
		.api = GRTRACE_HSA,
		.begin_ns = ticks_to_ns(copies, time.start),
		.end_ns = ticks_to_ns(copies, time.end),
		.name = "AsyncCopy",
		.correlation_id = copy->number,
		.bytes = copy->bytes,
	});
	grtrace_activity_count_lost(GRTRACE_HSA, -1);
	return true;
}

static bool start_timing(struct copies *copies, const void *runtime)
{
	__typeof__(hsa_amd_profiling_async_copy_enable) *enable;
	__typeof__(hsa_system_get_info) *get_info;

	if (copies->runtime == runtime)
		return true;
	enable = grtrace_object_function(runtime, "hsa_amd_profiling_async_copy_enable");
	get_info = grtrace_object_function(runtime, "hsa_system_get_info");
	copies->next.load = grtrace_object_function(runtime, "hsa_signal_load_scacquire");
	copies->next.get_time =
		grtrace_object_function(runtime, "hsa_amd_profiling_get_async_copy_time");
	copies->runtime = NULL;
	if (enable && get_info && copies->next.load && copies->next.get_time &&
	    !get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &copies->ticks_per_s) &&
	    copies->ticks_per_s && !enable(true))
		copies->runtime = runtime;
	return copies->runtime;
}

void grtrace_copy_begin(const struct grtrace_call *call, uint64_t signal, uint64_t bytes)
{
	struct copies *copies = signal ? enter(true) : NULL;
	struct copy *copy;

	if (!copies)
		return;
	grtrace_thread.correlation_id = ++copies->last_number;
	grtrace_activity_count_lost(GRTRACE_HSA, 1);
	copy = find(copies, signal);
	if (copy && !collect(copies, copy)) {
		copy->is_shared = true;
	} else {
		if (copy)
			forget(copies, copy);
		if (copies->count < COPIES && start_timing(copies, call->real)) {
			copy = &copies->pending[copies->count];
			*copy = copies->next;
			copy->signal.handle = signal;
			copy->value = copy->load(copy->signal);
			copy->number = copies->last_number;
			copy->bytes = bytes;
			copy->submit_ns = grtrace_now_ns(CLOCK_BOOTTIME);
			__atomic_store_n(&copies->count, copies->count + 1, __ATOMIC_RELAXED);
		}
	}
	leave(copies);
}

void grtrace_copy_cancel(uint64_t signal)
{
	struct copies *copies = signal ? enter(true) : NULL;
	struct copy *copy;

	if (!copies)
		return;
	copy = find(copies, signal);
	if (copy && !copy->is_shared)
		forget(copies, copy);
	grtrace_activity_count_lost(GRTRACE_HSA, -1);
	leave(copies);
}

static void visit(uint64_t signal, bool is_last_chance)
{
	struct copies *copies = enter(false);
	struct copy *copy;

	if (!copies)
		return;
	copy = find(copies, signal);
	if (copy && (collect(copies, copy) || is_last_chance))
		forget(copies, copy);
	leave(copies);
}

void grtrace_copy_poll(uint64_t signal)
{
	visit(signal, false);
}

void grtrace_copy_settle(uint64_t signal)
{
	visit(signal, true);
}

/* The next copy turns it on again. An untimed one would leave an earlier one's times in its signal.
 */
void grtrace_copy_timing_changed(void)
{
	struct copies *copies = memory ? enter(true) : NULL;

	if (!copies)
		return;
	copies->runtime = NULL;
	leave(copies);
}

void grtrace_copy_settle_all(void)
{
	struct copies *copies = memory ? enter(true) : NULL;

	if (!copies)
		return;
	for (unsigned int i = 0; i < copies->count; i++)
		collect(copies, &copies->pending[i]);
	__atomic_store_n(&copies->count, 0, __ATOMIC_RELAXED);
	copies->runtime = NULL;
	leave(copies);
}
