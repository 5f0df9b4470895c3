/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Answers from a log of a real driver. SET_ANSWER gives a file the answer to its next request,
 * which rm_ioctl() then writes in place of its own. So handles, statuses and tokens appear during
 * the call, as they do on the hardware.
 */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

struct answer {
	/* The driver copies @params_size bytes between these addresses of the caller. */
	u64 params_from, params_to;
	u32 params_size, duration_us, fails, request_size;
	u8 request[64];
};

#define SET_ANSWER _IOW('F', 0xff, struct answer)
#define MAX_PARAMS_SIZE 65536

static struct answer *take_answer(struct file *file)
{
	return xchg(&file->private_data, NULL);
}

static long set_answer(struct file *file, const void __user *from)
{
	struct answer *answer = memdup_user(from, sizeof(*answer));

	if (IS_ERR(answer))
		return PTR_ERR(answer);
	if (answer->request_size > sizeof(answer->request) ||
	    answer->params_size > MAX_PARAMS_SIZE || answer->duration_us > USEC_PER_SEC) {
		kfree(answer);
		return -EINVAL;
	}
	kfree(xchg(&file->private_data, answer));
	return 0;
}

static bool write_params(const struct answer *answer)
{
	void *params = memdup_user(u64_to_user_ptr(answer->params_from), answer->params_size);
	bool written;

	if (IS_ERR(params))
		return false;
	written = !copy_to_user(u64_to_user_ptr(answer->params_to), params, answer->params_size);
	kfree(params);
	return written;
}

/* Frees @answer. Returns whether the ioctl succeeds. */
static bool give_answer(struct answer *answer, void *request, u32 size)
{
	bool given = size == answer->request_size && write_params(answer);
	bool fails = answer->fails;

	if (given)
		memcpy(request, answer->request, size);
	fsleep(answer->duration_us);
	kfree(answer);
	return given && !fails;
}
