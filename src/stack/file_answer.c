/* One file's answer: from its verdict, its main list, its links, and its part in its package. */
#include "predict/fit.h"
#include "predict/verdict.h"
#include "stack/internal.h"
#include "stack/variants.h"

const char *const extent_names[EXTENT_COUNT] = { "main", "kernels", "optional-module",
						 "optional-library", "stack" };

/* One file on one target, while its answer is worked out. */
struct hearing {
	const struct stack_file *file;
	const struct profile *profile;
	const struct load *loads;
	unsigned sm;
	struct file_answer *answer;
};

static void decide(const struct hearing *hearing, enum answer_kind kind, enum extent extent,
		   size_t shape)
{
	hearing->answer->kind = kind;
	hearing->answer->extent = extent;
	hearing->answer->load = hearing->loads[shape];
	hearing->answer->container = hearing->profile->shapes.at[shape].example;
}

/* Whether most containers of a main list load. Where several lists tie, any will do. */
static bool main_list_loads(const struct hearing *hearing, size_t *ret_failing_shape)
{
	const struct stack_file *file = hearing->file;
	AUTO(free) ptrdiff_t *margins = memory_zeroed(file->main_list_count + 1, sizeof(*margins));
	bool loads = !file->main_list_count;

	for (size_t i = hearing->profile->shapes.count; i--;) {
		ptrdiff_t count = (ptrdiff_t)hearing->profile->shapes.at[i].count;
		enum outcome outcome = hearing->loads[i].outcome;

		if (!file->main_list_of[i])
			continue;
		margins[file->main_list_of[i]] += outcome == OUTCOME_FAILS ? -count : count;
		hearing->answer->is_native |= outcome == OUTCOME_NATIVE;
		if (outcome == OUTCOME_FAILS)
			*ret_failing_shape = i;
	}
	for (unsigned list = 1; list <= file->main_list_count; list++)
		loads |= margins[list] >= 0;
	hearing->answer->is_native &= loads;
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

/* Code for one GPU's features, or for one generation, was not meant for others. But sm_120a on 12.1
 * was. */
static bool is_for_other_gpus(const struct container *container, struct load load, unsigned sm)
{
	bool all_have_suffixes = true, are_of_one_major = true;
	unsigned major = 0;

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
	}
	return all_have_suffixes || are_of_one_major;
}

/* The commonest failing shape that was meant for this GPU, among the counted or the embedded; or
 * -1. */
static ptrdiff_t find_shape(const struct hearing *hearing, bool embedded, bool only_refused)
{
	ptrdiff_t found = -1;

	for (size_t i = 0; i < hearing->profile->shapes.count; i++) {
		const struct shape *shape = &hearing->profile->shapes.at[i];
		struct load load = hearing->loads[i];

		if (load.outcome != OUTCOME_FAILS ||
		    !(embedded ? is_embedded_with_kernels(shape) : shape->counts))
			continue;
		if (only_refused ? !load_is_refused(load) :
				   is_for_other_gpus(shape->example, load, hearing->sm))
			continue;
		if (found < 0 || shape->count > hearing->profile->shapes.at[found].count)
			found = (ptrdiff_t)i;
	}
	return found;
}

static bool embedded_outnumber_counted(const struct hearing *hearing)
{
	size_t embedded = 0;

	vec_each(shape, &hearing->profile->shapes)
		embedded += is_embedded_with_kernels(shape) ? shape->count : 0;
	return embedded > verdict_counted(&hearing->answer->verdict);
}

/* For a file whose main list loads, and which is not one of NVIDIA's. */
static void weigh_the_rest(const struct hearing *hearing)
{
	bool embedded_matter = no_embedded_loads(hearing->profile, hearing->loads);
	ptrdiff_t shape = find_shape(hearing, false, true);

	/* Code that is meant for this GPU will be called, whatever share of the file it is. */
	if (shape < 0 && embedded_matter && embedded_outnumber_counted(hearing))
		shape = find_shape(hearing, true, true);
	if (shape >= 0) {
		decide(hearing, ANSWER_FAILS, EXTENT_KERNELS, (size_t)shape);
		return;
	}
	shape = find_shape(hearing, false, false);
	if (shape < 0 && embedded_matter)
		shape = find_shape(hearing, true, false);
	if (shape >= 0)
		decide(hearing, ANSWER_LIMITED, EXTENT_KERNELS, (size_t)shape);
}

/* The answer of the file's device code alone. */
static struct file_answer code_answer(const struct stack_file *file, const struct target *target)
{
	static const enum answer_kind by_verdict[VERDICT_COUNT] = {
		[VERDICT_NATIVE] = ANSWER_LOADS,  [VERDICT_JIT] = ANSWER_LOADS,
		[VERDICT_PARTIAL] = ANSWER_LOADS, [VERDICT_UNKNOWN] = ANSWER_UNKNOWN,
		[VERDICT_FAILS] = ANSWER_FAILS,	  [VERDICT_NONE] = ANSWER_NONE,
	};
	struct verdict verdict = verdict_on(&file->profile, target, file->scratch);
	struct file_answer answer = { by_verdict[verdict.kind], EXTENT_MAIN,   verdict.cause,
				      verdict.culprit,		verdict.scope, .verdict = verdict };
	const struct hearing hearing = { file, &file->profile, file->scratch, target->sm, &answer };
	size_t failing_shape = 0;

	if (answer.kind != ANSWER_LOADS || file->profile.by_embedded) {
		answer.is_native = verdict.kind == VERDICT_NATIVE;
		return answer;
	}
	if (!main_list_loads(&hearing, &failing_shape))
		decide(&hearing, ANSWER_FAILS, EXTENT_MAIN, failing_shape);
	/* NVIDIA's libraries pick their kernels by GPU: on any one, most of cuBLASLt does not load.
	 */
	else if (!file->library)
		weigh_the_rest(&hearing);
	return answer;
}

unsigned stack_file_lowest_gpu(const struct stack_file *file)
{
	for (unsigned row = 0; row < arch_count; row++) {
		struct target target = target_for_gpu(arch_table[row].sm);

		if (gpus_discrete() & ARCH_BIT(row) &&
		    code_answer(file, &target).kind == ANSWER_LOADS)
			return target.sm;
	}
	return 0;
}

bool shape_is_blamed(const struct stack_file *file, size_t shape, const struct file_answer *answer,
		     const struct load *loads, unsigned sm)
{
	const struct shape *facts = &file->profile.shapes.at[shape];
	bool blames_embedded = answer->container && answer->container->origin == ORIGIN_EMBEDDED;

	if (answer->kind < ANSWER_LIMITED || loads[shape].outcome != OUTCOME_FAILS ||
	    !(blames_embedded ? is_embedded_with_kernels(facts) : facts->counts))
		return false;
	if (answer->extent != EXTENT_KERNELS)
		return true;
	return answer->kind == ANSWER_FAILS ? load_is_refused(loads[shape]) :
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

			struct file_answer answer = code_answer(file, target);
			if (answer.is_native)
				return package->has_native_core = true;
		}
	}
	return false;
}

/* vLLM's modules for Hopper, on an A100: Python code imports them only where they can run. */
static bool is_optional_module(const struct stack_file *file, const struct file_answer *answer,
			       const struct target *target)
{
	if (!file->package || !file->package->package || file->is_optional_library ||
	    file->stack->options->matches || !file->file->links.known ||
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
	return deliberate && has_native_core(file->package, target);
}

static bool suits_processor(const struct file *file, const struct target *target)
{
	if (target->is_arm_product && file->format == FORMAT_PE)
		return false;
	return !target->cpu || !file->machine || same_text(file->machine, cpu_names[target->cpu]);
}

/* A package may hold builds for several processors, and then only the right one is loaded. */
static bool has_sibling_for_processor(const struct stack_file *file, const struct target *target)
{
	if (!file->package || !file->package->package)
		return false;
	vec_each(set, &file->package->sets)
		vec_each(other, &(*set)->files)
			if (stack_file_counts(*other) && (*other)->file->machine &&
			    suits_processor((*other)->file, target))
				return true;
	return false;
}

static void overrule(struct file_answer *answer, enum answer_kind kind, enum reason reason)
{
	*answer = (struct file_answer){ kind, EXTENT_MAIN, load_of(OUTCOME_FAILS, reason, CUDA_OK),
					.scope = SCOPE_FILE, .verdict = answer->verdict };
}

struct file_answer file_answer_on(const struct stack_file *file, const struct target *target)
{
	struct file_answer answer = code_answer(file, target);
	const struct link_fault *fault = file->link_fault;

	/* In the order in which a user meets them: the loader's errors come before any kernel is
	 * chosen. */
	if (!suits_processor(file->file, target) && !file->file->problems.count)
		overrule(&answer,
			 has_sibling_for_processor(file, target) ? ANSWER_NONE : ANSWER_FAILS,
			 REASON_PROCESSOR);
	else if (fault && fault->weight == ANSWER_FAILS)
		overrule(&answer, ANSWER_FAILS, fault->reason);
	else if (answer.kind == ANSWER_FAILS && is_optional_module(file, &answer, target))
		answer = (struct file_answer){ ANSWER_LIMITED, EXTENT_OPTIONAL_MODULE, answer.load,
					       answer.container, .verdict = answer.verdict };
	else if (fault && answer.kind <= ANSWER_LIMITED)
		overrule(&answer, ANSWER_LIMITED, fault->reason);
	if (answer.kind == ANSWER_FAILS && file->is_optional_library) {
		answer.kind = ANSWER_LIMITED;
		answer.extent = EXTENT_OPTIONAL_LIBRARY;
	}
	return answer;
}

/* Of failing variants, one that the driver could run at all shows best what is wrong. */
static int rank_by_answer(const struct stack_file *file, void *target)
{
	struct file_answer answer = file_answer_on(file, target);
	bool is_other_build = answer.load.reason == REASON_PROCESSOR ||
			      answer.load.reason == REASON_RUNTIME_TOO_NEW ||
			      answer.load.reason >= REASON_LIBRARY_MISSING;

	if (answer.kind == ANSWER_NONE && answer.load.reason == REASON_PROCESSOR)
		return 100;
	return (int)answer.kind * 20 + is_other_build * 10 + (int)answer.verdict.kind;
}

struct cause_file set_answer_on(const struct variant_set *set, const struct target *target)
{
	const struct stack_file *best = variants_best(set, rank_by_answer, (void *)target);

	return (struct cause_file){ best, file_answer_on(best, target) };
}

void file_account_init(struct file_account *account, const struct stack_file *file,
		       const struct target *target)
{
	*account = (struct file_account){ file, target, file_answer_on(file, target) };
	account->loads =
		arena_zeroed(&account->arena, file->profile.shapes.count, sizeof(struct load));
	verdict_on(&file->profile, target, account->loads);
	fixes_for_verdict(account);
}

void file_account_deinit(struct file_account *account)
{
	vec_deinit(&account->fixes);
	arena_deinit(&account->arena);
}

void account_list_init(account_list *accounts, const struct stack_file *file, size_t target_count)
{
	*accounts = (account_list){ 0 };
	for (size_t i = 0; i < target_count; i++)
		file_account_init(vec_push(accounts), file, &file->stack->answers[i].target);
}

void account_list_deinit(account_list *accounts)
{
	vec_each(account, accounts)
		file_account_deinit(account);
	vec_deinit(accounts);
}

bool account_strands(const struct file_account *account, const struct container *container)
{
	const struct profile *profile = &account->file->profile;
	const struct container *culprit = account->answer.verdict.culprit;
	/* A link of PTX alone is empty, and its kernels are in its inputs. */
	bool stands_in =
		culprit && !culprit->image_count && container->device_link == culprit->device_link;

	if (!container->image_count || account_load(account, container).outcome != OUTCOME_FAILS)
		return false;
	return account_blames(account, container) ||
	       (culprit && !profile->by_embedded &&
		(stands_in || container_counts(profile, container)));
}

bool account_blames(const struct file_account *account, const struct container *container)
{
	return shape_is_blamed(account->file, shape_number(&account->file->profile, container),
			       &account->answer, account->loads, account->target->sm);
}

enum miss account_miss(const struct file_account *account, const struct image *image)
{
	return image_miss(image, account->target);
}

enum gap account_gap(const struct file_account *account, const struct container *container)
{
	return gap_of(container, account_load(account, container), account->target->sm);
}
