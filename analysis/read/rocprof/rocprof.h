/* SPDX-License-Identifier: GPL-2.0 */
/* Only for cli/input. */
#include "analysis/read/old.h"
