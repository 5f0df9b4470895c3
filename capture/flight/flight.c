// SPDX-License-Identifier: GPL-2.0
/*
 * While all is well the capture's buffer overwrites itself, and is not read. A trigger moves it
 * into the backlog, which then takes in what comes until the incident is over.
 */
#include "capture/flight/flight.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>

#include "analysis/output/recording.h"
#include "capture/flight/flight_file.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"
#include "tracefs-setup/displays.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/kernel/tuning.h"
#include "tracefs-setup/sched.h"

/* How often the buffers are read during an incident, and the trigger instance in a flood. */
#define ROUND_NS (100 * GRTRACE_NS_PER_MS)
#define SURVEY_MIN_NS (250 * GRTRACE_NS_PER_MS)
#define SURVEY_MAX_NS GRTRACE_NS_PER_S
#define CHECK_NS (5 * GRTRACE_NS_PER_S)
/* With no --on-slow. It is the timeout that drivers commonly give a job. */
#define HANG_NS (10 * GRTRACE_NS_PER_S)
/* With these kinds of thinning, a slow job's completion event may be dropped. */
#define HIDES_SLOW_JOBS                                                          \
	(GRTRACE_THIN_SAMPLE | GRTRACE_THIN_ADAPTIVE | GRTRACE_THIN_RATE_LIMIT | \
	 GRTRACE_THIN_LATENCY | GRTRACE_THIN_COMPLETIONS)

static int64_t now_ns(void)
{
	return grtrace_clock_ns(CLOCK_MONOTONIC);
}

static bool is_open(const struct grtrace_flight_recorder *recorder)
{
	return recorder->stalls.incident.count;
}

static bool watches_jobs(const struct grtrace_flight_recorder *recorder)
{
	return recorder->stalls.slow_ns != INT64_MAX;
}

static int64_t survey_period_ns(const struct grtrace_flight_recorder *recorder)
{
	return MIN(MAX(recorder->stalls.slow_ns, SURVEY_MIN_NS), SURVEY_MAX_NS);
}

static void warn_of_thinning(const struct grtrace_flight_recorder *recorder)
{
	const struct grtrace_trigger_conditions *conditions = &recorder->options.conditions;
	unsigned int ways = recorder->capture->thinning;

	if (ways & GRTRACE_THIN_OFF)
		grtrace_warn(
			"grtrace's events have been turned off, so only a hang can trigger; run 'grtrace config enable=1 level=normal'");
	else if (conditions->slow_ns && ways & HIDES_SLOW_JOBS)
		grtrace_warn(
			"a slow job that the settings leave out is sure to trigger only if it takes %s; without sampling, limits and latency filters every one does",
			grtrace_duration_label(conditions->slow_ns + survey_period_ns(recorder))
				.text);
	if (conditions->evictions && ways & GRTRACE_THIN_KFD)
		grtrace_warn("filter_events hides KFD's events, so no eviction can trigger");
}

/* Returns whether the settings have changed. */
static bool refresh_settings(struct grtrace_flight_recorder *recorder)
{
	bool changed = grtrace_tuning_refresh(recorder->capture);

	recorder->stalls.filters = recorder->capture->thinning & GRTRACE_THIN_FILTER;
	return changed;
}

static int check_sources(const struct grtrace_flight_recorder *recorder)
{
	if (recorder->capture->thinning & GRTRACE_THIN_OFF)
		return grtrace_fail(
			EINVAL,
			"grtrace's events are turned off, so nothing would trigger; add --enable 1 --level normal");
	if (recorder->options.conditions.evictions && !grtrace_module_loaded("grtrace_kfd"))
		return grtrace_fail(
			ENODEV,
			"--on-evict needs the module grtrace_kfd; 'grtrace doctor' says why it is not loaded");
	if (recorder->options.conditions.evictions && !grtrace_module_loaded("amdgpu"))
		grtrace_warn("amdgpu is not loaded, so there are no evictions until it is");
	if (recorder->options.conditions.late_frames && recorder->capture->awaits_displays)
		grtrace_warn("drm is not loaded, so there are no frames until it is");
	if (recorder->capture->events.filtered)
		grtrace_warn(
			"--filter thins the files, and any job still triggers; to choose the jobs, use --filter-pid or --watchlist");
	warn_of_thinning(recorder);
	return 0;
}

static int check_modules(void)
{
	if (grtrace_modules_load())
		return grtrace_fail(
			ENODEV,
			"a flight recorder needs grtrace's modules; without the --on- options Linux's stock events are recorded");
	return grtrace_controls_check();
}

/* Tries each step of writing a file, so that a problem shows now and not at the incident. */
static int rehearse(struct grtrace_flight_recorder *recorder)
{
	struct grtrace_triggers jobs = { 0 };
	int err = watches_jobs(recorder) ? grtrace_oldest_jobs_read(&jobs) : 0;

	free(jobs.items);
	if (!err)
		err = check_sources(recorder);
	return err ? err : grtrace_flight_file_rehearse(recorder);
}

int grtrace_flight_open(struct grtrace_flight_recorder *recorder)
{
	const struct grtrace_flight_options *options = &recorder->options;
	const struct grtrace_trigger_conditions *conditions = &options->conditions;
	struct grtrace_capture *capture = recorder->capture;
	int err = check_modules();

	*capture = recorder->watch.capture = (struct grtrace_capture){ .lock_fd = -1 };
	recorder->watch.fd = -1;
	recorder->stalls.slow_ns = conditions->slow_ns ? conditions->slow_ns :
				   conditions->errors  ? HANG_NS :
							 INT64_MAX;
	recorder->stalls.rearm_ns = options->rearm_ns;
	if (!err)
		err = grtrace_capture_open(capture, recorder->config);
	if (err)
		return err;
	grtrace_sched_stop_at_exit(capture);
	refresh_settings(recorder);
	err = rehearse(recorder);
	if (!err)
		err = grtrace_backlog_open(&recorder->backlog, capture->instance);
	if (!err && capture->sched)
		err = grtrace_backlog_open(&recorder->sched, capture->sched);
	if (err)
		return err;
	if ((capture->sched && tracefs_trace_on(capture->sched) < 0) ||
	    tracefs_trace_on(capture->instance) < 0)
		return grtrace_fail(errno, "cannot turn tracing on: %s; see dmesg",
				    strerror(errno));
	grtrace_backlog_forget(&recorder->backlog, now_ns());
	err = grtrace_trigger_instance_open(&recorder->watch, conditions);
	if (!err)
		err = grtrace_instance_role_save(&recorder->watch.capture.lock,
						 GRTRACE_ROLE_TRIGGERS, capture->lock.name);
	recorder->frames.frame_ns = options->frame_ns;
	recorder->watch.on_display = grtrace_late_frames_add;
	recorder->watch.data = &recorder->frames;
	return err;
}

static void give_up(struct grtrace_flight_recorder *recorder, int err)
{
	recorder->error = err;
	recorder->done = true;
}

static void drop_unloaded(struct grtrace_flight_recorder *recorder)
{
	struct grtrace_capture *capture = recorder->capture;
	const char *gone = grtrace_events_find_unloaded(&capture->events, capture->instance);

	if (!gone)
		return;
	grtrace_warn("%s has gone with its module, and Linux erased what the buffer held", gone);
	recorder->erased_ns = now_ns();
	if (grtrace_events_drop_unloaded(&capture->events, capture->instance))
		give_up(recorder, -ENOMEM);
}

/* A recorder runs for weeks, in which other programs may change its tracing or the settings. */
static void check(struct grtrace_flight_recorder *recorder)
{
	struct grtrace_capture *capture = recorder->capture;
	int err;

	recorder->check_ns = now_ns() + CHECK_NS;
	if (recorder->done)
		return;
	if (!grtrace_trigger_instance_is_live(&recorder->watch) ||
	    tracefs_trace_is_on(capture->instance) != 1 ||
	    (capture->sched && tracefs_trace_is_on(capture->sched) != 1)) {
		give_up(recorder,
			grtrace_fail(
				ECANCELED,
				"another program has turned this recorder's tracing off, as 'trace-cmd reset' does; start it again"));
		return;
	}
	drop_unloaded(recorder);
	grtrace_displays_enable(capture);
	err = grtrace_trigger_instance_find_displays(&recorder->watch);
	if (err)
		give_up(recorder, err);
	if (!refresh_settings(recorder))
		return;
	grtrace_info("the machine's settings have changed; 'grtrace status' shows them");
	if (recorder->stalls.filters && watches_jobs(recorder))
		grtrace_warn(
			"a job that these settings filter out cannot trigger as slow or hung: %s",
			capture->thinned_by);
	warn_of_thinning(recorder);
}

/* Gives back the memory of pages that no later file would have. */
static void forget(struct grtrace_flight_recorder *recorder)
{
	int64_t before_ns = now_ns() - recorder->options.keep_ns - CHECK_NS -
			    (watches_jobs(recorder) ? recorder->stalls.slow_ns : 0);

	if (!(recorder->backlog.bytes + recorder->sched.bytes) || is_open(recorder))
		return;
	grtrace_backlog_forget(&recorder->backlog, before_ns);
	grtrace_backlog_forget(&recorder->sched, before_ns);
	malloc_trim(0);
}

static void take_buffer(struct grtrace_flight_recorder *recorder)
{
	bool fits = grtrace_backlog_budget(&recorder->backlog);

	grtrace_backlog_take(&recorder->backlog);
	if (!fits)
		grtrace_warn(
			"memory is short, so only %s of each CPU's buffer is kept; free some memory",
			grtrace_size_label(recorder->backlog.room_bytes >> 10).text);
	grtrace_backlog_budget(&recorder->sched);
	grtrace_backlog_take(&recorder->sched);
	if (recorder->capture->sched) {
		free(recorder->threads.marks);
		recorder->threads = grtrace_thread_list_all();
	}
}

/* Returns when the GPU events stop short. The scheduler's are read last, so as to reach as far. */
static int64_t extend(struct grtrace_flight_recorder *recorder)
{
	int64_t limit_ns = grtrace_backlog_extend(&recorder->backlog);

	grtrace_backlog_extend(&recorder->sched);
	return limit_ns;
}

static void write_file(struct grtrace_flight_recorder *recorder, struct grtrace_flight *incident,
		       int64_t opened_ns)
{
	int err;

	check(recorder);
	err = grtrace_flight_file_write(recorder, incident, opened_ns);
	malloc_trim(0);
	if (err && !recorder->done)
		recorder->error = err;
}

static void begin_incident(struct grtrace_flight_recorder *recorder)
{
	const struct grtrace_trigger *trigger = recorder->stalls.incident.triggers;

	take_buffer(recorder);
	recorder->told_of_loss = false;
	/* Say so at once, because a hung GPU may take the machine down. */
	grtrace_info(
		"triggered at %s by %s",
		grtrace_flight_date(trigger->time_ns, grtrace_clock_lead_ns(CLOCK_REALTIME)).text,
		grtrace_trigger_name(trigger).text);
	/* The events that made old queues have been overwritten. */
	grtrace_capture_list_existing(recorder->capture);
}

static void end_incident(struct grtrace_flight_recorder *recorder)
{
	struct grtrace_flight incident = grtrace_stalls_close(&recorder->stalls);

	grtrace_tuning_flush();
	extend(recorder);
	write_file(recorder, &incident, recorder->stalls.opened_ns);
	recorder->done |= recorder->files == recorder->options.max_files;
}

void grtrace_flight_dump(struct grtrace_flight_recorder *recorder)
{
	struct grtrace_flight dump = { .nr_triggers = 1, .count = 1 };

	if (recorder->done)
		return;
	dump.triggers[0] = grtrace_trigger_make(GRTRACE_TRIGGER_SIGNAL, now_ns());
	grtrace_capture_list_existing(recorder->capture);
	grtrace_tuning_flush();
	/* Making room would cost an open incident its beginning. */
	if (is_open(recorder))
		extend(recorder);
	else
		take_buffer(recorder);
	write_file(recorder, &dump, dump.triggers[0].time_ns);
}

static void note_loss(struct grtrace_flight_recorder *recorder)
{
	const struct grtrace_backlog_hole *lost = &recorder->watch.lost;

	if (lost->from_ns == INT64_MAX)
		return;
	grtrace_stalls_bridge(&recorder->stalls, lost->from_ns, lost->to_ns);
	grtrace_late_frames_lose(&recorder->frames, lost->to_ns);
	if (!recorder->told_of_loss)
		grtrace_warn(
			"triggers came faster than they were read, and some before %s were lost; they have no file, and are in no count",
			grtrace_flight_date(lost->to_ns, grtrace_clock_lead_ns(CLOCK_REALTIME))
				.text);
	recorder->told_of_loss = true;
}

static int by_time(const void *left, const void *right)
{
	const struct grtrace_trigger *a = left, *b = right;

	return a->time_ns != b->time_ns ? GRTRACE_COMPARE(a->time_ns, b->time_ns) :
					  GRTRACE_COMPARE(b->kind, a->kind);
}

/* @is_last: no frame is held back for a later call. */
static void listen_once(struct grtrace_flight_recorder *recorder, bool is_last)
{
	int64_t until_ns = is_last ? INT64_MAX : now_ns();
	struct grtrace_triggers found = { 0 };
	int err = grtrace_trigger_instance_read(&recorder->watch, &found);

	note_loss(recorder);
	if (!err)
		err = grtrace_late_frames_judge(&recorder->frames, until_ns, &found);
	grtrace_array_sort(found.items, found.count, by_time);
	/* In this order, so that it is known of each trigger whether the file reaches it. */
	if (is_open(recorder))
		grtrace_stalls_limit(&recorder->stalls, extend(recorder));
	for (size_t i = 0; !err && !recorder->done && i < found.count; i++) {
		if (found.items[i].time_ns >= grtrace_stalls_due_ns(&recorder->stalls))
			end_incident(recorder);
		if (!recorder->done && grtrace_stalls_add(&recorder->stalls, &found.items[i]))
			begin_incident(recorder);
	}
	if (found.count || grtrace_late_frames_pending(&recorder->frames))
		recorder->listen_ns = now_ns() + ROUND_NS;
	free(found.items);
	if (err)
		give_up(recorder, err);
}

static void survey(struct grtrace_flight_recorder *recorder)
{
	struct grtrace_triggers jobs = { 0 };
	int err;

	recorder->survey_ns = watches_jobs(recorder) ? now_ns() + survey_period_ns(recorder) :
						       INT64_MAX;
	if (!watches_jobs(recorder) || recorder->done)
		return;
	err = grtrace_oldest_jobs_read(&jobs);
	if (err)
		give_up(recorder, err);
	else if (grtrace_stalls_survey(&recorder->stalls, jobs.items, jobs.count))
		begin_incident(recorder);
	free(jobs.items);
}

/* Returns whether the trigger instance has events, or frames are due to be judged. */
static bool sleep_until_due(const struct grtrace_flight_recorder *recorder, int wake_fd,
			    int64_t timeout_ms)
{
	int64_t from_ns = now_ns(), until_ns = MIN(recorder->survey_ns, recorder->check_ns);
	bool resting = from_ns < recorder->listen_ns;
	bool pending = grtrace_late_frames_pending(&recorder->frames);
	struct pollfd polls[] = { { .fd = resting ? -1 : recorder->watch.fd, .events = POLLIN },
				  { .fd = wake_fd, .events = POLLIN } };

	if (resting || pending)
		until_ns = MIN(until_ns, recorder->listen_ns);
	if (is_open(recorder))
		until_ns = MIN(until_ns, from_ns + ROUND_NS);
	poll(polls, 2, (int)MIN(MAX(until_ns - from_ns, 0) / GRTRACE_NS_PER_MS + 1, timeout_ms));
	return polls[0].revents || (pending && now_ns() >= recorder->listen_ns);
}

void grtrace_flight_pump(struct grtrace_flight_recorder *recorder, int wake_fd, int64_t timeout_ms)
{
	bool triggered = sleep_until_due(recorder, wake_fd, timeout_ms);
	int64_t time_ns = now_ns();

	/* Pause even if no trigger is found, or a file that is always ready would cause a busy
	 * loop. */
	if (triggered)
		recorder->listen_ns = time_ns + ROUND_NS;
	if (triggered || is_open(recorder) || time_ns >= recorder->survey_ns)
		listen_once(recorder, false);
	if (time_ns >= MIN(recorder->survey_ns, grtrace_stalls_due_ns(&recorder->stalls)))
		survey(recorder);
	if (time_ns >= grtrace_stalls_due_ns(&recorder->stalls))
		end_incident(recorder);
	if (time_ns >= recorder->check_ns) {
		check(recorder);
		forget(recorder);
	}
}

void grtrace_flight_finish(struct grtrace_flight_recorder *recorder)
{
	int64_t repeats;

	if (!recorder->done)
		listen_once(recorder, true);
	survey(recorder);
	if (is_open(recorder))
		end_incident(recorder);
	repeats = grtrace_stalls_unfiled(&recorder->stalls);
	if (repeats)
		grtrace_info("%" PRId64
			     " more trigger%s belonged to an incident that already has a file",
			     repeats, grtrace_plural(repeats));
	if (recorder->unwritten)
		grtrace_warn("%d file%s could not be written", recorder->unwritten,
			     grtrace_plural(recorder->unwritten));
	if (recorder->files == recorder->options.max_files)
		grtrace_info("stopped after %d file%s; --max-files allows more", recorder->files,
			     grtrace_plural(recorder->files));
	else if (!recorder->files && !recorder->dumps && !recorder->unwritten)
		grtrace_info("nothing triggered, so no file was written");
}

int grtrace_flight_close(struct grtrace_flight_recorder *recorder)
{
	int watch_err = grtrace_trigger_instance_close(&recorder->watch), err;

	grtrace_backlog_close(&recorder->backlog);
	grtrace_backlog_close(&recorder->sched);
	grtrace_late_frames_free(&recorder->frames);
	free(recorder->threads.marks);
	err = grtrace_capture_remove(recorder->capture);
	return err ? err : watch_err;
}
