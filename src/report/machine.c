#include "report/machine.h"

#include "report/format.h"

/* Why cuInit gives each error. Sources: the driver API's list of errors, and the guides to Fabric
 * Manager and MPS. */
static const struct start_failure {
	unsigned status;
	const char *trouble, *advice;
} start_failures[] = {
	{ CUDA_NOT_INITIALIZED, "The driver does not start",
	  "Its kernel modules are usually not all loaded, or were replaced while in use: load nvidia and nvidia_uvm, or reboot." },
	{ CUDA_STUB_LIBRARY,
	  "The libcuda.so.1 here is the toolkit's stub, which is only for linking",
	  "Take the toolkit's stubs folder off LD_LIBRARY_PATH." },
	{ CUDA_DEVICES_UNAVAILABLE, "The GPUs are busy or unavailable",
	  "Another process usually holds a GPU that is in exclusive mode; nvidia-smi shows the compute mode." },
	{ CUDA_NO_DEVICE, "The driver finds no GPU that it supports",
	  "In a container, start it with access to the GPUs. An old GPU needs an older driver branch." },
	{ CUDA_OPERATING_SYSTEM, "The operating system refused a call of the driver",
	  "A sandbox, seccomp filter or memory limit usually blocks it, or /dev/nvidia* cannot be opened." },
	{ CUDA_SYSTEM_NOT_READY, "The system is not ready for CUDA",
	  "A machine with NVSwitch needs Fabric Manager, of the driver's very version: start nvidia-fabricmanager." },
	{ CUDA_DRIVER_MISMATCH, "libcuda and the kernel module do not match",
	  "Reboot if the driver was upgraded; or take a cuda-compat libcuda that is older than the module off the library path." },
	{ CUDA_COMPAT_UNSUPPORTED,
	  "A forward-compatible libcuda (cuda-compat) is loaded, which this GPU does not support",
	  "Take cuda-compat off the library path, or upgrade the driver itself." },
	{ CUDA_MPS_CONNECTION_FAILED, "The MPS daemon cannot be reached",
	  "Start nvidia-cuda-mps-control as this user, or check CUDA_MPS_PIPE_DIRECTORY." },
	{ CUDA_UNKNOWN, "The driver does not start",
	  "The nvidia_uvm module is usually not loaded, or is stuck after a suspend: load it again, or reboot." },
};

static struct start_failure failure_of(const struct machine *machine)
{
	for (size_t i = 0; i < COUNT_OF(start_failures); i++)
		if (start_failures[i].status == machine->status)
			return start_failures[i];
	return (struct start_failure){ machine->status, "The driver does not start" };
}

static bool may_hide_gpus(const struct machine *machine)
{
	return machine->status == CUDA_NO_DEVICE && machine->visible_devices;
}

struct phrase words_machine_trouble(const struct machine *machine)
{
	struct label status = words_status(machine->status, 0);

	switch (machine->state) {
	case MACHINE_FAILED:
		if (may_hide_gpus(machine))
			return phrase_printf(
				"No GPU is visible; CUDA_VISIBLE_DEVICES=\"%.40s\" may hide them: %s",
				machine->visible_devices, status.text);
		return phrase_printf("%s: %s", failure_of(machine).trouble, status.text);
	case MACHINE_CRASHED:
		return phrase_printf(
			machine->status ?
				"The NVIDIA driver crashed when asked for its GPUs, with signal %u" :
				"The NVIDIA driver crashed when asked for its GPUs",
			machine->status);
	case MACHINE_HUNG:
		return phrase_printf(machine->status ?
					     "The NVIDIA driver hung: it timed out after %u s" :
					     "The NVIDIA driver hung: it timed out",
				     machine->status);
	case MACHINE_NOT_A_DRIVER:
		return phrase_printf("The libcuda.so.1 here is not an NVIDIA driver");
	case MACHINE_READY:
		return phrase_printf("No GPU is described");
	default:
		if (machine->load_error)
			return phrase_printf("The NVIDIA driver cannot be loaded (%.300s)",
					     machine->load_error);
		return phrase_printf("No NVIDIA driver here");
	}
}

const char *machine_advice(const struct machine *machine)
{
	if (machine->state == MACHINE_HUNG)
		return "A machine with many idle GPUs can be this slow; --timeout allows more.";
	if (machine->state != MACHINE_FAILED)
		return NULL;
	return may_hide_gpus(machine) ? "Unset the variable to see every GPU." :
					failure_of(machine).advice;
}

static const char *jit_words(const struct settings *settings)
{
	if (settings->force_jit && settings->disable_jit)
		return "both forced and disabled, by CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT";
	if (settings->force_jit)
		return "forced, by CUDA_FORCE_PTX_JIT or CUDA_FORCE_JIT";
	return settings->disable_jit ? "disabled, by CUDA_DISABLE_PTX_JIT or CUDA_DISABLE_JIT" :
				       "where it is needed";
}

static void print_loading(struct page *page, const struct machine *machine)
{
	bool is_lazy = driver_loads_lazily(&machine->driver, &machine->settings, false);

	if (machine->settings.loading == LOADING_LAZY && !is_lazy)
		page_fact(
			page, "Loading",
			"eager; CUDA_MODULE_LOADING asks for lazy, but this driver still loads every module at start-up");
	else
		page_fact(page, "Loading", "%s, by %s", is_lazy ? "lazy" : "eager",
			  machine->settings.loading ? "CUDA_MODULE_LOADING" : "default");
}

static void print_driver(struct page *page, const struct machine *machine)
{
	const struct driver *driver = &machine->driver;

	if (machine->libcuda)
		page_fact(page, "libcuda", "%s", machine->libcuda);
	if (driver->cuda)
		page_fact(page, "Driver", "%s, which reads PTX up to ISA %s%s",
			  words_driver(driver).text,
			  version_label(release_at_most(driver->cuda)->ptx_isa).text,
			  driver->newer_than_tables ? " or newer" : "");
	if (machine->kernel_module && driver->number[0] &&
	    !same_text(driver->number, machine->kernel_module))
		page_fact(page, "Module",
			  "%s in the kernel; libcuda differs, and it sets the limits",
			  machine->kernel_module);
	else if (machine->kernel_module)
		page_fact(page, "Module", "%s in the kernel", machine->kernel_module);
	else if (driver->cuda && !machine->described_by)
		page_fact(page, "Module", "the kernel module's version is not known");
	if (!driver->cuda)
		return;
	print_loading(page, machine);
	page_fact(page, "JIT", "%s", jit_words(&machine->settings));
	if (machine->visible_devices)
		page_fact(page, "Hidden", "any GPU that CUDA_VISIBLE_DEVICES=\"%s\" leaves out",
			  machine->visible_devices);
}

static void print_targets(struct page *page, const target_list *targets)
{
	const struct naming naming = { .most_named = page->verbose ? SIZE_MAX : 2,
				       .is_verbose = page->verbose };
	SCOPED(table_deinit) struct table table = { 0 };
	bool has_hosts = false;

	vec_each(target, targets)
		has_hosts |= target->hosts.count > 0;
	table_headings(&table, has_hosts ? "GPU|>count|capability|driver|CUDA|PTX ISA|hosts" :
					   "GPU|>count|capability|driver|CUDA|PTX ISA");
	vec_each(target, targets) {
		const struct driver *driver = &target->driver;
		SCOPED(text_deinit) struct text hosts = { 0 };

		table_text(&table, target->gpu);
		table_cell(&table, "%u", target->count);
		table_text(&table, cc_label(target->sm).text);
		table_cell(&table, "%s%s", driver_label(driver).text,
			   target->driver_assumed ? " (assumed)" : "");
		table_cell(&table, "%s%s", version_label(driver->cuda).text,
			   driver_known_cuda(driver) ? "" : " or newer");
		table_cell(&table, "%s%s",
			   version_label(release_at_most(driver->cuda)->ptx_isa).text,
			   driver->newer_than_tables ? " or newer" : "");
		add_names(&hosts, &naming, &target->hosts, target->hosts.count, "host");
		if (has_hosts)
			table_text(&table, hosts.data);
	}
	table_flush(&table, page);
}

void text_machine(struct page *page, const struct results *results)
{
	const struct machine *machine = results->machine;

	/* A description that gave nothing has been complained of already. */
	if (results->title && !machine->targets.count && machine->state == MACHINE_READY)
		return;
	if (machine->described_by)
		page_say(page, "Read as %s: %s", machine->described_by,
			 words_counted(machine->targets.count, "distinct target").text);
	if (!machine->targets.count) {
		page_say(page, "%s.", words_machine_trouble(machine).text);
		if (machine_advice(machine))
			page_say(page, "%s", machine_advice(machine));
	}
	page_gap(page);
	if (machine->targets.count)
		print_targets(page, &machine->targets);
	page_gap(page);
	print_driver(page, machine);
}
