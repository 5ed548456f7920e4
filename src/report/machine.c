#include "report/machine.h"

#include "report/explain.h"

static void add_failure(struct text *text, const struct machine *machine)
{
	switch (machine->status) {
	case CUDA_STUB_LIBRARY:
		text_printf(
			text,
			"The libcuda.so.1 here is the toolkit's stub, which is only for linking");
		break;
	case CUDA_NO_DEVICE:
		if (machine->visible_devices)
			text_printf(
				text,
				"No GPU is visible; CUDA_VISIBLE_DEVICES=\"%.40s\" may hide them",
				machine->visible_devices);
		else
			text_printf(text, "The driver finds no GPU that it supports");
		break;
	case CUDA_DRIVER_MISMATCH:
		text_printf(text, "libcuda and the kernel module do not match");
		break;
	case CUDA_COMPAT_UNSUPPORTED:
		text_printf(
			text,
			"A forward-compatible libcuda (cuda-compat) is loaded, which this GPU does not support");
		break;
	default:
		text_printf(text, "The driver does not start");
	}
	text_printf(text, ": %s", words_status(machine->status, 0).text);
}

struct phrase words_machine_trouble(const struct machine *machine)
{
	SCOPED(text_deinit) struct text text = { 0 };

	if (machine->state == MACHINE_FAILED)
		add_failure(&text, machine);
	else if (machine->state == MACHINE_CRASHED)
		text_printf(&text, "The NVIDIA driver crashed when asked for its GPUs%s",
			    machine->status ? label_printf(" (signal %u)", machine->status).text :
					      "");
	else if (machine->state == MACHINE_HUNG)
		text_printf(&text, "The NVIDIA driver hung: it timed out%s",
			    machine->status ? label_printf(" after %u s", machine->status).text :
					      "");
	else if (machine->state == MACHINE_NOT_A_DRIVER)
		text_printf(&text, "The libcuda.so.1 here is not an NVIDIA driver");
	else if (machine->load_error)
		text_printf(&text, "The NVIDIA driver cannot be loaded (%s)", machine->load_error);
	else
		text_printf(&text, machine->state == MACHINE_READY ? "No GPU is described" :
								     "No NVIDIA driver here");
	return words_head(text.data, 400);
}

static const char *advice(const struct machine *machine)
{
	if (machine->state == MACHINE_HUNG)
		return "A machine with many idle GPUs can be this slow; --timeout allows more.";
	if (machine->state != MACHINE_FAILED)
		return NULL;
	switch (machine->status) {
	case CUDA_STUB_LIBRARY:
		return "Take the toolkit's stubs folder off LD_LIBRARY_PATH.";
	case CUDA_NO_DEVICE:
		return machine->visible_devices ?
			       "Unset the variable to see every GPU." :
			       "In a container, start it with access to the GPUs. An old GPU needs an older driver branch.";
	case CUDA_DRIVER_MISMATCH:
		return "Reboot if the driver was upgraded; or take a cuda-compat libcuda that is older than the module off the library path.";
	case CUDA_COMPAT_UNSUPPORTED:
		return "Take cuda-compat off the library path, or upgrade the driver itself.";
	default:
		return NULL;
	}
}

static void print_driver(struct page *page, const struct machine *machine)
{
	const struct driver *driver = &machine->driver;
	const struct settings *settings = &machine->settings;
	bool lazy = settings->loading ?
			    settings->loading == LOADING_LAZY && driver->cuda >= CUDA_LAZY_LOADING :
			    driver->cuda >= CUDA_LAZY_BY_DEFAULT;

	if (machine->libcuda)
		page_fact(page, "libcuda", "%s", machine->libcuda);
	if (driver->cuda)
		page_fact(page, "Driver", "%s, which reads PTX up to ISA %s%s",
			  words_driver(driver).text,
			  version_label(release_at_most(driver->cuda)->ptx_isa).text,
			  driver->newer_than_tables ? " at the least" : "");
	if (machine->kernel_module)
		page_fact(page, "Module", "%s%s", machine->kernel_module,
			  driver->number[0] && !same_text(driver->number, machine->kernel_module) ?
				  " in the kernel; libcuda differs, and it sets the limits" :
				  " in the kernel");
	else if (driver->cuda)
		page_fact(page, "Module", "the kernel module's version is not known");
	if (!driver->cuda)
		return;
	page_fact(page, "Loading", "%s%s", lazy ? "lazy" : "eager",
		  settings->loading ? ", by CUDA_MODULE_LOADING" : ", by default");
	page_fact(
		page, "JIT", "%s",
		settings->force_jit && settings->disable_jit ?
			"both forced and disabled, by CUDA_FORCE_PTX_JIT and CUDA_DISABLE_PTX_JIT" :
		settings->force_jit   ? "forced, by CUDA_FORCE_PTX_JIT or CUDA_FORCE_JIT" :
		settings->disable_jit ? "disabled, by CUDA_DISABLE_PTX_JIT or CUDA_DISABLE_JIT" :
					"where it is needed");
	if (machine->visible_devices)
		page_fact(page, "Hidden", "any GPU that CUDA_VISIBLE_DEVICES=\"%s\" leaves out",
			  machine->visible_devices);
}

void report_machine(struct page *page, const struct machine *machine)
{
	SCOPED(table_deinit) struct table table = { 0 };

	if (machine->described_by)
		page_say(page, "Read as %s: %s", machine->described_by,
			 words_counted(machine->targets.count, "distinct target").text);
	if (!machine->targets.count &&
	    (!machine->described_by || machine->state != MACHINE_READY)) {
		page_say(page, "%s.", words_machine_trouble(machine).text);
		if (advice(machine))
			page_say(page, "%s", advice(machine));
	}
	table_headings(&table, "GPU|>count|capability|driver|CUDA|PTX ISA");
	vec_each(target, &machine->targets) {
		table_text(&table, target->gpu);
		table_cell(&table, "%u", target->count);
		table_text(&table, cc_label(target->sm).text);
		table_text(&table, driver_label(&target->driver).text);
		table_cell(&table, "%s%s", version_label(target->driver.cuda).text,
			   target->driver.newer_than_tables && release_find(target->driver.cuda) ?
				   " or newer" :
				   "");
		table_cell(&table, "%s%s",
			   version_label(release_at_most(target->driver.cuda)->ptx_isa).text,
			   target->driver.newer_than_tables ? " or newer" : "");
	}
	page_gap(page);
	if (machine->targets.count)
		table_flush(&table, page);
	page_gap(page);
	print_driver(page, machine);
}
