// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/markers/markers.h"

int grtrace_markers_add(struct grtrace_markers *markers, const struct grtrace_event *event)
{
	markers->count += event->marker != NULL;
	return 0;
}

void grtrace_markers_free(struct grtrace_markers *markers)
{
	grtrace_stamped_free(&markers->records);
}
