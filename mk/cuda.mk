# SPDX-License-Identifier: GPL-2.0
# The CUDA tracer, which needs barectf and nothing of NVIDIA's. Its tests need CUPTI's headers.

CUDA ?= $(CTF)
CUDA_TRACER := build/plugins/cuda/libgrtrace-cuda.so
CUDA_OBJS := $(call objects,plugins/cuda/*.c)

# find.c is a part of 'grtrace doctor' too, also where there is no barectf.
$(filter-out %/find.o,$(CUDA_OBJS)): $(CTF_GEN)/barectf.h
$(CUDA_OBJS): OWN_CFLAGS += -fno-strict-aliasing -fvisibility=hidden

$(CUDA_TRACER): $(CUDA_OBJS) $(CTF_TRACER_OBJS) build/obj/ctf/names.o $(OLD_GLIBC_STUBS)
	$(call link,-shared -pthread -ldl -z defs -z nodelete)

ifeq ($(CUDA),1)
all: $(CUDA_TRACER)
endif

CUDA_PATH ?= /usr/local/cuda
CUPTI_CPPFLAGS ?= -isystem $(CUDA_PATH)/include -isystem $(CUDA_PATH)/extras/CUPTI/include
HAVE_CUPTI = $(shell $(CC) $(CUPTI_CPPFLAGS) -include cupti_activity.h -include nvtx3/nvToolsExt.h \
	-E -x c /dev/null >/dev/null 2>&1 && echo 1)
CUDA_TESTS := build/tests/cuda
CUDA_TEST_TOOLS := $(addprefix $(CUDA_TESTS)/,program driver/libcuda.so.1 12/libcupti.so.12 \
	13/libcupti.so.13) build/obj/tests/cuda/layout.o

.PHONY: cuda-test-tools

cuda-test-tools:
	@$(if $(HAVE_CUPTI),$(MAKE) -s $(CUDA_TEST_TOOLS))

build/obj/tests/cuda/%.o: OWN_CPPFLAGS += $(CUPTI_CPPFLAGS)

$(CUDA_TESTS)/program: build/obj/tests/cuda/program.o
	$(call link,-pthread -ldl -rdynamic)

$(CUDA_TESTS)/driver/libcuda.so.1: build/obj/tests/cuda/stand-in-driver.o
	$(call link,-shared -Xlinker -soname=$(@F) -ldl)

CUPTI_STAND_IN := tests/cuda/stand-in-cupti.c tests/cuda/stand-in-records.c
$(CUDA_TESTS)/12/libcupti.so.12 $(CUDA_TESTS)/13/libcupti.so.13: $(CUPTI_STAND_IN) tests/cuda/stand-in.h
	@mkdir -p $(@D)
	@$(CC) $(OWN_CPPFLAGS) $(CUPTI_CPPFLAGS) $(OWN_CFLAGS) $(CFLAGS) -DMAJOR=$(notdir $(@D)) \
		-Wno-cast-function-type $(CUPTI_STAND_IN) -shared -Wl,-soname,$(@F) -pthread -o $@

.PHONY: bench-cuda
bench-cuda:
	@scripts/install-deps build ctf test
	@$(MAKE) -s -j$$(nproc) all cuda-test-tools
	@python3 -B tests/bench/cuda.py
