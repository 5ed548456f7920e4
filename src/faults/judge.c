#include "faults/judge.h"

#include <stdlib.h>

#include "faults/kind.h"
#include "predict/drivers.h"
#include "predict/verdict.h"
#include "stack/code.h"
#include "stack/roles.h"
#include "stack/vital.h"

static struct fault fault_in(const struct fault_kind *kind, const struct stack_file *file)
{
	return (struct fault){ kind,
			       kind->weight,
			       file ? EXTENT_MAIN : EXTENT_STACK,
			       .file = file,
			       .package = file ? file->file->owner : NULL,
			       .environment =
				       file && file->graph ? file->graph->environment : NULL };
}

/* Modules of one package mostly load the same libraries, and the first speaks for the rest. */
static bool is_first_of_its_package(struct index *seen, const struct fault *fault)
{
	const struct stack_file *file = fault->file;
	const void *group = file->is_vital || file->file->containers.count || !fault->package ?
				    (const void *)file :
				    fault->package;
	AUTO(free) char *key =
		memory_printf("%p %d %p %s %s", group, fault->weight, (const void *)fault->subject,
			      fault->kind->name, fault->need ? fault->need : "");

	return index_add_text(seen, key, NULL);
}

static void judge_link(const struct broken_link *broken, struct stack_file *file,
		       struct index *seen)
{
	each_kind(kind, in_link) {
		struct fault fault = fault_in(kind, file);

		fault.subject = broken->from->file;
		fault.link = broken->link;
		fault.unresolved = broken->unresolved;
		fault.need = broken->link	? broken->link->need :
			     broken->unresolved ? broken->unresolved->need :
						  NULL;
		if (kind->facts & ~file->file->links.facts || !kind->in_link(broken, &fault))
			continue;
		weigh_through(file, &fault);
		if (is_first_of_its_package(seen, &fault))
			*vec_push(&file->faults) = fault;
		if (broken->link || broken->unresolved)
			return;
	}
}

static void judge_links_of(struct stack_file *file, struct suppliers *suppliers, struct index *seen)
{
	const struct loaded_file *own = link_graph_load_of(file->graph, file->file);
	SCOPED(vec_deinit) loaded_list reached = { 0 };

	if (file->links_are_judged)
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
	roles_find(stack);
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
	weigh_links_together(stack);
}

void faults_find_in_environments(struct stack *stack)
{
	vec_each(graph, &stack->graphs) {
		each_kind(kind, in_environment) {
			struct fault like = fault_in(kind, NULL);

			like.environment = (*graph)->environment;
			if (!(kind->facts & ~like.environment->facts) && !stack->options->matches)
				kind->in_environment(stack, *graph, like, &stack->faults);
		}
	}
}

/* What a file comes to, and how well it would show what is wrong with its set. */
struct rating {
	enum answer_kind answer;
	bool is_other_build; /* for another processor, CUDA or set of libraries than is here */
	bool has_condition, is_for_other_gpus;
	enum verdict_kind verdict;
};

static void weigh(struct rating *rating, const struct fault *fault, fault_list *ret)
{
	rating->answer = MAX(rating->answer,
			     fault->weight == WEIGHT_CONDITION ? ANSWER_NONE : fault->weight);
	rating->has_condition |= fault->weight == WEIGHT_CONDITION;
	rating->is_other_build |= fault->weight >= ANSWER_LIMITED &&
				  (!fault->reason || fault->reason == REASON_RUNTIME_TOO_NEW);
	if (ret)
		*vec_push(ret) = *fault;
}

/* Adds the file's faults to @ret, which may be NULL. */
static struct rating judge_file(const struct stack_file *file, const struct target *target,
				fault_list *ret)
{
	struct rating rating = { file->uses_gpu && target ? ANSWER_LOADS : ANSWER_NONE };

	struct code_answer code = target ? code_answer_on(file, target) : (struct code_answer){ 0 };

	rating.answer = MAX(rating.answer, code.is_for_other_gpus ? ANSWER_NONE : code.kind);
	rating.is_for_other_gpus = code.is_for_other_gpus;
	rating.verdict = code.verdict.kind;
	each_kind(kind, in_file) {
		struct fault fault = fault_in(kind, file);

		if (!target || !kind->in_file(file, target, &code, &fault))
			continue;
		/* Nothing else is asked of a file that this machine never loads. */
		if (kind->stage == STAGE_PROCESSOR) {
			rating = (struct rating){ .is_other_build = true, .verdict = VERDICT_NONE };
			weigh(&rating, &fault, fault.weight ? ret : NULL);
			return rating;
		}
		weigh(&rating, &fault, ret);
	}
	vec_each(fault, &file->faults)
		weigh(&rating, fault, ret);
	return rating;
}

enum answer_kind file_answer_on(const struct stack_file *file, const struct target *target)
{
	return judge_file(file, target, NULL).answer;
}

/* Of failing variants, one that the driver could run at all shows best what is wrong. */
static int compare_ratings(const struct rating *a, const struct rating *b)
{
	bool a_is_never_loaded = a->answer == ANSWER_NONE && a->is_other_build,
	     b_is_never_loaded = b->answer == ANSWER_NONE && b->is_other_build;
	const int x[] = { a_is_never_loaded, a->is_for_other_gpus ? ANSWER_LIMITED : (int)a->answer,
			  a->is_other_build, a->has_condition, (int)a->verdict },
		  y[] = { b_is_never_loaded, b->is_for_other_gpus ? ANSWER_LIMITED : (int)b->answer,
			  b->is_other_build, b->has_condition, (int)b->verdict };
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

	struct rating best_rating = judge_file(best, target, NULL);
	for (size_t i = 1; i < set->files.count; i++) {
		struct rating other = judge_file(set->files.at[i], target, NULL);

		if (compare_ratings(&other, &best_rating) < 0) {
			best = set->files.at[i];
			best_rating = other;
		}
	}
	return best;
}

static void fold(struct faults *faults)
{
	vec_each(fault, &faults->list)
		if (fault->weight >= ANSWER_LIMITED)
			faults->answer = MAX(faults->answer, fault->weight);
}

static void find_machine_faults(const struct machine *troubled, fault_list *ret)
{
	each_kind(kind, in_machine) {
		struct fault fault = fault_in(kind, NULL);

		if (troubled && !(kind->stage == STAGE_UNEXPLAINED && ret->count) &&
		    kind->in_machine(troubled, &fault))
			*vec_push(ret) = fault;
	}
}

void faults_with_start(const struct stack *stack, const struct target *machine,
		       struct driver_start start, struct faults *ret)
{
	const struct target *target = machine ? &ret->start.target : NULL;

	*ret = (struct faults){ .start = start };
	find_machine_faults(machine ? machine->troubled : stack->options->troubled, &ret->list);
	/* Where the driver does not start, no file is ever handed to it. */
	for (size_t i = 0; !start.status && i < stack->sets.count; i++) {
		const struct variant_set *set = stack->sets.at[i];
		enum answer_kind answer =
			set->exclusion ?
				ANSWER_NONE :
				judge_file(set_best_on(set, target), target, &ret->list).answer;

		ret->answer = MAX(ret->answer, answer);
	}
	vec_each(fault, &stack->faults)
		*vec_push(&ret->list) = *fault;
	each_kind(kind, in_stack)
		if (machine)
			kind->in_stack(stack, machine, &ret->start, fault_in(kind, NULL),
				       &ret->list);
	each_kind(kind, without_target)
		if (!machine)
			kind->without_target(stack, fault_in(kind, NULL), &ret->list);
	fold(ret);
}

void faults_on(const struct stack *stack, const struct target *machine, struct faults *ret)
{
	const struct fault_kind *const *kind = all_kinds();

	faults_with_start(stack, machine,
			  machine ? oci_driver_start(stack, machine, stack->compat_is_forced) :
				    (struct driver_start){ 0 },
			  ret);
	while (*kind)
		kind++;
	/* What a user meets first can depend on all that comes after it. */
	while (machine && kind-- > all_kinds()) {
		if ((*kind)->in_answer) {
			(*kind)->in_answer(stack, machine, fault_in(*kind, NULL), ret);
			fold(ret);
		}
	}
	each_kind(last, after_all)
		if (!stack->options->is_hypothetical)
			last->after_all(stack, machine, fault_in(last, NULL), &ret->list);
	vec_each(role, &stack->roles)
		if (role->package->run && role->package->run->outcome == RUN_WORKS)
			ret->answer = ANSWER_LOADS;
	ret->answer = MIN(ret->answer, machine ? ANSWER_LOADS : ANSWER_NONE);
	fold(ret);
}

void faults_deinit(struct faults *faults)
{
	vec_deinit(&faults->list);
}

enum answer_kind stack_answer_on(const struct stack *stack, const struct target *machine)
{
	SCOPED(faults_deinit) struct faults faults;

	faults_on(stack, machine, &faults);
	return faults.answer;
}

bool stack_does_not_fail(const struct target *machine, const void *stack)
{
	return driver_serves_gpu(&machine->driver, machine->sm) &&
	       stack_answer_on(stack, machine) <= ANSWER_LIMITED;
}

static bool is_for_x86(const struct stack *stack)
{
	vec_each(file, &stack->files)
		if (stack_file_counts(*file) &&
		    same_text((*file)->file->machine, cpu_names[CPU_X86_64]))
			return true;
	return false;
}

struct support stack_support(const struct stack *stack)
{
	struct support support = { 0 };
	uint64_t gpus = is_for_x86(stack) ? gpus_discrete() : gpus_all();

	each_gpu(row, gpus) {
		struct target machine = target_for_gpu(gpu_sm(row));
		enum answer_kind kind = stack_answer_on(stack, &machine);

		/* A libcuda that the image brings is refused by every newer driver. */
		if (kind == ANSWER_FAILS && stack->compat_is_forced &&
		    drivers_nearest(&machine, true, stack_does_not_fail, stack).nearest) {
			machine = target_with_driver(
				&machine,
				drivers_nearest(&machine, true, stack_does_not_fail, stack)
					.nearest);
			kind = stack_answer_on(stack, &machine);
		}
		support.of_kind[kind] |= ARCH_BIT(row);
		if (kind <= ANSWER_LIMITED)
			support.oldest_driver[row] =
				(uint16_t)drivers_oldest(&machine, stack_does_not_fail, stack);
	}
	return support;
}

struct support package_support(const struct stack_package *package)
{
	struct support support = { 0 };
	uint64_t gpus =
		is_for_x86(package->sets.at[0]->files.at[0]->stack) ? gpus_discrete() : gpus_all();

	each_gpu(row, gpus) {
		struct target target = target_for_gpu(gpu_sm(row));

		support.of_kind[package_answer_on(package, &target)] |= ARCH_BIT(row);
	}
	return support;
}

enum answer_kind package_answer_on(const struct stack_package *package, const struct target *target)
{
	enum answer_kind worst = ANSWER_NONE;

	vec_each(set, &package->sets) {
		enum answer_kind kind = (*set)->exclusion ?
						ANSWER_NONE :
						file_answer_on(set_best_on(*set, target), target);

		worst = MAX(worst, kind);
	}
	return worst;
}
