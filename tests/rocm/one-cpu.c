// SPDX-License-Identifier: GPL-2.0
/* Preloaded over libhsakmt: a machine with one CPU node and no GPU, on which the real HSA starts. */
#include <hsakmt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

HSAKMT_STATUS hsaKmtOpenKFD(void)
{
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtCloseKFD(void)
{
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetVersion(HsaVersionInfo *version)
{
	*version = (HsaVersionInfo){ 1, 11 };
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtRuntimeEnable(void *debug, bool setup)
{
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtAcquireSystemProperties(HsaSystemProperties *system)
{
	*system = (HsaSystemProperties){ .NumNodes = 1 };
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeProperties(HSAuint32 id, HsaNodeProperties *node)
{
	*node = (HsaNodeProperties){ .NumCPUCores = 2, .NumMemoryBanks = 1 };
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtGetNodeMemoryProperties(HSAuint32 id, HSAuint32 count,
					    HsaMemoryProperties *bank)
{
	*bank = (HsaMemoryProperties){ .HeapType = HSA_HEAPTYPE_SYSTEM, .SizeInBytes = 1UL << 32 };
	return HSAKMT_STATUS_SUCCESS;
}

/* As KFD's. */
HSAKMT_STATUS hsaKmtGetClockCounters(HSAuint32 id, HsaClockCounters *counters)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	*counters = (HsaClockCounters){ .SystemClockCounter = now.tv_sec * 1000000000 + now.tv_nsec,
					.SystemClockFrequencyHz = 1000000000 };
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtAllocMemory(HSAuint32 id, HSAuint64 size, HsaMemFlags flags, void **memory)
{
	*memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return *memory == MAP_FAILED ? HSAKMT_STATUS_NO_MEMORY : HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtFreeMemory(void *memory, HSAuint64 size)
{
	return munmap(memory, size) ? HSAKMT_STATUS_ERROR : HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtMapMemoryToGPU(void *memory, HSAuint64 size, HSAuint64 *address)
{
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtMapMemoryToGPUNodes(void *memory, HSAuint64 size, HSAuint64 *address,
					HsaMemMapFlags flags, HSAuint64 count, HSAuint32 *nodes)
{
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtCreateEvent(HsaEventDescriptor *what, bool manual, bool is_set,
				HsaEvent **event)
{
	*event = calloc(1, sizeof(**event));
	return *event ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_NO_MEMORY;
}

HSAKMT_STATUS hsaKmtDestroyEvent(HsaEvent *event)
{
	free(event);
	return HSAKMT_STATUS_SUCCESS;
}

/* The runtime looks at the signal again after each wait. */
HSAKMT_STATUS hsaKmtWaitOnEvent(HsaEvent *event, HSAuint32 ms)
{
	usleep(1000);
	return HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS hsaKmtWaitOnMultipleEvents(HsaEvent *events[], HSAuint32 count, bool all,
					 HSAuint32 ms)
{
	return hsaKmtWaitOnEvent(NULL, ms);
}
