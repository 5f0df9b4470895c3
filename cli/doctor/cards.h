/* SPDX-License-Identifier: GPL-2.0 */
/* The DRM devices in sysfs. */
#ifndef GRTRACE_CLI_DOCTOR_CARDS_H
#define GRTRACE_CLI_DOCTOR_CARDS_H

#include <limits.h>

/* Calls @fn with each one's folder, and returns how many there are. */
int grtrace_cards_walk(void (*fn)(const char *card));
/* The last name of where @link leads, in @buf; or empty. */
const char *grtrace_card_link(const char *card, const char *link, char buf[PATH_MAX]);
/* The device's name as the events give it, such as its PCI address. */
const char *grtrace_card_device(const char *card, char buf[PATH_MAX]);

#endif
