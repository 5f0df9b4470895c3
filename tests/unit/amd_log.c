// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "common/file.h"
#include "tests/unit/amd_log_files.h"

#define HEAD ":3:rocdevice.cpp            :416 : 0000000017 us:  "
#define SEEN "17000 -1 0 "

static enum grtrace_clock log_clock;
static int records;
static char warning[512];
/* A line per record: "TIME PID THREAD [{CONTAINER|ORIGIN}]MESSAGE". */
static char seen[16384];

static int note(void *data, const struct grtrace_log_record *record)
{
	size_t used = strlen(seen);
	char prefix[600] = "";

	records++;
	assert_int_equal(strlen(record->message), record->len);
	if (*record->container || *record->origin)
		snprintf(prefix, sizeof(prefix), "{%s|%s}", record->container, record->origin);
	snprintf(seen + used, sizeof(seen) - used, "%" PRId64 " %" PRId64 " %" PRIx64 " %s%s\n",
		 record->time_ns, record->pid, record->thread, prefix, record->message);
	return 0;
}

static void note_warning(void *data, const char *sentence)
{
	snprintf(warning, sizeof(warning), "%s", sentence);
}

static const struct grtrace_sink sink = { .log = note, .warn = note_warning };

static const char *read_path(const char *path)
{
	seen[0] = warning[0] = '\0';
	records = 0;
	assert_int_equal(read_logs(path, &sink, &log_clock), 0);
	return seen;
}

static void check(const char *const cases[][2], size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_string_equal(read_path(write_log("log", cases[i][0])), cases[i][1]);
}

static void every_layout_is_read(void **state)
{
	static const char *const cases[][2] = {
		{ ":3:a.cpp :45  : 0000000089: init\n", "8900 -1 0 init\n" },
		{ ":3:a.cpp :45  : 23000000001: 561  : [7fad40] f ( 0 )\n",
		  "2300000000100 561 7fad40 f ( 0 )\n" },
		{ ":3:a.cpp:45: 12345: [7fad40] f ( 0 )\n", "-1 12345 7fad40 f ( 0 )\n" },
		{ ":3:a.cpp :45  : 0000000089 us: 120148: [7fb3c0] f\n",
		  "89000 120148 7fb3c0 f\n" },
		{ ":3:a.cpp :45  : 0000000089 us: [7fb3c0]!\tShaderName : k\n\n",
		  "89000 -1 7fb3c0 ShaderName : k\n" },
		{ ":3:a.cpp :45  : 0000000089 us: 91   : [tid:0x7f63] f\n", "89000 91 7f63 f\n" },
		{ ":3:a.cpp :45  : 0000000089 us: [pid:16    tid:0x7f54] f\n",
		  "89000 16 7f54 f\n" },
		{ ":3:a.cpp :45  : 0000000089d us: [pid:16 tid: 7f54] f\n", "89000 16 7f54 f\n" },
		{ ":3:a.cpp :45  : 0000000089d us:  f\n", "89000 -1 0 f\n" },
		{ ":5:a.cpp :4500: 0000000089 us: [pid:16 tid: 0x7f54] f\n", "89000 16 7f54 f\n" },
		{ ":5:a.cpp :4500: 0000000089 us: [pid:16 tid: 0x  a1b] f\n", "89000 16 a1b f\n" },
		{ ":3:                         :0   : 0000000089 us:  f\n", "89000 -1 0 f\n" },
		{ ":1:a.hpp:45: no time\n", "-1 -1 0 no time\n" },
		{ ": 2:          a.cpp:   45: (0000000089) us own time\n", "-1 -1 0 own time\n" },
		{ ":3:a.cpp :45  : 0000000089 us:  [hipGraph] 2: x\n",
		  "89000 -1 0 [hipGraph] 2: x\n" },
		{ ":3:a.cpp :45  : 999999999999999999 us:  f\n", "-1 -1 0 f\n" },
	};

	check(cases, ARRAY_SIZE(cases));
	assert_false(log_clock == GRTRACE_CLOCK_FOREIGN);
}

static void windows_is_known_by_its_paths_or_its_pointers(void **state)
{
	read_path(write_log("log", ":3:C:\\hip\\a.cpp:33  : 0000000089 us: 7: [tid:0x92] f\r\n"));
	assert_string_equal(seen, "89000 7 92 f\n");
	assert_true(log_clock == GRTRACE_CLOCK_FOREIGN);
	read_path(write_log("log", HEAD "hipMalloc ( 0000008AEBEFF8C8, 4 )\n"));
	assert_true(log_clock == GRTRACE_CLOCK_FOREIGN);
}

static void wrappings_are_taken_off(void **state)
{
	static const char *const cases[][2] = {
		{ "\xef\xbb\xbf" HEAD "a \r\n", SEEN "a\n" },
		{ "loss: 0.3" HEAD "a" HEAD "b\n", SEEN "a\n" SEEN "b\n" },
		{ " 10%|#\r 20%|##" HEAD "a\r 30%|###\n", SEEN "a\n" },
		{ ":3:rocdevice.cpp :416 : 0000000017 us: a\n", SEEN "a\n" },
		{ HEAD "\x1b[32m a \x1b[0m\n", SEEN "a\n" },
		{ HEAD "\xe2\x86\x90[32m a \xe2\x86\x90[0m\n", SEEN "a\n" },
		{ HEAD "\xef\xbf\xbd[32ma[4]#033[0m\n", SEEN "a[4]\n" },
		{ ":3:a.cpp\xc2\xa0:1\xc2\xa0: 17\xc2\xa0us: \xc2\xb5\n", SEEN "\xc2\xb5\n" },
		{ HEAD "[32m a [0m\n", SEEN "a\n" },
		{ ":3:\x1b[01;31m\x1b[Ka.cpp\x1b[m\x1b[K :1 : 17 us: a\n", SEEN "a\n" },
		{ "2026-03-04T05:06:07.123456789Z stderr F " HEAD "a\n", SEEN "a\n" },
		{ "{\"log\":\"" HEAD
		  "\\u001b[32m k\\u003cint\\u003e \\\"\\n\",\"stream\":\"stderr\"}\n",
		  SEEN "k<int> \"\n" },
		{ "{\"_PID\":\"9\",\"MESSAGE\":\"" HEAD "a\",\"PRIORITY\":\"6\"}\n", SEEN "a\n" },
		/* ":3:a.h:1: 17 us: ESC[32m a", as journalctl writes a message with colours. */
		{ "{\"MESSAGE\":[58,51,58,97,46,104,58,49,58,32,49,55,32,117,115,58,32,27,91,51,50,109,32,97],\"_PID\":\"9\"}\n",
		  SEEN "a\n" },
		{ "{'loss': 1}" HEAD "a\n", SEEN "a\n" },
		{ "{\"log\":\"" HEAD "cu\n" HEAD "b\n", SEEN "b\n" },
		{ "12:3:45:10: at fe80:3::0: x\n:3:a.cpp :1 : 578897276\n" HEAD "a\n", SEEN "a\n" },
	};

	check(cases, ARRAY_SIZE(cases));
	assert_int_equal(records, 1);
	assert_string_equal(warning, "");
}

static void prefixes_name_processes_and_containers(void **state)
{
	static const char *const cases[][2] = {
		{ "[rank3]:" HEAD "a\n" HEAD "b\n", SEEN "{|[rank3]}a\n" SEEN "b\n" },
		{ "[default3]:" HEAD "a" HEAD "b\n",
		  SEEN "{|[default3]}a\n" SEEN "{|[default3]}b\n" },
		{ "[rank0]:x\r[rank1]:" HEAD "a\r[rank2]:" HEAD "b\n",
		  SEEN "{|[rank1]}a\n" SEEN "{|[rank2]}b\n" },
		{ "Mar 04 05:06:07 host vllm[123]: " HEAD "a\n", SEEN "{vllm|[123]}a\n" },
		{ "\x1b[1;36m(Worker pid=12)\x1b[0;0m " HEAD "a\n", SEEN "{|(Worker pid=12)}a\n" },
		{ "(W pid=12, ip=10.0.0.2) " HEAD "a\n",
		  SEEN "{ip=10.0.0.2|(W pid=12, ip=10.0.0.2)}a\n" },
		{ "web-1  | [rank0]:" HEAD "a\n", SEEN "{web-1|[rank0]}a\n" },
		{ "[pod/llm-0/main] " HEAD "a\n", SEEN "{pod/llm-0/main|}a\n" },
		{ "[1,3]<stderr>:" HEAD "a\n", SEEN "{|[1,3]}a\n" },
		{ " 3: " HEAD "a\n", SEEN "{|3}a\n" },
		{ "[   12.500000] host vllm[123]: " HEAD "a\n", SEEN "{|[123]}a\n" },
		{ "loss | 0.3, x[10]: 5, Epoch [3]: " HEAD "a\n", SEEN "a\n" },
		{ "[  12.500000] [05:06:07] (step 3) " HEAD "a\n", SEEN "a\n" },
	};

	check(cases, ARRAY_SIZE(cases));
}

static void a_last_line_with_no_newline_is_read_and_its_number_is_marked(void **state)
{
	static const char *const cases[][3] = {
		{ HEAD "f ( 12 )", SEEN "f ( 12 )\n", "" },
		{ HEAD "f: Returned hipSuccess : ", SEEN "f: Returned hipSuccess :\n", "" },
		{ HEAD "f ( 12", SEEN "f ( 12...\n", "may be cut short" },
		{ HEAD "f ( 0x7f", SEEN "f ( 0x7f...\n", "may be cut short" },
		{ HEAD "ShaderName : conv2", SEEN "ShaderName : conv2\n", "may be cut short" },
		{ HEAD "[pid:12", "", "is left out" },
		{ HEAD "a\n:3:rocdev", SEEN "a\n", "is left out" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_string_equal(read_path(write_log("log", cases[i][0])), cases[i][1]);
		assert_true(*cases[i][2] ? strstr(warning, cases[i][2]) != NULL : !*warning);
	}
}

static void a_cut_record_is_left_out(void **state)
{
	static const char holes[] = "\0\0\0" HEAD "a\n" HEAD "cu\0\0" HEAD "b\n";

	assert_string_equal(read_path(write_bytes("log", holes, sizeof(holes) - 1)),
			    SEEN "a\n" SEEN "b\n");
}

/* The reader's buffer is a power of two, and these records cross its end at every stage. */
static void a_record_survives_at_any_place_in_a_long_line(void **state)
{
	static char text[600000], name[4001], expected[4100];

	memset(name, 'k', sizeof(name) - 1);
	snprintf(expected, sizeof(expected), SEEN "%s\n" SEEN "b\n", name);
	for (size_t at = (1 << 18) - 7000; at < (1 << 18) + 50; at += 37) {
		memset(text, at % 2 ? 'x' : '\0', at);
		sprintf(text + at, HEAD "%s" HEAD "b\r%*s\n", name, 280000, "");
		read_path(write_bytes("log", text, at + strlen(text + at)));
		assert_string_equal(seen, expected);
	}
}

static void only_a_likely_pid_is_taken_from_the_name(void **state)
{
	static const char *const cases[][2] = {
		{ "amd_log_7", "7" },
		{ "hip.log_48211", "48211" },
		{ "run_1", "-1" },
		{ "run_4821.log", "-1" },
		{ "log_2026", "-1" },
		{ "log_260304", "-1" },
		{ "amd_log_20260304", "-1" },
		{ "log_20260304_151617", "-1" },
		{ "amd_log_0304", "-1" },
	};
	char expected[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(expected, sizeof(expected), "17000 %s 0 a\n", cases[i][1]);
		assert_string_equal(read_path(write_log(cases[i][0], HEAD "a\n")), expected);
	}
	read_path(write_log("amd_log_7", HEAD "[pid:8 tid: 0x1] a\n" HEAD "b\n"));
	assert_string_equal(seen, "17000 8 1 a\n" SEEN "b\n");
}

static void check_refusal(const char *path, int err, const char *words)
{
	int saved = dup(STDERR_FILENO), result;
	char said_path[256], said[1024];

	snprintf(said_path, sizeof(said_path), "%s/said", folder);
	assert_non_null(freopen(said_path, "w", stderr));
	result = read_logs(path, &sink, &log_clock);
	fflush(stderr);
	dup2(saved, STDERR_FILENO);
	close(saved);
	assert_int_equal(result, -err);
	grtrace_file_read(AT_FDCWD, said_path, said, sizeof(said));
	assert_non_null(strstr(said, path));
	assert_non_null(strstr(said, words));
}

static void what_is_no_log_is_refused_with_a_remedy(void **state)
{
	check_refusal(write_log("log", "hello\n"), EINVAL, "AMD_LOG_LEVEL=5");
	check_refusal(write_log("log", "\x1f\x8b\x08"), EINVAL, "gzip that is cut short");
	check_refusal(write_bytes("log", "\xff\xfe:\0003", 5), EINVAL, "iconv");
	check_refusal(write_log("log", "\x17\x08\x44tracing"), EINVAL, "-i");
	mkdir(in_folder("none"), 0700);
	check_refusal(in_folder("none"), ENOENT, "has no ROCm log");
	check_refusal(in_folder("absent"), ENOENT, "_PID");
	assert_string_equal(read_path(write_log("log", "")), "");
}

static int refuse(void *data, const struct grtrace_log_record *record)
{
	records++;
	return -EPIPE;
}

static void a_pipe_is_read_and_the_caller_may_stop_it(void **state)
{
	static const char text[] = HEAD "a\n" HEAD "b\n";
	int ends[2];

	/* In packet mode each read returns one write, here one byte. */
	assert_int_equal(pipe2(ends, O_DIRECT | O_NONBLOCK), 0);
	for (size_t i = 0; i < 12; i++)
		assert_int_equal(write(ends[1], text + i, 1), 1);
	assert_int_equal(write(ends[1], text + 12, sizeof(text) - 13), sizeof(text) - 13);
	close(ends[1]);
	dup2(ends[0], STDIN_FILENO);
	assert_string_equal(read_path("-"), SEEN "a\n" SEEN "b\n");
	records = 0;
	assert_int_equal(read_logs(write_log("log", text), &(struct grtrace_sink){ .log = refuse },
				   &log_clock),
			 -EPIPE);
	assert_int_equal(records, 1);
}

static void a_folder_lists_its_logs_in_order(void **state)
{
	static const char *const logs[] = { "out/amd_log.txt", "out/rocm/amd_log_99",
					    "out/rocm/amd_log_100" };
	struct grtrace_files files = { 0 };

	mkdir(in_folder("out"), 0700);
	mkdir(in_folder("out/rocm"), 0700);
	mkdir(in_folder("out/rocm/amd_logs"), 0700);
	write_log("out/trace.dat", "");
	for (size_t i = ARRAY_SIZE(logs); i--;)
		write_log(logs[i], "");
	assert_int_equal(grtrace_files_add(&files, in_folder("out"), "ROCm log", NULL), 0);
	assert_int_equal(files.count, ARRAY_SIZE(logs));
	for (size_t i = 0; i < ARRAY_SIZE(logs); i++)
		assert_string_equal(files.files[i]->path, in_folder(logs[i]));
	grtrace_files_free(&files);
}

static void real_logs_give_all_their_records(void **state)
{
	static const struct {
		const char *path;
		int records;
		const char *one;
	} samples[] = {
		{ SAMPLES "/hip-5.2-no-gpu.log", 39,
		  "813798398000 11100 7f01c09de880 hipInit ( 0 )\n" },
		{ SAMPLES "/hip-5.2-no-location.log", 39,
		  "813824192000 11104 7fb40f1aa880 hipInit" },
		{ SAMPLES "/hip-6.3-no-gpu.log", 20, "814219531000 -1 0 hipInit ( 0 )\n" },
		{ SAMPLES "/rocm-3.5.log", 17,
		  "2364769899000 5617 7fad295dd840 hipSetDevice ( 0 )\n" },
		{ SAMPLES "/rocm-7.2.log", 31, "578897353425000 -1 0 acquireQueue" },
		{ SAMPLES "/windows.log", 20, "605413870631000 29864 9298 hipSetDevice ( 0 )\n" },
	};

	need_samples();
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		assert_non_null(strstr(read_path(samples[i].path), samples[i].one));
		assert_int_equal(records, samples[i].records);
		assert_int_equal(log_clock == GRTRACE_CLOCK_FOREIGN,
				 !!strstr(samples[i].path, "windows"));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_layout_is_read),
		cmocka_unit_test(windows_is_known_by_its_paths_or_its_pointers),
		cmocka_unit_test(wrappings_are_taken_off),
		cmocka_unit_test(prefixes_name_processes_and_containers),
		cmocka_unit_test(a_last_line_with_no_newline_is_read_and_its_number_is_marked),
		cmocka_unit_test(a_cut_record_is_left_out),
		cmocka_unit_test(a_record_survives_at_any_place_in_a_long_line),
		cmocka_unit_test(only_a_likely_pid_is_taken_from_the_name),
		cmocka_unit_test(what_is_no_log_is_refused_with_a_remedy),
		cmocka_unit_test(a_pipe_is_read_and_the_caller_may_stop_it),
		cmocka_unit_test(a_folder_lists_its_logs_in_order),
		cmocka_unit_test(real_logs_give_all_their_records),
	};

	return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
