// SPDX-License-Identifier: GPL-2.0
#include "bpf/tracer.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/namespace.h"
#include "ioctls.skel.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
/* So many records are read at a time, or a flood would keep the caller from its signals. */
#define TURN_RECORDS 4096

static GRTRACE_PRINTF(2, 0) int on_message(enum libbpf_print_level level, const char *fmt,
					   va_list args)
{
	return getenv("GRTRACE_BPF_DEBUG") ? vfprintf(stderr, fmt, args) : 0;
}

static int on_record(void *data, void *record, size_t size)
{
	struct grtrace_tracer *tracer = data;

	tracer->fn(tracer->data, record);
	return --tracer->turn_left ? 0 : -EAGAIN;
}

static bool is_locked_down(void)
{
	char modes[128];

	grtrace_file_read(AT_FDCWD, "/sys/kernel/security/lockdown", modes, sizeof(modes));
	return strstr(modes, "[confidentiality]");
}

static int fail_to(const char *what, int err)
{
	const char *remedy = "set GRTRACE_BPF_DEBUG=1 to see libbpf's account";

	if (is_locked_down())
		remedy = "the kernel's lockdown forbids it; boot without lockdown=confidentiality";
	else if (err == EPERM)
		remedy = "a container or a security policy forbids it; run this on the host";
	else if (err == ENOMEM)
		remedy = "ask for a smaller --buffer";
	return grtrace_fail(err, "cannot %s the BPF program: %s; %s", what, strerror(err), remedy);
}

static void configure(const struct grtrace_tracer *tracer)
{
	struct ioctls_bpf *skeleton = tracer->skeleton;
	uint32_t bytes = getpagesize();
	struct stat ns;

	/* The kernel takes only a power of two. */
	while (bytes < tracer->buffer_kb * 1024)
		bytes *= 2;
	bpf_map__set_max_entries(skeleton->maps.records, bytes);
	skeleton->rodata->wake_bytes = bytes / 4;
	skeleton->rodata->wanted_pid = tracer->pid;
	if (grtrace_in_pid_namespace(&ns))
		skeleton->rodata->namespace_ino = ns.st_ino;
}

int grtrace_tracer_start(struct grtrace_tracer *tracer)
{
	/* Named, so that libbpf does not go through every module's BTF for DRM's types. */
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = KERNEL_BTF);
	struct ioctls_bpf *skeleton;
	int err;

	if (access(KERNEL_BTF, F_OK))
		return grtrace_fail(
			ENOENT,
			"there is no " KERNEL_BTF
			"; boot a kernel with CONFIG_DEBUG_INFO_BTF, as distributions' have");
	libbpf_set_print(on_message);
	skeleton = tracer->skeleton = ioctls_bpf__open_opts(&options);
	if (!skeleton)
		return fail_to("open", errno);
	configure(tracer);
	err = ioctls_bpf__load(skeleton);
	if (err)
		return fail_to("load", -err);
	tracer->ring =
		ring_buffer__new(bpf_map__fd(skeleton->maps.records), on_record, tracer, NULL);
	if (!tracer->ring)
		return fail_to("read from", errno);
	/* In this order, no call is noted whose exit could be missed. */
	skeleton->links.grtrace_exit = bpf_program__attach(skeleton->progs.grtrace_exit);
	if (skeleton->links.grtrace_exit)
		skeleton->links.grtrace_enter = bpf_program__attach(skeleton->progs.grtrace_enter);
	return skeleton->links.grtrace_enter ? 0 : fail_to("attach", errno);
}

int grtrace_tracer_fd(const struct grtrace_tracer *tracer)
{
	return ring_buffer__epoll_fd(tracer->ring);
}

bool grtrace_tracer_read(struct grtrace_tracer *tracer)
{
	tracer->turn_left = TURN_RECORDS;
	return ring_buffer__consume(tracer->ring) == -EAGAIN;
}

uint64_t grtrace_tracer_dropped(const struct grtrace_tracer *tracer)
{
	return __atomic_load_n(&tracer->skeleton->bss->dropped, __ATOMIC_RELAXED);
}

void grtrace_tracer_stop(struct grtrace_tracer *tracer)
{
	ioctls_bpf__detach(tracer->skeleton);
}

void grtrace_tracer_free(struct grtrace_tracer *tracer)
{
	ring_buffer__free(tracer->ring);
	ioctls_bpf__destroy(tracer->skeleton);
}
