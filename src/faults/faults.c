#include "faults/faults.h"

#include "faults/finders.h"
#include "stack/image.h"
#include "stack/suppliers.h"
#include "stack/vital.h"

/* Of the kinds that look at links, the first that finds a fault in one claims it. */
/* clang-format off */
const struct fault_facts fault_table[FAULT_KIND_COUNT] = {
	[FAULT_PROCESSOR] = { "processor", ANSWER_FAILS, .of_file = find_other_processor },
	[FAULT_IMAGE_REQUIREMENT] = { "image-requirement", ANSWER_LIMITED, .of_stack = find_unmet_requirement },
	[FAULT_IMAGE_CAPABILITIES] = { "image-capabilities", ANSWER_LIMITED, .of_stack = find_lacking_capability },
	[FAULT_COMPAT_LIBRARY] = { "compat-library", ANSWER_FAILS, .of_stack = find_refused_compat },
	[FAULT_STUB_LIBRARY] = { "stub-library", ANSWER_FAILS, FACTS_LOADER, find_linked_stub, .of_stack = find_stub_libcuda },
	[FAULT_OVERWRITTEN] = { "overwritten", ANSWER_FAILS, FACTS_LOADER, .of_environment = find_overwritten },
	[FAULT_FILE_GONE] = { "file-gone", ANSWER_FAILS, FACTS_LOADER, .of_environment = find_gone_file },
	[FAULT_PROCESSOR_ONLY] = { "processor-only", ANSWER_FAILS, FACTS_LINKS, .of_environment = find_processor_only },
	[FAULT_TORCH_MISMATCH] = { "torch-mismatch", ANSWER_FAILS, FACTS_LINKS, find_torch_mismatch },
	[FAULT_LIBRARY_OUT_OF_REACH] = { "library-out-of-reach", ANSWER_FAILS, FACTS_LOADER, find_library_out_of_reach },
	[FAULT_LIBRARY_MAJOR] = { "library-major", ANSWER_FAILS, FACTS_LINKS, find_library_major },
	[FAULT_LIBRARY_MISSING] = { "library-missing", ANSWER_FAILS, FACTS_LINKS, find_library_missing },
	[FAULT_SYMBOL_MISSING] = { "symbol-missing", ANSWER_FAILS, FACTS_LINKS, find_symbol_missing },
	[FAULT_EXECUTABLE_STACK] = { "executable-stack", ANSWER_FAILS, FACTS_LOADER, find_executable_stack },
	[FAULT_OLD_GLIBC] = { "old-glibc", WEIGHT_CONDITION, FACTS_LOADER, find_old_glibc },
	[FAULT_LIBRARY_CLASH] = { "library-clash", ANSWER_LIMITED, FACTS_LINKS, .of_environment = find_library_clash },
	[FAULT_OLD_CUDNN] = { "old-cudnn", ANSWER_LIMITED, FACTS_LINKS, find_old_cudnn },
	[FAULT_CODE] = { NULL, ANSWER_FAILS, .of_file = find_failing_code },
	[FAULT_RUNTIME_PTX] = { "runtime-ptx", ANSWER_FAILS, FACTS_LINKS, .of_file = find_runtime_ptx },
	[FAULT_COMPILER] = { "runtime-compiler", ANSWER_LIMITED, .of_stack = find_unfit_compiler },
	[FAULT_NO_RECORD] = { "no-record", ANSWER_UNKNOWN, .of_environment = find_unread_pins },
};
/* clang-format on */

#define each_kind(kind, finder)                                         \
	for (enum fault_kind kind = 0; kind < FAULT_KIND_COUNT; kind++) \
		if (fault_table[kind].finder)

const char *fault_name(const struct fault *fault)
{
	return fault->kind == FAULT_CODE ? reason_names[fault->code.load.reason] :
					   fault_table[fault->kind].name;
}

bool fault_depends_on_target(const struct fault *fault)
{
	return fault_table[fault->kind].of_file ||
	       (fault_table[fault->kind].of_stack && !fault->link);
}

static struct fault fault_in(enum fault_kind kind, const struct stack_file *file)
{
	return (struct fault){ kind,
			       fault_table[kind].weight,
			       file ? EXTENT_MAIN : EXTENT_STACK,
			       file,
			       file ? file->file->owner : NULL,
			       .environment =
				       file && file->graph ? file->graph->environment : NULL };
}

static bool has_facts_for(unsigned facts, enum fault_kind kind)
{
	return (facts & fault_table[kind].facts) == fault_table[kind].facts;
}

/* Modules of one package mostly load the same libraries, and the first speaks for the rest. */
static bool is_news(struct index *seen, const struct fault *fault)
{
	const struct stack_file *file = fault->file;
	const void *group = file->is_vital || file->file->containers.count || !fault->package ?
				    (const void *)file :
				    fault->package;
	AUTO(free) char *key = memory_printf("%p %p %d %s", group, (const void *)fault->subject,
					     fault->kind, fault->need ? fault->need : "");

	return index_add_text(seen, key, NULL);
}

static void judge_link(const struct broken_link *broken, struct stack_file *file,
		       struct index *seen)
{
	each_kind(kind, of_link) {
		struct fault fault = fault_in(kind, file);

		fault.subject = broken->from->file;
		fault.link = broken->link;
		fault.unresolved = broken->unresolved;
		fault.need = broken->link	? broken->link->need :
			     broken->unresolved ? broken->unresolved->need :
						  NULL;
		if (!has_facts_for(file->file->links.facts, kind) ||
		    !fault_table[kind].of_link(broken, &fault))
			continue;
		fault.weight = weight_through(file, &fault);
		if (is_news(seen, &fault))
			*vec_push(&file->faults) = fault;
		if (broken->link || broken->unresolved)
			return;
	}
}

static void judge_links_of(struct stack_file *file, struct suppliers *suppliers, struct index *seen)
{
	const struct loaded_file *own = link_graph_load_of(file->graph, file->file);
	SCOPED(vec_deinit) loaded_list reached = { 0 };

	if (own && file_is_judged(file->file))
		link_graph_reach(file->graph, own, true, &reached);
	vec_each(item, &reached) {
		const struct loaded_file *from = *item;

		judge_link(&(struct broken_link){ file, from, .suppliers = suppliers }, file, seen);
		vec_each(link, &from->links)
			if (link->supplier ? link->supplier->file->links.is_stub :
					     !link->is_granted)
				judge_link(
					&(struct broken_link){ file, from, link, NULL, suppliers },
					file, seen);
		vec_each(unresolved, &from->unresolved)
			judge_link(&(struct broken_link){ file, from, NULL, unresolved, suppliers },
				   file, seen);
	}
}

void faults_find_in_links(struct stack *stack)
{
	SCOPED(index_deinit) struct index seen = { 0 };
	SCOPED(index_deinit) struct index graphs = { 0 };
	SCOPED(vec_deinit) VEC(struct suppliers) suppliers = { 0 };

	vital_files_find(stack);
	vec_each(item, &stack->files) {
		struct stack_file *file = *item;

		if (file->file->place.is_supplier || !link_graph_load_of(file->graph, file->file))
			continue;

		struct suppliers *own =
			index_item(&graphs, &suppliers, &file->graph, sizeof(void *));
		if (!own->graph)
			suppliers_init(own, file->graph);
		judge_links_of(file, own, &seen);
	}
	vec_each(own, &suppliers)
		suppliers_deinit(own);
	spare_builds_excuse(stack);
	late_wants_soften(stack);
}

void faults_find_in_environments(struct stack *stack)
{
	vec_each(graph, &stack->graphs) {
		each_kind(kind, of_environment) {
			struct fault like = fault_in(kind, NULL);

			like.environment = (*graph)->environment;
			if (has_facts_for(like.environment->facts, kind) &&
			    !stack->options->matches)
				fault_table[kind].of_environment(stack, *graph, like,
								 &stack->faults);
		}
	}
}

/* What a file comes to, and how well it would show what is wrong with its set. */
struct standing {
	enum answer_kind answer;
	bool is_other_build; /* for another processor, CUDA or set of libraries than is here */
	bool has_condition;
	enum verdict_kind verdict;
};

static void weigh(struct standing *standing, const struct fault *fault, fault_list *ret)
{
	standing->answer = MAX(standing->answer,
			       fault->weight == WEIGHT_CONDITION ? ANSWER_NONE : fault->weight);
	standing->has_condition |= fault->weight == WEIGHT_CONDITION;
	standing->is_other_build |=
		fault->weight >= ANSWER_LIMITED &&
		(fault->kind != FAULT_CODE || fault->code.load.reason == REASON_RUNTIME_TOO_NEW);
	if (ret)
		*vec_push(ret) = *fault;
}

/* Adds the file's faults to @ret, which may be NULL. */
static struct standing judge_file(const struct stack_file *file, const struct target *target,
				  fault_list *ret)
{
	struct standing standing = { file->uses_gpu && target ? ANSWER_LOADS : ANSWER_NONE };

	each_kind(kind, of_file) {
		struct fault fault = fault_in(kind, file);

		if (target && fault_table[kind].of_file(file, target, &fault)) {
			/* Nothing else is asked of a file that this machine never loads. */
			if (kind == FAULT_PROCESSOR) {
				standing = (struct standing){ .is_other_build = true,
							      .verdict = VERDICT_NONE };
				weigh(&standing, &fault, fault.weight ? ret : NULL);
				return standing;
			}
			weigh(&standing, &fault, ret);
		}
		if (kind == FAULT_CODE && target) {
			standing.answer = MAX(standing.answer, fault.code.kind);
			standing.verdict = fault.code.verdict.kind;
		}
	}
	vec_each(fault, &file->faults)
		weigh(&standing, fault, ret);
	return standing;
}

enum answer_kind file_answer_on(const struct stack_file *file, const struct target *target)
{
	return judge_file(file, target, NULL).answer;
}

/* Of failing variants, one that the driver could run at all shows best what is wrong. */
static int compare_standings(const struct standing *a, const struct standing *b)
{
	bool a_is_never_loaded = a->answer == ANSWER_NONE && a->is_other_build,
	     b_is_never_loaded = b->answer == ANSWER_NONE && b->is_other_build;
	const int x[] = { a_is_never_loaded, (int)a->answer, a->is_other_build, a->has_condition,
			  (int)a->verdict },
		  y[] = { b_is_never_loaded, (int)b->answer, b->is_other_build, b->has_condition,
			  (int)b->verdict };
	int order = 0;

	for (size_t i = 0; !order && i < COUNT_OF(x); i++)
		order = COMPARE(x[i], y[i]);
	return order;
}

const struct stack_file *set_best_on(const struct variant_set *set, const struct target *target)
{
	const struct stack_file *best = set->unread ? set->unread : set->files.at[0];

	if (set->unread || set->files.count == 1)
		return best;

	struct standing best_standing = judge_file(best, target, NULL);
	for (size_t i = 1; i < set->files.count; i++) {
		struct standing other = judge_file(set->files.at[i], target, NULL);

		if (compare_standings(&other, &best_standing) < 0) {
			best = set->files.at[i];
			best_standing = other;
		}
	}
	return best;
}

static void fold(struct faults *faults, size_t from)
{
	for (size_t i = from; i < faults->list.count; i++)
		if (faults->list.at[i].weight >= ANSWER_LIMITED)
			faults->answer = MAX(faults->answer, faults->list.at[i].weight);
}

static void faults_as_met(const struct stack *stack, const struct target *host,
			  struct arrival arrival, struct faults *ret)
{
	const struct target *target = host ? &ret->arrival.target : NULL;

	*ret = (struct faults){ .arrival = arrival };
	/* Where the driver does not start, no file is ever handed to it. */
	for (size_t i = 0; !arrival.status && i < stack->sets.count; i++) {
		const struct variant_set *set = stack->sets.at[i];
		enum answer_kind answer =
			set->exclusion ?
				ANSWER_NONE :
				judge_file(set_best_on(set, target), target, &ret->list).answer;

		ret->answer = MAX(ret->answer, answer);
	}
	vec_each(fault, &stack->faults)
		*vec_push(&ret->list) = *fault;
	each_kind(kind, of_stack)
		if (host && kind != FAULT_IMAGE_REQUIREMENT)
			fault_table[kind].of_stack(stack, host, &ret->arrival, fault_in(kind, NULL),
						   &ret->list);
	fold(ret, 0);
}

/* A target does not tell its container runtime, so an image's spare libcuda is judged both ways. */
static void mind_container_runtimes(const struct stack *stack, const struct target *host,
				    struct faults *faults)
{
	SCOPED(faults_deinit) struct faults other;
	struct arrival with_compat = image_arrival(stack, host, true);

	faults_as_met(stack, host, with_compat, &other);
	if (other.answer == faults->answer)
		return;
	if (other.answer < faults->answer) {
		struct faults worse = *faults;

		*faults = other;
		other = worse;
	}

	struct fault *fault = vec_push(&faults->list);
	*fault = fault_in(FAULT_COMPAT_LIBRARY, NULL);
	fault->weight = ANSWER_LIMITED;
	fault->subject = stack->compat;
	fault->status = with_compat.status;
	fault->assumption = with_compat.is_assumed ? ASSUME_COMPAT_BRANCH : ASSUME_NOTHING;
	fault->depends_on_runtime = true;
	fold(faults, faults->list.count - 1);
}

void faults_on(const struct stack *stack, const struct target *host, struct faults *ret)
{
	faults_as_met(stack, host,
		      host ? image_arrival(stack, host, stack->compat_is_forced) :
			     (struct arrival){ 0 },
		      ret);
	if (!host || !stack->rootfs)
		return;
	if (!stack->compat_is_forced && image_toolkit_prefers_compat(stack, host))
		mind_container_runtimes(stack, host, ret);

	/* The container runtime asks this before anything starts, and what it says depends on the
	 * rest. */
	struct fault like = fault_in(FAULT_IMAGE_REQUIREMENT, NULL);
	size_t count = ret->list.count;
	like.code_would_load = ret->answer <= ANSWER_LIMITED;
	fault_table[FAULT_IMAGE_REQUIREMENT].of_stack(stack, host, &ret->arrival, like, &ret->list);
	fold(ret, count);
}

void faults_deinit(struct faults *faults)
{
	vec_deinit(&faults->list);
}
