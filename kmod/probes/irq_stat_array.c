// SPDX-License-Identifier: GPL-2.0
#include <linux/hardirq.h>

int probe = sizeof_field(irq_cpustat_t, counts[IRQ_COUNT_APIC_TIMER]);
