// SPDX-License-Identifier: GPL-2.0
/* A profile's tracks: for each thread's calls, each queue's kernels, and the copies. */
#include <inttypes.h>

#include "analysis/output/perfetto/perfetto.h"
#include "analysis/output/table.h"
#include "analysis/query/records/spans.h"
#include "common/text.h"

struct args {
	FILE *out;
	bool any;
};

static void put_key(struct args *args, const char *name)
{
	fputs(args->any ? "," : "", args->out);
	grtrace_text_put_json(args->out, name);
	fputc(':', args->out);
	args->any = true;
}

static void put_field(void *data, const char *name, struct grtrace_cell cell)
{
	struct args *args = data;

	if (cell.type == GRTRACE_CELL_EMPTY)
		return;
	put_key(args, name);
	if (cell.type == GRTRACE_CELL_TEXT)
		grtrace_text_put_json(args->out, cell.text);
	else if (cell.type == GRTRACE_CELL_ADDRESS)
		fprintf(args->out, "\"0x%" PRIx64 "\"", (uint64_t)cell.number);
	else
		fprintf(args->out, "%" PRId64, cell.number);
}

static void put_args(FILE *out, const struct grtrace_rocm_span *span)
{
	struct args args = { out, false }, counters = args;

	fputs(",\"args\":{", out);
	grtrace_span_each_field(span, put_field, &args);
	put_field(&args, "arguments", grtrace_cell_text(span->args));
	put_field(&args, "result", grtrace_cell_text(span->result));
	if (span->nr_counters) {
		put_key(&args, "counters");
		fputc('{', out);
	}
	for (size_t i = 0; i < span->nr_counters; i++) {
		put_key(&counters, span->counters[i].name);
		fputs(grtrace_counter_label(span->counters[i].value).text, out);
	}
	fputs(span->nr_counters ? "}}}" : "}}", out);
}

static int add_number(char *track, int len, const char *what, int64_t number)
{
	return number < 0 ? len : len + sprintf(track + len, " %s %" PRId64, what, number);
}

static void name_track(char *track, const struct grtrace_rocm_span *span)
{
	static const char *const titles[GRTRACE_NR_SPAN_KINDS] = {
		"HIP", "HSA", "KFD", "markers", "calls", "kernels", "copies", "operations",
	};
	int len = sprintf(track, "%s",
			  span->kind == GRTRACE_SPAN_KERNEL && span->is_activity ?
				  "HIP kernels" :
				  titles[span->kind]);

	if (grtrace_span_is_call(span))
		add_number(track, len, "thread", span->field[GRTRACE_SPAN_TID]);
	else if (span->kind != GRTRACE_SPAN_COPY)
		add_number(track, add_number(track, len, "agent", span->field[GRTRACE_SPAN_AGENT]),
			   "queue", span->field[GRTRACE_SPAN_QUEUE]);
}

int grtrace_perfetto_put_span(void *data, const struct grtrace_rocm_span *span)
{
	int64_t from_ns = span->field[GRTRACE_SPAN_BEGIN], to_ns = span->field[GRTRACE_SPAN_END];
	const char *category = grtrace_span_kind_names[span->kind], *comm;
	int64_t pid = span->field[GRTRACE_SPAN_HOST_PID];
	const struct grtrace_perfetto_rocm *rocm = data;
	struct grtrace_json_trace *json = rocm->json;
	struct grtrace_json_place place;
	char track[96];

	if (from_ns < 0)
		return 0;
	comm = grtrace_owners_comm(rocm->owners, pid);
	place = grtrace_json_process(json, pid, *comm ? comm : "ROCm process");
	name_track(track, span);
	if (to_ns < 0 || (to_ns == from_ns && span->kind == GRTRACE_SPAN_MARKER))
		grtrace_json_open_instant(json, category, span->name,
					  grtrace_json_first_row(json, place, track), from_ns);
	else
		grtrace_json_open_slice(json, category, span->name,
					grtrace_json_row(json, place, track, from_ns, to_ns),
					from_ns, to_ns);
	if (span->field[GRTRACE_SPAN_EVICTED] > 0)
		fputs(",\"cname\":\"bad\"", json->out);
	put_args(json->out, span);
	return json->err;
}
