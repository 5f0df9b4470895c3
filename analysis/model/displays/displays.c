// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/displays/displays.h"

#include <errno.h>

#define MERGE_MEMORY (1 << 20)

struct record {
	struct grtrace_display_record display;
	int cpu;
	bool is_loss;
};

static void note_cpu(struct grtrace_displays *displays, const struct grtrace_event *event)
{
	const struct grtrace_stamped *records = &displays->records;
	uint64_t cpu = grtrace_scanout_cpu_bits(event->cpu);

	if (cpu & displays->lost_cpus & ~displays->seen_cpus) {
		displays->begun_stamp_ns = event->stamp_ns;
		displays->begun_clock = records->traces[records->nr_traces - 1].clock;
	}
	displays->seen_cpus |= cpu;
}

int64_t grtrace_displays_begun_ns(const struct grtrace_displays *displays)
{
	return displays->begun_clock ?
		       grtrace_clock_map_ns(displays->begun_clock, displays->begun_stamp_ns) :
		       INT64_MIN;
}

int grtrace_displays_add(struct grtrace_displays *displays, const struct grtrace_event *event)
{
	const struct grtrace_display_record *display = event->display;
	struct record *record;

	if (event->type == GRTRACE_EVENT_LOST) {
		displays->lost_cpus |= grtrace_scanout_cpu_bits(event->cpu);
		if (!displays->nr_vblanks && !displays->nr_flips)
			return 0;
	} else if (event->type != GRTRACE_EVENT_OTHER || !display || event->in_ticks ||
		   event->untimed) {
		return 0;
	}
	/* In text, a loss has no stamp. */
	displays->last_stamp_ns = event->stamp_ns ?: displays->last_stamp_ns;
	record = grtrace_stamped_add(&displays->records, displays->last_stamp_ns, sizeof(*record),
				     sizeof(*record));
	if (!record)
		return -ENOMEM;
	*record =
		(struct record){ .cpu = event->cpu, .is_loss = event->type == GRTRACE_EVENT_LOST };
	if (record->is_loss)
		return 0;
	record->display = *display;
	note_cpu(displays, event);
	displays->nr_vblanks += display->kind == GRTRACE_DISPLAY_VBLANK;
	displays->nr_flips += display->kind == GRTRACE_DISPLAY_DELIVERED && display->file;
	return 0;
}

struct merge {
	struct grtrace_spill *spill;
	int64_t shift_ns;
	bool begun;
};

static int keep(struct merge *merge, int64_t time_ns, struct record record)
{
	struct record *room = grtrace_spill_add(merge->spill, time_ns, sizeof(record));

	if (!room)
		return -ENOMEM;
	*room = record;
	return 0;
}

static int merge_record(void *data, int64_t time_ns, const void *kept)
{
	struct merge *merge = data;
	struct record record = *(const struct record *)kept;
	int64_t *driver_ns = &record.display.time_ns;
	int err = 0;

	/* Nothing is known of the time between two traces. */
	if (!merge->begun)
		err = keep(merge, time_ns,
			   (struct record){ .cpu = GRTRACE_UNKNOWN, .is_loss = true });
	merge->begun = true;
	if (*driver_ns <= 0 || __builtin_add_overflow(*driver_ns, merge->shift_ns, driver_ns))
		*driver_ns = GRTRACE_UNKNOWN;
	return err ?: keep(merge, time_ns, record);
}

static int play_record(void *scanout, int64_t time_ns, const void *kept)
{
	const struct record *record = kept;

	if (!record->is_loss)
		return grtrace_scanout_add(scanout, time_ns, record->cpu, &record->display);
	grtrace_scanout_lose(scanout, record->cpu);
	return 0;
}

int grtrace_displays_play(const struct grtrace_displays *displays, struct grtrace_scanout *scanout)
{
	struct merge merge = { .spill = grtrace_spill_new(MERGE_MEMORY, sizeof(struct record),
							  NULL) };
	int err = merge.spill ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < displays->records.nr_traces; i++) {
		merge.shift_ns = displays->records.traces[i].clock->shift_ns;
		merge.begun = false;
		err = grtrace_stamped_walk(&displays->records, i, merge_record, &merge);
	}
	err = err ?: grtrace_spill_walk(merge.spill, play_record, scanout);
	grtrace_spill_free(merge.spill);
	return err ?: grtrace_scanout_finish(scanout);
}

void grtrace_displays_free(struct grtrace_displays *displays)
{
	grtrace_stamped_free(&displays->records);
}
