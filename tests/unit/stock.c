// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/stock.h"

#include <errno.h>
#include <string.h>

#include "analysis/model/source.h"
#include "analysis/read/files.h"
#include "common/array.h"
#include "tests/unit/unit.h"

/* These recordings have our own events too, which tell each job's key independently. */
#define OLD_KERNEL "tests/cli/data/stock-6.12.dat"
#define NEW_KERNEL "tests/cli/data/stock-7.3.dat"

struct record {
	char name[40];
	enum grtrace_event_type type;
	int times_attributed;
	uint64_t ctx;
	uint64_t seqno;
};

struct reading {
	struct grtrace_stock *stock;
	bool hide_ours;
	struct record *records;
	size_t nr_records;
	/* The numbers that the stage knows them by. */
	size_t *given;
	size_t nr_given;
	struct grtrace_stock_findings told, counted;
};

static int on_record(void *data, const struct grtrace_event *event)
{
	struct reading *reading = data;
	struct record *record;

	if (event->name) {
		record = grtrace_array_add(reading->records, reading->nr_records);
		if (!record)
			return -ENOMEM;
		strncpy(record->name, event->name, sizeof(record->name) - 1);
		record->type = event->type;
		record->ctx = event->field[GRTRACE_FIELD_CTX];
		record->seqno = event->field[GRTRACE_FIELD_SEQNO];
	}
	if (reading->hide_ours && event->type <= GRTRACE_EVENT_KFD)
		return 0;
	if (event->name)
		*grtrace_array_add(reading->given, reading->nr_given) = reading->nr_records - 1;
	return grtrace_stock_add(reading->stock, event);
}

static int on_attribution(void *data, int64_t number, uint64_t ctx, uint64_t seqno)
{
	struct reading *reading = data;
	struct record *record = &reading->records[reading->given[number]];

	assert_int_equal(++record->times_attributed, 1);
	record->ctx = ctx;
	record->seqno = seqno;
	return 0;
}

static int on_job_event(void *data, const struct grtrace_event *event)
{
	struct reading *reading = data;
	struct grtrace_job job;

	if (event->type == GRTRACE_EVENT_FINDINGS)
		reading->told = *event->findings;
	if (event->type == GRTRACE_EVENT_COMPLETE) {
		grtrace_job_from_event(&job, event);
		grtrace_stock_findings_count(&reading->counted, &job);
	}
	return 0;
}

static void read_trace(struct reading *reading, const char *path, bool hide_ours)
{
	*reading = (struct reading){ .hide_ours = hide_ours };
	assert_int_equal(grtrace_stock_open(&reading->stock, on_job_event, reading), 0);
	grtrace_stock_attribute(reading->stock, on_attribution, reading);
	assert_int_equal(grtrace_stock_close(reading->stock,
					     grtrace_read_trace(path, on_record, reading)),
			 0);
	free(reading->given);
}

static int count_of_job(const struct reading *reading, const struct record *job, const char *name)
{
	int count = 0;

	for (size_t i = 0; i < reading->nr_records; i++) {
		const struct record *record = &reading->records[i];

		count += record->times_attributed && record->ctx == job->ctx &&
			 record->seqno == job->seqno && !strcmp(record->name, name);
	}
	return count;
}

static void check_jobs(const char *path, bool hide_ours, const char *queue, const char *run,
		       const char *done)
{
	struct reading reading;
	int jobs = 0, signals = 0;

	read_trace(&reading, path, hide_ours);
	for (size_t i = 0; i < reading.nr_records; i++) {
		const struct record *job = &reading.records[i];

		if (job->type != GRTRACE_EVENT_END)
			continue;
		jobs++;
		assert_int_equal(count_of_job(&reading, job, queue), 1);
		assert_int_equal(count_of_job(&reading, job, run), 1);
		assert_int_equal(count_of_job(&reading, job, done), 1);
		signals += count_of_job(&reading, job, "dma_fence_signaled");
	}
	assert_int_equal(jobs, 21);
	/* The scheduled, hardware and finished fences. The driver skipped one job. */
	assert_int_equal(signals, 3 * jobs - 1);
	free(reading.records);
}

static void records_belong_to_the_job_that_our_events_name(void **state)
{
	for (int hide_ours = 0; hide_ours < 2; hide_ours++) {
		check_jobs(OLD_KERNEL, hide_ours, "drm_sched_job", "drm_run_job",
			   "drm_sched_process_job");
		check_jobs(NEW_KERNEL, hide_ours, "drm_sched_job_queue", "drm_sched_job_run",
			   "drm_sched_job_done");
	}
}

static void a_job_carries_its_findings(void **state)
{
	struct reading reading;

	read_trace(&reading, OLD_KERNEL, true);
	assert_true(reading.counted.jobs > 20);
	assert_int_equal(reading.counted.jobs, reading.told.jobs);
	/* Before Linux 6.17 no event names the device, and a trace.dat names only threads. */
	assert_int_equal(reading.counted.no_device, reading.told.jobs);
	assert_int_equal(reading.counted.thread_owners, reading.told.jobs);
	assert_int_equal(reading.counted.made_up_keys, 0);
	grtrace_stock_findings_clear_jobs(&reading.told);
	assert_int_equal(reading.told.jobs + reading.told.no_device, 0);
	assert_true(reading.told.events > 0);
	free(reading.records);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_belong_to_the_job_that_our_events_name),
		cmocka_unit_test(a_job_carries_its_findings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
