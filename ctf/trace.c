// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/macros.h"
#include "ctf/trace.h"

static const char metadata[] = {
#include "metadata.inc"
};

static int join(char path[PATH_MAX], const char *folder, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX ? 0 : -ENAMETOOLONG;
}

int grtrace_ctf_metadata_write(const char *folder, const char *environment)
{
	const char *rest = strstr(metadata, "\tgrtrace_schema = ");
	char path[PATH_MAX];
	int err = join(path, folder, "metadata");
	FILE *file;

	if (!err)
		err = grtrace_ctf_file_create(folder, "metadata");
	if (err)
		return err;
	file = fopen(path, "we");
	if (!file)
		return -errno;
	if (fprintf(file, "%.*s%s%s", (int)(rest - metadata), metadata, environment, rest) < 0)
		err = -errno;
	if (fclose(file) && !err)
		err = -errno;
	if (err)
		unlink(path);
	return err;
}

int grtrace_ctf_stream_open(struct grtrace_ctf_stream **stream, const struct grtrace_ctf_type *type,
			    const char *folder, const char *name)
{
	struct {
		struct grtrace_ctf_stream stream;
		struct grtrace_ctf_packet packet;
	} * both;
	int err;

	*stream = NULL;
	if (strlen(name) >= GRTRACE_CTF_NAME_BYTES)
		return -ENAMETOOLONG;
	err = grtrace_ctf_file_create(folder, name);
	if (err)
		return err;
	both = calloc(1, sizeof(*both));
	if (!both)
		return -ENOMEM;
	strcpy(both->packet.name, name);
	grtrace_ctf_stream_init(&both->stream, type, folder, &both->packet);
	*stream = &both->stream;
	return 0;
}

int grtrace_ctf_stream_open_next(struct grtrace_ctf_stream **stream,
				 const struct grtrace_ctf_type *type, const char *folder,
				 const char *prefix)
{
	char name[2 * GRTRACE_CTF_NAME_BYTES];
	int err = -EEXIST;

	for (unsigned int n = 0; err == -EEXIST; n++) {
		snprintf(name, sizeof(name), "%s_%u", prefix, n);
		err = grtrace_ctf_stream_open(stream, type, folder, name);
	}
	return err;
}

int grtrace_ctf_stream_close(struct grtrace_ctf_stream *stream)
{
	int err = stream ? grtrace_ctf_stream_flush(stream) : 0;

	free(stream);
	return err;
}

int grtrace_ctf_metrics_write(const char *folder, uint64_t time_ns, const char *const *names,
			      size_t count)
{
	struct grtrace_ctf_stream *stream;
	char path[PATH_MAX];
	int err = join(path, folder, GRTRACE_CTF_METRICS);

	if (err)
		return err;
	unlink(path);
	err = grtrace_ctf_stream_open(&stream, &grtrace_ctf_rocm, folder, GRTRACE_CTF_METRICS);
	if (err)
		return err;
	grtrace_ctf_emit(stream, time_ns, rocm, metrics_table, count, names);
	return grtrace_ctf_stream_close(stream);
}
