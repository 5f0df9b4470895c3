/* SPDX-License-Identifier: GPL-2.0 */
/* A KFD event for people: the plugin's text, and the timeline's. */
#ifndef GRTRACE_QUERY_RECORDS_KFD_TEXT_H
#define GRTRACE_QUERY_RECORDS_KFD_TEXT_H

#include "analysis/read/kfd.h"

/* Into GRTRACE_KFD_TEXT_MAX bytes. What is unknown is left out, and names are escaped. */
void grtrace_kfd_describe(char *buf, enum grtrace_kfd_event event,
			  const struct grtrace_kfd_record *record);

#endif
