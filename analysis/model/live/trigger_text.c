// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/live/trigger_text.h"

#include <inttypes.h>
#include <string.h>

#include "common/names.h"
#include "common/units.h"

static void append_process(struct grtrace_sentence *sentence, const char *comm, int64_t pid)
{
	if (pid == GRTRACE_UNKNOWN)
		grtrace_sentence_add(sentence, "an unknown process");
	else if (*comm)
		grtrace_sentence_add(sentence, "%s (%" PRId64 ")", comm, pid);
	else
		grtrace_sentence_add(sentence, "process %" PRId64, pid);
}

static void append_eviction(struct grtrace_sentence *sentence,
			    const struct grtrace_trigger *trigger)
{
	grtrace_sentence_add(sentence, " were evicted (%s)", trigger->detail);
	if (trigger->gpu_id != GRTRACE_UNKNOWN)
		grtrace_sentence_add(sentence, " from GPU %" PRId64, trigger->gpu_id);
	if (trigger->by_pid == GRTRACE_UNKNOWN)
		return;
	grtrace_sentence_add(sentence, " by ");
	append_process(sentence, trigger->by_comm, trigger->by_pid);
}

static void append_lateness(struct grtrace_sentence *sentence,
			    const struct grtrace_trigger *trigger)
{
	int64_t missed = trigger->frame.missed_vblanks;

	grtrace_sentence_add(sentence, " took %s", grtrace_duration_label(trigger->age_ns).text);
	if (missed > 0)
		grtrace_sentence_add(sentence, " and missed %" PRId64 " vblank%s", missed,
				     grtrace_plural(missed));
}

struct grtrace_sentence grtrace_trigger_name(const struct grtrace_trigger *trigger)
{
	struct grtrace_sentence sentence = { "" };

	if (trigger->kind == GRTRACE_TRIGGER_FRAME) {
		grtrace_sentence_add(&sentence, "a frame");
		if (trigger->frame.crtc != GRTRACE_UNKNOWN)
			grtrace_sentence_add(&sentence, " on CRTC %" PRId64, trigger->frame.crtc);
		return sentence;
	}
	if (trigger->kind == GRTRACE_TRIGGER_EVICT)
		grtrace_sentence_add(&sentence, "the queues of ");
	if (grtrace_trigger_has_job(trigger))
		grtrace_sentence_add(&sentence, "job %" PRIu64 ":%" PRIu64 " of ", trigger->ctx,
				     trigger->seqno);
	if (*sentence.text || trigger->pid != GRTRACE_UNKNOWN)
		append_process(&sentence, trigger->names.comm, trigger->pid);
	else
		grtrace_sentence_add(&sentence, "the GPU");
	if (trigger->names.ring[0])
		grtrace_sentence_add(&sentence, " on %s", trigger->names.ring);
	if (trigger->names.device[0])
		grtrace_sentence_add(&sentence, " of %s", trigger->names.device);
	return sentence;
}

struct grtrace_sentence grtrace_trigger_describe(const struct grtrace_trigger *trigger)
{
	struct grtrace_label age = grtrace_duration_label(trigger->age_ns);
	struct grtrace_sentence sentence = grtrace_trigger_name(trigger);

	if (trigger->kind == GRTRACE_TRIGGER_SIGNAL)
		return (struct grtrace_sentence){ "the recorder got SIGUSR1" };
	if (trigger->kind == GRTRACE_TRIGGER_EVICT) {
		append_eviction(&sentence, trigger);
		return sentence;
	}
	if (trigger->kind == GRTRACE_TRIGGER_FRAME) {
		append_lateness(&sentence, trigger);
		return sentence;
	}
	/* Its status is no errno. */
	if (!strcmp(trigger->detail, grtrace_error_names[GRTRACE_ERROR_XID])) {
		grtrace_sentence_add(&sentence, " had Xid error %" PRId64, trigger->status);
		return sentence;
	}
	if (trigger->kind == GRTRACE_TRIGGER_SLOW)
		grtrace_sentence_add(&sentence, " took %s%s", trigger->at_least ? "at least " : "",
				     age.text);
	else if (trigger->kind == GRTRACE_TRIGGER_HANG)
		grtrace_sentence_add(&sentence, " hung: it was still %s after %s", trigger->detail,
				     age.text);
	else if (!strcmp(trigger->detail, grtrace_error_names[GRTRACE_ERROR_FAILED]))
		grtrace_sentence_add(&sentence, " failed");
	else
		grtrace_sentence_add(&sentence, " had a %s", trigger->detail);
	if (trigger->status)
		grtrace_sentence_add(&sentence, ", with %s",
				     grtrace_status_label(trigger->status).text);
	return sentence;
}
