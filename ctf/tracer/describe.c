// SPDX-License-Identifier: GPL-2.0
#include "ctf/tracer/describe.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/macros.h"
#include "ctf/tracer/old_glibc.h"
#include "ctf/tracer/output.h"

/* Returns -1 unless the variable is a number. */
static long number_in(const char *variable)
{
	const char *text = getenv(variable);
	size_t digits = text ? strspn(text, "0123456789") : 0;

	return digits && digits < 10 && !text[digits] ? grtrace_strtol(text, NULL, 10) : -1;
}

/*
 * The innermost launcher decides, as torchrun may run under srun. A batch script has SLURM_PROCID
 * too, but only srun sets SLURM_STEP_NUM_TASKS.
 */
static uint32_t find_rank(void)
{
	static const struct {
		const char *rank, *size;
	} launchers[] = {
		{ "RANK", "WORLD_SIZE" },
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
		{ "PMI_RANK", "PMI_SIZE" },
		{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		long rank = number_in(launchers[i].rank), size = number_in(launchers[i].size);

		if (rank >= 0 && rank < size)
			return size > 1 ? (uint32_t)rank : UINT32_MAX;
	}
	return UINT32_MAX;
}

/* prctl() would give the calling thread's name. libc's open() and read() can be cancelled. */
static void read_comm(char *comm, size_t size)
{
	long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/comm", O_RDONLY | O_CLOEXEC);
	long len = fd < 0 ? 0 : syscall(SYS_read, fd, comm, size);

	/* This removes the newline. */
	comm[len > 0 ? len - 1 : 0] = '\0';
	if (fd >= 0)
		syscall(SYS_close, fd);
}

void grtrace_describe_process(struct grtrace_ctf_stream *stream)
{
	uint64_t now_ns = grtrace_now_ns(CLOCK_MONOTONIC);
	struct utsname system = { 0 };
	int saved_errno = errno;
	char comm[32];

	read_comm(comm, sizeof(comm));
	uname(&system);
	grtrace_ctf_emit(stream, now_ns, rocm, process_info, getpid(), find_rank(), comm,
			 system.nodename);
	errno = saved_errno;
}

/* Writes it as PyTorch's profiles do: 8-4-4-4-12 hex digits. */
static void format_uuid(char *text, const uint8_t uuid[16])
{
	static const uint8_t unknown[16];
	static const char digits[] = "0123456789abcdef";

	for (int i = 0; i < 16 && memcmp(uuid, unknown, sizeof(unknown)) != 0; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			*text++ = '-';
		*text++ = digits[uuid[i] >> 4];
		*text++ = digits[uuid[i] & 15];
	}
	*text = '\0';
}

void grtrace_describe_gpu(struct grtrace_ctf_stream *stream,
			  const struct grtrace_gpu_description *gpu)
{
	uint64_t now_ns = grtrace_now_ns(CLOCK_MONOTONIC);
	char uuid[37];

	format_uuid(uuid, gpu->uuid);
	grtrace_ctf_emit(stream, now_ns, rocm, gpu_info, getpid(), gpu->device_id, gpu->index,
			 gpu->pci_address, uuid, gpu->model);
}
