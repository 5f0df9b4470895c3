// SPDX-License-Identifier: GPL-2.0
#include <linux/kprobes.h>

typeof(get_kretprobe) *probe;
