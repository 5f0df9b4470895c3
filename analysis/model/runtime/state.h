/* SPDX-License-Identifier: GPL-2.0 */
/* The data of the runtime's model. In this folder, a function that returns NULL has said why. */
#ifndef GRTRACE_MODEL_RUNTIME_STATE_H
#define GRTRACE_MODEL_RUNTIME_STATE_H

#include "analysis/model/runtime/message.h"
#include "analysis/model/runtime/runtime.h"
#include "common/hash.h"
#include "grtrace_abi.h"

/* Each kernel name is stored once, so equal names are equal pointers. */
struct name_node {
	UT_hash_handle hh;
	char text[];
};

struct tally_node {
	struct grtrace_kernel_tally tally;
	UT_hash_handle hh;
};

struct queue_node {
	struct grtrace_runtime_queue queue;
	struct process_node *process;
	struct tally_node *tallies;
	/* Its first acquire is counted, but has not been logged yet. */
	bool fresh;
	bool created;
	bool deleted;
	bool has_packets;
	size_t index;
	/* The process's table holds the latest queue at each address. */
	UT_hash_handle hh;
};

struct command {
	/* 0 if there is no command. */
	uint64_t address;
	int64_t enqueued_ns;
	enum grtrace_command_kind kind;
};

struct launch {
	/* NULL if the log gave none. */
	struct name_node *name;
	/* NULL if it is not known. */
	struct queue_node *queue;
	int64_t time_ns;
	/* Unknown if the launch cannot be tied to an enqueue. */
	int64_t enqueued_ns;
	struct grtrace_launch_sizes sizes;
	bool has_packet;
	/* Some of its lines name no thread, so they may be another launch's. */
	bool guessed;
	/* More than one command was waiting when it took the latest. */
	bool crowded;
};

/* The records with no thread share the node of thread 0. */
struct thread_node {
	uint64_t id;
	int64_t requested_ns;
	int64_t open_requests;

	/* The command that the next launch belongs to. */
	struct command command;
	bool crowded;
	bool submitted;
	/* Named, and waiting for its packet. */
	struct launch launch;
	bool marker_next;
	bool builds_graph;
	/* It has called HIP or enqueued, so it is not one of the runtime's workers. */
	bool is_caller;
	bool has_launched;
	UT_hash_handle hh;
};

#define HELD_MAX 32

struct process_node {
	int index;
	/* A record gave the pid, and not only the file's name. */
	bool pid_stated;
	int64_t pid;
	struct thread_node *threads;
	struct thread_node no_thread;

	struct queue_node *queues;
	/* The launches with no known queue. */
	struct queue_node *unplaced;
	size_t nr_live;
	/* The live queue, if there is one alone and that is known. */
	struct queue_node *sole;
	/* The log has its first request, and an answer to all but this many. */
	bool from_start;
	int64_t open_requests;
	/* Packets name queues as the other messages do, which 5.5 to 6.1 do not. */
	bool packets_match;

	/* Enqueued commands by a hash of their address. One pushes out another. */
	struct command *commands;
	/* For a worker thread in a log that does not say when it takes a command. */
	struct command latest;
	int64_t backlog;
	bool logs_submissions;
	/* Guessed launches, oldest first, which later lines may yet contradict. */
	struct launch held[HELD_MAX];
	size_t nr_held;

	struct process_node *next;
};

struct grtrace_runtime_state {
	struct name_node *names;
	/* In order of appearance. Those of earlier inputs are closed. */
	struct queue_node **queues;
	size_t nr_closed;
	size_t nr_queues;
	int nr_processes;

	/* Of the input being read. */
	struct process_node *processes;
	struct source_node *sources;
};

/* One record, and whose it is. */
struct step {
	struct grtrace_runtime_state *state;
	struct process_node *process;
	struct thread_node *thread;
	struct grtrace_message message;
	int64_t time_ns;
};

#endif
