// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/html/assets.h"

#include "common/embed.h"

GRTRACE_EMBED(grtrace_page_style, "analysis/output/html/page.css");
GRTRACE_EMBED(grtrace_page_script, "analysis/output/html/timeline.js");
GRTRACE_EMBED(grtrace_page_script_hash, "build/obj/timeline.js.sha256");
