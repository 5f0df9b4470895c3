// SPDX-License-Identifier: GPL-2.0
#include "ctf/stream.h"

GRTRACE_CTF_DEFINE_TYPE(rocm);

static uint64_t get_time(void *data)
{
	return ((struct grtrace_ctf_stream *)data)->now_ns;
}

/* Every packet tries the disk again, and is counted if that fails. */
static int is_backend_full(void *data)
{
	return 0;
}

static void open_packet(void *data)
{
	struct grtrace_ctf_stream *stream = data;

	stream->type->open_packet(&stream->ctx);
}

static void close_packet(void *data)
{
	struct grtrace_ctf_stream *stream = data;
	struct barectf_ctx *ctx = &stream->ctx.parent;
	int saved_errno = errno;

	/* barectf closes a packet that an event fills exactly, before that event is committed. */
	if (ctx->at == ctx->packet_size)
		grtrace_ctf_stream_commit(stream);
	stream->type->close_packet(&stream->ctx);
	grtrace_ctf_packet_flush(stream->packet, stream->folder);
	errno = saved_errno;
}

void grtrace_ctf_stream_init(struct grtrace_ctf_stream *stream, const struct grtrace_ctf_type *type,
			     const char *folder, struct grtrace_ctf_packet *packet)
{
	const struct barectf_platform_callbacks callbacks = {
		.monotonic_clock_get_value = get_time,
		.is_backend_full = is_backend_full,
		.open_packet = open_packet,
		.close_packet = close_packet,
	};

	*stream = (struct grtrace_ctf_stream){ .type = type, .packet = packet, .folder = folder };
	barectf_init(&stream->ctx, packet->bytes, sizeof(packet->bytes), callbacks, stream);
	/* This fills in the head. Closed again, the packet begins with its first event. */
	type->open_packet(&stream->ctx);
	type->close_packet(&stream->ctx);
}

int grtrace_ctf_stream_flush(struct grtrace_ctf_stream *stream)
{
	close_packet(stream);
	return stream->packet->error;
}

void grtrace_ctf_stream_drop(struct grtrace_ctf_stream *stream, int err)
{
	stream->packet->dropped++;
	stream->packet->error = stream->packet->error ?: err;
}
