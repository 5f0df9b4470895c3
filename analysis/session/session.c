// SPDX-License-Identifier: GPL-2.0
#include "analysis/session/session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/session/caveats/caveats.h"
#include "analysis/session/clocks.h"

void grtrace_session_init(struct grtrace_session *session)
{
	*session = (struct grtrace_session){ .trace = &session->store.trace };
	session->threads.owners = session->markers.owners = &session->owners;
	grtrace_selection_init(&session->selection, &session->owners);
}

struct span_walk {
	const struct grtrace_session *session;
	grtrace_span_fn fn;
	void *data;
};

bool grtrace_session_selects_span(const struct grtrace_session *session,
				  const struct grtrace_span *span)
{
	const int64_t *field = span->field;
	const struct grtrace_subject subject = {
		.pid = field[GRTRACE_SPAN_HOST_PID],
		.ns_pid = field[GRTRACE_SPAN_PID],
		.comm = span->process->comm,
		.program = span->process->program,
		.ring = span->ring ? span->ring->name : NULL,
		.device = span->ring ? span->ring->device : NULL,
		.gpu = span->ring ? span->ring->gpu : NULL,
		.time = { field[GRTRACE_SPAN_BEGIN],
			  MAX(field[GRTRACE_SPAN_BEGIN], field[GRTRACE_SPAN_END]) },
	};

	return grtrace_selection_takes(&session->selection, &subject);
}

static int on_span(void *data, const struct grtrace_span *span)
{
	const struct span_walk *walk = data;

	return grtrace_session_selects_span(walk->session, span) ? walk->fn(walk->data, span) : 0;
}

int grtrace_session_walk_spans(struct grtrace_session *session, grtrace_span_fn fn, void *data)
{
	struct span_walk walk = { session, fn, data };

	return grtrace_compute_walk(&session->compute, &session->profile, on_span, &walk);
}

void grtrace_session_warn_of_timeless(struct grtrace_session *session)
{
	if (session->profile.timeless && !session->warned_of_timeless)
		grtrace_session_warn(
			session,
			"%" PRId64
			" kernels have no times, and are left out, though 'grtrace queues' has their counters; add --kernel-trace to rocprofv3, or --timestamp on to rocprof",
			session->profile.timeless);
	session->warned_of_timeless = true;
}

const char *const *grtrace_session_warnings(struct grtrace_session *session, bool about_jobs)
{
	struct grtrace_warnings *warnings = &session->inputs.warnings;
	struct grtrace_quality quality = session->trace->quality;

	if (!about_jobs) {
		quality.stock.jobs = quality.stock.inputs = quality.selected_stock.jobs = 0;
		quality.filtered &= quality.filter_sign != GRTRACE_SIGN_ENDS_DISABLED;
	}
	grtrace_clocks_check(&session->inputs);
	grtrace_quality_caveats(&quality, grtrace_warnings_add_sentence, warnings);
	return grtrace_warnings_take(warnings);
}

void grtrace_session_put_warnings(struct grtrace_session *session, bool about_jobs)
{
	grtrace_warn_all(grtrace_session_warnings(session, about_jobs));
}

void grtrace_session_free(struct grtrace_session *session)
{
	free(session->selected);
	grtrace_phase_list_free(&session->phase_list);
	grtrace_waits_free(&session->waits);
	grtrace_job_store_free(&session->store);
	grtrace_job_index_free(&session->job_index);
	grtrace_queues_free(&session->queues);
	grtrace_profile_free(&session->profile);
	grtrace_compute_free(&session->compute);
	grtrace_evicted_free(&session->evicted);
	grtrace_runtime_free(&session->runtime);
	grtrace_samples_free(&session->samples);
	grtrace_threads_free(&session->threads);
	grtrace_displays_free(&session->displays);
	grtrace_markers_free(&session->markers);
	grtrace_owners_free(&session->owners);
	grtrace_inputs_free(&session->inputs);
}
