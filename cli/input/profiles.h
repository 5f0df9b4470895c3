/* SPDX-License-Identifier: GPL-2.0 */
/* The files of --rocprof and the run-time CTF traces, which timeline, queues and export read. */
#ifndef GRTRACE_CLI_INPUT_PROFILES_H
#define GRTRACE_CLI_INPUT_PROFILES_H

#include "analysis/model/profile/evicted.h"
#include "analysis/model/profile/profile.h"
#include "analysis/model/queues/queues.h"
#include "cli/input/inputs.h"

#define GRTRACE_NO_BOOT_OFFSET \
	"no input tells how far rocprof's boot clock is ahead of CLOCK_MONOTONIC, so its times are not moved, and no kernel's evicted time is given; record with gpu-ftrace, or use --clock-offset rocprof=NS, with 0 if the machine was never suspended"

/* All zeros is a valid start. */
struct grtrace_profile_inputs {
	struct grtrace_profile profile;
	struct grtrace_evicted evicted;
	/* CLOCK_BOOTTIME less CLOCK_MONOTONIC, if the caller or an input knows it. */
	bool has_boot_offset;
	/* rocprof's times may be off, so they cannot be set against evictions. */
	bool clock_unknown;
	int64_t boot_offset_ns;
};

static inline bool grtrace_inputs_have_profiles(const struct grtrace_inputs *inputs)
{
	return inputs->nr_rocprof_paths || inputs->nr_ctf_folders;
}

/* Once the traces have been studied. */
int grtrace_profile_inputs_read(struct grtrace_profile_inputs *profiles,
				struct grtrace_inputs *inputs);
/*
 * Then this, with the traces' pids and their finished queues, whose times lack @kfd_offset_ns.
 * The profile can be walked after it.
 */
int grtrace_profile_inputs_finish(struct grtrace_profile_inputs *profiles,
				  struct grtrace_inputs *inputs,
				  const struct grtrace_timeline *timeline,
				  const struct grtrace_queues *queues, int64_t kfd_offset_ns);
/* For outputs in which all has its place in time. */
void grtrace_profile_inputs_warn_timeless(const struct grtrace_profile_inputs *profiles,
					  struct grtrace_inputs *inputs);
void grtrace_profile_inputs_free(struct grtrace_profile_inputs *profiles);

#endif
