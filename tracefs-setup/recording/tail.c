// SPDX-License-Identifier: GPL-2.0
/* tracefs_iterate_raw_events() would not do: while one CPU is busy, it never returns to an idle
 * one. */
#include "tracefs-setup/recording/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <kbuffer.h>
#include <stdlib.h>
#include <string.h>
#include <tracefs.h>
#include <unistd.h>

#include "common/log.h"
#include "tracefs-setup/buffer.h"

struct grtrace_tail_cpu {
	/* Its next one; with no data, it has none. */
	struct tep_record record;
	int fd;
	struct kbuffer *kbuffer;
	void *page;
};

static int read_format(struct grtrace_tail *tail, struct tracefs_instance *instance,
		       const char *path)
{
	char file[PATH_MAX], system[NAME_MAX], *text;
	int size, err;

	snprintf(file, sizeof(file), "events/%s/format", path);
	snprintf(system, sizeof(system), "%.*s", (int)strcspn(path, "/"), path);
	text = tracefs_instance_file_read(instance, file, &size);
	err = !text || tep_parse_event(tail->tep, text, size, system);
	free(text);
	if (err)
		return grtrace_fail(EINVAL, "cannot read the format of the event %s; leave it out",
				    path);
	return 0;
}

static int open_cpu(struct grtrace_tail_cpu *cpu, struct tracefs_instance *instance, int number)
{
	cpu->record.cpu = number;
	cpu->fd = grtrace_buffer_open_pages(instance, number);
	if (cpu->fd < 0 && errno)
		return grtrace_fail(errno,
				    "cannot open the buffer of CPU %d: %s; check 'ulimit -n'",
				    number, strerror(errno));
	cpu->kbuffer =
		kbuffer_alloc(sizeof(long) == 8 ? KBUFFER_LSIZE_8 : KBUFFER_LSIZE_4,
			      tep_is_bigendian() ? KBUFFER_ENDIAN_BIG : KBUFFER_ENDIAN_LITTLE);
	cpu->page = malloc(getpagesize());
	return cpu->kbuffer && cpu->page ? 0 : grtrace_fail_memory();
}

int grtrace_tail_open(struct grtrace_tail *tail, const struct grtrace_capture *capture)
{
	int cpus = grtrace_buffer_cpus(), err = 0;

	*tail = (struct grtrace_tail){ .tep = tep_alloc(),
				       .cpus = calloc(cpus, sizeof(*tail->cpus)) };
	if (!tail->tep || !tail->cpus)
		return grtrace_fail_memory();
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(tail->tep, sizeof(long));
	tep_set_file_bigendian(tail->tep, tep_is_bigendian());
	for (char **path = capture->events.paths; !err && path && *path; path++)
		err = read_format(tail, capture->instance, *path);
	for (; !err && tail->nr_cpus < cpus; tail->nr_cpus++)
		err = open_cpu(&tail->cpus[tail->nr_cpus], capture->instance, tail->nr_cpus);
	return err;
}

static void advance(struct grtrace_tail_cpu *cpu)
{
	struct tep_record *record = &cpu->record;

	if (record->data) {
		record->missed_events = 0;
		record->data = kbuffer_next_event(cpu->kbuffer, &record->ts);
	}
	while (!record->data && read(cpu->fd, cpu->page, getpagesize()) > 0) {
		int missed;

		kbuffer_load_subbuffer(cpu->kbuffer, cpu->page);
		missed = kbuffer_missed_events(cpu->kbuffer);
		if (missed)
			record->missed_events = record->missed_events ? -1 : missed;
		record->data = kbuffer_read_event(cpu->kbuffer, &record->ts);
	}
	if (record->data)
		record->size = kbuffer_event_size(cpu->kbuffer);
}

void grtrace_tail_begin_round(struct grtrace_tail *tail, int64_t until_ns)
{
	tail->until_ns = until_ns;
	for (struct grtrace_tail_cpu *cpu = tail->cpus; cpu < tail->cpus + tail->nr_cpus; cpu++) {
		if (!cpu->record.data)
			advance(cpu);
	}
}

struct tep_record *grtrace_tail_next(struct grtrace_tail *tail)
{
	struct grtrace_tail_cpu *first = NULL;

	if (tail->last)
		advance(tail->last);
	for (struct grtrace_tail_cpu *cpu = tail->cpus; cpu < tail->cpus + tail->nr_cpus; cpu++) {
		if (cpu->record.data && cpu->record.ts <= (uint64_t)tail->until_ns &&
		    (!first || cpu->record.ts < first->record.ts))
			first = cpu;
	}
	tail->last = first;
	return first ? &first->record : NULL;
}

void grtrace_tail_close(struct grtrace_tail *tail)
{
	for (struct grtrace_tail_cpu *cpu = tail->cpus; cpu < tail->cpus + tail->nr_cpus; cpu++) {
		if (cpu->fd >= 0)
			close(cpu->fd);
		if (cpu->kbuffer)
			kbuffer_free(cpu->kbuffer);
		free(cpu->page);
	}
	free(tail->cpus);
	tep_free(tail->tep);
}
