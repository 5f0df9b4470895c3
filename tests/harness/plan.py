# SPDX-License-Identifier: GPL-2.0
"""Which tests run in which suite, on which kernel, and in which guest.

A test is named FOLDER/FILE.CLASS.TEST here, without the two test_ prefixes. A test that this file
does not mention runs in 'make test', and on 6.1 and the latest kernel in 'make test-full'.
"""
import os
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Optional

MAIN_KERNEL = "6.12"
OLDEST_KERNEL = "5.10"
OTHER_KERNELS = [OLDEST_KERNEL, "6.1", "latest"]
KERNELS = [MAIN_KERNEL, *OTHER_KERNELS, "debug"]
SUITES = ["test", "full", "debug", "stress"]


@dataclass
class Machine:
    """One boot of a guest. It runs these files of tests/vm in this order."""
    files: str
    options: str = ""


# The slowest come first, and start first.
MACHINES = {
    "canaries": Machine("canaries"),
    # Loading amdgpu takes 20 s, so its tests share a guest. The last two files load it again.
    "amd": Machine("amdgpu kfd_queues kfd_evictions kfd_stats kfd_flight kfd_kernel kfd_join ioctls_kfd follow_kfd "
                   "ctf kfd_amdkfd kfd_fallback kfd_offsets"),
    "kernel": Machine("jobs bounds waits failures api lifecycle settings settings_garbled filters sampling statistics"),
    # Lockdown cannot be undone, so it comes last.
    "tools": Machine("record graph buffer storage sched live explain idle wrapper doctor self_test stock leaks lockdown"),
    "watch": Machine("flight flight_unattended manual top stats fleet bench"),
    "capture": Machine("rocm_log container annotate writes follow config static"),
    "drivers": Machine("nvidia nvidia_replay nvidia_garbled nvidia_hooks follow_nvidia nvidia_driver example nouveau i915 xe"),
    "virtio": Machine("ioctls self_test_virtio make_selftest virtio", "--gpus 2"),
    "opengl": Machine("opengl frames flight_frames ioctls_opengl", "--gl"),
    "dkms": Machine("amd_dkms story", "--amd-dkms"),
    # For the tests in SMOKE.
    "smoke": Machine("", "--gpus 2 --sim-only"),
    # For the files that no other machine names.
    "other": Machine(""),
    "million": Machine("million", "--memory 4096"),
    "stress": Machine("stress", f"--gpus 1 --cpus {2 if len(os.sched_getaffinity(0)) < 4 else 4} --parallel --timeout 0"),
}

# These files test user space, so the main kernel is enough.
MAIN_KERNEL_ONLY = """flight_unattended rocm_log container annotate writes follow config static top stats bench
    manual make_selftest fleet""".split()

# The files that 'make test-full' runs on the oldest kernel. Others run there only when they are named.
OLDEST_KERNEL_FILES = """jobs bounds waits failures api lifecycle record wrapper doctor stock
    virtio kfd_queues kfd_evictions kfd_stats kfd_kernel kfd_join""".split()

# What 'make test' runs on the other stock kernels.
SMOKE = [
    "vm/jobs.*.contended_jobs_match_the_hardware_log_and_the_stock_events",
    "vm/lifecycle.*.hooks_are_attached_and_the_core_pinned_only_while_an_event_is_on",
    "vm/record.Markers.without_the_modules_the_kernel_copies_them_if_it_can",
    "vm/virtio.*.two_gpus_with_the_same_ring_and_sequence_numbers_stay_apart",
]

# What 'make test' leaves to 'make test-full'. Each feature keeps at least one test in 'make test'.
SLOW = [
    # They load a large driver again, or set its probes again.
    "vm/amdgpu.*.a_fault_that_interrupts_another_kprobe_*",
    "vm/amdgpu.*_also_after_a_reload",
    "vm/i915.*.with_guc_the_same_tracepoint_is_no_start",
    "vm/i915.*.without_all_offsets_it_declines_*",
    "vm/kfd_amdkfd.*.without_the_modules_*",
    "vm/kfd_fallback.*.function_tracing_alone_*",
    "vm/kfd_fallback.*.kprobe_events_with_btf_*",
    "vm/kfd_join.*.the_dump_that_can_crash_a_split_gpu_*",
    "vm/kfd_offsets.BtfAbsent.evictions_and_kcqs_still_fire",
    "vm/kfd_offsets.BtfPresent.*",
    "vm/kfd_stats.StartedLate.*",
    # They use large or random inputs, or heavy load.
    "cli/bounds.Memory.*",
    "cli/trace_text.*.no_cut_gives_a_wrong_value",
    "cli/capacity.*.time_follows_the_number_of_files",
    "cli/capacity.*.stock_jobs_in_flight_*",
    "cli/report_figures.LongTraces.figures_and_order_hold_*",
    "cli/report_figures.LongTraces.memory_does_not_follow_the_trace",
    "cli/stock_ragged.*.no_single_missing_event_*",
    "cli/view.*.a_real_game_*",
    "vm/flight_unattended.*.a_storm_*",
    "vm/jobs.*.more_schedulers_than_the_ring_table_holds_*",
    "vm/kfd_stats.*.a_full_table_*",
    "vm/lifecycle.*_under_load*",
    "vm/rocm_log.*.processes_that_log_at_once_*",
    "vm/sampling.*.settings_change_under_load_*",
    "vm/sched.*.a_newline_in_a_name_*",
    "vm/sched.*.the_texts_of_gpu_ftrace_*",
    "vm/sched.*.the_time_of_a_reading_*",
    "vm/settings_garbled.*",
    "vm/statistics.*.the_files_can_be_read_while_*",
    "vm/waits.*.waiters_on_two_fences_that_hash_alike_*",
    # They start many programs, or slow ones.
    "cli/archive.Archive.it_*",
    "kmod/dkms_btf.*",
    "cli/ioctls.*.it_is_installed_and_without_its_tools_*",
    "cli/view.*.all_else_builds_without_the_plugin",
    "kmod/left_out.*",
    "vm/amd_dkms.*.a_first_recording_*",
    "vm/amd_dkms.*.contended_jobs_*",
    "vm/amd_dkms.*.offsets_for_an_earlier_load_*",
    "vm/amd_dkms.*.wrong_offsets_*",
    "vm/annotate.*.gpu_ftrace_leaves_nothing_*",
    "vm/bench.*",
    "vm/config.*.it_accepts_what_the_core_accepts",
    "vm/config.*.plain_trace_cmd_is_thinned_*",
    "vm/container.*.duration_ends_the_command",
    "vm/container.*.following_moves_*",
    "vm/container.*.logs_come_out_of_a_read_only_container_*",
    "vm/container.*_once",
    "vm/container.*.the_rootless_podman_*",
    "vm/container.*.what_is_missing_*",
    "vm/ctf.*.a_full_disk_drops_*",
    "vm/ctf.*.under_sudo_*",
    "vm/fleet.*.prometheus_scrapes_*",
    "vm/flight_unattended.*.a_network_file_system_*",
    "vm/make_selftest.*_leaves_nothing_behind",
    "vm/make_selftest.*.it_says_why_it_will_not_start",
    "vm/manual.*",
    "vm/record.*.tracefs_is_found_anywhere_*",
    "vm/sampling.*.a_plain_trace_cmd_recording_*",
    "vm/top.*.signals_give_the_terminal_back",
    "vm/wrapper.*.a_disk_too_small_*",
    # They wait for a long time.
    "vm/config.*.jobs_left_out_are_said_*",
    "vm/flight.*.it_refuses_to_wait_*",
    "vm/flight.*.on_error_alone_finds_a_hang_*",
    "vm/flight_unattended.*.it_reads_nothing_while_idle_*",
    "vm/flight_unattended.*.the_duration_ends_the_command_*",
    "vm/kfd_flight.*.incidents_leave_no_more_mounts_*",
    "vm/sampling.*.a_thread_that_polls_*",
]

# These run nothing that is built with the sanitizers.
NOT_SANITIZED = ["cli/archive.*", "cli/install.*", "cli/nvidia_abi.*", "cli/nvidia_log.*"]


def name_of(folder: str, *parts: str) -> str:
    return f"{folder}/" + ".".join(part.removeprefix("test_") for part in parts)


def matches(test: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(test, pattern) for pattern in patterns)


def machines_of(test: str, file: str, kernel: str) -> list[str]:
    if kernel in OTHER_KERNELS and matches(test, SMOKE):
        return ["smoke"]
    # On the debug kernel each machine ends with a search for leaks.
    if file == "leaks":
        return [name for name, machine in MACHINES.items() if kernel == "debug" and name != "canaries"]
    return [name for name, machine in MACHINES.items() if file in machine.files.split()] or ["other"]


def position(machine: str, file: str) -> tuple[int, int]:
    """The place of a file in the run. One that the machine does not name comes last."""
    files = MACHINES[machine].files.split()
    return list(MACHINES).index(machine), files.index(file) if file in files else len(files) + (file == "leaks")


def host_suite(test: str) -> str:
    return "full" if matches(test, SLOW) else "test"


def guest_suite(test: str, file: str, kernel: str, machine: str) -> Optional[str]:
    """None if the test does not run on this kernel."""
    if machine == "million":
        return "debug" if kernel == MAIN_KERNEL else None
    if machine == "dkms":
        return {"5.10": host_suite(test), MAIN_KERNEL: "full"}.get(kernel)
    if kernel != MAIN_KERNEL and file in MAIN_KERNEL_ONLY:
        return None
    if kernel == "debug":
        return "stress" if machine == "stress" else "debug"
    if machine in ("canaries", "stress"):
        return None
    if kernel == MAIN_KERNEL:
        return host_suite(test)
    if machine == "smoke":
        return "test"
    return "full" if kernel != OLDEST_KERNEL or file in OLDEST_KERNEL_FILES else "when named"
