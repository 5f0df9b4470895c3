# SPDX-License-Identifier: GPL-2.0
# The KernelShark plugin, which is left out where KernelShark's headers or a C++ compiler are missing.

SHARK_PLUGIN := build/plugins/kernelshark/plugin-grtrace.so
SHARK_LIBS := libkshark gl
# By their full names, since Debian 13's links to them lead nowhere.
SHARK_DRAWING = $(patsubst %,-l:libkshark-%.so.$(call pkg,--modversion libkshark),plot gui)
# Left to the shell, since 'make lint' installs them only after make has read this.
SHARK_CPPFLAGS := $$(pkg-config --cflags $(SHARK_LIBS) | sed 's/\(^\| \)-I/ -isystem /g')
SHARK_ONLY_OBJS := $(call objects,plugins/kernelshark/plugin.c plugins/kernelshark/table.c)
# What needs nothing of KernelShark's. 'grtrace view' and the unit tests use it too.
SHARK_OBJS := $(filter-out $(SHARK_ONLY_OBJS),$(call objects,plugins/kernelshark/*.c))

KERNELSHARK ?= $(shell pkg-config --exists $(SHARK_LIBS) 2>/dev/null && \
	$(CXX) $(SHARK_CPPFLAGS) -include KsPlugins.hpp -include GL/gl.h -E -x c++ /dev/null \
	>/dev/null 2>&1 && echo 1)

CXXFLAGS ?= $(CFLAGS)
OWN_CXXFLAGS := -std=gnu++17 -Wall -Wextra $(WERROR) -Wshadow -Wformat=2 -fPIC

build/grtrace build/tests/unit/picture build/tests/bench/picture: $(SHARK_OBJS)

build/grtrace build/tests/fuzz/fuzzer: $(call objects,plugins/kernelshark/view/*.c)

$(SHARK_ONLY_OBJS): OWN_CPPFLAGS += $(SHARK_CPPFLAGS)

build/obj/%.o: %.cpp Makefile mk/kernelshark.mk | build/obj/checked
	@echo "  CXX     $<"
	@mkdir -p $(@D)
	@$(CXX) $(OWN_CPPFLAGS) $(SHARK_CPPFLAGS) $(CPPFLAGS) $(OWN_CXXFLAGS) $(CXXFLAGS) -MMD -MP \
		-c $< -o $@

# An archive, so that the plugin gets only the part that it uses.
build/obj/libgrtrace.a: $(LIB_OBJS)
	@rm -f $@ && $(AR) qcs $@ $^

$(SHARK_PLUGIN): $(SHARK_OBJS) $(SHARK_ONLY_OBJS) \
		build/obj/plugins/kernelshark/draw.o build/obj/libgrtrace.a
	@echo "  LD      $@"
	@mkdir -p $(@D)
	@$(CXX) $(CXXFLAGS) $(LDFLAGS) -shared -Xlinker --version-script=plugins/kernelshark/exports.map \
		-Xlinker --as-needed $^ $(call pkg,--libs $(SHARK_LIBS)) $(LINK_LIBS) \
		$(SHARK_DRAWING) -o $@

.PHONY: deps-view bench-view

deps-view:
	@scripts/install-deps build view

bench-view:
	@scripts/install-deps build vm test view desktop browser
	@$(MAKE) -s -j$$(nproc) all build/tests/bench/picture
	@python3 -B tests/bench/view.py
	@python3 -B tests/bench/page.py

build/tests/bench/picture: build/obj/tests/bench/picture.o $(LIB_OBJS)
	$(call link,$(LINK_LIBS))

ifeq ($(KERNELSHARK),1)
all: $(SHARK_PLUGIN)
endif
