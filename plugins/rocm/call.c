// SPDX-License-Identifier: GPL-2.0
#include "plugins/rocm/call.h"

#include <pthread.h>
#include <string.h>

#include "common/macros.h"
#include "ctf/tracer/old_glibc.h"
#include "plugins/rocm/activity.h"

/* Both events' headers and numbers, with room to spare. */
#define FIXED_BYTES 128

__thread struct grtrace_thread grtrace_thread __attribute__((tls_model("initial-exec")));

static pthread_key_t exit_key;
static bool has_exit_key;

static bool swap_spare(struct grtrace_output **slot, struct grtrace_output *from,
		       struct grtrace_output *to)
{
	return __atomic_compare_exchange_n(slot, &from, to, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

/* Later threads go on with it, so that a thread for each request does not mean a file for each. */
static void give_up(enum grtrace_api api, struct grtrace_output *output)
{
	for (size_t i = 0; api != GRTRACE_KFD && i < ARRAY_SIZE(grtrace_process->spare[0]); i++)
		if (swap_spare(&grtrace_process->spare[api][i], NULL, output))
			return;
	grtrace_output_close(output);
}

static void end_thread(void *data)
{
	struct grtrace_thread *thread = data;

	if (thread->generation != grtrace_process->generation)
		return;
	for (int api = 0; api < GRTRACE_APIS; api++) {
		for (int depth = 0; depth < GRTRACE_CALL_DEPTH; depth++) {
			struct grtrace_output *output = __atomic_exchange_n(
				&thread->levels[api][depth].output, NULL, __ATOMIC_SEQ_CST);

			if (output)
				give_up(api, output);
		}
	}
}

/* An early key is one whose value needs no allocation. */
__attribute__((constructor)) static void make_exit_key(void)
{
	has_exit_key = !pthread_key_create(&exit_key, end_thread);
}

static struct grtrace_output *take_output(struct grtrace_thread *thread, enum grtrace_api api)
{
	if (has_exit_key)
		pthread_setspecific(exit_key, thread);
	if (api == GRTRACE_KFD)
		return grtrace_output_open("kfd_api", thread->tid, &thread->next_kfd_stream);
	for (size_t i = 0; i < ARRAY_SIZE(grtrace_process->spare[0]); i++) {
		struct grtrace_output **slot = &grtrace_process->spare[api][i];
		struct grtrace_output *output = __atomic_load_n(slot, __ATOMIC_RELAXED);

		if (output && swap_spare(slot, output, NULL))
			return output;
	}
	return grtrace_output_open(api == GRTRACE_HIP ? "hip_api" : "hsa_api", 0,
				   &grtrace_process->next_call_stream[api]);
}

/* After a fork, what the thread had is its parent's. */
static void start_thread(struct grtrace_thread *thread)
{
	if (!grtrace_process->generation)
		grtrace_process_start();
	memset(thread, 0, sizeof(*thread));
	thread->tid = grtrace_gettid();
	__atomic_store_n(&thread->generation, grtrace_process->generation, __ATOMIC_RELEASE);
}

struct grtrace_thread *grtrace_thread_get(void)
{
	struct grtrace_thread *thread = &grtrace_thread;

	if (!thread->generation || thread->generation != grtrace_process->generation)
		start_thread(thread);
	return thread;
}

bool grtrace_call_prepare(struct grtrace_call *call, enum grtrace_api api, uint32_t cid, void *real)
{
	struct grtrace_thread *thread = &grtrace_thread;

	if (!grtrace_is_traced(api) || (thread->is_ours && api != GRTRACE_KFD))
		return false;
	thread = grtrace_thread_get();
	call->api = api;
	call->cid = cid;
	call->real = real;
	call->generation = thread->generation;
	call->outer_correlation_id = thread->correlation_id;
	call->outer_real = thread->real;
	thread->correlation_id = 0;
	thread->real = real;
	if (api == GRTRACE_HIP && !grtrace_hip_activity_is_on)
		grtrace_hip_activity_start(real);
	return true;
}

static unsigned int find_depth(struct grtrace_thread *thread, const struct grtrace_call *call)
{
	unsigned int depth;

	for (depth = 0; depth < GRTRACE_CALL_DEPTH; depth++)
		if (!thread->levels[call->api][depth].call)
			return depth;
	/* An exception or a longjmp() has left the calls that are not above us on the stack. */
	while (depth && (uintptr_t)thread->levels[call->api][depth - 1].call <= (uintptr_t)call)
		thread->levels[call->api][--depth].call = NULL;
	return depth;
}

/* Readers merge a thread's streams by time, so no two of its events may have the same. */
static __always_inline uint64_t next_time(struct grtrace_thread *thread,
					  const struct grtrace_call *call, uint64_t now_ns)
{
	uint64_t floor_ns = call->output->stream.packet->last_ns;

	if (floor_ns < thread->last_ns)
		floor_ns = thread->last_ns;
	return thread->last_ns = now_ns > floor_ns ? now_ns : floor_ns + 1;
}

static __always_inline void write_begin(const struct grtrace_call *call, uint64_t ns,
					const char *args)
{
	struct grtrace_ctf_stream *stream = &call->output->stream;
	uint32_t pid = grtrace_process->pid, tid = grtrace_thread.tid;
	uint64_t id = grtrace_thread.correlation_id;

	if (call->api == GRTRACE_HIP)
		grtrace_ctf_emit(stream, ns, rocm, hip_api_begin, call->cid, pid, tid, args, "",
				 id);
	else if (call->api == GRTRACE_HSA)
		grtrace_ctf_emit(stream, ns, rocm, hsa_begin, call->cid, pid, tid, args, "", id);
	else
		grtrace_ctf_emit(stream, ns, rocm, kfd_begin, call->cid, pid, tid, args, "", id);
}

/* The event ends with args, retval and correlation_id. Writing all of it again costs 30 ns more. */
static void add_results(const struct grtrace_call *call, const char *results, const char *end)
{
	struct grtrace_ctf_stream *stream = &call->output->stream;
	uint8_t *at = stream->packet->bytes + stream->ctx.parent.at / 8 - sizeof(uint64_t) - 2;

	__atomic_store_n(&stream->packet->filled, call->mark.filled, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	while (results < end)
		*at++ = *results++;
	at = mempcpy(at, &grtrace_thread.correlation_id, sizeof(uint64_t));
	stream->ctx.parent.at = 8 * (at - stream->packet->bytes);
	grtrace_ctf_stream_commit(stream);
}

static void write_end(const struct grtrace_call *call, uint64_t ns)
{
	struct grtrace_ctf_stream *stream = &call->output->stream;

	if (call->api == GRTRACE_HIP)
		grtrace_ctf_emit(stream, ns, rocm, hip_api_end, grtrace_thread.tid);
	else if (call->api == GRTRACE_HSA)
		grtrace_ctf_emit(stream, ns, rocm, hsa_end, grtrace_thread.tid);
	else
		grtrace_ctf_emit(stream, ns, rocm, kfd_end, grtrace_thread.tid);
}

void grtrace_call_begin(struct grtrace_call *call, const char *args)
{
	struct grtrace_thread *thread = &grtrace_thread;
	__typeof__(&thread->levels[0][0]) level = thread->levels[call->api];

	call->output = NULL;
	call->depth = find_depth(thread, call);
	if (call->depth == GRTRACE_CALL_DEPTH) {
		for (int event = 0; event < 2 && level->output; event++)
			grtrace_ctf_stream_drop(&level->output->stream, -ELOOP);
		return;
	}
	level += call->depth;
	level->call = call;
	/* From here on, a signal handler's calls go one level deeper. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!level->output)
		level->output = take_output(thread, call->api);
	call->output = level->output;
	if (!call->output)
		return;
	call->mark = grtrace_ctf_stream_mark(&call->output->stream,
					     GRTRACE_CALL_TEXT_BYTES + FIXED_BYTES);
	write_begin(call, next_time(thread, call, grtrace_now_ns(CLOCK_MONOTONIC)), args);
}

void grtrace_call_end(struct grtrace_call *call, const char *results, const char *end)
{
	struct grtrace_thread *thread = &grtrace_thread;

	/* A callback may have forked. */
	if (call->generation != grtrace_process->generation)
		return;
	if (call->depth < GRTRACE_CALL_DEPTH &&
	    thread->levels[call->api][call->depth].call == call) {
		if (call->output && !results) {
			grtrace_ctf_stream_rewind(&call->output->stream, call->mark);
		} else if (call->output) {
			add_results(call, results, end);
			write_end(call, next_time(thread, call, call->end_ns));
			grtrace_output_settle(call->output);
		}
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		thread->levels[call->api][call->depth].call = NULL;
	}
	thread->correlation_id = call->outer_correlation_id;
	thread->real = call->outer_real;
}
