// SPDX-License-Identifier: GPL-2.0
/* The names that rocprof's releases give their columns, and the values in them. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/read/amd_log_scan.h"
#include "analysis/read/rocprof_parts.h"
#include "common/macros.h"

/* In lower case, with no separators. rocprof-compute renames some of v1's. */
static const char *const spellings[] = {
	[GRTRACE_SPAN_BEGIN] = " starttimestamp beginns ",
	[GRTRACE_SPAN_END] = " endtimestamp endns ",
	[GRTRACE_SPAN_DISPATCHED] = " dispatchns ",
	[GRTRACE_SPAN_COMPLETED] = " completens ",
	[GRTRACE_SPAN_PID] = " processid pid ",
	[GRTRACE_SPAN_TID] = " threadid tid ",
	[GRTRACE_SPAN_CORRELATION] = " correlationid ",
	[GRTRACE_SPAN_DISPATCH] = " dispatchid index ",
	[GRTRACE_SPAN_AGENT] = " agentid ",
	[GRTRACE_SPAN_QUEUE] = " queueid ",
	[GRTRACE_SPAN_STREAM] = " streamid ",
	[GRTRACE_SPAN_QUEUE_INDEX] = " queueindex ",
	[GRTRACE_SPAN_FROM_AGENT] = " sourceagentid ",
	[GRTRACE_SPAN_TO_AGENT] = " destinationagentid ",
	[GRTRACE_SPAN_GRID] = " gridsize grd ",
	[GRTRACE_SPAN_GRID_X] = " gridsizex ",
	[GRTRACE_SPAN_GRID_Y] = " gridsizey ",
	[GRTRACE_SPAN_GRID_Z] = " gridsizez ",
	[GRTRACE_SPAN_WORKGROUP] = " workgroupsize wgr ",
	[GRTRACE_SPAN_WORKGROUP_X] = " workgroupsizex ",
	[GRTRACE_SPAN_WORKGROUP_Y] = " workgroupsizey ",
	[GRTRACE_SPAN_WORKGROUP_Z] = " workgroupsizez ",
	[GRTRACE_SPAN_LDS] = " ldsblocksize groupsegmentsize ldsperworkgroup lds ",
	[GRTRACE_SPAN_SCRATCH] = " scratchsize privatesegmentsize scratchperworkitem scr ",
	[GRTRACE_SPAN_VGPR] = " vgprcount archvgpr vgpr ",
	[GRTRACE_SPAN_ACCUM_VGPR] = " accumvgprcount accumvgpr ",
	[GRTRACE_SPAN_SGPR] = " sgprcount sgpr ",
	[GRTRACE_SPAN_FBAR] = " fbar ",
	[GRTRACE_SPAN_SIGNAL] = " sig ",
	[GRTRACE_SPAN_OBJECT] = " obj ",
	[GRTRACE_COLUMN_NAME] = " kernelname ",
	[GRTRACE_COLUMN_FUNCTION] = " function ",
	[GRTRACE_COLUMN_DOMAIN] = " domain ",
	[GRTRACE_COLUMN_DIRECTION] = " direction ",
	[GRTRACE_COLUMN_COUNTER_NAME] = " countername ",
	[GRTRACE_COLUMN_COUNTER_VALUE] = " countervalue ",
	[GRTRACE_COLUMN_GPU] = " gpuid ",
	[GRTRACE_COLUMN_UNUSED] = "  durationns wavesize kernelid guid kind unnamed0 ",
};

int grtrace_rocprof_column(const char *name)
{
	char word[32] = " ";
	size_t len = 1;

	for (; *name && len < sizeof(word) - 2; name++) {
		if (isalnum((unsigned char)*name))
			word[len++] = (char)tolower((unsigned char)*name);
	}
	word[len] = ' ';
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		if (spellings[i] && strstr(spellings[i], word))
			return (int)i;
	}
	return GRTRACE_COLUMN_OTHER;
}

/* rocprofv3 numbers agents in one of three ways, and says which. */
static const char *scan_agent(const char *p)
{
	return scan_optional(scan_optional(scan_optional(p, "Agent"), "GPU"), "CPU");
}

bool grtrace_rocprof_take_field(struct grtrace_rocprof_reader *reader,
				struct grtrace_rocm_span *span, int column, const char *title,
				const char *text)
{
	int field = column == GRTRACE_COLUMN_GPU ? GRTRACE_SPAN_AGENT : column;
	const char *p = text;
	uint64_t address = 0;

	if (field >= GRTRACE_NR_SPAN_FIELDS || !*text)
		return true;
	if (field == GRTRACE_SPAN_AGENT || field == GRTRACE_SPAN_FROM_AGENT ||
	    field == GRTRACE_SPAN_TO_AGENT)
		p = scan_agent(p);
	if (scan_word(p, "0x")) {
		p = scan_hex(p, &address);
		span->field[field] = address <= INT64_MAX ? (int64_t)address : GRTRACE_UNKNOWN;
	} else {
		p = scan_decimal(p, &span->field[field]);
	}
	if (p && !*p)
		return true;
	return grtrace_rocprof_damaged(
		reader, "has '%.40s' for %.40s, which is no whole number%s", text, title,
		p && strchr(".,Ee", *p) ?
			"; a spreadsheet rounds long numbers, so give the file as rocprof wrote it" :
			"");
}

bool grtrace_rocprof_take_counter(struct grtrace_rocprof_reader *reader,
				  struct grtrace_rocm_span *span, const char *name,
				  const char *text)
{
	char *end;
	double value = strtod(text, &end);

	if (*end && !reader->info->bad_values++)
		snprintf(reader->info->first_bad_value, sizeof(reader->info->first_bad_value),
			 "line %lld has '%.40s' for %.40s", (long long)reader->number, text, name);
	/* A derived counter may have divided by zero. */
	if (*end || !*text || !isfinite(value))
		return true;
	if (span->nr_counters == GRTRACE_SPAN_COUNTERS_MAX)
		return grtrace_rocprof_damaged(reader, "has over %d counters",
					       GRTRACE_SPAN_COUNTERS_MAX);
	reader->counters[span->nr_counters++] = (struct grtrace_counter){ name, value };
	span->counters = reader->counters;
	return true;
}
