# SPDX-License-Identifier: GPL-2.0
# User space.

LIBS := libtracecmd libtracefs libtraceevent libkmod libbpf libzstd zlib libarchive yajl sqlite3 ncursesw
MINIMUMS := libtracecmd >= 1.1.1, libtracefs >= 1.6, libtraceevent >= 1.5, libbpf >= 1.0
pkg = $(shell pkg-config $(1) 2>/dev/null)
# libiberty demangles the names of kernels, and has no pkg-config file.
LINK_LIBS = $(call pkg,--libs $(LIBS)) -liberty

CFLAGS ?= -O2 -g
WERROR ?= -Werror
OWN_CPPFLAGS = -D_GNU_SOURCE -DGRTRACE_VERSION='"$(VERSION)"' -I. -Ikmod/include \
	$(patsubst -I%,-isystem %,$(call pkg,--cflags $(LIBS)))
OWN_CFLAGS := -std=gnu11 -Wall -Wextra $(WERROR) -Wshadow -Wmissing-prototypes -Wformat=2 \
	-Wno-unused-parameter -fPIC

objects = $(patsubst %.c,build/obj/%.o,$(wildcard $(1)))
# mk/ctf-export.mk adds analysis/output/ctf, if it can build that.
objects_under = $(patsubst %.c,build/obj/%.o,$(sort $(shell find -H $(1) -path analysis/output/ctf -prune -o -name '*.c' -print)))
LIB_OBJS := $(call objects_under,common tracefs-setup analysis capture)
CLI_OBJS := $(call objects_under,cli) build/obj/plugins/cuda/find.o
PLUGIN := build/plugins/traceevent/plugin_grtrace.so

all: build/grtrace build/gpu-ftrace $(PLUGIN)

build/obj/checked:
	@pkg-config --exists $(LIBS) || { echo "Libraries are missing ($(LIBS)):" \
		"run 'make deps'." >&2; exit 1; }
	@pkg-config --print-errors --exists '$(MINIMUMS)' || { echo "A library is too old: see" \
		"'make static' in man/grtrace-install.7.md." >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

# The header has the version, which reaches every file as a -D option.
build/obj/%.o: %.c Makefile mk/user.mk kmod/include/grtrace_abi.h | build/obj/checked
	@echo "  CC      $<"
	@mkdir -p $(@D)
	@$(CC) $(OWN_CPPFLAGS) $(CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

build/obj/analysis/output/html/assets.o: analysis/output/html/page.css build/obj/timeline.js.sha256
build/obj/tracefs-setup/kernel/driver_btf.o: tracefs-setup/kernel/dkms_btf.sh

build/obj/timeline.js.sha256: analysis/output/html/timeline.js | build/obj/checked
	@sha256sum <$< | cut -c-64 | sed 's/../\\\\x&/g' | xargs printf | base64 | tr -d '\n' >$@

# $(call link,ARGUMENTS)
define link
	@echo "  LD      $@"
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(1) -o $@
endef

build/grtrace: $(CLI_OBJS) $(LIB_OBJS)
	$(call link,$(LINK_LIBS))

# One program has both names.
build/gpu-ftrace: | build/grtrace
	@ln -sf grtrace $@

$(PLUGIN): $(call objects,plugins/traceevent/*.c analysis/read/record.c analysis/read/kfd.c \
		analysis/read/listed.c analysis/read/tsg.c analysis/query/records/tsg_text.c \
		analysis/query/records/kfd_text.c common/names.c common/sentence.c common/text.c \
		common/units.c)
	$(call link,-shared -Xlinker -Bsymbolic $(call pkg,--libs libtraceevent))

-include $(shell find build/obj -name '*.d' 2>/dev/null)
