/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stream's file, and the packet that is being filled for it. All of this is safe in a signal
 * handler, is no cancellation point, and holds no descriptor between calls. It changes errno.
 */
#ifndef GRTRACE_CTF_PACKET_H
#define GRTRACE_CTF_PACKET_H

#include <stdint.h>

#define GRTRACE_CTF_PACKET_BYTES (128 * 1024)
#define GRTRACE_CTF_NAME_BYTES 64

/* The packet header and context of packet.yaml. */
struct grtrace_ctf_head {
	uint32_t magic;
	uint64_t stream_id, packet_bits, content_bits, begin_ns, end_ns, discarded;
} __attribute__((packed));

/*
 * It holds no pointer and is consistent at every instruction, so it can live in shared memory,
 * and another process can flush it once its writer is dead.
 */
struct grtrace_ctf_packet {
	char name[GRTRACE_CTF_NAME_BYTES];
	uint64_t offset; /* where it belongs in the file */
	uint64_t last_ns;
	uint64_t dropped; /* events, since the stream began */
	uint64_t dropped_in_file;
	uint64_t filled; /* whole events << 32 | the bytes up to their end */
	int32_t error; /* why the first events were dropped, as a negative errno */
	union {
		struct grtrace_ctf_head head;
		uint8_t bytes[GRTRACE_CTF_PACKET_BYTES];
	};
};

/* Creates the empty file FOLDER/NAME; -EEXIST if it is there. */
int grtrace_ctf_file_create(const char *folder, const char *name);

/*
 * Moves the events to the file. If they do not fit they are dropped and counted, the file stays
 * readable, and the result is a negative errno.
 */
int grtrace_ctf_packet_flush(struct grtrace_ctf_packet *packet, const char *folder);

#endif
