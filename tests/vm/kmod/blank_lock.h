/* SPDX-License-Identifier: GPL-2.0 */
/* A faked device is zeroed memory. Its locks and timers pass as they are, but for a debug kernel. */
#ifndef BLANK_LOCK_H
#define BLANK_LOCK_H

enum { BLANK_SPIN = 1, BLANK_RAW_SPIN, BLANK_MUTEX, BLANK_RWSEM, BLANK_TIMER, BLANK_MAP };
/* The structure of each kind. */
#define BLANK_LOCK_TYPES \
	"spinlock", "raw_spinlock", "mutex", "rw_semaphore", "timer_list", "lockdep_map"

#ifdef __KERNEL__
#include <linux/mutex.h>
#include <linux/rwsem.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timer.h>

/* Locks with the same @class, which is not 0, are one to lockdep. One that is set up stays so. */
static inline void blank_lock_init(void *lock, unsigned int kind, u32 class)
{
#ifdef CONFIG_LOCKDEP
	static struct lock_class_key keys[4096];
	static u32 classes[ARRAY_SIZE(keys)];
	unsigned int i = 0;

	while (i < ARRAY_SIZE(keys) && classes[i] && classes[i] != class)
		i++;
	if (WARN_ON(i == ARRAY_SIZE(keys)) || memchr_inv(lock, 0, sizeof(struct lockdep_map)))
		return;
	classes[i] = class;
	if (kind == BLANK_SPIN)
		__raw_spin_lock_init(lock, "faked", &keys[i], LD_WAIT_CONFIG);
	else if (kind == BLANK_RAW_SPIN)
		__raw_spin_lock_init(lock, "faked", &keys[i], LD_WAIT_SPIN);
	else if (kind == BLANK_MUTEX)
		__mutex_init(lock, "faked", &keys[i]);
	else if (kind == BLANK_RWSEM)
		__init_rwsem(lock, "faked", &keys[i]);
	else if (kind == BLANK_TIMER)
		init_timer_key(lock, NULL, TIMER_IRQSAFE, "faked", &keys[i]);
	else
		lockdep_init_map(lock, "faked", &keys[i], 0);
#endif
}
#endif

#endif
