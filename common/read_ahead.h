/* SPDX-License-Identifier: GPL-2.0 */
/* Fills buffers on a second thread, while the calling thread uses the earlier ones. */
#ifndef GRTRACE_COMMON_READ_AHEAD_H
#define GRTRACE_COMMON_READ_AHEAD_H

#include <stdbool.h>

#define GRTRACE_READ_AHEAD_BUFFERS 4

struct grtrace_read_ahead {
	void *buffers[GRTRACE_READ_AHEAD_BUFFERS];
	/* Returns false with the last buffer. It must print nothing, and touch only its two
	 * arguments. */
	bool (*fill)(void *source, void *buffer);
	void *source;
	/* Gets each buffer in turn. Anything but 0 stops the reading. It may fork. */
	int (*use)(void *data, void *buffer);
	void *data;
};

/* Returns 0, or what stopped it. An input that fits in one buffer needs no thread. */
int grtrace_read_ahead_run(const struct grtrace_read_ahead *reading);

#endif
