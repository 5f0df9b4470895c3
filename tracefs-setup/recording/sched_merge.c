// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/recording/sched_merge.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/file.h"
#include "tracefs-setup/recording/sched_names.h"
#include "tracefs-setup/recording/sched_stream.h"

/* One CPU's part, at its next record. */
struct input {
	FILE *in;
	/* The part has only the used bytes of each page. */
	bool compact;
	bool has_record;
	/* The events that were lost before the record. */
	int64_t missed;
	struct grtrace_unpacker record;
	char page[GRTRACE_PAGE_MAX];
};

struct merge {
	const struct grtrace_parts *parts;
	struct grtrace_packer packer;
	struct input gpu, sched;
	struct grtrace_sched_names names;
	/* The key of the capture's marks, or "". */
	char key[GRTRACE_MARK_KEY_MAX];
	bool reaches_end;
	/* The stamp of the recording's first record. */
	int64_t begin_ns;
	/* This CPU's latest mark is a stop. */
	bool stopped;
};

bool grtrace_sched_merge_is_due(const struct grtrace_parts *parts)
{
	return !faccessat(parts->fd, GRTRACE_PART_SCHED_KEY, F_OK, 0);
}

static bool read_page(struct input *input, const struct grtrace_page_layout *layout)
{
	size_t head = sizeof(int64_t) + layout->long_size, size = getpagesize();

	if (!input->in || !fread(input->page, head, 1, input->in))
		return false;
	if (input->compact)
		size = MIN(grtrace_page_used(layout, input->page), size);
	if (fread(input->page + head, 1, size - head, input->in) != size - head)
		return false;
	grtrace_unpacker_open(&input->record, layout, input->page, size);
	if (input->record.missed)
		input->missed = input->missed ? GRTRACE_MISSED_UNCOUNTED : input->record.missed;
	return true;
}

static void advance(struct merge *merge, struct input *input)
{
	input->missed = 0;
	do
		input->has_record = grtrace_unpacker_next(&input->record);
	while (!input->has_record && read_page(input, &merge->packer.layout));
}

/* A CPU that has had no scheduler event has no part of them. */
static int open_input(struct merge *merge, struct input *input, int cpu)
{
	char name[32];
	int fd, err;

	snprintf(name, sizeof(name), input->compact ? GRTRACE_PART_SCHED_CPU : GRTRACE_PART_CPU,
		 cpu);
	fd = openat(merge->parts->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	input->in = fd < 0 ? NULL : fdopen(fd, "r");
	err = input->in || errno == ENOENT ? 0 : -errno;
	if (!input->in && fd >= 0)
		close(fd);
	input->record = (struct grtrace_unpacker){ 0 };
	advance(merge, input);
	return err;
}

static int close_input(struct input *input)
{
	int err = input->in && ferror(input->in) ? -EIO : 0;

	if (input->in)
		fclose(input->in);
	input->in = NULL;
	return err;
}

static int set_stopped(struct merge *merge, bool stopped, int64_t stamp_ns)
{
	char text[64];

	if (merge->stopped == stopped)
		return 0;
	merge->stopped = stopped;
	snprintf(text, sizeof(text), "%s%s%s",
		 stopped ? GRTRACE_MARK_SCHED_STOP : GRTRACE_MARK_SCHED_RESUME,
		 *merge->key ? GRTRACE_MARK_KEY : "", merge->key);
	return grtrace_packer_mark(&merge->packer, stamp_ns, text);
}

static bool is_before_gap(const struct merge *merge)
{
	const struct input *sched = &merge->sched;

	return sched->missed || (sched->in && !sched->has_record && !merge->reaches_end);
}

static int pack(struct merge *merge, struct input *input)
{
	const struct grtrace_unpacker *record = &input->record;
	int err = grtrace_packer_add(&merge->packer, record->time_ns, record->data, record->size);

	if (input == &merge->gpu)
		grtrace_sched_names_want(&merge->names, record);
	else
		grtrace_sched_names_learn(&merge->names, record);
	advance(merge, input);
	return err;
}

/*
 * A reader takes a loss to reach back to the CPU's previous record. So where GPU events were lost,
 * the scheduler's events are left out too, or that time would look complete.
 */
static int cross_gpu_loss(struct merge *merge)
{
	struct input *gpu = &merge->gpu, *sched = &merge->sched;

	while (sched->has_record && sched->record.time_ns < gpu->record.time_ns)
		advance(merge, sched);
	return grtrace_packer_lose(&merge->packer, gpu->missed) ?: pack(merge, gpu);
}

static int step(struct merge *merge)
{
	struct input *gpu = &merge->gpu, *sched = &merge->sched;

	if (gpu->has_record && gpu->missed)
		return cross_gpu_loss(merge);
	if (!merge->stopped && is_before_gap(merge))
		return set_stopped(merge, true, merge->begin_ns);
	if (gpu->has_record && (!sched->has_record || gpu->record.time_ns <= sched->record.time_ns))
		return pack(merge, gpu);
	return set_stopped(merge, false, sched->record.time_ns) ?: pack(merge, sched);
}

static int merge_cpu(struct merge *merge, int cpu, int dir_fd)
{
	int err = grtrace_packer_begin(&merge->packer, dir_fd, cpu);

	if (err)
		return err;
	merge->stopped = false;
	err = open_input(merge, &merge->gpu, cpu) ?: open_input(merge, &merge->sched, cpu);
	while (!err && (merge->gpu.has_record || merge->sched.has_record ||
			(!merge->stopped && is_before_gap(merge))))
		err = step(merge);
	err = close_input(&merge->gpu) ?: err;
	err = close_input(&merge->sched) ?: err;
	return grtrace_packer_end(&merge->packer) ?: err;
}

/* Marks are written as if by the first record's thread, which is the recorder. */
static int find_begin(struct merge *merge, int cpus)
{
	const struct grtrace_unpacker *first = &merge->gpu.record;
	int64_t begin_ns = INT64_MAX;
	int err = 0;

	for (int cpu = 0; !err && cpu < cpus; cpu++) {
		err = open_input(merge, &merge->gpu, cpu);
		if (merge->gpu.has_record && first->time_ns < begin_ns) {
			begin_ns = first->time_ns;
			merge->packer.tid = grtrace_unpacker_head(first).tid;
		}
		close_input(&merge->gpu);
	}
	merge->begin_ns = begin_ns == INT64_MAX ? 0 : begin_ns + 1;
	return err;
}

int grtrace_sched_merge(const struct grtrace_parts *parts, int cpus, int dir_fd)
{
	struct merge *merge = calloc(1, sizeof(*merge));
	int err;

	if (!merge)
		return -ENOMEM;
	merge->parts = parts;
	merge->sched.compact = true;
	merge->reaches_end = !faccessat(parts->fd, GRTRACE_PART_SCHED_END, F_OK, 0);
	grtrace_file_read(parts->fd, GRTRACE_PART_SCHED_KEY, merge->key, sizeof(merge->key));
	grtrace_sched_names_open(&merge->names, parts->fd);
	err = grtrace_packer_open(&merge->packer, parts->fd) ?: find_begin(merge, cpus);
	for (int cpu = 0; !err && cpu < cpus; cpu++)
		err = merge_cpu(merge, cpu, dir_fd);
	grtrace_sched_names_close(&merge->names, parts->fd);
	free(merge);
	return err;
}
