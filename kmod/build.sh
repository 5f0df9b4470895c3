#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: build.sh MAKE -C HEADERS [ARGUMENT...]
#        build.sh --report
# Builds the modules in the current folder. An adapter that does not compile or link is replaced by
# a placeholder that carries the first error. Only a failure of the core fails the build.
# With --report it lists the adapters that the last build left out.
set -u
export LC_ALL=C

report() {
	for file in ./*.left_out.c; do
		[ -e "$file" ] || continue
		reason=$(sed -n 's/^#define REASON "\(.*\)"$/\1/p' "$file")
		echo "grtrace: $(basename "$file" .left_out.c) is left out, because it does not build for this kernel: $reason"
	done
}

# Reduces a build's output to one line that is safe in a C string and on a terminal.
first_error() {
	{ grep -E 'error:|ERROR:|Error:' || echo 'see the output of the build'; } | head -n 1 |
		sed 's|\[/[^ ]*/|[|g; s|^[^ ]*/||' | tr -d '\134?' | tr '"' "'" | tr -cd ' -~' | cut -c -200
}

if [ "$1" = --report ]; then
	report
	exit
fi

rm -f ./*.left_out.c
"$@" M="$PWD" modules && exit

echo "grtrace: building the core alone, and then each adapter, to see which of them fail" >&2
"$@" M="$PWD" GRTRACE_ONLY=grtrace modules >/dev/null 2>&1 || {
	echo "grtrace: the core module does not build for this kernel; see the errors above" >&2
	exit 1
}
left_out=''
# shellcheck disable=SC2013 # words are wanted
for module in $(sed -n 's/^obj-m [:+]=//p' Kbuild | sed 's/\.o\b//g'); do
	[ "$module" != grtrace ] || continue
	said=$("$@" M="$PWD" GRTRACE_ONLY="grtrace $module" modules 2>&1) && continue
	printf '%s\n' "$said" >&2
	printf '#define REASON "%s"\n#include "left_out.h"\n' "$(printf '%s\n' "$said" | first_error)" \
		>"$module.left_out.c"
	left_out="$left_out $module"
done
"$@" M="$PWD" GRTRACE_LEFT_OUT="$left_out" modules && report >&2
