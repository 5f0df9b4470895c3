/* SPDX-License-Identifier: GPL-2.0 */
/* The largest parts of one job's time, in a line. */
#ifndef GRTRACE_OUTPUT_EXPLAIN_BLAME_H
#define GRTRACE_OUTPUT_EXPLAIN_BLAME_H

#include "analysis/query/explain/delays.h"
#include "analysis/query/explain/path.h"
#include "common/sentence.h"

/*
 * @age_ns is how long the job is known to have taken, of which the trace may have only a part.
 * It is empty if there is nothing to say. Names are in it as they are.
 */
struct grtrace_sentence grtrace_blame_describe(const struct grtrace_path *path,
					       const struct grtrace_delays *delays, int64_t age_ns);

#endif
