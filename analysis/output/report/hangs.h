/* SPDX-License-Identifier: GPL-2.0 */
/* The jobs that hung or never finished, which come before all else in a report. */
#ifndef GRTRACE_OUTPUT_REPORT_HANGS_H
#define GRTRACE_OUTPUT_REPORT_HANGS_H

#include "analysis/query/summary/hangs.h"
#include "analysis/output/table.h"

struct grtrace_table grtrace_hangs_table(const struct grtrace_hangs *hangs);
/* Calls @fn with a sentence for each of the first few hangs, and one that counts the rest. */
void grtrace_hangs_describe(const struct grtrace_hangs *hangs,
			    void (*fn)(void *data, const char *sentence), void *data);
/*
 * Those sentences, and one on other unfinished jobs. Returns whether it wrote any.
 * With @after_findings it leaves out the first hang, which is a finding.
 */
bool grtrace_hangs_put_text(FILE *out, const struct grtrace_hangs *hangs, bool after_findings);

#endif
