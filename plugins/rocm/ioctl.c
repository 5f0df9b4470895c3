// SPDX-License-Identifier: GPL-2.0
/* KFD's calls. Newer runtimes have libhsakmt built in, so ioctl() is the only place to see them. */
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "plugins/rocm/wrapper.h"

#define KFD_IOCTL_TYPE 'K'

static int (*next_ioctl)(int fd, unsigned long request, ...);
/* Only a guess, as it can be closed. But what else has that number will refuse KFD's requests. */
static int last_kfd = -1;

__attribute__((constructor)) static void find_next_ioctl(void)
{
	next_ioctl = grtrace_next_function("ioctl");
}

static int real_ioctl(int fd, unsigned long request, void *data)
{
	return next_ioctl ? next_ioctl(fd, request, data) :
			    (int)syscall(SYS_ioctl, fd, request, data);
}

static bool is_kfd(int fd)
{
	int saved_errno = errno;
	struct stat file, device;
	/* The C library exports stat() and fstat() only from glibc 2.33. */
	bool is = !syscall(SYS_fstat, fd, &file) && S_ISCHR(file.st_mode) &&
		  !syscall(SYS_stat, "/dev/kfd", &device) && file.st_rdev == device.st_rdev;

	if (is || fd == __atomic_load_n(&last_kfd, __ATOMIC_RELAXED))
		__atomic_store_n(&last_kfd, is ? fd : -1, __ATOMIC_RELAXED);
	errno = saved_errno;
	return is;
}

/* Only success shows that the pointer is good. */
static char *put_failed_args(char *at, unsigned int cid, void *data, size_t size)
{
	uint64_t copy[32];
	struct iovec to = { copy, size < sizeof(copy) ? size : sizeof(copy) };
	struct iovec from = { data, to.iov_len };
	ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);

	return copied > 0 ? grtrace_kfd_put_args(at, cid, copy, copied) : at;
}

static __attribute__((noinline)) int trace_ioctl(int fd, unsigned long request, void *data)
{
	unsigned int cid = grtrace_kfd_is_known(_IOC_NR(request)) ? _IOC_NR(request) : 0;
	char args[GRTRACE_KFD_TEXT_BYTES + 128], *at;
	struct grtrace_call call;
	int result, error;

	if (!grtrace_call_prepare(&call, GRTRACE_KFD, cid, NULL))
		return real_ioctl(fd, request, data);
	at = grtrace_put_signed(GRTRACE_PUT(args, "fd="), fd);
	if (!cid)
		at = grtrace_put_hex(GRTRACE_PUT(at, ", request="), (uint32_t)request);
	*at = 0;
	grtrace_call_begin(&call, args);
	result = real_ioctl(fd, request, data);
	error = errno;
	grtrace_call_returned(&call);
	if (result < 0)
		at = put_failed_args(args, cid, data, _IOC_SIZE(request));
	else
		at = grtrace_kfd_put_args(args, cid, data, _IOC_SIZE(request));
	*at++ = 0;
	at = grtrace_put_signed(at, result < 0 ? -error : result);
	*at++ = 0;
	grtrace_call_end(&call, result >= 0 || is_kfd(fd) ? args : NULL, at);
	errno = error;
	return result;
}

GRTRACE_EXPORT int ioctl(int fd, unsigned long request, ...)
{
	va_list list;
	void *data;

	va_start(list, request);
	data = va_arg(list, void *);
	va_end(list);
	/* The console's requests have the same type, but no size. */
	if (_IOC_TYPE(request) == KFD_IOCTL_TYPE && _IOC_SIZE(request) &&
	    grtrace_is_traced(GRTRACE_KFD) &&
	    (fd == __atomic_load_n(&last_kfd, __ATOMIC_RELAXED) || is_kfd(fd)))
		return trace_ioctl(fd, request, data);
	return real_ioctl(fd, request, data);
}
