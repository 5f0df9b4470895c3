/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells whether two hooks ran in the same interrupt. The kernel counts each interrupt before it
 * calls the handler, so a CPU's counts are the same throughout one and differ between any two.
 */
#ifndef GRTRACE_INTERRUPT_H
#define GRTRACE_INTERRUPT_H

#include <linux/hardirq.h>
#include <linux/kernel_stat.h>
#include <linux/sched.h>

#include "grtrace_compat.h"

#define GRTRACE_IN_HARDIRQ BIT_ULL(63)
#define GRTRACE_IN_SOFTIRQ BIT_ULL(62)
#define GRTRACE_IN_TASK BIT_ULL(61)

/* x86 counts its timers and irq_work apart from the interrupts of devices. */
static inline u32 grtrace_count_hard_interrupts(void)
{
	u32 count = __this_cpu_read(kstat.irqs_sum);

#ifdef CONFIG_X86_LOCAL_APIC
	count += grtrace_irq_stat(APIC_TIMER, apic_timer_irqs);
	count += grtrace_irq_stat(IRQ_WORK, apic_irq_work_irqs);
#if IS_ENABLED(CONFIG_HYPERV)
	count += grtrace_irq_stat(HYPERV_STIMER0, hyperv_stimer0_count);
#endif
#endif
	return count;
}

static inline u32 grtrace_count_soft_interrupts(void)
{
	unsigned int i;
	u32 count = 0;

	for (i = 0; i < NR_SOFTIRQS; i++)
		count += __this_cpu_read(kstat.softirqs[i]);
	return count;
}

/*
 * Never 0. Some drivers handle their interrupts in a thread or a work item, and there one interrupt
 * lasts until the thread sleeps. The caller has interrupts off.
 */
static inline u64 grtrace_interrupt_id(void)
{
	u64 cpu = smp_processor_id();

	if (in_hardirq())
		return GRTRACE_IN_HARDIRQ | cpu << 32 | grtrace_count_hard_interrupts();
	if (in_serving_softirq())
		return GRTRACE_IN_SOFTIRQ | cpu << 32 | grtrace_count_soft_interrupts();
	return GRTRACE_IN_TASK | (u64)current->pid << 32 | (u32)current->nvcsw;
}

static inline bool grtrace_interrupt_is_real(u64 id)
{
	return id & (GRTRACE_IN_HARDIRQ | GRTRACE_IN_SOFTIRQ);
}

#endif
