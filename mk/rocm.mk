# SPDX-License-Identifier: GPL-2.0
# The run-time tracer, which is left out where barectf, pycparser or ROCm's headers are missing.

ROCM_PATH ?= $(wildcard /opt/rocm)
ROCM_CPPFLAGS := -D__HIP_PLATFORM_AMD__ $(if $(ROCM_PATH),-isystem $(ROCM_PATH)/include)
rocm_library = $(firstword $(wildcard $(if $(ROCM_PATH),$(ROCM_PATH)/lib/$(1)) \
	$(shell $(CC) -print-file-name=$(1) 2>/dev/null)))
ROCM_HIP := $(call rocm_library,libamdhip64.so)
ROCM_HSA := $(call rocm_library,libhsa-runtime64.so)
ROCM_PYTHON := $(shell for python in /usr/bin/python3 python3; do \
	$$python -c 'import pycparser' 2>/dev/null && echo $$python && break; done)

ifeq ($(origin ROCM),undefined)
ROCM := $(and $(CTF),$(ROCM_PYTHON),$(ROCM_HIP),$(ROCM_HSA),$(shell \
	$(CC) -dumpmachine | grep -q ^x86_64 && $(CC) $(ROCM_CPPFLAGS) -include hip/hip_runtime_api.h \
	-include hsa/hsa_ext_amd.h -E -x c /dev/null >/dev/null 2>&1 && echo 1))
endif

ROCM_GEN := build/gen/rocm
ROCM_TRACER := build/plugins/rocm/libgrtrace-rocm.so
ROCM_GEN_OBJS := $(patsubst %,build/obj/$(ROCM_GEN)/%.o,hip hsa kfd names)
ROCM_OBJS := $(call objects,plugins/rocm/*.c) $(ROCM_GEN_OBJS)

$(patsubst %,$(ROCM_GEN)/%,hip.c hsa.c kfd.c names.c exports.map) &: $(wildcard plugins/rocm/*.py) \
		$(ROCM_HIP) $(ROCM_HSA)
	@echo "  GEN     $(ROCM_GEN)"
	@mkdir -p $(ROCM_GEN)
	@$(ROCM_PYTHON) -B plugins/rocm/generate.py $(ROCM_GEN) $(ROCM_HIP) $(ROCM_HSA) \
		$(CC) $(ROCM_CPPFLAGS) || { echo "The tracer cannot be made from these ROCm headers:" \
		"set ROCM_PATH to others, or run 'make ROCM=' to build the rest." >&2; exit 1; }

OWN_CPPFLAGS += $(ROCM_CPPFLAGS)
$(ROCM_OBJS): mk/rocm.mk
$(ROCM_OBJS): $(CTF_GEN)/barectf.h
$(ROCM_OBJS): OWN_CFLAGS += -fno-strict-aliasing -fvisibility=hidden -fno-plt
$(ROCM_GEN_OBJS): OWN_CPPFLAGS += -idirafter $(ROCM_GEN)
# Another ROCm's headers may bring warnings of their own.
$(ROCM_GEN_OBJS): OWN_CFLAGS += -Wno-error -Wno-missing-prototypes -Wno-missing-field-initializers \
	-Wno-deprecated-declarations -Wno-shadow

# It needs glibc alone, and is bound at once: a first call may come from a signal handler.
build/plugins/rocm/libgrtrace-rocm.so: $(ROCM_OBJS) $(CTF_TRACER_OBJS) $(OLD_GLIBC_STUBS)
	$(call link,-shared -pthread -ldl -z now -z defs -z nodelete \
		-Xlinker --version-script=$(ROCM_GEN)/exports.map)

.PHONY: deps-ctf bench-ctf

deps-ctf:
	@scripts/install-deps build ctf

ifeq ($(ROCM),1)
all: $(ROCM_TRACER)
endif

ROCM_TESTS := build/tests/rocm
ROCM_TEST_TOOLS := $(addprefix $(ROCM_TESTS)/,program one-cpu.so extension.so \
	$(addsuffix /libamdhip64.so.5,5.2 5.3 5.7 6.3 8.0) hsa/libhsa-runtime64.so.1 \
	ranges-roctx64 ranges-rocprofiler-sdk-roctx)
ROCM_LINK := $(ROCM_HIP) $(ROCM_HSA) -pthread -z lazy

.PHONY: rocm-test-tools
rocm-test-tools: $(if $(filter 1,$(ROCM)),$(ROCM_TEST_TOOLS))

build/obj/tests/rocm/%.o: OWN_CFLAGS += -Wno-missing-field-initializers -Wno-deprecated-declarations

$(ROCM_TESTS)/program $(ROCM_TESTS)/cost: $(ROCM_TESTS)/%: build/obj/tests/rocm/%.o
	$(call link,$(ROCM_LINK))

$(ROCM_TESTS)/extension.so: build/obj/tests/rocm/extension.o
	$(call link,-shared $(ROCM_LINK))

$(ROCM_TESTS)/one-cpu.so: build/obj/tests/rocm/one-cpu.o
	$(call link,-shared)

# $(call stand_in,ARGUMENTS)
define stand_in
	@mkdir -p $(@D)
	@$(CC) $(OWN_CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS) $< -shared -Wl,-soname,$(@F) $(1) -pthread -o $@
endef
versioned = -Xlinker --version-script=tests/rocm/$(1).map

$(ROCM_TESTS)/%/libamdhip64.so.5: tests/rocm/stand-in-hip.c tests/rocm/stand-in-hip.h
	$(call stand_in,-DRELEASE=$(subst .,0,$*) -Xlinker -Bsymbolic $(call versioned,stand-in))

$(ROCM_TESTS)/hsa/libhsa-runtime64.so.1: tests/rocm/stand-in-hsa.c
	$(call stand_in,$(call versioned,stand-in))

$(ROCM_TESTS)/libroctx64.so: tests/rocm/stand-in-roctx.c
	$(call stand_in,$(call versioned,stand-in-roctx))

$(ROCM_TESTS)/librocprofiler-sdk-roctx.so: tests/rocm/stand-in-roctx.c
	$(call stand_in)

$(ROCM_TESTS)/ranges-%: build/obj/tests/rocm/ranges.o $(ROCM_TESTS)/lib%.so
	$(call link,-pthread -Xlinker -rpath='$$ORIGIN')

bench-ctf:
	@scripts/install-deps build ctf test
	@$(MAKE) -s -j$$(nproc) $(LAUNCHER) $(ROCM_TRACER) $(ROCM_TESTS)/cost $(ROCM_TESTS)/one-cpu.so
	@python3 -B tests/bench/ctf.py
