# SPDX-License-Identifier: GPL-2.0
# grtrace's own writing and reading of CTF. Without barectf or libbabeltrace2, absent.c takes a
# part's place, and says what is missing. 'make CTF= BABELTRACE=' leaves both out.

BABELTRACE ?= $(shell pkg-config --exists babeltrace2 2>/dev/null && echo 1)

present = $(filter-out %/absent.o,$(call objects,$(1)))
CTF_EXPORT_OBJS := $(call present,analysis/output/ctf/*.c)
CTF_PARTS := build/obj/ctf-parts-$(CTF)-$(BABELTRACE).o

ifeq ($(CTF),1)
build/grtrace: $(CTF_EXPORT_OBJS) $(CTF_OBJS)
$(CTF_EXPORT_OBJS): $(CTF_GEN)/barectf.h
$(CTF_EXPORT_OBJS): OWN_CFLAGS += -fno-strict-aliasing
else
build/grtrace: build/obj/analysis/output/ctf/absent.o
endif

ifeq ($(BABELTRACE),1)
LIB_OBJS += $(call present,analysis/read/ctf/*.c)
LIBS += babeltrace2
else
LIB_OBJS += build/obj/analysis/read/ctf/absent.o
endif
build/grtrace: $(LIB_OBJS)

# It is empty. Its name has grtrace linked again when a part comes or goes.
build/grtrace: $(CTF_PARTS)
$(CTF_PARTS): | build/obj/checked
	@rm -f build/obj/ctf-parts-*.o
	@$(CC) $(CFLAGS) -x c -c /dev/null -o $@
