// SPDX-License-Identifier: GPL-2.0
/* Which triggers get a file. Times are in milliseconds, and a job is slow from 50. */
#include "capture/flight/stalls.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/unit.h"

#define MS GRTRACE_NS_PER_MS

static struct grtrace_stalls stalls;
static struct grtrace_flight files[16];
static int nr_files;

static int start(void **state)
{
	stalls = (struct grtrace_stalls){ .slow_ns = 50 * MS, .rearm_ns = 1000 * MS };
	nr_files = 0;
	return 0;
}

static void pass_time(int64_t ms)
{
	if (ms * MS < grtrace_stalls_due_ns(&stalls))
		return;
	assert_in_range(nr_files, 0, 15);
	files[nr_files++] = grtrace_stalls_close(&stalls);
}

static struct grtrace_trigger job(enum grtrace_trigger_kind kind, int64_t ms, int ring,
				  uint64_t seqno, int64_t age_ms)
{
	struct grtrace_trigger made = grtrace_trigger_make(kind, ms * MS);

	made.ctx = made.ring_id = ring;
	made.seqno = seqno;
	made.age_ns = age_ms < 0 ? GRTRACE_UNKNOWN : age_ms * MS;
	made.at_least = kind == GRTRACE_TRIGGER_HANG;
	if (made.at_least)
		strcpy(made.detail, "running");
	return made;
}

static void add(struct grtrace_trigger news)
{
	pass_time(news.time_ns / MS);
	grtrace_stalls_add(&stalls, &news);
}

static void completes(int64_t ms, int ring, uint64_t seqno, int64_t latency_ms)
{
	add(job(GRTRACE_TRIGGER_SLOW, ms, ring, seqno, latency_ms));
}

/* Job 1 of ring 1 has been in flight since 0, and job 1 of ring 2 since @second_ms. */
static void hang(int64_t from_ms, int64_t to_ms, int64_t second_ms)
{
	for (int64_t ms = from_ms; ms <= to_ms; ms += 250) {
		struct grtrace_trigger jobs[] = { job(GRTRACE_TRIGGER_HANG, ms, 1, 1, ms),
						  job(GRTRACE_TRIGGER_HANG, ms, 2, 1,
						      ms - second_ms) };

		grtrace_stalls_survey(&stalls, jobs, ms > second_ms ? 2 : 1);
		pass_time(ms);
	}
}

static void the_threshold_itself_is_slow(void **state)
{
	completes(100, 1, 1, 49);
	pass_time(5000);
	assert_int_equal(nr_files, 0);
	completes(6000, 1, 2, 50);
	pass_time(6999);
	assert_int_equal(nr_files, 0);
	pass_time(7000);
	assert_int_equal(nr_files, 1);
	assert_int_equal(files[0].triggers[0].seqno, 2);
}

static void a_pause_rearms_it(void **state)
{
	completes(1000, 1, 1, 60);
	completes(1500, 1, 2, 60);
	completes(2570, 1, 3, 60);
	pass_time(9000);
	assert_int_equal(nr_files, 2);
	assert_int_equal(files[0].count, 2);
	assert_int_equal(files[1].triggers[0].seqno, 3);
}

static void an_hour_long_storm_is_one_file_until_it_gets_much_worse(void **state)
{
	for (int64_t ms = 100; ms <= 3600000; ms += 100)
		completes(ms, 1, ms, 60 + ms / 100 % 20);
	assert_int_equal(nr_files, 1);
	assert_int_equal(files[0].count, 50);
	assert_int_equal(stalls.repeats, 36000 - 50);
	completes(3600100, 1, 7, 400);
	pass_time(3700000);
	assert_int_equal(nr_files, 2);
	assert_int_equal(files[1].triggers[0].age_ns, 400 * MS);
}

static void a_longer_rearm_joins_triggers_that_come_again_and_again(void **state)
{
	stalls.rearm_ns = 60000 * MS;
	for (int64_t ms = 1000; ms <= 301000; ms += 30000)
		completes(ms, 1, ms, 60);
	assert_int_equal(nr_files, 1);
	completes(362000, 1, 7, 60);
	pass_time(400000);
	assert_int_equal(nr_files, 2);
}

static void a_job_that_seemed_hung_and_completes_was_slow(void **state)
{
	hang(250, 3000, INT32_MAX);
	completes(3100, 1, 1, 3100);
	pass_time(9000);
	assert_int_equal(nr_files, 1);
	assert_int_equal(files[0].count, 1);
	assert_int_equal(files[0].triggers[0].kind, GRTRACE_TRIGGER_SLOW);
	assert_int_equal(files[0].triggers[0].age_ns, 3100 * MS);
	assert_false(files[0].triggers[0].at_least);
}

static void a_hung_job_is_one_file_and_hides_no_hang_on_another_ring(void **state)
{
	hang(250, 600000, 300000);
	assert_int_equal(nr_files, 2);
	assert_int_equal(files[0].triggers[0].kind, GRTRACE_TRIGGER_HANG);
	assert_int_equal(files[0].triggers[0].age_ns, 5250 * MS);
	assert_int_equal(files[1].triggers[0].ring_id, 2);
}

static void the_jobs_that_a_hang_held_up_are_no_news(void **state)
{
	hang(250, 10000, INT32_MAX);
	completes(10100, 1, 1, 10100);
	for (int i = 1; i < 20; i++)
		completes(10100 + i, 1, 1 + i, 10100 - i * 500);
	pass_time(20000);
	assert_int_equal(nr_files, 1);
}

static void a_job_that_times_out_again_and_again_is_one_file(void **state)
{
	for (int64_t ms = 10000; ms <= 100000; ms += 10000)
		add(job(GRTRACE_TRIGGER_ERROR, ms, 1, 1, -1));
	pass_time(200000);
	assert_int_equal(nr_files, 1);
}

static void a_trigger_that_the_file_cannot_reach_gets_its_own(void **state)
{
	completes(1000, 1, 1, 60);
	grtrace_stalls_limit(&stalls, 1400 * MS);
	add(job(GRTRACE_TRIGGER_ERROR, 1800, 2, 1, -1));
	add(job(GRTRACE_TRIGGER_ERROR, 2500, 2, 2, -1));
	pass_time(9000);
	assert_int_equal(nr_files, 2);
	assert_int_equal(files[0].count, 1);
	assert_int_equal(files[1].count, 2);
}

/* For ten minutes, jobs of @long_ms with @rest_ms between them, surveyed every 250. */
static void in_turn(int64_t long_ms, int64_t rest_ms, bool with_completions)
{
	int64_t period_ms = long_ms + rest_ms;

	for (int64_t ms = 0; ms < 600000; ms += 10) {
		int64_t age_ms = ms % period_ms;
		struct grtrace_trigger seen =
			job(GRTRACE_TRIGGER_HANG, ms, 1, 1 + ms / period_ms, age_ms);

		if (with_completions && age_ms == long_ms)
			completes(ms, 1, seen.seqno, long_ms);
		if (ms % 250 == 0)
			grtrace_stalls_survey(&stalls, &seen, age_ms < long_ms);
		pass_time(ms);
	}
}

static void long_jobs_one_after_another_are_one_file(void **state)
{
	in_turn(1500, 10, true);
	assert_int_equal(nr_files, 1);
}

static void so_are_those_that_have_no_completion_and_each_is_counted(void **state)
{
	in_turn(1490, 10, false);
	assert_int_equal(nr_files, 1);
	assert_int_equal(files[0].count + grtrace_stalls_unfiled(&stalls), 400);
}

static void so_are_those_that_outlast_an_incident(void **state)
{
	stalls.slow_ns = 10000 * MS;
	in_turn(20000, 10, false);
	assert_int_equal(nr_files, 1);
}

static void rearm_holds_for_jobs_that_have_no_completion(void **state)
{
	in_turn(1500, 58500, false);
	assert_int_equal(nr_files, 10);
	start(state);
	stalls.rearm_ns = 60000 * MS;
	in_turn(1500, 58500, false);
	assert_int_equal(nr_files, 1);
}

static void a_hang_that_ends_a_storm_gets_a_file_at_once(void **state)
{
	for (int64_t ms = 100; ms <= 10000; ms += 100)
		completes(ms, 1, ms, 100);
	for (int64_t ms = 10100; ms <= 10400; ms += 100) {
		struct grtrace_trigger seen = job(GRTRACE_TRIGGER_HANG, ms, 1, 7, ms - 10000);

		assert_int_equal(grtrace_stalls_survey(&stalls, &seen, 1), ms == 10400);
	}
}

static void a_time_whose_triggers_were_lost_is_no_pause(void **state)
{
	completes(100, 2, 1, 60);
	for (int64_t ms = 200; ms <= 6000; ms += 100)
		completes(ms, 1, ms, 60);
	grtrace_stalls_bridge(&stalls, 6050 * MS, 9000 * MS);
	completes(9000, 1, 7, 60);
	assert_int_equal(stalls.incident.count, 0);
	/* This one's run had ended before. */
	completes(9100, 2, 2, 60);
	assert_int_equal(stalls.incident.count, 1);
}

static void under_a_filter_a_killed_job_is_slow_only_if_a_survey_had_it(void **state)
{
	struct grtrace_trigger killed = job(GRTRACE_TRIGGER_SLOW, 1000, 3, 1, 600);

	killed.status = -ESRCH;
	assert_true(grtrace_stalls_add(&stalls, &killed));
	start(state);
	stalls.filters = true;
	assert_false(grtrace_stalls_add(&stalls, &killed));
	hang(250, 750, INT32_MAX);
	killed.ctx = killed.ring_id = 1;
	killed.age_ns = 1000 * MS;
	add(killed);
	pass_time(9000);
	assert_int_equal(nr_files, 1);
	assert_int_equal(files[0].triggers[0].age_ns, 1000 * MS);
	assert_int_equal(files[0].triggers[0].status, -ESRCH);
}

static void jobs_that_wait_on_other_rings_during_a_hang_are_only_counted(void **state)
{
	struct grtrace_trigger jobs[6];

	/* Every ten seconds another ring has one. */
	for (int64_t ms = 250; ms < 60000; ms += 250) {
		for (int i = 0; i <= ms / 10000; i++) {
			jobs[i] = job(GRTRACE_TRIGGER_HANG, ms, 1 + i, 1, ms - i * 10000L);
			if (i)
				strcpy(jobs[i].detail, "waiting");
		}
		grtrace_stalls_survey(&stalls, jobs, 1 + ms / 10000);
		pass_time(ms);
	}
	assert_int_equal(nr_files, 1);
	assert_int_equal(grtrace_stalls_unfiled(&stalls), 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(the_threshold_itself_is_slow, start),
		cmocka_unit_test_setup(a_pause_rearms_it, start),
		cmocka_unit_test_setup(an_hour_long_storm_is_one_file_until_it_gets_much_worse,
				       start),
		cmocka_unit_test_setup(a_longer_rearm_joins_triggers_that_come_again_and_again,
				       start),
		cmocka_unit_test_setup(a_job_that_seemed_hung_and_completes_was_slow, start),
		cmocka_unit_test_setup(a_hung_job_is_one_file_and_hides_no_hang_on_another_ring,
				       start),
		cmocka_unit_test_setup(the_jobs_that_a_hang_held_up_are_no_news, start),
		cmocka_unit_test_setup(a_job_that_times_out_again_and_again_is_one_file, start),
		cmocka_unit_test_setup(a_trigger_that_the_file_cannot_reach_gets_its_own, start),
		cmocka_unit_test_setup(long_jobs_one_after_another_are_one_file, start),
		cmocka_unit_test_setup(so_are_those_that_have_no_completion_and_each_is_counted,
				       start),
		cmocka_unit_test_setup(so_are_those_that_outlast_an_incident, start),
		cmocka_unit_test_setup(rearm_holds_for_jobs_that_have_no_completion, start),
		cmocka_unit_test_setup(a_hang_that_ends_a_storm_gets_a_file_at_once, start),
		cmocka_unit_test_setup(a_time_whose_triggers_were_lost_is_no_pause, start),
		cmocka_unit_test_setup(under_a_filter_a_killed_job_is_slow_only_if_a_survey_had_it,
				       start),
		cmocka_unit_test_setup(jobs_that_wait_on_other_rings_during_a_hang_are_only_counted,
				       start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
