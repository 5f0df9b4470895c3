// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <tracefs.h>
#include <unistd.h>

#include "cli/cli.h"
#include "common/names.h"
#include "common/text.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/instance_lock.h"
#include "tracefs-setup/kernel/controls.h"
#include "tracefs-setup/kernel/overrides.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/mount.h"
#include "tracefs-setup/sched.h"

static void print_module(void)
{
	struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS];
	size_t count = grtrace_adapters_read(states);

	if (!grtrace_module_loaded(grtrace_module_names[0])) {
		puts("Module:    not loaded");
		return;
	}
	printf("Module:    loaded, level %s\n",
	       grtrace_name_of(grtrace_level_names, grtrace_level_get()));
	for (const struct grtrace_adapter_state *state = states; state < states + count; state++)
		printf("Adapter:   %s on %s: %s%s%s\n", state->name, state->driver, state->state,
		       state->reason[0] ? ": " : "", state->reason);
}

static void print_settings(void)
{
	const char *title = "Settings:  ";
	bool overridden[GRTRACE_NR_KEYS];
	struct grtrace_values now;

	if (grtrace_values_read(&now))
		return;
	grtrace_overrides_list(overridden);
	for (int key = 0; key < GRTRACE_NR_KEYS; key++) {
		if (!now.of[key] ||
		    (grtrace_setting_is_default(key, now.of[key]) && !overridden[key]))
			continue;
		printf("%-11s%s=", title, grtrace_settings[key].key);
		grtrace_text_put(stdout, now.of[key]);
		puts(overridden[key] ? ", for a capture; it is restored afterwards" : "");
		title = "";
	}
	if (*title)
		printf("%sall at their defaults\n", title);
}

/* @fate is what became of the events that are gone. */
static void print_buffer(struct tracefs_instance *instance, const char *title, const char *fate)
{
	struct grtrace_buffer_counts counts = grtrace_buffer_count(instance);
	int64_t size_kb = grtrace_buffer_size_kb(instance);

	printf("           %s%s per CPU, %s in total; %" PRId64 " events held, %" PRId64 " %s\n",
	       title, grtrace_size_label(size_kb).text,
	       grtrace_size_label(size_kb * grtrace_memory_now().cpus).text, counts.unread,
	       counts.lost, fate);
}

static bool print_triggers(const struct grtrace_instance_lock *lock, void *flight_name)
{
	struct tracefs_instance *instance;
	char owner[PATH_MAX];

	if (grtrace_instance_role_load(lock, owner) != GRTRACE_ROLE_TRIGGERS ||
	    strcmp(owner, flight_name) != 0)
		return false;
	instance = tracefs_instance_alloc(NULL, lock->name);
	if (instance)
		print_buffer(instance, "triggers: ", "lost");
	tracefs_instance_free(instance);
	return true;
}

static void print_flight(const struct grtrace_instance_lock *lock, const char *output)
{
	printf("Flight:    recording in the instance %s; its files are named like ", lock->name);
	grtrace_text_put(stdout, output);
	putchar('\n');
}

static bool print_instance(const struct grtrace_instance_lock *lock, void *data)
{
	char shown[GRTRACE_ESCAPED(PATH_MAX)], output[PATH_MAX];
	enum grtrace_instance_role role = lock->held ? grtrace_instance_role_load(lock, output) :
						       GRTRACE_ROLE_RECORDING;
	/* A flight recorder overwrites its oldest events by design. */
	const char *fate = role == GRTRACE_ROLE_FLIGHT ? "overwritten" : "lost";
	struct tracefs_instance *instance;
	bool *any_live = data;

	/* A trigger instance is shown with its flight recorder. */
	instance = role == GRTRACE_ROLE_TRIGGERS ? NULL : tracefs_instance_alloc(NULL, lock->name);
	if (!instance)
		return false;
	if (lock->kind != GRTRACE_INSTANCE_RUN) {
		printf("Live:      %s, in the instance %s\n",
		       lock->kind == GRTRACE_INSTANCE_LIVE ? "running" : "stopped", lock->name);
		*any_live = true;
	} else if (role == GRTRACE_ROLE_FLIGHT) {
		print_flight(lock, output);
	} else if (lock->held) {
		printf("Recording: from the instance %s to %s\n", lock->name,
		       grtrace_text_escape(shown, sizeof(shown), lock->note));
	} else {
		printf("Left over: the instance %s, of a killed run; 'grtrace stop' removes it\n",
		       lock->name);
	}
	print_buffer(instance, "", fate);
	tracefs_instance_free(instance);
	instance = grtrace_sched_find(lock);
	if (instance)
		print_buffer(instance, "scheduler: ", fate);
	tracefs_instance_free(instance);
	if (role == GRTRACE_ROLE_FLIGHT)
		grtrace_instance_locks_walk(print_triggers, (void *)lock->name);
	return false;
}

static int run(int argc, char **argv)
{
	static const struct option longs[] = { { 0 } };
	bool any_live = false;

	grtrace_next_option(argc, argv, "+:", longs);
	grtrace_expect_no_operands(argc, argv);
	print_module();
	if (geteuid()) {
		puts("Live:      unknown; run this with sudo to see buffers and settings");
		return GRTRACE_EXIT_OK;
	}
	if (grtrace_mount_use() || grtrace_state_lock())
		return GRTRACE_EXIT_FAILURE;
	print_settings();
	grtrace_instance_locks_walk(print_instance, &any_live);
	grtrace_state_unlock();
	if (!any_live)
		puts("Live:      not started");
	return GRTRACE_EXIT_OK;
}

const struct grtrace_command grtrace_status = {
	.name = "status",
	.summary = "show the modules, the live buffer and recordings under way",
	.help = "usage: grtrace status\n"
		"\n"
		"Shows the module's level, each adapter's state and, for root, the settings that are not\n"
		"at their defaults, grtrace's buffers, and the folder that each recorder writes to.\n"
		"\n"
		"Example:\n"
		"  sudo grtrace status\n",
	.run = run,
};
