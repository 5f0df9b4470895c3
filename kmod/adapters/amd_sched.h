/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the bridge that knows the scheduler of AMD's DKMS driver. */
#ifndef GRTRACE_ADAPTERS_AMD_SCHED_H
#define GRTRACE_ADAPTERS_AMD_SCHED_H

void grtrace_amd_sched_init(void);
void grtrace_amd_sched_exit(void);

#endif
