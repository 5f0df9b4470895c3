/* SPDX-License-Identifier: GPL-2.0 */
/* How a figure relates to the true value, and how every output marks that. */
#ifndef GRTRACE_COMMON_BOUND_H
#define GRTRACE_COMMON_BOUND_H

#include <stdbool.h>

/* These are bits: a figure that is made from others has the OR of their bounds. */
enum grtrace_bound {
	GRTRACE_EXACT = 0,
	/* The true value is at most the figure. */
	GRTRACE_UPPER = 1,
	GRTRACE_LOWER = 2,
	/* The true value may be on either side. */
	GRTRACE_ESTIMATE = GRTRACE_UPPER | GRTRACE_LOWER,
};

static inline enum grtrace_bound grtrace_bound_of(bool may_be_less, bool may_be_more)
{
	return (may_be_less ? GRTRACE_UPPER : 0) | (may_be_more ? GRTRACE_LOWER : 0);
}

/* For CSV and JSON. */
static inline const char *grtrace_bound_name(enum grtrace_bound bound)
{
	static const char *const names[] = { "", "upper", "lower", "estimate" };

	return names[bound];
}

/* What goes before the figure in text. */
static inline const char *grtrace_bound_mark(enum grtrace_bound bound)
{
	static const char *const marks[] = { "", "<=", ">=", "<>" };

	return marks[bound];
}

#endif
