// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/runtime/launch.h"

#include <errno.h>

#include "analysis/model/runtime/queue.h"
#include "common/log.h"
#include "common/names.h"

#define NR_COMMANDS 4096
#define OWN_KERNELS "__amd_rocclr_"

static int settle(struct grtrace_runtime_state *state, struct process_node *process,
		  const struct launch *launch)
{
	int err = 0;

	if (!launch->guessed)
		return grtrace_runtime_tally(state, process, launch);
	if (process->nr_held == HELD_MAX) {
		err = grtrace_runtime_tally(state, process, &process->held[0]);
		memmove(process->held, process->held + 1, --process->nr_held * sizeof(*launch));
	}
	process->held[process->nr_held++] = *launch;
	return err;
}

/* Counts the launch in hand as one that has no packet. */
static int abandon(struct grtrace_runtime_state *state, struct process_node *process,
		   struct thread_node *thread)
{
	int err = 0;

	if (thread->launch.name && !thread->builds_graph)
		err = settle(state, process, &thread->launch);
	thread->launch.name = NULL;
	return err;
}

/* A launch found no command, so one that had a choice may have taken the wrong one. */
static void doubt_enqueues(struct process_node *process)
{
	bool doubt = false;

	for (size_t i = 0; i < process->nr_held; i++) {
		doubt |= process->held[i].crowded;
		if (doubt)
			process->held[i].enqueued_ns = GRTRACE_UNKNOWN;
	}
}

/*
 * A packet found no name, so it is that of a launch which seemed to have none, and the packets
 * since may each be another's. Returns the name, if it is the same whichever way they pair.
 */
static struct name_node *doubt_names(struct process_node *process)
{
	struct launch *held = process->held;
	size_t first = 0, count = process->nr_held;
	struct name_node *name;

	while (first < count && held[first].has_packet)
		first++;
	if (first == count)
		return NULL;
	name = held[first].name;
	for (size_t i = first; i < count; i++) {
		if (held[i].name != name)
			name = NULL;
	}
	for (size_t i = first + 1; i < count; i++) {
		held[i - 1] = held[i];
		held[i - 1].name = name;
		held[i - 1].enqueued_ns = GRTRACE_UNKNOWN;
	}
	process->nr_held--;
	return name;
}

static struct command take_own(struct thread_node *thread, struct launch *launch)
{
	struct command command = thread->command;

	launch->crowded = command.address && thread->crowded;
	thread->command.address = 0;
	/* Of two with no kind, either may be the launch's. */
	if (launch->crowded && !thread->submitted && command.kind == GRTRACE_COMMAND_UNSTATED)
		command.enqueued_ns = GRTRACE_UNKNOWN;
	return command;
}

/* Order alone cannot show that a line is missing, so the command must be the only one waiting. */
static struct command take_latest(struct process_node *process, struct launch *launch)
{
	int64_t backlog = process->backlog;

	launch->crowded = backlog > 1;
	if (backlog)
		process->backlog--;
	return backlog == 1 ? process->latest : (struct command){};
}

static bool may_run(const struct command *command, const struct name_node *name)
{
	if (command->kind == GRTRACE_COMMAND_TRANSFER)
		return name && grtrace_starts(name->text, OWN_KERNELS);
	return command->kind != GRTRACE_COMMAND_MARKER;
}

static struct launch begin(struct step *step, struct name_node *name)
{
	struct process_node *process = step->process;
	struct thread_node *thread = step->thread;
	struct launch launch = {
		.name = name,
		.time_ns = step->time_ns,
		.enqueued_ns = GRTRACE_UNKNOWN,
		.guessed = !thread->id,
	};
	struct command command;

	thread->has_launched = true;
	if (!thread->id || thread->command.address) {
		command = take_own(thread, &launch);
	} else if (thread->is_caller || process->logs_submissions) {
		/* ROCm 4 names the thread of a launch, but not that of its command. */
		command = take_own(&process->no_thread, &launch);
		launch.guessed = command.address;
	} else {
		command = take_latest(process, &launch);
		launch.guessed = command.address || launch.crowded;
	}
	if (command.address && may_run(&command, name))
		launch.enqueued_ns = command.enqueued_ns;
	else if (!launch.crowded)
		doubt_enqueues(process);
	return launch;
}

/* A name that may be cut, and begins an earlier one, would split that kernel's count in two. */
static bool is_cut_name(const struct step *step)
{
	const struct grtrace_message *message = &step->message;

	for (const struct name_node *name = step->state->names; name && message->may_be_cut;
	     name = name->hh.next) {
		if (!strncmp(name->text, message->name, message->name_len) &&
		    name->text[message->name_len])
			return true;
	}
	return false;
}

static int on_name(struct step *step)
{
	size_t len = is_cut_name(step) ? 0 : step->message.name_len;
	struct name_node *name = grtrace_runtime_name(step->state, step->message.name, len);
	int err = name ? abandon(step->state, step->process, step->thread) : -ENOMEM;

	if (err)
		return err;
	step->thread->launch = begin(step, name);
	step->thread->launch.queue = grtrace_runtime_queue_certain(step->process);
	return 0;
}

static int on_dispatch(struct step *step)
{
	struct thread_node *thread = step->thread;
	struct launch launch = thread->launch;

	if (!launch.name && !thread->id) {
		size_t nr_held = step->process->nr_held;

		launch = (struct launch){
			.name = doubt_names(step->process),
			.enqueued_ns = GRTRACE_UNKNOWN,
			.guessed = true,
		};
		if (nr_held == step->process->nr_held)
			launch = begin(step, NULL);
	} else if (!launch.name) {
		launch = begin(step, NULL);
	}
	thread->launch.name = NULL;
	launch.has_packet = true;
	launch.time_ns = step->time_ns;
	launch.sizes = step->message.sizes;
	launch.queue = grtrace_runtime_queue_of_packet(step);
	return launch.queue ? settle(step->state, step->process, &launch) : -ENOMEM;
}

static struct command *slot_of(const struct process_node *process, uint64_t address)
{
	return &process->commands[grtrace_hash(&address, sizeof(address)) % NR_COMMANDS];
}

/* Removes the command from the table. Its time is unknown if it was not there. */
static struct command take_enqueued(struct process_node *process, uint64_t address)
{
	struct command command = { .address = address, .enqueued_ns = GRTRACE_UNKNOWN };
	struct command *slot = process->commands ? slot_of(process, address) : NULL;

	if (slot && slot->address == address) {
		command = *slot;
		slot->address = 0;
	}
	return command;
}

static int hand_over(struct step *step, const struct command *command, bool submitted)
{
	struct thread_node *thread = step->thread;

	thread->crowded = thread->command.address;
	thread->command = *command;
	thread->submitted = submitted;
	return abandon(step->state, step->process, thread);
}

static int on_enqueued(struct step *step)
{
	struct process_node *process = step->process;
	struct thread_node *thread = step->thread;
	struct command command = { step->message.address, step->time_ns, step->message.kind };

	if (thread->marker_next && command.kind == GRTRACE_COMMAND_UNSTATED)
		command.kind = GRTRACE_COMMAND_MARKER;
	thread->marker_next = false;
	if (!process->commands)
		process->commands = calloc(NR_COMMANDS, sizeof(command));
	if (!process->commands)
		return grtrace_fail_memory();
	*slot_of(process, command.address) = command;
	/* Markers are enqueued in the middle of launches, to wait for other streams. */
	if (command.kind == GRTRACE_COMMAND_MARKER)
		return 0;
	thread->is_caller = true;
	if (!thread->has_launched) {
		process->latest = command;
		process->backlog++;
	} else {
		process->backlog = 0;
	}
	/* Once workers are known to launch, an enqueue with no thread is not theirs to take. */
	if (!thread->id && process->logs_submissions)
		return 0;
	return hand_over(step, &command, false);
}

static int on_submitted(struct step *step)
{
	struct command command = take_enqueued(step->process, step->message.address);

	step->process->logs_submissions = true;
	if (!step->thread->submitted)
		step->thread->command.address = 0;
	return hand_over(step, &command, true);
}

static void on_completed(struct step *step)
{
	uint64_t address = step->message.address;

	take_enqueued(step->process, address);
	if (step->thread->command.address == address)
		step->thread->command.address = 0;
	if (step->process->latest.address == address)
		step->process->backlog = 0;
}

/* Unless a worker does it, a launch begins and ends within one call. */
static int on_api(struct step *step)
{
	struct thread_node *thread = step->thread, *no_thread = &step->process->no_thread;
	int err = 0;

	/* With no thread, the call may be another's, and the packet still to come. */
	if (thread->id || thread->builds_graph || step->message.builds_graph)
		err = abandon(step->state, step->process, thread);
	thread->is_caller = true;
	thread->builds_graph = step->message.builds_graph;
	if (!thread->submitted)
		thread->command.address = 0;
	if (!no_thread->submitted)
		no_thread->command.address = 0;
	return err;
}

int grtrace_runtime_launch_step(struct step *step)
{
	switch (step->message.type) {
	case GRTRACE_MESSAGE_API:
		return on_api(step);
	case GRTRACE_MESSAGE_MARKER_NEXT:
		step->thread->marker_next = true;
		return 0;
	case GRTRACE_MESSAGE_ENQUEUED:
		return on_enqueued(step);
	case GRTRACE_MESSAGE_SUBMITTED:
		return on_submitted(step);
	case GRTRACE_MESSAGE_COMPLETED:
		on_completed(step);
		return 0;
	case GRTRACE_MESSAGE_KERNEL_NAME:
		return on_name(step);
	default:
		return on_dispatch(step);
	}
}

int grtrace_runtime_launch_flush(struct grtrace_runtime_state *state, struct process_node *process)
{
	int err = abandon(state, process, &process->no_thread);

	for (struct thread_node *each = process->threads; each && !err; each = each->hh.next)
		err = abandon(state, process, each);
	for (size_t i = 0; i < process->nr_held && !err; i++)
		err = grtrace_runtime_tally(state, process, &process->held[i]);
	process->nr_held = 0;
	return err;
}
