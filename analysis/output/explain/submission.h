/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctl that submitted a job, as 'grtrace explain' shows it. */
#ifndef GRTRACE_OUTPUT_EXPLAIN_SUBMISSION_H
#define GRTRACE_OUTPUT_EXPLAIN_SUBMISSION_H

#include "analysis/model/ioctls.h"
#include "analysis/output/table.h"

/* One row or none. Scripts rely on these columns: add to them, change none. */
struct grtrace_table grtrace_submission_table(const struct grtrace_submission *submission);
/* One line or none. */
void grtrace_submission_put_text(FILE *out, const struct grtrace_submission *submission);

#endif
