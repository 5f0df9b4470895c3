// SPDX-License-Identifier: GPL-2.0
#include "analysis/query/explain/explanation.h"

#include <errno.h>
#include <inttypes.h>

#include "analysis/model/live/trigger_text.h"
#include "analysis/session/caveats/caveats.h"
#include "common/units.h"

static const struct grtrace_job_phases *longer(const struct grtrace_job_phases *a,
					       const struct grtrace_job_phases *b)
{
	return !a || b->to_ns - b->from_ns > a->to_ns - a->from_ns ? b : a;
}

static bool is_named(const struct grtrace_job *job, const struct grtrace_job_name *name)
{
	return job->ctx == name->ctx && job->seqno == name->seqno;
}

static const struct grtrace_job_phases *find_named(struct grtrace_session *session,
						   const struct grtrace_job_name *name)
{
	const struct grtrace_phase_list *phase_list = &session->phase_list;
	const struct grtrace_job_phases *found = NULL, *selected = NULL;
	size_t count = 0;

	for (size_t i = 0; i < phase_list->nr_jobs; i++) {
		const struct grtrace_job_phases *phases = &phase_list->jobs[i];

		if (!is_named(phases->job, name))
			continue;
		count++;
		found = longer(found, phases);
	}
	for (size_t i = 0; i < session->nr_selected; i++) {
		if (is_named(session->selected[i]->job, name))
			selected = longer(selected, session->selected[i]);
	}
	if (!count)
		grtrace_fail(ENOENT,
			     "the trace has no job %s%s; 'grtrace report --jobs' lists its %zu",
			     name->text,
			     session->trace->quality.thinning.ways & GRTRACE_THIN_JOBS ?
				     ", perhaps because it is thinned" :
				     "",
			     phase_list->nr_jobs);
	if (count > 1)
		grtrace_session_warn(
			session,
			"%zu jobs are named %s, and this is the slowest that is selected; choose with --from and --to",
			count, name->text);
	return selected ? selected : found;
}

/*
 * Programs launch kernels far ahead, so the longest latency only shows the deepest queue. A compute
 * job's time therefore counts from when it became first in its stream. The launch of a stream's
 * first job does not count either, as it may have waited for work from before the profile.
 */
static int64_t own_ns(const struct grtrace_causes *causes, const struct grtrace_job_phases *phases)
{
	const struct grtrace_cause_sequence *sequence = grtrace_causes_sequence(causes, phases);
	int64_t from_ns = phases->from_ns;

	for (size_t i = 0; phases->job->kind && i < sequence->nr_spans; i++) {
		const struct grtrace_cause_span *span = &sequence->spans[i];

		if (span->reason == GRTRACE_REASON_QUEUE && !span->inferred)
			from_ns = span->to_ns;
		else if (span->reason == GRTRACE_REASON_LAUNCH && phases->job->seqno == 1)
			from_ns += span->to_ns - span->from_ns;
	}
	return phases->to_ns - from_ns;
}

/* As in the report, the slowest job is a completed one, if any job completed. */
static const struct grtrace_job_phases *find_slowest(struct grtrace_session *session,
						     const struct grtrace_causes *causes,
						     const char *selected)
{
	const struct grtrace_job_phases *done = NULL, *stuck = NULL, *any = NULL;

	for (size_t i = 0; i < session->nr_selected; i++) {
		const struct grtrace_job_phases *phases = session->selected[i];

		any = longer(any, phases);
		if (grtrace_job_saw(phases->job, GRTRACE_COMPLETE))
			done = done && own_ns(causes, done) >= own_ns(causes, phases) ? done :
											phases;
		else if (phases->stuck)
			stuck = longer(stuck, phases);
	}
	if (!any)
		grtrace_fail(
			ENOENT,
			"none of the trace's %zu jobs is selected by %s; 'grtrace report' shows what there is%s",
			session->phase_list.nr_jobs, selected,
			grtrace_selection_is_timed(&session->selection) ?
				", and 'grtrace explain --table idle' says why a GPU was idle then" :
				"");
	if (done && stuck && longer(done, stuck) == stuck)
		grtrace_session_warn(
			session,
			"job %" PRIu64 ":%" PRIu64
			" is slower still: it had not completed after %s, when the trace ended; name it to see why",
			stuck->job->ctx, stuck->job->seqno,
			grtrace_duration_label(stuck->to_ns - stuck->from_ns).text);
	return done ? done : any;
}

/* The first trigger of a flight recording that has a job; NULL if a selection says what is wanted. */
static const struct grtrace_trigger *trigger_of(const struct grtrace_session *session)
{
	const struct grtrace_flight *flight = &session->trace->quality.flight;

	for (size_t i = 0; grtrace_selection_is_all(&session->selection) && i < flight->nr_triggers;
	     i++) {
		if (grtrace_trigger_has_job(&flight->triggers[i]))
			return &flight->triggers[i];
	}
	return NULL;
}

static const struct grtrace_job_phases *find_trigger(const struct grtrace_session *session,
						     const struct grtrace_trigger *trigger)
{
	const struct grtrace_job_phases *found = NULL;

	/* The jobs are in time order, and a key can be reused, so the last match wins. */
	for (size_t i = 0; i < session->phase_list.nr_jobs; i++) {
		const struct grtrace_job_phases *phases = &session->phase_list.jobs[i];

		if (phases->job->ctx == trigger->ctx && phases->job->seqno == trigger->seqno &&
		    phases->from_ns <= trigger->time_ns)
			found = phases;
	}
	return found;
}

static int fail_absent(const struct grtrace_session *session, const struct grtrace_trigger *trigger)
{
	return grtrace_fail(
		ENOENT,
		"%s, but the trace has none of its events: %s; to see another job, name it, or select with --ring or --pid",
		grtrace_trigger_describe(trigger).text,
		session->trace->quality.thinning.ways ?
			"the recording is thinned" :
			"they are older than the recording, or --level summary writes none until a job completes");
}

static const struct grtrace_job_phases *find_default(struct grtrace_session *session,
						     const struct grtrace_causes *causes,
						     const char *selected)
{
	const struct grtrace_flight *flight = &session->trace->quality.flight;
	const struct grtrace_trigger *trigger = trigger_of(session);
	const struct grtrace_job_phases *found;

	if (flight->nr_triggers && flight->triggers[0].kind == GRTRACE_TRIGGER_EVICT)
		grtrace_session_warn(
			session,
			"an eviction triggered this recording, and 'grtrace queues' tells of that");
	if (!trigger)
		return find_slowest(session, causes, selected);
	found = find_trigger(session, trigger);
	if (!found)
		fail_absent(session, trigger);
	return found;
}

static void warn_of_unknown(struct grtrace_session *session, const struct grtrace_path *path)
{
	const struct grtrace_job_phases *phases = path->phases;
	const struct grtrace_job *job = phases->job;

	if (session->trace->quality.thinning.ways & GRTRACE_THIN_JOBS)
		grtrace_session_warn(
			session,
			"a job that was left out cannot be named: time behind it is unknown, or a fence of no job, so each process's share is a lower bound, and the real culprit may be missing");
	if (!grtrace_job_saw(job, GRTRACE_SUBMIT))
		grtrace_session_warn(
			session,
			"the job's submission is not in the trace, so only the rest of its time is explained");
	if (job->from_stock && phases->all_waits && !session->waits.nr_waits)
		grtrace_session_warn(
			session,
			"no job in the trace waits for a fence; if the event for that was not recorded (drm_sched_job_wait_dep or drm_sched_job_unschedulable), such waits show as ring_busy or scheduler");
	if (phases->all_waits || !path->sums_ns[GRTRACE_REASON_UNKNOWN])
		return;
	if (job->gpu_wait_ns > 0)
		grtrace_session_warn(
			session,
			"the job waited %s for fences, and the trace does not have all those waits; record with --level normal, and no filter",
			grtrace_duration_label(job->gpu_wait_ns).text);
	else if (grtrace_job_misses_waits(job))
		grtrace_session_warn(
			session,
			"this driver does not tell whether a job waits for fences, so its time in the scheduler is not attributed");
	else if (job->from_stock && job->gpu_wait_ns == GRTRACE_UNKNOWN &&
		 phases->until_ns[GRTRACE_SUBMIT] > phases->from_ns)
		grtrace_session_warn(
			session,
			"the trace does not tell whether the job waited for fences, so its time in the scheduler is not attributed; if the driver uses the DRM scheduler, which i915 and virtio-gpu do not, record with grtrace's modules, or all of gpu_scheduler and dma_fence");
}

struct search {
	const struct grtrace_job *job;
	struct grtrace_submission *submission;
};

static int on_call(void *data, const struct grtrace_ioctl_record *record,
		   const struct grtrace_ioctl *call)
{
	const struct search *search = data;

	if (call && grtrace_ioctl_submitted(call, search->job))
		*search->submission = (struct grtrace_submission){ search->job, *call };
	return 0;
}

static void warn_of_no_ioctl(struct grtrace_session *session, const struct grtrace_job *job)
{
	if (job->tid > 0 && !job->on_unknown_clock)
		grtrace_session_warn(
			session,
			"thread %d submitted the job, and no ioctl of that thread has both its entry and its exit around that time; the job came another way, or the ioctls are of another time or process",
			job->tid);
	else if (job->from_stock && grtrace_job_saw(job, GRTRACE_SUBMIT))
		grtrace_session_warn(
			session,
			"nothing shows that the trace's clock is CLOCK_MONOTONIC, or which thread submitted the job, so its ioctl is not known; record with 'gpu-ftrace --ioctls'");
	else
		grtrace_session_warn(
			session,
			"the trace does not tell which thread submitted the job, so its ioctl is not known; record with --level normal, and no filter");
}

static int find_submission(struct grtrace_session *session, const struct grtrace_job *job,
			   struct grtrace_submission *submission)
{
	struct search search = { job, submission };
	int err = 0;

	grtrace_inputs_for_each(input, &session->inputs, GRTRACE_CONTENT_IOCTLS)
		err = err ? err :
			    grtrace_inputs_read_ioctls(&session->inputs, input, on_call, &search);
	if (!err && !submission->job &&
	    grtrace_inputs_count(&session->inputs, GRTRACE_CONTENT_IOCTLS))
		warn_of_no_ioctl(session, job);
	return err;
}

static int fail_without_jobs(const struct grtrace_session *session)
{
	if (session->trace->quality.damaged_events)
		return grtrace_fail(EINVAL, GRTRACE_UNDECODED);
	if (trigger_of(session))
		return fail_absent(session, trigger_of(session));
	return grtrace_fail(ENOENT, "there is no GPU job to explain; %s",
			    session->trace->quality.kfd_events ?
				    "'grtrace queues' shows ROCm's queues and evictions" :
				    "'grtrace report' on the same input says why");
}

static int follow_causes(struct grtrace_explanation *explanation,
			 const struct grtrace_job_phases *phases)
{
	int err = phases ? grtrace_path_make(&explanation->path, &explanation->causes, phases) :
			   -ENOENT;

	return err ? err :
		     grtrace_delays_make(&explanation->culprits, &explanation->causes, &phases, 1,
					 0);
}

int grtrace_explanation_make(struct grtrace_explanation *explanation,
			     struct grtrace_session *session, const struct grtrace_job_name *name)
{
	const char *selected = grtrace_selection_describe(
		&session->selection, explanation->selection, sizeof(explanation->selection));
	const struct grtrace_job *job;
	int err;

	if (!session->phase_list.nr_jobs)
		return fail_without_jobs(session);
	explanation->quality = &session->trace->quality;
	err = grtrace_causes_make(&explanation->causes, session);
	if (!err)
		err = follow_causes(explanation,
				    name->text ?
					    find_named(session, name) :
					    find_default(session, &explanation->causes, selected));
	if (err)
		return err;
	job = explanation->path.phases->job;
	explanation->held_stream_longest = job->kind && !name->text;
	if (job->kind)
		err = grtrace_ahead_make(&explanation->ahead, &explanation->path);
	else
		err = find_submission(session, job, &explanation->submission);
	if (!err)
		warn_of_unknown(session, &explanation->path);
	return err;
}

int grtrace_explanation_sum_delays(struct grtrace_explanation *explanation,
				   struct grtrace_session *session, bool is_bounded)
{
	int err = grtrace_delays_make(
		&explanation->delays, &explanation->causes, session->selected, session->nr_selected,
		GRTRACE_DELAYS_SHARED_ONCE | (is_bounded ? GRTRACE_DELAYS_BOUNDED : 0));

	if (!err && explanation->delays.nr_left_out)
		grtrace_session_warn(
			session,
			"so many processes delayed one another that the delays of the %zu that waited least are left out; select one with --pid, or ask for --table delays",
			explanation->delays.nr_left_out);
	return err;
}

int grtrace_explanation_of_trigger(struct grtrace_explanation *explanation,
				   struct grtrace_session *session,
				   const struct grtrace_trigger *trigger)
{
	return grtrace_causes_make(&explanation->causes, session) ?:
		       follow_causes(explanation, find_trigger(session, trigger));
}

void grtrace_explanation_free(struct grtrace_explanation *explanation)
{
	free(explanation->ahead.rows);
	grtrace_delays_free(&explanation->delays);
	grtrace_delays_free(&explanation->culprits);
	grtrace_path_free(&explanation->path);
	grtrace_causes_free(&explanation->causes);
}
