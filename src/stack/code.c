#include "stack/code.h"

#include "fatbin/intent.h"
#include "predict/coverage.h"
#include "predict/fit.h"
#include "predict/verdict.h"
#include "stack/roles.h"

const char *const extent_names[EXTENT_COUNT] = { "main", "kernels", "optional-module",
						 "optional-library", "stack" };

/* One file on one target, while its answer is worked out. */
struct weighing {
	const struct stack_file *file;
	const struct profile *profile;
	const struct load *loads;
	unsigned sm;
	struct code_answer *answer;
};

static void decide(const struct weighing *weighing, enum answer_kind kind, enum extent extent,
		   size_t shape)
{
	weighing->answer->kind = kind;
	weighing->answer->extent = extent;
	weighing->answer->load = weighing->loads[shape];
	weighing->answer->container = weighing->profile->shapes.at[shape].example;
}

/* Whether most containers of a main list load. Where several lists tie, any will do. */
static bool main_list_loads(const struct weighing *weighing, size_t *ret_failing_shape)
{
	const struct stack_file *file = weighing->file;
	AUTO(free) ptrdiff_t *margins = memory_zeroed(file->main_list_count + 1, sizeof(*margins));
	bool loads = !file->main_list_count;

	for (size_t i = weighing->profile->shapes.count; i--;) {
		ptrdiff_t count = (ptrdiff_t)weighing->profile->shapes.at[i].count;
		enum outcome outcome = weighing->loads[i].outcome;

		if (!file->main_list_of[i])
			continue;
		margins[file->main_list_of[i]] += outcome == OUTCOME_FAILS ? -count : count;
		weighing->answer->is_native |= outcome == OUTCOME_NATIVE;
		if (outcome == OUTCOME_FAILS)
			*ret_failing_shape = i;
	}
	for (unsigned list = 1; list <= file->main_list_count; list++)
		loads |= margins[list] >= 0;
	weighing->answer->is_native &= loads;
	return loads;
}

static bool is_embedded_with_kernels(const struct shape *shape)
{
	return shape->example->origin == ORIGIN_EMBEDDED &&
	       shape->example->has_kernels == KERNELS_PRESENT && !shape->example->unmatched;
}

/* A program picks among its embedded containers, so they matter only if it has nothing to pick. */
static bool no_embedded_loads(const struct profile *profile, const struct load *loads)
{
	for (size_t i = 0; i < profile->shapes.count; i++)
		if (is_embedded_with_kernels(&profile->shapes.at[i]) &&
		    loads[i].outcome != OUTCOME_FAILS)
			return false;
	return true;
}

/*
 * Code for one GPU's features was not meant for others, though sm_120a was for 12.1. Nor was code
 * for one generation, unless that is an older one and nothing shows that this was on purpose. A
 * source that is named for its GPUs leaves out others on purpose, up to the last that it lists.
 */
static bool is_for_other_gpus(const struct container *container, struct load load, unsigned sm)
{
	bool all_have_suffixes = true, are_of_one_major = true;
	unsigned major = 0, last_major = 0;

	if (load_is_refused(load))
		return false;
	container = load_container_of(load, container);
	each_image(image, container) {
		if (image->kind != IMAGE_SASS && image->kind != IMAGE_PTX)
			continue;
		if (image->arch.suffix == 'a' && image->arch.sm / 10 == sm / 10 &&
		    image->arch.sm < sm)
			return false;
		all_have_suffixes &= image->arch.suffix != 0;
		are_of_one_major &= !major || major == image->arch.sm / 10;
		major = image->arch.sm / 10;
		last_major = MAX(last_major, major);
	}
	return all_have_suffixes || (sm / 10 < last_major && intent_is_in_source_name(container)) ||
	       (are_of_one_major && !(container->intent == INTENT_NOT_SHOWN && major < sm / 10));
}

/* The commonest failing shape that was meant for this GPU, among the counted or the embedded; or
 * -1. */
static ptrdiff_t find_shape(const struct weighing *weighing, bool embedded, bool only_refused)
{
	ptrdiff_t found = -1;

	for (size_t i = 0; i < weighing->profile->shapes.count; i++) {
		const struct shape *shape = &weighing->profile->shapes.at[i];
		struct load load = weighing->loads[i];

		if (load.outcome != OUTCOME_FAILS ||
		    !(embedded ? is_embedded_with_kernels(shape) : load_counts(shape, load)))
			continue;
		if (only_refused ? !load_is_refused(load) :
				   is_for_other_gpus(shape->example, load, weighing->sm))
			continue;
		if (found < 0 || shape->count > weighing->profile->shapes.at[found].count)
			found = (ptrdiff_t)i;
	}
	return found;
}

static bool embedded_outnumber_counted(const struct weighing *weighing)
{
	size_t embedded = 0;

	vec_each(shape, &weighing->profile->shapes)
		embedded += is_embedded_with_kernels(shape) ? shape->count : 0;
	return embedded > verdict_counted(&weighing->answer->verdict);
}

/* Had loading been eager, the whole file would have failed. As it is, only the user's model decides
 * whether they are reached. */
static bool refuses_only_a_few(const struct weighing *weighing)
{
	size_t refused = 0;

	for (size_t i = 0; i < weighing->profile->shapes.count; i++) {
		const struct shape *shape = &weighing->profile->shapes.at[i];

		if (!shape->counts || !load_is_refused(weighing->loads[i]))
			continue;
		if (weighing->file->main_list_of[i])
			return false;
		refused += shape->count;
	}
	return refused && 2 * refused < verdict_counted(&weighing->answer->verdict);
}

/* For a file whose main list loads, and which is not one of NVIDIA's. */
static void weigh_the_rest(const struct weighing *weighing)
{
	bool embedded_matter = no_embedded_loads(weighing->profile, weighing->loads);
	ptrdiff_t shape = find_shape(weighing, false, true);

	if (shape < 0 && embedded_matter && embedded_outnumber_counted(weighing))
		shape = find_shape(weighing, true, true);
	if (shape >= 0) {
		decide(weighing, refuses_only_a_few(weighing) ? ANSWER_LIMITED : ANSWER_FAILS,
		       EXTENT_KERNELS, (size_t)shape);
		return;
	}
	shape = find_shape(weighing, false, false);
	if (shape < 0 && embedded_matter)
		shape = find_shape(weighing, true, false);
	if (shape >= 0)
		decide(weighing, ANSWER_LIMITED, EXTENT_KERNELS, (size_t)shape);
}

/*
 * NVIDIA's libraries embed PTX to pick from, and with JIT turned off the best outcome tells
 * nothing. On an H100, cuDNN did without its one small container, and cuFFT, most of whose kernels
 * are PTX, could not transform.
 */
static void weigh_embedded_without_jit(const struct weighing *weighing)
{
	size_t refused = 0, loaded = 0, example = 0;

	for (size_t i = 0; i < weighing->profile->shapes.count; i++) {
		const struct shape *shape = &weighing->profile->shapes.at[i];

		loaded += weighing->loads[i].outcome == OUTCOME_NATIVE ? shape->count : 0;
		if (weighing->loads[i].reason == REASON_JIT_DISABLED) {
			refused += shape->count;
			example = i;
		}
	}
	if (refused == 1)
		weighing->answer->kind = ANSWER_LOADS;
	else if (loaded && refused > loaded)
		decide(weighing, ANSWER_LIMITED, EXTENT_KERNELS, example);
}

/* Whatever its package does. */
static struct code_answer own_answer(const struct stack_file *file, const struct target *target)
{
	static const enum answer_kind by_verdict[VERDICT_COUNT] = {
		[VERDICT_NATIVE] = ANSWER_LOADS,  [VERDICT_JIT] = ANSWER_LOADS,
		[VERDICT_PARTIAL] = ANSWER_LOADS, [VERDICT_UNKNOWN] = ANSWER_UNKNOWN,
		[VERDICT_FAILS] = ANSWER_FAILS,	  [VERDICT_NONE] = ANSWER_NONE,
	};
	struct verdict verdict = verdict_on(&file->profile, target, file->scratch);
	struct code_answer answer = { by_verdict[verdict.kind], EXTENT_MAIN,   verdict.cause,
				      verdict.culprit,		verdict.scope, .verdict = verdict };
	const struct weighing weighing = { file, &file->profile, file->scratch, target->sm,
					   &answer };
	size_t failing_shape = 0;

	if (answer.kind != ANSWER_LOADS || file->profile.by_embedded) {
		answer.is_native = verdict.kind == VERDICT_NATIVE;
		if (file->library && file->profile.by_embedded && answer.kind != ANSWER_UNKNOWN)
			weigh_embedded_without_jit(&weighing);
		return answer;
	}
	if (!main_list_loads(&weighing, &failing_shape))
		decide(&weighing, ANSWER_FAILS, EXTENT_MAIN, failing_shape);
	/* NVIDIA's libraries pick their kernels by GPU: on any one, most of cuBLASLt does not load.
	 */
	else if (!file->library)
		weigh_the_rest(&weighing);
	return answer;
}

unsigned stack_file_lowest_gpu(const struct stack_file *file)
{
	for (unsigned row = 0; row < arch_count; row++) {
		struct target target = target_for_gpu(arch_table[row].sm);

		if (gpus_discrete() & ARCH_BIT(row) &&
		    own_answer(file, &target).kind == ANSWER_LOADS)
			return target.sm;
	}
	return 0;
}

static bool shape_is_blamed(const struct stack_file *file, size_t shape,
			    const struct code_answer *answer, const struct load *loads, unsigned sm)
{
	const struct shape *facts = &file->profile.shapes.at[shape];
	bool blames_embedded = answer->container && answer->container->origin == ORIGIN_EMBEDDED;

	if (answer->kind < ANSWER_LIMITED || loads[shape].outcome != OUTCOME_FAILS ||
	    !(blames_embedded ? is_embedded_with_kernels(facts) : load_counts(facts, loads[shape])))
		return false;
	if (answer->extent != EXTENT_KERNELS)
		return true;
	return load_is_refused(answer->load) ? load_is_refused(loads[shape]) :
					       !is_for_other_gpus(facts->example, loads[shape], sm);
}

/* A list with code for one GPU's features, or one that starts above this GPU, was chosen with care.
 */
static bool looks_deliberate(const struct container *container, unsigned sm)
{
	bool starts_above = true;

	each_image(image, container) {
		if (image->arch.suffix)
			return true;
		starts_above &= image->arch.sm > sm;
	}
	return starts_above && container->image_count;
}

static bool is_module(const struct file *file)
{
	return file->links.is_python_module || !starts_with(base_name(file->path), "lib");
}

static bool same_machine(const struct target *a, const struct target *b)
{
	return a->sm == b->sm && a->driver.cuda == b->driver.cuda &&
	       same_text(a->driver.number, b->driver.number) && a->observed == b->observed &&
	       a->settings.force_jit == b->settings.force_jit &&
	       a->settings.disable_jit == b->settings.disable_jit &&
	       a->settings.loading == b->settings.loading;
}

/* Whether something that is imported, or linked, has SASS for the target: then the package was
 * built for it. */
static bool has_native_core(struct stack_package *package, const struct target *target)
{
	if (package->core_asked_on && same_machine(package->core_asked_on, target))
		return package->has_native_core;
	if (!package->core_asked_on)
		package->core_asked_on = memory_zeroed(1, sizeof(*target));
	*package->core_asked_on = *target;
	package->has_native_core = false;
	vec_each(set, &package->sets) {
		vec_each(item, &(*set)->files) {
			const struct stack_file *file = *item;

			if (!stack_file_counts(file) || !file->file->linked ||
			    !(is_module(file->file) || file->is_linked_in_package))
				continue;

			struct code_answer answer = own_answer(file, target);
			if (answer.is_native)
				return package->has_native_core = true;
		}
	}
	return false;
}

static bool is_for_one_gpus_features(const struct stack_file *file)
{
	vec_each(shape, &file->profile.shapes)
		each_image(image, shape->example)
			if (!image->arch.suffix)
				return false;
	return file->profile.has_kernels;
}

/* torchao works through torch's own operators, and adds kernels for Hopper if it can load them. */
static bool has_only_guarded_extras(const struct stack_package *package)
{
	bool has_specialised = false;

	vec_each(set, &package->sets) {
		vec_each(file, &(*set)->files) {
			if ((*file)->profile.has_kernels &&
			    ((*file)->certainty != CERTAINTY_GUARDED ||
			     !file_needs_torch((*file)->file)))
				return false;
			has_specialised |= is_for_one_gpus_features(*file);
		}
	}
	return has_specialised;
}

/* vLLM's modules for Hopper, on an A100: Python code imports them only where they can run. */
static bool is_optional_module(const struct stack_file *file, const struct code_answer *answer,
			       const struct target *target)
{
	if (!file->package || !file->package->package || file->is_optional_library ||
	    file->stack->options->matches || !(file->file->links.facts & FACTS_LINKS) ||
	    file->is_linked_in_package || answer->load.reason != REASON_NO_IMAGE ||
	    !answer->container)
		return false;
	/* An image for this GPU that is refused would still fail, though the main list had none. */
	if (answer->verdict.gaps[GAP_NEEDS_DRIVER] && !file->profile.by_embedded)
		return false;

	bool deliberate =
		looks_deliberate(load_container_of(answer->load, answer->container), target->sm);
	for (size_t i = 0; i < file->profile.shapes.count; i++)
		if (file->main_list_of[i] && !file->profile.by_embedded)
			deliberate =
				looks_deliberate(file->profile.shapes.at[i].example, target->sm) ||
				(deliberate && !file->profile.shapes.at[i].example->image_count);
	return deliberate &&
	       (has_native_core(file->package, target) || has_only_guarded_extras(file->package));
}

/* Someone has listed several GPUs, with a toolkit that knew this one too. */
static bool leaves_gpu_out(const struct stack_file *file, const struct container *container,
			   unsigned sm)
{
	return container && (looks_deliberate(container, sm) ||
			     (container->image_count > 1 &&
			      arch_buildable((struct arch){ sm }, file->profile.newest_toolkit)));
}

struct code_answer code_answer_on(const struct stack_file *file, const struct target *target)
{
	struct code_answer answer = own_answer(file, target);
	bool lacks_image = answer.load.reason == REASON_NO_IMAGE && !target->settings.force_jit;

	if (answer.kind != ANSWER_FAILS)
		return answer;
	bool is_optional = is_optional_module(file, &answer, target);
	if (is_optional || file->is_plug_in ||
	    package_only_came_along(file->stack, file->file->owner)) {
		answer = (struct code_answer){ ANSWER_LIMITED, EXTENT_OPTIONAL_MODULE, answer.load,
					       answer.container, .verdict = answer.verdict };
		answer.is_for_other_gpus =
			lacks_image &&
			(is_optional ||
			 (!file->is_plug_in && leaves_gpu_out(file, answer.container, target->sm)));
	} else if (file->is_optional_library) {
		answer.kind = ANSWER_LIMITED;
		answer.extent = EXTENT_OPTIONAL_LIBRARY;
		answer.is_for_other_gpus =
			!target->settings.force_jit && stack_file_lowest_gpu(file) > target->sm;
	}
	return answer;
}

static const enum miss *misses_of(const struct container *container, const struct target *target,
				  struct arena *arena)
{
	enum miss *misses = arena_zeroed(arena, container->image_count, sizeof(*misses));

	for (size_t i = 0; i < container->image_count; i++)
		misses[i] = image_miss(&container->images[i], target);
	return misses;
}

struct file_account code_account_on(const struct stack_file *file, const struct target *target,
				    struct arena *arena)
{
	const struct profile *profile = &file->profile;
	struct shape_account *shapes = arena_zeroed(arena, profile->shapes.count, sizeof(*shapes));
	struct code_answer answer = code_answer_on(file, target);
	const struct container *culprit = answer.verdict.culprit;

	verdict_on(profile, target, file->scratch);
	for (size_t i = 0; i < profile->shapes.count; i++) {
		const struct container *example = profile->shapes.at[i].example;
		struct load load = file->scratch[i];
		bool is_blamed = shape_is_blamed(file, i, &answer, file->scratch, target->sm);
		/* A link of PTX alone is empty, and its kernels are in its inputs. */
		bool stands_in = culprit && !culprit->image_count &&
				 example->device_link == culprit->device_link;
		bool counts = culprit && !profile->by_embedded &&
			      (stands_in || profile->shapes.at[i].counts);

		shapes[i] = (struct shape_account){ load, gap_of(example, load, target->sm),
						    misses_of(example, target, arena), is_blamed,
						    example->image_count &&
							    load.outcome == OUTCOME_FAILS &&
							    (is_blamed || counts) };
	}
	return (struct file_account){ file, target, answer.kind, answer, shapes };
}

const struct coverage *stack_file_coverage(const struct stack_file *file)
{
	struct stack_file *cache = (struct stack_file *)file;

	if (!file->coverage) {
		cache->coverage = memory_zeroed(1, sizeof(*file->coverage));
		*cache->coverage = coverage_of(&file->profile);
	}
	return file->coverage;
}
