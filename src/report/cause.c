/* A cause that lies in files' device code, in sentences for someone who has never heard of a fat
 * binary. */
#include "base/demangle.h"
#include "report/explanation.h"
#include "stack/totals.h"

#define LONGEST_LAYER_LINE 100

struct telling {
	const struct naming *naming;
	const struct answer *answer;
	const struct cause *cause;
	const struct file_account *account; /* of the first file */
	struct phrase who; /* its package, or else itself */
	struct text *text;
};

static const char *what_it_lacks(enum reason reason)
{
	switch (reason) {
	case REASON_NO_IMAGE:
	case REASON_PTX_TARGET:
	case REASON_ARCH_MISMATCH:
		return "has no code for this GPU";
	case REASON_JIT_DISABLED:
		return "needs JIT, which is turned off";
	case REASON_DEVICE_LINK_MISSING:
		return "was not built right";
	default:
		return "needs a newer driver";
	}
}

/* Tells whether that says it all. */
static bool add_optional_library(const struct telling *telling, bool the_rest_loads)
{
	const struct stack_file *file = telling->account->file;
	unsigned lowest = stack_file_lowest_gpu(file);
	bool needs_newer_gpu = lowest > telling->cause->target->sm;
	bool is_part_of_package = telling->cause->package && file->package->sets.count > 1;

	if (is_part_of_package && the_rest_loads)
		text_printf(telling->text, "%s loads, but its %s", telling->who.text,
			    file->library->title);
	else
		text_printf(telling->text, "%s%s (%s)",
			    the_rest_loads ? "The rest loads, but " : "", file->library->title,
			    telling->who.text);
	if (needs_newer_gpu)
		text_printf(telling->text, " needs a GPU of %s or newer.", cc_label(lowest).text);
	else
		text_printf(telling->text, ", which is optional, cannot be used here.");
	return needs_newer_gpu;
}

static void add_lead(const struct telling *telling, bool the_rest_loads)
{
	const struct cause *cause = telling->cause;
	const char *who = telling->who.text, *lack = what_it_lacks(cause->reason);
	size_t count = cause->files.count;

	if (cause->reason == REASON_NO_IMAGE && telling->cause->target->settings.force_jit)
		lack = "cannot load while JIT is forced";
	if (cause->kind == ANSWER_UNKNOWN)
		text_printf(telling->text, "fatscan cannot tell whether %s loads.", who);
	else if (cause->extent == EXTENT_OPTIONAL_MODULE && the_rest_loads)
		text_printf(telling->text, "%s loads, but %s of it cannot be used on this GPU.",
			    who, words_counted(count, "optional module").text);
	else if (cause->extent == EXTENT_OPTIONAL_MODULE)
		text_printf(telling->text, "%s of %s cannot be used on this GPU.",
			    words_counted(count, "optional module").text, who);
	else if (cause->kind == ANSWER_LIMITED && the_rest_loads)
		text_printf(telling->text, "%s loads, but part of it %s.", who, lack);
	else if (cause->kind == ANSWER_LIMITED)
		text_printf(telling->text, "Part of %s %s.", who, lack);
	else
		text_printf(telling->text, "%s %s.", who, lack);
}

static int compare_sizes(const void *a, const void *b)
{
	const struct container *x = *(const struct container *const *)a,
			       *y = *(const struct container *const *)b;

	return x->size != y->size ? COMPARE(y->size, x->size) : COMPARE(x, y);
}

/* The sources of the containers that the answer rests on, or else their kernels. Gives how many
 * containers there are. */
static size_t name_blamed(const struct file_account *account, struct index *sources,
			  struct index *kernels)
{
	SCOPED(vec_deinit) VEC(const struct container *) blamed = { 0 };

	vec_each(container, &account->file->file->containers)
		if (account_blames(account, container))
			*vec_push(&blamed) = container;
	vec_sort(&blamed, compare_sizes);
	vec_each(container, &blamed) {
		const struct kernel_list *names = container_kernel_names(*container);

		if (container_source(*container))
			index_add_text(sources, base_name(container_source(*container)), NULL);
		for (size_t i = 0; names && i < names->count && kernels->keys.count < MOST_NAMED;
		     i++) {
			AUTO(free) char *name = demangle_template(names->symbols[i]);

			index_add_text(kernels, name, NULL);
		}
	}
	return blamed.count;
}

/* Generated sources come in families that share their first word, and one name can stand for a
 * family. */
static void put_families_first(const struct index *sources, name_list *ret)
{
	SCOPED(index_deinit) struct index families = { 0 };
	SCOPED(vec_deinit) name_list others = { 0 };

	vec_each(source, &sources->keys) {
		bool is_first =
			index_add(&families, source->bytes, strcspn(source->bytes, "_."), NULL);

		*vec_push(is_first ? ret : &others) = source->bytes;
	}
	vec_each(other, &others)
		*vec_push(ret) = *other;
}

/* "_C.so", or "_C.so (marlin.cu and 3 more source files)" if it is only those that fail. */
static const char *name_other_file(const struct telling *telling, const struct cause_file *other,
				   struct arena *arena)
{
	SCOPED(file_account_deinit) struct file_account account = { 0 };
	SCOPED(index_deinit) struct index sources = { 0 };
	SCOPED(index_deinit) struct index kernels = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	SCOPED(text_deinit) struct text text = { 0 };
	struct naming briefly = *telling->naming;

	text_printf(&text, "%s", name_of_file(telling->naming, other->file->file).text);
	if (other->answer.extent == EXTENT_KERNELS) {
		file_account_init(&account, other->file, telling->cause->target);
		name_blamed(&account, &sources, &kernels);
		put_families_first(&sources, &names);
	}
	if (names.count) {
		briefly.most_named = MIN(briefly.most_named, 3);
		text_printf(&text, " (");
		add_names(&text, &briefly, &names, names.count, "source file");
		text_printf(&text, ")");
	}
	return arena_string(arena, text.data);
}

static void add_some_code(const struct telling *telling, struct text *ret)
{
	SCOPED(index_deinit) struct index sources = { 0 };
	SCOPED(index_deinit) struct index kernels = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	struct naming briefly = *telling->naming;
	size_t count = name_blamed(telling->account, &sources, &kernels);

	put_families_first(sources.keys.count ? &sources : &kernels, &names);
	briefly.most_named = MIN(briefly.most_named, briefly.is_verbose ? SIZE_MAX : 3);
	if (sources.keys.count) {
		text_printf(ret, "The code of ");
		add_names(ret, &briefly, &names, names.count, "source file");
	} else if (kernels.keys.count) {
		names.count = MIN(names.count, 2);
		text_printf(ret, "The code of kernels such as ");
		add_names(ret, &briefly, &names, names.count, "kernel");
	} else if (telling->account->answer.container->origin == ORIGIN_EMBEDDED) {
		text_printf(ret, "The embedded code");
	} else {
		text_printf(ret, "The code of %s", words_counted(count, "source file").text);
	}
	if (telling->cause->package)
		text_printf(ret, " in %s",
			    name_of_file(telling->naming, telling->account->file->file).text);
}

static void add_subject(const struct telling *telling, struct text *ret)
{
	const struct file_answer *answer = &telling->account->answer;
	struct phrase name = name_of_file(telling->naming, telling->account->file->file);

	if (answer->extent == EXTENT_KERNELS)
		add_some_code(telling, ret);
	else if (answer->verdict.kind == VERDICT_PARTIAL)
		text_printf(ret, "Most of %s", telling->cause->package ? name.text : "it");
	else if (verdict_loaded(&answer->verdict) && answer->container)
		text_printf(ret, "Some of %s", telling->cause->package ? name.text : "it");
	else
		text_printf(ret, "%s", telling->cause->package ? name.text : "It");
}

static void add_other_files(const struct telling *telling)
{
	SCOPED(arena_deinit) struct arena arena = { 0 };
	SCOPED(vec_deinit) name_list names = { 0 };
	const struct cause *cause = telling->cause;
	struct naming one_fewer = *telling->naming;

	if (cause->files.count < 2)
		return;
	one_fewer.most_named = MAX(one_fewer.most_named - 1, 1);
	for (size_t i = 1; i < cause->files.count && names.count < one_fewer.most_named; i++)
		*vec_push(&names) = name_other_file(telling, &cause->files.at[i], &arena);
	text_join(telling->text, " ", "This also affects ");
	/* Their parts have been cut to length already. */
	one_fewer.is_verbose = true;
	add_names(telling->text, &one_fewer, &names, cause->files.count - 1, "file");
	text_printf(telling->text, ".");
}

static void add_processor(const struct telling *telling)
{
	const struct file *file = telling->account->file->file;
	const struct target *target = telling->cause->target;
	const char *built_for =
		file->format == FORMAT_PE && target->is_arm_product ? "Windows" : file->machine;

	text_printf(telling->text, "%s was built for %s, and ", telling->who.text, built_for);
	if (target->is_arm_product)
		text_printf(telling->text,
			    "this GPU comes only with an Arm processor (aarch64) and Linux.");
	else
		text_printf(telling->text, "this machine's processor is %s.",
			    cpu_names[target->cpu]);
}

static void explain_code(struct explanation *ret, const struct telling *telling)
{
	const struct cause *cause = telling->cause;
	const struct file_answer *answer = &telling->account->answer;
	bool the_rest_loads = telling->answer->kind == ANSWER_LIMITED;
	bool is_of_machine =
		cause->reason == REASON_GPU_DROPPED || cause->reason == REASON_GPU_TOO_NEW;
	/* Nothing is wrong with a part that was never meant for this GPU, so there is nothing to
	 * fix. */
	bool is_by_design =
		cause->reason == REASON_NO_IMAGE && cause->extent == EXTENT_OPTIONAL_MODULE;
	SCOPED(text_deinit) struct text subject = { 0 };

	if (cause->extent == EXTENT_OPTIONAL_LIBRARY &&
	    add_optional_library(telling, the_rest_loads))
		return;
	if (cause->extent != EXTENT_OPTIONAL_LIBRARY && !is_of_machine)
		add_lead(telling, the_rest_loads);
	add_subject(telling, &subject);

	const struct failure failure = { telling->account, answer->load, answer->container,
					 subject.data };
	add_why_it_fails(telling->text, &failure);
	if (cause->kind == ANSWER_FAILS && answer->scope == SCOPE_PROCESS)
		add_how_far_it_spreads(telling->text, &failure, answer->scope);
	if (!is_of_machine)
		add_other_files(telling);
	if (!is_by_design)
		explanation_set_error(ret, &failure);
}

static void set_layer(struct explanation *ret, const struct naming *naming, const struct file *file)
{
	if (!file || !file->rootfs || !file->place.layer ||
	    file->place.layer > file->rootfs->layers.count)
		return;

	const char *line = file->rootfs->layers.at[file->place.layer - 1].created_by;
	struct label number =
		label_printf("layer %u of %zu", file->place.layer, file->rootfs->layers.count);
	if (line && *line)
		ret->layer = arena_printf(
			&ret->arena, "%s: %s", number.text,
			naming->is_verbose ? line : words_head(line, LONGEST_LAYER_LINE).text);
	else
		ret->layer = arena_string(&ret->arena, number.text);
}

void explain_cause(struct explanation *ret, const struct naming *naming,
		   const struct answer *answer, const struct cause *cause)
{
	const struct stack_file *file = cause->files.count ? cause->files.at->file : NULL;
	const struct target *target = cause->target;
	SCOPED(text_deinit) struct text sentences = { 0 };

	*ret = (struct explanation){ 0 };
	if (cause->link_fault) {
		explain_link_fault(ret, naming, cause, &sentences);
	} else if (!file) {
		explain_stack_cause(ret, naming, answer, cause, &sentences);
	} else {
		SCOPED(file_account_deinit) struct file_account account;
		const struct telling telling = {
			naming,	   answer, cause, &account, name_of_owner(naming, file->file),
			&sentences
		};

		file_account_init(&account, file, target);
		if (cause->reason == REASON_PROCESSOR)
			add_processor(&telling);
		else
			explain_code(ret, &telling);
	}
	ret->sentences = arena_string(&ret->arena, text_string(&sentences));
	explanation_set_assumption(ret, cause->assumption);
	explanation_set_fixes(ret, naming, &cause->fixes, file, target);
	set_layer(ret, naming, file ? file->file : cause->subject);
}
