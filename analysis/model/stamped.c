// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stamped.h"

#include <sys/param.h>

#include "common/array.h"

#define MEMORY (1 << 20)

int grtrace_stamped_begin(struct grtrace_stamped *stamped, const struct grtrace_clock_map *clock)
{
	return grtrace_array_push(stamped->traces, stamped->nr_traces, { clock, NULL });
}

void *grtrace_stamped_add(struct grtrace_stamped *stamped, int64_t stamp_ns, size_t size,
			  size_t size_max)
{
	struct grtrace_stamped_trace *trace = &stamped->traces[stamped->nr_traces - 1];

	if (!trace->spill)
		trace->spill = grtrace_spill_new(MEMORY, size_max, NULL);
	return trace->spill ? grtrace_spill_add(trace->spill, stamp_ns, size) : NULL;
}

struct walk {
	const struct grtrace_clock_map *clock;
	grtrace_record_fn fn;
	void *data;
	int64_t now_ns;
};

static int pass_on(void *data, int64_t stamp_ns, const void *record)
{
	struct walk *walk = data;
	int64_t time_ns = grtrace_clock_map_ns(walk->clock, stamp_ns);

	walk->now_ns = MAX(walk->now_ns, time_ns);
	return walk->fn(walk->data, walk->now_ns, record);
}

int grtrace_stamped_walk(const struct grtrace_stamped *stamped, size_t trace, grtrace_record_fn fn,
			 void *data)
{
	struct grtrace_spill *spill = stamped->traces[trace].spill;
	struct walk walk = { stamped->traces[trace].clock, fn, data, 0 };

	return spill ? grtrace_spill_walk(spill, pass_on, &walk) : 0;
}

void grtrace_stamped_free(struct grtrace_stamped *stamped)
{
	for (size_t i = 0; i < stamped->nr_traces; i++)
		grtrace_spill_free(stamped->traces[i].spill);
	free(stamped->traces);
}
