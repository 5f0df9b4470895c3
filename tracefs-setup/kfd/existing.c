// SPDX-License-Identifier: GPL-2.0
/*
 * sysfs has each queue's id, size, type and GPU. debugfs has its MQD, but no id. Both have a
 * process's queues in the order of their making, which pairs them.
 */
#include "tracefs-setup/kfd/existing.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/namespace.h"
#include "common/units.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/mount.h"
#include "tracefs-setup/kfd/mqd_dump.h"
#include "tracefs-setup/kfd/stuck.h"

#define KFD "/sys/class/kfd/kfd"
#define RING_FILE "amdgpu_ring_"
#define MAX_GPUS 256
/* The driver's queue types. All the others are SDMA's, on the links between GPUs. */
#define DRIVER_COMPUTE 0
#define DRIVER_SDMA 1

struct queue {
	struct grtrace_kfd_record record;
	/* sysfs numbers its files as it makes them. */
	ino_t age;
	long long driver_type;
};

struct census {
	grtrace_existing_fn fn;
	void *data;
	int64_t time_ns;
	char debugfs[PATH_MAX];
	struct {
		long long id;
		enum grtrace_kfd_gen gen;
		bool has_several_xccs;
	} gpus[MAX_GPUS];
	size_t nr_gpus;
	bool dump_mqds;
	struct queue *queues;
	size_t nr_queues;
};

static int read_in(const char *dir, const char *file, char *text, size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", dir, file);
	return grtrace_file_read(AT_FDCWD, path, text, size);
}

/* The number after @key, which may be empty. */
static long long number_in(const char *dir, const char *file, const char *key)
{
	char text[4096];
	const char *at = read_in(dir, file, text, sizeof(text)) ? NULL : strstr(text, key);

	return at && *text ? strtoll(at + strlen(key), NULL, 10) : GRTRACE_UNKNOWN;
}

/* @version is such as 90402, for gfx942. */
static enum grtrace_kfd_gen gen_of_target(long long version)
{
	switch (version / 10000) {
	case 9:
		return version >= 90400 ? GRTRACE_KFD_GFX9_4_3 : GRTRACE_KFD_GFX9;
	case 10:
		return GRTRACE_KFD_GFX10;
	case 11:
		return GRTRACE_KFD_GFX11;
	case 12:
		return version >= 120500 ? GRTRACE_KFD_GFX12_1 : GRTRACE_KFD_GFX12;
	default:
		return GRTRACE_KFD_GEN_UNKNOWN;
	}
}

static void find_gpus(struct census *census)
{
	glob_t nodes = { 0 };

	glob(KFD "/topology/nodes/*", 0, NULL, &nodes);
	for (size_t i = 0; i < nodes.gl_pathc && census->nr_gpus < MAX_GPUS; i++) {
		const char *node = nodes.gl_pathv[i];

		census->gpus[census->nr_gpus].id = number_in(node, "gpu_id", "");
		census->gpus[census->nr_gpus].gen =
			gen_of_target(number_in(node, "properties", "gfx_target_version "));
		census->gpus[census->nr_gpus++].has_several_xccs =
			number_in(node, "properties", "num_xcc ") > 1;
	}
	globfree(&nodes);
}

static enum grtrace_kfd_gen gen_of_gpu(const struct census *census, long long gpu_id)
{
	for (size_t i = 0; i < census->nr_gpus; i++) {
		if (census->gpus[i].id == gpu_id)
			return census->gpus[i].gen;
	}
	return GRTRACE_KFD_GEN_UNKNOWN;
}

/* The driver's pids are the host's. In another namespace /proc would show other processes. */
static bool in_first_pid_namespace(void)
{
	struct stat st;

	return !stat("/proc/self/ns/pid", &st) && st.st_ino == GRTRACE_HOST_PID_NS;
}

static void describe_owner(struct grtrace_kfd_record *record)
{
	char dir[64], text[4096], *line;
	struct stat st;

	if (!in_first_pid_namespace())
		return;
	snprintf(dir, sizeof(dir), "/proc/%lld", record->pid);
	read_in(dir, "comm", record->comm, sizeof(record->comm));
	record->comm[strcspn(record->comm, "\n")] = '\0';
	read_in(dir, "status", text, sizeof(text));
	line = strstr(text, "\nNStgid:");
	if (line) {
		*strchrnul(line + 1, '\n') = '\0';
		line = strrchr(line, '\t');
	}
	if (line)
		record->ns_pid = strtoll(line, NULL, 10);
	snprintf(dir, sizeof(dir), "/proc/%lld/ns/pid", record->pid);
	if (!stat(dir, &st))
		record->pid_ns = (long long)st.st_ino;
}

/* Fails for one that has just gone. */
static bool read_queue(struct queue *queue, const char *dir)
{
	struct grtrace_kfd_record *record = &queue->record;
	struct stat st;

	grtrace_kfd_record_init(record);
	record->pid = strtoll(dir + strlen(KFD "/proc/"), NULL, 10);
	record->queue_id = strtoll(strrchr(dir, '/') + 1, NULL, 10);
	record->ring_size = number_in(dir, "size", "");
	record->gpu_id = number_in(dir, "gpuid", "");
	queue->driver_type = number_in(dir, "type", "");
	if (queue->driver_type < 0 || stat(dir, &st))
		return false;
	queue->age = st.st_ino;
	/* Only its MQD tells whether a compute queue is an AQL one. */
	if (queue->driver_type != DRIVER_COMPUTE)
		record->type = GRTRACE_KFD_TYPE_SDMA;
	describe_owner(record);
	return true;
}

static int by_process_and_age(const void *left, const void *right)
{
	const struct queue *a = left, *b = right;

	if (a->record.pid != b->record.pid)
		return GRTRACE_COMPARE(a->record.pid, b->record.pid);
	return GRTRACE_COMPARE(a->age, b->age);
}

static void find_queues(struct census *census)
{
	glob_t dirs = { 0 };

	glob(KFD "/proc/[0-9]*/queues/[0-9]*", 0, NULL, &dirs);
	census->queues = calloc(dirs.gl_pathc + 1, sizeof(*census->queues));
	for (size_t i = 0; census->queues && i < dirs.gl_pathc; i++)
		census->nr_queues +=
			read_queue(&census->queues[census->nr_queues], dirs.gl_pathv[i]);
	globfree(&dirs);
	if (census->queues)
		qsort(census->queues, census->nr_queues, sizeof(*census->queues),
		      by_process_and_age);
}

/* A device cgroup hides a GPU's description, and not its queues. */
static bool may_have_several_xccs(const struct census *census)
{
	for (size_t i = 0; i < census->nr_gpus; i++) {
		if (census->gpus[i].has_several_xccs || census->gpus[i].id == GRTRACE_UNKNOWN)
			return true;
	}
	return !census->nr_gpus;
}

/* Newer drivers list the queues of a process's further contexts apart. */
static bool may_have_xgmi_queue(const struct census *census)
{
	glob_t contexts = { 0 };
	bool found = !glob(KFD "/proc/[0-9]*/context_*/queues/[0-9]*", 0, NULL, &contexts);

	globfree(&contexts);
	for (size_t i = 0; i < census->nr_queues; i++)
		found |= census->queues[i].driver_type > DRIVER_SDMA;
	return found;
}

/*
 * After a compute queue of a GPU with several XCCs, the driver dumps as many copies of each SDMA
 * MQD too. For the last SDMA engine, an XGMI one, it can read past its buffer, and crash. And while
 * it waits for one process's lock, no other process can exit.
 */
static const char *why_not_to_dump(const struct census *census)
{
	if (may_have_several_xccs(census) && may_have_xgmi_queue(census))
		return "with XGMI SDMA queues on this GPU, the driver's dump of them can crash it";
	if (may_have_several_xccs(census) && !census->dump_mqds)
		return "on this GPU the driver's dump of them can crash it, should an XGMI SDMA queue be made just then (--dump-mqds takes that risk)";
	if (!in_first_pid_namespace() && !census->dump_mqds)
		return "a stuck process would block the driver's dump of them, and from this PID namespace none can be seen (--dump-mqds takes that risk)";
	if (in_first_pid_namespace() && grtrace_threads_stuck(KFD "/proc"))
		return "a process that uses KFD is stuck in the Linux kernel, which may block the driver's dump of them";
	return NULL;
}

static void read_dump(const struct census *census, struct grtrace_mqd_dump *dump)
{
	const char *why_not = why_not_to_dump(census);
	char path[PATH_MAX + 16];
	int err = -ENOENT;

	snprintf(path, sizeof(path), "%s/kfd/mqds", census->debugfs);
	if (!why_not && census->debugfs[0])
		err = grtrace_mqd_dump_read(dump, path);
	if (!err)
		return;
	dump->nr_mqds = 0;
	snprintf(path, sizeof(path), "cannot read kfd/mqds in debugfs (%s)", strerror(-err));
	grtrace_warn(
		"the MQDs of existing queues are left out: %s; to have them, start the program while tracing",
		why_not ? why_not : path);
}

static void take_mqd(struct grtrace_kfd_record *record, const struct grtrace_dumped_mqd *mqd,
		     enum grtrace_kfd_gen gen)
{
	const unsigned int *window = mqd->dwords + GRTRACE_MQD_BASE_ADDR;

	if (!mqd->is_compute || !grtrace_mqd_layout_known(gen, GRTRACE_KFD_MQD_COMPUTE) ||
	    mqd->nr_dwords < ARRAY_SIZE(mqd->dwords) || mqd->dwords[0] != GRTRACE_MQD_HEADER)
		return;
	grtrace_mqd_take(record, window);
	record->gen = gen;
	record->kind = GRTRACE_KFD_MQD_COMPUTE;
	record->type = mqd->dwords[GRTRACE_MQD_AQL_CONTROL] & 1 ? GRTRACE_KFD_TYPE_AQL :
								  GRTRACE_KFD_TYPE_COMPUTE;
	record->ring_base = grtrace_mqd_ring_base(record);
	record->doorbell = grtrace_mqd_doorbell(record);
	/* Newer drivers leave it 0, whatever the priority. */
	if (record->cp_hqd_queue_priority)
		record->priority = record->cp_hqd_queue_priority & 0xf;
	record->read_ptr = grtrace_mqd_address(window, GRTRACE_MQD_READ_PTR);
	record->write_ptr = grtrace_mqd_address(window, GRTRACE_MQD_WRITE_PTR);
}

static bool agree(const struct queue *queue, const struct grtrace_dumped_mqd *mqd)
{
	return queue->record.gpu_id == mqd->gpu_id &&
	       (queue->driver_type == DRIVER_COMPUTE) == mqd->is_compute;
}

/* For the queues of one process. If the two listings differ at all, no MQD is taken. */
static void pair(const struct census *census, struct queue *queues, size_t count,
		 const struct grtrace_mqd_dump *dump)
{
	const struct grtrace_dumped_mqd *oldest = NULL;
	size_t found = 0;

	for (size_t i = 0; i < dump->nr_mqds; i++) {
		if (dump->mqds[i].pid == queues->record.pid) {
			oldest = &dump->mqds[i];
			found++;
		}
	}
	if (found != count)
		return;
	for (size_t i = 0; i < count; i++) {
		if ((oldest - i)->pid != queues->record.pid || !agree(&queues[i], oldest - i))
			return;
	}
	for (size_t i = 0; i < count; i++)
		take_mqd(&queues[i].record, oldest - i,
			 gen_of_gpu(census, queues[i].record.gpu_id));
}

/* One that went between the two listings, and another that came, would pair wrongly. */
static bool still_there(const struct queue *queues, size_t count)
{
	for (const struct queue *queue = queues; queue < queues + count; queue++) {
		char dir[PATH_MAX];
		struct stat st;

		snprintf(dir, sizeof(dir), KFD "/proc/%lld/queues/%lld", queue->record.pid,
			 queue->record.queue_id);
		if (stat(dir, &st) || st.st_ino != queue->age)
			return false;
	}
	return true;
}

static void list_queues(struct census *census)
{
	struct grtrace_mqd_dump dump = { 0 };
	struct queue *queues;

	find_gpus(census);
	find_queues(census);
	queues = census->queues;
	if (census->nr_queues)
		read_dump(census, &dump);
	for (size_t first = 0, end; first < census->nr_queues; first = end) {
		for (end = first;
		     end < census->nr_queues && queues[end].record.pid == queues[first].record.pid;)
			end++;
		if (still_there(queues + first, end - first))
			pair(census, queues + first, end - first, &dump);
	}
	for (size_t i = 0; i < census->nr_queues; i++) {
		queues[i].record.time_ns = census->time_ns;
		census->fn(census->data, GRTRACE_KFD_CREATE, &queues[i].record);
		if (queues[i].record.has_registers)
			census->fn(census->data, GRTRACE_KFD_MQD, &queues[i].record);
	}
	free(dump.mqds);
	free(queues);
}

/* The name ends in ME.PIPE.QUEUE. Its file is not opened: the name is all that is needed. */
static void list_kcq(const struct census *census, char *path)
{
	long long *numbers[3];
	struct grtrace_kfd_record record;
	char *name = strrchr(path, '/'), text[256], *device;

	grtrace_kfd_record_init(&record);
	*name++ = '\0';
	snprintf(record.ring, sizeof(record.ring), "%s", name + strlen(RING_FILE));
	numbers[0] = &record.queue, numbers[1] = &record.pipe, numbers[2] = &record.me;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		char *dot = strrchr(name, '.') ? strrchr(name, '.') : strrchr(name, '_');

		*numbers[i] = strtoll(dot + 1, NULL, 10);
		*dot = '\0';
	}
	read_in(path, "name", text, sizeof(text));
	device = strstr(text, " dev=");
	if (device)
		sscanf(device, " dev=%47s", record.device);
	record.time_ns = census->time_ns;
	record.op = GRTRACE_KFD_OP_MAP;
	record.count = 1;
	census->fn(census->data, GRTRACE_KFD_KCQ, &record);
}

static void list_kcqs(const struct census *census)
{
	char pattern[PATH_MAX + 64], folder[PATH_MAX];
	glob_t files = { 0 };

	snprintf(pattern, sizeof(pattern), "%s/dri/*/" RING_FILE "comp_*.*.*", census->debugfs);
	glob(pattern, 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *path = files.gl_pathv[i], *slash = strrchr(path, '/');
		struct stat st;

		/* Newer kernels have one folder for a device, and links to it by number. */
		snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
		if (!lstat(folder, &st) && !S_ISLNK(st.st_mode))
			list_kcq(census, path);
	}
	globfree(&files);
}

void grtrace_existing_list(bool dump_mqds, grtrace_existing_fn fn, void *data)
{
	struct census census = { .fn = fn,
				 .data = data,
				 .dump_mqds = dump_mqds,
				 .time_ns = grtrace_clock_ns(CLOCK_MONOTONIC) };

	if (!grtrace_module_loaded("amdgpu"))
		return;
	if (grtrace_mount_debugfs(census.debugfs, sizeof(census.debugfs)))
		list_kcqs(&census);
	else
		census.debugfs[0] = '\0';
	list_queues(&census);
}
