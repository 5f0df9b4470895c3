/* SPDX-License-Identifier: GPL-2.0 */
/* 'grtrace timeline --follow': a capture whose events are printed as they come. */
#ifndef GRTRACE_CAPTURE_FOLLOW_FOLLOW_H
#define GRTRACE_CAPTURE_FOLLOW_FOLLOW_H

#include "analysis/model/selection.h"
#include "analysis/output/table.h"
#include "tracefs-setup/config.h"

/* Only the processes of @selection count. A @duration_ns of 0 means until a signal. */
int grtrace_follow(const struct grtrace_config *config, int64_t duration_ns,
		   enum grtrace_format format, const struct grtrace_selection *selection,
		   bool stats_only);

#endif
