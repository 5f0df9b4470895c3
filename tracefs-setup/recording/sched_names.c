// SPDX-License-Identifier: GPL-2.0
#include "tracefs-setup/recording/sched_names.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"
#include "grtrace_abi.h"

#define TABLE "saved_cmdlines"
#define NEW_TABLE "names"

struct grtrace_sched_name {
	int32_t tid;
	int64_t time_ns;
	char comm[GRTRACE_COMM_LEN];
	UT_hash_handle hh;
};

void grtrace_sched_names_open(struct grtrace_sched_names *names, int parts_fd)
{
	static const char file[] = "events/sched/sched_switch/format";

	*names = (struct grtrace_sched_names){
		.id = grtrace_format_number(parts_fd, file, "", "ID:"),
		.comm_offset =
			grtrace_format_number(parts_fd, file, "char prev_comm[16]", "offset:"),
	};
}

void grtrace_sched_names_want(struct grtrace_sched_names *names,
			      const struct grtrace_unpacker *record)
{
	int32_t tid = grtrace_unpacker_head(record).tid;

	if (tid > 0)
		(void)grtrace_hash_get(names->threads, tid, &tid, sizeof(tid));
}

/* The thread that is switched out writes the event. */
void grtrace_sched_names_learn(struct grtrace_sched_names *names,
			       const struct grtrace_unpacker *record)
{
	struct grtrace_record_head head = grtrace_unpacker_head(record);
	struct grtrace_sched_name *name;

	if (head.id != names->id || names->comm_offset < 0 ||
	    (size_t)names->comm_offset + GRTRACE_COMM_LEN > record->size)
		return;
	name = grtrace_hash_find(names->threads, &head.tid, sizeof(head.tid));
	if (!name || name->time_ns > record->time_ns)
		return;
	name->time_ns = record->time_ns;
	memcpy(name->comm, record->data + names->comm_offset, GRTRACE_COMM_LEN - 1);
}

/* libtraceevent gives up at a line that it cannot parse; see copy_names() in parts.c. */
static void put_name(FILE *out, struct grtrace_sched_name *name)
{
	size_t len;

	for (char *at = name->comm; (at = strchr(at, '\n'));)
		*at = '?';
	len = strlen(name->comm);
	if (len)
		fprintf(out, "%d %s%s\n", name->tid, name->comm,
			isspace((unsigned char)name->comm[len - 1]) ? "?" : "");
}

static FILE *open_table(int parts_fd, const char *name, int flags, const char *mode)
{
	int fd = openat(parts_fd, name, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, mode);

	if (!file && fd >= 0)
		close(fd);
	return file;
}

static void copy_and_add(struct grtrace_sched_names *names, FILE *in, FILE *out)
{
	struct grtrace_sched_name *name;
	char line[128];

	while (fgets(line, sizeof(line), in)) {
		int32_t tid = (int32_t)strtol(line, NULL, 10);

		name = grtrace_hash_find(names->threads, &tid, sizeof(tid));
		if (name)
			name->comm[0] = '\0';
		fputs(line, out);
	}
	for (name = names->threads; name; name = name->hh.next)
		put_name(out, name);
}

void grtrace_sched_names_close(struct grtrace_sched_names *names, int parts_fd)
{
	FILE *in = open_table(parts_fd, TABLE, O_RDONLY, "r"), *out;

	unlinkat(parts_fd, NEW_TABLE, 0);
	out = in ? open_table(parts_fd, NEW_TABLE, O_WRONLY | O_CREAT | O_EXCL, "w") : NULL;
	if (out) {
		bool failed;

		copy_and_add(names, in, out);
		failed = ferror(in) || ferror(out);
		if (!fclose(out) && !failed)
			renameat(parts_fd, NEW_TABLE, parts_fd, TABLE);
	}
	if (in)
		fclose(in);
	GRTRACE_HASH_FREE(names->threads);
}
