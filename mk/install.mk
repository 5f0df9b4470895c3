# SPDX-License-Identifier: GPL-2.0
# Installing and uninstalling. Uninstalling also covers parts that could not be built any more.

# The paths are quoted below, so no shell would expand this.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))

# trace-cmd and modprobe do not look under PREFIX. A user who may not write where they do look gets
# these files under PREFIX all the same; libtraceevent finds its plugin there if that is ~/.local.
SYSTEM_WIDE := $(or $(DESTDIR),$(filter 0,$(shell id -u)))
PLUGIN_DIR ?= $(if $(SYSTEM_WIDE),$(call pkg,--variable=libdir libtraceevent),$(PREFIX)/lib)/traceevent/plugins
MODPROBE_DIR ?= $(if $(SYSTEM_WIDE),/usr,$(PREFIX))/lib/modprobe.d
SYSTEMD_DIR ?= $(PREFIX)/lib/systemd/system

UNITS := $(wildcard etc/systemd/*.service)
TO_SHARE = $(DESTDIR)$(PREFIX)/share/grtrace
TO_BIN = $(DESTDIR)$(PREFIX)/bin
# 'grtrace view' and gpu-ftrace find this from their own place.
TO_LIB = $(DESTDIR)$(PREFIX)/lib/grtrace
MODULES_RELEASE = $(or $(KRELEASE),$(shell uname -r))
TO_MODULES = $(DESTDIR)/lib/modules/$(MODULES_RELEASE)/updates
TO_DKMS = $(DESTDIR)/usr/src/grtrace-$(VERSION)

# $(call remove,FOLDER,FILES)
remove = rm -f $(foreach file,$(notdir $(2)),"$(1)/$(file)")

.PHONY: install install-bpf install-kernelshark install-tracers uninstall modules_install \
	modules_uninstall install-dkms uninstall-dkms

install: all $(if $(filter 1,$(BPF)),install-bpf) $(if $(filter 1,$(CTF)),install-tracers) \
		$(if $(filter 1,$(KERNELSHARK)),install-kernelshark)
	install -D -t "$(TO_BIN)" build/grtrace
	ln -sf grtrace "$(TO_BIN)/gpu-ftrace"
	install -D -m 644 -t "$(DESTDIR)$(PLUGIN_DIR)" $(PLUGIN)
	sed 's|@BINDIR@|$(PREFIX)/bin|' etc/modprobe.conf | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(MODPROBE_DIR)/grtrace.conf"
	for unit in $(notdir $(UNITS)); do \
		sed 's|@BINDIR@|$(PREFIX)/bin|' etc/systemd/$$unit | \
			install -D -m 644 /dev/stdin "$(DESTDIR)$(SYSTEMD_DIR)/$$unit" || exit; \
	done
	install -D -m 644 -t "$(TO_SHARE)" etc/alerts.yml

install-bpf: $(ANNOTATE)
	install -D -t "$(TO_BIN)" $^

install-kernelshark: $(SHARK_PLUGIN)
	install -D -m 644 -t "$(TO_LIB)" $^

install-tracers: $(LAUNCHER) $(TRACERS)
	install -D -t "$(TO_LIB)" $(LAUNCHER)
	$(if $(strip $(TRACERS)),install -m 644 -t "$(TO_LIB)" $(TRACERS))

uninstall:
	$(call remove,$(TO_BIN),grtrace gpu-ftrace $(ANNOTATE))
	$(call remove,$(DESTDIR)$(PLUGIN_DIR),$(PLUGIN))
	$(call remove,$(DESTDIR)$(MODPROBE_DIR),grtrace.conf)
	$(call remove,$(DESTDIR)$(SYSTEMD_DIR),$(UNITS))
	$(call remove,$(TO_SHARE),alerts.yml)
	[ ! -d "$(TO_SHARE)" ] || rmdir --ignore-fail-on-non-empty "$(TO_SHARE)"
	$(call remove,$(TO_LIB),$(SHARK_PLUGIN) $(LAUNCHER) $(ROCM_TRACER) $(CUDA_TRACER))
	[ ! -d "$(TO_LIB)" ] || rmdir --ignore-fail-on-non-empty "$(TO_LIB)"

modules_install: kmod
	install -D -m 644 -t "$(TO_MODULES)" $(MODULES:%=$(KMOD_DIR)/%.ko)
	$(if $(DESTDIR),,depmod $(MODULES_RELEASE))

modules_uninstall:
	$(call remove,$(TO_MODULES),$(MODULES:=.ko))
	$(if $(DESTDIR),,depmod $(MODULES_RELEASE))

install-dkms:
	for file in $(patsubst kmod/%,%,$(call sources_in,kmod)); do \
		install -D -m 644 kmod/$$file "$(TO_DKMS)/$$file" || exit; \
	done
	chmod 755 "$(TO_DKMS)"/*.sh "$(TO_DKMS)"/probes/*.sh
	sed 's/@VERSION@/$(VERSION)/; s/@MODULES@/$(MODULES)/' etc/dkms.conf | \
		install -m 644 /dev/stdin "$(TO_DKMS)/dkms.conf"

uninstall-dkms:
	rm -rf "$(TO_DKMS)"
