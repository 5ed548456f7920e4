#include "stack/oci.h"

#include "cuda/gpu.h"
#include "predict/verdict.h"

/* A report of release 1.1 does not say which files are stubs, but has what shows it for libcuda. */
static bool is_stub(const struct file *libcuda)
{
	return libcuda->links.facts & FACTS_LOADER ?
		       libcuda->links.is_stub :
		       !libcuda->links.needs.count && !compat_note_exists(&libcuda->compat);
}

void oci_find_libcuda(struct stack *stack)
{
	vec_each(graph, &stack->graphs) {
		const struct file *first = (*graph)->libcuda;

		if (first && is_stub(first)) {
			stack->stub = first;
		} else if (first || (*graph)->spare_libcuda) {
			stack->compat_is_forced = first;
			stack->compat = first ? first : (*graph)->spare_libcuda;
		}
	}
}

/* By its name, libcuda.so.580.65.06, and by its note. */
struct driver oci_compat_driver(const struct file *compat)
{
	const char *name = base_name(compat->path);
	struct driver driver = { 0 };

	if (skip_prefix(&name, "libcuda.so."))
		driver_from_number(name, &driver);
	if (compat->compat.cuda) {
		driver.cuda = compat->compat.cuda;
		driver.newer_than_tables = driver_from_cuda(driver.cuda).newer_than_tables;
	}
	return driver;
}

static unsigned branch_of(const struct driver *driver)
{
	struct label number = driver_label(driver);
	unsigned branch = 0;

	skip_number(&(const char *){ number.text }, &branch);
	return branch;
}

/* A library without the note does not tell, and is given the benefit of the doubt. */
static bool lists_branch(const struct file *compat, const struct driver *machine)
{
	vec_each(branch, &compat->compat.branches)
		if (*branch == branch_of(machine))
			return true;
	return !compat->compat.branches.count;
}

/* Above 0 if the host's driver is the newer. A branch alone stands for the release that the other
 * has. */
static int compare_with_host(const struct driver *machine, const struct driver *compat)
{
	if (branch_of(machine) != branch_of(compat))
		return COMPARE(branch_of(machine), branch_of(compat));
	return strchr(machine->number, '.') && strchr(compat->number, '.') ?
		       strverscmp(machine->number, compat->number) :
		       0;
}

bool oci_toolkit_prefers_compat(const struct stack *stack, const struct target *machine)
{
	struct driver compat =
		stack->compat ? oci_compat_driver(stack->compat) : (struct driver){ 0 };

	return compat.cuda && compare_with_host(&machine->driver, &compat) < 0 &&
	       (lists_branch(stack->compat, &machine->driver) ||
		branch_of(&machine->driver) < branch_of(&compat));
}

static bool is_consumer_gpu(const struct target *machine)
{
	const char *brands = gpu_brands(machine->gpu);

	return brands && (starts_with(brands, "geforce") || starts_with(brands, "titan"));
}

static void meet_compat(struct driver_start *start, const struct file *compat,
			const struct target *machine)
{
	struct driver driver = oci_compat_driver(compat);
	int order = compare_with_host(&machine->driver, &driver);

	if (!driver.cuda || !order)
		return;
	if (order > 0) {
		start->status = CUDA_DRIVER_MISMATCH;
	} else if (is_consumer_gpu(machine)) {
		start->status = CUDA_COMPAT_UNSUPPORTED;
	} else if (!lists_branch(compat, &machine->driver)) {
		start->status = CUDA_DRIVER_MISMATCH;
		start->is_assumed = true;
	} else if (driver_serves_gpu(&machine->driver, machine->sm) || machine->observed) {
		/* The kernel module is still the host's, and must know the GPU. */
		start->uses_compat = true;
		start->target.driver = driver;
		start->target.observed = false;
	}
}

const char *oci_variable(const struct stack *stack, enum variable variable)
{
	const char *given = stack->options->variables.values[variable];

	return given ? given : rootfs_variable(stack->rootfs, variable_names[variable]);
}

static void apply_variables(const struct stack *stack, struct settings *settings)
{
	struct variables variables = { 0 };

	for (enum variable variable = 0; variable < VARIABLE_COUNT; variable++) {
		variables.values[variable] = oci_variable(stack, variable);
	}
	variables_apply(&variables, settings);
}

struct driver_start oci_driver_start(const struct stack *stack, const struct target *machine,
				     bool with_compat)
{
	struct driver_start start = { *machine };

	if (stack->rootfs)
		apply_variables(stack, &start.target.settings);
	/* Outside an image, a stub is the machine's own fault, and the files are judged as well. */
	if (stack->stub && (stack->rootfs || !machine->troubled))
		start.status = CUDA_STUB_LIBRARY;
	else if (with_compat && stack->compat)
		meet_compat(&start, stack->compat, machine);
	return start;
}
