// SPDX-License-Identifier: GPL-2.0
/* These events are rare, so they are read from their printed text, whatever the file's format. */
#include "analysis/read/amdkfd.h"

#include <string.h>

#include "analysis/read/scan.h"
#include "common/macros.h"

static const struct kind {
	const char *name;
	enum grtrace_amdkfd_step step;
} kinds[] = {
	{ "kfd_evict_process_worker_start", GRTRACE_AMDKFD_OTHER },
	{ "kfd_evict_process_worker_end", GRTRACE_AMDKFD_EVICT_END },
	{ "kfd_restore_process_worker_start", GRTRACE_AMDKFD_RESTORE_START },
	{ "kfd_restore_process_worker_end", GRTRACE_AMDKFD_RESTORE_END },
	{ "kfd_kgd2kfd_schedule_evict_and_restore_process", GRTRACE_AMDKFD_OTHER },
	{ "kfd_map_memory_to_gpu_start", GRTRACE_AMDKFD_OTHER },
	{ "kfd_map_memory_to_gpu_end", GRTRACE_AMDKFD_OTHER },
};

static const struct kind *find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (!strcmp(name, kinds[i].name))
			return &kinds[i];
	}
	return NULL;
}

bool grtrace_amdkfd_is_name(const char *name)
{
	return find(name);
}

/* The driver writes blanks around some of its equals signs. */
static const char *value_of(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	if (!at)
		return NULL;
	at = scan_blanks(at + strlen(key));
	return *at == '=' ? scan_blanks(at + 1) : NULL;
}

static int64_t id_of(const char *text, const char *key)
{
	int64_t id = 0;
	const char *end = scan_decimal(value_of(text, key), &id);

	return end && strchr(", \t", *end) && id > 0 && id <= INT32_MAX ? id : GRTRACE_UNKNOWN;
}

bool grtrace_amdkfd_read(struct grtrace_amdkfd_record *record, const struct grtrace_event *event)
{
	const char *status;
	char text[256];

	event->print(event, text, sizeof(text));
	status = value_of(text, "StatusMsg");
	*record = (struct grtrace_amdkfd_record){ find(event->name)->step, id_of(text, "pid"),
						  id_of(text, "pasid"),
						  scan_word(status, "Success") };
	if (record->pid == GRTRACE_UNKNOWN && record->pasid == GRTRACE_UNKNOWN)
		return false;
	if (record->step != GRTRACE_AMDKFD_EVICT_END && record->step != GRTRACE_AMDKFD_RESTORE_END)
		return true;
	return record->succeeded || scan_word(status, "Failed") || scan_word(status, "Rescheduled");
}
