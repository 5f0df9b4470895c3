// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/buffer.h"

#include "tests/unit/unit.h"

static int64_t affordable_kb(int64_t size_mb, int64_t cpus, int64_t available_mb)
{
	return grtrace_buffer_affordable_kb(size_mb << 10,
					    (struct grtrace_memory){ cpus, available_mb << 10 });
}

static void all_cpus_together_take_at_most_half_of_memory(void **state)
{
	assert_int_equal(affordable_kb(20, 40, 1600), 20 << 10);
	assert_int_equal(affordable_kb(20, 40, 1599), 10 << 10);
	assert_int_equal(affordable_kb(20, 40, 500), 5 << 10);
	assert_int_equal(affordable_kb(4, 256, 0), 0);
}

static void a_flight_recorders_buffer_and_its_copy_together_take_at_most_half(void **state)
{
	/* 40 CPUs with 20 MiB and a copy of 30 MiB each take 2000 MiB. */
	struct grtrace_memory memory = { 40, 4000 << 10 };

	assert_int_equal(grtrace_buffer_affordable_copied_kb(20 << 10, memory), 20 << 10);
	memory.available_kb = 3999 << 10;
	assert_int_equal(grtrace_buffer_affordable_copied_kb(20 << 10, memory), 10 << 10);
}

static void the_schedulers_buffer_is_bounded_on_a_large_machine(void **state)
{
	struct grtrace_memory laptop = { 8, 8 << 20 }, server = { 256, 512 << 20 };

	assert_int_equal(grtrace_buffer_sched_kb(4096, laptop), 4096);
	assert_int_equal(grtrace_buffer_sched_kb(4096, server), 1024);
	/* A fifth of 1 GiB is 819 KiB for each CPU. */
	server.available_kb = 1 << 20;
	assert_int_equal(grtrace_buffer_sched_kb(4096, server), 512);
}

static void a_copy_takes_at_most_half_of_the_memory_that_is_left(void **state)
{
	/* 40 CPUs with 1.5 times 5 MiB each take 300 MiB. */
	assert_int_equal(grtrace_buffer_copy_room_kb((struct grtrace_memory){ 40, 600 << 10 }, 0),
			 5 << 10);
	assert_int_equal(grtrace_buffer_copy_room_kb((struct grtrace_memory){ 40, 400 << 10 },
						     200 << 10),
			 5 << 10);
	assert_int_equal(grtrace_buffer_copy_room_kb((struct grtrace_memory){ 40, 0 }, 0), 64);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_cpus_together_take_at_most_half_of_memory),
		cmocka_unit_test(a_flight_recorders_buffer_and_its_copy_together_take_at_most_half),
		cmocka_unit_test(the_schedulers_buffer_is_bounded_on_a_large_machine),
		cmocka_unit_test(a_copy_takes_at_most_half_of_the_memory_that_is_left),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
