// SPDX-License-Identifier: GPL-2.0
#include <linux/ftrace.h>

typeof(ftrace_get_regs) *probe;
