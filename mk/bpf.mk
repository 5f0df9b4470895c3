# SPDX-License-Identifier: GPL-2.0
# The ioctl annotator, which is left out where clang, bpftool or libdrm's headers are missing.

ANNOTATE := build/grtrace-bpf-annotate
CLANG ?= clang
BPFTOOL ?= $(shell PATH=$$PATH:/usr/sbin:/sbin command -v bpftool)

BPF ?= $(shell $(or $(BPFTOOL),false) version >/dev/null 2>&1 && \
	$(CC) -dumpmachine | grep -q x86_64 && \
	$(CC) -include libdrm/drm.h -E -x c /dev/null >/dev/null 2>&1 && \
	$(CLANG) -target bpf -E -x c /dev/null >/dev/null 2>&1 && echo 1)

BPF_FLAGS = -target bpf -O2 -g -Wall -Wextra -Wno-unused-parameter $(WERROR) -I. \
	-fdebug-prefix-map=$(CURDIR)=. -idirafter /usr/include/$(shell $(CC) -print-multiarch) \
	$(call pkg,--cflags libbpf)
OWN_CPPFLAGS += -isystem build/bpf

# The kernel's own headers, if they are there, know drivers and requests that are newer than libdrm.
REQUEST_DIRS ?= $(sort $(realpath $(addsuffix /include/uapi,$(KDIR) $(dir $(KDIR))source \
	$(KDIR:%-amd64=%-common)))) /usr/include

build/bpf/ioctls.bpf.o: bpf/ioctls.bpf.c bpf/kernel.h bpf/record.h mk/bpf.mk | build/obj/checked
	@echo "  BPF     $<"
	@mkdir -p $(@D)
	@$(CLANG) $(BPF_FLAGS) -c $< -o $@.tmp
	@$(BPFTOOL) gen object $@ $@.tmp

# clang-tidy does not know that libbpf frees the skeleton.
build/bpf/ioctls.skel.h: build/bpf/ioctls.bpf.o
	@{ echo '/* NOLINTBEGIN */' && $(BPFTOOL) gen skeleton $< name ioctls_bpf && \
		echo '/* NOLINTEND */'; } >$@.tmp && mv $@.tmp $@

# A package's files keep their old dates, so the list of them is what tells of a change.
build/bpf/headers: force
	@mkdir -p $(@D)
	@ls -lL $(wildcard $(foreach dir,$(REQUEST_DIRS),$(dir)/*drm/*drm.h $(dir)/linux/kfd_ioctl.h)) >$@.tmp
	@cmp -s $@.tmp $@ || cp $@.tmp $@

build/bpf/requests.inc: bpf/list-requests build/bpf/headers
	@echo "  GEN     $@"
	@CC='$(CC)' bpf/list-requests $(REQUEST_DIRS) >$@.tmp && mv $@.tmp $@

build/obj/bpf/tracer.o: build/bpf/ioctls.skel.h
build/obj/bpf/requests.o: build/bpf/requests.inc
build/tests/unit/requests: build/obj/bpf/requests.o

$(ANNOTATE): $(filter-out %.bpf.o,$(call objects,bpf/*.c)) \
		$(call objects,$(addprefix common/,dest.c draft.c file.c folder.c log.c output_file.c \
		private.c signals.c text.c units.c))
	$(call link,$(call pkg,--libs libbpf))

.PHONY: force bpf-headers no-bpf
force:

bpf-headers: build/bpf/ioctls.skel.h build/bpf/requests.inc

ifeq ($(BPF),1)
all: $(ANNOTATE)
else
all: no-bpf
endif

no-bpf:
	@echo "grtrace-bpf-annotate is left out: it needs x86-64, clang, bpftool and libdrm's headers" \
		"('make deps')." >&2
