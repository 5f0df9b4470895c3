// SPDX-License-Identifier: GPL-2.0
/* A number counts only with the text that follows it, since a message may have been cut. */
#include "analysis/model/runtime/message.h"

#include "analysis/read/scan.h"
#include "common/macros.h"
#include "grtrace_abi.h"

/* Each takes the text after its opening words, and says whether it made sense. */
typedef bool (*parse_fn)(struct grtrace_message *message, const char *p);

static void parse_number(const char *p, const char *next, int64_t *value)
{
	int64_t number = 0;

	if (scan_word(scan_decimal(p, &number), next))
		*value = number;
}

static bool parse_nothing(struct grtrace_message *message, const char *p)
{
	return true;
}

static bool parse_request(struct grtrace_message *message, const char *p)
{
	const char *limit = strstr(p, "maximum");

	message->first_request = limit && p + strcspn(p, "123456789") > limit;
	return true;
}

/* A number that a comma or another word follows. */
static void parse_inner_number(const char *p, int64_t *value)
{
	int64_t number = 0;

	p = scan_blanks(scan_decimal(p, &number));
	if (p && (*p == ',' || (*p >= 'a' && *p <= 'z')))
		*value = number;
}

/* "P with size N with priority N, ..." or "P size N priority N ...". */
static bool parse_created(struct grtrace_message *message, const char *p)
{
	const char *with, *size;

	p = scan_hex(p, &message->address);
	with = scan_word(p, "with");
	size = scan_word(with ? with : p, "size");
	parse_inner_number(size, &message->size_packets);
	parse_inner_number(scan_past(p, "priority"), &message->priority);
	return with || size;
}

static bool parse_created_pair(struct grtrace_message *message, const char *p)
{
	return parse_created(message, scan_past(scan_hex(p, &message->handle), "HWq="));
}

static bool parse_refcount(struct grtrace_message *message, const char *p)
{
	p = scan_word(scan_hex(scan_past(p, "refCount:"), &message->address), "(");
	parse_number(p, ")", &message->sharers);
	return p;
}

/* "...: P refCount: N", where N may end the message. */
static bool parse_refcount_last(struct grtrace_message *message, const char *p)
{
	int64_t sharers = GRTRACE_UNKNOWN;

	p = scan_word(scan_hex(scan_past(p, ":"), &message->address), "refCount:");
	if (!scan_word(scan_decimal(p, &sharers), "..."))
		message->sharers = sharers;
	return p;
}

/* It answers a request even if it is worded in a way that hides the queue. */
static bool parse_reused(struct grtrace_message *message, const char *p)
{
	if (!parse_refcount_last(message, p) && !parse_refcount(message, p))
		message->address = 0;
	return true;
}

static bool parse_deleted(struct grtrace_message *message, const char *p)
{
	return scan_word(scan_hex(p, &message->address), "with");
}

static bool parse_deferred(struct grtrace_message *message, const char *p)
{
	return scan_word(scan_hex(p, &message->address), "destroy");
}

static bool parse_address(struct grtrace_message *message, const char *p)
{
	p = scan_hex(p, &message->address);
	return p && !scan_word(p, "...");
}

static void parse_triple(const char *p, uint32_t triple[3])
{
	int64_t value[3] = {};

	for (int i = 0; i < 3; i++) {
		p = scan_word(scan_decimal(p, &value[i]), i < 2 ? "," : "]");
		if (!p || value[i] > UINT32_MAX)
			return;
	}
	for (int i = 0; i < 3; i++)
		triple[i] = value[i];
}

static bool parse_packet(struct grtrace_message *message, const char *p)
{
	const char *header;

	p = scan_hex(p, &message->address);
	header = p ? strstr(p, " Header") : NULL;
	if (!header)
		return false;
	if (memmem(p, header - p, "Dispatch", strlen("Dispatch"))) {
		parse_triple(scan_past(header, "grid=["), message->sizes.grid);
		parse_triple(scan_past(header, "workgroup=["), message->sizes.workgroup);
		return true;
	}
	message->type = GRTRACE_MESSAGE_BARRIER;
	return memmem(p, header - p, "Barrier", strlen("Barrier"));
}

static bool parse_packet_pair(struct grtrace_message *message, const char *p)
{
	return parse_packet(message, scan_past(scan_hex(p, &message->handle), "HWq="));
}

static enum grtrace_command_kind kind_of(const char *kind)
{
	if (scan_word(kind, "KernelExecution)"))
		return GRTRACE_COMMAND_KERNEL;
	if (scan_word(scan_optional(kind, "Internal"), "Marker)"))
		return GRTRACE_COMMAND_MARKER;
	return GRTRACE_COMMAND_TRANSFER;
}

/* "[(KIND)] [is] enqueued: P", the same with "submitted", or "P complete". */
static bool parse_command(struct grtrace_message *message, const char *p)
{
	const char *kind = scan_word(p, "("), *rest;

	if (kind) {
		message->kind = kind_of(kind);
		p = scan_past(kind, ")");
	}
	p = scan_optional(p, "is");
	rest = scan_word(p, "enqueued:");
	if (!rest) {
		message->type = GRTRACE_MESSAGE_SUBMITTED;
		rest = scan_word(p, "submitted:");
	}
	if (rest)
		return parse_address(message, rest);
	message->type = GRTRACE_MESSAGE_COMPLETED;
	return scan_word(scan_hex(p, &message->address), "complete");
}

static bool parse_name(struct grtrace_message *message, const char *p)
{
	message->name = scan_blanks(scan_word(p, ":"));
	if (message->name)
		message->name_len = strlen(message->name);
	return message->name;
}

static bool parse_graph_name(struct grtrace_message *message, const char *p)
{
	const char *device = strstr(p, ", device id");

	if (!parse_name(message, p))
		return false;
	if (device)
		message->name_len = device - message->name;
	return true;
}

static bool parse_api(struct grtrace_message *message, const char *p)
{
	const char *end = p + strcspn(p, " \t:");

	if (!scan_word(end, "("))
		return scan_word(scan_word(end, ":"), "Returned");
	message->builds_graph = scan_word(p, "GraphInstantiate") || scan_word(p, "GraphExec");
	return true;
}

/* In lower case at the start, where releases differ. */
static const struct {
	const char *opening;
	enum grtrace_message_type type;
	parse_fn parse;
} forms[] = {
	{ "hip", GRTRACE_MESSAGE_API, parse_api },
	{ "command ", GRTRACE_MESSAGE_ENQUEUED, parse_command },
	{ "shaderName", GRTRACE_MESSAGE_KERNEL_NAME, parse_name },
	{ "sWq=", GRTRACE_MESSAGE_DISPATCH, parse_packet_pair },
	{ "hWq=", GRTRACE_MESSAGE_DISPATCH, parse_packet },
	{ "graph shader name", GRTRACE_MESSAGE_KERNEL_NAME, parse_graph_name },
	{ "graph ShaderName", GRTRACE_MESSAGE_KERNEL_NAME, parse_graph_name },
	{ "queue marker to command queue", GRTRACE_MESSAGE_MARKER_NEXT, parse_nothing },
	{ "number of allocated hardware queues", GRTRACE_MESSAGE_REQUESTED, parse_request },
	{ "created hardware queue", GRTRACE_MESSAGE_CREATED, parse_created },
	{ "created SWq=", GRTRACE_MESSAGE_CREATED, parse_created_pair },
	{ "acquireQueue", GRTRACE_MESSAGE_ACQUIRED, parse_refcount },
	{ "selected queue", GRTRACE_MESSAGE_REUSED, parse_reused },
	{ "reusing preferred queue", GRTRACE_MESSAGE_REUSED, parse_reused },
	{ "releaseQueue", GRTRACE_MESSAGE_RELEASED, parse_refcount },
	{ "deferring CG enabled hardware queue", GRTRACE_MESSAGE_RELEASED, parse_deferred },
	{ "deleting deferred hardware queue", GRTRACE_MESSAGE_DELETED, parse_address },
	{ "deleting hardware queue", GRTRACE_MESSAGE_DELETED, parse_deleted },
	{ "deleting CG enabled hardware queue", GRTRACE_MESSAGE_DELETED, parse_address },
};

/* A blank in @opening stands for any run of blanks. */
static const char *match(const char *p, const char *opening)
{
	if ((*p | 0x20) != *opening)
		return NULL;
	for (p++, opening++; *opening; opening++) {
		if (*opening == ' ' && scan_is_blank(*p))
			p = scan_blanks(p);
		else if (*p++ != *opening)
			return NULL;
	}
	return p;
}

void grtrace_message_parse(struct grtrace_message *message, const struct grtrace_log_record *record)
{
	*message = (struct grtrace_message){
		.size_packets = GRTRACE_UNKNOWN,
		.priority = GRTRACE_UNKNOWN,
		.sharers = GRTRACE_UNKNOWN,
		.may_be_cut = record->may_be_cut,
	};
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *rest = match(record->message, forms[i].opening);

		if (!rest)
			continue;
		message->type = forms[i].type;
		if (!forms[i].parse(message, rest))
			message->type = GRTRACE_MESSAGE_OTHER;
		return;
	}
}
