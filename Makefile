# SPDX-License-Identifier: GPL-2.0

VERSION := $(shell sed -n 's/.*GRTRACE_RELEASE "\(.*\)"/\1/p' kmod/include/grtrace_abi.h)
PREFIX ?= /usr/local

.PHONY: all
all:

include mk/user.mk
include mk/ctf.mk
include mk/ctf-export.mk
include mk/kernelshark.mk
include mk/rocm.mk
include mk/cuda.mk
include mk/launcher.mk
include mk/kmod.mk
include mk/bpf.mk
include mk/man.mk
include mk/install.mk
include mk/package.mk
include mk/test.mk
include mk/gpu.mk
include mk/sanitize.mk

.PHONY: deps demo clean help

deps:
	@scripts/install-deps build

demo:
	@scripts/install-deps build vm
	@scripts/demo

clean:
	rm -rf build

help:
	@echo 'make                  build/grtrace, the ioctl annotator and the trace-cmd plugin (after: make deps)'
	@echo 'make deps-view        KernelShark and its headers, so that make builds its plugin too'
	@echo 'make deps-ctf         barectf and the ROCm headers, so that make builds gpu-ftrace --kernels and --ctf too'
	@echo 'make kmod             the kernel modules, for this kernel or for KDIR=HEADERS'
	@echo 'make install          the tools and the plugin, under PREFIX and DESTDIR'
	@echo 'make modules_install  the modules, so that modprobe finds them'
	@echo 'make uninstall        undo make install; modules_uninstall undoes modules_install'
	@echo 'make deb              Debian packages, in build/deb'
	@echo 'make static           build/static, a folder whose tools need no library of the machine'
	@echo 'make archive          that folder with an installer and the DKMS source, for glibc 2.28 and later'
	@echo 'make demo             trace kmscube, a simulated GPU and ROCm queues in a virtual machine, and explain a shared H100'
	@echo 'make test             every feature on Linux 6.12, and a recording on 5.10, 6.1 and the newest backport'
	@echo 'make test-full        the rest: the slow tests, all features on the other kernels, the sanitizers'
	@echo 'make test-quick       the tests that need no virtual machine'
	@echo 'make test-install     install, boot and record in clean Debian 11, 12 and 13 roots (as root)'
	@echo 'make test-debug       the guest tests and a stress test on a kernel with KASAN and lockdep'
	@echo 'make test-sanitize    those of user space under ASan and UBSan, which make test-full runs too'
	@echo 'make fuzz             fuzz each parser for 100 seconds, or as FUZZ says'
	@echo 'sudo make selftest    a few tests on the running kernel, with the simulated GPU'
	@echo 'make test-export      open exports in a real trace viewer, and the HTML report, in Chromium'
	@echo 'make test-gpu         scenes with known answers on an NVIDIA GPU; bench-gpu measures the cost there'
	@echo 'make gpu-tests        build/gpu, a folder with which another machine can run those two'
	@echo 'make bench            what tracing costs, and the speed of every command on every input'
	@echo 'make bench-overhead   only what tracing adds to a job, beside stock events'
	@echo 'make lint             format, static analysis and kernel warnings'
