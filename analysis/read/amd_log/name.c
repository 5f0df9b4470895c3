// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/amd_log/name.h"

#include "analysis/read/amd_log/head.h"
#include "analysis/read/bytes.h"
#include "analysis/read/scan.h"
#include "grtrace_abi.h"

#define STEM "amd_log"
/* Smaller numbers are more often those of runs, ranks and devices. */
#define LIKELY_PID_MIN 300

/* A year, or YYMMDD. */
static bool is_date(int64_t number)
{
	int64_t year = number / 10000, month = number / 100 % 100, day = number % 100;

	if (number >= 2019 && number <= 2049)
		return true;
	return year >= 19 && year <= 49 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

int64_t grtrace_log_pid_of_path(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *mark = strrchr(name, '_'), *end;
	int64_t pid = 0;

	if (!mark || mark == name || mark[1] < '1' || mark[1] > '9')
		return GRTRACE_UNKNOWN;
	end = scan_decimal(mark + 1, &pid);
	if (end != path + grtrace_unpacked_len(path) || pid > GRTRACE_LOG_PID_MAX)
		return GRTRACE_UNKNOWN;
	/* The name that our own captures ask for. */
	if (scan_word(name, STEM) == mark)
		return pid;
	if (scan_is_digit(mark[-1]) || pid < LIKELY_PID_MIN || is_date(pid))
		return GRTRACE_UNKNOWN;
	return pid;
}
