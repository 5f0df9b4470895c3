// SPDX-License-Identifier: GPL-2.0
/*
 * CUPTI can record NVTX too, but only once CUDA has started, and a program's outermost ranges begin
 * before that. The numbers and layouts here are those of NVTX 3, which only ever adds to them.
 */
#include "plugins/cuda/nvtx.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "ctf/tracer/old_glibc.h"
#include "ctf/tracer/output.h"

#define NAME_BYTES 2048

enum { CALLBACKS_TABLE = 1, CORE_MODULE = 1, DOMAINS_MODULE = 5 };
enum { ASCII = 1, WIDE, REGISTERED };

struct attributes {
	uint32_t unused[8];
	int32_t text_type;
	const void *text;
};

struct callbacks_table {
	size_t size;
	int (*get_functions)(int module, void ****slots, unsigned int *count);
};

/* Each domain has its own stack of ranges in a thread. One list holds them all, newest first. */
struct pushed {
	struct pushed *older;
	const char *domain;
	uint64_t id;
	int level;
};

static struct {
	pthread_mutex_t lock;
	struct grtrace_output *output;
	unsigned int next_stream;
	uint32_t pid;
	/* Ids count up from the time of the start or the fork. So a parent's ids are lower. */
	uint64_t first_id, last_id;
	/* A tsearch() tree. The handle of a domain or of a registered string is its text here. */
	void *texts;
} nvtx = { .lock = PTHREAD_MUTEX_INITIALIZER };

static __thread struct pushed *newest;
static __thread uint32_t tid;

static void lock(void)
{
	pthread_mutex_lock(&nvtx.lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&nvtx.lock);
}

#define EMIT(event, ...)                                                                        \
	do {                                                                                    \
		lock();                                                                         \
		tid = tid ?: grtrace_gettid();                                                  \
		nvtx.output = nvtx.output ?:                                                    \
					    grtrace_output_open("cuda_nvtx", 0, &nvtx.next_stream);   \
		if (nvtx.output) {                                                              \
			grtrace_ctf_emit(&nvtx.output->stream, grtrace_now_ns(CLOCK_MONOTONIC), \
					 rocm, event, nvtx.pid, __VA_ARGS__);                   \
			grtrace_output_settle(nvtx.output);                                     \
		}                                                                               \
		unlock();                                                                       \
	} while (0)

/* The C library's conversion would depend on the program's locale. */
static char *put_utf8(char *at, uint32_t code)
{
	int more = (code > 0x7f) + (code > 0x7ff) + (code > 0xffff);

	*at++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
	while (more--)
		*at++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return at;
}

/* Writes NAME, or DOMAIN:NAME, cut to fit. */
static char *name_of(char name[NAME_BYTES], const char *domain, int type, const void *text)
{
	char *at = name, *end = name + NAME_BYTES - 4;

	if (domain && *domain)
		at = stpcpy(mempcpy(at, domain, strnlen(domain, NAME_BYTES / 2)), ":");
	if (text && (type == ASCII || type == REGISTERED))
		at = mempcpy(at, text, strnlen(text, end - at));
	for (const wchar_t *wide = text; type == WIDE && wide && *wide && at < end; wide++)
		at = put_utf8(at, *wide);
	*at = '\0';
	return name;
}

static void mark(const char *domain, int type, const void *text)
{
	char name[NAME_BYTES];

	EMIT(mark, tid, name_of(name, domain, type, text));
}

static uint64_t start(const char *domain, int type, const void *text)
{
	uint64_t id = __atomic_add_fetch(&nvtx.last_id, 1, __ATOMIC_RELAXED);
	char name[NAME_BYTES];

	EMIT(range_begin, tid, id, name_of(name, domain, type, text));
	return id;
}

static void end(uint64_t id)
{
	if (id > nvtx.first_id)
		EMIT(range_end, id);
}

static struct pushed **top_of(const char *domain)
{
	struct pushed **link = &newest;

	while (*link && (*link)->domain != domain)
		link = &(*link)->older;
	return link;
}

/* Both push and pop return the range's level, counted from 0, or a negative number. */
static int push(const char *domain, int type, const void *text)
{
	const struct pushed *outer = *top_of(domain);
	struct pushed *range = malloc(sizeof(*range));

	if (!range)
		return -1;
	*range = (struct pushed){ newest, domain, start(domain, type, text),
				  outer ? outer->level + 1 : 0 };
	newest = range;
	return range->level;
}

static int pop_in(const char *domain)
{
	struct pushed **link = top_of(domain), *range = *link;
	int level;

	if (!range)
		return -1;
	end(range->id);
	level = range->level;
	*link = range->older;
	free(range);
	return level;
}

static int pop(void)
{
	return pop_in(NULL);
}

static void end_in(const char *domain, uint64_t id)
{
	end(id);
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Equal texts get the same handle, which lasts for as long as the process. */
static const char *keep(int type, const void *text)
{
	char name[NAME_BYTES], *copy = strdup(name_of(name, NULL, type, text)), *kept;
	char **node;

	lock();
	node = copy ? tsearch(copy, &nvtx.texts, compare_texts) : NULL;
	kept = node ? *node : NULL;
	unlock();
	if (kept != copy)
		free(copy);
	return kept;
}

static const char *create_ascii(const char *text)
{
	return keep(ASCII, text);
}

static const char *create_wide(const wchar_t *text)
{
	return keep(WIDE, text);
}

static const char *register_ascii(const char *domain, const char *text)
{
	return keep(ASCII, text);
}

static const char *register_wide(const char *domain, const wchar_t *text)
{
	return keep(WIDE, text);
}

/* NVTX has these four forms of each function that takes a name. */
#define FORMS(type, action)                                                                      \
	static type action##_in(const char *domain, const struct attributes *event)              \
	{                                                                                        \
		return action(domain, event ? event->text_type : 0, event ? event->text : NULL); \
	}                                                                                        \
	static type action##_ex(const struct attributes *event)                                  \
	{                                                                                        \
		return action##_in(NULL, event);                                                 \
	}                                                                                        \
	static type action##_ascii(const char *text)                                             \
	{                                                                                        \
		return action(NULL, ASCII, text);                                                \
	}                                                                                        \
	static type action##_wide(const wchar_t *text)                                           \
	{                                                                                        \
		return action(NULL, WIDE, text);                                                 \
	}

FORMS(void, mark)
FORMS(uint64_t, start)
FORMS(int, push)

/* NVTX makes the functions that are left out do nothing. */
static bool fill(const struct callbacks_table *table, int module, void *const *functions,
		 size_t count)
{
	unsigned int nr_slots;
	void ***slots;

	if (!table || !table->get_functions(module, &slots, &nr_slots))
		return false;
	for (size_t i = 0; i < count && i < nr_slots; i++) {
		if (functions[i] && slots[i])
			*slots[i] = functions[i];
	}
	return true;
}

bool grtrace_nvtx_connect(const void *(*get_export_table)(uint32_t id))
{
	/* clang-format off */
	static void *const core[] = {
		[1] = mark_ex, mark_ascii, mark_wide, start_ex, start_ascii, start_wide, end,
		push_ex, push_ascii, push_wide, pop,
	};
	static void *const domains[] = {
		[1] = mark_in, start_in, end_in, push_in, pop_in,
		[10] = register_ascii, register_wide, create_ascii, create_wide,
	};
	/* clang-format on */
	const struct callbacks_table *table = get_export_table(CALLBACKS_TABLE);

	/* NVTX 1 has no domains. */
	fill(table, DOMAINS_MODULE, domains, ARRAY_SIZE(domains));
	return fill(table, CORE_MODULE, core, ARRAY_SIZE(core));
}

/* A forked child writes a stream of its own. */
static void start_process(void)
{
	nvtx.output = NULL;
	nvtx.pid = getpid();
	nvtx.first_id = nvtx.last_id = grtrace_now_ns(CLOCK_MONOTONIC);
	tid = 0;
	unlock();
}

void grtrace_nvtx_start(void)
{
	lock();
	start_process();
	pthread_atfork(lock, unlock, start_process);
}
