# SPDX-License-Identifier: GPL-2.0
# What is built here and run elsewhere, and the proof of installing.

DEB_SOURCE := build/deb/grtrace-$(VERSION)

.PHONY: deb static archive test-install

# dpkg-buildpackage cleans and litters the tree that it runs in, and writes to the folder above.
deb:
	@scripts/install-deps build ctf view deb
	@rm -rf build/deb && mkdir -p $(DEB_SOURCE)
	@cp -a $(filter-out build demo gpu-ftrace-% trace.dat%,$(wildcard *)) $(DEB_SOURCE)
	@cd $(DEB_SOURCE) && env -u MAKEFLAGS -u MAKELEVEL dpkg-buildpackage --build=binary --no-sign
	@rm -rf $(DEB_SOURCE)
	@ls build/deb/*.deb

SYSTEM_LIBDIR = $(call pkg,--variable=libdir libtraceevent)

BUNDLED := build/grtrace build/gpu-ftrace $(PLUGIN) $(if $(filter 1,$(BPF)),$(ANNOTATE)) \
	$(if $(filter 1,$(CTF)),$(LAUNCHER) $(TRACERS))
# ldd names none of these. A newer libkmod opens liblzma only when it meets a compressed module.
# The programs also open libraries of the machine, such as libcuda and libnss_sss. Those may need
# any part of glibc, and a part works only with the libc.so.6 that it was built with.
OPENED_LIBS := liblzma.so.5 libdl.so.2 libm.so.6 libpthread.so.0 libresolv.so.2 librt.so.1 \
	libutil.so.1 libnss_compat.so.2

# $(call bundle,FOLDER)
bundle = scripts/bundle $(1) $(filter-out %.so,$(BUNDLED)) $(addprefix plugins=,$(TRACERS)) \
	"$$(command -v trace-cmd)" traceevent=$(PLUGIN) $(addprefix .=$(SYSTEM_LIBDIR)/,$(OPENED_LIBS)) \
	$(addprefix gconv=$(SYSTEM_LIBDIR)/gconv/,UTF-16.so gconv-modules)

static: $(BUNDLED)
	@$(call bundle,build/static)
	@echo "Copy the folder build/static to any x86-64 machine, and run the grtrace in it."

ARCHIVE ?= build/grtrace-$(VERSION)-x86_64.tar.gz
ARCHIVE_STAGE = $(ARCHIVE).files/grtrace-$(VERSION)

# The folder of 'static', with its installer. system/ has what 'install' and 'install-dkms' give
# beside the programs. An older kmod does not look in /usr/lib/modprobe.d.
archive: $(BUNDLED)
	@test "$(ROCM)$(CUDA)" = 11 || { echo "The archive has both run-time tracers, which cannot" \
		"be built here: run 'make deps-ctf'." >&2; exit 1; }
	@$(call bundle,$(ARCHIVE_STAGE))
	@$(MAKE) -s install install-dkms DESTDIR=$(ARCHIVE_STAGE)/system PREFIX=/usr/local \
		MODPROBE_DIR=/etc/modprobe.d PLUGIN_DIR=/usr/local/lib/grtrace KERNELSHARK=
	@rm -r $(addprefix $(ARCHIVE_STAGE)/system/usr/local/,bin lib/grtrace)
	@sed 's/@VERSION@/$(VERSION)/' scripts/bundle-install | install /dev/stdin $(ARCHIVE_STAGE)/install
	@cp COPYING $(ARCHIVE_STAGE)
	@tar -C $(ARCHIVE).files --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
		-czf $(ARCHIVE) grtrace-$(VERSION)
	@rm -r $(ARCHIVE).files
	@echo "Unpack $(ARCHIVE) on any x86-64 machine with glibc 2.28 or later, and run its 'install'."

test-install:
	@tests/install/run
