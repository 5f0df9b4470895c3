/* SPDX-License-Identifier: GPL-2.0 */
/* The page's style sheet and script, which are built into the program. */
#ifndef GRTRACE_OUTPUT_HTML_ASSETS_H
#define GRTRACE_OUTPUT_HTML_ASSETS_H

extern const char grtrace_page_style[];
extern const char grtrace_page_script[];
/* The script's SHA-256 in Base64. The page's policy lets no other script run. */
extern const char grtrace_page_script_hash[];

#endif
