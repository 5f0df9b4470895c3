/* SPDX-License-Identifier: GPL-2.0 */
/* The traced process and its streams. All of this is safe in a signal handler, and keeps errno. */
#ifndef GRTRACE_ROCM_PROCESS_H
#define GRTRACE_ROCM_PROCESS_H

#include <time.h>

#include "ctf/stream.h"

enum grtrace_api { GRTRACE_HIP, GRTRACE_HSA, GRTRACE_KFD, GRTRACE_APIS };

struct grtrace_output {
	struct grtrace_ctf_stream stream;
	/* If not, nobody could save its packet after a death, so each span is flushed. */
	bool is_spooled;
};

struct grtrace_process {
	/* Differs from that of every ancestor; 0 until the first traced call. */
	unsigned int generation;
	uint32_t pid;
	/* The next N of PID_hip_api_N, PID_hsa_api_N, and the activity streams. */
	unsigned int next_call_stream[2], next_activity_stream[2];
	/* The HIP and HSA streams of threads that have ended. */
	struct grtrace_output *spare[2][64];
	/* How many threads are in fork(), and how many look through the loaded objects. */
	int forks, scans;
};

extern struct grtrace_process *grtrace_process;
extern unsigned int grtrace_traced_apis;
/* When the program, or the one that it was forked from, loaded the tracer. */
extern uint64_t grtrace_loaded_ns;

/* Reads the environment, once. Other libraries' constructors can call us before ours has run. */
void grtrace_process_configure(void);

static inline bool grtrace_is_traced(enum grtrace_api api)
{
	if (__builtin_expect(!grtrace_process, 0))
		grtrace_process_configure();
	return grtrace_traced_apis >> api & 1;
}

/* Sets the generation and the pid, in a new process. */
void grtrace_process_start(void);

/*
 * Zeroed memory that the child of a fork finds zeroed again, even after a raw clone(), which runs
 * no atfork handler. It is made on the first call and kept in *SLOT. NULL if there is no memory.
 */
void *grtrace_process_memory(void **slot, size_t size);

/* Opens PID_KIND_N, or with a TID PID_KIND_TID_N; NULL if there is no memory. */
struct grtrace_output *grtrace_output_open(const char *kind, uint32_t tid, unsigned int *next);
void grtrace_output_close(struct grtrace_output *output);

static inline void grtrace_output_settle(struct grtrace_output *output)
{
	if (!output->is_spooled)
		grtrace_ctf_stream_flush(&output->stream);
}

static inline uint64_t grtrace_now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

#endif
