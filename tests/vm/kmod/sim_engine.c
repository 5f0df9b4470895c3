// SPDX-License-Identifier: GPL-2.0
/*
 * The hardware. An engine runs the jobs of a ring one after another. An engine with several rings
 * gives them time slices in turn, and tells the driver nothing of that.
 */
#include <linux/slab.h>

#include "sim.h"
#include "sim_compat.h"

static struct sim_job *first_job(struct list_head *jobs)
{
	return list_first_entry_or_null(jobs, struct sim_job, node);
}

static void start_slice(struct sim_engine *engine)
{
	struct sim_ring *ring = list_first_entry_or_null(&engine->turns, struct sim_ring, turn);
	struct sim_job *job;
	u64 slice_ns;

	if (!ring || engine->running || engine->halted)
		return;
	job = first_job(&ring->queue);
	engine->running = job;
	engine->since_ns = ktime_get_ns();
	job->log.start_ns = job->log.start_ns ?: engine->since_ns;
	slice_ns = job->spec.exec_ns - job->log.exec_ns;
	engine->last_slice = !engine->slice_ns || slice_ns <= engine->slice_ns;
	if (!job->spec.hang)
		hrtimer_start(&engine->timer, engine->last_slice ? slice_ns : engine->slice_ns,
			      HRTIMER_MODE_REL);
}

/* Returns whether the job has had all the time that it needs. */
static bool end_slice(struct sim_engine *engine)
{
	struct sim_job *job = engine->running;

	job->log.done_ns = ktime_get_ns();
	job->log.exec_ns += job->log.done_ns - engine->since_ns;
	engine->running = NULL;
	return engine->last_slice || job->log.exec_ns >= job->spec.exec_ns;
}

/* The job may be freed as soon as its fence signals. */
static void signal_job(struct sim_job *job, int status)
{
	struct dma_fence *fence = dma_fence_get(job->hw_fence);

	list_del(&job->node);
	job->log.status = status;
	job->log.end_ns = ktime_get_ns();
	if (status)
		dma_fence_set_error(fence, status);
	dma_fence_signal(fence);
	dma_fence_put(fence);
}

static void signal_done(struct sim_ring *ring)
{
	struct sim_job *job;
	u32 place = 0;

	while ((job = first_job(&ring->done))) {
		job->log.batch_size = ring->nr_done;
		job->log.batch_place = ++place;
		signal_job(job, -(int)job->spec.error);
	}
	ring->nr_done = 0;
}

static void finish_slice(struct sim_engine *engine)
{
	struct sim_ring *ring = list_first_entry(&engine->turns, struct sim_ring, turn);
	struct sim_job *job = engine->running, *next;

	list_del_init(&ring->turn);
	if (end_slice(engine)) {
		list_move_tail(&job->node, &ring->done);
		ring->nr_done++;
	}
	next = first_job(&ring->queue);
	if (next)
		list_add_tail(&ring->turn, &engine->turns);
	if (ring->nr_done >= ring->spec.batch || !next || next->spec.hang)
		signal_done(ring);
}

static void interrupt(struct irq_work *work)
{
	struct sim_engine *engine = container_of(work, struct sim_engine, interrupt);
	unsigned long flags;

	spin_lock_irqsave(&engine->lock, flags);
	if (!engine->halted) {
		finish_slice(engine);
		start_slice(engine);
	}
	spin_unlock_irqrestore(&engine->lock, flags);
}

/* One timer interrupt can run a timer twice, which would be a batch that nobody asked for. */
static enum hrtimer_restart raise_interrupt(struct hrtimer *timer)
{
	irq_work_queue(&container_of(timer, struct sim_engine, timer)->interrupt);
	return HRTIMER_NORESTART;
}

void sim_engine_push(struct sim_ring *ring, struct sim_job *job)
{
	struct sim_engine *engine = ring->engine;

	spin_lock_irq(&engine->lock);
	list_add_tail(&job->node, &ring->queue);
	if (list_empty(&ring->turn))
		list_add_tail(&ring->turn, &engine->turns);
	start_slice(engine);
	spin_unlock_irq(&engine->lock);
}

static void quiesce(struct sim_engine *engine)
{
	hrtimer_cancel(&engine->timer);
	irq_work_sync(&engine->interrupt);
}

/* Stops an engine that has just this ring, and gives ETIME to @bad if that is running. */
void sim_engine_halt(struct sim_ring *ring, struct sim_job *bad)
{
	struct sim_engine *engine = ring->engine;
	struct sim_job *running;

	spin_lock_irq(&engine->lock);
	engine->halted = true;
	signal_done(ring);
	running = engine->running;
	if (running)
		end_slice(engine);
	if (running == bad)
		signal_job(bad, -ETIME);
	spin_unlock_irq(&engine->lock);
	quiesce(engine);
}

/* Empties the ring of a halted engine. Its jobs get ECANCELED, unless they are to run again. */
void sim_engine_reset(struct sim_ring *ring)
{
	struct sim_engine *engine = ring->engine;
	struct sim_job *job;

	spin_lock_irq(&engine->lock);
	while ((job = first_job(&ring->queue))) {
		if (ring->spec.resubmit_ms) {
			list_del(&job->node);
			job->log.start_ns = job->log.exec_ns = 0;
		} else {
			dma_fence_set_error(&job->base.s_fence->finished, -ECANCELED);
			signal_job(job, -ECANCELED);
		}
	}
	list_del_init(&ring->turn);
	engine->halted = false;
	spin_unlock_irq(&engine->lock);
}

struct sim_engine *sim_engine_create(const struct sim_open *spec)
{
	static atomic_t last_number;
	struct sim_engine *engine = kzalloc(sizeof(*engine), GFP_KERNEL);

	if (!engine)
		return NULL;
	engine->number = atomic_inc_return(&last_number);
	engine->device = spec->device;
	memcpy(engine->name, spec->engine, sizeof(engine->name));
	if (spec->engine[0])
		engine->slice_ns = (u64)spec->slice_us * NSEC_PER_USEC;
	spin_lock_init(&engine->lock);
	INIT_LIST_HEAD(&engine->turns);
	sim_timer_setup(&engine->timer, raise_interrupt);
	init_irq_work(&engine->interrupt, interrupt);
	return engine;
}

/* It has no jobs. */
void sim_engine_destroy(struct sim_engine *engine)
{
	quiesce(engine);
	kfree(engine);
}
