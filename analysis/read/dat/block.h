/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of a trace.dat, plain or compressed. Nothing here trusts a size, or says anything. */
#ifndef GRTRACE_READ_DAT_BLOCK_H
#define GRTRACE_READ_DAT_BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* No page, chunk or section comes near this. The largest is kallsyms, at a tenth of it. */
#define GRTRACE_DAT_BLOCK_MAX (256 << 20)

struct grtrace_dat_file {
	int fd;
	int64_t size;
	bool big_endian;
	/* Otherwise what is compressed is zstd. */
	bool zlib;
};

uint64_t grtrace_dat_number(const struct grtrace_dat_file *file, const void *bytes, int size);

/* Memory that is used again and again. The caller frees it. */
struct grtrace_dat_block {
	char *bytes;
	size_t size;
	size_t room;
};

/* Both return false, and empty the block, if the file is damaged or there is no memory. */
bool grtrace_dat_read(const struct grtrace_dat_file *file, int64_t offset, size_t size,
		      struct grtrace_dat_block *block);

/* Zero it to begin with. */
struct grtrace_dat_unpacker {
	/* The latest block as the file has it: its two sizes, and its data. */
	char head[8];
	struct grtrace_dat_block packed;
	void *zstd;
};

/* Reads the compressed block at @offset. That moves on, even on failure, and maybe past the end. */
bool grtrace_dat_unpack(const struct grtrace_dat_file *file, struct grtrace_dat_unpacker *unpacker,
			int64_t *offset, struct grtrace_dat_block *block);
void grtrace_dat_unpacker_free(struct grtrace_dat_unpacker *unpacker);

/* A place in the file, or in a block of it. Once it is bad it stays so, and gives only zeros. */
struct grtrace_dat_cursor {
	const struct grtrace_dat_file *file;
	const struct grtrace_dat_block *block;
	int64_t at;
	int64_t end;
	bool bad;
};

uint64_t grtrace_dat_take(struct grtrace_dat_cursor *cursor, int size);
/* A terminated text, of which @buf gets the start. Returns @buf. */
const char *grtrace_dat_take_word(struct grtrace_dat_cursor *cursor, char *buf, size_t size);
/* A length of @size bytes, and then as many: returns a cursor over those. */
struct grtrace_dat_cursor grtrace_dat_take_part(struct grtrace_dat_cursor *cursor, int size);
/* The same as a terminated text, which the caller frees; NULL if the cursor is now bad. */
char *grtrace_dat_take_text(struct grtrace_dat_cursor *cursor, int size);

#endif
