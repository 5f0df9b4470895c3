/* SPDX-License-Identifier: GPL-2.0 */
/* One CTF stream, for one writer at a time. As safe as packet.h: it allocates nothing. */
#ifndef GRTRACE_CTF_STREAM_H
#define GRTRACE_CTF_STREAM_H

#include <errno.h>
#include <stdbool.h>

#include "barectf.h"
#include "ctf/packet.h"

/* A data stream type of schema.yaml. */
struct grtrace_ctf_type {
	void (*open_packet)(void *ctx);
	void (*close_packet)(void *ctx);
};

#define GRTRACE_CTF_DEFINE_TYPE(type)                                                          \
	_Static_assert(sizeof(struct barectf_##type##_ctx) == sizeof(struct barectf_rocm_ctx), \
		       "the stream type must include packet.yaml");                            \
	static void type##_open(void *ctx)                                                     \
	{                                                                                      \
		barectf_##type##_open_packet(ctx);                                             \
	}                                                                                      \
	static void type##_close(void *ctx)                                                    \
	{                                                                                      \
		barectf_##type##_close_packet(ctx);                                            \
	}                                                                                      \
	const struct grtrace_ctf_type grtrace_ctf_##type = { type##_open, type##_close }

extern const struct grtrace_ctf_type grtrace_ctf_rocm;

struct grtrace_ctf_stream {
	struct barectf_rocm_ctx ctx;
	const struct grtrace_ctf_type *type;
	struct grtrace_ctf_packet *packet;
	const char *folder;
	uint64_t now_ns;
};

/* The caller keeps FOLDER and PACKET, which is zeroed but for its name. No file is touched. */
void grtrace_ctf_stream_init(struct grtrace_ctf_stream *stream, const struct grtrace_ctf_type *type,
			     const char *folder, struct grtrace_ctf_packet *packet);

/* Ends the packet early. The result is the stream's first error, however old. */
int grtrace_ctf_stream_flush(struct grtrace_ctf_stream *stream);

/* Counts an event that could not be written. */
void grtrace_ctf_stream_drop(struct grtrace_ctf_stream *stream, int err);

struct grtrace_ctf_mark {
	uint64_t filled;
	uint32_t at;
};

/* A place to rewind to, for as long as fewer than BYTES follow it. */
static inline struct grtrace_ctf_mark grtrace_ctf_stream_mark(struct grtrace_ctf_stream *stream,
							      uint32_t bytes)
{
	struct barectf_ctx *ctx = &stream->ctx.parent;

	if (ctx->packet_is_open && ctx->packet_size - ctx->at < 8 * bytes)
		grtrace_ctf_stream_flush(stream);
	return (struct grtrace_ctf_mark){ stream->packet->filled,
					  ctx->packet_is_open ? ctx->at : ctx->off_content };
}

static inline void grtrace_ctf_stream_rewind(struct grtrace_ctf_stream *stream,
					     struct grtrace_ctf_mark mark)
{
	__atomic_store_n(&stream->packet->filled, mark.filled, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	stream->ctx.parent.at = mark.at;
}

/* The halves of grtrace_ctf_emit(). */
static inline bool grtrace_ctf_stream_seek(struct grtrace_ctf_stream *stream, uint64_t time_ns)
{
	if (time_ns < stream->packet->last_ns) {
		grtrace_ctf_stream_drop(stream, -ERANGE);
		return false;
	}
	stream->now_ns = time_ns;
	return true;
}

static inline void grtrace_ctf_stream_commit(struct grtrace_ctf_stream *stream)
{
	struct grtrace_ctf_packet *packet = stream->packet;
	struct barectf_ctx *ctx = &stream->ctx.parent;

	if (ctx->events_discarded) {
		ctx->events_discarded = 0;
		grtrace_ctf_stream_drop(stream, -EMSGSIZE);
	} else if (ctx->packet_is_open) {
		packet->last_ns = stream->now_ns;
		__atomic_store_n(&packet->filled, ((packet->filled >> 32) + 1) << 32 | ctx->at / 8,
				 __ATOMIC_RELEASE);
	}
}

/*
 * grtrace_ctf_emit(stream, time_ns, rocm, hsa_end, tid): the fields follow in the schema's order.
 * An event older than the one before it (-ERANGE), or larger than a packet (-EMSGSIZE), is dropped.
 */
#define grtrace_ctf_emit(stream, time_ns, type, event, ...)                                 \
	do {                                                                                \
		struct grtrace_ctf_stream *stream_ = (stream);                              \
                                                                                            \
		if (grtrace_ctf_stream_seek(stream_, time_ns)) {                            \
			barectf_##type##_trace_##event((void *)&stream_->ctx, __VA_ARGS__); \
			grtrace_ctf_stream_commit(stream_);                                 \
		}                                                                           \
	} while (0)

#endif
