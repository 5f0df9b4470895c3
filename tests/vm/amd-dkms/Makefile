# SPDX-License-Identifier: GPL-2.0
ifneq ($(KERNELRELEASE),)
# The package's headers hide the kernel's.
LINUXINCLUDE := -I$(src)/include -include $(src)/rename.h -include $(src)/config.h $(LINUXINCLUDE)
KBUILD_CFLAGS += -std=gnu11 -Wno-declaration-after-statement -Wno-unused-function
export CONFIG_DRM_SCHED := m
obj-m := scheduler/ $(SIM)
else
modules:
	./pre-build.sh $(KDIR)
	$(MAKE) -C $(KDIR) M=$(CURDIR) CONFIG_DEBUG_INFO_BTF_MODULES= modules
endif
