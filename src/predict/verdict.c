#include "predict/verdict.h"

#include "base/index.h"

const char *const verdict_names[VERDICT_COUNT] = { "native",  "jit",   "partial",
						   "unknown", "fails", "none" };
const char *const scope_names[SCOPE_COUNT] = { "container", "file", "process" };
const char *const gap_names[GAP_COUNT] = { "skips-gpu", "needs-driver", "stops-earlier",
					   "starts-later", "specialised" };

/* What a device link's inputs come to together (rule 11). */
struct fallback {
	size_t inputs, links;
	bool any_loads;
	struct load worst;
};

static void describe_shape(const struct container *container, struct text *key)
{
	const unsigned head[] = { container->origin,	  container->has_kernels,
				  container->device_link, container->managed,
				  container->damaged,	  container->bare };

	key->size = 0;
	text_add(key, head, sizeof(head));
	each_image(image, container) {
		const unsigned fields[] = {
			image->kind,	image->codec,
			image->arch.sm, (unsigned char)image->arch.suffix,
			image->ptx_isa, image->toolkit,
			image->elf_sm,	image->current_abi,
			image->grouped, image->obfuscated,
			image->damaged,
		};

		text_add(key, fields, sizeof(fields));
	}
}

/* A container whose kernels are not known may have some, unless it is LTO IR, which is never
 * loaded. */
static bool may_have_kernels(const struct container *container)
{
	if (container->has_kernels != ANSWER_UNKNOWN)
		return container->has_kernels == ANSWER_YES;
	each_image(image, container)
		if (image->kind != IMAGE_LTO)
			return true;
	return container->damaged;
}

static void mark_counted(struct judge *judge)
{
	AUTO(free) bool *input_has_kernels = memory_zeroed(judge->link_count + 1, sizeof(bool));

	judge->by_embedded = true;
	vec_each(shape, &judge->shapes)
		if (shape->example->origin == ORIGIN_RELOCATABLE && shape->example->device_link)
			input_has_kernels[shape->example->device_link] |=
				shape->example->has_kernels == ANSWER_YES;
	vec_each(shape, &judge->shapes) {
		const struct container *container = shape->example;

		if (container->origin == ORIGIN_EMBEDDED || container->origin == ORIGIN_LINK_STUB)
			continue;
		/* A link drops the kernels that nothing launches, so its inputs speak for it only
		 * if it is empty. */
		if (container->origin == ORIGIN_RELOCATABLE)
			shape->counts = !container->device_link && !judge->file->linked &&
					may_have_kernels(container);
		else
			shape->counts = may_have_kernels(container) ||
					(!container_has(container, IMAGE_SASS) &&
					 input_has_kernels[container->device_link]);
		judge->by_embedded &= !shape->counts;
	}

	bool any = false;
	vec_each(shape, &judge->shapes)
		if (shape->example->origin == ORIGIN_EMBEDDED)
			any |= shape->counts =
				judge->by_embedded && may_have_kernels(shape->example);
	judge->by_embedded = any;
}

void judge_init(struct judge *judge, const struct file *file)
{
	SCOPED(index_deinit) struct index known = { 0 };
	SCOPED(text_deinit) struct text key = { 0 };

	*judge = (struct judge){ .file = file,
				 .shape_of =
					 memory_zeroed(file->containers.count, sizeof(uint32_t)) };
	vec_each(container, &file->containers) {
		describe_shape(container, &key);

		struct shape *shape = index_item(&known, &judge->shapes, key.data, key.size);
		if (!shape->count++)
			shape->example = container;
		judge->shape_of[container - file->containers.at] =
			(uint32_t)(shape - judge->shapes.at);
		judge->link_count = MAX(judge->link_count, container->device_link);
	}
	mark_counted(judge);
}

void judge_deinit(struct judge *judge)
{
	vec_deinit(&judge->shapes);
	free(judge->shape_of);
}

bool driver_serves_gpu(const struct driver *driver, unsigned sm)
{
	const struct arch_facts *facts = arch_find(sm);

	return !facts ||
	       (driver->cuda >= facts->first_cuda &&
		(facts->isolated || !facts->last_cuda || driver->cuda <= facts->last_cuda));
}

/* Rules 20 to 22, and a library that cannot be opened at all. */
static struct load check_gates(const struct file *file, const struct target *target)
{
	const struct driver *driver = &target->driver;
	struct load load = load_of(OUTCOME_NATIVE, REASON_NONE, CUDA_OK);

	if (file->device_link_missing) {
		load = load_of(OUTCOME_FAILS, REASON_DEVICE_LINK_MISSING, CUDA_OK);
		load.assumption = ASSUME_NO_OTHER_LINK;
	} else if (file->runtime.linkage != LINKAGE_NONE &&
		   !driver_runs_toolkit(driver, file->runtime.version, file->format == FORMAT_PE)) {
		if (driver->newer_than_tables && driver->cuda <= release_newest()->cuda)
			return load_of(OUTCOME_UNKNOWN, REASON_NEWER_THAN_TABLES, CUDA_OK);
		load = load_of(OUTCOME_FAILS, REASON_RUNTIME_TOO_NEW, CUDA_INSUFFICIENT_DRIVER);
		load.assumption = file->runtime.inferred ? ASSUME_RUNTIME_VERSION : ASSUME_NOTHING;
	} else if (!target->observed && !driver_serves_gpu(driver, target->sm)) {
		bool too_new = driver->cuda < arch_find(target->sm)->first_cuda;

		load = load_of(OUTCOME_FAILS, too_new ? REASON_GPU_TOO_NEW : REASON_GPU_DROPPED,
			       CUDA_NO_DEVICE);
		load.assumption = too_new ? ASSUME_NO_DEVICE : ASSUME_NOTHING;
	}
	return load;
}

/* Rule 25. */
static bool loads_eagerly(const struct file *file, const struct target *target)
{
	unsigned cuda = target->driver.cuda;

	if (cuda < CUDA_LAZY_MODULES ||
	    (file->runtime.version && file->runtime.version < CUDA_LAZY_MODULES))
		return true;
	if (target->settings.loading != LOADING_DEFAULT)
		return target->settings.loading == LOADING_EAGER;
	return cuda <
	       (file->format == FORMAT_PE ? CUDA_LAZY_BY_DEFAULT_ON_WINDOWS : CUDA_LAZY_BY_DEFAULT);
}

/* An input with no candidate is the mildest failure, since it does not spread. */
static int severity(struct load load)
{
	static const int by_outcome[OUTCOME_COUNT] = {
		[OUTCOME_NATIVE] = 1, [OUTCOME_JIT] = 2, [OUTCOME_UNKNOWN] = 3, [OUTCOME_FAILS] = 4
	};

	return by_outcome[load.outcome] +
	       (load.outcome == OUTCOME_FAILS && load.reason != REASON_NO_IMAGE);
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

static struct load fall_back(const struct fallback *fallback, struct load own)
{
	struct load load = fallback->worst;

	if (!fallback->inputs ||
	    (own.reason != REASON_NO_IMAGE && own.reason != REASON_NOTHING_TO_LOAD))
		return own;
	if (load.outcome == OUTCOME_FAILS && fallback->links > 1 && fallback->any_loads)
		return load_of(OUTCOME_UNKNOWN, REASON_SHARED_INPUTS, CUDA_OK);
	/* Linking at load time takes the JIT compiler's tools and time, whatever the inputs hold.
	 */
	if (load.outcome == OUTCOME_NATIVE)
		load.outcome = OUTCOME_JIT;
	return load;
}

static void load_shapes(const struct judge *judge, const struct target *target, struct load *loads)
{
	AUTO(free) struct fallback *fallbacks =
		memory_zeroed(judge->link_count + 1, sizeof(*fallbacks));

	for (size_t i = 0; i < judge->shapes.count; i++) {
		const struct container *container = judge->shapes.at[i].example;

		loads[i] = load_container(container, target, judge->file->format == FORMAT_PE);
		if (container->device_link && container->origin == ORIGIN_RELOCATABLE)
			add_input(&fallbacks[container->device_link], container, loads[i]);
		else if (container->device_link)
			fallbacks[container->device_link].links += judge->shapes.at[i].count;
	}
	for (size_t i = 0; i < judge->shapes.count; i++) {
		const struct container *container = judge->shapes.at[i].example;

		if (container->device_link && container->origin == ORIGIN_REGISTERED)
			loads[i] = fall_back(&fallbacks[container->device_link], loads[i]);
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
	return !above ? GAP_STOPS_EARLIER : below ? GAP_SKIPS : GAP_STARTS_LATER;
}

/* How well a container explains the verdict; the highest is shown. */
static int telling(const struct judge *judge, const struct container *container, struct load load,
		   unsigned sm)
{
	static const int favourable_first[OUTCOME_COUNT] = { [OUTCOME_FAILS] = 10,
							     [OUTCOME_UNKNOWN] = 20,
							     [OUTCOME_JIT] = 30,
							     [OUTCOME_NATIVE] = 40 };
	static const int adverse_first[OUTCOME_COUNT] = { [OUTCOME_NATIVE] = 10,
							  [OUTCOME_JIT] = 20,
							  [OUTCOME_FAILS] = 30,
							  [OUTCOME_UNKNOWN] = 40 };
	int base = (judge->by_embedded ? favourable_first : adverse_first)[load.outcome];

	if (load.outcome != OUTCOME_FAILS)
		return base + !!load.assumption;
	return base + (judge->by_embedded ? load.reason != REASON_NO_IMAGE :
					    GAP_COUNT - (int)gap_of(container, load, sm));
}

static struct verdict count_outcomes(const struct judge *judge, const struct target *target,
				     const struct load *loads)
{
	struct verdict verdict = { .cause = load_of(OUTCOME_UNUSED, REASON_NONE, CUDA_OK) };
	int best = 0;

	for (size_t i = 0; i < judge->shapes.count; i++) {
		const struct shape *shape = &judge->shapes.at[i];

		if (!shape->counts || loads[i].outcome == OUTCOME_UNUSED)
			continue;
		verdict.outcomes[loads[i].outcome] += shape->count;
		if (loads[i].outcome == OUTCOME_FAILS)
			verdict.gaps[gap_of(shape->example, loads[i], target->sm)] += shape->count;

		int points = telling(judge, shape->example, loads[i], target->sm);
		if (points > best) {
			best = points;
			verdict.cause = loads[i];
			verdict.culprit = shape->example;
		}
	}
	return verdict;
}

/* Rule 26: what loads at start-up fails there, in whatever call comes first. Gives the shape, or
 * -1. */
static ptrdiff_t find_spreading(const struct judge *judge, const struct target *target,
				const struct load *loads, enum outcome outcome)
{
	bool eager = loads_eagerly(judge->file, target);

	/* What a program takes from a static library is not known. */
	if (judge->file->format == FORMAT_STATIC_ARCHIVE)
		return -1;
	for (size_t i = 0; i < judge->shapes.count; i++) {
		const struct container *container = judge->shapes.at[i].example;

		if (container->origin == ORIGIN_REGISTERED && (eager || container->managed) &&
		    loads[i].outcome == outcome && loads[i].reason != REASON_NO_IMAGE &&
		    loads[i].reason != REASON_UNKNOWN_IMAGE)
			return (ptrdiff_t)i;
	}
	return -1;
}

static enum verdict_kind kind_from_counts(const struct judge *judge, const struct verdict *verdict)
{
	const size_t *outcomes = verdict->outcomes;

	if (judge->by_embedded && verdict_loaded(verdict))
		return outcomes[OUTCOME_NATIVE] ? VERDICT_NATIVE : VERDICT_JIT;
	if (outcomes[OUTCOME_UNKNOWN])
		return VERDICT_UNKNOWN;
	if (outcomes[OUTCOME_FAILS])
		return verdict_loaded(verdict) ? VERDICT_PARTIAL : VERDICT_FAILS;
	return outcomes[OUTCOME_JIT]	? VERDICT_JIT :
	       outcomes[OUTCOME_NATIVE] ? VERDICT_NATIVE :
					  VERDICT_NONE;
}

/* A program that picks among embedded images may well refuse a driver older than its own toolkit.
 */
static bool was_linked_by_newer_toolkit(const struct judge *judge, const struct target *target)
{
	vec_each(shape, &judge->shapes)
		each_image(image, shape->example)
			if (shape->example->origin == ORIGIN_LINK_STUB &&
			    !driver_runs_toolkit(&target->driver, image->toolkit,
						 judge->file->format == FORMAT_PE))
				return true;
	return false;
}

static void override(struct verdict *verdict, struct load cause, const struct container *culprit)
{
	verdict->kind = cause.outcome == OUTCOME_FAILS ? VERDICT_FAILS : VERDICT_UNKNOWN;
	verdict->cause = cause;
	verdict->culprit = culprit;
}

struct verdict judge_target(const struct judge *judge, const struct target *target,
			    struct load *ret_loads)
{
	const struct file *file = judge->file;
	AUTO(free) struct load *scratch =
		ret_loads ? NULL : memory_zeroed(judge->shapes.count, sizeof(*scratch));
	struct load *loads = ret_loads ? ret_loads : scratch, gate = check_gates(file, target);
	bool gated = !load_succeeds(gate) && judge->shapes.count;

	load_shapes(judge, target, loads);
	for (size_t i = 0; gated && i < judge->shapes.count; i++)
		if (loads[i].outcome != OUTCOME_UNUSED)
			loads[i] = gate;

	struct verdict verdict = count_outcomes(judge, target, loads);
	ptrdiff_t spreading = find_spreading(judge, target, loads, OUTCOME_FAILS);
	ptrdiff_t may_spread = find_spreading(judge, target, loads, OUTCOME_UNKNOWN);

	verdict.kind = kind_from_counts(judge, &verdict);
	if (gated) {
		override(&verdict, gate, NULL);
		verdict.scope = SCOPE_FILE;
	} else if (spreading >= 0) {
		override(&verdict, loads[spreading], judge->shapes.at[spreading].example);
		verdict.scope =
			file->runtime.linkage == LINKAGE_STATIC ? SCOPE_FILE : SCOPE_PROCESS;
		if (!verdict.cause.assumption && verdict.cause.reason != REASON_PTX_TOO_NEW)
			verdict.cause.assumption = ASSUME_SPREAD;
	} else if (file->problems.count) {
		override(&verdict, load_of(OUTCOME_UNKNOWN, REASON_DAMAGED, CUDA_OK), NULL);
	} else if (may_spread >= 0 && verdict.kind != VERDICT_UNKNOWN &&
		   verdict.kind != VERDICT_FAILS) {
		override(&verdict, loads[may_spread], judge->shapes.at[may_spread].example);
	} else if (judge->by_embedded && verdict.kind <= VERDICT_JIT &&
		   was_linked_by_newer_toolkit(judge, target)) {
		override(&verdict, load_of(OUTCOME_UNKNOWN, REASON_NEWER_TOOLKIT, CUDA_OK), NULL);
	} else if (verdict.kind == VERDICT_PARTIAL && verdict.cause.reason == REASON_NO_IMAGE &&
		   !verdict.cause.assumption && file->linked && loads_eagerly(file, target)) {
		verdict.cause.assumption = ASSUME_NO_SPREAD;
	}
	return verdict;
}

static bool mends(const struct verdict *before, const struct verdict *after)
{
	if (before->kind == VERDICT_PARTIAL)
		return after->kind < VERDICT_UNKNOWN &&
		       verdict_loaded(after) > verdict_loaded(before);
	return after->kind < VERDICT_UNKNOWN || after->kind == VERDICT_NONE;
}

unsigned judge_mending_driver(const struct judge *judge, const struct target *target,
			      const struct verdict *verdict)
{
	bool go_back = verdict->cause.reason == REASON_GPU_DROPPED;
	struct target other = *target;

	if (verdict->kind < VERDICT_PARTIAL || verdict->kind == VERDICT_NONE)
		return 0;
	other.observed = false;
	for (size_t i = 0; i < release_count; i++) {
		unsigned cuda = release_table[go_back ? release_count - 1 - i : i].cuda;

		/* The same CUDA version can mend it too, in its branch's last release. */
		if ((!go_back && cuda < target->driver.cuda) ||
		    cuda > newest_driver_for(target->sm).cuda)
			continue;
		other.driver = driver_from_cuda(cuda);

		struct verdict after = judge_target(judge, &other, NULL);
		if (mends(verdict, &after))
			return cuda;
	}
	return 0;
}
