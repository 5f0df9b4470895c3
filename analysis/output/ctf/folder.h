/* SPDX-License-Identifier: GPL-2.0 */
/* A CTF trace's folder, which changes only once all that is new has been written. */
#ifndef GRTRACE_OUTPUT_CTF_FOLDER_H
#define GRTRACE_OUTPUT_CTF_FOLDER_H

#include <stdbool.h>
#include <stdint.h>

#include "common/dest.h"
#include "common/draft.h"
#include "common/file.h"

struct grtrace_ctf_folder {
	/* Write there. */
	struct grtrace_fd_path path;

	struct grtrace_dest dest;
	struct grtrace_draft draft;
	/* The new trace, in the draft; and the folder that is there already, or -1. */
	int new_fd;
	int earlier_fd;
	/* If kernels are added to it, its metadata; else NULL. */
	char *metadata;
};

/*
 * A new trace replaces only an empty folder or an earlier export. With @adds_kernels, the folder
 * must be a trace of the run-time tracer, and is kept.
 */
int grtrace_ctf_folder_open(struct grtrace_ctf_folder *folder, const char *name, bool adds_kernels);
/* Keeps what was written unless @err is set, and returns that or its own failure. */
int grtrace_ctf_folder_close(struct grtrace_ctf_folder *folder, int err);

#endif
