// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/kfd/stuck.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/unit.h"

static int ends[2];

static int wait_for_close(void *unused)
{
	char byte;

	return (int)read(ends[0], &byte, 1);
}

/* The parent of a vfork sleeps uninterruptibly until its child ends. */
static void block(void)
{
	static char stack[1 << 16];

	close(ends[1]);
	clone(wait_for_close, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL);
	_exit(0);
}

static void only_a_listed_process_that_stays_blocked_is_stuck(void **state)
{
	char folder[] = "/tmp/grtrace-stuck-XXXXXX", own[64], blocked[64];
	pid_t pid;
	int tries;

	assert_non_null(mkdtemp(folder));
	assert_int_equal(pipe(ends), 0);
	pid = fork();
	if (!pid)
		block();
	snprintf(own, sizeof(own), "%s/%d", folder, getpid());
	snprintf(blocked, sizeof(blocked), "%s/%d", folder, pid);
	mkdir(own, 0700);
	mkdir(blocked, 0700);
	for (tries = 1000; tries && !grtrace_threads_stuck(folder); tries--)
		usleep(10000);
	rmdir(blocked);
	assert_false(grtrace_threads_stuck(folder));
	rmdir(own);
	rmdir(folder);
	close(ends[1]);
	waitpid(pid, NULL, 0);
	assert_true(tries);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_a_listed_process_that_stays_blocked_is_stuck),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
