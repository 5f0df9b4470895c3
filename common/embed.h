/* SPDX-License-Identifier: GPL-2.0 */
#ifndef GRTRACE_COMMON_EMBED_H
#define GRTRACE_COMMON_EMBED_H

/* Defines the string @name as a file's text. mk/user.mk must list the file as a prerequisite. */
#define GRTRACE_EMBED(name, path)                                                          \
	__asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n" \
		".incbin \"" path "\"\n.byte 0\n.popsection")

#endif
