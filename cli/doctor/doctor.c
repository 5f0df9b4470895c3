// SPDX-License-Identifier: GPL-2.0
/* Without --self-test it only looks: it loads, mounts and changes nothing. */
#include <event-parse.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/command/tracers.h"
#include "capture/command/user.h"
#include "capture/result/subprocess.h"
#include "cli/cli.h"
#include "cli/doctor/cards.h"
#include "cli/doctor/self_test.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/names.h"
#include "common/text.h"
#include "common/units.h"
#include "plugins/cuda/find.h"
#include "tracefs-setup/buffer.h"
#include "tracefs-setup/kernel/driver_btf.h"
#include "tracefs-setup/kernel/layouts.h"
#include "tracefs-setup/kernel/modules.h"
#include "tracefs-setup/kernel/offsets.h"
#include "tracefs-setup/mount.h"
#include "tracefs-setup/recording/parts.h"

#define PLUGIN "plugin_grtrace.so"
#define AMD_SCHEDULER "amd_sched"
#define STOCK_EVENTS "record its own events: grtrace record -e '%s' -e dma_fence"
#define STOCK_INSTEAD \
	"use the driver that comes with Linux; until then 'grtrace record' takes the stock events, which tell less"

enum verdict { OK, NOTE, PROBLEM, FIX };

static int problems;

static const char *count_verdict(enum verdict verdict)
{
	static const char *const labels[] = { "ok     ", "note   ", "PROBLEM", "        fix:" };

	problems += verdict == PROBLEM;
	return labels[verdict];
}

#define say(verdict, fmt, ...) \
	grtrace_text_printf(stdout, "%s " fmt "\n", count_verdict(verdict), ##__VA_ARGS__)

static void check_tracefs(void)
{
	char text[PATH_MAX];

	if (geteuid()) {
		say(NOTE,
		    "you are not root: reports and 'gpu-ftrace --kernels' work, but Linux's events cannot be traced");
		say(FIX, "run record, start and gpu-ftrace with sudo");
	}
	grtrace_file_read(AT_FDCWD, "/sys/kernel/security/lockdown", text, sizeof(text));
	if (strstr(text, "[confidentiality]")) {
		say(PROBLEM,
		    "the kernel is locked down for confidentiality, which forbids all tracing");
		say(FIX, "boot with lockdown=integrity");
	}
	if (grtrace_mount_find(text, sizeof(text))) {
		say(OK, "tracefs is mounted at %s", text);
		return;
	}
	grtrace_file_read(AT_FDCWD, "/proc/filesystems", text, sizeof(text));
	if (strstr(text, "tracefs")) {
		say(NOTE, "tracefs is not mounted; grtrace mounts it privately when it needs to");
	} else {
		say(PROBLEM, "this kernel has no tracefs");
		say(FIX, "boot a distribution kernel, or one built with CONFIG_FTRACE");
	}
}

static void check_memory(void)
{
	struct grtrace_memory memory = grtrace_memory_now();
	bool fits = grtrace_buffer_affordable_kb(GRTRACE_DEFAULT_BUFFER_KB, memory) ==
		    GRTRACE_DEFAULT_BUFFER_KB;

	say(fits ? OK : NOTE, "the default buffer takes %s on %d CPUs, and %s is available%s",
	    grtrace_size_label(GRTRACE_DEFAULT_BUFFER_KB * memory.cpus).text, (int)memory.cpus,
	    grtrace_size_label(memory.available_kb).text, fits ? "" : ", so it will be smaller");
}

static void note_plugin(struct tep_handle *tep, const char *dir, const char *name, void *found)
{
	*(bool *)found |= !strcmp(name, PLUGIN);
}

static void check_tools(void)
{
	char buf[PATH_MAX];
	const char *own = grtrace_own_dir(buf);
	bool plugin = false;

	if (grtrace_have_trace_cmd()) {
		say(OK, "trace-cmd is installed");
	} else {
		say(PROBLEM, "trace-cmd, which writes recordings, is not installed");
		say(FIX, "sudo apt install trace-cmd");
	}
	tep_load_plugins_hook(NULL, ".so", note_plugin, &plugin);
	if (plugin) {
		say(OK, "trace-cmd and KernelShark will find the plugin");
	} else if (own && grtrace_file_exists("%s/traceevent/" PLUGIN, own)) {
		say(OK, "the trace-cmd that came with grtrace will find the plugin");
	} else {
		say(NOTE,
		    "trace-cmd and KernelShark will not find the plugin, and show raw fields");
		say(FIX, "run 'sudo make install' in grtrace's source folder");
	}
}

static int check_cupti(void *unused)
{
	char path[PATH_MAX];

	if (grtrace_cupti_find(path)) {
		say(OK, "for a CUDA program that brings no libcupti, there is %s", path);
	} else {
		say(NOTE,
		    "%s, so only CUDA programs that bring their own can be traced, as PyTorch does",
		    path);
		say(FIX, GRTRACE_CUPTI_REMEDY);
	}
	return 0;
}

static void check_tracer(const char *runtime, const char *path, const char *needs)
{
	if (*path) {
		say(OK, "the %s tracer of 'gpu-ftrace --kernels' is %s", runtime, path);
	} else {
		say(NOTE, "the %s tracer of 'gpu-ftrace --kernels' is not built: it needs %s",
		    runtime, needs);
		say(FIX, GRTRACE_REMEDY_TRACERS);
	}
}

static void check_tracers(void)
{
	struct grtrace_tracers tracers;

	grtrace_tracers_find(&tracers);
	check_tracer("ROCm", tracers.rocm, "barectf, pycparser and the headers of HIP and HSA");
	check_tracer("CUDA", tracers.cuda, "barectf");
	/* The search loads a library that the user's environment names, so root does not do it. */
	if (*tracers.cuda && (grtrace_file_exists("/dev/nvidiactl") || getenv(GRTRACE_ENV_CUPTI)))
		grtrace_subprocess_run(&(struct grtrace_subprocess){
			.fn = check_cupti, .user = geteuid() ? NULL : grtrace_sudo_caller() });
}

/* Returns false if there is a problem, which the other modules will have too. */
static bool check_module(const char *name, const char *release)
{
	struct grtrace_module_file file;

	if (grtrace_module_loaded(name)) {
		say(OK, "the module %s is loaded", name);
		return true;
	}
	if (!grtrace_module_locate(name, &file)) {
		say(PROBLEM, "the module %s is not built for kernel %s", name, release);
		if (!grtrace_file_exists("/lib/modules/%s/build", release))
			say(FIX, "sudo apt install linux-headers-%s", release);
		say(FIX, GRTRACE_REMEDY_BUILD);
		return false;
	}
	if (*file.left_out) {
		say(PROBLEM, GRTRACE_LEFT_OUT, name, file.left_out);
		say(FIX, GRTRACE_REMEDY_LEFT_OUT);
		return true;
	}
	if (grtrace_module_signature_needed() && !file.is_signed) {
		say(PROBLEM,
		    "%s is unsigned, and this kernel takes only signed modules (Secure Boot or lockdown)",
		    file.path);
		say(FIX, GRTRACE_REMEDY_SIGN);
		return false;
	}
	if (file.installed) {
		say(OK, "the module %s is installed; record loads it, as does 'modprobe grtrace'",
		    name);
	} else {
		say(NOTE, "the module %s is built; record loads it, but modprobe cannot", name);
		say(FIX, "run 'sudo make modules_install' in grtrace's source folder");
	}
	return true;
}

/* Returns whether it found a problem. It works whether or not our modules are loaded. */
static bool check_amd_scheduler(void)
{
	struct grtrace_driver_btf btf;

	if (!grtrace_module_loaded(AMD_SCHEDULER))
		return false;
	if (!grtrace_driver_btf_check(AMD_SCHEDULER, &btf)) {
		say(PROBLEM, "jobs of " AMD_SCHEDULER " cannot be traced: it has no BTF, and %s",
		    *btf.cause ? btf.cause : "no build id by which to find its source");
		say(FIX, "%s; until then 'grtrace record' takes the stock events, which tell less",
		    *btf.cause ? btf.remedy : "build the driver with BTF (AMDGPU_BTF=1)");
		return true;
	}
	if (grtrace_file_exists("%s", btf.path)) {
		say(OK, "the structures of " AMD_SCHEDULER " are known from %s",
		    btf.from_source ? "the driver's source" : "its BTF");
		return false;
	}
	say(NOTE,
	    "the structures of " AMD_SCHEDULER
	    " have yet to be compiled from the driver's source; loading grtrace starts that, and it can take minutes");
	say(FIX, "to wait for it: sudo modprobe grtrace && sudo grtrace offsets --adapters");
	return false;
}

static void check_adapters(void)
{
	bool amd_explained = check_amd_scheduler();
	struct grtrace_adapter_state states[GRTRACE_MAX_ADAPTERS];
	size_t count = grtrace_adapters_read(states);

	for (const struct grtrace_adapter_state *state = states; state < states + count; state++) {
		if (amd_explained && !strcmp(state->driver, AMD_SCHEDULER))
			continue;
		if (grtrace_adapter_blind(state)) {
			say(PROBLEM, "jobs of %s cannot be traced: %s", state->driver,
			    state->reason);
			say(FIX, "%s",
			    strcmp(state->driver, AMD_SCHEDULER) != 0 ?
				    STOCK_INSTEAD :
				    "sudo grtrace offsets --adapters");
		} else if (state->reason[0]) {
			say(NOTE, "%s is traced in part: %s", state->driver, state->reason);
		}
	}
}

static const char *why_no_btf(void)
{
	if (!grtrace_file_exists("/sys/kernel/btf/vmlinux"))
		return "the kernel was built without CONFIG_DEBUG_INFO_BTF";
	return "it was built without, or stripped";
}

static void check_offsets(void)
{
	const char *missing;
	enum grtrace_offsets_state state = grtrace_offsets_state(&missing);
	struct grtrace_driver_btf btf;

	if (state == GRTRACE_OFFSETS_SET && missing) {
		say(NOTE, "amdgpu's BTF lacks %s, so some fields of KFD events stay unknown",
		    missing);
	} else if (state == GRTRACE_OFFSETS_SET) {
		say(OK, "KFD can be traced, with all offsets into amdgpu's structures");
	} else if (state == GRTRACE_OFFSETS_REJECTED) {
		say(PROBLEM,
		    "the offsets into amdgpu's structures proved wrong, so " GRTRACE_OFFSETS_COST);
		say(FIX,
		    "sudo grtrace offsets --btf FILE, with the BTF of the build that is loaded");
	} else if (!grtrace_driver_btf_check("amdgpu", &btf)) {
		say(NOTE, "amdgpu has no BTF (%s): KFD can be traced, but " GRTRACE_OFFSETS_COST,
		    *btf.cause ? btf.cause : why_no_btf());
		say(FIX, "%s", *btf.cause ? btf.remedy : GRTRACE_OFFSETS_REMEDY);
	} else if (state == GRTRACE_OFFSETS_NONE) {
		say(NOTE,
		    "no modprobe rule gave grtrace_kfd its offsets: 'grtrace record' will, but with plain trace-cmd " GRTRACE_OFFSETS_COST);
		say(FIX,
		    "run 'sudo make install' in grtrace's source folder, and 'sudo grtrace offsets'");
	} else {
		say(OK, "amdgpu has %s, from which grtrace_kfd gets its offsets",
		    btf.from_source ? "its source installed" : "BTF");
	}
}

static void check_kfd(void)
{
	if (grtrace_module_loaded("amdgpu") && grtrace_file_exists("/sys/class/kfd")) {
		check_offsets();
	} else if (grtrace_file_exists("/sys/class/kfd")) {
		say(PROBLEM, "amdgpu is built into this kernel, so KFD cannot be traced");
		say(FIX, "boot a kernel that has it as a module, as distributions' do");
	}
}

/* The names in kallsyms need no root. */
static bool nvidia_has(const char *function)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char line[256], wanted[128];
	bool found = false;

	snprintf(wanted, sizeof(wanted), " %s\t[nvidia]", function);
	while (symbols && !found && fgets(line, sizeof(line), symbols))
		found = strstr(line, wanted);
	if (symbols)
		fclose(symbols);
	return found;
}

static void check_nvidia(void)
{
	char version[64] = "";

	if (!grtrace_module_loaded("nvidia"))
		return;
	grtrace_file_read(AT_FDCWD, "/sys/module/nvidia/version", version, sizeof(version));
	say(OK, "NVIDIA's driver %s is loaded: 'grtrace queues' shows the TSGs in a recording",
	    version);
	if (nvidia_has("nv_gpu_sched_task_destroy"))
		say(OK, "it has the nv_gpu_sched hooks, which add ids, timeslices and verdicts");
	else
		say(NOTE,
		    "a TSG's id, timeslice and interleave level show only if its program sets or asks for them");
	if (!nvidia_has("__traceiter_nvidia_dev_xid"))
		say(NOTE,
		    "its Xid errors are only in dmesg; the open driver has a tracepoint for them from release 575");
}

/* i915 and nouveau put few or no jobs on the DRM scheduler. Their own adapters need BTF. */
static void check_own_adapter(const char *device, const char *module)
{
	if (!grtrace_file_exists("/sys/kernel/btf/%s", module)) {
		say(NOTE, "GPU %s (%s): the driver has no BTF, which its adapter needs", device,
		    module);
		say(FIX, "use the distribution's own %s module", module);
		return;
	}
	say(OK, "GPU %s (%s): its jobs can be traced", device, module);
	say(NOTE, "%s tells when a job ends only if something waits for it", module);
	if (!strcmp(module, "i915"))
		say(FIX,
		    "for all ends: echo 1 | sudo tee /sys/module/grtrace_i915/parameters/signal_all");
}

static void check_layouts(void)
{
	static const char *const costs[][2] = {
		{ "amdgpu",
		  "its interrupts are not traced, and its resets and faults lack details" },
		{ "xe", "the jobs of a queue that is closed count as failed" },
		{ "i915", "'grtrace record' takes its stock events" },
		{ "nouveau", "only its jobs on the DRM scheduler are traced" },
	};
	struct grtrace_driver_btf btf;

	for (size_t i = 0; i < ARRAY_SIZE(costs); i++) {
		if (!grtrace_module_loaded(costs[i][0]) || !grtrace_layout_lacking(costs[i][0]))
			continue;
		say(NOTE, "grtrace has no offsets into %s's structures, so %s", costs[i][0],
		    costs[i][1]);
		if (grtrace_driver_btf_check(costs[i][0], &btf))
			say(FIX, "sudo grtrace offsets --adapters");
	}
}

static void check_card(const char *card)
{
	char device_path[PATH_MAX], module_path[PATH_MAX];
	const char *device = grtrace_card_device(card, device_path);
	const char *module = grtrace_card_link(card, "device/driver/module", module_path);

	if (!*module)
		module = grtrace_card_link(card, "device/driver", module_path);
	if (!*module) {
		say(NOTE, "GPU %s has no driver, so it has no jobs to trace", device);
	} else if (grtrace_starts(module, "virtio")) {
		say(OK, "GPU %s (virtio_gpu): its jobs can be traced", device);
	} else if (!strcmp(module, "i915") || !strcmp(module, "nouveau")) {
		check_own_adapter(device, module);
	} else if (!strcmp(module, "nvidia")) {
		say(OK, "GPU %s (nvidia): its TSGs can be traced, but not its jobs", device);
	} else if (grtrace_file_exists("/sys/module/amd_sched/holders/%s", module)) {
		say(OK, "GPU %s (%s): its jobs run on AMD's DKMS scheduler, amd_sched", device,
		    module);
	} else if (grtrace_file_exists("/sys/module/gpu_sched/holders/%s", module)) {
		say(OK, "GPU %s (%s): its jobs on the DRM scheduler can be traced", device, module);
	} else {
		say(NOTE,
		    "GPU %s (%s): no adapter covers this driver, unless it uses a built-in DRM scheduler",
		    device, module);
		say(FIX, STOCK_EVENTS, module);
	}
}

static void check_gpus(void)
{
	if (!grtrace_cards_walk(check_card) && !grtrace_module_loaded("nvidia")) {
		say(NOTE, "no GPU driver is bound to a device, so there may be no jobs to trace");
		say(FIX, "load the GPU's driver, or try grtrace without one: make demo");
	}
	if (grtrace_file_exists("/dev/kfd") || grtrace_file_exists("/dev/nvidiactl"))
		say(NOTE,
		    "ROCm and CUDA launch work on user-mode queues, which Linux cannot see; 'gpu-ftrace --kernels' traces it");
}

static int run(int argc, char **argv)
{
	struct grtrace_self_test self_test;
	struct utsname kernel;

	grtrace_self_test_parse(&self_test, argc, argv);
	if (self_test.wanted)
		return grtrace_self_test_run(&self_test);
	uname(&kernel);
	printf("grtrace " GRTRACE_VERSION " on Linux %s\n", kernel.release);
	check_tracefs();
	check_memory();
	check_tools();
	check_tracers();
	for (const char *const *name = grtrace_module_names;
	     *name && check_module(*name, kernel.release);)
		name++;
	check_adapters();
	check_layouts();
	check_gpus();
	check_kfd();
	check_nvidia();
	return grtrace_exit_status(problems);
}

const struct grtrace_command grtrace_doctor = {
	.name = "doctor",
	.summary = "check what can be traced here, and say how to fix each problem",
	.help = "usage: grtrace doctor\n"
		"       grtrace doctor --self-test [OPTION...] [-- COMMAND [ARG...]]\n"
		"\n"
		"Checks Linux, the modules, the tools, the ROCm and CUDA tracers and each GPU. It\n"
		"changes nothing and needs no root. The exit status is 1 if it finds a problem.\n"
		"\n" GRTRACE_SELF_TEST_HELP "\n"
		"Examples:\n"
		"  grtrace doctor\n"
		"  sudo -E grtrace doctor --self-test -- glxgears\n",
	.run = run,
};
