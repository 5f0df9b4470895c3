// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "analysis/model/owners.h"
#include "tests/unit/unit.h"

static void add_mark(struct grtrace_owners *owners, const char *mark)
{
	const struct grtrace_event event = { .type = GRTRACE_EVENT_MARK, .mark = mark };

	assert_int_equal(grtrace_owners_add(owners, &event), 0);
}

static void print(const struct grtrace_event *event, char *buf, size_t size)
{
	snprintf(buf, size, "%s", (const char *)event->origin);
}

static void add_new_task(struct grtrace_owners *owners, int parent, const char *text)
{
	const struct grtrace_event event = { .type = GRTRACE_EVENT_OTHER,
					     .name = "task_newtask",
					     .tid = parent,
					     .print = print,
					     .origin = text };

	assert_int_equal(grtrace_owners_add(owners, &event), 0);
}

static void a_list_gives_each_threads_process_and_host_id(void **state)
{
	struct grtrace_owners owners = { 0 };

	add_mark(&owners, "threads 1 40,41,45 900:1,903:7 950:1,951:7 key=12\n");
	assert_int_equal(grtrace_owners_of_thread(&owners, 1), 1);
	assert_int_equal(grtrace_owners_of_thread(&owners, 45), 40);
	assert_int_equal(grtrace_owners_of_thread(&owners, 903), 900);
	assert_int_equal(grtrace_owners_of_thread(&owners, 12), GRTRACE_UNKNOWN);
	assert_int_equal(grtrace_owners_host_tid(&owners, 40, 45), 45);
	assert_int_equal(grtrace_owners_host_tid(&owners, 900, 1), 900);
	assert_int_equal(grtrace_owners_host_tid(&owners, 900, 7), 903);
	assert_int_equal(grtrace_owners_host_tid(&owners, 950, 7), 951);
	assert_int_equal(grtrace_owners_host_tid(&owners, 900, 8), GRTRACE_UNKNOWN);
	grtrace_owners_free(&owners);
}

static void a_new_task_is_a_process_or_a_thread_of_its_parents(void **state)
{
	struct grtrace_owners owners = { 0 };

	add_mark(&owners, "threads 40,41");
	add_new_task(&owners, 41, "pid=50 comm=a clone_flags=0 clone_flags=3d0f00 oom_score_adj=0");
	add_new_task(&owners, 41, "pid=51 comm=app clone_flags=1200000 oom_score_adj=0");
	add_new_task(&owners, 77, "pid=52 comm=app clone_flags=3d0f00 oom_score_adj=0");
	assert_int_equal(grtrace_owners_of_thread(&owners, 50), 40);
	assert_int_equal(grtrace_owners_of_thread(&owners, 51), 51);
	assert_int_equal(grtrace_owners_of_thread(&owners, 52), GRTRACE_UNKNOWN);
	grtrace_owners_free(&owners);
}

static void an_id_that_two_processes_used_has_neither(void **state)
{
	struct grtrace_owners owners = { 0 };

	add_mark(&owners, "threads 40,41,42");
	add_new_task(&owners, 40, "pid=41 comm=app clone_flags=1200000 oom_score_adj=0");
	add_new_task(&owners, 77, "pid=42 comm=app clone_flags=3d0f00 oom_score_adj=0");
	add_mark(&owners, "threads 41");
	assert_int_equal(grtrace_owners_of_thread(&owners, 41), GRTRACE_UNKNOWN);
	assert_int_equal(grtrace_owners_of_thread(&owners, 42), GRTRACE_UNKNOWN);
	grtrace_owners_free(&owners);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_list_gives_each_threads_process_and_host_id),
		cmocka_unit_test(a_new_task_is_a_process_or_a_thread_of_its_parents),
		cmocka_unit_test(an_id_that_two_processes_used_has_neither),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
