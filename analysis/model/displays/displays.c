// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/displays/displays.h"

#include "analysis/read/display.h"

int grtrace_displays_add(struct grtrace_displays *displays, const struct grtrace_event *event)
{
	displays->nr_vblanks += event->display && event->display->kind == GRTRACE_DISPLAY_VBLANK;
	return 0;
}

void grtrace_displays_free(struct grtrace_displays *displays)
{
	grtrace_stamped_free(&displays->records);
}
