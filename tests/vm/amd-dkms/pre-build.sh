#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fits the scheduler to the kernel whose headers are in $1. As in AMD's package, this happens only
# in the build folder, so the installed source cannot be compiled as it is.
set -eu
headers=$1

# AMD's configure also goes by the exit status of make.
has() {
	make -sf /dev/null --eval "has: ; grep -qw $1 $headers/Module.symvers" 2>/dev/null
}

for symbol in dma_resv_iter_first dma_fence_signal_timestamp dma_fence_set_deadline; do
	! has $symbol || echo "#define HAVE_${symbol^^}"
done >config.h
sed -n 's/^EXPORT_SYMBOL.*(\(.*\));/#define \1 amd\1/p' scheduler/*.c >rename.h

sed -i 's/gpu-sched/amd-sched/' scheduler/Makefile
# shellcheck disable=SC2016 # for make
echo 'ccflags-y := -I$(src) -include $(src)/../backport.h' >>scheduler/Makefile
sed -i 's/\(define TRACE_INCLUDE_PATH\).*/\1 ./' scheduler/gpu_scheduler_trace.h
has dma_fence_set_deadline || sed -i '/\.set_deadline = /d' scheduler/sched_fence.c
# Before Linux 6.10, which also brought this symbol, __assign_str() repeats the string.
has __kmalloc_noprof ||
	perl -pi -e '$text{$1} = $2 if /__string\((\w+), (.*)\)/;
		s/__assign_str\((\w+)\)/__assign_str($1, $text{$1})/' scheduler/gpu_scheduler_trace.h
