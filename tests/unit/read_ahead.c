// SPDX-License-Identifier: GPL-2.0
#include "common/read_ahead.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define COUNT 12

struct progress {
	int filled, used;
	atomic_bool is_filling;
};

static bool fill_slowly(void *source, void *buffer)
{
	struct progress *progress = source;

	progress->is_filling = true;
	usleep(20000);
	*(int *)buffer = progress->filled++;
	progress->is_filling = false;
	return progress->filled < COUNT;
}

static int use_and_fork(void *data, void *buffer)
{
	struct progress *progress = data;
	int status = -1;
	pid_t child;

	assert_int_equal(*(int *)buffer, progress->used++);
	usleep(5000);
	child = fork();
	if (!child)
		_exit(progress->is_filling);
	waitpid(child, &status, 0);
	return status;
}

static void buffers_come_in_order_and_no_fork_interrupts_a_fill(void **state)
{
	struct progress progress = { 0 };
	int buffers[GRTRACE_READ_AHEAD_BUFFERS];
	struct grtrace_read_ahead reading = {
		.fill = fill_slowly, .source = &progress, .use = use_and_fork, .data = &progress
	};

	for (int i = 0; i < GRTRACE_READ_AHEAD_BUFFERS; i++)
		reading.buffers[i] = &buffers[i];
	assert_int_equal(grtrace_read_ahead_run(&reading), 0);
	assert_int_equal(progress.used, COUNT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(buffers_come_in_order_and_no_fork_interrupts_a_fill),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
