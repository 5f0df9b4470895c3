# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpacks Debian's packages into a cache, without installing them.

cache=${GRTRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/grtrace}
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "grtrace-vm: $*" >&2
	exit 1
}

# The mirror that this machine uses for its own release, or for that release's -security.
mirror() {
	local codename uri
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands these
	uri=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk -v suite="$codename$1" '$1 == suite && !seen++ { print $2 }')
	[ -n "$uri" ] || die "apt has no source for $codename$1; add Debian's and try again"
	echo "$uri"
}

# Runs an apt command on private lists and an empty package database.
private() {
	local dir=$work/apt
	"$1" -q -o Dir::State="$dir" -o Dir::State::status="$dir/status" -o Dir::Cache="$dir" \
		-o Dir::Etc::SourceList="$dir/sources.list" -o Dir::Etc::SourceParts="$dir/none" \
		-o Dir::Etc::PreferencesParts="$dir/none" -o APT::Architectures=amd64 \
		-o APT::Sandbox::User="$(id -un)" -o APT::Install-Recommends=false \
		-o Debug::NoLocking=true -o Acquire::Retries=3 "${@:2}"
}

# Lists these suites' packages for private.
use_suites() {
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg suite kind
	for suite; do
		[[ $suite = *-security ]] && kind=-security || kind=''
		printf 'deb [signed-by=%s] ' "$keyring"
		mirror "$kind" | tr '\n' ' '
		echo "$suite main"
	done >"$work/apt/sources.list"
	private apt-get update --error-on=any
}

# Prints what package $1 depends on, as far as the names match $2.
depends() {
	private apt-cache depends --important "$1" |
		awk -v want="$2" '$1 ~ /Depends:/ && $2 ~ want { print $2 }'
}

# Prints the packages that complete the kernel headers in package $1.
headers_parts() {
	depends "$1" '^linux-(headers|kbuild|base-[0-9])'
}

download() {
	(cd "$work/apt/archives" && private apt-get download "$@")
}

# Unpacks all that was downloaded into $work/root.
unpack() {
	local root=$work/root deb dir
	mkdir -p "$root"/usr/{bin,sbin,lib,lib64} "$root"/{proc,dev,tmp,tree}
	for dir in bin sbin lib lib64; do
		ln -s "usr/$dir" "$root/$dir"
	done
	for deb in "$work"/apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$root" --keep-directory-symlink
	done
}

# fetch NAME FUNCTION: unless $cache/NAME is there, FUNCTION makes it, as $work/root.
fetch() {
	[ ! -e "$cache/$1" ] || return 0
	mkdir -p "$cache"
	exec 9>"$cache/$1.lock"
	flock 9
	if [ ! -e "$cache/$1" ]; then
		echo "grtrace-vm: downloading Debian's packages into $cache/$1" >&2
		work=$cache/$1.partial
		rm -rf "$work"
		mkdir -p "$work"/apt/{lists/partial,archives/partial,none}
		touch "$work/apt/status"
		exec 8>&2
		trap 'tail -n 20 "$work/log" >&8; die "could not fetch them; see above" 2>&8' EXIT
		"$2" >"$work/log" 2>&1
		trap - EXIT
		mv "$work/root" "$cache/$1"
		rm -rf "$work"
	fi
	exec 9>&-
}
