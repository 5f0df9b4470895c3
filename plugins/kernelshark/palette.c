// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/param.h>

#include "common/hash.h"
#include "common/log.h"
#include "common/macros.h"
#include "plugins/kernelshark/rows_parts.h"

/* Light enough for black text. None is near red, which is for failures. */
static const uint32_t colours[] = {
	0x56a8e8, 0xf0b030, 0x4cc38a, 0xb48ce8, 0x48d0d8,
	0xc8c840, 0xe890d0, 0xb89470, 0x8c98f8, 0x90d860,
};

#define NO_OWNER_RGB 0xb0b0b0

/* A table, with a node for each process. */
struct grtrace_palette {
	int64_t pid;
	double busy_ns;
	size_t rank;
	UT_hash_handle hh;
};

static int charge(struct grtrace_palette **palette, int64_t pid, int64_t busy_ns)
{
	struct grtrace_palette *node = grtrace_hash_get(*palette, pid, &pid, sizeof(pid));

	if (!node)
		return grtrace_fail_memory();
	node->busy_ns += (double)MAX(busy_ns, 0);
	return 0;
}

static int busiest_first(const struct grtrace_palette *a, const struct grtrace_palette *b)
{
	if ((a->pid == GRTRACE_UNKNOWN) != (b->pid == GRTRACE_UNKNOWN))
		return a->pid == GRTRACE_UNKNOWN ? 1 : -1;
	return GRTRACE_COMPARE(b->busy_ns, a->busy_ns);
}

int grtrace_palette_make(struct grtrace_palette **palette, const struct grtrace_shark_rows *rows)
{
	size_t rank = 0;
	int err = 0;

	*palette = NULL;
	for (size_t i = 0; !err && i < rows->trace.nr_jobs; i++) {
		const struct grtrace_job *job = rows->trace.jobs[i];

		err = charge(palette, job->pid, grtrace_job_duration_ns(job, GRTRACE_T_EXEC));
	}
	for (size_t i = 0; !err && i < rows->queues.nr_queues; i++)
		err = charge(palette, rows->queues.queues[i]->is.pid, 0);
	for (size_t i = 0; !err && i < rows->queues.nvidia.nr_tsgs; i++)
		err = charge(palette, rows->queues.nvidia.tsgs[i].is.pid, 0);
	HASH_SORT(*palette, busiest_first);
	for (struct grtrace_palette *node = *palette; node; node = node->hh.next)
		node->rank = rank++;
	return err;
}

size_t grtrace_palette_rank(const struct grtrace_palette *palette, int64_t pid)
{
	const struct grtrace_palette *node;

	HASH_FIND(hh, palette, &pid, sizeof(pid), node);
	return node ? node->rank : 0;
}

uint32_t grtrace_palette_rgb(const struct grtrace_palette *palette, int64_t pid)
{
	if (pid == GRTRACE_UNKNOWN)
		return NO_OWNER_RGB;
	return colours[grtrace_palette_rank(palette, pid) % ARRAY_SIZE(colours)];
}

void grtrace_palette_free(struct grtrace_palette *palette)
{
	GRTRACE_HASH_FREE(palette);
}
