// SPDX-License-Identifier: GPL-2.0
#include "tests/unit/runtime_logs.h"

static int64_t us(int64_t ns)
{
	return ns < 0 ? ns : ns / 1000;
}

/* A line per queue: "PROCESS/PID ADDRESS REQUESTED CREATED DESTROYED ACQUIRES SHARERS". */
static const char *histories(void)
{
	static char text[1024];
	FILE *out = fmemopen(text, sizeof(text), "w");

	for (size_t i = 0; i < runtime.nr_queues; i++) {
		const struct grtrace_runtime_queue *queue = &runtime.queues[i];
		const int64_t values[] = { us(queue->requested_ns), us(queue->created_ns),
					   us(queue->destroyed_ns), queue->acquires,
					   queue->most_sharers };

		fprintf(out, "%d/%" PRId64 " %" PRIx64, queue->process, queue->pid, queue->address);
		for (size_t k = 0; k < ARRAY_SIZE(values); k++)
			fprintf(out, " %" PRId64, values[k]);
		fputc('\n', out);
	}
	fclose(out);
	return text;
}

static void a_queue_is_created_shared_and_deleted(void **state)
{
	LOAD(T1(10, REQUEST(0)), T1(40, CREATED(b000, a000)),
	     T1(41, "acquireQueue refCount: 0xa000 (1)"), T2(50, REQUEST(1)),
	     T2(51, "Selected queue refCount: 0xa000 (2)"),
	     T2(55, "SWq=0xb000, HWq=0xa000, id=1, BarrierAND Header = 0x1503 (type=3)"),
	     T2(56, "SWq=0xb000, HWq=0xa000, id=1, virtual_pipe_id=1, BarrierValue Header = 0x0"),
	     T2(60, "releaseQueue refCount:0xa000 (1)"), T2(70, REQUEST(1)),
	     T2(71, "Selected queue refCount: 0xa000 (2)"), T1(90, DELETED(a000)),
	     T2(95, CREATED(b000, a000)), T2(5, "init"));
	assert_string_equal(histories(), "0/9 a000 10 40 90 3 2\n0/9 a000 -1 95 -1 1 1\n");
	assert_int_equal(runtime.queues[0].handle, 0xb000);
	assert_int_equal(runtime.queues[0].size_packets, 16384);
	assert_int_equal(runtime.queues[0].priority, 1);
	assert_int_equal(runtime.queues[0].barriers, 2);
	assert_int_equal(runtime.queues[0].dispatches, 0);
	assert_int_equal(runtime.queues[0].first_ns, 40000);
	assert_int_equal(runtime.queues[0].last_ns, 90000);
}

static void requests_pair_by_thread_or_not_at_all(void **state)
{
	LOAD(T1(10, REQUEST(0)), T2(11, REQUEST(0)), T2(20, CREATED(b100, a100)),
	     T1(30, CREATED(b000, a000)));
	assert_string_equal(histories(), "0/9 a100 11 20 -1 1 1\n0/9 a000 10 30 -1 1 1\n");
	LOAD(BARE(10, REQUEST(0)), BARE(11, REQUEST(0)), BARE(20, CREATED(b100, a100)),
	     BARE(30, CREATED(b000, a000)), BARE(40, REQUEST(2)), BARE(50, CREATED(b200, a200)));
	assert_string_equal(histories(), "0/-1 a100 -1 20 -1 1 1\n0/-1 a000 -1 30 -1 1 1\n"
					 "0/-1 a200 40 50 -1 1 1\n");
}

static void rocm_4_gives_its_pid_in_calls_alone(void **state)
{
	LOAD(BARE(1, REQUEST(0)), BARE(2, CREATED_OLD(a000)), BARE(3, "77   : [7f01] " CALL),
	     BARE(4, "selected queue with least refCount: 0xa000 (2)"),
	     BARE(5, "deleting hardware queue 0xa000 with refCount 0"),
	     BARE(6, "deleting hardware queue 0xa000 with refCount 0"));
	assert_string_equal(histories(), "0/77 a000 1 2 5 2 2\n");
	LOAD(BARE(1, "77   : [7f01] " CALL), BARE(2, "78   : [7f01] " CALL),
	     BARE(3, CREATED_OLD(a000)));
	assert_int_equal(runtime.queues[0].pid, -1);
}

static void rocm_6_0_leaves_two_entries_for_a_queue(void **state)
{
	LOAD(T1(1, REQUEST(0)), T1(2, CREATED_OLD(b000)), T1(3, NAME(a)), T1(4, PACKET));
	assert_string_equal(histories(), "0/9 b000 1 2 -1 1 1\n0/9 a000 -1 -1 -1 -1 -1\n");
	assert_int_equal(runtime.queues[0].dispatches, -1);
	assert_int_equal(runtime.queues[0].barriers, -1);
	assert_string_equal(kernels(), "a000:a*1");
}

static void processes_that_share_an_address_stay_apart(void **state)
{
	LOAD(BY(7, 1, 1, REQUEST(0)), BY(8, 1, 2, REQUEST(0)), BY(7, 1, 4, CREATED(b000, a000)),
	     BY(8, 1, 3, CREATED(b000, a000)));
	assert_string_equal(histories(), "1/8 a000 2 3 -1 1 1\n0/7 a000 1 4 -1 1 1\n");
	LOAD("[rank0]:" BARE(1, REQUEST(0)), "[rank1]:" BARE(2, REQUEST(0)),
	     "[rank0]:" BARE(3, CREATED(b000, a000)), "[rank1]:" BARE(4, CREATED(b000, a000)));
	assert_string_equal(histories(), "0/-1 a000 1 3 -1 1 1\n1/-1 a000 2 4 -1 1 1\n");
	LOAD("a-1 | " T1(1, REQUEST(0)), "b-1 | " T1(2, REQUEST(0)),
	     "a-1 | (Worker pid=9) " T1(3, CREATED(b000, a000)),
	     "b-1 | " T1(4, CREATED(b000, a000)));
	assert_string_equal(histories(), "0/9 a000 1 3 -1 1 1\n1/9 a000 2 4 -1 1 1\n");

	restart();
	add_file(write_log("log", T1(1, CREATED(b000, a000))));
	add_file(write_log("log", T1(2, DELETED(a000))));
	assert_int_equal(grtrace_runtime_finish(&runtime), 0);
	assert_string_equal(histories(), "0/9 a000 -1 1 -1 1 1\n1/9 a000 -1 -1 2 -1 -1\n");
}

static void half_a_number_is_not_a_number(void **state)
{
	LOAD(T1(1, "created hardware queue 0xa0"), T1(2, "acquireQueue refCount: 0xa0"),
	     T1(3, "HWq=0xa0"), T1(4, "created hardware queue 0xa000 with size 16"));
	assert_int_equal(runtime.nr_queues, 1);
	assert_int_equal(runtime.queues[0].size_packets, -1);
}

static void a_real_log_has_one_queue_made_in_30_6_ms(void **state)
{
	need_samples();
	restart();
	add_file(SAMPLES "/rocm-7.2.log");
	assert_int_equal(grtrace_runtime_finish(&runtime), 0);
	assert_int_equal(runtime.nr_queues, 1);
	assert_int_equal(runtime.queues[0].created_ns - runtime.queues[0].requested_ns, 30624000);
	assert_int_equal(runtime.queues[0].address, 0x7f8eb5c00000);
	assert_int_equal(runtime.queues[0].dispatches, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_queue_is_created_shared_and_deleted),
		cmocka_unit_test(requests_pair_by_thread_or_not_at_all),
		cmocka_unit_test(rocm_4_gives_its_pid_in_calls_alone),
		cmocka_unit_test(rocm_6_0_leaves_two_entries_for_a_queue),
		cmocka_unit_test(processes_that_share_an_address_stay_apart),
		cmocka_unit_test(half_a_number_is_not_a_number),
		cmocka_unit_test(a_real_log_has_one_queue_made_in_30_6_ms),
	};

	return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
