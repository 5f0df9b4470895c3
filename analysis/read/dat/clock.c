// SPDX-License-Identifier: GPL-2.0
/* The arithmetic is unsigned, so that a damaged option gives wrong times and nothing worse. */
#include "analysis/read/dat/clock.h"

#include "analysis/read/scan.h"
#include "common/array.h"
#include "common/macros.h"
#include "common/names.h"

#define FLAG_INTERPOLATE 1

void grtrace_dat_clock_name(struct grtrace_dat_clock *clock, const char *clocks)
{
	const char *name = strchr(clocks, '[') ? strchr(clocks, '[') + 1 : clocks;

	clock->counts_ticks |= grtrace_starts(name, "x86-tsc") || grtrace_starts(name, "ppc-tb") ||
			       grtrace_starts(name, "counter") || grtrace_starts(name, "uptime");
}

void grtrace_dat_clock_take_ticks(struct grtrace_dat_clock *clock,
				  struct grtrace_dat_cursor *option)
{
	clock->multiplier = grtrace_dat_take(option, 4);
	clock->shift = grtrace_dat_take(option, 4);
	option->bad |= clock->shift > 32;
}

void grtrace_dat_clock_take_offset(struct grtrace_dat_clock *clock,
				   struct grtrace_dat_cursor *option, uint64_t unit_ns)
{
	char word[32], *end;

	clock->offset_ns +=
		unit_ns * strtoull(grtrace_dat_take_word(option, word, sizeof(word)), &end, 0);
	option->bad |= end == word || *end;
}

static void take_samples(struct grtrace_dat_samples *cpu, struct grtrace_dat_cursor *option)
{
	uint64_t count = grtrace_dat_take(option, 4);

	while (count-- && !option->bad) {
		struct grtrace_dat_sample *sample = grtrace_array_add(cpu->items, cpu->count);

		option->bad |= !sample;
		if (sample)
			sample->time = grtrace_dat_take(option, 8);
	}
	for (size_t i = 0; i < cpu->count; i++)
		cpu->items[i].offset = grtrace_dat_take(option, 8);
	for (size_t i = 0; i < cpu->count; i++)
		cpu->items[i].scaling = grtrace_dat_take(option, 8);
}

static int by_time(const void *left, const void *right)
{
	const struct grtrace_dat_sample *a = left, *b = right;

	return GRTRACE_COMPARE(a->time, b->time);
}

/* Leaves one sample for each time. */
static void put_in_order(struct grtrace_dat_samples *cpu)
{
	size_t kept = 1;

	if (!cpu->count)
		return;
	qsort(cpu->items, cpu->count, sizeof(*cpu->items), by_time);
	for (size_t i = 1; i < cpu->count; i++) {
		if (cpu->items[i].time != cpu->items[kept - 1].time)
			cpu->items[kept++] = cpu->items[i];
	}
	cpu->count = kept;
}

void grtrace_dat_clock_take_host(struct grtrace_dat_clock *clock, struct grtrace_dat_cursor *option)
{
	bool has_fractions;

	grtrace_dat_clock_free(clock);
	/* The id of the host's trace */
	grtrace_dat_take(option, 8);
	clock->interpolates = grtrace_dat_take(option, 4) & FLAG_INTERPOLATE;
	for (uint64_t cpus = grtrace_dat_take(option, 4); cpus && !option->bad; cpus--) {
		struct grtrace_dat_samples *cpu = grtrace_array_add(clock->cpus, clock->nr_cpus);

		option->bad |= !cpu || clock->nr_cpus > UINT16_MAX;
		if (cpu)
			take_samples(cpu, option);
	}
	has_fractions = option->at < option->end;
	for (size_t i = 0; i < clock->nr_cpus; i++) {
		struct grtrace_dat_samples *cpu = &clock->cpus[i];

		for (size_t j = 0; has_fractions && j < cpu->count; j++) {
			cpu->items[j].fraction_bits = grtrace_dat_take(option, 8);
			option->bad |= cpu->items[j].fraction_bits > 63;
		}
		put_in_order(cpu);
	}
}

void grtrace_dat_clock_free(struct grtrace_dat_clock *clock)
{
	while (clock->nr_cpus)
		free(clock->cpus[--clock->nr_cpus].items);
	free(clock->cpus);
	clock->cpus = NULL;
}

static uint64_t on_host(const struct grtrace_dat_samples *cpu, bool interpolates, uint64_t time)
{
	const struct grtrace_dat_sample *from = cpu->items;
	uint64_t offset;
	int64_t span;

	if (cpu->count < 2)
		return cpu->count ? time + from->offset : time;
	/* The last that is not later, and has one after it; or else the first. */
	for (size_t left = cpu->count - 1; left > 1; left -= left / 2)
		from += from[left / 2].time <= time ? left / 2 : 0;
	offset = from->offset;
	span = (int64_t)(from[1].time - from->time);
	if (interpolates && span > 0)
		offset += (int64_t)((time - from->time) * (from[1].offset - offset) + span / 2) /
			  span;
	return (time * from->scaling >> from->fraction_bits) + offset;
}

uint64_t grtrace_dat_clock_convert(const struct grtrace_dat_clock *clock, int cpu, uint64_t time)
{
	if ((size_t)cpu < clock->nr_cpus)
		time = on_host(&clock->cpus[cpu], clock->interpolates, time);
	if (clock->multiplier)
		time = ((time & UINT32_MAX) * clock->multiplier >> clock->shift) +
		       ((time >> 32) * clock->multiplier << (32 - clock->shift));
	return time + clock->offset_ns;
}
