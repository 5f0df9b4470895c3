// SPDX-License-Identifier: GPL-2.0
/* What the build leaves of an adapter that does not compile. */
#define REASON "x.c:1:2: error: no such member"
#include "left_out.h"
