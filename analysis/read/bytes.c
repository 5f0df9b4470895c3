// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/bytes.h"

#include <archive.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/macros.h"

#define CHUNK GRTRACE_BYTES_CHUNK
#define GZIP_ONLY (MAX_WBITS + 16)

/* zlib reads gzip, because libarchive does not check gzip's CRC or length. */
static const struct grtrace_compression {
	const char *magic;
	const char *name;
	const char *suffix;
	int (*support)(struct archive *archive);
} compressions[] = {
	{ "\x1f\x8b", "gzip", ".gz", NULL },
	{ "\xfd\x37zXZ", "xz", ".xz", archive_read_support_filter_xz },
	{ "\x28\xb5\x2f\xfd", "zstd", ".zst", archive_read_support_filter_zstd },
	/* pzstd begins with a skippable frame. */
	{ "\x50\x2a\x4d\x18", "zstd", ".zst", archive_read_support_filter_zstd },
	{ "BZh", "bzip2", ".bz2", archive_read_support_filter_bzip2 },
	{ "\x04\x22\x4d\x18", "lz4", ".lz4", archive_read_support_filter_lz4 },
};

size_t grtrace_unpacked_len(const char *path)
{
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(compressions); i++) {
		if (!strcmp(dot, compressions[i].suffix))
			return dot - path;
	}
	return strlen(path);
}

/* Of several compressed copies, the first in the table is the one that counts. */
bool grtrace_is_packed_twin(const char *path)
{
	int len = (int)grtrace_unpacked_len(path);

	for (size_t i = 0; path[len] && strcmp(path + len, compressions[i].suffix) != 0; i++) {
		if (grtrace_file_exists("%.*s%s", len, path, compressions[i].suffix))
			return true;
	}
	return path[len] && grtrace_file_exists("%.*s", len, path);
}

void grtrace_bytes_fail(struct grtrace_bytes *bytes, int err, const char *fmt, ...)
{
	va_list args;

	if (bytes->err)
		return;
	bytes->err = err > 0 ? -err : -EIO;
	va_start(args, fmt);
	vsnprintf(bytes->why, sizeof(bytes->why), fmt, args);
	va_end(args);
}

static size_t fail_read(struct grtrace_bytes *bytes, int err)
{
	grtrace_bytes_fail(bytes, err, "cannot be read: %s", strerror(err));
	return 0;
}

static size_t fail_packed(struct grtrace_bytes *bytes, const char *how)
{
	const char *name = bytes->compression->name;

	grtrace_bytes_fail(bytes, EINVAL,
			   "is %s that is %s; copy it again, or give what '%s -dc' makes of it",
			   name, how, name);
	return 0;
}

void grtrace_bytes_attach(struct grtrace_bytes *bytes, FILE *in, const char *name)
{
	struct stat st;

	*bytes = (struct grtrace_bytes){ .name = name, .in = in };
	if (!fstat(fileno(in), &st) && S_ISREG(st.st_mode))
		bytes->size = st.st_size;
}

static size_t read_raw(struct grtrace_bytes *bytes, char *to, size_t room)
{
	size_t len = bytes->err || feof(bytes->in) ? 0 : fread(to, 1, room, bytes->in);

	if (ferror(bytes->in))
		fail_read(bytes, errno);
	bytes->taken += (int64_t)len;
	return len;
}

/* Gives a decompressor its next bytes. */
static la_ssize_t read_packed(struct archive *archive, void *data, const void **packed)
{
	struct grtrace_bytes *bytes = data;
	size_t len = bytes->packed_len ? bytes->packed_len : read_raw(bytes, bytes->packed, CHUNK);

	bytes->packed_len = 0;
	*packed = bytes->packed;
	return (la_ssize_t)len;
}

/* gzread() would silently ignore a damaged member that follows a good one. */
static size_t read_gzip(struct grtrace_bytes *bytes, char *to, size_t room)
{
	z_stream *zip = &bytes->zip;

	zip->next_out = (Bytef *)to;
	zip->avail_out = room;
	while (zip->avail_out && !bytes->err) {
		const void *packed;
		int result;

		if (!zip->avail_in) {
			zip->avail_in = read_packed(NULL, bytes, &packed);
			zip->next_in = (Bytef *)packed;
		}
		if (!zip->avail_in && !bytes->in_member)
			break;
		result = inflate(zip, Z_NO_FLUSH);
		bytes->in_member = result != Z_STREAM_END;
		if (result == Z_STREAM_END)
			inflateReset(zip);
		else if (result != Z_OK)
			fail_packed(bytes, result == Z_BUF_ERROR ? "cut short" : "damaged");
	}
	return room - zip->avail_out;
}

static size_t read_filtered(struct grtrace_bytes *bytes, char *to, size_t room)
{
	bool is_empty = archive_format(bytes->archive) == ARCHIVE_FORMAT_EMPTY;
	la_ssize_t len = is_empty || bytes->err ? 0 : archive_read_data(bytes->archive, to, room);

	/* The library stops without an error at a later stream whose header is damaged. */
	if (len < 0 || (!len && (archive_filter_bytes(bytes->archive, -1) != bytes->taken ||
				 read_raw(bytes, to, 1))))
		return fail_packed(bytes, "cut short or damaged");
	return len;
}

static size_t read_unpacked(struct grtrace_bytes *bytes, char *to, size_t room)
{
	if (!bytes->compression)
		return read_raw(bytes, to, room);
	return bytes->archive ? read_filtered(bytes, to, room) : read_gzip(bytes, to, room);
}

static size_t read_decoded(struct grtrace_bytes *bytes, char *to)
{
	char *from = bytes->wide;
	size_t room = CHUNK;

	if (!from)
		return read_unpacked(bytes, to, room);
	if (bytes->wide_len < CHUNK)
		bytes->wide_len +=
			read_unpacked(bytes, from + bytes->wide_len, CHUNK - bytes->wide_len);
	/* A character that is split between two reads is converted next time. */
	iconv(bytes->to_utf8, &from, &bytes->wide_len, &to, &room);
	if (bytes->wide_len && from == bytes->wide)
		grtrace_bytes_fail(
			bytes, EINVAL,
			"is UTF-16 that is cut short or damaged; give what 'iconv -c -f UTF-16 -t UTF-8' makes of it");
	memmove(bytes->wide, from, bytes->wide_len);
	return CHUNK - room;
}

static const struct grtrace_compression *compression_of(const char *head, size_t len)
{
	for (size_t i = 0; i < ARRAY_SIZE(compressions); i++) {
		const char *magic = compressions[i].magic;

		if (len >= strlen(magic) && !memcmp(head, magic, strlen(magic)))
			return &compressions[i];
	}
	return NULL;
}

static void start_filter(struct grtrace_bytes *bytes)
{
	struct archive *archive = bytes->archive;
	struct archive_entry *entry;

	/* With any other result, libarchive would run an external program. */
	if (bytes->compression->support(archive) != ARCHIVE_OK)
		grtrace_bytes_fail(bytes, ENOTSUP,
				   "is %s, which this libarchive lacks; unpack it with '%s -d'",
				   bytes->compression->name, bytes->compression->name);
	else if (archive_read_support_format_raw(archive) ||
		 archive_read_support_format_empty(archive) ||
		 archive_read_open(archive, bytes, NULL, read_packed, NULL) ||
		 archive_read_next_header(archive, &entry) < 0 || archive_filter_count(archive) < 2)
		fail_packed(bytes, "cut short or damaged");
}

/* These two convert the @len bytes at @to, and return the new length. */
static size_t start_unpacking(struct grtrace_bytes *bytes, char *to, size_t len)
{
	bool is_gzip = !bytes->compression->support;

	bytes->packed = malloc(CHUNK);
	bytes->archive = is_gzip ? NULL : archive_read_new();
	if (!bytes->packed ||
	    (is_gzip ? inflateInit2(&bytes->zip, GZIP_ONLY) != Z_OK : !bytes->archive))
		return fail_read(bytes, ENOMEM);
	memcpy(bytes->packed, to, len);
	bytes->packed_len = len;
	if (!is_gzip)
		start_filter(bytes);
	return read_unpacked(bytes, to, CHUNK);
}

static size_t start_utf16(struct grtrace_bytes *bytes, char *to, size_t len)
{
	bytes->to_utf8 = iconv_open("UTF-8", *to == '\xff' ? "UTF-16LE" : "UTF-16BE");
	if ((intptr_t)bytes->to_utf8 == -1) {
		grtrace_bytes_fail(
			bytes, errno,
			"is UTF-16, for which the C library has no converter here; save it as UTF-8");
		return 0;
	}
	bytes->wide = malloc(CHUNK);
	if (!bytes->wide) {
		iconv_close(bytes->to_utf8);
		return fail_read(bytes, ENOMEM);
	}
	memcpy(bytes->wide, to, len);
	bytes->wide_len = len;
	return read_decoded(bytes, to);
}

static size_t start(struct grtrace_bytes *bytes, char *to, size_t len)
{
	bytes->started = true;
	bytes->compression = compression_of(to, len);
	if (bytes->compression)
		len = start_unpacking(bytes, to, len);
	if (bytes->compression && compression_of(to, len))
		grtrace_bytes_fail(bytes, EINVAL, "is compressed twice; unpack it with '%s -d'",
				   bytes->compression->name);
	else if (len >= 4 && (!memcmp(to, "\xff\xfe\0\0", 4) || !memcmp(to, "\0\0\xfe\xff", 4)))
		grtrace_bytes_fail(bytes, EINVAL, "is UTF-32; save it as UTF-8");
	else if (len >= 2 && (!memcmp(to, "\xff\xfe", 2) || !memcmp(to, "\xfe\xff", 2)))
		len = start_utf16(bytes, to, len);
	else if (len >= 4 && !to[0] == !to[2] && !to[1] == !to[3] && !to[0] != !to[1])
		grtrace_bytes_fail(
			bytes, EINVAL,
			"is binary, or UTF-16 with no byte order mark; save it as UTF-8");
	return len;
}

size_t grtrace_bytes_read(struct grtrace_bytes *bytes, char *to)
{
	size_t len = read_decoded(bytes, to);

	if (!bytes->started)
		len = start(bytes, to, len);
	return bytes->err ? 0 : len;
}

int grtrace_bytes_close(struct grtrace_bytes *bytes, int err)
{
	if (!err && bytes->err)
		err = grtrace_fail(-bytes->err, "%s %s", bytes->name, bytes->why);
	if (bytes->wide)
		iconv_close(bytes->to_utf8);
	free(bytes->wide);
	archive_read_free(bytes->archive);
	inflateEnd(&bytes->zip);
	free(bytes->packed);
	*bytes = (struct grtrace_bytes){ .name = bytes->name };
	return err;
}
