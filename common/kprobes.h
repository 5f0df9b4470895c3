/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kprobe events that stand in for KFD's when the modules cannot be loaded. NAME is the entry to
 * a function, and NAME_done its return, with a status. Fields are named as in the native events,
 * and "process" tells processes apart when there is no pid.
 */
#ifndef GRTRACE_COMMON_KPROBES_H
#define GRTRACE_COMMON_KPROBES_H

#define GRTRACE_KPROBE_PREFIX "grtrace_kp_"
#define GRTRACE_KPROBE_DONE "_done"

#define GRTRACE_KPROBE_CREATE "create"
#define GRTRACE_KPROBE_UPDATE "update"
#define GRTRACE_KPROBE_DESTROY "destroy"
#define GRTRACE_KPROBE_EVICT "evict"
#define GRTRACE_KPROBE_RESTORE "restore"
/* These have no return. The first three add to the call that they are in. */
#define GRTRACE_KPROBE_QUEUE "queue"
#define GRTRACE_KPROBE_OWNER "owner"
#define GRTRACE_KPROBE_TRIGGER "trigger"
#define GRTRACE_KPROBE_EXIT "exit"

#endif
