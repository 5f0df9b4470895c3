// SPDX-License-Identifier: GPL-2.0
/* The words for what is missing from a trace. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/session/caveats/caveats.h"
#include "analysis/session/caveats/flight.h"
#include "analysis/session/caveats/thinning.h"
#include "analysis/read/stock/stock.h"
#include "common/log.h"
#include "common/units.h"

#define BOUNDS "; utilisation is a lower bound, and all figures cover only the events that passed"

static const char *const filter_sentences[] = {
	[GRTRACE_SIGN_NONE] =
		"the recording was filtered, so all figures cover only the jobs that passed",
	[GRTRACE_SIGN_ENDS_DISABLED] =
		"the recording was filtered: no event that tells of a job's completion was enabled, so unfinished jobs need not have hung; record all of '-e grtrace', or add '-e dma_fence_signaled'",
	[GRTRACE_SIGN_PID] =
		"a pid filter (trace-cmd's -F or -P) dropped the jobs' later steps, which run in kernel threads and interrupts, so unfinished jobs need not have hung; record without it, and select with --pid",
	[GRTRACE_SIGN_ONLY_SUBMITS] =
		"no job is seen to reach a ring: a pid filter (trace-cmd's -F or -P) or an event filter dropped the later steps, unless the ring was stuck before the recording began; record without filters, and select with --pid",
	[GRTRACE_SIGN_STEPS_MISSING] =
		"the recording was filtered, by event, CPU or pid: jobs lack steps that other events show to have happened, so unfinished jobs need not have hung" BOUNDS,
	[GRTRACE_SIGN_SEQNO_GAPS] =
		"the recording was filtered: jobs are missing from their contexts' seqnos" BOUNDS,
	[GRTRACE_SIGN_JOB_AHEAD_MISSING] =
		"the recording was filtered: jobs started at the ends of others that are not in it" BOUNDS,
	[GRTRACE_SIGN_LATENCY_THRESHOLD] =
		"the recording seems to be filtered by latency: its first job is about the fastest, and waited behind others that are not in it" BOUNDS,
};

struct listener {
	void (*fn)(void *data, const char *sentence);
	void *data;
};

static GRTRACE_PRINTF(2, 3) void tell(const struct listener *listener, const char *fmt, ...)
{
	char sentence[512];
	va_list args;

	va_start(args, fmt);
	vsnprintf(sentence, sizeof(sentence), fmt, args);
	va_end(args);
	listener->fn(listener->data, sentence);
}

/* Such as "1 job has" or "2 jobs have". */
static struct grtrace_label jobs(int64_t count, const char *one, const char *many)
{
	struct grtrace_label label;

	snprintf(label.text, sizeof(label.text), "%" PRId64 " job%s %s", count,
		 grtrace_plural(count), count == 1 ? one : many);
	return label;
}

static void tell_loss_free_span(const struct listener *to,
				const struct grtrace_stock_findings *stock)
{
	/* Rounded inwards, so that the times can be given to --from and --to. */
	int64_t from_us = (stock->loss_free_from_ns + 999) / 1000,
		to_us = stock->loss_free_to_ns / 1000;

	if (stock->ragged)
		tell(to,
		     "the trustworthy span is %" PRId64 ".%06" PRId64 " to %" PRId64 ".%06" PRId64
		     " s: outside it a CPU's buffer had not begun, or lost events",
		     from_us / 1000000, from_us % 1000000, to_us / 1000000, to_us % 1000000);
}

static void tell_missing_steps(const struct listener *to,
			       const struct grtrace_stock_findings *stock)
{
	if (stock->holed_jobs)
		tell(to,
		     "%s events that should be in the trace, and so will show as partial or unfinished",
		     jobs(stock->holed_jobs, "lacks", "lack").text);
	if (stock->unplaced_jobs)
		tell(to,
		     "%s no start, t_queue or t_exec, because the end of the job ahead is not known",
		     jobs(stock->unplaced_jobs, "has", "have").text);
}

static void tell_stock_limits(const struct listener *to, const struct grtrace_stock_findings *stock)
{
	tell(to,
	     "%s from Linux's stock events, which show no failures or timeouts%s%s; record with 'grtrace record' to see those, if its modules cover the driver",
	     jobs(stock->jobs, "is", "are").text, stock->no_device ? ", and no device" : "",
	     stock->thread_owners ? ", and show threads, not processes" : "");
	if (stock->made_up_keys)
		tell(to,
		     "%s a made-up ctx and seqno; record dma_fence's events too for the real ones",
		     jobs(stock->made_up_keys, "has", "have").text);
	if (stock->no_completion)
		tell(to, "%s one event for both end and completion, and so no t_complete",
		     jobs(stock->no_completion, "has", "have").text);
	if (stock->coarse_jobs)
		tell(to,
		     "t_exec of i915's jobs includes their waits for fences: the trace has no i915_request_submit or i915_request_in");
	if (stock->retired_jobs)
		tell(to,
		     "%" PRId64
		     " of i915's jobs were seen only to retire, so their latency is an upper bound; dma_fence_signaled gives the end of those that are waited for",
		     stock->retired_jobs);
	if (stock->shared_ring[0])
		tell(to,
		     "several GPUs or schedulers have a ring named %s, and its figures are for all of them together",
		     stock->shared_ring);
	if (stock->in_ticks)
		tell(to,
		     "the trace's clock counts ticks, and those jobs' times are in ticks whatever unit they show; record with the mono clock");
}

static void tell_sched_gaps(const struct listener *to, const struct grtrace_quality *quality)
{
	if (quality->sched_lost)
		tell(to,
		     "the scheduler's buffer overwrote %" PRId64
		     " of its events, so threads' states are unknown for part of the time; this does not affect jobs; use a larger --buffer",
		     quality->sched_lost);
	if (quality->sched_cut)
		tell(to,
		     "scheduler events were not saved to the end, so threads' states are unknown after them; this does not affect jobs; record to a disk with more room");
	if (quality->sched_filtered)
		tell(to,
		     "the scheduler's events were filtered, so threads' states are unknown; record them without a filter");
}

void grtrace_quality_caveats(const struct grtrace_quality *quality,
			     void (*fn)(void *data, const char *sentence), void *data)
{
	const struct listener to = { fn, data };
	const struct grtrace_stock_findings *stock =
		quality->has_selected_stock ? &quality->selected_stock : &quality->stock;
	int64_t lost_events = quality->lost_events - quality->dropped_records;
	bool lost = (lost_events || quality->lost_uncounted) && !quality->selected_loss_free;
	const int64_t *errors = quality->errors;
	char list[256];

	grtrace_thinning_caveats(quality, fn, data);
	grtrace_flight_caveats(&quality->flight, fn, data);
	if (stock->jobs)
		tell_stock_limits(&to, stock);
	if (quality->stock.jobs && !quality->selected_loss_free)
		tell_loss_free_span(&to, &quality->stock);
	if (stock->jobs)
		tell_missing_steps(&to, stock);
	if (quality->stock.inputs && quality->other_events && !quality->stock.jobs &&
	    !quality->events && !quality->damaged_events && quality->unmarked)
		tell(&to, "to get GPU jobs from Linux's stock events, record dma_fence with %s",
		     grtrace_stock_list(list, sizeof(list)));
	if (quality->stock.damaged_events)
		tell(&to,
		     "%" PRId64
		     " GPU events could not be decoded and are left out; if this is text, give the trace.dat",
		     quality->stock.damaged_events);
	if (quality->undescribed_events)
		tell(&to,
		     "%" PRId64
		     " events have no usable format in the file and are left out; it may be damaged",
		     quality->undescribed_events);
	if (quality->file_damaged)
		tell(&to,
		     "the file is cut short or damaged, so events may be lost and any figure may be wrong; copy it again if you can");
	else if (lost && quality->stock.holed_jobs && !lost_events)
		tell(&to, "events were lost%s, so counts and utilisation may be too low",
		     quality->unmarked ? " or filtered out" : "");
	else if (lost)
		tell(&to,
		     "%s%" PRId64
		     " events were lost, so counts and utilisation may be too low; use a larger --buffer, fewer events or --level summary",
		     quality->lost_uncounted ? "more than " : "", lost_events);
	tell_sched_gaps(&to, quality);
	if (quality->dropped_records)
		tell(&to,
		     "the profiler dropped %" PRId64
		     " records, so kernels may be missing: counts and busy times may be too low, and idle times too high",
		     quality->dropped_records);
	if (quality->damaged_events)
		tell(&to,
		     "%" PRId64
		     " grtrace events could not be decoded and are left out; " GRTRACE_UNDECODED_REMEDY,
		     quality->damaged_events);
	if (quality->cut_short && !quality->file_damaged)
		tell(&to, "the recording was cut short, so its last jobs may be missing");
	if (quality->unended)
		tell(&to,
		     "the trace's last line has no end, and may be cut short, so it is left out; if it is complete, add a newline");
	if (quality->filtered)
		tell(&to, "%s", filter_sentences[quality->filter_sign]);
	if (quality->untraced[0] && !quality->stock.jobs)
		tell(&to, "jobs of %s were not traced; 'grtrace doctor' on that machine says why",
		     quality->untraced);
	if (errors[GRTRACE_ERROR_OVERFLOW])
		tell(&to,
		     "%" PRId64
		     " jobs found the module's job table full and are partial or missing; load grtrace with a larger max_jobs",
		     errors[GRTRACE_ERROR_OVERFLOW]);
	if (errors[GRTRACE_ERROR_ABANDONED])
		tell(&to,
		     "%s in flight when an adapter or driver was unloaded, and may show as unfinished",
		     jobs(errors[GRTRACE_ERROR_ABANDONED], "was", "were").text);
	if (errors[GRTRACE_ERROR_WAIT_OVERFLOW])
		tell(&to, "%" PRId64 " waits of threads were not recorded: too many waited at once",
		     errors[GRTRACE_ERROR_WAIT_OVERFLOW]);
	if (errors[GRTRACE_ERROR_KFD_OVERFLOW])
		tell(&to,
		     "KFD events are missing or incomplete: there were more queues, processes or calls at once than grtrace has room for");
	if (errors[GRTRACE_ERROR_TSG_OVERFLOW])
		tell(&to,
		     "TSG events are missing or incomplete: there were more objects or calls at once than grtrace has room for; load grtrace_nvidia with a larger max_objects");
	if (quality->no_modules && !quality->stock.jobs)
		tell(&to,
		     "the recording was made without grtrace's modules, so it has only Linux's stock events, and less of KFD");
	if (quality->foreign_clock)
		tell(&to,
		     "the trace's clock does not keep step with CLOCK_MONOTONIC, so times are given on the latter, and only grtrace's own events are placed exactly; record with the mono clock to match trace-cmd's");
}

void grtrace_warn_sentence(void *unused, const char *sentence)
{
	grtrace_warn("%s", sentence);
}
