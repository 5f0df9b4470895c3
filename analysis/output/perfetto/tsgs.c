// SPDX-License-Identifier: GPL-2.0
/* A track for each NVIDIA TSG, with its life and its events; and one for each GPU's Xid errors. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/output/perfetto/perfetto.h"
#include "analysis/output/queues/queues.h"
#include "analysis/query/records/tsg_text.h"
#include "common/names.h"

#define NAME_SIZE 96

static const char *name_of(const struct grtrace_tsg_moment *moment)
{
	if (moment->event == GRTRACE_TSG_WORK_SUBMIT)
		return "token request";
	if (moment->denied || moment->failed)
		return moment->denied ? "schedule: denied" : "schedule: failed";
	return moment->op ? grtrace_name_of(grtrace_tsg_op_names, moment->op) : "schedule";
}

static void put_tsg(const struct grtrace_perfetto_rocm *rocm, size_t index)
{
	const struct grtrace_tsg *tsg = &rocm->queues->nvidia.tsgs[index];
	const struct grtrace_tsg_record *is = &tsg->is;
	int64_t from_ns = tsg->moments->time_ns;
	int64_t to_ns = MAX(tsg->moments[tsg->nr_moments - 1].time_ns, from_ns);
	struct grtrace_label engine = grtrace_tsg_engine_label(is->engine_type);
	struct grtrace_json_place place;
	char name[NAME_SIZE];

	if (grtrace_tsg_is_open(tsg))
		to_ns = MAX(to_ns, rocm->end_ns);
	if (!grtrace_perfetto_wants(rocm, is->pid, is->ns_pid, is->comm, from_ns, to_ns))
		return;
	snprintf(name, sizeof(name), "TSG %" PRId64, tsg->number);
	place = grtrace_json_process(rocm->json, is->pid, is->comm[0] ? is->comm : "NVIDIA driver");
	place = grtrace_json_first_row(rocm->json, place, name);
	snprintf(name, sizeof(name), "%s%sTSG%s", engine.text, engine.text[0] ? " " : "",
		 grtrace_tsg_failed(tsg) ? ": failed" : "");
	grtrace_json_open_slice(rocm->json, "tsg", name, place, from_ns, to_ns);
	grtrace_perfetto_close_with_row(rocm, GRTRACE_PART_TSGS, index);
	for (const struct grtrace_tsg_moment *moment = tsg->moments;
	     moment < tsg->moments + tsg->nr_moments; moment++) {
		if (moment->event == GRTRACE_TSG_INIT || moment->event == GRTRACE_TSG_DESTROY ||
		    !grtrace_perfetto_wants(rocm, is->pid, is->ns_pid, is->comm, moment->time_ns,
					    moment->time_ns))
			continue;
		grtrace_json_open_instant(rocm->json, "tsg", name_of(moment), place,
					  moment->time_ns);
		fputc('}', rocm->json->out);
	}
}

void grtrace_perfetto_put_tsgs(const struct grtrace_perfetto_rocm *rocm)
{
	const struct grtrace_tsgs *tsgs = &rocm->queues->nvidia;

	for (size_t i = 0; i < tsgs->nr_tsgs; i++)
		put_tsg(rocm, i);
	for (size_t i = 0; i < tsgs->nr_xids; i++) {
		const struct grtrace_tsg_record *xid = &tsgs->xids[i];
		struct grtrace_json_place place;
		char name[NAME_SIZE];

		if (!grtrace_perfetto_wants(rocm, GRTRACE_UNKNOWN, GRTRACE_UNKNOWN, "",
					    xid->time_ns, xid->time_ns))
			continue;
		place = grtrace_json_process(rocm->json, GRTRACE_UNKNOWN, "Xid errors");
		place = grtrace_json_first_row(rocm->json, place, xid->device);
		snprintf(name, sizeof(name), "Xid %lld", xid->xid);
		grtrace_json_open_instant(rocm->json, "xid", name, place, xid->time_ns);
		grtrace_perfetto_close_with_row(rocm, GRTRACE_PART_XIDS, i);
	}
}
