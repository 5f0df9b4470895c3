// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/unreadable.h"

#include <errno.h>
#include <string.h>

#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"

#define TAR_MAGIC_AT 257

static const struct {
	const char *magic;
	const char *what;
} unreadable[] = {
	{ "\x1f\x8b", "compressed; unpack it with gunzip" },
	{ "\xfd\x37zXZ", "compressed; unpack it with unxz" },
	{ "\x28\xb5\x2f\xfd", "compressed; unpack it with unzstd" },
	{ "BZh", "compressed; unpack it with bunzip2" },
	{ "PK\x03\x04", "compressed; unpack it with unzip" },
	{ "\x04\x22\x4d\x18", "compressed; unpack it with unlz4" },
	{ "7z\xbc\xaf", "compressed; unpack it with '7z x'" },
	{ "PERFILE",
	  "perf's own data; make text of it with 'perf script --ns -F +pid --show-lost-events'" },
	{ "SQLite ",
	  "a database; make CSV of it with 'rocpd convert -i FILE --output-format csv', or run rocprofv3 with --output-format csv" },
};

bool grtrace_is_dat(const char *head)
{
	return grtrace_starts(head, GRTRACE_DAT_MAGIC);
}

bool grtrace_is_utf32(const char *head, size_t len)
{
	return len >= 4 && (!memcmp(head, "\xff\xfe\0\0", 4) || !memcmp(head, "\0\0\xfe\xff", 4));
}

const char *grtrace_unreadable(const char *head, size_t len)
{
	for (size_t i = 0; i < ARRAY_SIZE(unreadable); i++) {
		if (grtrace_starts(head, unreadable[i].magic))
			return unreadable[i].what;
	}
	/* The rest would pass for text with holes. */
	if (grtrace_is_utf32(head, len))
		return "UTF-32; save it as UTF-8";
	if (len > TAR_MAGIC_AT && !head[TAR_MAGIC_AT - 1] &&
	    grtrace_starts(head + TAR_MAGIC_AT, "ustar"))
		return "an archive; unpack it with 'tar -xf'";
	if (len >= 4 && !head[0] == !head[2] && !head[1] == !head[3] && !head[0] != !head[1])
		return "binary, or UTF-16 with no byte order mark; save it as UTF-8";
	return NULL;
}

int grtrace_refuse_unreadable(const char *name, const char *head)
{
	const char *what = grtrace_unreadable(head, strlen(head));

	return what ? grtrace_fail(EINVAL, "%s is %s", name, what) : 0;
}
