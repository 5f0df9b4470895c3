// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/dat/block.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

/* Zeros after a block, for a reader that takes a header before it checks a length. */
#define SLACK 32

uint64_t grtrace_dat_number(const struct grtrace_dat_file *file, const void *bytes, int size)
{
	const unsigned char *byte = bytes;
	uint64_t value = 0;

	for (int i = 0; i < size; i++)
		value |= (uint64_t)byte[i] << 8 * (file->big_endian ? size - 1 - i : i);
	return value;
}

static bool resize(struct grtrace_dat_block *block, size_t size)
{
	if (size > GRTRACE_DAT_BLOCK_MAX)
		return false;
	if (size + SLACK > block->room) {
		free(block->bytes);
		block->bytes = malloc(size + SLACK);
		block->room = block->bytes ? size + SLACK : 0;
		if (!block->bytes)
			return false;
	}
	memset(block->bytes + size, 0, SLACK);
	return true;
}

bool grtrace_dat_read(const struct grtrace_dat_file *file, int64_t offset, size_t size,
		      struct grtrace_dat_block *block)
{
	bool ok = (int64_t)size <= file->size - offset && resize(block, size) &&
		  pread(file->fd, block->bytes, size, offset) == (ssize_t)size;

	block->size = ok ? size : 0;
	return ok;
}

static bool inflate_into(const struct grtrace_dat_file *file, struct grtrace_dat_unpacker *unpacker,
			 char *to, size_t size)
{
	const struct grtrace_dat_block *packed = &unpacker->packed;
	uLongf len = size;

	if (file->zlib)
		return uncompress((Bytef *)to, &len, (Bytef *)packed->bytes, packed->size) ==
			       Z_OK &&
		       len == size;
	if (!unpacker->zstd)
		unpacker->zstd = ZSTD_createDCtx();
	return unpacker->zstd &&
	       ZSTD_decompressDCtx(unpacker->zstd, to, size, packed->bytes, packed->size) == size;
}

bool grtrace_dat_unpack(const struct grtrace_dat_file *file, struct grtrace_dat_unpacker *unpacker,
			int64_t *offset, struct grtrace_dat_block *block)
{
	bool has_head = *offset <= file->size - 8 &&
			pread(file->fd, unpacker->head, 8, *offset) == 8;
	size_t packed_size = has_head ? grtrace_dat_number(file, unpacker->head, 4) : 0;
	size_t size = has_head ? grtrace_dat_number(file, unpacker->head + 4, 4) : 0;
	/* Neither method shrinks anything more than that. */
	bool ok = size / 65536 < packed_size &&
		  grtrace_dat_read(file, *offset + 8, packed_size, &unpacker->packed) &&
		  resize(block, size) && inflate_into(file, unpacker, block->bytes, size);

	*offset += 8 + (int64_t)packed_size;
	block->size = ok ? size : 0;
	return ok;
}

void grtrace_dat_unpacker_free(struct grtrace_dat_unpacker *unpacker)
{
	free(unpacker->packed.bytes);
	ZSTD_freeDCtx(unpacker->zstd);
}

static bool take_bytes(struct grtrace_dat_cursor *cursor, void *to, size_t size)
{
	cursor->bad |= (int64_t)size > cursor->end - cursor->at;
	if (cursor->bad)
		return false;
	if (cursor->block)
		memcpy(to, cursor->block->bytes + cursor->at, size);
	else
		cursor->bad = pread(cursor->file->fd, to, size, cursor->at) != (ssize_t)size;
	cursor->at += (int64_t)size;
	return !cursor->bad;
}

uint64_t grtrace_dat_take(struct grtrace_dat_cursor *cursor, int size)
{
	char bytes[8];

	return take_bytes(cursor, bytes, size) ? grtrace_dat_number(cursor->file, bytes, size) : 0;
}

const char *grtrace_dat_take_word(struct grtrace_dat_cursor *cursor, char *buf, size_t size)
{
	size_t len = 0;
	char c;

	for (int count = 0; (c = (char)grtrace_dat_take(cursor, 1)); count++) {
		cursor->bad |= count > NAME_MAX;
		if (len < size - 1)
			buf[len++] = c;
	}
	buf[len] = '\0';
	return buf;
}

struct grtrace_dat_cursor grtrace_dat_take_part(struct grtrace_dat_cursor *cursor, int size)
{
	uint64_t len = grtrace_dat_take(cursor, size);
	struct grtrace_dat_cursor part;

	cursor->bad |= len > (uint64_t)(cursor->end - cursor->at);
	part = *cursor;
	cursor->at += cursor->bad ? 0 : (int64_t)len;
	part.end = cursor->at;
	return part;
}

char *grtrace_dat_take_text(struct grtrace_dat_cursor *cursor, int size)
{
	struct grtrace_dat_cursor part = grtrace_dat_take_part(cursor, size);
	size_t len = part.end - part.at;
	char *text = len <= GRTRACE_DAT_BLOCK_MAX ? calloc(1, len + 1) : NULL;

	if (text && take_bytes(&part, text, len))
		return text;
	cursor->bad = true;
	free(text);
	return NULL;
}
