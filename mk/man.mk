# SPDX-License-Identifier: GPL-2.0
# The man pages, the Markdown manual and the completion for bash.

MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/grtrace
COMPLETION_DIR ?= $(PREFIX)/share/bash-completion/completions
MANUAL_DATE := 2027-01-04
# The guides link to the man pages' Markdown.
MANUAL_FILES := README.md $(wildcard docs/* man/*.md)
MANUAL_PROGRAMS := build/grtrace build/gpu-ftrace $(if $(filter 1,$(BPF)),$(ANNOTATE))

.PHONY: install-manual uninstall-manual

install: install-manual
uninstall: uninstall-manual

install-manual: $(MANUAL_PROGRAMS)
	man/generate '$(DESTDIR)$(MANDIR)' '$(DOCDIR)' $(VERSION) $(MANUAL_DATE) $^
	for file in $(MANUAL_FILES); do install -D -m 644 $$file '$(DESTDIR)$(DOCDIR)'/$$file || exit; done
	install -D -m 644 etc/completion.bash '$(DESTDIR)$(COMPLETION_DIR)/grtrace'
	for name in $(filter-out grtrace,$(notdir $^)); do \
		ln -sf grtrace '$(DESTDIR)$(COMPLETION_DIR)'/$$name || exit; \
	done

# The pages are known by their first line, so those of another release go too, and nobody else's.
uninstall-manual:
	grep -slZ '^.\\" Made by man/generate of grtrace' '$(DESTDIR)$(MANDIR)'/man[17]/g*trace* | xargs -0 rm -f
	rm -f $(foreach name,grtrace gpu-ftrace grtrace-bpf-annotate,'$(DESTDIR)$(COMPLETION_DIR)/$(name)')
	rm -f $(foreach file,$(MANUAL_FILES),'$(DESTDIR)$(DOCDIR)/$(file)')
	rmdir '$(DESTDIR)$(DOCDIR)/docs' '$(DESTDIR)$(DOCDIR)/man' '$(DESTDIR)$(DOCDIR)' 2>/dev/null || true
