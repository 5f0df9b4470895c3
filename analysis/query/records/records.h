/* SPDX-License-Identifier: GPL-2.0 */
/* Describes each kind of record once: as text for people, and as named fields. */
#ifndef GRTRACE_QUERY_RECORDS_RECORDS_H
#define GRTRACE_QUERY_RECORDS_RECORDS_H

#include "analysis/model/table.h"
#include "analysis/session/records.h"

#define GRTRACE_RECORD_TEXT_MAX 4096

/* The detail of its row in the timeline. It may be in @buf. */
const char *grtrace_record_detail(const struct grtrace_session_record *record,
				  char buf[GRTRACE_RECORD_TEXT_MAX]);
/* What goes before the row's event to make the record's full name, such as "grtrace_". */
const char *grtrace_record_prefix(const struct grtrace_session_record *record);
/* Each is a text, a signed number, a count or an address. None is empty: -1 is unknown. */
struct grtrace_args grtrace_record_fields(const struct grtrace_session_record *record);

#endif
