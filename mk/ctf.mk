# SPDX-License-Identifier: GPL-2.0
# The CTF writer, which is left out where barectf is missing.

BARECTF ?= barectf
CTF ?= $(shell command -v $(BARECTF) >/dev/null && echo 1)
CTF_GEN := build/gen/ctf
CTF_OBJS := $(call objects,ctf/*.c) build/obj/$(CTF_GEN)/barectf.o
# What each library that runs inside a traced program links.
CTF_TRACER_OBJS := $(call objects,ctf/tracer/*.c ctf/stream.c ctf/packet.c) \
	build/obj/$(CTF_GEN)/barectf.o

OWN_CPPFLAGS += -isystem $(CTF_GEN)

# glibc 2.34 moved these libraries' functions into libc, under a new version. Linked against stubs
# with the old names and versions, a tracer loads both before and after that release.
ifneq ($(filter x86_64%linux-gnu x86_64%linux,$(shell $(CC) -dumpmachine 2>/dev/null)),)
OLD_GLIBC_STUBS := build/gen/stubs/libdl.so.2 build/gen/stubs/libpthread.so.0
endif

build/gen/stubs/libdl.so.2: ctf/tracer/libdl.map
build/gen/stubs/libpthread.so.0: ctf/tracer/libpthread.map
build/gen/stubs/libdl.so.2 build/gen/stubs/libpthread.so.0:
	@mkdir -p $(@D)
	@sed -n 's/^\t\(\w*\);$$/void \1(void) {}/p' $< | \
		$(CC) -x c - -shared -nostdlib -Wl,-soname=$(@F),--version-script=$< -o $@

$(CTF_GEN)/barectf.c $(CTF_GEN)/barectf.h $(CTF_GEN)/metadata.inc &: $(wildcard ctf/*.yaml) mk/ctf.mk
	@echo "  GEN     $(CTF_GEN)"
	@mkdir -p $(CTF_GEN)
	@$(BARECTF) generate -I ctf -c $(CTF_GEN) -H $(CTF_GEN) -m $(CTF_GEN) ctf/schema.yaml
	@# A packet never overlaps its context. Told so, the compiler saves 15 ns of a traced call.
	@sed -i -E '/^(static )?void _(serialize_er_|write_c_str)/s/\* const (v?ctx)/* const restrict \1/' \
		$(CTF_GEN)/barectf.c
	@{ od -An -v -tu1 $(CTF_GEN)/metadata | sed 's/[0-9]\+/&,/g'; echo 0; } >$(CTF_GEN)/metadata.inc

$(sort $(CTF_OBJS) $(CTF_TRACER_OBJS)): $(CTF_GEN)/barectf.h
# One context stands for those of all stream types. An assertion would end the traced program.
$(sort $(CTF_OBJS) $(CTF_TRACER_OBJS)): OWN_CFLAGS += -fno-strict-aliasing -fvisibility=hidden -fno-plt -DNDEBUG
build/obj/$(CTF_GEN)/barectf.o: OWN_CFLAGS += -w

.PHONY: generated
lint: generated
generated:
	@scripts/install-deps build ctf
	@$(MAKE) -s $(CTF_GEN)/barectf.h
