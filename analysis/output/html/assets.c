// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/assets.h"

/* mk/user.mk lists these files as this one's prerequisites. */
#define EMBED(name, path)                                                                  \
	__asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n" \
		".incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(grtrace_page_style, "analysis/output/html/page.css");
EMBED(grtrace_page_script, "analysis/output/html/timeline.js");
EMBED(grtrace_page_script_hash, "build/obj/timeline.js.sha256");
