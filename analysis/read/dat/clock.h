/* SPDX-License-Identifier: GPL-2.0 */
/* What the options of a trace.dat do to its times, so that they are those that trace-cmd prints. */
#ifndef GRTRACE_READ_DAT_CLOCK_H
#define GRTRACE_READ_DAT_CLOCK_H

#include "analysis/read/dat/block.h"

struct grtrace_dat_clock {
	bool counts_ticks;
	/* Of --tsc2nsec: ticks times this, shifted right, are nanoseconds. Without it, 0. */
	uint32_t multiplier;
	uint32_t shift;
	/* Added last. */
	uint64_t offset_ns;
	/* A guest's file has samples of its host's clock for each CPU, in time order. */
	struct grtrace_dat_samples {
		struct grtrace_dat_sample {
			uint64_t time, offset, scaling, fraction_bits;
		} * items;
		size_t count;
	} * cpus;
	size_t nr_cpus;
	bool interpolates;
};

/* @clocks is one name, or a list with the chosen one in brackets. */
void grtrace_dat_clock_name(struct grtrace_dat_clock *clock, const char *clocks);
/* Each reads the body of an option, and makes the cursor bad if that is. */
void grtrace_dat_clock_take_ticks(struct grtrace_dat_clock *clock,
				  struct grtrace_dat_cursor *option);
void grtrace_dat_clock_take_host(struct grtrace_dat_clock *clock,
				 struct grtrace_dat_cursor *option);
void grtrace_dat_clock_take_offset(struct grtrace_dat_clock *clock,
				   struct grtrace_dat_cursor *option, uint64_t unit_ns);
void grtrace_dat_clock_free(struct grtrace_dat_clock *clock);

/* Only the top buffer follows the host's clock; for another, @cpu is negative. */
uint64_t grtrace_dat_clock_convert(const struct grtrace_dat_clock *clock, int cpu, uint64_t time);

#endif
