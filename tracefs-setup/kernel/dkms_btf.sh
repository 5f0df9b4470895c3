#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Makes BTF for a module of AMD's DKMS driver from the driver's installed source.
# driver_btf.c has this script built in.
#
#   dkms_btf.sh make|check MODULE BUILD_ID RELEASE KERNEL_HEADERS DKMS_TREE CACHE
#
# "make" writes CACHE/BUILD_ID.btf. "check" only looks for a reason why that would fail.
# On failure the status is 1, and the output is a line with the cause and a line with the remedy.
#
# The driver's structures depend on a config.h that its build generates and DKMS then deletes. So
# the driver's own build is run again, on a copy, and cut down to a few files.
set -uo pipefail
shopt -s nullglob

action=$1 module=${2//_/-} build_id=$3 release=$4 headers=$5 tree=$6 cache=$7

fail() {
	printf '%s\n%s\n' "$1" "$2"
	exit 1
}

# Decompresses the module $1 to the file $2.
unpack() {
	case $1 in
	*.xz) xz -dc ;;
	*.zst) zstd -dc ;;
	*.gz) gzip -dc ;;
	*) cat ;;
	esac <"$1" >"$2"
}

build_id_of() {
	local file
	file=$(mktemp) || return
	unpack "$1" "$file" && readelf -n "$file" | sed -n 's/.*Build ID: //p'
	rm -f "$file"
}

# Sets "kept" to the folder in which DKMS keeps the very module that is loaded, and "version".
find_build() {
	local file
	for file in "$tree"/amdgpu/*/"$release"/*/module/"$module".ko*; do
		[ "$(build_id_of "$file")" = "$build_id" ] || continue
		kept=${file%/*} version=${file#"$tree"/amdgpu/} version=${version%%/*}
		return
	done
	fail "the loaded driver is none of DKMS's builds of amdgpu for this kernel, so its source is not known" \
		"if the driver was upgraded, reboot to load the new one; otherwise build it with BTF (AMDGPU_BTF=1)"
}

# Adds lines to the makefile in folder $1. The file may be a link, so it is replaced.
extend_makefile() {
	local file=$1/Kbuild
	[ -e "$file" ] || file=$1/Makefile
	[ -e "$file" ] || return 0
	{ cat "$file" && printf '\n%s' "${@:2}" ''; } >"$file.new" && mv -f "$file.new" "$file"
}

# The scheduler is linked without the modules that it calls, and a failure in amdgpu must not stop
# it. Neither may be set in the environment, where it would change what the driver's configure finds.
# shellcheck disable=SC2016 # make expands these
cut_down() {
	local debug='ccflags-y += -g -gdwarf-4 -fno-eliminate-unused-debug-types'
	extend_makefile . 'obj-m := $(filter scheduler/ amd/amdgpu/,$(obj-m))' \
		'KBUILD_MODPOST_WARN := 1' &&
		extend_makefile scheduler "$debug" &&
		extend_makefile amd/amdgpu "$debug -DMODULE" 'obj-m :=' '.IGNORE:' \
			'always-y += $(filter amdgpu_job.o %/kfd_device_queue_manager.o %/kfd_kernel_queue.o,$(amdgpu-y))'
}

# Runs the commands of dkms.conf with the variables that DKMS gives them.
# shellcheck disable=SC2034,SC1091
run_dkms_conf() (
	set +u
	module=amdgpu module_version=$version kernelver=$release kernel_source_dir=$headers
	dkms_tree=$work arch=$(uname -m)
	. ./dkms.conf
	[ -z "$PRE_BUILD" ] || eval "./$PRE_BUILD"
	eval "${MAKE[0]}"
)

# A symbol's CRC covers every structure that its prototype leads to.
symbol_crcs() {
	modprobe --show-exports "$1" | sort
}

scheduler_matches() {
	local file crcs
	for file in "$kept"/amd-sched.ko*; do
		unpack "$file" "$work/kept.ko" && crcs=$(symbol_crcs "$work/kept.ko") &&
			[ "$crcs" = "$(symbol_crcs scheduler/amd-sched.ko)" ] &&
			grep -q '^0x0*[1-9a-f].*drm_sched_job_init$' <<<"$crcs" || return
	done
}

# Writes the BTF of the objects $2... to the file $1.
encode() {
	ld -r -o "$work/types.o" "${@:2}" &&
		LLVM_OBJCOPY=objcopy pahole -J --skip_encoding_btf_vars "$work/types.o" &&
		objcopy --dump-section .BTF="$work/types.btf" "$work/types.o" &&
		[ -s "$work/types.btf" ] && mv "$work/types.btf" "$1"
}

# Writes the BTF of the kept module $1 to the file $2, from the objects $3..., if they describe it.
describe() {
	local rebuild="build the driver again from its source: 'sudo dkms build --force amdgpu/$version && sudo dkms install --force amdgpu/$version', and reboot"
	local retry="correct what $cache/build.log reports, and remove ${2%.btf}.failed"
	local changed=''

	[[ $# -gt 2 && (-z $(echo "$kept"/amd-sched.ko*) || -e scheduler/amd-sched.ko) ]] ||
		fail "the source of amdgpu $version does not compile" "$retry"
	scheduler_matches 2>>"$cache/build.log" ||
		fail "the source of amdgpu $version gives other structures than the loaded driver has" "$rebuild"
	# No CRC covers amdgpu's own structures.
	[[ $1 != */amdgpu.ko* ]] || changed=$(find "$source/" -name '*.h' -newer "$1" -print -quit)
	[ -z "$changed" ] || fail "$changed was changed after the loaded driver was built" "$rebuild"
	encode "${@:2}" >>"$cache/build.log" 2>&1 ||
		fail "pahole cannot make BTF from the source of amdgpu $version" "$retry"
}

# Leaves the BTF of the module $1 in the cache, or the reason why there is none.
conclude() {
	local file id
	for file in "$kept/$1".ko*; do
		id=$(build_id_of "$file")
		rm -f "$cache/$id.failed"
		[ -e "$cache/$id.btf" ] || (describe "$file" "$cache/$id.btf" "${@:2}") >"$work/why" ||
			mv "$work/why" "$cache/$id.failed"
	done
}

# One build serves both modules.
build() {
	local copy=$work/amdgpu/$version/build
	rm -rf "$work"
	trap 'rm -rf "$work"' EXIT
	{ mkdir -p "$copy" && cp -a "$source/." "$copy" && cd "$copy" && cut_down; } 2>"$cache/build.log" ||
		fail "cannot copy $source to $cache" "correct what $cache/build.log reports"
	renice 10 $$ >/dev/null
	run_dkms_conf >>"$cache/build.log" 2>&1 9>&-
	conclude amd-sched scheduler/amd-sched.k[o]
	conclude amdgpu amd/amdgpu/amdgpu_job.[o] amd/amdkfd/*.o
}

# Ends the script if an earlier build has the answer. A failure holds until the source changes.
use_cache() {
	local failed=$cache/$build_id.failed
	[ ! -e "$cache/$build_id.btf" ] || exit 0
	[[ -e $failed && -z $(find "$source/" -cnewer "$failed" -print -quit) ]] || return 0
	cat "$failed"
	exit 1
}

[ -d "$tree/amdgpu" ] ||
	fail "DKMS has no source of amdgpu on this machine" \
		"install AMD's driver through DKMS, or build it with BTF (AMDGPU_BTF=1)"
[ -e "$headers/include/config/auto.conf" ] ||
	fail "the headers of Linux $release are not installed" "install them, as DKMS needs them too"
for program in pahole make readelf modprobe; do
	command -v "$program" >/dev/null ||
		fail "$program is not installed" \
			"install pahole (its package may be called dwarves), make, binutils and kmod"
done
grep -q '^CONFIG_MODVERSIONS=y' "$headers/include/config/auto.conf" ||
	fail "this kernel has no CONFIG_MODVERSIONS, so the driver cannot be compared with its source" \
		"build the driver with BTF (AMDGPU_BTF=1)"
find_build
source=$tree/amdgpu/$version/source work=$cache/work
[ -e "$source/dkms.conf" ] ||
	fail "the source of amdgpu $version has been removed" "install AMD's driver package again"
use_cache
[ "$action" = make ] || exit 0

umask 022
{ mkdir -p "$cache" && exec 9>"$cache/lock" && flock 9; } 2>/dev/null ||
	fail "cannot write to $cache" "run this as root, with that folder writable"
use_cache
build
[ -e "$cache/$build_id.btf" ] || { cat "$cache/$build_id.failed" && exit 1; }
