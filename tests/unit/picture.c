// SPDX-License-Identifier: GPL-2.0
/* The KernelShark plugin's rows, from events to pixels, for what no recording holds. */
#include "plugins/kernelshark/picture.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/query/tracks/tracks.h"
#include "common/array.h"
#include "plugins/kernelshark/builder.h"
#include "plugins/kernelshark/load.h"
#include "tests/unit/unit.h"

#define LEFT 150
#define WIDTH 1000
#define BASE 50
#define WHITE 0xffffff
#define SHADE 0xe8e8e8
#define RED 0xe00000
/* A line of the boxes, and one of the first wait level. */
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

struct scripted {
	int pid;
	/* Submit, commit, start and end. */
	int64_t at_ns[4];
	int status;
	const char *comm;
};

/* What the session reads: the other events, then the jobs, then a last record. */
static struct {
	struct other {
		struct grtrace_event event;
		struct grtrace_kfd_record kfd;
		struct grtrace_tsg_record tsg;
	} others[16];
	size_t nr_others;
	struct scripted *jobs;
	size_t nr_jobs;
	int64_t last_ns;
	unsigned int thinning;
	int abandoned;
} script;
static struct grtrace_session session;

static void add_job(struct scripted job)
{
	*grtrace_array_add(script.jobs, script.nr_jobs) = job;
}

static struct other *add_other(enum grtrace_event_type type, int64_t time_ns)
{
	struct other *other = &script.others[script.nr_others++];

	other->event = (struct grtrace_event){ type, time_ns, .name = "other", .kfd = &other->kfd,
					       .tsg = &other->tsg };
	other->event.field[GRTRACE_FIELD_TIME] = time_ns;
	return other;
}

static void add_loss(int64_t time_ns)
{
	struct grtrace_event *event = &add_other(GRTRACE_EVENT_LOST, time_ns)->event;

	event->name = NULL;
	event->lost_events = 3;
	add_other(GRTRACE_EVENT_OTHER, time_ns);
}

/* Its pid is also its context, and its seqno is its place in the script, from 1. */
static void play_job(const struct scripted *job, grtrace_event_fn fn, void *data)
{
	struct grtrace_event event = { .names = { "gpu\xff", "gfx\n", "app" } };
	int64_t *field = event.field;

	if (job->comm)
		snprintf(event.names.comm, sizeof(event.names.comm), "%s", job->comm);
	field[GRTRACE_FIELD_CTX] = field[GRTRACE_FIELD_PID] = job->pid;
	field[GRTRACE_FIELD_SEQNO] = job - script.jobs + 1;
	field[GRTRACE_FIELD_STATUS] = job->status;
	field[GRTRACE_FIELD_START_KIND] = GRTRACE_ORIGIN_INFERRED;
	for (int i = GRTRACE_FIELD_LATENCY; i <= GRTRACE_FIELD_T_COMPLETE; i++)
		field[i] = NONE;
	field[GRTRACE_FIELD_SHARED] = field[GRTRACE_FIELD_BATCHED] = NONE;
	for (int step = 0; step <= GRTRACE_EVENT_COMPLETE; step++) {
		event.type = step;
		event.stamp_ns = field[GRTRACE_FIELD_TIME] = job->at_ns[step < 4 ? step : 3];
		if (event.stamp_ns != NONE)
			assert_int_equal(fn(data, &event), 0);
	}
}

static int play(bool keep, grtrace_event_fn fn, void *data)
{
	struct grtrace_event edge = { GRTRACE_EVENT_OTHER, .name = "edge" };

	session.trace->quality.thinning.ways = script.thinning;
	session.trace->quality.errors[GRTRACE_ERROR_ABANDONED] = script.abandoned;
	assert_int_equal(fn(data, &edge), 0);
	for (size_t i = 0; i < script.nr_others; i++)
		assert_int_equal(fn(data, &script.others[i].event), 0);
	for (size_t i = 0; i < script.nr_jobs; i++)
		play_job(&script.jobs[i], fn, data);
	edge.stamp_ns = script.last_ns;
	return fn(data, &edge);
}

static int begin(void **state)
{
	memset(&script, 0, sizeof(script));
	grtrace_session_init(&session);
	session.inputs.read_live_buffer = play;
	return 0;
}

static int end(void **state)
{
	grtrace_shark_rows_free(&rows);
	grtrace_session_free(&session);
	free(script.jobs);
	return 0;
}

static void finish(int64_t last_ns)
{
	script.last_ns = last_ns;
	assert_int_equal(grtrace_tracks_load(&session), 0);
	assert_int_equal(grtrace_shark_rows_make(&rows, &session, session.inputs.list), 0);
}

/* The seqno of the job to which a click leads, or 0. */
static uint64_t clicked(size_t row, int x, int y)
{
	const struct grtrace_record_key *record =
		grtrace_picture_record_at(&rows, row, &frame, LEFT + x, y);

	return record ? record->seqno : 0;
}

static void draw(size_t row, int64_t from_ns, int64_t pixel_ns)
{
	static const struct grtrace_canvas canvas = { put_box, put_text, text_width, NULL };

	memset(&screen, 0, sizeof(screen));
	put_box(NULL, 0, 0, LEFT + WIDTH + 1, BASE + 20, WHITE);
	frame = (struct grtrace_shark_frame){ from_ns, pixel_ns, LEFT, WIDTH, BASE, 30 };
	assert_in_range(row, 0, rows.nr_rows - 1);
	grtrace_picture_draw(&rows, row, &frame, &canvas);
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
		struct grtrace_layer layer = { 0 };
		uint32_t expected[LENGTH + 100] = { 0 };
		int64_t covered_ns = 0;

		for (int from = 0; from < LENGTH; from += 1 + (int)(next_random() % round)) {
			struct grtrace_layer_span span = { .from_ns = from, .rgb = from + 1 };

			span.to_ns = from + 1 + next_random() % 99;
			assert_int_equal(grtrace_layer_add(&layer, span), 0);
			for (int64_t ns = from; ns < span.to_ns; ns++)
				expected[ns] = span.rgb;
		}
		assert_int_equal(grtrace_layer_finish(&layer), 0);
		for (int ns = 0; ns < (int)ARRAY_SIZE(expected); ns++) {
			size_t i = grtrace_layer_find(&layer, 0, ns);
			bool inside = i < layer.nr_spans && layer.spans[i].from_ns <= ns;

			assert_int_equal(inside ? layer.spans[i].rgb : 0, expected[ns]);
			if (inside)
				assert_int_equal(grtrace_layer_reach(&layer, 0, layer.nr_spans - 1,
								     covered_ns++),
						 i);
		}
		grtrace_layer_free(&layer);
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
	assert_int_equal(clicked(0, 502, IN_BOX), 1);
	assert_int_equal(clicked(0, 510, IN_BOX), 0);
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
	assert_int_equal(clicked(0, 500, IN_WAIT), 2);
}

static void a_thinned_ring_says_that_its_gaps_are_not_idle(void **state)
{
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, 200 } });
	script.thinning = GRTRACE_THIN_SAMPLE;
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
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, NONE } });
	add_loss(500);
	finish(900);
	draw(0, 0, 1);
	assert_true(height_at(100) && !height_at(101));
}

static void nor_one_that_was_abandoned_with_its_adapter(void **state)
{
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, NONE } });
	script.abandoned = 1;
	finish(900);
	draw(0, 0, 1);
	assert_true(height_at(100) && !height_at(101));
}

/* As in a buffer that was overwritten until the hang was noticed. */
static void but_a_hang_after_the_last_loss_is_one(void **state)
{
	add_loss(50);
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
	struct other *other = add_other(GRTRACE_EVENT_KFD, time_ns);

	other->event.kfd_event = which;
	other->kfd = (struct grtrace_kfd_record){
		.time_ns = time_ns,
		.pid = pid,
		.gpu_id = gpu_id,
		.depth = depth,
		.queue_id = time_ns,
		.mqd_addr = time_ns,
		.evicted_ns = NONE,
	};
}

static void queues_are_drawn_evicted_for_as_long_as_the_model_says(void **state)
{
	static const int64_t evicted_ns[] = { 100 + 200, 0, 0, 50 + 200 };

	add_kfd(GRTRACE_KFD_CREATE, 10, 1, 11, 0);
	add_kfd(GRTRACE_KFD_CREATE, 20, 1, 22, 0);
	add_kfd(GRTRACE_KFD_CREATE, 30, 2, 11, 0);
	add_kfd(GRTRACE_KFD_EVICT, 100, 1, 11, 1);
	add_kfd(GRTRACE_KFD_CREATE, 150, 1, 11, 0);
	add_kfd(GRTRACE_KFD_RESTORE, 200, 1, 11, 0);
	add_kfd(GRTRACE_KFD_EVICT, 700, 1, 11, 1);
	add_kfd(GRTRACE_KFD_FAULT, 900, 2, 11, 0);
	finish(900);
	assert_int_equal(rows.nr_rows, ARRAY_SIZE(evicted_ns));
	for (size_t row = 0; row < rows.nr_rows; row++) {
		int dark = 0;

		draw(row, 0, 1);
		for (int x = 0; x < WIDTH; x++)
			dark += at(x, IN_BOX) <= 0x303030;
		assert_int_equal(dark, evicted_ns[row]);
		assert_int_equal(session.queues.queues[row]->evicted_ns, evicted_ns[row]);
		assert_int_equal(at(900, IN_BOX) == RED, row == 2);
	}
	assert_non_null(strstr(screen.texts, "[evicted no restore seen]"));
}

static void add_tsg(enum grtrace_tsg_event which, int64_t time_ns, int64_t key, int op, int allowed)
{
	struct other *other = add_other(GRTRACE_EVENT_TSG, time_ns);
	struct grtrace_tsg_record *record = &other->tsg;

	other->event.tsg_event = which;
	grtrace_tsg_record_init(record);
	record->time_ns = time_ns;
	record->key = record->pid = key;
	record->op = op;
	record->allowed = allowed;
	record->engine_type = 0x13;
	record->xid = 79;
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
	assert_int_equal(clicked(1, 400, IN_BOX), 0);
	/* It was there before the trace, and outlasts it. */
	draw(2, 0, 1);
	for (int x = 50; x < WIDTH; x += 100)
		assert_int_equal(at(x, IN_BOX) != WHITE, x < 900);
	assert_non_null(strstr(screen.texts, "[nvdec0 after preempt]"));
}

static void what_the_selection_leaves_out_is_not_shown_as_idle(void **state)
{
	add_job((struct scripted){ .pid = 1, .at_ns = { 100, 100, 100, 200 } });
	add_job((struct scripted){ .pid = 1, .at_ns = { 400, 400, 400, 500 } });
	session.selection.from_ns = 300;
	session.selection.to_ns = 700;
	finish(900);
	draw(0, 0, 1);
	assert_int_equal(clicked(0, 150, IN_BOX), 0);
	assert_int_equal(clicked(0, 450, IN_BOX), 2);
	for (int x = 50; x < WIDTH; x += 100)
		assert_int_equal(at(x, IN_BOX) == SHADE, x < 300 || x > 700);
	assert_non_null(strstr(screen.texts, "[not selected][not selected]"));
}

/* No producer has these tracks, and nothing that they point to outlasts its call. */
static void any_track_is_drawn_and_survives_the_file_of_rows(void **state)
{
	const struct grtrace_track display = { { NONE, "card0" }, .name = "crtc 0" };
	const struct grtrace_track clock = { { NONE, "card0" }, .name = "clock" };
	struct grtrace_arg values[] = { { "MHz", grtrace_cell_signed(300), NULL }, { 0 } };
	struct grtrace_counter_sample sample = { &clock, "clock", 0, grtrace_args_of_list(values) };
	char folder[] = "/tmp/grtrace-rows-XXXXXX", path[64], name[16];
	struct grtrace_track_sink *sink;

	rows.recorded.to_ns = WIDTH;
	rows.selected = rows.loss_free = (struct grtrace_interval){ INT64_MIN, INT64_MAX };
	sink = grtrace_row_builder_open(&rows);
	for (int64_t i = 0; i < 10; i++) {
		snprintf(name, sizeof(name), "frame %d", (int)i);
		grtrace_put_slice(sink, &(struct grtrace_slice){ &display, "frame", name, 100 * i,
								 .to_ns = 100 * i + 80 });
	}
	grtrace_put_counter(sink, &sample);
	sample.time_ns = 500;
	values[0].cell.number = 900;
	grtrace_put_counter(sink, &sample);
	assert_int_equal(grtrace_row_builder_close(sink, 0), 0);

	assert_non_null(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/rows", folder);
	assert_int_equal(grtrace_shark_rows_save(&rows, path, "/a.dat"), 0);
	grtrace_shark_rows_free(&rows);
	assert_int_equal(grtrace_shark_rows_load(&rows, path, "/b.dat"), -ESRCH);
	grtrace_shark_rows_free(&rows);
	assert_int_equal(grtrace_shark_rows_load(&rows, path, "/a.dat"), 0);
	assert_int_equal(unlink(path) || rmdir(folder), 0);

	draw(0, 0, 1);
	for (int x = 0; x < WIDTH; x++)
		assert_int_equal(height_at(x) > 0, x % 100 < 80);
	assert_non_null(strstr(screen.texts, "[crtc 0][card0][frame 0][frame 1]"));
	draw(1, 0, 1);
	assert_string_equal(screen.texts, "[clock][card0][MHz 300][MHz 900]");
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
		TEST(what_the_selection_leaves_out_is_not_shown_as_idle),
		TEST(any_track_is_drawn_and_survives_the_file_of_rows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
