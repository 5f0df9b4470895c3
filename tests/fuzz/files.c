// SPDX-License-Identifier: GPL-2.0
/* Inputs that are files. Most go through whole commands, and so through the models and outputs. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/read/dat/format.h"
#include "analysis/read/dat/walk.h"
#include "cli/cli.h"
#include "common/macros.h"
#include "tests/fuzz/fuzz.h"
#include "tracefs-setup/kernel/btf.h"

#define INPUT "input"

int grtrace_main(int argc, char **argv);

void fuzz_save(const char *path, const char *bytes, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size || ftruncate(fd, (off_t)size))
		abort();
	close(fd);
}

static void run(const char *command, const char *inputs)
{
	char line[256], *argv[16], *rest = line;
	int argc = 0;

	snprintf(line, sizeof(line), "grtrace %s %s", command, inputs);
	while (rest)
		argv[argc++] = strsep(&rest, " ");
	argv[argc] = NULL;
	optind = 0;
	if (grtrace_main(argc, argv) > GRTRACE_EXIT_FAILURE)
		abort();
}

/* The size picks the command, so that an input always does the same. */
void fuzz_trace(char *bytes, size_t size)
{
	static const char *const commands[] = {
		"report",
		"report --format json",
		"report --jobs --format csv",
		"explain",
		"explain --frame worst",
		"frames",
		"queues",
		"timeline",
		"export -o -",
	};

	fuzz_save(INPUT, bytes, size);
	run(commands[size % ARRAY_SIZE(commands)], "-i " INPUT);
}

static void run_on_kernels(size_t size, const char *inputs)
{
	static const char *const commands[] = {
		"report",
		"report --format json",
		"report --by marker",
		"report --by call",
		"explain",
		"timeline",
		"export -o -",
	};

	run(commands[size % ARRAY_SIZE(commands)], inputs);
}

void fuzz_profile(char *bytes, size_t size)
{
	fuzz_save(INPUT, bytes, size);
	run_on_kernels(size, "-i " INPUT);
}

void fuzz_markers(char *bytes, size_t size)
{
	fuzz_save(INPUT, bytes, size);
	run("report --by marker", "-i " INPUT);
}

static void run_any(size_t size, const char *inputs)
{
	static const char *const commands[] = { "queues", "queues --format json", "timeline",
						"export -o -" };

	run(commands[size % ARRAY_SIZE(commands)], inputs);
}

void fuzz_amd_log(char *bytes, size_t size)
{
	fuzz_save(INPUT, bytes, size);
	run_any(size, "--amd-log " INPUT);
}

void fuzz_rocprof(char *bytes, size_t size)
{
	fuzz_save(INPUT, bytes, size);
	run_any(size, "--rocprof " INPUT);
}

void fuzz_ioctls(char *bytes, size_t size)
{
	fuzz_save(INPUT, bytes, size);
	run("timeline", "--cpu " INPUT);
}

void fuzz_ctf_stream(char *bytes, size_t size)
{
	fuzz_save("CTF_trace/1_hip_api_0", bytes, size);
	run_any(size, "-i CTF_trace");
}

void fuzz_cuda_stream(char *bytes, size_t size)
{
	fuzz_save("v2-cuda-nvtx/CTF_trace/1_cuda_activity_0", bytes, size);
	run_on_kernels(size, "-i v2-cuda-nvtx");
}

void fuzz_ctf_metadata(char *bytes, size_t size)
{
	fuzz_save("CTF_trace/metadata", bytes, size);
	run("timeline", "-i CTF_trace");
}

void fuzz_btf(char *bytes, size_t size)
{
	struct grtrace_btf_query queries[] = { { "queue.process->lead_thread", 8, 0 },
					       { "evict(trigger)", 0, 0 } };
	struct grtrace_offsets offsets;

	fuzz_save(INPUT, bytes, size);
	grtrace_btf_resolve(&offsets, INPUT);
	grtrace_btf_find(INPUT, queries, ARRAY_SIZE(queries));
}

/* Reads both ends of the record, and of some that follow it. */
static int touch(void *data, struct tep_record *record)
{
	size_t count = MIN(grtrace_dat_records_ahead(record), 4);

	for (size_t i = 0; i < count; i++) {
		const unsigned char *bytes = record[i].data;

		*(unsigned int *)data +=
			bytes && record[i].size ? bytes[0] + bytes[record[i].size - 1] : 0;
	}
	return 0;
}

/* With no model behind it, this tries many times more files than fuzz_trace() does. */
void fuzz_dat_pages(char *bytes, size_t size)
{
	struct grtrace_dat_index index;
	unsigned int sum = 0;
	bool is_corrupt;
	int fd;

	fuzz_save(INPUT, bytes, size);
	fd = open(INPUT, O_RDONLY);
	if (!grtrace_dat_index_read(&index, fd, INPUT)) {
		for (size_t i = 0; i < index.nr_formats; i++) {
			struct tep_event event;

			if (grtrace_dat_format_id(&index.formats[i]) < 0)
				continue;
			grtrace_dat_format_parse(&event, &index.formats[i], NULL);
			grtrace_dat_format_free(&event);
		}
		grtrace_dat_walk(&index, touch, &sum, &is_corrupt);
	}
	grtrace_dat_index_free(&index);
	close(fd);
}
