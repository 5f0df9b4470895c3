// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/copies.h"

#include <errno.h>

#include "common/hash.h"

/* Two processes may write one line alike in the same microsecond, but not this many. */
#define OPENING_RECORDS 16

struct grtrace_opening {
	uint64_t hash;
	const struct grtrace_input *input;
	UT_hash_handle hh;
};

struct hashing {
	uint64_t hash;
	int count;
};

static int add(struct hashing *hashing, int64_t time_ns, uint64_t thread, const char *text)
{
	const uint64_t words[] = { time_ns, thread, grtrace_hash(text, strlen(text)) };

	for (int i = 0; i < 3; i++)
		hashing->hash = grtrace_hash_mix(hashing->hash, &words[i], sizeof(*words));
	return ++hashing->count == OPENING_RECORDS ? -ECANCELED : 0;
}

static int on_log_record(void *hashing, const struct grtrace_log_record *record)
{
	if (record->time_ns == GRTRACE_UNKNOWN)
		return 0;
	return add(hashing, record->time_ns, record->thread, record->message);
}

static int on_ioctl(void *hashing, const struct grtrace_ioctl_record *record)
{
	return add(hashing, record->time_ns, record->tid, record->comm);
}

int grtrace_copies_add(struct grtrace_copies *copies, struct grtrace_file *file,
		       const struct grtrace_input *input, const struct grtrace_input **earlier)
{
	struct hashing hashing = { 0 };
	const struct grtrace_sink sink = { .log = on_log_record,
					   .ioctl = on_ioctl,
					   .data = &hashing };
	int err = grtrace_file_is_pipe(file) ? 0 : grtrace_file_parse(file, &sink);
	struct grtrace_opening *opening;

	*earlier = NULL;
	if (err != -ECANCELED)
		return err;
	opening = grtrace_hash_get(copies->openings, hash, &hashing.hash, sizeof(hashing.hash));
	if (!opening)
		return grtrace_fail_memory();
	*earlier = opening->input;
	opening->input = input;
	return 0;
}

void grtrace_copies_free(struct grtrace_copies *copies)
{
	GRTRACE_HASH_FREE(copies->openings);
}
