#include "report/format.h"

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

/* Each is said once, however many GPUs the machine has. Tells whether there are any. */
static bool print_faults(struct page *page, const struct stacks *stacks)
{
	SCOPED(index_deinit) struct index machines = { 0 };

	for (size_t i = 0; i < MAX(stacks->targets->count, 1); i++) {
		const struct answer *answer =
			stacks->targets->count ? &stacks->answers[i] : stacks->without_target;

		if (!answer->causes.count ||
		    !index_add(
			    &machines,
			    &(const void *){ answer->machine ? answer->machine->troubled : NULL },
			    sizeof(void *), NULL))
			continue;
		page_tagged(page, answer_tone(answer->kind),
			    words_tag(answer_names[answer->kind]).text, "%s",
			    answer->machine ? words_machine(answer->machine).text : "this machine");
		vec_each(cause, &answer->causes) {
			SCOPED(explanation_deinit) struct explanation words;

			explain_cause(&words, &(struct naming){ .most_named = MOST_NAMED }, answer,
				      cause);
			page_explanation(page, &words, page->verbose);
		}
	}
	return machines.keys.count;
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
	if (!print_faults(page, results->stacks) && !machine->targets.count)
		page_say(page, "%s.", words_machine_trouble(machine).text);
	page_gap(page);
	if (machine->targets.count)
		print_targets(page, &machine->targets);
	page_gap(page);
	print_driver(page, machine);
}
