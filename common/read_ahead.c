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

/*
 * A child inherits any lock that the second thread holds at a fork, and would wait for it for ever.
 * So fork() waits until that thread is between two buffers. For the same reason, the thread has
 * started before the first buffer is used, and ends only after the last.
 */
static pthread_mutex_t filling = PTHREAD_MUTEX_INITIALIZER;

static void lock_filling(void)
{
	pthread_mutex_lock(&filling);
}

static void unlock_filling(void)
{
	pthread_mutex_unlock(&filling);
}

static void guard_forks(void)
{
	pthread_atfork(lock_filling, unlock_filling, unlock_filling);
}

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

	sem_post(&shared->full);
	for (size_t turn = 1;; turn++) {
		take(&shared->empty);
		if (shared->is_stopped)
			return NULL;
		if (!has_more)
			continue;
		lock_filling();
		has_more = fill(shared, turn);
		unlock_filling();
		sem_post(&shared->full);
	}
}

/* Signals are left to the calling thread, whose handlers expect to interrupt it. */
static bool start(pthread_t *thread, struct shared *shared)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_attr_t attributes;
	sigset_t all;
	int err;

	pthread_once(&once, guard_forks);
	sigfillset(&all);
	pthread_attr_init(&attributes);
	err = pthread_attr_setsigmask_np(&attributes, &all) ?:
		      pthread_create(thread, &attributes, fill_the_rest, shared);
	pthread_attr_destroy(&attributes);
	if (!err)
		take(&shared->full);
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
