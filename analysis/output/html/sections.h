/* SPDX-License-Identifier: GPL-2.0 */
/* The sections of the page. Each prints nothing if it has no data. */
#ifndef GRTRACE_OUTPUT_HTML_SECTIONS_H
#define GRTRACE_OUTPUT_HTML_SECTIONS_H

#include "analysis/output/html/timeline.h"
#include "analysis/output/report/overview.h"

struct grtrace_page {
	struct grtrace_session *session;
	bool in_folder;
	struct grtrace_summary summary;
	struct grtrace_overview overview;
	struct grtrace_page_timeline timeline;
};

struct grtrace_page_section {
	const char *id;
	const char *title;
	int (*put)(FILE *out, struct grtrace_page *page);
};

/* In the order of the page, and ended by one with no id. */
extern const struct grtrace_page_section grtrace_page_sections[];

/* The lines under the page's title: how many jobs there are, and how they were recorded. */
int grtrace_page_put_subtitle(FILE *out, struct grtrace_page *page);

#endif
