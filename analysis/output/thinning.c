// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/thinning.h"

#include <string.h>

#include "analysis/session/caveats/thinning.h"
#include "common/text.h"

void grtrace_thinning_put_heading(FILE *out, const struct grtrace_thinning *thinning)
{
	char words[GRTRACE_THINNING_WORDS_MAX];

	if (!(thinning->ways & GRTRACE_THIN_JOBS))
		return;
	fputs("THINNED ", out);
	grtrace_text_put(out, grtrace_thinning_describe(thinning, words));
	fputs(".\n", out);
}

void grtrace_thinning_put_json(struct grtrace_json *json, const struct grtrace_thinning *thinning)
{
	char ways[GRTRACE_WAYS_MAX], *rest = grtrace_thinning_name_ways(thinning->ways, ways);
	bool counted = grtrace_thinning_left_out(thinning) || !(thinning->ways & GRTRACE_THIN_JOBS);

	if (!thinning->possible) {
		grtrace_json_null(json, "thinning");
		return;
	}
	grtrace_json_object(json, "thinning", GRTRACE_JSON_ONE_LINE);
	grtrace_json_text(json, "settings", thinning->settings[0] ? thinning->settings : NULL);
	grtrace_json_array(json, "thinned_by", GRTRACE_JSON_ONE_LINE);
	while (rest && *rest)
		grtrace_json_text(json, NULL, strsep(&rest, ","));
	grtrace_json_close(json);
	grtrace_json_bool(json, "changed", thinning->changed);
	grtrace_json_bool(json, "approximate", thinning->approximate);
	grtrace_json_count(json, "written", counted ? thinning->written : GRTRACE_UNKNOWN);
	grtrace_json_count(json, "filtered", counted ? thinning->filtered : GRTRACE_UNKNOWN);
	grtrace_json_count(json, "sampled_out", counted ? thinning->sampled_out : GRTRACE_UNKNOWN);
	grtrace_json_count(json, "rate_limited",
			   counted ? thinning->rate_limited : GRTRACE_UNKNOWN);
	grtrace_json_close(json);
}
