/* SPDX-License-Identifier: GPL-2.0 */
/* Whatever fails in this tool ends it, with a message. */
#ifndef KFD_SIM_TOOL_H
#define KFD_SIM_TOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../../kmod/kfd_sim_uapi.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define EXIT_USAGE 2
#define EXIT_UNSUPPORTED 77

struct queue {
	unsigned int gpu;
	uint32_t gpu_id;
	uint32_t id;
	uint32_t type;
	uint32_t priority;
	uint32_t percent;
	uint64_t ring;
	uint64_t size;
	uint64_t handle; /* the runtime's hsa_queue_t, which holds the read and write pointers */
	volatile uint64_t *doorbell;
	uint64_t packets;
	unsigned int index;
	unsigned int streams;
	bool logged; /* the runtime's log knows of it */
	bool live;
};

#define READ_POINTER(queue) ((queue)->handle + 0x80)
#define WRITE_POINTER(queue) ((queue)->handle + 0x38)

struct launch {
	const char *name;
	unsigned int grid;
	unsigned int workgroup;
	unsigned int stream;
};

/* main.c */
int sim_open(void);
struct kfd_sim_info sim_info(int fd);
uint64_t number(const char *text);
uint64_t now_ns(void);

/* facts.c. The caller frees the result. */
struct kfd_sim_fact *facts_read(const char *btf_path, bool split, bool packed_mes, uint32_t *count);

/* kfd.c. What returns an int gives 0 or a negative errno, and notes its times in kfd_span. */
struct span {
	uint64_t before_ns;
	uint64_t after_ns;
};

extern struct kfd_sim_info kfd_info;
extern struct span kfd_span;

void kfd_open(void);
unsigned int kfd_pasid(unsigned int gpu);
struct kfd_sim_queue kfd_describe(const struct queue *queue);
int kfd_create(struct queue *queue, bool in_thread);
int kfd_update(const struct queue *queue);
int kfd_destroy(const struct queue *queue);
int kfd_evict(unsigned int trigger);
int kfd_restore(void);
int kfd_signal(unsigned int gpu, uint32_t *event_id);
int kfd_fault(unsigned int gpu, uint64_t address);

/* script.c */
void script_run(char *script);

/* runtime_log.c */
void runtime_log_open(void);
void runtime_log_request(const struct queue *queues, unsigned int count);
void runtime_log_created(const struct queue *queue);
void runtime_log_shared(const struct queue *queue);
void runtime_log_released(const struct queue *queue);
void runtime_log_launch(const struct queue *queue, const struct launch *launch);

#endif
