// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/compute/event_waits.h"

#include "common/array.h"
#include "common/hash.h"

/* No runtime lets a stream run half this many calls ahead, so older jobs are long over. */
#define CHANGES_MAX 16384

/* Of all the jobs that a point in a stream follows, the one that ended last. Its ctx is not 0. */
struct last_job {
	uint64_t ctx;
	uint64_t seqno;
	int64_t start_ns;
	int64_t end_ns;
};

struct grtrace_stream_state {
	struct grtrace_stream_id id;
	/* After each call that changed it. A stream's waits count too, so chains are followed. */
	struct change {
		int64_t correlation;
		struct last_job last;
	} * changes;
	size_t nr_changes;
	UT_hash_handle hh;
};

struct grtrace_event_state {
	struct event_key {
		const void *process;
		int64_t event;
	} key;
	struct last_job last;
	UT_hash_handle hh;
};

static struct last_job last_before(const struct grtrace_event_waits *waits,
				   struct grtrace_stream_id id, int64_t correlation)
{
	const struct grtrace_stream_state *stream =
		grtrace_hash_find(waits->streams, &id, sizeof(id));
	size_t count = stream ? grtrace_array_bound(stream->nr_changes, i,
						    stream->changes[i].correlation < correlation) :
				0;

	return count ? stream->changes[count - 1].last : (struct last_job){ 0 };
}

static int follow(struct grtrace_event_waits *waits, struct grtrace_stream_id id,
		  int64_t correlation, struct last_job job)
{
	struct grtrace_stream_state *stream = grtrace_hash_get(waits->streams, id, &id, sizeof(id));

	if (!stream)
		return grtrace_fail_memory();
	if (!job.ctx || (stream->nr_changes &&
			 stream->changes[stream->nr_changes - 1].last.end_ns > job.end_ns))
		return 0;
	if (stream->nr_changes == CHANGES_MAX) {
		stream->nr_changes /= 2;
		memcpy(stream->changes, stream->changes + stream->nr_changes,
		       stream->nr_changes * sizeof(*stream->changes));
	}
	return grtrace_array_push(stream->changes, stream->nr_changes, { correlation, job });
}

int grtrace_event_waits_record(struct grtrace_event_waits *waits, struct grtrace_stream_id stream,
			       int64_t correlation, int64_t event)
{
	const struct event_key key = { stream.process, event };
	struct grtrace_event_state *state = grtrace_hash_get(waits->events, key, &key, sizeof(key));

	if (!state)
		return grtrace_fail_memory();
	state->last = last_before(waits, stream, correlation);
	return 0;
}

int grtrace_event_waits_wait(struct grtrace_event_waits *waits, struct grtrace_stream_id stream,
			     int64_t correlation, int64_t event)
{
	const struct event_key key = { stream.process, event };
	const struct grtrace_event_state *state =
		grtrace_hash_find(waits->events, &key, sizeof(key));

	return state ? follow(waits, stream, correlation, state->last) : 0;
}

int grtrace_event_waits_wait_on(struct grtrace_event_waits *waits, struct grtrace_stream_id stream,
				int64_t correlation, struct grtrace_stream_id on,
				int64_t on_correlation)
{
	return follow(waits, stream, correlation, last_before(waits, on, on_correlation));
}

int grtrace_event_waits_launch(struct grtrace_event_waits *waits, struct grtrace_stream_id stream,
			       int64_t correlation, const struct grtrace_job *job,
			       struct grtrace_wait *found)
{
	int64_t submit_ns = job->at_ns[GRTRACE_SUBMIT], start_ns = job->at_ns[GRTRACE_START];
	struct last_job on = last_before(waits, stream, INT64_MAX);

	/* A job that had not started by then cannot have been waited for. */
	if (on.ctx && on.ctx != job->ctx && submit_ns != GRTRACE_UNKNOWN &&
	    MIN(on.end_ns, start_ns) > submit_ns && on.start_ns < start_ns)
		*found = (struct grtrace_wait){ job->ctx, job->seqno, on.ctx,
						on.seqno, submit_ns,  MIN(on.end_ns, start_ns) };
	return follow(waits, stream, correlation,
		      (struct last_job){ job->ctx, job->seqno, start_ns,
					 MAX(job->at_ns[GRTRACE_END], on.end_ns) });
}

void grtrace_event_waits_free(struct grtrace_event_waits *waits)
{
	for (struct grtrace_stream_state *stream = waits->streams; stream; stream = stream->hh.next)
		free(stream->changes);
	GRTRACE_HASH_FREE(waits->streams);
	GRTRACE_HASH_FREE(waits->events);
}
