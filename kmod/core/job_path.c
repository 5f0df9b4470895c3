// SPDX-License-Identifier: GPL-2.0
/*
 * The files that every job passes through are compiled as one. The functions that are marked
 * grtrace_flatten can then take in all that they call, which saves some 30 calls for each job.
 */
#include "table.c"

#include "decision.c"
#include "execution.c"
#include "job.c"
#include "origin.c"
#include "stats.c"
