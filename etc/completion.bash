# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for grtrace, gpu-ftrace and grtrace-bpf-annotate; it needs bash-completion. Subcommands,
# options and settings come from the program's --help.

_grtrace_offer() {
	mapfile -t COMPREPLY < <(compgen -P "${2-}" -W "$1" -- "$cur")
	[[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

# Bash replaces only what follows a bare = or : in the word.
_grtrace_files() {
	local head=${cur%"${cur##*[=:]}"}
	_filedir "$@"
	[[ $head = *[\\\'\"]* ]] || COMPREPLY=("${COMPREPLY[@]#"$head"}")
}

# The last item of a list with commas.
_grtrace_offer_item() {
	local head=${cur%"${cur##*,}"}
	cur=${cur##*,}
	_grtrace_offer "$1" "$head"
}

# The names that a setting takes are on the line below it, or below its first name.
_grtrace_setting_value() {
	local names
	names=$(awk -v name="$1" '/^Settings/ { on = 1 } !on { next }
		/^       / { values = $0; sub(/a number, or with commas any of/, "", values) }
		/^(  [a-z]|      --)/ && !/the same$/ { if (found) exit; values = "" }
		$1 == name || index($1, name "=") == 1 { found = 1 }
		END { gsub(/,| or | and /, " ", values); if (found) print values }' <<<"$help")
	case ${1//-/_} in
	*filter_pid) _grtrace_offer_item "any $(command ps -e -o pid=)" ;;
	*enable | *enabled | *children) _grtrace_offer '0 1' ;;
	*) _grtrace_offer_item "$names" ;;
	esac
}

# _grtrace_value OPTION PLACEHOLDER
_grtrace_value() {
	local durations=(latency t_{sched,gpu_wait,queue,exec,complete}) figures
	case $subcommand$1 in
	top--format) _grtrace_offer 'text json' ;;
	stats--format) _grtrace_offer 'text json prometheus' ;;
	export--format) _grtrace_offer 'perfetto ctf' ;;
	*--format) _grtrace_offer 'text csv json' ;;
	explain--table) _grtrace_offer 'path reasons culprits delays ioctl ahead shared_gpus idle' ;;
	explain--frame) _grtrace_offer 'worst' ;;
	frames--table) _grtrace_offer 'displays frames' ;;
	queues--table) _grtrace_offer 'queues evictions dispatches kcqs faults totals tsgs xids tsg_counts
		kernels counters copies evicted_kernels' ;;
	export--clock-offset) _grtrace_offer 'rocm= rocprof= cpu=' ;;
	*--clock-offset) _grtrace_offer 'gpu= kfd= nvidia= rocm= rocprof= cpu= ftrace=' ;;
	*--level) _grtrace_offer 'summary normal verbose' ;;
	*--schema) _grtrace_offer 'grtrace tracecompass' ;;
	*--sort) _grtrace_offer 'util jobs depth latency id' ;;
	report--by) _grtrace_offer 'device name call marker rank ring process' ;;
	*--by) _grtrace_offer 'ring process name' ;;
	*--histogram) _grtrace_offer "${durations[*]}" ;;
	*--clock) _grtrace_offer 'mono mono_raw boot local global' ;;
	*--rocm-level) _grtrace_offer '0 1 2 3 4 5' ;;
	*--limit)
		printf -v figures '%s ' {jobs,failed,unfinished,utilisation,depth_mean}= \
			{latency,t_{sched,gpu_wait,queue,exec,complete}}_{sum,mean,p50,p90,p99,max}=
		_grtrace_offer "$figures"
		;;
	*--user) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
	*)
		case $2 in
		FILE | PATH | OUT) _grtrace_files ;;
		FOLDER) _grtrace_files -d ;;
		PID) _pids ;;
		*) _grtrace_setting_value "$1" ;;
		esac
		;;
	esac
}

# Sets option to the long name of $1, and placeholder to that of its value, or to nothing.
_grtrace_look_up() {
	read -r option placeholder < <(awk -v word="$1" -F '  +' '/^(  -|      --)/ {
		n = split($2, part, /,? /)
		long = part[1] ~ /^--/ ? 1 : 2
		if (word == part[1] || word == part[long]) { print part[long], (n > long ? part[n] : ""); exit }
	}' <<<"$help")
}

# The traced command begins at words[$1]. Bash has split the line at = and : too.
_grtrace_command() {
	local offset joined='' wanted
	printf -v wanted %s "${words[@]:0:$1}"
	for ((offset = 0; ${#joined} < ${#wanted}; offset++)); do joined+=${COMP_WORDS[offset]}; done
	_command_offset "$offset"
}

_grtrace() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword
	local program subcommand='' help option placeholder runs=false options=true i=1
	_init_completion -n =: || return
	program=${words[0]/#\~\//$HOME/}
	help=$("$program" --help 2>/dev/null)
	if [[ $help = *$'\nCommands:'* ]]; then
		if ((cword == 1)); then
			_grtrace_offer "--help --version $(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")"
			return
		fi
		subcommand=${words[i++]}
		help=$("$program" "$subcommand" --help 2>/dev/null) || return 0
	fi
	[[ $help != *'-- COMMAND'* ]] || runs=true

	for (( ; i <= cword; i++)); do
		if $runs && { ! $options || [[ ${words[i]} != -* && ${words[i]} ]]; }; then
			_grtrace_command "$i"
			return
		elif ((i < cword)) && [[ ${words[i]} = -- ]]; then
			options=false
		elif ((i < cword)) && [[ ${words[i]} = -* ]]; then
			_grtrace_look_up "${words[i]}"
			if [[ $placeholder ]] && ((++i == cword)); then
				_grtrace_value "$option" "$placeholder"
				return
			fi
		fi
	done

	case $subcommand:$cur in
	*:--*=*)
		_grtrace_look_up "${cur%%=*}"
		cur=${cur#*=}
		[[ ! $placeholder ]] || _grtrace_value "$option" "$placeholder"
		;;
	config:*=*)
		option=${cur%%=*} cur=${cur#*=}
		_grtrace_setting_value "$option"
		;;
	config: | config:[!-]*) _grtrace_offer "$(sed -n '/^Settings/,$s/^  \([a-z_]*=\).*/\1/p' <<<"$help")" ;;
	diff: | diff:[!-]* | view: | view:[!-]*) _grtrace_files ;;
	recover: | recover:[!-]*) _grtrace_files -d ;;
	*) _grtrace_offer "--help $(sed -n -E 's/^  (-., |    )(--[a-z-]+).*/\2/p' <<<"$help")" ;;
	esac
} && complete -F _grtrace grtrace gpu-ftrace grtrace-bpf-annotate
