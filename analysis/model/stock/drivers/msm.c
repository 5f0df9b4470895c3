// SPDX-License-Identifier: GPL-2.0
/*
 * msm, the driver of Qualcomm's Adreno GPUs.
 *
 * The ioctl writes msm_gpu_submit, and a worker writes msm_gpu_submit_retired when the job is over.
 * From the a6xx on, msm_gpu_submit_flush tells that the job is on the ring, and the GPU stamps the
 * job's start and end with a 19.2 MHz counter. The flush event carries that counter too, which ties
 * it to the trace's clock. Older GPUs have no flush event, and their stamps are 0.
 *
 * Since Linux 5.15 msm uses the DRM scheduler. If the trace has the scheduler's jobs, they get the
 * GPU's times, and the jobs that this file makes are left out.
 */
#include <stdio.h>
#include <sys/param.h>

#include "analysis/model/stock/hardware.h"
#include "analysis/model/stock/steps.h"

#define MAX_RINGS 4
/* The driver keeps this many jobs' stamps for each ring, indexed by seqno. */
#define NR_SLOTS 64
#define NR_STARTS 16
/* The flush event is written up to this long after the counter was read. */
#define FLUSH_DELAY_NS 50000
/* A job with no commit is taken to have ended at most this long before it retired. */
#define RETIRE_DELAY_NS 100000000
/* One counter numbers the jobs of all rings. */
#define ID_COUNTER (STOCK_TAG_DRIVER | UINT32_MAX)

enum {
	GRTRACE_SLOT_PID = GRTRACE_SLOT_OWN,
	GRTRACE_SLOT_RING_ID,
	GRTRACE_SLOT_TICKS,
	GRTRACE_SLOT_ELAPSED,
	GRTRACE_SLOT_START,
	GRTRACE_SLOT_END,
	GRTRACE_SLOT_MHZ,
};

struct flush {
	uint32_t id;
	int64_t at_ns;
	uint64_t ticks;
	/* The scheduler's job in whose run_job() the event was written. */
	struct stock_ref scheduled;
};

struct gpu {
	struct slot {
		struct flush flush;
		uint64_t start_ticks;
	} slots[MAX_RINGS][NR_SLOTS];
	struct flush latest;
	int64_t end_ns[MAX_RINGS];
	/* A circular buffer of the latest jobs' start stamps. */
	uint64_t starts[NR_STARTS];
	size_t nr_starts;
};

/* A made-up ctx stands for one thread's jobs on one ring. */
static uint64_t context_tag(uint32_t tid, unsigned int ring)
{
	return STOCK_TAG_DRIVER | (uint64_t)tid << 8 | ring;
}

static bool leave_out(struct grtrace_stock *stock, const struct stock_job *job)
{
	const struct stock_context *context;

	if (stock->has_scheduled_jobs || job->held || stock_saw(job, GRTRACE_COMMIT))
		return stock->has_scheduled_jobs;
	/* The ioctl can fail after its event. If the thread's later job is over, this one failed. */
	context = stock_context_find(stock, context_tag(job->tid, job->driver_bits));
	return context && context->has_finished &&
	       (int32_t)(context->finished_seqno - (uint32_t)job->key.seqno) > 0;
}

static const struct stock_family family = { .leave_out = leave_out };

/* Finds or makes the job of the current record. Returns NULL if the job is over. */
static struct stock_job *job_of_record(struct grtrace_stock *stock)
{
	uint32_t id = STOCK_VALUE(stock, ID), ring = STOCK_VALUE(stock, RING_ID);
	struct stock_job *job = stock_find(stock, STOCK_BY_ID, ID_COUNTER, id);
	char text[GRTRACE_RING_LEN];

	if (ring >= MAX_RINGS) {
		stock->findings.damaged_events++;
		return NULL;
	}
	if (!job && (job = stock_job_new(stock, &family))) {
		/* The scheduler has the same name for the ring. */
		snprintf(text, sizeof(text), "ring%u", ring);
		job->name = stock_name_of(stock, text);
		if (job->name)
			job->name->engine = GRTRACE_ENGINE_GRAPHICS;
		job->driver_bits = ring;
		/* The event's "pid" is the submitting thread. */
		job->pid = (int)STOCK_VALUE(stock, PID) > 0 ? (int)STOCK_VALUE(stock, PID) :
							      GRTRACE_UNKNOWN;
		stock_job_make_key(stock, job, context_tag(STOCK_VALUE(stock, PID), ring), id);
		stock_index(stock, job, STOCK_BY_ID, ID_COUNTER, id);
	}
	stock_attribute(stock, job);
	return job && !job->held ? job : NULL;
}

/* A job that will be left out stays off the ring, where it would disturb the scheduler's jobs. */
static void place(struct grtrace_stock *stock, struct stock_job *job)
{
	if (!job->ring && !stock->has_scheduled_jobs)
		job->ring = stock_ring_of(stock, job->name, NULL);
}

static struct slot *slot_of(const struct grtrace_stock *stock, struct gpu *gpu,
			    const struct stock_job *job)
{
	return &gpu->slots[job->driver_bits][STOCK_VALUE(stock, SEQNO) % NR_SLOTS];
}

static void on_submit(struct grtrace_stock *stock)
{
	struct stock_job *job = job_of_record(stock);

	if (job)
		stock_submit(stock, job);
}

/* After a hang the driver flushes the ring's remaining jobs again. */
static void on_flush(struct grtrace_stock *stock)
{
	struct gpu *gpu = stock_driver_state(stock, &family, sizeof(*gpu));
	struct stock_job *job = job_of_record(stock), *running = stock_running(stock);
	struct flush *flush;

	if (!gpu || !job)
		return;
	flush = &slot_of(stock, gpu, job)->flush;
	if (!stock_saw(job, GRTRACE_COMMIT)) {
		/* If the run event is missing, @running is an earlier job, which is marked. */
		if (running && (running->returned || running->driver_bits))
			running = NULL;
		if (running)
			running->driver_bits = 1;
		flush->scheduled = stock_ref_to(running);
	}
	flush->id = STOCK_VALUE(stock, ID);
	flush->at_ns = stock->now_ns;
	flush->ticks = STOCK_VALUE(stock, TICKS);
	gpu->latest = *flush;
	/* Without the scheduler the ioctl itself flushes. */
	if (stock->event->tid == (int)STOCK_VALUE(stock, PID))
		stock_submit(stock, job);
	place(stock, job);
	stock_commit(stock, job);
}

/* The scheduler's job whose hardware fence has the current record's seqno, on the ring @name. */
static struct stock_job *find_signalled(struct grtrace_stock *stock, const struct stock_name *name)
{
	struct stock_job *job;

	if (!STOCK_SAW(stock, SIGNAL))
		return NULL;
	TAILQ_FOREACH_REVERSE(job, &stock->held, stock_jobs, age)
	if (job->has_signal && job->hardware_seqno == (uint32_t)STOCK_VALUE(stock, SEQNO) &&
	    stock_job_name(job) == name)
		break;
	return job;
}

/* Returns the time of the current record's start stamp, or GRTRACE_UNKNOWN. */
static int64_t stamped_start_ns(const struct grtrace_stock *stock, const struct flush *flush)
{
	int64_t ticks = (int64_t)(STOCK_VALUE(stock, START) - flush->ticks);

	if (!flush->at_ns || ticks > INT64_MAX / 10000 || ticks < INT64_MIN / 10000)
		return GRTRACE_UNKNOWN;
	return flush->at_ns + ticks * 10000 / 192;
}

/* A ring of higher priority can preempt a job, whose stamps then enclose the other job's. */
static bool was_preempted(const struct grtrace_stock *stock, struct gpu *gpu)
{
	bool preempted = false;

	for (size_t i = 0; i < NR_STARTS; i++)
		preempted |= gpu->starts[i] > STOCK_VALUE(stock, START) &&
			     gpu->starts[i] < STOCK_VALUE(stock, END);
	gpu->starts[gpu->nr_starts++ % NR_STARTS] = STOCK_VALUE(stock, START);
	return preempted;
}

/* Gives @job the GPU's times from the current record. @flush is NULL if that event is missing. */
static void take_times(struct grtrace_stock *stock, struct gpu *gpu, struct stock_job *job,
		       const struct flush *flush)
{
	int64_t *last_end_ns = &gpu->end_ns[STOCK_VALUE(stock, RING_ID) % MAX_RINGS];
	int64_t elapsed_ns = (int64_t)MIN(STOCK_VALUE(stock, ELAPSED), INT64_MAX / 2);
	int64_t over_ns = stock_saw(job, GRTRACE_END) ? job->at_ns[GRTRACE_END] : stock->now_ns;
	int64_t ready_ns = flush ? flush->at_ns : job->at_ns[GRTRACE_COMMIT];
	/* The job must have started between these two times. */
	int64_t latest_ns = over_ns - elapsed_ns;
	int64_t earliest_ns =
		ready_ns != GRTRACE_UNKNOWN ?
			ready_ns :
			MAX(MAX(latest_ns - RETIRE_DELAY_NS, job->at_ns[GRTRACE_SUBMIT]), 0);
	int64_t start_ns = stamped_start_ns(stock, flush ? flush : &gpu->latest);
	bool measured = start_ns != GRTRACE_UNKNOWN && start_ns >= earliest_ns - FLUSH_DELAY_NS &&
			start_ns <= latest_ns + FLUSH_DELAY_NS;

	if (latest_ns < earliest_ns)
		return;
	/* Some kernels read another counter for the flush. Then only the duration is measured. */
	if (!measured)
		start_ns = ready_ns != GRTRACE_UNKNOWN ? MAX(ready_ns, *last_end_ns) : latest_ns;
	/* The flush events' delays differ, which must not make two jobs overlap. */
	if (start_ns < *last_end_ns && *last_end_ns - start_ns <= FLUSH_DELAY_NS)
		start_ns = *last_end_ns;
	start_ns = MIN(MAX(start_ns, earliest_ns), latest_ns);
	*last_end_ns = start_ns + elapsed_ns;
	stock_executed(stock, job, (struct grtrace_interval){ start_ns, *last_end_ns }, measured,
		       was_preempted(stock, gpu));
}

/* Merges @job into the scheduler's job for the same work, and returns that job, or NULL. */
static struct stock_job *join_scheduled(struct grtrace_stock *stock, struct stock_job *job,
					const struct flush *flush)
{
	struct stock_job *scheduled = find_signalled(stock, job->name);
	int64_t commit_ns = job->at_ns[GRTRACE_COMMIT];

	if (!scheduled && flush)
		scheduled = stock_deref(flush->scheduled);
	if (!scheduled) {
		stock_job_drop(stock, job);
		return NULL;
	}
	/* With no run event the commit was the scheduled fence's signal, which follows the flush. */
	if (flush &&
	    (!stock_saw(scheduled, GRTRACE_COMMIT) || scheduled->at_ns[GRTRACE_COMMIT] > commit_ns))
		scheduled->at_ns[GRTRACE_COMMIT] = commit_ns;
	stock_job_merge(stock, job, scheduled);
	return scheduled;
}

static void on_retired(struct grtrace_stock *stock)
{
	struct gpu *gpu = stock_driver_state(stock, &family, sizeof(*gpu));
	const struct stock_thread *thread = stock_thread(stock);
	struct stock_job *job = job_of_record(stock);
	struct stock_context *context;
	const struct flush *flush;
	struct slot *slot;

	if (!gpu || !job)
		return;
	context = stock_context_of(stock, context_tag(STOCK_VALUE(stock, PID), job->driver_bits));
	context->has_finished = true;
	context->finished_seqno = STOCK_VALUE(stock, ID);
	slot = slot_of(stock, gpu, job);
	flush = stock_saw(job, GRTRACE_COMMIT) && slot->flush.id == context->finished_seqno ?
			&slot->flush :
			NULL;
	place(stock, job);
	if (stock->has_scheduled_jobs)
		job = join_scheduled(stock, job, flush);
	if (!job)
		return;
	/* Without the scheduler the job has one fence, which the worker has usually just signalled.
	 */
	if (!stock->has_scheduled_jobs && stock_after_hardware(stock, thread) &&
	    (uint32_t)thread->signal.key.seqno == (uint32_t)STOCK_VALUE(stock, SEQNO)) {
		stock_job_set_key(stock, job, thread->signal.key);
		stock_add_record(stock, job, thread->signal.record);
	}
	/* A job that hung or never ran has a stamp of the slot's previous job. */
	if (STOCK_VALUE(stock, END) > STOCK_VALUE(stock, START) &&
	    STOCK_VALUE(stock, START) != slot->start_ticks)
		take_times(stock, gpu, job, flush);
	slot->start_ticks = STOCK_VALUE(stock, START);
	stock_complete(stock, job);
}

static const struct grtrace_stock_field submit_fields[] = {
	{ "id", STOCK_SLOT(ID) },
	{ "pid", STOCK_SLOT(PID) },
	{ "ringid", "ring=", STOCK_SLOT(RING_ID) },
	{ 0 },
};

static const struct grtrace_stock_field flush_fields[] = {
	{ "id", STOCK_SLOT(ID) },
	{ "pid", STOCK_SLOT(PID) },
	{ "ringid", "ring=", STOCK_SLOT(RING_ID) },
	{ "seqno", "ring=", STOCK_SLOT(SEQNO), .second = true },
	{ "ticks", STOCK_SLOT(TICKS) },
	{ 0 },
};

static const struct grtrace_stock_field retired_fields[] = {
	{ "id", STOCK_SLOT(ID) },
	{ "pid", STOCK_SLOT(PID) },
	{ "ringid", "ring=", STOCK_SLOT(RING_ID) },
	{ "seqno", "ring=", STOCK_SLOT(SEQNO), .second = true },
	{ "elapsed", STOCK_SLOT(ELAPSED) },
	{ "start_ticks", "start=", STOCK_SLOT(START) },
	{ "end_ticks", "end=", STOCK_SLOT(END) },
	{ "clock", "mhz=", STOCK_SLOT(MHZ), .optional = true,
	  .counter = "mean MHz of the last job" },
	{ 0 },
};

static const struct grtrace_stock_field frequency_fields[] = {
	{ "freq", "new_freq=", STOCK_SLOT(MHZ), .counter = "frequency setting in MHz" },
	{ 0 },
};

static const struct grtrace_stock_schema events[] = {
	{ "msm_gpu_submit", submit_fields, on_submit, GRTRACE_STOCK_OTHER, .submits = true },
	{ "msm_gpu_submit_flush", flush_fields, on_flush, GRTRACE_STOCK_OTHER, .submits = true },
	{ "msm_gpu_submit_retired", retired_fields, on_retired, GRTRACE_STOCK_OTHER,
	  .completes = true },
	{ "msm_gpu_freq_change", frequency_fields, .kind = GRTRACE_STOCK_OTHER },
	{ .name = "msm_gpu_" },
	{ 0 },
};

const struct grtrace_stock_driver grtrace_stock_msm = {
	.events = events,
	.record = { { "drm_msm_gpu", .events = "msm_gpu_submit*" },
		    { "drm_msm_gpu", .events = "msm_gpu_freq_change" },
		    /* The first kernels with these events had this name for their system. */
		    { "drm_msm", .events = "msm_gpu_submit*" } },
	.module = "grtrace_drm_bridge",
	.adapter = "_sched",
};
