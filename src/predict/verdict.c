#include "predict/verdict.h"

/* What a device link's inputs come to together (rule 11). */
struct fallback {
	size_t inputs, links;
	bool any_loads;
	struct load worst; /* of the inputs that have an image; without any, of the others */
	bool leaves_inputs_out;
};

bool driver_serves_gpu(const struct driver *driver, unsigned sm)
{
	const struct arch_facts *facts = arch_find(sm);

	return !facts ||
	       (driver->cuda >= facts->first_cuda &&
		(facts->isolated || !facts->last_cuda || driver->cuda <= facts->last_cuda));
}

/* Rules 20 to 22, and a library that cannot be opened at all. */
static struct load assumed_failure(enum reason reason, enum cuda_status status,
				   enum assumption assumption)
{
	struct load load = load_of(OUTCOME_FAILS, reason, status);

	load.assumption = assumption;
	return load;
}

/* What stops a file before any container is looked at, in the order in which a program meets it. */
static struct load check_gates(const struct profile *profile, const struct target *target)
{
	const struct file *file = profile->file;
	const struct driver *driver = &target->driver;
	bool runtime_is_too_new =
		file->runtime.linkage != LINKAGE_NONE && profile->shapes.count &&
		!driver_runs_toolkit(driver, file->runtime.version, file->format == FORMAT_PE);

	/* The loader finds no __cudaRegisterLinkedBinary, unless some other library happens to have
	 * it. */
	if (file->device_link_missing)
		return assumed_failure(REASON_DEVICE_LINK_MISSING, CUDA_OK, ASSUME_NO_OTHER_LINK);
	if (!driver_known_cuda(driver) &&
	    (runtime_is_too_new || profile->driver_function_since > driver->cuda))
		return load_of(OUTCOME_UNKNOWN, REASON_NEWER_THAN_TABLES, CUDA_OK);
	/* Rule 20: the runtime refuses a driver of an older major, whatever the images are. */
	if (runtime_is_too_new)
		return assumed_failure(REASON_RUNTIME_TOO_NEW, CUDA_INSUFFICIENT_DRIVER,
				       file->runtime.inferred ? ASSUME_RUNTIME_VERSION :
								ASSUME_NOTHING);
	/* Python binds every symbol as it imports a module, so it does not matter whether this one
	 * is called. */
	if (profile->driver_function_since > driver->cuda)
		return load_of(OUTCOME_FAILS, REASON_DRIVER_FUNCTION, CUDA_OK);
	/* Rules 21 and 22: a driver lists only the GPUs of its time. */
	if (target->observed || !profile->shapes.count || driver_serves_gpu(driver, target->sm))
		return load_of(OUTCOME_NATIVE, REASON_NONE, CUDA_OK);
	if (driver->cuda < arch_find(target->sm)->first_cuda)
		return assumed_failure(REASON_GPU_TOO_NEW, CUDA_NO_DEVICE, ASSUME_NO_DEVICE);
	return load_of(OUTCOME_FAILS, REASON_GPU_DROPPED, CUDA_NO_DEVICE);
}

/*
 * Rules 25 and 26: whether the file's runtime hands the container to the driver at start-up, and
 * lets an error there fail whichever call came first. Runtimes 12.x never do.
 */
static bool fails_at_start_up(const struct profile *profile, const struct container *container,
			      const struct target *target)
{
	const struct file *file = profile->file;
	unsigned runtime = file->runtime.version ? file->runtime.version : profile->newest_toolkit;

	if (runtime < CUDA_LAZY_MODULES)
		return runtime > 0;
	if (version_major(runtime) == 11)
		return container->managed ||
		       !driver_loads_lazily(&target->driver, &target->settings,
					    file->format == FORMAT_PE);
	return version_major(runtime) > 12 && container->managed;
}

/* Rule 28: the 12.8 runtime forgets why a container failed that it loaded at start-up. */
static bool runtime_hides_error(const struct file *file, const struct container *container,
				const struct target *target)
{
	return file->runtime.version == VERSION(12, 8) && container->origin != ORIGIN_EMBEDDED &&
	       (container->managed || target->settings.loading == LOADING_EAGER);
}

/* An input with no image is only left out, so it decides nothing while there is another. */
static int severity(struct load load)
{
	static const int by_outcome[OUTCOME_COUNT] = {
		[OUTCOME_NATIVE] = 1, [OUTCOME_JIT] = 2, [OUTCOME_UNKNOWN] = 3, [OUTCOME_FAILS] = 4
	};

	return load.reason == REASON_NO_IMAGE ? 0 : by_outcome[load.outcome];
}

static void add_input(struct fallback *fallback, const struct container *input, struct load load)
{
	if (load.outcome == OUTCOME_UNUSED)
		load = load_of(OUTCOME_FAILS, REASON_NO_IMAGE, CUDA_NO_KERNEL_IMAGE);
	load.input = input;
	fallback->any_loads |= load.outcome != OUTCOME_FAILS;
	if (!fallback->inputs++ || severity(load) > severity(fallback->worst))
		fallback->worst = load;
}

static struct load fall_back(struct fallback *fallback, struct load own)
{
	struct load load = fallback->worst;

	if (own.reason != REASON_NO_IMAGE && own.reason != REASON_NOTHING_TO_LOAD)
		return own;
	if (!fallback->inputs)
		load = own;
	/* Rule 28: the runtime links what there is, and then finds no kernel of that name in it. */
	if (load.reason == REASON_NO_IMAGE)
		load.status = CUDA_SYMBOL_NOT_FOUND;
	if (load.outcome == OUTCOME_FAILS && fallback->links > 1 && fallback->any_loads)
		return load_of(OUTCOME_UNKNOWN, REASON_SHARED_INPUTS, CUDA_OK);
	/* Linking at load time takes the JIT compiler's tools and time, whatever the inputs hold.
	 */
	if (load.outcome == OUTCOME_NATIVE)
		load.outcome = OUTCOME_JIT;
	return load;
}

void shapes_load(const struct profile *profile, const struct target *target, struct load *ret_loads)
{
	struct load *loads = ret_loads;
	AUTO(free) struct fallback *fallbacks =
		profile->link_count ? memory_zeroed(profile->link_count + 1, sizeof(*fallbacks)) :
				      NULL;

	for (size_t i = 0; i < profile->shapes.count; i++) {
		const struct container *container = profile->shapes.at[i].example;

		loads[i] = load_container(container, target, profile->file->format == FORMAT_PE);
		if (!fallbacks)
			continue;
		if (container->device_link && container->origin == ORIGIN_RELOCATABLE)
			add_input(&fallbacks[container->device_link], container, loads[i]);
		else if (container->device_link)
			fallbacks[container->device_link].links += profile->shapes.at[i].count;
	}
	for (size_t i = 0; fallbacks && i < profile->shapes.count; i++) {
		const struct container *container = profile->shapes.at[i].example;

		struct fallback *fallback = &fallbacks[container->device_link];

		if (!container->device_link || container->origin != ORIGIN_REGISTERED)
			continue;
		loads[i] = fall_back(fallback, loads[i]);
		fallback->leaves_inputs_out |=
			profile->shapes.at[i].counts && loads[i].input && load_succeeds(loads[i]);
	}
	for (size_t i = 0; fallbacks && i < profile->shapes.count; i++) {
		const struct container *input = profile->shapes.at[i].example;

		if (input->origin == ORIGIN_RELOCATABLE && loads[i].reason == REASON_NO_IMAGE &&
		    fallbacks[input->device_link].leaves_inputs_out) {
			loads[i].is_left_out = true;
			loads[i].status = CUDA_SYMBOL_NOT_FOUND;
		}
	}
}

enum gap gap_of(const struct container *container, struct load load, unsigned sm)
{
	bool below = false, above = false;

	if (load.reason != REASON_NO_IMAGE)
		return GAP_NEEDS_DRIVER;
	if (load.input)
		container = load.input;
	each_image(image, container) {
		if (image->arch.suffix)
			return GAP_SPECIALISED;
		below |= image->arch.sm < sm;
		above |= image->arch.sm > sm;
	}
	if (!above)
		return GAP_STOPS_EARLIER;
	return below ? GAP_SKIPS : GAP_STARTS_LATER;
}

/* How well a container explains the verdict; the highest is shown. */
static int telling(const struct profile *profile, const struct container *container,
		   struct load load, unsigned sm)
{
	static const int favourable_first[OUTCOME_COUNT] = { [OUTCOME_FAILS] = 10,
							     [OUTCOME_UNKNOWN] = 20,
							     [OUTCOME_JIT] = 30,
							     [OUTCOME_NATIVE] = 40 };
	static const int adverse_first[OUTCOME_COUNT] = { [OUTCOME_NATIVE] = 10,
							  [OUTCOME_JIT] = 20,
							  [OUTCOME_FAILS] = 30,
							  [OUTCOME_UNKNOWN] = 40 };
	int base = (profile->by_embedded ? favourable_first : adverse_first)[load.outcome];

	if (load.outcome != OUTCOME_FAILS)
		return base + !!load.assumption;
	return base + (profile->by_embedded ? load.reason != REASON_NO_IMAGE :
					      GAP_COUNT - (int)gap_of(container, load, sm));
}

static struct verdict count_outcomes(const struct profile *profile, const struct target *target,
				     const struct load *loads)
{
	struct verdict verdict = { .cause = load_of(OUTCOME_UNUSED, REASON_NONE, CUDA_OK) };
	int best = 0;

	for (size_t i = 0; i < profile->shapes.count; i++) {
		const struct shape *shape = &profile->shapes.at[i];

		if (!load_counts(shape, loads[i]) || loads[i].outcome == OUTCOME_UNUSED)
			continue;
		verdict.outcomes[loads[i].outcome] += shape->count;
		if (loads[i].outcome == OUTCOME_FAILS)
			verdict.gaps[gap_of(shape->example, loads[i], target->sm)] += shape->count;

		int points = telling(profile, shape->example, loads[i], target->sm);
		if (points > best) {
			best = points;
			verdict.cause = loads[i];
			verdict.culprit = shape->example;
		}
	}
	return verdict;
}

/* Rule 26: only PTX that is too new fails other calls. Gives the shape that does, or may; or -1. */
static ptrdiff_t find_spreading(const struct profile *profile, const struct target *target,
				const struct load *loads, enum outcome outcome)
{
	/* What a program takes from a static library is not known. */
	if (profile->file->format == FORMAT_STATIC_ARCHIVE)
		return -1;
	for (size_t i = 0; i < profile->shapes.count; i++) {
		const struct container *container = profile->shapes.at[i].example;
		bool is_of_new_ptx = outcome == OUTCOME_FAILS ?
					     loads[i].reason == REASON_PTX_TOO_NEW :
					     loads[i].reason != REASON_UNKNOWN_IMAGE;

		if (container->origin == ORIGIN_REGISTERED && loads[i].outcome == outcome &&
		    is_of_new_ptx && fails_at_start_up(profile, container, target))
			return (ptrdiff_t)i;
	}
	return -1;
}

static enum verdict_kind kind_from_counts(const struct profile *profile,
					  const struct verdict *verdict)
{
	const size_t *outcomes = verdict->outcomes;

	if (profile->by_embedded && verdict_loaded(verdict))
		return outcomes[OUTCOME_NATIVE] ? VERDICT_NATIVE : VERDICT_JIT;
	if (outcomes[OUTCOME_UNKNOWN])
		return VERDICT_UNKNOWN;
	if (outcomes[OUTCOME_FAILS])
		return verdict_loaded(verdict) ? VERDICT_PARTIAL : VERDICT_FAILS;
	if (outcomes[OUTCOME_JIT])
		return VERDICT_JIT;
	return outcomes[OUTCOME_NATIVE] ? VERDICT_NATIVE : VERDICT_NONE;
}

/* A program that picks among embedded images may well refuse a driver older than its own toolkit.
 */
static bool was_linked_by_newer_toolkit(const struct profile *profile, const struct target *target)
{
	vec_each(shape, &profile->shapes)
		each_image(image, shape->example)
			if (shape->example->origin == ORIGIN_LINK_STUB &&
			    !driver_runs_toolkit(&target->driver, image->toolkit,
						 profile->file->format == FORMAT_PE))
				return true;
	return false;
}

static void override(struct verdict *verdict, struct load cause, const struct container *culprit)
{
	verdict->kind = cause.outcome == OUTCOME_FAILS ? VERDICT_FAILS : VERDICT_UNKNOWN;
	verdict->cause = cause;
	verdict->culprit = culprit;
}

struct verdict verdict_on(const struct profile *profile, const struct target *target,
			  struct load *ret_loads)
{
	const struct file *file = profile->file;
	AUTO(free) struct load *scratch =
		ret_loads ? NULL : memory_zeroed(profile->shapes.count, sizeof(*scratch));
	struct load *loads = ret_loads ? ret_loads : scratch, gate = check_gates(profile, target);
	bool gated = !load_succeeds(gate) && (profile->shapes.count || profile->driver_function);

	shapes_load(profile, target, loads);
	for (size_t i = 0; i < profile->shapes.count; i++) {
		if (gated && loads[i].outcome != OUTCOME_UNUSED)
			loads[i] = gate;
		else if (loads[i].status &&
			 runtime_hides_error(file, profile->shapes.at[i].example, target))
			loads[i].status = CUDA_INVALID_HANDLE;
	}

	struct verdict verdict = count_outcomes(profile, target, loads);
	ptrdiff_t spreading = find_spreading(profile, target, loads, OUTCOME_FAILS);
	ptrdiff_t may_spread = find_spreading(profile, target, loads, OUTCOME_UNKNOWN);

	verdict.kind = kind_from_counts(profile, &verdict);
	if (gated) {
		override(&verdict, gate, NULL);
		verdict.scope = SCOPE_FILE;
	} else if (spreading >= 0) {
		override(&verdict, loads[spreading], profile->shapes.at[spreading].example);
		verdict.scope =
			file->runtime.linkage == LINKAGE_STATIC ? SCOPE_FILE : SCOPE_PROCESS;
	} else if (file->problems.count) {
		override(&verdict, load_of(OUTCOME_UNKNOWN, REASON_DAMAGED, CUDA_OK), NULL);
	} else if (may_spread >= 0 && verdict.kind != VERDICT_UNKNOWN &&
		   verdict.kind != VERDICT_FAILS) {
		override(&verdict, loads[may_spread], profile->shapes.at[may_spread].example);
	} else if (profile->by_embedded && verdict.kind <= VERDICT_JIT &&
		   was_linked_by_newer_toolkit(profile, target)) {
		override(&verdict, load_of(OUTCOME_UNKNOWN, REASON_NEWER_TOOLKIT, CUDA_OK), NULL);
	}
	return verdict;
}

bool verdict_holds(const struct profile *profile, const struct verdict *before,
		   const struct verdict *after)
{
	if (after->kind == VERDICT_FAILS || after->kind == VERDICT_UNKNOWN)
		return after->kind == before->kind;
	return profile->by_embedded || verdict_loaded(after) >= verdict_loaded(before);
}
