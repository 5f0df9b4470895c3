// SPDX-License-Identifier: GPL-2.0
/* Which frames trigger the flight recorder. A display refreshes every 10 ms. */
#include "capture/flight/late_frames.h"

#include <stdlib.h>

#include "capture/flight/stalls.h"
#include "tests/unit/unit.h"

#define MS GRTRACE_NS_PER_MS
#define PERIOD_NS (10 * MS)
#define CLIENT 0x1000

static struct grtrace_late_frames frames;
static struct grtrace_triggers found;

static int start(void **state)
{
	frames = (struct grtrace_late_frames){ 0 };
	found = (struct grtrace_triggers){ 0 };
	return 0;
}

static int stop(void **state)
{
	grtrace_late_frames_free(&frames);
	free(found.items);
	return 0;
}

static void add(int64_t time_ns, enum grtrace_display_kind kind, int crtc, int seq, uint64_t file)
{
	const struct grtrace_display_record record = {
		kind, crtc, seq, file, kind == GRTRACE_DISPLAY_VBLANK ? time_ns : GRTRACE_UNKNOWN
	};

	assert_int_equal(grtrace_late_frames_add(&frames, time_ns, seq % 2, &record), 0);
}

/* The vblanks from @first to @last, with a flip of @file at each multiple of @every. */
static void show(int crtc, int first, int last, int every, uint64_t file)
{
	for (int seq = first; seq <= last; seq++) {
		if (every && seq % every == 0)
			add(seq * PERIOD_NS - 1000, GRTRACE_DISPLAY_DELIVERED, crtc, seq, file);
		add(seq * PERIOD_NS, GRTRACE_DISPLAY_VBLANK, crtc, seq, 0);
	}
}

/* A flip at each of the vblanks 100 to 300, but for @missed of them before the 200th. */
static void stutter(int crtc, int missed, uint64_t file)
{
	show(crtc, 100, 199 - missed, 1, file);
	show(crtc, 200 - missed, 199, 0, file);
	show(crtc, 200, 300, 1, file);
}

static void flip_without_vblanks(int from_ms, int to_ms, int every_ms)
{
	for (int ms = from_ms; ms <= to_ms; ms += every_ms)
		add(ms * MS, GRTRACE_DISPLAY_DELIVERED, 0, 0, CLIENT);
}

static size_t judge(int64_t until_ns)
{
	assert_int_equal(grtrace_late_frames_judge(&frames, until_ns, &found), 0);
	return found.count;
}

static void only_the_display_that_missed_a_vblank_triggers(void **state)
{
	stutter(0, 0, CLIENT);
	stutter(1, 1, CLIENT);
	assert_int_equal(judge(INT64_MAX), 1);
	assert_int_equal(found.items->kind, GRTRACE_TRIGGER_FRAME);
	assert_int_equal(found.items->time_ns, 2000 * MS);
	assert_int_equal(found.items->age_ns, 20 * MS);
	assert_int_equal(found.items->frame.missed_vblanks, 1);
	assert_int_equal(found.items->frame.period_ns, PERIOD_NS);
	assert_true(grtrace_trigger_is_frame(found.items, 1, 2002 * MS, 22 * MS));
	assert_false(grtrace_trigger_is_frame(found.items, 0, 2000 * MS, 20 * MS));
	assert_false(grtrace_trigger_is_frame(found.items, 1, 2000 * MS, 10 * MS));
	assert_false(grtrace_trigger_is_frame(found.items, 1, 1980 * MS, 20 * MS));
	assert_false(grtrace_trigger_is_frame(found.items, 1, 2010 * MS, GRTRACE_UNKNOWN));
}

static void a_given_time_lets_shorter_frames_pass(void **state)
{
	frames.frame_ns = 40 * MS;
	stutter(0, 2, CLIENT);
	stutter(1, 3, CLIENT);
	assert_int_equal(judge(INT64_MAX), 1);
	assert_int_equal(found.items->frame.crtc, 1);
}

static void a_display_that_is_not_animated_never_triggers(void **state)
{
	show(0, 100, 3000, 0, CLIENT);
	/* Two blinking cursors, the kernel's own flips, and an animation that is resumed. */
	show(1, 100, 3000, 53, CLIENT);
	show(2, 100, 3000, 25, CLIENT);
	stutter(3, 5, 0);
	show(4, 100, 200, 1, CLIENT);
	show(4, 2000, 2100, 1, CLIENT);
	assert_int_equal(judge(INT64_MAX), 0);
}

static void nor_does_it_with_a_given_time(void **state)
{
	frames.frame_ns = 20 * MS;
	a_display_that_is_not_animated_never_triggers(state);
}

static void a_long_time_finds_freezes_between_two_animations(void **state)
{
	frames.frame_ns = 800 * MS;
	stutter(0, 78, CLIENT);
	stutter(1, 79, CLIENT);
	/* An animation that ends, and a cursor that blinks until another begins. */
	show(2, 100, 200, 1, CLIENT);
	show(2, 201, 1000, 100, CLIENT);
	show(2, 1001, 1100, 1, CLIENT);
	assert_int_equal(judge(INT64_MAX), 1);
	assert_int_equal(found.items->frame.crtc, 1);
	assert_int_equal(found.items->time_ns, 2000 * MS);
}

/* The hog takes 200 ms to start, and is throttled after 950 ms. */
static void a_few_flips_do_not_hide_a_freeze(void **state)
{
	frames.frame_ns = 500 * MS;
	flip_without_vblanks(1000, 2000, 20);
	flip_without_vblanks(2200, 3150, 950);
	flip_without_vblanks(3170, 3170, 20);
	flip_without_vblanks(3500, 4500, 20);
	assert_int_equal(judge(INT64_MAX), 1);
	assert_int_equal(found.items->time_ns, 3150 * MS);
	assert_int_equal(found.items->age_ns, 950 * MS);
}

static void a_short_time_finds_the_freeze_of_a_long_animation(void **state)
{
	frames.frame_ns = 40 * MS;
	show(0, 100, 400, 1, CLIENT);
	show(0, 500, 600, 1, CLIENT);
	/* It is too short to be a game. */
	show(0, 700, 800, 1, CLIENT);
	/* A game that ends, and a cursor that blinks. */
	show(1, 100, 400, 1, CLIENT);
	show(1, 401, 3000, 53, CLIENT);
	assert_int_equal(judge(INT64_MAX), 1);
	assert_int_equal(found.items->time_ns, 5000 * MS);
	assert_int_equal(found.items->age_ns, 1000 * MS);
}

static void a_given_time_finds_a_long_animation_that_stays_slow(void **state)
{
	frames.frame_ns = 40 * MS;
	show(0, 100, 400, 1, CLIENT);
	show(0, 401, 1000, 10, CLIENT);
	/* A menu that slides in, and a spinner in it. */
	show(1, 370, 400, 1, CLIENT);
	show(1, 401, 1000, 10, CLIENT);
	assert_int_equal(judge(INT64_MAX), 1);
	assert_int_equal(found.items->frame.crtc, 0);
	assert_int_equal(found.items->time_ns, 4100 * MS);
}

static void waits_for_vblanks_are_no_frames(void **state)
{
	for (int seq = 100; seq <= 300; seq++) {
		if (seq < 195 || seq >= 200)
			add(seq * PERIOD_NS - 5 * MS, GRTRACE_DISPLAY_QUEUED, 0, seq, CLIENT);
	}
	stutter(0, 5, CLIENT);
	assert_int_equal(judge(INT64_MAX), 0);
}

static void without_vblanks_a_frame_is_late_from_100_ms(void **state)
{
	flip_without_vblanks(1000, 2000, 20);
	flip_without_vblanks(2099, 3099, 20);
	flip_without_vblanks(3199, 4199, 20);
	flip_without_vblanks(4800, 60000, 300);
	assert_int_equal(judge(INT64_MAX), 1);
	assert_int_equal(found.items->time_ns, 3199 * MS);
	assert_int_equal(found.items->frame.missed_vblanks, GRTRACE_UNKNOWN);
}

/* Variable refresh: each flip brings its own vblank, so none is missed. */
static void with_variable_refresh_only_a_given_time_is_late(void **state)
{
	int64_t time_ns = 1000 * MS;

	for (int seq = 1; seq <= 400; seq++) {
		time_ns += seq % 200 == 100 ? 30 * MS : (7 + seq * 5 % 11) * MS;
		add(time_ns - 1000, GRTRACE_DISPLAY_DELIVERED, 0, seq, CLIENT);
		add(time_ns, GRTRACE_DISPLAY_VBLANK, 0, seq, 0);
		if (seq == 200) {
			assert_int_equal(judge(time_ns), 0);
			frames.frame_ns = 25 * MS;
		}
	}
	assert_int_equal(judge(INT64_MAX), 1);
	assert_int_equal(found.items->age_ns, 30 * MS);
}

static void a_record_waits_for_the_earlier_ones_of_other_cpus(void **state)
{
	show(0, 100, 199, 1, CLIENT);
	show(0, 201, 210, 1, CLIENT);
	assert_int_equal(judge(1995 * MS), 0);
	assert_true(grtrace_late_frames_pending(&frames));
	show(0, 200, 200, 1, CLIENT);
	assert_int_equal(judge(2200 * MS), 0);
	assert_false(grtrace_late_frames_pending(&frames));
}

static void lost_records_are_no_late_frame(void **state)
{
	show(0, 100, 150, 1, CLIENT);
	judge(1500 * MS);
	/* One CPU's records are left, with gaps where the other's were. */
	show(0, 151, 160, 1, CLIENT);
	show(0, 170, 180, 1, CLIENT);
	show(0, 190, 300, 1, CLIENT);
	grtrace_late_frames_lose(&frames, 1895 * MS);
	assert_int_equal(judge(INT64_MAX), 0);
}

static bool opens(struct grtrace_stalls *stalls, int64_t ms, int display, int64_t frame_ms)
{
	struct grtrace_trigger late = grtrace_trigger_make(GRTRACE_TRIGGER_FRAME, ms * MS);

	late.age_ns = frame_ms * MS;
	late.ring_id = display;
	if (late.time_ns >= grtrace_stalls_due_ns(stalls))
		grtrace_stalls_close(stalls);
	return grtrace_stalls_add(stalls, &late);
}

static void constant_stutter_gets_one_file_which_names_its_longest_frame(void **state)
{
	static struct grtrace_stalls stalls = { .slow_ns = INT64_MAX, .rearm_ns = 1000 * MS };

	assert_true(opens(&stalls, 1000, 0, 20));
	assert_false(opens(&stalls, 1200, 0, 40));
	assert_false(opens(&stalls, 1400, 0, 30));
	assert_int_equal(stalls.incident.count, 3);
	assert_int_equal(stalls.incident.triggers->time_ns, 1200 * MS);
	for (int ms = 1500; ms < 60000; ms += 500)
		assert_false(opens(&stalls, ms, 0, 20));
	/* A frame that is four times as long is news, and so is another display's. */
	assert_true(opens(&stalls, 60000, 0, 160));
	grtrace_stalls_close(&stalls);
	assert_true(opens(&stalls, 60100, 1, 20));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, stop)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(only_the_display_that_missed_a_vblank_triggers),
		TEST(a_given_time_lets_shorter_frames_pass),
		TEST(a_display_that_is_not_animated_never_triggers),
		TEST(nor_does_it_with_a_given_time),
		TEST(a_long_time_finds_freezes_between_two_animations),
		TEST(a_few_flips_do_not_hide_a_freeze),
		TEST(a_short_time_finds_the_freeze_of_a_long_animation),
		TEST(a_given_time_finds_a_long_animation_that_stays_slow),
		TEST(waits_for_vblanks_are_no_frames),
		TEST(without_vblanks_a_frame_is_late_from_100_ms),
		TEST(with_variable_refresh_only_a_given_time_is_late),
		TEST(a_record_waits_for_the_earlier_ones_of_other_cpus),
		TEST(lost_records_are_no_late_frame),
		TEST(constant_stutter_gets_one_file_which_names_its_longest_frame),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
