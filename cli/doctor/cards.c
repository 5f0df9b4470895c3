// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor/cards.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/names.h"

int grtrace_cards_walk(void (*fn)(const char *card))
{
	glob_t cards = { 0 };
	int count = 0;

	glob("/sys/class/drm/card[0-9]*", 0, NULL, &cards);
	for (size_t i = 0; i < cards.gl_pathc; i++) {
		/* card0-DP-1 is a connector. */
		if (strchr(cards.gl_pathv[i], '-'))
			continue;
		fn(cards.gl_pathv[i]);
		count++;
	}
	globfree(&cards);
	return count;
}

const char *grtrace_card_link(const char *card, const char *link, char buf[PATH_MAX])
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", card, link);
	return realpath(path, buf) ? basename(buf) : "";
}

const char *grtrace_card_device(const char *card, char buf[PATH_MAX])
{
	const char *name = grtrace_card_link(card, "device", buf);

	/* On Linux 5.10, virtio-gpu's card belongs to the virtio device below the PCI device. */
	return grtrace_starts(name, "virtio") ? grtrace_card_link(card, "device/..", buf) : name;
}
