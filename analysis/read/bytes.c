// SPDX-License-Identifier: GPL-2.0
#include "analysis/read/bytes.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/read/unreadable.h"
#include "common/array.h"
#include "common/file.h"
#include "common/private.h"

#define CHUNK GRTRACE_BYTES_CHUNK
#define GZIP_ONLY (MAX_WBITS + 16)

static struct kept {
	char *path;
	/* NULL until the first reading. */
	FILE *copy;
} * kept;
static size_t nr_kept;

int grtrace_bytes_keep(const char *path)
{
	struct kept *input;
	struct stat st;

	if (strcmp(path, "-") != 0 && (stat(path, &st) || S_ISREG(st.st_mode)))
		return 0;
	input = grtrace_array_add(kept, nr_kept);
	if (input && (input->path = strdup(path)))
		return 0;
	nr_kept -= !!input;
	return grtrace_fail_memory();
}

static struct kept *find_kept(const char *path)
{
	for (size_t i = 0; i < nr_kept; i++) {
		if (!strcmp(kept[i].path, path))
			return &kept[i];
	}
	return NULL;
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

void grtrace_bytes_fail_copy(struct grtrace_bytes *bytes)
{
	grtrace_bytes_fail(
		bytes, errno,
		"cannot be copied into %s: %s; give it as a plain file, or set TMPDIR to a folder with room",
		grtrace_temp_dir(), strerror(errno));
}

static void fail_read(struct grtrace_bytes *bytes, int err)
{
	if (err == EISDIR)
		grtrace_bytes_fail(bytes, err, "is a folder; name a file inside it");
	else
		grtrace_bytes_fail(bytes, err, "cannot be read: %s", strerror(err));
}

void grtrace_bytes_attach(struct grtrace_bytes *bytes, FILE *in, const char *name)
{
	struct stat st;

	*bytes = (struct grtrace_bytes){ .name = name, .in = in };
	if (!fstat(fileno(in), &st) && S_ISREG(st.st_mode))
		bytes->size = st.st_size;
}

int grtrace_bytes_open(struct grtrace_bytes *bytes, const char *path, const char *if_absent)
{
	struct kept *input = find_kept(path);
	FILE *in;

	if (input && input->copy) {
		rewind(input->copy);
		grtrace_bytes_attach(bytes, input->copy, grtrace_input_name(path));
		return 0;
	}
	in = !strcmp(path, "-") ? stdin : fopen(path, "re");
	if (!in && errno == EACCES)
		return grtrace_private_fail_read(errno, path);
	if (!in)
		return grtrace_fail(errno, "cannot open %s: %s%s", path, strerror(errno),
				    errno == ENOENT ? if_absent : "");
	grtrace_bytes_attach(bytes, in, grtrace_input_name(path));
	bytes->owns_in = in != stdin;
	bytes->is_plain_file = bytes->owns_in && bytes->size;
	if (input && !(bytes->copy = input->copy = grtrace_temp_file()))
		grtrace_bytes_fail_copy(bytes);
	return 0;
}

static size_t read_raw(struct grtrace_bytes *bytes, char *to, size_t room)
{
	size_t len = bytes->err || feof(bytes->in) ? 0 : fread(to, 1, room, bytes->in);

	if (ferror(bytes->in))
		fail_read(bytes, errno);
	if (bytes->copy && (fwrite(to, 1, len, bytes->copy) != len || fflush(bytes->copy)))
		grtrace_bytes_fail_copy(bytes);
	bytes->taken += (int64_t)len;
	return len;
}

/* gzread() would pass in silence over whatever follows a member and is none. */
static size_t read_unpacked(struct grtrace_bytes *bytes, char *to, size_t room)
{
	z_stream *zip = &bytes->zip;

	if (!bytes->packed)
		return read_raw(bytes, to, room);
	zip->next_out = (Bytef *)to;
	zip->avail_out = room;
	while (zip->avail_out && !bytes->err) {
		int result;

		if (!zip->avail_in) {
			zip->next_in = (Bytef *)bytes->packed;
			zip->avail_in = read_raw(bytes, bytes->packed, CHUNK);
		}
		if (!zip->avail_in && !bytes->in_member)
			break;
		result = inflate(zip, Z_NO_FLUSH);
		bytes->in_member = result != Z_STREAM_END;
		if (result == Z_STREAM_END)
			inflateReset(zip);
		else if (result != Z_OK)
			grtrace_bytes_fail(
				bytes, EINVAL,
				"is gzip that is %s; copy it again, or give what zcat makes of it",
				result == Z_BUF_ERROR ? "cut short" : "damaged");
	}
	return room - zip->avail_out;
}

static size_t read_decoded(struct grtrace_bytes *bytes, char *to)
{
	char *from = bytes->wide;
	size_t room = CHUNK;

	if (!from)
		return read_unpacked(bytes, to, room);
	bytes->wide_len += read_unpacked(bytes, from + bytes->wide_len, CHUNK - bytes->wide_len);
	/* What it leaves is taken next time, unless it can take none of it. */
	iconv(bytes->to_utf8, &from, &bytes->wide_len, &to, &room);
	if (bytes->wide_len && from == bytes->wide)
		grtrace_bytes_fail(
			bytes, EINVAL,
			"is UTF-16 that is cut short or damaged; give what 'iconv -c -f UTF-16 -t UTF-8' makes of it");
	memmove(bytes->wide, from, bytes->wide_len);
	return CHUNK - room;
}

/* These two take back the first @len bytes, and return the length of what they put there. */
static size_t start_gzip(struct grtrace_bytes *bytes, char *to, size_t len)
{
	bytes->packed = malloc(CHUNK);
	if (!bytes->packed || inflateInit2(&bytes->zip, GZIP_ONLY) != Z_OK) {
		fail_read(bytes, ENOMEM);
		return 0;
	}
	bytes->zip.next_in = memcpy(bytes->packed, to, len);
	bytes->zip.avail_in = len;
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
		fail_read(bytes, ENOMEM);
		return 0;
	}
	memcpy(bytes->wide, to, len);
	bytes->wide_len = len;
	return read_decoded(bytes, to);
}

static bool is_utf16(const char *head, size_t len)
{
	return len >= 2 && (!memcmp(head, "\xff\xfe", 2) || !memcmp(head, "\xfe\xff", 2)) &&
	       !grtrace_is_utf32(head, len);
}

size_t grtrace_bytes_read(struct grtrace_bytes *bytes, char *to)
{
	size_t len = read_decoded(bytes, to);

	if (!bytes->started) {
		bytes->started = true;
		if (len >= 2 && !memcmp(to, "\x1f\x8b", 2))
			len = start_gzip(bytes, to, len);
		if (is_utf16(to, len))
			len = start_utf16(bytes, to, len);
		bytes->is_plain_file &= !bytes->packed && !bytes->wide;
	}
	return bytes->err ? 0 : len;
}

/* A reader that has seen enough leaves the rest of a pipe, which the next reading needs. */
static void finish_copy(struct grtrace_bytes *bytes)
{
	char rest[BUFSIZ];

	while (read_raw(bytes, rest, sizeof(rest)))
		continue;
}

int grtrace_bytes_close(struct grtrace_bytes *bytes, int err)
{
	if (bytes->copy && (!err || err == -ECANCELED)) {
		finish_copy(bytes);
		err = bytes->err ? 0 : err;
	}
	if (bytes->wide)
		iconv_close(bytes->to_utf8);
	free(bytes->wide);
	inflateEnd(&bytes->zip);
	free(bytes->packed);
	if (bytes->owns_in)
		fclose(bytes->in);
	return err || !bytes->err ? err :
				    grtrace_fail(-bytes->err, "%s %s", bytes->name, bytes->why);
}
