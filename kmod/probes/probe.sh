#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: probe.sh PREFIX NAME.c COMPILER [FLAG...]
# Prints a #define of PREFIXHAVE_NAME if the probe compiles, or of PREFIXLACKS_NAME if the compiler
# rejects the probe's own code. After any other failure, such as a header that does not compile or
# a compiler that was killed, it defines neither and says why.
prefix=$1 probe=$2
shift 2
name=$(basename "$probe" .c | tr '[:lower:]' '[:upper:]')
export LC_ALL=C

if said=$("$@" -Wno-error -fsyntax-only "$probe" 2>&1); then
	echo "#define ${prefix}HAVE_$name"
	exit
fi
# The probe's own code is to blame if the compiler points at it, and accepts its headers alone.
if printf '%s\n' "$said" | grep -qF "/${probe##*/}:" &&
	said=$(grep '^#' "$probe" | "$@" -Wno-error -fsyntax-only -x c - 2>&1); then
	echo "#define ${prefix}LACKS_$name"
	exit
fi
printf '%s\n' "$said" "grtrace: the probe $name gave no answer; what needs it will not build" >&2
