# SPDX-License-Identifier: GPL-2.0
# Tests and linters.

VM_TOOLS := $(patsubst tests/vm/tools/%.c,build/tests/bin/%,$(wildcard tests/vm/tools/*.c)) \
	build/tests/bin/grtrace-kfd-sim build/tests/bin/grtrace-nv-replay
UNIT_TESTS := $(patsubst %.c,build/%,$(wildcard tests/unit/*.c))

.SECONDARY:

TOOL_CPPFLAGS := -Itests/vm/tools/include
build/obj/tests/vm/tools/%.o: OWN_CPPFLAGS += $(TOOL_CPPFLAGS)

build/tests/bin/%: build/obj/tests/vm/tools/%.o
	$(call link)

build/tests/bin/grtrace-kfd-sim: $(call objects,tests/vm/tools/kfd-sim/*.c)
	$(call link,-pthread $(call pkg,--libs libbpf))

build/tests/bin/grtrace-nv-replay:
	@mkdir -p $(@D) && ln -sfr tests/vm/tools/nv-replay/replay.py $@

build/tests/unit/%: build/obj/tests/unit/%.o $(LIB_OBJS)
	$(call link,$(LINK_LIBS) $(call pkg,--libs cmocka))

build/tests/bench/walk: build/obj/tests/bench/walk.o
	$(call link,$(call pkg,--libs libtracecmd))

PROMETHEUS := $(addprefix build/tests/bin/,promtool prometheus prometheus-node-exporter)

$(PROMETHEUS):
	@tests/get-prometheus $@

.PHONY: vm-tools unit-tests test test-full test-quick bench bench-recording bench-pytorch bench-overhead lint

vm-tools: $(VM_TOOLS)

unit-tests: $(UNIT_TESTS)

# Everything is built first, so that no compiler takes the CPUs from a running guest.
# $(call prepare_guests,GOAL FOR THE OTHER KERNELS)
define prepare_guests
	@scripts/install-deps build ctf vm test view desktop
	+@$(MAKE) -s -j$$(nproc) all static vm-tools rocm-test-tools cuda-test-tools unit-tests $(PROMETHEUS)
	@MAKEFLAGS= scripts/vm/kernel make 6.12 -s -j$$(nproc) test-kmod
	@MAKEFLAGS= scripts/vm/kernel make 5.10 -s -j$$(nproc) $(1)
	@MAKEFLAGS= scripts/vm/kernel make 6.1 -s -j$$(nproc) $(1)
	@MAKEFLAGS= scripts/vm/kernel make latest -s -j$$(nproc) $(1)
endef

test:
	$(call prepare_guests,sim-kmod)
	@tests/run test

test-full:
	@scripts/install-deps dkms
	$(call prepare_guests,test-kmod)
	@MAKEFLAGS= scripts/vm/build-releases -j$$(nproc)
	@$(MAKE) -s -j$$(nproc) sanitized
	@tests/run full sanitize

test-quick:
	@scripts/install-deps build ctf test view desktop
	@$(MAKE) -s -j$$(nproc) all unit-tests rocm-test-tools cuda-test-tools build/tests/bin/promtool
	@tests/run -n auto tests/cli tests/unit

.PHONY: test-debug
test-debug:
	@scripts/install-deps build ctf vm test view desktop debug
	@MAKEFLAGS= scripts/vm/kernel root debug >/dev/null
	@$(MAKE) -s -j$$(nproc) all vm-tools rocm-test-tools cuda-test-tools build/tests/bin/promtool
	@tests/run debug stress

.PHONY: selftest selftest-parts sim-kmod
selftest:
	@KDIR='$(KDIR)' python3 -B tests/selftest/run.py

selftest-parts: build/grtrace build/tests/bin/grtrace-sim sim-kmod

sim-kmod: kmod $(TEST_KMOD_DIR)/built-sim

.PHONY: test-export
test-export:
	@scripts/install-deps build test browser
	@$(MAKE) -s -j$$(nproc) all
	@mkdir -p build/tests
	@tests/run tests/viewer

# OVERHEAD takes the options of tests/bench/overhead.py.
bench-overhead:
	@scripts/install-deps build vm test
	@scripts/grtrace-vm --icount -- python3 -B tests/bench/overhead.py $(OVERHEAD)

bench-pytorch:
	@scripts/install-deps build test bench
	@$(MAKE) -s -j$$(nproc) all
	@python3 -B tests/bench/pytorch.py

# PARTS takes the arguments of tests/bench/speed.py.
bench:
	@scripts/install-deps build ctf vm test bench
	@$(MAKE) -s -j$$(nproc) all build/tests/bench/walk
	@python3 -B tests/bench/speed.py $(PARTS)

bench-recording:
	@scripts/install-deps build vm test
	@scripts/grtrace-vm -- python3 -B tests/bench/record.py
	@scripts/grtrace-vm --icount -- python3 -B tests/bench/flight.py
	@scripts/grtrace-vm --icount --kernel latest --gl -- python3 -B tests/bench/flight.py frames
	@scripts/grtrace-vm --icount -- python3 -B tests/bench/switches.py

lint:
	@scripts/install-deps build vm test lint view
	@$(MAKE) -s bpf-headers
	@HAVE_CUPTI=$(HAVE_CUPTI) scripts/lint $(OWN_CPPFLAGS) $(CUPTI_CPPFLAGS) $(TOOL_CPPFLAGS) $(SHARK_CPPFLAGS)
