/* SPDX-License-Identifier: GPL-2.0 */
/* The name of each call id, up to a NULL; "" where the id is unused. generate.py writes them. */
#ifndef GRTRACE_ROCM_NAMES_H
#define GRTRACE_ROCM_NAMES_H

extern const char *const grtrace_hip_names[], *const grtrace_hsa_names[], *const grtrace_kfd_names[];

#endif
