// SPDX-License-Identifier: GPL-2.0
/* The linker puts these in the place of two functions that would take nearly all of the time. */
#include <sys/param.h>

#include "common/spill.h"

#define SPILL_BYTES ((size_t)64 << 10)

struct grtrace_spill *__real_grtrace_spill_new(size_t memory, size_t record_max,
					       grtrace_tie_fn tie);
struct grtrace_spill *__wrap_grtrace_spill_new(size_t memory, size_t record_max,
					       grtrace_tie_fn tie);
void *__wrap_btf__parse_raw(const char *path);

/* ASan is slow to allocate megabytes. With less, a small input also reaches the temporary file. */
struct grtrace_spill *__wrap_grtrace_spill_new(size_t memory, size_t record_max, grtrace_tie_fn tie)
{
	return __real_grtrace_spill_new(MIN(memory, SPILL_BYTES), record_max, tie);
}

/* The running kernel has no BTF. */
void *__wrap_btf__parse_raw(const char *path)
{
	return NULL;
}
