// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "analysis/model/thinning.h"
#include "analysis/read/kfd.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/mark.h"
#include "common/names.h"
#include "common/text.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/displays.h"
#include "tracefs-setup/graph.h"
#include "tracefs-setup/kernel/overrides.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/kernel/offsets.h"
#include "tracefs-setup/kernel/tuning.h"
#include "tracefs-setup/kfd/existing.h"
#include "tracefs-setup/kfd/fallback.h"
#include "tracefs-setup/markers.h"
#include "tracefs-setup/recording/salvage.h"
#include "tracefs-setup/sched.h"
#include "tracefs-setup/stock.h"

#define DESTROY_TRIES 20
#define DESTROY_PAUSE_US 100000

/* A new instance copies the options of the top one, whatever someone else has made them. */
static const struct {
	const char *file;
	const char *value;
} options[] = {
	{ "options/overwrite", "1" },
	{ "options/markers", "1" },
	{ "options/context-info", "1" },
	{ "options/latency-format", "0" },
	{ "options/raw", "0" },
	{ "options/hex", "0" },
	{ "options/bin", "0" },
	{ "options/fields", "0" },
	{ "options/sym-offset", "0" },
	{ "options/sym-addr", "0" },
	{ "options/stacktrace", "0" },
	{ "options/userstacktrace", "0" },
	{ "options/pause-on-trace", "0" },
	{ "options/printk-msg-only", "0" },
};

static void halt(struct tracefs_instance *instance)
{
	grtrace_markers_end(instance);
	tracefs_trace_off(instance);
	tracefs_event_disable(instance, NULL, NULL);
}

/* An instance is busy while any of its files is open, as when 'grtrace stats' is just reading one. */
static int destroy(struct tracefs_instance *instance)
{
	for (int tries = 1; tracefs_instance_destroy(instance) && errno != ENOENT; tries++) {
		if (errno != EBUSY || tries == DESTROY_TRIES)
			return errno;
		usleep(DESTROY_PAUSE_US);
	}
	return 0;
}

/* An instance that cannot be removed keeps its lock file, so that a later run tries again. */
static int remove_instance(struct tracefs_instance *instance,
			   const struct grtrace_instance_lock *lock)
{
	struct tracefs_instance *sched = grtrace_sched_find(lock);
	int err = 0;

	if (sched) {
		halt(sched);
		err = destroy(sched);
		tracefs_instance_free(sched);
	}
	if (instance) {
		halt(instance);
		err = destroy(instance) ?: err;
	}
	if (err)
		return grtrace_fail(
			err,
			"cannot remove the tracefs instance %s: %s; close whatever is reading it, and the next run will",
			lock->name, strerror(err));
	grtrace_fallback_remove(lock->name);
	grtrace_graph_restore(lock->name);
	grtrace_instance_lock_drop(lock);
	return 0;
}

static bool sweep(const struct grtrace_instance_lock *lock, void *data)
{
	struct tracefs_instance *instance;
	const bool *advise = data;

	if (lock->held)
		return false;
	instance = tracefs_instance_alloc(NULL, lock->name);
	if (instance && lock->kind == GRTRACE_INSTANCE_RUN) {
		halt(instance);
		grtrace_salvage(instance, lock->note);
	}
	if (lock->kind != GRTRACE_INSTANCE_RUN) {
		if (!instance)
			remove_instance(NULL, lock);
	} else if (!remove_instance(instance, lock)) {
		char word[GRTRACE_ESCAPED(sizeof(lock->note))];

		grtrace_info("cleaned up after a run that was killed (%s)", lock->name);
		if (*advise && lock->note[0] && !access(lock->note, F_OK))
			grtrace_info("to keep what it recorded, run: grtrace recover %s",
				     grtrace_text_quote(word, sizeof(word), lock->note));
	}
	tracefs_instance_free(instance);
	return false;
}

void grtrace_captures_sweep(bool advise)
{
	grtrace_instance_locks_walk(sweep, &advise);
	grtrace_overrides_restore();
}

static void set_options(struct tracefs_instance *instance)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		tracefs_instance_file_write(instance, options[i].file, options[i].value);
}

static int create(struct grtrace_capture *capture)
{
	int err = grtrace_buffer_check_room();

	if (err)
		return err;
	capture->lock_fd = grtrace_instance_lock_new(&capture->lock);
	if (capture->lock_fd < 0)
		return capture->lock_fd;
	capture->instance = tracefs_instance_create(capture->lock.name);
	if (!capture->instance)
		return grtrace_fail(
			errno, "cannot make a tracefs instance: %s; free some memory, or see dmesg",
			strerror(errno));
	if (!tracefs_instance_is_new(capture->instance)) {
		tracefs_instance_free(capture->instance);
		capture->instance = NULL;
		return grtrace_fail(EEXIST, "someone else just made the instance %s; try again",
				    capture->lock.name);
	}
	tracefs_trace_off(capture->instance);
	set_options(capture->instance);
	return 0;
}

static int set_clock(struct tracefs_instance *instance, const char *clock)
{
	char *clocks;
	int err;

	if (*clock && tracefs_instance_file_write(instance, "trace_clock", clock) >= 0)
		return 0;
	clocks = tracefs_instance_file_read(instance, "trace_clock", NULL);
	err = grtrace_fail(EINVAL, "there is no clock '%s'; choose one of: %.*s", clock,
			   clocks ? (int)strcspn(clocks, "\n") : 0, clocks ? clocks : "");
	free(clocks);
	return err;
}

static int create_sched(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	bool wanted = grtrace_sched_is_wanted(config);

	capture->awaits_displays = wanted || config->displays;
	if (wanted)
		grtrace_sched_create(capture);
	if (!capture->sched)
		return 0;
	set_options(capture->sched);
	return set_clock(capture->sched, config->clock);
}

static const char *sched_word(const struct grtrace_capture *capture)
{
	if (capture->events.sched_filtered)
		return GRTRACE_MARK_SCHED_FILTERED;
	return capture->sched ? "1" : "0";
}

/* Warns of drivers that are present and not traced, and lists them for the marks. */
static void list_untraced(char *list, size_t size)
{
	struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS];
	size_t count = grtrace_adapters_read(states), used = 0;

	list[0] = '\0';
	for (const struct grtrace_adapter_state *state = states; state < states + count; state++) {
		if (grtrace_adapter_blind(state)) {
			grtrace_warn("jobs of %s are not traced by the modules: %s", state->driver,
				     state->reason);
			if (used < size)
				used += snprintf(list + used, size - used, "%s%s", used ? "," : "",
						 state->driver);
		} else if (state->reason[0]) {
			grtrace_warn("%s is traced in part: %s", state->driver, state->reason);
		}
	}
}

void grtrace_capture_describe(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	int level = config->level == GRTRACE_LEVEL_AS_SET ? grtrace_level_get() : config->level;
	char untraced[64];

	if (level == GRTRACE_LEVEL_OFF)
		grtrace_warn("the level is off, so no GPU job is recorded; add --level normal");
	list_untraced(untraced, sizeof(untraced));
	snprintf(
		capture->words, sizeof(capture->words),
		"version=" GRTRACE_VERSION " clock=%s boot_offset_ns=%" PRId64
		" wall_offset_ns=%" PRId64
		" level=%s modules=%d kfd=%d filtered=%d thinned=%d enable=%d sched=%s untraced=%s%s%s",
		config->clock, grtrace_clock_lead_ns(CLOCK_BOOTTIME),
		grtrace_clock_lead_ns(CLOCK_REALTIME), grtrace_name_of(grtrace_level_names, level),
		capture->has_modules,
		level != GRTRACE_LEVEL_OFF && grtrace_module_loaded("grtrace_kfd"),
		capture->events.filtered,
		level != GRTRACE_LEVEL_OFF && capture->thinning & GRTRACE_THIN_JOBS,
		!(capture->thinning & GRTRACE_THIN_OFF), sched_word(capture), untraced,
		*capture->mark_key ? GRTRACE_MARK_KEY : "", capture->mark_key);
}

static int set_up_kfd(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	int err = grtrace_stock_enable_kfd(capture, config);

	if (err)
		return err;
	capture->dump_mqds = config->dump_mqds;
	if (config->rocm && !grtrace_module_loaded("grtrace_kfd"))
		return grtrace_fallback_enable(capture, config);
	return grtrace_offsets_prepare(config->btf, config->rocm);
}

static int set_up(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	int err;

	grtrace_captures_sweep(true);
	capture->has_modules = !grtrace_modules_load();
	capture->graph = config->graph;
	capture->functions = config->nr_functions && !config->graph;
	err = create(capture);
	if (!err)
		err = set_clock(capture->instance, config->clock);
	if (!err)
		err = create_sched(capture, config);
	if (!err)
		err = grtrace_tuning_apply(capture, config);
	if (!err && capture->has_modules)
		err = grtrace_overrides_raise_level(config->level);
	if (!err)
		err = grtrace_events_enable(&capture->events, capture->instance, config,
					    capture->has_modules);
	if (!err)
		err = grtrace_stock_enable(capture, config);
	if (!err)
		err = grtrace_functions_enable(capture->instance, config);
	if (!err)
		err = set_up_kfd(capture, config);
	if (!err && capture->sched)
		err = grtrace_sched_enable(capture);
	if (err)
		return err;
	grtrace_markers_prepare(capture);
	grtrace_buffer_resize(capture->instance, config->buffer_kb, config->buffer_copied);
	grtrace_displays_enable(capture);
	if (capture->sched)
		grtrace_sched_resize(capture->sched, config->buffer_kb);
	grtrace_capture_describe(capture, config);
	return 0;
}

int grtrace_capture_open(struct grtrace_capture *capture, const struct grtrace_config *config)
{
	int err = grtrace_state_lock();

	*capture = (struct grtrace_capture){ .lock_fd = -1 };
	if (err)
		return err;
	err = set_up(capture, config);
	grtrace_state_unlock();
	if (err)
		grtrace_capture_remove(capture);
	return err;
}

int grtrace_capture_open_bare(struct grtrace_capture *capture, const char *clock)
{
	int err = grtrace_state_lock();

	*capture = (struct grtrace_capture){ .lock_fd = -1 };
	if (err)
		return err;
	err = create(capture);
	grtrace_state_unlock();
	return err ? err : set_clock(capture->instance, clock);
}

static int save_lock(struct grtrace_capture *capture, const char *note)
{
	int err = grtrace_state_lock();

	if (err)
		return err;
	snprintf(capture->lock.note, sizeof(capture->lock.note), "%s", note);
	err = grtrace_instance_lock_save(&capture->lock);
	grtrace_overrides_restore();
	grtrace_state_unlock();
	return err;
}

int grtrace_capture_note_parts(struct grtrace_capture *capture, const char *path)
{
	return save_lock(capture, path);
}

int grtrace_capture_keep(struct grtrace_capture *capture, enum grtrace_instance_lock_kind kind)
{
	capture->lock.kind = kind;
	return save_lock(capture, capture->words);
}

static int mark(struct grtrace_capture *capture, const char *which, const char *more)
{
	char text[sizeof(capture->words) + 160];

	snprintf(text, sizeof(text), GRTRACE_MARK_PREFIX "%s %s%s", which, capture->words, more);
	if (tracefs_trace_on(capture->instance) < 0 ||
	    tracefs_instance_file_write(capture->instance, "trace_marker", text) < 0)
		return grtrace_fail(errno, "cannot write to the trace buffer: %s; see dmesg",
				    strerror(errno));
	return 0;
}

static void mark_existing(void *data, enum grtrace_kfd_event event,
			  const struct grtrace_kfd_record *record)
{
	char fields[GRTRACE_KFD_TEXT_MAX], text[GRTRACE_MARK_MAX];
	const struct grtrace_capture *capture = data;

	grtrace_kfd_print(fields, event, record);
	snprintf(text, sizeof(text), GRTRACE_MARK_PREFIX GRTRACE_MARK_EXISTING " %s: %s",
		 grtrace_kfd_events[event].name, fields);
	tracefs_instance_file_write(capture->instance, "trace_marker", text);
}

void grtrace_capture_list_existing(struct grtrace_capture *capture)
{
	grtrace_existing_list(capture->dump_mqds, mark_existing, capture);
}

int grtrace_capture_begin(struct grtrace_capture *capture)
{
	struct grtrace_thread_list threads = { 0 };
	int err;

	/* Before tracing starts, because nobody saves the events meanwhile. */
	if (capture->sched)
		threads = grtrace_thread_list_all();
	/* The first flush takes earlier jobs out of the counts. The second is recorded. */
	grtrace_tuning_flush();
	err = mark(capture, GRTRACE_MARK_BEGIN, "");
	/* At once: readers take the scheduler's events to be complete from the begin mark on. */
	if (capture->sched) {
		tracefs_trace_on(capture->sched);
		grtrace_sched_mark_threads(capture, threads);
	}
	grtrace_tuning_flush();
	if (err)
		return err;
	/* With tracing on, so that no queue falls between the list and the events. */
	grtrace_capture_list_existing(capture);
	grtrace_markers_begin(capture);
	return 0;
}

void grtrace_capture_halt(struct grtrace_capture *capture)
{
	const char *gone;
	size_t used = strlen(capture->words);

	grtrace_tuning_flush();
	grtrace_markers_end(capture->instance);
	capture->stop_stamp_ns = grtrace_buffer_window(capture->instance).to_ns;
	tracefs_trace_off(capture->instance);
	grtrace_sched_halt(capture);
	gone = grtrace_events_find_unloaded(&capture->events, capture->instance);
	if (gone) {
		grtrace_warn(
			"the module of %s was unloaded, and Linux then erased the events not yet saved; leave out that module's events to trace across an unload",
			gone);
		snprintf(capture->words + used, sizeof(capture->words) - used, " erased=1");
	}
	halt(capture->instance);
	grtrace_offsets_warn_if_rejected();
}

void grtrace_capture_mark_end(struct grtrace_capture *capture, int64_t lost, bool cut)
{
	char more[144];
	int used = snprintf(more, sizeof(more), " lost=%" PRId64 " cut=%d", lost, cut);

	/* Emptying the buffer took a while, and a job that was in flight did not hang meanwhile. */
	if (capture->stop_stamp_ns != INT64_MAX)
		used += snprintf(more + used, sizeof(more) - used, " stop_ns=%" PRId64,
				 capture->stop_stamp_ns);
	if (capture->sched)
		snprintf(more + used, sizeof(more) - used, " sched_lost=%" PRId64 " sched_cut=%d",
			 grtrace_buffer_count(capture->sched).lost, capture->sched_cut);
	mark(capture, GRTRACE_MARK_END, more);
	tracefs_trace_off(capture->instance);
}

static bool take_live(const struct grtrace_instance_lock *lock, void *data)
{
	struct grtrace_capture *capture = data;

	if (lock->kind == GRTRACE_INSTANCE_RUN)
		return false;
	capture->instance = tracefs_instance_alloc(NULL, lock->name);
	if (capture->instance)
		capture->sched = grtrace_sched_find(lock);
	capture->lock = *lock;
	snprintf(capture->words, sizeof(capture->words), "%.*s", (int)sizeof(capture->words) - 1,
		 lock->note);
	return capture->instance;
}

int grtrace_capture_find_live(struct grtrace_capture *capture)
{
	int err = grtrace_state_lock();

	*capture = (struct grtrace_capture){ .lock_fd = -1 };
	if (err)
		return err;
	err = grtrace_instance_locks_walk(take_live, capture) ? 0 : -ENOENT;
	grtrace_state_unlock();
	return err;
}

int grtrace_capture_remove(struct grtrace_capture *capture)
{
	int err = 0;

	/* An instance cannot be removed while a file of it is open. */
	if (capture->sched_free_fd > 0)
		close(capture->sched_free_fd);
	if (capture->instance || capture->lock_fd >= 0) {
		err = grtrace_state_lock();
		if (!err) {
			err = remove_instance(capture->instance, &capture->lock);
			grtrace_overrides_restore();
			grtrace_state_unlock();
		}
	}
	grtrace_capture_free(capture);
	return err;
}

void grtrace_capture_free(struct grtrace_capture *capture)
{
	grtrace_events_free(&capture->events);
	tracefs_instance_free(capture->instance);
	tracefs_instance_free(capture->sched);
	if (capture->drm_fd > 0)
		close(capture->drm_fd);
	if (capture->lock_fd >= 0)
		close(capture->lock_fd);
	*capture = (struct grtrace_capture){ .lock_fd = -1 };
}
