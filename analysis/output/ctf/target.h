/* SPDX-License-Identifier: GPL-2.0 */
/* The CTF trace that is being written, which all its writers share. */
#ifndef GRTRACE_OUTPUT_CTF_TARGET_H
#define GRTRACE_OUTPUT_CTF_TARGET_H

#include <stddef.h>
#include <stdint.h>

/* It is in the environment of every export, and of no trace that the tracer wrote. */
#define GRTRACE_CTF_EXPORT_MARK "grtrace_export"

struct grtrace_ctf_target {
	const char *folder;
	/* What messages call it. */
	const char *name;
	/* All the counters that spans can have, which are known by their addresses. */
	const char *const *counters;
	size_t nr_counters;
	int64_t nr_events;
};

/* Says why writing failed, if @err is set, and returns it. */
int grtrace_ctf_check(const struct grtrace_ctf_target *target, int err);

#endif
