// SPDX-License-Identifier: GPL-2.0
/* The KernelShark plugin's rows, from events to pixels, for what no recording holds. */
#include "plugins/kernelshark/picture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/kernelshark/rows.h"
#include "tests/unit/unit.h"

#define LEFT 150
#define WIDTH 1000
#define BASE 50
#define WHITE 0xffffff
#define RED 0xe00000
/* A line of the boxes, and one of the first wait lane. */
#define IN_BOX (BASE - 8)
#define IN_WAIT (BASE - 23)
#define NONE GRTRACE_UNKNOWN

static struct grtrace_shark_rows rows;
static struct grtrace_shark_frame frame;
static struct {
	uint32_t pixels[BASE + 20][LEFT + WIDTH + 2];
	char texts[1 << 14];
	long boxes;
} screen;

static void put_box(void *data, int left, int top, int right, int bottom, uint32_t rgb)
{
	screen.boxes++;
	assert_true(left >= 0 && top >= 0 && right <= LEFT + WIDTH + 1 && bottom <= BASE + 20);
	for (int y = top; y < bottom; y++) {
		for (int x = left; x < right; x++)
			screen.pixels[y][x] = rgb;
	}
}

static void put_text(void *data, int left, int baseline, uint32_t rgb, const char *text)
{
	size_t used = strlen(screen.texts);

	snprintf(screen.texts + used, sizeof(screen.texts) - used, "[%s]", text);
}

static int text_width(void *data, const char *text)
{
	/* KernelShark's font has no more, and it reads beyond its table for any other. */
	for (const char *at = text; *at; at++)
		assert_in_range((unsigned char)*at, ' ', '~');
	return 6 * (int)strlen(text);
}

static struct grtrace_source scripted_source;

static void add_event(const struct grtrace_event *event)
{
	grtrace_source_add(&scripted_source, &rows.trace.quality, event);
	assert_int_equal(grtrace_trace_add(&rows.trace, event), 0);
}

static int begin(void **state)
{
	scripted_source = (struct grtrace_source){ 0 };
	rows = (struct grtrace_shark_rows){ 0 };
	return grtrace_trace_init(&rows.trace) || grtrace_queues_init(&rows.queues) ||
	       grtrace_runtime_init(&rows.runtime);
}

static int end(void **state)
{
	grtrace_shark_rows_free(&rows);
	return 0;
}

struct scripted {
	int pid;
	/* Submit, commit, start and end. */
	int64_t at_ns[4];
	int status;
	const char *comm;
};

/* Its pid is also its context. */
static void add_job(struct scripted job)
{
	static int64_t seqno;
	struct grtrace_event event = { .names = { "gpu\xff", "gfx\n", "app" } };
	int64_t *field = event.field, *at_ns = job.at_ns;

	if (job.comm)
		snprintf(event.names.comm, sizeof(event.names.comm), "%s", job.comm);
	field[GRTRACE_FIELD_CTX] = field[GRTRACE_FIELD_PID] = job.pid;
	field[GRTRACE_FIELD_SEQNO] = ++seqno;
	field[GRTRACE_FIELD_STATUS] = job.status;
	field[GRTRACE_FIELD_START_KIND] = GRTRACE_ORIGIN_INFERRED;
	for (int i = GRTRACE_FIELD_LATENCY; i <= GRTRACE_FIELD_T_COMPLETE; i++)
		field[i] = NONE;
	field[GRTRACE_FIELD_SHARED] = field[GRTRACE_FIELD_BATCHED] = NONE;
	for (int step = 0; step <= GRTRACE_EVENT_COMPLETE; step++) {
		event.type = step;
		event.stamp_ns = field[GRTRACE_FIELD_TIME] = at_ns[step < 4 ? step : 3];
		if (event.stamp_ns != NONE)
			add_event(&event);
	}
}

static void finish(int64_t last_ns)
{
	rows.last_ns = last_ns;
	grtrace_source_finish(&scripted_source, &rows.trace.quality);
	assert_int_equal(grtrace_trace_end_input(&rows.trace, &scripted_source), 0);
	assert_int_equal(grtrace_trace_finish(&rows.trace), 0);
	assert_int_equal(grtrace_shark_rows_make(&rows), 0);
}

static void draw(size_t row, int64_t from_ns, int64_t pixel_ns)
{
	static const struct grtrace_canvas canvas = { put_box, put_text, text_width, NULL };

	memset(&screen, 0, sizeof(screen));
	put_box(NULL, 0, 0, LEFT + WIDTH + 1, BASE + 20, WHITE);
	frame = (struct grtrace_shark_frame){ from_ns, pixel_ns, LEFT, WIDTH, BASE, 30 };
	assert_in_range(row, 0, rows.nr_rows - 1);
	grtrace_picture_draw(&rows.rows[row], &frame, &canvas);
}

static uint32_t at(int x, int y)
{
	return screen.pixels[y][LEFT + x];
}

static int height_at(int x)
{
	int height = 0;

	while (height < 17 && at(x, BASE - 2 - height) != WHITE)
		height++;
	return height;
}

static uint32_t next_random(void)
{
	static uint64_t seed = 1;

	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return seed >> 33;
}

/* Against a nanosecond-by-nanosecond painting, in the order of their beginnings. */
static void of_overlapping_spans_the_latest_shows(void **state)
{
	enum { LENGTH = 2000 };

	for (int round = 1; round < 200; round++) {
		struct grtrace_lane lane = { 0 };
		uint32_t expected[LENGTH + 100] = { 0 };
		int64_t covered_ns = 0;

		for (int from = 0; from < LENGTH; from += 1 + (int)(next_random() % round)) {
			struct grtrace_lane_span span = { .from_ns = from, .rgb = from + 1 };

			span.to_ns = from + 1 + next_random() % 99;
			assert_int_equal(grtrace_lane_add(&lane, span), 0);
			for (int64_t ns = from; ns < span.to_ns; ns++)
				expected[ns] = span.rgb;
		}
		assert_int_equal(grtrace_lane_finish(&lane), 0);
		for (int ns = 0; ns < (int)ARRAY_SIZE(expected); ns++) {
			size_t i = grtrace_lane_find(&lane, 0, ns);
			bool inside = i < lane.nr_spans && lane.spans[i].from_ns <= ns;

			assert_int_equal(inside ? lane.spans[i].rgb : 0, expected[ns]);
			if (inside)
				assert_int_equal(grtrace_lane_reach(&lane, 0, lane.nr_spans - 1,
								    covered_ns++),
						 i);
		}
		grtrace_lane_free(&lane);
	}
}

/* A hundred jobs to a pixel: busy for a quarter of the time, then all of it, shared by two. */
static void crowded_pixels_show_how_busy_they_were_and_every_failure(void **state)
{
	for (int64_t i = 0; i < 100 * WIDTH; i++) {
		bool full = i >= 50 * WIDTH;

		add_job((struct scripted){
			.pid = full && i % 100 < 50 ? 2 : 1,
			.at_ns = { i * 100, i * 100, i * 100, i * 100 + (full ? 100 : 25) },
			.status = i == 77710 ? -5 : 0 });
	}
	finish(10000 * WIDTH);
	draw(0, 0, 10000);
	for (int x = 0; x < WIDTH; x++)
		assert_int_equal(height_at(x), x < WIDTH / 2 ? 4 : 17);
	assert_int_not_equal(at(600, BASE - 2), at(600, BASE - 18));
	assert_int_equal(at(777, IN_BOX), RED);
	assert_int_not_equal(at(775, IN_BOX), RED);
	assert_non_null(strstr(screen.texts, "[EIO]"));
	assert_in_range(screen.boxes, WIDTH, 2 * WIDTH);
}

static void a_job_of_a_nanosecond_is_not_lost(void **state)
{
	add_job((struct scripted){ .pid = 1, .at_ns = { 500123, 500123, 500123, 500124 } });
	finish(1000000);
	draw(0, 0, 1000);
	for (int x = 0; x < WIDTH; x++)
		assert_int_equal(height_at(x) > 0, x == 500);
	assert_ptr_equal(grtrace_picture_job_at(rows.rows, &frame, LEFT + 502, IN_BOX),
			 rows.trace.jobs[0]);
	assert_null(grtrace_picture_job_at(rows.rows, &frame, LEFT + 510, IN_BOX));
	draw(0, 500123 - 300, 1);
	assert_true(height_at(300) && !height_at(299) && !height_at(301));
}

static void a_hang_is_hollow_to_the_end_with_those_that_wait_for_it(void **state)
{
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, NONE } });
	add_job((struct scripted){ .pid = 1, .at_ns = { 200, NONE, NONE, NONE } });
	finish(900);
	draw(0, 0, 1);
	assert_int_equal(at(898, IN_BOX), WHITE);
	assert_int_not_equal(at(898, BASE - 2), WHITE);
	assert_int_equal(at(901, BASE - 2), WHITE);
	assert_int_not_equal(at(898, IN_WAIT), WHITE);
	assert_int_equal(at(198, IN_WAIT), WHITE);
	assert_non_null(strstr(screen.texts, "[app end not seen "));
	assert_ptr_equal(grtrace_picture_job_at(rows.rows, &frame, LEFT + 500, IN_WAIT),
			 rows.trace.jobs[1]);
}

static void a_thinned_ring_says_that_its_gaps_are_not_idle(void **state)
{
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, 200 } });
	rows.trace.quality.thinning.ways = GRTRACE_THIN_SAMPLE;
	finish(900);
	draw(0, 0, 1);
	assert_int_not_equal(at(500, IN_BOX), WHITE);
	assert_non_null(strstr(screen.texts, "[thinned: gaps may hide jobs]"));
}

static void a_missing_end_is_no_hang(void **state)
{
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, NONE } });
	add_job((struct scripted){ .pid = 2, .at_ns = { 200, NONE, NONE, NONE } });
	add_job((struct scripted){ .pid = 2, .at_ns = { 300, 300, 300, 400 } });
	finish(900);
	draw(0, 0, 1);
	for (int x = 0; x < WIDTH; x++) {
		assert_int_equal(height_at(x) > 0, x == 100 || x == 200 || (x >= 300 && x < 400));
		assert_int_equal(at(x, IN_WAIT), WHITE);
	}
}

static void nor_is_any_where_events_were_lost(void **state)
{
	const struct grtrace_event lost = { .type = GRTRACE_EVENT_LOST, .lost_events = 3 };

	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, NONE } });
	add_event(&lost);
	finish(900);
	draw(0, 0, 1);
	assert_true(height_at(100) && !height_at(101));
}

static void nor_one_that_was_abandoned_with_its_adapter(void **state)
{
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, NONE } });
	rows.trace.quality.errors[GRTRACE_ERROR_ABANDONED] = 1;
	finish(900);
	draw(0, 0, 1);
	assert_true(height_at(100) && !height_at(101));
}

/* As in a buffer that was overwritten until the hang was noticed. */
static void but_a_hang_after_the_last_loss_is_one(void **state)
{
	const struct grtrace_event lost = { .type = GRTRACE_EVENT_LOST, .lost_events = 3 };

	add_event(&lost);
	rows.gap_ns = 50;
	add_job((struct scripted){ .pid = 2, .at_ns = { 20, NONE, NONE, NONE } });
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, NONE } });
	finish(900);
	draw(0, 0, 1);
	assert_true(height_at(20) && height_at(898));
	for (int y = BASE - 35; y < BASE; y++)
		assert_int_equal(at(70, y), WHITE);
}

static void labels_shrink_to_fit_and_hold_only_ascii(void **state)
{
	add_job((struct scripted){
		.pid = 7, .at_ns = { 0, 0, 0, 2000000 }, .comm = "\xc3\xa9\x1b%s" });
	finish(2000000);
	draw(0, 0, 2000);
	assert_non_null(strstr(screen.texts, "[gfx?][gpu?][???%s 7][???%s ~2.00ms 7:"));
	draw(0, 0, 24000);
	assert_non_null(strstr(screen.texts, "[???%s ~2.00ms]"));
	draw(0, 0, 50000);
	assert_non_null(strstr(screen.texts, "[???%s]"));
}

static void a_label_marks_a_time_that_is_only_a_bound(void **state)
{
	add_job((struct scripted){ .pid = 7, .at_ns = { 0, 0, 0, 1000000 } });
	add_job((struct scripted){ .pid = 8, .at_ns = { 0, 0, 900000, 2000000 } });
	finish(2000000);
	draw(0, 0, 2000);
	assert_non_null(strstr(screen.texts, "[app <=1.00ms (shared) 7:"));
	assert_non_null(strstr(screen.texts, "[app <=1.10ms (shared) 8:"));
}

static void add_kfd(enum grtrace_kfd_event which, int64_t time_ns, int64_t pid, int64_t gpu_id,
		    int64_t depth)
{
	const struct grtrace_kfd_record record = {
		.time_ns = time_ns,
		.pid = pid,
		.gpu_id = gpu_id,
		.depth = depth,
		.queue_id = time_ns,
		.mqd_addr = time_ns,
		.evicted_ns = NONE,
	};
	struct grtrace_event event = { .type = GRTRACE_EVENT_KFD,
				       .stamp_ns = time_ns,
				       .kfd_event = which,
				       .kfd = &record,
				       .name = "kfd" };

	event.field[GRTRACE_FIELD_TIME] = time_ns;
	assert_int_equal(grtrace_queues_add(&rows.queues, &event), 0);
}

static void queues_are_drawn_evicted_for_as_long_as_the_model_says(void **state)
{
	static const int64_t evicted_ns[] = { 100 + 200, 0, 0, 50 + 200 };
	const struct grtrace_source source = { .last_stamp_ns = 900 };

	add_kfd(GRTRACE_KFD_CREATE, 10, 1, 11, 0);
	add_kfd(GRTRACE_KFD_CREATE, 20, 1, 22, 0);
	add_kfd(GRTRACE_KFD_CREATE, 30, 2, 11, 0);
	add_kfd(GRTRACE_KFD_EVICT, 100, 1, 11, 1);
	add_kfd(GRTRACE_KFD_CREATE, 150, 1, 11, 0);
	add_kfd(GRTRACE_KFD_RESTORE, 200, 1, 11, 0);
	add_kfd(GRTRACE_KFD_EVICT, 700, 1, 11, 1);
	add_kfd(GRTRACE_KFD_FAULT, 900, 2, 11, 0);
	assert_int_equal(grtrace_queues_end_input(&rows.queues, &source), 0);
	assert_int_equal(grtrace_runtime_finish(&rows.runtime), 0);
	assert_int_equal(grtrace_queues_finish(&rows.queues, &rows.runtime, &rows.trace.quality),
			 0);
	finish(900);
	assert_int_equal(rows.nr_rows, ARRAY_SIZE(evicted_ns));
	for (size_t row = 0; row < rows.nr_rows; row++) {
		int dark = 0;

		draw(row, 0, 1);
		for (int x = 0; x < WIDTH; x++)
			dark += at(x, IN_BOX) <= 0x303030;
		assert_int_equal(dark, evicted_ns[row]);
		assert_int_equal(rows.rows[row].queue->evicted_ns, evicted_ns[row]);
		assert_int_equal(at(900, IN_BOX) == RED, row == 2);
	}
	assert_non_null(strstr(screen.texts, "[evicted no restore seen]"));
}

static void add_tsg(enum grtrace_tsg_event which, int64_t time_ns, int64_t key, int op, int allowed)
{
	struct grtrace_tsg_record record;
	const struct grtrace_event event = { .type = GRTRACE_EVENT_TSG,
					     .tsg_event = which,
					     .tsg = &record };

	grtrace_tsg_record_init(&record);
	record.time_ns = time_ns;
	record.key = record.pid = key;
	record.op = op;
	record.allowed = allowed;
	record.engine_type = 0x13;
	record.xid = 79;
	assert_int_equal(grtrace_queues_add(&rows.queues, &event), 0);
}

static void a_tsg_is_filled_only_while_it_may_be_scheduled(void **state)
{
	add_tsg(GRTRACE_TSG_INIT, 100, 1, 0, NONE);
	add_tsg(GRTRACE_TSG_SCHEDULE, 200, 1, GRTRACE_TSG_OP_ENABLE, 0);
	add_tsg(GRTRACE_TSG_SCHEDULE, 300, 1, GRTRACE_TSG_OP_ENABLE, 1);
	add_tsg(GRTRACE_TSG_SCHEDULE, 400, 2, GRTRACE_TSG_OP_PREEMPT, NONE);
	add_tsg(GRTRACE_TSG_SCHEDULE, 500, 1, GRTRACE_TSG_OP_DISABLE, 1);
	add_tsg(GRTRACE_TSG_XID, 600, 0, 0, NONE);
	add_tsg(GRTRACE_TSG_DESTROY, 700, 1, 0, NONE);
	finish(900);
	assert_int_equal(rows.nr_rows, 3);
	draw(0, 0, 1);
	assert_int_equal(at(600, IN_BOX), RED);
	assert_non_null(strstr(screen.texts, "[Xid 79]"));
	draw(1, 0, 1);
	for (int x = 50; x < WIDTH; x += 100) {
		assert_int_equal(at(x, BASE - 2) != WHITE, x > 100 && x < 700);
		assert_int_equal(at(x, IN_BOX) != WHITE, x > 300 && x < 500);
	}
	assert_int_equal(at(200, IN_BOX), RED);
	assert_non_null(strstr(screen.texts, "[denied]"));
	assert_non_null(strstr(screen.texts, "[nvdec0 not scheduled]"));
	assert_null(grtrace_picture_job_at(&rows.rows[1], &frame, LEFT + 400, IN_BOX));
	/* It was there before the trace, and outlasts it. */
	draw(2, 0, 1);
	for (int x = 50; x < WIDTH; x += 100)
		assert_int_equal(at(x, IN_BOX) != WHITE, x < 900);
	assert_non_null(strstr(screen.texts, "[nvdec0 after preempt]"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(of_overlapping_spans_the_latest_shows),
		TEST(crowded_pixels_show_how_busy_they_were_and_every_failure),
		TEST(a_job_of_a_nanosecond_is_not_lost),
		TEST(a_hang_is_hollow_to_the_end_with_those_that_wait_for_it),
		TEST(a_thinned_ring_says_that_its_gaps_are_not_idle),
		TEST(a_missing_end_is_no_hang),
		TEST(nor_is_any_where_events_were_lost),
		TEST(nor_one_that_was_abandoned_with_its_adapter),
		TEST(but_a_hang_after_the_last_loss_is_one),
		TEST(labels_shrink_to_fit_and_hold_only_ascii),
		TEST(a_label_marks_a_time_that_is_only_a_bound),
		TEST(queues_are_drawn_evicted_for_as_long_as_the_model_says),
		TEST(a_tsg_is_filled_only_while_it_may_be_scheduled),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
