// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/report/overview.h"

#include "analysis/output/frames/frames.h"
#include "analysis/output/idle.h"
#include "common/text.h"

int grtrace_overview_make(struct grtrace_overview *overview, struct grtrace_session *session,
			  const struct grtrace_summary *summary)
{
	int err = grtrace_idle_make(&overview->idle, session);

	err = err ?: grtrace_frames_make(&overview->frames, session);
	return err   ?:
		       grtrace_findings_make(&overview->findings, session, summary, &overview->idle,
					     &overview->frames);
}

void grtrace_overview_put_findings(FILE *out, const struct grtrace_overview *overview,
				   bool in_folder)
{
	const struct grtrace_findings *findings = &overview->findings;

	if (!findings->count)
		fprintf(out, "%s\n", findings->otherwise);
	for (size_t i = 0; i < findings->count; i++) {
		grtrace_text_printf(out, "%s\n", findings->list[i].text);
		/* Its quoting has left no control character in it. */
		fprintf(out, "  See: %s\n", findings->list[i].command);
	}
	if (findings->count && in_folder)
		fputs("Run these commands in the result folder.\n", out);
	fputc('\n', out);
}

void grtrace_overview_put_tables(FILE *out, const struct grtrace_overview *overview)
{
	grtrace_idle_put_text(out, &overview->idle);
	grtrace_table_put_section(out, "Displays", grtrace_displays_table(&overview->frames),
				  grtrace_display_headings(&overview->frames));
}

void grtrace_overview_put_json(struct grtrace_json *json, const struct grtrace_overview *overview)
{
	grtrace_table_put_json(json, "findings", grtrace_findings_table(&overview->findings));
	grtrace_idle_put_json(json, &overview->idle);
	grtrace_table_put_json(json, "displays", grtrace_displays_table(&overview->frames));
}

void grtrace_overview_free(struct grtrace_overview *overview)
{
	grtrace_findings_free(&overview->findings);
	grtrace_frames_free(&overview->frames);
	grtrace_idle_free(&overview->idle);
}
