# SPDX-License-Identifier: GPL-2.0
# Kernel modules. Older kernels can only build beside the source, so each release gets a folder
# of links to it.

KDIR ?= /lib/modules/$(shell uname -r)/build
KRELEASE := $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	$(KDIR)/include/generated/utsrelease.h 2>/dev/null)
MODULES := $(patsubst %.o,%,$(shell sed -n 's/^obj-m [:+]=//p' kmod/Kbuild))
KMOD_DIR := build/kmod/$(KRELEASE)
TEST_KMOD_DIR := build/tests/kmod/$(KRELEASE)

# That kernel's modules have no BTF.
AMDGPU_SOURCE = $(if $(filter 5.10.%,$(KRELEASE)),$(shell scripts/vm/amdgpu-source))

sources_in = $(shell find $(1) -name '*.[ch]' -o -name '*.sh' -o -name Kbuild)

KBUILD = $(MAKE) -s -C $(abspath $(KDIR)) CONFIG_DEBUG_INFO_BTF_MODULES=

# $(call link_sources,SOURCE,FOLDER)
define link_sources
	@test -n "$(KRELEASE)" || { echo "No kernel headers in $(KDIR). Install them" \
		"(apt install linux-headers-$$(uname -r)), or name them with KDIR=." >&2; exit 1; }
	@for file in $(patsubst $(1)/%,%,$(call sources_in,$(1))); do \
		mkdir -p $(2)/$$(dirname $$file); \
		test -L $(2)/$$file || ln -sr $(1)/$$file $(2)/$$file; \
	done
endef

# $(call kbuild,SOURCE,FOLDER,ARGUMENTS)
define kbuild
	$(call link_sources,$(1),$(2))
	+@$(KBUILD) M=$(CURDIR)/$(2) $(3) modules
endef

# An adapter that does not build is left out. With ALL_ADAPTERS=1, as in the tests, it is an error.
$(KMOD_DIR)/built: $(call sources_in,kmod)
	@echo "  KMOD    $(KMOD_DIR)"
ifeq ($(ALL_ADAPTERS),1)
	$(call kbuild,kmod,$(KMOD_DIR))
else
	$(call link_sources,kmod,$(KMOD_DIR))
	+@cd $(KMOD_DIR) && sh build.sh $(KBUILD)
endif
	@touch $@

$(TEST_KMOD_DIR)/built: $(KMOD_DIR)/built $(call sources_in,tests/vm/kmod)
	@echo "  KMOD    $(TEST_KMOD_DIR)"
	$(call kbuild,tests/vm/kmod,$(TEST_KMOD_DIR),GRTRACE_KMOD=$(CURDIR)/$(KMOD_DIR) \
		KBUILD_EXTRA_SYMBOLS=$(CURDIR)/$(KMOD_DIR)/Module.symvers \
		AMDGPU_SOURCE=$(AMDGPU_SOURCE))
	@touch $@ $(TEST_KMOD_DIR)/built-sim

# The simulator uses the compile probes of the modules.
$(TEST_KMOD_DIR)/built-sim: $(call sources_in,tests/vm/kmod) | $(KMOD_DIR)/built
	@echo "  KMOD    $(TEST_KMOD_DIR)"
	$(call kbuild,tests/vm/kmod,$(TEST_KMOD_DIR),GRTRACE_KMOD=$(CURDIR)/$(KMOD_DIR) GRTRACE_SIM_ONLY=1)
	@touch $@

.PHONY: kmod test-kmod check-kmod

kmod: $(KMOD_DIR)/built

test-kmod: $(TEST_KMOD_DIR)/built

# A build of its own, in which any warning is an error. SPARSE=0 leaves sparse out.
SPARSE ?= 2
check-kmod:
	$(call kbuild,kmod,build/check/$(KRELEASE),W=1 KCFLAGS=-Werror C=$(SPARSE) CF=-Wsparse-error)
