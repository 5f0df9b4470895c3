/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The symbols of the loaded objects. dlsym() would not see those of a library that was opened
 * with RTLD_LOCAL, would clear dlerror(), and waits for any dlopen() in progress, whose
 * constructors may be waiting for this thread.
 */
#ifndef GRTRACE_ROCM_OBJECTS_H
#define GRTRACE_ROCM_OBJECTS_H

struct grtrace_object {
	const char *path;
	const char *soname; /* or "" */
};

/* The function NAME in the object that holds ADDRESS, or NULL. */
void *grtrace_object_function(const void *address, const char *name);

/* How many objects but this one define the function NAME; *FIRST is that of the first loaded. */
unsigned int grtrace_objects_search(const char *name, void **first);

/* The object that holds ADDRESS. Its path is NULL if there is none. */
struct grtrace_object grtrace_object_at(const void *address);

/* It changes when an object is unloaded. */
unsigned long long grtrace_objects_unloads(void);

#endif
