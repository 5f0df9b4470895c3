// SPDX-License-Identifier: GPL-2.0
#include "common/read_ahead.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

#define NR_BUFFERS GRTRACE_READ_AHEAD_BUFFERS

struct shared {
	const struct grtrace_read_ahead *reading;
	sem_t empty, full;
	bool has_more[NR_BUFFERS];
	atomic_bool is_stopped;
};

static void take(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static bool fill(struct shared *shared, size_t turn)
{
	const struct grtrace_read_ahead *reading = shared->reading;

	return shared->has_more[turn % NR_BUFFERS] =
		       reading->fill(reading->source, reading->buffers[turn % NR_BUFFERS]);
}

static void *fill_the_rest(void *data)
{
	struct shared *shared = data;
	bool has_more = true;

	for (size_t turn = 1; has_more; turn++) {
		take(&shared->empty);
		has_more = !shared->is_stopped && fill(shared, turn);
		sem_post(&shared->full);
	}
	return NULL;
}

/* Signals are left to the calling thread, whose handlers expect to interrupt it. */
static bool start(pthread_t *thread, struct shared *shared)
{
	pthread_attr_t attributes;
	sigset_t all;
	int err;

	sigfillset(&all);
	pthread_attr_init(&attributes);
	err = pthread_attr_setsigmask_np(&attributes, &all) ?:
		      pthread_create(thread, &attributes, fill_the_rest, shared);
	pthread_attr_destroy(&attributes);
	return !err;
}

int grtrace_read_ahead_run(const struct grtrace_read_ahead *reading)
{
	struct shared shared = { .reading = reading };
	bool has_thread;
	pthread_t thread;
	int err;

	sem_init(&shared.empty, 0, NR_BUFFERS - 1);
	sem_init(&shared.full, 0, 0);
	/* A container may be at its limit of threads. */
	has_thread = fill(&shared, 0) && start(&thread, &shared);
	for (size_t turn = 0;; turn++) {
		err = reading->use(reading->data, reading->buffers[turn % NR_BUFFERS]);
		if (err || !shared.has_more[turn % NR_BUFFERS])
			break;
		sem_post(&shared.empty);
		if (has_thread)
			take(&shared.full);
		else
			fill(&shared, turn + 1);
	}
	shared.is_stopped = true;
	sem_post(&shared.empty);
	if (has_thread)
		pthread_join(thread, NULL);
	return err;
}
