// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/records/kfd_text.h"

#include <string.h>

#include "common/names.h"
#include "common/sentence.h"
#include "common/text.h"
#include "grtrace_mqd.h"

/* Some bits of a register, in the generations from @first to @last. */
struct bits {
	const char *name;
	unsigned int mask;
	enum grtrace_kfd_gen first, last;
};

#define ALL GRTRACE_KFD_GFX9, GRTRACE_KFD_GFX12_1
#define GFX9 GRTRACE_KFD_GFX9, GRTRACE_KFD_GFX9_4_3
#define FROM(gen) GRTRACE_KFD_##gen, GRTRACE_KFD_GFX12_1

static const struct bits pq_control[] = {
	{ "QUEUE_FULL_EN", 1U << 14, ALL },
	{ "WPP_CLAMP_EN", 1U << 16, GFX9 },
	{ "SLOT_BASED_WPTR", 3U << 25, GFX9 },
	{ "SLOT_BASED_WPTR", 3U << 18, FROM(GFX10) },
	{ "TMZ", 1U << 22, GRTRACE_KFD_GFX9_4_3, GRTRACE_KFD_GFX9_4_3 },
	{ "TMZ", 1U << 22, FROM(GFX11) },
	{ "EXE_DISABLE", 1U << 23, ALL },
	{ "CACHE_POLICY", 1U << 24, GFX9 },
	{ "CACHE_POLICY", 3U << 24, FROM(GFX10) },
	{ "NO_UPDATE_RPTR", 1U << 27, ALL },
	{ "UNORD_DISPATCH", 1U << 28, ALL },
	{ "ROQ_PQ_IB_FLIP", 1U << 29, GFX9 },
	{ "TUNNEL_DISPATCH", 1U << 29, FROM(GFX10) },
	{ "PRIV_STATE", 1U << 30, ALL },
	{ "KMD_QUEUE", 1U << 31, ALL },
	{ 0 },
};

static const struct bits ib_control[] = {
	{ "IB_SIZE", 0xfffff, ALL },
	{ "MIN_IB_AVAIL_SIZE", 3U << 20, ALL },
	{ "IB_EXE_DISABLE", 1U << 23, ALL },
	{ "IB_CACHE_POLICY", 1U << 24, GFX9 },
	{ "IB_CACHE_POLICY", 3U << 24, FROM(GFX10) },
	{ "PROCESSING_IB", 1U << 31, ALL },
	{ 0 },
};

static const struct bits doorbell_control[] = {
	{ "MODE", 1U << 0, ALL },
	{ "BIF_DROP", 1U << 1, ALL },
	{ "SOURCE", 1U << 28, ALL },
	{ "SCHD_HIT", 1U << 29, ALL },
	{ "EN", 1U << 30, ALL },
	{ "HIT", 1U << 31, ALL },
	{ 0 },
};

static void put_register(struct grtrace_appender *text, const char *name, unsigned int value,
			 const struct bits *bits, long long gen)
{
	bool any = false;

	grtrace_append(text, " %s=0x%08x", name, value);
	for (; bits->name; bits++) {
		if (!(value & bits->mask) || gen < bits->first || gen > bits->last)
			continue;
		grtrace_append(text, "%c%s", any ? '|' : '<', bits->name);
		if (__builtin_popcount(bits->mask) > 1)
			grtrace_append(text, ":%u",
				       (value & bits->mask) >> __builtin_ctz(bits->mask));
		any = true;
	}
	if (any)
		grtrace_append(text, ">");
}

static void put_ring_size(struct grtrace_appender *text, long long bytes)
{
	if (bytes > 0 && bytes % 1024 == 0)
		grtrace_append(text, " ring_size=%lldKiB", bytes / 1024);
	else if (bytes >= 0)
		grtrace_append(text, " ring_size=%lld", bytes);
}

static void put_registers(struct grtrace_appender *text, const struct grtrace_kfd_record *r)
{
	grtrace_append(text, " ring_base=0x%llx", grtrace_mqd_ring_base(r));
	put_ring_size(text, grtrace_mqd_ring_size(r));
	grtrace_append(text, " doorbell=%lld pipe_priority=%lld queue_priority=%lld vmid=%lld",
		       grtrace_mqd_doorbell(r), r->cp_hqd_pipe_priority & 3,
		       r->cp_hqd_queue_priority & 0xf, r->cp_hqd_vmid & 0xf);
	put_register(text, "pq_control", r->cp_hqd_pq_control, pq_control, r->gen);
	put_register(text, "ib_control", r->cp_hqd_ib_control, ib_control, r->gen);
	put_register(text, "doorbell_control", r->cp_hqd_pq_doorbell_control, doorbell_control,
		     r->gen);
}

static bool is(const struct grtrace_listed_field *field, const char *name)
{
	return !strcmp(field->name, name);
}

/* A field that adds nothing, or that another part of the text shows. */
static bool is_left_out(const struct grtrace_listed_field *field,
			const struct grtrace_kfd_record *r)
{
	return is(field, "time_ns") || is(field, "pid_ns") || is(field, "has_registers") ||
	       grtrace_starts(field->name, "cp_hqd_") ||
	       (is(field, "ns_pid") && r->ns_pid == r->pid) ||
	       (is(field, "status") && !r->status) || (is(field, "gone") && !r->status) ||
	       (is(field, "count") && r->scope == GRTRACE_KFD_SCOPE_QUEUE);
}

static void put_field(struct grtrace_appender *text, const struct grtrace_listed_field *field,
		      const struct grtrace_kfd_record *record)
{
	const char *name = field->name, *string = (const char *)record + field->offset;
	char shown[GRTRACE_ESCAPED(GRTRACE_DEVICE_LEN)];
	long long value;

	if (field->kind == GRTRACE_LISTED_TEXT) {
		if (*string)
			grtrace_append(text, " %s=%s", name,
				       grtrace_text_escape(shown, sizeof(shown), string));
		return;
	}
	value = grtrace_listed_number(record, field);
	if (field->kind == GRTRACE_LISTED_NAMED || field->kind == GRTRACE_LISTED_ADDRESS) {
		if (value && field->value_names)
			grtrace_append(text, " %s=%s", name,
				       grtrace_name_of(field->value_names, value));
		else if (value)
			grtrace_append(text, " %s=0x%llx", name, value);
	} else if (is(field, "status")) {
		grtrace_append(text, " status=%s", grtrace_status_label(value).text);
	} else if (is(field, "ring_size")) {
		put_ring_size(text, value);
	} else if (is(field, "duration_ns") || is(field, "evicted_ns")) {
		if (value >= 0)
			grtrace_append(text, " %s=%s", is(field, "evicted_ns") ? "evicted" : "took",
				       grtrace_duration_label(value).text);
	} else if (value != GRTRACE_UNKNOWN) {
		grtrace_append(text, " %s=%lld", name, value);
	}
}

void grtrace_kfd_describe(char *buf, enum grtrace_kfd_event event,
			  const struct grtrace_kfd_record *record)
{
	const struct grtrace_listed_field *fields = grtrace_kfd_events[event].fields, *field;
	struct grtrace_appender text = { buf, buf + GRTRACE_KFD_TEXT_MAX };

	grtrace_append(&text, "%s", record->status ? " FAILED" : "");
	/* What kind of thing it was comes first. */
	for (field = fields; field->name; field++) {
		if (field->kind == GRTRACE_LISTED_NAMED)
			put_field(&text, field, record);
	}
	for (field = fields; field->name; field++) {
		if (field->kind != GRTRACE_LISTED_NAMED && !is_left_out(field, record))
			put_field(&text, field, record);
	}
	if (event == GRTRACE_KFD_MQD && record->has_registers &&
	    grtrace_mqd_layout_known(record->gen, record->kind))
		put_registers(&text, record);
	/* Every word begins with a blank. */
	memmove(buf, buf + 1, text.at - buf);
}
