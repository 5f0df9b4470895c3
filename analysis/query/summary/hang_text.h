/* SPDX-License-Identifier: GPL-2.0 */
/* Names a job, and tells of a hang, in a sentence. The names are not escaped. */
#ifndef GRTRACE_QUERY_SUMMARY_HANG_TEXT_H
#define GRTRACE_QUERY_SUMMARY_HANG_TEXT_H

#include "analysis/query/summary/hangs.h"
#include "common/sentence.h"

/* The last step before the job stalled. */
enum grtrace_step grtrace_hang_last_step(const struct grtrace_hang *hang);
/* Such as "job 8:131 of game (192) on gfx of 0000:03:00.0". */
void grtrace_job_describe(struct grtrace_sentence *to, const struct grtrace_job *job);
/* It has no full stop. */
void grtrace_hang_describe(struct grtrace_sentence *to, const struct grtrace_hang *hang);

#endif
