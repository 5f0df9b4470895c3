// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "analysis/output/live/stats.h"
#include "analysis/output/live/top.h"
#include "tests/unit/snapshots.h"

#define GFX "{ring_id=\"1\",device=\"0000:03:00.0\",ring=\"gfx_0.0.0\",engine=\"graphics\""
#define BUSY                                                                                       \
	" jobs=10 depth=3 depth_ns=9000000000 latency_count=10 latency_sum_ns=40000000001 "        \
	"latency_max_ns=39000000000 latency_buckets=14336-16384:2,16384-20480:3,917504-1048576:4," \
	"34359738368-42949672960:1 comm=vkcube device=0000:03:00.0 ring=gfx_0.0.0" REST

static struct grtrace_stats stats;
static char text[1 << 16];

static int set_up(void **state)
{
	char processes[1 << 15], *end = processes;

	for (int pid = 1; pid <= 40; pid++)
		end += sprintf(end, "ring_id=1 pid=%d busy_ns=%d" BUSY, 4000000 + pid, pid);
	stats = (struct grtrace_stats){
		.snapshot = snapshot_of(TOTALS(3000000000, 2000000000, 0),
					"ring_id=2 ring=a\"\\134\\012\\377\\033 jobs=1" REST
					"ring_id=1 busy_ns=1500000000" BUSY "ring_id=3" REST,
					processes),
	};
	assert_int_equal(grtrace_usage_init(&stats.usage, NULL, &stats.snapshot), 0);
	grtrace_usage_sort(&stats.usage, GRTRACE_BY_UTIL);
	return 0;
}

static int tear_down(void **state)
{
	grtrace_usage_free(&stats.usage);
	grtrace_snapshot_free(&stats.snapshot);
	return 0;
}

static void expect(const char *part)
{
	if (!strstr(text, part))
		fail_msg("no '%s' in:\n%s", part, text);
}

static void put_prometheus(size_t max_rings)
{
	FILE *out = fmemopen(text, sizeof(text), "w");

	grtrace_stats_put_prometheus(out, &stats, max_rings);
	fclose(out);
}

static void put_frame(int width, int height, enum grtrace_usage_order order)
{
	FILE *out = fmemopen(text, sizeof(text), "w");

	grtrace_frame_put_text(out, &(struct grtrace_frame){ &stats.usage, &stats.coverage,
							     &stats.kfd, .order = order,
							     .width = width, .height = height });
	fclose(out);
}

static void the_histogram_is_cumulative_and_in_seconds(void **state)
{
	put_prometheus(3);
	expect("_bucket" GFX ",le=\"0.000016384\"} 2\n");
	expect("_bucket" GFX ",le=\"0.000524288\"} 5\n");
	expect("_bucket" GFX ",le=\"0.001048576\"} 9\n");
	expect("_bucket" GFX ",le=\"17.179869184\"} 9\n");
	expect("_bucket" GFX ",le=\"+Inf\"} 10\n");
	expect("_sum" GFX "} 40.000000001\n");
	expect("_count" GFX "} 10\n");
	expect("\ngrtrace_ring_busy_seconds_total" GFX "} 1.500000000\n");
	expect("\ngrtrace_jobs_total{fate=\"abandoned\"} 7\n");
	expect("\ngrtrace_lost_events_total 9\n");
	expect("ring=\"a\\\"\\\\\\\\x0a\\\\xff\\\\x1b\"");
	assert_null(strstr(text, "grtrace_buffers"));
}

static void only_the_busiest_rings_get_series(void **state)
{
	put_prometheus(1);
	expect("\ngrtrace_rings_omitted 2\n");
	expect(GFX);
	assert_null(strstr(text, "ring_id=\"2\""));
	assert_null(strstr(text, "vkcube"));
}

static void a_frame_fits_its_terminal(void **state)
{
	stats.coverage.kfd_queues = 2;
	for (int height = 10; height < 60; height++) {
		int lines = 0;

		put_frame(0, height, GRTRACE_BY_UTIL);
		for (const char *at = text; *at; at++)
			lines += *at == '\n';
		/* All of it is a heading, a note, 2 rings and 40 processes. */
		assert_int_equal(lines, height < 50 ? height : 50);
		assert_int_equal(!strstr(text, " shown"), height >= 50);
		expect("user-mode queues. ROCm has 2;");
		expect("4000040");
	}
	for (int width = 40; width < 130; width++) {
		put_frame(width, 0, GRTRACE_BY_DEPTH);
		expect(" util ");
		expect(" depth ");
		for (char *rest = strstr(text, "Processes"); rest;)
			assert_in_range(strlen(strsep(&rest, "\n")), 0, width);
	}
	expect(" p90 ");
}

#define KFD_REST " exited=0 evictions=0 evicted_ns=0 faults=0 evicted=0 trigger=ttm comm=old\n"

static struct grtrace_snapshot kfd_snapshot(const char *lines)
{
	struct grtrace_snapshot snapshot;

	kfd_lines = lines;
	snapshot = snapshot_of(TOTALS(1, 1, 0), "", "");
	kfd_lines = "";
	return snapshot;
}

static void a_reused_pid_does_not_inherit_evictions(void **state)
{
	struct grtrace_snapshot before =
		kfd_snapshot("pid=7 generation=1 evictions=5 evicted_ns=500" KFD_REST
			     "pid=8 generation=2 evictions=2 evicted_ns=200" KFD_REST);
	struct grtrace_snapshot after =
		kfd_snapshot("pid=7 generation=1 exited=1 evictions=5 evicted_ns=500" KFD_REST
			     "pid=8 generation=2 evictions=3 evicted_ns=230 evicted=1" KFD_REST
			     "pid=-1 generation=3 evictions=1 evicted_ns=10 comm=" KFD_REST);
	struct grtrace_queue_owner owners[] = {
		{ 7, 4, false, "new" }, { 8, 1, false, "" }, { 9, 1, true, "" }, { 8, 2, false, "" }
	};
	struct grtrace_coverage coverage = { .owners = owners, .nr_owners = 4 };
	struct grtrace_kfd_usage usage = { 0 };
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_int_equal(grtrace_kfd_usage_fill(&usage, &before, &after, &coverage), 0);
	grtrace_table_put(out, GRTRACE_FORMAT_CSV, grtrace_kfd_processes(&usage, true), NULL);
	fclose(out);
	assert_string_equal(
		text,
		"pid,comm,queues,evictions,evicted_ns,faults,evictions_total,evicted_by,exited\n"
		"8,old,3,1,30,0,3,ttm,0\n,,,1,10,0,1,,0\n7,new,4,0,0,0,0,,0\n7,old,0,0,0,0,5,,1\n");
	assert_int_equal(usage.nr_idle, 1);
	grtrace_kfd_usage_free(&usage);
	grtrace_snapshot_free(&before);
	grtrace_snapshot_free(&after);
}

static void three_tables_share_the_terminal(void **state)
{
	static struct grtrace_kfd_usage_row rows[30];

	stats.coverage.kfd_queues = 0;
	stats.kfd = (struct grtrace_kfd_usage){ rows, 30, 0 };
	for (int height = 13; height < 90; height++) {
		int lines = 0;

		put_frame(0, height, GRTRACE_BY_UTIL);
		for (const char *at = text; *at; at++)
			lines += *at == '\n';
		/* All of it is a heading, and tables of 2, 40 and 30 rows. */
		assert_int_equal(lines, height < 82 ? height : 82);
		expect(" evictions ");
		expect("4000040");
	}
	stats.kfd = (struct grtrace_kfd_usage){ 0 };
}

static void unknown_losses_are_not_zero(void **state)
{
	FILE *out = fmemopen(text, sizeof(text), "w");

	grtrace_stats_put_text(out, &stats);
	grtrace_stats_put_json(out, &stats);
	fclose(out);
	expect("9 in the core, an unknown number in trace buffers");
	expect("\"buffers_lost_events\": null");
	expect("23 written to recorders");
	assert_null(strchr(text, '\033'));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_histogram_is_cumulative_and_in_seconds),
		cmocka_unit_test(only_the_busiest_rings_get_series),
		cmocka_unit_test(a_frame_fits_its_terminal),
		cmocka_unit_test(a_reused_pid_does_not_inherit_evictions),
		cmocka_unit_test(three_tables_share_the_terminal),
		cmocka_unit_test(unknown_losses_are_not_zero),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
