// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/threads/threads.h"

int grtrace_threads_add(struct grtrace_threads *threads, const struct grtrace_event *event)
{
	threads->nr_switches += event->sched != NULL;
	return 0;
}

void grtrace_threads_free(struct grtrace_threads *threads)
{
	grtrace_stamped_free(&threads->records);
}
