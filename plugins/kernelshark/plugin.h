/* SPDX-License-Identifier: GPL-2.0 */
/* Between the plugin's C and its drawing, which KernelShark wants in C++. */
#ifndef GRTRACE_SHARK_PLUGIN_H
#define GRTRACE_SHARK_PLUGIN_H

#include <libkshark-model.h>
#include <libkshark-plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "plugins/kernelshark/picture.h"

/*
 * The rows of which one has this pid, and that one's index; or NULL. They last until the plugin is
 * closed on that stream.
 */
const struct grtrace_shark_rows *grtrace_shark_find_row(int stream_id, int pid, size_t *index);
/* The rows that are drawn in that stream, or NULL. */
const struct grtrace_shark_rows *grtrace_shark_rows_of(int stream_id);
/* What KernelShark adds to the stream's times, at the user's wish. */
int64_t grtrace_shark_offset_ns(int stream_id);
/* The entry of that record, or else the first at its time; or NULL. */
const struct kshark_entry *grtrace_shark_entry(const struct kshark_trace_histo *histo,
					       int stream_id, const struct grtrace_shark_rows *rows,
					       const struct grtrace_record_key *record);

/* A kshark_plugin_draw_handler_func. */
void grtrace_shark_draw(struct kshark_cpp_argv *argv, int stream_id, int pid, int action);

#ifdef __cplusplus
}
#endif

#endif
