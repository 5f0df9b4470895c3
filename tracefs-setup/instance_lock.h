/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Instance locks say which tracefs instances are ours. Each instance has a file of the same name in
 * the state folder, /run/grtrace. The process that uses the instance holds a lock on that file, and
 * the kernel drops the lock however the process ends. An unlocked file was therefore left by a
 * killed run, or belongs to the live buffer. A file also covers the scheduler's instance, whose
 * name is its own with a suffix. grtrace never touches any other instance.
 */
#ifndef GRTRACE_SETUP_INSTANCE_LOCK_H
#define GRTRACE_SETUP_INSTANCE_LOCK_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#define GRTRACE_INSTANCE_NAME_MAX 48
#define GRTRACE_SCHED_SUFFIX "-sched"

enum grtrace_instance_lock_kind {
	GRTRACE_INSTANCE_RUN, /* lasts as long as its process; the note is its folder of parts */
	GRTRACE_INSTANCE_LIVE, /* the note is the words of its marks */
	GRTRACE_INSTANCE_STOPPED,
};

/* What a run uses its instance for. Only 'grtrace status' tells them apart. */
enum grtrace_instance_role {
	GRTRACE_ROLE_RECORDING,
	GRTRACE_ROLE_FLIGHT, /* the detail is the path of its first file */
	GRTRACE_ROLE_TRIGGERS, /* the detail is the name of its flight recorder's instance */
};

struct grtrace_instance_lock {
	char name[GRTRACE_INSTANCE_NAME_MAX];
	enum grtrace_instance_lock_kind kind;
	char note[PATH_MAX];
	/* Another process is using the instance. */
	bool held;
};

/* False if grtrace has made no instance since boot. */
bool grtrace_state_exists(void);

int grtrace_instance_role_save(const struct grtrace_instance_lock *lock,
			       enum grtrace_instance_role role, const char *detail);

/* The state lock serialises grtrace processes, and nests. Hold it to call the functions below. */
int grtrace_state_lock(void);
void grtrace_state_unlock(void);

/* Picks a name that no instance has. Returns the descriptor of its lock, or a negative errno. */
int grtrace_instance_lock_new(struct grtrace_instance_lock *lock);
int grtrace_instance_lock_save(const struct grtrace_instance_lock *lock);
void grtrace_instance_lock_drop(const struct grtrace_instance_lock *lock);
enum grtrace_instance_role grtrace_instance_role_load(const struct grtrace_instance_lock *lock,
						      char detail[PATH_MAX]);
/* Stops at the first lock for which @fn returns true, and returns whether there was one. */
bool grtrace_instance_locks_walk(bool (*fn)(const struct grtrace_instance_lock *lock, void *data),
				 void *data);

static inline bool grtrace_instance_lock_is_tracing(const struct grtrace_instance_lock *lock)
{
	return lock->held || lock->kind == GRTRACE_INSTANCE_LIVE;
}

/* Whether any of our instances is tracing. */
bool grtrace_instance_locks_tracing(void);

/* Replaces another file in the state folder, atomically. An empty @text removes the file. */
int grtrace_state_write(const char *name, const char *text);
/* As grtrace_file_read(). */
int grtrace_state_read(const char *name, char *text, size_t size);

#endif
