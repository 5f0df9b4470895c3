// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/idle/sums.h"

#include "analysis/query/idle/pieces.h"
#include "analysis/query/summary/summary.h"
#include "common/array.h"
#include "common/hash.h"
#include "common/macros.h"

/* Beyond this many causes, the smaller half is forgotten. */
#define CAUSES_MAX 16384

struct grtrace_idle_cause {
	struct cause_key {
		const struct grtrace_ring *ring;
		uint64_t marker_hash;
		int64_t reason;
		struct grtrace_task thread;
		/* By name, so that the many short processes of one program count together. */
		char by_comm[GRTRACE_COMM_LEN];
	} key;
	/* It owns its marker. */
	struct grtrace_idle_piece sum;
	UT_hash_handle hh;
};

/* Where no other task and no other job is the cause, the marker is what names it. */
static bool is_named_by_marker(const struct grtrace_idle_piece *piece)
{
	return piece->reason <= GRTRACE_IDLE_HOST && piece->reason != GRTRACE_IDLE_PREEMPTED &&
	       !piece->by.comm[0];
}

static struct cause_key key_of(const struct grtrace_idle_piece *piece)
{
	struct cause_key key = { piece->ring, .reason = piece->reason,
				 .thread = { .tid = piece->thread.tid, .pid = piece->thread.pid } };

	if (*piece->marker && is_named_by_marker(piece))
		key.marker_hash = grtrace_hash_wide(piece->marker, strlen(piece->marker));
	memcpy(key.thread.comm, piece->thread.comm, strnlen(piece->thread.comm, GRTRACE_COMM_LEN));
	memcpy(key.by_comm, piece->by.comm, strnlen(piece->by.comm, GRTRACE_COMM_LEN));
	return key;
}

static int by_falling_time(const struct grtrace_idle_cause *a, const struct grtrace_idle_cause *b)
{
	return GRTRACE_COMPARE(b->sum.duration_ns, a->sum.duration_ns) ?:
		       GRTRACE_COMPARE(a->sum.time.from_ns, b->sum.time.from_ns);
}

static void keep_largest(struct grtrace_idle_summing *summing, size_t count)
{
	struct grtrace_idle_cause *cause, *next;

	HASH_SORT(summing->causes, by_falling_time);
	cause = summing->causes;
	HASH_CLEAR(hh, summing->causes);
	for (size_t i = 0; cause; cause = next, i++) {
		next = cause->hh.next;
		if (i < count)
			HASH_ADD(hh, summing->causes, key, sizeof(cause->key), cause);
		if (i < count && cause->hh.tbl)
			continue;
		free((char *)cause->sum.marker);
		free(cause);
	}
	memset(summing->latest, 0, sizeof(summing->latest));
}

static struct grtrace_idle_cause *add_cause(struct grtrace_idle_summing *summing,
					    const struct cause_key *key,
					    const struct grtrace_idle_piece *piece)
{
	struct grtrace_idle_cause *cause;

	if (HASH_COUNT(summing->causes) == CAUSES_MAX) {
		keep_largest(summing, CAUSES_MAX / 2);
		summing->idle->lacks_causes = true;
	}
	cause = grtrace_hash_add(summing->causes, key, key, sizeof(*key));
	if (!cause)
		return NULL;
	cause->sum = *piece;
	cause->sum.duration_ns = cause->sum.count = 0;
	cause->sum.bound = grtrace_bound_of(false, summing->idle->lacks_causes);
	cause->sum.marker = strdup(piece->marker);
	return cause->sum.marker ? cause : NULL;
}

static void add_to_sum(struct grtrace_idle_piece *sum, const struct grtrace_idle_piece *piece)
{
	sum->duration_ns += piece->duration_ns;
	sum->count++;
	if (piece->duration_ns > sum->time.to_ns - sum->time.from_ns) {
		sum->time = piece->time;
		sum->shown_offset_ns = piece->shown_offset_ns;
	}
	if (sum->by.pid != piece->by.pid)
		sum->by.pid = GRTRACE_UNKNOWN;
	if (sum->by.tid != piece->by.tid)
		sum->by.tid = 0;
	if (*sum->marker && strcmp(sum->marker, piece->marker) != 0)
		*(char *)sum->marker = '\0';
}

int grtrace_idle_summing_add(void *data, const struct grtrace_idle_piece *piece)
{
	const struct cause_key key = key_of(piece);
	struct grtrace_idle_summing *summing = data;
	struct grtrace_idle_cause *cause = summing->latest[piece->reason];

	if (!cause || memcmp(&cause->key, &key, sizeof(key)) != 0)
		cause = grtrace_hash_find(summing->causes, &key, sizeof(key)) ?:
				add_cause(summing, &key, piece);
	if (!cause)
		return grtrace_fail_memory();
	summing->latest[piece->reason] = cause;
	add_to_sum(&cause->sum, piece);
	summing->counts[piece->reason]++;
	summing->idle->reason_ns[piece->reason] += piece->duration_ns;
	summing->idle->total_ns += piece->duration_ns;
	return 0;
}

static int by_falling_sum(const void *left, const void *right)
{
	const struct grtrace_idle_sum *a = left, *b = right;

	return GRTRACE_COMPARE(b->duration_ns, a->duration_ns) ?:
		       GRTRACE_COMPARE(a->reason, b->reason);
}

static int finish(struct grtrace_idle_summing *summing)
{
	struct grtrace_idle *idle = summing->idle;
	int err = 0;

	for (int reason = 0; reason < GRTRACE_NR_IDLE_REASONS; reason++) {
		int64_t ns = idle->reason_ns[reason];

		if (ns)
			idle->sums[idle->nr_sums++] = (struct grtrace_idle_sum){
				reason, ns, summing->counts[reason],
				grtrace_utilisation(ns, idle->total_ns)
			};
	}
	qsort(idle->sums, idle->nr_sums, sizeof(*idle->sums), by_falling_sum);
	HASH_SORT(summing->causes, by_falling_time);
	for (struct grtrace_idle_cause *cause = summing->causes; !err && cause;
	     cause = cause->hh.next) {
		cause->sum.share = grtrace_utilisation(cause->sum.duration_ns, idle->total_ns);
		err = grtrace_array_push(idle->causes, idle->nr_causes, cause->sum);
		if (!err)
			cause->sum.marker = NULL;
	}
	return err;
}

int grtrace_idle_summing_close(struct grtrace_idle_summing *summing, int err)
{
	err = err ?: finish(summing);
	keep_largest(summing, 0);
	return err;
}

int grtrace_idle_make(struct grtrace_idle *idle, struct grtrace_session *session)
{
	struct grtrace_idle_summing summing = { .idle = idle };

	return grtrace_idle_summing_close(
		&summing, grtrace_idle_find_pieces(session, grtrace_idle_summing_add, &summing));
}

void grtrace_idle_free(struct grtrace_idle *idle)
{
	for (size_t i = 0; i < idle->nr_causes; i++)
		free((char *)idle->causes[i].marker);
	free(idle->causes);
}
